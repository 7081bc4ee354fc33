//! Finds a project's files, and reads them.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Error, Result};
use crate::diagnostic::{Diagnostic, Files};
pub use crate::input::{add, read_bytes};
use crate::input::{is_source, is_source_file, walk};

/// The file at `path`, or every `.pipe` file below it that is not hidden, in order of name.
pub fn find(path: &Path) -> Result<Vec<PathBuf>> {
    let wrong = |fault: &str| Err(Error::Usage(format!("`{}` {fault}", path.display())));
    if !path.try_exists().map_err(Error::io("read", path))? {
        return wrong("does not exist");
    }
    if !path.is_dir() {
        return if is_source(path) { Ok(vec![path.into()]) } else { wrong("is not a .pipe file") };
    }
    let found = below(path)?;
    if found.is_empty() {
        return wrong("holds no .pipe file; `pipec init` starts a project");
    }
    Ok(found)
}

pub fn below(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in walk(folder).build() {
        match entry {
            Ok(entry) if is_source_file(&entry) => {
                found.push(entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned());
            }
            Err(error) if may_hide_a_source(&error) => {
                return Err(Error::Failed(format!("cannot read the project: {error}")));
            }
            _ => {}
        }
    }
    found.par_sort();
    Ok(found)
}

/// A link back up the tree does not, nor does a dead link such as an editor's lock.
fn may_hide_a_source(error: &ignore::Error) -> bool {
    match error {
        ignore::Error::WithDepth { err, .. } => may_hide_a_source(err),
        ignore::Error::Loop { .. } => false,
        ignore::Error::WithPath { path, .. } if fs::read_link(path).is_ok() && !path.exists() => {
            let name = path.file_name().unwrap_or_default();
            is_source(path) && !name.as_encoded_bytes().starts_with(b".")
        }
        _ => true,
    }
}

/// Reads `paths`, in order. A file that is not fit to parse has a problem, and only a stand-in text.
pub fn read(paths: &[PathBuf], problems: &mut Vec<Diagnostic>) -> Result<Files> {
    let contents: Vec<_> =
        paths.par_iter().map(|path| File::open(path).and_then(read_bytes)).collect();
    let mut files = Files::default();
    for (path, bytes) in paths.iter().zip(contents) {
        let bytes = bytes.map_err(Error::io("read", path))?;
        problems.extend(add(&mut files, &path.to_string_lossy(), bytes));
    }
    Ok(files)
}
