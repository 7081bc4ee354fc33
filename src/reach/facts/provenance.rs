//! Finds the tables that a time comes from, even where it cannot be traced.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lineage, Node, TracedTime, choices, picked_value};
use crate::sql::tree::{ColumnId, Expr, ExprKind, RelKind};
use crate::sql::{ColumnFlow, ColumnSource};

/// Where a time's values come from.
#[derive(Debug, Default)]
pub struct Provenance {
    /// Each is one of the query's table uses, and a position in that table.
    columns: Vec<(usize, ColumnId)>,
    /// Whether some values come from no table, as those of a calendar written in the query do.
    pub is_partly_constant: bool,
}

impl Provenance {
    pub fn columns_of(&self, table: usize) -> Vec<ColumnId> {
        self.columns.iter().filter(|(own, _)| *own == table).map(|&(_, column)| column).collect()
    }
}

impl<'q> Lineage<'q> {
    /// `time` is computed from `values`, which are expressions over the rows of `root`.
    pub fn provenance(&self, root: &Node<'q>, time: &TracedTime, values: &[&Expr]) -> Provenance {
        let (flow, stands_for) = (ColumnFlow::of(self.query), self.stand_ins(root));
        let mut pending = origin_columns(time).unwrap_or_else(|| self.ingredients(values));
        let (mut provenance, mut seen) = (Provenance::default(), FxHashSet::default());
        while let Some(column) = pending.pop() {
            if !seen.insert(column) {
                continue;
            }
            let exprs = match flow.source(column).or_else(|| stands_for.get(&column)) {
                Some(&ColumnSource::Table { table_use, index }) => {
                    provenance.columns.push((table_use, ColumnId(index as u32)));
                    continue;
                }
                Some(ColumnSource::Copied(columns)) => {
                    pending.extend(columns);
                    continue;
                }
                Some(ColumnSource::Opaque(inputs)) => {
                    pending.extend(inputs.iter().flat_map(|input| &input.columns));
                    continue;
                }
                Some(ColumnSource::Selected(expr)) => vec![*expr],
                Some(ColumnSource::OneOf(exprs)) => exprs.clone(),
                Some(ColumnSource::Unnested(arguments)) => arguments.iter().collect(),
                Some(ColumnSource::Call(call)) => picked_value(call)
                    .map_or_else(|| call.arguments.iter().collect(), |it| vec![it]),
                None => continue,
            };
            let columns = self.ingredients(&exprs);
            provenance.is_partly_constant |= columns.is_empty();
            pending.extend(columns);
        }
        provenance
    }

    /// The sources of the virtual columns which the query's tree lacks.
    fn stand_ins(&self, root: &Node<'q>) -> FxHashMap<ColumnId, ColumnSource<'q>> {
        let mut sources = FxHashMap::default();
        let mut pending: Vec<&Node> = self.ctes.iter().flatten().chain([root]).collect();
        while let Some(node) = pending.pop() {
            pending.extend(node.inputs.iter().chain(node.subqueries.iter().map(|(_, it)| it)));
            sources.extend(node.stands_for.iter().map(|&(own, other)| match node.rel.kind {
                RelKind::Scan(table_use) => {
                    (own, ColumnSource::Table { table_use, index: other.0 as usize })
                }
                _ => (own, ColumnSource::Copied(vec![other])),
            }));
            sources.extend(
                node.hidden.iter().map(|(own, it)| (*own, ColumnSource::Copied(it.clone()))),
            );
        }
        sources
    }

    /// A traced time is made of its origins alone, and not of what chooses its branch or its zone.
    fn ingredients(&self, exprs: &[&Expr]) -> Vec<ColumnId> {
        let of_one = |expr: &&Expr| match &expr.kind {
            ExprKind::Column(column) => vec![*column],
            ExprKind::Subquery { rel, .. } => rel.columns.clone(),
            _ => (self.readings(expr).first())
                .and_then(|reading| origin_columns(&self.trace(expr, reading)))
                .unwrap_or_else(|| {
                    self.ingredients(&choices(expr).unwrap_or_else(|| expr.operands().collect()))
                }),
        };
        exprs.iter().flat_map(of_one).collect()
    }
}

fn origin_columns(time: &TracedTime) -> Option<Vec<ColumnId>> {
    (!time.origins.is_empty()).then(|| time.origins.iter().map(|it| it.term.column).collect())
}
