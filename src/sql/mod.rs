//! Athena SQL: from text to a typed relational tree. Knows nothing of increments.

mod bind;
mod catalog;
mod flow;
pub mod functions;
pub mod inline;
mod lineage;
mod lint;
mod parse;
pub mod quote;
#[cfg(test)]
mod tests;
pub mod tree;
mod trino;
mod types;
mod walk;

pub use bind::{CallSite, ExprInterner, InScope, Mention, Survey, special_forms};
pub use catalog::{Catalog, Lookup, Table, TableColumn, TableId, ValueFormat};
pub use flow::{ColumnFlow, ColumnSource};
pub use lineage::{ColumnUse, QueryLineage, Role};
pub use lint::{lint, output_formats};
pub use parse::{cte_names, table_names};
pub use tree::Query;
pub use trino::for_trino;
pub use types::{RowField, Type};
pub use walk::{Part, conjuncts};

use crate::diagnostic::catalog::sql::UNSUPPORTED_SQL;
use crate::diagnostic::{Diagnostic, MappedText, TextRange};

/// Checks one query. Gives no tree if it has an error, or reads a table that has one.
pub fn check_query(
    sql: &MappedText,
    catalog: &dyn Catalog,
    problems: &mut Vec<Diagnostic>,
) -> Option<Query> {
    let bound = parse::query(sql, |query, tokens| bind::query(query, tokens, catalog, problems));
    bound.map_err(|problem| problems.push(*problem)).ok()?
}

/// Checks a scalar expression over one row of `table`, whose columns may be qualified by its name.
/// The tree is a one-column projection of a scan, whose `TableUse` has an empty range.
pub fn check_expression(
    sql: &MappedText,
    table: &Table,
    problems: &mut Vec<Diagnostic>,
) -> Option<Query> {
    let bound =
        parse::expression(sql, |expr, tokens| bind::expression(expr, tokens, table, problems));
    bound.map_err(|problem| problems.push(*problem)).ok()?
}

/// What can be learned from a query that parses, whatever other errors it has. `cursor` is an
/// offset in the column name whose scope is wanted.
pub fn survey(sql: &MappedText, catalog: &dyn Catalog, cursor: Option<usize>) -> Survey {
    parse::query(sql, |query, tokens| bind::survey(query, tokens, catalog, cursor))
        .unwrap_or_default()
}

/// Valid SQL that is beyond this compiler, which the message must not blame on its author.
fn unsupported(tokens: &parse::Tokens, what: &str, range: TextRange) -> Diagnostic {
    let message = format!("pipec cannot check {what} yet");
    tokens.problem(UNSUPPORTED_SQL, message, range, "a gap in pipec, not a mistake in the query")
}
