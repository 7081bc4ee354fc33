//! What a run tells of itself, as it goes and at its end.

use std::time::Duration;

use crate::checked::Input;
use crate::diagnostic::Diagnostic;
use crate::engine::Error;
use crate::plan::ViewPlan;
use crate::plan::steps::Step;

/// What became of one source or view.
#[derive(Debug, Clone)]
pub struct Report {
    pub subject: Input,
    pub outcome: Outcome,
    pub cost: Cost,
    pub time: Duration,
}

impl Report {
    pub fn error(&self) -> Option<&Error> {
        if let Outcome::Failed(error) = &self.outcome { Some(error) } else { None }
    }
}

#[derive(Debug, Clone)]
pub enum Outcome {
    /// The view was not due, or the source's table or the plain view was up to date.
    NotDue,
    /// It was due, and no change reaches it.
    Unchanged,
    /// A source's table or a plain view was made or replaced.
    Defined,
    /// Its rows were written, or in a dry run would have been.
    Written {
        plan: Box<ViewPlan>,
        why: String,
    },
    /// An upstream is not ready to be read.
    Waiting(String),
    /// `--stop-after` has left it, or the rest of it, to a later run. With the reason.
    Postponed(String),
    /// The run stopped before it came to this one.
    NotStarted,
    Failed(Error),
}

impl Outcome {
    pub fn is_success(&self) -> bool {
        !matches!(self, Outcome::Waiting(_) | Outcome::NotStarted | Outcome::Failed(_))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Cost {
    pub queries: u64,
    pub scanned_bytes: u64,
    /// How many rows were written.
    pub rows: u64,
}

/// Hears of a run's progress, from several threads.
pub trait Observer: Sync {
    /// `steps` calls of [`Self::stepped`] will follow, if all goes well.
    fn started(&self, _plan: &ViewPlan, _why: &str, _steps: usize) {}
    /// The plan is about to replace rows of a table that has been built before.
    fn rewriting(&self, _plan: &ViewPlan) {}
    fn stepped(&self, _subject: Input, _step: &Step) {}
    fn exported(&self, _export: &str, _folder: &str) {}
    /// Partitions are published by statements from now on, since a call to Glue has failed.
    fn fell_back(&self, cause: &Error) {
        let cause = &cause.problem.message;
        self.note(&format!("partitions are published by statements, which is slower: {cause}"));
    }
    fn finished(&self, _report: &Report) {}
    fn note(&self, text: &str);
    fn warn(&self, warning: &Diagnostic);
}
