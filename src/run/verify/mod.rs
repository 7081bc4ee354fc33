//! `pipec verify`: whether stored periods equal their query, and sources keep their promises.

mod lifetimes;
mod promises;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use super::session::StrayKey;
pub use lifetimes::Outlived;

use super::record::Record;
use super::session::{Session, Worker, unreadable};
use super::{Cost, Observer, scheduler};
use crate::checked::{Checked, Determinism, Input, SourceId, ViewId};
use crate::engine::{Engine, Result, Row};
use crate::plan::{self, Batch, Question, Reads, WindowPlanner};
use crate::state::{RunOptions, ViewState};
use crate::time::{InstantRange, Interval, Moment, Ranges};
pub use crate::watch::Breach;

pub struct Findings {
    pub views: Vec<(ViewId, Result<Verdict>)>,
    pub sources: Vec<(SourceId, Result<BrokenPromises>)>,
    pub scanned_bytes: u64,
}

/// What a source's rows show against its declaration.
#[derive(Debug, Clone)]
pub struct BrokenPromises {
    pub breaches: Vec<Breach>,
    pub outlived: Vec<Outlived>,
}

impl BrokenPromises {
    pub fn is_empty(&self) -> bool {
        self.breaches.is_empty() && self.outlived.is_empty()
    }
}

#[derive(Debug, Clone)]
pub enum Verdict {
    NotBuilt,
    /// `periods` is absent for a table that is rebuilt whole.
    Compared {
        periods: Option<Interval>,
        differences: Vec<Difference>,
        /// In the whole table, whichever periods were asked for.
        strays: Vec<StrayKey>,
    },
}

#[derive(Debug, Clone)]
pub struct Difference {
    /// Its start, on the key's clock.
    pub period: Option<Moment>,
    /// Rows that the query returns and the table lacks, and the other way about.
    pub missing: u64,
    pub extra: u64,
    /// Whether its inputs may still change, so that the next run rewrites it anyway.
    pub is_open: bool,
}

/// `options.request.backfill` is the range to verify. With `pruned`, each query reads only what a
/// run would.
pub fn verify(
    engine: Engine,
    project: &Checked,
    options: &RunOptions,
    pruned: bool,
    observer: &dyn Observer,
) -> Result<Findings> {
    Session::open(engine, project, None, options.jobs, observer, |session| {
        let states = Record::states(engine.files, project, options, engine.timer.now())?;
        let views = scheduler::each(&states, options.jobs, |state| {
            measured(session, state.view, |worker| compare(worker, state, pruned))
        });
        let sources = scheduler::each(&times_read(&states), options.jobs, |&(source, during)| {
            measured(session, source, |worker| {
                Ok(BrokenPromises {
                    breaches: promises::breaches(worker, project, source, during)?,
                    outlived: lifetimes::outlived(worker, project, source, during)?,
                })
            })
        });
        let costs = views.iter().map(|(_, cost)| cost).chain(sources.iter().map(|(_, cost)| cost));
        Ok(Findings {
            scanned_bytes: costs.map(|cost| cost.scanned_bytes).sum(),
            views: views.into_iter().map(|(found, _)| found).collect(),
            sources: sources.into_iter().map(|(found, _)| found).collect(),
        })
    })
}

fn measured<K, T>(session: &Session, key: K, work: impl FnOnce(&Worker) -> T) -> ((K, T), Cost) {
    let worker = Worker::new(session);
    ((key, work(&worker)), worker.cost())
}

fn compare(worker: &Worker, state: &ViewState, pruned: bool) -> Result<Verdict> {
    let ViewState { project, view, .. } = *state;
    if state.progress.as_of.is_none() {
        return Ok(Verdict::NotBuilt);
    } else if let Some(change) = state.change() {
        return Err(change.refusal(&project[view].name, state.options).into());
    }
    worker.session.observer.note(&format!("{}: comparing", project[view].name.value));
    for column in project[view].columns.iter().filter(|it| it.determinism == Determinism::Arbitrary)
    {
        let note = format!(
            "`{}` is not compared, since the engine may pick any of several values",
            column.name
        );
        worker.session.observer.note(&format!("{}: {note}", project[view].name.value));
    }
    worker.check_sources(view, |_| false)?;
    let periods = stored_periods(state);
    let batches = match periods {
        None => vec![Batch::Whole],
        Some(periods) if periods.is_empty() => Vec::new(),
        Some(periods) if pruned => plan::batches(project, view, &periods.into()),
        Some(periods) => vec![Batch::Periods(periods)],
    };
    // A range that the user names is meant to be settled.
    let is_asked = state.options.request.backfill.is_some();
    let open =
        if is_asked { Ranges::new() } else { state.owed().difference(&state.progress.unfinished) };
    let mut differences = Vec::new();
    let found = Arc::new(state.found());
    for batch in batches {
        let reads = Reads { found: found.clone(), ..batch.into() };
        for row in worker.ask(Question::Differences { view, reads, pruned }, usize::MAX)? {
            differences.push(difference(&row, &open).ok_or_else(|| unreadable(&row))?);
        }
    }
    differences.sort_by_key(|difference| difference.period);
    Ok(Verdict::Compared { periods, differences, strays: worker.stray_keys(view)? })
}

/// Those that were asked for, have been run, and whose sources have not expired.
fn stored_periods(state: &ViewState) -> Option<Interval> {
    let key = &state.project[state.view].increment()?.key;
    let run = WindowPlanner::new(state.project, state.view, state.progress.as_of?)?.periods();
    let kept = state.expired().hull().map_or(Moment::MIN, |expired| expired.end);
    let stored = run.intersect(Interval::since(kept));
    let asked = state
        .options
        .request
        .backfill
        .map(|instants| key.grain.cover(key.clock.wall_clock(instants)));
    Some(asked.map_or(stored, |asked| asked.intersect(stored)))
}

/// For each source, the instants that the verified periods read of it.
fn times_read(states: &[ViewState]) -> Vec<(SourceId, InstantRange)> {
    let mut read = BTreeMap::<SourceId, InstantRange>::new();
    for state in states {
        let Some(periods) = stored_periods(state).filter(|periods| !periods.is_empty()) else {
            continue;
        };
        for (input, dependence) in state.project[state.view].dependences() {
            if let Input::Source(source) = input
                && dependence.follows_by_time()
                && let Some(wall_clock) = dependence.reads.backward(periods).hull()
            {
                let instants = dependence.clock.instants(wall_clock);
                read.entry(source).and_modify(|it| *it = it.hull(instants)).or_insert(instants);
            }
        }
    }
    read.into_iter().collect()
}

fn difference(row: &Row, open: &Ranges) -> Option<Difference> {
    let [period, missing, extra] = row.as_slice() else { return None };
    let period =
        period.as_deref().map(|text| Moment::from_cell(text).ok_or(())).transpose().ok()?;
    Some(Difference {
        period,
        missing: missing.as_deref()?.parse().ok()?,
        extra: extra.as_deref()?.parse().ok()?,
        is_open: period.is_some_and(|period| open.contains(period)),
    })
}
