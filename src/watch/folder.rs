//! The digest of one folder's files, and what a new listing of it shows against that.

use std::str::FromStr;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use crate::engine::ListedFile;

/// Its sums do not depend on the order of the files, so a listing can be digested as it streams past,
/// and the files that were there before can be told from those that are new.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FolderDigest {
    /// Those that Athena reads.
    pub files: u64,
    pub bytes: u64,
    /// When the first and the last of them were written, in seconds from 1970.
    pub(super) oldest: u64,
    newest: u64,
    /// The sum of the hashes of each one's key, size and ETag.
    contents: u64,
    /// That of the keys alone.
    names: u32,
    /// How many more are in an archive class.
    archived: u64,
    /// If it has lost files: what `contents` was until then.
    pub(super) intact: Option<u64>,
}

/// A listing of one folder, so far.
#[derive(Debug, Default)]
pub(super) struct FolderListing {
    pub before: FolderDigest,
    pub now: FolderDigest,
    /// Of the files that are no newer than the newest was before.
    older: FolderDigest,
    /// Some of the others' URLs.
    pub new_files: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ChangeKind {
    /// It has new files, and all its old ones.
    Added,
    /// Files were overwritten, or some came and others went.
    Replaced,
    /// It has lost files while its loader may still be at work.
    Removed,
    /// The files that had gone are back.
    Restored,
}

/// Which of a folder's files have gone, in a way that must not empty stored periods.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Loss {
    Any,
    /// Those that were written before the oldest that is left.
    Oldest,
}

/// What bears on the meaning of a lost file.
#[derive(Debug, Clone, Copy)]
pub(super) struct LossContext {
    /// Whether the folder is within `late`, in a source that shows no sign of having moved.
    pub may_be_loading: bool,
    /// If files are written to it for longer than a day, it can gain some while others expire. Then
    /// this is the time before which a file is old enough for that.
    pub expires_before: Option<u64>,
    /// Whether it holds the rows of all time, so that none of its old files may be left.
    pub is_all_history: bool,
}

impl FolderDigest {
    fn add(&mut self, key: &str, file: &ListedFile) {
        let (name, written) = (xxh64(key.as_bytes(), 0), seconds(file));
        self.oldest = if self.files == 0 { written } else { self.oldest.min(written) };
        self.newest = self.newest.max(written);
        (self.files, self.bytes) = (self.files + 1, self.bytes.saturating_add(file.bytes));
        let content = xxh64(file.tag.as_bytes(), xxh64(&file.bytes.to_le_bytes(), name));
        self.contents = self.contents.wrapping_add(content);
        self.names = self.names.wrapping_add(name as u32);
    }
}

impl FolderListing {
    pub fn against(before: FolderDigest) -> FolderListing {
        FolderListing { before, ..FolderListing::default() }
    }

    /// `key` is the file's path below the source's root. Returns whether the file looks new.
    pub fn add(&mut self, key: &str, file: &ListedFile) -> bool {
        if file.is_archived {
            self.now.archived += 1;
            return false;
        }
        self.now.add(key, file);
        let is_new = self.before.files == 0 || seconds(file) > self.before.newest;
        if !is_new {
            self.older.add(key, file);
        }
        is_new
    }

    pub fn new_count(&self) -> u64 {
        self.now.files - self.older.files
    }

    /// A file may look older than it is, so whatever is not certain counts as replaced.
    pub fn verdict(&self, context: LossContext) -> (Option<ChangeKind>, Option<Loss>) {
        let FolderListing { before, now, older, .. } = self;
        if now.contents == before.contents {
            return (None, None);
        } else if before.intact == Some(now.contents) {
            return (Some(ChangeKind::Restored), None);
        } else if older.contents == before.contents {
            return (Some(ChangeKind::Added), None);
        }
        let has_only_lost = self.new_count() == 0 && now.files < before.files;
        let may_all_expire =
            context.is_all_history && context.expires_before.is_some_and(|it| before.newest <= it);
        let has_lost_oldest = (u64::from(!may_all_expire)..before.files).contains(&older.files)
            && now.files > 0
            && now.names != before.names
            && now.oldest > before.oldest
            && context.expires_before.is_some_and(|it| before.oldest <= it);
        let loss = if has_lost_oldest {
            Some(Loss::Oldest)
        } else {
            let is_gone = has_only_lost && !context.may_be_loading;
            (is_gone || now.archived > before.archived).then_some(Loss::Any)
        };
        match (has_only_lost, loss) {
            (true, None) => (Some(ChangeKind::Removed), None),
            (true, loss) => (None, loss),
            (false, loss) => (Some(ChangeKind::Replaced), loss),
        }
    }

