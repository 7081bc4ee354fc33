//! Which folders a look lists: all of a small source, and of a large one the recent ones and a share
//! of the others.

use serde::{Deserialize, Serialize};

use super::SeenFiles;
use crate::checked::Source;
use crate::time::{Duration, Instant, InstantRange, Interval, Moment, Ranges};

/// A source with up to this many objects is listed whole at every look.
const LISTED_WHOLE: u64 = 100_000;
/// About how many calls a look spends on the older folders of a larger one.
const ROTATION_CALLS: u64 = 100;
/// The most keys that one call returns.
const PAGE: u64 = 1_000;

/// How far the older folders have been gone through.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// Every folder has been listed at this time or later.
    pub all_seen: Instant,
    /// The folders before `next` have been listed since `began`.
    began: Instant,
    next: Moment,
}

impl Rotation {
    /// After a listing of all folders.
    pub fn new(now: Instant) -> Rotation {
        Rotation { all_seen: now, began: now, next: Moment::MIN }
    }
}

impl SeenFiles {
    /// The folders that an everyday look lists, unless that is all of them. Moves the rotation on.
    ///
    /// `earliest` is the first folder that a reader may care about.
    pub fn due_for_listing(
        &mut self,
        source: &Source,
        earliest: Option<Moment>,
        last_look: Instant,
        now: Instant,
    ) -> Option<Ranges> {
        let (declared, known) = (source.declared.folders.as_ref()?, self.dated_hull(source)?);
        let objects = self.folders.values().map(|it| it.files).sum::<u64>() + self.other_objects;
        if objects <= LISTED_WHOLE {
            return None;
        }
        let (unit, late) = (source.listing_grain(), source.declared.promises.late);
        let start = last_look.min(now).minus(late.unwrap_or_default());
        // A clock that runs ahead may have begun the next folder.
        let recent = InstantRange { start, end: now.plus(Duration::HOUR) };
        let recent = unit.cover(declared.clock.wall_clock(recent));
        let first = declared.start.map(|it| it.value).or(earliest);
        let all = unit.cover(Interval::new(
            first.map_or(known.start, |it| it.min(known.start)),
            known.end.max(recent.end),
        ));

        let (from, mut calls) = (self.rotation.next.clamp(all.start, all.end), 0);
        let mut next = from;
        while next < all.end && calls < ROTATION_CALLS {
            let period = unit.period(next);
            let files: u64 =
                self.folders.range(period.start..period.end).map(|it| it.1.files).sum();
            (next, calls) = (period.end, calls + files / PAGE + 1);
        }
        self.rotation.next = next;
        if next >= all.end {
            self.rotation = Rotation { all_seen: self.rotation.began, ..Rotation::new(now) };
        }
        Some([recent, Interval::new(from, next), unit.period(known.last())].into_iter().collect())
    }
}
