//! `pipec import --database`.

use bytesize::ByteSize;

use super::Args;
use crate::cli::project::failure;
use crate::cli::{Error, Result, console};
use crate::diagnostic::{Files, did_you_mean};
use crate::engine::aws::Aws;
use crate::engine::{self, ListedTable};
use crate::import::catalog::{self, Request, SAMPLE_BYTES};
use crate::model::Settings;

pub fn run(database: &str, args: &Args) -> Result {
    let database = database.to_lowercase();
    let workgroup = args.workgroup.clone();
    let settings = Settings { database: database.clone(), workgroup, ..Settings::default() };
    // With no project there is no folder for results, so the workgroup must have one.
    let aws = Aws::connect(&settings, String::new()).map_err(drawn)?;
    aws.stop_on_signals();
    let tables = selected(aws.tables(&database).map_err(drawn)?, &args.select)?;
    if !args.no_sample {
        console::note(format_args!(
            "Sampling each table that has a time: one query, over at most {} of its files \
             (`--no-sample` skips this)",
            ByteSize(SAMPLE_BYTES).display().si()
        ));
    }
    let (samples, takes_views) = (!args.no_sample, !args.select.is_empty());
    let request = Request { database: &database, samples, takes_views };
    let (files, import) = catalog::import(aws.engine(), &tables, &request).map_err(drawn)?;
    super::print(&files, &import, &format!("found no table to import in `{database}`"))
}

fn selected(mut tables: Vec<ListedTable>, names: &[String]) -> Result<Vec<ListedTable>> {
    let has = |table: &ListedTable, name: &String| table.name.eq_ignore_ascii_case(name);
    if let Some(name) = names.iter().find(|name| !tables.iter().any(|table| has(table, name))) {
        let hint = did_you_mean(name, tables.iter().map(|table| table.name.as_str()));
        return Err(Error::Usage(format!("the database has no table `{name}`{hint}")));
    }
    tables.retain(|table| names.is_empty() || names.iter().any(|name| has(table, name)));
    tables.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(tables)
}

fn drawn(error: engine::Error) -> Error {
    let problems = [error.diagnostic()];
    console::draw(&Files::default(), &problems);
    failure(&problems)
}
