//! `pipec gc`: superseded folders, left-over staging tables, and Iceberg's dead rows and old snapshots.

mod garbage;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use jiff::Timestamp;

use self::garbage::{Inventory, is_written_by_a_run};
use super::receipt::Receipt;
use super::record::Record;
use super::session::{Session, Worker};
use super::{Observer, Runner, scheduler};
use crate::athena::{LEAST_SNAPSHOT_AGE, LONGEST_TABLE_NAME};
use crate::checked::{Checked, Input, View, ViewId};
use crate::diagnostic::catalog::run as codes;
use crate::engine::{CatalogTable, Engine, Error, ListedFile, Result, TableKind};
use crate::model::TableName;
use crate::plan::steps::{Step, TableStep, staging_prefix};
use crate::plan::{Batch, Question, Selection};
use crate::state::Progress;
use crate::state::ownership::is_recorded;
use crate::time::Duration;

/// How many versions of a table's definition stay in Glue.
const VERSIONS_KEPT: u64 = 1_000;

pub struct GcOptions<'a> {
    pub selection: &'a Selection,
    pub older_than: Duration,
    /// Whether nothing that is superseded may stay: no file of any age, and no old Iceberg snapshot.
    pub purges: bool,
    /// Absent to list only.
    pub deleting_as: Option<&'a Runner>,
    pub jobs: usize,
}

/// What was removed of one view's, or would be.
#[derive(Debug, Clone, Default)]
pub struct Collected {
    /// Each run's folder that has superseded files.
    pub folders: Vec<SupersededFolder>,
    pub tables: Vec<TableName>,
    pub vacuums: bool,
    /// Old versions of its table in Glue. They are counted only as they are deleted.
    pub versions: usize,
}

#[derive(Debug, Clone)]
pub struct SupersededFolder {
    pub url: String,
    pub files: usize,
    pub bytes: u64,
}

pub fn collect(
    engine: Engine,
    project: &Checked,
    options: &GcOptions,
    observer: &dyn Observer,
) -> Result<Vec<(ViewId, Result<Collected>)>> {
    Session::open(engine, project, options.deleting_as, options.jobs, observer, |session| {
        let selected = options.selection.views().map(Input::View);
        let record = Record::load(engine.files, session.places, project, selected)?;
        // A purge must not pass over a view in silence, since scripts may have built it.
        let purges = options.purges;
        let is_collected = |view: &ViewId| {
            let view = &project[*view];
            view.stored().is_some() && (purges || record.progress(&view.table).is_some())
        };
        let views = options.selection.views().filter(is_collected).collect_vec();
        let mut tables = BTreeSet::new();
        for &view in views.iter().unique_by(|&&it| &project[it].table.database) {
            let listing = Worker::new(session).ask(Question::TablesBeside(view), usize::MAX)?;
            let names =
                listing.into_iter().flatten().flatten().filter(|it| it.len() <= LONGEST_TABLE_NAME);
            tables.extend(names.map(|name| TableName::new(&project[view].table.database, name)));
        }
        for view in &project.views {
            tables.remove(&view.table);
        }
        let now = engine.timer.now();
        let before = if purges { now } else { now.minus(options.older_than) };
        let (before, now, record) = (before.timestamp(), now.timestamp(), &record);
        let collector = Collector { project, session, record, tables, before, now, purges };
        Ok(scheduler::each(&views, options.jobs, |&view| (view, collector.collect(view))))
    })
}

struct Collector<'a> {
    project: &'a Checked,
    session: &'a Session<'a>,
    record: &'a Record<'a>,
    /// Those of its databases that are no view's.
    tables: BTreeSet<TableName>,
    before: Timestamp,
    now: Timestamp,
    purges: bool,
}

