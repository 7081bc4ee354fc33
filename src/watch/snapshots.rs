//! An Iceberg table's snapshots, and the way from the last one seen to the current one.

use std::fmt;
use std::iter::successors;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::engine::Row;
use crate::plan::{SnapshotId, SnapshotPair};
use crate::time::{Instant, Moment, Ranges};

/// Each range of commits costs up to three queries. Beyond this many, it is cheaper to take every day
/// as changed.
const MOST_RANGES: usize = 24;

/// All that the table still has, oldest first.
pub struct Snapshots(Vec<Snapshot>);

#[derive(Debug, Clone)]
struct Snapshot {
    id: SnapshotId,
    parent: Option<SnapshotId>,
    committed: Instant,
    operation: Operation,
    is_current: bool,
    /// Of all its files.
    bytes: Option<u64>,
    counts: Option<RowCounts>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Operation {
    Append,
    /// Iceberg's `replace`: other files, with the same rows.
    Compaction,
    MayRemove,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RowCounts {
    pub added: u64,
    pub removed: u64,
}

/// Where a table stood at a look.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Position {
    pub snapshot: SnapshotId,
    pub committed: Instant,
    /// The last commit, on any branch.
    newest: Instant,
}

/// Commits in a row, whose changes one comparison of two snapshots shows.
#[derive(Debug, Clone, PartialEq)]
pub struct CommitRange {
    /// Absent if it has expired. The commits are then appends.
    pub before: Option<SnapshotId>,
    /// When that snapshot was committed.
    pub since: Instant,
    pub after: SnapshotId,
    pub only_appends: bool,
    /// By the writers' summaries. To have found this many rows is to have found them all.
    pub at_most: Option<RowCounts>,
}

/// Why the changes since the last look cannot be told.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum HistoryGap {
    Expired,
    Replaced,
    RolledBack,
    TooManyCommits,
    NoTimeColumn,
}

impl fmt::Display for HistoryGap {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            HistoryGap::Expired => "the snapshot of the last look has expired",
            HistoryGap::Replaced => "the table was replaced",
            HistoryGap::RolledBack => "the table was rolled back or replaced",
            HistoryGap::TooManyCommits => "too many commits changed it while it was being read",
            HistoryGap::NoTimeColumn => "an earlier snapshot lacks the tracked column",
        })
    }
}

impl Snapshots {
    /// Reads the answer to [`crate::plan::IcebergQuestion::Snapshots`].
    pub fn parse(rows: &[Row]) -> Option<Self> {
        let mut all: Vec<_> = rows.iter().map(|row| Snapshot::parse(row)).collect::<Option<_>>()?;
        all.sort_by_key(|it| it.committed);
        Some(Snapshots(all))
    }

    /// Absent if nothing has been written yet.
    pub fn position(&self) -> Option<Position> {
        let (current, newest) = (self.current()?, self.0.last()?.committed);
        Some(Position { snapshot: current.id, committed: current.committed, newest })
    }

    /// Of the current files, if the writer has summed them.
    pub fn bytes(&self) -> Option<u64> {
        self.current().map_or(Some(0), |it| it.bytes)
    }

    /// What has been committed since `seen`, but for compactions.
    ///
    /// A query may have read any snapshot up to `read_until`. A row that came and went again shows
    /// in no comparison across both commits, so those snapshots are compared one by one.
    pub fn since(
        &self,
        seen: Position,
        read_until: Instant,
    ) -> Result<Vec<CommitRange>, HistoryGap> {
        let by_id: FxHashMap<_, _> = self.0.iter().map(|it| (it.id, it)).collect();
        let ancestors = successors(self.current(), |it| by_id.get(&it.parent?).copied());
        let mut line: Vec<_> =
            ancestors.take(self.0.len()).take_while(|it| it.id != seen.snapshot).collect();
        line.reverse();
        let start = line.first().map_or(self.current().map(|it| it.id), |first| first.parent);
        match start {
            Some(id) if id == seen.snapshot => {}
            _ if by_id.contains_key(&seen.snapshot) => return Err(HistoryGap::RolledBack),
            Some(_) => return Err(HistoryGap::Expired),
            None => return Err(HistoryGap::Replaced),
        }
        // These may have been current, and read, until they were rolled back.
        let on_line: FxHashSet<_> = line.iter().map(|it| it.id).collect();
        let aside = self.0.iter().filter(|it| {
            it.committed > seen.newest && it.committed <= read_until && !on_line.contains(&it.id)
        });
        let commits: Vec<_> = line.into_iter().chain(aside).collect();
        let ranges = |skips_compactions: bool| {
            let (mut ranges, mut may_be_read) = (Vec::<CommitRange>::new(), false);
            for commit in &commits {
                if skips_compactions && commit.operation == Operation::Compaction {
                    continue;
                }
                let parent = commit.parent.and_then(|id| by_id.get(&id).copied());
                let may_hide_rows = may_be_read && commit.operation == Operation::MayRemove;
                let open = ranges.last_mut().filter(|it| Some(it.after) == commit.parent);
                match open.filter(|it| !may_hide_rows && it.can_take(commit)) {
                    Some(range) => range.take(commit),
                    None => {
                        ranges.push(CommitRange::starting(commit, parent, seen)?);
                        may_be_read = commit.committed <= read_until;
                    }
                }
            }
            ranges.retain(|it| it.at_most != Some(RowCounts::default()));
            if ranges.len() > MOST_RANGES { Err(HistoryGap::TooManyCommits) } else { Ok(ranges) }
        };
        ranges(true).or_else(|gap| ranges(false).map_err(|_| gap))
    }

