//! `pipec test`.

use itertools::Itertools;
use serde_json::{Value, json};

use super::args;
use super::reporter::Reporter;
use super::{junit, shared};
use crate::checked::{Checked, Input, Test, TestKind};
use crate::cli::console::{self, count};
use crate::cli::options;
use crate::cli::plan::Format;
use crate::cli::project::Loaded;
use crate::cli::select::{SelectArgs, Use};
use crate::cli::{Error, Result};
use crate::engine::trino::Trino;
use crate::plan::Selection;
use crate::run::testing::{self, TestOutcome, TestReport};

pub fn run(args: &args::Test) -> Result {
    let mut loaded = args.common.project.load()?;
    let (tests, jobs) = (selected(&loaded, &args.select)?, args.jobs.count.into());
    let reports = match &args.trino {
        _ if tests.is_empty() => Vec::new(),
        Some(url) => {
            let trino = Trino::connect(url).map_err(|error| shared::fatal(&loaded, &error))?;
            testing::on_trino(&|sql, limit| trino.select(sql, limit), &loaded.checked, &tests, jobs)
        }
        None => {
            // An audit reads from production what the target defers.
            SelectArgs::default().apply(&mut loaded, Use::Inspect, options::now())?;
            let reporter = Reporter::new(&loaded, true);
            shared::on_aws(&loaded, |engine| {
                testing::on_athena(engine, &loaded.checked, &tests, jobs, &reporter)
            })?
        }
    };
    let shown = match args.common.format {
        Format::Text => print_text(&loaded.checked, &reports),
        Format::Json => shared::print_json(&json!({
            "tests": reports.iter().map(|it| report_json(&loaded, it)).collect_vec(),
        })),
    };
    let problems = reports.iter().filter_map(|it| it.outcome.error()).map(|it| it.diagnostic());
    console::draw(&loaded.files, &problems.collect_vec());
    if let Some(path) = &args.junit {
        junit::write(path, &loaded, &reports)?;
    }
    match reports.iter().filter(|it| matches!(it.outcome.word(), "failed" | "error")).count() {
        0 => shown,
        failed => Err(Error::Failed(format!("{} failed", count(failed, "test")))),
    }
}

/// Indexes of the project's tests. A source's audits scan all of it, so a view does not select them.
fn selected(loaded: &Loaded, flags: &SelectArgs) -> Result<Vec<usize>> {
    let project = &loaded.checked;
    let names = |pattern: &str, test: &Test| {
        let is = |name: &str| name.eq_ignore_ascii_case(pattern.trim());
        matches!(test.kind, TestKind::Unit(_)) && is(test.name())
            || is(project.name_of(test.subject))
    };
    let is_view =
        |pattern: &str| project.views.iter().any(|it| it.name.eq_ignore_ascii_case(pattern.trim()));
    let of_views = |patterns: &[String]| {
        let is_direct =
            |it: &&String| !is_view(it) && project.tests.iter().any(|test| names(it, test));
        patterns.iter().filter(|it| !is_direct(it)).cloned().collect_vec()
    };
    let is_everything = flags.select.is_empty() && !flags.changed;
    let wanted =
        SelectArgs { select: of_views(&flags.select), exclude: Vec::new(), changed: flags.changed };
    let wanted = match wanted.select.is_empty() && !flags.changed {
        true => Selection::of(project, []),
        false => wanted.selection(loaded)?,
    };
    let unwanted = Selection::matching(project, &of_views(&flags.exclude), "--exclude")
        .map_err(Error::Usage)?;
    let has = |patterns: &[String], selection: &Selection, test: &Test| {
        patterns.iter().any(|it| names(it, test))
            || match test.subject {
                Input::View(view) => selection.contains(view),
                source => selection.names(source),
            }
    };
    let is_selected = |test: &Test| {
        // The record does not say which tests are new, and a unit test costs next to nothing.
        let may_be_new = flags.changed && matches!(test.kind, TestKind::Unit(_));
        (is_everything || may_be_new || has(&flags.select, &wanted, test))
            && !has(&flags.exclude, &unwanted, test)
    };
    Ok(project.tests.iter().positions(is_selected).collect())
}

fn print_text(project: &Checked, reports: &[TestReport]) -> Result {
    if reports.is_empty() {
        return console::print("no tests to run\n");
    }
    let row = |report: &TestReport| {
        let test = &project.tests[report.test];
        let remark = match &report.outcome {
            TestOutcome::Passed(Some(periods)) => format!("{periods} compared"),
            TestOutcome::Skipped => "it reads a table".into(),
            _ => String::new(),
        };
        [report.outcome.word().into(), project.name_of(test.subject).into(), test.title(), remark]
    };
    shared::print_table(&reports.iter().map(row).collect_vec(), &[])?;
    let counts = reports.iter().map(|it| it.outcome.word()).sorted().dedup_with_count();
    console::print(format_args!(
        "{}\n",
        counts.map(|(number, word)| format!("{number} {word}")).join(", ")
    ))
}

fn report_json(loaded: &Loaded, report: &TestReport) -> Value {
    let test = &loaded.checked.tests[report.test];
    json!({
        "name": test.title(),
        "kind": test.word(),
        "table": loaded.checked.name_of(test.subject),
        "status": report.outcome.word(),
        "seconds": shared::seconds(report.time),
        "error": report.outcome.error().map(|error| shared::error_json(loaded, &error)),
    })
}
