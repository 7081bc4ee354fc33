//! One cell as a value of its column's type. What could be read in two ways is refused.
//!
//! Every value goes into SQL as a string, and its column is cast. So no cell can become code, and
//! `1.5` is the same number on Athena and on Trino.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use crate::model::names::excerpt;
use crate::sql::{Type, quote};
use crate::time::Clock;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"[+-]?(\d*)(?:\.(\d*))?"));
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(\d{4})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d?):(\d\d)(?::(\d\d)(?:\.(\d+))?)? ?(\S+)?)?")
});
static DAY_AND_MONTH: LazyLock<Regex> = LazyLock::new(|| pattern(r"\d\d?[-/.]\d\d?[-/.]\d+.*"));

fn pattern(whole: &str) -> Regex {
    Regex::new(&format!("^{whole}$")).expect("the pattern is valid")
}

/// The value of `column`, which holds what [`literal`] gives, in its own type.
pub fn typed(column: &str, ty: &Type) -> String {
    let name = quote::type_name(ty);
    match ty {
        Type::Json => format!("json_parse({column})"),
        Type::Array(_) | Type::Map(..) | Type::Row(_) => {
            format!("CAST(json_parse({column}) AS {name})")
        }
        _ => format!("CAST({column} AS {name})"),
    }
}

/// A string or `NULL`, or why the cell is no value of this type.
pub fn literal(cell: &str, ty: &Type) -> Result<String, String> {
    // Spaces are part of a text, and mean nothing around any other value.
    let cell = if matches!(ty, Type::Varchar(_) | Type::Char(_)) { cell } else { cell.trim() };
    if cell.is_empty() {
        return Ok("NULL".into());
    } else if cell.contains(|it: char| it.is_control() && !"\t\n".contains(it)) {
        return Err("has a control character".into());
    }
    let text = match *ty {
        Type::Varchar(Some(most)) | Type::Char(most) if cell.chars().count() > most as usize => {
            return Err(format!("longer than {most} characters"));
        }
        Type::Varchar(_) | Type::Char(_) => cell.into(),
        Type::Boolean => match cell.to_lowercase() {
            word if word == "true" || word == "false" => word,
            _ => return Err("expected `true` or `false`".into()),
        },
        Type::TinyInt => integer(cell, i8::MAX.into())?,
        Type::SmallInt => integer(cell, i16::MAX.into())?,
        Type::Integer => integer(cell, i32::MAX.into())?,
        Type::BigInt => integer(cell, i64::MAX)?,
        Type::Real => fraction(cell, f32::MAX.into())?,
        Type::Double => fraction(cell, f64::MAX)?,
        Type::Decimal { precision, scale } => decimal(cell, precision, scale)?,
        Type::Date => time(cell, None, false)?,
        Type::Timestamp { precision, zoned } => time(cell, Some(precision), zoned)?,
        Type::Json | Type::Array(_) | Type::Map(..) | Type::Row(_) => {
            let parsed =
                serde_json::from_str(cell).map_err(|cause| format!("expected JSON: {cause}"))?;
            check_json(&parsed, ty).map(|()| cell.into())?
        }
        _ => return Err("a CSV cell cannot hold this type".into()),
    };
    Ok(quote::string(&text))
}

/// Athena's cast from JSON would round a number, and pass over a misspelt field.
fn check_json(value: &Value, ty: &Type) -> Result<(), String> {
    match (value, ty) {
        (Value::Null, _) | (_, Type::Json) | (Value::String(_), Type::Varchar(None)) => Ok(()),
        (Value::Array(items), Type::Array(item)) => {
            items.iter().try_for_each(|it| check_json(it, item))
        }
        (Value::Array(items), Type::Row(fields)) if items.len() == fields.len() => {
            items.iter().zip(fields).try_for_each(|(it, field)| check_json(it, &field.ty))
        }
        (Value::Object(entries), Type::Map(key, item)) => {
            entries.iter().try_for_each(|(name, it)| {
                check_json(&name.as_str().into(), key).and(check_json(it, item))
            })
        }
        (Value::Object(entries), Type::Row(fields)) => entries.iter().try_for_each(|(name, it)| {
            let field = fields
                .iter()
                .find(|it| it.name.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name)));
            check_json(
                it,
                &field.ok_or_else(|| format!("`{ty}` has no field `{}`", excerpt(name)))?.ty,
            )
        }),
        (Value::Array(_) | Value::Object(_), _)
        | (_, Type::Array(_) | Type::Map(..) | Type::Row(_)) => {
            Err(format!("`{}` is no `{ty}`", excerpt(&value.to_string())))
        }
        (scalar, _) => {
            let text = scalar.as_str().map_or_else(|| scalar.to_string(), String::from);
            literal(&text, ty).map(drop).map_err(|why| format!("`{}`: {why}", excerpt(&text)))
        }
    }
}

