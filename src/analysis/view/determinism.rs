//! Finds the columns whose values depend on the order in which the engine meets the rows.
//!
//! Two runs of such a query may differ and both be right, so `verify` must not compare them exactly.

use crate::analysis::tables::CheckedTables;
use crate::checked::{Column, Determinism, Input};
use crate::sql::tree::{Call, ColumnId, Expr, ExprKind};
use crate::sql::{ColumnFlow, ColumnSource, Query};

/// Aggregates that pick or estimate by the order of their input.
const ORDER_DEPENDENT: [&str; 8] = [
    "any_value",
    "approx_most_frequent",
    "approx_percentile",
    "arbitrary",
    "listagg",
    "multimap_agg",
    "numeric_histogram",
    "reservoir_sample",
];

/// Functions of an array that give the same result for any order of its elements.
const ORDER_BLIND: [&str; 6] =
    ["array_max", "array_min", "array_sort", "array_sum", "cardinality", "contains"];

/// Functions of an array that keep its elements' order.
const ORDER_KEEPING: [&str; 4] = ["array_distinct", "array_remove", "filter", "transform"];

pub fn mark(columns: &mut [Column], query: &Query, tables: &CheckedTables) {
    let found = vec![None; query.column_types.len()];
    let mut finder = Finder { flow: ColumnFlow::of(query), query, tables, found };
    for (column, &id) in columns.iter_mut().zip(&query.root.columns) {
        column.determinism = finder.of_column(id);
    }
}

struct Finder<'a> {
    flow: ColumnFlow<'a>,
    query: &'a Query,
    tables: &'a CheckedTables,
    /// Indexed by [`ColumnId`].
    found: Vec<Option<Determinism>>,
}

impl Finder<'_> {
    fn of_column(&mut self, id: ColumnId) -> Determinism {
        if let Some(known) = self.found[id.0 as usize] {
            return known;
        }
        // A recursive CTE leads back to its own column.
        self.found[id.0 as usize] = Some(Determinism::Exact);
        let found =
            stacker::maybe_grow(64 << 10, 1 << 20, || match self.flow.source(id).cloned() {
                Some(ColumnSource::Table { table_use, index }) => self.of_table(table_use, index),
                Some(ColumnSource::Selected(expr)) => self.of_expr(expr),
                Some(ColumnSource::OneOf(exprs)) => self.weakest(exprs),
                Some(ColumnSource::Copied(ids)) => {
                    ids.into_iter().map(|it| self.of_column(it)).max().unwrap_or_default()
                }
                Some(ColumnSource::Call(call)) => self.of_call(call),
                Some(ColumnSource::Unnested(arrays)) => self.ignoring_order(arrays),
                Some(ColumnSource::Opaque(_)) | None => Determinism::Exact,
            });
        self.found[id.0 as usize] = Some(found);
        found
    }

    /// A stored view gives the same rows to every reader. A plain one is computed anew.
    fn of_table(&self, table_use: usize, index: usize) -> Determinism {
        let Some((Input::View(view), _)) = self.tables.get(self.query.tables[table_use].table)
        else {
            return Determinism::Exact;
        };
        let view = Some(&self.tables.checked[view]).filter(|view| view.stored().is_none());
        view.and_then(|view| view.columns.get(index))
            .map_or(Determinism::Exact, |it| it.determinism)
    }

    fn of_call(&mut self, call: &Call) -> Determinism {
        let is_unordered = call.order_by.is_empty();
        match self.weakest(&call.arguments) {
            Determinism::Exact if is_unordered && call.function == "array_agg" => {
                Determinism::AnyOrder
            }
            Determinism::Exact if !(is_unordered && ORDER_DEPENDENT.contains(&call.function)) => {
                Determinism::Exact
            }
            _ => Determinism::Arbitrary,
        }
    }

    fn of_expr(&mut self, expr: &Expr) -> Determinism {
        match &expr.kind {
            ExprKind::Column(id) => self.of_column(*id),
            ExprKind::Subquery { rel, .. } if !rel.columns.is_empty() => {
                self.of_column(rel.columns[0])
            }
            ExprKind::Call { function, arguments } if ORDER_BLIND.contains(function) => {
                self.ignoring_order(arguments)
            }
            ExprKind::Call { function, arguments } if ORDER_KEEPING.contains(function) => {
                self.weakest(arguments)
            }
            _ if self.weakest(expr.operands()) == Determinism::Exact => Determinism::Exact,
            _ => Determinism::Arbitrary,
        }
    }

    fn ignoring_order(&mut self, exprs: &[Expr]) -> Determinism {
        Some(self.weakest(exprs)).filter(|it| *it != Determinism::AnyOrder).unwrap_or_default()
    }

    fn weakest<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Determinism {
        exprs.into_iter().map(|expr| self.of_expr(expr)).max().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use crate::checked::Determinism::{AnyOrder, Arbitrary, Exact};

    #[test]
    fn a_column_is_as_certain_as_the_least_certain_thing_that_it_shows() {
        let project = crate::testing::compile(
            r#"source: s { column: n { type: bigint } }
            view: plain { derived_table: { sql: SELECT arbitrary(n) AS one, array_agg(n) AS ns, array_agg(n ORDER BY n) AS sorted FROM s ;; } }
            view: v { derived_table: { sql: SELECT one + 1 AS a, array_distinct(ns) AS b, ns[1] AS c, cardinality(ns) AS d, sorted FROM plain ;; } }"#,
        );
        let found: Vec<_> = project.views[1].columns.iter().map(|it| it.determinism).collect();
        assert_eq!(found, [Arbitrary, AnyOrder, Arbitrary, Exact, Exact]);
    }
}
