//! From the rows that a period demands of an input to the ranges that are read and followed.

use itertools::Itertools;

use super::inputs::{InputKind, InputUse};
use super::unbounded::Unbounded;
use crate::analysis::draft::QueryDraft;
use crate::analysis::tables::{Axis, Timeline};
use crate::checked::{Dependence, Key, OnTrust};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::analysis::STALE_HISTORY;
use crate::model::TrustedReach;
use crate::reach::demand::{Demand, Obstacle};
use crate::reach::facts::{TimeBound, TimeEncoding, is_temporal, is_zoned, joined};
use crate::time::{Duration, Moment, Path, PathStep, Reach};

/// A place in the query is quoted up to this many characters.
const MAX_QUOTED_CHARS: usize = 60;

/// Gives nothing if old periods would go stale, and the author has not allowed that.
pub fn derive(
    draft: &QueryDraft,
    key: &Key,
    read: &InputUse,
    problems: &mut Vec<Diagnostic>,
) -> Option<Dependence> {
    let problem = Unbounded { draft, key, read }.problem();
    let is_refused = problem.as_ref().is_some_and(|problem| problem.code == STALE_HISTORY)
        && !draft.allows(STALE_HISTORY);
    problems.extend(problem);
    let mut dependence = match &read.kind {
        InputKind::Timed(timeline) => timed(draft, key, read, timeline),
        InputKind::Untimed | InputKind::Lookup | InputKind::Unsound => Dependence::whole(),
    };
    dependence.on_trust.extend(read.is_named_whole.then_some(OnTrust::Lookup));
    dependence.is_implied_lookup = read.is_lookup() && !read.is_named_whole;
    (!is_refused).then_some(dependence)
}

fn timed(draft: &QueryDraft, key: &Key, read: &InputUse, timeline: &Timeline) -> Dependence {
    let axis = &timeline.axis;
    let tidied = |demands: &[Demand]| {
        demands.iter().map(|demand| without_idle_lifetimes(demand, key)).collect_vec()
    };
    let (demands, nearby) = (tidied(&read.demands), tidied(&read.nearby));
    let has_end = |demand: &&Demand| demand.ends_on(&axis.term).end;
    let followed = demands.iter().filter(|_| !read.is_named_whole).chain(&nearby).filter(has_end);
    let followed = followed.chain(&read.margin).collect_vec();
    let mut dependence = Dependence {
        clock: axis.clock.clone(),
        follows: reach(axis, followed.iter().map(|demand| demand.paths_to(&axis.term))),
        ..Dependence::whole()
    };

    let bounds = || followed.iter().flat_map(|demand| demand.bounds_on(&axis.term));
    let stated = read.stated_reach.map(|it| on_trust(draft, it, &demands)).unwrap_or_default();
    let reasons = bounds().flat_map(|bound| bound.trail.widened_by.iter().copied());
    let reasons = reasons.chain(read.stated_reach.map(|_| "its `reach`"));
    dependence.widened_by = reasons.unique().map(str::to_owned).collect();
    let lifetimes = bounds().filter_map(|bound| bound.trail.lifetime.as_ref()).unique();
    let lifetimes =
        lifetimes.map(|it| OnTrust::Lifetime { column: it.column.clone(), length: it.length });
    dependence.on_trust = stated.into_iter().chain(lifetimes).collect();
    if !demands.iter().all(|demand| has_end(&demand)) {
        return dependence;
    }

    let whole_groups = tidied(&read.whole_groups);
    let all_read = || demands.iter().chain(&read.margin).chain(&whole_groups);
    dependence.reads = reach(axis, all_read().map(|demand| demand.paths_to(&axis.term)));
    dependence.folders = timeline.folder.as_ref().map(|(folder, to_folder)| {
        let paths = |demand: &Demand| {
            let by_time = demand.bounds_on(&axis.term).map(|it| joined(&[&it.path, to_folder]));
            by_time.chain(demand.paths_to(&folder.term)).collect()
        };
        reach(folder, all_read().map(paths))
    });
    // Where whole folders are wanted, a filter on the time would add nothing.
    let wants_folders =
        |demand: &Demand| demand.bounds_on(&axis.term).all(|bound| bound.trail.from_folders);
    dependence.time_column =
        time_column(draft, read, axis).filter(|_| !all_read().any(wants_folders));
    dependence
}

