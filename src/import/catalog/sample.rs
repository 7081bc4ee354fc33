//! Reads a few of a source's files, with one query, to see which times their rows have.

use itertools::Itertools;

use crate::checked::{Source, SourceColumnKind};
use crate::diagnostic::MappedText;
use crate::emit::quote::trino;
use crate::emit::{Purpose, Statement};
use crate::engine::{Engine, Error, ListedFile, Result, Row};
use crate::model::{PartitionDatatype, PartitionValues};
use crate::sql::Type;
use crate::time::{Duration, Grain, Instant, Interval, Moment};
use crate::watch::{FileLayout, UNDATED, is_hidden};

/// The most that the sampled files of one table hold between them.
pub const SAMPLE_BYTES: u64 = 64_000_000;
const MAX_FOLDERS: usize = 8;
const FILES_OF_A_FOLDER: usize = 3;
const MAX_LISTINGS: usize = 100;
const MAX_COLUMNS: usize = 10;
/// Iceberg's files are not listed, so the query stops after this many rows.
const ICEBERG_ROWS: usize = 10_000;

pub struct Sample {
    pub reference: Reference,
    pub rows: u64,
    pub scanned_bytes: u64,
    pub columns: Vec<TimeColumn>,
}

/// What the rows' times were held against.
#[derive(Clone, Copy, PartialEq)]
pub enum Reference {
    /// The folders of so many files.
    Folders(usize),
    /// When so many files were written.
    Writes(usize),
    Nothing,
}

pub struct TimeColumn {
    pub name: String,
    pub nulls: u64,
    /// The most by which the reference was after a row's time, and before it.
    pub late: Duration,
    pub early: Duration,
}

struct SampledFile {
    url: String,
    written: Moment,
    /// The folders of which it lies in one. Those shorter than an hour are not told apart.
    folders: Option<(Interval, Grain)>,
}

/// Absent if the source has no time to sample, or no rows that can be read cheaply.
pub fn take(engine: Engine, source: &Source) -> Result<Option<Sample>> {
    let times = source.columns.iter().filter(|column| {
        matches!(column.kind, SourceColumnKind::Stored)
            && matches!(column.ty, Type::Date | Type::Timestamp { .. })
    });
    let names = times.take(MAX_COLUMNS).map(|column| column.name.as_str()).collect_vec();
    if names.is_empty() || source.declared.has_injected_partition() {
        return Ok(None);
    }
    let files = if source.declared.is_iceberg { Vec::new() } else { choose(engine, source)? };
    let reference = match files.first() {
        Some(SampledFile { folders: Some(_), .. }) => Reference::Folders(files.len()),
        Some(_) => Reference::Writes(files.len()),
        None if source.declared.is_iceberg => Reference::Nothing,
        None => return Ok(None),
    };
    let sql = MappedText::generated(query(source, &names, &files), source.declared.name.span);
    let (groups, scanned_bytes) = ask(engine, &Statement { sql, purpose: Purpose::Trial })?;
    let rows = groups.iter().filter_map(|group| number(group, 1)).sum::<i64>().unsigned_abs();
    let columns =
        names.iter().enumerate().map(|(index, name)| summary(name, index, &groups, &files));
    Ok((rows > 0).then(|| Sample { reference, rows, scanned_bytes, columns: columns.collect() }))
}

/// The newest files of the folders whose names come last.
fn choose(engine: Engine, source: &Source) -> Result<Vec<SampledFile>> {
    let name = &source.declared.table;
    let Some(table) = engine.catalog.table(name)? else { return Ok(Vec::new()) };
    let partitions = || engine.catalog.partitions(name);
    let Ok(layout) = FileLayout::of_table(source, &table, partitions, engine.timer.now())? else {
        return Ok(Vec::new());
    };
    let (mut chosen, mut bytes_left, mut folders_left) = (Vec::new(), SAMPLE_BYTES, MAX_FOLDERS);
    let mut unvisited = layout.prefixes_of_all();
    for _ in 0..MAX_LISTINGS {
        let Some(url) = unvisited.pop().filter(|_| folders_left > 0) else { break };
        let Some(folder) = layout.folder_at(&url) else {
            unvisited.extend(engine.files.folders(&url)?.iter().map(|it| format!("{url}{it}/")));
            continue;
        };
        folders_left -= 1;
        let folders = source.declared.folders.as_ref().filter(|_| folder != UNDATED);
        let folders = folders.map(|it| (Grain::HOUR.cover(it.grain.period(folder)), it.grain));
        let files = engine.files.list(&url)?.into_iter().filter(is_read);
        for file in files.k_largest_by_key(FILES_OF_A_FOLDER, |file| file.written) {
            let Some(left) = bytes_left.checked_sub(file.bytes) else { continue };
            bytes_left = left;
            let written = Instant::from(file.written).on_utc();
            chosen.push(SampledFile { url: format!("{url}{}", file.path), written, folders });
        }
    }
    Ok(chosen)
}

