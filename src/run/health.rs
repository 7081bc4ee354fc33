//! `pipec status --check`: the sources and views that need someone's attention.

use std::collections::BTreeSet;

use super::session::{Session, Worker};
use super::status::{Freshness, Status, ViewStatus};
use super::{Observer, scheduler};
use crate::checked::{Checked, Input, Source, SourceId};
use crate::engine::{Engine, Result};
use crate::model::{MisplacedRows, Trigger};
use crate::plan::{Question, Scan};
use crate::state::RunOptions;
use crate::time::{Duration, Instant, InstantRange, Interval};
use crate::watch::Tracking;

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub subject: Input,
    /// A stable word, for programs.
    pub kind: &'static str,
    pub detail: String,
}

/// Asks one question of each source that has a `freshness`, and that lies behind a selected view.
pub fn faults(
    engine: Engine,
    project: &Checked,
    options: &RunOptions,
    status: &Status,
    observer: &dyn Observer,
) -> Result<Vec<Fault>> {
    let (now, sources) = (options.request.cutoff, promising_freshness(project, options));
    let mut faults = Vec::new();
    if !sources.is_empty() {
        let stale = Session::open(engine, project, None, options.jobs, observer, |session| {
            let worker = Worker::new(session);
            let found = scheduler::each(&sources, options.jobs, |&(id, limit)| {
                of_source(&worker, id, limit, now)
            });
            found.into_iter().collect::<Result<Vec<_>>>()
        })?;
        faults.extend(stale.into_iter().flatten());
    }
    faults.extend(
        status.views.iter().filter_map(|it| of_view(project, it, status.lock.is_some(), now)),
    );
    Ok(faults)
}

fn promising_freshness(project: &Checked, options: &RunOptions) -> Vec<(SourceId, Duration)> {
    let selection = options.request.selection.clone().with_upstreams(project, |_| true);
    let read: BTreeSet<_> =
        selection.views().flat_map(|view| project[view].inputs_read()).collect();
    let is_everything = selection.views().count() == project.views.len();
    let sources =
        project.source_ids().filter(|&id| is_everything || read.contains(&Input::Source(id)));
    sources.filter_map(|id| Some((id, project[id].declared.freshness?.value))).collect()
}

fn of_source(
    worker: &Worker,
    id: SourceId,
    limit: Duration,
    now: Instant,
) -> Result<Option<Fault>> {
    // A row from the future shows a wrong clock, and must not hide a source that has stopped.
    let recent = InstantRange { start: now.minus(limit), end: now.plus_micros(1) };
    let part = holding(&worker.session.project[id], recent);
    let is_stale = worker.ask(Question::AnyRowDuring(id, part), 1)?.is_empty();
    let detail = format!("it has no row of the last {limit}");
    Ok(is_stale.then_some(Fault { subject: Input::Source(id), kind: "stale", detail }))
}

fn holding(source: &Source, times: InstantRange) -> Scan {
    let declared = &source.declared;
    let time = Tracking::of(source).map_or(Interval::ALL, |it| it.clock.wall_clock(times));
    let [early, late] = match declared.promises.tracks {
        Some(_) => [declared.promises.early, declared.promises.late].map(Option::unwrap_or_default),
        None => [Duration::ZERO; 2],
    };
    let is_anywhere_later = declared.misplaced_rows == MisplacedRows::Include;
    let end = if is_anywhere_later { Instant::MAX } else { times.end.plus(late) };
    let around = InstantRange { start: times.start.minus(early), end };
    let folders =
        declared.folders.as_ref().map(|it| it.grain.cover(it.clock.wall_clock(around)).into());
    Scan { time: time.into(), folders }
}

/// While a runner is at work, a view may be unfinished or unbuilt with nothing amiss.
fn of_view(
    project: &Checked,
    status: &ViewStatus,
    is_running: bool,
    now: Instant,
) -> Option<Fault> {
    let trigger = project[status.view].stored()?.trigger.as_ref();
    // A view is due for a while before each run. It is overdue once it has come due a second time.
    let missed = status.next_run.filter(|&due| match trigger {
        Some(Trigger::Interval(schedule)) => schedule.next_due(due, &project.settings) <= now,
        _ => false,
    });
    let (kind, detail) = match (&status.freshness, &status.last_error, missed) {
        (Freshness::Changed(what), ..) => ("changed", what.clone()),
        (_, Some(error), _) => ("failed", format!("{}: {}", error.code, error.message)),
        (Freshness::Unfinished, ..) if !is_running => {
            ("unfinished", "a run has left it with gaps".into())
        }
        (Freshness::NotBuilt, ..) if !is_running => ("overdue", "it has never been built".into()),
        (.., Some(due)) => ("overdue", format!("it has been due since {}", due.rfc3339())),
        _ => return None,
    };
    Some(Fault { subject: Input::View(status.view), kind, detail })
}
