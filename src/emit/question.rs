//! Spells a question as SQL.

use super::condition::Condition;
use super::query::{self, Rows, audit, compare, iceberg, sources, unit_test};
use super::quote::{hive, trino};
use super::write::keyed;
use super::writer::SqlWriter;
use super::{Purpose, Statement};
use crate::checked::{Checked, Template, TestKind, View, ViewId};
use crate::diagnostic::MappedText;
use crate::model::TableName;
use crate::plan::{Question, TableLayout};
use crate::time::Ranges;

pub fn ask(project: &Checked, question: Question) -> Statement {
    let authored = |template: Option<&Template>| {
        query::query(project, template.expect("only a query that the project has is asked"))
    };
    let about = |view: ViewId, text: &dyn Fn(&TableName) -> String| {
        MappedText::generated(text(&project[view].table), project[view].name.span)
    };
    let sql = match question {
        Question::Trigger(view) => {
            authored(project[view].stored().and_then(|it| it.trigger_query.as_ref()))
        }
        Question::LoadedThrough(source) => authored(project[source].loaded_through.as_ref()),
        Question::AnyRow(view) => {
            about(view, &|table| format!("SELECT 1 FROM {} LIMIT 1", trino::table(table)))
        }
        Question::RowCount(view, ref periods) => row_count(&project[view], periods),
        Question::HistoryRows(view, periods) => {
            let mut sql = SqlWriter::new(project[view].name.span);
            let rows =
                |sql: &mut _| Rows::of_history(project, view, periods).write_own_columns(sql);
            sql.line("SELECT count(*) FROM ").parenthesized(rows).push(" AS copied");
            sql.finish()
        }
        Question::StoredKeys(view) => stored_keys(&project[view]),
        Question::TimesReplaced(view, ref staged) => keyed::times_replaced(&project[view], staged),
        Question::Partitions(view) => about(view, &|table| {
            let partitions =
                TableName { name: format!("{}$partitions", table.name), ..table.clone() };
            format!("SELECT * FROM {}", trino::table(&partitions))
        }),
        Question::LiveFiles(view) => {
            about(view, &|table| format!("SELECT DISTINCT \"$path\" FROM {}", trino::table(table)))
        }
        Question::TablesBeside(view) => {
            about(view, &|table| format!("SHOW TABLES IN {}", hive::name(&table.database)))
        }
        Question::Differences { view, ref reads, pruned } => {
            compare::differing_periods(project, view, reads, pruned)
        }
        Question::RowTimes(ref asked) => sources::row_times(project, asked),
        Question::Iceberg(source, ref asked) => iceberg::ask(&project[source], asked),
        Question::AnyRowIn(source, ref folders) => sources::any_row(project, source, folders),
        Question::LongestLived { source, column, ref folders } => {
            sources::longest_lived(project, source, column, folders)
        }
        Question::AnyRowDuring(source, ref part) => sources::any_row_during(project, source, part),
        Question::Violations(ref of) => audit::violations(project, of),
        Question::SomeViolations(ref of, limit) => audit::some_violations(project, of, limit),
        Question::UnitTest(index, ref asked) => match &project.tests[index].kind {
            TestKind::Unit(test) => unit_test::ask(project, test, asked),
            TestKind::Audit(_) => unreachable!("only a unit test is asked about"),
        },
    };
    Statement { sql, purpose: Purpose::Question(question) }
}

fn row_count(view: &View, periods: &Ranges) -> MappedText {
    let mut sql = SqlWriter::new(view.name.span);
    sql.line("SELECT count(*) FROM ").push(trino::table(&view.table));
    if let Some(key) = TableLayout::of(view).and_then(|layout| layout.key) {
        let column = trino::name(key.name);
        Condition::any(periods.iter().map(|it| key.touching(&column, it)))
            .write_clause("WHERE", &mut sql);
    }
    sql.finish()
}

fn stored_keys(view: &View) -> MappedText {
    let layout = TableLayout::of(view);
    let columns = || layout.iter().flat_map(TableLayout::replaced_by).map(|name| trino::name(name));
    let mut sql = SqlWriter::new(view.name.span);
    sql.line("SELECT ")
        .list(columns().map(|it| format!("CAST({it} AS varchar)")).chain(["count(*)".into()]));
    sql.line("FROM ").push(trino::table(&view.table)).line("GROUP BY ").list(columns());
    sql.finish()
}
