//! The top of a query: its select list, DISTINCT, ORDER BY and LIMIT.

use rustc_hash::{FxHashMap, FxHashSet};
use sqlparser::ast::{self, OrderByKind};

use super::expr::{position_in, start_of};
use super::field_spelling::FieldSpellings;
use super::intern::{ExprInterner, REPEATED_SUBQUERY};
use super::scope::{BoundRelation, NameScope, ScopeColumn};
use super::select::{Clauses, windowed};
use super::{Binder, ExprContext, broken, over, plural, walk};
use crate::diagnostic::TextRange;
use crate::diagnostic::catalog::sql::{MISPLACED_EXPRESSION, NOT_SELECTED};
use crate::sql::tree::{ColumnId, Expr, Rel, RelKind, SortKey, WindowCall};

/// ORDER BY and LIMIT. The keys may mention both the select list's columns and those of its input.
#[derive(Default)]
pub struct Ordering {
    pub keys: Vec<SortKey>,
    pub windows: Vec<(ColumnId, WindowCall)>,
    range: TextRange,
    limit: Option<TextRange>,
}

impl Ordering {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let windows = self.windows.iter_mut().flat_map(|(_, call)| walk::window_exprs(call));
        self.keys.iter_mut().map(|key| &mut key.expr).chain(windows)
    }
}

