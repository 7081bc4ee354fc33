//! The sources and views that have been checked so far, as a catalog for those that follow.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;

use super::scope::QueryScope;
use crate::checked::{Checked, Input, Source, SourceId, View, ViewId};
use crate::compile::discard;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::analysis::CYCLIC_VIEW;
use crate::diagnostic::catalog::sql::UNKNOWN_TABLE;
use crate::model::{Name, Project, TableName, ViewBody};
pub use crate::reach::demand::Axis;
use crate::reach::facts::{Link, TableTime};
use crate::sql::{Catalog, Lookup, Table, TableId};
use crate::time::{Moment, Path};

/// Athena's name for the Glue catalog, which a table's name may start with.
const CATALOG: &str = "awsdatacatalog";

/// Beyond this many unknown names nothing is suggested, since that compares every pair of names.
const MAX_SUGGESTIONS: usize = 100;

/// What a query needs to know about a source or a view.
pub struct KnownTable {
    pub table: Table,
    pub time: TableTime,
    pub nature: Nature,
}

/// How a table changes.
pub enum Nature {
    /// Along its time: a source that says so, or an incremental view.
    Timed(Box<Timeline>),
    /// A source that says nothing about time, or a view built only from lookups.
    Lookup,
    /// In any row: a table that is rebuilt whole, or a source with `late` but no time to be late
    /// by.
    Anywhere,
    /// A plain view, which is inlined before this matters.
    Inlined,
    /// Its reach has an error that has been reported.
    Unsound,
}

#[derive(Clone)]
pub struct Timeline {
    /// A source's tracked column, or else its folder; a view's period.
    pub axis: Axis,
    /// A source's folder, and the path to it from the axis.
    pub folder: Option<(Axis, Path)>,
    /// If rows may lie in any folder: from a folder to the times that it is meant for. It is no fact.
    pub meant_for: Option<Box<Link>>,
    /// No row is earlier on the axis, unless it is misplaced.
    pub earliest: Option<Moment>,
    /// The `start` of the sources behind it.
    pub data_start: Option<Moment>,
}

pub struct CheckedTables {
    pub project: Arc<Project>,
    pub checked: Checked,
    /// Declared and physical names. One that leads nowhere is of a block with an error.
    ids: FxHashMap<String, Option<TableId>>,
    /// The project's sources, and then its views.
    relations: Vec<Option<(Input, KnownTable)>>,
    suggestions: AtomicUsize,
}

impl CheckedTables {
    pub fn new(project: Project, problems: &mut Vec<Diagnostic>) -> Self {
        let project = Arc::new(project);
        let checked = Checked {
            settings: project.settings.clone(),
            sources: Vec::new(),
            views: Vec::new(),
            exports: Vec::new(),
            datasets: Vec::new(),
            tests: Vec::new(),
            target: None,
        };
        let count = project.sources.len() + project.views.len();
        let ids = project.broken.iter().map(|name| (name.clone(), None)).collect();
        let relations = (0..count).map(|_| None).collect();
        let mut tables = CheckedTables {
            project: Arc::clone(&project),
            checked,
            ids,
            relations,
            suggestions: AtomicUsize::new(0),
        };
        for (index, source) in project.sources.iter().enumerate() {
            tables.declare(&source.name, &source.table, tables.id_of_source(index));
        }
        for (index, view) in project.views.iter().enumerate() {
            if let ViewBody::Derived(derived) = &view.body {
                tables.declare(&view.name, &derived.table, tables.id_of_view(index));
            }
        }
        tables.declare_aliases(&project, problems);
        tables
    }

    fn declare(&mut self, name: &str, table: &TableName, id: TableId) {
        self.ids.insert(name.to_owned(), Some(id));
        self.ids.insert(table.to_string(), Some(id));
    }

