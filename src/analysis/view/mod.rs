//! Checks one view: its query, the columns that it gives, and how they are stored.

mod columns;
mod determinism;
mod layout;
mod storable;

use itertools::Itertools;

pub use layout::spread;
pub use storable::finite_only;

use super::draft::{QueryDraft, ViewDraft};
use super::scope::QueryScope;
use super::tables::{CheckedTables, KnownTable, Nature};
use super::testing::audit::Audited;
use super::{clocks, increment, keyed, template};
use crate::checked::{Column, Materialisation, Stored, Template, View};
use crate::diagnostic::Diagnostic;
use crate::lookml;
use crate::model::{self, DerivedTable, Storage, ViewBody, ViewQuery};
use crate::reach::facts::{Lineage, Node, TableTime};
use crate::sql::tree::Expr;
use crate::sql::{self, QueryLineage, Table, TableColumn, TableId};

/// Gives nothing for a view without a schema: an alias, or one whose query has an error.
pub fn check(
    tables: &CheckedTables,
    index: usize,
    problems: &mut Vec<Diagnostic>,
) -> Option<(View, KnownTable)> {
    let view = &tables.project.views[index];
    let ViewBody::Derived(derived) = &view.body else { return None };
    let checked = check_derived(tables.scope(), tables.id_of_view(index), view, derived, problems);
    if let Some((view, _)) = &checked {
        problems.extend(super::source::folder_warnings(&tables.checked, view, derived));
    }
    problems.retain(|problem| !derived.allow.iter().any(|allowed| allowed.value == problem.code));
    checked
}

fn check_derived(
    scope: QueryScope,
    id: TableId,
    view: &model::DeclaredView,
    derived: &DerivedTable,
    problems: &mut Vec<Diagnostic>,
) -> Option<(View, KnownTable)> {
    let lowered = match &derived.query {
        ViewQuery::Sql { text, .. } => lookml::Lowered {
            text: text.clone(),
            key: None,
            descriptions: derived.seed.iter().flat_map(|seed| seed.descriptions.clone()).collect(),
        },
        ViewQuery::Explore(query) => {
            lookml::lower(&scope.tables.project, view, query, &scope, problems)?
        }
    };
    let text = &lowered.text;
    let query = sql::check_query(text, &scope, problems)?;
    sql::lint(text, &query, problems);
    if matches!(derived.query, ViewQuery::Sql { .. }) {
        lookml::warn_of_range_joins(text, &query, problems);
    }
    let lineage = scope.lineage(&query);
    clocks::check(text, &lineage.0, problems);
    let mut columns =
        columns::check(&lowered, &view.fields, &lineage.0, derived.storage.as_ref(), problems)?;
    determinism::mark(&mut columns, &query, scope.tables);
    let mut relation = relation(id, view, &columns, &lineage.0);
    let mut template = template::of(text, &query, scope);
    let mut upstreams = template.inputs().collect_vec();

    let (mut materialisation, mut inlined_views) = (Materialisation::Plain, Vec::new());
    if let Some(storage) = &derived.storage {
        let sql = QueryDraft {
            scope,
            name: &view.name,
            text,
            query: &query,
            inlined: &[],
            is_data_set: false,
            lookups: &derived.lookups,
            followed: &derived.followed,
            trusted_reaches: &derived.trusted_reaches,
            allow: &derived.allow,
        };
        let mut marked = columns.clone();
        let mut store = |sql: QueryDraft,
                         lineage: &(Lineage, Node),
                         template: &mut Template,
                         problems: &mut Vec<Diagnostic>| {
            let (values, lowered_key) = (stored_values(&columns, &lineage.0), lowered.key.as_ref());
            let draft = ViewDraft { sql, view, derived, columns: &columns, values, lowered_key };
            let stored = draft.store(storage, lineage, template, &mut relation, problems);
            if matches!(&stored, Materialisation::Incremental(it, _) if it.is_repeatable) {
                keyed::mark_lasting(&mut marked, sql.query, template);
            }
            stored
        };
        materialisation = match template::inline(&template, scope.tables) {
            None => store(sql, &lineage, &mut template, problems),
            Some(inlined) => {
                let inlined = inlined.map_err(|problem| problems.push(problem)).ok()?;
                let (text, query) =
                    (&inlined.text, &sql::check_query(&inlined.text, &scope, problems)?);
                (template, inlined_views) =
                    (template::of(text, query, scope), inlined.in_template(query));
                let sql = QueryDraft { text, query, inlined: &inlined.views, ..sql };
                store(sql, &scope.lineage(query), &mut template, problems)
            }
        };
        columns = marked;
    }
    let mut view = View {
        name: view.name.clone(),
        table: derived.table.clone(),
        description: view.description.clone(),
        tags: view.tags.clone(),
        seed: derived.seed.clone(),
        is_deferred: false,
        columns,
        query: template,
        inlined: inlined_views,
        lineage: QueryLineage::of(text.as_str(), &query, |id| scope.tables.input(id)),
        upstreams: Vec::new(),
        materialisation,
        allow: derived.allow.iter().map(|code| code.value).collect(),
    };
    let audits = view.stored().into_iter().flat_map(|stored| &stored.audits);
    upstreams.extend(view.history().into_iter().flat_map(|history| history.query.inputs()));
    upstreams.extend(audits.flat_map(|audit| audit.query.tables()));
    view.upstreams = upstreams.into_iter().unique().collect();
    Some((view, relation))
}

