//! A view's rows as they are stored: converted, given their period, and cut to a batch.

use super::scan::{write_keyed_query, write_query};
use crate::checked::{Checked, Column, Conversion, History, Key, PeriodOf, Template, View, ViewId};
use crate::emit::condition::Condition;
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::plan::steps::StagedKeys;
use crate::plan::{Batch, Reads};
use crate::plan::{KeyColumn, KeySpelling, TableLayout};
use crate::time::{Duration, Grain, Interval, Moment};

#[derive(Clone)]
pub struct Rows<'a> {
    project: &'a Checked,
    view: &'a View,
    /// Decides the filters on the inputs.
    reads: Reads,
    /// Decides the filter on the result.
    periods: Option<Interval>,
    /// Whether some column is stored as another type than the query gives.
    converts: bool,
    origin: Origin<'a>,
}

/// The query that gives the rows.
#[derive(Clone, Copy)]
enum Origin<'a> {
    Own,
    /// The view's own, of which only these keys are wanted.
    Keys(&'a StagedKeys),
    /// That of its `history_from`.
    History(&'a Template),
    /// One that gives the same columns as the view's own.
    Written(&'a dyn Fn(&mut SqlWriter)),
}

impl<'a> Rows<'a> {
    pub fn of_batch(project: &'a Checked, view: ViewId, reads: Reads) -> Self {
        let periods = reads.batch.periods();
        Self::new(project, view, reads, periods)
    }

    /// At least the rows of these keys. Those of any other may be wrong.
    pub fn of_keys(project: &'a Checked, view: ViewId, reads: Reads, keys: &'a StagedKeys) -> Self {
        Self { origin: Origin::Keys(keys), ..Self::new(project, view, reads, None) }
    }

    /// The rows of `periods`, from a query that reads every input whole.
    pub fn in_full(project: &'a Checked, view: ViewId, periods: Option<Interval>) -> Self {
        Self::new(project, view, Batch::Whole.into(), periods)
    }

    fn new(project: &'a Checked, view: ViewId, reads: Reads, periods: Option<Interval>) -> Self {
        let view = &project[view];
        let converts = view.columns.iter().any(|column| column.conversion != Conversion::None);
        Self { project, view, reads, periods, converts, origin: Origin::Own }
    }

    /// The rows of `periods`, from what `query` writes in place of the view's own.
    pub fn of_query(
        project: &'a Checked,
        view: ViewId,
        periods: Option<Interval>,
        query: &'a dyn Fn(&mut SqlWriter),
    ) -> Self {
        Self { origin: Origin::Written(query), ..Self::in_full(project, view, periods) }
    }

    /// For a query whose columns are already as they are stored.
    #[must_use]
    pub fn unconverted(self) -> Self {
        Self { converts: false, ..self }
    }

    /// The rows of `periods` in the view's `history_from`, which are already as they are stored.
    pub fn of_history(project: &'a Checked, view: ViewId, periods: Interval) -> Self {
        Self::in_full(project, view, Some(periods)).copied()
    }

    fn copied(self) -> Self {
        let origin = self.view.history().map_or(self.origin, |it| Origin::History(&it.query));
        Self { reads: Batch::Whole.into(), origin, ..self.unconverted() }
    }

    fn history(&self) -> Option<&'a History> {
        self.view.history().filter(|_| matches!(self.origin, Origin::Own))
    }

    /// Those that are copied, and those that are computed. Never none.
    fn parts(&self) -> Vec<Self> {
        let Some(history) = self.history() else { return vec![self.clone()] };
        let all = self.periods.unwrap_or(Interval::ALL);
        let [early, late] = [Interval::before(history.before), Interval::since(history.before)]
            .map(|side| Self { periods: Some(all.intersect(side)), ..self.clone() });
        match (all.start < history.before, all.end > history.before) {
            (true, true) => vec![early.copied(), late],
            (true, false) => vec![early.copied()],
            (false, _) => vec![late],
        }
    }

    fn write_parts(&self, items: impl Fn(&Self) -> Vec<String>, sql: &mut SqlWriter) {
        for (index, part) in self.parts().iter().enumerate() {
            if index > 0 {
                sql.line("UNION ALL");
            }
            part.write(items(part), sql);
        }
    }

    /// Selects `label` and the key of each row whose key is NULL, or lies in its periods and starts none.
    pub fn write_strays(&self, label: &str, sql: &mut SqlWriter) {
        let Some((key, periods)) = self.key().zip(self.periods) else { return };
        let period = period_of(self.view, key);
        let floor = floor(key.grain, &period, &literal_of(key)(periods.start));
        sql.line(format!(
            "SELECT {} || coalesce(CAST({period} AS varchar), 'NULL')",
            trino::string(label)
        ));
        self.write_from_query(sql);
        let is_inside = Condition::all([
            self.in_periods(),
            Condition::Comparison(format!("{period} <> {floor}")),
        ]);
        Condition::any([Condition::Comparison(format!("{period} IS NULL")), is_inside])
            .write_clause("WHERE", sql);
    }

    /// Selects the query's own columns.
    pub fn write_own_columns(&self, sql: &mut SqlWriter) {
        if self.periods.is_none() && !self.converts && self.history().is_none() {
            return self.write_query(sql);
        }
        self.write_parts(|part| self.view.columns.iter().map(|it| part.item(it)).collect(), sql);
    }

    /// Selects the table's columns, in its order, and then the `extra` items.
    pub fn write_table_columns(
        &self,
        layout: &TableLayout,
        extra: Option<String>,
        sql: &mut SqlWriter,
    ) {
        if self.periods.is_none() && extra.is_none() && layout.mirrors_query() {
            return self.write_own_columns(sql);
        }
        let items = |part: &Self| {
            let items = layout.columns.iter().filter_map(|column| match column.own {
                Some(own) => Some(part.item(own)),
                None => layout.key.as_ref().map(|key| part.partition_item(key)),
            });
            items.chain(extra.clone()).collect()
        };
        self.write_parts(items, sql);
    }

    fn write(&self, items: Vec<String>, sql: &mut SqlWriter) {
        sql.line("SELECT ").list(items);
        if self.converts_first() {
            sql.line("FROM ").parenthesized(|sql| {
                sql.line("SELECT ").list(self.view.columns.iter().map(Column::select_item));
                self.write_from_query(sql);
            });
            sql.push(" AS converted");
        } else {
            self.write_from_query(sql);
        }
        self.in_periods().write_clause("WHERE", sql);
    }

    fn write_from_query(&self, sql: &mut SqlWriter) {
        sql.line("FROM ").parenthesized(|sql| self.write_query(sql));
        sql.push(" AS ").push(trino::name(&self.view.name));
    }

    pub fn write_query(&self, sql: &mut SqlWriter) {
        let Self { project, view, reads, .. } = self;
        match self.origin {
            Origin::Own => write_query(project, &view.query, reads, sql),
            Origin::Keys(keys) => write_keyed_query(project, view, reads, keys, sql),
            Origin::History(query) => write_query(project, query, reads, sql),
            Origin::Written(query) => query(sql),
        }
    }

    /// Leaves out the periods beside the batch, of which the query has seen only a part.
    fn in_periods(&self) -> Condition {
        let Some((key, periods)) = self.key().zip(self.periods) else { return Condition::TRUE };
        in_periods(self.view, key, periods)
    }

    fn item(&self, column: &Column) -> String {
        if self.converts_first() || !self.converts {
            trino::name(&column.name)
        } else {
            column.select_item()
        }
    }

    fn partition_item(&self, column: &KeyColumn) -> String {
        let (period, name) = (period_of(self.view, column.key), trino::name(column.name));
        match column.spelling {
            KeySpelling::Text { mysql, .. } => {
                format!("date_format({period}, '{mysql}') AS {name}")
            }
            KeySpelling::Date | KeySpelling::Timestamp => format!("{period} AS {name}"),
        }
    }

    fn key(&self) -> Option<&'a Key> {
        self.view.increment().map(|increment| &increment.key)
    }

    /// A derived period is over the columns as stored, so they are converted a level further in.
    fn converts_first(&self) -> bool {
        let derived = |key: &Key| matches!(key.period, PeriodOf::Derived { .. });
        self.converts && self.key().is_some_and(derived)
    }
}