    /// A view with `sql_table_name` reads as the table that it names, perhaps through others.
    fn declare_aliases(&mut self, project: &Project, problems: &mut Vec<Diagnostic>) {
        let aliases = project.views.iter().filter_map(|view| match &view.body {
            ViewBody::Alias(target) => Some((view.name.as_str(), target)),
            ViewBody::Derived(_) => None,
        });
        let targets: FxHashMap<_, _> = aliases.clone().collect();
        for (name, _) in aliases {
            let mut chain = vec![name];
            let id = loop {
                let target = targets[chain[chain.len() - 1]];
                let key = key_of(target);
                if let Some(&id) = self.ids.get(&key) {
                    break id;
                }
                match targets.get_key_value(key.as_str()) {
                    Some((next, _)) if chain.len() <= targets.len() => chain.push(next),
                    Some(_) => {
                        let message = format!("`{key}` is its own `sql_table_name`");
                        problems.push(
                            Diagnostic::new(CYCLIC_VIEW, message)
                                .at(target.span, "leads back here"),
                        );
                        break None;
                    }
                    None => {
                        let problem = Diagnostic::new(
                            UNKNOWN_TABLE,
                            format!("no source or view is called `{key}`"),
                        )
                        .at(target.span, "not declared")
                        .help("declare it with a `source` block, so that its columns are known");
                        problems.push(problem.suggest(&key, self.table_names()));
                        break None;
                    }
                }
            };
            self.ids.extend(chain.into_iter().map(|alias| (alias.to_owned(), id)));
        }
    }

    /// How many [`TableId`]s there are.
    pub fn count(&self) -> usize {
        self.relations.len()
    }

    pub fn id_of_source(&self, index: usize) -> TableId {
        TableId(index as u32)
    }

    pub fn id_of_view(&self, index: usize) -> TableId {
        TableId((self.project.sources.len() + index) as u32)
    }

    pub fn id_named(&self, name: &[String]) -> Option<TableId> {
        *self.ids.get(&key_of(name))?
    }

    /// The index, in the project, of the view that `name` stands for.
    pub fn view_named(&self, name: &[String]) -> Option<usize> {
        (self.id_named(name)?.0 as usize).checked_sub(self.project.sources.len())
    }

    pub fn add_source(&mut self, index: usize, (source, relation): (Source, KnownTable)) {
        self.relations[index] =
            Some((Input::Source(SourceId(self.checked.sources.len())), relation));
        self.checked.sources.push(source);
    }

    pub fn add_view(&mut self, index: usize, (view, relation): (View, KnownTable)) {
        let (slot, input) =
            (self.id_of_view(index).0 as usize, Input::View(ViewId(self.checked.views.len())));
        self.relations[slot] = Some((input, relation));
        self.checked.views.push(view);
    }

    /// Absent until it has been checked, and if it has no schema.
    pub fn get(&self, id: TableId) -> Option<(Input, &KnownTable)> {
        let (input, relation) = self.relations.get(id.0 as usize)?.as_ref()?;
        Some((*input, relation))
    }

    /// The table that a key names. One whose own error has been reported gives nothing.
    pub fn named(
        &self,
        name: &Name,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<(Input, &KnownTable)> {
        let parts: Vec<_> = name.split('.').map(str::to_owned).collect();
        if matches!(self.table(&parts), Lookup::Unknown) {
            let message = format!("no source or view is called `{}`", name.escape_debug());
            let suggests = self.suggestions.fetch_add(1, Relaxed) < MAX_SUGGESTIONS;
            let problem = Diagnostic::new(UNKNOWN_TABLE, message).at(name.span, "not declared");
            problems.push(
                problem.suggest(name, if suggests { self.table_names() } else { Vec::new() }),
            );
        }
        self.get(self.id_named(&parts)?)
    }

    pub fn take(&mut self, id: TableId) -> Option<(Input, KnownTable)> {
        self.relations.get_mut(id.0 as usize)?.take()
    }

    pub fn into_checked(self) -> Checked {
        discard((self.project, self.ids, self.relations));
        self.checked
    }

    pub fn is_complete(&self) -> bool {
        let derived =
            self.project.views.iter().filter(|view| matches!(view.body, ViewBody::Derived(_)));
        derived.count() == self.checked.views.len()
    }

    /// For a table that a checked query names, and that has therefore been checked itself.
    pub fn input(&self, id: TableId) -> Input {
        self.get(id).expect("the binder finds only tables that have been checked").0
    }

    pub fn scope(&self) -> QueryScope<'_> {
        QueryScope { tables: self, own: None }
    }
}

fn key_of(name: &[String]) -> String {
    match name {
        [catalog, rest @ ..] if rest.len() == 2 && catalog == CATALOG => rest.join("."),
        _ => name.join("."),
    }
}

impl Catalog for CheckedTables {
    fn table(&self, name: &[String]) -> Lookup<'_> {
        match self.ids.get(&key_of(name)) {
            Some(id) => id
                .and_then(|id| self.get(id))
                .map_or(Lookup::Broken, |(_, it)| Lookup::Found(&it.table)),
            None => Lookup::Unknown,
        }
    }

    fn table_names(&self) -> Vec<&str> {
        self.ids.keys().map(String::as_str).collect()
    }
}
