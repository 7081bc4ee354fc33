//! The time and peak memory of a whole `pipec` process.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const RUNS: usize = 7;

pub struct Cost {
    pub time: Duration,
    pub peak_bytes: u64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:>9.1?}{:>6} MiB", self.time, self.peak_bytes >> 20)
    }
}

/// The run with the median time. What each writes goes to a fresh folder.
pub fn measure(command: &str, project: &Path) -> Result<Cost> {
    let (out, mut costs) = (tempfile::tempdir()?, Vec::new());
    for run in 0..RUNS {
        let mut pipec = Command::new(env!("CARGO_BIN_EXE_pipec"));
        pipec.arg(command).arg(project).stdout(Stdio::null()).stderr(Stdio::null());
        if command != "check" {
            pipec.args(["--at", "2026-01-15", "--out"]).arg(out.path().join(run.to_string()));
        }
        let start = Instant::now();
        let ended = pipec.spawn()?.wait4()?;
        assert!(ended.status.success(), "{pipec:?}");
        costs.push(Cost { time: start.elapsed(), peak_bytes: ended.rusage.maxrss });
    }
    costs.sort_by_key(|cost| cost.time);
    Ok(costs.swap_remove(RUNS / 2))
}