/// That of a keyed table on an input: it starts from the input's own time, and not from a period.
pub fn by_own_time(draft: &QueryDraft, read: &InputUse, timeline: &Timeline) -> Dependence {
    let Timeline { axis, folder, .. } = timeline;
    let along = |axis, path: &Path| reach(axis, [vec![path.clone()]].into_iter());
    Dependence {
        clock: axis.clock.clone(),
        follows: along(axis, &Path::new()),
        folders: folder.as_ref().map(|(folder, path)| along(folder, path)),
        time_column: time_column(draft, read, axis),
        ..Dependence::whole()
    }
}

/// The union of some ranges of `axis`, each of which is the intersection of its paths.
fn reach(axis: &Axis, ranges: impl Iterator<Item = Vec<Path>>) -> Reach {
    let whole_periods = |path: Path| joined(&[&path, axis.grain.map(PathStep::Unfloor).as_slice()]);
    let uses = ranges.map(|paths| paths.into_iter().map(whole_periods).unique().collect_vec());
    Reach::new(uses.unique().collect())
}

/// A `lifetime` gives bounds in every reader of its source, but most readers have better ones. Those
/// that narrow nothing are dropped, so that such a reader does not seem to rest on it. Trying a few
/// periods is enough, since fewer bounds can only read more.
fn without_idle_lifetimes(demand: &Demand, key: &Key) -> Demand {
    let (lifetimes, bounds): (Vec<_>, Vec<_>) =
        demand.bounds.iter().cloned().partition(|bound| bound.trail.lifetime.is_some());
    let mut kept = demand.clone();
    kept.bounds = bounds;
    let samples =
        [0, 7].map(|months| key.grain.period(Moment::EPOCH.plus(Duration::months(months))));
    let narrows = |bound: &TimeBound, kept: &Demand| {
        let (own, others) = (Reach::along(bound.path.clone()), kept.paths_to(&bound.term));
        let others = Reach::new(vec![others]);
        samples.iter().any(|&period| !own.backward(period).covers(&others.backward(period)))
    };
    for bound in lifetimes.into_iter().sorted_by_key(|bound| bound.path.len()) {
        if narrows(&bound, &kept) {
            kept.bounds.push(bound);
        }
    }
    kept
}

/// Empty if the query shows every bound by itself.
fn on_trust(draft: &QueryDraft, stated: &TrustedReach, demands: &[Demand]) -> Vec<OnTrust> {
    let places = demands.iter().flat_map(|demand| &demand.trusted);
    let places = places.sorted_by_key(|place| place.range.start);
    let places = places.map(|place| quoted(draft, place)).unique();
    let &TrustedReach { before, after, .. } = stated;
    places.map(|place| OnTrust::Reach { before, after, place }).collect()
}

/// The SQL of a place, on one line.
fn quoted(draft: &QueryDraft, place: &Obstacle) -> String {
    let sql = draft.text.as_str().get(place.range.clone()).unwrap_or_default();
    let line = sql.split_whitespace().join(" ");
    match line.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

/// The source's column that a comparison with a literal reads as the axis does.
fn time_column(draft: &QueryDraft, read: &InputUse, axis: &Axis) -> Option<usize> {
    let position = axis.term.column.0 as usize;
    let ty =
        &read.relation.table.columns.get(position).filter(|_| read.source(draft).is_some())?.ty;
    let compared_as = if is_zoned(ty) { TimeEncoding::Instant } else { TimeEncoding::WallClock };
    (is_temporal(ty) && axis.term.reading == compared_as).then_some(position)
}
