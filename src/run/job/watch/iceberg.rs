//! One look at an Iceberg source: compare its snapshots, and log the times of the rows that differ.

use super::files::unless_refused;
use super::{Job, Looked, report};
use crate::checked::{Input, Source, SourceId};
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Error, Result, Row};
use crate::plan::{IcebergQuestion, Question, SnapshotPair};
use crate::state::time_axis;
use crate::time::{Duration, Grain, Instant, Ranges};
use crate::watch::iceberg::{self, ChangedRows, IcebergTable};
use crate::watch::snapshots::{CommitRange, HistoryGap, Position, RowCounts, Snapshots};
use crate::watch::{Contents, Extent, SourceRecord, Tracking};

/// The most bytes of paths in one query, which keeps it well below Athena's limit on a statement.
const PATH_BYTES: usize = 200_000;
/// Beyond this many changed files, reading the time of them all is simpler than naming them.
const MOST_FILES: usize = 1000;
/// By how much the clock of a table's writer may be ahead of S3's.
const CLOCK_SKEW: Duration = Duration::MINUTE;

/// The rows that have changed, or why they cannot be found.
type Diff = std::result::Result<ChangedRows, HistoryGap>;

struct IcebergLook<'a> {
    job: &'a Job<'a>,
    id: SourceId,
    source: &'a Source,
    now: Instant,
}

/// What a look has to log, each with its cause in words.
#[derive(Default)]
struct Findings {
    change: (Extent, String),
    loss: (Extent, String),
}

impl Job<'_> {
    pub(super) fn look_at_iceberg(
        &self,
        id: SourceId,
        old: Option<SourceRecord>,
    ) -> Result<Looked> {
        let (source, now) = (&self.run.project[id], self.run.session.engine.timer.now());
        let record = unless_refused(IcebergLook { job: self, id, source, now }.update(old))?;
        Ok(record.map(|record| (record, Ranges::all())))
    }
}

