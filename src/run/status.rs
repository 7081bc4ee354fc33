//! `pipec status`: what the record says of each stored view. It starts no query.

use std::collections::BTreeMap;

use super::Places;
pub use super::lock::Lease;
use super::record::Record;
use crate::checked::{Checked, SourceId, ViewId};
use crate::engine::{Engine, Result};
use crate::model::Trigger;
use crate::plan::WindowPlanner;
use crate::state::{Due, LastError, RunOptions, ViewState};
use crate::time::{Instant, Interval, Moment, Ranges};
use crate::watch::{Misplaced, SourceRecord};

pub struct Status {
    /// If a runner is at work.
    pub lock: Option<Lease>,
    pub views: Vec<ViewStatus>,
    /// Those that the views watch.
    pub sources: Vec<SourceStatus>,
}

pub struct SourceStatus {
    pub source: SourceId,
    /// Every folder has been listed at this time or later.
    pub all_seen: Instant,
    pub misplaced: Vec<(Moment, Misplaced)>,
}

pub struct ViewStatus {
    pub view: ViewId,
    pub freshness: Freshness,
    pub last_run: Option<Instant>,
    pub next_run: Option<Instant>,
    /// The periods that runs have taken on, on the key's clock.
    pub periods: Option<Interval>,
    /// Those that are yet to be written. All of time, for a table that is rebuilt whole.
    pub gaps: Ranges,
    /// Those that no run will write, since their source files had expired.
    pub skipped: Ranges,
    /// Those that no run will rewrite, since files that they were built from have gone.
    pub protected: Ranges,
    /// For each lookup that it does not name, those that were written before that changed.
    pub stale_lookups: BTreeMap<String, Ranges>,
    pub last_error: Option<LastError>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Freshness {
    NotBuilt,
    /// With what changed.
    Changed(String),
    Unfinished,
    /// With what it waits for.
    Waiting(String),
    /// With the reason.
    Due(String),
    /// It has no trigger, or one that only a query can answer.
    Built,
    Fresh,
}

impl Freshness {
    /// For people, for JSON, and any detail. Programs rely on the second.
    pub fn words(&self) -> (&'static str, &'static str, Option<&String>) {
        match self {
            Freshness::NotBuilt => ("not built", "not-built", None),
            Freshness::Changed(what) => ("changed", "changed", Some(what)),
            Freshness::Unfinished => ("unfinished", "unfinished", None),
            Freshness::Waiting(obstacle) => ("waiting", "waiting", Some(obstacle)),
            Freshness::Due(why) => ("due", "due", Some(why)),
            Freshness::Built => ("built", "built", None),
            Freshness::Fresh => ("fresh", "fresh", None),
        }
    }
}

pub fn status(engine: Engine, project: &Checked, options: &RunOptions) -> Result<Status> {
    let lease = Lease::read(engine.files, &Places::of(project)?.lock())?;
    let now = engine.timer.now();
    let states = Record::states(engine.files, project, options, now)?;
    let watched: BTreeMap<_, _> = states.iter().flat_map(|state| &state.watched).collect();
    Ok(Status {
        lock: lease.map(|(lease, _)| lease).filter(|lease| lease.is_held_at(now.timestamp())),
        views: states.iter().map(view_status).collect(),
        sources: watched.into_iter().map(|(id, record)| source_status(*id, record)).collect(),
    })
}

fn source_status(source: SourceId, record: &SourceRecord) -> SourceStatus {
    let misplaced = record.files().into_iter().flat_map(|files| files.with_misplaced_rows());
    SourceStatus {
        source,
        all_seen: record.files().map_or(record.looked, |files| files.rotation.all_seen),
        misplaced: misplaced.map(|(folder, it)| (folder, it.clone())).collect(),
    }
}

fn view_status(state: &ViewState) -> ViewStatus {
    let ViewState { project, view, progress, .. } = state;
    let next_run = match (&state.stored.trigger, progress.last_run) {
        (Some(Trigger::Interval(schedule)), Some(last)) => {
            Some(schedule.next_due(last, &project.settings))
        }
        _ => None,
    };
    let periods = progress
        .as_of
        .and_then(|as_of| WindowPlanner::new(project, *view, as_of))
        .map(|it| it.periods());
    let earlier = periods
        .zip(progress.start)
        .map(|(periods, start)| periods.intersect(Interval::before(start)));
    ViewStatus {
        view: *view,
        freshness: freshness(state, next_run.is_some()),
        last_run: progress.last_run,
        next_run,
        periods: periods.filter(|periods| !periods.is_empty()),
        gaps: progress.unfinished.iter().chain(earlier).collect(),
        skipped: periods.map(|periods| progress.skipped.clip(periods)).unwrap_or_default(),
        protected: state.files_gone(),
        stale_lookups: progress.stale_lookups.clone(),
        last_error: progress.last_error.clone(),
    }
}

fn freshness(state: &ViewState, is_scheduled: bool) -> Freshness {
    let progress = &state.progress;
    if !progress.awaits_refresh()
        && let Some(change) = state.change()
    {
        return Freshness::Changed(change.describe());
    } else if !progress.unfinished.is_empty() {
        return Freshness::Unfinished;
    } else if progress.last_run.is_none() {
        return Freshness::NotBuilt;
    }
    let due = match state.revision() {
        Ok(Some(refresh)) => Some(refresh),
        _ => state.due(progress.trigger_value.as_deref()),
    };
    match (state.wait(), due) {
        (Some(obstacle), _) => Freshness::Waiting(obstacle),
        (None, None) if is_scheduled => Freshness::Fresh,
        (None, None | Some(Due::EveryRun)) => Freshness::Built,
        (None, Some(due)) => Freshness::Due(due.describe()),
    }
}
