//! Recognises a query that repeats the expression of a source's computed column.
//!
//! pipec need not understand `parse_datetime(asked, 'dd/MMM/yyyy:HH:mm:ss Z')`. If the source
//! tracks a column with just that expression, then the query's value is that column's.

use std::mem::discriminant;

use super::{Lineage, as_call, choices};
use crate::sql::tree::{ColumnId, Expr, ExprKind, Literal};

/// A computed column of a source.
#[derive(Debug, Clone)]
pub struct ComputedColumn {
    /// Its position in the table.
    pub position: ColumnId,
    pub expr: Expr,
    /// Each column that `expr` mentions, and its position in the table.
    pub arguments: Vec<(ColumnId, ColumnId)>,
    /// Whether a query that repeats `expr` is traced to this column, and not through `expr`.
    pub is_recognised: bool,
}

/// One use of a table that has a recognised column.
pub(super) struct ComputedUse<'q> {
    pub computed: &'q [ComputedColumn],
    /// For each position in the table, the column that holds its value, if any still does.
    pub columns: Vec<Option<ColumnId>>,
}

impl ComputedColumn {
    /// Whether it is NULL in a row of NULLs, which is what an outer join makes of a missing row.
    /// There the column is NULL, so the repeated expression must be too.
    pub fn keeps_nulls(&self) -> bool {
        keeps_nulls(&self.expr)
    }
}

fn keeps_nulls(expr: &Expr) -> bool {
    if let Some(branches) = choices(expr) {
        return branches.into_iter().all(keeps_nulls);
    }
    match (&expr.kind, as_call(expr)) {
        (ExprKind::Column(_) | ExprKind::Literal(Literal::Null), _) => true,
        (_, Some(("concat_ws" | "format" | "json_array" | "json_object" | "typeof", _))) => false,
        (
            ExprKind::Call { .. }
            | ExprKind::Cast { .. }
            | ExprKind::Arithmetic { .. }
            | ExprKind::Field { .. }
            | ExprKind::Other { name: "subscript", .. },
            _,
        ) => expr.operands().any(keeps_nulls),
        _ => false,
    }
}

impl Lineage<'_> {
    /// The computed column whose expression `expr` repeats.
    pub(super) fn repeated_column(&self, expr: &Expr) -> Option<ColumnId> {
        self.computed_uses.iter().find_map(|table| {
            let mut recognised = table.computed.iter().filter(|column| column.is_recognised);
            let column = recognised.find(|it| self.repeats(expr, &it.expr, it, table))?;
            table.columns[column.position.0 as usize]
        })
    }

    /// Whether `expr` is `pattern`, which is part of the expression of `owner`.
    fn repeats(
        &self,
        expr: &Expr,
        pattern: &Expr,
        owner: &ComputedColumn,
        table: &ComputedUse,
    ) -> bool {
        match (&expr.kind, &pattern.kind) {
            _ if expr.ty != pattern.ty => false,
            (_, ExprKind::Column(argument)) => {
                let Some(&(_, position)) = owner.arguments.iter().find(|(id, _)| id == argument)
                else {
                    return false;
                };
                let is_that_column = matches!(expr.kind, ExprKind::Column(column)
                    if table.columns[position.0 as usize] == Some(self.before_renaming(column)));
                let inner =
                    || table.computed.iter().find(|it| it.position == position && it.keeps_nulls());
                is_that_column
                    || inner()
                        .is_some_and(|it| self.spend() && self.repeats(expr, &it.expr, it, table))
            }
            (ExprKind::Column(column), _) => {
                let definition = self.column(self.before_renaming(*column)).definition;
                definition.is_some_and(|it| self.repeats(it, pattern, owner, table))
            }
            (own, other) if same_operation(own, other) => {
                let mut pairs = expr.operands().zip(pattern.operands());
                expr.operands().count() == pattern.operands().count()
                    && pairs.all(|(a, b)| self.repeats(a, b, owner, table))
            }
            _ => false,
        }
    }

    /// The column that this one is, under another name in each select list between them.
    pub(super) fn before_renaming(&self, mut column: ColumnId) -> ColumnId {
        while let Some(ExprKind::Column(inner)) = self.column(column).definition.map(|it| &it.kind)
        {
            column = *inner;
        }
        column
    }
}

/// Whether the two are equal but for their operands.
fn same_operation(a: &ExprKind, b: &ExprKind) -> bool {
    use ExprKind::{Arithmetic, Call, Cast, Compare, Field, Lambda, Literal, Other, Subquery};
    match (a, b) {
        (Literal(a), Literal(b)) => a == b,
        (Cast { or_null: a, .. }, Cast { or_null: b, .. }) => a == b,
        (Call { function: a, .. }, Call { function: b, .. })
        | (Other { name: a, .. }, Other { name: b, .. }) => a == b,
        (Arithmetic { operator: a, .. }, Arithmetic { operator: b, .. }) => a == b,
        (Compare { operator: a, .. }, Compare { operator: b, .. }) => a == b,
        (Field { index: a, .. }, Field { index: b, .. }) => a == b,
        (Lambda { .. } | Subquery { .. }, _) => false,
        _ => discriminant(a) == discriminant(b),
    }
}
