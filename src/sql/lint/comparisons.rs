//! Comparisons of a formatted value, such as a partition, with one that is spelled another way.
//!
//! `dt >= '2026-01-01'` happens to keep the right folders even if they are spelled `2026/01/01`. So
//! a literal is not judged by its look. It is read as its author meant it, and reported only if some
//! value of the column then falls on the other side of it.

use std::cmp::Ordering;

use itertools::Itertools;

use super::formats::{Formats, SAMPLE_TIME, WIDEST_TIME};
use super::{Finding, date_pattern, excerpt, text_of};
use crate::sql::tree::{Comparison, Expr, ExprKind, Literal};
use crate::sql::{Type, ValueFormat, quote};
use crate::time::{FormatItem, Moment, TimeField, TimeFormat};

/// 2090. A later time in a filter, such as `9999-12-31`, stands for "no end".
const HORIZON: Moment = Moment::from_micros(3_786_912_000_000_000);
/// How many periods from a literal the values lie that it is tried against.
const NEIGHBOURS: [i64; 13] = [0, -1, 1, -9, 9, -12, 12, -31, 31, -45, 45, -366, 366];

pub fn mismatches(expr: &Expr, formats: &Formats) -> Vec<Finding> {
    match &expr.kind {
        ExprKind::Compare { operator, left, right } => {
            let finding = match (literal_text(left), literal_text(right)) {
                (None, Some(_)) => with_literal(formats.of(left), *operator, right),
                (Some(_), None) => with_literal(formats.of(right), operator.flipped(), left),
                (None, None) => between_values(formats, *operator, left, right),
                (Some(_), Some(_)) => None,
            };
            Vec::from_iter(finding)
        }
        // BETWEEN. Where one end is wrong, the other is respelled too, even if it does no harm.
        ExprKind::And(ends) if ends.len() == 2 && ends[0].range == ends[1].range => {
            let mut sound = ends.iter().filter(|end| mismatches(end, formats).is_empty());
            let only_sound = sound.next().filter(|_| sound.next().is_none());
            Vec::from_iter(only_sound.and_then(|end| harmless_misspelling(end, formats)))
        }
        ExprKind::InList { value, list } => {
            let Some(format) = formats.of(value) else { return Vec::new() };
            let check = |item| with_literal(Some(format.clone()), Comparison::Equal, item);
            // A list that has a value in both spellings finds it.
            let listed: rustc_hash::FxHashSet<_> =
                list.iter().filter_map(text_of).map(quote::string).collect();
            let matters =
                |it: &Finding| !it.replacement.as_ref().is_some_and(|it| listed.contains(it));
            list.iter().filter_map(check).find(matters).into_iter().collect()
        }
        ExprKind::Other { name: "like", operands } if operands.len() == 2 => {
            Vec::from_iter(like(formats.of(&operands[0]), &operands[1]))
        }
        _ => Vec::new(),
    }
}

pub fn holds(operator: Comparison, order: Ordering) -> bool {
    match operator {
        Comparison::Equal | Comparison::NotDistinct => order.is_eq(),
        Comparison::NotEqual | Comparison::Distinct => order.is_ne(),
        Comparison::Less => order.is_lt(),
        Comparison::LessOrEqual => order.is_le(),
        Comparison::Greater => order.is_gt(),
        Comparison::GreaterOrEqual => order.is_ge(),
    }
}

fn is_equality(operator: Comparison) -> bool {
    holds(operator, Ordering::Less) == holds(operator, Ordering::Greater)
}

fn literal_text(expr: &Expr) -> Option<String> {
    match expr.kind {
        ExprKind::Literal(Literal::Integer(whole)) => Some(whole.to_string()),
        _ => text_of(expr).map(str::to_owned),
    }
}

/// `value <operator> literal`, where the value has this format.
fn with_literal(
    format: Option<ValueFormat>,
    operator: Comparison,
    literal: &Expr,
) -> Option<Finding> {
    let (format, text) = (format?, literal_text(literal)?);
    // `''`, `'latest'`, `'0'` and `'9999-99-99'` are not meant as values.
    let is_sentinel = |digit| text.chars().filter(char::is_ascii_digit).all(|it| it == digit);
    let is_time = matches!(&format, ValueFormat::Time { format, .. } if format.grain().is_some());
    if is_time && (is_sentinel('0') || is_sentinel('9'))
        || !text.contains(|it: char| it.is_ascii_digit())
    {
        return None;
    }
    match format {
        ValueFormat::Number { digits, min, max } => {
            with_number(digits, min..=max, operator, &text, literal)
        }
        // An `int` column orders its values as numbers, so only the count of digits can be wrong.
        ValueFormat::Time { format, .. } if literal.ty.is_integral() => {
            let is_wrong = is_time && text.len() >= 6 && Some(text.len()) != format.width();
            is_wrong.then(|| misspelled(literal, &text, &format))
        }
        ValueFormat::Time { format, first, last } => {
            let range = first.unwrap_or(Moment::EPOCH)..=last.unwrap_or(HORIZON);
            with_time(&format, range, operator, &text, literal)
        }
    }
}

