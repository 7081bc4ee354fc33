//! The query with which `verify` compares a table with its view.

use super::rows::period_of;
use super::{Rows, stored_rows};
use crate::checked::{Checked, Column, Determinism, View, ViewId};
use crate::diagnostic::MappedText;
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::plan::Reads;
use crate::sql::Type;

/// Rows are grouped and not summed into a checksum, which would miss two that had swapped a value.
pub fn differing_periods(project: &Checked, id: ViewId, reads: &Reads, pruned: bool) -> MappedText {
    let (view, periods) = (&project[id], reads.batch.periods());
    let expected = if pruned {
        Rows::of_batch(project, id, reads.clone())
    } else {
        Rows::in_full(project, id, periods)
    };
    let stored = stored_rows(project, id, periods);
    let names = (1..=view.columns.len()).map(|number| format!("c{number}"));

    let mut sql = SqlWriter::new(view.name.span);
    sql.line("SELECT CAST(period AS varchar), sum(greatest(-excess, 0)), sum(greatest(excess, 0))");
    sql.line("FROM ").parenthesized(|sql| {
        sql.line("SELECT period, sum(side) AS excess");
        sql.line("FROM ").parenthesized(|sql| {
            write_side(view, 1, sql, |sql| {
                sql.line("").copy(&stored, 0..stored.as_str().len());
            });
            sql.line("UNION ALL");
            write_side(view, -1, sql, |sql| expected.write_own_columns(sql));
        });
        sql.push(" AS sides (side, period, ").list(names.clone()).push(")");
        sql.line("GROUP BY period, ").list(names);
    });
    sql.push(" AS counts").line("WHERE excess <> 0").line("GROUP BY period");
    sql.finish()
}

fn write_side(view: &View, side: i8, sql: &mut SqlWriter, rows: impl FnOnce(&mut SqlWriter)) {
    let period =
        view.increment().map_or("CAST(NULL AS date)".into(), |it| period_of(view, &it.key));
    sql.line("SELECT ")
        .list([side.to_string(), period].into_iter().chain(view.columns.iter().map(comparable)));
    sql.line("FROM ").parenthesized(rows).push(" AS side");
}

/// Leaves out whatever depends on the order in which rows came, as a sum's last digits do.
pub(super) fn comparable(column: &Column) -> String {
    if column.determinism == Determinism::Arbitrary { "0".into() } else { normalised(column) }
}

/// The same, but it keeps a value that the engine picked from several.
pub(super) fn normalised(column: &Column) -> String {
    let name = trino::name(&column.name);
    let is_sortable = |ty: &Type| ty.is_orderable() && ty.parts().next().is_none();
    match column.stored_ty {
        Type::Array(ref element) if column.determinism == Determinism::AnyOrder => {
            if is_sortable(element) {
                format!("array_sort({name})")
            } else if element.casts_to(&Type::Json) {
                format!("array_sort(transform({name}, item -> json_format(CAST(item AS json))))")
            } else {
                format!("cardinality({name})")
            }
        }
        Type::Double => format!("format('%.8e', {name} + 0)"),
        Type::Real => format!("format('%.4e', {name} + 0)"),
        _ => name,
    }
}
