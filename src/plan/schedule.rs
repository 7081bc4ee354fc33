//! When an `interval_trigger` is due.

use jiff::civil::Time;

use crate::model::{Schedule, ScheduleDay, Settings};
use crate::time::{Clock, Duration, Grain, Instant, Moment};

impl Schedule {
    /// Whether a view is due `now`, if it last ran at `last_run`.
    pub fn is_due(&self, last_run: Instant, now: Instant, settings: &Settings) -> bool {
        last_run < self.latest_due(now, settings)
    }

    /// The last instant at which it fell due, up to `now`.
    pub fn latest_due(&self, now: Instant, settings: &Settings) -> Instant {
        let clock = &settings.clock;
        let wall_clock = clock.wall_clock_at(now);
        let slot = self.slot_holding(wall_clock, settings);
        if is_counted_in_instants(self.interval) {
            let due = (0..2)
                .map(|back| self.due_in(slot - back, settings))
                .find(|due| *due <= wall_clock);
            return now.minus(wall_clock.since(due.unwrap_or(wall_clock)));
        }
        // After the clock falls back, the next slot's time may have been shown already.
        let instants = (-1..3).map(|back| clock.instant_at(self.due_in(slot - back, settings)));
        instants.into_iter().find(|instant| *instant <= now).unwrap_or(Instant::MIN)
    }

    /// The first instant after `now` at which it falls due.
    pub fn next_due(&self, now: Instant, settings: &Settings) -> Instant {
        if is_counted_in_instants(self.interval) {
            return self.latest_due(now, settings).plus(self.interval);
        }
        let slot = self.slot_holding(settings.clock.wall_clock_at(now), settings);
        let instants = (0..3).map(|on| settings.clock.instant_at(self.due_in(slot + on, settings)));
        instants.into_iter().find(|instant| *instant > now).unwrap_or(Instant::MAX)
    }

    /// The grain in which slots are counted, and how many of its periods make one.
    fn slots(&self, settings: &Settings) -> (Grain, i64) {
        let Duration { months, micros } = self.interval;
        match months {
            1.. => (Grain::MONTH, months.into()),
            _ if micros > 0 && micros % Duration::WEEK.micros == 0 => {
                (Grain::Week(settings.week_start), micros / Duration::WEEK.micros)
            }
            _ => (Grain::Fixed(1), micros.max(1)),
        }
    }

    fn slot_holding(&self, wall_clock: Moment, settings: &Settings) -> i64 {
        let (grain, length) = self.slots(settings);
        grain.between(Moment::EPOCH, wall_clock).div_euclid(length)
    }

    /// The wall-clock time at which it falls due in one slot.
    fn due_in(&self, slot: i64, settings: &Settings) -> Moment {
        let (grain, length) = self.slots(settings);
        let start = grain.step(Moment::EPOCH, slot.saturating_mul(length));
        let last_of_month = || Grain::Day.step(Grain::MONTH.step(start, 1), -1);
        let day = match self.on {
            None => start,
            Some(ScheduleDay::Weekday(weekday)) => Grain::Week(weekday).ceil(start),
            Some(ScheduleDay::OfMonth(day)) => {
                Grain::Day.step(start, i64::from(day) - 1).min(last_of_month())
            }
            Some(ScheduleDay::LastOfMonth) => last_of_month(),
        };
        let time = self.at.map_or(0, |at| at.duration_since(Time::midnight()).as_micros() as i64);
        day.plus_micros(time % self.interval.longest().max(1))
    }
}

/// The instant one `interval` before `instant`.
pub(super) fn one_before(instant: Instant, interval: Duration, clock: &Clock) -> Instant {
    if is_counted_in_instants(interval) {
        instant.minus(interval)
    } else {
        clock.instant_at(clock.wall_clock_at(instant).minus(interval))
    }
}

/// An hourly job runs in both of the hours that a clock repeats. A daily one keeps its time of day.
fn is_counted_in_instants(interval: Duration) -> bool {
    interval.longest() <= Duration::HOUR.micros
}

#[cfg(test)]
mod tests {
    use jiff::civil::{Weekday, time};

    use super::*;
    use crate::diagnostic::{FileId, Span};
    use crate::model::Staging;

    /// The instants, in UTC, at which a schedule in New York next falls due after `from`.
    fn dues(interval: &str, at: Option<Time>, on: Option<ScheduleDay>, from: &str) -> [String; 3] {
        let settings = Settings {
            name: String::new(),
            database: String::new(),
            location: None,
            clock: Clock::named("America/New_York").unwrap(),
            workgroup: None,
            staging: Staging::Ctas,
            week_start: Weekday::Monday,
            fiscal_month_offset: 0,
        };
        let span = Span::new(FileId(0), 0..0);
        let schedule = Schedule { interval: interval.parse().unwrap(), at, on, span };
        let mut now = Instant::parse(from, &Clock::utc()).unwrap();
        [(); 3].map(|()| {
            let last_run = now;
            now = schedule.next_due(now, &settings);
            assert!(schedule.is_due(last_run, now, &settings));
            assert!(!schedule.is_due(last_run, now.plus_micros(-1), &settings));
            now.on_utc().with_time()
        })
    }

    #[test]
    fn a_repeated_hour_is_due_twice_and_a_daily_time_in_it_once() {
        let hourly = dues("1 hour", None, None, "2024-11-03T04:30");
        assert_eq!(hourly, ["2024-11-03 05:00", "2024-11-03 06:00", "2024-11-03 07:00"]);
        let daily = dues("1 day", Some(time(1, 30, 0, 0)), None, "2024-11-02");
        assert_eq!(daily, ["2024-11-02 05:30", "2024-11-03 05:30", "2024-11-04 06:30"]);
    }

    #[test]
    fn a_skipped_time_is_due_when_the_clock_passes_it() {
        let daily = dues("1 day", Some(time(2, 30, 0, 0)), None, "2024-03-09");
        assert_eq!(daily, ["2024-03-09 07:30", "2024-03-10 07:00", "2024-03-11 06:30"]);
    }

    #[test]
    fn weeks_and_months_are_due_on_their_day() {
        let weekly =
            dues("1 week", None, Some(ScheduleDay::Weekday(Weekday::Sunday)), "2024-01-01");
        assert_eq!(weekly, ["2024-01-07 05:00", "2024-01-14 05:00", "2024-01-21 05:00"]);
        let monthly = dues("1 month", None, Some(ScheduleDay::LastOfMonth), "2024-01-01T12:00");
        assert_eq!(monthly, ["2024-01-31 05:00", "2024-02-29 05:00", "2024-03-31 04:00"]);
    }
}
