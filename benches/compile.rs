//! The time and peak memory of whole `pipec` processes, and how they grow with the job:
//! `cargo bench --bench compile`.

mod process;
mod project;

use std::path::Path;
use std::{fs, io};

use process::{Result, measure, pipec};
use project::PROJECT;

type Generator = fn(&Path, usize) -> io::Result<()>;

const RUNS: usize = 7;

/// Each is measured at its size, and at a tenth of it.
const JOBS: [(&str, Generator, usize); 6] = [
    ("views", project::write, 10_000),
    ("deep", chain, 1_000),
    ("columns", wide, 2_000),
    ("hourly", hourly, 200),
    ("seed rows", seeds, 100_000),
    ("unit tests", unit_tests, 2_000),
];

/// One seed is too small to time, since its file may have only 100 KiB.
const SEEDS: usize = 20;

const FOLDERS: &str = r#"location: "s3://bench/raw/"
  partition: dt { type: date  format: "yyyy-MM-dd"  start: "2026-01-01"  tracks: ts }
  column: ts { type: timestamp }"#;

fn main() -> Result {
    let shop = Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/shop");
    let [cost] = measure(RUNS, [pipec("check", &shop)])?;
    println!("check {:<18}{cost}", "examples/shop");
    for (unit, generate, size) in JOBS {
        let (small, large) = (tempfile::tempdir()?, tempfile::tempdir()?);
        generate(small.path(), size / 10)?;
        generate(large.path(), size)?;
        for command in ["check", "build"] {
            let [tenth, whole] =
                measure(RUNS, [&small, &large].map(|it| pipec(command, it.path())))?;
            let time = whole.time.div_duration_f64(tenth.time);
            let memory = whole.peak_bytes as f64 / tenth.peak_bytes as f64;
            println!("{command} {:<18}{tenth}", format!("{} {unit}", size / 10));
            let title = format!("{size} {unit}");
            println!("{command} {title:<18}{whole}   {time:.1}× the time, {memory:.1}× the memory");
        }
    }
    Ok(())
}

/// Daily views, each of which reads the one before.
fn chain(folder: &Path, views: usize) -> io::Result<()> {
    let mut text = format!("source: raw {{ {FOLDERS} column: n {{ type: bigint }} }}\n");
    text += &view(0, "SELECT date(ts) AS day, sum(n) AS n FROM raw GROUP BY 1");
    for number in 1..views {
        text += &view(number, &format!("SELECT day, n + 1 AS n FROM v{}", number - 1));
    }
    fs::write(folder.join("main.pipe"), text + PROJECT)
}

/// One view that sums each column of one source.
fn wide(folder: &Path, columns: usize) -> io::Result<()> {
    let each = |write: fn(usize) -> String| (0..columns).map(write).collect::<String>();
    let declared = each(|n| format!("\n  column: c{n} {{ type: bigint }}"));
    let sums = each(|n| format!(",\n  sum(c{n}) AS total{n}"));
    let view = view(0, &format!("SELECT date(ts) AS day{sums}\nFROM raw GROUP BY 1"));
    fs::write(
        folder.join("main.pipe"),
        format!("source: raw {{ {FOLDERS}{declared} }}\n{view}{PROJECT}"),
    )
}

/// Views by the hour, each of whose first builds covers three years.
fn hourly(folder: &Path, views: usize) -> io::Result<()> {
    let source = format!("source: raw {{ {FOLDERS} }}\n").replace("2026-01-01", "2023-01-15");
    let sql = "SELECT date_trunc('hour', ts) AS day, count(*) AS n FROM raw GROUP BY 1";
    let views: String = (0..views).map(|number| view(number, sql)).collect();
    fs::write(folder.join("main.pipe"), source + &views + PROJECT)
}

/// Seeds that share the rows evenly, each of which a daily view joins.
fn seeds(folder: &Path, rows: usize) -> io::Result<()> {
    let csv: String = (0..rows / SEEDS).map(|n| format!("{n},name {n}\n")).collect();
    let mut text = format!("source: raw {{ {FOLDERS} column: n {{ type: bigint }} }}\n");
    for number in 0..SEEDS {
        fs::write(folder.join(format!("s{number}.csv")), format!("n,name\n{csv}"))?;
        let columns = "column: n { type: bigint }  column: name { type: string }";
        text += &format!("seed: s{number} {{ file: \"s{number}.csv\"  {columns} }}\n");
        let sql = format!("SELECT date(ts) AS day, name FROM raw JOIN s{number} USING (n)");
        text += &view(number, &sql);
    }
    fs::write(folder.join("main.pipe"), text + PROJECT)
}

/// Tests of one daily view, each of which gives it ten rows.
fn unit_tests(folder: &Path, tests: usize) -> io::Result<()> {
    let mut text = format!("source: raw {{ {FOLDERS} column: n {{ type: bigint }} }}\n");
    text += &view(0, "SELECT date(ts) AS day, sum(n) AS n FROM raw GROUP BY 1");
    for n in 0..tests {
        let rows: String = (0..10).map(|hour| format!("\n2026-01-02 0{hour}:00:00,{n}")).collect();
        let given = format!("given: raw {{ csv: \"ts,n{rows}\" }}");
        let expect = format!("expect: {{ csv: \"day,n\n2026-01-02,{}\" }}", 10 * n);
        text += &format!("unit_test: t{n} {{ view: v0  {given}  {expect} }}\n");
    }
    fs::write(folder.join("main.pipe"), text + PROJECT)
}

fn view(number: usize, sql: &str) -> String {
    let increment = "increment_key: \"day\"  increment_offset: 3";
    format!("view: v{number} {{ derived_table: {{ {increment}\n  sql: {sql} ;;\n}} }}\n")
}
