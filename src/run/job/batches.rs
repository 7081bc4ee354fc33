//! Works through a plan's batches: stages a few side by side, and publishes them one at a time.

use std::collections::VecDeque;

use itertools::Itertools;

use super::Job;
use crate::checked::View;
use crate::engine::{Error, Result};
use crate::model::StorageKind;
use crate::plan::steps::{BatchSteps, Step};
use crate::plan::{Batch, ViewPlan};
use crate::run::scheduler;
use crate::state::Progress;
use crate::time::Ranges;

/// The most batches of one view that are staged at once. Each waits in a thread of its own, for one of
/// the queries that `--jobs` allows.
const MOST_SIDE_BY_SIDE: usize = 8;

/// What differs between a write in place and a full refresh.
pub(super) trait BatchWriter: Sync {
    /// `index` differs for each batch, and `retry` counts its failures to stage.
    fn steps(&self, batch: Batch, index: usize, retry: u32) -> BatchSteps;

    /// What the last run left of this work, which is nothing if there was no such run. Absent if a
    /// later run could not go on from the batches that are finished.
    fn left_before(&self) -> Option<&Ranges>;

    /// The batch's steps have all been carried out. `folder` has its files, on Hive.
    fn finish(
        &mut self,
        batch: Batch,
        folder: Option<String>,
        progress: &mut Progress,
    ) -> Result<()>;
}

impl Job<'_> {
    /// Returns how many periods are left when `--stop-after` ends the work, or else 0.
    ///
    /// A batch that runs out of time or memory would do so again, so it is halved, and the record
    /// keeps the size that is left for later runs.
    pub(super) fn each_batch(
        &self,
        plan: &ViewPlan,
        writer: &mut impl BatchWriter,
        progress: &mut Progress,
    ) -> Result<u64> {
        let view = &self.run.project[plan.view];
        let (mut left, mut indexes) = (VecDeque::from(plan.batches.clone()), 0..);
        // One batch goes alone until it has succeeded, so that a fault in the query is paid for once.
        let mut is_proven = false;
        while !left.is_empty() {
            if is_proven && self.run.is_out_of_time() {
                let periods = left.iter().map(|batch| batch.size(view)).sum();
                if may_leave(periods, view, writer.left_before()) {
                    return Ok(periods);
                }
            }
            let width = if is_proven { self.side_by_side(plan) } else { 1 };
            let round = std::iter::from_fn(|| next_batch(&mut left, view, progress.batch_size));
            let round = round.take(width).zip(&mut indexes).collect_vec();
            let staged = scheduler::each(&round, width, |&(batch, index)| {
                self.stage(plan, !is_proven, |retry| writer.steps(batch, index, retry))
            });
            let mut failures = Vec::new();
            for (&(batch, _), steps) in round.iter().zip(staged) {
                let folder = steps.and_then(|steps| self.publish(plan, steps, progress));
                let finished = folder.and_then(|folder| writer.finish(batch, folder, progress));
                failures.extend(finished.err().map(|error| (batch, error)));
            }
            is_proven = failures.is_empty();
            for (batch, error) in &failures {
                self.halve(view, *batch, error, progress)?;
            }
            failures.iter().rev().for_each(|(batch, _)| left.push_front(*batch));
        }
        // The next run of a keyed table has other keys, and most often far fewer.
        progress.batch_size = progress.batch_size.filter(|_| view.merge().is_none());
        Ok(0)
    }

    /// Commits to one Iceberg table conflict. An audit that reads the view must see every earlier batch.
    fn side_by_side(&self, plan: &ViewPlan) -> usize {
        let stored = self.run.project[plan.view].stored().expect("only a stored view has a plan");
        let is_independent = stored.storage.kind == StorageKind::Hive
            && !stored.audits.iter().any(|audit| audit.query.reads_own_table());
        if is_independent { self.run.options.jobs.min(MOST_SIDE_BY_SIDE) } else { 1 }
    }

    /// Passes on the error, unless smaller batches may get past it.
    fn halve(
        &self,
        view: &View,
        batch: Batch,
        error: &Error,
        progress: &mut Progress,
    ) -> Result<()> {
        let half = u32::try_from(batch.size(view) / 2).unwrap_or(u32::MAX);
        if !error.is_too_large || half == 0 {
            return Err(error.clone());
        } else if progress.batch_size.is_some_and(|size| size <= half) {
            return Ok(());
        }
        let units = if view.merge().is_some() { "buckets of keys" } else { "periods" };
        let (name, why) = (self.name(), &error.problem.message);
        self.run.session.observer.note(&format!("{name}: {why}; trying batches of {half} {units}"));
        progress.batch_size = Some(half);
        // During a refresh, the record must not yet say all that `progress` does.
        let recorded = self.run.record.progress(&view.table);
        recorded.map_or(Ok(()), |it| self.save_progress(&Progress { batch_size: Some(half), ..it }))
    }

    /// A failure to stage may have left files, so `attempt` gives each retry a folder of its own.
    fn stage(
        &self,
        plan: &ViewPlan,
        checks_types: bool,
        attempt: impl Fn(u32) -> BatchSteps,
    ) -> Result<BatchSteps> {
        self.run.session.engine.retrying(|retry| {
            let steps = attempt(retry);
            let checked = steps.staged_files.as_ref().filter(|_| checks_types);
            let check =
                |()| checked.map_or(Ok(()), |it| self.check_staged_types(plan.view, &it.table));
            let staged = self.carry_out(&steps.stage).and_then(check);
            staged.inspect_err(|_| self.abandon(&steps.clean_up)).map(|()| steps)
        })
    }

    /// Returns the folder of the batch's files, on Hive.
    fn publish(
        &self,
        plan: &ViewPlan,
        mut steps: BatchSteps,
        progress: &mut Progress,
    ) -> Result<Option<String>> {
        let prepared = self.prepare_merge(plan, &mut steps, progress);
        prepared
            .and_then(|()| self.carry_out(&steps.publish))
            .inspect_err(|_| self.abandon(&steps.clean_up))?;
        self.carry_out(steps.clean_up.iter().chain(&steps.compact))?;
        Ok(steps.staged_files.map(|place| place.folder))
    }

    /// After a failure. Whatever this leaves is for `gc`.
    pub(super) fn abandon<'s>(&self, clean_up: impl IntoIterator<Item = &'s Step>) {
        clean_up.into_iter().for_each(|step| drop(self.worker.try_once(step)));
    }
}

/// Each run may find more periods out of date, so it must leave fewer than the last, or none would finish.
fn may_leave(periods: u64, view: &View, left_before: Option<&Ranges>) -> bool {
    let before = view.increment().zip(left_before);
    before.is_some_and(|(it, before)| before.is_empty() || periods < it.key.grain.count_all(before))
}

/// Takes the first of `left`, or as much of it as `size` allows.
fn next_batch(left: &mut VecDeque<Batch>, view: &View, size: Option<u32>) -> Option<Batch> {
    let (batch, rest) = left.pop_front()?.split_at(view, size.unwrap_or(u32::MAX));
    rest.into_iter().for_each(|rest| left.push_front(rest));
    Some(batch)
}
