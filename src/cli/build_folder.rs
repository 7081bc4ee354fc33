//! Brings the build folder up to date, and touches no file in it that pipec did not write.
//!
//! A file is pipec's if it begins with [`SIGNATURE`]. It is stale if the old manifest lists it too,
//! so that a copy which the user has put aside is kept.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::Duration;

use serde::Deserialize;
use tempfile::TempDir;

use super::{Error, Result};
use crate::emit::SIGNATURE;
use crate::engine::locked;

pub const MANIFEST: &str = "manifest.json";
const SUBFOLDERS: [&str; 4] = ["ddl", "initial", "incremental", "quicksight"];
const STAGING_PREFIX: &str = ".pipec-";
/// No build that is still at work is this old.
const ABANDONED_AFTER: Duration = Duration::from_secs(3_600);
const SIGNED_WITHIN_BYTES: u64 = 300;

/// New files wait in a hidden folder, so nothing changes until every one is whole on the disk.
pub struct BuildFolder<'a> {
    folder: &'a Path,
    staging: TempDir,
    /// The names of the files that are in it.
    staged: Mutex<Vec<String>>,
    /// It is dropped after `staging` has gone.
    _created: Created<'a>,
}

/// The folders that a build has made, innermost first. A build that fails leaves them empty.
struct Created<'a>(Vec<&'a Path>);

impl Drop for Created<'_> {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}

impl<'a> BuildFolder<'a> {
    pub fn open(folder: &'a Path) -> Result<Self> {
        SUBFOLDERS.iter().try_for_each(|name| require_folder_or_nothing(&folder.join(name)))?;
        let _created = Created(folder.ancestors().take_while(|it| !it.exists()).collect());
        fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
        let staging = TempDir::with_prefix_in(STAGING_PREFIX, folder).and_then(|staging| {
            SUBFOLDERS.iter().try_for_each(|name| fs::create_dir(staging.path().join(name)))?;
            Ok(staging)
        });
        let staging = staging.map_err(Error::io("write in", folder))?;
        Ok(BuildFolder { folder, staging, staged: Mutex::default(), _created })
    }

    /// Makes ready the file that `parts` add up to, unless it is there already.
    pub fn stage(&self, name: &str, parts: impl IntoIterator<Item = String>) -> Result {
        let path = self.folder.join(name);
        let old = match inspect(&path)? {
            Found::Foreign => return Err(in_the_way(&path)),
            Found::Ours(file) => Some(file),
            Found::Nothing => None,
        };
        let staged = write_if_different(old, parts.into_iter(), &self.staging.path().join(name));
        if staged.map_err(Error::io("write", &path))? {
            locked(&self.staged).push(name.into());
        }
        Ok(())
    }

    /// Moves the staged files in, and removes the old scripts that are not among `scripts`.
    pub fn commit(self, scripts: &[String]) -> Result {
        let folder = self.folder;
        // A subfolder that cannot be written would otherwise be found half-way through.
        for path in SUBFOLDERS.map(|name| folder.join(name)).iter().filter(|it| it.exists()) {
            tempfile::tempfile_in(path).map_err(Error::io("write in", path))?;
        }
        remove_abandoned(folder);
        for path in stale(folder, scripts)?.iter().map(|name| folder.join(name)) {
            fs::remove_file(&path).map_err(Error::io("remove", &path))?;
        }
        moves(folder, &locked(&self.staged)).into_iter().try_for_each(|name| {
            let path = folder.join(name);
            fs::rename(self.staging.path().join(name), &path).map_err(Error::io("write", &path))
        })
    }
}

/// Puts one whole file in `folder`, unless a file that pipec did not write has its name.
pub fn replace_file(folder: &Path, name: &str, text: &str) -> Result {
    let path = folder.join(name);
    if matches!(inspect(&path)?, Found::Foreign) {
        return Err(in_the_way(&path));
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    let written = TempDir::with_prefix_in(STAGING_PREFIX, folder).and_then(|staging| {
        let staged = staging.path().join(name);
        fs::write(&staged, text).and_then(|()| fs::rename(&staged, &path))
    });
    written.map_err(Error::io("write", &path))
}

/// Removes the staging folders of builds that were interrupted. One that stays does no harm.
fn remove_abandoned(folder: &Path) {
    let age = |entry: &fs::DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_staging = entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX)
            && SUBFOLDERS.iter().any(|name| entry.path().join(name).is_dir());
        if is_staging && age(&entry) > Some(ABANDONED_AFTER) {
            drop(fs::remove_dir_all(entry.path()));
        }
    }
}

