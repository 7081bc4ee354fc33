//! What the commands that work on Athena have in common: who runs them, and how they show results.

use std::fmt::Display;

use itertools::Itertools;
use serde_json::{Value, json};

use super::args::Lock;
use crate::checked::{Checked, View};
use crate::cli::options::{RunArgs, fresh_run_id};
use crate::cli::project::{self, Loaded, ProjectArgs};
use crate::cli::select::Use;
use crate::cli::{Error, Result, console};
use crate::engine::aws::Aws;
use crate::engine::{self, Engine, ObjectStore};
use crate::plan::ViewPlan;
use crate::run::{Places, Runner};
use crate::state::RunOptions;
use crate::time::{Instant, Moment, Ranges};

/// Loads the project, and fits it to the run.
pub fn load(
    named: &ProjectArgs,
    which: &RunArgs,
    purpose: Use,
    jobs: u8,
) -> Result<(Loaded, RunOptions)> {
    let mut loaded = named.load()?;
    let options = run_options(&mut loaded, named, which, purpose, jobs)?;
    Ok((loaded, options))
}

pub fn run_options(
    loaded: &mut Loaded,
    named: &ProjectArgs,
    which: &RunArgs,
    purpose: Use,
    jobs: u8,
) -> Result<RunOptions> {
    Ok(RunOptions::new(which.request(loaded, purpose)?, jobs.into(), run_command(named)))
}

fn run_command(project: &ProjectArgs) -> String {
    let path =
        Some(project.path.to_string_lossy()).filter(|path| path != ".").map(|path| quoted(&path));
    let target = project.target().map(|name| format!("--target {}", quoted(&name)));
    let overrides = project
        .overrides
        .iter()
        .map(|(name, value)| format!("--set {}", quoted(&format!("{name}={value}"))));
    ["pipec run".to_owned()].into_iter().chain(path).chain(target).chain(overrides).join(" ")
}

/// For a POSIX shell.
fn quoted(word: &str) -> String {
    let is_plain = word.chars().all(|c| c.is_alphanumeric() || "_-./=:".contains(c));
    if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

pub fn runner(command: &str, lock: &Lock) -> Runner {
    let user = project::user().map(|user| user + "@").unwrap_or_default();
    let host = gethostname::gethostname();
    Runner {
        run_id: fresh_run_id(),
        name: format!(
            "`pipec {command}` of {user}{} (process {})",
            host.display(),
            std::process::id()
        ),
        lock_ttl: jiff::SignedDuration::from_micros(lock.ttl.longest()),
    }
}

/// Connects, and draws an error that ends the whole command.
pub fn on_aws<T>(loaded: &Loaded, work: impl FnOnce(Engine) -> engine::Result<T>) -> Result<T> {
    connected(loaded, |aws| {
        aws.stop_on_signals();
        work(aws.engine())
    })
}

/// Asks a question of the record of `project`, which is the loaded one or its production.
pub fn ask_record<T>(
    loaded: &Loaded,
    project: &Checked,
    ask: fn(&dyn ObjectStore, &Checked) -> engine::Result<T>,
) -> Result<T> {
    connected(loaded, |aws| ask(aws.engine().files, project))
}

fn connected<T>(loaded: &Loaded, work: impl FnOnce(&Aws) -> engine::Result<T>) -> Result<T> {
    let project = &loaded.checked;
    let aws =
        Places::of(project).and_then(|places| Aws::connect(&project.settings, places.results()));
    aws.and_then(|aws| work(&aws)).map_err(|error| fatal(loaded, &error))
}

/// Draws an error that ends the whole command.
pub fn fatal(loaded: &Loaded, error: &engine::Error) -> Error {
    let problems = [error.diagnostic()];
    console::draw(&loaded.files, &problems);
    project::failure(&problems)
}

/// Draws the errors, and fails if there are any.
pub fn report<'a>(loaded: &Loaded, errors: impl IntoIterator<Item = &'a engine::Error>) -> Result {
    loaded.report(errors.into_iter().map(engine::Error::diagnostic).collect())
}

pub fn print_json(document: &Value) -> Result {
    console::print(format_args!("{document:#}\n"))
}

pub fn error_json(loaded: &Loaded, error: &engine::Error) -> Value {
    let (problem, files) = (&error.problem, &loaded.files);
    json!({
        "code": problem.code.name,
        "message": problem.message,
        "help": problem.help,
        "details": problem.details,
        "query_id": error.query_id,
        "file": problem.span().map(|span| files.name(span.file)),
        "line": problem.span().map(|span| files.position(span.file, span.range().start).line),
    })
}

/// A view's periods as instants, with `null` for an open side.
pub fn ranges_json(view: &View, periods: &Ranges) -> Value {
    let instants = match view.increment() {
        Some(increment) => increment.key.clock.on_utc(periods),
        None => periods.clone(),
    };
    let side = |moment: Moment| Instant::from_utc(moment).finite().map(Instant::rfc3339);
    instants.iter().map(|it| json!({"from": side(it.start), "to": side(it.end)})).collect()
}

/// A view's periods, for people.
pub fn label(view: &View, periods: &Ranges) -> String {
    match view.increment() {
        Some(_) if periods.is_empty() => "no period".into(),
        Some(increment) if !periods.is_all() => increment.key.grain.label_all(periods),
        _ => "the whole table".into(),
    }
}

/// What a plan writes, for people.
pub fn label_of_plan(view: &View, plan: &ViewPlan) -> String {
    view.increment().map_or(plan.extent().into(), |_| label(view, &plan.window))
}

/// To the millisecond, for JSON.
pub fn seconds(time: std::time::Duration) -> f64 {
    time.as_millis() as f64 / 1e3
}

pub fn bytes(count: u64) -> impl Display {
    indicatif::DecimalBytes(count)
}

/// Prints rows in columns. Those at the indexes in `numeric` are set to the right.
pub fn print_table<const N: usize>(rows: &[[String; N]], numeric: &[usize]) -> Result {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(width);
    console::print_with(|out| {
        rows.iter().try_for_each(|row| {
            let cell = |(column, (text, width)): (usize, (&String, usize))| match numeric
                .contains(&column)
            {
                true => format!("{text:>width$}"),
                false => format!("{text:<width$}"),
            };
            writeln!(out, "{}", row.iter().zip(widths).enumerate().map(cell).join("  ").trim_end())
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_command_names_the_same_project() {
        let named = |path: &str, overrides, target: Option<&str>| {
            run_command(&ProjectArgs {
                path: path.into(),
                overrides,
                target: target.map(Into::into),
            })
        };
        assert_eq!(named(".", Vec::new(), None), "pipec run");
        let overrides = vec![("db".into(), "dev".into())];
        assert_eq!(
            named("my shop", overrides, Some("ci")),
            "pipec run 'my shop' --target ci --set db=dev"
        );
    }
}
