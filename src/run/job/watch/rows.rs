//! Asking Athena which times some of a source's files hold, which also finds misplaced rows.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Job, LookRequest};
use crate::checked::{Input, Source, SourceId};
use crate::engine::Result;
use crate::model::MisplacedRows;
use crate::plan::RowTimes;
use crate::time::{Interval, Moment, Ranges};
use crate::watch::{ChangeKind, Extent, FolderChange, RowGroup, SeenFiles, Tracking, UNDATED};

/// These keep a statement far below Athena's limit.
const FILES_AT_ONCE: usize = 500;
const LONGEST_URL: usize = 300;
const FOLDERS_AT_ONCE: usize = 1_000;
const FOLDER_RANGES: usize = 100;

/// By folder.
type Groups = BTreeMap<Moment, Vec<RowGroup>>;

impl Job<'_> {
    /// Where in the source each change lies. Where no query can tell, that is all its folder may hold.
    pub(super) fn locate_changes(
        &self,
        id: SourceId,
        files: &mut SeenFiles,
        changes: &[FolderChange],
    ) -> Result<Vec<Extent>> {
        let source = &self.run.project[id];
        let mut added = Groups::new();
        let named = changes.iter().filter(|it| names_all_that_is_new(it));
        let named = named.flat_map(|it| it.new_files.iter().map(|url| (it.folder, url.clone())));
        for chunk in named.collect_vec().chunks(FILES_AT_ONCE) {
            let (folders, urls): (Vec<_>, _) = chunk.iter().cloned().unzip();
            for (folder, mut groups) in self.row_times(id, &folders, urls, true)? {
                added.entry(folder).or_default().append(&mut groups);
            }
        }
        // Athena may spell a path in another way, so finding no row proves nothing.
        let is_asked_whole = |it: &&FolderChange| match it.kind {
            ChangeKind::Added => !added.contains_key(&it.folder),
            ChangeKind::Replaced | ChangeKind::Restored => source.declared.folders.is_some(),
            ChangeKind::Removed => files.misplaced.contains_key(&it.folder),
        };
        let folders = changes.iter().filter(is_asked_whole).map(|it| it.folder).collect_vec();
        let whole = self.whole_folders(id, &folders, true)?;

        let locate = |&FolderChange { folder, kind, .. }: &FolderChange| {
            let held = (kind != ChangeKind::Added).then(|| files.extent_of(source, folder));
            if !added.contains_key(&folder) {
                files.forget_rows(folder);
            }
            let groups = added.get(&folder).or(whole.get(&folder)).map_or(&[][..], Vec::as_slice);
            held.into_iter().chain([files.take_rows(source, folder, groups)]).collect()
        };
        Ok(changes.iter().map(locate).collect())
    }

    /// Checks the rows that have not been held to the promises as they are now. Returns where the
    /// periods read other rows than they did.
    pub(super) fn recheck_rows(
        &self,
        id: SourceId,
        files: &mut SeenFiles,
        has_new_axis: bool,
        request: &LookRequest,
    ) -> Result<Extent> {
        let (source, checked_from) = (&self.run.project[id], files.checked_from);
        let (mut suspects, mut extents): (Vec<_>, Vec<_>) =
            files.adopt_promises(source, has_new_axis).into_iter().unzip();
        let first =
            request.first.filter(|_| request.checks_rows).into_iter().chain([checked_from]).min();
        let request = LookRequest { first, checks_rows: true, folders: Ranges::new() };
        if let Some((tracking, unchecked)) =
            tracking(source).zip(self.unchecked(source, files, &request))
        {
            let folders = files.with_files().filter(|it| *it != UNDATED && unchecked.contains(*it));
            let found = self.whole_folders(id, &folders.collect_vec(), false)?.into_iter();
            let breaks =
                |groups: &[RowGroup]| groups.iter().any(|it| !tracking.breaches(it).is_empty());
            suspects.extend(found.filter(|(_, groups)| breaks(groups)).map(|(folder, _)| folder));
            files.checked_from = unchecked.start;
        }
        let suspects = suspects.into_iter().sorted().dedup().collect_vec();
        for (folder, groups) in self.whole_folders(id, &suspects, true)? {
            files.forget_rows(folder);
            extents
                .push(Extent { times: Ranges::new(), ..files.take_rows(source, folder, &groups) });
        }
        Ok(Extent { only_adds: !has_new_axis, ..extents.into_iter().collect() })
    }

    /// The folders whose rows have yet to be checked, for this request. A dry run spares that scan.
    pub(super) fn unchecked(
        &self,
        source: &Source,
        files: &SeenFiles,
        request: &LookRequest,
    ) -> Option<Interval> {
        let first = match source.declared.misplaced_rows {
            MisplacedRows::Include => Moment::MIN,
            _ => source.watched_folder(Some(request.first.filter(|_| request.checks_rows)?)),
        };
        let has_promises = tracking(source).is_some() && source.declared.folders.is_some();
        Some(Interval::new(first, files.checked_from))
            .filter(|it| has_promises && !it.is_empty() && !self.run.options.dry_run)
    }

    pub(super) fn earliest_time(&self, id: SourceId, folder: Moment) -> Result<Option<Moment>> {
        let groups = self.whole_folders(id, &[folder], false)?.into_values().flatten();
        Ok(groups.filter_map(|group| group.times).map(|times| times.start).min())
    }

    fn whole_folders(&self, id: SourceId, folders: &[Moment], in_detail: bool) -> Result<Groups> {
        let chunks = folders.chunks(FOLDERS_AT_ONCE);
        chunks.map(|it| self.row_times(id, it, Vec::new(), in_detail)).flatten_ok().collect()
    }

    /// `folders` are in order. Unless `urls` is empty, only those files count.
    fn row_times(
        &self,
        id: SourceId,
        folders: &[Moment],
        urls: Vec<String>,
        in_detail: bool,
    ) -> Result<Groups> {
        let source = &self.run.project[id];
        let Some(tracking) = tracking(source) else { return Ok(Groups::new()) };
        let spans: Ranges = folders.iter().map(|&folder| source.folder_span(folder)).collect();
        let asked = RowTimes {
            source: id,
            folders: spans.coarsened(FOLDER_RANGES),
            times: Interval::ALL,
            files: urls,
            bucket: in_detail.then(|| tracking.bucket()),
        };
        self.register_folders([Input::Source(id)].into_iter())?;
        let may_guess =
            source.declared.misplaced_rows == MisplacedRows::Warn || self.run.options.dry_run;
        let groups = match self.worker.row_groups(&tracking, asked) {
            // One bad row must not stop the views that never read it.
            Err(error) if may_guess && !error.ends_the_run() => {
                let (name, why) = (&source.declared.name.value, error.diagnostic().message);
                let note = format!("{name}: the rows of some files could not be checked: {why}");
                self.run.session.observer.note(&note);
                Vec::new()
            }
            groups => groups?,
        };
        let mut found = Groups::new();
        for group in groups {
            found.entry(source.watched_folder(group.folder)).or_default().push(group);
        }
        found.retain(|folder, _| folders.binary_search(folder).is_ok());
        Ok(found)
    }
}

/// Absent unless a query can tell the times of its rows.
fn tracking(source: &Source) -> Option<Tracking<'_>> {
    Tracking::of(source).filter(|_| !source.declared.has_injected_partition())
}

/// Engines differ in how they escape a path, so one that has any such character is not named.
fn names_all_that_is_new(change: &FolderChange) -> bool {
    let is_plain = |url: &String| {
        url.len() <= LONGEST_URL
            && url.chars().all(|it| it.is_ascii_alphanumeric() || "-_./=:".contains(it))
    };
    change.kind == ChangeKind::Added
        && !change.is_new
        && change.new_files.len() as u64 == change.new_count
        && change.new_files.iter().all(is_plain)
}
