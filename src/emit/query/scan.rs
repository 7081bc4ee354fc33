//! What fills a hole: a subquery of the columns used, filtered to what a batch reads.

use super::keys::KeyValues;
use super::{authored, folders};
use crate::checked::{
    Checked, Hole, Input, Source, SourceColumn, SourceColumnKind, Template, View,
};
use crate::emit::condition::Condition;
use crate::emit::ddl::reads_as_text;
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::model::TableName;
use crate::plan::TableLayout;
use crate::plan::steps::StagedKeys;
use crate::plan::{Buckets, Reads, Scan};
use crate::sql::Type;
use crate::time::{Grain, Moment, Ranges};

/// Writes `query` with each input filtered to what is read of it.
///
/// Starts a new line, and may end in a line comment.
pub fn write_query(project: &Checked, query: &Template, reads: &Reads, sql: &mut SqlWriter) {
    fill_holes(query, sql, |hole, sql| {
        scan(project, hole.input, hole, &reads.scan(project, hole), sql)
    });
}

/// Like [`write_query`], and leaves out of each input the rows of other keys than those `staged`.
pub(super) fn write_keyed_query(
    project: &Checked,
    view: &View,
    reads: &Reads,
    staged: &StagedKeys,
    sql: &mut SqlWriter,
) {
    let is_all = staged.keys.is_none() && staged.buckets == Buckets::ALL;
    fill_holes(&view.query, sql, |hole, sql| {
        let read = reads.scan(project, hole);
        let ([key], false) = (hole.keys.as_slice(), is_all) else {
            return scan(project, hole.input, hole, &read, sql);
        };
        write_subquery(hole, vec!["input.*".into()], sql, |sql| {
            write_input(project, hole, &read, sql.line("FROM "));
            KeyValues::of_input(view, key).write_restriction(view, staged, sql);
        });
    });
}

/// Writes what is `read` through one hole, as the relation `input`.
pub fn write_input(project: &Checked, hole: &Hole, read: &Scan, sql: &mut SqlWriter) {
    scan(project, hole.input, &Hole { alias: Some("input".into()), ..hole.clone() }, read, sql);
}

/// Writes what is `read` through one hole, from a `relation` that has the columns of the input's table.
pub(super) fn write_input_from(
    project: &Checked,
    hole: &Hole,
    read: &Scan,
    relation: &str,
    sql: &mut SqlWriter,
) {
    let (items, filter) = match hole.input {
        Input::Source(id) => {
            (select_items(&project[id], hole), source_filter(&project[id], hole, read))
        }
        Input::View(id) => {
            (column_names(&project[id], hole), view_filter(&project[id], &read.time))
        }
    };
    write_subquery(hole, items, sql, |sql| {
        filter.write_clause("WHERE", sql.line("FROM ").push(relation))
    });
}

pub(super) fn fill_holes<I>(
    template: &Template<I>,
    sql: &mut SqlWriter,
    fill: impl Fn(&Hole<I>, &mut SqlWriter),
) {
    let ranges = template.holes.iter().map(|hole| hole.range.clone());
    authored::write(sql.line(""), &template.text, ranges, |sql, index| {
        fill(&template.holes[index], sql)
    });
}

pub(super) fn scan<I>(
    project: &Checked,
    input: Input,
    hole: &Hole<I>,
    scan: &Scan,
    sql: &mut SqlWriter,
) {
    match input {
        Input::Source(id) => scan_source(&project[id], hole, scan, sql),
        Input::View(id) => scan_view(&project[id], &project[id].table, hole, &scan.time, sql),
    }
}

pub(super) fn scan_view<I>(
    view: &View,
    table: &TableName,
    hole: &Hole<I>,
    time: &Ranges,
    sql: &mut SqlWriter,
) {
    let (layout, filter) = (TableLayout::of(view), view_filter(view, time));
    // A column that was added to a table lies last in it, wherever the query has it.
    let may_be_star = layout.is_some() && hole.columns.len() == view.columns.len();
    if filter == Condition::TRUE
        && !may_be_star
        && layout.as_ref().is_none_or(TableLayout::mirrors_query)
    {
        return write_bare(table, hole, sql);
    }
    write_subquery(hole, column_names(view, hole), sql, |sql| {
        sql.line("FROM ").push(trino::table(table));
        filter.write_clause("WHERE", sql);
    });
}

fn view_filter(view: &View, time: &Ranges) -> Condition {
    match (view.tracked_column(), TableLayout::of(view).and_then(|layout| layout.key)) {
        (Some(column), _) => during(&trino::name(&column.name), &column.stored_ty, time),
        (None, Some(key)) => {
            Condition::any(time.iter().map(|it| key.touching(&trino::name(key.name), it)))
        }
        (None, None) => Condition::TRUE,
    }
}

