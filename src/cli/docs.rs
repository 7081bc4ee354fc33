//! `pipec docs`.

use std::path::PathBuf;

use super::build_folder::replace_file;
use super::console::{self, count};
use super::options::RunArgs;
use super::project::{Loaded, ProjectArgs};
use super::{Error, Result};
use crate::run::status::Status;
use crate::site::Site;

const PAGE: &str = "index.html";

const EXAMPLES: &str = "\
Examples:
  pipec docs
  pipec docs shop --out /tmp/shop-docs
  pipec docs shop --status";

/// Write a site about the project's tables, which opens from a file
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,

    /// The folder to write index.html in [default: build/docs/ in the project]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Add a calendar of each view's periods, from the record in S3
    #[arg(long)]
    status: bool,

    /// The cut-off of the run whose SQL is shown, and of the status [default: now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
}

pub fn run(args: &Args) -> Result {
    let mut loaded = args.project.load()?;
    let which = RunArgs { at: args.at.clone(), ..RunArgs::default() };
    let cutoff = which.cutoff(&loaded.checked.settings.clock)?;
    let status = args.status.then(|| status(&mut loaded, &args.project, &which)).transpose()?;
    let project = &loaded.checked;
    let site = Site::new(project, &loaded.files, args.project.folder(), cutoff, status.as_ref());
    let page =
        site.page().map_err(|cause| Error::Failed(format!("cannot write {PAGE}: {cause}")))?;

    let out = args.out.clone().unwrap_or_else(|| args.project.folder().join("build").join("docs"));
    replace_file(&out, PAGE, &page)?;
    let tables = count(site.table_count(), "table");
    console::note(format_args!("Wrote the site of {tables} to `{}`", out.join(PAGE).display()));
    Ok(())
}

#[cfg(feature = "aws")]
fn status(loaded: &mut Loaded, named: &ProjectArgs, which: &RunArgs) -> Result<Status> {
    use super::operate::shared;

    let options = shared::run_options(loaded, named, which, super::select::Use::Inspect, 1)?;
    shared::on_aws(loaded, |engine| crate::run::status::status(engine, &loaded.checked, &options))
}

#[cfg(not(feature = "aws"))]
fn status(_: &mut Loaded, _: &ProjectArgs, _: &RunArgs) -> Result<Status> {
    Err(super::without_aws(
        "`--status` reads the record in S3, and this build of pipec has no AWS SDK",
    ))
}
