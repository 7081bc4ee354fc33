//! `pipec test` on the rig's Trino itself, with no account and no catalog, and through Athena's API.

use std::fs;

use crate::harness::{Lake, rig};
use crate::support::{Outcome, Project, repository};

const SETTINGS: &str = r#"project: p { location: "s3://nowhere/" }"#;

fn on_trino(project: &Project, flags: &str) -> Outcome {
    project.run(&format!("test --trino {} {flags}", std::env::var("ATHENA_RIG_TRINO").unwrap()))
}

#[test]
#[ignore = "needs the rig"]
fn each_example_and_the_starter_has_unit_tests_that_pass() {
    let _turn = Lake::new();
    let starter = Project::empty();
    starter.run("init").succeeds();
    let examples = fs::read_dir(repository().join("examples")).unwrap();
    let examples = examples.map(|it| Project::example(it.unwrap().file_name().to_str().unwrap()));
    for project in examples.chain([starter]) {
        on_trino(&project, "").succeeds().says(" passed");
    }
}

#[test]
#[ignore = "needs the rig"]
fn a_reach_that_is_too_short_is_caught_although_the_query_is_right() {
    let (_turn, project) = (Lake::new(), Project::example("product_analytics"));
    let path = "product_analytics.pipe";
    project
        .write(path, project.read(path).replace(r#"before: "1 hour""#, r#"before: "5 minutes""#));
    let outcome = on_trino(&project, "").exits(1).says("period-differs").says("2026-03-08");
    assert!(outcome.stderr.contains("extra  2026-03-08  e05"), "{}", outcome.stderr);
}

#[test]
#[ignore = "needs the rig"]
fn a_broken_promise_is_caught_even_in_a_period_that_should_have_no_row() {
    let project = |lifetime: &str, folder: &str| {
        Project::new(format!(
            r#"{SETTINGS}
            source: clicks {{
              location: "s3://raw/clicks/"
              column: visit {{ type: string  lifetime: "{lifetime}" }}
              column: at {{ type: timestamp }}
              partition: dt {{ type: date  start: "2026-01-01"  tracks: at  late: "1 day" }}
            }}
            view: visits {{ derived_table: {{ increment_key: day
              sql: SELECT visit, date(min(at)) AS day FROM clicks WHERE visit IS NOT NULL GROUP BY 1 ;; }} }}
            unit_test: t {{
              view: visits
              given: clicks {{ csv: "visit,at,dt
                a,2026-01-05 23:00:00,{folder}
                a,2026-01-06 03:00:00,2026-01-06" }}
              expect: {{ csv: "visit,day\na,2026-01-05" }}
            }}"#
        ))
    };
    let _turn = Lake::new();
    on_trino(&project("4 hours", "2026-01-06"), "").succeeds();
    on_trino(&project("30 minutes", "2026-01-06"), "").exits(1).says("extra  a      2026-01-06");
    on_trino(&project("4 hours", "2026-01-09"), "").exits(1).says("missing  a      2026-01-05");
}

#[test]
#[ignore = "needs the rig"]
fn a_folder_that_is_left_out_follows_from_the_tracked_time() {
    let layouts = [
        (r#"format: "yyyy/MM/dd/HH"  timezone: "Asia/Tokyo""#, "2026/03/05/08"),
        (r#"interval: "1 week""#, "2026-03-02"),
        (r#"format: "yyyy-MM-dd HH:mm"  interval: "15 minutes""#, "2026-03-04 23:30"),
        (r#"format: "yyyyMM"  datatype: int"#, "202603"),
        ("datatype: date", "2026-03-04"),
    ];
    let blocks = layouts.iter().enumerate().map(|(n, (keys, folder))| {
        format!(
            r#"source: s{n} {{
              sql_table_name: raw.s{n} ;;
              column: at {{ type: timestamp }}
              partition: dt {{ type: date  start: "2025-12-01"  tracks: at  late: "1 hour"  {keys} }}
            }}
            view: v{n} {{ derived_table: {{ sql: SELECT date(at) AS day, dt FROM s{n} ;;  increment_key: day }} }}
            unit_test: t{n} {{
              view: v{n}
              given: s{n} {{ csv: "at\n2026-03-04 23:44:59" }}
              expect: {{ csv: "dt\n{folder}" }}
            }}"#
        )
    });
    let _turn = Lake::new();
    on_trino(&Project::new(SETTINGS.to_owned() + &blocks.collect::<String>()), "")
        .succeeds()
        .says("5 passed");
}

/// On Trino as it comes, `0.1 + 0.2` is exactly `0.3`, and the UNNEST is refused.
const DIALECT: &str = r#"
seed: rates { file: "rates.csv"  column: code { type: string }  column: rate { type: double }
  audit: keys { unique: [code]  not_null: [rate] } }
source: carts {
  sql_table_name: raw.carts ;;
  column: code { type: string }
  column: items { type: "array<struct<sku:string,n:int>>" }
  audit: has_code { not_null: [code] }
}
view: lines { derived_table: { sql:
  SELECT code, item.sku, item.n, 0.1 + 0.2 = 0.3 AS is_exact FROM carts CROSS JOIN UNNEST(items) AS t (item) ;; } }
view: priced { derived_table: { interval_trigger: "1 day"  sql:
  SELECT sku, is_exact, n * rate / 3 AS price FROM lines JOIN rates USING (code) ;; } }
unit_test: from_the_source {
  view: priced
  given: carts { file: "carts.csv" }
  expect: { csv: "sku,is_exact,price\nit's,false,1.333333333" }
}
unit_test: from_the_inlined_view {
  view: priced
  given: lines { sql: SELECT 'x' AS code, 3 AS n ;; }
  given: rates { csv: "code;rate\nx;2"  delimiter: ";" }
  expect: { sql: SELECT NULL AS sku, 2 AS price ;; }
}"#;

fn with_files(project: Project) -> Project {
    let carts = "\u{feff}Items,CODE\r\n\"[{\"\"sku\"\": \"\"it's\"\", \"\"n\"\": 2}]\",jp\r\n,\r\n";
    project.file("rates.csv", "code,rate\njp,2\n").file("carts.csv", carts)
}

#[test]
#[ignore = "needs the rig"]
fn trino_gives_the_answers_that_athena_does() {
    let lake = Lake::new();
    let project = with_files(lake.project(DIALECT));
    on_trino(&project, "").succeeds().says("4 passed, 1 skipped");
    let mut command = project.command();
    command.envs(rig::environment()).args(["test", "--exclude", "carts"]);
    Outcome::of(&mut command).succeeds().says("4 passed");
}

#[test]
#[ignore = "needs the rig"]
fn a_failure_shows_the_rows_that_differ_to_people_and_to_programs() {
    let wrong = DIALECT.replace(r"it's,false,1.333333333", r"<a&b>,false,1\n<a&b>,false,1");
    let (_turn, project) = (Lake::new(), with_files(Project::new(SETTINGS.to_owned() + &wrong)));
    let outcome = on_trino(&project, "--select priced --junit out/junit.xml").exits(1);
    insta::assert_snapshot!(outcome.stdout + &outcome.stderr);
    let xml = project.read("out/junit.xml");
    assert!(xml.contains(r#"tests="2""#) && xml.contains(r#"failures="1""#), "{xml}");
    assert!(xml.contains("&lt;a&amp;b&gt;"), "{xml}");

    let tests =
        on_trino(&project, "--select from_the_source --format json").exits(1).json()["tests"]
            .take();
    assert_eq!((tests.as_array().unwrap().len(), tests[0]["status"].as_str()), (1, Some("failed")));
    assert_eq!(tests[0]["error"]["code"], "test-failed");
}

#[test]
#[ignore = "needs the rig"]
fn a_wrong_result_cannot_pass_for_a_right_one() {
    let given =
        r#"given: t { csv: "id,at,x\n1,2026-01-05 10:00:00,1\n1,2026-01-06 10:00:00,100" }"#;
    let daily = r#"increment_key: day  start: "2026-01-01"  storage: iceberg"#;
    let short = format!(r#"{daily}  reach: t {{ before: "1 hour"  after: "1 hour" }}"#);
    let cases = [
        (
            "SELECT array_agg(CAST(ROW(id) AS row(id bigint))) AS a FROM t",
            "",
            "SELECT ARRAY[ROW(1), ROW(2)] AS a",
            "test-failed",
        ),
        (
            "SELECT CAST(7.5 AS decimal(4,2)) AS n FROM t LIMIT 1",
            "",
            "SELECT 7.504 AS n",
            "cannot hold",
        ),
        (
            "SELECT date(at) AS day, approx_percentile(x, 0.99) OVER (PARTITION BY id) AS p FROM t",
            &short,
            "SELECT 100 AS p FROM UNNEST(ARRAY[1, 2])",
            "period-differs",
        ),
        (
            "SELECT day, count(*) AS n FROM firsts GROUP BY 1",
            daily,
            "SELECT 1 AS n",
            "a run of `firsts`",
        ),
        (
            "SELECT IF(x = 1, date(at)) AS day FROM t",
            daily,
            "SELECT DATE '2026-01-05' AS day UNION ALL SELECT NULL",
            "test-failed",
        ),
    ];
    let _turn = Lake::new();
    for (sql, keys, expected, cause) in cases {
        let project = Project::new(format!(
            "{SETTINGS}
            source: t {{ column: id {{ type: bigint }}  column: at {{ type: timestamp }}  column: x {{ type: bigint }}  tracks: at }}
            view: firsts {{ derived_table: {{ sql: SELECT date(min(at)) AS day FROM t GROUP BY id ;;  {short} }} }}
            view: v {{ derived_table: {{ sql: {sql} ;;  {keys} }} }}
            unit_test: u {{ view: v  {given}  expect: {{ sql: {expected} ;; }} }}"
        ));
        on_trino(&project, "").exits(1).says(cause);
    }
}
