//! Looking at a view's sources before it is planned. All views of a run share each look.
//!
//! `files` lists a source and logs how it has changed, and `rows` asks Athena which times its new
//! files hold. `iceberg` does both for an Iceberg table. What was seen and what was logged are saved as
//! one object, so no crash hides a change.

mod files;
mod iceberg;
mod report;
mod rows;

use std::sync::Arc;

use itertools::Itertools;

use super::Job;
use crate::checked::{Input, SourceId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Result, locked};
use crate::model::MisplacedRows;
use crate::plan::{Batch, Question, ViewPlan, WindowPlanner};
use crate::run::record::{fetch, store};
use crate::state::{Due, Progress, ViewState};
use crate::time::{Moment, Ranges, Stamp};
use crate::watch::{self, SourceRecord, UNDATED, Unwatchable};

/// How many of the latest folders are tried for a row, before all are read.
const LATEST_TRIED: usize = 3;

/// What this run knows of one source.
#[derive(Default)]
pub struct Watch {
    /// With its tag, once it has been looked at.
    seen: Option<(Arc<SourceRecord>, String)>,
    /// The folders that have been listed.
    listed: Ranges,
    unwatchable: Option<Unwatchable>,
}

/// What a view needs of a look, beyond what every look does.
#[derive(Debug, Clone)]
struct LookRequest {
    /// To be listed.
    folders: Ranges,
    /// The first folder that it reads.
    first: Option<Moment>,
    /// Whether the rows of that folder and all later ones are to be checked against the promises.
    checks_rows: bool,
}

/// The record after a look, and the folders that it listed.
type Looked = std::result::Result<(SourceRecord, Ranges), Unwatchable>;

