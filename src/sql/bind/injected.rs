//! Finds scans of a table whose injected partition no filter fixes.
//!
//! Athena pushes filters down before it looks for the partition's values, so this follows them
//! down too: through subqueries, CTEs, unions, grouping keys and the equalities of joins.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binder, walk};
use crate::diagnostic::catalog::sql::UNFILTERED_INJECTED_PARTITION;
use crate::sql::Table;
use crate::sql::tree::{ColumnId, Comparison, Expr, ExprKind, JoinKind, Rel, RelKind};

/// Columns that filters above have limited to a list of constants.
type Fixed = FxHashSet<ColumnId>;

impl Binder<'_> {
    pub(super) fn check_injected_partitions(&mut self, root: &Rel) {
        if !self.scanned.iter().any(|table| table.columns.iter().any(|column| column.injected)) {
            return;
        }
        let mut search =
            Search { tables: &self.scanned, ctes: FxHashMap::default(), unfixed: Vec::new() };
        search.rel(root, Fixed::default());
        // A CTE reads only those before it, so all its uses are known by its turn.
        for (index, cte) in self.ctes.iter().enumerate().rev() {
            if let Some(fixed) = search.ctes.remove(&index) {
                search.rel(cte, select(&cte.columns, fixed));
            }
        }
        for (table_use, index) in search.unfixed {
            let (table, range) = (self.scanned[table_use], &self.tables[table_use].range);
            let column = &table.columns[index];
            let message = format!("`{}` is read without a value for `{}`", table.name, column.name);
            let problem = self.problem(UNFILTERED_INJECTED_PARTITION, message, range, "read here");
            let problem = problem.also(column.declared_at, "an injected partition");
            self.report(problem.help(format!("add `WHERE {} = '…'`", column.name)));
        }
    }
}

struct Search<'s> {
    tables: &'s [&'s Table],
    /// For each column of each CTE that is read, whether every use so far fixes it.
    ctes: FxHashMap<usize, Vec<bool>>,
    /// Table uses, and their columns.
    unfixed: Vec<(usize, usize)>,
}

impl Search<'_> {
    fn rel(&mut self, rel: &Rel, mut fixed: Fixed) {
        rel.exprs().into_iter().for_each(|expr| self.subqueries(expr));
        let flags = || rel.columns.iter().map(|column| fixed.contains(column));
        match &rel.kind {
            RelKind::Scan(table_use) => {
                let columns = self.tables[*table_use].columns.iter().zip(flags()).enumerate();
                let unfixed = columns.filter(|(_, (column, fixed))| column.injected && !fixed);
                self.unfixed.extend(unfixed.map(|(index, _)| (*table_use, index)));
            }
            RelKind::Cte(index) => {
                let always = self.ctes.entry(*index).or_insert_with(|| flags().collect());
                always.iter_mut().zip(flags()).for_each(|(always, now)| *always &= now);
            }
            RelKind::Filter { input, condition } => {
                fix(condition, &mut fixed);
                self.rel(input, fixed);
            }
            RelKind::Project { input, exprs } => {
                self.rel(input, sources(exprs.iter().zip(flags())))
            }
            RelKind::Aggregate { input, keys, .. } => {
                self.rel(input, sources(keys.iter().map(|key| &key.expr).zip(flags())));
            }
            RelKind::Window { input, calls } => {
                let partitions = |column: &ColumnId| {
                    calls.iter().all(|call| {
                        call.partition_by.iter().any(|key| key.kind == ExprKind::Column(*column))
                    })
                };
                fixed.retain(partitions);
                self.rel(input, fixed);
            }
            RelKind::Join { kind, left, right, condition } => {
                let mut matched = fixed.clone();
                condition.iter().for_each(|condition| fix(condition, &mut matched));
                // A filter on the other side's columns drops the rows that the join would keep.
                let keeps =
                    |other: &Rel| !other.columns.iter().any(|column| fixed.contains(column));
                let keeps_left = matches!(kind, JoinKind::Left | JoinKind::Full) && keeps(right);
                let keeps_right = matches!(kind, JoinKind::Right | JoinKind::Full) && keeps(left);
                self.rel(left, if keeps_left { &fixed } else { &matched }.clone());
                self.rel(right, if keeps_right { fixed } else { matched });
            }
            RelKind::Set { inputs, .. } => {
                inputs.iter().for_each(|input| self.rel(input, select(&input.columns, flags())))
            }
            RelKind::Distinct(input) | RelKind::Sort { input, .. } | RelKind::Sample(input) => {
                self.rel(input, fixed)
            }
            _ => rel.inputs().into_iter().for_each(|input| self.rel(input, Fixed::default())),
        }
    }

    fn subqueries(&mut self, expr: &Expr) {
        if let ExprKind::Subquery { rel, .. } = &expr.kind {
            self.rel(rel, Fixed::default());
        }
        expr.operands().for_each(|operand| self.subqueries(operand));
    }
}

fn select(columns: &[ColumnId], flags: impl IntoIterator<Item = bool>) -> Fixed {
    columns.iter().zip(flags).filter(|(_, fixed)| *fixed).map(|(column, _)| *column).collect()
}

fn sources<'e>(exprs: impl Iterator<Item = (&'e Expr, bool)>) -> Fixed {
    exprs.filter(|(_, fixed)| *fixed).filter_map(|(expr, _)| column(expr)).collect()
}

fn column(expr: &Expr) -> Option<ColumnId> {
    match &expr.kind {
        ExprKind::Column(column) => Some(*column),
        ExprKind::Cast { value, .. } if value.ty.coerces_to(&expr.ty) => column(value),
        _ => None,
    }
}

/// Adds the columns that `condition` fixes, given those that are fixed already.
fn fix(condition: &Expr, fixed: &mut Fixed) {
    // Twice, for an equality that stands before the filter that it passes on.
    for _ in 0..2 {
        let mut found = Fixed::default();
        fixes(condition, fixed, &mut found);
        fixed.extend(found);
    }
}

fn fixes(condition: &Expr, known: &Fixed, found: &mut Fixed) {
    let is_constant = |expr: &Expr| {
        column(expr).is_some_and(|column| known.contains(&column))
            || !walk::holds(expr, &|kind| {
                matches!(kind, ExprKind::Column(_) | ExprKind::Subquery { .. })
            })
    };
    match &condition.kind {
        ExprKind::Compare {
            operator: Comparison::Equal | Comparison::NotDistinct,
            left,
            right,
        } => {
            found.extend(column(left).filter(|_| is_constant(right)));
            found.extend(column(right).filter(|_| is_constant(left)));
        }
        ExprKind::InList { value, list } => {
            found.extend(column(value).filter(|_| list.iter().all(is_constant)))
        }
        ExprKind::And(terms) => terms.iter().for_each(|term| fixes(term, known, found)),
        ExprKind::Or(terms) => {
            let each = terms.iter().map(|term| {
                let mut own = Fixed::default();
                fixes(term, known, &mut own);
                own
            });
            found.extend(each.reduce(|all, own| &all & &own).unwrap_or_default());
        }
        _ => {}
    }
}
