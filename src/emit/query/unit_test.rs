//! The queries of a unit test. None reads a table.

use super::compare::{comparable, normalised};
use super::fixtures::{Fixtures, write_fixture};
use super::rows::{in_periods, period_of};
use super::scan::value_of;
use super::sources::folder_time;
use crate::checked::{Checked, Hole, Input, Key, UnitTest, ViewId};
use crate::diagnostic::MappedText;
use crate::emit::condition::Condition;
use crate::emit::quote::trino;
use crate::emit::writer::SqlWriter;
use crate::plan::UnitQuestion;
use crate::sql::Type;
use crate::time::{Moment, Ranges};

/// A value of each row: as it is compared, and as it is shown.
type Cell = (String, String);

pub fn ask(project: &Checked, test: &UnitTest, question: &UnitQuestion) -> MappedText {
    let fixtures = Fixtures { project, test };
    let key = |view: ViewId| {
        &project[view].increment().expect("only an incremental view has periods").key
    };
    let mut sql = fixtures.start_query();
    match *question {
        UnitQuestion::Expectation => write_expectation(fixtures, &mut sql),
        UnitQuestion::Times(view) => write_times(fixtures, view, key(view), &mut sql),
        UnitQuestion::Periods(view, ref starts) => {
            write_periods(fixtures, view, key(view), starts, &mut sql)
        }
    }
    sql.finish()
}

fn write_expectation(fixtures: Fixtures, sql: &mut SqlWriter) {
    let Fixtures { project, test } = fixtures;
    let columns = test.expected.columns.iter().map(|&index| &project[test.view].columns[index]);
    let cells: Vec<_> = columns.map(|it| (normalised(it), trino::name(&it.name))).collect();
    write_differences(&cells, sql, |sql| {
        write_side(1, &cells, sql, |sql| fixtures.write_rows(test.view, None, sql));
        write_side(-1, &cells, sql.line("UNION ALL"), |sql| write_fixture(&test.expected, sql));
    });
}

fn write_periods(
    fixtures: Fixtures,
    id: ViewId,
    key: &Key,
    starts: &[Moment],
    sql: &mut SqlWriter,
) {
    let (test, view) = (fixtures.test, &fixtures.project[id]);
    let period = period_of(view, key);
    // To expect a value is to say that the engine has only one to pick.
    let columns = view.columns.iter().enumerate().map(|(index, it)| {
        let is_expected = id == test.view && test.expected.columns.contains(&index);
        (if is_expected { normalised(it) } else { comparable(it) }, trino::name(&it.name))
    });
    let cells: Vec<_> = [(period.clone(), format!("CAST({period} AS varchar)"))]
        .into_iter()
        .chain(columns)
        .collect();
    let periods = || starts.iter().map(|&start| key.grain.period(start));
    write_differences(&cells, sql, |sql| {
        for period in periods() {
            write_side(1, &cells, sql, |sql| fixtures.write_rows(id, Some(period), sql));
            sql.line("UNION ALL");
        }
        write_side(-1, &cells, sql, |sql| fixtures.write_rows(id, None, sql));
        let all: Ranges = periods().collect();
        Condition::any(all.iter().map(|it| in_periods(view, key, it))).write_clause("WHERE", sql);
    });
}

/// Each row counts as its side's sign, so those that both sides have equally often cancel out.
fn write_differences(cells: &[Cell], sql: &mut SqlWriter, sides: impl FnOnce(&mut SqlWriter)) {
    let numbered = |prefix: &'static str| (1..=cells.len()).map(move |it| format!("{prefix}{it}"));
    let shown = numbered("shown").map(|it| format!("arbitrary({it})"));
    sql.line("SELECT ").list(["sum(side)".to_owned()].into_iter().chain(shown));
    sql.line("FROM ").parenthesized(sides);
    sql.push(" AS sides (side, ").list(numbered("compared").chain(numbered("shown"))).push(")");
    sql.line("GROUP BY ").list(numbered("compared")).line("HAVING sum(side) <> 0");
}

fn write_side(sign: i8, cells: &[Cell], sql: &mut SqlWriter, rows: impl FnOnce(&mut SqlWriter)) {
    let (compared, shown): (Vec<_>, Vec<_>) = cells.iter().cloned().unzip();
    sql.line("SELECT ").list([sign.to_string()].into_iter().chain(compared).chain(shown));
    sql.line("FROM ").parenthesized(rows).push(" AS side");
}

fn write_times(fixtures: Fixtures, view: ViewId, key: &Key, sql: &mut SqlWriter) {
    let Fixtures { project, test } = fixtures;
    let period = period_of(&project[view], key);
    sql.line(format!("SELECT DISTINCT CAST(NULL AS integer), CAST({period} AS varchar)"));
    sql.line("FROM ").parenthesized(|sql| fixtures.write_rows(view, None, sql)).push(" AS result");
    for (index, hole) in test.holes(&project.views, view).iter().enumerate() {
        if let Some(time) = time_of(project, hole).filter(|_| !hole.dependence.is_read_whole()) {
            let relation = fixtures.relation(hole.input);
            sql.line("UNION")
                .line(format!("SELECT {index}, CAST({time} AS varchar) FROM {relation}"));
        }
    }
}

/// The time by which a hole's input is read, on the clock of its dependence.
fn time_of(project: &Checked, hole: &Hole) -> Option<String> {
    match hole.input {
        Input::Source(id) => {
            let source = &project[id];
            let Some(tracked) = source.tracked().map(|index| &source.columns[index]) else {
                return source.declared.folders.as_ref().map(|_| folder_time(source));
            };
            let (time, zone) = (value_of(tracked), trino::string(hole.dependence.clock.name()));
            Some(match tracked.ty {
                Type::Timestamp { zoned: true, .. } => {
                    format!("CAST(at_timezone({time}, {zone}) AS timestamp(6))")
                }
                _ => time,
            })
        }
        Input::View(id) => {
            let (view, tracked) = (&project[id], project[id].tracked_column());
            view.increment()
                .map(|it| period_of(view, &it.key))
                .or(tracked.map(|it| trino::name(&it.name)))
        }
    }
}
