//! The real runner, on the engine in memory.

mod crashes;
mod declared;
mod edits;
mod keyed;
mod long_work;
mod restatements;
mod resuming;
mod scale;
mod scheduling;
mod upgrade;
mod walk;
mod watching;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use jiff::SignedDuration;

use super::gc::{self, Collected, GcOptions};
use super::status::{Status, status};
use super::{Observer, Outcome, Places, Report, Runner};
use crate::checked::{Checked, Input, ViewId};
use crate::diagnostic::Diagnostic;
use crate::engine::memory::{Fault, FaultKind, Lake, Memory, ModelRow, Write, full_rebuild};
use crate::model::TableName;
use crate::plan::steps::StepKind;
use crate::plan::{RunRequest, Selection};
use crate::state::{OnChange, Progress, RecordEntry, RunOptions, format};
use crate::testing::{compile, instant};
use crate::time::{Duration, Grain, Instant, InstantRange, Moment, Ranges};

const CHAIN: &str = r#"
project: p { database: d  location: "s3://lake/" }
source: events {
  location: "s3://raw/events/"
  column: at { type: timestamp }
  column: n { type: bigint }
  partition: dt { type: date  format: "yyyy-MM-dd"  start: "2023-12-01"  tracks: at  late: "1 day" }
}
view: a { derived_table: {
  sql: SELECT date(at) AS day, sum(n) AS n FROM events GROUP BY 1 ;;
  increment_key: day  start: "2024-01-01"
} }
view: b { derived_table: {
  sql: SELECT day, sum(n) OVER (ORDER BY day RANGE BETWEEN INTERVAL '6' DAY PRECEDING AND CURRENT ROW) AS n FROM a ;;
  increment_key: day  start: "2024-01-01"  interval_trigger: "3 days"
} }
view: c { derived_table: { sql: SELECT day, n FROM b ;;  increment_key: day  start: "2024-01-01" } }"#;

const EVENTS: &str = "s3://raw/events/";

/// Noon on a day of January 2024, or as far before or after it.
fn noon(day: i64) -> Instant {
    instant("2023-12-31T12:00").plus_micros(day * Duration::DAY.micros)
}

fn day_of(time: Moment) -> i64 {
    Grain::Day.between(noon(0).on_utc(), time)
}

/// A row of one day, in the folder of that or another.
fn event(day: i64, folder: i64, total: i64) -> ModelRow {
    let partition = vec![Grain::Day.floor(noon(folder).on_utc()).to_string()];
    ModelRow { time: Some(noon(day).on_utc()), partition, total, recipe: 0 }
}

/// `2-3,9-9`.
fn days(window: &Ranges) -> String {
    window.iter().map(|range| format!("{}-{}", day_of(range.start), day_of(range.last()))).join(",")
}

/// The flags of one `pipec run`, and what goes wrong in it.
#[derive(Debug, Clone, Default)]
struct Call {
    at: i64,
    select: Vec<&'static str>,
    /// The first day and the last.
    backfill: Option<(i64, i64)>,
    force: bool,
    on_change: OnChange,
    skip_expired: bool,
    accept_gone: bool,
    take_over: bool,
    max_scan: Option<u64>,
    dry_run: bool,
    /// In seconds.
    stop_after: Option<i64>,
    /// 0 stands for 1.
    jobs: usize,
    fault: Option<Fault>,
}

fn at(day: i64) -> Call {
    Call { at: day, ..Call::default() }
}

impl Call {
    fn selecting(self, view: &'static str) -> Call {
        Call { select: vec![view], ..self }
    }

    fn forced(self) -> Call {
        Call { force: true, ..self }
    }

    fn backfilling(self, first: i64, last: i64) -> Call {
        Call { backfill: Some((first, last)), ..self }
    }

    fn refreshing(self) -> Call {
        Call { on_change: OnChange::FullRefresh, ..self }
    }

    fn keeping_history(self) -> Call {
        Call { on_change: OnChange::KeepHistory, ..self }
    }

    fn accepting_gone(self) -> Call {
        Call { accept_gone: true, ..self }
    }

    fn skipping_expired(self) -> Call {
        Call { skip_expired: true, ..self }
    }
}

