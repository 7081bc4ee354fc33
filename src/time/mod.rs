//! Clocks, grains, ranges and folder formats. Knows nothing of SQL.
//!
//! A [`Moment`] is a wall-clock time: what some [`Clock`] shows. Athena compares dates and timestamps
//! in that way, so arithmetic on moments agrees with the engine whatever the clock. An [`Instant`],
//! such as a cut-off, is the same everywhere, and only a clock turns one into the other.

mod calendar;
mod clock;
mod describe;
mod duration;
mod format;
mod grain;
mod instant;
mod moment;
mod ranges;
mod reach;
mod stamp;
mod step;
#[cfg(test)]
mod tests;

pub use clock::Clock;
pub use duration::Duration;
pub use format::{FormatItem, TimeField, TimeFormat};
pub use grain::Grain;
pub use instant::{Instant, InstantRange};
pub use moment::Moment;
pub use ranges::{Interval, Ranges};
pub use reach::{Path, Reach};
pub use stamp::{Stamp, first_mergeable};
pub use step::PathStep;

// Lengths in microseconds.
const MILLISECOND: i64 = 1_000;
const SECOND: i64 = 1_000 * MILLISECOND;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;
const WEEK: i64 = 7 * DAY;
