//! What `check` says of unit tests and audits, and what `pipec test` does before it asks an engine.

use crate::support::Project;

const TABLES: &str = r#"
project: shop { location: "s3://lake/" }
source: orders {
  location: "s3://raw/orders/"
  column: id { type: bigint }
  column: at { type: timestamp }
  column: day { sql: date(at) ;; }
  partition: dt { type: date  start: "2026-01-01"  tracks: at  late: "1 day" }
}
source: other { sql_table_name: raw.other ;;  column: id { type: bigint } }
view: recent { derived_table: { sql: SELECT id, day FROM orders ;; } }
view: daily { derived_table: { sql: SELECT day, id FROM recent ;;  increment_key: day } }
"#;

fn messages(blocks: &str) -> Vec<String> {
    let problems = Project::new(TABLES).file("more.pipe", blocks).problems();
    problems.iter().map(|it| it["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn rows_that_do_not_fit_their_table_are_refused_with_the_cause() {
    let cases = [
        (r#"given: orders { csv: "id" }"#, None),
        (r#"given: recent { csv: "ID,day" }"#, None),
        ("", Some("the test has no rows for `orders`")),
        (
            r#"given: orders { csv: "id" } given: other { csv: "id" }"#,
            Some("the test never reads `other`"),
        ),
        (
            r#"given: orders { csv: "id" } given: recent { csv: "id" }"#,
            Some("the test never reads `orders`"),
        ),
        (
            r#"given: orders { csv: "id" } given: shop.orders { csv: "id" }"#,
            Some("`shop.orders` is given twice"),
        ),
        (r#"given: ordrs { csv: "id" }"#, Some("no source or view is called `ordrs`")),
        (r#"given: orders { csv: "day" }"#, Some("`day` is computed")),
        (r#"given: orders { csv: "id;at" }"#, Some("the cells are separated by `;`")),
        (r#"given: orders { csv: "id\n1.5" }"#, Some("`id` cannot be `1.5`")),
        (r#"given: orders { file: "none.csv" }"#, Some("cannot read `none.csv`")),
        ("given: orders { sql: SELECT 1.5 AS id ;; }", Some("`id` is `bigint`")),
        ("given: orders { sql: SELECT 1 ;; }", Some("this column has no name")),
        ("given: orders { sql: SELECT 1 AS id, 2 AS id ;; }", Some("`id` is given twice")),
        ("given: orders { sql: SELECT 1 AS n ;; }", Some("`orders` has no column `n`")),
        ("given: orders { sql: SELECT id FROM other ;; }", Some("a unit test reads no table")),
        ("given: orders {}", Some("this `given` needs `csv`, `file` or `sql`")),
    ];
    for (given, expected) in cases {
        let found =
            messages(&format!(r#"unit_test: t {{ view: daily {given} expect: {{ csv: "id" }} }}"#));
        let is_right = match expected {
            Some(text) => found.len() == 1 && found[0].starts_with(text),
            None => found.is_empty(),
        };
        assert!(is_right, "{given}: {found:?}");
    }
}

#[test]
fn a_rule_that_cannot_be_checked_is_refused_with_the_cause() {
    let cases = [
        ("not_null: [id, day]  unique: [id]  severity: warn", None),
        ("column: id  values: [1, 2]  references: other.id", None),
        ("not_null: [idd]", Some("`idd`")),
        ("unique: []", Some("`unique` is empty")),
        ("values: [1]", Some("needs `column`")),
        ("column: id  not_null: [id]", Some("needs `values` or `references`")),
        (r#"column: id  values: [1, ""]"#, Some("`values` cannot be ``")),
        ("column: id  references: other", Some("`references` cannot be `other`")),
        // The audited table has this column, and must not lend it to the other.
        ("column: day  references: other.day", Some("`day`")),
        ("column: id  references: audited.id", Some("cannot be its own `references`")),
        ("sql: SELECT 1 ;;  unique: [id]", Some("does not go with `sql`")),
        ("severity: warn", Some("needs `sql`, `not_null`")),
    ];
    for (keys, expected) in cases {
        let table = "derived_table: { sql: SELECT day, id FROM orders ;;  increment_key: day }";
        let found = messages(&format!("view: audited {{ {table}  audit: a {{ {keys} }} }}"));
        let is_right = match expected {
            Some(text) => found.len() == 1 && found[0].contains(text),
            None => found.is_empty(),
        };
        assert!(is_right, "{keys}: {found:?}");
    }
}

#[test]
fn a_script_reads_the_stored_rows_only_if_a_duplicate_could_lie_in_another_batch() {
    for (columns, reads_table) in [("id", true), ("id, day", false)] {
        let audited = TABLES.replace(
            "view: daily {",
            &format!("view: daily {{ audit: keys {{ unique: [{columns}] }}"),
        );
        let project = Project::new(audited);
        project.run("build --at 2026-01-10").succeeds();
        let script = project.files("build/incremental").into_values().next().unwrap();
        assert_eq!(script.contains("FROM shop.daily AS kept"), reads_table, "{script}");
    }
}

#[test]
fn a_qualified_column_does_not_turn_the_batch_into_the_stored_table() {
    let audit = "view: daily { audit: small { sql: SELECT * FROM daily WHERE ${TABLE}.id > 50 ;; }";
    let project = Project::new(TABLES.replace("view: daily {", audit));
    project.run("build --at 2026-01-10 --run-id r").succeeds();
    let script = project.read("build/incremental/daily.sql");
    let (_, audit) = script.split_once("the audit small of daily failed").unwrap();
    assert!(
        audit.split("violations").next().unwrap().contains("FROM shop.daily__run_r_"),
        "{audit}"
    );
}

#[test]
fn a_test_changes_no_script() {
    let build = |tests: &str| {
        let project = Project::new(TABLES).file("tests.pipe", tests);
        project.run("build --at 2026-01-10 --run-id a").succeeds();
        project.files("build")
    };
    let test =
        r#"unit_test: t { view: daily  given: orders { csv: "id" }  expect: { csv: "id" } }"#;
    assert_eq!(build(test), build(""));
}

#[test]
fn freshness_needs_a_time() {
    let source = r#"source: s { column: id { type: bigint }  freshness: "1 hour" }"#;
    assert_eq!(
        messages(source),
        ["`freshness` needs a time to refer to: `tracks`, or a `date` partition"]
    );
}

#[cfg(feature = "aws")]
#[test]
fn an_address_that_is_not_trinos_is_named() {
    let project = Project::example("shop");
    project.run("test --trino localhost:8080").exits(2).says("http://localhost:8080");
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    project.run(&format!("test --trino http://{closed}")).exits(1).says("trino-unreachable");
    project
        .run(&format!("test --trino http://{closed} --select nothing"))
        .exits(2)
        .says("`nothing`");
    project.run("test --exclude orders+").succeeds().says("no tests to run");
}
