//! A `quicksight` block: a SPICE data set, and when it is refreshed.

use std::fmt;

use jiff::civil::Time;

use super::reader::{Reader, invalid};
use super::{Name, Schedule, ScheduleDay, Settings, TrustedReach, derived, schedule};
use crate::diagnostic::catalog::model::CONFLICTING_KEYS;
use crate::diagnostic::{Code, Diagnostic, Spanned};
use crate::time::Duration;

/// QuickSight's limit on the grants of one resource.
const MAX_OWNERS: usize = 64;

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredDataSet {
    pub name: Name,
    pub from: Name,
    pub data_source: Arn,
    pub owners: Vec<Arn>,
    pub date_column: Name,
    /// One of the key's words.
    pub frequency: &'static str,
    /// With every part that its frequency takes.
    pub schedule: Schedule,
    /// The schedule's zone, as Java names it. Absent where it has no time of day.
    pub zone: Option<String>,
    pub lookback: Option<Spanned<Lookback>>,
    pub lookups: Vec<Name>,
    pub trusted_reaches: Vec<TrustedReach>,
    pub allow: Vec<Spanned<&'static Code>>,
}

/// Of something in QuickSight.
#[derive(Debug, Clone, PartialEq)]
pub struct Arn {
    pub text: String,
    /// Lower-case letters, digits and `-`, starting with a letter.
    pub region: String,
    /// Twelve digits.
    pub account: String,
}

/// In QuickSight's own terms, since to restate a lookback is to change it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lookback {
    pub size: i64,
    /// `hour`, `day` or `week`.
    pub unit: &'static str,
}

impl Lookback {
    /// The fewest whole `unit`s that are longer than `micros`.
    pub fn exceeding(micros: i64, unit: &'static str) -> Lookback {
        Lookback { size: micros / Lookback { size: 1, unit }.duration().micros + 1, unit }
    }

    pub fn duration(self) -> Duration {
        Duration::of(self.size, self.unit).unwrap_or(Duration::micros(i64::MAX))
    }

    fn parse(text: &str) -> Result<Lookback, String> {
        let duration: Duration = text.parse()?;
        let written = ["week", "day"].into_iter().filter(|unit| text.to_lowercase().contains(unit));
        let within = |unit| Lookback::exceeding(duration.micros - 1, unit);
        let exact = written.chain(["hour"]).map(within).find(|it| it.duration() == duration);
        exact.ok_or_else(|| "QuickSight takes one or more whole hours, days or weeks".into())
    }
}

impl fmt::Display for Lookback {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}{}", self.size, self.unit, if self.size == 1 { "" } else { "s" })
    }
}

pub(super) fn read(block: Reader, settings: &Settings) -> Option<DeclaredDataSet> {
    let required = |key| block.require(key).and_then(|block| block.word(key));
    let (name, from, date_column) = (block.name(), required("from"), required("date_column"));
    let data_source = block.require("data_source_arn").and_then(|block| {
        block.parsed("data_source_arn", |text| Arn::parse(text, &["datasource"]))
    });
    let (lookback, owners) = (block.parsed("lookback", Lookback::parse), owners(block));
    let lookups: Vec<_> =
        block.list("lookup").into_iter().map(|it| it.map(|it| it.to_lowercase())).collect();
    let trusted_reaches = derived::trusted_reaches(block, &lookups);
    let allow = block.list("allow").iter().filter_map(|it| derived::allowed(it, block)).collect();
    let frequency = block.choice_or("frequency", "daily")?;
    let schedule = schedule(block, frequency, settings);
    Some(DeclaredDataSet {
        zone: schedule.at.and_then(|_| zone(block, settings)),
        name: name?,
        from: from?,
        data_source: data_source?.value,
        date_column: date_column?,
        owners,
        frequency,
        schedule,
        lookback,
        lookups,
        trusted_reaches,
        allow,
    })
}

