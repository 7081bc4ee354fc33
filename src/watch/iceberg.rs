//! What is known of an Iceberg source, and what its changed rows mean for its readers.

use serde::{Deserialize, Serialize};

use super::snapshots::{Position, RowCounts, Snapshots};
use super::{Extent, Tracking};
use crate::checked::Source;
use crate::engine::Row;
use crate::time::{Grain, Instant, InstantRange, Interval, Moment, Ranges};

/// The most intervals of days with rows. Beyond this, the gaps between the nearest are filled.
const INTERVALS_KEPT: usize = 1000;
/// Stands for NULL. Such a row is in no period, but it counts for a reader of the whole table.
const NO_TIME: Moment = Moment::EPOCH;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct IcebergTable {
    /// The catalog's `metadata_location`, if it gives one. Every commit changes it.
    pub metadata: Option<String>,
    /// Absent while nothing has been written.
    pub position: Option<Position>,
    /// The size of all its files, if that is known.
    pub bytes: Option<u64>,
    /// The days that have had rows. All of time, for a source that has none.
    held: Ranges,
    /// Those whose rows have vanished, and not by a commit that pipec saw.
    gone: Ranges,
}

/// The rows that one snapshot has and another lacks.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChangedRows {
    pub added: Ranges,
    pub removed: Ranges,
    pub counts: RowCounts,
}

impl IcebergTable {
    pub fn move_to(&mut self, metadata: Option<String>, snapshots: &Snapshots) {
        (self.metadata, self.position, self.bytes) =
            (metadata, snapshots.position(), snapshots.bytes());
    }

    /// Takes in the `days` that have rows, when nothing is known of how they came there. Returns
    /// those that have lost all theirs.
    pub fn take_days(&mut self, source: &Source, days: &Ranges, now: Instant) -> Ranges {
        let gone = self.held.difference(days).clip(retained(source, now));
        let newly_gone = gone.difference(&self.gone);
        self.held = days.union(&gone).coarsened(INTERVALS_KEPT);
        self.gone = gone;
        newly_gone
    }

    /// Returns what readers must follow.
    pub fn take_rows(&mut self, source: &Source, rows: &ChangedRows, now: Instant) -> Extent {
        let retained = retained(source, now);
        self.note_days(&Grain::Day.cover_all(&rows.added));
        self.gone = self.gone.clip(retained);
        // To delete what has outlived its `retention` is expiry, which stored periods outlast.
        let removed = rows.removed.clip(retained);
        // No filter on the time would find a new row that has none.
        let only_adds = removed.is_empty() && !rows.added.contains(NO_TIME);
        Extent { only_adds, ..Extent::of_times(rows.added.union(&removed)) }
    }

    /// These `days` have rows, and nothing is said of others.
    pub fn note_days(&mut self, days: &Ranges) {
        self.held = self.held.union(days).coarsened(INTERVALS_KEPT);
    }

    /// These `days` have rows again.
    pub fn take_back(&mut self, days: &Ranges) {
        self.gone = self.gone.difference(days);
    }

    pub fn gone(&self) -> &Ranges {
        &self.gone
    }

    /// Whether it has no rows but those that it was seen to delete.
    pub fn is_empty(&self) -> bool {
        self.gone.covers(&self.held)
    }

    pub fn since_first(&self) -> Ranges {
        self.held.hull().map(|held| Interval::since(held.start)).into_iter().collect()
    }
}

impl ChangedRows {
    /// For a source with no time.
    pub fn anywhere() -> Self {
        ChangedRows { added: Ranges::all(), ..ChangedRows::default() }
    }

    /// Reads the answer to [`crate::plan::IcebergQuestion::ChangedRows`].
    pub fn parse(tracking: &Tracking, rows: &[Row]) -> Option<Self> {
        let (mut added, mut removed, mut counts) = (Vec::new(), Vec::new(), RowCounts::default());
        for row in rows {
            let [first, last, gained] = row.as_slice() else { return None };
            let gained: i64 = gained.as_deref()?.parse().ok()?;
            let times = match first.as_deref().zip(last.as_deref()) {
                Some((first, last)) => tracking.times_between(first, last),
                None => Interval::at(NO_TIME),
            };
            counts = counts.plus(RowCounts::gaining(gained));
            if gained > 0 { &mut added } else { &mut removed }.push(times);
        }
        Some(ChangedRows { added: added.into(), removed: removed.into(), counts })
    }

    #[must_use]
    pub fn plus(&self, more: &ChangedRows) -> Self {
        ChangedRows {
            added: self.added.union(&more.added),
            removed: self.removed.union(&more.removed),
            counts: self.counts.plus(more.counts),
        }
    }
}

/// Reads the answer to [`crate::plan::IcebergQuestion::ChangedFiles`].
pub fn changed_files(rows: &[Row]) -> Option<(Vec<String>, RowCounts)> {
    let (mut files, mut counts) = (Vec::new(), RowCounts::default());
    for row in rows {
        let [Some(file), Some(gained)] = row.as_slice() else { return None };
        counts = counts.plus(RowCounts::gaining(gained.parse().ok()?));
        files.push(file.clone());
    }
    Some((files, counts))
}

