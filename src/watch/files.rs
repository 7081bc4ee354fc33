//! What is known of a source of plain files, and how a listing changes it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::folder::{ChangeKind, FolderDigest, FolderListing, Loss, LossContext};
use super::layout::is_hidden;
use super::rotation::Rotation;
use super::{Extent, FileLayout, RowGroup, Tracking, UNDATED};
use crate::checked::Source;
use crate::engine::ListedFile;
use crate::model::MisplacedRows;
use crate::time::{Duration, Instant, InstantRange, Interval, Moment, Ranges};

/// How many new files one listing remembers by name, beyond the first of each folder.
const NAMED_FILES: usize = 20_000;
/// How many stretches of time are kept for the misplaced rows of one folder.
const MISPLACED_INTERVALS: usize = 8;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SeenFiles {
    root: String,
    /// How many objects that Athena does not read a listing of the root passed over.
    pub(super) other_objects: u64,
    pub rotation: Rotation,
    /// The promises against which rows were found misplaced.
    pub promises: CheckedPromises,
    /// The rows of this folder and all later ones have been checked.
    pub checked_from: Moment,
    /// The folders that went by the source's `retention`, and have no digest any more. They are still
    /// gone if that is lengthened.
    expired: Option<Interval>,
    pub misplaced: BTreeMap<Moment, Misplaced>,
    pub folders: BTreeMap<Moment, FolderDigest>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckedPromises {
    /// In microseconds.
    pub late: i64,
    pub early: i64,
    pub are_included: bool,
}

/// The rows of one folder that lie beyond `late` or `early`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Misplaced {
    pub rows: u64,
    pub times: Ranges,
    /// What each promise would have to be, in microseconds. 0 if it holds.
    pub late: i64,
    pub early: i64,
}

/// The objects below some prefixes, digested as they come.
pub struct Listing<'a> {
    layout: &'a FileLayout<'a>,
    known: &'a BTreeMap<Moment, FolderDigest>,
    /// The folders that the prefixes cover.
    folders: Ranges,
    by_folder: BTreeMap<Moment, FolderListing>,
    other_objects: u64,
    named_files: usize,
    /// Objects come in order, so most lie beside the one before.
    last_directory: (String, Option<Moment>),
}

/// A finished [`Listing`].
pub struct Listed {
    folders: Ranges,
    by_folder: BTreeMap<Moment, FolderListing>,
    other_objects: u64,
}

#[derive(Debug, Clone, PartialEq)]
pub struct FolderChange {
    pub folder: Moment,
    pub kind: ChangeKind,
    /// How many files look new, and the URLs of some.
    pub new_count: u64,
    pub new_files: Vec<String>,
    /// Whether all its files are new.
    pub is_new: bool,
    /// What it has gained, if files were only added; and otherwise all that it holds.
    pub bytes: u64,
}

impl<'a> Listing<'a> {
    pub fn new(layout: &'a FileLayout<'a>, files: &'a SeenFiles, folders: Ranges) -> Self {
        let (by_folder, other_objects, named_files, last_directory) = Default::default();
        let known = &files.folders;
        Listing { layout, known, folders, by_folder, other_objects, named_files, last_directory }
    }

    pub fn add(&mut self, prefix: &str, file: &ListedFile) {
        let url = format!("{prefix}{}", file.path);
        let (directory, name) = url.split_at(url.rfind('/').map_or(0, |slash| slash + 1));
        if self.last_directory.0 != directory {
            self.last_directory = (directory.into(), self.layout.folder_at(directory));
        }
        let is_read =
            |folder: &Moment| file.bytes > 0 && !is_hidden(name) && self.folders.contains(*folder);
        let Some(folder) = self.last_directory.1.filter(is_read) else {
            self.other_objects += 1;
            return;
        };
        let before =
            || FolderListing::against(self.known.get(&folder).copied().unwrap_or_default());
        let listing = self.by_folder.entry(folder).or_insert_with(before);
        let is_new = listing.add(url.strip_prefix(&self.layout.root).unwrap_or(&url), file);
        // A folder that is new is read whole, so one name is enough for people.
        let has_room = listing.before.files > 0 && self.named_files < NAMED_FILES;
        if is_new && (has_room || listing.new_files.is_empty()) {
            self.named_files += usize::from(has_room);
            listing.new_files.push(url);
        }
    }

