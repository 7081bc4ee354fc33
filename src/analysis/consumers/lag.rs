//! How long a table's rows go on changing.
//!
//! A table's *lag* is the furthest that the wall-clock time of a period may lie behind an instant,
//! if the period may still be written after that instant. It is in microseconds, and takes every
//! view to run when it is due. A clock west of UTC adds to it, and one in the east takes from it.

use rustc_hash::FxHashMap;

use crate::checked::{Checked, Dependence, Increment, Input, Key, View};
use crate::model::{Settings, Trigger};
use crate::time::{Duration, Grain, Interval, Moment, Reach};

/// A reach is measured on this many periods from the start of a leap year, within the 28 years after
/// which the calendar repeats. That is over a year of hours, so each change of the clocks is met.
const SAMPLES: usize = 9_000;
const FIRST_SAMPLE: Moment = Moment::from_micros(19_723 * Duration::DAY.micros); // 2024-01-01

/// The lag of a view that follows an input whole, and of each view below it.
pub const ENDLESS: i64 = i64::MAX;

#[derive(Default)]
pub struct Lags {
    /// Of the first views, in their order.
    of_views: Vec<Option<i64>>,
    /// By a reach, the grain that it starts from, and that of its input.
    leads: FxHashMap<(Reach, Grain, Option<Grain>), Option<i64>>,
}

impl Lags {
    /// Of the values of `key`, in a query that reads its inputs as they stand. Absent if it follows
    /// none of them.
    pub fn of_reader(
        &mut self,
        project: &Checked,
        key: &Key,
        reads: &[(Input, Dependence)],
    ) -> Option<i64> {
        for (input, _) in reads {
            let Input::View(last) = input else { continue };
            for view in project.views.iter().take(last.0 + 1).skip(self.of_views.len()) {
                let lag = self.of_view(project, view);
                self.of_views.push(lag);
            }
        }
        reads.iter().filter_map(|(input, it)| self.through(project, key, *input, it)).max()
    }

    /// A run rewrites what has changed since the one before, which may be a whole interval ago.
    fn of_view(&mut self, project: &Checked, view: &View) -> Option<i64> {
        let Increment { key, offset, .. } = view.increment()?;
        let periods = key.grain.length().longest().saturating_mul(i64::from(*offset) + 1);
        let own = periods.saturating_sub(key.clock.smallest_offset().micros);
        let followed =
            view.dependences().filter_map(|(input, it)| self.through(project, key, input, it));
        Some(followed.fold(own, i64::max).saturating_add(interval(view, key, &project.settings)))
    }

    fn through(
        &mut self,
        project: &Checked,
        key: &Key,
        input: Input,
        dependence: &Dependence,
    ) -> Option<i64> {
        // A keyed table may change any old row.
        let is_keyed = input.view().is_some_and(|it| project[it].merge().is_some());
        if dependence.follows_everything() || (is_keyed && dependence.follows_by_time()) {
            return Some(ENDLESS);
        }
        let (lag, input_grain) = match input {
            Input::Source(source) => {
                let late = project[source].declared.promises.late.unwrap_or_default();
                (late.longest().saturating_sub(dependence.clock.smallest_offset().micros), None)
            }
            Input::View(view) => {
                (self.of_views[view.0]?, Some(project[view].increment()?.key.grain))
            }
        };
        // No lookback is finer than an hour.
        let grain = if Grain::HOUR.divides(key.grain) { key.grain } else { Grain::HOUR };
        let measured = self.leads.entry((dependence.follows.clone(), grain, input_grain));
        let lead = measured.or_insert_with(|| lead(&dependence.follows, grain, input_grain));
        lead.map(|lead| if lag == ENDLESS { lag } else { lag.saturating_add(lead) })
    }
}

/// The longest time between two runs. Where no schedule tells, it is taken to be one period.
fn interval(view: &View, key: &Key, settings: &Settings) -> i64 {
    let interval = match view.stored().and_then(|stored| stored.trigger.as_ref()) {
        Some(Trigger::Interval(schedule)) => schedule.interval.longest(),
        Some(Trigger::Sql(_)) | None => key.grain.length().longest(),
    };
    let repeats_an_hour = interval > Duration::HOUR.micros && settings.clock.repeats_times();
    interval.saturating_add(if repeats_an_hour { Duration::HOUR.micros } else { 0 })
}

/// The furthest after a period's start that a change to the input reaches it. A change to a view
/// counts from the start of one of that view's periods.
fn lead(follows: &Reach, grain: Grain, input_grain: Option<Grain>) -> Option<i64> {
    let cycle = Interval::new(FIRST_SAMPLE, FIRST_SAMPLE.plus(Duration::months(28 * 12)));
    let leads = grain.periods(cycle).take(SAMPLES).filter_map(|start| {
        let read = follows.backward(grain.period(start)).hull()?;
        let latest = input_grain.map_or(read.end, |input| input.floor(read.last()));
        Some(latest.since(start).micros)
    });
    leads.max()
}
