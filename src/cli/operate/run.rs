//! `pipec run`.

use std::time::{Duration, Instant};

use indicatif::HumanCount;
use itertools::Itertools;
use serde_json::{Value, json};

use super::args::Run;
use super::reporter::{Observed, Reporter};
use super::shared::{self, bytes, label};
use super::spice;
use crate::checked::{Checked, Input};
use crate::cli::console::{self, count};
use crate::cli::plan::{self, Format};
use crate::cli::project::Loaded;
use crate::cli::select::Use;
use crate::cli::{Error, Result};
use crate::emit;
use crate::engine;
use crate::plan::{ViewPlan, WindowCause};
use crate::run::{self, Outcome, Report};
use crate::state::{OnChange, RunOptions};
use crate::time::Ranges;

pub fn run(args: &Run) -> Result {
    let (loaded, options) =
        shared::load(&args.common.project, &args.run, Use::Run, args.jobs.count)?;
    let (project, started) = (&loaded.checked, Instant::now());
    let (options, runner) = (with_flags(options, project, args), shared::runner("run", &args.lock));
    let reporter = Reporter::new(&loaded, args.dry_run);
    // Only a dry run shows the caveats, which would be noise in a scheduler's log.
    if args.dry_run {
        loaded.report(emit::caveats(project, options.request.cutoff))?;
    }
    let reports =
        shared::on_aws(&loaded, |engine| run::run(engine, project, &options, &runner, &reporter))?;
    let (Observed { rewrites, steps }, elapsed) = (reporter.into_observed(), started.elapsed());
    let full_refreshes =
        spice::full_refreshes(project, &options.request, &rewrites, &runner.run_id, elapsed);

    let shown = match args.common.format {
        format if args.dry_run => {
            let plans = reports.iter().filter_map(plan_of).cloned().collect_vec();
            plan::show(project, &options.request, &plans, &steps, format)
        }
        Format::Text => print_summary(project, &reports, started.elapsed()),
        Format::Json => shared::print_json(&json!({
            "run_id": runner.run_id,
            "cutoff": options.request.cutoff.rfc3339(),
            "seconds": shared::seconds(started.elapsed()),
            "sources": reports.iter().filter(|it| !is_view(it)).map(|it| report_json(&loaded, it)).collect_vec(),
            "views": reports.iter().filter(|it| is_view(it)).map(|it| report_json(&loaded, it)).collect_vec(),
            "full_refreshes": full_refreshes,
        })),
    };
    full_refreshes.iter().filter(|_| !args.dry_run).for_each(spice::DataSetRefresh::announce);
    shared::report(&loaded, reports.iter().filter_map(Report::error))?;
    if let Some(limit) = options.max_scan.filter(|_| args.dry_run) {
        shared::report(&loaded, run::check_scan(limit, project, &reports).as_ref().err())?;
    }
    match reports.iter().filter(|report| !report.outcome.is_success()).count() {
        0 => shown,
        left => Err(Error::Failed(format!("{} could not run", count(left, "view")))),
    }
}

fn with_flags(mut options: RunOptions, project: &Checked, args: &Run) -> RunOptions {
    (options.force, options.dry_run) = (args.force, args.dry_run);
    (options.skip_expired, options.take_over) = (args.skip_expired, args.take_over);
    (options.accept_gone, options.look_everywhere) = (args.accept_gone, args.look_everywhere);
    options.max_scan = args.max_scan.map(|size| size.as_u64());
    let now = engine::Timer::now(&engine::SystemTimer);
    options.deadline = args.stop_after.filter(|_| !args.dry_run).map(|time| now.plus(time));
    if args.keep_history {
        options.on_change = OnChange::KeepHistory;
    } else if args.full_refresh {
        options.on_change = OnChange::FullRefresh;
        options.request.selection = options.request.selection.refreshed_with(project);
    }
    options
}

