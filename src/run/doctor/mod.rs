//! `pipec doctor`: tries on a real account what pipec otherwise takes from AWS's documents.
//!
//! `account` checks rights and assumptions one by one. `trial` has the real runner write a `scratch`
//! project, with a view of each of the `shapes` that the user's project has.

mod account;
mod queries;
mod redact;
mod scratch;
mod shapes;
mod trial;

use itertools::Itertools;
use jiff::SignedDuration;

use self::queries::TrialQueries;
pub use self::redact::redact;
pub use self::scratch::Scratch;
use super::Runner;
use crate::checked::Checked;
use crate::diagnostic::catalog::run as codes;
use crate::diagnostic::{FileId, MappedText, Span};
use crate::emit::{Purpose, Statement};
use crate::engine::{Engine, Error, Result, Row, Stop};

const ALLOW: &str = "allow that action; `pipec policy --doctor` prints all that the project needs";
const REPORT: &str = "attach the output of `pipec doctor --format json` to a bug report";

/// One line of the report.
#[derive(Debug, Clone)]
pub struct Check {
    /// For programs.
    pub id: &'static str,
    pub title: String,
    pub verdict: Verdict,
}

#[derive(Debug, Clone)]
pub enum Verdict {
    Passed,
    /// It failed, and pipec gives the right rows without it.
    Warning(Finding),
    Failed(Finding),
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub error: Error,
    pub remedy: String,
}

impl Check {
    /// `remedy` is for a failure that does not bring its own.
    pub fn new(
        id: &'static str,
        title: impl Into<String>,
        remedy: &str,
        result: Result<()>,
    ) -> Check {
        let finding = |error: Error| {
            let remedy = match error.problem.help.as_deref() {
                _ if error.is(codes::ACCESS_DENIED) => ALLOW.into(),
                Some(help) if !error.is(codes::QUERY_FAILED) => help.into(),
                _ => remedy.into(),
            };
            Finding { error, remedy }
        };
        let verdict = result.map_err(finding).map_or_else(Verdict::Failed, |()| Verdict::Passed);
        Check { id, title: title.into(), verdict }
    }

    fn optional(self) -> Check {
        match self.verdict {
            Verdict::Failed(finding) => Check { verdict: Verdict::Warning(finding), ..self },
            _ => self,
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.verdict, Verdict::Failed(_))
    }
}

/// Hears of each check as it ends, and of each stage of the trial as it begins.
pub trait Listener: Sync {
    fn checked(&self, check: Check);
    fn began(&self, stage: &str);
}

struct Doctor<'a> {
    engine: Engine<'a>,
    queries: &'a TrialQueries<'a>,
    interrupt: &'a Stop,
    real: &'a Checked,
    scratch: &'a Scratch,
    listener: &'a dyn Listener,
}

/// `engine` is connected for the scratch project. Returns whether every check was made.
pub fn examine(engine: Engine, real: &Checked, scratch: &Scratch, listener: &dyn Listener) -> bool {
    let (interrupt, unstopped) = (engine.stop, &Stop::default());
    let queries = &TrialQueries::new(engine.queries, interrupt);
    let trying = Engine { queries, stop: unstopped, ..engine };
    let doctor = Doctor { engine: trying, queries, interrupt, real, scratch, listener };
    if !doctor.check_workgroup() {
        return false;
    }
    let has_database = doctor.check_files().then(|| doctor.check_database());
    let is_whole = has_database == Some(true) && doctor.check_queries() && doctor.try_shapes();

    // What goes wrong from here on is not the interruption's doing.
    let (engine, interrupt) = (Engine { stop: &Stop::default(), ..engine }, &Stop::default());
    Doctor { engine, interrupt, ..doctor }.clean_up(has_database);
    is_whole
}

impl Doctor<'_> {
    /// Returns whether what depends on the check can be tried.
    fn report(&self, check: Check) -> bool {
        if self.interrupt.is_requested() {
            return false;
        }
        let has_passed = !check.has_failed();
        self.listener.checked(check);
        has_passed
    }

    /// No two runs may share an id, which names their staging tables.
    fn runner(&self) -> Runner {
        let run_id = format!("{:08x}", fastrand::u32(..));
        Runner { run_id, name: "`pipec doctor`".into(), lock_ttl: SignedDuration::from_mins(5) }
    }

    /// `has_database` is absent if none was asked for. One may exist even if its statement failed.
    fn clean_up(&self, has_database: Option<bool>) {
        let (Scratch { database, folder, .. }, files) = (self.scratch, self.engine.files);
        let drop_database =
            |_| self.execute(&statement(format!("DROP DATABASE IF EXISTS {database} CASCADE")));
        let dropped = match has_database.map(drop_database) {
            // A role that may not create it may not drop it either.
            Some(Err(it)) if it.is(codes::ACCESS_DENIED) && has_database == Some(false) => Ok(()),
            dropped => dropped.transpose().map(drop),
        };
        let deleted = files.list(folder).and_then(|listed| {
            let paths = listed.iter().map(|it| it.path.as_str()).collect_vec();
            files.delete(folder, &paths, &|| Ok(()))
        });
        let left = format!("remove {database} and {folder} yourself");
        let result = dropped.and(deleted).map_err(|error| prefixed(&left, error));
        let title = "removing the scratch database and folder";
        self.report(Check::new("clean-up", title, REPORT, result));
    }

    /// Returns the query's id, and its first row.
    fn select(&self, text: String) -> Result<(String, Vec<Row>)> {
        let statement = statement(text);
        let id = self.execute(&statement)?;
        self.engine.queries.rows(&id, &statement, 1).map(|rows| (id, rows))
    }

    /// Returns the query's id.
    fn execute(&self, statement: &Statement) -> Result<String> {
        let Engine { queries, stop, .. } = self.engine;
        let id = self.engine.submit(statement)?;
        match queries.wait(&id, stop)?.ok_or_else(Error::interrupted)?.error {
            Some(error) => Err(Error { query_id: Some(id), ..error }),
            None => Ok(id),
        }
    }
}

fn prefixed(context: &str, mut error: Error) -> Error {
    error.problem.message.insert_str(0, &format!("{context}: "));
    error
}

fn statement(text: String) -> Statement {
    let sql = MappedText::generated(text, Span::new(FileId(0), 0..0));
    Statement { sql, purpose: Purpose::Trial }
}

/// Fails unless an assumption `holds`.
fn require(holds: bool, otherwise: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::new(codes::ASSUMPTION_FAILED, otherwise)) }
}
