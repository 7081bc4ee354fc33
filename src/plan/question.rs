//! The queries that `run`, `test`, `status`, `verify` and `gc` ask. None of them changes anything.

use super::steps::{AuditedBatch, StagedKeys};
use super::{Reads, Scan};
use crate::checked::{Checked, SourceId, ViewId};
use crate::model::Name;
use crate::time::{Grain, Instant, Interval, Moment, Ranges};

#[derive(Debug, Clone, PartialEq)]
pub enum Question {
    /// A view's `sql_trigger`.
    Trigger(ViewId),
    /// A source's `sql_loaded_through`.
    LoadedThrough(SourceId),
    /// One row, if the view's table has any.
    AnyRow(ViewId),
    /// How many rows the view's table holds in these periods.
    RowCount(ViewId, Ranges),
    /// How many rows the view's `history_from` has in these periods.
    HistoryRows(ViewId, Interval),
    /// Each key that has rows, as text. Then, on Hive, its further partitions; and then its rows.
    StoredKeys(ViewId),
    /// For each day of a keyed table's tracked column: the earliest and the latest time among the staged
    /// rows, and the stored rows that they replace. Both are NULL for the rows that have none.
    TimesReplaced(ViewId, StagedKeys),
    /// The values of each partition of a Hive table, the key's first.
    Partitions(ViewId),
    /// The files that a Hive table reads rows from.
    LiveFiles(ViewId),
    /// The names of the tables in the view's database.
    TablesBeside(ViewId),
    /// For each period whose rows differ from the query's: its start, and how many rows are missing
    /// and how many extra. Unless it is `pruned`, the query reads its inputs whole.
    Differences {
        view: ViewId,
        reads: Reads,
        pruned: bool,
    },
    RowTimes(RowTimes),
    Iceberg(SourceId, IcebergQuestion),
    /// One row, if the source has any in these folders.
    AnyRowIn(SourceId, Ranges),
    /// For the few values of a source's `column` whose rows in these `folders` lie furthest apart:
    /// the value, its earliest time and its latest. A zoned time comes on UTC.
    LongestLived {
        source: SourceId,
        column: usize,
        folders: Ranges,
    },
    /// One row, if the source has any in this part of it.
    AnyRowDuring(SourceId, Scan),
    /// For each period in which an audit finds rows: its start if that is known, and how many.
    Violations(AuditOf),
    /// Up to this many of those rows.
    SomeViolations(AuditOf, usize),
    /// About the unit test at this index of the project's tests.
    UnitTest(usize, UnitQuestion),
}

#[derive(Debug, Clone, PartialEq)]
pub enum AuditOf {
    /// A stored view's audit at this index.
    Batch(ViewId, usize, Box<AuditedBatch>),
    /// The one at this index of the project's tests.
    Test(usize),
}

impl AuditOf {
    pub fn name<'a>(&self, project: &'a Checked) -> &'a Name {
        match *self {
            AuditOf::Batch(view, index, _) => {
                &project[view].stored().expect("only a stored view has a batch").audits[index].name
            }
            AuditOf::Test(index) => project.tests[index].name(),
        }
    }
}

/// Rows that differ come as how many too many there are, or too few if negative, and then their cells.
#[derive(Debug, Clone, PartialEq)]
pub enum UnitQuestion {
    /// How the view's rows differ from those expected, in the columns that are expected.
    Expectation,
    /// Each period in which this view has rows, after NULL; and each time in an input, after the index
    /// of its hole.
    Times(ViewId),
    /// How the rows that a run of each of these periods alone would write differ from the view's. Each
    /// has its period before its columns.
    Periods(ViewId, Vec<Moment>),
}

/// For each folder of a source with `tracks`: the earliest and the latest time in it, how many rows it
/// has, and then the values of its date partitions. A zoned time comes on UTC.
#[derive(Debug, Clone, PartialEq)]
pub struct RowTimes {
    pub source: SourceId,
    /// Only the rows in these folders count, and only those of these times.
    pub folders: Ranges,
    pub times: Interval,
    /// If there are any, only the rows in the files with these URLs.
    pub files: Vec<String>,
    /// Gives each such period of a folder's times a row of its own.
    pub bucket: Option<Grain>,
}

pub type SnapshotId = i64;

/// About a source with `format: iceberg`. Times are those of its tracked column, and a zoned one
/// comes on UTC.
#[derive(Debug, Clone, PartialEq)]
pub enum IcebergQuestion {
    /// For each snapshot: its id, its parent's, when it was committed, its operation and whether it
    /// is current. Then, from its summary: all bytes, all rows, rows added, rows in the files that it
    /// removed, position deletes and equality deletes.
    Snapshots,
    /// Those of the current manifests that later commits wrote, with the bounds of their partitions.
    ManifestsSince(Instant),
    /// Each day on which the snapshot has rows of these times, and NULL if a row has no time.
    Days(SnapshotId, Ranges),
    /// Each file whose number of rows differs, and how many it has gained. Reads no column.
    ChangedFiles(SnapshotPair),
    /// For the rows that an hour has gained, and for those that it has lost: the earliest time, the
    /// latest, and their number, which is negative for a loss.
    ChangedRows(SnapshotPair),
}

/// Two snapshots, and the part of them to compare.
#[derive(Debug, Clone, PartialEq)]
pub struct SnapshotPair {
    /// Absent to compare with no rows.
    pub before: Option<SnapshotId>,
    pub after: SnapshotId,
    pub times: Ranges,
    /// Only the data files that were written later.
    pub written_after: Option<Instant>,
    /// Only these data files.
    pub files: Option<Vec<String>>,
}
