//! `pipec import FILE…`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::cli::project::failure;
use crate::cli::{Error, Result, console, options, sources};
use crate::diagnostic::Files;

pub const STANDARD_INPUT: &str = "-";

pub fn run(paths: &[PathBuf]) -> Result {
    let (mut files, mut unreadable) = (Files::default(), Vec::new());
    for path in paths {
        let name = if is_standard_input(path) { "<stdin>".into() } else { path.to_string_lossy() };
        unreadable.extend(sources::add(&mut files, &name, read(path)?));
    }
    if !unreadable.is_empty() {
        console::draw(&files, &unreadable);
        return Err(failure(&unreadable));
    }

    let import = crate::import::import(&files, options::now().on_utc());
    super::print(&files, &import, "found no statement that creates a table")
}

fn is_standard_input(path: &Path) -> bool {
    path == Path::new(STANDARD_INPUT)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let wrong = |fault: &str| Err(Error::Usage(format!("`{}` {fault}", path.display())));
    let bytes = if is_standard_input(path) {
        sources::read_bytes(io::stdin().lock())
    } else if path.is_dir() {
        return wrong("is a folder; name the files of SQL in it");
    } else {
        File::open(path).and_then(sources::read_bytes)
    };
    match bytes {
        Err(error) if error.kind() == io::ErrorKind::NotFound => wrong("does not exist"),
        bytes => bytes.map_err(Error::io("read", path)),
    }
}
