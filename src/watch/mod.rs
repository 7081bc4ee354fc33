//! What pipec remembers of a source that it watches, and what it concludes from a new look. Does
//! no I/O: `run::job::watch` lists the files and asks the questions.
//!
//! A watched source is one more upstream. It keeps a `log` of the time that changed, and each reader
//! keeps its position in that log. `layout` says which files belong to which folder, `folder` how one
//! folder has changed, `files` what that means for the source, and `rotation` which folders to list.
//! For an Iceberg table, `snapshots` says which to compare, and `iceberg` what the differences mean.
//!
//! [`SourceRecord`] and all in it are a file format.

mod files;
mod folder;
pub mod iceberg;
mod layout;
mod log;
mod projection;
mod rotation;
pub mod snapshots;
mod source;
mod tracking;

use serde::{Deserialize, Serialize};

pub use files::{CheckedPromises, FolderChange, Listed, Listing, Misplaced, SeenFiles};
pub use folder::{ChangeKind, FolderDigest};
pub use layout::{FileLayout, UNDATED, Unwatchable, is_hidden};
pub use log::{Extent, Log, SourceChange};
pub use tracking::{Breach, RowGroup, Tracking, rounded_up};

use self::iceberg::IcebergTable;
use crate::checked::{Checked, Source, SourceId};
use crate::time::{Instant, Ranges, Stamp};

/// One object holds both the logs and what was last seen, so no crash can part them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceRecord {
    /// The first look. Of earlier changes it knows nothing.
    pub since: Stamp,
    /// The last look.
    pub looked: Instant,
    /// The digest of the column and the clocks by which changes are logged: `state::time_axis`.
    axis: String,
    /// What readers must rewrite.
    pub changes: Log,
    /// Files that have gone, whose periods readers must leave alone.
    pub losses: Log,
    pub contents: Contents,
}

/// What the source held at the last look.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Contents {
    Files(SeenFiles),
    Iceberg(IcebergTable),
}

impl SourceRecord {
    /// At the first look.
    pub fn new(axis: String, contents: Contents, now: Instant) -> Self {
        let (changes, losses) = Default::default();
        SourceRecord { since: now, looked: now, axis, changes, losses, contents }
    }

    /// Begins a later look. Returns whether the source's time has been declared anew.
    pub fn resume(&mut self, axis: String, now: Instant) -> bool {
        let is_new = std::mem::replace(&mut self.axis, axis) != self.axis;
        if is_new {
            self.changes.forget_times();
            self.losses.forget_times();
        }
        self.looked = now;
        is_new
    }

    /// The position of a reader that has read all there is.
    pub fn latest_stamp(&self) -> Stamp {
        let stamps = [&self.changes, &self.losses].map(Log::latest_stamp);
        stamps.into_iter().flatten().fold(self.since, Stamp::max)
    }

    /// `readers` are the positions of all its readers. `what` names the cause, for people.
    pub fn log_change(&mut self, extent: Extent, what: String, readers: &[Stamp]) {
        let stamp = self.next_stamp();
        self.changes.push(SourceChange { stamp, extent, what }, readers);
    }

    pub fn log_loss(&mut self, extent: Extent, what: String, readers: &[Stamp]) {
        let stamp = self.next_stamp();
        self.losses.push(SourceChange { stamp, extent, what }, readers);
    }

    pub fn files(&self) -> Option<&SeenFiles> {
        match &self.contents {
            Contents::Files(files) => Some(files),
            Contents::Iceberg(_) => None,
        }
    }

    pub fn iceberg(&self) -> Option<&IcebergTable> {
        match &self.contents {
            Contents::Files(_) => None,
            Contents::Iceberg(table) => Some(table),
        }
    }

    /// Whether it holds nothing that Athena reads.
    pub fn is_empty(&self) -> bool {
        match &self.contents {
            Contents::Files(files) => files.with_files().next().is_none(),
            Contents::Iceberg(table) => table.is_empty(),
        }
    }

    /// What it has lost, and has not got back.
    pub fn gone(&self, source: &Source) -> Extent {
        match &self.contents {
            Contents::Files(files) => files.gone(source),
            Contents::Iceberg(table) => Extent::of_times(table.gone().clone()),
        }
    }

    /// From its earliest rows on. Any before them may have expired before the first look.
    pub fn since_first(&self, source: &Source) -> Extent {
        match &self.contents {
            Contents::Files(files) => files.since_first(source),
            Contents::Iceberg(table) => Extent::of_times(table.since_first()),
        }
    }

    /// An upper bound on the bytes in these folders, if one is known.
    pub fn bytes_in(&self, source: &Source, folders: &Ranges) -> Option<u64> {
        match &self.contents {
            Contents::Files(files) => Some(files.bytes_in(source, folders)),
            Contents::Iceberg(table) => table.bytes,
        }
    }

    fn next_stamp(&self) -> Stamp {
        self.looked.max(self.latest_stamp().plus_micros(1))
    }
}

/// The name of a source in records. It goes by the table, so that renaming the block changes nothing,
/// unless an earlier block declares the same table in its own way.
pub fn key(project: &Checked, source: SourceId) -> String {
    let declared = &project[source].declared;
    match project.sources[..source.0].iter().any(|it| it.declared.table == declared.table) {
        false => declared.table.to_string(),
        true => format!("{}+{}", declared.table, declared.name.value),
    }
}
