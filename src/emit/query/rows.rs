//! A view's rows as they are stored: converted, given their period, and cut to a batch.

use super::scan::{write_keyed_query, write_query};
use crate::checked::{Checked, Column, Conversion, Key, PeriodOf, Template, View, ViewId};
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
    /// Of a keyed table: the keys whose rows are wanted.
    keys: Option<&'a StagedKeys>,
    /// Present if the rows are copied by this query, in place of the view's own.
    copied_by: Option<&'a Template>,
}

impl<'a> Rows<'a> {
    pub fn of_batch(project: &'a Checked, view: ViewId, reads: Reads) -> Self {
        let periods = reads.batch.periods();
        Self::new(project, view, reads, periods)
    }

    /// At least the rows of these keys. Those of any other may be wrong.
    pub fn of_keys(project: &'a Checked, view: ViewId, reads: Reads, keys: &'a StagedKeys) -> Self {
        Self { keys: Some(keys), ..Self::new(project, view, reads, None) }
    }

    /// The rows of `periods`, from a query that reads every input whole.
    pub fn in_full(project: &'a Checked, view: ViewId, periods: Option<Interval>) -> Self {
        Self::new(project, view, Batch::Whole.into(), periods)
    }

    fn new(project: &'a Checked, view: ViewId, reads: Reads, periods: Option<Interval>) -> Self {
        let view = &project[view];
        let converts = view.columns.iter().any(|column| column.conversion != Conversion::None);
        Self { project, view, reads, periods, converts, keys: None, copied_by: None }
    }

    /// The rows of `periods` in the view's `history_from`, which are already as they are stored.
    pub fn of_history(project: &'a Checked, view: ViewId, periods: Interval) -> Self {
        Self::in_full(project, view, Some(periods)).copied()
    }

    fn copied(self) -> Self {
        let copied_by = self.view.history().map(|history| &history.query);
        Self { reads: Batch::Whole.into(), converts: false, copied_by, ..self }
    }

    /// Those that are copied, and those that are computed. Never none.
    fn parts(&self) -> Vec<Self> {
        let Some(history) = self.view.history() else { return vec![self.clone()] };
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
        let (unit, length) = match key.grain {
            Grain::Fixed(micros) => ("minute", micros / Duration::MINUTE.micros),
            Grain::Day => ("day", 1),
            Grain::Week(_) => ("day", 7),
            Grain::Months { length, .. } => ("month", length.into()),
        };
        let (period, first) = (self.period(key), literal_of(key)(periods.start));
        let floor = format!(
            "date_add('{unit}', date_diff('{unit}', {first}, {period}) / {length} * {length}, {first})"
        );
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
        if self.periods.is_none() && !self.converts && self.view.history().is_none() {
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
        match self.keys {
            Some(keys) => write_keyed_query(self.project, self.view, &self.reads, keys, sql),
            None => write_query(
                self.project,
                self.copied_by.unwrap_or(&self.view.query),
                &self.reads,
                sql,
            ),
        }
    }

    /// Leaves out the periods beside the batch, of which the query has seen only a part.
    fn in_periods(&self) -> Condition {
        let Some((key, periods)) = self.key().zip(self.periods) else { return Condition::TRUE };
        Condition::within(&self.period(key), periods, literal_of(key))
    }

    fn item(&self, column: &Column) -> String {
        if self.converts_first() || !self.converts {
            trino::name(&column.name)
        } else {
            column.select_item()
        }
    }

    fn partition_item(&self, column: &KeyColumn) -> String {
        let (period, name) = (self.period(column.key), trino::name(column.name));
        match column.spelling {
            KeySpelling::Text { mysql, .. } => {
                format!("date_format({period}, '{mysql}') AS {name}")
            }
            KeySpelling::Date | KeySpelling::Timestamp => format!("{period} AS {name}"),
        }
    }

    /// It needs no parentheses: every operator that gives a time binds tighter than a comparison.
    fn period(&self, key: &Key) -> String {
        match &key.period {
            PeriodOf::Column(index) => trino::name(&self.view.columns[*index].name),
            PeriodOf::Derived { expr, .. } => expr.as_str().to_owned(),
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

fn literal_of(key: &Key) -> fn(Moment) -> String {
    if key.grain.is_below_day() { trino::timestamp } else { trino::date }
}
