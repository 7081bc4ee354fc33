//! The time that a clock shows, and its spellings.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{DateTime, Time, date};
use jiff::fmt::temporal::Pieces;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::calendar::MonthShift;
use super::{Clock, DAY, Duration, Instant, MINUTE, SECOND};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);

/// A wall-clock time, in microseconds from 1970-01-01 00:00:00. Only its holder knows on which
/// clock. Arithmetic saturates, and leaves the two infinities where they are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Moment(i64);

impl Moment {
    pub const MIN: Moment = Moment(i64::MIN);
    pub const MAX: Moment = Moment(i64::MAX);
    pub const EPOCH: Moment = Moment(0);
    /// The start of the year 1, before which no date lies.
    pub const EARLIEST: Moment = Moment::from_micros(-719_162 * super::DAY);

    pub const fn from_micros(micros: i64) -> Moment {
        Moment(micros)
    }

    pub const fn as_micros(self) -> i64 {
        self.0
    }

    pub(super) fn saturating(micros: i128) -> Moment {
        Moment(micros.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    pub fn from_civil(civil: DateTime) -> Moment {
        Moment::saturating(civil.duration_since(EPOCH).as_nanos().div_euclid(1_000))
    }

    /// Stops at the years ±9999.
    pub fn civil(self) -> DateTime {
        EPOCH.saturating_add(SignedDuration::from_micros(self.0))
    }

    pub fn is_finite(self) -> bool {
        self != Moment::MIN && self != Moment::MAX
    }

    /// Absent for either infinity.
    pub fn finite(self) -> Option<Moment> {
        self.is_finite().then_some(self)
    }

    pub fn is_midnight(self) -> bool {
        self.0 % DAY == 0
    }

    #[must_use]
    pub fn plus(self, duration: Duration) -> Moment {
        MonthShift::apply(self, duration.months, MonthShift::exact).plus_micros(duration.micros)
    }

    #[must_use]
    pub fn minus(self, duration: Duration) -> Moment {
        self.plus(-duration)
    }

    #[must_use]
    pub fn plus_micros(self, micros: i64) -> Moment {
        if self.is_finite() { Moment(self.0.saturating_add(micros)) } else { self }
    }

    /// The time from `earlier` to this moment, with no months in it.
    pub fn since(self, earlier: Moment) -> Duration {
        Duration::micros(self.0.saturating_sub(earlier.0))
    }

    /// ISO 8601 as people write it, as a time on `clock`: an offset in the text is converted.
    pub fn parse(text: &str, clock: &Clock) -> Result<Moment, String> {
        Ok(match read_iso(text)? {
            Written::WallClock(digits) => digits,
            Written::Instant(instant) => clock.wall_clock_at(instant),
        })
    }

    /// Reads a date or a timestamp that Athena has returned with no zone.
    pub fn from_cell(cell: &str) -> Option<Moment> {
        Moment::parse(cell, &Clock::utc()).ok()
    }

    /// The date and the time, even at midnight: `2024-01-15 00:00`. Seconds show if there are any.
    pub fn with_time(self) -> String {
        let pattern = if self.0 % MINUTE == 0 { "%F %R" } else { "%F %T%.f" };
        self.civil().strftime(pattern).to_string()
    }
}

pub(super) enum Written {
    WallClock(Moment),
    Instant(Instant),
}

pub(super) fn read_iso(text: &str) -> Result<Written, String> {
    let iso = as_iso(text);
    let pieces = Pieces::parse(&iso).ok();
    let pieces = pieces.filter(|it| it.date().year() > 0 && it.time_zone_annotation().is_none());
    let pieces = pieces.ok_or_else(|| {
        format!(
            "`{text}` is not a time such as 2024-01-15, 2024-01-15T09:30 or \
             2024-01-15T09:30:00+09:00"
        )
    })?;
    let time = pieces.time().unwrap_or(Time::midnight());
    let digits = Moment::from_civil(pieces.date().to_datetime(time));
    Ok(match pieces.to_numeric_offset() {
        Some(offset) => Written::Instant(Instant::from_utc(
            digits.plus_micros(-i64::from(offset.seconds()) * SECOND),
        )),
        None => Written::WallClock(digits),
    })
}

/// Respells `2024/1/15 9:30 +0900` and `2024-01-15 09:30 UTC`.
fn as_iso(text: &str) -> String {
    let text =
        text.trim().replace('/', "-").replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
    let mut iso = String::new();
    for piece in text.split_inclusive(|c: char| !c.is_ascii_digit()) {
        if piece.bytes().filter(u8::is_ascii_digit).count() == 1 && !iso.ends_with(['.', ',']) {
            iso.push('0');
        }
        iso += piece;
    }
    iso
}

/// As short as loses nothing: `2024-01-15`, `2024-01-15 09:30`, `2024-01-15 09:30:00.25`.
impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Moment::MIN => out.pad("-infinity"),
            Moment::MAX => out.pad("infinity"),
            _ if self.is_midnight() => out.pad(&self.civil().date().to_string()),
            _ => out.pad(&self.with_time()),
        }
    }
}

impl fmt::Debug for Moment {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// As a date and a time, with no zone: only the holder knows the clock.
impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.is_finite() {
            self.civil().serialize(serializer)
        } else {
            serializer.collect_str(self)
        }
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.as_str() {
            "-infinity" => Ok(Moment::MIN),
            "infinity" => Ok(Moment::MAX),
            digits => digits.parse().map(Moment::from_civil).map_err(serde::de::Error::custom),
        }
    }
}
