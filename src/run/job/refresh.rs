//! A full refresh builds every period where no reader looks, and only then publishes them.
//!
//! Until then the record says only that a refresh is owed and which batches are built, and a failure
//! changes no table. After a crash at either stage, the next run builds what is missing or out of
//! date, and publishes it all.

use itertools::Itertools;

use super::Job;
use super::batches::BatchWriter;
use crate::athena::LONGEST_TABLE_NAME;
use crate::engine::{CatalogTable, Result, TableKind};
use crate::model::StorageKind;
use crate::plan::steps::{
    BatchSteps, FullRefresh, OldTable, Protocol, RUN_FOLDER_PREFIX, Step, TablePlace,
};
use crate::plan::{Batch, ViewPlan};
use crate::run::receipt::Receipt;
use crate::state::{Progress, RefreshScope, StagedBatch, StagedFolder, ViewState};
use crate::time::Ranges;

/// Builds batches in staging folders or a shadow table, and records each one that is built.
struct RefreshWriter<'a> {
    job: &'a Job<'a>,
    refresh: &'a FullRefresh<'a>,
    /// False if the record has no entry for the table, or one that the run had to set aside.
    is_recorded: bool,
    left_before: Ranges,
    /// Every batch, and on Hive its folder.
    built: Vec<(Batch, Option<String>)>,
}

impl BatchWriter for RefreshWriter<'_> {
    fn steps(&self, batch: Batch, index: usize, retry: u32) -> BatchSteps {
        self.refresh.batch(batch, index, retry)
    }

    fn left_before(&self) -> Option<&Ranges> {
        Some(&self.left_before).filter(|_| self.is_recorded)
    }

    fn finish(&mut self, batch: Batch, folder: Option<String>, begun: &mut Progress) -> Result<()> {
        self.built.push((batch, folder.clone()));
        let Some((staged, periods)) = begun.staged.as_mut().zip(batch.periods()) else {
            return Ok(());
        };
        let files = self.job.run.session.engine.files;
        let folder =
            folder.map(|url| files.list(&url).map(|it| StagedFolder { url, files: it.len() }));
        staged.batches.push(StagedBatch { periods: periods.into(), folder: folder.transpose()? });
        self.save(begun)
    }
}

impl RefreshWriter<'_> {
    /// The rest of the record goes on telling of the old table.
    fn save(&self, begun: &Progress) -> Result<()> {
        match self.job.run.record.progress(&self.job.entry()).filter(|_| self.is_recorded) {
            Some(old) => self.job.save_progress(&Progress { staged: begun.staged.clone(), ..old }),
            None => Ok(()),
        }
    }
}

