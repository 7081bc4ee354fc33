//! Whether a stored view may run, whether it is due, and what it then owes.
//!
//! `revision` deals with a changed definition, `due` with the triggers, and `work` makes the plan.
//! The other files each add periods to that plan, or keep it from losing rows.

mod copied;
mod due;
mod expiry;
mod former;
mod gone;
mod keyed;
mod lookups;
mod resume;
mod revision;
mod watched;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use due::Due;
pub use expiry::inherited_gaps;
pub use work::{LoadedThrough, Work};

use super::{Change, Fingerprint, Progress, RunOptions, Stamp};
use crate::checked::{Checked, Input, SourceId, Stored, ViewId};
use crate::model::TableName;
use crate::plan::WindowPlanner;
use crate::time::{Instant, Moment};
use crate::watch::SourceRecord;

/// All that is known of a stored view when its turn comes.
#[derive(Clone)]
pub struct ViewState<'a> {
    pub project: &'a Checked,
    pub view: ViewId,
    pub stored: &'a Stored,
    pub options: &'a RunOptions,
    pub run_id: &'a str,
    pub now: Instant,
    /// As the project has it now.
    pub fingerprint: Fingerprint,
    pub progress: Progress,
    /// True until the catalog has been asked. A plain view of that name does not count as a table.
    pub has_table: bool,
    /// How the real table differs from what the view needs, once the catalog has been asked.
    pub mismatch: Option<String>,
    /// Whether the real table has columns or rows that only replacing it would remove.
    pub has_leftovers: bool,
    /// If its inputs have changed: the instant up to which the former ones had been read.
    settled: Option<Instant>,
    /// Of the stored views that it reads. Absent for one that has never run.
    pub upstreams: BTreeMap<ViewId, Option<Progress>>,
    /// Of those sources of its query that are watched, once they have been looked at.
    pub watched: BTreeMap<SourceId, Arc<SourceRecord>>,
    /// The latest folder with a row, of each source where that is all it reads, once that is known.
    pub latest: BTreeMap<SourceId, Moment>,
}

impl<'a> ViewState<'a> {
    /// Absent for a plain view. `recorded` gives the progress of a view by its table.
    pub fn of(
        project: &'a Checked,
        view: ViewId,
        options: &'a RunOptions,
        run_id: &'a str,
        now: Instant,
        recorded: impl Fn(&TableName) -> Option<Progress>,
    ) -> Option<Self> {
        let stored = project[view].stored()?;
        let fingerprint = Fingerprint::of(project, &project[view], stored);
        let progress =
            recorded(&project[view].table).unwrap_or_else(|| Progress::new(fingerprint.clone()));
        let upstreams =
            stored_upstreams(project, view).map(|id| (id, recorded(&project[id].table))).collect();
        Some(ViewState {
            project,
            view,
            stored,
            options,
            run_id,
            now,
            fingerprint,
            settled: former::settled_before_change(project, view, &progress, &recorded),
            progress,
            has_table: true,
            mismatch: None,
            has_leftovers: false,
            upstreams,
            watched: BTreeMap::new(),
            latest: BTreeMap::new(),
        })
    }

    /// Why the view cannot read its upstreams yet, if it cannot.
    pub fn wait(&self) -> Option<String> {
        // So that a new chain can be tried out on a few periods.
        let is_trial = self.options.request.backfill.is_some() && self.progress.as_of.is_none();
        self.upstreams.iter().find_map(|(&id, progress)| {
            let (builder, id) = self.project.builder_of(id);
            let upstream = &builder[id];
            let fingerprint = Fingerprint::of(builder, upstream, upstream.stored()?);
            let is_shortened =
                builder.target.as_ref().is_some_and(|it| it.declared.history.is_some());
            let why = match progress {
                Some(it) if !it.unfinished.is_empty() => "has unfinished periods",
                Some(it) if it.owes_refresh => "owes a full refresh",
                Some(it) if Change::since(builder, id, it, &fingerprint).is_some() => "has changed",
                Some(it)
                    if is_shortened
                        && upstream.increment().is_some_and(|now| Some(now.start) < it.start) =>
                {
                    "lacks the earlier periods that its readers need"
                }
                Some(it) if it.last_run.is_some() || is_trial => return None,
                _ => "has not been built",
            };
            let is_deferred = !std::ptr::eq(builder, self.project);
            let remedy = if is_deferred {
                ", by production's record; select it to build it here"
            } else {
                ""
            };
            Some(format!("`{}` {why}{remedy}", upstream.name.value))
        })
    }

    /// Forgets what was built, as when the table is gone.
    pub fn start_again(&mut self) {
        self.progress = self.progress.clone().emptied(self.fingerprint.clone());
    }

    /// Starts again with a table whose rows no record accounts for.
    pub fn adopt(&mut self) {
        self.start_again();
        self.progress.adopted = true;
    }

    fn read_upstreams(&self) -> impl Iterator<Item = (ViewId, &Progress)> {
        self.upstreams.iter().filter_map(|(id, progress)| Some((*id, progress.as_ref()?)))
    }

    /// How far it has read an upstream's log. One that is new since `--keep-history` counts as read to
    /// its end, and `settled` covers the time before.
    fn read(&self, upstream: ViewId) -> Option<Stamp> {
        let recorded = self.progress.read.get(&self.name_of(upstream)).copied();
        recorded
            .or_else(|| self.progress.as_of.and(self.upstreams[&upstream].as_ref()?.latest_stamp()))
    }

    /// As the view's entry in the record has it.
    fn name_of(&self, upstream: ViewId) -> String {
        self.project[upstream].table.relative_to(&self.project[self.view].table.database)
    }

    fn start(&self) -> Option<Moment> {
        Some(WindowPlanner::new(self.project, self.view, self.now)?.periods().start)
    }
}

/// The stored views that a view's query reads, through any plain ones.
pub fn stored_upstreams(project: &Checked, view: ViewId) -> impl Iterator<Item = ViewId> {
    project[view].query.holes.iter().filter_map(|hole| match hole.input {
        Input::View(upstream) if project[upstream].stored().is_some() => Some(upstream),
        _ => None,
    })
}