fn with_number(
    digits: usize,
    range: std::ops::RangeInclusive<i64>,
    operator: Comparison,
    text: &str,
    literal: &Expr,
) -> Option<Finding> {
    let meant: i64 = text.parse().ok().filter(|_| *range.start() >= 0)?;
    let spell = |number: i64| format!("{number:0digits$}");
    let near = [0, -1, 1].map(|step| meant.saturating_add(step));
    let values = near.into_iter().chain([*range.start(), *range.end(), 9, 10, 99, 100]);
    let misjudges = |literal: &str| {
        values.clone().filter(|value| range.contains(value)).any(|value| {
            holds(operator, spell(value).as_str().cmp(literal))
                != holds(operator, value.cmp(&meant))
        })
    };
    let message =
        format!("this is compared as text with numbers such as `{}`", spell(*range.start()));
    let finding = misjudges(text).then(|| Finding::new(&literal.range, message))?;
    Some(match misjudges(&spell(meant)) {
        true => finding.help("compare numbers: `CAST(value AS integer)`"),
        false => finding.respell(&spell(meant)),
    })
}

fn with_time(
    format: &TimeFormat,
    range: std::ops::RangeInclusive<Moment>,
    operator: Comparison,
    text: &str,
    literal: &Expr,
) -> Option<Finding> {
    let sorts = format.width().is_some() && format.fields().is_sorted();
    let Some((meant, respelled)) = read_time(text, format) else {
        let is_date_like = text.chars().filter(char::is_ascii_digit).count() >= 6;
        return (is_date_like && !has_shape(text, format))
            .then(|| misspelled(literal, text, format));
    };
    let is_whole = format.parse(&respelled).is_some();
    if is_equality(operator) && !is_whole {
        let help = format!("write `LIKE {}`", quote::string(&format!("{respelled}%")));
        return Some(misspelled(literal, text, format).help(help));
    }
    // A time within a period, as in `dt < '2026-03-09 12:00'`, can hardly be spelled better.
    let extra = text.strip_prefix(&respelled).unwrap_or_default();
    if sorts && !is_equality(operator) && extra.contains(|it| matches!(it, '1'..='9')) {
        return None;
    }
    let grain = format.fields().max()?.grain();
    let mut values = NEIGHBOURS.iter().map(|&count| grain.step(meant, count)).collect_vec();
    if format.grain().is_some() {
        values.extend([range.start(), range.end()]);
        values.retain(|value| range.contains(value));
    }
    let misjudges = |literal: &str| {
        values.iter().map(|&value| format.format(value)).any(|value| {
            let truth = match format.parse(&value) {
                Some(time) if !sorts => time.cmp(&meant),
                _ => value.cmp(&respelled),
            };
            holds(operator, value.as_str().cmp(literal)) != holds(operator, truth)
        })
    };
    if !misjudges(text) {
        return None;
    }
    if !misjudges(&respelled) {
        return Some(misspelled(literal, text, format).respell(&respelled));
    }
    let message = format!("text spelled `{format}` does not sort as its times do");
    let pattern =
        date_pattern::mysql_pattern(format).map_or("…".to_owned(), |it| quote::string(&it));
    let help = format!("compare times: `date_parse(value, {pattern})`");
    Some(Finding::new(&literal.range, message).help(help))
}

fn harmless_misspelling(comparison: &Expr, formats: &Formats) -> Option<Finding> {
    let ExprKind::Compare { left, right, .. } = &comparison.kind else { return None };
    let (ValueFormat::Time { format, .. }, text) = (formats.of(left)?, text_of(right)?) else {
        return None;
    };
    let (_, respelled) = read_time(text, &format).filter(|_| !has_shape(text, &format))?;
    Some(misspelled(right, text, &format).respell(&respelled))
}

fn misspelled(literal: &Expr, text: &str, format: &TimeFormat) -> Finding {
    let message = format!("{} is compared with values that are spelled `{format}`", excerpt(text));
    Finding::new(&literal.range, message)
        .help(format!("they look like `{}`", format.format(SAMPLE_TIME)))
}

