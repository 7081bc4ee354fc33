//! GROUP BY, and the rule that all above it is made of its keys and of aggregates.

use rustc_hash::{FxHashMap, FxHashSet};
use sqlparser::ast::{self, GroupByExpr};

use super::expr::position_in;
use super::field_spelling::FieldSpellings;
use super::intern::{ExprId, ExprInterner, REPEATED_SUBQUERY};
use super::select::{Clauses, SelectedItem};
use super::{Binder, ExprContext, walk};
use crate::diagnostic::catalog::sql::{FOREIGN_SQL, MISPLACED_EXPRESSION, NOT_GROUPED, SQL_SYNTAX};
use crate::diagnostic::{Diagnostic, TextRange};
use crate::sql::parse::operand;
use crate::sql::tree::{ColumnId, Expr, ExprKind, GroupKey, Rel, RelKind};

const GROUP_BY: ExprContext = ExprContext::scalar("GROUP BY");

#[derive(Default)]
pub struct Grouping {
    keys: Vec<GroupKey>,
    shapes: ExprInterner,
    index_of: FxHashMap<ExprId, usize>,
    /// Whether an error hides a key, so that no column is known to be ungrouped.
    open: bool,
    range: Option<TextRange>,
    fields: FieldSpellings,
}

impl Grouping {
    fn add(&mut self, expr: Expr, sql: &str) -> usize {
        self.open |= expr.ty.has_error();
        *self.index_of.entry(self.shapes.of(&expr)).or_insert_with(|| {
            self.fields.add(&expr, sql);
            self.keys.push(GroupKey { expr, in_every_set: false });
            self.keys.len() - 1
        })
    }
}

impl<'a> Binder<'a> {
    pub(super) fn group_by(
        &mut self,
        clause: &'a GroupByExpr,
        items: &[SelectedItem],
        open: bool,
    ) -> Option<Grouping> {
        let mut grouping = Grouping::default();
        let elements = match clause {
            GroupByExpr::Expressions(elements, _) if elements.is_empty() => return None,
            GroupByExpr::Expressions(elements, _) => &elements[..],
            GroupByExpr::All(_) => &[],
        };
        let range = self.group_by_range();
        if elements.is_empty() {
            let problem =
                self.problem(FOREIGN_SQL, "Athena has no GROUP BY ALL", &range, "not Athena's SQL");
            self.report(problem.help("list the keys, or their positions: `GROUP BY 1, 2`"));
            grouping.open = true;
        }
        grouping.range = Some(range);
        for element in elements {
            let in_every_set = match element {
                ast::Expr::Rollup(sets) | ast::Expr::Cube(sets) => {
                    self.grouping_sets(sets, &mut grouping);
                    Vec::new()
                }
                ast::Expr::GroupingSets(sets) => self.grouping_sets(sets, &mut grouping),
                plain => {
                    let mut add = |key| {
                        let key = self.plain_key(key, items, open);
                        grouping.add(key, self.sql().as_str())
                    };
                    parts_of(plain).iter().map(&mut add).collect()
                }
            };
            for index in in_every_set {
                grouping.keys[index].in_every_set = true;
            }
        }
        for key in &grouping.keys {
            self.check_comparable("GROUP BY", &key.expr.ty, &key.expr.range);
        }
        Some(grouping)
    }

    /// sqlparser's grouping sets have no place, so the clause is found among the tokens.
    fn group_by_range(&self) -> TextRange {
        const LATER: &[&str] = &["", ")", "having", "order", "union", "except", "intersect"];
        let tokens = self.tokens;
        let select = self
            .level
            .select
            .map_or(0, |select| crate::sql::parse::bytes(select.select_token.0.span).start);
        let mut first = tokens.at(select);
        while first < tokens.count() && !(tokens.is(first, "group") && tokens.is(first + 1, "by")) {
            first = tokens.skip(first);
        }
        let starts_clause = |index| {
            tokens.is_any(index, LATER)
                || tokens.is_any(index, &["limit", "offset", "fetch", "window"])
                    && !tokens.follows(index, &["by", ",", "."])
        };
        let mut next = first + 2;
        while !starts_clause(next) {
            next = tokens.skip(next);
        }
        tokens.through(first, next - 1)
    }

