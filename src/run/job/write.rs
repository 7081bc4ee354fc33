//! Replaces a plan's periods in the view's table, and saves its progress after each batch.
//!
//! The record says that a period is unfinished before any step may change it, and that it is
//! finished only after the last one has. `docs/internals/run.md` lists each state on the way.

use std::collections::BTreeSet;

use super::Job;
use super::batches::BatchWriter;
use crate::engine::{CatalogTable, Result, TableKind};
use crate::plan::steps::{self, BatchAttempt, BatchSteps, Protocol, Publishing};
use crate::plan::{Batch, ViewPlan};
use crate::run::receipt::Receipt;
use crate::state::Progress;
use crate::time::Ranges;

struct InPlaceWriter<'a> {
    job: &'a Job<'a>,
    protocol: Protocol<'a>,
    has_table: bool,
    /// The periods that have Hive partitions, if they were listed.
    visible: Option<BTreeSet<String>>,
    /// The plan's periods that have yet to be written.
    left: Ranges,
    left_before: Ranges,
}

impl BatchWriter for InPlaceWriter<'_> {
    fn steps(&self, batch: Batch, index: usize, retry: u32) -> BatchSteps {
        let listed = self.visible.as_ref().zip(self.protocol.layout().period_names(batch));
        let is_new = !self.has_table
            || listed.is_some_and(|(all, (first, last))| all.range(first..=last).next().is_none());
        let publishing = if is_new { Publishing::Add } else { Publishing::Swap };
        self.protocol.batch(BatchAttempt { batch, index, retry, publishing })
    }

    fn left_before(&self) -> Option<&Ranges> {
        Some(&self.left_before)
    }

    fn finish(
        &mut self,
        batch: Batch,
        folder: Option<String>,
        progress: &mut Progress,
    ) -> Result<()> {
        if let Some(folder) = folder {
            let periods = self.protocol.layout().period_names(batch);
            self.job.leave_receipt(&Receipt::of_batch(&folder, periods))?;
        }
        let written = batch.periods().into_iter().collect();
        self.left = self.left.difference(&written);
        if self.left.is_empty() {
            return Ok(());
        }
        progress.finish(&written);
        self.job.save_progress(progress)
    }
}

impl Job<'_> {
    /// Returns how many periods are left for a later run. If none are, the caller saves the progress.
    pub(super) fn write(
        &self,
        plan: &ViewPlan,
        table: Option<&CatalogTable>,
        progress: &mut Progress,
    ) -> Result<u64> {
        let protocol = Protocol::new(self.run.project, plan, self.run.run_id);
        let unfinished = |it: &Progress| it.unfinished.intersection(&plan.window);
        let left_before =
            self.run.record.with_progress(&self.entry(), unfinished).unwrap_or_default();
        // The record never names a column that the table lacks, and knows of a table before it exists.
        self.carry_out(
            table.and_then(|table| protocol.add_columns(|name| table.has_column(name))),
        )?;
        self.save_progress(progress)?;
        if table.is_none() {
            self.create_databases()?;
            self.carry_out([steps::create_view(self.run.project, plan.view)])?;
        }
        let visible = self.visible_periods(plan, &protocol, table, progress)?;
        let (has_table, left) = (table.is_some(), plan.window.clone());
        self.each_batch(
            plan,
            &mut InPlaceWriter { job: self, protocol, has_table, visible, left, left_before },
            progress,
        )
    }

    pub(super) fn leave_receipt(&self, receipt: &Receipt) -> Result<()> {
        let url = self.run.session.places.receipts(&self.entry()) + &receipt.name();
        self.run.session.engine.files.put_if(&url, &[], None).map(drop)
    }

    /// Statements need not move a partition that is new. Listing them takes longer as the table
    /// grows, so an everyday run of one batch does without.
    fn visible_periods(
        &self,
        plan: &ViewPlan,
        protocol: &Protocol,
        table: Option<&CatalogTable>,
        progress: &Progress,
    ) -> Result<Option<BTreeSet<String>>> {
        let Some(table) = table else { return Ok(None) };
        let is_everyday = plan.batches.len() <= 1 && progress.last_run.is_some();
        if is_everyday || table.kind != TableKind::Hive || protocol.layout().key.is_none() {
            return Ok(None);
        }
        Ok(Some(
            self.partitions(plan.view)?
                .into_iter()
                .filter_map(|key| key.into_iter().next())
                .collect(),
        ))
    }
}
