//! Moves a checked project to a target: its own databases and folders, apart from production's.
//!
//! The files are always checked with production's names, so SQL means the same tables under every
//! target. Queries hold only holes, and the names are changed afterwards.

mod history;
mod overlap;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use history::limit_history;
pub use overlap::overlap;

use crate::checked::{Checked, ChosenTarget, ViewId};
use crate::model::{Settings, Target, location};

/// In the target's own folder. No view's name has a hyphen.
const EXPORTS_FOLDER: &str = "pipec-exports/";

/// `project` has the target's constants, and `production` does not.
pub fn move_to(target: Target, mut project: Checked, production: Arc<Checked>) -> Checked {
    let settings = settings_of(&target, &project.settings);
    let home = |database: &str| target.database_for(database, &project.settings.database);
    // A table with no `location` exists already, and is only read.
    for source in project.sources.iter_mut().filter(|it| it.declared.files.is_some()) {
        source.declared.table.database = home(&source.declared.table.database);
    }
    for view in &mut project.views {
        view.table.database = home(&view.table.database);
        let folder = location::table_folder(&settings, &view.table);
        if let Some(stored) = view.stored_mut() {
            stored.storage.location = folder;
            stored.on_change = target.on_change.or(stored.on_change);
        }
    }
    let own_folder = location::database_folder(&settings, &settings.database);
    for export in project.exports.iter_mut().map(|export| &mut export.declared) {
        export.folder.value = format!("{own_folder}{EXPORTS_FOLDER}{}/", export.name.value);
    }
    for dataset in &mut project.datasets {
        dataset.id = dataset.declared.id_in(&settings.database);
    }
    Checked { settings, target: Some(ChosenTarget { declared: target, production }), ..project }
}

fn settings_of(target: &Target, project: &Settings) -> Settings {
    Settings {
        database: target.database.value.clone(),
        location: target.location.clone().or(project.location.clone()),
        workgroup: target.workgroup.clone().or(project.workgroup.clone()),
        ..project.clone()
    }
}

/// Whether views that are not built here are to be read from production.
pub fn defers(project: &Checked) -> bool {
    project.target.as_ref().is_some_and(|target| target.declared.defers)
}

/// Has `views` read from production's tables. Nothing writes to a deferred view.
pub fn defer(project: &mut Checked, views: impl IntoIterator<Item = ViewId>) {
    let Some(production) = project.target.as_ref().map(|it| it.production.clone()) else { return };
    let by_name: FxHashMap<_, _> =
        production.views.iter().map(|it| (it.name.as_str(), it)).collect();
    for id in views {
        let view = &mut project.views[id.0];
        let Some(twin) = by_name.get(view.name.as_str()) else { continue };
        (view.table, view.is_deferred) = (twin.table.clone(), true);
        if let Some((own, theirs)) = view.stored_mut().zip(twin.stored()) {
            own.storage.location.clone_from(&theirs.storage.location);
        }
    }
}
