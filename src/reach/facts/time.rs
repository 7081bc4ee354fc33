//! What is known about one time-valued expression: where it comes from, and what was done to it.

use std::sync::Arc;

use super::path::joined;
use crate::sql::Type;
use crate::sql::tree::ColumnId;
use crate::time::{Clock, Duration, Grain, Path, PathStep, TimeFormat};

/// No zone that Athena accepts lies further from UTC.
pub const LARGEST_OFFSET: Duration = Duration::micros(14 * Duration::HOUR.micros);

/// Rows are taken to be at least this much later than 1970.
const TEN_YEARS: Duration = Duration::micros(3653 * Duration::DAY.micros);

/// A choice among more times than this is not followed.
const MAX_ORIGINS: usize = 16;

/// How a value holds a time.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TimeEncoding {
    /// The date and time of day that a date or a timestamp shows; in its own zone, if it has one.
    WallClock,
    /// The instant of a zoned timestamp, or of ISO 8601 text that carries an offset.
    Instant,
    /// A count, since 1970, of units this long.
    Epoch {
        nanos: i64,
    },
    Text(TextFormat),
    /// The instant at which a value, such as an id, is first seen in a column that has a lifetime.
    FirstSeen(Arc<Lifetime>),
}

impl TimeEncoding {
    pub fn is_first_seen(&self) -> bool {
        matches!(self, TimeEncoding::FirstSeen(_))
    }
}

/// Rows that share a value of a source's column lie at most `length` apart.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Lifetime {
    /// `source.column`.
    pub column: String,
    pub length: Duration,
}

/// How text, or an integer such as `20260131`, spells a time.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TextFormat {
    pub format: Arc<TimeFormat>,
    /// The text may stop early or go on, as ISO 8601 text may lack seconds or have an offset.
    pub loose: bool,
    /// Where the format has a space, the text may have ISO 8601's `T` instead.
    pub t_or_space: bool,
}

impl TextFormat {
    pub fn exact(format: TimeFormat) -> TextFormat {
        TextFormat { format: Arc::new(format), loose: false, t_or_space: false }
    }
}

/// A column, and the way in which it is taken to hold a time. Facts and bounds are about these.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct TimeColumn {
    pub column: ColumnId,
    pub reading: TimeEncoding,
}

/// What SQL's types do not say about a time: its clock, and what it was truncated to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TimeType {
    /// The zone in which it is meant. Absent for a constant, which suits any.
    pub clock: Option<Clock>,
    /// The periods that it was truncated to.
    pub grain: Option<Grain>,
    /// Whether it is exactly the start of such a period. A change of zone may leave it inside one.
    pub aligned: bool,
    /// A finer grain that it was truncated to afterwards, to no effect. A key like that is refused,
    /// since its author expects more periods than it has.
    pub redundant_truncation: Option<Grain>,
    /// Whether it was moved back so far that, as a count since 1970, it may be negative.
    pub may_be_negative: bool,
}

impl TimeType {
    pub fn new(clock: Option<Clock>, grain: Option<Grain>) -> Self {
        Self { clock, grain, aligned: true, redundant_truncation: None, may_be_negative: false }
    }

    fn with_grain(self, grain: Option<Grain>) -> Self {
        Self { may_be_negative: self.may_be_negative, ..Self::new(self.clock, grain) }
    }

    /// Its grain, if each value is exactly the start of a period.
    pub fn exact_grain(&self) -> Option<Grain> {
        self.grain.filter(|_| self.aligned)
    }

    /// What holds for a value that is one or the other.
    #[must_use]
    pub fn or(self, other: &TimeType) -> TimeType {
        let grain = self.grain.zip(other.grain).and_then(|(a, b)| finest_of([a, b]));
        let clock = self.clock.or_else(|| other.clock.clone());
        TimeType {
            aligned: self.aligned && other.aligned,
            may_be_negative: self.may_be_negative || other.may_be_negative,
            ..TimeType::new(clock, grain)
        }
    }
}

/// The grain that every value of a type has.
pub fn grain_of_type(ty: &Type) -> Option<Grain> {
    match *ty {
        Type::Date => Some(Grain::Day),
        Type::Timestamp { precision, .. } => {
            Some(Grain::Fixed(10_i64.pow(6_u32.checked_sub(precision.into())?)))
        }
        _ => None,
    }
}

const PLAIN_GRAINS: [Grain; 6] =
    [Grain::MONTH, Grain::Day, Grain::HOUR, Grain::MINUTE, Grain::SECOND, Grain::MILLISECOND];

/// The coarsest of the usual grains that both have: days, for weeks and months.
fn finest_of(grains: [Grain; 2]) -> Option<Grain> {
    let mut candidates = grains.into_iter().chain(PLAIN_GRAINS);
    candidates.find(|candidate| grains.iter().all(|&grain| candidate.divides(grain)))
}

