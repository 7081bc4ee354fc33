//! What a view says of its own table: its name, and what a change does to it.

use super::*;

const WHOLE: &str = r#"
view: total { derived_table: { sql: SELECT sum(n) AS n FROM a ;;  interval_trigger: "1 day" } }"#;

/// Built through 10 January.
fn built(text: &str) -> Site {
    let mut site = Site::new(text);
    (1..=10).for_each(|day| site.add_event(day));
    site.live(at(10));
    site
}

fn with_keys(view: &str, keys: &str) -> String {
    let opening = format!("view: {view} {{ derived_table: {{");
    CHAIN.replace(&opening, &format!("{opening} {keys}"))
}

#[test]
fn renaming_a_block_that_keeps_its_table_changes_nothing() {
    let mut site = built(&with_keys("a", "database: marts  table: sales"));
    assert!(site.lake.text("s3://lake/marts/_pipec/record/sales.json").is_some());
    assert!(site.lake.files_below("s3://lake/marts/sales/").count() > 0);
    site.rewrite(
        site.text.replace("view: a ", "view: renamed ").replace("FROM a ", "FROM renamed "),
    );
    assert_eq!(site.live(at(10)), ["unchanged", "idle", "unchanged"]);

    site.add_event(4);
    assert_eq!(site.live(at(10).forced()), ["4-4,9-10", "4-10", "4-10"]);
    site.assert_right("after a correction");
}

#[test]
fn views_keep_their_records_when_the_projects_database_moves() {
    let text = CHAIN.replace("derived_table: {", "derived_table: { database: d");
    let mut site =
        built(&text.replace(
            "source: events {",
            "source: events { sql_table_name: raw.events ;; watch: no",
        ));
    let before = site.progress("b").read;
    site.edit("project: p { database: d", "project: p { database: other");
    assert_eq!(site.progress("d.b").read, before);
    assert_eq!(site.live(at(10).selecting("b")), ["idle"]);
}

#[test]
fn a_source_and_a_table_of_one_name_have_an_entry_each() {
    let text = with_keys("a", "table: events");
    let mut site =
        built(&text.replace("source: events {", "source: events { sql_table_name: raw.events ;;"));
    assert_eq!(site.live(at(10)), ["unchanged", "idle", "unchanged"]);
    assert!(
        site.writes.iter().all(|write| write.kind().is_none()),
        "no statement changes anything"
    );
}

#[test]
fn a_changed_table_that_is_rebuilt_whole_is_just_rebuilt() {
    let mut site = built(&format!("{CHAIN}{WHOLE}"));
    site.edit("SELECT sum(n) AS n FROM a", "SELECT sum(n) + 0 AS n, 1 AS more FROM a");
    assert_eq!(site.live(at(10).selecting("total")), [""]);
    site.assert_right("after the change");
    assert_eq!(site.live(at(10).selecting("total")), ["idle"]);

    site.edit("+ 0 AS n, 1 AS more FROM a ;;", "AS n FROM a ;; on_change: refuse");
    assert_eq!(site.live(at(10).selecting("total")), ["view-changed"]);
}

#[test]
fn a_table_that_had_periods_is_not_just_rebuilt() {
    let mut site = built(CHAIN);
    site.edit(
        r#"FROM b ;;  increment_key: day  start: "2024-01-01""#,
        r#"FROM b ;;  interval_trigger: "1 day""#,
    );
    assert_eq!(site.live(at(10).selecting("c")), ["view-changed"]);
}

#[test]
fn keep_history_needs_no_flag_but_cannot_do_what_the_flag_cannot() {
    let mut site = built(&with_keys("a", "on_change: keep_history"));
    site.edit("sum(n) AS n FROM events", "sum(n) + 0 AS n FROM events");
    assert_eq!(site.live(at(10).selecting("a")), ["9-10"]);
    assert_eq!(site.live(at(10).selecting("a")), ["unchanged"]);
    site.edit("sum(n) + 0 AS n", "sum(n) + 0.5e0 AS n");
    assert_eq!(site.live(at(10).selecting("a")), ["view-changed"]);
}

#[test]
fn a_declared_refresh_takes_in_the_views_below_and_happens_once() {
    let mut site = built(&with_keys("a", "on_change: full_refresh"));
    site.edit("sum(n) AS n FROM events", "sum(n) + 0 AS n FROM events");
    assert_eq!(site.live(at(10).selecting("a")), ["1-10"]);
    assert_eq!(site.live(at(10)), ["unchanged", "1-10", "1-10"]);
    site.assert_right("after the refresh");
    assert_eq!(site.live(at(10)), ["unchanged", "idle", "unchanged"]);
}

#[test]
fn a_declared_refresh_goes_on_where_it_stopped() {
    let mut site = built(&with_keys("a", "on_change: full_refresh  batch_size: 2"));
    site.edit("sum(n) AS n FROM events", "sum(n) + 0 AS n FROM events");
    site.die_after(StepKind::Stage, 3, at(10));
    site.live(at(10).selecting("a"));
    assert!(site.said.iter().any(|it| it.contains("goes on, with 6 of 10")), "{:?}", site.said);
}

#[test]
fn a_declared_refresh_survives_a_crash_after_any_write() {
    let mut changed = built(&with_keys("a", "on_change: full_refresh  batch_size: 4"));
    changed.edit("sum(n) AS n FROM events", "sum(n) + 0 AS n FROM events");
    let mut whole = changed.clone();
    whole.live(at(10));
    for after in 0..whole.writes.len() {
        let mut site = changed.clone();
        site.live(Call {
            fault: Some(Fault { after, kind: FaultKind::Kills, lands: true }),
            ..at(10)
        });
        site.live(at(10));
        site.assert_right(&format!("killed after write {after}"));
        assert_eq!(site.live(at(10)), ["unchanged", "idle", "unchanged"], "after write {after}");
    }
}

#[test]
fn a_flag_overrides_the_views_own_choice() {
    let mut site = built(&with_keys("a", "on_change: full_refresh"));
    site.edit("sum(n) AS n FROM events", "sum(n) + 0 AS n FROM events");
    assert_eq!(site.live(at(10).selecting("a").keeping_history()), ["9-10"]);
    assert!(!site.progress("b").owes_refresh);
}
