//! What a view owes to the sources that it watches, and its position in their logs.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::ViewState;
use crate::checked::{Hole, Input, Materialisation, SourceId};
use crate::plan::{Found, RunKind, Window, WindowCause};
use crate::state::{LogPosition, OnChange};
use crate::time::{Interval, Ranges};
use crate::watch::{self, SourceChange};

impl ViewState<'_> {
    /// Each place where its query reads a source.
    pub fn source_holes(&self) -> impl Iterator<Item = (SourceId, &Hole)> {
        let holes = self.project[self.view].query.holes.iter();
        holes.filter_map(|hole| Some((hole.input.source()?, hole)))
    }

    /// Whether a source's log tells which of the view's periods have changed. It does not where the
    /// time of the rows is known only from the view's own query.
    pub fn can_watch(&self, source: SourceId) -> bool {
        let mut holes = self.source_holes().filter(|(id, _)| *id == source);
        self.project[source].has_time() || holes.all(|(_, it)| !it.dependence.follows_by_time())
    }

    /// Whether it has run before, and the source's log does not go back that far.
    pub fn is_new_to(&self, source: SourceId) -> bool {
        self.progress.as_of.is_some()
            && self.watched.contains_key(&source)
            && self.position(source).is_none()
    }

    pub fn found(&self) -> Found {
        let included = self
            .watched
            .iter()
            .filter_map(|(&id, record)| Some((id, record.files()?.included(&self.project[id]))));
        Found { misplaced: included.collect(), latest: self.latest.clone() }
    }

    pub(super) fn recorded_position(&self, source: SourceId) -> Option<&LogPosition> {
        self.progress.watched.get(&watch::key(self.project, source))
    }

    /// Absent unless the source's log has every change since the view last ran.
    pub(super) fn position(&self, source: SourceId) -> Option<&LogPosition> {
        let record = self.watched.get(&source)?;
        self.recorded_position(source).filter(|position| position.changes >= record.since)
    }

    /// The sources whose logs have every change since the view last ran, so that it need not go by
    /// the clock for them.
    pub(super) fn fully_logged_sources(&self) -> BTreeSet<SourceId> {
        let sources = self.watched.keys().copied().filter(|_| !self.goes_by_clock());
        sources.filter(|&it| self.position(it).is_some()).collect()
    }

    /// Whether it rewrites all that `late` implies, whatever its sources' logs say.
    fn goes_by_clock(&self) -> bool {
        let keeps_history = self.on_change() == OnChange::KeepHistory
            && (self.options.on_change == OnChange::KeepHistory || self.change().is_some());
        self.options.force || keeps_history || self.settled.is_some()
    }

    /// Whether the logs of its inputs tell of all that could change the view's rows.
    pub(super) fn knows_every_change(&self) -> bool {
        let holes = &self.project[self.view].query.holes;
        let fully_logged = self.fully_logged_sources();
        let follows_any = holes.iter().any(|it| !it.dependence.follows.is_nothing());
        let is_known = |hole: &Hole| {
            let is_logged = hole.input.source().is_none_or(|it| fully_logged.contains(&it));
            // A view that follows nothing shows its inputs as they were in each period. Like one
            // that may go stale, it takes any change as a reason to write the latest periods.
            if follows_any && !hole.dependence.may_go_stale() {
                is_logged || hole.dependence.follows.is_nothing()
            } else {
                is_logged && !self.has_changed(hole)
            }
        };
        self.stored.is_repeatable
            && !self.goes_by_clock()
            && self.progress.project.is_some()
            && holes.iter().all(is_known)
    }

    /// Whether a log tells of a change to what the hole reads, which the view has yet to follow.
    pub(super) fn has_changed(&self, hole: &Hole) -> bool {
        match hole.input {
            Input::Source(source) => self.unread_changes(source, hole).next().is_some(),
            Input::View(view) => {
                self.upstreams.get(&view).and_then(Option::as_ref).is_some_and(|upstream| {
                    upstream.rewrites_after(self.read(view)).next().is_some()
                })
            }
        }
    }

    /// Whether all that the view has yet to follow is rows that its sources have gained.
    pub(super) fn only_gains(&self) -> bool {
        let mut changes = self.source_holes().flat_map(|(id, hole)| self.unread_changes(id, hole));
        changes.all(|change| change.extent.only_adds) && !self.options.accept_gone
    }

    /// Widens `window` by the periods, inside `within`, that its sources' changes reach.
    pub(super) fn follow_sources(&self, window: &mut Window, within: Interval) {
        let Some(increment) = self.project[self.view].increment() else { return };
        for (source, hole @ Hole { dependence, .. }) in self.source_holes() {
            for SourceChange { extent, what, .. } in self.unread_changes(source, hole) {
                let reached =
                    extent.periods(&dependence.follows, dependence, increment.key.grain, within);
                window.widen(WindowCause::Seen { source, what: what.clone() }, reached);
            }
        }
    }

    /// Its positions in the logs, once a run of this `kind` has taken on all that it owes, and will
    /// write `written`.
    pub(super) fn positions_after(
        &self,
        kind: RunKind,
        written: &Ranges,
    ) -> BTreeMap<String, LogPosition> {
        let position = |source: SourceId| {
            let protected = self.protected_by(source).difference(written);
            let recorded = self.recorded_position(source).cloned();
            let Some(stamp) = self.watched.get(&source).map(|it| it.latest_stamp()) else {
                return recorded.map(|it| LogPosition { protected, ..it });
            };
            let old = self.position(source);
            if kind == RunKind::Backfill {
                return old.map(|it| LogPosition { losses: stamp, protected, ..*it }).or(recorded);
            }
            let unwritten = old.filter(|_| written.is_empty());
            let latest = self.latest.get(&source).copied().or(unwritten.and_then(|it| it.latest));
            // A whole table has the rows of lost files until it is written.
            let is_whole_table =
                matches!(self.project[self.view].materialisation, Materialisation::Whole(_));
            let losses = unwritten.filter(|_| is_whole_table).map_or(stamp, |it| it.losses);
            let new = LogPosition { changes: stamp, losses, protected, latest };
            // A run with an earlier cut-off has not made up for what came before the first look.
            let is_whole = old.is_some() || self.is_current() || kind == RunKind::FullRefresh;
            if is_whole { Some(new) } else { recorded }
        };
        let sources = self.source_holes().map(|(source, _)| source).unique();
        sources.filter_map(|it| Some((watch::key(self.project, it), position(it)?))).collect()
    }

    pub(super) fn unread_changes(
        &self,
        source: SourceId,
        hole: &Hole,
    ) -> impl Iterator<Item = &SourceChange> {
        let read =
            self.position(source).map(|it| it.changes).or(self.settled).or(self.progress.as_of);
        let unread = self.watched.get(&source).zip(read).into_iter();
        unread
            .flat_map(|(record, read)| record.changes.after(read))
            .filter(self.concerns(source, hole))
    }

    /// A hole that reads the latest folder has no use for the earlier ones.
    pub(super) fn concerns(
        &self,
        source: SourceId,
        hole: &Hole,
    ) -> impl Fn(&&SourceChange) -> bool + use<> {
        let latest = self.position(source).and_then(|it| it.latest).filter(|_| hole.reads_latest);
        move |change| {
            latest.is_none_or(|it| !change.extent.folders.clip(Interval::since(it)).is_empty())
        }
    }
}
