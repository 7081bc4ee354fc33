//! `pipec import --dbt`.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::cli::console::{self, count};
use crate::cli::project::failure;
use crate::cli::{Error, Result, sources};
use crate::diagnostic::{Diagnostic, Files};
use crate::import::dbt::artifacts::{Manifest, RunResults};
use crate::import::dbt::{self, Failure, Input, Output};
use crate::time::{Clock, Moment};
use crate::{compile, input};

const MAX_ARTIFACT_BYTES: u64 = 256 << 20;

#[derive(Debug, clap::Args)]
#[group(id = "new_project", multiple = true, requires = "dbt", conflicts_with = "database")]
#[command(next_help_heading = "From dbt")]
pub struct Args {
    /// The project's folder, whose blocks are kept and used [default: .]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// The s3:// folder for the project's tables
    #[arg(long, value_name = "URL")]
    location: Option<String>,

    /// The first period of each incremental model that has no `begin`; earlier rows are not stored
    #[arg(long, value_name = "DATE", value_parser = date)]
    start: Option<String>,
}

fn date(text: &str) -> std::result::Result<String, String> {
    Moment::parse(text, &Clock::utc()).map(|_| text.into())
}

pub fn run(folder: &Path, args: &super::Args) -> Result {
    let out = args.project.out.as_deref().unwrap_or(Path::new(""));
    let (project, target) = folders(folder)?;
    let manifest: Manifest = read(&target.join("manifest.json"), "dbt compile")?;
    if let Some(adapter) = manifest.metadata.adapter_type.as_ref().filter(|&it| it != "athena") {
        let message = format!("the manifest is for `{adapter}`, and pipec reads only Athena's SQL");
        return Err(Error::Failed(message));
    }
    let catalog = read(&target.join("catalog.json"), "dbt docs generate")?;
    let results = read::<RunResults>(&target.join("run_results.json"), "");
    let was_full_refresh = results.is_ok_and(|it| it.is_full_refresh_of(&manifest));
    let input =
        Input { manifest, catalog, was_full_refresh, folder: &project, select: &args.select };
    let output = Output {
        folder: out,
        files: existing(out)?,
        location: args.project.location.as_deref(),
        workgroup: args.workgroup.as_deref(),
        start: args.project.start.as_deref(),
    };
    let imported = dbt::import(&input, output).map_err(|failed| match failed {
        Failure::Selection(message) => Error::Usage(message),
        Failure::Project(files, problems) => refuse(&files, &problems),
    })?;
    write(out, &imported.files)?;

    console::draw(&imported.models, &imported.problems);
    console::note(format_args!(
        "Wrote {}: {} moved, and {} left to dbt; `pipec check` has {}",
        count(imported.files.len(), "file"),
        count(imported.moved, "model"),
        imported.staying,
        count(imported.warnings, "warning"),
    ));
    if imported.problems.iter().any(Diagnostic::is_error) {
        Err(failure(&imported.problems))
    } else {
        Ok(())
    }
}

/// That of dbt's project, and that of its manifest.
fn folders(named: &Path) -> Result<(PathBuf, PathBuf)> {
    if !named.is_dir() {
        let message =
            format!("`{}` is not a folder; name dbt's project, or its `target`", named.display());
        Err(Error::Usage(message))
    } else if !named.join("manifest.json").exists() {
        Ok((named.into(), named.join("target")))
    } else if named.join("dbt_project.yml").exists() {
        Ok((named.into(), named.into()))
    } else {
        Ok((named.join(".."), named.into()))
    }
}

/// `command` is the one of dbt's that writes the file.
fn read<T: DeserializeOwned>(path: &Path, command: &str) -> Result<T> {
    let name = path.display();
    let Some(found) = path.metadata().ok().filter(|it| it.is_file()) else {
        return Err(Error::Usage(format!("there is no file `{name}`; `{command}` writes it")));
    };
    if found.len() > MAX_ARTIFACT_BYTES {
        return Err(Error::Failed(format!(
            "`{name}` is larger than {} MiB; have dbt compile a part of the project, with `--select`",
            MAX_ARTIFACT_BYTES >> 20
        )));
    }
    let bytes = fs::read(path).map_err(Error::io("read", path))?;
    serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes))
        .map_err(|cause| Error::Failed(format!("`{name}` is not what `{command}` writes: {cause}")))
}

fn existing(out: &Path) -> Result<Files> {
    let folder = if out.as_os_str().is_empty() { Path::new(".") } else { out };
    let paths = if folder.exists() { sources::below(folder)? } else { Vec::new() };
    let mut unreadable = Vec::new();
    let mut files = sources::read(&paths, &mut unreadable)?;
    let trees = compile::parse(&files, &mut Vec::new());
    input::add_data(&mut files, &trees);
    if unreadable.is_empty() { Ok(files) } else { Err(refuse(&files, &unreadable)) }
}

fn refuse(files: &Files, problems: &[Diagnostic]) -> Error {
    console::draw(files, problems);
    console::note("Nothing was written, since the project would have these errors");
    failure(problems)
}

/// Writes nothing if a file is in the way. One that has the very same text is no obstacle.
fn write(out: &Path, files: &[(String, String)]) -> Result {
    let files = files.iter().map(|(path, text)| (out.join(path), text));
    let is_there = |path: &Path, text: &str| {
        path.metadata().is_ok_and(|it| it.is_file() && it.len() == text.len() as u64)
            && fs::read(path).is_ok_and(|bytes| bytes == text.as_bytes())
    };
    let new: Vec<_> = files.filter(|(path, text)| !is_there(path, text)).collect();
    if let Some((path, _)) = new.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::Failed(format!(
            "`{}` exists, so nothing was written; move it away, or name another folder with `--out`",
            path.display()
        )));
    }
    new.iter().try_for_each(|(path, text)| {
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let written = made.and_then(|()| File::create_new(path)?.write_all(text.as_bytes()));
        written.map_err(Error::io("create", path))
    })
}
