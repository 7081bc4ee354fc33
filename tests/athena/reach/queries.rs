//! Composes operators into the query of an incremental view.

use fastrand::Rng;
use itertools::Itertools;
use pipec::time::{Grain, Instant, Moment};

use super::data::Source;
use super::operators::{
    Kind, Leaf, OPERATORS, OTHER_TIMES, Operator, SPELLED_KEYS, Shape, TRACKED_TIMES,
};
use super::statements::{STATED_QUERIES, Statement};
use super::{NEW_YORK, UTC, ZONES, pick};

/// A generated view. Its columns are the key `t`, then `u` and `v`.
#[derive(Debug, Clone)]
pub struct View {
    pub name: String,
    pub relation: Relation,
    /// The keys of its `derived_table` besides the query and the key.
    pub options: String,
    pub start: Moment,
    pub complete_periods: bool,
}

#[derive(Debug, Clone)]
pub struct Relation {
    /// With `@name` for each table.
    pub sql: String,
    pub zone: &'static str,
    pub kind: Kind,
    /// Present if it has at most one row for each user and period of this unit.
    pub unit: Option<&'static str>,
    /// The names of the pieces that it is made of.
    pub parts: Vec<&'static str>,
    /// Each table that it reads, and what is said of that use.
    pub uses: Vec<(String, Statement)>,
    pub is_bounded: bool,
    pub reads_history: bool,
}

impl Relation {
    fn new(sql: String, zone: &'static str, kind: Kind) -> Relation {
        let (parts, uses) = (Vec::new(), Vec::new());
        Relation {
            sql,
            zone,
            kind,
            unit: None,
            parts,
            uses,
            is_bounded: true,
            reads_history: false,
        }
    }

    /// Which of `reach`, `lifetime` and `lookup` it rests on.
    pub fn keywords(&self) -> Vec<&'static str> {
        self.uses.iter().filter_map(|(_, statement)| statement.keyword()).unique().collect()
    }

    /// A `reach` or a `lookup` names a table, and so speaks of each of its uses. It would be false
    /// of one that needs all history, or of an operator that nothing bounds.
    fn statements_are_true(&self) -> bool {
        let holds_of = |said: Statement, other: Statement| match (said, other) {
            (Statement::Nothing | Statement::Lifetime, _) => true,
            _ if !self.is_bounded => false,
            (Statement::Reach(_), Statement::Nothing | Statement::Lifetime) => !self.reads_history,
            _ => said == other,
        };
        let mut pairs = itertools::iproduct!(&self.uses, &self.uses);
        pairs.all(|((table, said), (same, other))| table != same || holds_of(*said, *other))
    }

    /// As keys of a `derived_table`.
    fn statements(&self) -> String {
        let (mut reaches, mut lookups) = (String::new(), Vec::new());
        for (table, statement) in &self.uses {
            match statement {
                Statement::Reach(_) if reaches.contains(&format!(" {table} ")) => {}
                Statement::Reach(bounds) => reaches += &format!("  reach: {table} {{ {bounds} }}"),
                Statement::Lookup | Statement::LookupOnKeySource => lookups.push(table),
                Statement::Nothing | Statement::Lifetime => {}
            }
        }
        match lookups.into_iter().unique().join(", ") {
            names if names.is_empty() => reaches,
            names => format!("{reaches}  lookup: [{names}]"),
        }
    }
}

impl View {
    pub fn block(&self) -> String {
        let View { name, relation, options, start, complete_periods } = self;
        let (sql, complete) =
            (relation.sql.replace('@', ""), ["no", "yes"][*complete_periods as usize]);
        let statements = relation.statements();
        format!(
            "view: {name} {{ derived_table: {{\n  sql: {sql} ;;\n  increment_key: t  \
             start: \"{start}\"  complete_periods: {complete}  {options}{statements}\n}} }}\n"
        )
    }

