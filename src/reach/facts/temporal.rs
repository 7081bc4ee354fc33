//! Traces dates and timestamps through casts, truncation and changes of zone.

use super::time::{TextFormat, TimeEncoding, TimeType, TracedTime, grain_of_type};
use super::{
    Lineage, as_call, as_grain, as_text, choices, epoch, is_temporal, is_text, is_zoned, text,
};
use crate::sql::Type;
use crate::sql::tree::{Expr, ExprKind};
use crate::time::{Clock, Duration, Grain, TimeFormat};

impl Lineage<'_> {
    /// Traces a date or a timestamp. `aspect` is its wall-clock time or, if it is zoned, its instant.
    pub(super) fn temporal(&self, expr: &Expr, aspect: &TimeEncoding) -> TracedTime {
        let traced = match &expr.kind {
            _ if !is_temporal(&expr.ty) => None,
            ExprKind::Cast { value, or_null: false } => self.cast(value, &expr.ty, aspect),
            ExprKind::Cast { value, .. } => {
                self.cast(value, &expr.ty, aspect).map(TracedTime::or_null)
            }
            _ => self.shifted(expr, aspect).or_else(|| self.temporal_call(expr, aspect)),
        };
        let mut time = traced.unwrap_or_else(|| {
            let clock = self.clock_of_operands(expr).filter(|_| *aspect == TimeEncoding::WallClock);
            TracedTime { ty: TimeType::new(clock, None), origins: Vec::new() }
        });
        if let Some(least) = grain_of_type(&expr.ty)
            && !time.ty.grain.is_some_and(|own| least.divides(own))
        {
            (time.ty.grain, time.ty.aligned) = (Some(least), true);
        }
        time
    }

    /// The zone that a value carries, if it is always the same. One without a zone is read in UTC.
    pub fn zone(&self, expr: &Expr) -> Option<Clock> {
        if !is_zoned(&expr.ty) {
            return is_temporal(&expr.ty).then(Clock::utc);
        }
        if let Some(branches) = choices(expr) {
            let zone = self.zone(branches.first()?);
            return branches[1..].iter().all(|other| self.zone(other) == zone).then_some(zone)?;
        }
        match (&expr.kind, as_call(expr)) {
            (ExprKind::Column(column), _) => self.column_time(*column).zone.clone(),
            (ExprKind::Cast { value, .. }, _) => self.zone(value),
            (_, Some(("date_trunc" | "date_add", [.., value]))) => self.zone(value),
            (ExprKind::Arithmetic { left, right, .. }, _) => {
                self.zone(left).or_else(|| self.zone(right))
            }
            (
                _,
                Some(
                    ("from_unixtime" | "from_unixtime_nanos", [_])
                    | ("now" | "current_timestamp", _),
                ),
            ) => Some(Clock::utc()),
            (_, Some(("at_timezone" | "with_timezone" | "from_unixtime", [_, zone]))) => {
                self.named_zone(zone)
            }
            (_, Some(("from_unixtime", [_, hours, minutes]))) => fixed_zone(
                self.constant(hours)?.checked_mul(60)?.checked_add(self.constant(minutes)?)?,
            ),
            (_, Some(("parse_datetime", [_, pattern]))) => {
                let pattern = as_text(pattern)?;
                (without_zone(pattern) == pattern && text::joda(pattern).is_some()).then(Clock::utc)
            }
            _ => None,
        }
    }

    fn named_zone(&self, zone: &Expr) -> Option<Clock> {
        match as_text(zone) {
            Some(name) => Clock::named(name),
            None => fixed_zone(self.constant_interval(zone)?.micros / 60_000_000),
        }
    }

    fn cast(&self, value: &Expr, target: &Type, aspect: &TimeEncoding) -> Option<TracedTime> {
        let time = match &value.ty {
            ty if is_temporal(ty) => self.trace(value, aspect),
            ty if !is_text(ty) => return None,
            _ if *target == Type::Date => self.trace(value, &TimeEncoding::Text(text::iso_date())),
            _ => self.iso_timestamp(value, aspect),
        };
        Some(match grain_of_type(target) {
            Some(Grain::Day) => time.date(),
            Some(precision) => time.round(precision),
            None => time,
        })
    }

    fn iso_timestamp(&self, text: &Expr, aspect: &TimeEncoding) -> TracedTime {
        match aspect {
            TimeEncoding::Instant => self.trace(text, aspect),
            _ => self.trace(text, &TimeEncoding::Text(text::iso_8601())),
        }
    }

    fn temporal_call(&self, expr: &Expr, aspect: &TimeEncoding) -> Option<TracedTime> {
        let instant = match as_call(expr)? {
            ("date", [value]) => return self.cast(value, &Type::Date, aspect),
            ("date_trunc", [unit, value]) => {
                return Some(self.truncated(value, as_grain(unit)?, aspect));
            }
            ("last_day_of_month", [value]) => {
                let month = self.trace(value, aspect).floor(Grain::MONTH);
                return Some(month.plus(Duration { months: 1, micros: 0 }).plus(-Duration::DAY));
            }
            ("from_iso8601_date", [text]) => return self.cast(text, &Type::Date, aspect),
            ("from_iso8601_timestamp" | "from_iso8601_timestamp_nanos", [text]) => {
                return Some(self.iso_timestamp(text, aspect));
            }
            ("date_parse", [text, pattern]) => {
                return Some(
                    self.trace(text, &exactly(TimeFormat::mysql(as_text(pattern)?).ok()?)),
                );
            }
            ("parse_datetime", [text, pattern]) => {
                return self.parsed_datetime(text, as_text(pattern)?, aspect);
            }
            ("from_unixtime", [seconds, ..]) => {
                self.trace(seconds, &epoch::SECONDS).round(Grain::MILLISECOND)
            }
            ("from_unixtime_nanos", [nanos]) => {
                self.trace(nanos, &TimeEncoding::Epoch { nanos: 1 })
            }
            ("at_timezone", [value, _]) => self.trace(value, &TimeEncoding::Instant),
            ("with_timezone", [value, _]) => {
                let wall_clock = self.trace(value, &TimeEncoding::WallClock);
                match self.zone(expr) {
                    Some(zone) => wall_clock.instant_from(&zone),
                    None => wall_clock.instant_of_any_zone(),
                }
            }
            _ => return None,
        };
        Some(if *aspect == TimeEncoding::Instant {
            instant
        } else {
            instant.wall_clock_in_zone(self.zone(expr).as_ref())
        })
    }

    fn parsed_datetime(
        &self,
        text: &Expr,
        pattern: &str,
        aspect: &TimeEncoding,
    ) -> Option<TracedTime> {
        let Some(format) = text::joda(without_zone(pattern)).map(TextFormat::exact) else {
            // Text with an offset gives a true instant, whatever the clock of its source.
            let has_zone = pattern.split('\'').step_by(2).any(|it| it.contains(['Z', 'z']));
            return (has_zone && *aspect == TimeEncoding::Instant)
                .then(|| TracedTime::default().instant_of_any_zone());
        };
        let zoned = without_zone(pattern) != pattern;
        let wall_clock =
            self.trace(text, &TimeEncoding::Text(TextFormat { loose: zoned, ..format }));
        Some(if zoned && *aspect == TimeEncoding::Instant {
            wall_clock.instant_of_any_zone()
        } else {
            wall_clock
        })
    }

    /// Truncation works on the wall-clock time, in the value's own zone.
    pub(super) fn truncated(
        &self,
        value: &Expr,
        grain: Grain,
        aspect: &TimeEncoding,
    ) -> TracedTime {
        let wall_clock = || self.trace(value, &TimeEncoding::WallClock).truncate(grain);
        match (self.zone(value), aspect) {
            (Some(zone), TimeEncoding::Instant) => wall_clock().instant_from(&zone),
            // The zone may skip the midnight at which the period would start.
            (Some(zone), _) if zone.repeats_times() && Grain::Day.divides(grain) => {
                let mut start = wall_clock().instant_from(&zone).wall_clock_in(&zone);
                start.ty.grain = Some(grain);
                start
            }
            (None, TimeEncoding::Instant) => {
                let mut start = self.trace(value, aspect).spread(longest(grain), Duration::ZERO);
                start.ty.grain = Some(if Grain::Day.divides(grain) { Grain::Day } else { grain });
                start.ty.aligned = false;
                start
            }
            _ => wall_clock(),
        }
    }
}

pub(super) fn exactly(format: TimeFormat) -> TimeEncoding {
    TimeEncoding::Text(TextFormat::exact(format))
}

/// No period of the grain lasts longer, even across a change of the clocks.
fn longest(grain: Grain) -> Duration {
    let slack = if grain.is_below_day() { 0 } else { 2 * Duration::HOUR.micros };
    Duration::micros(grain.length().longest() + slack)
}

/// A Joda pattern, without the offset or zone at its end.
fn without_zone(pattern: &str) -> &str {
    pattern.trim_end_matches(['Z', 'z'])
}

fn fixed_zone(minutes: i64) -> Option<Clock> {
    let sign = if minutes < 0 { '-' } else { '+' };
    let minutes = minutes.unsigned_abs();
    Clock::named(&format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60))
}
