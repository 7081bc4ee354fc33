//! `*`, `table.*` and `row.*` in a select list.

use itertools::Itertools;
use sqlparser::ast::{Expr as Ast, Ident, SelectItem, SelectItemQualifiedWildcardKind as Prefix};

use super::edits::Star;
use super::expr::bare;
use super::names::{idents, lower, range_of};
use super::scope::{LowerName, NameScope};
use super::select::SelectedItem;
use super::{Binder, walk};
use crate::diagnostic::TextRange;
use crate::diagnostic::catalog::sql::{SQL_SYNTAX, UNKNOWN_COLUMN};
use crate::sql::Type;
use crate::sql::parse::bytes;
use crate::sql::tree::{Expr, ExprKind};

impl<'a> Binder<'a> {
    /// Adds the star's columns to `items`. Gives `None` if an error hides any of them.
    pub(super) fn star(
        &mut self,
        star: &'a SelectItem,
        items: &mut Vec<SelectedItem<'a>>,
    ) -> Option<()> {
        match star {
            SelectItem::Wildcard(options) => {
                let range = bytes(options.wildcard_token.0.span);
                let depth = self.scopes.len().checked_sub(1)?;
                if self.tokens.follows(self.tokens.at(range.start), &["("]) {
                    self.report(self.problem(SQL_SYNTAX, "`*` takes no parentheses", &range, ""));
                } else if self.level.select.is_some_and(|select| select.from.is_empty()) {
                    let message = "`*` has no table to take columns from";
                    self.report(self.problem(UNKNOWN_COLUMN, message, &range, "there is no FROM"));
                    return None;
                }
                self.expand(depth, &[], range, items)
            }
            SelectItem::QualifiedWildcard(prefix, options) => {
                // After an expression, the token that sqlparser keeps is the `.`.
                let kept = self.tokens.at(bytes(options.wildcard_token.0.span).start);
                let end = self.tokens.range(kept + usize::from(self.tokens.is(kept, "."))).end;
                match prefix {
                    Prefix::ObjectName(name) => self.named_star(&idents(name), end, items),
                    Prefix::Expr(row) if let Some(Ast::Identifier(name)) = bare(row) => {
                        self.named_star(&[name], end, items)
                    }
                    Prefix::Expr(row) => {
                        let row = self.expr(row);
                        self.row_star(&row, end, items)
                    }
                }
            }
            _ => None,
        }
    }

    fn named_star(
        &mut self,
        path: &[&'a Ident],
        end: usize,
        items: &mut Vec<SelectedItem<'a>>,
    ) -> Option<()> {
        let prefix = self.names(path);
        // `(t).*` starts at its parenthesis.
        let after = self.tokens.at(range_of(path).end);
        let parentheses = (after..).take_while(|&index| self.tokens.is(index, ")")).count();
        let range = self.tokens.widen(range_of(path), parentheses, 0).start..end;
        let Some(depth) = self.scopes.iter().rposition(|scope| scope.has_table(&prefix)) else {
            if let [name] = path {
                self.refuse_star_prefix(name, &prefix[0]);
                return None;
            }
            let row = self.dotted(path);
            return self.row_star(&row, end, items);
        };
        if path.len() > 1 {
            let alias = &prefix[prefix.len() - 1..];
            let mut fields = self.scopes[depth..].iter().flat_map(NameScope::fields);
            let same = fields.all(|field| field.answers_to(alias) == field.answers_to(&prefix));
            self.drop_database(path, same);
        }
        self.check_correlation(depth, &range);
        self.expand(depth, &prefix, range, items)
    }

    fn refuse_star_prefix(&mut self, ident: &Ident, name: &str) {
        if self.scopes.iter().any(|scope| scope.find(&[], name).next().is_some()) {
            let message = format!("there is no table `{name}` here");
            let problem = self.problem(UNKNOWN_COLUMN, message, &bytes(ident.span), "a column");
            self.report(
                problem.help(format!("for the fields of a row, put its table first: `t.{name}.*`")),
            );
        } else if !self.scopes.iter().any(|scope| scope.open) && self.may_suggest() {
            self.report(self.unknown_qualifier(ident));
        }
    }

    fn expand(
        &mut self,
        depth: usize,
        prefix: &[LowerName],
        range: TextRange,
        items: &mut Vec<SelectedItem<'a>>,
    ) -> Option<()> {
        self.spend(self.scopes[depth].fields().len()).then_some(())?;
        let scope = &self.scopes[depth];
        let covered = scope.fields().iter().filter(|field| field.answers_to(prefix));
        let covered = NameScope::new(covered.cloned().collect(), scope.open && prefix.is_empty());
        for field in covered.visible() {
            self.mark_used(field);
            let expr = self.reference(field.column, range.clone());
            items.push(SelectedItem { name: field.name.clone(), expr, range: range.clone() });
        }
        let complete = !covered.open;
        if covered.fields().iter().any(|field| field.hidden) {
            self.stars.push(Star { range, scope: covered });
        }
        complete.then_some(())
    }

    fn row_star(
        &mut self,
        row: &Expr,
        end: usize,
        items: &mut Vec<SelectedItem<'a>>,
    ) -> Option<()> {
        let Type::Row(fields) = &row.ty else {
            if row.ty != Type::Error {
                self.report(self.mismatch(format!("`.*` takes a row, not `{}`", row.ty), &[row]));
            }
            return None;
        };
        for (field, expr) in fields.iter().zip(self.fields_of(row)?) {
            let name = field.name.as_deref().map(|name| LowerName::Owned(lower(name).into_owned()));
            items.push(SelectedItem { name, expr, range: row.range.start..end });
        }
        Some(())
    }

    /// An expression for each field of a row, each with its own copy of the row.
    pub(super) fn fields_of(&mut self, row: &Expr) -> Option<Vec<Expr>> {
        let Type::Row(fields) = &row.ty else { return None };
        if row.has_subquery() {
            let problem = self.unsupported("a subquery's row spread into columns", &row.range);
            self.report(problem.help("give the row an alias in a subquery, and spread that"));
            return None;
        }
        self.spend(fields.len() * (walk::count(row) + super::size(&row.ty))).then_some(())?;
        let field = |(index, field): (usize, &crate::sql::RowField)| Expr {
            kind: ExprKind::Field { row: Box::new(row.clone()), index },
            ty: field.ty.clone(),
            range: row.range.clone(),
        };
        Some(fields.iter().enumerate().map(field).collect_vec())
    }
}