/// Reads the answer to [`crate::plan::IcebergQuestion::Days`].
pub fn days_with_rows(source: &Source, rows: &[Row]) -> Ranges {
    let day = |cell: &Option<String>| match Tracking::of(source) {
        // A day that no calendar holds is in no period either.
        Some(_) => {
            Grain::Day.period(cell.as_deref().and_then(Moment::from_cell).unwrap_or(NO_TIME))
        }
        None => Interval::ALL,
    };
    rows.iter().flatten().map(day).collect()
}

/// Where to look first: between the bounds of each partition field that looks like a time, in the
/// answer to [`crate::plan::IcebergQuestion::ManifestsSince`]. It is a guess, since the manifests do
/// not say which column a field comes from.
pub fn likely_times(manifests: &[Row]) -> Ranges {
    let bounds = |cell: &String| {
        let words = cell.split(|it: char| !it.is_ascii_alphanumeric() && it != '-');
        words.filter_map(partition_period).reduce(Interval::hull)
    };
    let summaries = manifests.iter().flatten().flatten().filter(|cell| cell.starts_with('['));
    let times: Ranges = summaries.filter_map(bounds).collect();
    if times.is_empty() { Ranges::all() } else { times.coarsened(20) }
}

/// Iceberg spells a month `2024-01`, a day `2024-01-15` and an hour `2024-01-15-09`.
fn partition_period(word: &str) -> Option<Interval> {
    let (grain, start) = match word.len() {
        7 => (Grain::MONTH, format!("{word}-01")),
        10 => (Grain::Day, word.to_owned()),
        13 => (Grain::HOUR, format!("{} {}:00", word.get(..10)?, word.get(11..)?)),
        _ => return None,
    };
    Some(grain.period(Moment::from_cell(&start)?))
}

/// The times whose rows the source promises to keep.
fn retained(source: &Source, now: Instant) -> Interval {
    match source.declared.promises.retention.zip(Tracking::of(source)) {
        Some((kept, tracking)) => tracking.clock.wall_clock(InstantRange::since(now.minus(*kept))),
        None => Interval::ALL,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checked::Checked;
    use crate::testing::compile;

    fn orders(more: &str) -> Checked {
        compile(&format!(
            r#"project: p {{ database: d }}
            source: s {{
              format: iceberg  tracks: at  late: "1 hour"  column: at {{ type: timestamp }}  {more}
            }}"#
        ))
    }

    fn january(day: u32) -> Moment {
        Moment::from_cell(&format!("2024-01-{day:02}")).unwrap()
    }

    fn days(days: &[u32]) -> Ranges {
        days.iter().map(|&day| Grain::Day.period(january(day))).collect()
    }

    #[test]
    fn deleting_old_rows_is_a_change_unless_they_have_outlived_their_retention() {
        let rows = ChangedRows { added: days(&[2]), removed: days(&[1, 9]), ..Default::default() };
        for (retention, changed) in [("", &[1, 2, 9][..]), (r#"retention: "5 days""#, &[2, 9])] {
            let (project, now) = (orders(retention), Instant::from_utc(january(10)));
            let taken = IcebergTable::default().take_rows(&project.sources[0], &rows, now);
            assert_eq!(taken, Extent::of_times(days(changed)));
        }
    }

    #[test]
    fn days_that_vanish_are_lost_once_and_gone_until_they_are_back() {
        let (project, now) = (orders(r#"retention: "8 days""#), Instant::from_utc(january(10)));
        let mut table = IcebergTable::default();
        let mut lost = |held| table.take_days(&project.sources[0], &days(held), now);
        assert_eq!(lost(&[1, 2, 3, 5]), days(&[]));
        assert_eq!(lost(&[3]), days(&[2, 5]));
        assert_eq!(lost(&[]), days(&[3]));
        table.take_back(&days(&[3]));
        assert_eq!(*table.gone(), days(&[2, 5]));
    }

    #[test]
    fn a_row_with_no_time_is_a_change() {
        let project = orders("");
        let tracking = Tracking::of(&project.sources[0]).unwrap();
        let rows = ChangedRows::parse(&tracking, &[vec![None, None, Some("-2".into())]]).unwrap();
        assert!(rows.added.is_empty() && !rows.removed.is_empty());
        assert_eq!(rows.counts, RowCounts { added: 0, removed: 2 });
    }

    #[test]
    fn the_bounds_of_partitions_say_where_to_look_first() {
        let likely = |bounds: &str| {
            let row = ["s3://b/2020-01-01/m.avro", "7199", bounds].map(|it| Some(it.to_owned()));
            likely_times(&[row.into()]).to_string()
        };
        let by_day = "[{contains_null=false, lower_bound=2024-01-02, upper_bound=2024-01-03}]";
        assert_eq!(likely(by_day), days(&[2, 3]).to_string());
        assert_eq!(
            likely("[[false, 2024-01, 2024-01], [false, 0, 15]]"),
            "2024-01-01 to 2024-02-01"
        );
        assert_eq!(likely("[[false, 2024-01-02-00, 2024-01-02-23]]"), days(&[2]).to_string());
        assert_eq!(likely("[[false, 1234567, tokyo-east]]"), Ranges::all().to_string());
    }
}