/// The time that `text` is meant as, and as much of it as `text` gives, spelled in `format`.
fn read_time(text: &str, format: &TimeFormat) -> Option<(Moment, String)> {
    use TimeField::{Day, Hour, Minute, Month, Second, Year};
    if let Some(time) = format.parse(text) {
        return Some((time, format.format(time)));
    }
    let mut numbers = Vec::new();
    for mut digits in text.split(|it: char| !it.is_ascii_digit()) {
        // `20260309` is a year and then pairs of digits.
        while !digits.is_empty() && numbers.len() < 6 {
            let may_be_year = numbers.iter().all(|it: &&str| it.len() < 4) && numbers.len() < 3;
            let is_year =
                may_be_year && digits.len() == 4 || numbers.is_empty() && digits.len() > 4;
            let number;
            (number, digits) = digits.split_at(if is_year { 4 } else { digits.len().min(2) });
            numbers.push(number);
        }
    }
    let order = match numbers.first()?.len() {
        4 if format.fields().contains(&Year) => vec![Year, Month, Day, Hour, Minute, Second],
        _ => format.fields().collect(),
    };
    let given = order.into_iter().zip(numbers).collect_vec();
    let mut respelled = String::new();
    for item in &format.items {
        match *item {
            FormatItem::Literal(character) => respelled.push(character),
            FormatItem::Field { field, padded } => {
                let Some(&(_, digits)) = given.iter().find(|(own, _)| *own == field) else { break };
                let number: u32 =
                    digits.parse().ok().filter(|_| (field == Year) == (digits.len() == 4))?;
                respelled += &format!("{number:0width$}", width = if padded { 2 } else { 1 });
            }
        }
    }
    if let Some(time) = format.parse(&respelled) {
        return Some((time, respelled));
    }
    let respelled = respelled.trim_end_matches(|it: char| !it.is_ascii_digit());
    let time =
        format.prefix(respelled.chars().count()).filter(|_| format.sorts())?.parse(respelled)?;
    Some((time, respelled.to_owned()))
}

/// Whether, as far as both go, `text` has digits and separators where the format has.
fn has_shape(text: &str, format: &TimeFormat) -> bool {
    text.chars().zip(format.format(WIDEST_TIME).chars()).all(|(a, b)| are_alike(a, b))
}

fn are_alike(a: char, b: char) -> bool {
    a == b || a.is_ascii_digit() && b.is_ascii_digit()
}

/// Two times as text, such as a partition and `CAST(day AS varchar)`.
fn between_values(
    formats: &Formats,
    operator: Comparison,
    left: &Expr,
    right: &Expr,
) -> Option<Finding> {
    let time_format = |value: &Expr| match formats.of(value)? {
        ValueFormat::Time { format, .. } => Some(format),
        ValueFormat::Number { .. } => None,
    };
    let is_text = matches!(left.ty, Type::Varchar(_));
    let (one, other) = (time_format(Some(left).filter(|_| is_text)?)?, time_format(right)?);
    let [a, b] = [&one, &other].map(|format| format.format(SAMPLE_TIME));
    // `date_format(t, '%Y-%m-01')` spells a field of its own as a constant.
    let has_digits = |format: &TimeFormat| {
        format.items.iter().any(|item| matches!(item, FormatItem::Literal('0'..='9')))
    };
    let agree = match is_equality(operator) {
        _ if has_digits(&one) || has_digits(&other) => has_shape(&a, &other),
        true => a == b,
        false => a.starts_with(&b) || b.starts_with(&a),
    };
    let message = format!("text spelled `{one}` is compared with text spelled `{other}`");
    let finding = Finding::new(&(left.range.start..right.range.end.max(left.range.end)), message);
    (!agree && one.fields().min() == other.fields().min()).then(|| {
        finding.help("spell both alike with `date_format`, or read both with `date_parse`")
    })
}

fn like(format: Option<ValueFormat>, pattern: &Expr) -> Option<Finding> {
    let (ValueFormat::Time { format, .. }, text) = (format?, text_of(pattern)?) else {
        return None;
    };
    let value = format.format(WIDEST_TIME).chars().collect_vec();
    format.width().filter(|_| text.contains(|it: char| it.is_ascii_digit()))?;
    // For each length, whether the pattern so far can match that much of a value.
    let mut matches = (0..=value.len()).map(|length| length == 0).collect_vec();
    for mark in text.chars() {
        if mark == '%' {
            (1..matches.len()).for_each(|length| matches[length] |= matches[length - 1]);
        } else {
            let fits = value.iter().map(|&character| mark == '_' || are_alike(mark, character));
            let longer = matches.iter().zip(fits).map(|(before, fits)| *before && fits);
            matches = [false].into_iter().chain(longer).collect();
        }
    }
    let message = format!("this pattern matches no value that is spelled `{format}`");
    let finding = (!matches[value.len()]).then(|| Finding::new(&pattern.range, message))?;
    Some(match read_time(text, &format).filter(|_| !text.starts_with('%') && !text.contains('_')) {
        Some((_, start)) => finding.respell(&format!("{start}%")),
        None => finding.help(format!("they look like `{}`", format.format(SAMPLE_TIME))),
    })
}
