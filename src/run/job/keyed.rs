//! What a keyed table does between staging a batch and publishing it.

use super::Job;
use crate::engine::Result;
use crate::plan::steps::{BatchSteps, Protocol};
use crate::plan::{Question, ViewPlan};
use crate::run::session::unreadable;
use crate::sql::Type;
use crate::state::Progress;
use crate::time::{Grain, Interval, Moment, Ranges};

/// Compacting rewrites every file that has a dead row, which is most of the table. So it waits for
/// this many runs.
const RUNS_PER_COMPACTION: u32 = 8;

impl Job<'_> {
    /// Logs the times of the rows that the batch replaces, while they can still be read.
    pub(super) fn prepare_merge(
        &self,
        plan: &ViewPlan,
        steps: &mut BatchSteps,
        progress: &mut Progress,
    ) -> Result<()> {
        let Some(staged) = steps.staged_keys.clone().filter(|_| !self.run.options.dry_run) else {
            return Ok(());
        };
        if steps.compact.is_some() {
            let runs = progress.uncompacted.unwrap_or(0) + 1;
            progress.uncompacted =
                Some(runs).filter(|&it| it < RUNS_PER_COMPACTION && staged.keys.is_some());
            steps.compact.take_if(|_| progress.uncompacted.is_some());
        }
        let Some(column) = self.run.project[plan.view].tracked_column() else { return Ok(()) };
        let rows =
            self.worker.ask(Question::TimesReplaced(plan.view, staged.clone()), usize::MAX)?;
        let times = rows.iter().map(|row| {
            let (first, last) = match row.as_slice() {
                [Some(first), Some(last)] => (first, last),
                // Such rows lie in no period, but a reader of the whole table must hear of them.
                [None, None] => return Ok(Interval::at(Moment::EARLIEST)),
                _ => return Err(unreadable(row)),
            };
            // A time that no calendar holds may belong to any period, for all that is known.
            Ok(Interval::through(
                Moment::from_cell(first).unwrap_or(Moment::MIN),
                Moment::from_cell(last).unwrap_or(Moment::MAX),
            ))
        });
        let grain = if column.stored_ty == Type::Date { Grain::Day } else { Grain::SECOND };
        let times = grain.cover_all(&times.collect::<Result<Ranges>>()?);
        steps.publish =
            Protocol::new(self.run.project, plan, self.run.run_id).merge_keys(&staged, &times);
        if staged.keys.is_some() {
            self.log(plan, times, false, progress);
            self.save_progress(progress)?;
        }
        Ok(())
    }
}
