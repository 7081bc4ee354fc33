//! A source's share of a view's fingerprint: all that decides which rows the view finds in it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Digest;
use crate::checked;
use crate::checked::{Checked, Input, SourceColumnKind, SourceId, Template, ViewId};
use crate::model::{self, PartitionValues, SourceFiles, SourceFormat};
use crate::plan::{Batch, WindowPlanner};
use crate::state::Progress;
use crate::time::{InstantRange, Interval, Moment, Ranges};

/// Table properties that only describe.
const INERT_PROPERTIES: [&str; 2] = ["classification", "comment"];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceFingerprint {
    /// Of its clocks, folders and format, and of the columns that the query uses.
    pub digest: String,
    /// The time of the folders that Athena can see, on their clock. It is kept apart, since moving
    /// an end matters only to the periods that read beyond it.
    pub folders: Interval,
}

impl SourceFingerprint {
    /// Whether a reader of these `folders` would find the same rows in both.
    pub fn agrees_with(&self, other: &SourceFingerprint, folders: impl FnOnce() -> Ranges) -> bool {
        let agrees_on = |read: Ranges| read.clip(self.folders) == read.clip(other.folders);
        self.digest == other.digest && (self.folders == other.folders || agrees_on(folders()))
    }
}

pub fn read_by<'a>(
    project: &Checked,
    queries: impl Iterator<Item = &'a Template>,
) -> BTreeMap<String, SourceFingerprint> {
    let mut used = BTreeMap::<SourceId, BTreeSet<usize>>::new();
    for hole in queries.flat_map(|query| &query.holes) {
        if let Input::Source(source) = hole.input {
            used.entry(source).or_default().extend(&hole.columns);
        }
    }
    let entry = |(id, columns)| {
        let source: &checked::Source = &project[id];
        let (digest, folders) = (digest(source, &columns), visible_folders(&source.declared));
        (source.declared.table.to_string(), SourceFingerprint { digest, folders })
    };
    used.into_iter().map(entry).collect()
}

/// The folders of a source's `table` that a view's stored rows were read from.
pub fn folders_read(project: &Checked, view: ViewId, progress: &Progress, table: &str) -> Ranges {
    // Only a backfill has written, and the record does not say where.
    let Some(as_of) = progress.as_of else { return Ranges::all() };
    let stored = Interval::since(progress.start.unwrap_or(Moment::MIN));
    let periods = WindowPlanner::new(project, view, as_of).map(|it| it.periods().intersect(stored));
    if periods.is_some_and(Interval::is_empty) {
        return Ranges::new();
    }
    let batch = periods.map(Batch::Periods);
    let reads = project[view].query.holes.iter().filter_map(|hole| {
        let Input::Source(source) = hole.input else { return None };
        let source = Some(&project[source].declared).filter(|it| it.table.to_string() == table)?;
        let existing = source.folders.as_ref()?.clock.wall_clock(InstantRange::until(as_of));
        let read = batch.and_then(|batch| batch.scan(project, hole).folders);
        Some(read.unwrap_or_else(Ranges::all).clip(existing))
    });
    reads.fold(Ranges::new(), |all, read| all.union(&read))
}

fn visible_folders(source: &model::DeclaredSource) -> Interval {
    let Some(folders) = source.folders.as_ref().filter(|_| source.is_projected()) else {
        return Interval::ALL;
    };
    let start = folders.start.map_or(Moment::MIN, |start| start.value);
    Interval::new(start, folders.end.map_or(Moment::MAX, |last| folders.grain.period(last).end))
}