    /// The same rows, keyed by text or an integer that spells their time, if one suits their unit.
    pub fn with_spelled_key(mut self, rng: &mut Rng) -> View {
        let suitable = SPELLED_KEYS.iter().filter(|(unit, _)| self.relation.unit == Some(unit));
        if let Some(&(_, key)) = rng.choice(suitable.collect_vec()) {
            self.relation.sql = format!("SELECT {key} AS t, u, v FROM ({}) k", self.relation.sql);
            self.relation.parts.push(key);
        }
        self
    }

    /// The author's query over all that `database` holds. The compiler has no hand in it.
    pub fn full_query(&self, database: &str) -> String {
        self.relation.sql.replace('@', &format!("{database}."))
    }

    /// Whether the period that starts at `t` is to be stored after a run at the instant `cutoff`.
    pub fn holds(&self, t: Moment, grain: Grain, cutoff: Moment) -> bool {
        // The two hours on each side cover what a clock that falls back shows out of order.
        let clock = super::clock(self.relation.zone);
        let shown = |minutes: i64| {
            clock.wall_clock_at(Instant::from_utc(cutoff).plus_micros(minutes * 60_000_000))
        };
        let period = grain.period(t);
        let is_due = if self.complete_periods {
            (0..120).all(|minutes| period.end <= shown(minutes))
        } else {
            (-120..=0).any(|minutes| period.start <= shown(minutes))
        };
        is_due && period.end > self.start
    }
}

pub struct Generator<'a> {
    pub rng: Rng,
    pub sources: &'a [Source],
    pub upstreams: &'a [View],
    /// Of every hundred tables that a query reads, how many are upstream views.
    pub upstream_share: u8,
    /// Whether the view is to rest on a `reach`, a `lifetime` or a `lookup`.
    pub with_statements: bool,
}

