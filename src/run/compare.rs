//! Holds a project against its record, to choose the views that a command is about.

use itertools::Itertools;

use super::Places;
use super::job::view_digest;
use super::record::Record;
use crate::checked::{Checked, Input, ViewId};
use crate::engine::{ObjectStore, Result};
use crate::state::{Change, DdlState, Fingerprint, RecordEntry};

/// The views that the record does not have, or has with another definition.
pub fn changed_views(files: &dyn ObjectStore, project: &Checked) -> Result<Vec<ViewId>> {
    let is_changed = |id: ViewId, entry: Option<RecordEntry>| {
        Ok(match (project[id].stored(), entry) {
            (Some(stored), Some(RecordEntry::Table(progress))) => {
                let now = Fingerprint::of(project, &project[id], stored);
                let starts_earlier =
                    project[id].increment().is_some_and(|it| Some(it.start) < progress.start);
                Change::since(project, id, &progress, &now).is_some()
                    || now.newly_follows(&progress.fingerprint)
                    || starts_earlier
                    || progress.awaits_build()
            }
            (None, Some(RecordEntry::PlainView { ddl })) => {
                ddl != DdlState::Applied(view_digest(project, id)?)
            }
            _ => true,
        })
    };
    views_where(files, project, is_changed)
}

/// The views that no run has begun to make.
pub fn unrecorded_views(files: &dyn ObjectStore, project: &Checked) -> Result<Vec<ViewId>> {
    views_where(files, project, |_, entry| Ok(entry.is_none()))
}

fn views_where(
    files: &dyn ObjectStore,
    project: &Checked,
    test: impl Fn(ViewId, Option<RecordEntry>) -> Result<bool>,
) -> Result<Vec<ViewId>> {
    let places = Places::of(project)?;
    let record = Record::load(files, &places, project, project.view_ids().map(Input::View))?;
    let tested =
        project.view_ids().map(|id| Ok(test(id, record.entry(&project[id].table))?.then_some(id)));
    tested.flatten_ok().collect()
}
