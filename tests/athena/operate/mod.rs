//! `run`, `status`, `verify` and `gc`, through the real binary and the AWS SDK.

mod audits;
mod billing;
mod catalog;
mod changes;
mod copied;
mod crashes;
mod doctor;
mod erasing;
mod iceberg;
mod keyed;
mod lock;
mod misplaced;
mod publishing;
mod runs;
mod targets;
mod upkeep;
mod walk;
mod watching;
mod whole;

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use itertools::Itertools;
use serde_json::Value;

use crate::harness::{Lake, rig};
use crate::support::{Outcome, Project};

const EVENTS: &str = r#"
source: events {
  location: "$S3/events/"
  format: csv
  column: at { type: timestamp }
  column: kind { type: string }
  column: n { type: bigint }
  partition: dt {
    type: date  format: "yyyy-MM-dd"  start: "2023-12-31"  end: "2024-01-31"
    tracks: at  late: "1 day"
  }
}"#;

const DAILY: &str = "SELECT date(at) AS day, kind, sum(n) AS n FROM events GROUP BY 1, 2";

/// Where the record and the views' folders lie in a lake.
const ROOT: &str = "lake/$DB";

fn is_full_sweep() -> bool {
    std::env::var_os("PIPEC_FULL_SWEEP").is_some()
}

/// A view by day from 1 January. `more` are further keys of its `derived_table`.
fn view(name: &str, sql: &str, more: &str) -> String {
    format!(
        "\nview: {name} {{\n  derived_table: {{\n    sql: {sql} ;;\n    \
         increment_key: day  start: \"2024-01-01\"  {more}\n  }}\n}}"
    )
}

/// A `retention` that today reaches back to noon before a day of January.
fn retention_from(day: u32) -> String {
    let midnight: jiff::Timestamp = format!("2024-01-{day:02}T00:00Z").parse().unwrap();
    format!(
        "retention: \"{} hours\"",
        jiff::Timestamp::now().duration_since(midnight).as_hours() + 12
    )
}

/// A project in a lake of its own.
struct Site {
    lake: Lake,
    project: Project,
}

impl Site {
    /// With the source `events`, and two kinds of them on each of the first three days.
    fn new(views: &str) -> Site {
        Site::with("", &format!("{EVENTS}{views}"))
    }

    fn with(settings: &str, blocks: &str) -> Site {
        let lake = Lake::new();
        let site = Site { project: lake.project_with(settings, blocks), lake };
        (1..=3).for_each(|day| site.put_day(day, day));
        site
    }

    /// Replaces the events of a day in January.
    fn put_day(&self, day: u32, n: u32) {
        let date = format!("2024-01-{day:02}");
        let rows = format!("{date} 00:00:00,a,{n}\n{date} 23:59:59.999,b,{}\n", n * 10);
        self.lake.put(&format!("events/dt={date}/events.csv"), rows);
    }

    #[track_caller]
    fn edit(&self, from: &str, to: &str) {
        let text = self.project.read("main.pipe");
        assert!(text.contains(from), "no `{from}` in\n{text}");
        self.project.write("main.pipe", text.replace(from, to));
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = self.project.command();
        command.envs(rig::environment()).env("AWS_ACCESS_KEY_ID", &self.lake.database);
        command.args(arguments.split_whitespace());
        command
    }

    fn pipec(&self, arguments: &str) -> Outcome {
        let words = arguments.split_whitespace().tuple_windows();
        let mut flags = words
            .filter(|(flag, _)| matches!(*flag, "--set" | "--target"))
            .map(|(flag, it)| format!("{flag} {it} "))
            .join("");
        flags += if arguments.starts_with("doctor") { "--doctor" } else { "" };
        self.lake.within_policy(&self.project, &flags, || Outcome::of(&mut self.command(arguments)))
    }

    /// `pipec run` at noon on a day of January.
    fn run(&self, day: u32, flags: &str) -> Outcome {
        self.pipec(&format!("run --at 2024-01-{day:02}T12:00 {flags}"))
    }

    /// A run on 3 January, whose lock soon expires if it dies.
    fn spawn_briefly_locked(&self) -> Running {
        Running::of(self.command("run --at 2024-01-03T12:00").args(["--lock-ttl", "3 seconds"]))
    }

    /// Runs as soon as a dead runner's lock has expired.
    fn run_when_free(&self, day: u32) -> Outcome {
        eventually(|| Some(self.run(day, "")).filter(|it| !it.stderr.contains("lock-held")))
    }

    /// The statements that `work` starts.
    fn statements_of(&self, work: impl FnOnce()) -> Vec<String> {
        let before = self.lake.history().len();
        work();
        self.lake.history().into_iter().skip(before).map(|execution| execution.sql).collect()
    }

    fn lock(&self) -> Value {
        let key = format!("{ROOT}/_pipec/lock.json");
        let stored = self.lake.list(&key).pop().map(|_| self.lake.get(&key));
        stored.map_or(Value::Null, |json| serde_json::from_slice(&json).unwrap())
    }
}

/// A runner that does not outlive its test.
struct Running(Option<Child>);

impl Running {
    fn of(command: &mut Command) -> Running {
        Running(Some(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()))
    }

    fn id(&self) -> u32 {
        self.0.as_ref().unwrap().id()
    }

    fn signal(&self, name: &str) {
        let kill = Command::new("sh").arg("-c").arg(format!("kill -{name} {}", self.id())).status();
        assert!(kill.unwrap().success());
    }

    fn outcome(mut self) -> Outcome {
        let output = self.0.take().unwrap().wait_with_output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Outcome { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            child.kill().and_then(|()| child.wait()).unwrap();
        }
    }
}

#[track_caller]
fn eventually<T>(mut look: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(180);
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(100));
    }
}

/// For each view in a run's JSON: `name status`, and the days of the month that it rewrote.
fn summary(outcome: &Outcome) -> Vec<String> {
    let line = |view: &Value| {
        let day = |time: &Value| time.as_str().map_or("", |time| &time[8..10]).to_owned();
        let ranges = view["rewrites"].as_array().unwrap().iter();
        let days = ranges.map(|range| format!(" {}..{}", day(&range["from"]), day(&range["to"])));
        format!(
            "{} {}{}",
            view["name"].as_str().unwrap(),
            view["status"].as_str().unwrap(),
            days.collect::<String>()
        )
    };
    outcome.json()["views"].as_array().unwrap().iter().map(line).collect()
}
