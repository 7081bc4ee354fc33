//! The times that a source's folder should hold, and rows that lie where they should not.

use crate::checked::Source;
use crate::model::Folders;
use crate::sql::Type;
use crate::time::{Clock, Duration, Grain, Instant, InstantRange, Interval, Moment, PathStep};

/// A source with a `tracks` column.
pub struct Tracking<'a> {
    source: &'a Source,
    /// An index of the source's columns.
    pub column: usize,
    /// The clock that the column is on. UTC, if it has a zone.
    pub clock: Clock,
}

/// Some rows of one folder.
#[derive(Debug, Clone, PartialEq)]
pub struct RowGroup {
    /// Its start, if its name spells one.
    pub folder: Option<Moment>,
    /// From the earliest to the latest. Absent if they are NULL.
    pub times: Option<Interval>,
    pub rows: u64,
}

/// A folder that holds a row which it should not.
#[derive(Debug, Clone, PartialEq)]
pub struct Breach {
    /// `dt=2024/01/15`.
    pub folder: String,
    /// `late` or `early`.
    pub promise: &'static str,
    /// The instant of the row that lies furthest out.
    pub time: Instant,
    /// What the promise would have to be.
    pub needed: Duration,
}

impl<'a> Tracking<'a> {
    pub fn of(source: &'a Source) -> Option<Self> {
        let column = source.tracked()?;
        let is_zoned = matches!(source.columns[column].ty, Type::Timestamp { zoned: true, .. });
        let clock = if is_zoned { Clock::utc() } else { source.declared.clock.clone() };
        Some(Tracking { source, column, clock })
    }

    /// The times that the promises allow in these folders.
    pub fn allowed_in(&self, folders: Interval) -> Interval {
        let Some(Folders { clock, .. }) = &self.source.declared.folders else {
            return Interval::ALL;
        };
        let (before, after) = self.late_and_early();
        let instants = PathStep::Widen { before, after }.apply(clock.instants(folders).on_utc());
        self.whole_values(self.clock.wall_clock(InstantRange::from_utc(instants)))
    }

    /// The longest periods of its time that lie wholly within the promises, or wholly beyond.
    pub fn bucket(&self) -> Grain {
        let (late, early) = self.late_and_early();
        let folders = self.source.declared.folders.as_ref();
        let offsets = self.clock.offsets().chain(folders.iter().flat_map(|it| it.clock.offsets()));
        let mut edges = offsets.chain([late, early]).chain(folders.map(|it| it.grain.length()));
        let is_hourly = edges.all(|it| it.micros % Duration::HOUR.micros == 0);
        if is_hourly { Grain::HOUR } else { Grain::MINUTE }
    }

    /// Reads a row that answers [`crate::plan::RowTimes`].
    pub fn row_group(&self, cells: &[Option<String>]) -> Option<RowGroup> {
        let [first, last, rows, values @ ..] = cells else { return None };
        let times = first.as_ref().zip(last.as_ref()).map(|(a, b)| self.times_between(a, b));
        let values: Option<Vec<_>> = values.iter().map(Option::as_deref).collect();
        let folder = values.and_then(|values| self.source.folder_start(&values));
        Some(RowGroup { folder, times, rows: rows.as_deref()?.parse().ok()? })
    }

    /// A time that no calendar holds may belong to any period, for all that is known.
    pub(super) fn times_between(&self, first: &str, last: &str) -> Interval {
        self.whole_values(Interval::through(
            Moment::from_cell(first).unwrap_or(Moment::MIN),
            Moment::from_cell(last).unwrap_or(Moment::MAX),
        ))
    }

    pub fn breaches(&self, group: &RowGroup) -> Vec<Breach> {
        let (Some(start), Some(times), Some(folders)) =
            (group.folder, group.times, &self.source.declared.folders)
        else {
            return Vec::new();
        };
        let folder = folders.clock.instants(folders.grain.period(start));
        let [earliest, latest] = [times.start, times.last()]
            .map(|wall_clock| self.clock.instants(self.whole_values(Interval::at(wall_clock))));
        let (late, early) = self.late_and_early();
        let breach = |promise, time, needed| Breach {
            folder: self.source.folder_name(start),
            promise,
            time,
            needed: rounded_up(needed),
        };
        let is_late = folder.start > earliest.last().plus(late);
        let is_early = folder.last() < latest.start.minus(early);
        let breaches = [
            is_late.then(|| breach("late", earliest.start, folder.start.since(earliest.last()))),
            is_early.then(|| breach("early", latest.start, latest.start.since(folder.last()))),
        ];
        breaches.into_iter().flatten().collect()
    }

    /// A date stands for its whole day.
    fn whole_values(&self, times: Interval) -> Interval {
        let is_date = self.source.columns[self.column].ty == Type::Date;
        if is_date { Grain::Day.cover(times) } else { times }
    }

    fn late_and_early(&self) -> (Duration, Duration) {
        let promises = &self.source.declared.promises;
        (promises.late.unwrap_or_default(), promises.early.unwrap_or_default())
    }
}

/// To whole minutes, hours or days: whichever is the longest that fits in it.
pub fn rounded_up(duration: Duration) -> Duration {
    let units =
        [Duration::DAY, Duration::HOUR].into_iter().find(|unit| unit.micros <= duration.micros);
    let unit = units.unwrap_or(Duration::MINUTE).micros;
    Duration::micros(duration.micros.saturating_add(unit - 1) / unit * unit)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::testing::compile;

    #[test]
    fn a_row_is_late_only_beyond_the_promise_and_across_clocks() {
        let project = compile(
            r#"project: p { database: d }
            source: s {
              timezone: "Asia/Tokyo"
              column: at { type: timestamp }
              partition: y { type: date  format: "yyyy"  timezone: "UTC"  tracks: at  late: "1 hour" }
              partition: m { type: date  format: "MM"  datatype: int }
              partition: d { type: date  format: "dd"  datatype: int }
            }"#,
        );
        let tracking = Tracking::of(&project.sources[0]).unwrap();
        let check = |first, last| {
            let cells = [first, last, "2", "2024", "1", "5"].map(|it: &str| Some(it.to_owned()));
            let breaches = tracking.breaches(&tracking.row_group(&cells).unwrap());
            breaches
                .iter()
                .map(|it| format!("{} {} {}", it.folder, it.promise, it.needed))
                .join(", ")
        };
        assert_eq!(check("2024-01-05 08:00:00.000000", "2024-01-06 08:59:59.999999"), "");
        assert_eq!(
            check("2024-01-05 07:59:59.999000", "2024-01-06 09:00:00.000000"),
            "y=2024/m=01/d=05 late 2 hours, y=2024/m=01/d=05 early 1 minute"
        );
    }
}
