//! The steps that audit a batch, and the rows that each of them sees.

use super::{BatchAttempt, Protocol, StagedKeys, TableStep};
use crate::model::TableName;
use crate::plan::Reads;
use crate::time::{Interval, Ranges};

/// A batch that is staged, and not yet published.
#[derive(Debug, Clone, PartialEq)]
pub struct AuditedBatch {
    pub staging: TableName,
    /// What its rows were computed from.
    pub reads: Reads,
    /// Whether the view has a table yet that an audit could read.
    pub has_table: bool,
    pub beside: KeptRows,
}

/// The stored rows that will stand beside a batch's.
///
/// Those that a later batch of the run replaces are left out, since a row may have moved from there.
/// So the last batch is audited with the whole table.
#[derive(Debug, Clone, PartialEq)]
pub enum KeptRows {
    None,
    InPeriods(Ranges),
    OfOtherKeys(StagedKeys),
}

impl Protocol<'_> {
    /// `keys` are those that the batch of a keyed table replaces.
    pub(super) fn audits(
        &self,
        attempt: BatchAttempt,
        staging: &TableName,
        keys: Option<&StagedKeys>,
    ) -> Vec<TableStep> {
        let beside = match (attempt.batch.periods(), keys) {
            _ if self.is_aside => KeptRows::None,
            (Some(periods), _) => {
                let replaced = self.plan.window.clip(Interval::since(periods.start));
                KeptRows::InPeriods(Ranges::all().difference(&replaced))
            }
            (None, keys) => keys.cloned().map_or(KeptRows::None, KeptRows::OfOtherKeys),
        };
        let (staging, reads) = (staging.clone(), self.plan.reads(attempt.batch));
        let batch = AuditedBatch { staging, reads, has_table: self.has_table, beside };
        let audits = 0..self.layout.stored.audits.len();
        audits.map(|audit| TableStep::Audit { batch: batch.clone(), audit }).collect()
    }
}