fn digest(source: &checked::Source, used: &BTreeSet<usize>) -> String {
    let (declared, mut digest) = (&source.declared, Digest::default());
    digest.text(declared.clock.name());
    digest.text(declared.folders.as_ref().map_or("", |folders| folders.clock.name()));
    let files = declared.files.iter().flat_map(|files| file_settings(declared, files));
    for (name, value) in files.chain(partition_settings(declared)).sorted() {
        digest.text(&name);
        digest.text(&value);
    }
    if let Some(folders) = declared.folders.as_ref().filter(|folders| folders.has_interval) {
        let period = folders.grain.period(Moment::EPOCH);
        digest.text(&format!(
            "folders like {} to {}",
            period.start.as_micros(),
            period.end.as_micros()
        ));
    }
    let is_positional = declared.files.as_ref().is_some_and(is_read_by_position);
    let stored = source.columns.iter().filter(|it| matches!(it.kind, SourceColumnKind::Stored));
    for column in columns_read(source, used).sorted_by_key(|column| &column.name) {
        digest.text(&column.name);
        digest.text(&column.ty.to_string());
        if let SourceColumnKind::Computed(expr) = &column.kind {
            digest.sql(expr.as_str());
        } else if is_positional
            && let Some(position) = stored.clone().position(|it| it.name == column.name)
        {
            digest.text(&position.to_string());
        }
    }
    digest.finish()
}

/// Those that are `used`, and those that the computed ones among them name.
fn columns_read<'a>(
    source: &'a checked::Source,
    used: &BTreeSet<usize>,
) -> impl Iterator<Item = &'a checked::SourceColumn> {
    let is_named = |name: &str| {
        used.iter().any(|&index| match &source.columns[index].kind {
            SourceColumnKind::Computed(expr) => has_word(&expr.as_str().to_lowercase(), name),
            _ => false,
        })
    };
    let columns = source.columns.iter().enumerate();
    columns.filter(move |(index, it)| used.contains(index) || is_named(&it.name)).map(|(_, it)| it)
}

fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_';
    text.match_indices(word).any(|(at, _)| {
        !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter)
    })
}

/// As they take effect, so that spelling out a default is no change.
fn file_settings(source: &model::DeclaredSource, files: &SourceFiles) -> Vec<(String, String)> {
    let template = files.template.clone().unwrap_or_else(|| {
        let mut folders =
            source.partitions.iter().map(|it| format!("{0}=${{{0}}}/", it.name.value));
        format!("{}{}", files.location.value, folders.join(""))
    });
    let delimiter = files.delimiter.or(match files.format {
        SourceFormat::Csv => Some(','),
        SourceFormat::Tsv => Some('\t'),
        _ => None,
    });
    let own = [
        ("location", template),
        ("serde", files.serde().into()),
        ("input format", files.input_format.as_deref().unwrap_or(files.classes().input).into()),
        ("delimiter", delimiter.into_iter().collect()),
        ("quote", files.quote.into_iter().collect()),
        ("header", files.header.to_string()),
    ];
    let properties = files.serde_properties.iter().chain(&files.table_properties);
    let properties = properties.filter(|(key, _)| !INERT_PROPERTIES.contains(&key.as_str()));
    let properties = properties.map(|(key, value)| (format!("property {key}"), value.clone()));
    own.into_iter().map(|(name, value)| (name.into(), value)).chain(properties).collect()
}

/// A date's format is in every filter. Other values count only where they are projected.
fn partition_settings(source: &model::DeclaredSource) -> impl Iterator<Item = (String, String)> {
    source.partitions.iter().filter_map(|partition| {
        let values = match &partition.values {
            PartitionValues::Date(format) => format.to_java(),
            _ if !source.is_projected() => return None,
            PartitionValues::Enum(values) => values.iter().sorted().join(","),
            PartitionValues::Integer { min, max, digits } => {
                format!("{min} to {max} in {} digits", digits.unwrap_or(1))
            }
            PartitionValues::Injected => return None,
        };
        Some((format!("partition {}", partition.name.value), values))
    })
}

/// A SerDe that is not known to read by name is taken to read by position.
pub fn is_read_by_position(files: &SourceFiles) -> bool {
    let serde = files.serde().to_lowercase();
    let mut properties = files.serde_properties.iter().chain(&files.table_properties);
    match properties.find(|(key, _)| key.ends_with(".column.index.access")) {
        Some((_, value)) => value.eq_ignore_ascii_case("true"),
        None => !["parquet", "avro", "json", "cloudtrail"].iter().any(|it| serde.contains(it)),
    }
}