fn is_read(file: &ListedFile) -> bool {
    file.bytes > 0 && !file.is_archived && !file.path.split('/').any(is_hidden)
}

/// For each file: its URL, its rows, and of each column the values, the least and the most.
fn query(source: &Source, names: &[&str], files: &[SampledFile]) -> String {
    let table = trino::table(&source.declared.table);
    let names = names.iter().map(|name| trino::name(name)).collect_vec();
    let seconds = |time| format!("CAST(floor(to_unixtime(CAST({time} AS timestamp))) AS bigint)");
    let of_column = |name| {
        let [least, most] = ["min", "max"].map(|it| seconds(format!("{it}({name})")));
        format!("count({name}), {least}, {most}")
    };
    let cells = names.iter().map(of_column).join(", ");
    if files.is_empty() {
        let rows = format!("SELECT {} FROM {table} LIMIT {ICEBERG_ROWS}", names.join(", "));
        return format!("SELECT '', count(*), {cells} FROM ({rows})");
    }
    let urls = files.iter().map(|file| trino::string(&file.url)).join(", ");
    let folders = folder_conditions(source, files).map(|it| format!(" AND {it}")).join("");
    format!(
        "SELECT \"$path\", count(*), {cells} FROM {table} WHERE \"$path\" IN ({urls}){folders} \
         GROUP BY 1"
    )
}

/// Without these, Athena would list every folder to find the files.
fn folder_conditions(source: &Source, files: &[SampledFile]) -> impl Iterator<Item = String> {
    let folders = files.iter().filter_map(|file| file.folders);
    let starts = folders.flat_map(|(times, grain)| grain.periods(times)).collect_vec();
    source.declared.partitions.iter().filter_map(move |partition| {
        let PartitionValues::Date(format) = &partition.values else { return None };
        let keyword = match partition.datatype {
            PartitionDatatype::String => "",
            PartitionDatatype::Date => "DATE ",
            PartitionDatatype::Timestamp => "TIMESTAMP ",
            PartitionDatatype::Int => "INTEGER ",
        };
        let literal =
            |&start: &Moment| format!("{keyword}{}", trino::string(&format.format(start)));
        let values = starts.iter().map(literal).unique().join(", ");
        (!values.is_empty()).then(|| format!("{} IN ({values})", trino::name(&partition.name)))
    })
}

/// Gives the rows, and the bytes that were scanned for them.
fn ask(engine: Engine, statement: &Statement) -> Result<(Vec<Row>, u64)> {
    let id = engine.submit(statement)?;
    let Some(execution) = engine.queries.wait(&id, engine.stop)? else {
        return engine.queries.cancel(&id).and(Err(Error::interrupted()));
    };
    execution.error.map_or(Ok(()), Err)?;
    let rows = engine.queries.rows(&id, statement, MAX_FOLDERS * FILES_OF_A_FOLDER)?;
    Ok((rows, execution.scanned_bytes))
}

fn number(row: &Row, cell: usize) -> Option<i64> {
    row.get(cell)?.as_ref()?.parse().ok()
}

fn summary(name: &str, index: usize, groups: &[Row], files: &[SampledFile]) -> TimeColumn {
    let (mut nulls, mut late, mut early) = (0, 0, 0);
    for group in groups {
        let [values, least, most] = [2, 3, 4].map(|cell| number(group, cell + 3 * index));
        nulls += number(group, 1).unwrap_or(0).abs_diff(values.unwrap_or(0));
        let file = files.iter().find(|file| group.first() == Some(&Some(file.url.clone())));
        let (Some(file), Some(least), Some(most)) = (file, least, most) else { continue };
        let [least, most] = [least, most].map(|seconds| {
            Moment::EPOCH.plus_micros(seconds.saturating_mul(Duration::SECOND.micros))
        });
        let (last_start, first_end) =
            file.folders.map_or((file.written, most), |(times, grain)| {
                (grain.step(times.end, -1), grain.step(times.start, 1).plus_micros(-1))
            });
        late = late.max(last_start.since(least).micros);
        early = early.max(most.since(first_end).micros);
    }
    let [late, early] = [late, early].map(Duration::micros);
    TimeColumn { name: name.into(), nulls, late, early }
}
