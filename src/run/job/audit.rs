//! Carries out an audit of a batch, and says what it found.

use super::Job;
use crate::checked::ViewId;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Error, Result};
use crate::plan::AuditOf;
use crate::plan::steps::{AuditedBatch, Step};
use crate::run::testing::audit::Violations;

impl Job<'_> {
    /// `step` is that of the audit at `index`.
    pub(super) fn audit(
        &self,
        step: &Step,
        view: ViewId,
        index: usize,
        batch: &AuditedBatch,
    ) -> Result<()> {
        let (project, audit) = (self.run.project, &self.table_layout(view).stored.audits[index]);
        // A dry run has staged nothing to ask about.
        let failure = match (!audit.is_warning || self.run.options.dry_run)
            .then(|| self.worker.carry_out(step))
        {
            Some(Err(error)) if error.is(codes::AUDIT_FAILED) => Some(error),
            Some(result) => return result,
            None => None,
        };
        let ask = &|question, limit| self.worker.ask(question, limit);
        let find =
            |batch| Violations::find(project, AuditOf::Batch(view, index, Box::new(batch)), ask);
        let look = || -> Result<Option<Diagnostic>> {
            let mut found = find(batch.clone())?;
            // A row that has moved to this batch still lies in its old period, until that is rewritten.
            let periods =
                found.as_ref().and_then(|it| it.periods.as_ref()).filter(|_| audit.spans_batches());
            if let Some(batch) = periods.and_then(|it| batch.with_recomputed(it)) {
                found = find(batch)?;
            }
            found.map(|it| it.describe(project, audit, ask)).transpose()
        };
        match (look(), failure) {
            (Ok(None), _) => Ok(()),
            (Ok(Some(found)), Some(error)) => Err(Error { problem: Box::new(found), ..error }
                .help("nothing of this batch was published")),
            (Ok(Some(found)), None) => {
                self.run.session.observer.warn(&found);
                Ok(())
            }
            (Err(_), Some(error)) | (Err(error), None) => Err(error),
        }
    }
}