fn owners(block: Reader) -> Vec<Arn> {
    let owner = |(index, text): (usize, &Spanned<String>)| {
        let arn = match index {
            MAX_OWNERS => Err(format!("QuickSight takes {MAX_OWNERS} owners; use a group")),
            _ => Arn::parse(text, &["user", "group"]),
        };
        arn.map_err(|reason| block.cx.report(invalid("owners", text, reason))).ok()
    };
    block.list("owners").iter().enumerate().filter_map(owner).collect()
}

fn schedule(block: Reader, frequency: &str, settings: &Settings) -> Schedule {
    let day = |parse: fn(&str) -> Result<ScheduleDay, String>, default| {
        Some(block.parsed("on", parse).map_or(default, |day| day.value))
    };
    let minutes = |count: i64| Duration::micros(count * Duration::MINUTE.micros);
    let (interval, on) = match frequency {
        "minute15" => (minutes(15), None),
        "minute30" => (minutes(30), None),
        "hourly" => (Duration::HOUR, None),
        "weekly" => {
            (Duration::WEEK, day(schedule::day_of_week, ScheduleDay::Weekday(settings.week_start)))
        }
        "monthly" => (Duration::months(1), day(schedule::day_of_month, ScheduleDay::OfMonth(1))),
        _ => (Duration::DAY, None),
    };
    if on.is_none() {
        block.forbid(["on"], "needs `frequency: weekly` or `monthly`");
    }
    let at = if interval.longest() < Duration::DAY.micros {
        block.forbid(["at"], "needs `frequency: daily`, `weekly` or `monthly`");
        None
    } else {
        Some(block.parsed("at", whole_minute).map_or(Time::midnight(), |at| at.value))
    };
    Schedule { interval, at, on, span: block.value_span("frequency") }
}

fn whole_minute(text: &str) -> Result<Time, String> {
    match schedule::time_of_day(text)? {
        time if time.second() == 0 && time.subsec_nanosecond() == 0 => Ok(time),
        _ => Err("QuickSight schedules by the minute".into()),
    }
}

/// QuickSight takes only named zones. Those of whole hours have their sign the other way round.
fn zone(block: Reader, settings: &Settings) -> Option<String> {
    let (name, offset) = (settings.clock.name(), settings.clock.largest_offset().micros);
    match (offset / Duration::HOUR.micros, offset % Duration::HOUR.micros) {
        _ if !name.starts_with(['+', '-']) => Some(name.to_owned()),
        (hours @ -12..=14, 0) => Some(format!("Etc/GMT{:+}", -hours)),
        _ => block.cx.refuse(
            Diagnostic::new(CONFLICTING_KEYS, format!("QuickSight has no zone for `{name}`"))
                .at(block.span(), "is scheduled on the project's clock")
                .help("give the project's `timezone` by name, such as \"Asia/Kolkata\""),
        ),
    }
}

impl Arn {
    /// `kinds` are those that the resource may be of.
    fn parse(text: &str, kinds: &[&str]) -> Result<Arn, String> {
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_lowercase())
                && word.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'))
        };
        let is_resource = |(kind, id): (&str, &str)| {
            kinds.contains(&kind) && !id.is_empty() && id.chars().all(|c| c.is_ascii_graphic())
        };
        match text.split(':').collect::<Vec<_>>()[..] {
            ["arn", partition, "quicksight", region, account, resource]
                if is_word(partition)
                    && is_word(region)
                    && account.len() == 12
                    && account.bytes().all(|byte| byte.is_ascii_digit())
                    && resource.split_once('/').is_some_and(is_resource) =>
            {
                Ok(Arn { text: text.into(), region: region.into(), account: account.into() })
            }
            _ => Err(format!("expected `arn:aws:quicksight:<region>:<account>:{}/…`", kinds[0])),
        }
    }
}

impl DeclaredDataSet {
    /// Its id in QuickSight, where the data sets of every project lie side by side.
    pub fn id_in(&self, database: &str) -> String {
        format!("{database}-{}", self.name.value)
    }
}
