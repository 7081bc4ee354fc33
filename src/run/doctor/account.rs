//! The checks that need no table of the trial's: rights, S3's behaviour, types and time zones.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Check, Doctor, REPORT, prefixed, require};
use crate::checked::{Checked, Input, Source, SourceId, ViewId};
use crate::emit;
use crate::engine::Result;
use crate::model::TableName;
use crate::plan::steps::{Step, TableStep};
use crate::plan::{self, RunRequest, Selection};
use crate::run::job::refuse_enforced_location;
use crate::run::session::require_engine;
use crate::run::{Places, scheduler};
use crate::time::{Clock, InstantRange};

/// How many sources are looked up at once.
const LOOKUPS: usize = 8;

/// What the type checker and the filters take Athena to say, where engines differ.
const ASSUMED: [(&str, &str); 7] = [
    ("current_timezone()", "UTC"),
    ("typeof(1.5)", "double"),
    ("typeof(7 / 2)", "integer"),
    ("typeof(sum(1))", "bigint"),
    ("typeof(DATE '2024-01-01' + INTERVAL '1' DAY)", "date"),
    ("date_trunc('week', DATE '2024-01-07')", "2024-01-01"),
    ("CAST(TIMESTAMP '2024-01-01 23:59:59.9996' AS timestamp(3))", "2024-01-02 00:00:00.000"),
];

