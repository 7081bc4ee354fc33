//! Visits every part of a typed query.

use super::tree::{Expr, ExprKind, Query, Rel};

#[derive(Clone, Copy)]
pub enum Part<'q> {
    Rel(&'q Rel),
    Expr(&'q Expr),
}

impl Query {
    /// Each relation and expression, before those inside it. CTEs come first, used or not.
    pub fn walk<'q>(&'q self, visit: &mut impl FnMut(Part<'q>)) {
        self.ctes.iter().chain([&self.root]).for_each(|rel| Part::Rel(rel).walk(visit));
    }
}

impl<'q> Part<'q> {
    pub fn walk(self, visit: &mut impl FnMut(Part<'q>)) {
        visit(self);
        match self {
            Part::Rel(rel) => {
                rel.inputs().into_iter().for_each(|input| Part::Rel(input).walk(visit));
                rel.exprs().into_iter().for_each(|expr| Part::Expr(expr).walk(visit));
            }
            Part::Expr(expr) => {
                expr.operands().for_each(|operand| Part::Expr(operand).walk(visit));
                if let ExprKind::Subquery { rel, .. } = &expr.kind {
                    Part::Rel(rel).walk(visit);
                }
            }
        }
    }
}

/// The operands of a condition's top-level ANDs.
pub fn conjuncts(condition: &Expr) -> Vec<&Expr> {
    match &condition.kind {
        ExprKind::And(all) => all.iter().flat_map(conjuncts).collect(),
        _ => vec![condition],
    }
}