/// A project and its lake.
#[derive(Clone)]
struct Site {
    text: String,
    project: Arc<Checked>,
    lake: Lake,
    /// The day on which the next run is made.
    today: i64,
    runs: i64,
    /// Every row that the source has ever had, with those whose files have expired.
    events: Vec<ModelRow>,
    /// Those of the last run.
    writes: Vec<Write>,
    queries: u64,
    /// Those, and the calls to the catalog.
    requests: usize,
    /// The notes, the warnings, and the messages and help of failures.
    said: Vec<String>,
}

impl Site {
    fn new(text: &str) -> Site {
        let (lake, events, writes, said) = Default::default();
        let project = Arc::new(compile(text));
        Site {
            text: text.into(),
            project,
            lake,
            today: 0,
            runs: 0,
            events,
            writes,
            queries: 0,
            requests: 0,
            said,
        }
    }

    /// Its source is not watched.
    fn by_clock(text: &str) -> Site {
        Site::new(&text.replace("source: events {", "source: events { watch: no"))
    }

    #[track_caller]
    fn edit(&mut self, from: &str, to: &str) {
        assert!(self.text.contains(from), "no `{from}` in {}", self.text);
        self.rewrite(self.text.replace(from, to));
    }

    #[track_caller]
    fn rewrite(&mut self, text: String) {
        (self.project, self.text) = (Arc::new(compile(&text)), text);
    }

    fn add_event(&mut self, day: i64) {
        let row = event(day, day, 1_000 + self.events.len() as i64);
        self.lake.put_rows(&self.folder(day), vec![row.clone()]);
        self.events.push(row);
    }

    /// That of the first source, for this day.
    fn folder(&self, day: i64) -> String {
        let root = &self.project.sources[0].declared.files.as_ref().unwrap().location.value;
        format!("{root}dt={}/", Grain::Day.floor(noon(day).on_utc()))
    }

    /// What each selected view did: `2-3` for the days that it wrote. At least a minute has
    /// passed since the last run, in which a dead runner's lock expires.
    fn run(&mut self, call: Call) -> Vec<String> {
        self.runs += 1;
        self.lake.now = noon(self.today).max(self.lake.now.plus(Duration::MINUTE));
        let (project, options, runner) = (&self.project, self.options(&call), self.runner());
        let (memory, heard) = (
            Memory::new(std::mem::take(&mut self.lake), project.clone(), call.fault),
            Heard::default(),
        );
        let reports = super::run(memory.engine(), project, &options, &runner, &heard);
        self.requests = memory.requests();
        (self.lake, self.writes) = memory.finish();
        self.said.extend(heard.0.into_inner().unwrap());
        self.queries = reports.iter().flatten().map(|report| report.cost.queries).sum();
        match reports {
            Ok(reports) => reports.iter().filter_map(|report| self.describe(report)).collect(),
            Err(error) => vec![error.problem.code.name.into()],
        }
    }

    /// On the day of its cut-off, unless that has passed.
    fn live(&mut self, call: Call) -> Vec<String> {
        self.today = self.today.max(call.at);
        self.run(call)
    }

    /// The process dies once step number `nth` of this kind has taken effect.
    #[track_caller]
    fn die_after(&mut self, kind: StepKind, nth: usize, call: Call) {
        self.today = self.today.max(call.at);
        let fault = Fault {
            after: self.position_of(kind, nth, &call),
            kind: FaultKind::Kills,
            lands: true,
        };
        self.run(Call { fault: Some(fault), ..call });
    }

    /// How many writes would come before step number `nth` of this kind.
    #[track_caller]
    fn position_of(&self, kind: StepKind, nth: usize, call: &Call) -> usize {
        let mut trial = self.clone();
        trial.run(call.clone());
        let mut steps = trial.writes.iter().positions(|it| it.kind() == Some(kind));
        steps.nth(nth).expect("the run has such a step")
    }

    fn options(&self, call: &Call) -> RunOptions {
        let patterns = call.select.iter().map(ToString::to_string).collect_vec();
        let mut selection = Selection::parse(&self.project, &patterns).unwrap();
        if call.on_change == OnChange::FullRefresh {
            selection = selection.refreshed_with(&self.project);
        }
        let request = RunRequest {
            cutoff: noon(call.at),
            last_run: None,
            backfill: call.backfill.map(|(first, last)| InstantRange {
                start: noon(first),
                end: noon(last).plus_micros(1),
            }),
            selection,
        };
        let Call {
            force, on_change, skip_expired, accept_gone, take_over, max_scan, dry_run, ..
        } = *call;
        RunOptions {
            force,
            on_change,
            skip_expired,
            accept_gone,
            take_over,
            max_scan,
            dry_run,
            deadline: call.stop_after.map(|it| self.lake.now.plus_micros(it * 1_000_000)),
            ..RunOptions::new(request, call.jobs.max(1), "pipec run shop".into())
        }
    }

