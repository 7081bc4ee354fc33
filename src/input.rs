//! What counts as a project's file, and how its bytes become text, for commands and editors alike.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::diagnostic::catalog::{input::NOT_UTF8, model::LIMIT_EXCEEDED};
use crate::diagnostic::{Diagnostic, Files, Span};
use crate::model::csv::{self, MAX_CSV_BYTES};
use crate::syntax::{self, MAX_FILE_BYTES};

/// Ignore files are not consulted: a view that Git ignores would vanish without a word.
pub fn walk(folder: &Path) -> ignore::WalkBuilder {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).follow_links(true);
    walk
}

pub fn is_source_file(entry: &ignore::DirEntry) -> bool {
    is_source(entry.path()) && entry.file_type().is_some_and(|kind| kind.is_file())
}

pub fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("pipe"))
}

/// Reads no further than it takes to see that the input is too large.
pub fn read_bytes(input: impl Read) -> io::Result<Vec<u8>> {
    // With room for most files, one call reads them.
    let mut bytes = Vec::with_capacity(8 << 10);
    input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    bytes.shrink_to_fit();
    Ok(bytes)
}

/// Adds a file, and gives the problem if it is not fit to parse.
pub fn add(files: &mut Files, name: &str, bytes: Vec<u8>) -> Option<Diagnostic> {
    if bytes.len() > MAX_FILE_BYTES {
        let start = Span::new(files.add(name, String::from_utf8_lossy(&bytes[..80])), 0..0);
        let message = format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20);
        let help = "split it: a project may have any number of files";
        return Some(Diagnostic::new(LIMIT_EXCEEDED, message).at(start, "").help(help));
    }
    match String::from_utf8(bytes) {
        Ok(text) => {
            files.add(name, text);
            None
        }
        Err(error) => {
            let (bytes, offset) = (error.as_bytes(), error.utf8_error().valid_up_to());
            let file = files.add(name, String::from_utf8_lossy(bytes));
            let label = format!("the byte 0x{:02X} starts no valid character here", bytes[offset]);
            let problem = Diagnostic::new(NOT_UTF8, "the file is not UTF-8");
            Some(problem.at(Span::new(file, offset..offset + 1), label).help("save it as UTF-8"))
        }
    }
}

/// Reads the CSV files that `trees` name, in place of any that were read before.
pub fn add_data(files: &mut Files, trees: &[syntax::File]) {
    files.forget_data();
    for name in csv::files_named(files, trees) {
        files.add_data(&name, read_data(Path::new(&name)));
    }
}

/// Reads no further than it takes to see that the file is too large.
pub fn read_data(path: &Path) -> Result<String, String> {
    // To open a pipe or a device might never end.
    if !path.metadata().map_err(|cause| cause.to_string())?.is_file() {
        return Err("it is not a file".into());
    }
    let mut bytes = Vec::new();
    let read = |file: File| file.take(MAX_CSV_BYTES as u64 + 1).read_to_end(&mut bytes);
    File::open(path).and_then(read).map_err(|cause| cause.to_string())?;
    if bytes.len() > MAX_CSV_BYTES {
        // Its size is reported, and the cut may have split a character.
        return Ok(String::from_utf8_lossy(&bytes).into_owned());
    }
    String::from_utf8(bytes).map_err(|_| "it is not UTF-8; save it as \"CSV UTF-8\"".into())
}
