//! The flags that say which views a command is about, and what a target makes of the rest.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::operate::ask_record;
use super::project::Loaded;
use super::{Error, Result};
use crate::plan::Selection;
use crate::time::Instant;
use crate::{run, target};

#[derive(Debug, Clone, Default, clap::Args)]
pub struct SelectArgs {
    /// Only this view, or those of tag:TAG; NAME+ adds all below it, and +NAME all above (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub select: Vec<String>,

    /// Leave out these views, written as for --select (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub exclude: Vec<String>,

    /// Select the views that differ from production's record, and all below them
    #[arg(long)]
    pub changed: bool,
}

/// Decides which views a target with `defer` reads from production.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Those that are not selected: a script has no record.
    Script,
    /// Those that are neither selected nor in the target's record.
    Run,
    /// Those that are not in the target's record. They are no longer selected.
    Inspect,
}

impl SelectArgs {
    /// Under a target, also defers views and limits their history.
    pub fn apply(&self, loaded: &mut Loaded, purpose: Use, cutoff: Instant) -> Result<Selection> {
        let mut selection = self.selection(loaded)?;
        let (project, defers) = (&loaded.checked, target::defers(&loaded.checked));
        if defers || (self.changed && project.target.is_some()) {
            let unbuilt: BTreeSet<_> = match purpose {
                Use::Script => project.view_ids().collect(),
                Use::Run | Use::Inspect => {
                    ask_record(loaded, project, run::unrecorded_views)?.into_iter().collect()
                }
            };
            // Production's plain views read production's tables. And a view that no longer differs from
            // production's may still hold an earlier edit here.
            selection = selection.with_upstreams(project, |it| {
                project[it].stored().is_none() || (self.changed && !unbuilt.contains(&it))
            });
            let is_deferred =
                |it: &_| defers && (purpose == Use::Inspect || !selection.contains(*it));
            target::defer(&mut loaded.checked, unbuilt.into_iter().filter(is_deferred));
        }
        let selection = selection.without_deferred(&loaded.checked);
        let warnings = target::limit_history(&mut loaded.checked, &selection, cutoff);
        if purpose != Use::Inspect {
            loaded.report(warnings)?;
        }
        Ok(selection)
    }

    pub fn selection(&self, loaded: &Loaded) -> Result<Selection> {
        let project = &loaded.checked;
        let matching = |patterns: &[String], flag| {
            Selection::matching(project, patterns, flag).map_err(Error::Usage)
        };
        let selection = if self.changed {
            let production = project.production();
            let changed = ask_record(loaded, production, run::changed_views)?;
            let changed = changed.into_iter().map(|it| format!("{}+", production[it].name.value));
            matching(&changed.chain(self.select.clone()).collect_vec(), "--select")?
        } else {
            Selection::parse(project, &self.select).map_err(Error::Usage)?
        };
        Ok(selection.excluding(matching(&self.exclude, "--exclude")?.views()))
    }
}