impl Job<'_> {
    /// Returns how many periods are left for a later run. If none are, the caller saves the progress,
    /// and then carries out the step that cleans up.
    pub(super) fn refresh(
        &self,
        state: &ViewState,
        plan: &ViewPlan,
        scope: RefreshScope,
        table: Option<&CatalogTable>,
        begun: &mut Progress,
    ) -> Result<(u64, Option<Step>)> {
        let (first_run, staging_id) = match &begun.staged {
            Some(staged) => (staged.run.clone(), staged.staging_id()),
            None => (self.run.run_id.to_owned(), self.run.run_id.to_owned()),
        };
        let protocol = Protocol::new(self.run.project, plan, &staging_id);
        let old = old_table(table, scope, &TablePlace::of_shadow(protocol.layout(), &first_run).0);
        let refresh = &FullRefresh::new(protocol, old, &first_run);
        let built = begun.staged.iter().flat_map(|staged| staged.parts());
        let built = built.map(|(periods, folder)| (Batch::Periods(periods), folder)).collect();
        let is_recorded = begun.staged.is_some() && self.can_record_batches(state, &first_run);
        let earlier = state.progress.staged.as_ref().filter(|it| it.run == first_run);
        let left_before = earlier.map(|it| it.left()).unwrap_or_default();
        let mut writer = RefreshWriter { job: self, refresh, is_recorded, left_before, built };
        self.tell_of_resuming(state, begun);

        writer.save(begun)?;
        if table.is_none() {
            self.create_databases()?;
        }
        self.carry_out(refresh.prepare())?;
        if let left @ 1.. = self.each_batch(plan, &mut writer, begun)? {
            return Ok((left, None));
        }
        let (audits, clean_up) = refresh.audit_together(&writer.built);
        self.carry_out(&audits).inspect_err(|_| self.abandon(&clean_up))?;
        self.carry_out(&clean_up)?;
        self.save_progress(begun)?;
        self.carry_out(refresh.switch_over(&writer.built))?;
        if refresh.may_leave_partitions() {
            self.carry_out(refresh.drop_leftovers(self.partitions(plan.view)?))?;
        }
        self.leave_receipt(&Receipt { folders: folders_of(&first_run), periods: None })?;
        Ok((0, refresh.clean_up()))
    }

    /// Forgets the staged batches whose files or shadow table have gone.
    pub(super) fn check_staged(
        &self,
        state: &mut ViewState,
        table: Option<&CatalogTable>,
    ) -> Result<()> {
        let Some(staged) = &mut state.progress.staged else { return Ok(()) };
        let (engine, layout) = (self.run.session.engine, self.table_layout(state.view));
        if layout.stored.storage.kind == StorageKind::Iceberg {
            let (shadow, _) = TablePlace::of_shadow(&layout, &staged.run);
            let is_there = table.is_some_and(|it| it.location == shadow.folder)
                || (shadow.table.name.len() <= LONGEST_TABLE_NAME
                    && engine.catalog.table(&shadow.table)?.is_some());
            state.progress.staged.take_if(|_| !is_there);
            return Ok(());
        }
        let prefix = layout.stored.storage.location.clone() + &folders_of(&staged.run);
        let files = engine.files.list(&prefix)?;
        let counts = files.iter().filter_map(|it| Some(it.path.split_once('/')?.0)).counts();
        let is_whole = |folder: &StagedFolder| {
            let name = folder.url.strip_prefix(&prefix).map(|it| it.trim_end_matches('/'));
            name.is_some_and(|name| counts.get(name).copied().unwrap_or(0) == folder.files)
        };
        staged.batches.retain(|batch| batch.folder.as_ref().is_some_and(is_whole));
        Ok(())
    }

    /// Whether the next run would come to the same state from the record, and find the batches.
    fn can_record_batches(&self, state: &ViewState, first_run: &str) -> bool {
        let (shadow, _) = TablePlace::of_shadow(&self.table_layout(state.view), first_run);
        let staged = state.progress.staged.clone();
        let recorded = self.run.record.progress(&self.entry()).map(|it| Progress { staged, ..it });
        recorded.as_ref() == Some(&state.progress) && shadow.table.name.len() <= LONGEST_TABLE_NAME
    }

    fn tell_of_resuming(&self, state: &ViewState, begun: &Progress) {
        let earlier = state.progress.staged.as_ref().filter(|it| !it.batches.is_empty());
        let (Some(_), Some(staged), Some(increment)) =
            (earlier, &begun.staged, self.run.project[state.view].increment())
        else {
            return;
        };
        let [built, all] =
            [&staged.built(), &staged.window].map(|it| increment.key.grain.count_all(it));
        let note = match built {
            0 => "its refresh starts again, since the periods that it had built may be out of date"
                .into(),
            _ => format!("its refresh goes on, with {built} of {all} periods built"),
        };
        self.run.session.observer.note(&format!("{}: {note}", self.name()));
    }
}

/// What the name of each of a refresh's folders starts with.
fn folders_of(first_run: &str) -> String {
    format!("{RUN_FOLDER_PREFIX}{first_run}_")
}

fn old_table(table: Option<&CatalogTable>, scope: RefreshScope, shadow: &TablePlace) -> OldTable {
    let Some(table) = table else { return OldTable::Absent };
    match (scope, table.kind) {
        (_, TableKind::View) => OldTable::PlainView,
        (_, TableKind::Iceberg) if table.location == shadow.folder => OldTable::Switched,
        (RefreshScope::Rows, _) => {
            OldTable::Kept(table.columns.iter().map(|(name, _)| name.clone()).collect())
        }
        (RefreshScope::Table, TableKind::Hive) => OldTable::Replaced(StorageKind::Hive),
        (RefreshScope::Table, TableKind::Iceberg) => OldTable::Replaced(StorageKind::Iceberg),
    }
}
