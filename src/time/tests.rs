//! Properties of periods, clocks, steps and formats, each against brute force.

use fastrand::Rng;
use itertools::Itertools;
use jiff::civil::Weekday;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span};

use super::*;

/// Changes at 02:00 and at midnight, by an hour and by half of one, and a skipped day (Apia, 2011).
const ZONES: [&str; 8] = [
    "America/New_York",
    "America/Havana",
    "America/St_Johns",
    "Australia/Lord_Howe",
    "Asia/Kolkata",
    "Asia/Kathmandu",
    "Europe/London",
    "Pacific/Apia",
];

const GRAINS: [Grain; 10] = [
    Grain::Fixed(15 * MINUTE),
    Grain::HOUR,
    Grain::Fixed(6 * HOUR),
    Grain::Day,
    Grain::Week(Weekday::Monday),
    Grain::Week(Weekday::Sunday),
    Grain::MONTH,
    Grain::QUARTER,
    Grain::Months { length: 3, offset: 1 },
    Grain::Months { length: 12, offset: 3 },
];

fn at(text: &str) -> Moment {
    Moment::parse(text, &Clock::utc()).unwrap()
}

fn between(start: &str, end: &str) -> Interval {
    Interval::new(at(start), at(end))
}

fn clock(name: &str) -> Clock {
    Clock::named(name).unwrap()
}

