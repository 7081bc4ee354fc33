//! An upper estimate of the bytes that a run scans, from the sizes of the files that it may read.

use super::Job;
use crate::checked::{Checked, Input, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Engine, Error, Result, locked};
use crate::model::{MisplacedRows, StorageKind};
use crate::plan::{RunKind, Scan, ViewPlan};
use crate::run::{Observer, Outcome, Report, Runner};
use crate::state::{RunOptions, ViewState};
use crate::time::{Grain, Interval, Moment, Ranges};
use crate::watch::Tracking;

/// Plans the whole run without writing, and fails if it may scan more than `limit`.
pub fn refuse_above(
    limit: u64,
    engine: Engine,
    project: &Checked,
    options: &RunOptions,
    runner: &Runner,
) -> Result<()> {
    let options = RunOptions { dry_run: true, deadline: None, ..options.clone() };
    check_scan(limit, project, &super::run(engine, project, &options, runner, &Silent)?)
}

/// `reports` are those of a dry run.
pub fn check_scan(limit: u64, project: &Checked, reports: &[Report]) -> Result<()> {
    let (mut total, mut largest) = (0, None);
    for report in reports {
        total += report.cost.scanned_bytes;
        let plan = match &report.outcome {
            Outcome::Written { plan, .. } => plan,
            // The real run might get further, and nothing says what that would scan.
            Outcome::Failed(error) => return Err(error.clone()),
            _ => continue,
        };
        let name = &project[plan.view].name;
        let Some(bytes) = plan.most_bytes else {
            let message = format!("`--max-scan` cannot tell how much `{}` would scan", name.value);
            let problem = Diagnostic::new(codes::SCAN_LIMIT, message);
            return Err(problem.at(name.span, "reads a source that is not watched").into());
        };
        (total, largest) = (total.saturating_add(bytes), largest.max(Some((bytes, plan.view))));
    }
    let Some((most, view)) = largest.filter(|_| total > limit) else { return Ok(()) };
    let [total, limit, most] =
        [total, limit, most].map(bytesize::ByteSize).map(|it| it.display().si());
    let message = format!("the run may scan {total}, and `--max-scan` allows {limit}");
    let problem = Diagnostic::new(codes::SCAN_LIMIT, message)
        .at(project[view].name.span, format!("may scan {most}"));
    Err(Error::from(problem).help("`--dry-run` shows what each view would read, and why"))
}

struct Silent;

impl Observer for Silent {
    fn note(&self, _text: &str) {}
    fn warn(&self, _warning: &Diagnostic) {}
}

/// The size of each file of a view's table, and the day of its partition if its path says.
type TableFiles = Vec<(Option<Moment>, u64)>;

impl Job<'_> {
    /// Absent if it reads a source that is not watched.
    pub(super) fn estimate(&self, state: &ViewState, plan: &ViewPlan) -> Result<Option<u64>> {
        let (project, batches) = (self.run.project, plan.batches.len());
        let of_query = project[plan.view].query.holes.iter().map(|hole| {
            (
                hole.input,
                plan.batches.iter().map(|&it| plan.reads(it).scan(project, hole)).collect(),
            )
        });
        let of_keys = project[plan.view].query.holes.iter().filter_map(|hole| {
            Some((
                hole.input,
                vec![plan.new_rows.as_ref()?.of(project, hole)?.clone(); hole.keys.len()],
            ))
        });
        let audited = state.stored.audits.iter().flat_map(|audit| {
            let own = audit.query.reads_own_table().then_some(Input::View(plan.view));
            audit.query.tables().chain(own)
        });
        let of_audits = audited.map(|input| (input, vec![Scan::everything(); batches]));
        let copies = plan.batches.iter().filter_map(|it| it.history(&project[plan.view]));
        // Its guard reads the source too, and so does a count of its rows.
        let of_history =
            copies.flat_map(|it| it.query.inputs()).map(|it| (it, vec![Scan::everything(); 3]));
        let mut total = Some(self.unchecked_bytes(state, plan));
        for (input, scans) in of_query.chain(of_keys).chain(of_audits).chain(of_history) {
            let bytes = self.bytes_in(state, input, &scans)?;
            total = total.zip(bytes).map(|(total, bytes)| total.saturating_add(bytes));
        }
        if state.stored.storage.kind == StorageKind::Iceberg {
            // A MERGE reads the rows that it replaces, and so does the compaction after it.
            let replaced = bytes_during(&self.table_files(plan.view)?, &plan.rewritten(project));
            let passes = 2 + u64::from(project[plan.view].tracked_column().is_some());
            total = total.map(|total| total.saturating_add(passes * replaced));
        }
        locked(&self.run.estimates).insert(plan.view, total);
        Ok(total)
    }

    fn bytes_in(&self, state: &ViewState, input: Input, scans: &[Scan]) -> Result<Option<u64>> {
        Ok(match input {
            Input::Source(id) => scans
                .iter()
                .map(|scan| {
                    let folders = scan.folders.clone().unwrap_or_else(Ranges::all);
                    state.watched.get(&id)?.bytes_in(&self.run.project[id], &folders)
                })
                .sum(),
            Input::View(view) => {
                let files = self.table_files(view)?;
                // What this run has yet to write is taken to be no larger than what that reads.
                let unwritten = locked(&self.run.estimates).get(&view).copied().unwrap_or(Some(0));
                unwritten.map(|it| {
                    it + scans.iter().map(|it| bytes_during(&files, &it.time)).sum::<u64>()
                })
            }
        })
    }

    /// A build first checks the rows of the folders that it reads against the source's promises.
    fn unchecked_bytes(&self, state: &ViewState, plan: &ViewPlan) -> u64 {
        let is_build = matches!(plan.kind, RunKind::FirstBuild | RunKind::FullRefresh);
        let unchecked = state.source_holes().filter_map(|(id, hole)| {
            let (source, record) = (&self.run.project[id], state.watched.get(&id)?);
            let first = match source.declared.misplaced_rows {
                MisplacedRows::Include => Moment::MIN,
                _ => plan.scan(self.run.project, hole).folders.filter(|_| is_build)?.hull()?.start,
            };
            let folders = Interval::new(first, record.files()?.checked_from);
            Tracking::of(source).and(record.bytes_in(source, &folders.into()))
        });
        unchecked.sum()
    }

    /// The files of a view's table, with those that have been superseded.
    fn table_files(&self, view: ViewId) -> Result<TableFiles> {
        let (engine, mut files) = (self.run.session.engine, Vec::new());
        let Some(stored) = self.run.project[view].stored() else { return Ok(files) };
        engine.files.each_file(&stored.storage.location, &mut |file| {
            let day = file
                .path
                .split_once('=')
                .and_then(|(_, value)| Moment::from_cell(value.get(..10)?));
            files.push((day, file.bytes));
        })?;
        Ok(files)
    }
}

fn bytes_during(files: &TableFiles, time: &Ranges) -> u64 {
    let days = Grain::Day.cover_all(time);
    files
        .iter()
        .filter(|(day, _)| day.is_none_or(|it| days.contains(it)))
        .map(|(_, bytes)| bytes)
        .sum()
}