    pub fn finish(mut self) -> Listed {
        for (&folder, &before) in self.known.iter().filter(|it| self.folders.contains(*it.0)) {
            self.by_folder.entry(folder).or_insert_with(|| FolderListing::against(before));
        }
        Listed {
            folders: self.folders,
            by_folder: self.by_folder,
            other_objects: self.other_objects,
        }
    }
}

impl Misplaced {
    /// Each promise that is broken, and what it would have to be.
    pub fn needed(&self) -> impl Iterator<Item = (&'static str, Duration)> + use<> {
        let broken = [("late", self.late), ("early", self.early)].into_iter().filter(|it| it.1 > 0);
        broken.map(|(promise, micros)| (promise, Duration::micros(micros)))
    }
}

impl CheckedPromises {
    pub fn of(source: &Source) -> Self {
        let declared = &source.declared;
        let [late, early] = [declared.promises.late, declared.promises.early]
            .map(|promise| promise.unwrap_or_default().longest());
        let are_included = declared.misplaced_rows == MisplacedRows::Include;
        CheckedPromises { late, early, are_included }
    }
}

impl SeenFiles {
    /// Before the first listing.
    pub fn new(source: &Source, layout: &FileLayout, now: Instant) -> SeenFiles {
        SeenFiles {
            root: layout.root.clone(),
            other_objects: 0,
            rotation: Rotation::new(now),
            promises: CheckedPromises::of(source),
            checked_from: Moment::MAX,
            expired: None,
            misplaced: BTreeMap::new(),
            folders: BTreeMap::new(),
        }
    }

    pub fn has_moved(&self, layout: &FileLayout) -> bool {
        self.root != layout.root
    }

    /// Takes in a listing. Returns the folders that have changed, and those that have lost files.
    pub fn update(
        &mut self,
        source: &Source,
        layout: &FileLayout,
        listed: Listed,
        now: Instant,
    ) -> (Vec<FolderChange>, Vec<(Moment, Extent)>) {
        // A source that points at the wrong place must not pass for one whose loader is at work.
        let may_be_misdirected =
            self.has_moved(layout) || listed.by_folder.values().all(|it| it.now.files == 0);
        if listed.folders.is_all() {
            (self.rotation, self.other_objects) = (Rotation::new(now), listed.other_objects);
            self.root.clone_from(&layout.root);
        }
        let (mut changes, mut losses) = (Vec::new(), Vec::new());
        for (folder, listing) in listed.by_folder {
            let mut context = loss_context(source, folder, now);
            context.may_be_loading &= !may_be_misdirected;
            let (change, loss) = listing.verdict(context);
            let mut digest = listing.digest(change, loss);
            // With no time, there is no old period for new files to be missing from.
            if !source.has_time() {
                digest.intact = digest.intact.filter(|_| change.is_none());
            }
            let (is_declared, has_expired) =
                (is_declared(source, folder), has_expired(source, folder, now));
            let is_dropped = digest.files == 0 && (has_expired || !is_declared);
            if is_dropped && is_declared && digest.intact.is_some() {
                let span = source.folder_span(folder);
                self.expired = Some(self.expired.map_or(span, |it| it.hull(span)));
            }
            if let Some(loss) = loss.filter(|_| is_declared || !is_dropped) {
                losses.push((folder, self.lost(source, folder, loss, &digest)));
            }
            if is_dropped || digest == FolderDigest::default() {
                self.folders.remove(&folder);
            } else {
                self.folders.insert(folder, digest);
            }
            if is_dropped && change.is_none() {
                self.misplaced.remove(&folder);
            }
            changes.extend(change.map(|kind| FolderChange {
                folder,
                kind,
                new_count: listing.new_count(),
                is_new: listing.before.files == 0,
                bytes: match kind {
                    ChangeKind::Added => listing.now.bytes.saturating_sub(listing.before.bytes),
                    _ => listing.now.bytes,
                },
                new_files: listing.new_files,
            }));
        }
        (changes, losses)
    }

