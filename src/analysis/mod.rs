//! From a project to a checked one: schemas, time lineage and reach, view by view in dependency
//! order. Knows nothing of the time of day.

mod clocks;
mod consumers;
mod draft;
mod increment;
mod inspect;
mod keyed;
mod order;
mod probe;
mod reuse;
mod scope;
mod source;
mod tables;
mod template;
mod testing;
mod view;

use rayon::prelude::*;

pub use inspect::ColumnFacts;

use crate::checked::Checked;
use crate::compile::discard;
use crate::diagnostic::Diagnostic;
use crate::model::Project;
use crate::sql::TableId;
use crate::{lookml, target};
use reuse::Earlier;
use tables::CheckedTables;

/// Checks all that can be checked. If there is an error, the result is fit only for an editor:
/// what has no schema is left out of it, and what has no reach has no increment.
pub fn check(project: Project, problems: &mut Vec<Diagnostic>) -> Checked {
    let Analysis { tables, names, .. } = Analysis::new(project, None, problems);
    discard(names);
    tables.into_checked()
}

/// A check with its workings, which an editor asks about and the next check builds on.
pub struct Analysis {
    tables: CheckedTables,
    /// For each of the project's views, the tables that its SQL names.
    names: Vec<order::Names>,
    /// The problems of each source and view, by [`TableId`].
    findings: Vec<Vec<Diagnostic>>,
    rechecked: usize,
}

/// What checking one source or view gave, and the problems that it found.
type CheckOutcome<T> = (Option<(T, tables::KnownTable)>, Vec<Diagnostic>);

impl Analysis {
    /// An `earlier` analysis changes nothing but the time that this one takes.
    pub fn new(project: Project, earlier: Option<Self>, problems: &mut Vec<Diagnostic>) -> Self {
        let tables = CheckedTables::new(project, problems);
        let mut earlier = earlier.and_then(|earlier| Earlier::new(earlier, &tables));
        let project = &tables.project;
        let names = project.views.par_iter().enumerate().map(|(index, view)| {
            let known = earlier.as_ref().and_then(|earlier| earlier.names(&tables, index));
            known.unwrap_or_else(|| order::names(project, view))
        });
        let (names, findings) = (names.collect(), vec![Vec::new(); tables.count()]);
        let mut this = Self { tables, names, findings, rechecked: 0 };

        this.add_sources(&mut earlier);
        for level in order::levels(&this.tables, &this.names, problems) {
            this.add_views(&level, &mut earlier);
        }
        discard(earlier);
        problems.extend(this.findings.iter().flatten().cloned());
        lookml::check_all(&this.tables.project, &this.tables.scope(), problems);
        debug_assert!(
            this.tables.is_complete() || problems.iter().any(Diagnostic::is_error),
            "a view was left out without a word"
        );
        consumers::add(&mut this.tables, problems);
        probe::add_probes(&mut this.tables, problems);
        testing::add(&mut this.tables, problems);
        let checked = &this.tables.checked;
        let targets = this.tables.project.targets.iter();
        problems.extend(targets.filter_map(|it| target::overlap(it, checked, checked)));
        this
    }

    /// The problems that checking each view found, by its name. They may lie in a view that it inlines.
    pub fn findings(&self) -> impl Iterator<Item = (&str, &[Diagnostic])> {
        let of_views = &self.findings[self.tables.project.sources.len()..];
        let views = self.tables.project.views.iter().zip(of_views);
        views.map(|(view, found)| (view.name.as_str(), found.as_slice()))
    }

    /// How many sources and views could not be taken from the earlier analysis.
    pub fn rechecked(&self) -> usize {
        self.rechecked
    }

    fn add_sources(&mut self, earlier: &mut Option<Earlier>) {
        let (tables, sources) = (&self.tables, &self.tables.project.sources);
        let kept = (0..sources.len()).map(|index| earlier.as_mut()?.source(tables, index));
        let outcomes = or_check(kept.collect(), &mut self.rechecked, |index, problems| {
            source::check(&sources[index], tables.id_of_source(index), problems)
        });
        for (index, (checked, found)) in outcomes.into_iter().enumerate() {
            self.record(self.tables.id_of_source(index), found);
            if let Some(checked) = checked {
                self.tables.add_source(index, checked);
            }
        }
    }

    fn add_views(&mut self, level: &[usize], earlier: &mut Option<Earlier>) {
        let (tables, names) = (&self.tables, &self.names);
        let kept = level.iter().map(|&index| earlier.as_mut()?.view(tables, index, &names[index]));
        let outcomes = or_check(kept.collect(), &mut self.rechecked, |at, problems| {
            view::check(tables, level[at], problems)
        });
        for (&index, (checked, found)) in level.iter().zip(outcomes) {
            self.record(self.tables.id_of_view(index), found);
            if let Some(checked) = checked {
                self.tables.add_view(index, checked);
            }
        }
    }

    fn record(&mut self, id: TableId, found: Vec<Diagnostic>) {
        self.findings[id.0 as usize] = found;
    }
}

/// Fills the gaps in `kept` in parallel, and counts them.
fn or_check<T: Send>(
    kept: Vec<Option<CheckOutcome<T>>>,
    gaps: &mut usize,
    check: impl Fn(usize, &mut Vec<Diagnostic>) -> Option<(T, tables::KnownTable)> + Sync,
) -> Vec<CheckOutcome<T>> {
    *gaps += kept.iter().filter(|kept| kept.is_none()).count();
    let outcomes = kept.into_par_iter().enumerate().map(|(at, kept)| {
        kept.unwrap_or_else(|| {
            let mut problems = Vec::new();
            (check(at, &mut problems), problems)
        })
    });
    outcomes.collect()
}