    fn current(&self) -> Option<&Snapshot> {
        self.0.iter().find(|it| it.is_current)
    }
}

impl Snapshot {
    fn parse(cells: &[Option<String>]) -> Option<Self> {
        let [id, parent, committed, operation, is_current, bytes, counts @ ..] = cells else {
            return None;
        };
        Some(Snapshot {
            id: id.as_deref()?.parse().ok()?,
            parent: parent.as_deref().map(str::parse).transpose().ok()?,
            committed: Instant::from_utc(Moment::from_cell(committed.as_deref()?)?),
            operation: match operation.as_deref() {
                Some("append") => Operation::Append,
                Some("replace") => Operation::Compaction,
                _ => Operation::MayRemove,
            },
            is_current: is_current.as_deref() == Some("true"),
            bytes: bytes.as_deref().and_then(|it| it.parse().ok()),
            counts: RowCounts::summarized(counts),
        })
    }
}

impl RowCounts {
    /// A summary leaves out a count of 0, and a writer may leave out them all.
    fn summarized(cells: &[Option<String>]) -> Option<Self> {
        let [Some(_total), added, in_removed_files, by_position, by_equality] = cells else {
            return None;
        };
        let count =
            |cell: &Option<String>| cell.as_deref().map_or(Some(0_u64), |it| it.parse().ok());
        let removed = count(in_removed_files)?.checked_add(count(by_position)?)?;
        // One equality delete removes any number of rows.
        (count(by_equality)? == 0).then_some(RowCounts { added: count(added)?, removed })
    }

    /// A negative number is a loss.
    pub(super) fn gaining(rows: i64) -> RowCounts {
        RowCounts { added: rows.max(0).unsigned_abs(), removed: rows.min(0).unsigned_abs() }
    }

    #[must_use]
    pub fn plus(self, more: RowCounts) -> RowCounts {
        RowCounts {
            added: self.added.saturating_add(more.added),
            removed: self.removed.saturating_add(more.removed),
        }
    }
}

impl CommitRange {
    /// Its two ends, in all their files.
    pub fn pair(&self, times: Ranges) -> SnapshotPair {
        let (before, after) = (self.before, self.after);
        SnapshotPair { before, after, times, written_after: None, files: None }
    }

    fn starting(
        commit: &Snapshot,
        parent: Option<&Snapshot>,
        seen: Position,
    ) -> Result<Self, HistoryGap> {
        let mut range = CommitRange {
            before: parent.map(|it| it.id),
            since: parent.map_or(seen.committed, |it| it.committed),
            after: commit.id,
            only_appends: true,
            at_most: Some(RowCounts::default()),
        };
        if !range.can_take(commit) {
            return Err(HistoryGap::Expired);
        }
        range.take(commit);
        Ok(range)
    }

    /// Only the earlier snapshot can tell which rows are gone.
    fn can_take(&self, commit: &Snapshot) -> bool {
        self.before.is_some() || commit.operation == Operation::Append
    }