/// Returns whether it wrote `path`. Nothing is written for as long as the parts agree with `old`.
fn write_if_different(
    mut old: Option<File>,
    parts: impl Iterator<Item = String>,
    path: &Path,
) -> io::Result<bool> {
    let (mut parts, mut same) = (parts.peekable(), 0);
    if let Some(old) = &mut old {
        let mut comes_next = |part: &String| {
            let mut next = vec![0; part.len()];
            old.read_exact(&mut next).is_ok() && next == part.as_bytes()
        };
        while let Some(part) = parts.next_if(&mut comes_next) {
            same += part.len() as u64;
        }
        if parts.peek().is_none() && same == old.metadata()?.len() {
            return Ok(false);
        }
    }
    let mut new = BufWriter::new(File::create(path)?);
    if let Some(mut old) = old.filter(|_| same > 0) {
        old.rewind()?;
        io::copy(&mut old.take(same), &mut new)?;
    }
    parts.try_for_each(|part| new.write_all(part.as_bytes()))?;
    new.flush().map(|()| true)
}

/// What to move into `folder`, so that it has the `staged` files: a new subfolder goes in whole.
fn moves<'a>(folder: &Path, staged: &'a [String]) -> BTreeSet<&'a str> {
    let new: Vec<_> = SUBFOLDERS.into_iter().filter(|name| !folder.join(name).exists()).collect();
    let subfolder = |name: &'a str| Some(name.split_once('/')?.0).filter(|it| new.contains(it));
    staged.iter().map(|name| subfolder(name).unwrap_or(name)).collect()
}

/// The names of the files to remove.
fn stale(folder: &Path, scripts: &[String]) -> Result<BTreeSet<String>> {
    #[derive(Default, Deserialize)]
    struct Listing {
        scripts: BTreeMap<String, Vec<String>>,
        #[serde(default)]
        templates: Vec<String>,
    }

    let listing: Listing = match inspect(&folder.join(MANIFEST))? {
        Found::Ours(file) => serde_json::from_reader(BufReader::new(file)).map_err(|cause| {
            let folder = folder.display();
            Error::Failed(format!(
                "the manifest in `{folder}` is damaged ({cause}), so stale scripts cannot be \
                 found; delete the folder, and build again"
            ))
        })?,
        Found::Foreign | Found::Nothing => Listing::default(),
    };
    let (scripts, mut stale) = (BTreeSet::from_iter(scripts), BTreeSet::new());
    for name in listing.scripts.into_values().flatten().chain(listing.templates) {
        let is_gone = is_script_name(&name) && !scripts.contains(&name);
        if is_gone && matches!(inspect(&folder.join(&name))?, Found::Ours(_)) {
            stale.insert(name);
        }
    }
    Ok(stale)
}

/// Anyone may have edited the manifest, so only `<subfolder>/<file>` is believed.
fn is_script_name(name: &str) -> bool {
    name.split_once('/').is_some_and(|(subfolder, file)| {
        SUBFOLDERS.contains(&subfolder) && Path::new(file).file_name().is_some_and(|it| it == file)
    })
}

enum Found {
    Nothing,
    Ours(File),
    Foreign,
}

fn inspect(path: &Path) -> Result<Found> {
    let found = kind(path).and_then(|kind| match kind {
        None => Ok(Found::Nothing),
        Some(kind) if kind.is_file() => {
            let (mut file, mut start) = (File::open(path)?, Vec::new());
            (&file).take(SIGNED_WITHIN_BYTES).read_to_end(&mut start)?;
            file.rewind()?;
            let is_signed = String::from_utf8_lossy(&start).contains(SIGNATURE);
            Ok(if is_signed { Found::Ours(file) } else { Found::Foreign })
        }
        Some(_) => Ok(Found::Foreign),
    });
    found.map_err(Error::io("read", path))
}

/// Does not follow a link, which could lead out of the folder.
fn kind(path: &Path) -> io::Result<Option<fs::FileType>> {
    match fs::symlink_metadata(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        metadata => Ok(Some(metadata?.file_type())),
    }
}

fn require_folder_or_nothing(path: &Path) -> Result {
    match kind(path).map_err(Error::io("read", path))? {
        Some(kind) if !kind.is_dir() => Err(in_the_way(path)),
        _ => Ok(()),
    }
}

fn in_the_way(path: &Path) -> Error {
    Error::Failed(format!(
        "`{}` is in the way, and pipec did not write it; move it, or choose another `--out`",
        path.display()
    ))
}
