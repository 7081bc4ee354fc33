//! Records which views owe a full refresh, before any job.
//!
//! Nothing else tells a view that a table with no time above it was refreshed. And a refresh that is
//! recorded goes on in later runs, with no flag, until it is done.

use itertools::Itertools;

use super::Run;
use crate::checked::{Checked, Input, ViewId};
use crate::engine::Result;
use crate::plan::Selection;
use crate::run::scheduler;
use crate::state::{OnChange, Progress, RecordEntry};

/// The views whose entries this module may write.
pub(super) fn may_come_to_owe(
    project: &Checked,
    selection: &Selection,
) -> impl Iterator<Item = ViewId> {
    let asks = |it: &ViewId| {
        project[*it].stored().is_some_and(|it| it.on_change == Some(OnChange::FullRefresh))
    };
    let below = Selection::of(project, selection.views().filter(asks)).refreshed_with(project);
    below.views().collect_vec().into_iter().chain(selection.with_excluded())
}

impl Run<'_> {
    /// For each changed view with `on_change: full_refresh`. Its own entry comes last, and then
    /// keeps any later run from asking again.
    pub(super) fn start_declared_refreshes(&self) -> Result<()> {
        let asks =
            |it: &ViewId| self.project[*it].stored().is_some_and(|it| it.on_change.is_some());
        let starts = |it: &ViewId| self.state_of(*it).is_some_and(|it| it.starts_refresh());
        let changed =
            self.options.request.selection.views().filter(asks).filter(starts).collect_vec();
        let refreshed =
            Selection::of(self.project, changed.iter().copied()).refreshed_with(self.project);
        self.owe_refreshes(refreshed.views().filter(|it| changed.binary_search(it).is_err()))?;
        self.owe_refreshes(changed.into_iter())
    }

    pub(super) fn owe_refreshes(&self, views: impl Iterator<Item = ViewId>) -> Result<()> {
        let saved = scheduler::each(&views.collect_vec(), self.options.jobs, |&view| {
            self.owe_refresh(view)
        });
        saved.into_iter().collect()
    }

    fn owe_refresh(&self, view: ViewId) -> Result<()> {
        let is_ours = self.state_of(view).is_some_and(|it| it.other_project().is_none());
        let Some(mut progress) =
            self.record.progress(&self.project[view].table).filter(|_| is_ours)
        else {
            return Ok(());
        };
        progress.staged.iter_mut().for_each(|staged| staged.is_asked_again = true);
        if self.options.take_over {
            progress.project = Some(self.project.settings.name.clone());
        }
        let progress = Progress { owes_refresh: true, ..progress };
        self.save(Input::View(view), RecordEntry::Table(Box::new(progress)))
    }
}
