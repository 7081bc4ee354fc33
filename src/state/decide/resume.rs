//! Which of the batches that an earlier run built for a full refresh are still right.

use std::collections::BTreeSet;

use super::ViewState;
use crate::checked::{Audit, Hole};
use crate::diagnostic::Diagnostic;
use crate::plan::{RunKind, WindowPlanner};
use crate::state::{Digest, Progress, StagedRefresh};
use crate::time::Ranges;

impl ViewState<'_> {
    /// The refresh of `window` as this run begins it, with the batches that need not be built again.
    pub(super) fn stage_refresh(
        &self,
        window: &Ranges,
        begun: &mut Progress,
        warnings: &mut Vec<Diagnostic>,
    ) -> StagedRefresh {
        let (run, resumed, may_differ, batches) = match self.resumable(window) {
            None => (self.run_id.to_owned(), 0, false, Vec::new()),
            Some((as_staged, mut earlier)) => {
                earlier.forget(&as_staged.out_of_date().union(&self.backfilled()));
                let rebuilt = window.difference(&earlier.built());
                begun.stale_lookups =
                    as_staged.stale_lookups_after(RunKind::FullRefresh, &rebuilt, warnings);
                let may_differ = earlier.may_differ || !as_staged.equals_a_new_start();
                (earlier.run, earlier.resumed.saturating_add(1), may_differ, earlier.batches)
            }
        };
        let Progress { project, as_of, start, end, read, watched, .. } = begun.clone();
        let progress = Progress {
            project,
            as_of,
            start,
            end,
            read,
            watched,
            stale_lookups: begun.stale_lookups.clone(),
            loaded_through: begun.loaded_through.clone(),
            ..Progress::new(self.fingerprint.clone())
        };
        StagedRefresh {
            run,
            resumed,
            is_asked_again: false,
            may_differ,
            audits: self.audits(),
            window: window.clone(),
            batches,
            progress,
        }
    }

    /// What an earlier run staged, and the view's state if that were its table.
    fn resumable(&self, window: &Ranges) -> Option<(Self, StagedRefresh)> {
        let earlier = self.progress.staged.as_deref()?;
        // A shadow table may hold rows of any period that was begun, so none may have been dropped.
        let is_the_same = earlier.progress.fingerprint == self.fingerprint
            && earlier.window.difference(window).is_empty()
            && self.audits().is_subset(&earlier.audits);
        let progress = Progress { unfinished: earlier.left(), ..earlier.progress.clone() };
        let as_staged = ViewState { progress, settled: None, ..self.clone() };
        let is_wanted =
            !earlier.is_asked_again || (!earlier.may_differ && as_staged.equals_a_new_start());
        (is_the_same && is_wanted).then(|| (as_staged, earlier.clone()))
    }

    /// Whether following the logs gives all that building every period again would.
    fn equals_a_new_start(&self) -> bool {
        let fully_logged = self.fully_logged_sources();
        let holes = self.project[self.view].query.holes.iter();
        let mut lookups = holes.filter(|it| it.dependence.follows.is_nothing());
        self.knows_every_change()
            && self.source_holes().all(|(source, _)| fully_logged.contains(&source))
            && !lookups.any(|it| self.has_changed(it) || self.has_lost_files(it))
    }

    /// An ordinary run keeps the rows of lost files, and a refresh does not.
    fn out_of_date(&self) -> Ranges {
        let planner = WindowPlanner::new(self.project, self.view, self.horizon());
        let Some((planner, as_of)) = planner.zip(self.progress.as_of) else { return Ranges::all() };
        let lost = self.source_holes().map(|(source, hole)| {
            let is_whole = hole.dependence.is_read_whole() && !hole.dependence.follows.is_nothing();
            if is_whole && self.has_lost_files(hole) {
                Ranges::all()
            } else {
                self.protected_by(source)
            }
        });
        lost.fold(self.window(planner, as_of).periods, |all, more| all.union(&more))
    }

    fn has_lost_files(&self, hole: &Hole) -> bool {
        hole.input.source().is_some_and(|source| self.unread_losses(source).next().is_some())
    }

    /// What `--from` and `--to` ask for, which may be for a change that no log shows.
    fn backfilled(&self) -> Ranges {
        let planner = WindowPlanner::new(self.project, self.view, self.horizon());
        let asked = planner.zip(self.options.request.backfill);
        asked
            .map(|(planner, range)| self.backfill_window(planner, range).periods)
            .unwrap_or_default()
    }

    fn audits(&self) -> BTreeSet<String> {
        let digest = |audit: &Audit| {
            let mut digest = Digest::default();
            digest.sql(audit.query.text.as_str());
            digest.finish()
        };
        self.stored.audits.iter().filter(|it| !it.is_warning).map(digest).collect()
    }
}
