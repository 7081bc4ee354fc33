//! The batches that a full refresh has built aside, from which a later run goes on.

use std::collections::BTreeSet;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::Progress;
use crate::time::{Interval, Ranges};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StagedRefresh {
    /// The id of the run that began it, which names its folders and its shadow table.
    pub run: String,
    /// How many later runs have taken it up.
    pub resumed: u32,
    /// Whether `--full-refresh` has been given again since, perhaps for a change that no log shows.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_asked_again: bool,
    /// Whether a run has kept batches that a new start might have built otherwise, as it does when a
    /// lookup changes.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub may_differ: bool,
    /// The digest of each audit that its batches have passed.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub audits: BTreeSet<String>,
    /// All that it is to build.
    pub window: Ranges,
    /// They do not overlap.
    pub batches: Vec<StagedBatch>,
    /// What the view's progress would be if the batches were its table, but for `unfinished`. So
    /// the rules of an ordinary run tell which of them have gone out of date.
    pub progress: Progress,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StagedBatch {
    pub periods: Ranges,
    /// Only on Hive. On Iceberg the rows are in the shadow table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<StagedFolder>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StagedFolder {
    pub url: String,
    /// A folder that has lost files would otherwise be published unnoticed.
    pub files: usize,
}

impl StagedRefresh {
    pub fn built(&self) -> Ranges {
        self.batches.iter().flat_map(|batch| batch.periods.iter()).collect()
    }

    pub fn left(&self) -> Ranges {
        self.window.difference(&self.built())
    }

    /// Each run of periods that is built, with its folder.
    pub fn parts(&self) -> impl Iterator<Item = (Interval, Option<String>)> {
        self.batches.iter().flat_map(|batch| {
            batch.periods.iter().map(|it| (it, batch.folder.as_ref().map(|it| it.url.clone())))
        })
    }

    pub fn forget(&mut self, periods: &Ranges) {
        self.batches.iter_mut().for_each(|it| it.periods = it.periods.difference(periods));
        self.batches.retain(|batch| !batch.periods.is_empty());
    }

    /// Names the staging tables of the latest run, apart from any that a dead one left.
    pub fn staging_id(&self) -> String {
        match self.resumed {
            0 => self.run.clone(),
            times => format!("{}_{times}", self.run),
        }
    }
}
