//! Reads an `explore`, and the queries of `explore_source` and `aggregate_table`.

use super::read_fields::{filters, reference, required_snippet, snippet};
use super::{
    Explore, ExploreJoinKind, ExploreQuery, Explores, FieldRef, Join, JoinCondition, JoinedView,
    Listed, QueryColumn, Relationship,
};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::model::derived::{self, ViewContext};
use crate::model::names::{self, Namespace};
use crate::model::reader::Reader;
use crate::model::{DeclaredView, DerivedTable, Name, ViewBody, ViewQuery, tables};

const MAX_JOINS: usize = 500;
/// Columns and filters together.
const MAX_QUERY_FIELDS: usize = 2000;

pub fn explores<'a>(blocks: impl Iterator<Item = Reader<'a>>) -> Explores {
    let (mut explores, mut namespace) = (Explores::default(), Namespace::default());
    for block in blocks {
        let Some(name) = block.name().filter(|name| namespace.declare(name, block.cx)) else {
            continue;
        };
        match block.cx.checked(|| explore(block, &name)).filter(|_| block.is_whole()) {
            Some(explore) => explores.by_name.extend([(name.value, explore)]),
            None => explores.broken.extend([name.value]),
        }
    }
    explores
}

fn explore(block: Reader, name: &Name) -> Option<Explore> {
    // `from` gives the view the explore's name, and `view_name` leaves it its own.
    let alias = block.word("view_name").unwrap_or_else(|| name.clone());
    let base = JoinedView { view: block.word("from").unwrap_or_else(|| alias.clone()), alias };
    let mut aliases = Namespace::default();
    aliases.declare(&base.alias, block.cx);
    let joins = block.blocks("join").filter_map(join);
    let joins: Vec<_> =
        joins.filter(|join| aliases.declare(&join.joined.alias, block.cx)).collect();
    within_limit(block, joins.len(), MAX_JOINS, "joins")?;
    Some(Explore {
        name: name.clone(),
        base,
        joins,
        always_where: snippet(block, "sql_always_where"),
        always_having: snippet(block, "sql_always_having"),
        always_join: words(block, "always_join"),
        case_sensitive: block.flag("case_sensitive").unwrap_or(true),
    })
}

fn words<'a>(block: Reader<'a>, key: &'a str) -> Vec<Name> {
    block.list(key).into_iter().map(|word| word.map(|word| word.to_lowercase())).collect()
}

fn within_limit(block: Reader, count: usize, limit: usize, what: &str) -> Option<()> {
    if count <= limit {
        return Some(());
    }
    let message = format!("this `{}` has more than {limit} {what}", block.kind().name);
    block.cx.refuse(Diagnostic::new(LIMIT_EXCEEDED, message).at(block.span(), ""))
}

fn join(block: Reader) -> Option<Join> {
    let alias = block.name()?;
    let kind = match block.choice("type").map(|kind| kind.value) {
        Some("inner") => ExploreJoinKind::Inner,
        Some("full_outer") => ExploreJoinKind::FullOuter,
        Some("cross") => ExploreJoinKind::Cross,
        _ => ExploreJoinKind::LeftOuter,
    };
    let relationship = match block.choice("relationship") {
        Some(written) => Relationship {
            from_many: written.starts_with("many"),
            to_many: written.ends_with("many"),
            span: written.span,
        },
        None => Relationship {
            from_many: true,
            to_many: kind == ExploreJoinKind::Cross,
            span: alias.span,
        },
    };
    Some(Join {
        kind,
        relationship,
        sql_where: snippet(block, "sql_where"),
        required_joins: words(block, "required_joins"),
        joined: JoinedView { view: block.word("from").unwrap_or_else(|| alias.clone()), alias },
        on: join_condition(block, kind)?,
    })
}

fn join_condition(block: Reader, kind: ExploreJoinKind) -> Option<JoinCondition> {
    let keys = ["sql_on", "foreign_key"];
    if kind == ExploreJoinKind::Cross {
        block.forbid(keys, "does not go with `type: cross`");
        return Some(JoinCondition::None);
    }
    match block.one_of(&keys) {
        Some(key @ "foreign_key") => {
            reference(block, key, &block.text(key)?).map(JoinCondition::ForeignKey)
        }
        _ => required_snippet(block, "sql_on").map(JoinCondition::Sql),
    }
}

pub fn explore_source(block: Reader, explores: &Explores) -> Option<ExploreQuery> {
    let column = |column: Reader| {
        let name = column.name()?;
        let field = match column.text("field") {
            Some(field) => reference(column, "field", &field)?,
            None => FieldRef { view: None, field: name.clone() },
        };
        Some(QueryColumn { name: Some(name), field, listed_as: None })
    };
    let derived = |column: Reader| Some((column.name()?, required_snippet(column, "sql")?));
    let derived_columns = block.blocks("derived_column").filter_map(derived).collect();
    let columns = block.require("column")?.blocks("column").filter_map(column).collect();
    let explore = block.syntax().name.clone()?.map(|name| name.to_lowercase());
    Some(ExploreQuery { derived_columns, ..query(block, explore, columns, explores)? })
}

/// An `aggregate_table` in the block of the explore that it queries.
pub fn aggregate_table(block: Reader, explore: Name, scope: &ViewContext) -> Option<DeclaredView> {
    let name = tables::name_of(block)?;
    let query = block.require("query").and_then(|block| block.block("query"));
    let query = query.and_then(|query| aggregate_query(query, explore, scope.explores));
    let materialization = block.require("materialization")?.block("materialization")?;
    if !derived::is_stored(materialization) {
        materialization.missing("a trigger or an `increment_key`", None);
    }
    let audits = crate::model::audit::read_all(block, &name);
    let table = derived::read(materialization, &name, query.map(ViewQuery::Explore), scope)?;
    let body = ViewBody::Derived(Box::new(DerivedTable { audits, ..table }));
    Some(DeclaredView {
        name,
        description: block.description(),
        tags: derived::tags(block),
        body,
        fields: Default::default(),
    })
}

fn aggregate_query(block: Reader, explore: Name, explores: &Explores) -> Option<ExploreQuery> {
    let mut columns = Vec::new();
    for (key, listed) in [("dimensions", Listed::Dimension), ("measures", Listed::Measure)] {
        let fields = block.list(key).into_iter().filter_map(|field| reference(block, key, &field));
        columns.extend(fields.map(|field| QueryColumn {
            name: None,
            field,
            listed_as: Some(listed),
        }));
    }
    if ["dimensions", "measures"].into_iter().all(|key| block.list(key).is_empty()) {
        block.missing("a field in `dimensions` or `measures`", None);
    }
    query(block, explore, columns, explores)
}

fn query(
    block: Reader,
    explore: Name,
    columns: Vec<QueryColumn>,
    explores: &Explores,
) -> Option<ExploreQuery> {
    let (filters, clock) = (filters(block), block.clock("timezone"));
    within_limit(block, columns.len() + filters.len(), MAX_QUERY_FIELDS, "fields")?;
    if explores.broken.contains(&explore.value) {
        return None;
    }
    if !explores.by_name.contains_key(&explore.value) {
        let known = explores.by_name.keys().chain(&explores.broken).map(String::as_str);
        return block.cx.refuse(names::unknown("explore", &explore, known, block.cx));
    }
    Some(ExploreQuery { explore, columns, derived_columns: Vec::new(), filters, clock })
}
