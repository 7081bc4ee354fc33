//! What a keyed table owes: the keys of its inputs' new rows, or all keys.

use super::{Due, ViewState};
use crate::checked::{Hole, Input, SourceId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run::{FILES_GONE, WOULD_LOSE_ROWS};
use crate::plan::{NewRows, RunKind, Scan, ViewPlan, expired_time};

impl ViewState<'_> {
    /// Absent if every key has to be replaced. That is so whenever an input may have lost a row,
    /// since nothing tells which key it had.
    pub(super) fn new_rows(&self, due: &Due, kind: RunKind) -> Option<NewRows> {
        let ViewState { project, view, progress, .. } = self;
        let RunKind::Increment { last_run } = kind else { return None };
        let drops_lost_rows = self.options.accept_gone && !self.files_gone().is_empty();
        if *due == Due::Backfill
            || self.settled.is_some()
            || self.newly_follows()
            || drops_lost_rows
        {
            return None;
        }
        let mut new = match progress.unfinished.is_empty() {
            true => NewRows::default(),
            false => progress.owed_rows.clone().filter(|it| it.are_read_by(project, *view))?,
        };
        let (fully_logged, loaded) = (self.fully_logged_sources(), self.loaded());
        for hole in
            project[*view].query.holes.iter().filter(|it| !it.dependence.follows.is_nothing())
        {
            let unwatched = hole.input.source().filter(|it| !fully_logged.contains(it));
            if hole.keys.is_empty() {
                (unwatched.is_none() && !self.has_changed(hole)).then_some(())?;
                continue;
            }
            if let Some(source) = unwatched {
                new.add_since(
                    project,
                    hole,
                    loaded.get(&source).map_or(last_run, |it| last_run.min(*it)),
                );
            }
            self.logged_rows(hole)?.into_iter().for_each(|scan| new.add(project, hole, scan));
        }
        Some(new)
    }

    /// What the input's log says is new. Absent if it may also have lost rows.
    fn logged_rows(&self, hole: &Hole) -> Option<Vec<Scan>> {
        match hole.input {
            Input::Source(source) => {
                let changes = self.unread_changes(source, hole).map(|it| &it.extent);
                let scans = changes.map(|it| {
                    let folders = Some(it.folders.clone()).filter(|it| !it.is_all());
                    it.only_adds.then(|| Scan { time: it.times.union(&it.misplaced), folders })
                });
                scans.collect()
            }
            Input::View(view) => {
                let rewrites =
                    self.upstreams[&view].iter().flat_map(|it| it.rewrites_after(self.read(view)));
                rewrites
                    .map(|it| {
                        it.only_adds.then(|| Scan { time: it.periods.clone(), folders: None })
                    })
                    .collect()
            }
        }
    }

    /// Whether the view is keyed, and its rows come from the whole history of this hole's source.
    pub(super) fn keeps_rows_of(&self, hole: &Hole) -> bool {
        let is_log =
            hole.input.source().is_some_and(|it| self.project[it].has_time()) && !hole.reads_latest;
        self.project[self.view].merge().is_some() && is_log && !hole.dependence.follows.is_nothing()
    }

    /// Fails if the plan would compute keys without rows that they were built from.
    pub(super) fn check_lost_rows(
        &self,
        plan: &ViewPlan,
        is_idle: bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<(), Diagnostic> {
        let is_guarded = self.progress.has_history() && !self.options.accept_gone;
        for (source, hole) in
            self.source_holes().filter(|(_, it)| is_guarded && self.keeps_rows_of(it))
        {
            let declared = &self.project[source].declared;
            let lost = self.protected_by(source);
            let oldest = declared.promises.retention.map(|it| self.now.minus(*it));
            let expired = oldest.and_then(|it| expired_time(declared, &hole.dependence, it));
            let is_given_up = self.options.skip_expired && plan.new_rows.is_some();
            let missing = lost.iter().chain(expired).filter(|_| !is_idle && !is_given_up).collect();
            if !plan.scan(self.project, hole).time.intersection(&missing).is_empty() {
                return Err(self.would_lose_keys(source, plan));
            }
            if let Some(loss) = self.unread_losses(source).last().filter(|_| oldest.is_none()) {
                let view = &self.project[self.view].name;
                let problem = Diagnostic::new(
                    FILES_GONE,
                    format!("`{}` has {}", declared.name.value, loss.what),
                );
                warnings.push(problem.at(view.span, "keeps the rows that came from them").help(format!(
                    "if its files expire, say so with `retention`\nor if their rows are meant to go:\n  {}+ --accept-gone",
                    self.options.command_for(view)
                )));
            }
        }
        Ok(())
    }

    fn would_lose_keys(&self, source: SourceId, plan: &ViewPlan) -> Diagnostic {
        let (view, name) = (&self.project[self.view].name, &self.project[source].declared.name);
        let run = self.options.command_for(view);
        let rebuild =
            format!("to rebuild it from the files that are left:\n  {run}+ --accept-gone");
        let (label, help) = match (&plan.new_rows, self.project[self.view].merge()) {
            (Some(_), Some(merge)) if merge.needs_only_latest => (
                "a new row is older than some of them",
                format!(
                    "to let it replace any later row that was in them:\n  {run} --skip-expired\nor {rebuild}"
                ),
            ),
            (Some(_), _) => (
                "a key that changes needs all its rows",
                format!("put the files back, or {rebuild}"),
            ),
            (None, _) => ("has to be rebuilt whole", format!("put the files back, or {rebuild}")),
        };
        let message =
            format!("`{}` was built from files of `{}` that have gone", view.value, name.value);
        Diagnostic::new(WOULD_LOSE_ROWS, message).at(view.span, label).help(help)
    }
}