    fn lost(&self, source: &Source, folder: Moment, loss: Loss, left: &FolderDigest) -> Extent {
        let mut extent = self.extent_of(source, folder);
        // A file holds no row from further than `early` after its writing.
        if let (Loss::Oldest, Some(tracking)) = (loss, Tracking::of(source)) {
            let oldest = Moment::EPOCH.plus_micros(left.oldest as i64 * Duration::SECOND.micros);
            let end =
                Instant::from_utc(oldest).plus(source.declared.promises.early.unwrap_or_default());
            extent.times = extent.times.clip(tracking.clock.wall_clock(InstantRange::before(end)));
        }
        extent
    }

    /// All that a folder may hold, by the promises and by what has been found in it.
    pub fn extent_of(&self, source: &Source, folder: Moment) -> Extent {
        let included = self.misplaced.get(&folder).filter(|_| self.promises.are_included);
        let misplaced = included.map(|it| it.times.clone()).unwrap_or_default();
        Extent { misplaced, ..allowed_in(source, source.folder_span(folder)) }
    }

    /// Notes the misplaced rows among `groups`, which are new in `folder`. Returns where they all lie.
    pub fn take_rows(&mut self, source: &Source, folder: Moment, groups: &[RowGroup]) -> Extent {
        let allowed = allowed_in(source, source.folder_span(folder));
        let Some(tracking) = Tracking::of(source) else { return allowed };
        let (mut times, mut misplaced) = (Vec::new(), Vec::new());
        let mut found = self.misplaced.remove(&folder).unwrap_or_default();
        // A view that is keyed by the folder counts a row wherever its time lies, or if it has none.
        let mut is_whole_folder = groups.is_empty();
        for group in groups {
            let breaches = tracking.breaches(group);
            is_whole_folder |= group.times.is_none() || !breaches.is_empty();
            times.extend(group.times);
            if !breaches.is_empty() {
                found.rows += group.rows;
                misplaced.extend(group.times);
            }
            for breach in breaches {
                let needed =
                    if breach.promise == "late" { &mut found.late } else { &mut found.early };
                *needed = breach.needed.micros.max(*needed);
            }
        }
        let (times, misplaced) = (Ranges::from(times), Ranges::from(misplaced));
        if found.rows > 0 {
            found.times = found.times.union(&misplaced).coarsened(MISPLACED_INTERVALS);
            self.misplaced.insert(folder, found);
        }
        // With no folders to be keyed by, a row that has no time is in no period.
        let is_whole_folder = is_whole_folder && (folder != UNDATED || times.is_empty());
        Extent {
            times: if is_whole_folder { times.union(&allowed.times) } else { times },
            misplaced: if self.promises.are_included { misplaced } else { Ranges::new() },
            ..allowed
        }
    }

    /// The folders that have lost files, and have not got them back.
    pub fn gone(&self, source: &Source) -> Extent {
        let gone = self.folders.iter().filter(|(_, digest)| digest.intact.is_some());
        let back =
            self.with_files().filter(|&folder| self.expired.is_some_and(|it| it.contains(folder)));
        let expired = Ranges::from_iter(self.expired)
            .difference(&back.map(|it| source.folder_span(it)).collect());
        let gone = gone.map(|(&folder, _)| self.extent_of(source, folder));
        gone.chain(expired.iter().map(|folders| allowed_in(source, folders))).collect()
    }

    /// From the first folder that has files. Any before it may have expired before the first look.
    pub fn since_first(&self, source: &Source) -> Extent {
        let first =
            self.with_files().find(|it| *it != UNDATED || source.declared.folders.is_none());
        first.map(|first| allowed_in(source, Interval::since(first))).unwrap_or_default()
    }

    /// Before all of a folder's rows are taken anew. What it has lost must still be accounted for.
    pub fn forget_rows(&mut self, folder: Moment) {
        if self.folders.get(&folder).is_none_or(|digest| digest.intact.is_none()) {
            self.misplaced.remove(&folder);
        }
    }