fn days(count: i64) -> Duration {
    Duration::micros(count * DAY)
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// On or beside a quarter of an hour, near the end of a month or a change of `zone`'s offset.
fn tricky_moment(rng: &mut Rng, zone: &str) -> Moment {
    let month = Grain::MONTH.step(at("2011-01-01"), rng.i64(0..24));
    let rules = TimeZone::get(zone).unwrap();
    let change = rules.following(Instant::from_utc(month).timestamp()).next();
    let (anchor, quarters) = match change {
        Some(change) if rng.bool() => {
            (Instant::from(change.timestamp()).on_utc(), pick(rng, &[8, 60]))
        }
        _ => (month, 400),
    };
    anchor.plus_micros(rng.i64(-quarters..=quarters) * 15 * MINUTE + rng.i64(-1..=1))
}

fn any_duration(rng: &mut Rng) -> Duration {
    Duration { months: pick(rng, &[0, 0, 1, -1, 3, -12]), micros: rng.i64(-4..=4) * 9 * HOUR }
}

fn any_step(rng: &mut Rng, zone: &str) -> PathStep {
    match rng.u8(..8) {
        0 => PathStep::Add(any_duration(rng)),
        1 => PathStep::Unadd(any_duration(rng)),
        2 => PathStep::Floor(pick(rng, &GRAINS)),
        3 => PathStep::Unfloor(pick(rng, &GRAINS)),
        4 => PathStep::Snap(pick(rng, &GRAINS)),
        5 => PathStep::ToWallClock(clock(zone)),
        6 => PathStep::ToInstant(clock(zone)),
        _ => PathStep::Widen { before: any_duration(rng), after: any_duration(rng) },
    }
}

fn added_by_jiff(moment: Moment, duration: Duration) -> Moment {
    let shifted = moment.civil() + Span::new().months(duration.months);
    Moment::from_civil(shifted + SignedDuration::from_micros(duration.micros))
}

/// Checks that `step` takes `from` to an interval around `to`.
#[track_caller]
fn assert_relates(step: PathStep, from: Moment, to: Moment) {
    let bounds = step.apply(Interval::at(from));
    assert!(bounds.contains(to), "{step:?} takes {from} to {bounds}, which misses {to}");
}

#[test]
fn each_step_bounds_the_times_that_it_relates() {
    let mut rng = Rng::with_seed(1);
    for zone in ZONES.into_iter().cycle().take(4_000) {
        let (x, duration) = (tricky_moment(&mut rng, zone), any_duration(&mut rng));
        let sum = added_by_jiff(x, duration);
        assert_eq!(x.plus(duration), sum);
        assert_relates(PathStep::Add(duration), x, sum);
        assert_relates(PathStep::Unadd(duration), sum, x);

        let grain = pick(&mut rng, &GRAINS);
        assert_relates(PathStep::Floor(grain), x, grain.floor(x));
        assert_relates(PathStep::Unfloor(grain), grain.floor(x), x);
        assert_relates(PathStep::Snap(grain), grain.floor(x), grain.floor(x));

        let (rules, clock) = (TimeZone::get(zone).unwrap(), clock(zone));
        let instant = Instant::from_utc(x);
        assert_eq!(
            clock.wall_clock_at(instant),
            Moment::from_civil(rules.to_datetime(instant.timestamp()))
        );
        let readings = rules.to_ambiguous_timestamp(x.civil());
        for instant in [readings.earlier(), readings.later()] {
            let instant = Instant::from(instant.unwrap()).on_utc();
            assert_relates(PathStep::ToInstant(clock.clone()), x, instant);
            assert_relates(PathStep::ToWallClock(clock.clone()), instant, x);
            assert!(clock.instants(Interval::at(x)).on_utc().contains(instant));
        }
    }
}

#[test]
fn each_end_of_a_step_moves_on_its_own_and_never_back() {
    let mut rng = Rng::with_seed(2);
    for zone in ZONES.into_iter().cycle().take(10_000) {
        let step = any_step(&mut rng, zone);
        let (early, other) = (tricky_moment(&mut rng, zone), tricky_moment(&mut rng, zone));
        let late = early.plus_micros(pick(&mut rng, &[1, 15 * MINUTE, HOUR, 7 * HOUR, DAY]));
        let start = |start, end| step.apply(Interval { start, end }).start;
        let end = |start, end| step.apply(Interval { start, end }).end;
        assert!(start(early, other) <= start(late, late), "{step:?} from {early} and {late}");
        assert!(end(other, early) <= end(late, late), "{step:?} to {early} and {late}");
    }
}

#[test]
fn month_shifts_are_no_wider_than_they_must_be() {
    let ticks = || {
        let hours = Grain::Fixed(6 * HOUR).periods(between("2023-10-01", "2024-08-01"));
        hours.flat_map(|moment| [moment.plus_micros(-1), moment])
    };
    for duration in [Duration::months(1), Duration::months(-1), Duration::months(2)] {
        let pairs = ticks().map(|x| (x, added_by_jiff(x, duration))).collect_vec();
        for day in Grain::Day.periods(between("2024-01-20", "2024-05-05")) {
            let day = Grain::Day.period(day);
            let sums = pairs.iter().filter(|(x, _)| day.contains(*x)).map(|it| Interval::at(it.1));
            assert_eq!(Some(PathStep::Add(duration).apply(day)), sums.reduce(Interval::hull));
            let origins = pairs.iter().filter(|it| day.contains(it.1)).map(|it| Interval::at(it.0));
            let found = Some(PathStep::Unadd(duration).apply(day)).filter(|it| !it.is_empty());
            assert_eq!(found, origins.reduce(Interval::hull), "{day} less {duration}");
        }
    }
}

#[test]
fn a_clock_converts_an_interval_to_exactly_what_it_shows() {
    let mut rng = Rng::with_seed(3);
    let quarter = Grain::Fixed(15 * MINUTE);
    for zone in ZONES.into_iter().cycle().take(400) {
        let (clock, start) = (clock(zone), quarter.floor(tricky_moment(&mut rng, zone)));
        let interval = Interval::new(start, quarter.step(start, rng.i64(1..12)));
        let shown = quarter
            .periods(interval)
            .map(|it| quarter.period(clock.wall_clock_at(Instant::from_utc(it))));
        assert_eq!(
            Some(clock.wall_clock(InstantRange::from_utc(interval))),
            shown.reduce(Interval::hull)
        );

        let near = quarter.periods(Interval::new(start.minus(days(1)), start.plus(days(1))));
        let showing = near
            .filter(|instant| interval.contains(clock.wall_clock_at(Instant::from_utc(*instant))));
        let found = Some(clock.instants_showing(interval).on_utc()).filter(|it| !it.is_empty());
        assert_eq!(found, showing.map(|it| quarter.period(it)).reduce(Interval::hull));
    }
}

#[test]
fn days_follow_the_clock() {
    let instants = |zone, day| PathStep::ToInstant(clock(zone)).apply(Grain::Day.period(at(day)));
    let new_york = "America/New_York";
    assert_eq!(instants(new_york, "2024-03-10"), between("2024-03-10T05:00", "2024-03-11T04:00"));
    assert_eq!(instants(new_york, "2024-11-03"), between("2024-11-03T04:00", "2024-11-04T05:00"));
    assert_eq!(
        instants("Asia/Tokyo", "2024-01-15"),
        between("2024-01-14T15:00", "2024-01-15T15:00")
    );
}

#[test]
fn clocks_are_equal_when_their_rules_are() {
    for (one, other) in [
        ("UTC", "Etc/UTC"),
        ("utc", "+00:00"),
        ("Japan", "+09:00"),
        ("US/Eastern", "America/New_York"),
    ] {
        assert_eq!(clock(one), clock(other));
    }
    assert_ne!(clock("Europe/London"), Clock::utc());
    assert_eq!(clock("asia/tokyo").name(), "Asia/Tokyo");
    assert_eq!(clock("-0330").name(), "-03:30");
    assert_eq!(clock("America/New_York").largest_offset(), Duration::micros(-4 * HOUR));
    assert!(clock("America/New_York").repeats_times() && !clock("Asia/Tokyo").repeats_times());
    for name in ["", "JST", "EST", "Etc/Unknown", "+15:00", "+09:60", "++9", "東京", "+九時"] {
        assert_eq!(Clock::named(name), None, "{name}");
    }
}

#[test]
fn periods_tile_the_line_where_the_calendar_says() {
    let mut rng = Rng::with_seed(4);
    for grain in GRAINS.into_iter().cycle().take(2_000) {
        let moment = Moment::from_micros(rng.i64(-150_000 * DAY..150_000 * DAY));
        let period = grain.period(moment);
        assert!(period.contains(moment));
        assert_eq!(period.end, added_by_jiff(period.start, grain.length()));
        assert_eq!((grain.cover(period), grain.count(period)), (period, 1));
        let start = period.start.civil();
        assert!(grain.is_below_day() || period.start.is_midnight());
        match grain {
            Grain::Week(first) => assert_eq!(start.weekday(), first),
            Grain::Months { length, offset } => {
                assert_eq!((start.day(), (start.month() as u8 - 1) % length), (1, offset));
            }
            _ => {}
        }
        let by = any_duration(&mut rng);
        if let Some(shifted) = grain.shifted(by) {
            assert_eq!(shifted.floor(period.start.plus(by)), period.start.plus(by));
        }
    }
    for (fine, coarse) in GRAINS.into_iter().cartesian_product(GRAINS) {
        let mut starts = (0..30).map(|count| coarse.step(Moment::EPOCH, count));
        assert_eq!(fine.divides(coarse), starts.all(|it| fine.floor(it) == it), "{fine}, {coarse}");
    }
}

#[test]
fn forward_finds_the_periods_whose_reads_have_changed() {
    let mut rng = Rng::with_seed(5);
    for zone in ZONES.into_iter().cycle().take(600) {
        let mut path = || (0..rng.u8(..4)).map(|_| any_step(&mut rng, zone)).collect_vec();
        let reach = Reach::new(vec![vec![path()], vec![path(), path()]]);
        let (grain, near) = (pick(&mut rng, &GRAINS), tricky_moment(&mut rng, zone));
        let within = Interval::new(grain.step(near, -20), grain.step(near, 20));
        let changed = Interval::new(near, near.plus_micros(pick(&mut rng, &[1, HOUR, 9 * DAY])));
        let found = reach.forward(&changed.into(), grain, within);
        assert_eq!(found, reach.forward(&changed.into(), grain, Interval::ALL).clip(within));
        for start in grain.periods(within) {
            let reads = reach.uses.iter().map(|it| reach::read_by(it, grain.period(start)));
            let (empty, reads): (Vec<_>, Vec<_>) = reads.partition(|read| read.is_empty());
            let is_reached = reads.iter().any(|read| read.overlaps(changed));
            let is_excused = !is_reached && !empty.is_empty();
            assert!(found.contains(start) == is_reached || is_excused, "{reach:?} at {start}");
        }
    }
}

#[test]
fn set_operations_agree_with_their_members() {
    let mut rng = Rng::with_seed(6);
    let mut any = || {
        let mut end = || Moment::from_micros(rng.i64(0..24));
        (0..4).map(|_| Interval::new(end(), end())).collect::<Ranges>()
    };
    for _ in 0..500 {
        let (a, b) = (any(), any());
        assert!(a.iter().tuple_windows().all(|(one, next)| one.end < next.start));
        for moment in (0..24).map(Moment::from_micros) {
            let [in_a, in_b] = [&a, &b].map(|set| set.iter().any(|it| it.contains(moment)));
            assert_eq!(a.union(&b).contains(moment), in_a || in_b);
            assert_eq!(a.intersection(&b).contains(moment), in_a && in_b);
            assert_eq!(a.difference(&b).contains(moment), in_a && !in_b);
        }
    }
}

#[test]
fn extremes_do_not_panic() {
    let ticks = [i64::MIN, i64::MIN + 1, -400_000 * 365 / 100 * DAY, 0, i64::MAX - 1, i64::MAX];
    let moments = ticks.map(Moment::from_micros);
    let durations = [i32::MIN, 0, i32::MAX].into_iter().cartesian_product(ticks);
    let mut steps =
        vec![PathStep::ToWallClock(clock(ZONES[0])), PathStep::ToInstant(clock(ZONES[0]))];
    for duration in durations.map(|(months, micros)| Duration { months, micros }) {
        steps.extend([PathStep::Add(duration), PathStep::Unadd(duration)]);
        assert!(!duration.to_string().is_empty() && duration.shortest() <= duration.longest());
    }
    steps.extend(
        GRAINS.into_iter().flat_map(|grain| [PathStep::Floor(grain), PathStep::Unfloor(grain)]),
    );
    for (step, moment) in steps.into_iter().cartesian_product(moments) {
        assert_eq!(step.apply(Interval::ALL), Interval::ALL);
        let reach = Reach::along(vec![step]);
        for grain in [Grain::Fixed(1), Grain::MONTH] {
            reach.forward(&Interval::since(moment).into(), grain, Interval::ALL);
            grain.label(grain.step(moment, i64::MAX).max(grain.step(moment, i64::MIN)));
        }
        reach.describe(Grain::Day, &Clock::utc(), &clock(ZONES[1]));
    }
}

#[test]
fn formats_round_trip_and_sort_when_they_say_so() {
    let patterns = [
        ("yyyy/MM/dd", true),
        ("yyyyMMddHH", true),
        ("yyyy-MM-dd'T'HH:mm:ss.SSS", true),
        ("yyyy/yyyy-MM", true),
        ("yyyy年MM月dd日", true),
        ("'o''c'yyyy''MM", true),
        ("dd-MM-yyyy", false),
        ("yyyy/M/d/H", false),
        ("yyyy-dd-MM", false),
    ];
    let mut rng = Rng::with_seed(7);
    for (pattern, sorts) in patterns {
        let format = TimeFormat::java(pattern).unwrap();
        assert_eq!((format.to_java().as_str(), format.sorts()), (pattern, sorts));
        let moments = (0..200).map(|_| tricky_moment(&mut rng, ZONES[0])).sorted().collect_vec();
        let texts = moments.iter().map(|moment| format.format(*moment)).collect_vec();
        assert_eq!(texts.is_sorted(), sorts, "{pattern}");
        for (moment, text) in moments.iter().zip(&texts) {
            assert_eq!(format.parse(text), Some(format.grain().unwrap().floor(*moment)));
        }
    }
    assert_eq!(TimeFormat::mysql("%Y/%m/%d %T"), TimeFormat::java("yyyy/MM/dd HH:mm:ss"));
    assert_eq!(TimeFormat::java("MM/dd").unwrap().grain(), None);
    let iso = TimeFormat::java("yyyy-MM-dd").unwrap();
    assert_eq!((iso.prefix(7), iso.prefix(6)), (TimeFormat::java("yyyy-MM").ok(), None));
    for text in ["2023-02-29", "2023-1-05", "2023-01-055", "２０２３-01-05"] {
        assert_eq!(iso.parse(text), None);
    }
    for pattern in ["YYYY-MM", "yyyy-DD", "yyyy-MM-ddTHH", "yyyy'", "yy"] {
        assert!(TimeFormat::java(pattern).is_err(), "{pattern}");
    }
}

#[test]
fn times_and_durations_are_read_as_people_write_them() {
    let new_york = clock("America/New_York");
    let instant = |text| Instant::parse(text, &new_york).map(Instant::rfc3339);
    assert_eq!(instant("2024-11-03 01:30").unwrap(), "2024-11-03T05:30:00Z");
    assert_eq!(instant("2024-11-03T01:30-05:00").unwrap(), "2024-11-03T06:30:00Z");
    assert_eq!(instant("2024-03-10T02:30").unwrap(), "2024-03-10T07:00:00Z");
    assert_eq!(Moment::parse("2024-01-15T00:00Z", &new_york), Ok(at("2024-01-14T19:00")));
    for text in ["2024/1/5 4:00", "2024-01-05 09:00:00 UTC", "2024-01-05 18:00:00.0 +0900"] {
        assert_eq!(instant(text).unwrap(), "2024-01-05T09:00:00Z");
    }
    assert!(["", "yesterday", "2024-02-30", "01/05/2024"].iter().all(|it| instant(it).is_err()));

    let duration = |text: &str| text.parse::<Duration>().map(|it| it.to_string());
    assert_eq!(duration("1 Hour 30 minutes").unwrap(), "90 minutes");
    assert_eq!(duration("4 quarters").unwrap(), "1 year");
    let refused = ["", "3", "-1 day", "1.5 hours", "1 fortnight", "99999999999999 days"];
    assert!(refused.iter().all(|text| duration(text).is_err()));
}

#[test]
fn a_reach_is_described_in_periods() {
    let (utc, tokyo) = (Clock::utc(), clock("Asia/Tokyo"));
    let widen = |before, after| PathStep::Widen { before, after };
    let whole = |grain| vec![PathStep::Floor(grain), PathStep::Unfloor(grain)];
    let cases = [
        (vec![], "D"),
        (vec![PathStep::Snap(Grain::Day), widen(days(6), Duration::ZERO)], "D−6 … D"),
        (vec![widen(Duration::ZERO, Duration::micros(2 * DAY - 1))], "D … D+2"),
        (vec![widen(Duration::HOUR, Duration::HOUR)], "D−1 hour … D+1 hour"),
        (vec![PathStep::Add(days(-7))], "D−7"),
        (vec![PathStep::OpenStart], "all before … D"),
        (whole(Grain::MONTH), "D's month"),
        (whole(Grain::Week(Weekday::Sunday)), "D's week"),
    ];
    for (path, words) in cases {
        assert_eq!(Reach::along(path).describe(Grain::Day, &utc, &utc), words);
    }
    let to_date = Reach::new(vec![vec![whole(Grain::MONTH), vec![PathStep::OpenStart]]]);
    assert_eq!(to_date.describe(Grain::Day, &utc, &utc), "start of D's month … D");
    assert!(!to_date.opens_start() && Reach::everything().opens_end());
    let local = Reach::along(vec![PathStep::ToInstant(tokyo.clone())]);
    assert_eq!(local.describe(Grain::MONTH, &tokyo, &utc), "M");
}
