//! A target's `history`: its incremental views start later than production's.

use itertools::Itertools;

use crate::checked::{Checked, Hole, View};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::plan::SHORT_HISTORY;
use crate::plan::Selection;
use crate::time::{Instant, Interval, Moment};

/// Moves each start to `history` before `cutoff`, or to the earliest period that a view below reads,
/// so that every period that is built has all its rows. Warns of each selected view for which no
/// start is early enough.
pub fn limit_history(
    project: &mut Checked,
    selection: &Selection,
    cutoff: Instant,
) -> Vec<Diagnostic> {
    let Some(history) = project.target.as_ref().and_then(|it| it.declared.history) else {
        return Vec::new();
    };
    let mut needed = vec![Moment::MAX; project.views.len()];
    let mut is_cut = vec![false; project.views.len()];
    for id in project.view_ids().rev() {
        let view = &mut project.views[id.0];
        if view.is_deferred {
            continue;
        }
        if let Some(increment) = view.increment_mut() {
            let wanted =
                increment.key.clock.wall_clock_at(cutoff).minus(history.value).min(needed[id.0]);
            let start = increment.key.grain.floor(wanted);
            is_cut[id.0] = start > increment.start;
            increment.start = increment.start.max(start);
        }
        for hole in &view.query.holes {
            if let Some((upstream, first)) = hole.input.view().zip(first_read(view, hole)) {
                needed[upstream.0] = needed[upstream.0].min(first);
            }
        }
    }
    let views = selection
        .views()
        .map(|id| &project[id])
        .filter(|it| it.stored().is_some() && !it.allows(SHORT_HISTORY));
    let warnings = views.flat_map(|view| {
        let unbounded = view.query.holes.iter().filter(|hole| first_read(view, hole).is_none());
        let cut = unbounded.filter_map(|hole| hole.input.view()).filter(|it| is_cut[it.0]).unique();
        cut.map(|upstream| {
            let (name, upstream) = (&view.name, &project[upstream].name.value);
            let message = format!(
                "`{}` reads all of `{upstream}`, which has only recent periods here",
                name.value
            );
            Diagnostic::new(SHORT_HISTORY, message)
                .at(name.span, "may differ from production's")
                .also(history.span, format!("the target builds {}", history.value))
        })
    });
    warnings.collect()
}

/// The earliest time that the view reads through a hole. Absent if there is no bound.
fn first_read(view: &View, hole: &Hole) -> Option<Moment> {
    let periods = Interval::since(view.increment()?.start);
    let first = hole.dependence.reads.backward(periods).hull().map_or(Moment::MAX, |it| it.start);
    (first != Moment::MIN).then_some(first)
}
