//! Follows a column's values down through the operators that only pass them on.

use itertools::Itertools;

use crate::reach::facts::{Lineage, Node, TimeEncoding, TracedTime};
use crate::sql::TableId;
use crate::sql::tree::{ColumnId, Comparison, Expr, ExprKind, RelKind};

/// A column of a source or of a stored view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct InputColumn {
    pub table: TableId,
    pub position: usize,
}

/// What a column that a node introduces holds, in terms of the row below.
#[derive(Clone, Copy)]
pub(super) enum ValueBelow<'q> {
    Expr(&'q Expr),
    Column(ColumnId),
}

impl ValueBelow<'_> {
    pub fn trace(self, lineage: &Lineage, reading: &TimeEncoding) -> TracedTime {
        match self {
            ValueBelow::Expr(expr) => lineage.trace(expr, reading),
            ValueBelow::Column(column) => lineage.trace_column(column, reading),
        }
    }
}

/// The columns of a projection or a CTE, and the keys of a grouping.
pub(super) fn values_below<'q>(node: &Node<'q>) -> Vec<(ColumnId, ValueBelow<'q>)> {
    let columns = node.rel.columns.iter().copied();
    match &node.rel.kind {
        RelKind::Project { exprs, .. } => columns.zip(exprs.iter().map(ValueBelow::Expr)).collect(),
        RelKind::Aggregate { keys, .. } => {
            let keys = columns.zip(keys).filter(|(_, key)| key.in_every_set);
            keys.map(|(column, key)| (column, ValueBelow::Expr(&key.expr))).collect()
        }
        RelKind::Cte(_) => {
            node.stands_for.iter().map(|&(own, inner)| (own, ValueBelow::Column(inner))).collect()
        }
        _ => Vec::new(),
    }
}

pub(super) fn value_below<'q>(node: &Node<'q>, column: ColumnId) -> Option<ValueBelow<'q>> {
    values_below(node).into_iter().find_map(|(own, value)| (own == column).then_some(value))
}

/// The relations that a node's rows are made from: its inputs, or a CTE's body.
pub(super) fn nodes_below<'a>(lineage: &'a Lineage<'a>, node: &'a Node<'a>) -> &'a [Node<'a>] {
    match node.rel.kind {
        RelKind::Cte(index) => lineage.cte(index).map_or(&[], std::slice::from_ref),
        _ => &node.inputs,
    }
}

/// The table's column of which `value`, over the rows of `node`, is a plain copy.
pub(super) fn stored_column<'a>(
    lineage: &'a Lineage<'a>,
    mut node: &'a Node<'a>,
    value: &Expr,
) -> Option<InputColumn> {
    let ExprKind::Column(mut column) = value.kind else { return None };
    loop {
        let position = node.rel.columns.iter().position(|&own| own == column);
        column = match (&node.rel.kind, value_below(node, column)) {
            (&RelKind::Scan(used), _) => {
                let table = lineage.query().tables[used].table;
                return Some(InputColumn { table, position: position? });
            }
            (_, Some(ValueBelow::Column(inner)))
            | (_, Some(ValueBelow::Expr(&Expr { kind: ExprKind::Column(inner), .. }))) => inner,
            (_, Some(ValueBelow::Expr(_))) => return None,
            (_, None) => column,
        };
        node = nodes_below(lineage, node).iter().find(|it| lineage.is_born_in(column, it))?;
    }
}

/// The same for each key of a window or a grouping, in a fixed order.
pub(super) fn stored_keys<'a, 'e>(
    lineage: &'a Lineage<'a>,
    input: &'a Node<'a>,
    keys: impl IntoIterator<Item = &'e Expr>,
) -> Vec<Option<InputColumn>> {
    keys.into_iter().map(|key| stored_column(lineage, input, key)).sorted().collect()
}

/// The columns that `conditions` compare between two uses of one table, which lie in `sides`.
pub(super) fn self_join_keys<'a>(
    lineage: &'a Lineage<'a>,
    sides: &[&'a Node<'a>],
    conditions: &[&Expr],
) -> Vec<Option<InputColumn>> {
    let stored = |value| sides.iter().find_map(|side| stored_column(lineage, side, value));
    let pairs = conditions.iter().filter_map(|it| equated(it)).map(|pair| pair.map(stored));
    pairs.filter(|[a, b]| a.is_some() && a == b).map(|[a, _]| a).sorted().collect()
}

/// The operands of an `=`.
pub(super) fn equated(condition: &Expr) -> Option<[&Expr; 2]> {
    match &condition.kind {
        ExprKind::Compare { operator: Comparison::Equal, left, right } => Some([left, right]),
        _ => None,
    }
}

/// Whether every column that `expr` mentions passes `test`. A subquery fails it.
pub(super) fn mentions_only(expr: &Expr, test: &impl Fn(ColumnId) -> bool) -> bool {
    match expr.kind {
        ExprKind::Column(column) => test(column),
        ExprKind::Subquery { .. } => false,
        _ => expr.operands().all(|operand| mentions_only(operand, test)),
    }
}