/// The view as its readers see it, until its increment says more.
fn relation(
    id: TableId,
    view: &model::DeclaredView,
    columns: &[Column],
    lineage: &Lineage,
) -> KnownTable {
    let column = |(column, format): (&Column, _)| TableColumn {
        format,
        ..TableColumn::new(column.name.clone(), column.stored_ty.clone(), column.span)
    };
    let table = Table {
        id,
        name: view.name.value.clone(),
        declared_at: view.name.span,
        columns: columns.iter().zip(sql::output_formats(lineage.query())).map(column).collect(),
    };
    let times =
        stored_values(columns, lineage).iter().map(|value| lineage.time_of(value)).collect();
    KnownTable {
        table,
        time: TableTime { columns: times, ..TableTime::default() },
        nature: Nature::Inlined,
    }
}

/// Each column's value as it is stored, over the root of the query.
fn stored_values(columns: &[Column], lineage: &Lineage) -> Vec<Expr> {
    let query = lineage.query();
    let outputs = query.root.columns.iter().zip(&query.outputs);
    let values = outputs.map(|(&id, output)| lineage.column_expr(id, output.range.clone()));
    values.zip(columns).map(|(value, column)| storable::converted(value, column)).collect()
}

impl ViewDraft<'_> {
    fn store(
        &self,
        storage: &Storage,
        lineage: &(Lineage, Node),
        template: &mut Template,
        relation: &mut KnownTable,
        problems: &mut Vec<Diagnostic>,
    ) -> Materialisation {
        let (mut increment, mut merge, earlier) = (None, None, problems.len());
        if let Some(declared) = &self.derived.merge {
            merge = keyed::check(self, declared, template, relation, problems);
        } else if let Some(declared) = &self.derived.increment {
            increment = increment::check(self, declared, lineage, template, relation, problems);
            keyed::suggest_merge_key(self, &mut problems[earlier..]);
        } else {
            relation.nature = increment::check_whole(&self.sql, &lineage.0, template, problems);
        }
        let bucket_column =
            layout::check(self, storage, increment.as_ref().map(|it| &it.key), problems);
        let audited = Audited {
            scope: self.sql.scope.with(relation),
            table: &relation.table,
            columns: self.columns,
            increment: increment.as_ref(),
            merge: merge.as_ref(),
        };
        let audits = self.derived.audits.iter().filter_map(|audit| audited.check(audit, problems));
        let stored = Stored {
            storage: storage.clone(),
            trigger: self.derived.trigger.clone(),
            trigger_query: None,
            audits: audits.collect(),
            bucket_column,
            is_repeatable: increment::is_repeatable(&self.sql),
            on_change: self.derived.on_change,
        };
        match (increment, merge) {
            (Some(increment), _) => Materialisation::Incremental(stored, increment),
            (_, Some(merge)) => Materialisation::Keyed(stored, merge),
            (None, None) => Materialisation::Whole(stored),
        }
    }
}
