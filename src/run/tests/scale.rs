//! A source of millions of files in three years of hourly folders, which are made up as they are listed.

use std::sync::atomic::{AtomicU64, Ordering};

use super::{CHAIN, EVENTS, Heard, Site, at, noon};
use crate::engine::memory::Memory;
use crate::engine::{Engine, ListedFile, Object, ObjectStore, Result};
use crate::run::{Outcome, Runner};
use crate::time::{Duration, Grain, Instant, Interval, Moment, TimeFormat};

const YEARS: i64 = 3 * 365;

struct Bucket<'a> {
    rest: &'a Memory,
    now: Instant,
    files_per_hour: u64,
    /// Whose first file has been written again.
    corrected: Option<Moment>,
    calls: AtomicU64,
}

impl ObjectStore for Bucket<'_> {
    fn each_file(&self, prefix: &str, take: &mut dyn FnMut(ListedFile)) -> Result<()> {
        let Some(below) = prefix.strip_prefix(EVENTS) else {
            return self.rest.each_file(prefix, take);
        };
        let day = below.get(3..13).and_then(Moment::from_cell);
        let all = Interval::new(Grain::Day.floor(noon(-YEARS).on_utc()), self.now.on_utc());
        let (format, mut count) = (TimeFormat::java("yyyy-MM-dd-HH").unwrap(), 0);
        for hour in Grain::HOUR.periods(day.map_or(all, |it| Grain::Day.period(it).intersect(all)))
        {
            let folder = format!("dt={}/", format.format(hour));
            let (folder, written) = (&folder[below.len()..], Instant::from_utc(hour).timestamp());
            for file in 0..self.files_per_hour {
                let tag =
                    if file == 0 && self.corrected == Some(hour) { "new" } else { "old" }.into();
                take(ListedFile {
                    path: format!("{folder}{file}.gz"),
                    bytes: 1 << 20,
                    written,
                    tag,
                    is_archived: false,
                });
            }
            count += self.files_per_hour;
        }
        self.calls.fetch_add(count / 1_000 + 1, Ordering::Relaxed);
        Ok(())
    }

    fn get(&self, url: &str) -> Result<Option<Object>> {
        self.rest.get(url)
    }

    fn put_if(&self, url: &str, body: &[u8], replacing: Option<&str>) -> Result<Option<String>> {
        self.rest.put_if(url, body, replacing)
    }

    fn folders(&self, folder: &str) -> Result<Vec<String>> {
        self.rest.folders(folder)
    }

    fn delete(&self, folder: &str, paths: &[&str], fence: &dyn Fn() -> Result<()>) -> Result<()> {
        self.rest.delete(folder, paths, fence)
    }
}

/// Runs `a` an hour on. Returns its listing calls, and the start of what it wrote.
fn run(site: &mut Site, files_per_hour: u64, corrected: Option<Moment>) -> (u64, Moment) {
    site.lake.now = site.lake.now.plus(Duration::HOUR);
    site.runs += 1;
    let (now, mut options) = (site.lake.now, site.options(&at(0).selecting("a")));
    options.request.cutoff = now;
    let memory = Memory::new(std::mem::take(&mut site.lake), site.project.clone(), None);
    let files = Bucket { rest: &memory, now, files_per_hour, corrected, calls: 0.into() };
    let lock_ttl = jiff::SignedDuration::from_secs(30);
    let runner = Runner { run_id: format!("r{}", site.runs), name: "a test".into(), lock_ttl };
    let engine = Engine { files: &files, ..memory.engine() };
    let reports = crate::run::run(engine, &site.project, &options, &runner, &Heard::default());
    let calls = files.calls.into_inner();
    site.lake = memory.finish().0;
    match reports.unwrap().pop().unwrap().outcome {
        Outcome::Written { plan, .. } => (calls, plan.window.hull().unwrap().start),
        other => panic!("{other:?}"),
    }
}

/// Returns the most calls of an everyday run, and the size of the record after each.
fn runs(files_per_hour: u64, count: usize) -> (u64, Vec<usize>) {
    let text =
        CHAIN.replace("\"yyyy-MM-dd\"", "\"yyyy-MM-dd-HH\"").replace("2023-12-01", "2020-12-31");
    let mut site = Site::new(&text.replace("2024-01-01", "2021-01-01"));
    site.lake.now = noon(1);
    run(&mut site, files_per_hour, None);
    // Linux then counts the peak of memory from here, and not from the first build.
    drop(std::fs::write("/proc/self/clear_refs", "5"));
    let corrected = Grain::HOUR.floor(noon(-YEARS + 20).on_utc());
    let (mut most, mut sizes, mut earliest) = (0, Vec::new(), Moment::MAX);
    for _ in 0..count {
        let (calls, start) = run(&mut site, files_per_hour, Some(corrected));
        (most, earliest) = (most.max(calls), earliest.min(start));
        sizes.push(site.lake.text("s3://lake/d/_pipec/watch/d.events.json").unwrap().len());
    }
    assert!(earliest <= corrected, "the correction of an old folder was not seen");
    (most, sizes)
}

#[test]
fn a_large_source_is_gone_through_a_share_at_a_time() {
    let (calls, _) = runs(5, 2);
    assert!(calls <= 110, "{calls}");
}

/// `cargo test --lib ten_million -- --ignored --nocapture`, alone, since it measures the process.
#[test]
#[ignore = "lists ten million files"]
fn ten_million_files_take_few_calls_and_little_memory() {
    let (calls, sizes) = runs(381, 30);
    let process = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = process.lines().find_map(|it| it.strip_prefix("VmHWM:")?.split_whitespace().next());
    let mebibytes = peak.unwrap().parse::<u64>().unwrap() / 1_024;
    println!("{calls} calls, {mebibytes} MiB, a record of {sizes:?} bytes");
    assert!(calls <= 200 && mebibytes < 100 && sizes[29] < 5_000_000);
    // Once its log is full, it grows only by one line for each new folder.
    assert!(sizes[29] - sizes[19] <= 10 * 120);
}
