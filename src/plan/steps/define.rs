//! The steps that make databases, tables and views. Each may be repeated.

use itertools::Itertools;

use super::{Step, TablePlace, TableStep};
use crate::checked::{Checked, Input, SourceId, ViewId};
use crate::model::StorageKind;
use crate::plan::TableLayout;

/// The databases of every table and view that the project makes.
pub fn create_databases(project: &Checked) -> Vec<Step> {
    let sources = project.source_ids().filter(|&id| project[id].declared.files.is_some());
    let views = project.view_ids().filter(|&id| !project[id].is_deferred);
    let made = sources.map(Input::Source).chain(views.map(Input::View));
    made.map(|input| (&project.table_of(input).database, input))
        .unique_by(|(database, _)| *database)
        .map(|(database, needed_by)| Step::CreateDatabase { name: database.clone(), needed_by })
        .collect()
}

/// Nothing, for a table that exists already.
pub fn create_source(project: &Checked, source: SourceId) -> Vec<Step> {
    let define = project[source].declared.files.is_some().then_some(Step::DefineSource(source));
    let register = project[source].registers_folders().then_some(Step::RegisterFolders(source));
    define.into_iter().chain(register).collect()
}

/// Makes a plain view, or a stored view's empty table.
pub fn create_view(project: &Checked, view: ViewId) -> Step {
    match TableLayout::of(&project[view]) {
        Some(layout) => Step::Table(view, TableStep::Create(TablePlace::of_view(&layout))),
        None => Step::DefineView(view),
    }
}

/// Brings a table that was there already up to date, as far as that changes no row.
pub fn update_view(project: &Checked, view: ViewId) -> Option<Step> {
    let storage = &project[view].stored()?.storage;
    let has_properties = storage.kind == StorageKind::Iceberg || !storage.properties.is_empty();
    has_properties.then_some(Step::Table(view, TableStep::UpdateProperties))
}

/// For each source among `inputs` whose folders Athena does not find by itself.
pub fn register_folders(project: &Checked, inputs: impl Iterator<Item = Input>) -> Vec<Step> {
    let sources = inputs.filter_map(Input::source).unique();
    sources.filter(|&id| project[id].registers_folders()).map(Step::RegisterFolders).collect()
}