    fn describe(&mut self, report: &Report) -> Option<String> {
        Some(match &report.outcome {
            Outcome::Failed(error) => {
                let Diagnostic { code, message, help, .. } = &*error.problem;
                self.said.push(format!("{message}\n{}", help.as_deref().unwrap_or_default()));
                code.name.into()
            }
            _ if matches!(report.subject, Input::Source(_)) => return None,
            Outcome::Written { plan, .. } if self.project[plan.view].merge().is_some() => {
                if plan.new_rows.is_some() { "new keys" } else { "all keys" }.into()
            }
            Outcome::Written { plan, .. } => days(&plan.window),
            Outcome::NotDue => "idle".into(),
            Outcome::Unchanged => "unchanged".into(),
            Outcome::Defined => "defined".into(),
            Outcome::Waiting(_) => "waits".into(),
            Outcome::Postponed(_) => "postponed".into(),
            Outcome::NotStarted => "not started".into(),
        })
    }

    /// `gc --delete --older-than 0`.
    fn gc(&mut self) -> Vec<Collected> {
        let memory = Memory::new(std::mem::take(&mut self.lake), self.project.clone(), None);
        let options = GcOptions {
            selection: &Selection::parse(&self.project, &[]).unwrap(),
            older_than: Duration::ZERO,
            purges: false,
            deleting_as: Some(&self.runner()),
            jobs: 1,
        };
        let found = gc::collect(memory.engine(), &self.project, &options, &Heard::default());
        self.lake = memory.finish().0;
        found.unwrap().into_iter().map(|(_, collected)| collected.unwrap()).collect()
    }

    fn runner(&self) -> Runner {
        Runner {
            run_id: format!("r{}", self.runs),
            name: "a test".into(),
            lock_ttl: SignedDuration::from_secs(30),
        }
    }

    fn status(&self) -> Status {
        let memory = Memory::new(self.lake.clone(), self.project.clone(), None);
        status(memory.engine(), &self.project, &self.options(&at(self.today))).unwrap()
    }

    fn progress(&self, name: &str) -> Progress {
        let url = Places::of(&self.project)
            .unwrap()
            .entry(&TableName::resolved(name, &self.project.settings.database));
        match format::decode(&url, self.lake.text(&url).unwrap().as_bytes()).unwrap() {
            RecordEntry::Table(progress) => *progress,
            other => panic!("{other:?}"),
        }
    }

    fn stored_views(&self) -> impl Iterator<Item = ViewId> {
        self.project.view_ids().filter(|&view| self.project[view].stored().is_some())
    }

    /// What readers see now, of each table that exists.
    fn tables(&self) -> BTreeMap<TableName, Vec<ModelRow>> {
        let names = self.stored_views().map(|view| &self.project[view].table);
        names.filter_map(|name| Some((name.clone(), self.lake.rows(name).ok()?))).collect()
    }

    fn full_rebuild(&self, view: ViewId) -> Vec<ModelRow> {
        full_rebuild(&self.project, view, noon(self.today), &|_| self.events.clone())
    }

    #[track_caller]
    fn assert_right(&self, context: &str) {
        for view in self.stored_views() {
            let name = &self.project[view].table;
            assert_eq!(self.lake.rows(name).unwrap(), self.full_rebuild(view), "{name}, {context}");
        }
    }

    #[track_caller]
    fn assert_said(&self, text: &str) {
        assert!(self.said.last().is_some_and(|last| last.contains(text)), "{:?}", self.said);
    }
}

#[derive(Default)]
struct Heard(Mutex<Vec<String>>);

impl Observer for Heard {
    fn note(&self, text: &str) {
        self.0.lock().unwrap().push(text.into());
    }

    fn warn(&self, warning: &Diagnostic) {
        let Diagnostic { code, message, help, .. } = warning;
        self.note(&format!("{}: {message}\n{}", code.name, help.as_deref().unwrap_or_default()));
    }
}