    /// Holds rows to the promises as they are now. Returns where the rows lie that were misplaced,
    /// if those have changed, since the periods that read them have changed too.
    pub fn adopt_promises(&mut self, source: &Source, has_new_axis: bool) -> Vec<(Moment, Extent)> {
        let old = std::mem::replace(&mut self.promises, CheckedPromises::of(source));
        if has_new_axis || self.promises.late < old.late || self.promises.early < old.early {
            self.checked_from = Moment::MAX;
        }
        if !has_new_axis && self.promises == old {
            return Vec::new();
        }
        let extent = |(folder, found): (Moment, &Misplaced)| {
            (folder, Extent { times: found.times.clone(), ..self.extent_of(source, folder) })
        };
        self.with_misplaced_rows().map(extent).collect()
    }

    /// Each folder that a query must read for times that are not its own, and those times.
    pub fn included(&self, source: &Source) -> Vec<(Interval, Ranges)> {
        let included = self.with_misplaced_rows().filter(|_| self.promises.are_included);
        included.map(|(folder, it)| (source.folder_span(folder), it.times.clone())).collect()
    }

    /// In order.
    pub fn with_files(&self) -> impl DoubleEndedIterator<Item = Moment> {
        self.folders.iter().filter(|(_, digest)| digest.files > 0).map(|(folder, _)| *folder)
    }

    /// The folders that have misplaced rows now.
    pub fn with_misplaced_rows(&self) -> impl Iterator<Item = (Moment, &Misplaced)> {
        let has_files = |folder| self.folders.get(folder).is_some_and(|it| it.files > 0);
        self.misplaced.iter().filter(move |it| has_files(it.0)).map(|(folder, it)| (*folder, it))
    }

    pub(super) fn bytes_in(&self, source: &Source, folders: &Ranges) -> u64 {
        let folders = source.watch_grain().cover_all(folders);
        let read = folders.iter().flat_map(|it| self.folders.range(it.start..it.end));
        let undated = self.folders.get_key_value(&UNDATED);
        undated.into_iter().chain(read).dedup_by(|a, b| a.0 == b.0).map(|(_, it)| it.bytes).sum()
    }

    /// From the first folder that it knows to the last.
    pub fn dated_hull(&self, source: &Source) -> Option<Interval> {
        let (first, last) =
            self.folders.keys().filter(|it| **it != UNDATED).minmax().into_option()?;
        Some(source.folder_span(*first).hull(source.folder_span(*last)))
    }
}

fn allowed_in(source: &Source, folders: Interval) -> Extent {
    let times = Tracking::of(source).map_or(folders, |tracking| tracking.allowed_in(folders));
    Extent { folders: folders.into(), times: times.into(), ..Extent::default() }
}

fn loss_context(source: &Source, folder: Moment, now: Instant) -> LossContext {
    let (late, span) =
        (source.declared.promises.late.unwrap_or_default(), source.folder_span(folder));
    let old_enough = now.minus(late).min(now.minus(Duration::DAY));
    let is_long =
        folder == UNDATED || source.watch_grain().length().longest() > Duration::DAY.micros;
    LossContext {
        // Among dated folders, one that spells no time is no period's own.
        may_be_loading: (source.declared.folders.as_ref())
            .is_some_and(|it| it.clock.instants(span).end.plus(late) > now),
        is_all_history: source.declared.folders.is_none() && source.has_time(),
        expires_before: u64::try_from(old_enough.timestamp().as_second()).ok().filter(|_| is_long),
    }
}

/// Whether the source's table reads the folder at all.
fn is_declared(source: &Source, folder: Moment) -> bool {
    let declared = &source.declared;
    declared.folders.as_ref().filter(|_| declared.is_projected()).is_none_or(|folders| {
        let first = folders.start.map_or(Moment::MIN, |start| start.value);
        source
            .folder_span(folder)
            .overlaps(Interval::through(first, folders.end.unwrap_or(Moment::MAX)))
    })
}

fn has_expired(source: &Source, folder: Moment, now: Instant) -> bool {
    let mut pairs = source.declared.folders.iter().zip(source.declared.promises.retention);
    pairs.any(|(it, retention)| {
        it.clock.instants(source.folder_span(folder)).end <= now.minus(*retention)
    })
}
