//! `pipec test`, and the audits of a run: asking for rows that should not be there, and showing them.

pub mod audit;
mod table;
mod unit;

use std::time::{Duration, Instant};

use self::audit::Violations;
use super::session::{Session, Worker, explain};
use super::{Observer, scheduler};
use crate::checked::{Checked, TestKind};
use crate::diagnostic::Diagnostic;
use crate::emit::{self, Statement};
use crate::engine::{Engine, Error, Result, Row};
use crate::plan::{AuditOf, Question};
use crate::sql;

/// Gives up to so many rows of the answer.
type Ask<'a> = &'a (dyn Fn(Question, usize) -> Result<Vec<Row>> + Sync);

#[derive(Debug, Clone)]
pub struct TestReport {
    /// An index of the project's tests.
    pub test: usize,
    pub outcome: TestOutcome,
    pub time: Duration,
}

#[derive(Debug, Clone)]
pub enum TestOutcome {
    /// With how many periods were compared, if any were.
    Passed(Option<String>),
    /// It reads tables, and the engine has none.
    Skipped,
    /// The rows are not as they should be. A warning, for an audit that only warns.
    Failed(Diagnostic),
    /// A query failed, so nothing is known.
    Broken(Error),
}

impl TestOutcome {
    /// A stable word, for programs too.
    pub fn word(&self) -> &'static str {
        match self {
            Self::Passed(_) => "passed",
            Self::Skipped => "skipped",
            Self::Failed(problem) if problem.is_error() => "failed",
            Self::Failed(_) => "warned",
            Self::Broken(_) => "error",
        }
    }

    pub fn error(&self) -> Option<Error> {
        match self {
            Self::Passed(_) | Self::Skipped => None,
            Self::Failed(problem) => Some(problem.clone().into()),
            Self::Broken(error) => Some(error.clone()),
        }
    }
}

/// `tests` are indexes of the project's.
pub fn on_athena(
    engine: Engine,
    project: &Checked,
    tests: &[usize],
    jobs: usize,
    observer: &dyn Observer,
) -> Result<Vec<TestReport>> {
    Session::open(engine, project, None, jobs, observer, |session| {
        let worker = Worker::new(session);
        Ok(run_all(project, tests, jobs, true, &|question, limit| worker.ask(question, limit)))
    })
}

/// `select` runs SQL on a Trino that has no tables.
pub fn on_trino(
    select: &(dyn Fn(&str, usize) -> Result<Vec<Row>> + Sync),
    project: &Checked,
    tests: &[usize],
    jobs: usize,
) -> Vec<TestReport> {
    run_all(project, tests, jobs, false, &|question, limit| {
        let Statement { sql, purpose } = emit::ask(project, question);
        let statement = Statement { sql: sql::for_trino(&sql), purpose };
        select(statement.text(), limit).map_err(|error| explain(error, &statement))
    })
}

fn run_all(
    project: &Checked,
    tests: &[usize],
    jobs: usize,
    has_tables: bool,
    ask: Ask,
) -> Vec<TestReport> {
    scheduler::each(tests, jobs, |&test| {
        let started = Instant::now();
        let outcome = match &project.tests[test].kind {
            TestKind::Unit(unit) => unit::run(project, test, unit, ask),
            TestKind::Audit(audit) if !has_tables && !audit.query.holes.is_empty() => {
                Ok(TestOutcome::Skipped)
            }
            TestKind::Audit(audit) => {
                Violations::find(project, AuditOf::Test(test), ask).and_then(|found| match found {
                    Some(found) => found.describe(project, audit, ask).map(TestOutcome::Failed),
                    None => Ok(TestOutcome::Passed(None)),
                })
            }
        };
        TestReport {
            test,
            outcome: outcome.unwrap_or_else(TestOutcome::Broken),
            time: started.elapsed(),
        }
    })
}