/// A coarse grain that a value of `grain` still has after any number of steps of `by`.
pub fn grain_after_steps(grain: Grain, by: Duration) -> Option<Grain> {
    let mut candidates = std::iter::once(grain).chain(PLAIN_GRAINS).chain([Grain::Fixed(1)]);
    candidates.find(|&finer| finer.divides(grain) && finer.shifted(by) == Some(finer))
}

/// A column that a value is computed from, and the steps between the two.
#[derive(Debug, Clone, PartialEq)]
pub struct TimeOrigin {
    pub term: TimeColumn,
    /// From a range of the column to the range in which the value then lies.
    pub forward: Path,
    /// From a range of the value to the range in which the column must have lain.
    pub backward: Path,
    /// Whether the value comes from this column wherever the column is not NULL. False of one
    /// branch of a CASE, and under TRY.
    pub preserves_non_null: bool,
}

impl TimeOrigin {
    /// Whether the value is the column's, plus one of the clock's offsets from UTC.
    pub fn adds_offset_of(&self, clock: &Clock) -> bool {
        clock.offsets().any(|offset| self.forward.contains(&PathStep::Add(offset)))
    }
}

/// A time-valued expression, traced back to columns. Each method that returns one applies an
/// operation to the value, and records the step in both directions.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TracedTime {
    pub ty: TimeType,
    /// Unless it is NULL, the value comes from one of these. Empty if it cannot be traced.
    pub origins: Vec<TimeOrigin>,
}

impl TracedTime {
    /// The value of a column itself.
    pub fn of_term(term: TimeColumn, ty: TimeType) -> TracedTime {
        let coarse = ty.exact_grain().filter(|&grain| Grain::MINUTE.divides(grain));
        let forward = coarse.map(PathStep::Snap).into_iter().collect();
        TracedTime {
            ty,
            origins: vec![TimeOrigin {
                term,
                forward,
                backward: Path::new(),
                preserves_non_null: true,
            }],
        }
    }

    pub fn untraced(ty: &Type) -> TracedTime {
        TracedTime { ty: TimeType::new(None, grain_of_type(ty)), origins: Vec::new() }
    }

    /// The value of CASE, COALESCE and their kin.
    pub fn one_of(branches: Vec<TracedTime>) -> TracedTime {
        let mut types = branches.iter().map(|branch| &branch.ty);
        let first = types.next().cloned().unwrap_or_default();
        let ty = types.fold(first, TimeType::or);
        let count: usize = branches.iter().map(|branch| branch.origins.len()).sum();
        let mut origins = Vec::new();
        if count <= MAX_ORIGINS && branches.iter().all(|branch| !branch.origins.is_empty()) {
            for origin in branches.into_iter().flat_map(|branch| branch.or_null().origins) {
                if !origins.contains(&origin) {
                    origins.push(origin);
                }
            }
        }
        TracedTime { ty, origins }
    }

    /// Its origin, if it has just one. The value may still be NULL where that column is not.
    pub fn sole_origin(&self) -> Option<&TimeOrigin> {
        match self.origins.as_slice() {
            [origin] => Some(origin),
            _ => None,
        }
    }

    /// Its origin, if that column alone decides its value in every row.
    pub fn determining_origin(&self) -> Option<&TimeOrigin> {
        self.sole_origin().filter(|origin| origin.preserves_non_null)
    }

    /// Whether the two are sure to have one value: the same steps lead to each from one column, and
    /// each step gives one time for one time.
    pub fn is_same(&self, other: &TracedTime) -> bool {
        let is_exact =
            |step: &PathStep| !matches!(step, PathStep::Widen { .. } | PathStep::Unfloor(_));
        self == other && self.determining_origin().is_some_and(|it| it.forward.iter().all(is_exact))
    }

    /// The same time, with each of its origins traced further back.
    #[must_use]
    pub fn traced_through(self, trace: impl Fn(&TimeColumn) -> TracedTime) -> TracedTime {
        let mut origins = Vec::new();
        for outer in &self.origins {
            let mut inner = trace(&outer.term).then(&outer.forward, &outer.backward);
            if inner.origins.is_empty() {
                return TracedTime { origins: Vec::new(), ..self };
            }
            inner
                .origins
                .iter_mut()
                .for_each(|origin| origin.preserves_non_null &= outer.preserves_non_null);
            origins.extend(inner.origins);
        }
        TracedTime { origins, ..self }
    }

    /// The same time, or NULL in any row.
    #[must_use]
    pub fn or_null(mut self) -> TracedTime {
        self.origins.iter_mut().for_each(|origin| origin.preserves_non_null = false);
        self
    }

    /// The start of its period.
    #[must_use]
    pub fn floor(mut self, grain: Grain) -> TracedTime {
        if self.ty.exact_grain().is_some_and(|own| grain.divides(own)) {
            return self;
        }
        self.ty = self.ty.with_grain(Some(grain));
        self.then(&[PathStep::Floor(grain)], &[PathStep::Unfloor(grain)])
    }