    /// What the record keeps, given the [`Self::verdict`].
    pub fn digest(&self, change: Option<ChangeKind>, loss: Option<Loss>) -> FolderDigest {
        let intact = self.before.intact.filter(|_| change != Some(ChangeKind::Restored));
        // The files that it gains meanwhile are there too when the others come back.
        let gained = self.now.contents.wrapping_sub(self.before.contents);
        let gained = if change == Some(ChangeKind::Added) { gained } else { 0 };
        let intact = intact.map(|it| it.wrapping_add(gained));
        FolderDigest { intact: intact.or(loss.map(|_| self.before.contents)), ..self.now }
    }
}

fn seconds(file: &ListedFile) -> u64 {
    file.written.as_second().try_into().unwrap_or(0)
}

/// One line of hexadecimal numbers, since a source has tens of thousands of folders.
impl From<FolderDigest> for String {
    fn from(digest: FolderDigest) -> String {
        let FolderDigest { files, bytes, oldest, newest, contents, names, archived, intact } =
            digest;
        let numbers = [files, bytes, oldest, newest, contents, names.into(), archived];
        numbers.into_iter().chain(intact).map(|it| format!("{it:x}")).join(" ")
    }
}

impl FromStr for FolderDigest {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<Vec<_>> =
            text.split(' ').map(|it| u64::from_str_radix(it, 16).ok()).collect();
        match numbers.as_deref() {
            Some(&[files, bytes, oldest, newest, contents, names, archived, ref rest @ ..]) => {
                let (names, intact) = (names as u32, rest.first().copied());
                Ok(FolderDigest { files, bytes, oldest, newest, contents, names, archived, intact })
            }
            _ => Err(format!("`{text}` is not the digest of a folder")),
        }
    }
}

impl TryFrom<String> for FolderDigest {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::ChangeKind::*;
    use super::*;

    /// Each file is a name, an ETag, and the second of its writing. A capital is archived.
    fn listing(before: FolderDigest, files: &str) -> FolderListing {
        let mut listing = FolderListing::against(before);
        for file in files.split_whitespace() {
            let listed = ListedFile {
                path: String::new(),
                bytes: 1,
                written: Timestamp::from_second(file[2..].parse().unwrap()).unwrap(),
                tag: file[1..2].into(),
                is_archived: file.starts_with(char::is_uppercase),
            };
            listing.add(&file[..1], &listed);
        }
        listing
    }

    #[test]
    fn each_way_in_which_a_folder_changes_is_told_apart() {
        let [loading, settled, flat] = [(true, None), (false, None), (false, Some(5))].map(
            |(may_be_loading, expires_before)| LossContext {
                may_be_loading,
                expires_before,
                is_all_history: expires_before.is_some(),
            },
        );
        let cases = [
            ("ax9 bx9", settled, None, None),
            ("ax1 bx2 cx3", settled, Some(Added), None),
            ("ax1 bx2 cx1", settled, Some(Replaced), None),
            ("ax1 by3", settled, Some(Replaced), None),
            ("cx3", settled, Some(Replaced), None),
            ("ax1", loading, Some(Removed), None),
            ("ax1", settled, None, Some(Loss::Any)),
            ("", settled, None, Some(Loss::Any)),
            ("Ax1 bx2", loading, None, Some(Loss::Any)),
            ("Ax1 bx2 cx3", settled, Some(Replaced), Some(Loss::Any)),
            ("bx2 cx3", flat, Some(Replaced), Some(Loss::Oldest)),
            ("cx9", flat, Some(Replaced), Some(Loss::Oldest)),
            ("ay3 bx2", flat, Some(Replaced), None),
        ];
        let before = listing(FolderDigest::default(), "ax1 bx2").now;
        for (files, context, change, loss) in cases {
            assert_eq!(listing(before, files).verdict(context), (change, loss), "{files}");
        }
        let gone = listing(before, "").digest(None, Some(Loss::Any));
        assert_eq!(String::from(gone).parse(), Ok(gone));
        assert_eq!(listing(gone, "ax7 bx7").verdict(settled), (Some(Restored), None));
        let gained = listing(gone, "cx5").digest(Some(Added), None);
        assert_eq!(listing(gained, "ax7 bx7 cx5").verdict(settled), (Some(Restored), None));
    }
}
