//! A reach in words, such as `D−6 … D`, found by trying it on sample periods.

use itertools::Itertools;
use jiff::civil::{Weekday, date};

use super::reach::read_by;
use super::{Clock, Grain, Interval, Moment, Path, Reach, SECOND};

/// Month, day and hour. They fall on all sides of a week, a month and a year, and clear of the
/// usual changes of offset.
const SAMPLES: [(i8, i8, i8); 7] =
    [(1, 1, 0), (1, 31, 23), (2, 15, 7), (6, 1, 12), (7, 31, 0), (8, 19, 18), (12, 31, 23)];

/// A period, and what it reads on the same clock.
type Sample = (Interval, Interval);

impl Reach {
    /// For people: `D−6 … D`, `D's month`, `all before … D`. `grain` and `key_clock` are those of
    /// the output's key, and `input_clock` is that of the time that is read.
    pub fn describe(&self, grain: Grain, key_clock: &Clock, input_clock: &Clock) -> String {
        let sample = |paths: &[Path], (month, day, hour)| {
            let period = grain.period(Moment::from_civil(date(2023, month, day).at(hour, 0, 0, 0)));
            let mut read = read_by(paths, period);
            if key_clock != input_clock {
                read = key_clock.wall_clock(input_clock.instants_showing(read));
            }
            (!read.is_empty()).then_some((period, read))
        };
        let uses = self
            .uses
            .iter()
            .map(|paths| SAMPLES.into_iter().filter_map(|when| sample(paths, when)).collect_vec());
        let uses = uses.filter(|samples| !samples.is_empty());
        let uses = uses.sorted_by_key(|samples| samples[0].1.start);
        let uses = uses.coalesce(|one, next| merged(grain, &one, &next).ok_or((one, next)));
        let words = uses.map(|samples| describe(grain, &samples)).unique().join(", ");
        if words.is_empty() { "nothing".to_owned() } else { words }
    }
}

/// Two uses as one, if no period ever lies between them.
fn merged(grain: Grain, one: &[Sample], next: &[Sample]) -> Option<Vec<Sample>> {
    let hulls = one.iter().zip(next).map(|(&(own, read), &(other, more))| {
        let gap = grain.cover(read).intersect(grain.cover(more));
        (own == other && gap.start <= gap.end).then(|| (own, read.hull(more)))
    });
    hulls.collect()
}

fn describe(grain: Grain, samples: &[Sample]) -> String {
    let letter = letter(grain);
    let (first, last) = (first_edge(grain, samples), last_edge(grain, samples));
    match (&first, &last) {
        (Edge::Open, Edge::Open) => "all time".to_owned(),
        (Edge::Of(one), Edge::Of(other)) if one == other => format!("{letter}'s {one}"),
        (Edge::Offset(one), Edge::Offset(other)) if one == other => format!("{letter}{one}"),
        _ => {
            let first = first.spell(letter, "all before", "start");
            format!("{first} … {}", last.spell(letter, "all after", "end"))
        }
    }
}

enum Edge {
    Open,
    /// That of the coarser period in which the output's lies.
    Of(Grain),
    /// From the same edge of the output's period: `−6`, `+1 hour`, or nothing.
    Offset(String),
}

impl Edge {
    fn spell(&self, letter: char, open: &str, side: &str) -> String {
        match self {
            Edge::Open => open.to_owned(),
            Edge::Of(coarser) => format!("{side} of {letter}'s {coarser}"),
            Edge::Offset(offset) => format!("{letter}{offset}"),
        }
    }
}

fn first_edge(grain: Grain, samples: &[Sample]) -> Edge {
    if samples.iter().any(|(_, read)| !read.start.is_finite()) {
        return Edge::Open;
    }
    let periods =
        samples.iter().map(|(own, read)| grain.index(read.start) - grain.index(own.start));
    let excess = samples.iter().map(|(own, read)| (own.start, read.start));
    let is_edge = |coarser: Grain, (own, read): &Sample| coarser.floor(own.start) == read.start;
    (part_of_period(grain, excess).or_else(|| enclosing(grain, samples, is_edge)))
        .unwrap_or_else(|| whole_periods(periods.min()))
}

fn last_edge(grain: Grain, samples: &[Sample]) -> Edge {
    if samples.iter().any(|(_, read)| !read.end.is_finite()) {
        return Edge::Open;
    }
    let periods =
        samples.iter().map(|(own, read)| grain.index(read.last()) - grain.index(own.start));
    // A read that ends a tick after the start of a period stands for all of that period.
    let ends = samples.iter().filter(|(_, read)| read.last().as_micros() % SECOND != 0);
    let excess = ends.map(|(own, read)| (own.end, Grain::SECOND.ceil(read.end)));
    let is_edge =
        |coarser: Grain, (own, read): &Sample| coarser.ceil(own.end) == grain.ceil(read.end);
    (part_of_period(grain, excess).or_else(|| enclosing(grain, samples, is_edge)))
        .unwrap_or_else(|| whole_periods(periods.max()))
}

/// The distance from a period's edge to its read's, if that is steady and not in whole periods.
fn part_of_period(grain: Grain, edges: impl Iterator<Item = (Moment, Moment)>) -> Option<Edge> {
    let edges = edges.map(|(own, read)| (own, Grain::SECOND.floor(read.plus_micros(1))));
    let distances = edges.map(|(own, read)| (grain.floor(read) != read).then(|| read.since(own)));
    let distance = distances.dedup().exactly_one().ok()??;
    let text =
        if distance.is_negative() { format!("−{}", -distance) } else { format!("+{distance}") };
    Some(Edge::Offset(text))
}

/// The coarser grain on whose edge every sample's read ends.
fn enclosing(
    grain: Grain,
    samples: &[Sample],
    is_edge: impl Fn(Grain, &Sample) -> bool,
) -> Option<Edge> {
    let weeks = Weekday::Monday.cycle_forward().take(7).map(Grain::Week);
    let months = [1, 3, 12].into_iter();
    let months =
        months.flat_map(|length| (0..length).map(move |offset| Grain::Months { length, offset }));
    let mut grains = [grain, Grain::HOUR, Grain::Day].into_iter().chain(weeks).chain(months);
    let found = grains.find(|coarser| samples.iter().all(|sample| is_edge(*coarser, sample)))?;
    (found != grain).then_some(Edge::Of(found))
}

fn whole_periods(count: Option<i128>) -> Edge {
    Edge::Offset(match count.unwrap_or(0) {
        0 => String::new(),
        count @ 1.. => format!("+{count}"),
        count => format!("−{}", -count),
    })
}

fn letter(grain: Grain) -> char {
    match grain {
        Grain::HOUR => 'H',
        Grain::Fixed(_) => 'P',
        Grain::Day => 'D',
        Grain::Week(_) => 'W',
        Grain::Months { length: 1, .. } => 'M',
        Grain::Months { length: 3, .. } => 'Q',
        Grain::Months { .. } => 'Y',
    }
}