impl Generator<'_> {
    /// A view whose first run is at the instant `first_run`.
    pub fn view(&mut self, name: &str, first_run: Moment) -> View {
        let mut relation = self.query();
        if relation.unit.is_none() || self.rng.u8(..4) == 0 {
            let unit = self.unit_for(&relation);
            relation = by_period(relation, unit);
        }
        let history = match relation.unit {
            Some("minute") => 0,
            Some("hour") => 2,
            Some("day" | "week") => 9,
            _ => 35,
        };
        let is_fine = history == 0;
        let storage = if is_fine { "iceberg" } else { pick(&mut self.rng, &["hive", "iceberg"]) };
        let offset = pick(&mut self.rng, &[0, 0, 0, 1]);
        View {
            name: name.to_owned(),
            relation,
            options: format!("storage: {storage}  increment_offset: {offset}"),
            start: Grain::Day.step(first_run, -history - 1),
            complete_periods: self.rng.u8(..8) == 0,
        }
    }

    fn query(&mut self) -> Relation {
        // Statements go wrong most easily beside history, and on a clock that changes.
        let history = OPERATORS.iter().filter(|it| it.1 == Shape::History).copied().collect_vec();
        let (depths, zones): (&[u8], &[&str]) = match self.with_statements {
            true => (&[0, 0, 1, 1, 1, 2], &[ZONES.as_slice(), &[NEW_YORK]].concat()),
            false => (&[0, 1, 1, 1, 1, 2, 2, 3], &ZONES),
        };
        let (zone, depth) = (pick(&mut self.rng, zones), pick(&mut self.rng, depths));
        let under_history = self.with_statements && depth < 2 && self.rng.u8(..3) == 0;
        loop {
            let relation = if under_history {
                let operator = pick(&mut self.rng, &history);
                self.apply(operator, zone, depth + 1)
            } else {
                self.relation(zone, depth)
            };
            if relation.statements_are_true()
                && relation.keywords().is_empty() != self.with_statements
            {
                return relation;
            }
        }
    }

    fn relation(&mut self, zone: &'static str, depth: u8) -> Relation {
        if depth > 0 {
            let operator = pick(&mut self.rng, OPERATORS);
            self.apply(operator, zone, depth)
        } else if self.with_statements && self.rng.u8(..3) > 0 {
            self.stated_query(zone)
        } else {
            self.leaf(zone)
        }
    }

    fn apply(&mut self, operator: Operator, zone: &'static str, depth: u8) -> Relation {
        let Operator(name, shape, sql) = operator;
        let is_by_period = matches!(shape, Shape::Periods | Shape::History | Shape::Unbounded);
        let mut a = self.relation(zone, depth - 1);
        let b_depth = self.rng.u8(..depth).min(1);
        let mut b = sql.contains("{b}").then(|| self.relation(zone, b_depth));
        if is_by_period {
            let unit = a.unit.unwrap_or_else(|| self.unit_for(&a));
            a = if a.unit.is_some() { a } else { by_period(a, unit) };
            b = b.map(|b| by_period(b, unit));
        }
        let b = b.map(|b| as_kind(b, a.kind));
        // A lookup on the key's source is true only where that use does give the key.
        let mut without_key = if sql.starts_with("SELECT b.t") { Some(&a) } else { b.as_ref() }
            .into_iter()
            .flat_map(|it| &it.uses);
        if without_key.any(|(_, said)| *said == Statement::LookupOnKeySource) {
            return self.apply(operator, zone, depth);
        }
        let sql = sql
            .replace("{n}", self.interval(a.kind))
            .replace("{m}", self.interval(a.kind))
            .replace("{coarse}", pick(&mut self.rng, &["week", "month", "month", "quarter"]))
            .replace("{a}", &format!("({})", a.sql))
            .replace("{b}", &format!("({})", b.as_ref().map_or("", |b| &b.sql)));
        let inputs = || std::iter::once(&a).chain(&b);
        Relation {
            sql,
            zone,
            kind: if let Shape::Converts(kind) = shape { kind } else { a.kind },
            unit: a.unit.filter(|_| is_by_period),
            parts: inputs().flat_map(|it| it.parts.clone()).chain([name]).collect(),
            uses: inputs().flat_map(|it| it.uses.clone()).collect(),
            is_bounded: shape != Shape::Unbounded && inputs().all(|it| it.is_bounded),
            reads_history: shape == Shape::History || inputs().any(|it| it.reads_history),
        }
    }

    fn stated_query(&mut self, zone: &'static str) -> Relation {
        let query = pick(&mut self.rng, STATED_QUERIES);
        let mut relation = Relation::new(query.sql.to_owned(), zone, query.kind);
        let mut tables = TRACKED_TIMES.iter().filter_map(|it| self.on_source(it)).collect_vec();
        if tables.len() < query.statements.len() {
            return self.stated_query(zone);
        }
        self.rng.shuffle(&mut tables);
        let days = self.upstreams.iter().filter(|it| it.relation.unit == Some("day"));
        let upstream = days.map(TableTime::of_view).find(|it| it.zone == zone);
        let mut columns = "u, v, id, ref";
        if let Some(upstream) = upstream.filter(|_| query.kind == Kind::Date && self.rng.bool()) {
            (tables[0], columns) = (upstream, "u, v");
        }
        for ((hole, &statement), table) in
            ["{a}", "{b}", "{c}"].iter().zip(query.statements).zip(tables)
        {
            let rows = format!("({})", table.select(zone, columns));
            relation.sql = relation.sql.replace(hole, &rows);
            relation.uses.push((table.name, statement));
        }
        Relation { parts: vec![query.name], ..relation }
    }

    fn leaf(&mut self, zone: &'static str) -> Relation {
        let table = loop {
            // A date has no instant to convert.
            let table = self.any_table();
            if let Some(table) = table.filter(|it| it.kind == Kind::Timestamp || it.zone == zone) {
                break table;
            }
        };
        let is_listed = OTHER_TIMES.iter().find(|it| it.time == table.time);
        Relation {
            parts: is_listed.map(|it| it.time).into_iter().collect(),
            uses: vec![(table.name.clone(), Statement::Nothing)],
            ..Relation::new(table.select(zone, "u, v"), zone, table.kind)
        }
    }

    fn any_table(&mut self) -> Option<TableTime> {
        if self.rng.u8(..100) < self.upstream_share {
            return self.rng.choice(self.upstreams).map(TableTime::of_view);
        }
        let leaf = pick(&mut self.rng, &[&TRACKED_TIMES, OTHER_TIMES].concat());
        self.on_source(&leaf)
    }

    fn on_source(&self, leaf: &Leaf) -> Option<TableTime> {
        let source = self.sources.iter().find(|source| source.name == leaf.table)?;
        Some(TableTime {
            name: leaf.table.to_owned(),
            from: leaf.from.map_or_else(|| format!("@{}", leaf.table), str::to_owned),
            time: leaf.time,
            kind: leaf.kind,
            zone: leaf.zone.unwrap_or(source.zone),
        })
    }

    fn unit_for(&mut self, relation: &Relation) -> &'static str {
        const UNITS: [&str; 12] = [
            "minute", "hour", "hour", "hour", "day", "day", "day", "day", "day", "week", "month",
            "quarter",
        ];
        let finest =
            relation.unit.unwrap_or(if relation.kind == Kind::Date { "day" } else { "minute" });
        pick(&mut self.rng, &UNITS[UNITS.iter().position(|unit| *unit == finest).unwrap()..])
    }

    fn interval(&mut self, kind: Kind) -> &'static str {
        const INTERVALS: [&str; 8] = [
            "INTERVAL '1' DAY",
            "INTERVAL '1' DAY",
            "INTERVAL '2' DAY",
            "INTERVAL '3' DAY",
            "INTERVAL '6' DAY",
            "INTERVAL '1' HOUR",
            "INTERVAL '90' MINUTE",
            "INTERVAL '30' HOUR",
        ];
        pick(&mut self.rng, &INTERVALS[..if kind == Kind::Date { 5 } else { 8 }])
    }
}

