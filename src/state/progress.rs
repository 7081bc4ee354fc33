//! How far a stored view has come, and the steps that move it on.
//!
//! One invariant carries the promise through any crash: every period from `start` through that of
//! `as_of` is in `unfinished` or `skipped`, or else right as of `as_of`, of the upstream rewrites in
//! `read`, and of the sources' changes in `watched`. A run first moves all that it owes into
//! `unfinished`, in one write, and then works it off.

use std::collections::BTreeMap;
use std::ops::Not;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Fingerprint, StagedRefresh};
use crate::plan::NewRows;
use crate::time::{Instant, Moment, Ranges, Stamp, first_mergeable};

/// Beyond this many, rewrites that no reader tells apart are merged.
const REWRITES_KEPT: usize = 8;
/// The most intervals in one rewrite. Beyond this, the gaps between the nearest are filled.
const INTERVALS_KEPT: usize = 1_000;
/// The most that is kept of an error's message.
const MESSAGE_CHARS: usize = 500;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Progress {
    /// The name of the project that last wrote the table. Version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub project: Option<String>,
    /// What the stored rows were built with.
    #[serde(rename = "definition")]
    pub fingerprint: Fingerprint,
    /// When the catalog says that the table was created, which tells it from a later one of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    /// The `table_properties` that the table was last given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub properties: Vec<(String, String)>,
    /// Whether the table held rows when this record of it began.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub adopted: bool,
    /// The cut-off of the last run that succeeded.
    pub last_run: Option<Instant>,
    /// The cut-off of the last run that began.
    pub as_of: Option<Instant>,
    /// The first period that is kept up to date.
    pub start: Option<Moment>,
    /// Where its periods ended at `as_of`. Version 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub end: Option<Moment>,
    /// Periods, on the key's clock. All of time, for a table that is rebuilt whole.
    pub unfinished: Ranges,
    /// Of a keyed table that is unfinished: the input rows whose keys it owes, unless it owes all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owed_rows: Option<NewRows>,
    /// Of a keyed table: how many runs have left dead rows since it was compacted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uncompacted: Option<u32>,
    /// Periods that were owed when their source's files had expired. They keep what rows they had.
    #[serde(default, skip_serializing_if = "Ranges::is_empty")]
    pub skipped: Ranges,
    /// Periods that have never had all their rows, since source files had expired before the first
    /// build of this table, or of one above it.
    #[serde(default, skip_serializing_if = "Ranges::is_empty")]
    pub incomplete: Ranges,
    /// Present if some of its periods were copied by `history_from`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub copied: Option<Copied>,
    /// The most periods in a batch, since a larger one ran out of time or memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub batch_size: Option<u32>,
    /// The folder of an export that has begun, and is not known to have finished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exporting: Option<String>,
    /// The names of the exports that it had when it was last written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exports: Vec<String>,
    /// For each export, the periods that it has yet to write. One that has none has no entry.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unexported: BTreeMap<String, Ranges>,
    /// Whether a full refresh was asked for, and has not come as far as publishing.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub owes_refresh: bool,
    /// Present from a full refresh's first batch until it has been published, or is called off.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub staged: Option<Box<StagedRefresh>>,
    /// Present while a full refresh is being published.
    pub refresh: Option<RefreshScope>,
    /// Oldest first.
    pub rewrites: Vec<Rewrite>,
    /// For each upstream view, the last of its rewrites that this one has followed. The key is from
    /// [`crate::model::TableName::relative_to`].
    pub read: BTreeMap<String, Stamp>,
    /// By the key of each source that it has watched.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub watched: BTreeMap<String, LogPosition>,
    /// For each lookup that the view does not name, the periods that were written before it changed.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub stale_lookups: BTreeMap<String, Ranges>,
    /// What each source's `sql_loaded_through` answered at `as_of`, or the start of time if it has
    /// never answered. By the source's table; in version 1, by its block.
    pub loaded_through: BTreeMap<String, Instant>,
    /// The digest of the `sql_trigger`'s value at `last_run`.
    pub trigger_value: Option<String>,
    pub last_error: Option<LastError>,
}

/// Stored periods that the view's query cannot be trusted to give again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Copied {
    pub periods: Ranges,
    /// How many the old table had in them.
    pub rows: u64,
}

/// How far a view has read the logs of a watched source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LogPosition {
    pub changes: Stamp,
    pub losses: Stamp,
    /// The periods that were built from files which have gone. Rewriting them would lose rows.
    #[serde(default, skip_serializing_if = "Ranges::is_empty")]
    pub protected: Ranges,
    /// The latest folder that it has read, if it reads no other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub latest: Option<Moment>,
}

