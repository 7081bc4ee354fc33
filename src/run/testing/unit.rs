//! Runs a unit test: its view against what is expected, and then each period against the whole.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Ask, TestOutcome, table};
use crate::athena::MAX_STATEMENT_BYTES;
use crate::checked::{Checked, Hole, Increment, UnitTest, View};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Result, Row};
use crate::plan::{Question, UnitQuestion};
use crate::run::session::unreadable;
use crate::time::{Duration, Grain, Interval, Moment, Ranges};

const ROWS_SHOWN: usize = 20;
const MOST_ROWS_READ: usize = 10_000;

/// Each period repeats the view's query, and an engine plans only so much at once.
const MOST_PERIODS_AT_ONCE: usize = 8;
/// The most periods to compare of those that have rows, and again of those that an input's rows reach.
const MOST_PERIODS: usize = 64;
/// How far from an input's row the periods that read it are looked for.
const FURTHEST: Duration = Duration::micros(3_660 * Duration::DAY.micros);

pub fn run(project: &Checked, index: usize, test: &UnitTest, ask: Ask) -> Result<TestOutcome> {
    let ask = |question| ask(Question::UnitTest(index, question), MOST_ROWS_READ);
    let view = &project[test.view];
    let differing = differences(ask(UnitQuestion::Expectation)?)?;
    if !differing.is_empty() {
        let columns =
            test.expected.columns.iter().map(|&it| view.columns[it].name.clone()).collect_vec();
        let message =
            format!("`{}` gives other rows than `{}` expects", view.name.value, test.name.value);
        let problem = Diagnostic::new(codes::TEST_FAILED, message).at(test.name.span, "this test");
        return Ok(TestOutcome::Failed(with_rows(problem, &columns, differing)));
    }
    let (mut compared, mut total) = (0, 0);
    for &id in test.computed.iter().chain([&test.view]) {
        let view = &project[id];
        let Some(increment) = view.increment() else { continue };
        let (periods, all) =
            periods(increment, &test.holes(&project.views, id), &ask(UnitQuestion::Times(id))?);
        (compared, total) = (compared + periods.len(), total + all);
        let at_once = MAX_STATEMENT_BYTES / 8 / view.query.text.as_str().len().max(1);
        let mut differing = Vec::new();
        for starts in periods.chunks(at_once.clamp(1, MOST_PERIODS_AT_ONCE)) {
            differing.extend(differences(ask(UnitQuestion::Periods(id, starts.to_vec()))?)?);
        }
        if !differing.is_empty() {
            return Ok(TestOutcome::Failed(period_differs(test, view, increment, differing)));
        }
    }
    Ok(TestOutcome::Passed(match (compared, total) {
        (_, 0) => None,
        (1, 1) => Some("1 period".into()),
        (some, all) if some as u64 == all => Some(format!("{all} periods")),
        (some, all) => Some(format!("{some} of {all} periods")),
    }))
}

/// Each of the rows starts with its period.
fn period_differs(
    test: &UnitTest,
    view: &View,
    increment: &Increment,
    mut differing: Vec<(i64, Row)>,
) -> Diagnostic {
    let grain = increment.key.grain;
    let starts = differing.iter_mut().map(|(_, row)| row.remove(0)).collect_vec();
    let wrong: Ranges = starts
        .iter()
        .filter_map(|it| Some(grain.period(Moment::from_cell(it.as_ref()?)?)))
        .collect();
    let message = format!(
        "a run of `{}` would write other rows than its query gives, in {}",
        view.name.value,
        grain.label_all(&wrong)
    );
    let problem = Diagnostic::new(codes::PERIOD_DIFFERS, message)
        .at(test.name.span, "on this test's rows")
        .help("a row lies beyond what a run reads: widen the `reach`, `lifetime`, `within`, `late` or `early` that it breaks");
    let columns = view.columns.iter().map(|it| it.name.clone()).collect_vec();
    with_rows(problem, &columns, differing)
}

/// Each row with its excess count, which is negative if it is missing.
fn differences(rows: Vec<Row>) -> Result<Vec<(i64, Row)>> {
    let difference = |row: Row| match row.first().and_then(|it| it.as_ref()?.parse().ok()) {
        Some(excess) => Ok((excess, row[1..].to_vec())),
        None => Err(unreadable(&row)),
    };
    rows.into_iter().map(difference).collect()
}

fn with_rows(problem: Diagnostic, columns: &[String], mut rows: Vec<(i64, Row)>) -> Diagnostic {
    let total = rows.len();
    rows.sort_by(|a, b| (&a.1, a.0).cmp(&(&b.1, b.0)));
    let marked = rows.into_iter().take(ROWS_SHOWN).map(|(excess, row)| {
        let word = if excess < 0 { "missing" } else { "extra" };
        (if excess.abs() == 1 { word.into() } else { format!("{word} ×{}", excess.abs()) }, row)
    });
    Diagnostic { details: Some(table::draw(columns, &marked.collect_vec(), total)), ..problem }
}

/// The starts of those to compare, and how many there are to choose from. A period that should have
/// no row may get one from its filtered query, so those that only read a row count too.
fn periods(increment: &Increment, holes: &[Hole], times: &[Row]) -> (Vec<Moment>, u64) {
    let grain = increment.key.grain;
    let computed =
        increment.history.as_ref().map_or(Interval::ALL, |it| Interval::since(it.before));
    let (mut with_rows, mut reading) = (Vec::new(), Vec::new());
    for row in times {
        let [hole, Some(time)] = row.as_slice() else { continue };
        let Some(time) = Moment::from_cell(time) else { continue };
        match hole.as_ref().and_then(|index| holes.get(index.parse::<usize>().ok()?)) {
            Some(hole) => reading.extend(readers(hole, time, grain).iter()),
            None => with_rows.push(grain.period(time)),
        }
    }
    let [with_rows, reading] = [with_rows, reading].map(|it| Ranges::from_iter(it).clip(computed));
    let some_of = |periods: &Ranges| {
        let step = (grain.count_all(periods) as usize).div_ceil(MOST_PERIODS).max(1);
        periods.iter().flat_map(|it| grain.periods(it)).step_by(step).collect_vec()
    };
    let others = reading.difference(&with_rows);
    let chosen: BTreeSet<_> = some_of(&with_rows).into_iter().chain(some_of(&others)).collect();
    (chosen.into_iter().collect(), grain.count_all(&with_rows) + grain.count_all(&others))
}

/// If every later or every earlier period reads the row, those around its own stand for the rest.
fn readers(hole: &Hole, time: Moment, grain: Grain) -> Ranges {
    let reads = &hole.dependence.reads;
    let within = match reads.opens_start() || reads.opens_end() {
        true => Interval::new(grain.step(time, -1), grain.step(time, 2)),
        false => grain.cover(Interval::new(time.minus(FURTHEST), time.plus(FURTHEST))),
    };
    reads.forward(&Interval::at(time).into(), grain, within)
}