/// A source or an upstream view, and one of its times.
struct TableTime {
    name: String,
    from: String,
    time: &'static str,
    kind: Kind,
    zone: &'static str,
}

impl TableTime {
    fn of_view(View { name, relation, .. }: &View) -> TableTime {
        let (kind, zone) = (relation.kind, relation.zone);
        TableTime { name: name.clone(), from: format!("@{name}"), time: "t", kind, zone }
    }

    /// The time as `t`, on the clock of `zone`, and then `columns`.
    fn select(&self, zone: &str, columns: &str) -> String {
        let TableTime { from, time, zone: own_zone, .. } = self;
        let time = match *own_zone {
            _ if *own_zone == zone => (*time).to_owned(),
            UTC => format!("CAST({time} AT TIME ZONE '{zone}' AS timestamp)"),
            _ => format!(
                "CAST(at_timezone(with_timezone({time}, '{own_zone}'), '{zone}') AS timestamp)"
            ),
        };
        format!("SELECT {time} AS t, {columns} FROM {from}")
    }
}

/// Sums `relation` for each user and period.
pub fn by_period(relation: Relation, unit: &'static str) -> Relation {
    let (time, kind) = match unit {
        "minute" | "hour" => {
            (format!("date_trunc('{unit}', CAST(t AS timestamp))"), Kind::Timestamp)
        }
        "day" => ("date(t)".to_owned(), Kind::Date),
        _ => (format!("date_trunc('{unit}', t)"), relation.kind),
    };
    let sql = format!("SELECT {time} AS t, u, sum(v) AS v FROM ({}) p GROUP BY 1, 2", relation.sql);
    Relation { sql, kind, unit: Some(unit), ..relation }
}

fn as_kind(relation: Relation, kind: Kind) -> Relation {
    if relation.kind == kind {
        return relation;
    }
    let ty = if kind == Kind::Date { "date" } else { "timestamp" };
    let sql = format!("SELECT CAST(t AS {ty}) AS t, u, v FROM ({}) k", relation.sql);
    Relation { sql, kind, ..relation }
}

/// A view that is written by hand. It is stored on Iceberg, and starts at `start`.
pub fn written(
    name: &str,
    sql: &str,
    zone: &'static str,
    unit: &'static str,
    start: Moment,
) -> View {
    let rows = Relation::new(sql.to_owned(), zone, Kind::Timestamp);
    let (name, options) = (name.to_owned(), "storage: iceberg".to_owned());
    View { name, relation: by_period(rows, unit), options, start, complete_periods: false }
}
