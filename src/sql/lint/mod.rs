//! Mistakes that pass Athena's analyser: a query that has one fails when it runs, or gives wrong
//! rows. They are found from its constants and its shape, on the typed tree.
//!
//! Every rule errs toward silence. It reports an error only if the engine fails whenever it gets
//! there, and a warning only if the result is wrong.

mod arguments;
mod comparisons;
mod conversions;
mod correlation;
mod date_pattern;
mod evaluated;
mod formats;
mod regex;

pub use formats::output_formats;

use super::quote;
use super::tree::{Expr, ExprKind, Literal, Query};
use crate::diagnostic::catalog::sql::{
    ALWAYS_FAILS, ALWAYS_NULL, MISMATCHED_FORMAT, UNSUPPORTED_CORRELATION, WRONG_DATE_PATTERN,
};
use crate::diagnostic::{Code, Diagnostic, MappedText, TextRange};
use evaluated::{Evaluated, Guards};
use formats::Formats;

/// `query` is the tree of `text`.
pub fn lint(text: &MappedText, query: &Query, problems: &mut Vec<Diagnostic>) {
    let formats = Formats::new(query);
    let mut report = |code, label, finding: Finding| {
        problems.push(finding.into_diagnostic(code, label, text));
    };
    evaluated::walk(query, &mut |part| match part {
        Evaluated::Expr(expr, guards) => {
            let failure = arguments::of_expr(expr).or_else(|| conversions::failure(expr, &formats));
            match failure.zip(consequence(expr, guards)) {
                Some((finding, (code, label))) => report(code, label, finding),
                None => date_pattern::wrong_result(expr)
                    .into_iter()
                    .for_each(|it| report(WRONG_DATE_PATTERN, "in this pattern", it)),
            }
            for finding in comparisons::mismatches(expr, &formats) {
                report(MISMATCHED_FORMAT, "compared as it is written, not as a time", finding);
            }
        }
        Evaluated::Unnested(argument) => {
            arguments::of_unnest(argument)
                .into_iter()
                .for_each(|it| report(ALWAYS_FAILS, FAILS, it));
        }
        Evaluated::Call(call) => {
            let failure = arguments::of_call(call.function, &call.arguments);
            failure.into_iter().for_each(|it| report(ALWAYS_FAILS, FAILS, it));
        }
        Evaluated::Subquery(subquery, usage) => {
            let obstacle = correlation::obstacle(subquery, usage, text.as_str());
            obstacle.into_iter().for_each(|it| report(UNSUPPORTED_CORRELATION, "here", it));
        }
    });
}

const FAILS: &str = "Athena fails here, whatever the rows";

/// What comes of an expression that fails each time. Nothing, if its author seems to expect that.
fn consequence(expr: &Expr, guards: Guards) -> Option<(&'static Code, &'static str)> {
    let is_caught = guards.in_try || matches!(expr.kind, ExprKind::Cast { or_null: true, .. });
    let is_constant = expr.operands().all(|it| matches!(it.kind, ExprKind::Literal(_)));
    // `IF(ok, 1, 1 / 0)` and `IF(ok, 1, CAST('bad row' AS integer))` are how SQL says "assert".
    let is_assertion = guards.in_branch && is_constant && !is_time(expr);
    match is_caught {
        true if is_constant || guards.in_coalesce => None,
        true => Some((ALWAYS_NULL, "this fails for every row, and so gives NULL")),
        false => (!is_assertion).then_some((ALWAYS_FAILS, FAILS)),
    }
}

fn is_time(expr: &Expr) -> bool {
    matches!(expr.ty, super::Type::Date | super::Type::Timestamp { .. })
}

/// A mistake, before it is known how much it matters.
struct Finding {
    range: TextRange,
    message: String,
    help: Option<String>,
    /// For the text at `range`.
    replacement: Option<String>,
}

impl Finding {
    fn new(range: &TextRange, message: impl Into<String>) -> Self {
        Self { range: range.clone(), message: message.into(), help: None, replacement: None }
    }

    fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Offers this string in place of the one at fault.
    fn respell(self, text: &str) -> Self {
        let literal = quote::string(text);
        Self { help: Some(format!("write `{literal}`")), replacement: Some(literal), ..self }
    }

    fn into_diagnostic(self, code: &'static Code, label: &str, text: &MappedText) -> Diagnostic {
        let span = text.span_of(self.range.clone());
        let problem = Diagnostic::new(code, self.message).at(span, label);
        let problem = Diagnostic { help: self.help, ..problem };
        // Text that a constant or a LookML filter stands for cannot be replaced where it is shown.
        let is_written = span.range().len() == self.range.len()
            && text.offset_of(span) == Some(self.range.start);
        match self.replacement.filter(|_| is_written) {
            Some(replacement) => problem.fix(span, replacement),
            None => problem,
        }
    }
}

/// The value of a string literal.
fn text_of(expr: &Expr) -> Option<&str> {
    match (&expr.kind, &expr.ty) {
        (ExprKind::Literal(Literal::Text(text)), super::Type::Varchar(_)) => Some(text),
        _ => None,
    }
}

fn number_of(expr: &Expr) -> Option<f64> {
    match expr.kind {
        ExprKind::Literal(Literal::Integer(whole)) => Some(whole as f64),
        ExprKind::Literal(Literal::Fraction(fraction)) => Some(fraction),
        _ => None,
    }
}

/// Text from the query, short enough for a message.
fn excerpt(text: &str) -> String {
    const LONGEST: usize = 40;
    let short: String = text.chars().take(LONGEST).collect();
    quote::string(&if short.len() < text.len() { short + "…" } else { short })
}
