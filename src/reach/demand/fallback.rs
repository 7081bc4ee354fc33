//! The last range known before the bounds were lost. An author's `reach` widens it.

use itertools::Itertools;

use super::rows::Demand;
use super::walk::DemandWalk;
use crate::reach::facts::{Ends, TimeBound, TimeColumn, TimeEncoding, TimeType, Trail, joined};
use crate::time::{Clock, Duration, Grain, Moment, Path, PathStep, Reach};

/// A column that holds a time, with what is needed to compare it with any other.
#[derive(Debug, Clone, PartialEq)]
pub struct Axis {
    pub term: TimeColumn,
    pub clock: Clock,
    /// Each of its values stands for a period this long.
    pub grain: Option<Grain>,
}

impl Axis {
    pub fn new(term: TimeColumn, ty: &TimeType, default_clock: &Clock) -> Axis {
        Axis {
            term,
            clock: ty.clock.as_ref().unwrap_or(default_clock).clone(),
            grain: ty.exact_grain(),
        }
    }

    pub fn to_instant(&self) -> Option<PathStep> {
        (!self.clock.is_utc()).then(|| PathStep::ToInstant(self.clock.clone()))
    }

    pub fn to_wall_clock(&self) -> Option<PathStep> {
        (!self.clock.is_utc()).then(|| PathStep::ToWallClock(self.clock.clone()))
    }
}

/// A stretch of time: all of `paths` lead to it from the output's period.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct FallbackRange {
    pub paths: Vec<Path>,
    pub clock: Clock,
    pub trail: Trail,
    /// The column that it bounded, if the rows below the obstacle have that column too.
    pub column: Option<Axis>,
    /// The table uses from whose demands it was taken.
    pub counted_from: Vec<usize>,
}

impl FallbackRange {
    pub fn own_period(clock: &Clock) -> FallbackRange {
        FallbackRange {
            paths: vec![Path::new()],
            clock: clock.clone(),
            trail: Trail::default(),
            column: None,
            counted_from: Vec::new(),
        }
    }

    /// The time that the demanded rows cover on `axis`.
    pub fn of(demand: &Demand, axis: &Axis) -> FallbackRange {
        let trails = || demand.bounds_on(&axis.term).map(|bound| &bound.trail);
        let trail = Trail {
            indirect: trails().all(|trail| trail.indirect),
            from_folders: trails().all(|trail| trail.from_folders),
            widened_by: trails().flat_map(|it| it.widened_by.iter().copied()).unique().collect(),
            ..Trail::default()
        };
        let values = FallbackRange {
            paths: demand.paths_to(&axis.term),
            clock: axis.clock.clone(),
            trail,
            column: Some(axis.clone()),
            counted_from: Vec::new(),
        };
        values.then(axis.grain.map(PathStep::Unfloor).as_slice())
    }

    /// The same stretch, for rows that need not have its column.
    #[must_use]
    pub fn detached(self) -> FallbackRange {
        let trail = Trail { indirect: true, from_folders: false, ..self.trail };
        FallbackRange { column: None, trail, ..self }
    }

    #[must_use]
    pub fn then(&self, steps: &[PathStep]) -> FallbackRange {
        let paths = self.paths.iter().map(|path| joined(&[path, steps])).collect();
        FallbackRange { paths, ..self.clone() }
    }

    /// "1 day" may mean 24 hours, or the calendar's day before, which may have 25. This gives one
    /// range for each meaning: by the time that passes, and on the range's and the key's calendars.
    pub fn widened(&self, before: Duration, after: Duration, key: &Clock) -> Vec<FallbackRange> {
        if before.is_zero() && after.is_zero() {
            return vec![self.clone()];
        }
        let depends_on_calendar = |clock: &&Clock| {
            [before, after].iter().any(|side| {
                side.months != 0
                    || (side.micros >= Duration::DAY.micros && clock.offsets().count() > 1)
            })
        };
        // What counts from another table's rows has nothing to do with the key's calendar.
        let key = self.counted_from.is_empty().then_some(key);
        let calendars =
            std::iter::once(&self.clock).chain(key).filter(depends_on_calendar).cloned();
        let clocks = std::iter::once(Clock::utc()).chain(calendars).unique();
        clocks
            .map(|clock| self.on_clock(&clock).then(&[PathStep::Widen { before, after }]))
            .collect()
    }

