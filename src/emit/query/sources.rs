//! The queries about a source's rows: where they lie in time, and how long a value lives.

use itertools::Itertools;

use super::{folders, write_input, write_query};
use crate::checked::{Checked, Dependence, Hole, Input, Source, SourceColumn, SourceId, Template};
use crate::diagnostic::MappedText;
use crate::emit::condition::Condition;
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::model::{PartitionDatatype, PartitionValues};
use crate::plan::{Batch, RowTimes, Scan};
use crate::sql::{Type, quote};
use crate::time::{Grain, Ranges};

const PATH: &str = "$path";

pub fn row_times(project: &Checked, asked: &RowTimes) -> MappedText {
    let source = &project[asked.source];
    let position = |name: &str| source.columns.iter().position(|it| it.name == name);
    let tracked = source.tracked();
    let time = wall_clock(&source.columns[tracked.expect("only a tracked time is asked for")]);
    let dated = source.declared.partitions.iter();
    let dated = dated.filter(|it| matches!(it.values, PartitionValues::Date(_))).collect_vec();
    let names = || dated.iter().map(|it| trino::name(&it.name));
    let path = position(PATH).filter(|_| !asked.files.is_empty());
    let used = dated.iter().filter_map(|it| position(&it.name)).chain(tracked).chain(path);
    let table = whole_source(project, asked.source, used);
    let cells = [format!("min({time})"), format!("max({time})"), "count(*)".into()];

    let mut sql = SqlWriter::new(source.declared.name.span);
    sql.line("SELECT ")
        .list(cells.into_iter().chain(names()).map(|it| format!("CAST({it} AS varchar)")));
    sql.line("FROM").indented(|sql| write_query(project, &table, &Batch::Whole.into(), sql));
    let files = asked.files.iter().map(|url| quote::string(url)).collect();
    let filters = [
        folders::holding(&source.declared, &asked.folders),
        Condition::within(&time, asked.times, trino::timestamp),
        path.map_or(Condition::TRUE, |_| Condition::one_of(&trino::name(PATH), files)),
    ];
    Condition::all(filters).write_clause("WHERE", &mut sql);
    let bucket = asked.bucket.map(|grain| if grain == Grain::HOUR { "hour" } else { "minute" });
    // Rows with no time must not hide among the others.
    let bucket =
        bucket.map_or(format!("{time} IS NULL"), |it| format!("date_trunc('{it}', {time})"));
    sql.line("GROUP BY ").list(names().chain([bucket]));
    sql.finish()
}

pub fn any_row(project: &Checked, source: SourceId, in_folders: &Ranges) -> MappedText {
    let declared = &project[source].declared;
    let mut sql = SqlWriter::new(declared.name.span);
    sql.line("SELECT 1 FROM ").push(trino::table(&declared.table));
    folders::holding(declared, in_folders).write_clause("WHERE", &mut sql);
    sql.line("LIMIT 1");
    sql.finish()
}

pub fn any_row_during(project: &Checked, id: SourceId, part: &Scan) -> MappedText {
    let mut hole = whole_source(project, id, std::iter::empty()).holes.remove(0);
    hole.dependence.time_column = project[id].tracked();
    let mut sql = SqlWriter::new(project[id].declared.name.span);
    write_input(project, &hole, part, sql.line("SELECT 1 FROM "));
    sql.line("LIMIT 1");
    sql.finish()
}

/// How many values `verify` is told of, for each column with a `lifetime`.
const LONGEST_LIVED: usize = 20;

pub fn longest_lived(
    project: &Checked,
    id: SourceId,
    column: usize,
    in_folders: &Ranges,
) -> MappedText {
    let source = &project[id];
    let position = |name: &str| source.columns.iter().position(|it| it.name == name);
    let tracked = source.tracked();
    let time = tracked.map_or_else(|| folder_time(source), |it| wall_clock(&source.columns[it]));
    let partitions = source.declared.partitions.iter().filter_map(|it| position(&it.name));
    let table = whole_source(project, id, partitions.chain(tracked).chain([column]));
    let SourceColumn { name, ty, .. } = &source.columns[column];
    let name = trino::name(name);
    let value = match ty {
        Type::Varbinary => format!("to_hex({name})"),
        Type::Array(_) | Type::Map(..) | Type::Row(_) => format!("IF({name} IS NOT NULL, '…')"),
        _ => format!("CAST({name} AS varchar)"),
    };
    let (first, last) = (format!("min({time})"), format!("max({time})"));

    let mut sql = SqlWriter::new(source.declared.name.span);
    sql.line("SELECT ").list([
        value,
        format!("CAST({first} AS varchar)"),
        format!("CAST({last} AS varchar)"),
    ]);
    sql.line("FROM").indented(|sql| write_query(project, &table, &Batch::Whole.into(), sql));
    let in_folders =
        source.declared.folders.as_ref().map(|_| folders::holding(&source.declared, in_folders));
    in_folders.unwrap_or(Condition::TRUE).write_clause("WHERE", &mut sql);
    sql.line(format!("GROUP BY {name}"));
    sql.line(format!("ORDER BY {last} - {first} DESC LIMIT {LONGEST_LIVED}"));
    sql.finish()
}

fn wall_clock(column: &SourceColumn) -> String {
    wall_clock_of(&trino::name(&column.name), &column.ty)
}

/// A date or a timestamp, as a timestamp with no zone. A zoned one comes on UTC.
pub(super) fn wall_clock_of(time: &str, ty: &Type) -> String {
    match ty {
        Type::Timestamp { zoned: true, .. } => {
            format!("CAST({time} AT TIME ZONE 'UTC' AS timestamp(6))")
        }
        _ => format!("CAST({time} AS timestamp(6))"),
    }
}

/// The start of a row's folder, as its date partitions spell it.
pub(super) fn folder_time(source: &Source) -> String {
    let dated = source.declared.partitions.iter().filter_map(|partition| {
        let PartitionValues::Date(format) = &partition.values else { return None };
        let text = format!("CAST({} AS varchar)", trino::name(&partition.name));
        Some(match (partition.datatype, format.width()) {
            (PartitionDatatype::Date, _) => (text, "yyyy-MM-dd".to_owned()),
            // An integer has lost its leading zeros.
            (PartitionDatatype::Int, Some(width)) => {
                (format!("lpad({text}, {width}, '0')"), format.to_java())
            }
            _ => (text, format.to_java()),
        })
    });
    let (texts, patterns): (Vec<_>, Vec<_>) = dated.unzip();
    let pattern = quote::string(&patterns.join("|"));
    format!("CAST(parse_datetime({}, {pattern}) AS timestamp(6))", texts.join(" || '|' || "))
}

/// A query that is nothing but the source, of which `columns` are used.
fn whole_source(project: &Checked, id: SourceId, columns: impl Iterator<Item = usize>) -> Template {
    let hole = Hole {
        range: 0..1,
        input: Input::Source(id),
        alias: Some("source".into()),
        columns: columns.sorted().dedup().collect(),
        uses_key_partition: false,
        reads_latest: false,
        keys: Vec::new(),
        dependence: Dependence::whole(),
    };
    Template { text: MappedText::generated("_", project[id].declared.name.span), holes: vec![hole] }
}