impl Doctor<'_> {
    pub(super) fn check_workgroup(&self) -> bool {
        let result = self.engine.queries.workgroup().and_then(|workgroup| {
            require_engine(&workgroup)?;
            refuse_enforced_location(self.real, &Selection::all(self.real), &workgroup)
        });
        let remedy = "name a `workgroup` of this region in the `project` block";
        self.report(Check::new("workgroup", "the credentials and the workgroup", remedy, result))
    }

    pub(super) fn check_files(&self) -> bool {
        let remedy = "the lock and the record need them; use a general purpose bucket of S3 itself";
        let writes =
            Check::new("conditional-writes", "S3's conditional writes", remedy, self.write_twice());
        let remedy = "set `watch: no` on each source, and do not run `pipec gc --delete`";
        self.report(writes)
            && self.report(Check::new("listing", "S3's listing", remedy, self.list()))
    }

    pub(super) fn check_database(&self) -> bool {
        let name = self.scratch.database.clone();
        let step = Step::CreateDatabase { name, needed_by: Input::Source(SourceId(0)) };
        let result = self.carry_out(&self.scratch.project, &step);
        self.report(Check::new("database", "creating a scratch database", REPORT, result))
    }

    /// Returns whether any query works.
    pub(super) fn check_queries(&self) -> bool {
        let title = "starting, reading and cancelling a query";
        if !self.report(Check::new("queries", title, REPORT, self.select_and_cancel())) {
            return false;
        }
        self.report(Check::new("types", "Athena's types and clock", REPORT, self.compare_types()));
        for (view, clock, during) in self.zones() {
            let title = format!("Athena's rules for {clock}");
            let remedy =
                "write the offset that is in force in place of the zone's name, as in '-07:00'";
            let step = Step::Table(view, TableStep::CheckZone(clock, during));
            self.report(Check::new("zone", title, remedy, self.carry_out(self.real, &step)));
        }
        let remedy = "correct the source's `sql_table_name`, or give it a `location`";
        let title = "looking up the project's sources, tables and record";
        self.report(Check::new("project", title, remedy, self.look_up_project()));
        let remedy = "correct that source's format, SerDe or partitions";
        self.report(Check::new(
            "source-tables",
            "the DDL of its sources",
            remedy,
            self.define_sources(),
        ));
        true
    }

    fn write_twice(&self) -> Result<()> {
        let url = format!("{}conditional/object", self.scratch.folder);
        let put = |body: &str, tag| self.engine.files.put_if(&url, body.as_bytes(), tag);
        let first = put("first", None)?;
        require(first.is_some(), "a new object was refused")?;
        require(put("second", None)?.is_none(), "an object was replaced despite If-None-Match")?;
        require(put("third", first.as_deref())?.is_some(), "an object's own ETag was refused")?;
        require(
            put("fourth", first.as_deref())?.is_none(),
            "an object was replaced despite If-Match",
        )
    }

    fn list(&self) -> Result<()> {
        let (files, folder) = (self.engine.files, format!("{}listed/", self.scratch.folder));
        let names = ["a=1 2/x", "a=2%3A/y"];
        for name in names.iter().rev() {
            files.put_if(&format!("{folder}{name}"), name.as_bytes(), None)?;
        }
        let listed = files.list(&folder)?;
        let found = listed.iter().map(|it| (it.path.as_str(), it.bytes as usize));
        let is_whole = found.eq(names.map(|name| (name, name.len())));
        require(
            is_whole,
            "files that were just written are not listed, in order and with their sizes",
        )?;
        require(listed.iter().map(|it| &it.tag).all_unique(), "two different files have one ETag")?;
        require(files.folders(&folder)? == ["a=1 2", "a=2%3A"], "folders are not listed by name")
    }

    /// Cancelling a query that has ended does nothing, and needs the same right.
    fn select_and_cancel(&self) -> Result<()> {
        let (id, rows) = self.select("SELECT 7".into())?;
        require(rows == [[Some("7".into())]], format!("`SELECT 7` gave {rows:?}"))?;
        self.engine.queries.cancel(&id)
    }

    fn compare_types(&self) -> Result<()> {
        let texts = ASSUMED.iter().map(|(sql, _)| format!("CAST({sql} AS varchar)")).join(", ");
        let (_, rows) = self.select(format!("SELECT {texts}"))?;
        let mut cells = rows.into_iter().flatten();
        ASSUMED.iter().try_for_each(|(sql, assumed)| {
            let found = cells.next().flatten().unwrap_or("NULL".into());
            require(
                found == *assumed,
                format!("`{sql}` is {found}, and pipec takes it for {assumed}"),
            )
        })
    }

    /// Each zone that a view converts by, and all the time in which a first build would need it.
    fn zones(&self) -> Vec<(ViewId, Clock, InstantRange)> {
        let (cutoff, selection) = (self.engine.timer.now(), Selection::all(self.real));
        let request = RunRequest { cutoff, last_run: None, backfill: None, selection };
        let mut zones = BTreeMap::new();
        for plan in plan::first_builds(self.real, &request, &mut Vec::new()) {
            for (clock, during) in plan.zones(self.real) {
                let (.., all) =
                    zones.entry(clock.to_string()).or_insert((plan.view, clock, during));
                *all = all.hull(during);
            }
        }
        zones.into_values().collect()
    }

    /// Only reads, and no file. S3 says that a key is missing only to those who may list and read.
    fn look_up_project(&self) -> Result<()> {
        let (catalog, files) = (self.engine.catalog, self.engine.files);
        files.get(&Places::of(self.real)?.lock())?;
        self.real.views.iter().take(1).try_for_each(|view| catalog.table(&view.table).map(drop))?;
        let look_up = |Source { declared, .. }: &Source| {
            let (own, table) = (declared.files.as_ref(), catalog.table(&declared.table)?);
            require(
                own.is_some() || table.is_some(),
                format!("there is no table {}", declared.table),
            )?;
            let folder = own.map(|it| it.location.value.clone()).filter(|_| declared.watch);
            folder.map_or(Ok(()), |it| files.get(&format!("{it}.pipec-doctor")).map(drop))
        };
        scheduler::each(&self.real.sources, LOOKUPS, look_up).into_iter().collect()
    }

    /// One source of each format, as an empty table of the scratch database.
    fn define_sources(&self) -> Result<()> {
        let mut moved = self.real.clone();
        let defined = moved.sources.iter_mut().enumerate().filter_map(|(index, source)| {
            let (declared, name) = (&mut source.declared, format!("source_{index}"));
            let (files, folder) =
                (declared.files.as_mut()?, format!("{}{name}/", self.scratch.folder));
            files.template =
                files.template.take().map(|it| it.replacen(&*files.location, &folder, 1));
            (files.location.value, declared.table) =
                (folder, TableName::new(&self.scratch.database, name));
            let kind = (
                files.format as u8,
                files.serde.clone(),
                files.projection,
                declared.partitions.len(),
            );
            Some((SourceId(index), kind))
        });
        let defined = defined.unique_by(|(_, kind)| kind.clone()).map(|(id, _)| id).collect_vec();
        let define = |&source: &SourceId| {
            let name = format!("`{}`", moved[source].declared.name.value);
            self.carry_out(&moved, &Step::DefineSource(source)).map_err(|it| prefixed(&name, it))
        };
        scheduler::each(&defined, LOOKUPS, define).into_iter().collect()
    }

    fn carry_out(&self, project: &Checked, step: &Step) -> Result<()> {
        emit::spell(project, step)?.iter().try_for_each(|it| self.execute(it).map(drop))
    }
}
