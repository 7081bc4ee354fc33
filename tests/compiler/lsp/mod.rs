//! `pipec lsp`, driven over standard input and output as an editor would drive it.

mod client;
mod completion;
mod declarations;
mod diagnostics;
mod navigation;
mod protocol;
mod rechecking;

use std::collections::BTreeMap;
use std::fs;

use crate::support::{Project, repository};

/// A sound project with each kind of block, and of reference between blocks.
fn shop_files() -> BTreeMap<String, String> {
    let entries = fs::read_dir(repository().join("tests/compiler/lsp/shop")).unwrap();
    let file = |entry: fs::DirEntry| {
        (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap())
    };
    entries.map(Result::unwrap).map(file).collect()
}

fn shop() -> Project {
    shop_files().iter().fold(Project::empty(), |project, (name, text)| project.file(name, text))
}
