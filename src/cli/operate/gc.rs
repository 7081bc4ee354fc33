//! `pipec gc`.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::json;

use super::args::Gc;
use super::reporter::Reporter;
use super::shared::{self, bytes};
use crate::checked::View;
use crate::cli::console::{self, count};
use crate::cli::plan::Format;
use crate::cli::select::Use;
use crate::cli::{Result, options};
use crate::run::gc::{self, Collected, GcOptions};

pub fn run(args: &Gc) -> Result {
    let mut loaded = args.common.project.load()?;
    let selection = &args.select.apply(&mut loaded, Use::Inspect, options::now())?;
    let project = &loaded.checked;
    let runner = shared::runner("gc", &args.lock);
    let options = GcOptions {
        selection,
        older_than: args.older_than,
        purges: args.purge,
        deleting_as: args.delete.then_some(&runner),
        jobs: args.jobs.count.into(),
    };
    let reporter = Reporter::new(&loaded, !args.delete);
    let found =
        shared::on_aws(&loaded, |engine| gc::collect(engine, project, &options, &reporter))?;
    match args.common.format {
        Format::Text => {
            let collected =
                found.iter().filter_map(|(view, it)| Some((&project[*view], it.as_ref().ok()?)));
            console::print_with(|out| write_text(out, &collected.collect_vec(), args.delete))?;
        }
        Format::Json => {
            let views = found.iter().map(|(view, found)| {
                let Collected { folders, tables, vacuums, versions } =
                    found.clone().unwrap_or_default();
                let folders = folders
                    .iter()
                    .map(|it| json!({"url": it.url, "files": it.files, "bytes": it.bytes}));
                json!({
                    "name": project[*view].name.value,
                    "folders": folders.collect_vec(),
                    "tables": tables.iter().map(|table| &table.name).collect_vec(),
                    "vacuum": vacuums,
                    "table_versions": versions,
                    "error": found.as_ref().err().map(|error| shared::error_json(&loaded, error)),
                })
            });
            shared::print_json(&json!({"deleted": args.delete, "views": views.collect_vec()}))?;
        }
    }
    shared::report(&loaded, found.iter().filter_map(|(_, found)| found.as_ref().err()))
}

fn write_text(out: &mut dyn Write, views: &[(&View, &Collected)], deleted: bool) -> io::Result<()> {
    for (view, Collected { folders, tables, vacuums, versions }) in views {
        let name = &view.name.value;
        for folder in folders {
            let files = count(folder.files, "superseded file");
            writeln!(out, "{name}: {files} in {} ({})", folder.url, bytes(folder.bytes))?;
        }
        for table in tables {
            writeln!(out, "{name}: staging table {table}")?;
        }
        if *versions > 0 {
            writeln!(out, "{name}: {} of its table in Glue", count(*versions, "old version"))?;
        }
        if *vacuums {
            writeln!(out, "{name}: {}", if deleted { "vacuumed" } else { "to be vacuumed" })?;
        }
    }
    let folders = || views.iter().flat_map(|(_, collected)| &collected.folders);
    let files = count(folders().map(|folder| folder.files).sum(), "file");
    let size = bytes(folders().map(|folder| folder.bytes).sum());
    let tables =
        count(views.iter().map(|(_, collected)| collected.tables.len()).sum(), "staging table");
    let verb = if deleted { "removed" } else { "`--delete` would remove" };
    writeln!(out, "{verb} {files} ({size}) and {tables}")
}
