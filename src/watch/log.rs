//! The log of a source's changes, and the periods of a reader that one reaches.

use serde::{Deserialize, Serialize};

use crate::checked::Dependence;
use crate::time::{Grain, Interval, Ranges, Reach, Stamp, first_mergeable};

/// Beyond this many, entries that no reader tells apart are merged.
const ENTRIES_KEPT: usize = 16;
/// The most intervals in each part of an entry's extent. Beyond this, the gaps between the nearest
/// are filled.
const INTERVALS_KEPT: usize = 200;

/// Where in a source something has happened.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Extent {
    /// On the folders' clock. All of time, if it has no folders.
    pub folders: Ranges,
    /// The time of the rows: that of the tracked column, or else the folder's. All of time, if the
    /// source has none.
    pub times: Ranges,
    /// The time of those rows that are read although they lie in another time's folder.
    #[serde(default, skip_serializing_if = "Ranges::is_empty")]
    pub misplaced: Ranges,
    /// Whether every row that was there before still is.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_adds: bool,
}

impl Extent {
    /// These times, in whichever folder.
    pub fn of_times(times: Ranges) -> Extent {
        Extent { folders: Ranges::all(), times, ..Extent::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.times.is_empty() && self.misplaced.is_empty()
    }

    /// The periods of `grain`, inside `within`, that come to it by `reach`, which is one of those
    /// of `dependence`.
    pub fn periods(
        &self,
        reach: &Reach,
        dependence: &Dependence,
        grain: Grain,
        within: Interval,
    ) -> Ranges {
        let mut periods = reach.forward(&self.times, grain, within);
        if let Some(folders) = &dependence.folders {
            periods = periods.intersection(&folders.forward(&self.folders, grain, within));
        }
        periods.union(&reach.forward(&self.misplaced, grain, within))
    }
}

impl FromIterator<Extent> for Extent {
    fn from_iter<I: IntoIterator<Item = Extent>>(extents: I) -> Extent {
        let extents: Vec<_> = extents.into_iter().collect();
        let union = |part: fn(&Extent) -> &Ranges| {
            extents.iter().flat_map(|it| part(it).iter()).collect::<Ranges>()
        };
        Extent {
            folders: union(|it| &it.folders),
            times: union(|it| &it.times),
            misplaced: union(|it| &it.misplaced),
            only_adds: extents.iter().all(|it| it.only_adds || it.is_empty()),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceChange {
    pub stamp: Stamp,
    pub extent: Extent,
    /// For people: `a new file in dt=2024-01-15 (part-7.gz)`.
    pub what: String,
}

/// Oldest first. It forgets no change, and stays short by forgetting when each one came.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Log(Vec<SourceChange>);

impl Log {
    pub fn after(&self, read: Stamp) -> impl Iterator<Item = &SourceChange> + Clone {
        self.0.iter().filter(move |change| change.stamp > read)
    }

    pub(super) fn latest_stamp(&self) -> Option<Stamp> {
        self.0.last().map(|change| change.stamp)
    }

    pub(super) fn push(&mut self, change: SourceChange, readers: &[Stamp]) {
        const EARLIER: &str = ", and earlier changes";
        if change.extent.is_empty() {
            return;
        }
        while self.0.len() >= ENTRIES_KEPT
            && let Some(index) = first_mergeable(self.0.iter().map(|it| it.stamp), readers)
        {
            let (older, newer) = (self.0.remove(index), &mut self.0[index]);
            newer.extent = coarsened([older.extent, newer.extent.clone()].into_iter().collect());
            newer.what = format!("{}{EARLIER}", newer.what.trim_end_matches(EARLIER));
        }
        self.0.push(SourceChange { extent: coarsened(change.extent), ..change });
    }

    /// The times are those of a column, or on a clock, that the source no longer has.
    pub(super) fn forget_times(&mut self) {
        self.0.iter_mut().for_each(|change| change.extent.times = Ranges::all());
    }
}

fn coarsened(Extent { folders, times, misplaced, only_adds }: Extent) -> Extent {
    let [folders, times, misplaced] =
        [folders, times, misplaced].map(|it| it.coarsened(INTERVALS_KEPT));
    Extent { folders, times, misplaced, only_adds }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::time::{Instant, Moment};

    #[test]
    fn merging_keeps_what_each_reader_has_yet_to_read_and_no_more() {
        let tick = |number: i64| Moment::from_micros(number * 2);
        let (mut log, readers) = (Log::default(), [10, 70].map(|it| Instant::from_utc(tick(it))));
        for number in 1..=100 {
            let extent = Extent::of_times(Interval::at(tick(number)).into());
            let stamp = Instant::from_utc(tick(number));
            log.push(SourceChange { stamp, extent, what: String::new() }, &readers);
        }
        let unread = |read| log.after(read).map(|it| it.extent.clone()).collect::<Extent>().times;
        assert_eq!(readers.map(|read| unread(read).intervals().len()), [90, 30]);
        assert_eq!(log.0.len(), ENTRIES_KEPT);
    }
}