impl<'a> Binder<'a> {
    /// For a query whose body is no plain SELECT, so that ORDER BY sees only its outputs.
    pub(super) fn order_outputs(
        &mut self,
        mut body: BoundRelation<'a>,
        query: &'a ast::Query,
    ) -> BoundRelation<'a> {
        let ordering = self.ordering(
            query,
            &mut body.scope,
            ExprContext::scalar("the ORDER BY of this query"),
        );
        body.rel = ordered(body.rel, ordering);
        body
    }

    pub(super) fn ordering(
        &mut self,
        query: &'a ast::Query,
        outputs: &mut NameScope<'a>,
        place: ExprContext,
    ) -> Ordering {
        let mut ordering = Ordering { limit: self.limit(query), ..Ordering::default() };
        let Some(ast::OrderBy { kind: OrderByKind::Expressions(keys), .. }) = &query.order_by
        else {
            return ordering;
        };
        self.level.place = place;
        let earlier_aggregates = self.level.aggregates.len();
        for key in keys {
            let expr = match position_in(&key.expr) {
                Some((position, range)) => match self.position(
                    "ORDER BY",
                    position,
                    &range,
                    outputs.fields().len(),
                    outputs.open,
                ) {
                    Some(index) => self.reference(outputs.fields()[index].column, range),
                    None => broken(range),
                },
                None => self.within(outputs, |binder| binder.expr(&key.expr)),
            };
            ordering.keys.push(self.sort_key(expr, &key.options));
        }
        if let (Some(first), Some(last), Some(written)) =
            (keys.first(), ordering.keys.last(), keys.last())
        {
            let words = usize::from(written.options.sort.is_some())
                + 2 * usize::from(written.options.nulls_first.is_some());
            ordering.range =
                self.tokens.widen(start_of(&first.expr)..last.expr.range.end, 2, words);
        }
        self.check_ordering_aggregates(earlier_aggregates, outputs);
        ordering.windows = std::mem::take(&mut self.level.windows);
        ordering
    }

    /// In ORDER BY a name means the selected column, which exists only once rows are aggregated.
    fn check_ordering_aggregates(&mut self, first: usize, outputs: &NameScope) {
        let mut calls = self.level.aggregates.split_off(first);
        if calls.is_empty() {
            return;
        }
        let selected: FxHashMap<_, _> =
            outputs.fields().iter().map(|field| (field.column, &field.range)).collect();
        for expr in calls.iter_mut().flat_map(|(_, call)| walk::call_exprs(call)) {
            walk::columns(expr, &mut |column, range| {
                if let Some(item) = selected.get(column) {
                    let message = "an aggregate in ORDER BY cannot use a column of the select list";
                    let problem = self.problem(
                        MISPLACED_EXPRESSION,
                        message,
                        range,
                        "means the selected column",
                    );
                    let problem = problem.also(self.span(item), "selected here");
                    self.report(problem.help(
                        "order by the alias alone, or put the table's name before the column",
                    ));
                }
            });
        }
        self.level.aggregates.append(&mut calls);
    }

    /// The index of the selected column at a position that counts from 1.
    pub(super) fn position(
        &mut self,
        clause: &str,
        position: i64,
        range: &TextRange,
        count: usize,
        open: bool,
    ) -> Option<usize> {
        let index = usize::try_from(position).ok().and_then(|position| position.checked_sub(1));
        let index = index.filter(|&index| index < count && !open);
        if index.is_none() && !open {
            let message = format!("{clause} {position} is not a position in the select list");
            let label = format!("the list has {}", plural(count, "column"));
            self.report(self.problem(NOT_SELECTED, message, range, label));
        }
        index
    }

    pub(super) fn sort_keys(&mut self, keys: &'a [ast::OrderByExpr]) -> Vec<SortKey> {
        let bind = |key: &'a ast::OrderByExpr| {
            let expr = self.expr(&key.expr);
            self.sort_key(expr, &key.options)
        };
        keys.iter().map(bind).collect()
    }

    fn sort_key(&mut self, expr: Expr, options: &ast::OrderByOptions) -> SortKey {
        if !expr.ty.is_orderable() {
            self.report(self.mismatch(format!("values of `{}` have no order", expr.ty), &[&expr]));
        }
        let descending = options.sort == Some(ast::OrderBySort::Desc);
        // Athena puts NULLs last in either direction.
        SortKey { expr, descending, nulls_first: options.nulls_first == Some(true) }
    }

    /// Stacks the select list and all that follows it on `input`.
    pub(super) fn project(
        &mut self,
        input: Rel,
        clauses: Clauses<'a>,
        distinct: bool,
        range: TextRange,
    ) -> BoundRelation<'a> {
        let Clauses { outputs, mut exprs, mut ordering, .. } = clauses;
        let mut columns = outputs.columns();
        if distinct {
            for expr in &exprs {
                self.check_comparable("DISTINCT", &expr.ty, &expr.range);
            }
            self.order_by_selected(&input, &exprs, &outputs, &mut ordering);
        } else if !ordering.keys.is_empty() {
            for (column, source) in self.carry_for_sorting(&input, &mut ordering) {
                columns.push(column);
                exprs.push(source);
            }
        }
        let kind = RelKind::Project { input: Box::new(input), exprs };
        let mut rel = Rel { kind, columns, range: range.clone() };
        if distinct {
            let keyword = self.tokens.range(self.tokens.at(range.start) + 1);
            rel = over(rel, keyword, RelKind::Distinct);
        }
        let relation = BoundRelation { rel: ordered(rel, ordering), scope: outputs, extent: range };
        match relation.rel.columns.len() == relation.scope.fields().len() {
            true => relation,
            false => self.keep_outputs(relation),
        }
    }

    /// Gives a column of the select list to each of the input's that ORDER BY mentions.
    fn carry_for_sorting(&mut self, input: &Rel, ordering: &mut Ordering) -> Vec<(ColumnId, Expr)> {
        let below: FxHashSet<_> = input.columns.iter().copied().collect();
        let (mut carried, mut copies) = (Vec::new(), FxHashMap::default());
        for expr in ordering.exprs_mut() {
            walk::columns(expr, &mut |column, range| {
                if below.contains(column) {
                    *column = *copies.entry(*column).or_insert_with(|| {
                        let copy = self.copy_column(*column);
                        carried.push((copy, self.reference(*column, range.clone())));
                        copy
                    });
                }
            });
        }
        carried
    }

    /// After DISTINCT, each key must be one of the selected expressions.
    fn order_by_selected(
        &mut self,
        input: &Rel,
        exprs: &[Expr],
        outputs: &NameScope,
        ordering: &mut Ordering,
    ) {
        if ordering.keys.is_empty() || outputs.open {
            return;
        }
        let mut shapes = ExprInterner::default();
        shapes.define_calls(input);
        let mut selected = FxHashMap::default();
        for (expr, field) in exprs.iter().zip(outputs.fields()) {
            selected.entry(shapes.of(expr)).or_insert(field.column);
            selected.insert(shapes.of_column(field.column), field.column);
        }
        for (column, call) in std::mem::take(&mut ordering.windows) {
            shapes.define_call(column, call.call.function, call.exprs());
        }
        let (sql, mut fields) = (self.sql().as_str(), FieldSpellings::default());
        exprs.iter().for_each(|expr| fields.add(expr, sql));
        for SortKey { expr, .. } in &mut ordering.keys {
            match selected.get(&shapes.of(expr)) {
                Some(_) if let Some(field) = fields.stranger(expr, sql) => {
                    self.report(self.respelled_field(NOT_SELECTED, "the select list", &field));
                }
                Some(&column) => *expr = self.reference(column, expr.range.clone()),
                None if expr.ty.has_error() || exprs.iter().any(|item| item.ty.has_error()) => {}
                None if expr.has_subquery() => {
                    let problem = self.unsupported(REPEATED_SUBQUERY, &expr.range);
                    self.report(problem.help("order by its position in the select list"));
                }
                None => {
                    let message = "after SELECT DISTINCT, ORDER BY can use only what is selected";
                    let problem =
                        self.problem(NOT_SELECTED, message, &expr.range, "not in the select list");
                    self.report(
                        problem.help("select it too, or use GROUP BY and order by an aggregate"),
                    );
                }
            }
        }
    }

    /// Drops the columns that served only to sort.
    fn keep_outputs(&mut self, relation: BoundRelation<'a>) -> BoundRelation<'a> {
        let BoundRelation { rel, scope, extent } = relation;
        let exprs = scope
            .fields()
            .iter()
            .map(|field| self.reference(field.column, field.range.clone()))
            .collect();
        let open = scope.open;
        let copy = |field: ScopeColumn<'a>| ScopeColumn {
            column: self.copy_column(field.column),
            ..field
        };
        let scope = NameScope::new(scope.into_fields().into_iter().map(copy).collect(), open);
        let kind = RelKind::Project { input: Box::new(rel), exprs };
        BoundRelation {
            rel: Rel { kind, columns: scope.columns(), range: extent.clone() },
            scope,
            extent,
        }
    }
}

fn ordered(input: Rel, Ordering { keys, windows, range, limit }: Ordering) -> Rel {
    let mut rel = windowed(input, windows);
    if !keys.is_empty() {
        rel = over(rel, range, |input| RelKind::Sort { input, keys });
    }
    match limit {
        Some(range) => over(rel, range, RelKind::Limit),
        None => rel,
    }
}
