//! Whether a stored view may run, whether it is due, and what it then owes.

mod copied;
mod expiry;
mod former;
mod gone;
mod keyed;
mod lookups;
mod resume;
mod watched;
mod work;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use expiry::inherited_gaps;
pub use work::{LoadedThrough, Work};

use super::{
    Change, Fingerprint, OnChange, Progress, RefreshScope, RunOptions, Stamp, fit, ownership,
};
use crate::checked::{Checked, Input, SourceId, Stored, ViewId};
use crate::diagnostic::Diagnostic;
use crate::engine::CatalogTable;
use crate::model::{TableName, Trigger};
use crate::plan::{RunRequest, TableLayout, WindowPlanner};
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
    /// Taken for granted until the catalog has been asked. A plain view is none.
    pub has_table: bool,
    /// How the real table differs from what the view needs, once the catalog has been asked.
    pub misfit: Option<String>,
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

/// Why a view runs.
#[derive(Debug, Clone, PartialEq)]
pub enum Due {
    Refresh(RefreshScope),
    Backfill,
    FirstBuild,
    /// With no change, it only calls off a full refresh.
    KeptHistory(Option<Change>),
    Unfinished,
    EarlierStart,
    UpstreamRefreshed,
    NewlyFollows,
    Forced,
    Trigger,
    EveryRun,
}

impl Due {
    pub fn describe(&self) -> String {
        let text = match self {
            Due::Refresh(_) => "full refresh",
            Due::Backfill => "backfill",
            Due::FirstBuild => "first build",
            Due::KeptHistory(Some(change)) => return change.describe(),
            Due::KeptHistory(None) => "its full refresh is called off",
            Due::Unfinished => "an earlier run did not finish",
            Due::EarlierStart => "its start moved earlier",
            Due::UpstreamRefreshed => "an upstream was refreshed",
            Due::NewlyFollows => "it has a new `follow`",
            Due::Forced => "forced",
            Due::Trigger => "its trigger fired",
            Due::EveryRun => "due on every run",
        };
        text.into()
    }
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
            misfit: None,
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
            let way_out = if is_deferred {
                ", by production's record; select it to build it here"
            } else {
                ""
            };
            Some(format!("`{}` {why}{way_out}", upstream.name.value))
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

    pub fn change(&self) -> Option<Change> {
        let change = Change::since(self.project, self.view, &self.progress, &self.fingerprint);
        let Some(misfit) = &self.misfit else { return change };
        Some(change.unwrap_or_default().and_misfit(misfit))
    }

    /// Takes note of how the table that the record tells of differs from the view.
    pub fn compare_with(&mut self, table: &CatalogTable, layout: &TableLayout) {
        let recorded = self.progress.fingerprint.columns.iter().map(|(name, _)| name);
        let lost = recorded
            .filter(|name| layout.names().any(|it| it == *name))
            .find(|name| !table.has_column(name));
        self.misfit = fit::view_conflict(table, layout)
            .or(lost.map(|name| format!("its table has lost the column `{name}`")));
        self.has_leftovers =
            table.columns.iter().any(|(name, _)| layout.names().all(|it| it != name));
    }

    /// Whether a full refresh would have to replace the table.
    pub fn needs_new_table(&self) -> bool {
        self.has_leftovers
            || self.progress.refresh == Some(RefreshScope::Table)
            || self.change().is_some_and(|change| change.needs_new_table())
    }

    /// The project that wrote the table, if that is another, and has another view by this name.
    pub fn other_project(&self) -> Option<&str> {
        let other = self.progress.project.as_deref().filter(|it| *it != self.project.settings.name);
        let differs =
            || Change::since(self.project, self.view, &self.progress, &self.fingerprint).is_some();
        other.filter(|_| !self.options.take_over && differs())
    }

