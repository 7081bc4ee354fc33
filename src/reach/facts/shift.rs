//! Traces `date_add` and interval arithmetic.

use super::epoch::constant_time;
use super::time::{TimeEncoding, TracedTime, grain_after_steps, grain_of_type};
use super::{Lineage, as_call, as_grain, as_text, is_temporal};
use crate::sql::Type;
use crate::sql::tree::{Arithmetic, Expr, ExprKind, Literal};
use crate::time::{Duration, Grain};

/// The length of a shift: `unit`, times a count that may vary by row.
struct Amount<'e> {
    unit: Duration,
    count: Option<&'e Expr>,
}

impl Lineage<'_> {
    pub(super) fn shifted(&self, expr: &Expr, aspect: &TimeEncoding) -> Option<TracedTime> {
        let (value, amount, by_calendar) = match (&expr.kind, as_call(expr)) {
            (_, Some(("date_add", [unit, count, value]))) => {
                let unit = Duration::of(1, &as_text(unit)?.to_lowercase())?;
                (
                    value,
                    self.times(unit, count)?,
                    unit.months != 0 || unit.micros >= Duration::DAY.micros,
                )
            }
            (ExprKind::Arithmetic { operator, left, right }, _) => {
                let (value, interval) =
                    if is_temporal(&left.ty) { (left, right) } else { (right, left) };
                let sign = if *operator == Arithmetic::Subtract { -1 } else { 1 };
                let amount = self.interval(interval, sign)?;
                (&**value, amount, interval.ty == Type::IntervalYearToMonth)
            }
            _ => return None,
        };
        let time = self
            .bucketed(value, &amount, aspect)
            .or_else(|| self.counted_from_constant(value, &amount))
            .or_else(|| self.shifted_by(value, &amount, by_calendar, aspect))?;
        // The result has no more digits than `value`: milliseconds added to a `timestamp(0)` are
        // rounded to the nearest second.
        Some(match grain_of_type(&expr.ty) {
            Some(precision @ Grain::Fixed(micros)) if amount.unit.micros % micros != 0 => {
                time.round(precision)
            }
            _ => time,
        })
    }

    /// `date_add('millisecond', ms, TIMESTAMP '1970-01-01 00:00:00')`, where `ms` is a known time.
    fn counted_from_constant(&self, start: &Expr, amount: &Amount) -> Option<TracedTime> {
        let (offset, count) = (constant_time(start)?, amount.count?);
        let nanos = amount.unit.micros.checked_mul(1000).filter(|&it| it > 0)?;
        if amount.unit.months != 0 || !count.ty.is_integral() {
            return None;
        }
        self.epoch_unit(count)?;
        let mut time = self.trace(count, &TimeEncoding::Epoch { nanos }).plus(offset);
        time.ty.clock = time.ty.clock.or_else(|| self.clock_within(count));
        (!time.origins.is_empty()).then_some(time)
    }

    /// `by_calendar` says that a zoned value moves on its wall clock, and not by elapsed time.
    fn shifted_by(
        &self,
        value: &Expr,
        amount: &Amount,
        by_calendar: bool,
        aspect: &TimeEncoding,
    ) -> Option<TracedTime> {
        let counts = amount.count.map_or(Some((1, 1)), |count| self.integer_range(count))?;
        let shift =
            |aspect: &TimeEncoding| add_between(self.trace(value, aspect), amount.unit, counts);
        match self.zone(value) {
            Some(zone) if !zone.repeats_times() => match aspect {
                TimeEncoding::Instant if amount.unit.months == 0 => shift(aspect),
                TimeEncoding::Instant => Some(shift(&TimeEncoding::WallClock)?.instant_from(&zone)),
                _ => shift(aspect),
            },
            Some(zone) => {
                let instant = match by_calendar {
                    true => shift(&TimeEncoding::WallClock)?.instant_from(&zone),
                    false => shift(&TimeEncoding::Instant)?,
                };
                Some(if *aspect == TimeEncoding::Instant {
                    instant
                } else {
                    instant.wall_clock_in(&zone)
                })
            }
            // The zone's clocks may change in between, and its months may end on another day.
            None if !by_calendar && *aspect == TimeEncoding::Instant => shift(aspect),
            None => {
                let broken_by = if amount.unit.months == 0 {
                    scaled(Duration::HOUR, 2)?
                } else {
                    scaled(Duration::DAY, 4)?
                };
                Some(shift(aspect)?.spread(broken_by, broken_by))
            }
        }
    }

    /// The two ways to write "the quarter of an hour": the minute less `minute(x) % 15`, and the
    /// hour plus `minute(x) / 15` quarters. Likewise for seconds and for hours.
    fn bucketed(&self, start: &Expr, amount: &Amount, aspect: &TimeEncoding) -> Option<TracedTime> {
        let ("date_trunc", [truncated_to, value]) = as_call(start)? else { return None };
        let ExprKind::Arithmetic { operator, left, right } = &without_floor(amount.count?).kind
        else {
            return None;
        };
        let (part, [same_value]) = as_call(left)? else { return None };
        let (unit, whole) = match part {
            "second" => (1_000_000, Grain::MINUTE),
            "minute" => (Duration::MINUTE.micros, Grain::HOUR),
            "hour" => (Duration::HOUR.micros, Grain::Day),
            _ => return None,
        };
        let size = self.constant(right).filter(|size| (1..60).contains(size))? * unit;
        let expected = match operator {
            Arithmetic::Modulus => (Grain::Fixed(unit), Duration::micros(-unit)),
            Arithmetic::Divide if is_whole(amount.count?) => (whole, Duration::micros(size)),
            _ => return None,
        };
        let (bucket, zone) = (Grain::Fixed(size), self.zone(value)?);
        let wall_clock = self.trace(value, &TimeEncoding::WallClock);
        let same = wall_clock.is_same(&self.trace(same_value, &TimeEncoding::WallClock));
        let steady = !zone.repeats_times() || part != "hour";
        let fits = Duration::DAY.micros % size == 0 && bucket.divides(whole);
        (same && steady && fits && (as_grain(truncated_to)?, amount.unit) == expected)
            .then(|| self.truncated(value, bucket, aspect))
    }

    pub fn constant_interval(&self, expr: &Expr) -> Option<Duration> {
        self.interval(expr, 1).filter(|amount| amount.count.is_none()).map(|amount| amount.unit)
    }

    fn interval<'e>(&self, expr: &'e Expr, factor: i64) -> Option<Amount<'e>> {
        match &expr.kind {
            &ExprKind::Literal(Literal::Interval { months, micros }) => {
                Some(Amount { unit: scaled(Duration { months, micros }, factor)?, count: None })
            }
            ExprKind::Negate(interval) => self.interval(interval, -factor),
            ExprKind::Call { function: "parse_duration", arguments } => {
                let length = parsed_duration(as_text(arguments.first()?)?)?;
                Some(Amount { unit: scaled(length, factor)?, count: None })
            }
            ExprKind::Arithmetic { operator: Arithmetic::Multiply, left, right } => {
                let of = |interval: &'e Expr, count: &'e Expr| match (
                    self.interval(interval, factor)?,
                    self.constant(count),
                ) {
                    (Amount { unit, count: None }, _) => self.times(unit, count),
                    (Amount { unit, count }, constant) => {
                        Some(Amount { unit: scaled(unit, constant?)?, count })
                    }
                };
                of(left, right).or_else(|| of(right, left))
            }
            _ => None,
        }
    }

    /// Moves the constant factors of `count` into the unit.
    fn times<'e>(&self, unit: Duration, count: &'e Expr) -> Option<Amount<'e>> {
        if let Some(constant) = self.constant(count) {
            return Some(Amount { unit: scaled(unit, constant)?, count: None });
        }
        match &count.kind {
            ExprKind::Negate(count) => return self.times(-unit, count),
            ExprKind::Cast { value, or_null: false }
                if count.ty.is_integral() && is_whole(value) =>
            {
                return self.times(unit, value);
            }
            ExprKind::Arithmetic { operator: Arithmetic::Multiply, left, right } => {
                for (factor, rest) in [(left, right), (right, left)] {
                    if let Some(factor) = self.constant(factor) {
                        return self.times(scaled(unit, factor)?, rest);
                    }
                }
            }
            _ => {}
        }
        Some(Amount { unit, count: Some(count) })
    }
}

