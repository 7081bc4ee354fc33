//! With `--status`: each stored view's state, and that of each of its periods.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::facts::Fact;
use super::time_of_day;
use crate::checked::{Checked, Input, ViewId};
use crate::plan;
use crate::run::status::{self, Status};
use crate::time::{Grain, Interval, Ranges};

#[derive(Serialize)]
pub struct ViewStatus {
    /// As `pipec status` words it.
    state: &'static str,
    facts: Vec<Fact>,
    /// In order of time. Empty for a table that has no periods.
    periods: Vec<Stretch>,
}

/// Periods in a row that share a state.
#[derive(Debug, Serialize)]
struct Stretch {
    state: &'static str,
    /// The first and the last day that they touch, on the key's clock.
    days: [String; 2],
    label: String,
    count: u64,
}

pub fn of_views(project: &Checked, status: &Status) -> Vec<(Input, ViewStatus)> {
    let open = open_periods(project, status);
    let view = |status: &status::ViewStatus| {
        let grain = project[status.view].increment().map(|increment| increment.key.grain);
        let periods = grain.zip(status.periods).map(|(grain, periods)| {
            let open = open.get(&status.view).cloned().unwrap_or_default();
            stretches(grain, periods, [&status.skipped, &status.gaps, &open])
        });
        let (state, ..) = status.freshness.words();
        let (facts, periods) = (facts(project, status), periods.unwrap_or_default());
        (Input::View(status.view), ViewStatus { state, facts, periods })
    };
    status.views.iter().map(view).collect()
}

/// Those that rows which were still to come at a view's last run can reach.
fn open_periods(project: &Checked, status: &Status) -> BTreeMap<ViewId, Ranges> {
    let by_run = status.views.iter().filter_map(|it| Some((it.last_run?, it.view)));
    let mut open = BTreeMap::new();
    for (last_run, views) in by_run.into_group_map() {
        let mut reached = plan::rewritten_since(project, views.iter().copied(), last_run, last_run);
        open.extend(views.iter().filter_map(|view| reached.remove_entry(view)));
    }
    open
}

/// A period takes the first of these states that holds it, and is otherwise written.
fn stretches(
    grain: Grain,
    periods: Interval,
    [skipped, unfinished, open]: [&Ranges; 3],
) -> Vec<Stretch> {
    let mut left = Ranges::from(periods);
    let states = [
        ("skipped", skipped),
        ("unfinished", unfinished),
        ("open", open),
        ("written", &Ranges::all()),
    ];
    let mut ranges = Vec::new();
    for (state, holds) in states {
        let own = left.intersection(&grain.cover_all(holds));
        ranges.extend(own.iter().map(|range| (range, state)));
        left = left.difference(&own);
    }
    ranges.sort_by_key(|(range, _)| range.start);
    let stretch = |(range, state): (Interval, _)| Stretch {
        state,
        days: [range.start, range.last()].map(|moment| Grain::Day.label(moment)),
        label: grain.label_all(&range.into()),
        count: grain.count(range),
    };
    ranges.into_iter().map(stretch).collect()
}

fn facts(project: &Checked, status: &status::ViewStatus) -> Vec<Fact> {
    let time = |instant| time_of_day(project, instant);
    let (.., reason) = status.freshness.words();
    let error = status.last_error.as_ref();
    let facts = [
        ("Why", reason.cloned()),
        ("Last run", status.last_run.map(time)),
        ("Next due", status.next_run.map(time)),
        // Athena's message may quote a row, which a reader of the site may have no right to see.
        ("Last error", error.map(|it| format!("`{}` at {}", it.code, time(it.at)))),
    ];
    facts.into_iter().filter_map(|(label, text)| Some((label, text?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::instant;

    #[test]
    fn each_period_has_the_gravest_state_that_touches_it() {
        let hours = |from: &str, to: &str| {
            let [start, end] = [from, to].map(|it| instant(&format!("2024-01-{it}:00")).on_utc());
            Interval::new(start, end)
        };
        let [skipped, unfinished, open] =
            [hours("01T00", "02T00"), hours("01T22", "02T01"), hours("03T22", "09T00")]
                .map(Ranges::from);
        let found = stretches(Grain::HOUR, hours("01T00", "04T02"), [&skipped, &unfinished, &open]);
        let found =
            found.iter().map(|it| format!("{} {} {}", it.count, it.state, it.days.join(" ")));
        let expected = [
            "24 skipped 2024-01-01 2024-01-01",
            "1 unfinished 2024-01-02 2024-01-02",
            "45 written 2024-01-02 2024-01-03",
            "4 open 2024-01-03 2024-01-04",
        ];
        assert_eq!(found.collect_vec(), expected);
    }
}
