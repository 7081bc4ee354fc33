//! Carrying out steps and questions: idempotency tokens, retries and cancellation.

use std::sync::Mutex;
use std::time::Duration;

use super::{Session, explain};
use crate::diagnostic::catalog::run as codes;
use crate::emit::{self, Purpose, Statement};
use crate::engine::{Engine, Error, Execution, Result, Retry, Row, Stop, TableStorage, locked};
use crate::plan::Question;
use crate::plan::steps::{MergeSource, Step, StepKind, TableStep};
use crate::run::Cost;

/// How long a statement that changes a table may take to finish after Ctrl-C. Most take a second,
/// and only one that has finished is known not to land later.
const GRACE: Duration = Duration::from_secs(5);

/// OPTIMIZE and VACUUM each do a limited amount, and then ask to be run again.
const MORE_RUNS_NEEDED: &str = "MORE_RUNS_NEEDED";
const MOST_RUNS: usize = 1_000;

/// One job's use of a session, and what that has cost.
pub struct Worker<'a> {
    pub session: &'a Session<'a>,
    cost: Mutex<Cost>,
    /// Kept until a step may have changed the table's columns.
    pub(super) storage: Mutex<Option<TableStorage>>,
}

impl<'a> Worker<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Worker { session, cost: Mutex::default(), storage: Mutex::default() }
    }

    pub fn cost(&self) -> Cost {
        *locked(&self.cost)
    }

    pub fn set_rows(&self, rows: u64) {
        locked(&self.cost).rows = rows;
    }

    /// Carries out a step, and tries it again where that is safe and may help.
    pub fn carry_out(&self, step: &Step) -> Result<()> {
        match step {
            Step::PointPartitions(view, it) if self.point_through_glue(*view, it)? => return Ok(()),
            _ if step.kind() == StepKind::Define => *locked(&self.storage) = None,
            _ => {}
        }
        for statement in &emit::spell(self.session.project, step)? {
            let id = match step.kind() {
                StepKind::Stage | StepKind::Export => self.attempt(statement)?,
                _ => self.repeat(statement)?,
            };
            if computes_rows(step) {
                // The write stands, whether or not its count can be had.
                let rows = self.session.engine.queries.rows_written(&id).unwrap_or(0);
                locked(&self.cost).rows += rows;
            }
        }
        Ok(())
    }

    pub fn try_once(&self, step: &Step) -> Result<()> {
        emit::spell(self.session.project, step)?
            .iter()
            .try_for_each(|it| self.attempt(it).map(drop))
    }

    /// Carries out a step, unless another view has in this session.
    pub fn carry_out_shared(&self, step: &Step) -> Result<()> {
        let statements = emit::spell(self.session.project, step)?;
        statements
            .iter()
            .try_for_each(|it| self.shared(it, || self.repeat(it).map(|_| Vec::new())).map(drop))
    }

    /// Has the next [`Self::carry_out_shared`] of this step carry it out again.
    pub fn forget_shared(&self, step: &Step) -> Result<()> {
        for statement in emit::spell(self.session.project, step)? {
            locked(&self.session.shared).remove(statement.text());
        }
        Ok(())
    }

    /// Up to `limit` rows.
    pub fn ask(&self, question: Question, limit: usize) -> Result<Vec<Row>> {
        self.select(&emit::ask(self.session.project, question), limit)
    }

    /// Gives every view of the session the same answer, of two rows at most.
    pub fn ask_shared(&self, question: Question) -> Result<Vec<Row>> {
        let statement = emit::ask(self.session.project, question);
        self.shared(&statement, || self.select(&statement, 2))
    }

    fn shared(
        &self,
        statement: &Statement,
        run: impl FnOnce() -> Result<Vec<Row>>,
    ) -> Result<Vec<Row>> {
        let slot = locked(&self.session.shared).entry(statement.text().into()).or_default().clone();
        slot.get_or_init(run).clone()
    }

    fn select(&self, statement: &Statement, limit: usize) -> Result<Vec<Row>> {
        self.session.engine.queries.rows(&self.repeat(statement)?, statement, limit)
    }

    /// Runs a statement until it succeeds or fails for good. Returns its query id.
    fn repeat(&self, statement: &Statement) -> Result<String> {
        let attempt = |_| match self.attempt(statement) {
            Err(Error { query_id: Some(id), retry, .. })
                if retry != Retry::Never && self.has_landed(statement)? =>
            {
                Ok(id)
            }
            result => result,
        };
        let mut runs = 1;
        loop {
            match self.session.engine.retrying(attempt) {
                Err(error)
                    if error.problem.message.contains(MORE_RUNS_NEEDED) && runs < MOST_RUNS =>
                {
                    runs += 1
                }
                result => return result,
            }
        }
    }

    /// Two steps fail if they are repeated, though a failure may have taken effect. The catalog tells.
    fn has_landed(&self, statement: &Statement) -> Result<bool> {
        let Purpose::Step(Step::Table(view, step)) = &statement.purpose else { return Ok(false) };
        let (view, catalog) = (&self.session.project[*view], self.session.engine.catalog);
        Ok(match step {
            TableStep::Rename { to, .. } => catalog.table(to)?.is_some(),
            TableStep::AddColumns(added) => (catalog.table(&view.table)?).is_some_and(|table| {
                added.iter().all(|&index| table.has_column(&view.columns[index].name))
            }),
            _ => false,
        })
    }

    /// Has the engine run the statement at most once. The error says whether another try may help.
    fn attempt(&self, statement: &Statement) -> Result<String> {
        let _slot = self.session.slots.take();
        let id = self.submit(statement).map_err(|error| explain(error, statement))?;
        let execution = self.follow(&id, statement);
        let mut cost = locked(&self.cost);
        cost.queries += 1;
        cost.scanned_bytes += execution.as_ref().map_or(0, |execution| execution.scanned_bytes);
        match execution.map_or_else(Some, |execution| execution.error) {
            None => Ok(id),
            Some(error) => Err(explain(Error { query_id: Some(id), ..error }, statement)),
        }
    }

    fn submit(&self, statement: &Statement) -> Result<String> {
        let Session { engine, lock, .. } = *self.session;
        let token = uuid::Uuid::new_v4().to_string();
        let mut may_have_started = false;
        let submitted = engine.retrying(|_| {
            if engine.stop.is_requested() {
                return Err(Error::interrupted());
            }
            if statement.kind().is_some_and(|kind| !kind.only_reads()) {
                self.session.fence()?;
            }
            let submitted = engine.queries.submit(statement, &token);
            submitted.inspect_err(|error| may_have_started |= error.retry == Retry::Soon)
        });
        if submitted.is_err() && may_have_started && publishes(statement) {
            lock.inspect(|lock| lock.lost_a_query());
        }
        submitted
    }

    /// Waits for the query's end, and cancels it if the run stops first.
    fn follow(&self, id: &str, statement: &Statement) -> Result<Execution> {
        let Session { engine: Engine { queries, stop, .. }, lock, .. } = *self.session;
        let lock = lock.filter(|_| publishes(statement));
        // If the id cannot be stored for another reason, the next fence will stop the run.
        if let Some(Err(error)) = lock.map(|lock| lock.started_publishing(id, self.session.now()))
            && error.is(codes::LOCK_LOST)
        {
            drop(queries.cancel(id));
            return Err(error.help(
                "its last statement may have landed after the new holder's; \
                 `pipec verify` finds any period that is out of date",
            ));
        }
        let mut execution = queries.wait(id, stop);
        if lock.is_some() && matches!(execution, Ok(None)) {
            execution = queries.wait(id, &Stop::after(GRACE));
        }
        match execution {
            Ok(Some(execution)) => {
                lock.inspect(|lock| lock.finished_publishing(id));
                Ok(execution)
            }
            Ok(None) => queries.cancel(id).and(Err(Error::interrupted())),
            Err(error) => Err(error),
        }
    }
}

/// Whether the statement changes what readers see.
fn publishes(statement: &Statement) -> bool {
    statement.kind().is_some_and(StepKind::publishes)
}

/// Whether the step runs a view's query, as opposed to moving rows that are there.
fn computes_rows(step: &Step) -> bool {
    use TableStep::{Insert, InsertByKey, Merge, Stage};
    matches!(
        step,
        Step::Table(
            _,
            Stage(..) | Insert(..) | InsertByKey(..) | Merge { from: MergeSource::Query(_), .. }
        )
    )
}
