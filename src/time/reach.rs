//! Reach in both directions: backward to read, and forward to rewrite.

use std::ops::Range;

use super::{Grain, Interval, Moment, PathStep, Ranges};

/// Steps, applied in order.
pub type Path = Vec<PathStep>;

/// The range of an input's time on which a period of the output depends.
///
/// A union of uses, each of which is the intersection of its paths.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Reach {
    pub uses: Vec<Vec<Path>>,
    /// Earlier periods read nothing, as when they are copied from elsewhere.
    pub first_period: Option<Moment>,
}

impl Reach {
    pub fn new(uses: Vec<Vec<Path>>) -> Reach {
        Reach { uses, first_period: None }
    }

    pub fn nothing() -> Reach {
        Reach::new(Vec::new())
    }

    pub fn everything() -> Reach {
        Reach::new(vec![Vec::new()])
    }

    /// One use, bounded by one path.
    pub fn along(path: Path) -> Reach {
        Reach::new(vec![vec![path]])
    }

    /// This reach, carried on by `steps`. An unbounded use stays so.
    #[must_use]
    pub fn then(&self, steps: &[PathStep]) -> Reach {
        let extend = |paths: &Vec<Path>| paths.iter().map(|it| [it, steps].concat()).collect();
        Reach { uses: self.uses.iter().map(extend).collect(), ..*self }
    }

    pub fn is_nothing(&self) -> bool {
        self.uses.is_empty()
    }

    /// Whether a period reads back without limit.
    pub fn opens_start(&self) -> bool {
        self.is_opened_by(&PathStep::OpenStart)
    }

    /// Whether a period reads ahead without limit.
    pub fn opens_end(&self) -> bool {
        self.is_opened_by(&PathStep::OpenEnd)
    }

    fn is_opened_by(&self, step: &PathStep) -> bool {
        self.uses.iter().any(|paths| paths.iter().all(|path| path.contains(step)))
    }

    fn readers_among(&self, periods: Interval) -> Interval {
        self.first_period.map_or(periods, |first| periods.intersect(Interval::since(first)))
    }

    /// What the output's `periods` read.
    pub fn backward(&self, periods: Interval) -> Ranges {
        let periods = self.readers_among(periods);
        if periods.is_empty() {
            return Ranges::new();
        }
        self.uses.iter().map(|paths| read_by(paths, periods)).collect()
    }

    /// The periods of `grain`, inside `within`, that read some of `changed`. It searches with
    /// `backward`, so the two cannot disagree. A period that reads nothing at all is included if
    /// it lies among those that do.
    pub fn forward(&self, changed: &Ranges, grain: Grain, within: Interval) -> Ranges {
        let within = self.readers_among(within);
        if within.is_empty() {
            return Ranges::new();
        }
        let candidates = grain.index(within.start)..grain.index(within.last()) + 1;
        let readers = |paths: &[Path], change: Interval| {
            let read = |n| read_by(paths, Interval::new(grain.start(n), grain.start(n + 1)));
            let search = |near: Moment, test: &dyn Fn(i128) -> bool| {
                grain.start(first_where(candidates.clone(), grain.index(near), test))
            };
            let start = search(change.start, &|n| read(n).end > change.start);
            let end = search(change.end, &|n| read(n).start >= change.end);
            Interval { start, end }.intersect(within)
        };
        let uses = self.uses.iter();
        uses.flat_map(|paths| changed.iter().map(|change| readers(paths, change))).collect()
    }
}

/// What `periods` read through one use. Its ends may have crossed.
pub(super) fn read_by(paths: &[Path], periods: Interval) -> Interval {
    let follow = |path: &Path| path.iter().fold(periods, |interval, step| step.apply(interval));
    paths.iter().map(follow).fold(Interval::ALL, Interval::intersect)
}

/// The first candidate that passes `test`, or their end. All that follow it must pass too.
///
/// It gallops out from `guess`, so the cost depends on how good that is and not on how many
/// candidates there are.
fn first_where(candidates: Range<i128>, guess: i128, test: &dyn Fn(i128) -> bool) -> i128 {
    let Range { start: mut low, end: mut high } = candidates;
    let mut probe = guess.clamp(low, high - 1);
    let mut stride = 1;
    while low < high {
        if test(probe) {
            high = probe;
            probe -= stride;
        } else {
            low = probe + 1;
            probe += stride;
        }
        if (low..high).contains(&probe) {
            stride *= 2;
        } else {
            stride = high - low;
            probe = low.midpoint(high - 1);
        }
    }
    low
}