/// What a full refresh replaces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefreshScope {
    Rows,
    Table,
}

/// Periods that may have changed. They are logged before they are written.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rewrite {
    pub stamp: Stamp,
    pub run: String,
    pub periods: Ranges,
    /// Whether its only cause is that sources have gained rows.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub only_adds: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LastError {
    pub at: Instant,
    pub code: String,
    pub message: String,
    pub query_id: Option<String>,
}

impl Progress {
    pub fn new(fingerprint: Fingerprint) -> Self {
        Progress {
            project: None,
            fingerprint,
            created: None,
            properties: Vec::new(),
            adopted: false,
            last_run: None,
            as_of: None,
            start: None,
            end: None,
            owed_rows: None,
            uncompacted: None,
            unfinished: Ranges::new(),
            skipped: Ranges::new(),
            incomplete: Ranges::new(),
            copied: None,
            batch_size: None,
            exporting: None,
            exports: Vec::new(),
            unexported: BTreeMap::new(),
            owes_refresh: false,
            staged: None,
            refresh: None,
            rewrites: Vec::new(),
            read: BTreeMap::new(),
            watched: BTreeMap::new(),
            stale_lookups: BTreeMap::new(),
            loaded_through: BTreeMap::new(),
            trigger_value: None,
            last_error: None,
        }
    }

    /// The progress of a table that has lost its rows. Its readers still need the log.
    #[must_use]
    pub fn emptied(self, fingerprint: Fingerprint) -> Self {
        Progress {
            rewrites: self.rewrites,
            exporting: self.exporting,
            ..Progress::new(fingerprint)
        }
    }

    pub(super) fn needs_version_2(&self) -> bool {
        let Progress { project, fingerprint, incomplete, batch_size, exporting, .. } = self;
        project.is_some()
            || fingerprint.follows.is_some()
            || !incomplete.is_empty()
            || batch_size.is_some()
            || exporting.is_some()
            || self.staged.is_some()
    }

    /// Whether the table may hold more than the beginnings of a first build.
    pub fn has_history(&self) -> bool {
        self.last_run.is_some() || self.adopted
    }

    /// Whether a full refresh is owed or under way.
    pub fn awaits_refresh(&self) -> bool {
        self.owes_refresh || self.refresh.is_some()
    }

    /// Whether a first build or a full refresh has yet to finish.
    pub fn awaits_build(&self) -> bool {
        self.last_run.is_none() || self.awaits_refresh()
    }

    /// Tells readers of `periods`. `readers` are the stamps up to which each of them has read.
    pub fn log(
        &mut self,
        periods: Ranges,
        only_adds: bool,
        run: &str,
        now: Instant,
        readers: &[Stamp],
    ) {
        if periods.is_empty() {
            return;
        }
        let stamp = self.latest_stamp().map_or(now, |latest| now.max(latest.plus_micros(1)));
        while self.rewrites.len() >= REWRITES_KEPT
            && let Some(index) = first_mergeable(self.rewrites.iter().map(|it| it.stamp), readers)
        {
            let older = self.rewrites.remove(index);
            let newer = &mut self.rewrites[index];
            newer.periods = newer.periods.union(&older.periods).coarsened(INTERVALS_KEPT);
            newer.only_adds &= older.only_adds;
        }
        self.rewrites.push(Rewrite {
            stamp,
            run: run.into(),
            periods: periods.coarsened(INTERVALS_KEPT),
            only_adds,
        });
    }

    pub fn finish(&mut self, periods: &Ranges) {
        self.unfinished = self.unfinished.difference(periods);
    }

    pub fn owe_export(&mut self, export: &str, periods: Ranges) {
        self.unexported.insert(export.into(), periods);
        self.unexported.retain(|_, periods| !periods.is_empty());
    }

    /// A run has written all of its `periods`, by this `fingerprint`.
    pub fn succeed(&mut self, periods: &Ranges, fingerprint: Fingerprint) {
        self.finish(periods);
        (self.fingerprint, self.refresh, self.staged) = (fingerprint, None, None);
        if self.unfinished.is_empty() {
            (self.last_run, self.last_error, self.owed_rows) = (self.as_of, None, None);
        }
    }

    pub fn fail(&mut self, mut error: LastError) {
        error.message = error.message.chars().take(MESSAGE_CHARS).collect();
        self.last_error = Some(error);
    }

    pub fn latest_stamp(&self) -> Option<Stamp> {
        self.rewrites.last().map(|rewrite| rewrite.stamp)
    }

    pub fn rewrites_after(&self, read: Option<Stamp>) -> impl Iterator<Item = &Rewrite> {
        self.rewrites.iter().filter(move |rewrite| Some(rewrite.stamp) > read)
    }
}
