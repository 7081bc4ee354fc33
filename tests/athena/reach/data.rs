//! Sources that keep their promises and no more: rows on every boundary, as late as they may be.

use fastrand::Rng;
use itertools::Itertools;
use pipec::time::{Duration, Grain, Instant, Interval, Moment, TimeFormat};

use super::{KOLKATA, NEW_YORK, TOKYO, UTC, ZONES, clock, pick};

const MILLISECOND: i64 = 1_000;
const HOUR: i64 = Duration::HOUR.micros;
const DAY: i64 = Duration::DAY.micros;

/// More than any schedule needs. The rig lists a projection whole, so it must not run up to today.
const FOLDER_DAYS: i64 = 60;

/// Time is cut into stretches this long, and the rows of each share an `id`.
const LIFETIME_HOURS: i64 = 30;

/// What every source's files hold. Each tracks a different spelling of the same time.
const COLUMNS: [(&str, &str); 9] = [
    ("u", "bigint"),
    ("v", "bigint"),
    ("ts", "timestamp"),
    ("paid_at", "timestamp"),
    ("ms", "bigint"),
    ("iso", "string"),
    ("dated", "date"),
    ("id", "bigint"),
    ("ref", "bigint"),
];

/// The lookup, which lacks one of the three users.
pub const USERS: &str = "0,2\n1,3\n";

pub struct Source {
    pub name: &'static str,
    pub zone: &'static str,
    folder_zone: &'static str,
    /// Each date partition, and its format.
    partitions: &'static [(&'static str, &'static str)],
    tracks: Option<&'static str>,
    /// The SQL of the computed column `happened`.
    computed: Option<&'static str>,
    late_hours: i64,
    early_hours: i64,
}

const PLAIN: Source = Source {
    name: "events",
    zone: UTC,
    folder_zone: UTC,
    partitions: &[("dt", "yyyy/MM/dd")],
    tracks: Some("ts"),
    computed: None,
    late_hours: 0,
    early_hours: 0,
};

pub const SOURCES: [Source; 7] = [
    Source { late_hours: 24, early_hours: 1, ..PLAIN },
    Source {
        name: "visits",
        zone: NEW_YORK,
        partitions: &[("dt", "dd-MM-yyyy")],
        late_hours: 3,
        ..PLAIN
    },
    Source {
        name: "pings",
        folder_zone: TOKYO,
        partitions: &[("y", "yyyy"), ("m", "MM"), ("d", "dd")],
        tracks: Some("happened"),
        computed: Some("from_unixtime(ms / 1000)"),
        late_hours: 50,
        ..PLAIN
    },
    Source {
        name: "logs",
        folder_zone: KOLKATA,
        partitions: &[("dt", "yyyy/MM/dd/HH")],
        tracks: Some("happened"),
        computed: Some("from_iso8601_timestamp(iso)"),
        ..PLAIN
    },
    Source {
        name: "feed",
        zone: TOKYO,
        folder_zone: TOKYO,
        partitions: &[("dt", "yyyy/MM/dd/HH")],
        tracks: None,
        late_hours: 2,
        ..PLAIN
    },
    Source {
        name: "ledger",
        zone: NEW_YORK,
        folder_zone: NEW_YORK,
        partitions: &[("dt", "yyyyMMdd")],
        tracks: Some("dated"),
        ..PLAIN
    },
    // pipec cannot follow this expression, and can only recognise it.
    Source {
        name: "alerts",
        tracks: Some("happened"),
        computed: Some("from_unixtime(truncate(ms / 1e3))"),
        late_hours: 5,
        ..PLAIN
    },
];

pub struct Row {
    /// An instant.
    pub arrives: Moment,
    /// The value of each partition.
    pub folder: Vec<String>,
    /// The stored columns, and then `happened`, so that a query can run without the compiler.
    pub csv: String,
}

/// A row's instant, and the microseconds from that to its arrival and to its folder's time.
struct Timing {
    time: Moment,
    delay: i64,
    misfiled: i64,
}

