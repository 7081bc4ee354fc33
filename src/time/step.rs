//! The steps from one time to a related one.

use super::calendar::MonthShift;
use super::{Clock, Duration, Grain, Interval, Moment};

/// Turns an interval of one time into the interval in which a related time must lie.
///
/// Each step moves the two ends on their own, and a later end never gives an earlier one. An
/// interval whose ends have crossed is carried along as it is.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum PathStep {
    /// From `x` to `x + duration`.
    Add(Duration),
    /// From `x + duration` to `x`. With months this is wider than adding the negative: three or
    /// four days of January all land on the last of February.
    Unadd(Duration),
    /// From `x` to the start of its period.
    Floor(Grain),
    /// From the start of a period to every `x` in it. Starts outside the interval count for nothing.
    Unfloor(Grain),
    /// The time is known to be the start of a period: the ends move inward to the first and last.
    Snap(Grain),
    /// From an instant to a wall-clock time, skipped ones that may be read as that instant included.
    ToWallClock(Clock),
    /// From a wall-clock time to an instant. A repeated or skipped time is read both ways.
    ToInstant(Clock),
    /// Moves the start back by `before` and the end on by `after`.
    Widen { before: Duration, after: Duration },
    /// Nothing bounds the start.
    OpenStart,
    /// Nothing bounds the end.
    OpenEnd,
}

impl PathStep {
    pub fn apply(&self, interval: Interval) -> Interval {
        let Interval { start, end } = interval;
        let last = interval.last();
        let moved = match self {
            PathStep::Add(duration) => add(interval, *duration),
            PathStep::Unadd(duration) => unadd(interval, *duration),
            PathStep::Floor(grain) => Interval::through(grain.floor(start), grain.floor(last)),
            PathStep::Unfloor(grain) => Interval::new(grain.ceil(start), grain.ceil(end)),
            PathStep::Snap(grain) => Interval::through(grain.ceil(start), grain.floor(last)),
            PathStep::ToWallClock(clock) => clock.bound_wall_clock(interval),
            PathStep::ToInstant(clock) => clock.bound_instants(interval),
            // A month may be counted from either of the two times, so each end allows for both.
            PathStep::Widen { before, after } => Interval::new(
                add(interval, -*before).start.min(unadd(interval, *before).start),
                add(interval, *after).end.max(unadd(interval, -*after).end),
            ),
            PathStep::OpenStart => Interval::before(end),
            PathStep::OpenEnd => Interval::since(start),
        };
        // An end that overflows inward stays finite, so that a later step can bring it back.
        Interval::new(
            moved.start.min(Moment::from_micros(i64::MAX - 1)),
            moved.end.max(Moment::from_micros(i64::MIN + 1)),
        )
    }
}

fn add(interval: Interval, Duration { months, micros }: Duration) -> Interval {
    let first = MonthShift::apply(interval.start, months, MonthShift::earliest_image);
    let last = MonthShift::apply(interval.last(), months, MonthShift::latest_image);
    Interval::through(first.plus_micros(micros), last.plus_micros(micros))
}

fn unadd(interval: Interval, duration: Duration) -> Interval {
    let Duration { months, micros } = -duration;
    let (first, last) = (interval.start.plus_micros(micros), interval.last().plus_micros(micros));
    Interval::through(
        MonthShift::apply(first, months, MonthShift::earliest_origin),
        MonthShift::apply(last, months, MonthShift::latest_origin),
    )
}
