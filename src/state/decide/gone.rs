//! What becomes of stored periods when files that they were built from have gone.
//!
//! An expiry rule looks just like a deletion, so such periods keep their rows until someone says
//! otherwise. An input that is read whole has no periods of its own, and is whatever it holds now.

use itertools::Itertools;

use super::ViewState;
use crate::checked::{Dependence, SourceId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run::{FILES_GONE, WOULD_LOSE_ROWS};
use crate::plan::{RunKind, SinceLastRun, WindowPlanner};
use crate::time::{Instant, Ranges};
use crate::watch::{Extent, SourceChange};

impl ViewState<'_> {
    /// The stored periods that were built from files which are known to have gone unexpectedly.
    pub fn files_gone(&self) -> Ranges {
        let has_periods = self.project[self.view].increment().is_some();
        let gone = |source: SourceId| match self.project[source].declared.promises.retention {
            Some(_) if !has_periods => Ranges::new(),
            None if !has_periods && self.whole_input_loss(source).is_some() => Ranges::all(),
            _ => self.protected_by(source).intersection(&self.known_lost(source)),
        };
        self.sources()
            .fold(Ranges::new(), |all, it| all.union(&gone(it)))
            .difference(&self.expired())
    }

    /// The stored periods that a rewrite might take rows from.
    pub(super) fn protected_by(&self, source: SourceId) -> Ranges {
        let held =
            self.recorded_position(source).map(|it| it.protected.clone()).unwrap_or_default();
        let Some(record) = self.watched.get(&source) else { return held };
        let lost = self.unread_losses(source).map(|it| it.extent.clone()).collect();
        let mut news = self.needing(source, &lost);
        if self.position(source).is_none() {
            news = news.union(&self.before_first(source).difference(&self.rewritten_by_clock()));
        }
        let protected = held.union(&news.intersection(&self.stored_periods()));
        if protected.is_empty() {
            return protected;
        }
        let missing = self.needing(source, &record.gone(&self.project[source]));
        protected.intersection(&missing.union(&self.before_first(source)))
    }

    /// The part of `window` that the run leaves out, unless it may not.
    pub(super) fn skip_protected(
        &self,
        kind: RunKind,
        window: &Ranges,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Ranges, Diagnostic> {
        let mut skipped = Ranges::new();
        for source in self.sources().filter(|_| !self.options.accept_gone) {
            warnings.extend(self.check_whole_input(source)?);
            let protected = self.protected_by(source);
            let wanted = protected.intersection(window);
            if matches!(kind, RunKind::Backfill | RunKind::FullRefresh) {
                self.refuse_to_lose(source, kind, &wanted)?;
                continue;
            }
            let held = self.recorded_position(source).map(|it| it.protected.clone());
            let news = protected.intersection(&self.known_lost(source));
            let news = news.difference(&held.unwrap_or_default());
            warnings.extend(self.warn_of_keeping(source, &news.union(&wanted)));
            skipped = skipped.union(&wanted);
        }
        Ok(skipped)
    }

    /// The first loss that the view has not heard of, in a source that it reads whole and that is
    /// not meant to lose files.
    fn whole_input_loss(&self, source: SourceId) -> Option<&SourceChange> {
        let is_news = self.progress.has_history()
            && self.project[source].declared.promises.retention.is_none();
        let holes =
            self.source_holes().filter(|(id, _)| *id == source && is_news).map(|(_, it)| it);
        let holes = holes.filter(|it| it.dependence.is_read_whole() && !self.keeps_rows_of(it));
        holes.flat_map(|it| self.unread_losses(source).filter(self.concerns(source, it))).next()
    }

    fn check_whole_input(&self, source: SourceId) -> Result<Option<Diagnostic>, Diagnostic> {
        let Some(loss) = self.whole_input_loss(source) else { return Ok(None) };
        let (view, name) = (&self.project[self.view].name, &self.project[source].declared.name);
        if self.watched[&source].is_empty() {
            let run = self.options.command_for(view);
            let message =
                format!("`{}` has no files left, and `{}` reads it", name.value, view.value);
            return Err(Diagnostic::new(WOULD_LOSE_ROWS, message)
                .at(view.span, "was left as it is")
                .also(name.span, format!("has {}", loss.what))
                .help(format!(
                    "put the files back, or if it is meant to be empty:\n  {run} --accept-gone"
                )));
        }
        let message = format!("`{}` has {}", name.value, loss.what);
        Ok(Some(
            Diagnostic::new(FILES_GONE, message)
                .at(view.span, "keeps those rows until it is next written")
                .help(format!(
                    "to write it now:\n  {}",
                    self.way_to_accept(&self.stored_periods())
                )),
        ))
    }

    /// Only a loss that was seen is refused. Folders before the first may never have had files.
    fn refuse_to_lose(
        &self,
        source: SourceId,
        kind: RunKind,
        periods: &Ranges,
    ) -> Result<(), Diagnostic> {
        let lost = match self.watched.contains_key(&source) {
            true => periods.intersection(&self.known_lost(source)),
            false => periods.clone(),
        };
        let Some(label) = self.label(&lost) else { return Ok(()) };
        let (view, name) = (&self.project[self.view].name, &self.project[source].declared.name);
        let message =
            format!("`{}` was built from files of `{}` that have gone", view.value, name.value);
        let mut help =
            "add `--accept-gone` if the files are back, or their rows are meant to go".to_owned();
        if kind == RunKind::FullRefresh {
            help += &self.options.or_call_off_refresh(view);
        }
        Err(Diagnostic::new(WOULD_LOSE_ROWS, message)
            .at(view.span, format!("{label} would lose rows"))
            .help(help))
    }

    /// A `retention` says that files go, so its periods are no news.
    fn warn_of_keeping(&self, source: SourceId, periods: &Ranges) -> Option<Diagnostic> {
        let periods = Some(periods).filter(|it| !it.is_empty())?.difference(&self.expired());
        let label = self.label(&periods)?;
        let (view, name) = (&self.project[self.view].name, &self.project[source].declared.name);
        let what = self.unread_losses(source).last().map_or("lost files", |loss| &loss.what);
        let help = format!(
            "if its files expire, say so with `retention`\nor if their rows are meant to go:\n  {}",
            self.way_to_accept(&periods)
        );
        Some(
            Diagnostic::new(FILES_GONE, format!("`{}` has {what}", name.value))
                .at(
                    view.span,
                    format!("{label} keep the rows that they have, and follow no change"),
                )
                .help(help),
        )
    }

    fn way_to_accept(&self, periods: &Ranges) -> String {
        let view = &self.project[self.view];
        let range =
            view.increment().zip(periods.hull().filter(|it| it.is_bounded())).map(|(it, hull)| {
                let instants = it.key.clock.instants_showing(hull);
                format!(
                    " \\\n    --from {} --to {}",
                    instants.start.rfc3339(),
                    instants.end.rfc3339()
                )
            });
        format!(
            "{}+ --accept-gone{}",
            self.options.command_for(&view.name),
            range.unwrap_or_default()
        )
    }

    fn label(&self, periods: &Ranges) -> Option<String> {
        let increment = self.project[self.view].increment().filter(|_| !periods.is_empty())?;
        Some(increment.key.grain.label_all(periods))
    }

    fn sources(&self) -> impl Iterator<Item = SourceId> {
        self.source_holes().map(|(source, _)| source).unique()
    }

    pub(super) fn unread_losses(&self, source: SourceId) -> impl Iterator<Item = &SourceChange> {
        let read = self.position(source).map_or(Instant::MIN, |position| position.losses);
        self.watched.get(&source).into_iter().flat_map(move |record| record.losses.after(read))
    }

    fn known_lost(&self, source: SourceId) -> Ranges {
        let gone = self.watched.get(&source).map(|it| it.gone(&self.project[source]));
        self.needing(source, &gone.unwrap_or_default())
    }

    /// The periods that a rewrite would empty, since all that they read lies before the first file.
    fn before_first(&self, source: SourceId) -> Ranges {
        let Some(record) = self.watched.get(&source).filter(|_| self.progress.as_of.is_some())
        else {
            return Ranges::new();
        };
        let reading = self.needing(source, &Extent::of_times(Ranges::all()));
        reading.difference(&self.needing(source, &record.since_first(&self.project[source])))
    }

    /// What the run would rewrite if no source were watched.
    pub(super) fn rewritten_by_clock(&self) -> Ranges {
        let planner = WindowPlanner::new(self.project, self.view, self.horizon());
        let known = self
            .progress
            .as_of
            .map(|as_of| SinceLastRun { loaded_through: self.loaded(), ..SinceLastRun::at(as_of) });
        let window = planner.zip(known).map(|(planner, known)| planner.window(&known).periods);
        window.unwrap_or_default().union(&self.progress.unfinished)
    }

    /// The periods that need the source's files in `extent`. A keyed table has none, and goes by the
    /// source's own time.
    fn needing(&self, source: SourceId, extent: &Extent) -> Ranges {
        if self.source_holes().any(|(id, hole)| id == source && self.keeps_rows_of(hole)) {
            return extent.times.union(&extent.misplaced);
        }
        let (view, planner) =
            (&self.project[self.view], WindowPlanner::new(self.project, self.view, self.horizon()));
        let Some((increment, within)) = view.increment().zip(planner.map(|it| it.periods())) else {
            return Ranges::new();
        };
        let periods =
            |it: &Dependence| extent.periods(it.needs_kept(), it, increment.key.grain, within);
        let holes =
            self.source_holes().filter(|(id, it)| *id == source && !it.dependence.is_read_whole());
        holes.fold(Ranges::new(), |all, (_, hole)| all.union(&periods(&hole.dependence)))
    }
}
