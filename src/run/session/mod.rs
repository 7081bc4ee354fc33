//! One command's time on an engine, and its lock if it writes.

mod checks;
mod explain;
mod partitions;
mod slots;
mod worker;

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use jiff::{SignedDuration, Timestamp};

pub use checks::{StrayKey, unreadable};
pub use explain::explain;
pub use worker::Worker;

use self::slots::Slots;
use super::lock::Lock;
use super::{Observer, Places};
use crate::checked::Checked;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{DryRun, Engine, Error, Result, Row, Stop, Workgroup};

const ENGINE: &str = "Athena engine version 3";

/// Who is to hold the lock.
#[derive(Debug, Clone)]
pub struct Runner {
    /// Names its staging tables and folders.
    pub run_id: String,
    /// For people: who runs what, and where.
    pub name: String,
    /// How long it may be silent before it is taken for dead.
    pub lock_ttl: SignedDuration,
}

pub struct Session<'a> {
    pub engine: Engine<'a>,
    pub workgroup: Workgroup,
    pub project: &'a Checked,
    pub places: &'a Places,
    pub observer: &'a dyn Observer,
    lock: Option<&'a Lock<'a>>,
    /// By their SQL, the results of statements that many views need and one run makes only once.
    shared: Mutex<HashMap<String, Arc<SharedResult>>>,
    /// One for each query that may run at once.
    slots: Slots,
    cannot_call_glue: AtomicBool,
}

type SharedResult = OnceLock<Result<Vec<Row>>>;

impl Session<'_> {
    /// Does `work` under the lock. With no `runner` it takes none, and only pretends to write.
    pub fn open<T>(
        engine: Engine,
        project: &Checked,
        runner: Option<&Runner>,
        jobs: usize,
        observer: &dyn Observer,
        work: impl FnOnce(&Session) -> Result<T>,
    ) -> Result<T> {
        let (places, workgroup) = (&Places::of(project)?, engine.queries.workgroup()?);
        require_engine(&workgroup)?;
        let session = Session {
            engine,
            workgroup,
            project,
            places,
            observer,
            lock: None,
            shared: Mutex::default(),
            slots: Slots::new(jobs),
            cannot_call_glue: AtomicBool::new(false),
        };
        let Some(Runner { run_id, name, lock_ttl }) = runner else {
            return work(&Session { engine: DryRun(engine).engine(), ..session });
        };
        let held =
            &Lock::acquire(engine.files, places.lock(), name, run_id, *lock_ttl, session.now())?;
        let session = Session { lock: Some(held), ..session };

        let result = thread::scope(|scope| {
            let done = Done(Stop::default());
            let renewing = done.0.clone();
            scope.spawn(move || held.keep_alive(engine.timer, &renewing));
            session.await_former_queries(held)?;
            work(&session)
        });
        if let Err(error) = held.release()
            && !error.is(codes::LOCK_LOST)
        {
            observer.note(&format!("the lock is left to expire: {}", error.problem.message));
        }
        result
    }

    /// Comes before every write.
    pub fn fence(&self) -> Result<()> {
        self.lock.map_or(Ok(()), |lock| lock.fence(|| self.now()))
    }

    /// Comes before a write that need not be made if the run is stopping.
    pub fn may_write(&self) -> Result<()> {
        if self.engine.stop.is_requested() { Err(Error::interrupted()) } else { self.fence() }
    }

    pub fn can_call_glue(&self) -> bool {
        !self.cannot_call_glue.load(Relaxed)
    }

    /// Returns whether this is the first time.
    pub fn give_up_glue(&self) -> bool {
        !self.cannot_call_glue.swap(true, Relaxed)
    }

    fn now(&self) -> Timestamp {
        self.engine.timer.now().timestamp()
    }

    /// Cancelling them would not do: a cancelled query's write may still land, after ours.
    fn await_former_queries(&self, lock: &Lock) -> Result<()> {
        for id in lock.publishing() {
            self.observer.note(&format!("waiting for query {id}, which an earlier runner started"));
            match self.engine.queries.wait(&id, self.engine.stop) {
                Ok(None) => return Err(Error::interrupted()),
                Err(error) if !error.is(codes::QUERY_FAILED) => return Err(error),
                _ => lock.finished_publishing(&id),
            }
        }
        Ok(())
    }
}

pub fn require_engine(workgroup: &Workgroup) -> Result<()> {
    let Some(other) = workgroup.engine.as_ref().filter(|it| *it != ENGINE) else { return Ok(()) };
    let message = format!("the workgroup runs {other}, and pipec writes SQL for {ENGINE}");
    Err(Error::new(codes::WRONG_ENGINE, message)
        .help("name another `workgroup` in the `project` block"))
}

/// Ends the renewals even if the work panics.
struct Done(Stop);

impl Drop for Done {
    fn drop(&mut self) {
        self.0.request();
    }
}
