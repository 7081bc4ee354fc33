//! Walks over a tree under construction, most of them able to change it.

use crate::diagnostic::TextRange;
use crate::sql::tree::{
    Call, ColumnId, Expr, ExprKind, FrameBound, Rel, RelKind, SubqueryUsage, WindowCall,
};

type VisitColumn<'v> = dyn FnMut(&mut ColumnId, &TextRange) + 'v;

/// Whether this expression or one inside it is as wanted, short of subqueries' relations.
pub fn holds(expr: &Expr, is_wanted: &dyn Fn(&ExprKind) -> bool) -> bool {
    is_wanted(&expr.kind) || expr.operands().any(|operand| holds(operand, is_wanted))
}

pub fn count(expr: &Expr) -> usize {
    1 + expr.operands().map(count).sum::<usize>()
}

pub fn mentions_any(rel: &Rel, columns: &[ColumnId]) -> bool {
    rel.inputs().into_iter().any(|input| mentions_any(input, columns))
        || rel.exprs().into_iter().any(|expr| expr_mentions_any(expr, columns))
}

fn expr_mentions_any(expr: &Expr, columns: &[ColumnId]) -> bool {
    let itself = match &expr.kind {
        ExprKind::Column(column) => columns.contains(column),
        ExprKind::Subquery { rel, .. } => mentions_any(rel, columns),
        _ => false,
    };
    itself || expr.operands().any(|operand| expr_mentions_any(operand, columns))
}

/// Visits each mention of a column, in subqueries too.
pub fn columns(expr: &mut Expr, visit: &mut VisitColumn) {
    match &mut expr.kind {
        ExprKind::Column(column) => visit(column, &expr.range),
        ExprKind::Subquery { rel, .. } => rel_columns(rel, visit),
        _ => {}
    }
    for operand in operands(expr) {
        columns(operand, visit);
    }
}

pub fn rel_columns(rel: &mut Rel, visit: &mut VisitColumn) {
    let (inputs, exprs) = parts(rel);
    for input in inputs {
        rel_columns(input, visit);
    }
    for expr in exprs {
        columns(expr, visit);
    }
}

/// In the order of [`Expr::operands`].
pub fn operands(expr: &mut Expr) -> Vec<&mut Expr> {
    match &mut expr.kind {
        ExprKind::Column(_) | ExprKind::Literal(_) => Vec::new(),
        ExprKind::Cast { value: one, .. }
        | ExprKind::Negate(one)
        | ExprKind::Not(one)
        | ExprKind::IsNull(one)
        | ExprKind::Field { row: one, .. }
        | ExprKind::Lambda { body: one, .. } => vec![one],
        ExprKind::Arithmetic { left, right, .. } | ExprKind::Compare { left, right, .. } => {
            vec![left, right]
        }
        ExprKind::Call { arguments: all, .. }
        | ExprKind::And(all)
        | ExprKind::Or(all)
        | ExprKind::Row(all)
        | ExprKind::Other { operands: all, .. } => all.iter_mut().collect(),
        ExprKind::InList { value, list } => std::iter::once(&mut **value).chain(list).collect(),
        ExprKind::Case { conditions, results } => conditions.iter_mut().chain(results).collect(),
        ExprKind::Subquery { usage, .. } => match usage {
            SubqueryUsage::Scalar | SubqueryUsage::Exists => Vec::new(),
            SubqueryUsage::In(value) | SubqueryUsage::Quantified(value) => vec![value],
        },
    }
}

pub fn call_exprs(call: &mut Call) -> impl Iterator<Item = &mut Expr> {
    let order = call.order_by.iter_mut().map(|key| &mut key.expr);
    call.arguments.iter_mut().chain(call.filter.as_deref_mut()).chain(order)
}

pub fn window_exprs(window: &mut WindowCall) -> impl Iterator<Item = &mut Expr> {
    let order = window.order_by.iter_mut().map(|key| &mut key.expr);
    let bounds = [&mut window.frame.start, &mut window.frame.end];
    let offsets = bounds.into_iter().filter_map(|bound| match bound {
        FrameBound::Preceding(offset) | FrameBound::Following(offset) => Some(&mut **offset),
        FrameBound::Unbounded | FrameBound::CurrentRow => None,
    });
    call_exprs(&mut window.call).chain(&mut window.partition_by).chain(order).chain(offsets)
}

fn parts(rel: &mut Rel) -> (Vec<&mut Rel>, Vec<&mut Expr>) {
    match &mut rel.kind {
        RelKind::Scan(_) | RelKind::Cte(_) => (Vec::new(), Vec::new()),
        RelKind::Values(rows) => (Vec::new(), rows.iter_mut().flatten().collect()),
        RelKind::Unnest { arguments, .. } => (Vec::new(), arguments.iter_mut().collect()),
        RelKind::Filter { input, condition } => (vec![input], vec![condition]),
        RelKind::Project { input, exprs } => (vec![input], exprs.iter_mut().collect()),
        RelKind::Join { left, right, condition, .. } => {
            (vec![left, right], condition.iter_mut().collect())
        }
        RelKind::Aggregate { input, keys, calls } => {
            let keys = keys.iter_mut().map(|key| &mut key.expr);
            (vec![input], keys.chain(calls.iter_mut().flat_map(call_exprs)).collect())
        }
        RelKind::Window { input, calls } => {
            (vec![input], calls.iter_mut().flat_map(window_exprs).collect())
        }
        RelKind::Sort { input, keys } => {
            (vec![input], keys.iter_mut().map(|key| &mut key.expr).collect())
        }
        RelKind::Distinct(input) | RelKind::Limit(input) | RelKind::Sample(input) => {
            (vec![input], Vec::new())
        }
        RelKind::Set { inputs, .. } => (inputs.iter_mut().collect(), Vec::new()),
        RelKind::Opaque { inputs, exprs } => {
            (inputs.iter_mut().collect(), exprs.iter_mut().collect())
        }
    }
}
