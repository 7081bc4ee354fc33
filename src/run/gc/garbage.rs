//! Which of a view's files may be deleted. Does no I/O.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use percent_encoding::percent_decode_str;

use crate::engine::ListedFile;
use crate::plan::steps::RUN_FOLDER_PREFIX;
use crate::run::receipt::Receipt;

/// What lies in one view's folder. Paths are relative to that.
pub struct Inventory<'a> {
    pub files: &'a [ListedFile],
    /// The files that its table reads.
    pub live: &'a [String],
    /// The folders of its table and of the staging tables that stay, each ending in `/`.
    pub in_use: &'a [String],
    /// Oldest first.
    pub receipts: &'a [(Timestamp, Receipt)],
    pub now: Timestamp,
}

impl<'a> Inventory<'a> {
    /// The files of pipec's that nothing reads, and that were superseded by `before`.
    ///
    /// Fails with a live file that is not in the listing: if the two spell paths differently,
    /// every file would look dead.
    pub fn garbage(&self, before: Timestamp) -> Result<Vec<&'a ListedFile>, &'a str> {
        let listed: BTreeSet<&str> = self.files.iter().map(|file| file.path.as_str()).collect();
        let mut live = BTreeSet::new();
        for path in self.live {
            let decoded = percent_decode_str(path).decode_utf8_lossy();
            let spellings = [path.as_str(), &decoded].map(|path| listed.get(path));
            if spellings == [None, None] {
                return Err(path);
            }
            live.extend(spellings.into_iter().flatten().map(|path| folder_of(path)));
        }
        let mut unread = BTreeMap::<&str, Vec<&ListedFile>>::new();
        for file in self.files {
            let is_read = ancestors(&file.path).any(|folder| live.contains(folder))
                || self.in_use.iter().any(|folder| file.path.starts_with(folder));
            if is_written_by_a_run(&file.path) && !is_read {
                unread.entry(folder_of(&file.path)).or_default().push(file);
            }
        }
        unread.retain(|folder, files| self.superseded(folder, files) <= before);
        Ok(unread.into_values().flatten().collect())
    }

    /// A time by which readers had left the folder.
    fn superseded(&self, folder: &str, files: &[&ListedFile]) -> Timestamp {
        let written = files.iter().map(|file| file.written).max().unwrap_or(self.now);
        let mut levels = folder.split('/');
        let run = levels.next().unwrap_or_default();
        let period = levels.next().and_then(|level| Some(level.split_once('=')?.1));
        let later = &self.receipts[self.receipts.partition_point(|(time, _)| *time <= written)..];
        let receipt = later.iter().find(|(_, receipt)| receipt.supersedes(run, period));
        receipt.map_or(self.now, |(time, _)| self.now.min(*time))
    }
}

/// `run_<id>_<script>_<batch>[_retry<n>]/…`, or a full refresh's `run_<id>_new/…`.
pub fn is_written_by_a_run(path: &str) -> bool {
    let folder =
        path.split_once('/').and_then(|(folder, _)| folder.strip_prefix(RUN_FOLDER_PREFIX));
    let is_number = |word: &str| word.parse::<u32>().is_ok();
    let mut words = folder.unwrap_or_default().rsplit('_').peekable();
    words.next_if(|word| word.strip_prefix("retry").is_some_and(is_number));
    match (words.next(), words.next(), words.next()) {
        (Some(batch), Some("initial" | "incremental" | "backfill"), Some(_)) => is_number(batch),
        (last, id, _) => last == Some("new") && id.is_some(),
    }
}

/// With its `/`.
fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

fn ancestors(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(slash, _)| &path[..=slash])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn day(number: i64) -> Timestamp {
        Timestamp::from_second(number * 86_400).unwrap()
    }

    /// What may go on day 100, of that which was superseded by day `before`.
    fn garbage(
        files: &[(&str, i64)],
        live: &[&str],
        receipts: &[(&str, i64)],
        before: i64,
    ) -> Result<Vec<String>, String> {
        let file = |&(path, at): &(&str, i64)| ListedFile {
            tag: String::new(),
            is_archived: false,
            path: path.into(),
            bytes: 1,
            written: day(at),
        };
        let receipt = |&(name, at): &(&str, i64)| (day(at), Receipt::parse(name).unwrap());
        let inventory = Inventory {
            files: &files.iter().map(file).collect::<Vec<_>>(),
            live: &live.iter().map(ToString::to_string).collect::<Vec<_>>(),
            in_use: &["run_z_new/iceberg/".into()],
            receipts: &receipts.iter().map(receipt).collect::<Vec<_>>(),
            now: day(100),
        };
        let found = inventory.garbage(day(before)).map_err(str::to_owned)?;
        Ok(found.into_iter().map(|file| file.path.clone()).collect())
    }

    #[test]
    fn age_counts_from_when_a_partition_was_replaced_and_not_from_when_it_was_written() {
        let files = [
            ("run_a_initial_1/d=01/f", 1),
            ("run_a_initial_1/d=02/f", 1),
            ("run_a_initial_1/d=03/f", 1),
            ("run_b_backfill_1/d=01/f", 10),
        ];
        // The second period was emptied, so no newer file tells of it.
        let receipts = [
            ("run_a_initial_1/01/03", 2),
            ("run_b_backfill_1/01/01", 11),
            ("run_c_backfill_1/02/02", 99),
        ];
        let by = |before| garbage(&files, &[files[2].0, files[3].0], &receipts, before).unwrap();
        assert!(by(10).is_empty());
        assert_eq!(by(93), [files[0].0]);
        assert_eq!(by(99), [files[0].0, files[1].0]);
    }

    #[test]
    fn a_failed_attempt_neither_supersedes_nor_outlives_its_retry() {
        let files = [
            ("run_a_initial_1/f", 1),
            ("run_b_incremental_1/f", 5),
            ("run_b_incremental_1_retry1/f", 98),
        ];
        let receipts = [("run_a_initial_1/all", 2), ("run_b_incremental_1_retry1/all", 99)];
        assert!(garbage(&files, &[files[2].0], &receipts, 93).unwrap().is_empty());
        assert_eq!(
            garbage(&files, &[files[2].0], &receipts, 99).unwrap(),
            [files[0].0, files[1].0]
        );
    }

    #[test]
    fn a_refresh_supersedes_all_but_its_own_folders() {
        let files = [("run_a_initial_1/d=01/f", 1), ("run_b_initial_2/e=07/f", 5)];
        assert_eq!(garbage(&files, &[], &[("run_b_/all", 6)], 50).unwrap(), [files[0].0]);
    }

    #[test]
    fn only_a_runs_unread_folders_go() {
        let kept = [
            "notes.txt",
            "run_notes/f",
            "run_2024_1/f",
            "iceberg/data/f",
            "run_z_new/iceberg/data/f",
            "run_a_initial_1/r=a%3Ab c/live",
            "run_a_initial_1/r=a%3Ab c/empty",
            "run_a_initial_1/r=a%3Ab c/below/f",
        ];
        let files: Vec<_> =
            kept.iter().chain(&["run_a_initial_1/r=a/f"]).map(|&path| (path, 1)).collect();
        for live in [kept[5], "run_a_initial_1/r=a%253Ab%20c/live"] {
            assert_eq!(garbage(&files, &[live], &[], 100).unwrap(), ["run_a_initial_1/r=a/f"]);
        }
    }

    #[test]
    fn nothing_goes_if_a_live_file_cannot_be_found() {
        assert!(garbage(&[("run_a_initial_1/f", 1)], &["run_a_initial_1/F"], &[], 100).is_err());
    }
}
