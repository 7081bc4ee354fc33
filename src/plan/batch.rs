//! Backward, to read: a window cut into statements that Athena accepts, each with its own reads.

use serde::{Deserialize, Serialize};

use crate::athena::{MAX_STATEMENT_BYTES, MAX_WRITERS};
use crate::checked::{Checked, Dependence, History, Hole, Increment, Input, View, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::model::{DeclaredSource, PartitionValues, Storage, StorageKind};
use crate::time::{Grain, Interval, Ranges, TimeFormat};

/// What a statement may spend on its query and its lists of folders. The rest of Athena's 256 KiB
/// is left for the write around them.
const MAX_QUERY_BYTES: u64 = MAX_STATEMENT_BYTES as u64 * 3 / 4;

/// The most folders that one filter names.
pub const MAX_LISTED_FOLDERS: usize = 2_500;

/// One window's limits. Twenty years of hours fit.
const MAX_PARTITIONS: u64 = 200_000;
const MAX_BATCHES: usize = 10_000;

/// As much of a window as one statement may write.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Batch {
    /// Every row. Its query reads each input whole.
    Whole,
    /// Whole periods, on the key's clock.
    Periods(Interval),
    /// Of a keyed table: the keys that hash to these buckets.
    Keys(Buckets),
}

/// From `start` up to `end`, of [`Buckets::COUNT`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Buckets {
    pub start: u32,
    pub end: u32,
}

impl Buckets {
    pub const COUNT: u32 = 64;
    pub const ALL: Buckets = Buckets { start: 0, end: Buckets::COUNT };
}

/// What a batch reads through one hole. A side of a range may be open.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scan {
    /// On the clock of the hole's `Dependence`; whole periods if the input is an incremental view.
    pub time: Ranges,
    /// Whole folders of a source, on their clock. Absent if they cannot be pruned.
    pub folders: Option<Ranges>,
}

impl Scan {
    pub fn everything() -> Scan {
        Scan { time: Ranges::all(), folders: None }
    }

    #[must_use]
    pub fn union(&self, other: &Scan) -> Scan {
        let folders = self.folders.as_ref().zip(other.folders.as_ref()).map(|(a, b)| a.union(b));
        Scan { time: self.time.union(&other.time), folders }
    }

    /// What must be read of an input to see all its rows of this `time`, for a keyed table.
    pub fn of_time(project: &Checked, hole: &Hole, time: &Ranges) -> Scan {
        let scans = time.iter().map(|it| scan(project, hole.input, &hole.dependence, it));
        let folders = scans.reduce(|all, more| all.union(&more)).and_then(|it| it.folders);
        Scan { time: time.clone(), folders }
    }
}

impl Batch {
    pub fn periods(self) -> Option<Interval> {
        match self {
            Batch::Whole | Batch::Keys(_) => None,
            Batch::Periods(periods) => Some(periods),
        }
    }

    /// Where its rows are copied from, if they are. No batch has both kinds of period.
    pub fn history(self, view: &View) -> Option<&History> {
        view.history().filter(|it| self.periods().is_some_and(|periods| periods.start < it.before))
    }

    /// How many of the view's periods or buckets it has. A whole table is one.
    pub fn size(self, view: &View) -> u64 {
        if let Batch::Keys(Buckets { start, end }) = self {
            return (end - start).into();
        }
        self.periods().zip(view.increment()).map_or(1, |(periods, it)| it.key.grain.count(periods))
    }

    /// Its first `size` periods, and any that are left.
    pub fn split_at(self, view: &View, size: u32) -> (Batch, Option<Batch>) {
        if let Batch::Keys(Buckets { start, end }) = self
            && end - start > size.max(1)
        {
            let middle = start + size.max(1);
            let [first, rest] =
                [(start, middle), (middle, end)].map(|(start, end)| Buckets { start, end });
            return (Batch::Keys(first), Some(Batch::Keys(rest)));
        }
        match self.periods().zip(view.increment()) {
            Some((Interval { start, end }, increment)) if self.size(view) > size.into() => {
                let middle = increment.key.grain.step(start, size.max(1).into());
                (
                    Batch::Periods(Interval::new(start, middle)),
                    Some(Batch::Periods(Interval::new(middle, end))),
                )
            }
            _ => (self, None),
        }
    }

    /// What its query reads through one hole.
    pub fn scan(self, project: &Checked, hole: &Hole) -> Scan {
        match self {
            Batch::Whole | Batch::Keys(_) => Scan::everything(),
            Batch::Periods(periods) => scan(project, hole.input, &hole.dependence, periods),
        }
    }
}

/// Cuts any window into batches that fit Athena's limits.
pub fn batches(project: &Checked, view: ViewId, window: &Ranges) -> Vec<Batch> {
    match Cutter::new(project, view) {
        Some(cutter) => cutter.cut(window).collect(),
        None if project[view].merge().is_some() => vec![Batch::Keys(Buckets::ALL)],
        None => vec![Batch::Whole],
    }
}

