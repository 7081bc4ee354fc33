//! `pipec import`.

#[cfg(feature = "aws")]
mod database;
mod dbt;
mod script;

use std::path::PathBuf;

use super::console::{self, count};
use super::project::failure;
use super::{Error, Result};
use crate::diagnostic::{Diagnostic, Files};
use crate::import::Import;

const EXAMPLES: &str = "\
Examples:
  pipec import tables.sql > sources.pipe
  pbpaste | pipec import
  pipec import --database raw > raw.pipe
  pipec import --dbt ../dbt --location s3://example-lake/ --start 2024-01-01";

/// Turn DDL or a catalog's tables into sources, or a dbt project into a project
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("origin").args(["database", "dbt"]))]
pub struct Args {
    /// Files of SQL; `-` is standard input
    #[arg(value_name = "FILE", default_value = script::STANDARD_INPUT, conflicts_with = "origin")]
    paths: Vec<PathBuf>,

    /// Only this table or model (repeatable); with --dbt also NAME+, +NAME, tag:NAME and path:FOLDER
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "origin")]
    select: Vec<String>,

    /// The Athena workgroup of the samples, or of the new project
    #[arg(long, value_name = "NAME", requires = "origin")]
    workgroup: Option<String>,

    /// Print a source for each table of this database
    #[arg(long, value_name = "NAME", help_heading = "From a catalog")]
    database: Option<String>,

    /// Run no query; otherwise one for each table reads a few of its files, to propose `tracks` and `late`
    #[arg(long, requires = "database", conflicts_with = "dbt", help_heading = "From a catalog")]
    no_sample: bool,

    /// Write a project from the manifest.json and catalog.json in this folder, or in its target/
    #[arg(long, value_name = "DIR", help_heading = "From dbt")]
    dbt: Option<PathBuf>,

    #[command(flatten)]
    project: dbt::Args,
}

pub fn run(args: &Args) -> Result {
    match (&args.database, &args.dbt) {
        #[cfg(feature = "aws")]
        (Some(name), _) => database::run(name, args),
        #[cfg(not(feature = "aws"))]
        (Some(_), _) => Err(without_aws("import --database")),
        (_, Some(folder)) => dbt::run(folder, args),
        (None, None) => script::run(&args.paths),
    }
}

#[cfg(not(feature = "aws"))]
pub fn without_aws(command: &str) -> Error {
    super::without_aws(&format!(
        "`{command}` needs the AWS SDK, which was left out of this build of pipec"
    ))
}

/// `none` is the failure if there is no source.
fn print(files: &Files, import: &Import, none: &str) -> Result {
    console::print(&import.text)?;
    console::draw(files, &import.problems);
    if import.sources > 0 {
        console::note(format_args!("Imported {}", count(import.sources, "table")));
    }
    if import.problems.iter().any(Diagnostic::is_error) {
        Err(failure(&import.problems))
    } else if import.sources == 0 {
        Err(Error::Failed(none.into()))
    } else {
        Ok(())
    }
}
