//! Time zones: between instants and wall-clock times.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, LazyLock};

use itertools::Itertools;
use jiff::tz::{Offset, TimeZone};

use super::{DAY, Duration, Instant, InstantRange, Interval, Moment, Ranges, SECOND};

/// The years in which a clock's habits are judged: 1990 to 2100.
const MODERN: Interval =
    Interval::new(Moment::from_micros(7_305 * DAY), Moment::from_micros(47_482 * DAY));

/// No change of offset bears on a moment further from it than this.
const NEARBY: i64 = 3 * DAY;

/// In the zone database, and unknown to Athena.
const UNSUPPORTED: [&str; 5] = ["EST", "HST", "MST", "ROC", "Factory"];

/// A time zone. Cheap to clone; equal when the rules since 1970 are (UTC, Etc/UTC and +00:00 are
/// one clock).
#[derive(Clone)]
pub struct Clock(Arc<Zone>);

struct Zone {
    name: String,
    rules: TimeZone,
}

/// A stretch of the line in which one offset holds, and the shift that converts its moments.
#[derive(Clone, Copy, PartialEq)]
struct Stretch {
    span: Interval,
    shift: i64,
}

impl Clock {
    pub fn utc() -> Clock {
        static UTC: LazyLock<Clock> = LazyLock::new(|| Clock::new("UTC".into(), TimeZone::UTC));
        UTC.clone()
    }

    /// An IANA name, or an offset such as `+09:00`.
    pub fn named(name: &str) -> Option<Clock> {
        let clock = match parse_offset(name) {
            Some(offset) => Clock::new(spell_offset(offset), TimeZone::fixed(offset)),
            None => {
                let rules = TimeZone::get(name).ok()?;
                let name = rules.iana_name().filter(|name| !UNSUPPORTED.contains(name))?;
                Clock::new(name.to_owned(), rules)
            }
        };
        Some(if clock.is_utc() { Clock::utc() } else { clock })
    }

    /// Every IANA name, for suggestions.
    pub fn names() -> impl Iterator<Item = String> {
        let names = jiff::tz::db().available().map(|name| name.to_string());
        names.filter(|name| !UNSUPPORTED.contains(&name.as_str()))
    }

    fn new(name: String, rules: TimeZone) -> Clock {
        Clock(Arc::new(Zone { name, rules }))
    }

    /// As Athena spells it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn is_utc(&self) -> bool {
        *self == Clock::utc()
    }

    /// Whether it has shown the same time twice since 1990, or will.
    pub fn repeats_times(&self) -> bool {
        self.offsets().tuple_windows().any(|(earlier, later)| later.micros < earlier.micros)
    }

    /// The offsets from UTC that it has had since 1990, or will, each as often as it comes.
    pub fn offsets(&self) -> impl Iterator<Item = Duration> + '_ {
        self.stretches(MODERN).map(|stretch| Duration::micros(stretch.shift))
    }

    /// Whether it is a place's, whose offset a government may change.
    pub fn has_rules(&self) -> bool {
        !self.is_utc() && !self.name().starts_with(['+', '-']) && !self.name().starts_with("Etc/")
    }

    /// Each part of `instants` in which one offset from UTC holds, and that offset.
    pub fn offsets_during(
        &self,
        instants: InstantRange,
    ) -> impl Iterator<Item = (InstantRange, Duration)> {
        let times = instants.on_utc();
        self.stretches(times).map(move |it| {
            (InstantRange::from_utc(it.span.intersect(times)), Duration::micros(it.shift))
        })
    }

    /// The furthest that it runs ahead of UTC; negative in the west.
    pub fn largest_offset(&self) -> Duration {
        self.offsets().max_by_key(|offset| offset.micros).unwrap_or_default()
    }

    pub fn smallest_offset(&self) -> Duration {
        self.offsets().min_by_key(|offset| offset.micros).unwrap_or_default()
    }

    /// The time that it shows at an instant.
    pub fn wall_clock_at(&self, instant: Instant) -> Moment {
        instant.on_utc().plus_micros(self.offset_at(instant.on_utc()))
    }

    /// The first instant at which it shows this time, or skips past it.
    pub fn instant_at(&self, wall_clock: Moment) -> Instant {
        Instant::from_utc(earliest(
            self.stretches(nearby(wall_clock)).map(Stretch::inverse),
            wall_clock,
        ))
    }

    /// The smallest interval that holds all the times shown during `instants`.
    pub fn wall_clock(&self, instants: InstantRange) -> Interval {
        image(instants.on_utc(), |moment| self.stretches(nearby(moment)))
    }

    /// The smallest interval that holds every instant that `wall_clock` may stand for. A repeated or
    /// skipped digit stands for two: one by the old offset, and one by the new.
    pub fn instants(&self, wall_clock: Interval) -> InstantRange {
        InstantRange::from_utc(image(wall_clock, |moment| {
            self.readings(moment).map(Stretch::inverse)
        }))
    }

    /// The smallest interval that holds every instant at which it really shows some of `wall_clock`.
    pub fn instants_showing(&self, wall_clock: Interval) -> InstantRange {
        InstantRange::from_utc(image(wall_clock, |moment| {
            self.stretches(nearby(moment)).map(Stretch::inverse)
        }))
    }

    /// What UTC's clock shows while this one shows `times`.
    pub fn on_utc(&self, times: &Ranges) -> Ranges {
        times.map(|range| self.instants_showing(range).on_utc())
    }

    /// Bounds the wall-clock times that may stand for `instants`, each end on its own.
    pub(super) fn bound_wall_clock(&self, instants: Interval) -> Interval {
        bound(instants, |moment| self.readings(moment))
    }

    /// Bounds the instants that `wall_clock` may stand for, each end on its own.
    pub(super) fn bound_instants(&self, wall_clock: Interval) -> Interval {
        bound(wall_clock, |moment| self.readings(moment).map(Stretch::inverse))
    }

    fn offset_at(&self, instant: Moment) -> i64 {
        micros_of(self.0.rules.to_offset(Instant::from_utc(instant).timestamp()))
    }

    /// The stretches that meet `instants`. The first and the last are left open.
    fn stretches(&self, instants: Interval) -> impl Iterator<Item = Stretch> + '_ {
        let changes = self.0.rules.following(Instant::from_utc(instants.start).timestamp());
        let changes = changes
            .map(|change| (Instant::from(change.timestamp()).on_utc(), micros_of(change.offset())))
            .take_while(move |(at, _)| *at < instants.end);
        let starts = [(Moment::MIN, self.offset_at(instants.start))].into_iter().chain(changes);
        let starts = starts.dedup_by(|earlier, later| earlier.1 == later.1);
        (starts.chain([(Moment::MAX, 0)]).tuple_windows())
            .map(|((start, shift), (end, _))| Stretch { span: Interval { start, end }, shift })
    }

    /// The stretches near `moment`, each drawn out over the times that are skipped beside it.
    fn readings(&self, moment: Moment) -> impl Iterator<Item = Stretch> + '_ {
        self.stretches(nearby(moment)).map(|Stretch { span, shift }| {
            let before = span.start.finite().map(|at| self.offset_at(at.plus_micros(-SECOND)));
            let after = span.end.finite().map(|at| self.offset_at(at));
            let start = span.start.plus_micros(before.map_or(0, |it| (it - shift).min(0)));
            let end = span.end.plus_micros(after.map_or(0, |it| (it - shift).max(0)));
            Stretch { span: Interval { start, end }, shift }
        })
    }
}