    /// Gives the keys that are in all of the sets.
    fn grouping_sets(&mut self, sets: &'a [Vec<ast::Expr>], grouping: &mut Grouping) -> Vec<usize> {
        let mut common: Option<FxHashSet<usize>> = None;
        for set in sets {
            let mut add = |written| {
                let key = self.expr_in(GROUP_BY, written);
                if !matches!(key.kind, ExprKind::Column(_)) && !key.ty.has_error() {
                    let message = "ROLLUP, CUBE and GROUPING SETS take only columns";
                    let problem =
                        self.problem(SQL_SYNTAX, message, &key.range, "not a column's name");
                    self.report(
                        problem.help("select it with an alias in a subquery, and group by that"),
                    );
                    grouping.open = true;
                }
                grouping.add(key, self.sql().as_str())
            };
            let keys: FxHashSet<usize> = set.iter().map(&mut add).collect();
            common = Some(common.map_or(keys.clone(), |common| &common & &keys));
        }
        common.into_iter().flatten().collect()
    }

    fn plain_key(&mut self, written: &'a ast::Expr, items: &[SelectedItem], open: bool) -> Expr {
        let Some((position, range)) = position_in(written) else {
            return self.expr_in(GROUP_BY, written);
        };
        let Some(index) = self.position("GROUP BY", position, &range, items.len(), open) else {
            return super::broken(range);
        };
        let SelectedItem { expr, .. } = &items[index];
        if !walk::holds(
            expr,
            &|kind| matches!(kind, ExprKind::Column(column) if self.is_call(*column)),
        ) {
            let affordable = self.spend(walk::count(expr));
            return if affordable { expr.clone() } else { super::broken(range) };
        }
        let message = "GROUP BY cannot hold an aggregate or a window function";
        let problem = self.problem(MISPLACED_EXPRESSION, message, &range, "this position has one");
        self.fail(problem.also(self.span(&expr.range), "selected here"), range)
    }

    /// Whether the column is that of an aggregate or window call of this SELECT.
    fn is_call(&self, column: ColumnId) -> bool {
        self.level.aggregates.binary_search_by_key(&column, |(column, _)| *column).is_ok()
            || self.level.windows.binary_search_by_key(&column, |(column, _)| *column).is_ok()
    }

    /// If the SELECT aggregates, adds that node and makes all above it refer to its columns.
    pub(super) fn aggregate(&mut self, input: Rel, clauses: &mut Clauses, list: &TextRange) -> Rel {
        let aggregates = std::mem::take(&mut self.level.aggregates);
        if clauses.grouping.is_none() && clauses.having.is_none() && aggregates.is_empty() {
            return input;
        }
        let mut grouping = clauses.grouping.take().unwrap_or_default();
        let mut columns: Vec<_> =
            grouping.keys.iter().map(|key| self.column_for(&key.expr)).collect();
        let mut rewriter = Rewriter {
            keys: grouping
                .index_of
                .iter()
                .map(|(&shape, &index)| (shape, columns[index]))
                .collect(),
            shapes: std::mem::take(&mut grouping.shapes),
            inputs: input.columns.iter().copied().collect(),
            ungrouped: Vec::new(),
            sql: self.sql().as_str(),
            fields: &grouping.fields,
            respelled: Vec::new(),
        };
        let windows = clauses.windows.iter_mut().flat_map(|(_, call)| walk::window_exprs(call));
        let above = clauses.exprs.iter_mut().chain(&mut clauses.having).chain(windows);
        for expr in above.chain(clauses.ordering.exprs_mut()) {
            rewriter.rewrite(expr);
        }
        for argument in std::mem::take(&mut self.level.grouping_arguments) {
            let is_key = matches!(argument.kind, ExprKind::Column(_)) && rewriter.is_key(&argument);
            if !is_key && !grouping.open && !argument.ty.has_error() {
                let message = "`grouping` takes only columns that are keys of GROUP BY";
                self.report(self.problem(NOT_GROUPED, message, &argument.range, "not a key"));
            }
        }
        for range in std::mem::take(&mut rewriter.respelled) {
            self.report(self.respelled_field(NOT_GROUPED, "GROUP BY", &range));
        }
        let first_call = aggregates.first().map(|(_, call)| call.range.clone());
        if !rewriter.ungrouped.is_empty()
            && let Some(key) = self.repeated_subquery(&grouping, list)
        {
            let problem = self.unsupported(REPEATED_SUBQUERY, &key);
            self.report(problem.help("group by its position in the select list"));
        } else if !grouping.open {
            rewriter.ungrouped.dedup();
            for range in &rewriter.ungrouped {
                self.report(self.not_grouped(range, grouping.range.as_ref(), first_call.as_ref()));
            }
        }
        let range = grouping.range.or(first_call).unwrap_or(list.clone());
        let (call_columns, calls): (Vec<_>, _) = aggregates.into_iter().unzip();
        columns.extend(call_columns);
        Rel {
            kind: RelKind::Aggregate { input: Box::new(input), keys: grouping.keys, calls },
            columns,
            range,
        }
    }

