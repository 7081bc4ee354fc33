//! One look at a source of plain files: list them, and log how they have changed.

use itertools::Itertools;

use super::{Job, LookRequest, Looked, report};
use crate::checked::{Source, SourceId};
use crate::emit::Owner;
use crate::engine::{Result, Retry};
use crate::model::MisplacedRows;
use crate::state::time_axis;
use crate::time::{Instant, Interval, Ranges};
use crate::watch::{
    ChangeKind, Contents, Extent, FileLayout, Listed, Listing, SeenFiles, SourceRecord, Unwatchable,
};

impl Job<'_> {
    pub(super) fn has_seen_enough(
        &self,
        source: &Source,
        files: &SeenFiles,
        listed: &Ranges,
        request: &LookRequest,
    ) -> bool {
        listed.covers(&wanted(source, files, request))
            && self.unchecked(source, files, request).is_none()
    }

    /// `listed` is absent at the first look of a run.
    pub(super) fn look_at_files(
        &self,
        id: SourceId,
        old: Option<SourceRecord>,
        listed: Option<&Ranges>,
        request: &LookRequest,
    ) -> Result<Looked> {
        let (source, now) = (&self.run.project[id], self.run.session.engine.timer.now());
        let layout = match unless_refused(self.layout(source, now))?.and_then(|it| it) {
            Ok(layout) => layout,
            Err(why) => return Ok(Err(why)),
        };
        let known = old.as_ref().and_then(|it| Some((it.files()?.clone(), it.looked)));
        let is_first = known.is_none();
        let (mut files, last_look) = known.unwrap_or((SeenFiles::new(source, &layout, now), now));
        let due = match listed {
            _ if is_first || files.has_moved(&layout) => None,
            None => files.due_for_listing(source, request.first, last_look, now),
            Some(_) => Some(Ranges::new()),
        };
        let mut folders = due.unwrap_or_else(Ranges::all).union(&wanted(source, &files, request));
        if let Some(listed) = listed.filter(|it| it.is_all() || !folders.is_all()) {
            folders = folders.difference(listed);
        }
        let listing = match unless_refused(self.list(&layout, &files, &folders))? {
            Ok(listing) => listing,
            Err(why) => return Ok(Err(why)),
        };
        let (mut changes, losses) = files.update(source, &layout, listing, now);
        if is_first || !changes.is_empty() {
            self.forget_registered(id)?;
        }
        if is_first {
            changes.clear();
        }

        let mut record = old.filter(|_| !is_first).unwrap_or_else(|| {
            SourceRecord::new(time_axis(source), Contents::Files(files.clone()), now)
        });
        let has_new_axis = record.resume(time_axis(source), now);
        let (before, readers) = (files.misplaced.clone(), self.reader_positions(id));
        let rechecked = self.recheck_rows(id, &mut files, has_new_axis, request)?;
        let extents = self.locate_changes(id, &mut files, &changes)?;
        record.log_change(
            rechecked,
            "rows that lie in the folder of another time".into(),
            &readers,
        );
        let by_kind = changes.iter().zip(extents).into_group_map_by(|(change, _)| change.kind);
        for (kind, group) in by_kind.into_iter().sorted_by_key(|(kind, _)| *kind) {
            let (changes, extents): (Vec<_>, Vec<Extent>) = group.into_iter().unzip();
            let what = report::changes(source, kind, &changes);
            let only_adds = matches!(kind, ChangeKind::Added | ChangeKind::Restored);
            record.log_change(
                Extent { only_adds, ..extents.into_iter().collect() },
                what,
                &readers,
            );
        }
        let (lost, mut extents): (Vec<_>, Vec<Extent>) = losses.into_iter().unzip();
        // If all its files are new, they may be a fresh copy, which has lost no time that it holds.
        if let ([extent], [change], None) =
            (&mut extents[..], &changes[..], &source.declared.folders)
            && files.folders.get(&change.folder).is_some_and(|it| it.files == change.new_count)
            && let Some(earliest) = self.earliest_time(id, change.folder)?
        {
            extent.times = extent.times.clip(Interval::before(earliest));
        }
        record.log_loss(extents.into_iter().collect(), report::losses(source, &lost), &readers);
        if let Some(warning) = report::warning(source, &files, &before) {
            self.run.session.observer.warn(&warning);
        }
        record.contents = Contents::Files(files);
        Ok(Ok((record, folders)))
    }

    /// By the time that a view reads it, a table of pipec's own is as its source declares.
    fn layout<'s>(
        &self,
        source: &'s Source,
        now: Instant,
    ) -> Result<std::result::Result<FileLayout<'s>, Unwatchable>> {
        let (declared, catalog) = (&source.declared, self.run.session.engine.catalog);
        if declared.misplaced_rows == MisplacedRows::Include && declared.has_injected_partition() {
            return Ok(Err(Unwatchable("no query may read all of an injected partition".into())));
        }
        let owner = Owner::Source(&self.run.project.settings.database);
        match catalog
            .table(&declared.table)?
            .filter(|it| !it.is_of(owner) || declared.files.is_none())
        {
            Some(table) => {
                FileLayout::of_table(source, &table, || catalog.partitions(&declared.table), now)
            }
            None => Ok(FileLayout::declared(source, now)),
        }
    }

    fn list(&self, layout: &FileLayout, files: &SeenFiles, folders: &Ranges) -> Result<Listed> {
        let store = self.run.session.engine.files;
        let prefixes = match folders.is_all() {
            true => layout.prefixes_of_all(),
            false => layout.prefixes_of(folders, |parent| store.folders(parent))?,
        };
        let mut listing = Listing::new(layout, files, folders.clone());
        for prefix in &prefixes {
            store.each_file(prefix, &mut |file| listing.add(prefix, &file))?;
        }
        Ok(listing.finish())
    }
}

/// The folders that must be listed for a request. Only those that have had files can have lost any.
fn wanted(source: &Source, files: &SeenFiles, request: &LookRequest) -> Ranges {
    match files.dated_hull(source) {
        Some(known) if !request.folders.covers(&known.into()) => {
            source.listing_grain().cover_all(&request.folders.clip(known))
        }
        _ if request.folders.is_empty() => Ranges::new(),
        _ => Ranges::all(),
    }
}

/// Athena may read files that the role may not list, as under Lake Formation. That is no failure.
pub(super) fn unless_refused<T>(result: Result<T>) -> Result<std::result::Result<T, Unwatchable>> {
    match result {
        Err(error) if error.retry == Retry::Never && !error.ends_the_run() => {
            Ok(Err(Unwatchable(error.problem.message)))
        }
        result => result.map(Ok),
    }
}
