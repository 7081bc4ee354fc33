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

/// The rows that will stand beside a batch's.
#[derive(Debug, Clone, PartialEq)]
pub enum KeptRows {
    None,
    InPeriods {
        stored: Ranges,
        /// Those of them that later batches of the run replace.
        outdated: Ranges,
        /// Further periods, whose rows are taken from the view's query.
        computed: Ranges,
    },
    OfOtherKeys(StagedKeys),
}

impl AuditedBatch {
    /// The same batch beside the new rows of those `periods` that a later batch replaces, if there are any.
    pub fn with_recomputed(&self, periods: &Ranges) -> Option<AuditedBatch> {
        let KeptRows::InPeriods { stored, outdated, .. } = &self.beside else { return None };
        let computed = Some(outdated.intersection(periods)).filter(|it| !it.is_empty())?;
        let (stored, outdated) = (stored.difference(&computed), outdated.difference(&computed));
        Some(AuditedBatch {
            beside: KeptRows::InPeriods { stored, outdated, computed },
            ..self.clone()
        })
    }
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
            _ if self.is_full_refresh => KeptRows::None,
            (Some(periods), _) => KeptRows::InPeriods {
                stored: Ranges::all().difference(&periods.into()),
                outdated: self.plan.window.clip(Interval::since(periods.end)),
                computed: Ranges::new(),
            },
            (None, keys) => keys.cloned().map_or(KeptRows::None, KeptRows::OfOtherKeys),
        };
        let (staging, reads) = (staging.clone(), self.plan.reads(attempt.batch));
        let batch = Box::new(AuditedBatch { staging, reads, has_table: self.has_table, beside });
        let audits = 0..self.layout.stored.audits.len();
        audits.map(|audit| TableStep::Audit { batch: batch.clone(), audit }).collect()
    }
}
