//! Finds where an incremental table begins, and whether its inputs have all that it reaches for.

use itertools::Itertools;

use super::inputs::InputUse;
use crate::analysis::draft::QueryDraft;
use crate::analysis::tables::Timeline;
use crate::checked::{Dependence, Input, Key};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::analysis::{MISSING_START, START_CUTS_OFF};
use crate::model;
use crate::reach::facts::Provenance;
use crate::time::{Duration, Interval, Moment};

/// No period reaches further ahead than this for its first rows.
const HORIZON: Duration = Duration::months(12 * 200);

/// Gives the first period, and the `start` of the sources behind it.
pub fn check(
    draft: &QueryDraft,
    declared: &model::DeclaredIncrement,
    key: &Key,
    provenance: &Provenance,
    reads: &[InputUse],
    dependences: &[Dependence],
    problems: &mut Vec<Diagnostic>,
) -> Option<(Moment, Option<Moment>)> {
    let followed = reads.iter().zip(dependences).filter(|(_, it)| !it.follows.is_nothing());
    let timed = followed.filter_map(|(read, it)| Some((read, read.timeline()?, it)));
    // A lookup that gives the key may be a calendar, so it says where to begin only if nothing else does.
    let (lookups, timed): (Vec<_>, Vec<_>) = timed.partition(|(read, ..)| read.is_lookup());
    let beginners = if timed.is_empty() { &lookups } else { &timed };
    // Rows exist only where the key does, so the other inputs cannot begin a table, unless some
    // keys come from a calendar, which has no start of its own.
    let has_calendar = provenance.is_partly_constant
        || reads.iter().any(|read| read.gives_key() && read.is_lookup())
        || !timed.iter().any(|(read, ..)| read.gives_key());
    let deciding = || beginners.iter().filter(|(read, ..)| read.gives_key() || has_calendar);
    let data_start = deciding().map(|(_, timeline, _)| timeline.data_start).min().flatten();
    // The periods before that are copied.
    let start = match declared.history.as_ref().map(|it| &it.before).or(declared.start.as_ref()) {
        Some(written) => Moment::parse(written, &key.clock).ok(),
        None => deciding()
            .map(|(_, timeline, dependence)| first_reader(key, timeline, dependence))
            .min()
            .flatten(),
    };
    let Some(start) = start.map(|start| key.grain.floor(start)) else {
        let problem = Diagnostic::new(
            MISSING_START,
            format!("pipec cannot tell where `{}` begins", draft.name.value),
        )
        .at(declared.key.span, "needs a first period")
        .help("add `start: \"2024-01-01\"` beside it");
        problems.push(match deciding().find(|(_, timeline, _)| timeline.earliest.is_none()) {
            Some((read, ..)) => problem.also(read.relation.table.declared_at, "has no `start`"),
            None => problem,
        });
        return None;
    };
    let upstreams = timed.iter().filter(|(read, ..)| matches!(read.input, Input::View(_)));
    let cut_off = upstreams.filter_map(|&(read, timeline, dependence)| {
        Some((read, cut_off(key, start, timeline, dependence)?))
    });
    for (read, (upstream_start, first_whole)) in cut_off.unique_by(|(read, _)| read.input) {
        let input = &read.relation.table;
        let later = first_whole
            .map(|period| format!(", or give this view `start: \"{period}\"`"))
            .unwrap_or_default();
        let message = format!(
            "the first periods of `{}` reach back before `{}` begins, and so miss rows",
            draft.name.value, input.name
        );
        let problem = Diagnostic::new(START_CUTS_OFF, message)
            .at(read.span, format!("holds nothing before {upstream_start}"))
            .also(input.declared_at, "begins later than its sources do");
        problems.push(problem.help(format!("give `{}` an earlier `start`{later}", input.name)));
    }
    Some((start, data_start))
}

/// The first period that reads any of an input.
fn first_reader(key: &Key, timeline: &Timeline, dependence: &Dependence) -> Option<Moment> {
    let earliest = timeline.earliest?;
    let periods =
        dependence.follows.forward(&Interval::since(earliest).into(), key.grain, around(earliest));
    Some(periods.hull()?.start)
}

/// If the view reaches for rows that an upstream leaves out: where that begins, and the view's
/// first period that misses none.
fn cut_off(
    key: &Key,
    start: Moment,
    upstream: &Timeline,
    dependence: &Dependence,
) -> Option<(Moment, Option<Moment>)> {
    let begins =
        upstream.earliest.filter(|&begins| upstream.data_start.is_none_or(|data| data < begins))?;
    let missing = Interval::before(begins).into();
    let partial = dependence
        .follows
        .forward(&missing, key.grain, Interval::new(start, around(start).end))
        .hull()?;
    Some((begins, (!dependence.follows.opens_start()).then_some(partial.end)))
}

fn around(moment: Moment) -> Interval {
    Interval::new(moment.minus(HORIZON), moment.plus(HORIZON))
}
