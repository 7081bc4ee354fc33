//! `pipec run`: one job for each source and view, in dependency order.
//!
//! `subjects` chooses them and `order` schedules them. A source or a plain view is `define`d, and a
//! stored view goes through `table`, whose steps `docs/internals/run.md` lists.

mod audit;
mod batches;
mod define;
mod estimate;
mod export;
mod folders;
mod history;
mod inputs;
mod inspect;
mod keyed;
mod moved;
mod order;
mod owed;
mod partitions;
mod refresh;
mod subjects;
mod table;
mod versions;
mod watch;
mod write;

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, OnceLock};

pub(super) use define::view_digest;
pub use estimate::check_scan;

use self::subjects::{involved, readers, subjects};
use super::record::Record;
use super::session::{Session, Worker};
use super::{Observer, Outcome, Report, Runner};
use crate::checked::{Checked, Input, Materialisation, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Engine, Error, Result, Workgroup};
use crate::model::{Staging, StorageKind, TableName};
use crate::plan::steps::{self, SourceFolder, Step, TableStep};
use crate::plan::{Batch, Selection, TableLayout};
use crate::state::{OnChange, Progress, RecordEntry, RunOptions, ViewState};

/// Reports on each selected view, and on the sources that those read.
pub fn run(
    engine: Engine,
    project: &Checked,
    options: &RunOptions,
    runner: &Runner,
    observer: &dyn Observer,
) -> Result<Vec<Report>> {
    if let Some(limit) = options.max_scan.filter(|_| !options.dry_run) {
        estimate::refuse_above(limit, engine, project, options, runner)?;
    }
    let holder = (!options.dry_run).then_some(runner);
    Session::open(engine, project, holder, options.jobs, observer, |session| {
        refuse_enforced_location(project, &options.request.selection, &session.workgroup)?;
        let (subjects, readers) = (subjects(project, options), readers(project));
        let involved = involved(project, &options.request.selection, &subjects, &readers);
        let record = &Record::load(session.engine.files, session.places, project, involved)?;
        let run = Run {
            project,
            options,
            run_id: &runner.run_id,
            session,
            record,
            subjects,
            readers,
            databases: OnceLock::new(),
            missed_folders: project.sources.iter().map(|_| Mutex::default()).collect(),
            watches: project.sources.iter().map(|_| Mutex::default()).collect(),
            estimates: Mutex::default(),
            has_begun_a_build: AtomicBool::new(false),
        };
        if options.on_change == OnChange::FullRefresh {
            run.reclaim_plain_views()?;
            run.owe_refreshes(options.request.selection.with_excluded())?;
        }
        run.start_declared_refreshes()?;
        Ok(run.all())
    })
}

/// What every job of a run shares.
struct Run<'a> {
    project: &'a Checked,
    options: &'a RunOptions,
    run_id: &'a str,
    session: &'a Session<'a>,
    record: &'a Record<'a>,
    subjects: BTreeSet<Input>,
    /// By view: the stored views that read it.
    readers: Vec<Vec<ViewId>>,
    /// Created when the first table needs them.
    databases: OnceLock<Result<()>>,
    /// By source: the folders that MSCK passes over, listed when the first view needs them.
    missed_folders: Vec<Mutex<Option<Vec<SourceFolder>>>>,
    /// By source: what this run has seen of it.
    watches: Vec<Mutex<watch::Watch>>,
    /// In a dry run, the most bytes that each view would have scanned.
    estimates: Mutex<BTreeMap<ViewId, Option<u64>>>,
    /// Whether some job has begun a first build or a full refresh.
    has_begun_a_build: AtomicBool,
}

/// One source's or view's share of a run.
struct Job<'a> {
    run: &'a Run<'a>,
    worker: Worker<'a>,
    subject: Input,
}

