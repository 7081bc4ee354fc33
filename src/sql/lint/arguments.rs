//! Constant arguments that a function or an operator refuses.

use std::ops::RangeInclusive;

use super::{Finding, date_pattern, excerpt, number_of, regex, text_of};
use crate::diagnostic::closest;
use crate::sql::Type;
use crate::sql::bind::temporal;
use crate::sql::tree::{Arithmetic, Expr, ExprKind, Literal};

const DATE_UNITS: [&str; 5] = ["day", "week", "month", "quarter", "year"];
const TIME_UNITS: [&str; 4] = ["millisecond", "second", "minute", "hour"];
const MICROS_PER_HOUR: i64 = 3_600_000_000;
const LONGEST_OFFSET_HOURS: i64 = 14;
const MOST_ARRAY_ELEMENTS: usize = 254;

const POSITIVE: RangeInclusive<f64> = 1.0..=f64::INFINITY;
const NOT_NEGATIVE: RangeInclusive<f64> = 0.0..=f64::INFINITY;

/// Functions, the position of an argument, and the numbers that it may be.
const RANGES: &[(&[&str], usize, RangeInclusive<f64>)] = &[
    (&["ntile"], 0, POSITIVE),
    (&["nth_value", "min", "max"], 1, POSITIVE),
    (&["split", "split_part", "min_by", "max_by", "regexp_position"], 2, POSITIVE),
    (&["lag", "lead", "repeat", "lpad", "rpad"], 1, NOT_NEGATIVE),
    (&["regexp_extract", "regexp_extract_all"], 2, NOT_NEGATIVE),
    (&["width_bucket"], 3, POSITIVE),
    (&["to_base", "from_base"], 1, 2.0..=36.0),
    (&["approx_distinct"], 1, 0.0040625..=0.26),
];

pub fn of_expr(expr: &Expr) -> Option<Finding> {
    match &expr.kind {
        ExprKind::Call { function, arguments } => of_call(function, arguments),
        ExprKind::Arithmetic { operator, left, right } => match operator {
            Arithmetic::Add | Arithmetic::Subtract if expr.ty == Type::Date => {
                part_of_a_day(left).or_else(|| part_of_a_day(right))
            }
            // Doubles give an infinity instead.
            Arithmetic::Divide | Arithmetic::Modulus
                if expr.ty.is_integral() || matches!(expr.ty, Type::Decimal { .. }) =>
            {
                is_zero(right).then(|| Finding::new(&right.range, "this divides by zero"))
            }
            _ => None,
        },
        ExprKind::Other { name, operands } => match (*name, &operands[..]) {
            ("subscript", [array, index]) if number_of(index)? < 1.0 => first_index(array, index),
            ("like", [_, pattern, escape]) => like_escape(pattern, escape),
            ("array", elements) => {
                let extra = elements.get(MOST_ARRAY_ELEMENTS)?;
                let message = format!("ARRAY[…] holds at most {MOST_ARRAY_ELEMENTS} elements");
                let help = "join shorter arrays with `||`, or write `value IN (…)`";
                Some(Finding::new(&extra.range, message).help(help))
            }
            _ => None,
        },
        _ => None,
    }
}

pub fn of_call(function: &str, arguments: &[Expr]) -> Option<Finding> {
    let particular = match (function, arguments) {
        ("date_trunc", [unit, time]) | ("date_add", [unit, _, time]) => {
            time_unit(function, unit, &time.ty)
        }
        ("date_diff", [unit, from, to]) => {
            time_unit(function, unit, &from.ty.common_supertype(&to.ty)?)
        }
        ("at_timezone" | "with_timezone" | "from_unixtime", [_, zone]) => time_zone(zone),
        ("element_at" | "slice", [array, index, ..]) if is_zero(index) => first_index(array, index),
        ("sequence", [_, _, step]) if is_zero(step) => {
            Some(Finding::new(&step.range, "the step of a sequence cannot be zero"))
        }
        ("sequence", [first, last, step]) if first.ty == Type::Date && last.ty == Type::Date => {
            part_of_a_day(step)
        }
        ("split", [_, text, ..]) | ("lpad" | "rpad", [_, _, text]) if text_of(text) == Some("") => {
            Some(Finding::new(&text.range, format!("`{function}` takes no empty string here")))
        }
        ("approx_percentile", [_, fraction] | [_, _, fraction, ..]) => percentile(fraction),
        ("json_extract" | "json_extract_scalar" | "json_size", [_, path]) => json_path(path),
        ("format", [pattern, values @ ..]) => java_format(pattern, values),
        _ if function.starts_with("regexp_") => regex::failure(function, arguments),
        _ => date_pattern::failure(function, arguments),
    };
    particular.or_else(|| out_of_range(function, arguments))
}

pub fn of_unnest(argument: &Expr) -> Option<Finding> {
    match argument.kind {
        ExprKind::Subquery { .. } => Some(
            Finding::new(&argument.range, "UNNEST cannot hold a subquery")
                .help("join to the subquery in FROM, and unnest its column"),
        ),
        _ => argument.operands().find_map(of_unnest),
    }
}

fn out_of_range(function: &str, arguments: &[Expr]) -> Option<Finding> {
    let mut rules = RANGES.iter().filter(|(functions, ..)| functions.contains(&function));
    rules.find_map(|(_, position, allowed)| {
        let argument = arguments.get(*position)?;
        let (number, low, high) = (number_of(argument)?, allowed.start(), allowed.end());
        (!allowed.contains(&number)).then(|| {
            let end = if high.is_finite() { format!("to {high}") } else { "upward".to_owned() };
            Finding::new(
                &argument.range,
                format!("`{function}` takes a number from {low} {end} here"),
            )
        })
    })
}

