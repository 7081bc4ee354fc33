//! How long the site of 1,000 views takes to write, and to open in a browser:
//! `cargo bench --bench site`, after `npm ci` in `tests/site`.

mod process;
mod project;

use std::path::Path;
use std::process::Command;
use std::{fs, io};

use process::{Result, measure, pipec};

const RUNS: usize = 7;
const VIEWS: usize = 1_000;
const LAYER: usize = 100;

fn main() -> Result {
    let shapes = [("100 domains", project::write as fn(&Path, usize) -> _), ("one tangle", tangle)];
    for (shape, generate) in shapes {
        let folder = tempfile::tempdir()?;
        generate(folder.path(), VIEWS)?;
        let [write] = measure(RUNS, [pipec("docs", folder.path())])?;
        println!("{VIEWS} views in {shape}\n  write {write}");
        let mut open = Command::new("node");
        open.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/site/time.ts"));
        open.arg(folder.path()).env("PIPEC", env!("CARGO_BIN_EXE_pipec"));
        assert!(open.status()?.success(), "{open:?}");
    }
    Ok(())
}

/// The hard case for the graph's layout: in layers, each view joins one of the layer before to any
/// earlier one.
fn tangle(folder: &Path, views: usize) -> io::Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let source = |number| {
        format!(
            r#"source: t{number} {{ location: "s3://bench/raw/{number}/"
              column: day {{ type: date }}  column: n {{ type: bigint }}
              partition: dt {{ type: date  format: "yyyy-MM-dd"  start: "2026-01-01"  tracks: day }} }}
            "#
        )
    };
    let view = |number: usize| {
        let earlier = number / LAYER * LAYER;
        let (a, b) = (random.usize(earlier - LAYER..earlier), random.usize(..earlier));
        format!(
            "view: t{number} {{ derived_table: {{ increment_key: day
              sql: SELECT a.day, a.n + b.n AS n FROM t{a} a JOIN t{b} b ON a.day = b.day ;; }} }}\n"
        )
    };
    let blocks: String = (0..LAYER).map(source).chain((LAYER..LAYER + views).map(view)).collect();
    fs::write(folder.join("main.pipe"), blocks + project::PROJECT)
}