    fn take(&mut self, commit: &Snapshot) {
        self.after = commit.id;
        self.only_appends &= commit.operation == Operation::Append;
        self.at_most = self.at_most.zip(commit.counts).map(|(sum, more)| sum.plus(more));
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// `3<2 delete` is snapshot 3, committed in minute 3, whose parent is 2. `*` marks the current
    /// one, and `empty` is an append of no rows.
    fn table(commits: &str) -> Snapshots {
        let row = |commit: &str| {
            let (ids, operation) = commit.trim_end_matches('*').split_once(' ').unwrap();
            let (id, parent) = ids.split_once('<').map_or((ids, None), |(id, it)| (id, Some(it)));
            let minutes: u32 = id.parse().unwrap();
            let committed = format!("2024-01-01 {:02}:{:02}:00.000", minutes / 60, minutes % 60);
            let is_current = commit.ends_with('*').to_string();
            let added = (operation != "empty").then_some("1");
            let operation = operation.replace("empty", "append");
            let cells = [Some(id), parent, Some(&committed), Some(&operation), Some(&is_current)];
            let summary = [None, Some("9"), added, None, None, None];
            cells.into_iter().chain(summary).map(|it| it.map(String::from)).collect()
        };
        Snapshots::parse(&commits.split(", ").map(row).collect_vec()).unwrap()
    }

    /// From snapshot 2, with queries running up to a minute.
    fn way(commits: &str, read_until: i64) -> Result<String, HistoryGap> {
        let seen = table("2<1 append*").position().unwrap();
        let read_until = seen.committed.plus_micros((read_until - 2) * 60_000_000);
        let shown = |it: &CommitRange| format!("{}..{}", it.before.iter().join(""), it.after);
        Ok(table(commits).since(seen, read_until)?.iter().map(shown).join(" "))
    }

    #[test]
    fn compactions_and_commits_of_no_rows_are_passed_over() {
        for (commits, expected) in [
            ("2<1 append*", ""),
            ("2<1 append, 3<2 replace, 4<3 empty*", ""),
            ("2<1 append, 3<2 append, 4<3 append, 5<4 replace, 6<5 delete*", "2..4 5..6"),
        ] {
            assert_eq!(way(commits, 2).as_deref(), Ok(expected), "{commits}");
        }
    }

    #[test]
    fn a_snapshot_that_may_have_been_read_is_compared_before_its_rows_go() {
        let commits = "2<1 append, 3<2 append, 4<3 overwrite, 5<4 append, 6<5 delete*";
        let ways = [2, 3, 5].map(|read_until| way(commits, read_until).unwrap());
        assert_eq!(ways, ["2..6", "2..3 3..6", "2..3 3..5 5..6"]);
        let later = "2<1 append, 3<2 append, 4<3 append, 5<4 delete*";
        assert_eq!(way(later, 3).as_deref(), Ok("2..4 4..5"));

        let rolled_back = "2<1 append, 3<2 append, 4<2 append*";
        assert_eq!([2, 3].map(|it| way(rolled_back, it).unwrap()), ["2..4", "2..4 2..3"]);
    }

    #[test]
    fn only_appends_and_compactions_can_follow_a_snapshot_that_has_expired() {
        assert_eq!(way("3<2 append, 4<3 delete*", 2).as_deref(), Ok("..3 3..4"));
        assert_eq!(way("3<2 replace*", 2).as_deref(), Ok(""));
        assert_eq!(way("3<2 delete*", 2), Err(HistoryGap::Expired));
        assert_eq!(way("4<3 append*", 2), Err(HistoryGap::Expired));
    }

    #[test]
    fn a_table_that_does_not_descend_from_the_last_look_has_a_gap() {
        assert_eq!(way("1 append*, 2<1 append", 2), Err(HistoryGap::RolledBack));
        assert_eq!(way("7 append*", 2), Err(HistoryGap::Replaced));
        assert_eq!(way("7 append", 2), Err(HistoryGap::Replaced));
        assert_eq!(way("7<8 append, 8<7 append*", 2), Err(HistoryGap::Expired));
    }

    #[test]
    fn many_commits_take_few_comparisons() {
        let alternating = |odd: &str| {
            let operation = |id: u32| if id % 2 == 1 { odd } else { "append" };
            (2..=99).map(|id| format!("{id}<{} {}", id - 1, operation(id))).join(", ") + "*"
        };
        assert_eq!(way(&alternating("replace"), 99).as_deref(), Ok("2..99"));
        assert_eq!(way(&alternating("overwrite"), 2).as_deref(), Ok("2..99"));
        assert_eq!(way(&alternating("overwrite"), 99), Err(HistoryGap::TooManyCommits));
    }

    #[test]
    fn a_summary_bounds_the_rows_unless_it_is_missing_or_has_equality_deletes() {
        let counts = |cells: [&str; 5]| {
            RowCounts::summarized(&cells.map(|it| (!it.is_empty()).then(|| it.to_owned())))
        };
        assert_eq!(counts(["9", "1", "2", "3", ""]), Some(RowCounts { added: 1, removed: 5 }));
        assert_eq!(counts(["9", "1", "", "", "1"]), None);
        assert_eq!(counts(["", "", "", "", ""]), None);
    }
}