/// A row's period, over its bare stored columns. It needs no parentheses: every operator that gives
/// a time binds tighter than a comparison.
pub(super) fn period_of(view: &View, key: &Key) -> String {
    match &key.period {
        PeriodOf::Column(index) => trino::name(&view.columns[*index].name),
        PeriodOf::Derived { expr, .. } => expr.as_str().to_owned(),
    }
}

pub(super) fn in_periods(view: &View, key: &Key, periods: Interval) -> Condition {
    Condition::within(&period_of(view, key), periods, literal_of(key))
}

/// The start of the period that holds `time`. `first` is the start of an earlier one.
pub(super) fn floor(grain: Grain, time: &str, first: &str) -> String {
    let (unit, length) = match grain {
        Grain::Fixed(micros) if Grain::MINUTE.divides(grain) => {
            ("minute", micros / Duration::MINUTE.micros)
        }
        Grain::Fixed(micros) => ("millisecond", micros / 1_000),
        Grain::Day => ("day", 1),
        Grain::Week(_) => ("day", 7),
        Grain::Months { length, .. } => ("month", length.into()),
    };
    format!(
        "date_add('{unit}', date_diff('{unit}', {first}, {time}) / {length} * {length}, {first})"
    )
}

fn literal_of(key: &Key) -> fn(Moment) -> String {
    if key.grain.is_below_day() { trino::timestamp } else { trino::date }
}
