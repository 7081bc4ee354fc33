//! The write protocol of a keyed table: stage the keys that changed, then their rows, and replace
//! them in one MERGE.
//!
//! The keys are stored first, so that a file which lands meanwhile cannot give a row whose key is
//! not being replaced.

use itertools::Itertools;

use super::{BatchAttempt, BatchSteps, Protocol, Publishing, Step, TableStep};
use crate::athena::MAX_WRITERS;
use crate::model::TableName;
use crate::plan::{Batch, Buckets};
use crate::time::{Grain, Interval, Moment, Ranges};

/// What a MERGE by key works on.
#[derive(Debug, Clone, PartialEq)]
pub struct StagedKeys {
    pub into: TableName,
    pub rows: TableName,
    /// Absent if every key in `buckets` is replaced.
    pub keys: Option<TableName>,
    pub buckets: Buckets,
}

impl Protocol<'_> {
    pub(super) fn keyed_batch(&self, attempt: BatchAttempt, into: &TableName) -> BatchSteps {
        let (rows, reads) = (self.staging(attempt), self.plan.reads(attempt.batch));
        let keys = reads.new_rows.as_ref().map(|_| rows.for_keys());
        let staged = StagedKeys {
            into: into.clone(),
            rows: rows.table.clone(),
            keys: keys.as_ref().map(|it| it.table.clone()),
            buckets: if let Batch::Keys(buckets) = attempt.batch { buckets } else { Buckets::ALL },
        };
        let find_keys = keys.into_iter().flat_map(|it| {
            [TableStep::CreateKeys(it.clone()), TableStep::InsertKeys(reads.clone(), it.table)]
        });
        let find_rows =
            [TableStep::CreateStaging(rows), TableStep::InsertByKey(reads.clone(), staged.clone())];
        let tables = staged.keys.iter().chain([&staged.rows]);
        let compact = TableStep::Compact(into.clone(), Batch::Whole);
        let is_last =
            attempt.publishing == Publishing::Swap && staged.buckets.end == Buckets::COUNT;
        BatchSteps {
            stage: self.steps(find_keys.chain(find_rows).chain(self.audits(
                attempt,
                &staged.rows,
                Some(&staged),
            ))),
            publish: self.merge_keys(&staged, &Ranges::new()),
            clean_up: self.steps(tables.cloned().map(TableStep::DropStaging)),
            compact: is_last.then(|| self.step(compact)),
            staged_files: None,
            staged_keys: Some(staged),
        }
    }

    /// One MERGE, unless `times` lie in more months than one statement may write to.
    pub fn merge_keys(&self, staged: &StagedKeys, times: &Ranges) -> Vec<Step> {
        let months = Grain::MONTH.cover_all(times);
        let months =
            months.iter().filter(|it| it.is_bounded()).flat_map(|it| Grain::MONTH.periods(it));
        // Rows with no time take up a partition too.
        let cuts = months.step_by(MAX_WRITERS as usize - 1).skip(1);
        let ends = [Moment::MIN].into_iter().chain(cuts).chain([Moment::MAX]).tuple_windows();
        self.steps(ends.map(|(start, end)| TableStep::MergeKeys {
            staged: staged.clone(),
            months: Interval { start, end },
        }))
    }
}