/// What `parse_duration` makes of text such as `7d` or `1.5 h`, if that is whole milliseconds.
fn parsed_duration(text: &str) -> Option<Duration> {
    let text = text.trim();
    let (number, unit) = text.split_at(text.find(|it: char| !it.is_ascii_digit() && it != '.')?);
    let unit = match unit.trim_start() {
        "ms" => Duration::micros(1000),
        "s" => Duration::SECOND,
        "m" => Duration::MINUTE,
        "h" => Duration::HOUR,
        "d" => Duration::DAY,
        _ => return None,
    };
    let millis = number.parse::<f64>().ok()? * (unit.micros / 1000) as f64;
    scaled(Duration::micros(1000), (millis.fract() == 0.0).then_some(millis as i64)?)
}

/// Adds from `low` to `high` of `unit`.
fn add_between(time: TracedTime, unit: Duration, (low, high): (i64, i64)) -> Option<TracedTime> {
    if low == high {
        return Some(time.plus(scaled(unit, low)?));
    }
    let backward = unit.months < 0 || unit.micros < 0;
    let least = scaled(unit, if backward { high } else { low })?;
    let mut more = scaled(if backward { -unit } else { unit }, high - low)?;
    // Two steps of months may each lose the last days of one, where a single step would not.
    let slack = if unit.months == 0 { Duration::ZERO } else { scaled(Duration::DAY, 3)? };
    more.micros += slack.micros;
    let (grain, aligned) = (time.ty.grain, time.ty.aligned);
    // The count may be NULL.
    let mut shifted = time.plus(least).spread(slack, more).or_null();
    shifted.ty.grain = grain.and_then(|grain| grain_after_steps(grain, unit));
    shifted.ty.aligned = aligned;
    Some(shifted)
}

pub(super) fn scaled(unit: Duration, count: i64) -> Option<Duration> {
    let months = i64::from(unit.months).checked_mul(count).filter(|it| it.abs() < 120_000)?;
    let micros = unit.micros.checked_mul(count).filter(|it| it.unsigned_abs() < 1 << 58)?;
    Some(Duration { months: months as i32, micros })
}

fn without_floor(expr: &Expr) -> &Expr {
    match as_call(expr) {
        Some(("floor", [value])) => value,
        _ => expr,
    }
}

fn is_whole(expr: &Expr) -> bool {
    expr.ty.is_integral() || matches!(as_call(expr), Some(("floor", _)))
}