pub(super) fn column_names<I>(view: &View, hole: &Hole<I>) -> Vec<String> {
    let own = hole.columns.iter().map(|&index| view.columns[index].name.as_str());
    let layout = hole.uses_key_partition.then(|| TableLayout::of(view)).flatten();
    own.chain(layout.and_then(|it| Some(it.key?.name))).map(trino::name).collect()
}

fn source_filter<I>(source: &Source, hole: &Hole<I>, scan: &Scan) -> Condition {
    let in_folders =
        scan.folders.as_ref().map_or(Condition::TRUE, |it| folders::holding(&source.declared, it));
    let time_column = hole.dependence.time_column.map(|column| &source.columns[column]);
    let in_time =
        time_column.map_or(Condition::TRUE, |it| during(&value_of(it), &it.ty, &scan.time));
    Condition::all([in_folders, in_time])
}

fn scan_source<I>(source: &Source, hole: &Hole<I>, scan: &Scan, sql: &mut SqlWriter) {
    let (declared, filter) = (&source.declared, source_filter(source, hole, scan));
    let mut kinds = hole.columns.iter().map(|&index| &source.columns[index].kind);
    let computes = kinds.any(|kind| matches!(kind, SourceColumnKind::Computed(_)));
    let is_text = declared.files.as_ref().is_some_and(reads_as_text);
    // A table that pipec did not make may have more columns than the source declares, or have them
    // in another order.
    let may_be_star = hole.columns.len() >= declared.columns.len() + declared.partitions.len();
    if filter == Condition::TRUE
        && !computes
        && !is_text
        && !may_be_star
        && declared.files.is_some()
    {
        return write_bare(&declared.table, hole, sql);
    }
    write_subquery(hole, select_items(source, hole), sql, |sql| {
        let table = trino::table(&declared.table);
        if is_text {
            sql.line("FROM ").parenthesized(|sql| {
                sql.line("SELECT ").list(source.columns.iter().filter_map(parsed_from_text));
                sql.line("FROM ").push(table);
            });
            sql.push(" AS typed");
        } else {
            sql.line("FROM ").push(table);
        }
        filter.write_clause("WHERE", sql);
    });
}

fn write_bare<I>(table: &TableName, hole: &Hole<I>, sql: &mut SqlWriter) {
    sql.push(trino::table(table));
    if let Some(alias) = hole.alias.as_ref().filter(|&alias| *alias != trino::name(&table.name)) {
        sql.push(" AS ").push(alias);
    }
}

pub(super) fn write_subquery<I>(
    hole: &Hole<I>,
    mut items: Vec<String>,
    sql: &mut SqlWriter,
    rest: impl FnOnce(&mut SqlWriter),
) {
    if items.is_empty() {
        items.push("1".to_owned());
    }
    sql.parenthesized(|sql| {
        sql.line("SELECT ").list(items);
        rest(sql);
    });
    if let Some(alias) = &hole.alias {
        sql.push(" AS ").push(alias);
    }
}

/// Rounded outward to what the column's literals can spell.
pub(super) fn during(operand: &str, ty: &Type, time: &Ranges) -> Condition {
    let (grain, literal): (Grain, fn(Moment) -> String) = match ty {
        Type::Date => (Grain::Day, trino::date),
        Type::Timestamp { zoned: true, .. } => (Grain::MILLISECOND, trino::instant),
        _ => (Grain::MILLISECOND, trino::timestamp),
    };
    Condition::any(
        grain.cover_all(time).iter().map(|interval| Condition::within(operand, interval, literal)),
    )
}

pub(super) fn value_of(column: &SourceColumn) -> String {
    match &column.kind {
        SourceColumnKind::Computed(expr) => expr.as_str().trim().to_owned(),
        _ => trino::name(&column.name),
    }
}

fn select_items<I>(source: &Source, hole: &Hole<I>) -> Vec<String> {
    let item = |column: &SourceColumn| match column.kind {
        SourceColumnKind::Computed(_) => {
            format!("{} AS {}", value_of(column), trino::name(&column.name))
        }
        _ => value_of(column),
    };
    hole.columns.iter().map(|&index| item(&source.columns[index])).collect()
}

/// Gives a column of a table of text its declared type. An empty field is NULL, unless it is text.
fn parsed_from_text(column: &SourceColumn) -> Option<String> {
    let (name, ty) = (trino::name(&column.name), trino::type_name(&column.ty));
    let value = match (&column.kind, &column.ty) {
        (SourceColumnKind::Computed(_), _) => return None,
        (SourceColumnKind::Partition | SourceColumnKind::Hidden, _) | (_, Type::Varchar(None)) => {
            return Some(name);
        }
        (_, Type::Varchar(_) | Type::Char(_)) => name.clone(),
        (_, Type::Array(_) | Type::Map(..) | Type::Row(_)) => {
            format!("json_parse(NULLIF({name}, ''))")
        }
        _ => format!("NULLIF({name}, '')"),
    };
    Some(format!("CAST({value} AS {ty}) AS {name}"))
}
