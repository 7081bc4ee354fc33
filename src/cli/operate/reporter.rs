//! Progress on standard error: a bar for each view on a terminal, and plain lines elsewhere.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::shared::label_of_plan;
use crate::checked::Input;
use crate::cli::console;
use crate::cli::plan::StepsTaken;
use crate::cli::project::Loaded;
use crate::diagnostic::Diagnostic;
use crate::engine::locked;
use crate::plan::ViewPlan;
use crate::plan::steps::Step;
use crate::run::{Observer, Outcome, Report};

const BAR: &str = "{spinner:.cyan} {prefix:24!.bold} {bar:20.cyan/dim} {pos:>3}/{len:3} {elapsed:>3} {wide_msg:.dim}";
const TICK: Duration = Duration::from_millis(120);

pub struct Reporter<'a> {
    loaded: &'a Loaded,
    /// Hidden unless standard error is a terminal.
    screen: MultiProgress,
    bars: Mutex<BTreeMap<Input, ProgressBar>>,
    observed: Mutex<Observed>,
    /// Whether nothing is really written.
    is_dry: bool,
}

/// What a command says more about when it has finished.
#[derive(Default)]
pub struct Observed {
    /// The plans that have begun to replace rows, whether or not they finished.
    pub rewrites: Vec<ViewPlan>,
    /// Only in a dry run.
    pub steps: StepsTaken,
}

impl<'a> Reporter<'a> {
    pub fn new(loaded: &'a Loaded, is_dry: bool) -> Self {
        Reporter {
            loaded,
            screen: MultiProgress::new(),
            bars: Mutex::default(),
            observed: Mutex::default(),
            is_dry,
        }
    }

    pub fn into_observed(self) -> Observed {
        self.observed.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn bars(&self) -> MutexGuard<'_, BTreeMap<Input, ProgressBar>> {
        locked(&self.bars)
    }
}

impl Observer for Reporter<'_> {
    fn started(&self, plan: &ViewPlan, why: &str, steps: usize) {
        if self.is_dry {
            return;
        }
        let view = &self.loaded.checked[plan.view];
        let doing = format!("writing {} ({why})", label_of_plan(view, plan));
        if self.screen.is_hidden() {
            return self.note(&format!("{}: {doing}", view.name.value));
        }
        let style = ProgressStyle::with_template(BAR).expect("the template is valid");
        let bar = ProgressBar::new(steps as u64).with_style(style.progress_chars("━╸─"));
        let bar = self.screen.add(bar.with_prefix(view.name.value.clone()).with_message(doing));
        bar.enable_steady_tick(TICK);
        self.bars().insert(Input::View(plan.view), bar);
    }

    fn rewriting(&self, plan: &ViewPlan) {
        locked(&self.observed).rewrites.push(plan.clone());
    }

    fn exported(&self, export: &str, folder: &str) {
        if !self.is_dry {
            self.note(&format!("{export}: exported to {folder}"));
        }
    }

    fn stepped(&self, subject: Input, step: &Step) {
        if self.is_dry {
            locked(&self.observed).steps.entry(subject).or_default().push(step.kind());
        } else if let Some(bar) = self.bars().get(&subject) {
            // Retries and a refresh's swap take steps that were not counted.
            bar.update(|state| state.set_len(state.len().unwrap_or(0).max(state.pos() + 1)));
            bar.inc(1);
        }
    }

    fn finished(&self, report: &Report) {
        if let Some(bar) = self.bars().remove(&report.subject) {
            bar.finish_and_clear();
            self.screen.remove(&bar);
        }
        let what = match &report.outcome {
            Outcome::Defined if self.is_dry => "would be defined".into(),
            Outcome::Defined => "defined".into(),
            Outcome::Written { why, .. } if self.is_dry => format!("would be written ({why})"),
            Outcome::Written { .. } => format!("done in {:.1} s", report.time.as_secs_f64()),
            Outcome::Waiting(obstacle) => format!("waits, since {obstacle}"),
            Outcome::Postponed(why) => format!("postponed, since {why}"),
            // In a log, the whole error stands on one line that a search can find.
            Outcome::Failed(error) if self.screen.is_hidden() => {
                format!("failed: {}", error.diagnostic().message)
            }
            Outcome::Failed(_) => "failed".into(),
            Outcome::NotDue | Outcome::Unchanged | Outcome::NotStarted => return,
        };
        self.note(&format!("{}: {what}", self.loaded.checked.name_of(report.subject)));
    }

    fn note(&self, text: &str) {
        self.screen.suspend(|| console::note(text));
    }

    fn warn(&self, warning: &Diagnostic) {
        self.screen.suspend(|| console::draw(&self.loaded.files, std::slice::from_ref(warning)));
    }
}
