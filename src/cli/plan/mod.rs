//! `pipec plan`.

mod datasets;
mod json;
mod timeline;
mod trust;

use std::collections::BTreeMap;
use std::io;

use itertools::Itertools;

use super::options::{self, AssumedArgs, RunArgs};
use super::project::ProjectArgs;
use super::{Result, console};
use crate::checked::{Checked, Input, View};
use crate::emit;
use crate::plan::steps::{Protocol, StepKind};
use crate::plan::{self, InputRead, RunRequest, ViewPlan};
use crate::time::Ranges;

const EXAMPLES: &str = "\
Examples:
  pipec plan
  pipec plan shop --at 2024-03-10T12:00 --last-run 2024-03-05T12:00
  pipec plan shop --from 2024-01-10 --to 2024-01-11 --select daily_sales+
  pipec plan shop --format json";

/// Show what a run would read and rewrite, and why
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,

    /// A timeline, or one JSON document
    #[arg(long, value_enum, default_value = "text")]
    format: Format,

    #[command(flatten)]
    run: RunArgs,

    #[command(flatten)]
    assumed: AssumedArgs,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
}

pub fn run(args: &Args) -> Result {
    let mut loaded = args.project.load()?;
    let request = options::request(&mut loaded, &args.run, &args.assumed)?;
    let mut problems = Vec::new();
    let plans = plan::increments(&loaded.checked, &request, &mut problems);
    let (project, steps) = (&loaded.checked, StepsTaken::new());
    let entries = plans.iter().map(|plan| PlanEntry::new(project, plan, &steps)).collect_vec();
    problems
        .extend(entries.iter().filter_map(|it| emit::long_script(project, it.plan, it.statements)));
    loaded.report(problems)?;
    print(project, &request, &plans, &entries, args.format)
}

/// The steps that a dry run took for each source and view.
pub type StepsTaken = BTreeMap<Input, Vec<StepKind>>;

/// Prints plans on standard output.
pub fn show(
    project: &Checked,
    request: &RunRequest,
    plans: &[ViewPlan],
    steps: &StepsTaken,
    format: Format,
) -> Result {
    let entries: Vec<_> = plans.iter().map(|plan| PlanEntry::new(project, plan, steps)).collect();
    print(project, request, plans, &entries, format)
}

fn print(
    project: &Checked,
    request: &RunRequest,
    plans: &[ViewPlan],
    entries: &[PlanEntry],
    format: Format,
) -> Result {
    let datasets = datasets::entries(project, request, plans);
    console::print_with(|out| match format {
        Format::Text => {
            timeline::write(out, project, entries, console::has_color(&io::stdout()))?;
            datasets.iter().try_for_each(|dataset| dataset.write(out, project))
        }
        Format::Json => json::write(out, project, entries, &datasets),
    })
}

/// One view's plan, with the figures that both formats give.
struct PlanEntry<'a> {
    plan: &'a ViewPlan,
    view: &'a View,
    inputs: Vec<InputRead>,
    statements: usize,
    /// In a dry run: each kind of step, in the order of its first, and how many there are.
    steps: Vec<(StepKind, usize)>,
}

impl<'a> PlanEntry<'a> {
    fn new(project: &'a Checked, plan: &'a ViewPlan, steps: &StepsTaken) -> Self {
        let kinds = steps.get(&Input::View(plan.view)).map_or(&[][..], Vec::as_slice);
        let counts = kinds.iter().counts();
        let steps = kinds.iter().unique().map(|kind| (*kind, counts[kind])).collect();
        let statements = Protocol::new(project, plan, "").statement_count();
        PlanEntry {
            plan,
            view: &project[plan.view],
            inputs: plan.inputs(project),
            statements,
            steps,
        }
    }

    /// What it rewrites, on UTC's clock.
    fn rewrites(&self) -> Ranges {
        self.on_utc(&self.plan.window)
    }

    /// Some of its periods, on UTC's clock. A table that is rebuilt whole has all time.
    fn on_utc(&self, periods: &Ranges) -> Ranges {
        let increment = self.view.increment();
        increment.map_or_else(Ranges::all, |it| it.key.clock.on_utc(periods))
    }

    fn folders(&self) -> u64 {
        self.inputs.iter().filter_map(|read| read.folders).sum()
    }
}
