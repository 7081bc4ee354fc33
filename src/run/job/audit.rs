//! Carries out an audit of a batch, and says what it found.

use super::Job;
use crate::checked::ViewId;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Error, Result};
use crate::plan::AuditOf;
use crate::plan::steps::{AuditedBatch, Step};
use crate::run::testing::audit::findings;

impl Job<'_> {
    /// `step` is that of the audit at `index`.
    pub(super) fn audit(
        &self,
        step: &Step,
        view: ViewId,
        index: usize,
        batch: &AuditedBatch,
    ) -> Result<()> {
        let (audit, of) = (
            &self.table_layout(view).stored.audits[index],
            AuditOf::Batch(view, index, batch.clone()),
        );
        let look = || {
            findings(self.run.project, audit, &of, &|question, limit| {
                self.worker.ask(question, limit)
            })
        };
        // A dry run has staged nothing to ask about.
        if audit.is_warning && !self.run.options.dry_run {
            return look()
                .map(|found| found.iter().for_each(|it| self.run.session.observer.warn(it)));
        }
        self.worker.carry_out(step).map_err(|error| {
            let Some(Ok(Some(found))) = error.is(codes::AUDIT_FAILED).then(look) else {
                return error;
            };
            Error { problem: Box::new(found), ..error }.help("nothing of this batch was published")
        })
    }
}
