//! Operands: casts, CASE, rows, arrays and subqueries.

use itertools::Itertools;
use sqlparser::ast::{self, AccessExpr, Expr as Ast, UnaryOperator};

use super::names::lower;
use super::scope::LowerName;
use super::{Binder, ExprContext, broken};
use crate::diagnostic::TextRange;
use crate::diagnostic::catalog::sql::{
    INVALID_CAST, MISPLACED_EXPRESSION, SQL_SYNTAX, TYPE_MISMATCH, UNKNOWN_SQL_TYPE,
};
use crate::sql::inline;
use crate::sql::parse::operand;
use crate::sql::tree::{Expr, ExprKind, Literal, Rel, SubqueryUsage};
use crate::sql::{RowField, Type};

impl<'a> Binder<'a> {
    pub(super) fn expr_in(&mut self, place: ExprContext, expr: &'a Ast) -> Expr {
        self.in_place(place, |binder| binder.expr(expr))
    }

    pub(super) fn in_place<T>(
        &mut self,
        place: ExprContext,
        bind: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = std::mem::replace(&mut self.level.place, place);
        let bound = bind(self);
        self.level.place = outer;
        bound
    }

    pub(super) fn condition(&mut self, place: ExprContext, expr: &'a Ast) -> Expr {
        let condition = self.expr_in(place, expr);
        self.check_boolean(place.name, &condition);
        condition
    }

    pub(super) fn expr(&mut self, expr: &'a Ast) -> Expr {
        let bound = match operand(expr) {
            Some((_, range)) if self.fuel == 0 => broken(range),
            Some((inner, range)) => Expr { range: range.clone(), ..self.operand(inner, range) },
            None => self.operator(expr),
        };
        self.spend_on(&bound.ty);
        bound
    }

    pub(super) fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Ast>) -> Vec<Expr> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    fn operand(&mut self, expr: &'a Ast, range: TextRange) -> Expr {
        match expr {
            Ast::Identifier(name) => self.dotted(&[name]),
            Ast::CompoundFieldAccess { root, access_chain } => self.accesses(root, access_chain),
            Ast::Nested(inner) => self.expr(inner),
            Ast::Value(value) => self.literal(&value.value, range),
            Ast::TypedString(literal) => self.typed_literal(literal, range),
            Ast::Interval(interval) => self.interval(interval, range),
            Ast::Function(call) => self.call(call, range),
            Ast::UnaryOp { op, expr } => self.unary(*op, expr, range),
            Ast::Cast { kind, expr, data_type, .. } => {
                self.cast(expr, data_type, *kind == ast::CastKind::TryCast, range)
            }
            Ast::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref(), range)
            }
            Ast::Tuple(fields) => row(self.exprs(fields), range),
            Ast::Array(array) => self.array(&array.elem, range),
            Ast::Subquery(query) => {
                let (rel, ty, _) = self.subquery(query);
                Expr { kind: ExprKind::Subquery { usage: SubqueryUsage::Scalar, rel }, ty, range }
            }
            Ast::Exists { subquery, .. } => {
                let kind = ExprKind::Subquery {
                    usage: SubqueryUsage::Exists,
                    rel: self.subquery(subquery).0,
                };
                Expr { kind, ty: Type::Boolean, range }
            }
            Ast::Lambda(_) => {
                let message = "a lambda can only be an argument of a function that takes one";
                self.fail(self.problem(MISPLACED_EXPRESSION, message, &range, "a lambda"), range)
            }
            _ => self.not_athenas(range),
        }
    }

    pub(super) fn not_athenas(&mut self, range: TextRange) -> Expr {
        self.fail(
            self.problem(SQL_SYNTAX, "Athena has no such expression", &range, "not Athena's SQL"),
            range,
        )
    }

    /// The parser kept only where the type was written.
    pub(super) fn written_type(&mut self, written: &ast::DataType) -> Type {
        let ast::DataType::Custom(name, _) = written else { return Type::Error };
        let range = super::names::range_of(&super::names::idents(name));
        let tokens = self.tokens.at(range.start)..self.tokens.at(range.end);
        let text = tokens.map(|index| self.tokens.text(index)).join(" ");
        let unquoted = text.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        Type::parse_trino(unquoted.unwrap_or(&text)).unwrap_or_else(|message| {
            self.report(self.problem(
                UNKNOWN_SQL_TYPE,
                message,
                &range,
                "not one of Athena's types",
            ));
            Type::Error
        })
    }

    fn cast(
        &mut self,
        value: &'a Ast,
        target: &ast::DataType,
        or_null: bool,
        range: TextRange,
    ) -> Expr {
        let (value, ty) = (self.expr(value), self.written_type(target));
        if let Some(parameter) = inline::argument_of(&self.tokens.sql().as_str()[range.clone()]) {
            if value.ty == ty {
                return value;
            } else if !value.ty.coerces_to(&ty) || !value.ty.keeps_fields_in(&ty) {
                let message = format!("the parameter {parameter} is `{ty}`");
                let problem = self.problem(
                    TYPE_MISMATCH,
                    message,
                    &value.range,
                    format!("this is `{}`", value.ty),
                );
                self.report(problem.help("cast the argument, or change the parameter's `type`"));
            }
        } else if !value.ty.casts_to(&ty) {
            let message = format!("`{}` cannot be cast to `{ty}`", value.ty);
            let problem = self.with_declarations(
                self.problem(INVALID_CAST, message, &range, "no such cast"),
                &[&value],
            );
            self.report(match (&value.ty, &ty) {
                (from, Type::Timestamp { .. } | Type::Date) if from.is_numeric() => {
                    problem.help("for seconds since 1970, write `from_unixtime(value)`")
                }
                (Type::Timestamp { .. }, to) if to.is_numeric() => {
                    problem.help("for seconds since 1970, write `to_unixtime(value)`")
                }
                (Type::Array(_) | Type::Map(..) | Type::Row(_), Type::Varchar(_)) => {
                    problem.help("write `json_format(CAST(value AS json))`")
                }
                _ => problem,
            });
        }
        Expr { kind: ExprKind::Cast { value: Box::new(value), or_null }, ty, range }
    }

    fn case(
        &mut self,
        subject: Option<&'a Ast>,
        arms: &'a [ast::CaseWhen],
        otherwise: Option<&'a Ast>,
        range: TextRange,
    ) -> Expr {
        let mut conditions = self.exprs(subject);
        let mut results = Vec::new();
        for arm in arms {
            conditions.push(self.expr(&arm.condition));
            results.push(self.expr(&arm.result));
        }
        results
            .push(otherwise.map_or_else(|| null(range.clone()), |otherwise| self.expr(otherwise)));
        if subject.is_some() {
            let ty = self.common_type("the subject of CASE and its WHEN values", &conditions);
            // Trino never compares a bare NULL with anything.
            if conditions[0].ty != Type::Unknown {
                self.check_comparable("CASE", &ty, &conditions[0].range);
            }
        } else {
            conditions.iter().for_each(|condition| self.check_boolean("WHEN", condition));
        }
        let ty = self.common_type("the results of CASE", &results);
        Expr { kind: ExprKind::Case { conditions, results }, ty, range }
    }

    fn array(&mut self, elements: &'a [Ast], range: TextRange) -> Expr {
        let operands = self.exprs(elements);
        let ty = match self.common_type("the elements of an array", &operands) {
            Type::Error => Type::Error,
            element => Type::Array(Box::new(element)),
        };
        Expr { kind: ExprKind::Other { name: "array", operands }, ty, range }
    }

    /// Also gives the type of its value, which for several columns is a row, and its extent.
    pub(super) fn subquery(&mut self, query: &'a ast::Query) -> (Box<Rel>, Type, TextRange) {
        let place = self.level.place;
        let relation = self.query(query);
        if !place.subqueries {
            let message = format!("{} cannot hold a subquery", place.name);
            self.report(self.problem(
                MISPLACED_EXPRESSION,
                message,
                &relation.extent,
                "a subquery",
            ));
        }
        let ty = match relation.scope.fields() {
            _ if relation.scope.open => Type::Error,
            [only] => self.type_of(only.column).clone(),
            fields => {
                let field = |field: &super::ScopeColumn| RowField {
                    name: field.name.as_deref().map(str::to_owned),
                    ty: self.type_of(field.column).clone(),
                };
                Type::Row(fields.iter().map(field).collect())
            }
        };
        (Box::new(relation.rel), ty, relation.extent)
    }
}

