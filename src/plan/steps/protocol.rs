//! The write protocol: how one batch of a stored view is replaced.
//!
//! Nothing is deleted before its replacement is whole, and the batch's periods decide what is
//! replaced, whichever rows come out. So a write may stop at any step, and be made again.
//!
//! On Hive a batch is staged in a fresh folder and checked, and then each partition is pointed at
//! that folder. On Iceberg one MERGE replaces it, after staging only if there are audits.

use itertools::Itertools;

use super::{
    ExportAttempt, MergeSource, Pointing, StagedKeys, Step, TablePlace, TableStep, register_folders,
};
use crate::checked::Checked;
use crate::model::{Staging, StorageKind, TableName};
use crate::plan::{Batch, RunKind, TableLayout, ViewPlan, export_parts};
use crate::time::Interval;

/// Gives the steps of one view's plan.
pub struct Protocol<'a> {
    pub(super) project: &'a Checked,
    pub(super) plan: &'a ViewPlan,
    pub(super) layout: TableLayout<'a>,
    /// Any text.
    pub(super) run_id: &'a str,
    /// False while a full refresh builds the rows of a table that has yet to be made.
    pub(super) has_table: bool,
    /// Whether its batches are a full refresh's, which replace all of the table's rows at the end.
    pub(super) is_full_refresh: bool,
}

/// One try at writing one batch. No two of a run share a staging table or a folder.
#[derive(Debug, Clone, Copy)]
pub struct BatchAttempt {
    pub batch: Batch,
    /// Among the run's batches of this view, from 0.
    pub index: usize,
    /// 0 at first, and one more after each failure to stage.
    pub retry: u32,
    pub publishing: Publishing,
}

/// What a batch's periods hold before it is written, which decides how it is published.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Publishing {
    /// Rows that are being read. Hive partitions are moved, so that each holds its old rows or its
    /// new ones at any time.
    Swap,
    /// Nothing. Hive partitions are added in one statement.
    Add,
    /// Perhaps what an earlier first build left, which nobody reads. Its partitions are dropped, and
    /// the new ones added.
    DropAndAdd,
}

/// The steps of one attempt, in the order of these fields.
#[derive(Debug, Clone, Default)]
pub struct BatchSteps {
    /// Write the batch where no reader looks, and check it.
    pub stage: Vec<Step>,
    /// Replace what readers see. Each may be repeated.
    pub publish: Vec<Step>,
    /// Drop the staging tables, whether or not the batch was published.
    pub clean_up: Vec<Step>,
    pub compact: Option<Step>,
    /// On Hive, the staging table. Its folder holds the view's live files once it is published.
    pub staged_files: Option<TablePlace>,
    /// Of a keyed table.
    pub staged_keys: Option<StagedKeys>,
}

impl<'a> Protocol<'a> {
    pub fn new(project: &'a Checked, plan: &'a ViewPlan, run_id: &'a str) -> Self {
        let layout = TableLayout::of(&project[plan.view]).expect("only a stored view has a plan");
        Protocol { project, plan, layout, run_id, has_table: true, is_full_refresh: false }
    }

