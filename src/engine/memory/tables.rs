//! Tables and files in memory, and what each step does to them.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::rows::{ModelRow, evaluate};
use crate::checked::{Checked, Input, SourceColumnKind, SourceId, ViewId};
use crate::diagnostic::catalog::run as codes;
use crate::emit::quote::hive;
use crate::emit::{MANAGED_PROPERTY, Owner, partition_folder, source_settings};
use crate::engine::{CatalogTable, Error, ListedFile, Result, Row, TableKind};
use crate::model::{StorageKind, TableName};
use crate::plan::steps::{MergeSource, PartitionKey, Step, TablePlace, TableStep};
use crate::plan::{Question, Reads, TableLayout};
use crate::time::{Duration, Instant, Interval, Moment};

/// All that outlives a command.
#[derive(Clone)]
pub struct Lake {
    pub now: Instant,
    pub tables: BTreeMap<TableName, ModelTable>,
    pub files: BTreeMap<String, ModelFile>,
    /// What every `sql_trigger` and `sql_loaded_through` returns.
    pub probe_value: Option<String>,
    /// A query of more periods than this runs out of time.
    pub most_periods: u64,
    /// Any listing below this URL fails.
    pub listing_fails: Option<(String, Error)>,
    /// As the IAM policy of the first release does.
    pub denies_batch_updates: bool,
    pub statement_time: Duration,
    files_written: usize,
}

#[derive(Clone)]
pub struct ModelTable {
    pub catalog: CatalogTable,
    /// Each one's folder. Absent unless it is a Hive table with partitions.
    partitions: Option<BTreeMap<PartitionKey, String>>,
    /// Of its definition in Glue. Only a test changes it.
    pub versions: u64,
    /// Only on Iceberg.
    rows: Vec<ModelRow>,
}

#[derive(Clone)]
pub struct ModelFile {
    pub written: Instant,
    pub is_archived: bool,
    text: String,
    pub rows: Vec<ModelRow>,
}

impl ModelFile {
    pub fn new(written: Instant, rows: Vec<ModelRow>) -> ModelFile {
        ModelFile { written, is_archived: false, text: String::new(), rows }
    }

    /// Each row takes up 100 bytes.
    pub fn listed(&self, path: &str) -> ListedFile {
        ListedFile {
            path: path.into(),
            bytes: 100 * self.rows.len().max(1) as u64,
            written: self.written.timestamp(),
            tag: format!("{}{:?}", self.text, self.rows),
            is_archived: self.is_archived,
        }
    }
}

impl Default for Lake {
    fn default() -> Self {
        let (tables, files) = Default::default();
        Lake {
            now: Instant::from_utc(Moment::EPOCH),
            tables,
            files,
            probe_value: None,
            most_periods: u64::MAX,
            listing_fails: None,
            denies_batch_updates: false,
            statement_time: Duration::ZERO,
            files_written: 0,
        }
    }
}

impl Lake {
    pub fn text(&self, url: &str) -> Option<&str> {
        self.files.get(url).map(|file| file.text.as_str())
    }

    pub fn put_text(&mut self, url: &str, text: &str) {
        self.files.insert(
            url.into(),
            ModelFile { text: text.into(), ..ModelFile::new(self.now, Vec::new()) },
        );
    }

    /// Adds a file to `folder`.
    pub fn put_rows(&mut self, folder: &str, rows: Vec<ModelRow>) {
        self.files_written += 1;
        let file = ModelFile::new(self.now, rows);
        self.files.insert(format!("{folder}file{}", self.files_written), file);
    }

