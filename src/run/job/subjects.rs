//! Which sources and views a run works on, and whose entries in the record it needs.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::owed;
use crate::checked::{Checked, Input, ViewId};
use crate::plan::Selection;
use crate::state::{RunOptions, stored_upstreams};

/// The selected views, the plain views that their audits query, and the sources that all those read and
/// pipec defines.
pub(super) fn subjects(project: &Checked, options: &RunOptions) -> BTreeSet<Input> {
    let selected = || options.request.selection.views();
    let is_plain = |it: ViewId| project[it].stored().is_none() && !project[it].is_deferred;
    let audits = selected().filter_map(|it| project[it].stored()).flat_map(|it| &it.audits);
    let audited =
        audits.flat_map(|it| it.query.tables()).filter_map(Input::view).filter(|&it| is_plain(it));
    let audited = Selection::of(project, audited).with_upstreams(project, is_plain);
    let views: BTreeSet<_> = selected().chain(audited.views()).collect();
    let mut subjects: BTreeSet<_> = views.iter().copied().map(Input::View).collect();
    let read = views
        .iter()
        .map(|&view| &project[view])
        .flat_map(|view| view.query.inputs().chain(view.upstreams.iter().copied()));
    let read: BTreeSet<_> = read.collect();
    let is_everything = views.len() == project.views.len();
    let defined = project.source_ids().filter(|&id| project[id].declared.files.is_some());
    subjects
        .extend(defined.map(Input::Source).filter(|source| is_everything || read.contains(source)));
    subjects
}

/// For each view, the stored views that read it.
pub(super) fn readers(project: &Checked) -> Vec<Vec<ViewId>> {
    let mut readers = vec![Vec::new(); project.views.len()];
    for view in project.view_ids().filter(|&view| project[view].stored().is_some()) {
        stored_upstreams(project, view)
            .unique()
            .for_each(|upstream| readers[upstream.0].push(view));
    }
    readers
}

/// Whose entries in the record a run needs: its subjects', and their neighbours'.
pub(super) fn involved(
    project: &Checked,
    selection: &Selection,
    subjects: &BTreeSet<Input>,
    readers: &[Vec<ViewId>],
) -> BTreeSet<Input> {
    let mut involved = subjects.clone();
    involved.extend(owed::may_come_to_owe(project, selection).map(Input::View));
    for subject in subjects {
        if let Input::View(view) = *subject {
            let neighbours = stored_upstreams(project, view).chain(readers[view.0].iter().copied());
            involved.extend(neighbours.map(Input::View));
        }
    }
    // A source's log must keep apart what each of its readers has yet to read.
    let read = subjects.iter().filter_map(|it| it.view()).flat_map(|it| project[it].query.inputs());
    let sources: BTreeSet<_> = read.filter(|it| it.source().is_some()).collect();
    let stored = project.view_ids().filter(|&view| project[view].stored().is_some());
    let other_readers =
        stored.filter(|&view| project[view].query.inputs().any(|it| sources.contains(&it)));
    involved.extend(other_readers.map(Input::View));
    involved
}