    /// Of a count since 1970: without its fraction of a period, which is upward if it is negative.
    #[must_use]
    pub fn toward_zero(self, grain: Grain) -> TracedTime {
        let is_whole = self.ty.exact_grain().is_some_and(|own| grain.divides(own));
        match self.ty.may_be_negative && !is_whole {
            true => self.spread(Duration::ZERO, grain.length()).floor(grain),
            false => self.floor(grain),
        }
    }

    /// `date_trunc`: a floor that notes when it has no effect.
    #[must_use]
    pub fn truncate(self, grain: Grain) -> TracedTime {
        let mut floored = self.floor(grain);
        floored.ty.redundant_truncation = (floored.ty.grain != Some(grain)).then_some(grain);
        floored
    }

    #[must_use]
    pub fn date(self) -> TracedTime {
        // Where midnight is skipped, a month starts at 01:00: its date is still the month's.
        let whole_days = self.ty.grain.filter(|&grain| Grain::Day.divides(grain));
        let mut date = self.floor(Grain::Day);
        date.ty.grain = whole_days.or(date.ty.grain);
        date
    }

    /// To the nearest start of a period below a day.
    #[must_use]
    pub fn round(self, grain: Grain) -> TracedTime {
        // A time that lies inside its period still lies on a whole minute.
        let coarse = self.ty.grain.filter(|_| self.ty.aligned || grain.divides(Grain::MINUTE));
        match grain.length().micros {
            _ if coarse.is_some_and(|own| grain.divides(own)) => self,
            // pipec counts in microseconds, so rounding away nanoseconds moves it by at most one.
            1 => self.spread(Duration::ZERO, Duration::TICK).floor(grain),
            micros => self.plus(Duration::micros(micros / 2)).floor(grain),
        }
    }

    #[must_use]
    pub fn plus(mut self, by: Duration) -> TracedTime {
        let shifted = |grain: Grain| grain.shifted(by).or_else(|| grain_after_steps(grain, by));
        self.ty.grain = self.ty.grain.and_then(shifted);
        self.ty.may_be_negative |= by.months < -120 || by.micros < -TEN_YEARS.micros;
        self.then(&[PathStep::Add(by)], &[PathStep::Unadd(by)])
    }

    /// Some time from `before` earlier to `after` later.
    #[must_use]
    pub fn spread(mut self, before: Duration, after: Duration) -> TracedTime {
        self.ty = self.ty.with_grain(None);
        self.then(
            &[PathStep::Widen { before, after }],
            &[PathStep::Widen { before: after, after: before }],
        )
    }

    /// Some time in the same period.
    #[must_use]
    pub fn anywhere_in(mut self, grain: Grain) -> TracedTime {
        self.ty = self.ty.with_grain(None);
        let period = [PathStep::Floor(grain), PathStep::Unfloor(grain)];
        self.then(&period, &period)
    }

    /// From an instant to the wall-clock time in `zone`.
    #[must_use]
    pub fn wall_clock_in(self, zone: &Clock) -> TracedTime {
        if zone.is_utc() {
            return self;
        }
        let (forward, backward) =
            (PathStep::ToWallClock(zone.clone()), PathStep::ToInstant(zone.clone()));
        self.on_clock(zone.clone()).then(&[forward], &[backward])
    }

    /// From the wall-clock time in `zone` to an instant.
    #[must_use]
    pub fn instant_from(self, zone: &Clock) -> TracedTime {
        if zone.is_utc() {
            return self;
        }
        let (forward, backward) =
            (PathStep::ToInstant(zone.clone()), PathStep::ToWallClock(zone.clone()));
        self.on_clock(Clock::utc()).then(&[forward], &[backward])
    }

    /// From an instant to the wall-clock time in a zone that may be unknown.
    #[must_use]
    pub fn wall_clock_in_zone(self, zone: Option<&Clock>) -> TracedTime {
        match zone {
            Some(zone) => self.wall_clock_in(zone),
            None => self.spread(LARGEST_OFFSET, LARGEST_OFFSET),
        }
    }

    /// From the wall-clock time in an unknown zone to an instant.
    #[must_use]
    pub fn instant_of_any_zone(self) -> TracedTime {
        self.spread(LARGEST_OFFSET, LARGEST_OFFSET).on_clock(Clock::utc())
    }

    /// Offsets are whole quarters of an hour, so only grains that fine survive a change of zone.
    fn on_clock(mut self, clock: Clock) -> TracedTime {
        let quarter_hour = Grain::Fixed(15 * Duration::MINUTE.micros);
        self.ty.clock = Some(clock);
        if let Some(grain) = self.ty.grain.filter(|grain| !grain.divides(quarter_hour)) {
            self.ty.grain = finest_of([grain, Grain::HOUR]);
            self.ty.aligned = false;
        }
        self
    }

    fn then(mut self, forward: &[PathStep], backward: &[PathStep]) -> TracedTime {
        for origin in &mut self.origins {
            origin.forward = joined(&[&origin.forward, forward]);
            origin.backward = joined(&[backward, &origin.backward]);
        }
        self
    }
}
