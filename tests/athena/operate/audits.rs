//! Audits in short form, what a failed one shows, and `status --check`.

use super::{EVENTS, Site, view};

const ROWS: &str = "SELECT date(at) AS day, kind, n FROM events";

fn audited(keys: &str, audits: &str) -> String {
    view("a", ROWS, keys).replace("view: a {", &format!("view: a {{ {audits}"))
}

/// The query that a failure gives for all the rows at fault.
fn query_in(stderr: &str) -> &str {
    let (_, query) = stderr.split_once("-- All of these rows:\n").unwrap();
    query.split("\n\n").next().unwrap()
}

#[test]
#[ignore = "needs the rig"]
fn unique_holds_over_the_whole_table_and_lets_a_row_move() {
    for storage in ["hive", "iceberg"] {
        let site = Site::new(&audited(
            &format!("storage: {storage}  batch_size: 2"),
            "audit: keys { unique: [n] }",
        ));
        site.run(3, "").succeeds();

        site.put_day(5, 1);
        let failed = site.run(5, "").exits(1).says("keys (unique)").says("2024-01-01, 2024-01-05");
        assert_eq!(site.lake.sql(query_in(&failed.stderr)).rows.len(), 4, "{}", failed.stderr);
        assert_eq!(site.lake.rows("SELECT count(*) FROM a"), ["6"]);

        // Day 3 gives its values to day 1, which an earlier batch writes.
        [(1, 3), (3, 4)].into_iter().for_each(|(day, n)| site.put_day(day, n));
        site.run(5, "--look-everywhere").succeeds();
        site.lake.assert_holds("a", ROWS);

        // A copy in an earlier batch of the run is not published either.
        site.lake.put("events/dt=2024-01-01/copy.csv", "2024-01-01 01:00:00,a,1\n");
        site.lake.put("events/dt=2024-01-05/more.csv", "2024-01-05 01:00:00,a,55\n");
        site.run(5, "--look-everywhere").exits(1).says("2024-01-01, 2024-01-05");
        assert_eq!(site.lake.rows("SELECT count(*) FROM a WHERE n = 1"), ["1"]);
        site.lake.put("events/dt=2024-01-01/copy.csv", "2024-01-01 01:00:00,a,11\n");

        // Each batch of a refresh is right by itself.
        site.put_day(5, 3);
        site.run(5, "--full-refresh").exits(1).says("audit-failed");
        assert_eq!(site.lake.rows("SELECT n FROM a WHERE day = DATE '2024-01-05'"), ["1", "10"]);
        site.put_day(5, 5);
        site.run(5, "--full-refresh").succeeds();
        site.lake.assert_holds("a", ROWS);
        assert_eq!(site.lake.rows("SHOW TABLES"), ["a", "events"]);
    }
}

#[test]
#[ignore = "needs the rig"]
fn unique_in_a_keyed_table_counts_the_keys_that_did_not_change() {
    let latest = "SELECT kind, max_by(n, at) AS n FROM events GROUP BY 1";
    let site = Site::new(&format!(
        "\nview: a {{ audit: keys {{ unique: [n] }}
          derived_table: {{ sql: {latest} ;;  merge_key: [kind]  allow: [\"scans-history\"] }} }}"
    ));
    site.run(3, "").succeeds();
    site.lake.put("events/dt=2024-01-04/1.csv", "2024-01-04 01:00:00,c,3\n");
    let failed = site.run(4, "").exits(1).says("audit-failed");
    assert_eq!(site.lake.rows(query_in(&failed.stderr)), ["a,3,2", "c,3,2"]);
    site.lake.put("events/dt=2024-01-04/2.csv", "2024-01-04 02:00:00,a,4\n");
    site.run(4, "").succeeds();
    site.lake.assert_holds("a", latest);
}

#[test]
#[ignore = "needs the rig"]
fn a_warning_publishes_the_batch_and_pipec_test_audits_the_other_tables() {
    let audits = "audit: small { column: n  values: [1, 2, 10, 20]  severity: warn }
        audit: known { column: kind  references: kinds.code  not_null: [n] }";
    let others = r#"
        seed: kinds { file: "kinds.csv"  column: code { type: string } }
        view: b { derived_table: { sql: SELECT kind FROM a ;; }  audit: once { unique: [kind] } }"#;
    let source = EVENTS.replace(
        "format: csv",
        "format: csv  audit: few { column: kind  values: [a]  severity: warn }",
    );
    let site = Site::with("", &format!("{source}{}{others}", audited("", audits)));
    site.project.write("kinds.csv", "code\na\nb\n");
    let run =
        site.run(3, "").succeeds().says("audit-warning").says("Rows returned: 2, in 2024-01-03");
    assert_eq!(site.lake.rows(query_in(&run.stderr)), ["2024-01-03,a,3", "2024-01-03,b,30"]);
    site.lake.assert_holds("a", ROWS);

    site.pipec("test --select events").succeeds().says("1 warned").says("Rows returned: 3");
    site.pipec("test --select b").exits(1).says("once (unique)").says("and 1 more");

    site.lake.put("events/dt=2024-01-04/1.csv", "2024-01-04 01:00:00,c,1\n");
    site.run(4, "").exits(1).says("known (references)");
    site.project.write("kinds.csv", "code\na\nb\nc\n");
    site.run(4, "--select a").succeeds();

    // A script cannot warn, and must not stop.
    site.lake.increment(&site.project, "2024-01-03T12:00", "2024-01-04T12:00");
}

#[test]
#[ignore = "needs the rig"]
fn the_check_fails_for_each_thing_that_needs_attention() {
    let source = EVENTS.replace("format: csv", r#"format: csv  freshness: "30 hours""#);
    let site = Site::with("", &(source + &view("a", ROWS, r#"interval_trigger: "1 day""#)));
    let faults = |at: &str| {
        let outcome = site.pipec(&format!("status --check --format json --at 2024-01-{at}"));
        let faults = outcome.json()["faults"].as_array().unwrap().clone();
        assert_eq!(outcome.status, i32::from(!faults.is_empty()));
        faults
            .iter()
            .map(|it| format!("{} {}", it["name"], it["kind"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    site.run(3, "").succeeds();
    assert_eq!(faults("04T23:00"), [""; 0]);
    assert_eq!(faults("05T05:00"), ["a overdue"]);
    // A row from the future does not make up for those that are missing.
    site.lake.put("events/dt=2024-01-05/1.csv", "2024-01-05 23:00:00,a,1\n");
    assert_eq!(faults("05T07:00"), ["events stale", "a overdue"]);
    site.pipec("status --at 2024-01-05T07:00").succeeds();

    site.edit("kind, n FROM", "kind, n + 0 AS n FROM");
    site.run(3, "").exits(1);
    site.edit("n + 0 AS n", "n");
    site.run(3, "").succeeds();
    assert_eq!(faults("04T23:00"), [""; 0]);

    site.edit("view: a {", "view: a { audit: none { sql: SELECT 1 FROM ${TABLE} ;; }");
    site.run(5, "").exits(1);
    assert_eq!(faults("05T23:30"), ["a failed"]);
    site.edit("kind, n FROM", "kind, n + 1 AS n FROM");
    assert_eq!(faults("05T23:30"), ["a changed"]);
}
