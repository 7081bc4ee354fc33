use super::{daily, only_message, shop};
use crate::support::Project;

const OLD: &str = "source: old { column: day { type: date }  column: at { type: timestamp }  column: cents { type: int } }\n";
const COPIED: &str = r#"start: "2023-12-01"  history_from: old { before: "2024-02-01" }"#;

fn copying(keys: &str, more: &str) -> Project {
    shop(&format!(
        "{OLD}{}{more}",
        daily("v", "SELECT date(at) AS day, at, cents FROM orders", keys)
    ))
}

#[test]
fn a_first_build_copies_and_computes_and_an_ordinary_run_only_computes() {
    let project = copying(COPIED, "");
    project.run("build --at 2024-02-10 --run-id r").succeeds();
    let initial = project.read("build/initial/v.sql");
    let statements = initial.split(";\n").filter(|it| !it.contains("ALTER TABLE"));
    insta::assert_snapshot!(statements.collect::<Vec<_>>().join(";\n"));
    assert!(!project.read("build/incremental/v.sql").contains("shop.old"));
}

#[test]
fn copied_periods_need_none_of_the_files_that_have_expired() {
    let project = copying(COPIED, "");
    project.write(
        "main.pipe",
        project.read("main.pipe").replace("late:", "retention: \"30 days\"  late:"),
    );
    let plan = project.run("plan --at 2024-02-10 --from 2023-12-01 --to 2024-02-05").succeeds();
    assert_eq!(plan.stderr, "");
}

#[test]
fn a_reader_may_not_rely_on_how_the_query_ties_its_times_together() {
    let by_key = daily("w", "SELECT day, sum(cents) AS cents FROM v GROUP BY 1", "");
    copying(COPIED, &by_key).run("check --deny-warnings").succeeds();
    let by_other = daily("w", "SELECT date(at) AS day, sum(cents) AS cents FROM v GROUP BY 1", "");
    copying("", &by_other).run("check --deny-warnings").succeeds();
    copying(COPIED, &by_other).run("check").exits(1);
}

#[test]
fn what_cannot_be_copied_is_refused() {
    for (from, to, cause) in [
        ("2024-02-01", "2024-02-01T12:00", "`before` lies inside a period"),
        ("2023-12-01", "2024-02-01", "no period would be copied"),
        ("start: \"2023-12-01\"", "", "pipec cannot tell where `old` begins"),
        ("from: old", "from: v", "no source is called `v`"),
    ] {
        assert_eq!(only_message(&copying(&COPIED.replace(from, to), "")), cause);
    }
}

#[test]
fn a_column_is_not_copied_if_its_values_would_change() {
    for (old, new) in [("struct<hi:int,lo:int>", "row(lo int, hi int)"), ("bigint", "real")] {
        let source = format!(
            r#"source: old {{ column: day {{ type: date }}  column: x {{ type: "{old}" }} }}"#
        );
        let view = daily(
            "v",
            &format!("SELECT date(at) AS day, CAST(NULL AS {new}) AS x FROM orders"),
            COPIED,
        );
        assert_eq!(
            only_message(&shop(&(source + &view))),
            "`old.x` does not fit the view's column"
        );
    }
}