    /// What a change of definition, or a full refresh, calls for.
    pub fn revision(&self) -> Result<Option<Due>, Diagnostic> {
        if let Some(other) = self.other_project() {
            return Err(ownership::of_other_project(&self.project[self.view], other, self.options));
        }
        let (change, begun) = (self.change(), self.progress.refresh);
        let can_keep = begun != Some(RefreshScope::Table)
            && change.as_ref().is_none_or(Change::can_keep_history);
        if self.options.on_change == OnChange::KeepHistory && can_keep {
            let is_news = change.is_some() || self.progress.awaits_refresh();
            return Ok(is_news.then_some(Due::KeptHistory(change)));
        }
        let is_asked = match self.options.on_change {
            OnChange::FullRefresh => self.has_table,
            OnChange::KeepHistory => false,
            OnChange::Refuse => self.progress.owes_refresh,
        };
        let is_declared = change.is_some() && self.on_change() == OnChange::FullRefresh;
        // Whoever mends a view whose first build failed has no history to choose about.
        let is_mended = change.is_some()
            && !self.progress.has_history()
            && self.options.request.backfill.is_none();
        if begun.is_some() || is_asked || is_declared || is_mended {
            let scope =
                if self.needs_new_table() { RefreshScope::Table } else { RefreshScope::Rows };
            return Ok(Some(Due::Refresh(scope)));
        }
        let Some(change) = change else { return Ok(None) };
        if can_keep && self.on_change() == OnChange::KeepHistory {
            return Ok(Some(Due::KeptHistory(Some(change))));
        }
        Err(change.refusal(&self.project[self.view].name, self.options))
    }

    /// What becomes of a change, by the run's flags or else by the view's own choice.
    pub fn on_change(&self) -> OnChange {
        // Each run replaces every row of such a table anyway.
        let has_no_history =
            self.fingerprint.key.is_none() && self.progress.fingerprint.key.is_none();
        match (self.options.on_change, self.stored.on_change) {
            (OnChange::Refuse, Some(own)) if !(has_no_history && own == OnChange::KeepHistory) => {
                own
            }
            (OnChange::Refuse, _) if has_no_history => OnChange::FullRefresh,
            (flag, _) => flag,
        }
    }

    /// Whether a change has just been found, for which the view asks for what `--full-refresh` does.
    pub fn starts_refresh(&self) -> bool {
        self.stored.on_change == Some(OnChange::FullRefresh)
            && self.options.on_change == OnChange::Refuse
            && !self.progress.awaits_refresh()
            && self.progress.has_history()
            && self.other_project().is_none()
            && self.change().is_some()
    }

    /// `trigger_value` is the digest of what its `sql_trigger` returns now.
    pub fn due(&self, trigger_value: Option<&str>) -> Option<Due> {
        let RunRequest { cutoff, backfill, .. } = self.options.request;
        let progress = &self.progress;
        let last_run = match progress.last_run {
            _ if backfill.is_some() => return Some(Due::Backfill),
            None => return Some(Due::FirstBuild),
            Some(last_run) => last_run,
        };
        let fired = match &self.stored.trigger {
            Some(Trigger::Interval(schedule)) => {
                schedule.is_due(last_run, cutoff, &self.project.settings)
            }
            Some(Trigger::Sql(_)) => trigger_value != progress.trigger_value.as_deref(),
            None => false,
        };
        let reasons = [
            (!progress.unfinished.is_empty(), Due::Unfinished),
            (!progress.unexported.is_empty(), Due::Unfinished),
            (self.starts_earlier(), Due::EarlierStart),
            (self.has_refreshed_upstream(), Due::UpstreamRefreshed),
            (self.newly_follows(), Due::NewlyFollows),
            (fired, Due::Trigger),
            (self.stored.trigger.is_none(), Due::EveryRun),
            (self.options.force, Due::Forced),
            (
                self.options.accept_gone && self.project[self.view].increment().is_none(),
                Due::Forced,
            ),
        ];
        reasons.into_iter().find_map(|(holds, due)| holds.then_some(due))
    }

    /// Whether the record says that its next run may have far more to write than an everyday one.
    pub fn has_long_work(&self) -> bool {
        let progress = &self.progress;
        progress.awaits_build()
            || !progress.unfinished.is_empty()
            || self.starts_earlier()
            || self.has_refreshed_upstream()
            || self.newly_follows()
    }

    pub fn starts_earlier(&self) -> bool {
        self.start() < self.progress.start
    }

    fn newly_follows(&self) -> bool {
        self.fingerprint.newly_follows(&self.progress.fingerprint)
    }

    /// Only a full refresh logs all of time for a table with a key.
    fn has_refreshed_upstream(&self) -> bool {
        self.read_upstreams().any(|(id, upstream)| {
            let mut unread = upstream.rewrites_after(self.read(id));
            self.project[id].increment().is_some() && unread.any(|rewrite| rewrite.periods.is_all())
        })
    }

    fn read_upstreams(&self) -> impl Iterator<Item = (ViewId, &Progress)> {
        self.upstreams.iter().filter_map(|(id, progress)| Some((*id, progress.as_ref()?)))
    }

    /// An upstream that a kept history never read is followed from now on, and by `settled` till now.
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
