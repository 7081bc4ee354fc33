//! What becomes of owed periods whose source files may have expired. None is ever rewritten: the
//! run is refused, or leaves them as they are and records that.

use super::{Due, ViewState};
use crate::checked::{Checked, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::plan::EXPIRED_FILES;
use crate::plan::{RunKind, Window, WindowCause, WindowPlanner};
use crate::state::{OnChange, Progress, RefreshScope};
use crate::time::{Instant, Interval, Moment, Ranges};

impl ViewState<'_> {
    /// The periods that would read files which may be gone, directly or through an upstream.
    pub fn expired(&self) -> Ranges {
        let own = self.today().map(|today| Interval::before(today.retained().start));
        self.irreplaceable().iter().chain(own).collect()
    }

    /// The stored periods that were built from rows which an upstream lacks now. That happens when the
    /// upstream is built anew, as after a rename, and the files of its old periods have expired.
    fn irreplaceable(&self) -> Ranges {
        self.inherited_gaps().intersection(&self.history()).difference(&self.progress.incomplete)
    }

    /// What [`Progress::incomplete`] becomes, when a run writes some periods and skips others.
    pub(super) fn incomplete_after(&self, written: &Ranges, skipped: &Ranges) -> Ranges {
        let kept = self.progress.incomplete.difference(written);
        let inherited = self.inherited_gaps().intersection(written);
        kept.union(&inherited).union(&skipped.intersection(&self.unwritten()))
    }

    fn inherited_gaps(&self) -> Ranges {
        inherited_gaps(self.project, self.view, self.horizon(), |it| {
            self.upstreams.get(&it)?.as_ref()
        })
    }

    /// The periods in which the table may hold rows that someone relies on.
    fn history(&self) -> Ranges {
        let progress = &self.progress;
        let run =
            progress.as_of.and_then(|as_of| WindowPlanner::new(self.project, self.view, as_of));
        match run.zip(progress.start) {
            _ if !progress.has_history() => Ranges::new(),
            Some((run, start)) => Interval::new(start, run.periods().end).into(),
            None => Ranges::all(),
        }
    }

    /// Its history, or what a first build that was cut short has written.
    pub(super) fn stored_periods(&self) -> Ranges {
        let progress = &self.progress;
        match progress.start.zip(progress.end).filter(|_| !progress.has_history()) {
            Some((start, end)) => {
                Ranges::from(Interval::new(start, end)).difference(&progress.unfinished)
            }
            None => self.history(),
        }
    }

    /// The periods that a first build has yet to write.
    fn unwritten(&self) -> Ranges {
        match self.progress.as_of {
            _ if self.progress.has_history() => Ranges::new(),
            Some(_) => self.progress.unfinished.clone(),
            // Only a backfill may have written, and the record does not say where.
            None if self.progress.rewrites.is_empty() || !self.has_table => Ranges::all(),
            None => self.progress.unfinished.clone(),
        }
    }

    /// The part of `window` that the run leaves out, unless it may not.
    pub(super) fn skip_expired(
        &self,
        due: &Due,
        kind: RunKind,
        window: &Window,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Ranges, Diagnostic> {
        let Some(today) = self.today() else { return Ok(Ranges::new()) };
        let expired = window.periods.intersection(&self.expired());
        // A file that lands among expired ones must not hold up every later period.
        let seen = window.reasons.iter().filter(|it| matches!(it.cause, WindowCause::Seen { .. }));
        let seen: Ranges = seen.flat_map(|reason| reason.periods.iter()).collect();
        let needed = expired.difference(&self.skippable(kind)).difference(&seen);
        let refusal =
            today.refuse_expired(&needed).err().or_else(|| self.refuse_irreplaceable(&needed));
        refusal.map_or(Ok(()), |problem| Err(self.with_remedy(problem, due, kind)))?;
        let work = if kind == RunKind::FirstBuild { "the first build" } else { "this run" };
        let news = expired.difference(&self.progress.skipped);
        warnings.extend(today.warn_of_leaving_out(&news, work));
        Ok(expired)
    }

    fn refuse_irreplaceable(&self, periods: &Ranges) -> Option<Diagnostic> {
        let (view, lost) = (&self.project[self.view], periods.intersection(&self.irreplaceable()));
        let is_cause = |id: &ViewId| {
            let alone = |it| self.upstreams.get(&it).filter(|_| it == *id)?.as_ref();
            !inherited_gaps(self.project, self.view, self.horizon(), alone)
                .intersection(&lost)
                .is_empty()
        };
        let upstream = &self.project[self.upstreams.keys().copied().find(is_cause)?].name;
        let message = format!(
            "rewriting `{}` would read periods that `{}` lacks",
            view.name.value, upstream.value
        );
        let label = format!("{} would lose rows", view.increment()?.key.grain.label_all(&lost));
        Some(
            Diagnostic::new(EXPIRED_FILES, message)
                .at(view.name.span, label)
                .also(upstream.span, "built after their source files had expired"),
        )
    }

    /// Files expire by the time of day, which no `--at` turns back.
    fn today(&self) -> Option<WindowPlanner<'_>> {
        WindowPlanner::new(self.project, self.view, self.horizon().max(self.now))
    }

    /// The periods that may be left out if they have expired.
    fn skippable(&self, kind: RunKind) -> Ranges {
        let progress = &self.progress;
        // Nothing has been promised of any period until a run has succeeded on loaded sources.
        let is_beginning =
            progress.last_run.is_none() || self.loaded().values().any(|time| *time == Instant::MIN);
        match kind {
            // It removes whatever it does not write, so it may leave out only what has no rows.
            RunKind::FullRefresh => {
                progress.skipped.intersection(&progress.incomplete).union(&self.unwritten())
            }
            _ if self.options.skip_expired => Ranges::all(),
            RunKind::Backfill => Ranges::new(),
            _ if is_beginning => Ranges::all(),
            _ => progress.skipped.iter().chain(progress.start.map(Interval::before)).collect(),
        }
    }

    fn with_remedy(&self, problem: Diagnostic, due: &Due, kind: RunKind) -> Diagnostic {
        let run = self.options.command_for(&self.project[self.view].name);
        let first_kept = self.expired().hull().map_or(Moment::MIN, |expired| expired.end);
        let delete = format!("to delete those periods, set `start: \"{first_kept}\"`");
        let can_keep = self.change().is_none_or(|change| change.can_keep_history());
        // A refused run has recorded nothing, so its choice must be made again.
        let keeping =
            if self.options.on_change == OnChange::KeepHistory { " --keep-history" } else { "" };
        let help = match kind {
            RunKind::FullRefresh if can_keep && *due == Due::Refresh(RefreshScope::Rows) => {
                delete + &self.options.or_call_off_refresh(&self.project[self.view].name)
            }
            RunKind::FullRefresh => format!(
                "{delete}\nor to keep them, undo the change and give the new view another name"
            ),
            RunKind::Backfill => return problem,
            _ => format!(
                "if the files are still there, lengthen `retention`\n\
                 or to leave those periods with the rows that they have:\n  {run}{keeping} --skip-expired"
            ),
        };
        problem.help(help)
    }
}

/// The periods of `view`, up to `cutoff`, that read incomplete periods of an upstream.
pub fn inherited_gaps<'a>(
    project: &Checked,
    view: ViewId,
    cutoff: Instant,
    recorded: impl Fn(ViewId) -> Option<&'a Progress>,
) -> Ranges {
    let reached = project[view].dependences().filter_map(|(input, dependence)| {
        let gaps = &recorded(input.view()?).filter(|it| !it.incomplete.is_empty())?.incomplete;
        let (grain, within) = (
            project[view].increment()?.key.grain,
            WindowPlanner::new(project, view, cutoff)?.periods(),
        );
        Some(dependence.follows.forward(gaps, grain, within))
    });
    reached.fold(Ranges::new(), |all, more| all.union(&more))
}