/// Like [`batches`], but refuses a window that is beyond the limits before it has cut it all.
pub(super) fn limited_batches(
    project: &Checked,
    view: ViewId,
    window: &Ranges,
) -> Result<Vec<Batch>, Diagnostic> {
    let Some(cutter) = Cutter::new(project, view) else {
        return Ok(batches(project, view, window));
    };
    let partitions = cutter.unit.count_all(window).saturating_mul(cutter.further_partitions);
    if partitions > MAX_PARTITIONS {
        let excess = format!("{partitions} partitions, and the limit is {MAX_PARTITIONS}");
        return Err(cutter.too_large(window, &excess));
    }
    let batches: Vec<_> = cutter.cut(window).take(MAX_BATCHES + 1).collect();
    if batches.len() > MAX_BATCHES {
        return Err(cutter.too_large(window, &format!("more than {MAX_BATCHES} batches")));
    }
    Ok(batches)
}

struct Cutter<'a> {
    project: &'a Checked,
    view: ViewId,
    increment: &'a Increment,
    /// The time that one partition holds.
    unit: Grain,
    further_partitions: u64,
    units_per_batch: i64,
}

impl<'a> Cutter<'a> {
    fn new(project: &'a Checked, view: ViewId) -> Option<Self> {
        let increment = project[view].increment()?;
        let Storage { kind, partitions, file_count, .. } = &project[view].stored()?.storage;
        let grain = increment.key.grain;
        let (unit, files) = match kind {
            StorageKind::Hive => (grain, file_count.map_or(1, |count| count.value)),
            StorageKind::Iceberg => (if grain.is_below_day() { Grain::Day } else { grain }, 1),
        };
        let counts = partitions.iter().map(|partition| u64::from(partition.count));
        let further_partitions = counts.fold(1, u64::saturating_mul);
        let writers = further_partitions.saturating_mul(files.into()).max(1);
        let units_per_batch = (MAX_WRITERS / writers).max(1) as i64;
        Some(Cutter { project, view, increment, unit, further_partitions, units_per_batch })
    }

    fn cut(&self, window: &Ranges) -> impl Iterator<Item = Batch> {
        let ranges = self.increment.key.grain.cover_all(window).intervals().to_vec();
        ranges.into_iter().filter(|range| range.is_bounded()).flat_map(move |mut rest| {
            std::iter::from_fn(move || {
                let periods = (!rest.is_empty()).then(|| self.first_batch(rest))?;
                rest.start = periods.end;
                Some(Batch::Periods(periods))
            })
        })
    }

    /// The longest batch at the start of `range`, halved until its lists of folders fit.
    fn first_batch(&self, range: Interval) -> Interval {
        let grain = self.increment.key.grain;
        let mut end = self.unit.step(range.start, self.units_per_batch).min(range.end);
        if let Some(size) = self.increment.batch_size {
            end = end.min(grain.step(range.start, size.into()));
        }
        if let Some(history) = self.increment.history.as_ref().filter(|it| range.start < it.before)
        {
            end = end.min(history.before);
        }
        loop {
            let periods = Interval::new(range.start, end);
            let half = grain.count(periods) / 2;
            if half == 0 || self.lists_fit(Batch::Periods(periods)) {
                return periods;
            }
            end = grain.step(range.start, half as i64);
        }
    }

    /// Folders whose names do not sort cannot be given as a range, so each is listed.
    fn lists_fit(&self, batch: Batch) -> bool {
        const QUOTES_AND_INDENT: usize = 8;
        let query = &self.project[self.view].query;
        let mut bytes = query.text.as_str().len() as u64;
        for hole in &query.holes {
            let Input::Source(source) = hole.input else { continue };
            let Some((format, grain)) = unsorted_format(&self.project[source].declared) else {
                continue;
            };
            // An open range is not listed, and a smaller batch would not close it.
            let folders = batch.scan(self.project, hole).folders;
            let ranges = folders.iter().flat_map(Ranges::iter).filter(|it| it.is_bounded());
            let count = grain.count_all(&ranges.collect());
            if count > MAX_LISTED_FOLDERS as u64 {
                return false;
            }
            bytes += count * (format.to_java().len() + QUOTES_AND_INDENT) as u64;
        }
        bytes <= MAX_QUERY_BYTES
    }

    fn too_large(&self, window: &Ranges, excess: &str) -> Diagnostic {
        let (name, key) = (&self.project[self.view].name, &self.increment.key);
        Diagnostic::new(LIMIT_EXCEEDED, format!("`{}` would rewrite {excess}", name.value))
            .at(key.name.span, format!("the window is {}", key.grain.label_all(window)))
            .help(
                "use a coarser key, a later `start` or `storage: iceberg`, or rebuild it in parts \
                 with `--from` and `--to`",
            )
    }
}

fn scan(project: &Checked, input: Input, dependence: &Dependence, periods: Interval) -> Scan {
    let time = dependence.reads.backward(periods);
    match input {
        Input::View(upstream) => match project[upstream].increment() {
            Some(increment) => Scan { time: increment.key.grain.cover_all(&time), folders: None },
            None => Scan { time, folders: None },
        },
        Input::Source(source) => {
            let declared = project[source].declared.folders.as_ref();
            let folders = (dependence.folders.as_ref().zip(declared))
                .map(|(reach, declared)| declared.grain.cover_all(&reach.backward(periods)));
            Scan { time, folders: folders.filter(|folders| !folders.is_all()) }
        }
    }
}

/// The format of the date partition that holds the year, if its texts do not sort.
fn unsorted_format(source: &DeclaredSource) -> Option<(&TimeFormat, Grain)> {
    source.partitions.iter().find_map(|partition| match &partition.values {
        PartitionValues::Date(format) if !format.sorts() => Some((format, format.grain()?)),
        _ => None,
    })
}
