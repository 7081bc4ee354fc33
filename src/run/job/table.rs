//! A stored view's turn in a run: find out what it owes, record that, and work it off.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;

use super::Job;
use crate::checked::ViewId;
use crate::diagnostic::catalog::run as codes;
use crate::emit::Owner;
use crate::engine::{Error, Result, TableKind};
use crate::plan::steps::{self, Protocol};
use crate::plan::{Question, ViewPlan};
use crate::run::Outcome;
use crate::state::{Due, LastError, OnChange, Progress, RefreshScope, ViewState, Work};
use crate::time::Ranges;

/// The most columns with which a MERGE is known to work on Athena, which documents no limit.
const WIDEST_MERGE: usize = 325;

impl Job<'_> {
    pub(super) fn update_table(&self, view: ViewId) -> Result<Outcome> {
        let state = self.run.state_of(view).expect("the view is stored");
        let merged = state.fingerprint.is_iceberg().then_some(self.run.project[view].columns.len());
        self.decide_and_write(state)
            .map_err(|error| hint_at_width(error, merged))
            .inspect_err(|error| self.record_failure(error))
    }

    fn decide_and_write(&self, mut state: ViewState) -> Result<Outcome> {
        let super::Run { project, run_id, session, .. } = *self.run;
        let view = &project[state.view];
        if let Some(obstacle) = state.wait() {
            return Ok(Outcome::Waiting(obstacle));
        }
        // A dry run has not made the tables that a new view's queries would read.
        let can_ask = !self.run.options.dry_run || state.progress.last_run.is_some();
        let trigger = state.stored.trigger_query.as_ref();
        let trigger = trigger.filter(|_| can_ask && self.run.options.request.backfill.is_none());
        let mut trigger_value =
            trigger.map(|query| self.trigger_value(state.view, query)).transpose()?;
        let is_not_due = |it: &ViewState| {
            matches!(it.revision(), Ok(None)) && it.due(trigger_value.as_deref()).is_none()
        };
        if is_not_due(&state) {
            return self.not_due();
        } else if self.is_left_for_later(&state) {
            // A view that needs a flag must not pass for one that a later run will see to.
            state.revision()?;
            return Ok(Outcome::Postponed("the run's time was up".into()));
        }
        let table = self.inspect(&mut state)?;
        self.check_staged(&mut state, table.as_ref())?;
        let Some(due) = state.revision()?.or_else(|| state.due(trigger_value.as_deref())) else {
            return self.not_due();
        };
        // A dry run has not redefined the project's own tables, as a real one has by now.
        let is_dry = self.run.options.dry_run;
        self.worker.check_sources(state.view, |it| {
            is_dry && it.is_of(Owner::Source(&project.settings.database))
        })?;
        if !is_dry && let Some(obstacle) = self.replaced_upstream(&state)? {
            return Ok(Outcome::Waiting(obstacle));
        }
        let Work { mut plan, begun: mut progress, changes, only_adds, warnings, is_idle } =
            self.find_work(&mut state, &due, can_ask)?;
        warnings.iter().for_each(|warning| self.run.session.observer.warn(warning));
        if trigger_value.is_none() || !state.is_current() {
            trigger_value.clone_from(&progress.trigger_value);
        }
        let kept = table.as_ref().filter(|_| due != Due::Refresh(RefreshScope::Table));
        if kept.is_some() && state.progress.properties != state.stored.storage.properties {
            self.carry_out(steps::update_view(project, state.view))?;
        }
        progress.properties.clone_from(&state.stored.storage.properties);
        if is_idle {
            progress.succeed(&changes, state.fingerprint);
            self.save_progress(&Progress { trigger_value, ..progress })?;
            return Ok(Outcome::Unchanged);
        } else if is_dry {
            plan.most_bytes = self.estimate(&state, &plan)?;
        }
        // Which times some keys have is known only once their rows are staged.
        if plan.new_rows.is_none() || view.tracked_column().is_none() || is_dry {
            self.log(&plan, changes.clone(), only_adds, &mut progress);
        }
        self.owe_exports(&plan, &mut progress);
        progress.created = kept.and_then(|table| table.created);

        let why = due.describe();
        let protocol = Protocol::new(project, &plan, run_id);
        session.observer.started(&plan, &why, protocol.step_count());
        // The log outlives a dropped table, and an adopted one had readers before any log.
        if !state.progress.rewrites.is_empty() || state.progress.adopted {
            session.observer.rewriting(&plan);
        }
        self.register_folders(view.inputs_read().filter(|_| can_ask))?;
        self.check_copy(&state, &plan, &mut progress)?;
        protocol.check_zones().iter().try_for_each(|step| self.worker.carry_out_shared(step))?;
        if kept.is_some() && state.progress.project.is_none() {
            self.carry_out(steps::update_view(project, state.view))?;
        }
        let (left, clean_up) = match due {
            // For a keyed table one MERGE replaces every key, so there is nothing to build aside.
            Due::Refresh(scope) if view.merge().is_none() || kept.is_none() => {
                self.refresh(&state, &plan, scope, table.as_ref(), &mut progress)?
            }
            _ => (self.write(&plan, table.as_ref(), &mut progress)?, None),
        };
        if left > 0 {
            let periods = if left == 1 { "period is" } else { "periods are" };
            return Ok(Outcome::Postponed(format!(
                "the run's time was up, and {left} {periods} left"
            )));
        }
        if kept.is_none() {
            progress.created = session.engine.catalog.table(&view.table)?.and_then(|it| it.created);
        }
        progress.trigger_value = trigger_value;
        progress.succeed(&changes, state.fingerprint);
        self.save_progress(&progress)?;
        self.carry_out(clean_up)?;
        if kept.is_some() {
            self.check_versions(state.view);
        }
        if kept.is_some_and(|it| it.kind == TableKind::Iceberg)
            && view.merge().is_none()
            && !is_dry
            && !plan.batches.is_empty()
        {
            self.recount_rows(&plan);
        }
        self.export(&plan, &mut progress)?;
        Ok(Outcome::Written { plan: Box::new(plan), why })
    }

    /// Whatever made an earlier run fail has gone, or the view would be due or refused.
    fn not_due(&self) -> Result<Outcome> {
        let has_failed = self.run.record.with_progress(&self.entry(), |it| it.last_error.is_some());
        if let Some(progress) =
            has_failed.filter(|it| *it).and_then(|_| self.run.record.progress(&self.entry()))
        {
            self.save_progress(&Progress { last_error: None, ..progress })?;
        }
        Ok(Outcome::NotDue)
    }

    /// Only a first build or a refresh is put off before its first batch, and one of them begins in
    /// every run, so that everyday work cannot starve them.
    fn is_left_for_later(&self, state: &ViewState) -> bool {
        let (progress, options) = (&state.progress, self.run.options);
        let is_remembered = options.is_routine()
            && (options.on_change != OnChange::FullRefresh || progress.owes_refresh);
        progress.awaits_build()
            && self.run.has_begun_a_build.swap(true, Relaxed)
            && is_remembered
            && self.run.is_out_of_time()
    }

    /// Starts no query unless a source has changed, or there is something to write.
    fn find_work(&self, state: &mut ViewState, due: &Due, can_ask: bool) -> Result<Work> {
        self.look_at_sources(state, due)?;
        let work = state.work(due, &state.loaded_as_before())?;
        if work.is_idle {
            return Ok(work);
        }
        let view = &self.run.project[state.view];
        let loaded = if can_ask { self.loaded_through(view)? } else { BTreeMap::new() };
        self.find_latest(state)?;
        loop {
            let work = state.work(due, &loaded)?;
            if !self.look_at_reads(state, &work.plan)? {
                return Ok(work);
            }
        }
    }

    /// A MERGE counts the rows that it deletes too. The write stands, whether or not this succeeds.
    fn recount_rows(&self, plan: &ViewPlan) {
        let counted = self.worker.ask(Question::RowCount(plan.view, plan.window.clone()), 1);
        let rows = counted.ok().and_then(|rows| rows.first()?.first()?.as_deref()?.parse().ok());
        rows.inspect(|rows| self.worker.set_rows(*rows));
    }

    /// Tells the view's readers of `changes`, once `progress` is saved.
    pub(super) fn log(
        &self,
        plan: &ViewPlan,
        changes: Ranges,
        only_adds: bool,
        progress: &mut Progress,
    ) {
        let readers = self.run.readers[plan.view.0].iter().map(|&it| &self.run.project[it]);
        let stamps = readers.filter_map(|reader| {
            let name = self.entry().relative_to(&reader.table.database);
            self.run.record.with_progress(&reader.table, |it| it.read.get(&name).copied())?
        });
        let stamps = stamps.collect_vec();
        progress.log(
            changes,
            only_adds,
            self.run.run_id,
            self.run.session.engine.timer.now(),
            &stamps,
        );
    }

    /// For `status`. The error itself is reported whether or not this succeeds.
    fn record_failure(&self, error: &Error) {
        let recorded = self.run.record.progress(&self.entry());
        let is_ours =
            |it: &Progress| it.project.iter().all(|it| *it == self.run.project.settings.name);
        let Some(mut progress) = recorded.filter(is_ours).filter(|_| !error.is(codes::LOCK_LOST))
        else {
            return;
        };
        progress.fail(LastError {
            at: self.run.session.engine.timer.now(),
            code: error.problem.code.name.into(),
            message: error.problem.message.clone(),
            query_id: error.query_id.clone(),
        });
        drop(self.save_progress(&progress));
    }
}

/// `merged` is the number of columns of a table that is written by MERGE.
fn hint_at_width(error: Error, merged: Option<usize>) -> Error {
    let is_unexplained = error.is(codes::QUERY_FAILED) && error.problem.help.is_none();
    match merged.filter(|&columns| is_unexplained && columns > WIDEST_MERGE) {
        Some(columns) => error.help(format!(
            "Athena's MERGE can fail beyond {WIDEST_MERGE} columns, and this view has {columns}; \
             split it, or use `storage: hive`"
        )),
        None => error,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wide_iceberg_table_is_suspected_of_its_width() {
        let has_help = |merged| {
            hint_at_width(Error::new(codes::QUERY_FAILED, "no"), merged).problem.help.is_some()
        };
        assert_eq!([None, Some(325), Some(350)].map(has_help), [false, false, true]);
    }
}