    pub fn files_below<'a>(
        &'a self,
        folder: &'a str,
    ) -> impl Iterator<Item = (&'a String, &'a ModelFile)> {
        self.files.range(folder.to_owned()..).take_while(move |(url, _)| url.starts_with(folder))
    }

    pub fn rows_below(&self, folder: &str) -> Vec<ModelRow> {
        let readable = self.files_below(folder).filter(|(_, file)| !file.is_archived);
        readable.flat_map(|(_, file)| file.rows.clone()).collect()
    }

    /// What a reader of the table sees, in order.
    pub fn rows(&self, name: &TableName) -> Result<Vec<ModelRow>> {
        let table = self.table(name)?;
        let in_files = table.folders().flat_map(|folder| self.rows_below(folder));
        Ok(in_files.chain(table.rows.clone()).sorted().collect())
    }

    pub fn apply(&mut self, project: &Checked, step: &Step) -> Result<()> {
        match step {
            Step::CreateDatabase { .. } | Step::RegisterFolders(_) | Step::AddFolders(..) => {}
            Step::DefineSource(source) => self.define_source(project, *source),
            Step::DropSource(source) => drop(self.tables.remove(&project[*source].declared.table)),
            Step::DefineView(view) => {
                let name = &project[*view].table;
                if self.tables.get(name).is_some_and(|it| it.catalog.kind != TableKind::View) {
                    return Err(failure(format!("{name} is a table")));
                }
                self.tables.insert(name.clone(), self.new_table(name, TableKind::View, ""));
            }
            Step::DropView(view) => drop(self.tables.remove(&project[*view].table)),
            Step::DropTable(_, table) | Step::DropExportTable(_, table) => {
                drop(self.tables.remove(table))
            }
            Step::Table(view, step) => self.apply_to_table(project, *view, step)?,
            Step::PointPartitions(..) | Step::PointAtFolder(..) => {
                unreachable!("no statement spells it whole")
            }
            Step::Export { export, periods, to } => {
                let mut rows = self.rows(&project[project[*export].view].table)?;
                rows.retain(|row| row.time.is_none_or(|time| periods.contains(time)));
                self.require_unused(to)?;
                self.tables.insert(
                    to.table.clone(),
                    self.new_table(&to.table, TableKind::Hive, &to.folder),
                );
                self.put_rows(&to.folder, rows);
            }
        }
        Ok(())
    }

    /// A CTAS or an INSERT that fails may leave files.
    pub fn fail_part_way(&mut self, project: &Checked, step: &Step) {
        let mut trial = self.clone();
        if trial.apply(project, step).is_ok() {
            (self.files, self.files_written) = (trial.files, trial.files_written);
        }
    }

    pub fn answer(&self, project: &Checked, question: &Question) -> Result<Vec<Row>> {
        let one_cell = |text: &str| vec![Some(text.to_owned())];
        Ok(match *question {
            Question::Trigger(_) | Question::LoadedThrough(_) => {
                vec![vec![self.probe_value.clone()]]
            }
            Question::AnyRow(view) => {
                self.rows(&project[view].table)?.iter().map(|_| one_cell("1")).collect()
            }
            Question::Partitions(view) => {
                let keys =
                    self.table(&project[view].table)?.partitions.iter().flat_map(BTreeMap::keys);
                keys.map(|key| key.iter().cloned().map(Some).collect()).collect()
            }
            Question::RowCount(view, ref periods) => {
                let rows = self.rows(&project[view].table)?;
                vec![one_cell(
                    &rows
                        .iter()
                        .filter(|row| row.time.is_none_or(|it| periods.contains(it)))
                        .count()
                        .to_string(),
                )]
            }
            Question::StoredKeys(view) => {
                let columns = TableLayout::of(&project[view]).unwrap().replaced_by().len();
                let keys = self
                    .rows(&project[view].table)?
                    .into_iter()
                    .map(|row| row.partition.into_iter().take(columns).collect_vec());
                keys.dedup_with_count()
                    .map(|(count, key)| {
                        key.into_iter().chain([count.to_string()]).map(Some).collect()
                    })
                    .collect()
            }
            Question::LiveFiles(view) => {
                let folders = self.table(&project[view].table)?.folders();
                folders
                    .flat_map(|folder| self.files_below(folder))
                    .map(|(url, _)| one_cell(url))
                    .collect()
            }
            Question::TablesBeside(_) => {
                self.tables.keys().map(|table| one_cell(&table.name)).collect()
            }
            Question::TimesReplaced(_, ref staged) => self.times_replaced(staged)?,
            Question::RowTimes(ref asked) => self.row_times(project, asked)?,
            Question::AnyRowIn(source, ref folders) => {
                let rows = self.rows(&project[source].declared.table)?;
                rows.iter().filter(|it| it.lies_in(folders)).map(|_| one_cell("1")).collect()
            }
            Question::Iceberg(..) => return Err(failure("no table here has snapshots".into())),
            Question::HistoryRows(..) => vec![one_cell("0")],
            Question::Violations(_) | Question::SomeViolations(..) => Vec::new(),
            Question::Differences { .. }
            | Question::LongestLived { .. }
            | Question::AnyRowDuring(..)
            | Question::UnitTest(..) => {
                return Err(failure("only SQL can answer that".into()));
            }
        })
    }

    fn apply_to_table(&mut self, project: &Checked, view: ViewId, step: &TableStep) -> Result<()> {
        let layout = &TableLayout::of(&project[view]).unwrap();
        let live = &layout.view.table;
        match step {
            TableStep::Create(place) if self.tables.contains_key(&place.table) => {}
            TableStep::Create(place) | TableStep::CreateStaging(place) => {
                self.create(layout, place)?
            }
            TableStep::AddColumns(indexes) => {
                let table = &mut self.table_mut(live)?.catalog;
                let added = columns(layout).filter(|(name, _)| {
                    indexes.iter().any(|&it| layout.view.columns[it].name == *name)
                });
                for column in added {
                    require(!table.has_column(&column.0), "the column exists")?;
                    table.columns.push(column);
                }
            }
            TableStep::Stage(reads, staging) => {
                self.require_unused(staging)?;
                self.create(layout, staging)?;
                self.insert(layout, &staging.table, self.query(project, view, reads)?)?;
            }
            TableStep::Insert(reads, table) => {
                self.insert(layout, table, self.query(project, view, reads)?)?
            }
            TableStep::CreateKeys(place) => self.create(layout, place)?,
            TableStep::InsertKeys(reads, into) => {
                let keys = self.new_keys(project, view, reads)?;
                self.insert(layout, into, keys)?
            }
            TableStep::InsertByKey(reads, staged) => {
                let (mut rows, is_replaced) =
                    (self.query(project, view, reads)?, self.is_replaced(staged)?);
                rows.retain(is_replaced);
                self.insert(layout, &staged.rows, rows)?
            }
            TableStep::MergeKeys { staged, months } => {
                let (mut rows, is_replaced) = (self.rows(&staged.rows)?, self.is_replaced(staged)?);
                rows.retain(|row| is_within(row, *months));
                self.table_mut(&staged.into)?
                    .rows
                    .retain(|row| !(is_replaced(row) && is_within(row, *months)));
                self.insert(layout, &staged.into, rows)?
            }
            TableStep::RequireEmpty(table) => {
                require(
                    self.rows_below(&self.table(table)?.catalog.location).is_empty(),
                    "the folder holds rows",
                )?;
            }
            TableStep::SwapTable { folder } => {
                self.table_mut(live)?.catalog.location.clone_from(folder)
            }
            TableStep::SwapPartition { folder, partition } => {
                let old = self
                    .partitions_mut(live)?
                    .insert(partition.clone(), partition_folder(layout, folder, partition));
                require(old.is_some(), "no such partition")?;
            }
            TableStep::AddPartitions { folder, partitions }
            | TableStep::AddStaged { folder, partitions, .. } => {
                let table =
                    if let TableStep::AddStaged { table, .. } = step { table } else { live };
                for key in partitions {
                    self.partitions_mut(table)?
                        .entry(key.clone())
                        .or_insert(partition_folder(layout, folder, key));
                }
            }
            TableStep::DropPartitions(keys) => {
                self.partitions_mut(live)?.retain(|key, _| !keys.contains(key));
            }
            TableStep::Merge { into, batch, from } => {
                let is_in_batch =
                    |row: &ModelRow| is_within(row, batch.periods().unwrap_or(Interval::ALL));
                let mut rows = match from {
                    MergeSource::Query(reads) => self.query(project, view, reads)?,
                    MergeSource::Staging(table) | MergeSource::Shadow(table) => self.rows(table)?,
                };
                rows.retain(is_in_batch);
                // A marker matches only the start of a period.
                let grain = layout.key.as_ref().map(|it| it.key.grain);
                let starts_period = |row: &ModelRow| {
                    row.time.zip(grain).is_none_or(|(time, it)| it.floor(time) == time)
                };
                self.table_mut(into)?.rows.retain(|row| !(is_in_batch(row) && starts_period(row)));
                self.insert(layout, into, rows)?;
            }
            TableStep::DeleteOutside(kept) => {
                self.table_mut(live)?.rows.retain(|row| kept.is_some_and(|it| is_within(row, it)))
            }
            TableStep::Rename { from, to } => {
                require(!self.tables.contains_key(to), "the name is taken")?;
                let table = self.table(from)?.clone();
                self.tables.remove(from);
                self.tables.insert(to.clone(), table);
            }
            TableStep::DropStaging(table) => drop(self.tables.remove(table)),
            TableStep::RegisterStaged(table)
            | TableStep::CheckValues { table, .. }
            | TableStep::Compact(table, _) => drop(self.table(table)?),
            TableStep::Audit { batch, .. } => drop(self.table(&batch.staging)?),
            TableStep::CheckZone(..)
            | TableStep::CheckHistory(_)
            | TableStep::UpdateProperties
            | TableStep::Vacuum => {}
            TableStep::KeepOneSnapshot | TableStep::KeepDefaultSnapshots => {}
        }
        Ok(())
    }

    fn query(&self, project: &Checked, view: ViewId, reads: &Reads) -> Result<Vec<ModelRow>> {
        if reads.batch.size(&project[view]) > self.most_periods {
            return Err(Error { is_too_large: true, ..failure("Query timeout".into()) });
        }
        let inputs = project[view]
            .query
            .inputs()
            .map(|input| Ok((input, self.rows(project.table_of(input))?)));
        let inputs: BTreeMap<Input, _> = inputs.collect::<Result<_>>()?;
        Ok(evaluate(project, view, reads, &|input| inputs[&input].clone()))
    }

    /// Like Athena, it converts a value to its column's type without a word.
    fn insert(
        &mut self,
        layout: &TableLayout,
        name: &TableName,
        mut rows: Vec<ModelRow>,
    ) -> Result<()> {
        let table = self.table_mut(name)?;
        require(
            columns(layout).all(|(name, _)| table.catalog.has_column(&name)),
            "a column is missing",
        )?;
        if !columns(layout).all(|column| table.catalog.columns.contains(&column)) {
            rows.iter_mut().for_each(|row| row.total += 1);
        }
        if table.catalog.kind == TableKind::Iceberg {
            table.rows.append(&mut rows);
            return Ok(());
        }
        let root = table.catalog.location.clone();
        for row in rows {
            let folder = partition_folder(layout, &root, &row.partition);
            if let Some(partitions) = &mut self.table_mut(name)?.partitions {
                partitions.insert(row.partition.clone(), folder.clone());
            }
            self.put_rows(&folder, vec![row]);
        }
        Ok(())
    }

    fn create(&mut self, layout: &TableLayout, place: &TablePlace) -> Result<()> {
        require(!self.tables.contains_key(&place.table), "the table exists")?;
        let is_hive = layout.stored.storage.kind == StorageKind::Hive;
        let kind = if is_hive { TableKind::Hive } else { TableKind::Iceberg };
        let mut table = self.new_table(&place.table, kind, &place.folder);
        table.catalog.columns = columns(layout).collect();
        if is_hive {
            table
                .catalog
                .properties
                .insert(MANAGED_PROPERTY.into(), Owner::View(&place.table.database).to_string());
            table.catalog.partition_keys =
                layout.partitions.iter().map(ToString::to_string).collect();
        }
        table.partitions = (is_hive && !layout.partitions.is_empty()).then(BTreeMap::new);
        self.tables.insert(place.table.clone(), table);
        Ok(())
    }

    /// A table that is there already keeps its columns and its mark.
    fn define_source(&mut self, project: &Checked, source: SourceId) {
        let (declared, all) = (&project[source].declared, &project[source].columns);
        let mut new = self.new_table(&declared.table, TableKind::Hive, "");
        let held = all
            .iter()
            .filter(|it| matches!(it.kind, SourceColumnKind::Stored | SourceColumnKind::Partition));
        new.catalog.columns =
            held.map(|it| (it.name.clone(), hive::type_name(&it.ty, StorageKind::Hive))).collect();
        new.catalog
            .properties
            .insert(MANAGED_PROPERTY.into(), Owner::Source(&project.settings.database).to_string());
        let table = self.tables.entry(declared.table.clone()).or_insert(new);
        table.catalog.properties.extend(source_settings(declared).unwrap());
        table.catalog.location.clone_from(&declared.files.as_ref().unwrap().location.value);
    }

    fn new_table(&self, name: &TableName, kind: TableKind, location: &str) -> ModelTable {
        let catalog = CatalogTable {
            kind,
            location: location.into(),
            columns: Vec::new(),
            created: Some(self.now.timestamp()),
            database: name.database.clone(),
            partition_keys: Vec::new(),
            properties: BTreeMap::new(),
        };
        ModelTable { catalog, partitions: None, versions: 1, rows: Vec::new() }
    }

    fn require_unused(&self, place: &TablePlace) -> Result<()> {
        require(!self.tables.contains_key(&place.table), "the table exists")?;
        require(self.files_below(&place.folder).next().is_none(), "the folder holds files")
    }

    pub(super) fn table(&self, name: &TableName) -> Result<&ModelTable> {
        self.tables.get(name).ok_or_else(|| failure(format!("no table {name}")))
    }

    pub(super) fn table_mut(&mut self, name: &TableName) -> Result<&mut ModelTable> {
        self.tables.get_mut(name).ok_or_else(|| failure(format!("no table {name}")))
    }

    pub(super) fn partitions_mut(
        &mut self,
        name: &TableName,
    ) -> Result<&mut BTreeMap<PartitionKey, String>> {
        self.table_mut(name)?
            .partitions
            .as_mut()
            .ok_or_else(|| failure(format!("{name} has no partitions")))
    }
}

impl ModelTable {
    /// Those that a Hive table reads.
    fn folders(&self) -> impl Iterator<Item = &str> {
        let is_whole = self.catalog.kind == TableKind::Hive && self.partitions.is_none();
        let of_partitions = self.partitions.iter().flat_map(BTreeMap::values);
        of_partitions.chain(is_whole.then_some(&self.catalog.location)).map(String::as_str)
    }
}

fn columns(layout: &TableLayout) -> impl Iterator<Item = (String, String)> {
    layout
        .columns
        .iter()
        .map(|it| (it.name.to_owned(), hive::type_name(&it.ty, layout.stored.storage.kind)))
}

fn is_within(row: &ModelRow, periods: Interval) -> bool {
    row.time.is_none_or(|time| periods.contains(time))
}

fn require(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(failure(otherwise.into())) }
}

fn failure(reason: String) -> Error {
    Error::new(codes::QUERY_FAILED, reason)
}