fn print_summary(project: &Checked, reports: &[Report], time: Duration) -> Result {
    let mut rows = vec![["view", "result", "periods", "rows", "scanned", "time"].map(String::from)];
    let eventful = |report: &&Report| {
        !matches!(report.outcome, Outcome::NotDue | Outcome::Unchanged | Outcome::Defined)
    };
    rows.extend(reports.iter().filter(eventful).map(|report| {
        let plan = plan_of(report);
        [
            project.name_of(report.subject).into(),
            plan.map_or(status(report).0.into(), |plan| {
                shared::label_of_plan(&project[plan.view], plan)
            }),
            plan.and_then(|plan| period_count(project, plan))
                .map(|it| it.to_string())
                .unwrap_or_default(),
            HumanCount(report.cost.rows).to_string(),
            bytes(report.cost.scanned_bytes).to_string(),
            format!("{:.1} s", report.time.as_secs_f64()),
        ]
    }));
    if rows.len() > 1 {
        shared::print_table(&rows, &[2, 3, 4, 5])?;
    }
    for plan in reports.iter().filter_map(plan_of) {
        let view = &project[plan.view];
        for reason in plan.reasons.iter().filter(|it| matches!(it.cause, WindowCause::Seen { .. }))
        {
            let (periods, why) =
                (label(view, &reason.periods), reason.cause.describe(project, plan.view));
            console::print(format_args!("{}: {periods}, since {why}\n", view.name.value))?;
        }
    }
    let counts =
        reports.iter().filter(|it| is_view(it)).map(|it| status(it).0).sorted().dedup_with_count();
    let counts = counts.map(|(number, status)| format!("{number} {status}, ")).join("");
    let queries: u64 = reports.iter().map(|report| report.cost.queries).sum();
    let scanned = bytes(reports.iter().map(|report| report.cost.scanned_bytes).sum());
    let queries = count(queries as usize, "statement");
    console::print(format_args!(
        "{counts}{queries}, {scanned} scanned, {:.1} s\n",
        time.as_secs_f64()
    ))
}

fn report_json(loaded: &Loaded, report: &Report) -> Value {
    let (project, plan) = (&loaded.checked, plan_of(report));
    let rewrites = plan.map(|plan| match project[plan.view].increment() {
        Some(_) => shared::ranges_json(&project[plan.view], &plan.window),
        None => shared::ranges_json(&project[plan.view], &Ranges::all()),
    });
    let causes = plan.into_iter().flat_map(|plan| {
        plan.reasons.iter().map(|reason| {
            json!({
                "kind": reason.cause.kind(),
                "description": reason.cause.describe(project, plan.view),
                "adds": shared::ranges_json(&project[plan.view], &reason.periods),
            })
        })
    });
    json!({
        "name": project.name_of(report.subject),
        "status": status(report).1,
        "reason": match &report.outcome {
            Outcome::Written { why, .. } | Outcome::Waiting(why) | Outcome::Postponed(why) => Some(why),
            _ => None,
        },
        "rewrites": rewrites.unwrap_or(json!([])),
        "keys": plan.filter(|it| project[it.view].merge().is_some()).map(|it| if it.new_rows.is_some() { "new" } else { "all" }),
        "causes": causes.collect_vec(),
        "periods": plan.and_then(|plan| period_count(project, plan)),
        "rows": report.cost.rows,
        "statements": report.cost.queries,
        "bytes_scanned": report.cost.scanned_bytes,
        "seconds": shared::seconds(report.time),
        "error": report.error().map(|error| shared::error_json(loaded, error)),
    })
}

/// For people, and for JSON. Programs rely on the second.
fn status(report: &Report) -> (&'static str, &'static str) {
    match report.outcome {
        Outcome::NotDue => ("not due", "not-due"),
        Outcome::Unchanged => ("unchanged", "unchanged"),
        Outcome::Defined => ("defined", "defined"),
        Outcome::Written { .. } => ("written", "written"),
        Outcome::Waiting(_) => ("waiting", "waiting"),
        Outcome::Postponed(_) => ("postponed", "postponed"),
        Outcome::NotStarted => ("not started", "not-started"),
        Outcome::Failed(_) => ("failed", "failed"),
    }
}

fn is_view(report: &Report) -> bool {
    matches!(report.subject, Input::View(_))
}

fn plan_of(report: &Report) -> Option<&ViewPlan> {
    if let Outcome::Written { plan, .. } = &report.outcome { Some(plan) } else { None }
}

fn period_count(project: &Checked, plan: &ViewPlan) -> Option<u64> {
    Some(project[plan.view].increment()?.key.grain.count_all(&plan.window))
}
