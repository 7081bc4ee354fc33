//! Carries sources and views over from an earlier analysis, where checking them again could only
//! give the same result.
//!
//! That is so if the project's settings and the declaration are equal, down to their spans, and
//! every table that it names has been carried over too. One that had an error is always checked
//! again, since a suggestion draws on every name in the project.

use std::mem;

use rustc_hash::FxHashMap;

use super::order::Names;
use super::tables::{CheckedTables, KnownTable};
use super::{Analysis, CheckOutcome};
use crate::checked::{AuditInput, Input, Source, View};
use crate::diagnostic::Diagnostic;
use crate::lookml;
use crate::model::{self, DerivedTable, ViewBody, ViewQuery};
use crate::sql::TableId;

pub struct Earlier {
    analysis: Analysis,
    sources: Vec<Option<Source>>,
    views: Vec<Option<View>>,
    /// For each table of the new project, the earlier one with an equal declaration.
    twins: Vec<Option<TableId>>,
    /// What has been carried over, from its earlier ids to its new one.
    moved: FxHashMap<TableId, TableId>,
    moved_inputs: FxHashMap<Input, TableId>,
}

impl Earlier {
    /// Absent if nothing can be carried over.
    pub fn new(mut analysis: Analysis, now: &CheckedTables) -> Option<Self> {
        let then = &mut analysis.tables;
        if then.project.settings != now.project.settings {
            return None;
        }
        let sources = twins(&then.project.sources, &now.project.sources, |it| &it.name);
        let views = twins(&then.project.views, &now.project.views, |it| &it.name);
        let sources = sources.map(|twin| Some(then.id_of_source(twin?)));
        let twins = sources.chain(views.map(|twin| Some(then.id_of_view(twin?)))).collect();
        Some(Self {
            sources: then.checked.sources.drain(..).map(Some).collect(),
            views: then.checked.views.drain(..).map(Some).collect(),
            analysis,
            twins,
            moved: FxHashMap::default(),
            moved_inputs: FxHashMap::default(),
        })
    }

    /// The tables that a view names, if its unchanged SQL alone decides them.
    pub fn names(&self, now: &CheckedTables, index: usize) -> Option<Names> {
        let twin = self.twin(now.id_of_view(index))?;
        let earlier_index = twin.0 as usize - self.analysis.tables.project.sources.len();
        matches!(derived(&now.project.views[index])?.query, ViewQuery::Sql { .. })
            .then(|| self.analysis.names[earlier_index].clone())
    }

    pub fn source(&mut self, now: &CheckedTables, index: usize) -> Option<CheckOutcome<Source>> {
        let (Input::Source(id), relation, found) = self.take(now.id_of_source(index))? else {
            return None;
        };
        Some((Some((self.sources[id.0].take()?, relation)), found))
    }

    pub fn view(
        &mut self,
        now: &CheckedTables,
        index: usize,
        names: &Names,
    ) -> Option<CheckOutcome<View>> {
        if !self.has_same_inputs(now, index, names) {
            return None;
        }
        let (Input::View(id), relation, found) = self.take(now.id_of_view(index))? else {
            return None;
        };
        let mut view = self.views[id.0].take()?;
        let move_input = |input: &mut Input| {
            *input = now.get(*self.moved_inputs.get(input)?)?.0;
            Some(())
        };
        view.upstreams.iter_mut().try_for_each(move_input)?;
        view.lineage.tables.iter_mut().try_for_each(move_input)?;
        view.query.holes.iter_mut().try_for_each(|hole| move_input(&mut hole.input))?;
        for (_, inlined) in &mut view.inlined {
            let mut input = Input::View(*inlined);
            *inlined = move_input(&mut input).and(input.view())?;
        }
        let history = view.increment_mut().and_then(|increment| increment.history.as_mut());
        history
            .into_iter()
            .flat_map(|it| &mut it.query.holes)
            .try_for_each(|hole| move_input(&mut hole.input))?;
        let audits = view.stored_mut().into_iter().flat_map(|stored| &mut stored.audits);
        for hole in audits.flat_map(|audit| &mut audit.query.holes) {
            if let AuditInput::Table(input) = &mut hole.input {
                move_input(input)?;
            }
        }
        Some((Some((view, relation)), found))
    }

    fn has_same_inputs(&self, now: &CheckedTables, index: usize, names: &Names) -> bool {
        let (then, view, id) =
            (&self.analysis.tables, &now.project.views[index], now.id_of_view(index));
        let (Some(derived), Some(twin)) = (derived(view), self.twin(id)) else { return false };
        let is_same = |name: &[String]| match (then.id_named(name), now.id_named(name)) {
            (Some(old), Some(new)) => {
                (old, new) == (twin, id) || self.moved.get(&old) == Some(&new)
            }
            (old, new) => old.is_none() && new.is_none(),
        };
        let in_fields = view.fields.by_name.values().flat_map(|field| field.snippets());
        let history = derived.increment.iter().flat_map(|it| &it.history).map(|it| &it.source);
        let read_whole = derived.lookups.iter().chain(&derived.followed).chain(history);
        let mut in_keys = read_whole.chain(derived.trusted_reaches.iter().map(|it| &it.input));
        names.in_query.iter().chain(&names.in_audits).all(|name| is_same(name))
            && in_fields.flat_map(lookml::subquery_tables).all(|name| is_same(&name))
            && in_keys.all(|name| is_same(&name.split('.').map(String::from).collect::<Vec<_>>()))
            && match &derived.query {
                ViewQuery::Explore(it) => lookml::lowers_alike(&then.project, &now.project, it),
                ViewQuery::Sql { .. } => true,
            }
    }

    fn twin(&self, id: TableId) -> Option<TableId> {
        self.twins[id.0 as usize]
    }

    /// Moves what was known of a table's twin to its new id, unless the twin had an error.
    fn take(&mut self, id: TableId) -> Option<(Input, KnownTable, Vec<Diagnostic>)> {
        let twin = self.twin(id)?;
        let found = mem::take(&mut self.analysis.findings[twin.0 as usize]);
        if found.iter().any(Diagnostic::is_error) {
            return None;
        }
        let (input, mut relation) = self.analysis.tables.take(twin)?;
        relation.table.id = id;
        self.moved.insert(twin, id);
        self.moved_inputs.insert(input, id);
        Some((input, relation, found))
    }
}

fn derived(view: &model::DeclaredView) -> Option<&DerivedTable> {
    match &view.body {
        ViewBody::Derived(derived) => Some(derived),
        ViewBody::Alias(_) => None,
    }
}

/// For each of `now`, the index of its equal in `then`. Both are in order of name.
fn twins<'a, T: PartialEq>(
    then: &'a [T],
    now: &'a [T],
    name: fn(&T) -> &String,
) -> impl Iterator<Item = Option<usize>> + 'a {
    now.iter().map(move |new| {
        then.binary_search_by_key(&name(new), name).ok().filter(|&index| then[index] == *new)
    })
}
