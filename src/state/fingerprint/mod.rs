//! A stored view's fingerprint: all that decides what its rows mean and how they are kept.
//!
//! It is part of the record, so every word in it is spelled here, and never by `Debug` or by the
//! emitter.

mod axis;
mod change;
mod follows;
mod source;
mod tokens;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use axis::time_axis;
pub use change::Change;
pub use follows::Followed;
pub use source::{SourceFingerprint, is_read_by_position};
pub use tokens::Digest;

use crate::checked;
use crate::checked::{Checked, History, PeriodOf, Stored, Template, View};
use crate::model::{self, StorageFormat, StorageKind};
use crate::time::Grain;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fingerprint {
    /// The digest of its query, with constants, fields and plain views expanded, and of its `history_from`.
    pub query: String,
    /// By the name of each source's table.
    pub sources: BTreeMap<String, SourceFingerprint>,
    /// Names and types.
    pub columns: Vec<(String, String)>,
    /// `day, by the day in Asia/Tokyo`.
    pub key: Option<String>,
    pub storage: StorageFingerprint,
    /// The digest of what gives a row its period. Absent with no key, and in version 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<String>,
    /// Absent in version 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<Vec<Followed>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StorageFingerprint {
    pub kind: String,
    pub location: String,
    pub format: String,
    pub compression: Option<String>,
    /// Each further partition's column and values.
    pub partitions: Vec<(String, BTreeSet<String>)>,
    pub file_count: Option<u32>,
}

impl Fingerprint {
    pub fn of(project: &Checked, view: &View, stored: &Stored) -> Fingerprint {
        let column = |column: &checked::Column| (column.name.clone(), column.stored_ty.to_string());
        let history = view.history().map(|it| &it.query);
        let mut digest = query(project, &view.query);
        if let Some(History { before, query: copying }) = view.history() {
            let tables = copying.inputs().map(|it| project.table_of(it)).join(" ");
            digest = Digest::of(&format!("{digest}, and {tables} before {}", before.as_micros()));
        }
        Fingerprint {
            query: digest,
            sources: source::read_by(project, [&view.query].into_iter().chain(history)),
            columns: view.columns.iter().map(column).collect(),
            key: view.increment().map(|increment| key(&increment.key)).or_else(|| merge_key(view)),
            storage: storage(&stored.storage),
            period: view.increment().map(|increment| period(view, &increment.key.period)),
            follows: Some(Followed::by(project, view)),
        }
    }

    /// Each input as this follows it, and as `old` did. Empty unless the two can be compared.
    pub fn follows_beside<'a>(
        &'a self,
        old: &'a Fingerprint,
    ) -> impl Iterator<Item = (&'a Followed, &'a Followed)> {
        let is_comparable = self.query == old.query && self.key == old.key;
        self.follows
            .iter()
            .flatten()
            .zip(old.follows.iter().flatten())
            .filter(move |_| is_comparable)
    }

    /// Whether the same query now names an input in `follow` that `old` did not, so that every period
    /// has to be rewritten.
    pub fn newly_follows(&self, old: &Fingerprint) -> bool {
        let was_followed = |hole: usize| {
            old.follows.as_ref().and_then(|all| all.get(hole)).is_some_and(|it| it.sample.is_all())
        };
        let mut holes = self.follows.iter().flatten().enumerate();
        self.query == old.query && holes.any(|(hole, it)| it.sample.is_all() && !was_followed(hole))
    }

    pub fn is_iceberg(&self) -> bool {
        self.storage.kind == "iceberg"
    }
}

/// A table counts by its name in Athena, however the author spelled it.
fn query(project: &Checked, query: &Template) -> String {
    let (text, mut digest, mut done) = (query.text.as_str(), Digest::default(), 0);
    for hole in &query.holes {
        digest.sql(&text[done..hole.range.start]);
        for part in project.table_of(hole.input).parts() {
            digest.text(part);
        }
        done = hole.range.end;
    }
    digest.sql(&text[done..]);
    digest.finish()
}

fn period(view: &View, period: &PeriodOf) -> String {
    let mut digest = Digest::default();
    match period {
        PeriodOf::Column(index) => digest.text(&view.columns[*index].name),
        PeriodOf::Derived { expr, .. } => digest.sql(expr.as_str()),
    }
    digest.finish()
}

fn key(key: &checked::Key) -> String {
    let grain = match key.grain {
        Grain::Fixed(micros) => format!("{} seconds", micros as f64 / 1e6),
        Grain::Day => "day".into(),
        Grain::Week(first) => format!("week from ISO day {}", first.to_monday_one_offset()),
        Grain::Months { length: 1, .. } => "month".into(),
        Grain::Months { length, offset } => format!("{length} months from month {}", offset + 1),
    };
    format!("{}, by {grain} in {}", key.name.value, key.clock.name())
}

fn merge_key(view: &View) -> Option<String> {
    let names: Vec<_> =
        view.merge()?.key.iter().map(|&it| view.columns[it].name.as_str()).collect();
    let tracks = view.tracked_column().map(|it| format!(", tracking {}", it.name));
    Some(format!("merged by {}{}", names.join(" and "), tracks.unwrap_or_default()))
}

fn storage(storage: &model::Storage) -> StorageFingerprint {
    let kind = match storage.kind {
        StorageKind::Hive => "hive",
        StorageKind::Iceberg => "iceberg",
    };
    let format = match storage.format {
        StorageFormat::Parquet => "parquet",
        StorageFormat::Orc => "orc",
        StorageFormat::Avro => "avro",
        StorageFormat::Json => "json",
    };
    let partition = |partition: &model::ViewPartition| {
        let values = partition.values.iter().map(|value| value.value.clone());
        (partition.column.value.clone(), values.collect())
    };
    StorageFingerprint {
        kind: kind.into(),
        location: storage.location.clone(),
        format: format.into(),
        compression: storage.compression.as_deref().map(str::to_lowercase),
        partitions: storage.partitions.iter().map(partition).collect(),
        file_count: storage.file_count.map(|count| count.value),
    }
}

#[cfg(test)]
mod tests;
