//! Tells in constant time whether two expressions are the same, wherever each was written.

use std::mem::{Discriminant, discriminant};

use rustc_hash::FxHashMap;

use crate::sql::Type;
use crate::sql::tree::{ColumnId, Expr, ExprKind, Rel, RelKind};

/// Each copy of a subquery gets filters of its own, after which Athena no longer sees them as one.
pub const REPEATED_SUBQUERY: &str = "a subquery that is repeated in GROUP BY or ORDER BY";

/// Equal for equal expressions, within one [`ExprInterner`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ExprId(usize);

#[derive(Default)]
pub struct ExprInterner {
    known: FxHashMap<(Head, Vec<ExprId>), ExprId>,
    /// Columns that stand for something else.
    defined: FxHashMap<ColumnId, ExprId>,
    /// How many lambda parameters are in scope. They are told apart by position, not by name.
    parameters: usize,
}

/// All of an expression but its operands.
#[derive(PartialEq, Eq, Hash)]
enum Head {
    Column(ColumnId),
    Parameter(usize),
    Literal(String, Type),
    Cast(Type, bool),
    Named(&'static str),
    Numbered(Discriminant<ExprKind>, usize),
}

impl ExprInterner {
    pub fn of(&mut self, expr: &Expr) -> ExprId {
        self.enter(expr);
        let operands = expr.operands().map(|operand| self.of(operand)).collect();
        self.leave(expr, operands)
    }

    pub fn of_column(&mut self, column: ColumnId) -> ExprId {
        let defined = self.defined.get(&column).copied();
        defined.unwrap_or_else(|| self.intern(Head::Column(column), Vec::new()))
    }

    /// To be called before an expression's operands are looked at.
    pub fn enter(&mut self, expr: &Expr) {
        if let ExprKind::Lambda { parameters, .. } = &expr.kind {
            for &parameter in parameters {
                let shape = self.intern(Head::Parameter(self.parameters), Vec::new());
                self.define(parameter, shape);
                self.parameters += 1;
            }
        }
    }

    /// To be called after them.
    pub fn leave(&mut self, expr: &Expr, operands: Vec<ExprId>) -> ExprId {
        let numbered = |number| Head::Numbered(discriminant(&expr.kind), number);
        let head = match &expr.kind {
            ExprKind::Column(column) => return self.of_column(*column),
            ExprKind::Literal(literal) => Head::Literal(format!("{literal:?}"), expr.ty.clone()),
            ExprKind::Cast { or_null, .. } => Head::Cast(expr.ty.clone(), *or_null),
            ExprKind::Call { function: name, .. } | ExprKind::Other { name, .. } => {
                Head::Named(name)
            }
            ExprKind::Arithmetic { operator, .. } => numbered(*operator as usize),
            ExprKind::Compare { operator, .. } => numbered(*operator as usize),
            ExprKind::Field { index, .. } => numbered(*index),
            // Each is a use of its tables, so it equals only itself.
            ExprKind::Subquery { rel, .. } => numbered(rel.range.start),
            ExprKind::Lambda { parameters, .. } => {
                self.parameters -= parameters.len();
                numbered(parameters.len())
            }
            _ => numbered(0),
        };
        self.intern(head, operands)
    }

    pub fn define(&mut self, column: ColumnId, shape: ExprId) {
        self.defined.insert(column, shape);
    }

    pub fn define_call<'e>(
        &mut self,
        column: ColumnId,
        function: &'static str,
        exprs: impl Iterator<Item = &'e Expr>,
    ) {
        let operands = exprs.map(|expr| self.of(expr)).collect();
        let shape = self.intern(Head::Named(function), operands);
        self.define(column, shape);
    }

    /// Lets the columns of equal aggregate and window calls in one SELECT count as equal.
    pub fn define_calls(&mut self, rel: &Rel) {
        let last = |count: usize| rel.columns[rel.columns.len() - count..].iter().copied();
        match &rel.kind {
            RelKind::Filter { input, .. } => self.define_calls(input),
            RelKind::Aggregate { calls, .. } => {
                for (column, call) in last(calls.len()).zip(calls) {
                    self.define_call(column, call.function, call.exprs());
                }
            }
            RelKind::Window { input, calls } => {
                self.define_calls(input);
                for (column, call) in last(calls.len()).zip(calls) {
                    self.define_call(column, call.call.function, call.exprs());
                }
            }
            _ => {}
        }
    }

    fn intern(&mut self, head: Head, operands: Vec<ExprId>) -> ExprId {
        let next = ExprId(self.known.len());
        *self.known.entry((head, operands)).or_insert(next)
    }
}