pub fn null(range: TextRange) -> Expr {
    Expr { kind: ExprKind::Literal(Literal::Null), ty: Type::Unknown, range }
}

pub fn row(fields: Vec<Expr>, range: TextRange) -> Expr {
    let ty = Type::Row(
        fields.iter().map(|field| RowField { name: None, ty: field.ty.clone() }).collect(),
    );
    Expr { kind: ExprKind::Row(fields), ty, range }
}

/// The operand inside any parentheses.
pub fn bare(mut expr: &Ast) -> Option<&Ast> {
    loop {
        match operand(expr)?.0 {
            Ast::Nested(inner) => expr = inner,
            other => return Some(other),
        }
    }
}

/// The name that an item of the select list has without an alias. Only a dotted name gives one.
pub fn name_of(expr: &Ast) -> Option<LowerName<'_>> {
    match bare(expr)? {
        Ast::Identifier(name) => Some(lower(&name.value)),
        Ast::CompoundFieldAccess { root, access_chain } => {
            access_chain.iter().try_fold(name_of(root)?, |_, access| match access {
                AccessExpr::Dot(Ast::Identifier(name)) => Some(lower(&name.value)),
                _ => None,
            })
        }
        _ => None,
    }
}

/// A whole number, which in GROUP BY and ORDER BY is a position in the select list.
pub fn position_in(expr: &Ast) -> Option<(i64, TextRange)> {
    let (sign, digits) = match bare(expr)? {
        Ast::UnaryOp { op: UnaryOperator::Minus, expr } => (-1, operand(expr)?.0),
        digits => (1, digits),
    };
    let Ast::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) = digits else {
        return None;
    };
    Some((sign * digits.parse::<i64>().ok()?, operand(expr)?.1))
}

/// The first byte of an expression, which is that of its leftmost operand.
pub fn start_of(mut expr: &Ast) -> usize {
    loop {
        if let Some((_, range)) = operand(expr) {
            return range.start;
        }
        match super::operator::left_of(expr) {
            Some(left) => expr = left,
            None => return 0,
        }
    }
}