    pub fn layout(&self) -> &TableLayout<'a> {
        &self.layout
    }

    /// What comes before the first batch of a script.
    pub fn scripted_start(&self) -> Vec<Step> {
        if self.plan.batches.is_empty() {
            return Vec::new();
        }
        let mut steps = register_folders(self.project, self.layout.view.inputs_read());
        steps.extend(self.check_zones());
        if self.plan.kind == RunKind::FirstBuild
            && self.layout.stored.storage.kind == StorageKind::Hive
        {
            // An earlier build may have left partitions of values that are no longer listed.
            steps.extend(self.steps(self.check_values(&self.layout.view.table)));
        }
        steps
    }

    pub fn check_zones(&self) -> Vec<Step> {
        self.steps(
            self.plan
                .zones(self.project)
                .into_iter()
                .map(|(clock, during)| TableStep::CheckZone(clock, during)),
        )
    }

    /// Adds the view's columns for which `is_there` is false, if there are any.
    pub fn add_columns(&self, is_there: impl Fn(&str) -> bool) -> Option<Step> {
        let missing =
            self.layout.view.columns.iter().positions(|it| !is_there(&it.name)).collect_vec();
        (!missing.is_empty()).then(|| self.step(TableStep::AddColumns(missing)))
    }

    pub fn batch(&self, attempt: BatchAttempt) -> BatchSteps {
        match self.layout.stored.storage.kind {
            StorageKind::Hive => self.hive_batch(attempt),
            StorageKind::Iceberg => self.iceberg_batch(attempt, &self.layout.view.table),
        }
    }

    /// The steps of each batch in a script, but for its compaction.
    pub fn scripted_batches(&self) -> impl Iterator<Item = Vec<Step>> {
        self.scripted_attempts().map(|attempt| {
            let BatchSteps { stage, publish, clean_up, .. } = self.batch(attempt);
            stage
                .into_iter()
                .chain(publish)
                .chain(clean_up)
                .flat_map(|it| it.in_sql(self.project))
                .collect()
        })
    }

    /// Exports, and then compaction. A script stops at a failure, so what changes no row comes last.
    pub fn scripted_end(&self) -> Vec<Step> {
        let compactions =
            self.scripted_attempts().filter_map(|it| self.compact(&self.layout.view.table, it));
        self.scripted_exports().into_iter().chain(compactions).collect()
    }

    /// A script makes one attempt at each batch, and cannot look at the table.
    fn scripted_attempts(&self) -> impl Iterator<Item = BatchAttempt> {
        let is_first = self.plan.kind == RunKind::FirstBuild;
        let publishing = if is_first { Publishing::DropAndAdd } else { Publishing::Swap };
        let batches = self.plan.batches.iter().enumerate();
        batches.map(move |(index, &batch)| BatchAttempt { batch, index, retry: 0, publishing })
    }

    fn scripted_exports(&self) -> Vec<Step> {
        let Protocol { project, plan, run_id, .. } = *self;
        let (time, is_initial_script) = (plan.cutoff, plan.kind == RunKind::FirstBuild);
        let mut steps = Vec::new();
        for export in project.exports_of(plan.view) {
            let parts = export_parts(project, &project[export], &plan.rewritten(project));
            for (part, periods) in parts.iter().enumerate() {
                let attempt = ExportAttempt { run_id, time, is_initial_script, part, retry: 0 };
                let exporting = attempt.steps(project, export, periods);
                steps.extend([exporting.write, exporting.clean_up]);
            }
        }
        steps
    }

    /// How many statements the plan's script has.
    pub fn statement_count(&self) -> usize {
        let writes: usize = self.scripted_batches().map(|steps| steps.len()).sum();
        self.scripted_start().len() + writes + self.scripted_end().len()
    }

    /// About how many steps `run` takes for the plan.
    pub fn step_count(&self) -> usize {
        let of_batch = |it: BatchSteps| it.stage.len() + it.publish.len() + it.clean_up.len();
        let writes: usize = self.scripted_attempts().map(|it| of_batch(self.batch(it))).sum();
        writes + self.scripted_end().len()
    }

    fn hive_batch(&self, attempt: BatchAttempt) -> BatchSteps {
        let staging = self.staging(attempt);
        let (table, reads) = (&staging.table, self.plan.reads(attempt.batch));
        let mut stage = match self.project.settings.staging {
            Staging::Ctas => vec![TableStep::Stage(reads, staging.clone())],
            // CTAS refuses a folder that holds files. INSERT would add to them, and they may be live.
            Staging::Insert => {
                let is_partitioned = !self.layout.partitions.is_empty();
                let mut steps = vec![TableStep::CreateStaging(staging.clone())];
                steps.extend(is_partitioned.then(|| TableStep::RegisterStaged(table.clone())));
                steps.push(TableStep::RequireEmpty(table.clone()));
                steps.push(TableStep::Insert(reads, table.clone()));
                steps
            }
        };
        stage.splice(0..0, self.check_history(attempt.batch));
        stage.extend(self.check_values(table));
        stage.extend(self.audits(attempt, table, None));
        BatchSteps {
            stage: self.steps(stage),
            publish: vec![self.point_at(&staging.folder, attempt.batch, attempt.publishing)],
            clean_up: self.steps([TableStep::DropStaging(staging.table.clone())]),
            compact: None,
            staged_files: Some(staging),
            staged_keys: None,
        }
    }

    pub(super) fn point_at(&self, folder: &str, batch: Batch, publishing: Publishing) -> Step {
        let folder = folder.to_owned();
        if self.layout.partitions.is_empty() {
            return self.step(TableStep::SwapTable { folder });
        } else if !self.layout.lists_partitions() {
            return Step::PointAtFolder(self.plan.view, folder);
        }
        let partitions = self.layout.partitions_of(batch.periods().unwrap_or(Interval::ALL));
        Step::PointPartitions(self.plan.view, Pointing { folder, partitions, publishing })
    }

    pub(super) fn iceberg_batch(&self, attempt: BatchAttempt, into: &TableName) -> BatchSteps {
        if self.layout.view.merge().is_some() {
            return self.keyed_batch(attempt, into);
        }
        let (batch, reads) = (attempt.batch, self.plan.reads(attempt.batch));
        let merge = |from| vec![self.step(TableStep::Merge { into: into.clone(), batch, from })];
        let compact = self.compact(into, attempt);
        if self.layout.stored.audits.is_empty() {
            return BatchSteps {
                stage: self.steps(self.check_history(batch)),
                publish: merge(MergeSource::Query(reads)),
                compact,
                ..BatchSteps::default()
            };
        }
        let staging = self.staging(attempt);
        let table = staging.table.clone();
        let write = [TableStep::CreateStaging(staging), TableStep::Insert(reads, table.clone())];
        BatchSteps {
            stage: self.steps(
                self.check_history(batch)
                    .into_iter()
                    .chain(write)
                    .chain(self.audits(attempt, &table, None)),
            ),
            publish: merge(MergeSource::Staging(table.clone())),
            clean_up: self.steps([TableStep::DropStaging(table)]),
            compact,
            ..BatchSteps::default()
        }
    }

    /// A MERGE only marks old rows as deleted. Until their files are rewritten, every query scans
    /// them, and a row that had to be erased is still there.
    fn compact(&self, table: &TableName, attempt: BatchAttempt) -> Option<Step> {
        let storage = &self.layout.stored.storage;
        let is_needed = attempt.publishing == Publishing::Swap || storage.file_count.is_some();
        (storage.kind == StorageKind::Iceberg && is_needed)
            .then(|| self.step(TableStep::Compact(table.clone(), attempt.batch)))
    }

    fn check_history(&self, batch: Batch) -> Option<TableStep> {
        batch.history(self.layout.view).and(batch.periods()).map(TableStep::CheckHistory)
    }

    /// Only the partitions of listed values are published, so a row with another would be lost.
    fn check_values(&self, table: &TableName) -> impl Iterator<Item = TableStep> {
        let further = 0..self.layout.stored.storage.partitions.len();
        further.map(|partition| TableStep::CheckValues { table: table.clone(), partition })
    }

    pub(super) fn staging(&self, attempt: BatchAttempt) -> TablePlace {
        TablePlace::of_staging(&self.layout, self.run_id, self.plan.kind, attempt)
    }

    pub(super) fn step(&self, step: TableStep) -> Step {
        Step::Table(self.plan.view, step)
    }

    pub(super) fn steps(&self, steps: impl IntoIterator<Item = TableStep>) -> Vec<Step> {
        steps.into_iter().map(|step| self.step(step)).collect()
    }
}
