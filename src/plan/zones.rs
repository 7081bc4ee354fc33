//! The time zones whose rules a plan rests on.
//!
//! The engine puts a row in its period by its own rules, and pipec filters the inputs by the rules
//! that it was built with. Governments change them, so the two may differ, and rows would be lost.

use itertools::Itertools;

use super::ViewPlan;
use crate::checked::{Checked, SourceColumnKind};
use crate::time::{Clock, Duration, InstantRange, Interval, PathStep};

impl ViewPlan {
    /// Each zone that the engine converts by, and the time in which the plan needs it to agree.
    pub fn zones(&self, project: &Checked) -> Vec<(Clock, InstantRange)> {
        let Some(window) = self.window.hull() else { return Vec::new() };
        let mut zones = Vec::new();
        for (input, dependence) in project[self.view].dependences() {
            // It is the loader that names a folder, unless SQL computes the time that it tracks.
            let columns = input.source().into_iter().flat_map(|source| &project[source].columns);
            let computes =
                columns.into_iter().any(|it| matches!(it.kind, SourceColumnKind::Computed(_)));
            let reaches = [&dependence.reads]
                .into_iter()
                .chain(dependence.folders.iter().filter(|_| computes));
            let clocks =
                reaches.flat_map(|it| it.uses.iter().flatten().flatten()).filter_map(|step| {
                    match step {
                        PathStep::ToWallClock(clock) | PathStep::ToInstant(clock) => Some(clock),
                        _ => None,
                    }
                });
            for clock in clocks.filter(|clock| clock.has_rules()) {
                let read = dependence.reads.backward(window).hull().unwrap_or(window);
                let (start, end) = (
                    read.start.finite().unwrap_or(window.start),
                    read.end.finite().unwrap_or(window.end),
                );
                let times = window.hull(Interval::new(start, end));
                zones.push((
                    clock,
                    Interval::new(times.start.minus(Duration::DAY), times.end.plus(Duration::DAY)),
                ));
            }
        }
        let by_name = zones.into_iter().sorted_by_key(|(clock, _)| clock.name());
        let merged = by_name.coalesce(|a, b| {
            if a.0.name() == b.0.name() { Ok((a.0, a.1.hull(b.1))) } else { Err((a, b)) }
        });
        merged.map(|(clock, times)| (clock.clone(), InstantRange::from_utc(times))).collect()
    }
}
