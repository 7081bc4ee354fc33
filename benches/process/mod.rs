//! The time and peak memory of whole processes.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Makes a command that writes only to the folder that it is given.
pub type Job<'a> = Box<dyn Fn(&Path) -> Command + 'a>;

#[derive(Clone, Copy)]
pub struct Cost {
    pub time: Duration,
    pub peak_bytes: u64,
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:>9.1?}{:>6} MiB", self.time, self.peak_bytes >> 20)
    }
}

pub fn pipec<'a>(command: &'a str, project: &'a Path) -> Job<'a> {
    Box::new(move |out| {
        let mut pipec = Command::new(env!("CARGO_BIN_EXE_pipec"));
        pipec.arg(command).arg(project);
        if command != "check" {
            pipec.args(["--at", "2026-01-15", "--out"]).arg(out);
        }
        pipec
    })
}

/// Each job's run with the median time. The jobs take turns, so that a slow minute slows them all,
/// and each run writes to a fresh folder, so that none finds a cache.
pub fn measure<const N: usize>(runs: usize, jobs: [Job; N]) -> Result<[Cost; N]> {
    let out = tempfile::tempdir()?;
    let mut costs = [const { Vec::new() }; N];
    for run in 0..runs {
        for (number, job) in jobs.iter().enumerate() {
            costs[number].push(cost_of(job(&out.path().join(format!("{number}-{run}"))))?);
        }
    }
    Ok(costs.map(|mut costs| {
        costs.sort_by_key(|cost| cost.time);
        costs[runs / 2]
    }))
}

fn cost_of(mut command: Command) -> Result<Cost> {
    let start = Instant::now();
    let ended = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?.wait4()?;
    assert!(ended.status.success(), "{command:?}");
    Ok(Cost { time: start.elapsed(), peak_bytes: ended.rusage.maxrss })
}
