//! A target's databases and folders must be none of production's.

use std::collections::{BTreeMap, BTreeSet};

use super::settings_of;
use crate::checked::Checked;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::analysis::TARGET_OVERLAPS;
use crate::model::{Target, location};

/// `project` has the target's constants, and has yet to be moved to it.
pub fn overlap(target: &Target, project: &Checked, production: &Checked) -> Option<Diagnostic> {
    let settings = settings_of(target, &project.settings);
    let defined = project.sources.iter().map(|it| &it.declared).filter(|it| it.files.is_some());
    let written = project.databases().chain(defined.map(|it| it.table.database.as_str()));
    let own: BTreeSet<_> =
        written.map(|it| target.database_for(it, &project.settings.database)).collect();
    let sources =
        || [project, production].into_iter().flat_map(|it| &it.sources).map(|it| &it.declared);
    let problem = |what: String| {
        let message = format!("the target `{}` would write to {what}", target.name.value);
        Diagnostic::new(TARGET_OVERLAPS, message)
    };

    let mut used = production.databases().chain(sources().map(|it| it.table.database.as_str()));
    if let Some(database) = used.find(|it| own.contains(*it)) {
        let problem = problem(format!("the database `{database}`"));
        return Some(problem.at(target.database.span, "production uses that too"));
    }

    let of_views = production.databases().filter(|_| production.settings.location.is_some());
    let of_views = of_views
        .map(|it| (location::database_folder(&production.settings, it), "production writes"));
    let of_exports =
        production.exports.iter().map(|it| (it.declared.folder.value.clone(), "an export writes"));
    let of_sources = sources()
        .filter_map(|it| Some((it.files.as_ref()?.location.value.clone(), "a source reads")));
    let taken: BTreeMap<_, _> = of_views.chain(of_exports).chain(of_sources).collect();
    let place = target.location.as_ref().map_or(target.database.span, |it| it.span);
    own.iter().filter(|_| settings.location.is_some()).find_map(|database| {
        let folder = location::database_folder(&settings, database);
        let (other, who) = location::overlapping(&taken, &folder)?;
        Some(problem(format!("`{folder}`")).at(place, format!("{who} `{other}`")))
    })
}
