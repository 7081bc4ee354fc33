//! From a view that is due to its plan, and to the progress that is recorded before it is written.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::former::former_loaders;
use super::{Due, ViewState};
use crate::checked::{Input, SourceId, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run::PROMISE_LOOSENED;
use crate::plan::{self, RunKind, ViewPlan, Window, WindowCause, WindowPlanner};
use crate::state::{Progress, Rewrite, Stamp};
use crate::time::{Instant, InstantRange, Interval, Ranges};

pub struct Work {
    pub plan: ViewPlan,
    /// With the plan's periods unfinished. They have yet to be logged for its readers.
    pub begun: Progress,
    /// What readers must be told has changed.
    pub changes: Ranges,
    /// Whether that is only because sources have gained rows.
    pub only_adds: bool,
    pub warnings: Vec<Diagnostic>,
    /// Whether there is nothing to write, and only `begun` is to be saved.
    pub is_idle: bool,
}

/// What each source's `sql_loaded_through` says now. Nothing, for NULL.
pub type LoadedThrough = BTreeMap<SourceId, Option<Instant>>;

impl ViewState<'_> {
    pub fn work(&self, due: &Due, loaded: &LoadedThrough) -> Result<Work, Diagnostic> {
        let mut warnings = Vec::new();
        let is_refresh = matches!(due, Due::Refresh(_));
        let (kind, window) = self.wanted(is_refresh);
        let expired = self.skip_expired(due, kind, &window, &mut warnings)?;
        let rest = window.periods.difference(&expired);
        let skipped = expired.union(&self.skip_protected(kind, &rest, &mut warnings)?);
        let window = window.without(&skipped.union(&self.skip_copied(kind, &rest)?));
        let plan = ViewPlan::new(self.project, self.view, self.horizon(), kind, window)?;
        let is_keyed = self.project[self.view].merge().is_some();
        let new_rows = is_keyed.then(|| self.new_rows(due, kind)).flatten();
        let mut plan = ViewPlan {
            found: Arc::new(self.found()),
            new_rows: new_rows.clone().map(Arc::new),
            ..plan
        };
        let is_idle = self.is_idle(due, &plan);
        self.check_lost_rows(&plan, is_idle, &mut warnings)?;
        let is_whole = is_refresh || (self.project[self.view].increment().is_none() && !is_idle);
        let changes = if is_whole { Ranges::all() } else { plan.window.clone() };
        let mut begun = match kind {
            RunKind::Backfill => self.begin_backfill(&changes, &skipped),
            _ => self.begin(&changes, loaded, is_refresh),
        };
        begun.skipped = begun.skipped.difference(&changes).union(&skipped);
        begun.incomplete = self.incomplete_after(&plan.window, &skipped);
        let rebuilt = if new_rows.is_some() { &Ranges::new() } else { &changes };
        begun.watched = self.positions_after(kind, rebuilt);
        begun.stale_lookups = self.stale_lookups_after(kind, rebuilt, &mut warnings);
        begun.copied = self.copied_after(&plan.window, &changes);
        begun.owed_rows = new_rows;
        begun.staged = None;
        (begun.project, begun.owes_refresh) = (Some(self.project.settings.name.clone()), false);
        warnings.extend(self.loosened_promise().filter(|_| !is_refresh));
        if let Due::Refresh(refresh) = due {
            // The old definition stays until the table has stopped holding its rows.
            begun.refresh = Some(*refresh);
            if self.project[self.view].increment().is_some() {
                let staged = self.stage_refresh(&plan.window, &mut begun, &mut warnings);
                let left = plan.window.difference(&staged.built());
                plan.batches = plan::batches(self.project, self.view, &left);
                begun.staged = Some(Box::new(staged));
            }
        } else {
            (begun.fingerprint, begun.refresh) = (self.fingerprint.clone(), None);
        }
        let is_ordinary =
            matches!(due, Due::Trigger | Due::EveryRun | Due::Forced | Due::Unfinished);
        let only_adds = is_ordinary && self.only_gains();
        Ok(Work { plan, begun, changes, only_adds, warnings, is_idle })
    }

    /// For [`Self::work`], if no `sql_loaded_through` has been asked.
    pub fn loaded_as_before(&self) -> LoadedThrough {
        let sources = self.source_holes().map(|(source, _)| source);
        sources
            .filter(|&it| self.project[it].loaded_through.is_some())
            .map(|it| (it, None))
            .collect()
    }

    fn is_idle(&self, due: &Due, plan: &ViewPlan) -> bool {
        let (project, progress) = (self.project, &self.progress);
        let mut exports = project.exports_of(self.view).map(|it| &project[it].declared.name.value);
        matches!(due, Due::Trigger | Due::EveryRun)
            && match self.project[self.view].increment() {
                Some(_) => plan.window.is_empty() && progress.project.is_some(),
                None if self.options.accept_gone
                    || exports.any(|it| !progress.exports.contains(it)) =>
                {
                    false
                }
                None if self.project[self.view].merge().is_some() => {
                    plan.new_rows.as_ref().is_some_and(|it| it.is_empty())
                }
                None => self.knows_every_change(),
            }
    }

    fn loosened_promise(&self) -> Option<Diagnostic> {
        let mut pairs = self.fingerprint.follows_beside(&self.progress.fingerprint);
        let (table, promise) =
            pairs.find_map(|(new, old)| Some((&new.table, new.loosened_promise(old)?)))?;
        let name = &self.project[self.view].name;
        let message =
            format!("`{promise}` of `{table}` is longer than when `{}` last ran", name.value);
        let help = format!(
            "`pipec verify --select {}` finds any that do, and gives the backfill",
            name.value
        );
        Some(
            Diagnostic::new(PROMISE_LOOSENED, message)
                .at(name.span, "its older periods may lack rows")
                .help(help),
        )
    }

    /// What the run would write if no file had expired.
    fn wanted(&self, is_refresh: bool) -> (RunKind, Window) {
        let planner = WindowPlanner::new(self.project, self.view, self.horizon());
        let every_period = |cause| {
            let mut window = Window::default();
            window.widen(cause, planner.iter().map(WindowPlanner::periods).collect());
            window
        };
        match (planner.zip(self.options.request.backfill), self.progress.as_of) {
            _ if is_refresh && (self.has_table || self.progress.has_history()) => {
                (RunKind::FullRefresh, every_period(WindowCause::FullRefresh))
            }
            (Some((planner, range)), _) if !is_refresh => {
                (RunKind::Backfill, self.backfill_window(planner, range))
            }
            (_, Some(as_of)) if !is_refresh => {
                let window = planner.map(|planner| self.window(planner, as_of));
                (RunKind::Increment { last_run: as_of }, window.unwrap_or_default())
            }
            _ => (RunKind::FirstBuild, every_period(WindowCause::FirstBuild)),
        }
    }

    pub(super) fn backfill_window(&self, planner: WindowPlanner, range: InstantRange) -> Window {
        let rewritten = self.unread(|it| it.run == self.run_id);
        planner.selected_backfill(self.view, &self.options.request.selection, range, &rewritten)
    }

    /// Whether a success leaves the view as fresh as it has ever been.
    pub fn is_current(&self) -> bool {
        Some(self.options.request.cutoff) >= self.progress.as_of
    }

    /// What the next ordinary run may rewrite, were it to start now.
    pub fn owed(&self) -> Ranges {
        match (WindowPlanner::new(self.project, self.view, self.horizon()), self.progress.as_of) {
            (Some(planner), Some(as_of)) => {
                self.window(planner, as_of).periods.union(&self.rewritten_by_clock())
            }
            _ => Ranges::all(),
        }
    }

    /// The latest cut-off that the view has had, counting this run's.
    pub(super) fn horizon(&self) -> Instant {
        let cutoff = self.options.request.cutoff;
        self.progress.as_of.map_or(cutoff, |as_of| as_of.max(cutoff))
    }

    /// How far the record says that its sources were loaded, of those that can still be asked.
    pub(super) fn loaded(&self) -> BTreeMap<SourceId, Instant> {
        let recorded = self.project[self.view].query.holes.iter().filter_map(|hole| {
            let Input::Source(id) = hole.input else { return None };
            let source = Some(&self.project[id]).filter(|it| it.loaded_through.is_some())?;
            let (recorded, declared) = (&self.progress.loaded_through, &source.declared);
            let own =
                recorded.get(&declared.table.to_string()).or(recorded.get(declared.name.as_str()));
            // A source that takes another's place takes over its backlog.
            Some((
                id,
                own.copied()
                    .or_else(|| former_loaders(self.project, self.view, &self.progress).min())?,
            ))
        });
        recorded.collect()
    }

    pub(super) fn window(&self, latest: WindowPlanner, as_of: Instant) -> Window {
        let ViewState { project, view, progress, .. } = self;
        let mut known = plan::SinceLastRun {
            last_run: as_of,
            rewritten: self.unread(|_| true),
            loaded_through: self.loaded(),
            watched: self.fully_logged_sources(),
        };
        if let Some(settled) = self.settled {
            for (upstream, periods) in plan::rewritten_since(
                project,
                self.upstreams.keys().copied(),
                settled,
                self.horizon(),
            ) {
                let rewritten = known.rewritten.entry(upstream).or_default();
                *rewritten = rewritten.union(&periods);
            }
            for source in project[*view].query.inputs().filter_map(Input::source) {
                known
                    .loaded_through
                    .entry(source)
                    .and_modify(|it| *it = settled.min(*it))
                    .or_insert(settled);
            }
        }
        let asked =
            WindowPlanner::new(project, *view, self.options.request.cutoff).unwrap_or(latest);
        let all = latest.periods();
        let mut window = match progress.end.filter(|_| self.knows_every_change()) {
            Some(end) => latest.news(end, &known.rewritten),
            None => asked.window(&known),
        };
        window.widen(WindowCause::Unfinished, progress.unfinished.clip(all));
        if let Some(start) = progress.start {
            window.widen(WindowCause::EarlierStart, all.intersect(Interval::before(start)).into());
        }
        if self.newly_follows() {
            window.widen(WindowCause::NewlyFollowed, all.into());
        }
        self.follow_sources(&mut window, all);
        if !window.periods.is_empty() {
            asked.add_offset(&mut window, as_of);
        }
        window
    }

    /// An ordinary window holds all that is owed, so it replaces what was unfinished.
    fn begin(&self, window: &Ranges, loaded: &LoadedThrough, is_refresh: bool) -> Progress {
        let mut begun = self.progress.clone();
        begun.unfinished = window.clone();
        begun.start = self.start();
        begun.read = self.stamps(|_, _| true);
        if self.is_current() || is_refresh {
            // Rows that arrive between now and a cut-off in the future have not been seen.
            let as_of = self.horizon().min(self.now);
            begun.as_of = Some(as_of);
            begun.end =
                WindowPlanner::new(self.project, self.view, as_of).map(|it| it.periods().end);
            let recorded = self.loaded();
            let answer = |(source, time): (&SourceId, &Option<Instant>)| {
                // NULL says that no more is loaded than the last run took to be.
                let time =
                    time.or(recorded.get(source).copied()).or(self.settled).or(self.progress.as_of);
                (self.project[*source].declared.table.to_string(), time.unwrap_or(Instant::MIN))
            };
            begun.loaded_through = loaded.iter().map(answer).collect();
        }
        begun
    }

    /// A backfill follows only what its own run rewrote upstream.
    fn begin_backfill(&self, window: &Ranges, skipped: &Ranges) -> Progress {
        let mut begun = self.progress.clone();
        begun.unfinished = begun.unfinished.union(window).difference(skipped);
        begun.read.extend(self.stamps(|id, upstream| {
            upstream.rewrites_after(self.read(id)).all(|it| it.run == self.run_id)
        }));
        begun
    }

    fn stamps(&self, is_read: impl Fn(ViewId, &Progress) -> bool) -> BTreeMap<String, Stamp> {
        let read = self.read_upstreams().filter(|(id, upstream)| is_read(*id, upstream));
        let stamp = |upstream: &Progress| upstream.latest_stamp().unwrap_or(Instant::MIN);
        read.map(|(id, upstream)| (self.name_of(id), stamp(upstream))).collect()
    }

    fn unread(&self, counts: impl Fn(&Rewrite) -> bool) -> BTreeMap<ViewId, Ranges> {
        let unread = self.read_upstreams().map(|(id, upstream)| {
            let rewrites = upstream.rewrites_after(self.read(id)).filter(|rewrite| counts(rewrite));
            (id, rewrites.flat_map(|rewrite| rewrite.periods.iter()).collect::<Ranges>())
        });
        unread.filter(|(_, periods)| !periods.is_empty()).collect()
    }
}