fn integer(cell: &str, most: i64) -> Result<String, String> {
    match cell.parse::<i128>() {
        Ok(number) if (-i128::from(most) - 1..=most.into()).contains(&number) => {
            Ok(number.to_string())
        }
        Ok(_) => Err(format!("beyond ±{most}")),
        Err(_) => Err(not_a_number(cell, "a whole number")),
    }
}

fn fraction(cell: &str, most: f64) -> Result<String, String> {
    let number = cell.parse::<f64>().ok().filter(|number| number.abs() <= most);
    number.map(|_| cell.into()).ok_or_else(|| not_a_number(cell, "a finite number"))
}

fn decimal(cell: &str, precision: u8, scale: u8) -> Result<String, String> {
    let parts = NUMBER.captures(cell).filter(|_| cell.contains(|it: char| it.is_ascii_digit()));
    let parts = parts.ok_or_else(|| not_a_number(cell, "a number"))?;
    let whole = parts[1].trim_start_matches('0');
    let fraction = parts.get(2).map_or("", |it| it.as_str().trim_end_matches('0'));
    if fraction.len() > scale.into() {
        return Err(format!("more than {scale} digits after the point, which would be rounded"));
    } else if whole.len() > precision.saturating_sub(scale).into() {
        return Err(format!(
            "more than {} digits before the point",
            precision.saturating_sub(scale)
        ));
    }
    let sign = if cell.starts_with('-') { "-" } else { "" };
    Ok(format!("{sign}{whole:0>1}.{fraction:0>1}"))
}

fn not_a_number(cell: &str, expected: &str) -> String {
    if cell.contains(',') {
        "a comma may mark thousands or a fraction; write it like `1234.5`".into()
    } else if cell.contains(['e', 'E']) && cell.parse::<f64>().is_ok_and(f64::is_finite) {
        "a spreadsheet has shortened this number, and may have dropped digits".into()
    } else {
        format!("expected {expected}, with no unit and no separator")
    }
}

/// A date if there is no `precision`.
fn time(cell: &str, precision: Option<u8>, zoned: bool) -> Result<String, String> {
    let example = if precision.is_some() { "2026-03-01 09:30:00" } else { "2026-03-01" };
    let Some(parts) = TIME.captures(cell) else {
        return Err(match DAY_AND_MONTH.is_match(cell) {
            true => format!("the day or the month may come first; write it like `{example}`"),
            false => format!("expected a time like `{example}`"),
        });
    };
    let part = |index| parts.get(index).map_or("", |it| it.as_str());
    let [month, day, hour, minute, second] =
        [2, 3, 4, 5, 6].map(|it| part(it).parse().unwrap_or(0));
    let year = part(1).parse().unwrap_or(0);
    let time = jiff::civil::DateTime::new(year, month, day, hour, minute, second, 0);
    let time = time.map_err(|_| "there is no such day or time".to_owned())?;
    let fraction = part(7).trim_end_matches('0');
    let zone = match (part(8), zoned) {
        ("", false) => String::new(),
        ("" | "Z", true) => " UTC".into(),
        (zone, true) if Clock::named(zone).is_some() => format!(" {zone}"),
        (_, true) => return Err("expected a zone such as `UTC` or `+09:00` after the time".into()),
        (_, false) => {
            return Err(format!("expected a time like `{example}`, with nothing after it"));
        }
    };
    match precision {
        None if (hour, minute, second, fraction) == (0, 0, 0, "") => Ok(time.date().to_string()),
        None => Err("a date has no time of day".into()),
        Some(digits) if fraction.len() > digits.into() => {
            Err(format!("more than {digits} digits after the second, which would be rounded"))
        }
        Some(_) => {
            let point = if fraction.is_empty() { "" } else { "." };
            Ok(format!("{}{point}{fraction}{zone}", time.strftime("%Y-%m-%d %H:%M:%S")))
        }
    }
}
