//! Finds what gives another result each time that a query runs.

use crate::analysis::draft::QueryDraft;
use crate::diagnostic::catalog::analysis::NOT_REPEATABLE;
use crate::diagnostic::{Diagnostic, MappedText};
use crate::reach::facts::{as_call, as_text};
use crate::sql::tree::{Arithmetic, Expr, ExprKind, Rel, RelKind};
use crate::sql::{Part, Query, Type, functions};
use crate::time::Clock;

pub fn is_repeatable(draft: &QueryDraft) -> bool {
    unrepeatable(draft.text, draft.query).next().is_none()
}

pub fn unrepeatable(text: &MappedText, query: &Query) -> impl Iterator<Item = Diagnostic> {
    let mut found = Vec::new();
    // The walk meets an expression before its operands.
    let mut harmless: Vec<&Expr> = Vec::new();
    query.walk(&mut |part| match part {
        Part::Rel(Rel { kind: RelKind::Sample(_), range, .. }) => {
            found.push(("TABLESAMPLE".to_owned(), "differs on each run", range.clone()));
        }
        Part::Rel(_) => {}
        Part::Expr(expr) => match harmless.iter().position(|&it| std::ptr::eq(it, expr)) {
            Some(index) => _ = harmless.swap_remove(index),
            None => {
                harmless.extend(operands_whose_date_is_dropped(expr));
                found
                    .extend(why_it_varies(expr).map(|(what, why)| (what, why, expr.range.clone())));
            }
        },
    });
    found.into_iter().map(|(what, why, range)| {
        Diagnostic::new(
            NOT_REPEATABLE,
            format!("with {what}, a stored period would differ from the same period rebuilt"),
        )
        .at(text.span_of(range), why)
    })
}

/// What to call the expression, and why its result depends on when or by whom it is run.
fn why_it_varies(expr: &Expr) -> Option<(String, &'static str)> {
    match as_call(expr) {
        Some(("at_timezone", [time, zone])) if matches!(time.ty, Type::Time { .. }) => {
            let is_fixed = match as_text(zone) {
                Some(name) => Clock::named(name).is_none_or(|clock| !clock.repeats_times()),
                None => zone.ty == Type::IntervalDayToSecond,
            };
            let why = "takes the offset that the zone has on the day of the run";
            (!is_fixed).then(|| ("a `time` moved to a zone with daylight saving".to_owned(), why))
        }
        Some((function, _)) => functions::find(function)
            .filter(|function| !function.repeatable)
            .map(|_| (format!("`{function}`"), "differs on each run")),
        None => takes_todays_date(expr).then(|| {
            ("a `time` cast to a timestamp".to_owned(), "takes the date of the day of the run")
        }),
    }
}

fn takes_todays_date(expr: &Expr) -> bool {
    fn adds_a_date(from: &Type, to: &Type) -> bool {
        matches!((from, to), (Type::Time { .. }, Type::Timestamp { .. }))
            || from.parts().zip(to.parts()).any(|(from, to)| adds_a_date(from, to))
    }
    matches!(&expr.kind, ExprKind::Cast { value, .. } if adds_a_date(&value.ty, &expr.ty))
}

/// The casts among its operands whose date does not show in its value, as in
/// `date_format(CAST(t AS timestamp), '%H:%i')`.
fn operands_whose_date_is_dropped(expr: &Expr) -> Vec<&Expr> {
    let has_only = |pattern: &Expr, letters: &str| {
        as_text(pattern)
            .is_some_and(|it| it.chars().all(|c| !c.is_alphabetic() || letters.contains(c)))
    };
    let operands = match (&expr.kind, as_call(expr)) {
        (ExprKind::Cast { value, .. }, _) if matches!(expr.ty, Type::Time { .. }) => vec![&**value],
        (_, Some(("hour" | "minute" | "second" | "millisecond", [time]))) => vec![time],
        (_, Some(("date_format", [time, it]))) if has_only(it, "fHhIiklprSsT") => vec![time],
        (_, Some(("format_datetime", [time, it]))) if has_only(it, "aHhKkmSs") => vec![time],
        // Two such casts take the same date.
        (_, Some(("date_diff", [_, from, to]))) => vec![from, to],
        (
            ExprKind::Compare { left, right, .. }
            | ExprKind::Arithmetic { operator: Arithmetic::Subtract, left, right },
            _,
        ) => vec![&**left, &**right],
        _ => Vec::new(),
    };
    if operands.iter().all(|it| takes_todays_date(it)) { operands } else { Vec::new() }
}
