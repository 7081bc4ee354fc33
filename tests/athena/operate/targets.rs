//! A target builds apart from production, and only ever reads it.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{DAILY, EVENTS, Site, summary, view};
use crate::harness::rig;

const WEEK: &str = "SELECT day, kind, sum(n) OVER (PARTITION BY kind ORDER BY day \
    RANGE BETWEEN INTERVAL '6' DAY PRECEDING AND CURRENT ROW) AS n FROM $DB.a";

/// `a` feeds `b`, which lies in a database of its own and feeds `c`.
fn site() -> Site {
    let blocks = [
        r#"target: dev { database: "dev_$DB"  defer: yes  on_change: full_refresh }
        target: alone { database: "alone_$DB"  location: "$S3/scratch/"  history: "1 day" }
        export: feed { from: c  location: "$S3/feeds/" }
        view: plain { derived_table: { sql: SELECT day, n FROM c ;; } }"#,
        &EVENTS.replace("format: csv", "format: csv  projection: no"),
        &view("a", DAILY, ""),
        &view("b", WEEK, r#"database: "$DB_marts"  table: weekly  storage: iceberg"#),
        &view("c", "SELECT day, sum(n) AS n FROM b GROUP BY 1", ""),
    ];
    let site = Site::with("", &blocks.concat());
    site.run(3, "").succeeds();
    site
}

/// Every file outside the targets' folders, and all that Glue holds of production's databases.
fn production(site: &Site) -> (Vec<(String, Vec<u8>)>, Vec<Value>) {
    let keys = site
        .lake
        .list("")
        .into_iter()
        .filter(|it| !it.starts_with("scratch/") && !it.starts_with("lake/dev_"));
    let mut catalog = Vec::new();
    for database in ["$DB", "$DB_marts"].map(|it| site.lake.expand(it)) {
        let tables = rig::glue("GetTables", &json!({"DatabaseName": database}))["TableList"].take();
        for table in tables.as_array().unwrap() {
            catalog.push(rig::glue(
                "GetPartitions",
                &json!({"DatabaseName": database, "TableName": table["Name"]}),
            ));
        }
        catalog.push(tables);
    }
    (keys.map(|key| (key.clone(), site.lake.get(&key))).collect(), catalog)
}

#[test]
#[ignore = "needs the rig"]
fn no_command_under_a_target_changes_a_byte_of_production() {
    let site = site();
    site.put_day(4, 4);
    let before = production(&site);
    site.edit("sum(n) AS n FROM b", "sum(n) + 1 AS n FROM b");

    site.run(4, "--target dev --changed").succeeds();
    site.run(4, "--target dev --select b --full-refresh --take-over").succeeds();
    site.run(4, "--target dev --select c --from 2024-01-01 --to 2024-01-03").succeeds();
    site.run(4, "--target alone").succeeds();
    for command in
        ["status", "verify", "gc --delete --purge", "plan --changed", "run --dry-run --force"]
    {
        site.pipec(&format!("{command} --target dev")).succeeds();
    }
    site.pipec("doctor --target alone").succeeds();
    site.pipec("build --target dev --select c --at 2024-01-04 --out build").succeeds();
    ["ddl", "initial", "incremental"]
        .iter()
        .for_each(|kind| site.lake.run_scripts(&site.project, kind));

    assert!(before.0.len() > 20 && before == production(&site), "production has changed");
    // `c` starts a day back, and has all of the week before that.
    assert_eq!(
        site.lake.rows("SELECT day, n FROM alone_$DB.c"),
        ["2024-01-03,67", "2024-01-04,111"]
    );
    assert_eq!(site.lake.list("scratch/alone_$DB/pipec-exports/feed/").len(), 1);
}

#[test]
#[ignore = "needs the rig"]
fn a_branch_builds_what_it_changed_and_follows_production_for_the_rest() {
    let site = site();
    let ran = |flags: &str| {
        summary(&site.run(3, &format!("--target dev --format json {flags}")).succeeds())
    };
    assert!(ran("--changed").is_empty());

    site.edit("sum(n) AS n FROM b", "sum(n) + 1 AS n FROM b");
    assert_eq!(ran("--changed"), ["c written 01..04", "plain defined"]);
    let expected = "SELECT day, sum(n) + 1 AS n FROM $DB_marts.weekly GROUP BY 1";
    site.lake.assert_holds("dev_$DB.plain", expected);
    let status = site.pipec("status --target dev --format json").succeeds().json();
    assert_eq!(
        status["views"].as_array().unwrap().iter().map(|it| &it["name"]).collect_vec(),
        ["c"]
    );

    site.put_day(3, 500);
    site.run(3, "--select +b").succeeds();
    assert_eq!(ran("--select c"), ["c written 02..04"]);
    site.lake.assert_holds("dev_$DB.c", expected);

    site.edit("sum(n) OVER", "2 * sum(n) OVER");
    site.run(3, "--target dev --select c").exits(1).says("`b` has changed, by production's record");
    assert_eq!(ran("--changed --exclude plain"), ["b written 01..04", "c written 01..04"]);
    site.lake.assert_holds(
        "dev_$DB.c",
        "SELECT day, 2 * sum(n) + 1 AS n FROM $DB_marts.weekly GROUP BY 1",
    );
}

#[test]
#[ignore = "needs the rig"]
fn what_the_target_already_holds_upstream_is_brought_up_to_date() {
    let target = r#"target: dev { database: "dev_$DB"  defer: yes  history: "1 hour"  on_change: full_refresh }"#;
    let copy = |name, of| view(name, &format!("SELECT day, kind, n FROM {of}"), "");
    let site =
        Site::new(&[target, &view("a", DAILY, ""), &copy("m", "a"), &copy("b", "m")].concat());
    site.run(3, "").succeeds();
    site.edit("sum(n) AS n", "100 * sum(n) AS n");
    site.run(3, "--target dev --changed").succeeds();

    // The edit is taken back, and `b` now needs days that the target has not built.
    site.edit("100 * sum(n)", "sum(n)");
    site.edit("SELECT day, kind, n FROM m", &WEEK.replace("$DB.a", "m"));
    site.run(3, "--target dev --select b").exits(1).says("`m` lacks the earlier periods");
    site.run(3, "--target dev --changed").succeeds();
    site.lake.assert_holds(
        "dev_$DB.b",
        &format!("SELECT * FROM ({WEEK}) WHERE day = DATE '2024-01-03'"),
    );
}
