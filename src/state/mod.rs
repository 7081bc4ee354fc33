//! What pipec remembers between runs, and what follows from it. Does no I/O.
//!
//! `fingerprint` says what a view's rows were built with, and `progress` how far it has come.
//! `ownership` says whose a table is, `fit` whether it is what its declaration says, and `decide`
//! whether a view is due and what it then owes.
//!
//! [`RecordEntry`] and all in it are a file format. Changing it takes a new version in `format`.

mod decide;
mod fingerprint;
pub mod fit;
pub mod format;
mod options;
pub mod ownership;
mod progress;
mod staged;
#[cfg(test)]
mod tests;
mod upgrade;

use serde::{Deserialize, Serialize};

pub use decide::{Due, LoadedThrough, ViewState, Work, stored_upstreams};
pub use fingerprint::{Change, Digest, Fingerprint, time_axis};
pub use options::RunOptions;
pub use progress::{Copied, LastError, LogPosition, Progress, RefreshScope, Rewrite};
pub use staged::{StagedBatch, StagedFolder, StagedRefresh};
pub use upgrade::upgrade;

pub use crate::model::OnChange;
pub use crate::time::Stamp;
use crate::watch::SourceRecord;

/// What the record holds for one source or view.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum RecordEntry {
    Source { ddl: DdlState },
    PlainView { ddl: DdlState },
    Table(Box<Progress>),
}

impl RecordEntry {
    pub fn progress(&self) -> Option<&Progress> {
        if let RecordEntry::Table(progress) = self { Some(progress) } else { None }
    }
}

impl format::Versioned for RecordEntry {
    const NEWEST: u64 = 2;

    fn version(&self) -> u64 {
        if self.progress().is_some_and(Progress::needs_version_2) { 2 } else { 1 }
    }
}

impl format::Versioned for SourceRecord {
    const NEWEST: u64 = 1;
}

/// How far pipec has come with defining a source's table or a plain view.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum DdlState {
    /// Its statements have begun, and may not have finished. The record has an empty string.
    Begun,
    /// With the digest of the statements that made it.
    Applied(String),
}

impl From<String> for DdlState {
    fn from(digest: String) -> Self {
        if digest.is_empty() { DdlState::Begun } else { DdlState::Applied(digest) }
    }
}

impl From<DdlState> for String {
    fn from(state: DdlState) -> Self {
        match state {
            DdlState::Begun => String::new(),
            DdlState::Applied(digest) => digest,
        }
    }
}