impl Run<'_> {
    fn save(&self, subject: Input, entry: RecordEntry) -> Result<()> {
        self.session.fence()?;
        self.record.save(&self.project.entry_of(subject), entry)
    }

    /// As the record has it now. Absent for a plain view.
    fn state_of(&self, view: ViewId) -> Option<ViewState<'_>> {
        let Run { project, options, run_id, record, session, .. } = *self;
        let now = session.engine.timer.now();
        ViewState::of(project, view, options, run_id, now, |name| record.progress(name))
    }

    fn is_out_of_time(&self) -> bool {
        self.options.deadline.is_some_and(|deadline| deadline <= self.session.engine.timer.now())
    }
}

impl Job<'_> {
    fn bring_up_to_date(&self) -> Result<Outcome> {
        match self.subject {
            Input::Source(source) => self.define_source(source),
            Input::View(view) => match self.run.project[view].materialisation {
                Materialisation::Plain => self.define_view(view),
                Materialisation::Whole(_)
                | Materialisation::Incremental(..)
                | Materialisation::Keyed(..) => self.update_table(view),
            },
        }
    }

    fn carry_out(&self, steps: impl IntoIterator<Item = impl Borrow<Step>>) -> Result<()> {
        steps.into_iter().try_for_each(|step| {
            let step = step.borrow();
            if let Step::PointAtFolder(view, folder) = step {
                return self.carry_out(self.pointing_at(*view, folder)?);
            }
            let result = match step {
                Step::Table(view, TableStep::Audit { batch, audit }) => {
                    self.audit(step, *view, *audit, batch)
                }
                _ => self.worker.carry_out(step),
            };
            match result {
                Err(error) if step.kind().is_upkeep() && !error.ends_the_run() => {
                    self.survive_upkeep_failure(step, error)?
                }
                result => result?,
            }
            self.run.session.observer.stepped(self.subject, step);
            Ok(())
        })
    }

    /// The rows have been written, so a failure to tidy up does not fail the view.
    fn survive_upkeep_failure(&self, step: &Step, error: Error) -> Result<()> {
        // OPTIMIZE is reported to refuse some filters.
        if let Step::Table(view, TableStep::Compact(table, Batch::Periods(_))) = step {
            return self
                .carry_out([Step::Table(*view, TableStep::Compact(table.clone(), Batch::Whole))]);
        }
        let warning = Diagnostic { code: codes::UPKEEP_FAILED, ..error.diagnostic() };
        self.run
            .session
            .observer
            .warn(&warning.help("no row is affected; `pipec gc --delete` tries again"));
        Ok(())
    }

    fn name(&self) -> &str {
        self.run.project.name_of(self.subject)
    }

    fn entry(&self) -> TableName {
        self.run.project.entry_of(self.subject)
    }

    fn table_layout(&self, view: ViewId) -> TableLayout<'_> {
        TableLayout::of(&self.run.project[view]).expect("the view is stored")
    }

    fn save_progress(&self, progress: &Progress) -> Result<()> {
        self.run.save(self.subject, RecordEntry::Table(Box::new(progress.clone())))
    }

    /// A role that may not create a database can still work in one that exists.
    fn create_databases(&self) -> Result<()> {
        let catalog = self.run.session.engine.catalog;
        let exists = |step: &Step| matches!(step, Step::CreateDatabase { name, .. } if catalog.has_database(name));
        let create = || {
            self.carry_out(
                steps::create_databases(self.run.project).iter().filter(|it| !exists(it)),
            )
        };
        self.run.databases.get_or_init(create).clone()
    }
}

pub(super) fn refuse_enforced_location(
    project: &Checked,
    selection: &Selection,
    workgroup: &Workgroup,
) -> Result<()> {
    let mut tables = selection.views().filter_map(|view| project[view].stored());
    if workgroup.enforces_location
        && project.settings.staging == Staging::Ctas
        && (tables.any(|stored| stored.storage.kind == StorageKind::Hive)
            || project.exports.iter().any(|it| selection.contains(it.view)))
    {
        let message =
            "the workgroup enforces its output location, so CTAS cannot choose its folder";
        return Err(Error::new(codes::ENFORCED_LOCATION, message)
            .help("set `staging: insert` in the `project` block, or name another `workgroup`"));
    }
    Ok(())
}