fn is_zero(expr: &Expr) -> bool {
    number_of(expr) == Some(0.0)
        || expr.kind == ExprKind::Literal(Literal::Interval { months: 0, micros: 0 })
}

fn time_unit(function: &str, unit: &Expr, ty: &Type) -> Option<Finding> {
    let written = text_of(unit)?.to_lowercase();
    let all = [&TIME_UNITS[..], &DATE_UNITS[..]].concat();
    let allowed = match ty {
        Type::Date => &DATE_UNITS[..],
        Type::Time { .. } => &TIME_UNITS[..],
        Type::Timestamp { .. } => &all[..],
        _ => return None,
    };
    if allowed.contains(&written.as_str()) {
        return None;
    }
    if all.contains(&written.as_str()) {
        let finding =
            Finding::new(&unit.range, format!("a `{ty}` has no {written} for `{function}`"));
        return Some(finding.help("make it a timestamp first: `CAST(value AS timestamp)`"));
    }
    let finding = Finding::new(&unit.range, format!("{} is not a unit of time", excerpt(&written)));
    Some(match closest(&written, allowed.iter().copied()) {
        Some(nearest) => finding.respell(nearest),
        None => finding.help(format!("the units are `{}`", allowed.join("`, `"))),
    })
}

/// An interval that cannot move a date.
fn part_of_a_day(interval: &Expr) -> Option<Finding> {
    let ExprKind::Literal(Literal::Interval { micros, .. }) = interval.kind else { return None };
    (micros % (24 * MICROS_PER_HOUR) != 0).then(|| {
        Finding::new(&interval.range, "a date can move only by whole days")
            .help("make it a timestamp first: `CAST(value AS timestamp)`")
    })
}

fn time_zone(zone: &Expr) -> Option<Finding> {
    if let ExprKind::Literal(Literal::Interval { micros, .. }) = zone.kind {
        let message = format!("a time zone is at most {LONGEST_OFFSET_HOURS} hours from UTC");
        let is_too_far = micros.unsigned_abs() > (LONGEST_OFFSET_HOURS * MICROS_PER_HOUR) as u64;
        return is_too_far.then(|| Finding::new(&zone.range, message));
    }
    let name = text_of(zone).filter(|name| !temporal::is_zone(name))?;
    let finding = Finding::new(&zone.range, format!("{} is not a time zone", excerpt(name)));
    Some(match temporal::proper_zone_name(name).filter(|proper| temporal::is_zone(proper)) {
        Some(proper) => finding.respell(&proper),
        None => {
            finding.help("write a name such as `'Asia/Tokyo'`, or an offset such as `'+09:00'`")
        }
    })
}

fn first_index(array: &Expr, index: &Expr) -> Option<Finding> {
    matches!(array.ty, Type::Array(_)).then(|| {
        Finding::new(&index.range, "an array's elements count from 1")
            .help("the first is `array[1]`, and the last is `element_at(array, -1)`")
    })
}

fn percentile(fraction: &Expr) -> Option<Finding> {
    let fractions = match &fraction.kind {
        ExprKind::Other { name: "array", operands } => &operands[..],
        _ => std::slice::from_ref(fraction),
    };
    let is_outside = |it: &&Expr| number_of(it).is_some_and(|it| !(0.0..=1.0).contains(&it));
    let finding =
        Finding::new(&fractions.iter().find(is_outside)?.range, "a percentile lies from 0 to 1");
    Some(finding.help("for the 95th percentile, write `0.95`"))
}

fn json_path(path: &Expr) -> Option<Finding> {
    let text = text_of(path).filter(|text| !text.trim_start().starts_with('$'))?;
    let dot = if text.is_empty() || text.starts_with(['.', '[']) { "" } else { "." };
    Some(Finding::new(&path.range, "a JSON path starts with `$`").respell(&format!("${dot}{text}")))
}

fn like_escape(pattern: &Expr, escape: &Expr) -> Option<Finding> {
    let mut marks = text_of(escape)?.chars();
    let (Some(mark), None) = (marks.next(), marks.next()) else {
        return Some(Finding::new(&escape.range, "ESCAPE takes exactly one character"));
    };
    let mut characters = text_of(pattern)?.chars();
    while characters.any(|character| character == mark) {
        if !characters.next().is_some_and(|next| ['%', '_', mark].contains(&next)) {
            let message = format!("in this pattern, `{mark}` must come before `%`, `_` or itself");
            return Some(Finding::new(&pattern.range, message));
        }
    }
    None
}

/// Checks a pattern of `format` up to its first specifier that is not a plain `%s`, `%d` or `%f`.
fn java_format(pattern: &Expr, values: &[Expr]) -> Option<Finding> {
    let (mut characters, mut values) = (text_of(pattern)?.chars(), values.iter());
    while characters.any(|character| character == '%') {
        let letter = characters.find(|it| !it.is_ascii_digit() && !"-+ ,.".contains(*it))?;
        match letter {
            '%' | 'n' => continue,
            's' | 'd' | 'f' => {}
            _ => return None,
        }
        let Some(value) = values.next() else {
            return Some(Finding::new(
                &pattern.range,
                "this pattern needs more values than it is given",
            ));
        };
        let help = match (letter, &value.ty) {
            ('s', _) | (_, Type::Unknown) => continue,
            ('d', ty) if ty.is_integral() => continue,
            ('f', ty) if ty.is_numeric() && !ty.is_integral() => continue,
            _ => "`%d` takes a whole number, `%f` a double or a decimal, and `%s` anything",
        };
        let message = format!("`%{letter}` cannot show `{}`", value.ty);
        return Some(Finding::new(&value.range, message).help(help));
    }
    None
}
