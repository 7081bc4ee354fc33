//! Queries: an author's text with its holes filled, and its rows cut to a batch's periods.

pub mod audit;
mod authored;
pub mod compare;
mod fixtures;
mod folders;
pub mod iceberg;
pub mod keys;
mod rows;
mod scan;
pub mod sources;
pub mod unit_test;

use super::condition::Condition;
use super::quote::trino;
use super::writer::SqlWriter;
use crate::checked::{Checked, Template, View, ViewId};
use crate::diagnostic::MappedText;
use crate::plan::Batch;
use crate::plan::TableLayout;
use crate::time::Interval;

pub use rows::Rows;
pub use scan::{write_input, write_query};

/// A trigger's or a source's query, over all the data. It may end in a line comment.
pub fn query(project: &Checked, template: &Template) -> MappedText {
    let mut sql = SqlWriter::new(template.text.span());
    write_query(project, template, &Batch::Whole.into(), &mut sql);
    sql.finish()
}

/// The rows that a batch writes, in the query's own columns as they are stored.
pub fn batch_query(project: &Checked, view: ViewId, batch: Batch) -> MappedText {
    own_columns(&Rows::of_batch(project, view, batch.into()), &project[view])
}

/// What the view should hold in `periods`: its query with no filter on any input.
pub fn full_query(project: &Checked, view: ViewId, periods: Option<Interval>) -> MappedText {
    own_columns(&Rows::in_full(project, view, periods), &project[view])
}

/// What the view does hold in `periods`, in the columns of [`full_query`].
pub fn stored_rows(project: &Checked, view: ViewId, periods: Option<Interval>) -> MappedText {
    let view = &project[view];
    let mut sql = SqlWriter::new(view.name.span);
    sql.line("SELECT ").list(view.columns.iter().map(|column| trino::name(&column.name)));
    sql.line("FROM ").push(trino::table(&view.table));
    let key = TableLayout::of(view).and_then(|layout| layout.key);
    key.zip(periods)
        .map_or(Condition::TRUE, |(key, periods)| key.touching(&trino::name(key.name), periods))
        .write_clause("WHERE", &mut sql);
    sql.finish()
}

fn own_columns(rows: &Rows, view: &View) -> MappedText {
    let mut sql = SqlWriter::new(view.name.span);
    rows.write_own_columns(&mut sql);
    sql.finish()
}
