//! From a checked project and a cut-off to windows, batches and steps. Knows nothing of SQL text.
//!
//! [`WindowPlanner`] plans one view from what is known of its progress. `run` takes that from its record.
//! `build` and `plan` have none, so [`increments`] derives it.

mod assume;
mod batch;
mod consumers;
mod inputs;
mod keyed;
mod layout;
mod question;
mod reads;
mod reason;
mod retention;
mod schedule;
mod select;
pub mod steps;
mod window;
mod zones;

use std::sync::Arc;

pub use assume::{RunRequest, first_builds, increments, rewritten_since};
pub use batch::{Batch, Buckets, MAX_LISTED_FOLDERS, Scan, batches};
pub use consumers::{SpiceRefresh, export_parts};
pub use inputs::{InputRead, reach_of, taken_on_trust};
pub use keyed::NewRows;
pub use layout::{KeyColumn, KeySpelling, StoredColumn, TableLayout};
pub use question::{
    AuditOf, IcebergQuestion, Question, RowTimes, SnapshotId, SnapshotPair, UnitQuestion,
};
pub use reads::{Found, Reads};
pub use reason::{Reason, WindowCause};
pub use retention::expired_time;
pub use select::Selection;
pub use window::{SinceLastRun, Window, WindowPlanner};

use crate::checked::{Checked, Hole, ViewId};
use crate::diagnostic::Diagnostic;
use crate::time::{Instant, Ranges};

/// What one script, or one run, does to one stored view.
#[derive(Debug, Clone)]
pub struct ViewPlan {
    pub view: ViewId,
    pub cutoff: Instant,
    pub kind: RunKind,
    /// The periods that it rewrites, on the key's clock. Empty for a table that is rebuilt whole.
    pub window: Ranges,
    /// Why: each added something to the window.
    pub reasons: Vec<Reason>,
    /// A table that is rebuilt whole has one.
    pub batches: Vec<Batch>,
    pub found: Arc<Found>,
    /// Of a keyed table, unless every key is replaced.
    pub new_rows: Option<Arc<NewRows>>,
    /// An upper estimate of the bytes that it scans. Only a dry run makes one.
    pub most_bytes: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RunKind {
    FirstBuild,
    Increment {
        last_run: Instant,
    },
    Backfill,
    /// Every period of a table that exists. Only `run` plans one.
    FullRefresh,
}

impl ViewPlan {
    /// Cuts `window` into batches. Refuses one that is too large, or would read expired files.
    pub fn new(
        project: &Checked,
        view: ViewId,
        cutoff: Instant,
        kind: RunKind,
        window: Window,
    ) -> Result<ViewPlan, Diagnostic> {
        let Window { periods: window, reasons } = window;
        if let Some(rewrite) = WindowPlanner::new(project, view, cutoff) {
            rewrite.refuse_expired(&window)?;
        }
        let batches = batch::limited_batches(project, view, &window)?;
        let (found, new_rows, most_bytes) = Default::default();
        Ok(ViewPlan { view, cutoff, kind, window, reasons, batches, found, new_rows, most_bytes })
    }

    /// Every period from the view's start. Those whose files have expired are left out, with a
    /// warning.
    pub fn first_build(
        project: &Checked,
        view: ViewId,
        cutoff: Instant,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<ViewPlan, Diagnostic> {
        let mut window = Window::default();
        if let Some(rewrite) = WindowPlanner::new(project, view, cutoff) {
            window.widen(WindowCause::FirstBuild, rewrite.retained().into());
            warnings.extend(rewrite.warn_of_expired_history());
        }
        ViewPlan::new(project, view, cutoff, RunKind::FirstBuild, window)
    }

    pub fn reads(&self, batch: Batch) -> Reads {
        Reads { batch, found: self.found.clone(), new_rows: self.new_rows.clone() }
    }

    /// For people: what it replaces of a table that has no periods.
    pub fn extent(&self) -> &'static str {
        if self.new_rows.is_some() { "the keys of new rows" } else { "the whole table" }
    }

    /// What all its batches read through one hole.
    pub fn scan(&self, project: &Checked, hole: &Hole) -> Scan {
        let scans: Vec<_> =
            self.batches.iter().map(|&it| self.reads(it).scan(project, hole)).collect();
        let folders: Option<Vec<_>> = scans.iter().map(|scan| scan.folders.as_ref()).collect();
        Scan {
            time: scans.iter().flat_map(|scan| scan.time.iter()).collect(),
            folders: folders.map(|all| all.into_iter().flat_map(Ranges::iter).collect()),
        }
    }
}