    /// Bounds `axis` to the values that it takes in this stretch.
    pub fn bounds_on(&self, axis: &Axis) -> Vec<TimeBound> {
        let values = self.on_clock(&axis.clock).then(axis.grain.map(PathStep::Floor).as_slice());
        let paths = values.paths.into_iter().filter(|path| Ends::of([path]) != Ends::NEITHER);
        let bound = |path| TimeBound { term: axis.term.clone(), path, trail: self.trail.clone() };
        paths.map(bound).collect()
    }

    /// Whether it is sure to take in `other`, for every period of `grain`. Where both ranges look the
    /// same from each day, trying the periods of one day proves that.
    pub fn covers(&self, other: &FallbackRange, grain: Grain) -> bool {
        let repeats_daily = |step: &PathStep| match step {
            PathStep::Add(by) | PathStep::Unadd(by) => by.months == 0,
            PathStep::Widen { before, after } => before.months == 0 && after.months == 0,
            PathStep::Floor(grain) | PathStep::Unfloor(grain) | PathStep::Snap(grain) => {
                grain.divides(Grain::Day)
            }
            PathStep::OpenStart | PathStep::OpenEnd => true,
            PathStep::ToWallClock(_) | PathStep::ToInstant(_) => false,
        };
        let grain = if grain.is_below_day() { grain } else { Grain::Day };
        let [own, theirs] = [self, other].map(|range| Reach::new(vec![range.paths.clone()]));
        let takes_in = |start| {
            let (own, theirs) =
                (own.backward(grain.period(start)), theirs.backward(grain.period(start)));
            !theirs.is_empty() && own.covers(&theirs)
        };
        self.clock == other.clock
            && Grain::HOUR.divides(grain)
            && self.paths.iter().chain(&other.paths).flatten().all(repeats_daily)
            && grain.periods(Grain::Day.period(Moment::EPOCH)).all(takes_in)
    }

    fn on_clock(&self, clock: &Clock) -> FallbackRange {
        let mut steps = Path::new();
        if *clock != self.clock {
            steps.extend((!self.clock.is_utc()).then(|| PathStep::ToInstant(self.clock.clone())));
            steps.extend((!clock.is_utc()).then(|| PathStep::ToWallClock(clock.clone())));
        }
        FallbackRange { clock: clock.clone(), ..self.then(&steps) }
    }
}

impl DemandWalk<'_> {
    /// One range for each time of the demanded rows, since the author may mean any of them.
    pub(super) fn fallback_ranges(&self, demand: &Demand) -> Vec<FallbackRange> {
        let terms = demand.bounds.iter().map(|bound| &bound.term).unique().collect_vec();
        let ends = demand.ends();
        let placed = terms.iter().copied().filter(|term| demand.ends_on(term) == ends);
        // A folder and a `lifetime` say only roughly when a row happened, so they come last.
        let (rough, exact): (Vec<_>, Vec<_>) = placed.partition(|term| {
            self.lineage.is_folder(term.column)
                || matches!(term.reading, TimeEncoding::FirstSeen(_))
        });
        let range = |term: &TimeColumn| FallbackRange::of(demand, &self.axis_of(term));
        let placed = if exact.is_empty() { rough } else { exact };
        let ranges = placed.into_iter().map(range).chain(demand.assumed.clone()).collect_vec();
        if !ranges.is_empty() {
            return ranges;
        }
        // One term has the start, and another the end.
        let halves = terms.into_iter().map(|term| range(term).detached().on_clock(&Clock::utc()));
        let whole = halves.reduce(|mut whole, half| {
            whole.paths.extend(half.paths);
            whole
        });
        whole.into_iter().collect()
    }

    /// The same, for rows that have none of the columns of `demand`.
    pub(super) fn detached_ranges(&self, demand: &Demand) -> Vec<FallbackRange> {
        self.fallback_ranges(demand).into_iter().map(FallbackRange::detached).collect()
    }

    pub(super) fn axis_of(&self, term: &TimeColumn) -> Axis {
        let ty = self.lineage.trace_column(term.column, &term.reading).ty;
        Axis::new(term.clone(), &ty, self.query.key_clock)
    }
}
