//! `pipec doctor`.

use std::sync::Mutex;
use std::time::Instant;

use itertools::Itertools;
use serde_json::{Value, json};

use super::args::Doctor;
use super::shared;
use crate::checked::Checked;
use crate::cli::console::{self, count};
use crate::cli::options::fresh_run_id;
use crate::cli::plan::Format;
use crate::cli::{Error, Result};
use crate::engine::aws::Aws;
use crate::engine::{self, locked};
use crate::run::Places;
use crate::run::doctor::{self, Check, Finding, Listener, Scratch, Verdict, redact};

struct Lines {
    format: Format,
    checks: Mutex<Vec<Check>>,
}

impl Listener for Lines {
    /// A closed pipe must not keep the clean-up from running.
    fn checked(&self, check: Check) {
        if matches!(self.format, Format::Text) {
            drop(console::print(line(&check)));
        }
        locked(&self.checks).push(check);
    }

    fn began(&self, stage: &str) {
        console::note(format_args!("Trying {stage}…"));
    }
}

pub fn run(args: &Doctor) -> Result {
    let loaded = args.common.project.load()?;
    let (project, started) = (&loaded.checked, Instant::now());
    let lines = Lines { format: args.common.format, checks: Mutex::default() };
    let is_whole = examine(project, &lines).unwrap_or_else(|error| {
        lines.checked(Check::new(
            "set-up",
            "the project's and the AWS SDK's settings",
            "",
            Err(error),
        ));
        false
    });
    let checks = locked(&lines.checks);
    if matches!(args.common.format, Format::Json) {
        shared::print_json(&json!({
            "pipec": env!("CARGO_PKG_VERSION"),
            "system": std::env::consts::OS,
            "complete": is_whole,
            "seconds": started.elapsed().as_secs(),
            "checks": checks.iter().map(|it| check_json(project, it)).collect_vec(),
        }))?;
    }
    match (checks.iter().filter(|it| it.has_failed()).count(), is_whole) {
        (0, true) => {
            console::note(format_args!("No check failed, in {} s", started.elapsed().as_secs()));
            Ok(())
        }
        (0, false) => Err(Error::Failed("it was interrupted before every check was made".into())),
        (failed, true) => Err(Error::Failed(format!("{} failed", count(failed, "check")))),
        (failed, false) => Err(Error::Failed(format!(
            "{} failed, and the rest could not be made",
            count(failed, "check")
        ))),
    }
}

fn examine(project: &Checked, lines: &Lines) -> engine::Result<bool> {
    let scratch = Scratch::new(project, &fresh_run_id())?;
    let settings = &scratch.project.settings;
    let aws = Aws::connect(settings, Places::of(&scratch.project)?.results())?;
    aws.stop_on_signals();
    console::note(format_args!(
        "Working in the database {} and {}",
        scratch.database, scratch.folder
    ));
    Ok(doctor::examine(aws.engine(), project, &scratch, lines))
}

fn line(check: &Check) -> String {
    let (word, finding) = status(check);
    let details = finding.map(|Finding { error, remedy }| {
        textwrap::indent(
            &format!("{}\nhelp: {remedy}\n", error.diagnostic().message),
            &" ".repeat(9),
        )
    });
    format!("{word:<8} {}\n{}", check.title, details.unwrap_or_default())
}

fn check_json(project: &Checked, check: &Check) -> Value {
    let (word, finding) = status(check);
    json!({
        "id": check.id,
        "title": check.title,
        "status": word,
        "code": finding.map(|it| it.error.problem.code.name),
        "message": finding.map(|it| redact(project, &it.error.problem.message)),
        "remedy": finding.map(|it| redact(project, &it.remedy)),
    })
}

fn status(check: &Check) -> (&'static str, Option<&Finding>) {
    match &check.verdict {
        Verdict::Passed => ("ok", None),
        Verdict::Warning(finding) => ("warning", Some(finding)),
        Verdict::Failed(finding) => ("failed", Some(finding)),
    }
}
