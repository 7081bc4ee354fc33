//! Tries each of the fuzzer's properties on its seeds, and on any input that it has found to fail.

#[path = "../fuzz/properties.rs"]
mod properties;

use std::fs;

use itertools::Itertools;

use crate::support::repository;

#[test]
fn each_seed_and_finding_keeps_each_property() {
    let folders = ["tests/diagnostics", "tests/fuzz/seeds", "tests/fuzz/findings"];
    let entries = folders.iter().flat_map(|it| fs::read_dir(repository().join(it))).flatten();
    let inputs = entries.map(|it| it.unwrap().path()).filter(|it| it.is_file()).collect_vec();
    assert!(!inputs.is_empty());
    for (path, (name, property)) in inputs.iter().cartesian_product(properties::ALL) {
        println!("{name}: {}", path.display());
        property(&String::from_utf8_lossy(&fs::read(path).unwrap()));
    }
}