impl Source {
    /// Its block, whose first folder holds the instant `first`. `placement` says where it lies.
    pub fn declaration(&self, first: Moment, placement: &str) -> String {
        let Source { name, zone, folder_zone, late_hours, early_hours, .. } = self;
        let columns = COLUMNS.iter().map(|&(column, ty)| {
            let promise = match (*name, column) {
                ("events", "paid_at") => r#"follows: ts  within: "2 days""#.to_owned(),
                ("feed" | "ledger", _) => String::new(),
                (_, "id") => format!(r#"lifetime: "{LIFETIME_HOURS} hours""#),
                _ => String::new(),
            };
            format!("column: {column} {{ type: {ty}  {promise} }}")
        });
        let computed = self.computed.map(|sql| format!("column: happened {{ sql: {sql} ;; }}"));
        let promises = format!(
            r#"start: "{}"  end: "{}"  timezone: "{folder_zone}"  late: "{late_hours} hours"  {}  {}"#,
            Grain::Day.step(first, -2),
            Grain::Day.step(first, FOLDER_DAYS),
            self.tracks.map(|column| format!("tracks: {column}")).unwrap_or_default(),
            if *early_hours > 0 { format!(r#"early: "{early_hours} hours""#) } else { "".into() },
        );
        let partitions = self.partitions.iter().enumerate().map(|(index, (column, format))| {
            let promises = if index == 0 { &promises } else { "" };
            format!(r#"partition: {column} {{ type: date  format: "{format}"  {promises} }}"#)
        });
        let body = columns.chain(computed).chain(partitions).join("\n  ");
        format!("source: {name} {{\n  {placement}\n  timezone: \"{zone}\"\n  {body}\n}}\n")
    }

    /// The columns of one flat table, in which the partitions are ordinary columns.
    pub fn flat_columns(&self) -> String {
        let partitions = self.partitions.iter().map(|&(column, _)| (column, "string"));
        let columns = COLUMNS.into_iter().chain([("happened", "timestamp")]).chain(partitions);
        columns.map(|(column, ty)| format!("`{column}` {ty}")).join(", ")
    }

    /// Rows from the instant `first` to the last of the `cutoffs`.
    pub fn rows(&self, rng: &mut Rng, first: Moment, cutoffs: &[Moment]) -> Vec<Row> {
        let (late, early) = (self.late_hours * HOUR, self.early_hours * HOUR);
        let span = Interval::through(first, *cutoffs.last().unwrap());
        let mut times = Vec::new();
        for day in Grain::Day.periods(span) {
            times.extend((0..4).map(|_| day.plus_micros(rng.i64(0..DAY))));
            let midnights = ZONES.map(|zone| clock(zone).instant_at(day).on_utc());
            times.extend(midnights.map(|midnight| midnight.plus_micros(-rng.i64(0..2))));
        }
        for cutoff in cutoffs {
            times.extend((0..16).map(|_| cutoff.plus_micros(rng.i64(-3 * HOUR..2 * HOUR))));
        }
        // The rows with one `id` that lie furthest apart.
        let lifetime = LIFETIME_HOURS * HOUR;
        for id in span.start.as_micros() / lifetime..=span.end.as_micros() / lifetime {
            let start = Moment::from_micros(id * lifetime);
            times.extend([start, start.plus_micros(lifetime - 1)]);
        }
        let mut timings = Vec::new();
        for time in times {
            let delay = pick(rng, &[0, late / 2, late]);
            timings.push(Timing { time, delay, misfiled: pick(rng, &[0, delay, delay, -early]) });
        }
        // The rows of each day that lie furthest from its folder.
        for day in Grain::Day.periods(span) {
            timings.push(Timing { time: day, delay: 0, misfiled: -early });
            timings.push(Timing { time: day.plus_micros(-1), delay: late, misfiled: late });
        }
        // The oldest row that each run must still expect.
        for cutoff in cutoffs {
            let time = cutoff.plus_micros(Duration::SECOND.micros - late);
            timings.push(Timing { time, delay: late, misfiled: late });
        }
        timings.retain(|timing| span.contains(timing.time));
        timings.into_iter().map(|timing| self.row(rng, timing)).collect()
    }

    fn row(&self, rng: &mut Rng, Timing { time, delay, misfiled }: Timing) -> Row {
        let precision = if self.computed.is_some() { Grain::SECOND } else { Grain::MILLISECOND };
        let instant = precision.floor(time);
        let filed = instant.plus_micros(if self.tracks.is_some() { misfiled } else { 0 });
        let filed = clock(self.folder_zone).wall_clock_at(Instant::from_utc(filed));
        let folder = self.partitions.iter().map(|(_, format)| spell(format, filed)).collect();

        let digits = clock(self.zone).wall_clock_at(Instant::from_utc(instant));
        let timestamp = |digits| spell("yyyy-MM-dd HH:mm:ss.SSS", digits);
        let paid_after = pick(rng, &[None, Some(0), Some(7 * HOUR), Some(2 * DAY)]);
        let id = instant.as_micros() / (LIFETIME_HOURS * HOUR);
        let fields = [
            rng.u8(0..3).to_string(),
            rng.u16(1..1000).to_string(),
            timestamp(digits),
            paid_after.map_or(r"\N".into(), |after| timestamp(digits.plus_micros(after))),
            (instant.as_micros() / MILLISECOND).to_string(),
            Instant::from_utc(instant).rfc3339(),
            spell("yyyy-MM-dd", digits),
            id.to_string(),
            id.to_string(),
            timestamp(digits),
        ];
        Row { arrives: instant.plus_micros(delay), folder, csv: fields.join(",") }
    }
}

pub fn users_declaration(placement: &str) -> String {
    let columns = "column: u { type: bigint }  column: weight { type: bigint }";
    format!("source: users {{ {placement}  {columns} }}\n")
}

fn spell(pattern: &str, digits: Moment) -> String {
    TimeFormat::java(pattern).unwrap().format(digits)
}