impl Collector<'_> {
    fn collect(&self, id: ViewId) -> Result<Collected> {
        let view = &self.project[id];
        let Session { engine, places, .. } = *self.session;
        let worker = Worker::new(self.session);
        // In the middle of a refresh, what looks left over may be its batches, or the only copy of
        // the old rows.
        let progress = self.record.progress(&view.table);
        let progress = progress.filter(|it| it.refresh.is_none() && it.staged.is_none());
        let found = engine.catalog.table(&view.table)?.zip(progress);
        let Some((table, progress)) = found.filter(|(table, it)| is_recorded(table, it)) else {
            return self.skip(view);
        };
        let root = &progress.fingerprint.storage.location;
        let live =
            if table.kind == TableKind::Hive { live_files(&worker, id, root)? } else { Vec::new() };
        let (files, receipt_folder) = (engine.files.list(root)?, places.receipts(&view.table));
        let receipts = engine.files.list(&receipt_folder)?;

        let (old_tables, young_tables): (Vec<_>, Vec<_>) = self
            .staging_tables(view, root, &table)?
            .into_iter()
            .partition(|(_, it)| self.is_old(it, root, &files));
        let in_use = young_tables.iter().map(|(_, table)| table).chain([&table]);
        let in_use = in_use
            .filter_map(|it| it.location.strip_prefix(root).filter(|folder| !folder.is_empty()));
        let parsed =
            receipts.iter().filter_map(|file| Some((file.written, Receipt::parse(&file.path)?)));
        let inventory = Inventory {
            files: &files,
            live: &live,
            in_use: &in_use.map(str::to_owned).collect_vec(),
            receipts: &parsed.sorted_by_key(|(time, _)| *time).collect_vec(),
            now: self.now,
        };
        let garbage = inventory.garbage(self.before).map_err(|path| {
            let message = format!(
                "Athena reads {root}{path}, which S3 does not list, so nothing was deleted"
            );
            Error::new(codes::AWS_REQUEST_FAILED, message)
        })?;
        let mut tables = old_tables.into_iter().map(|(name, _)| name).collect_vec();
        tables.extend(self.old_export_tables(id)?);
        let mut collected = Collected {
            folders: by_folder(root, &garbage),
            tables,
            vacuums: table.kind == TableKind::Iceberg,
            versions: 0,
        };
        // An Iceberg table cannot be dropped once its files are gone.
        for name in &collected.tables {
            worker.carry_out(&Step::Table(id, TableStep::DropStaging(name.clone())))?;
        }
        self.delete(root, garbage)?;
        if young_tables.is_empty() {
            self.delete(&receipt_folder, receipts.iter().filter(|it| it.written <= self.before))?;
        }
        if collected.vacuums {
            self.vacuum(&worker, id)?;
        }
        if view.gains_versions() {
            collected.versions = self.delete_versions(view)?;
        }
        Ok(collected)
    }

    /// A role may lack the right to, or a way to Glue, and then has done all the rest.
    fn delete_versions(&self, view: &View) -> Result<usize> {
        if !self.session.can_call_glue() {
            return Ok(0);
        }
        match self.session.engine.catalog.delete_versions(&view.table, VERSIONS_KEPT) {
            Err(error) if !error.ends_the_run() => {
                self.session.give_up_glue();
                let why = &error.problem.message;
                self.session.observer.note(&format!("old versions of tables stay in Glue: {why}"));
                Ok(0)
            }
            result => result,
        }
    }

    fn skip(&self, view: &View) -> Result<Collected> {
        let is_refreshed = self.record.with_progress(&view.table, Progress::awaits_refresh);
        let done = if is_refreshed == Some(true) { "finished its refresh" } else { "built it" };
        let message = format!("{}: skipped until `pipec run` has {done}", view.name.value);
        if self.purges {
            return Err(Error::new(codes::NOT_PURGED, message));
        }
        self.session.observer.note(&message);
        Ok(Collected::default())
    }

    /// VACUUM deletes the files that compaction has replaced, once their snapshots expire.
    fn vacuum(&self, worker: &Worker, view: ViewId) -> Result<()> {
        let carry_out = |step| worker.carry_out(&Step::Table(view, step));
        carry_out(TableStep::UpdateProperties)?;
        carry_out(TableStep::Compact(self.project[view].table.clone(), Batch::Whole))?;
        if !self.purges {
            return carry_out(TableStep::Vacuum);
        }
        // The snapshots that compaction has just made must be old enough too.
        let Engine { timer, stop, .. } = self.session.engine;
        if timer.sleep(LEAST_SNAPSHOT_AGE, stop) {
            return Err(Error::interrupted());
        }
        let vacuumed =
            carry_out(TableStep::KeepOneSnapshot).and_then(|()| carry_out(TableStep::Vacuum));
        let has_own =
            self.project[view].stored().is_some_and(|it| !it.storage.properties.is_empty());
        let restored = carry_out(TableStep::KeepDefaultSnapshots);
        vacuumed.and(restored).and(if has_own {
            carry_out(TableStep::UpdateProperties)
        } else {
            Ok(())
        })
    }

    /// Those that have a staging table's name, and lie where pipec would have put one.
    fn staging_tables(
        &self,
        view: &View,
        root: &str,
        live: &CatalogTable,
    ) -> Result<Vec<(TableName, CatalogTable)>> {
        let mut found = self.named_after(&view.table.name, view)?;
        found.retain(|(name, table)| {
            let folder = table.location.strip_prefix(root).unwrap_or_default();
            let is_placed = is_written_by_a_run(folder)
                || (folder == "iceberg/" && name.name.ends_with("_old"));
            let holds_live_files =
                table.kind == TableKind::Iceberg && live.location.starts_with(&table.location);
            is_placed && !holds_live_files
        });
        Ok(found)
    }

    /// Those through which a view's exports were written. Dropping one leaves its files.
    fn old_export_tables(&self, view: ViewId) -> Result<Vec<TableName>> {
        let mut found = Vec::new();
        for export in self.project.exports_of(view).map(|it| &self.project[it].declared) {
            for (name, table) in self.named_after(&export.name, &self.project[view])? {
                let folder = &table.location;
                if table.kind == TableKind::Hive
                    && folder.starts_with(&export.folder.value)
                    && self.is_old(&table, folder, &self.session.engine.files.list(folder)?)
                {
                    found.push(name);
                }
            }
        }
        Ok(found)
    }

    /// The tables beside `view` whose names are those of a view's or an export's staging tables.
    fn named_after(&self, owner: &str, view: &View) -> Result<Vec<(TableName, CatalogTable)>> {
        let first = TableName::new(&view.table.database, staging_prefix(owner));
        let is_named =
            |it: &&TableName| it.database == first.database && it.name.starts_with(&first.name);
        let mut found = Vec::new();
        for name in self.tables.range(&first..).take_while(is_named) {
            found.extend(
                self.session.engine.catalog.table(name)?.map(|table| (name.clone(), table)),
            );
        }
        Ok(found)
    }

    fn is_old(&self, table: &CatalogTable, root: &str, files: &[ListedFile]) -> bool {
        let folder = table.location.strip_prefix(root).unwrap_or_default();
        let written =
            files.iter().filter(|file| file.path.starts_with(folder)).map(|file| file.written);
        written.chain(table.created).max().map_or(self.now, |last| last.min(self.now))
            <= self.before
    }

    fn delete<'f>(
        &self,
        folder: &str,
        files: impl IntoIterator<Item = &'f ListedFile>,
    ) -> Result<()> {
        let paths = files.into_iter().map(|file| file.path.as_str()).collect_vec();
        self.session.engine.files.delete(folder, &paths, &|| self.session.may_write())
    }
}

/// Relative to `root`. A partition that someone pointed elsewhere is of no concern.
fn live_files(worker: &Worker, view: ViewId, root: &str) -> Result<Vec<String>> {
    let urls = worker.ask(Question::LiveFiles(view), usize::MAX)?.into_iter().flatten().flatten();
    let relative = |url: String| {
        let decoded = percent_encoding::percent_decode_str(&url).decode_utf8_lossy();
        let root = root.strip_prefix("s3")?;
        let after_root = |url: &str| Some(url[url.find("://")?..].strip_prefix(root)?.to_owned());
        after_root(&url).or_else(|| after_root(&decoded))
    };
    Ok(urls.filter_map(relative).collect())
}

fn by_folder(root: &str, files: &[&ListedFile]) -> Vec<SupersededFolder> {
    let mut folders = BTreeMap::<&str, (usize, u64)>::new();
    for file in files {
        let (count, bytes) =
            folders.entry(file.path.split('/').next().unwrap_or_default()).or_default();
        (*count, *bytes) = (*count + 1, *bytes + file.bytes);
    }
    let folder =
        |(name, (files, bytes))| SupersededFolder { url: format!("{root}{name}/"), files, bytes };
    folders.into_iter().map(folder).collect()
}