impl Job<'_> {
    pub(super) fn look_at_sources(&self, state: &mut ViewState, due: &Due) -> Result<()> {
        let is_build = matches!(due, Due::FirstBuild | Due::Refresh(_)) || state.starts_earlier();
        let is_thorough = is_build || self.run.options.look_everywhere;
        for source in state.source_holes().map(|(source, _)| source).unique().collect_vec() {
            let declared = &self.run.project[source].declared;
            if declared.watch && !state.can_watch(source) {
                let why = "it has no `tracks` to tell the time of a new file's rows";
                self.note_unwatched(&format!("{}: `{}`", self.name(), declared.name.value), why);
            } else if declared.watch {
                let first = first_folder_read(state, source);
                let request = LookRequest {
                    folders: if is_thorough { Ranges::all() } else { Ranges::new() },
                    first,
                    checks_rows: is_build && first.is_some(),
                };
                state.watched.extend(self.look(source, &request)?.map(|it| (source, it)));
                if state.is_new_to(source) && !is_build {
                    self.run.session.observer.note(&format!(
                        "{}: `{}` is watched from now on; `pipec verify` finds any earlier change beyond `late`",
                        self.name(),
                        declared.name.value
                    ));
                }
            }
        }
        Ok(())
    }

    /// Lists the folders that `plan` reads, so that it rewrites no period whose files have gone.
    /// Returns whether the plan has to be made again.
    pub(super) fn look_at_reads(&self, state: &mut ViewState, plan: &ViewPlan) -> Result<bool> {
        let mut has_news = false;
        for (source, before) in state.watched.clone() {
            let holes = state.source_holes().filter(|(it, _)| *it == source);
            let read = holes.map(|(_, hole)| plan.scan(self.run.project, hole).folders);
            let folders =
                read.fold(Ranges::new(), |all, it| all.union(&it.unwrap_or_else(Ranges::all)));
            let after =
                self.look(source, &LookRequest { folders, first: None, checks_rows: false })?;
            has_news |= after.as_ref().is_none_or(|it| it.latest_stamp() != before.latest_stamp());
            state.watched.remove(&source);
            state.watched.extend(after.map(|it| (source, it)));
        }
        Ok(has_news)
    }

    /// A folder may hold files and no row, so the listing alone does not tell.
    pub(super) fn find_latest(&self, state: &mut ViewState) -> Result<()> {
        let holes = state.source_holes().filter(|(_, hole)| hole.reads_latest);
        for id in holes.map(|(source, _)| source).unique().collect_vec() {
            let source = &self.run.project[id];
            let files = state.watched.get(&id).and_then(|record| record.files());
            let Some(files) = files.filter(|_| !source.declared.has_injected_partition()) else {
                continue;
            };
            // With such a folder, no filter on the time finds the greatest name.
            if files.with_files().next() == Some(UNDATED) {
                continue;
            }
            self.register_folders([Input::Source(id)].into_iter())?;
            for folder in files.with_files().rev().take(LATEST_TRIED) {
                let asked = Question::AnyRowIn(id, source.folder_span(folder).into());
                // A dry run may have no table to ask.
                if self.run.options.dry_run || !self.worker.ask_shared(asked)?.is_empty() {
                    state.latest.insert(id, folder);
                    break;
                }
            }
        }
        Ok(())
    }

    /// Nothing, if the source cannot be watched.
    fn look(&self, id: SourceId, request: &LookRequest) -> Result<Option<Arc<SourceRecord>>> {
        let (source, session) = (&self.run.project[id], self.run.session);
        let mut watch = locked(&self.run.watches[id.0]);
        let is_enough = |(record, _): &(Arc<SourceRecord>, _)| {
            record.files().is_none_or(|it| self.has_seen_enough(source, it, &watch.listed, request))
        };
        if watch.unwatchable.is_none() && !watch.seen.as_ref().is_some_and(is_enough) {
            let url = session.places.watched(&watch::key(self.run.project, id));
            let (old, tag) = match &watch.seen {
                Some((record, tag)) => Some((SourceRecord::clone(record), tag.clone())),
                None => fetch(session.engine.files, &url)?,
            }
            .unzip();
            let listed = watch.seen.as_ref().map(|_| &watch.listed);
            let looked = match source.declared.is_iceberg {
                true => self.look_at_iceberg(id, old)?,
                false => self.look_at_files(id, old, listed, request)?,
            };
            match looked {
                Ok((record, listed)) => {
                    session.fence()?;
                    let tag = store(session.engine.files, &url, &record, tag.as_deref())?;
                    watch.seen = Some((Arc::new(record), tag));
                    watch.listed = watch.listed.union(&listed);
                }
                Err(why) => {
                    self.note_unwatched(&format!("`{}`", source.declared.name.value), &why.0);
                    watch.unwatchable = Some(why);
                }
            }
        }
        match (&watch.unwatchable, source.declared.misplaced_rows) {
            (None, _) => {}
            (Some(Unwatchable(why)), MisplacedRows::Include) => {
                let name = &source.declared.name;
                let message = format!("`{}` cannot be watched: {why}", name.value);
                let problem = Diagnostic::new(codes::CANNOT_WATCH, message);
                return Err(problem.at(name.span, "has `misplaced_rows: include`").into());
            }
            (Some(_), _) => return Ok(None),
        }
        let record = watch.seen.as_ref().map(|(record, _)| record.clone());
        let files = record.as_ref().and_then(|record| record.files());
        match files.and_then(|files| report::refusal(source, files)) {
            Some(refusal) => Err(refusal.into()),
            None => Ok(record),
        }
    }

    fn note_unwatched(&self, source: &str, why: &str) {
        let note = format!("{source} is not watched, and goes by the clock and `late`: {why}");
        self.run.session.observer.note(&note);
    }

    /// How far each reader of the source has read its logs.
    fn reader_positions(&self, source: SourceId) -> Vec<Stamp> {
        let (project, key) = (self.run.project, watch::key(self.run.project, source));
        let stamps = |it: &Progress| it.watched.get(&key).map(|it| [it.changes, it.losses]);
        let views = project.views.iter().filter(|it| !it.is_deferred);
        views.filter_map(|it| self.run.record.with_progress(&it.table, stamps)?).flatten().collect()
    }
}

/// Absent unless the view's periods read the source by its folders.
fn first_folder_read(state: &ViewState, source: SourceId) -> Option<Moment> {
    if state.source_holes().any(|(it, hole)| it == source && !hole.keys.is_empty()) {
        return Some(Moment::MIN);
    }
    let periods = WindowPlanner::new(state.project, state.view, state.now)?.periods();
    let holes = state.source_holes().filter(|(it, _)| *it == source);
    let read =
        holes.filter_map(|(_, it)| Batch::Periods(periods).scan(state.project, it).folders?.hull());
    read.map(|folders| folders.start).min()
}