    /// A key with a subquery in it, which the select list spells out too.
    fn repeated_subquery(&self, grouping: &Grouping, list: &TextRange) -> Option<TextRange> {
        let squeezed =
            |range| self.text(range).split_whitespace().collect::<String>().to_lowercase();
        let mut keys = grouping.keys.iter().map(|key| &key.expr);
        let key = keys.find(|key| key.range.start > list.end && key.has_subquery())?;
        squeezed(list).contains(&squeezed(&key.range)).then(|| key.range.clone())
    }

    fn not_grouped(
        &self,
        range: &TextRange,
        group_by: Option<&TextRange>,
        call: Option<&TextRange>,
    ) -> Diagnostic {
        let written = self.text(range);
        let (message, help) = match written.ends_with('*') {
            true => (
                format!("`{written}` has columns that are neither grouped nor aggregated"),
                "list the columns".to_owned(),
            ),
            false => (
                format!("`{written}` is neither grouped nor aggregated"),
                format!("add it to GROUP BY, or choose a value, as with `max({written})`"),
            ),
        };
        let problem =
            self.problem(NOT_GROUPED, message, range, "may differ within a group").help(help);
        match (group_by, call) {
            (Some(clause), _) => problem.also(self.span(clause), "the rows are grouped here"),
            (None, Some(call)) => problem.also(self.span(call), "this makes one group of all rows"),
            (None, None) => problem,
        }
    }
}

/// `GROUP BY (a, b)` is two keys, and `GROUP BY ()` none.
fn parts_of(element: &ast::Expr) -> &[ast::Expr] {
    match operand(element).map_or(element, |(inner, _)| inner) {
        ast::Expr::Tuple(parts) => parts,
        _ => std::slice::from_ref(element),
    }
}

/// Puts a key's column in place of each expression that equals the key.
struct Rewriter<'r> {
    keys: FxHashMap<ExprId, ColumnId>,
    shapes: ExprInterner,
    /// The columns below the aggregation.
    inputs: FxHashSet<ColumnId>,
    /// Where those are still mentioned.
    ungrouped: Vec<TextRange>,
    sql: &'r str,
    fields: &'r FieldSpellings,
    /// Fields in expressions that equal a key, but for their quotes.
    respelled: Vec<TextRange>,
}

impl Rewriter<'_> {
    fn is_key(&mut self, expr: &Expr) -> bool {
        self.keys.contains_key(&self.shapes.of(expr))
    }

    /// Gives the shape that `expr` had before.
    fn rewrite(&mut self, expr: &mut Expr) -> ExprId {
        let known = self.ungrouped.len();
        self.shapes.enter(expr);
        let operands =
            walk::operands(expr).into_iter().map(|operand| self.rewrite(operand)).collect();
        let shape = self.shapes.leave(expr, operands);
        if let Some(&column) = self.keys.get(&shape) {
            if self.ungrouped.len() > known {
                self.respelled.extend(self.fields.stranger(expr, self.sql));
            }
            expr.kind = ExprKind::Column(column);
            self.ungrouped.truncate(known);
            return shape;
        }
        match &mut expr.kind {
            ExprKind::Column(column) if self.inputs.contains(column) => {
                self.ungrouped.push(expr.range.clone())
            }
            // Inside a subquery, only a key that is a plain column counts.
            ExprKind::Subquery { rel, .. } => walk::rel_columns(rel, &mut |column, range| {
                if self.inputs.contains(column) {
                    match self.keys.get(&self.shapes.of_column(*column)) {
                        Some(&key) => *column = key,
                        None => self.ungrouped.push(range.clone()),
                    }
                }
            }),
            _ => {}
        }
        shape
    }
}