impl Stretch {
    fn convert(self, part: Interval) -> Interval {
        Interval::new(part.start.plus_micros(self.shift), part.end.plus_micros(self.shift))
    }

    fn inverse(self) -> Stretch {
        Stretch { span: self.convert(self.span), shift: -self.shift }
    }
}

fn nearby(moment: Moment) -> Interval {
    Interval::new(moment.plus_micros(-NEARBY), moment.plus_micros(NEARBY))
}

/// What the stretches make of their shares of `interval`.
fn shares(
    stretches: impl Iterator<Item = Stretch>,
    interval: Interval,
) -> impl Iterator<Item = Interval> {
    let meeting = stretches.filter(move |stretch| stretch.span.overlaps(interval));
    meeting.map(move |stretch| stretch.convert(stretch.span.intersect(interval)))
}

/// The least that `from` or any later moment becomes.
fn earliest(stretches: impl Iterator<Item = Stretch>, from: Moment) -> Moment {
    shares(stretches, Interval::since(from)).map(|share| share.start).min().unwrap_or(from)
}

/// The end of all that the moments before `end` become.
fn latest(stretches: impl Iterator<Item = Stretch>, end: Moment) -> Moment {
    shares(stretches, Interval::before(end)).map(|share| share.end).max().unwrap_or(end)
}

fn bound<I: Iterator<Item = Stretch>>(interval: Interval, near: impl Fn(Moment) -> I) -> Interval {
    let Interval { start, end } = interval;
    Interval::new(earliest(near(start), start), latest(near(end), end))
}

/// The hull of what the moments of `interval` become.
fn image<I: Iterator<Item = Stretch>>(interval: Interval, near: impl Fn(Moment) -> I) -> Interval {
    let start = shares(near(interval.start), interval).map(|share| share.start).min();
    let end = shares(near(interval.end), interval).map(|share| share.end).max();
    let start = start.unwrap_or_else(|| earliest(near(interval.start), interval.start));
    Interval::new(start, end.unwrap_or(start))
}

fn micros_of(offset: Offset) -> i64 {
    i64::from(offset.seconds()) * SECOND
}

/// `Z`, `+09:00`, `-0330` or `+9`, up to Athena's 14 hours.
fn parse_offset(text: &str) -> Option<Offset> {
    let (sign, digits) = match text.split_at_checked(1)? {
        ("Z" | "z", "") => return Some(Offset::UTC),
        ("+", digits) => (1, digits),
        ("-", digits) => (-1, digits),
        _ => return None,
    };
    let (hours, minutes) = match digits.split_once(':') {
        Some(parts) => parts,
        None if digits.len() == 4 => digits.split_at_checked(2)?,
        None => (digits, "00"),
    };
    let number = |text: &str| text.parse::<u8>().ok().filter(|_| !text.starts_with('+'));
    let minutes = number(minutes).filter(|minutes| *minutes < 60)?;
    let minutes = i32::from(number(hours)?) * 60 + i32::from(minutes);
    Offset::from_seconds(sign * minutes * 60).ok().filter(|_| minutes <= 14 * 60)
}

fn spell_offset(offset: Offset) -> String {
    let minutes = offset.seconds().abs() / 60;
    format!(
        "{}{:02}:{:02}",
        if offset.is_negative() { '-' } else { '+' },
        minutes / 60,
        minutes % 60
    )
}

impl PartialEq for Clock {
    fn eq(&self, other: &Clock) -> bool {
        let years = Interval::new(Moment::EPOCH, MODERN.end);
        self.name() == other.name() || self.stretches(years).eq(other.stretches(years))
    }
}

impl Eq for Clock {}

impl Hash for Clock {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.offset_at(MODERN.start).hash(state);
    }
}

impl fmt::Display for Clock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
