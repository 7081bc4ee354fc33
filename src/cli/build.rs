//! `pipec build`.

use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;

use super::build_folder::{BuildFolder, MANIFEST};
use super::console::{self, count};
use super::options::{self, AssumedArgs, RunArgs};
use super::project::ProjectArgs;
use super::{Error, Result};
use crate::checked::Checked;
use crate::diagnostic::Diagnostic;
use crate::emit::{self, Manifest, Script, WriteScript};
use crate::plan::{self, ViewPlan};

const EXAMPLES: &str = "\
Examples:
  pipec build
  pipec build shop --target dev --out /tmp/dev
  pipec build --at 2025-03-01T09:00 --last-run 2025-02-27T09:00 --run-id r1
  pipec build --from 2025-01-01 --to 2025-02-01 --select daily_sales+";

/// Write a project's SQL
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,

    /// The folder to write [default: build/ in the project, or build/targets/NAME/]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    #[command(flatten)]
    run: RunArgs,

    #[command(flatten)]
    assumed: AssumedArgs,
}

pub fn run(args: &Args) -> Result {
    let mut loaded = args.project.load()?;
    let request = options::request(&mut loaded, &args.run, &args.assumed)?;
    let project = &loaded.checked;
    let mut problems = emit::caveats(project, request.cutoff);
    let (definitions, plans) = rayon::join(
        || emit::ddl_scripts(project),
        || {
            let mut plans = plan::first_builds(project, &request, &mut problems);
            plans.extend(plan::increments(project, &request, &mut problems));
            plans
        },
    );
    let definitions = definitions.map_err(|problem| problems.push(problem)).unwrap_or_default();
    let templates = templates(project, &mut problems);
    if problems.iter().any(Diagnostic::is_error) {
        return loaded.report(problems);
    }

    let out =
        args.out.clone().unwrap_or_else(|| args.project.folder().join(default_folder(project)));
    let folder = BuildFolder::open(&out)?;
    let mut paths: Vec<_> = definitions.iter().map(|it| it.path.clone()).collect();
    paths.extend(plans.iter().map(|plan| WriteScript::path(project, plan)));
    let mut written = count(paths.len(), "script");
    if !templates.is_empty() {
        written += &format!(" and {}", count(templates.len(), "template"));
    }
    paths.extend(templates.iter().map(|it| it.path.clone()));

    // These go side by side, since a folder takes one new file at a time.
    let run_id = args.assumed.run_id();
    let (manifest, (defined, found)) = rayon::join(
        || serde_json::to_string_pretty(&Manifest::new(project, &paths)),
        || {
            rayon::join(
                || stage_all(&folder, definitions),
                || stage_writes(&folder, project, &plans, &run_id),
            )
        },
    );
    defined?;
    problems.extend(found?);
    loaded.report(problems)?;

    stage_all(&folder, templates)?;
    let manifest =
        manifest.map_err(|cause| Error::Failed(format!("cannot write {MANIFEST}: {cause}")))?;
    folder.stage(MANIFEST, [manifest, "\n".into()])?;
    folder.commit(&paths)?;
    console::note(format_args!("Wrote {written} to `{}`", out.display()));
    loaded.leak();
    Ok(())
}

/// A target's scripts never take the place of production's.
fn default_folder(project: &Checked) -> PathBuf {
    let below = project.target.iter().flat_map(|it| ["targets", &it.declared.name]);
    ["build"].into_iter().chain(below).collect()
}

fn templates(project: &Checked, problems: &mut Vec<Diagnostic>) -> Vec<Script> {
    let templates = project.datasets.iter().map(|it| emit::quicksight::template(project, it));
    templates.filter_map(|it| it.map_err(|problem| problems.push(problem)).ok()).collect()
}

fn stage_all(folder: &BuildFolder, scripts: Vec<Script>) -> Result {
    scripts.into_iter().try_for_each(|Script { path, text }| folder.stage(&path, [text]))
}

/// Stages the script of each plan, none of which is ever whole in memory. Returns their problems.
fn stage_writes(
    folder: &BuildFolder,
    project: &Checked,
    plans: &[ViewPlan],
    run_id: &str,
) -> Result<Vec<Diagnostic>> {
    let stage = |plan| {
        let script = WriteScript::new(project, plan, run_id);
        let path = WriteScript::path(project, plan);
        match script.parts().process_results(|parts| folder.stage(&path, parts)) {
            Ok(staged) => staged.map(|()| script.warning()),
            Err(problem) => Ok(Some(problem)),
        }
    };
    let staged: Vec<_> = plans.par_iter().map(stage).collect();
    staged.into_iter().flatten_ok().collect()
}