impl IcebergLook<'_> {
    fn update(&self, old: Option<SourceRecord>) -> Result<SourceRecord> {
        // Read first, so that a commit which lands during the look leads to another.
        let listed = self.job.run.session.engine.catalog.table(&self.source.declared.table)?;
        let metadata = listed.and_then(|it| it.properties.get("metadata_location").cloned());
        let axis = time_axis(self.source);
        let Some((mut table, mut record)) = old.and_then(|it| Some((it.iceberg()?.clone(), it)))
        else {
            let mut table = IcebergTable::default();
            table.move_to(metadata, &self.snapshots()?);
            self.survey(&mut table)?;
            return Ok(SourceRecord::new(axis, Contents::Iceberg(table), self.now));
        };
        let has_new_axis = record.resume(axis, self.now);
        if metadata.is_some() && metadata == table.metadata && !has_new_axis {
            return Ok(record);
        }
        let (snapshots, seen) = (self.snapshots()?, table.position);
        table.move_to(metadata, &snapshots);
        if has_new_axis {
            table.note_days(&self.days(&table, Ranges::all())?);
        }
        let Findings { change, loss } = self.compare(&mut table, &snapshots, seen)?;
        let readers = self.job.reader_positions(self.id);
        record.log_change(change.0, change.1, &readers);
        record.log_loss(loss.0, loss.1, &readers);
        record.contents = Contents::Iceberg(table);
        Ok(record)
    }

    fn compare(
        &self,
        table: &mut IcebergTable,
        snapshots: &Snapshots,
        seen: Option<Position>,
    ) -> Result<Findings> {
        if seen == table.position {
            return Ok(Findings::default());
        }
        let Some(seen) = seen else {
            let change = (Extent::of_times(self.survey(table)?.0), "its first rows".into());
            return Ok(Findings { change, ..Findings::default() });
        };
        let rows = match snapshots.since(seen, self.read_until()?) {
            Ok(ranges) => self.changed_rows(&ranges, seen)?,
            Err(gap) => Err(gap),
        };
        let rows = match rows {
            Ok(rows) => rows,
            Err(gap) => return self.assume_all_changed(table, gap),
        };
        let mut changed = table.take_rows(self.source, &rows, self.now);
        let back =
            self.days(table, Grain::Day.cover_all(&rows.added).intersection(table.gone()))?;
        table.take_back(&back);
        changed.times = changed.times.union(&back);
        let change = (changed, report::commits(rows.counts, table.position));
        Ok(Findings { change, ..Findings::default() })
    }

    /// Any row may differ. But a day that has none now was not seen to be emptied on purpose.
    fn assume_all_changed(&self, table: &mut IcebergTable, gap: HistoryGap) -> Result<Findings> {
        let (days, lost) = self.survey(table)?;
        self.job.run.session.observer.warn(&report::gap(self.source, gap));
        Ok(Findings {
            change: (Extent::of_times(days), format!("changes that cannot be told: {gap}")),
            loss: (Extent::of_times(lost.clone()), report::lost_days(&lost, gap)),
        })
    }

    /// Finds the days that have rows, and those that no longer have any.
    fn survey(&self, table: &mut IcebergTable) -> Result<(Ranges, Ranges)> {
        let days = self.days(table, Ranges::all())?;
        let lost = table.take_days(self.source, &days, self.now);
        Ok((days, lost))
    }

    fn changed_rows(&self, ranges: &[CommitRange], seen: Position) -> Result<Diff> {
        let mut all = ChangedRows::default();
        if ranges.is_empty() {
            return Ok(Ok(all));
        }
        let Some(tracking) = Tracking::of(self.source) else {
            return Ok(Ok(ChangedRows::anywhere()));
        };
        let likely = self.likely_times(&tracking, seen)?;
        for range in ranges {
            match self.rows_of(range, &tracking, &likely) {
                Ok(Some(rows)) => all = all.plus(&rows),
                Ok(None) => return Ok(Err(HistoryGap::Expired)),
                Err(error) if error.problem.message.contains("COLUMN_NOT_FOUND") => {
                    return Ok(Err(HistoryGap::NoTimeColumn));
                }
                Err(error) => return Err(error),
            }
        }
        Ok(Ok(all))
    }

    /// It is only a guess, so a refusal to tell is no failure.
    fn likely_times(&self, tracking: &Tracking, seen: Position) -> Result<Ranges> {
        if !self.source.declared.has_bounds(tracking.column) {
            return Ok(Ranges::all());
        }
        let manifests = self.ask(IcebergQuestion::ManifestsSince(seen.committed), usize::MAX);
        Ok(iceberg::likely_times(&unless_refused(manifests)?.unwrap_or_default()))
    }

    /// Looks where the rows are likely to be, and further unless it has found as many as there can be.
    /// Nothing, if that would take a snapshot which has expired.
    fn rows_of(
        &self,
        range: &CommitRange,
        tracking: &Tracking,
        likely: &Ranges,
    ) -> Result<Option<ChangedRows>> {
        let rows_in = |pair| {
            let rows = self.ask(IcebergQuestion::ChangedRows(pair), usize::MAX)?;
            require_parsed(ChangedRows::parse(tracking, &rows))
        };
        let is_complete = |found: RowCounts| Some(found) == range.at_most;
        let mut pair = range.pair(range.at_most.map_or(Ranges::all(), |_| likely.clone()));
        if range.only_appends && range.at_most.is_some() {
            let recent = SnapshotPair { written_after: Some(range.since), ..pair.clone() };
            let found = unless_refused(rows_in(recent))?.ok();
            if found.as_ref().is_some_and(|it| is_complete(it.counts)) {
                return Ok(found);
            }
        }
        if range.before.is_none() {
            return Ok(None);
        }
        let mut files = self.changed_files(&pair)?;
        if !pair.times.is_all() && !files.as_ref().is_some_and(|(_, found)| is_complete(*found)) {
            pair.times = Ranges::all();
            files = self.changed_files(&pair)?;
        }
        match files.map(|(files, _)| files) {
            Some(files) if files.is_empty() => Ok(Some(ChangedRows::default())),
            files => rows_in(SnapshotPair { files, ..pair }).map(Some),
        }
    }

    /// Nothing, if one query cannot name them all.
    fn changed_files(&self, pair: &SnapshotPair) -> Result<Option<(Vec<String>, RowCounts)>> {
        let rows = self.ask(IcebergQuestion::ChangedFiles(pair.clone()), MOST_FILES + 1)?;
        let (files, counts) = require_parsed(iceberg::changed_files(&rows))?;
        // Each snapshot has the list.
        let bytes = 2 * files.iter().map(String::len).sum::<usize>();
        Ok((files.len() <= MOST_FILES && bytes <= PATH_BYTES).then_some((files, counts)))
    }

    fn days(&self, table: &IcebergTable, times: Ranges) -> Result<Ranges> {
        let Some(position) = table.position.filter(|_| !times.is_empty()) else {
            return Ok(Ranges::new());
        };
        let rows = self.ask(IcebergQuestion::Days(position.snapshot, times), usize::MAX)?;
        Ok(iceberg::days_with_rows(self.source, &rows))
    }

    fn snapshots(&self) -> Result<Snapshots> {
        require_parsed(Snapshots::parse(&self.ask(IcebergQuestion::Snapshots, usize::MAX)?))
    }

    /// No period that counts as written has read a later commit: a view saves its entry after each.
    fn read_until(&self) -> Result<Instant> {
        let (session, mut last) = (self.job.run.session, Instant::MIN);
        for view in self.job.run.project.views.iter().filter(|it| !it.is_deferred) {
            if view.query.holes.iter().any(|hole| hole.input == Input::Source(self.id)) {
                let entry = session.places.entry(&view.table);
                session
                    .engine
                    .files
                    .each_file(&entry, &mut |it| last = last.max(it.written.into()))?;
            }
        }
        Ok(last.plus(CLOCK_SKEW))
    }

    fn ask(&self, question: IcebergQuestion, limit: usize) -> Result<Vec<Row>> {
        self.job.worker.ask(Question::Iceberg(self.id, question), limit)
    }
}

fn require_parsed<T>(answer: Option<T>) -> Result<T> {
    let message = "Athena's answer about its snapshots has an unknown form";
    answer.ok_or_else(|| Error::new(codes::QUERY_FAILED, message))
}
