//! The lineage of each kind of query, and across views.

use itertools::Itertools;

use super::{ColumnRef, Lineage, Link, Trace};
use crate::testing::compile;

const SOURCES: &str = r#"
project: p { location: "s3://lake/" }
source: t {
  location: "s3://raw/t/"
  column: a { type: bigint }
  column: b { type: bigint }
  column: c { type: bigint }
  column: list { type: "array(bigint)" }
  column: pairs { type: "array(row(x bigint, y bigint))" }
  column: dict { type: "map(varchar, bigint)" }
}
source: u { location: "s3://raw/u/"  column: a { type: bigint }  column: k { type: bigint } }
source: events {
  location: "s3://raw/events/"
  column: ms { type: bigint }
  column: n { type: bigint }
  column: at { sql: from_unixtime(ms / 1000) ;; }
  column: day { sql: date(at) ;; }
  partition: dt { type: date  format: "yyyy-MM-dd"  start: "2024-01-01"  tracks: at }
}
"#;

fn view(name: &str, sql: &str, keys: &str) -> String {
    format!("view: {name} {{ derived_table: {{ sql: {sql} ;; {keys} }} }}\n")
}

fn words(lineage: &Lineage, links: &[Link]) -> String {
    links.iter().map(|it| format!("{} {}", it.role.name(), lineage.name_of(it.from))).join(", ")
}

/// For each column of a table, and then for its rows, the inputs.
fn inputs(blocks: &str, name: &str) -> Vec<String> {
    let project = compile(&format!("{SOURCES}{blocks}"));
    let lineage = Lineage::of(&project);
    let table = lineage.tables.iter().find(|it| it.block.name().value == name).unwrap();
    let all = table.columns.iter().map(|it| (it.name, &it.inputs)).chain([("rows", &table.rows)]);
    let some = all.filter(|(_, links)| !links.is_empty());
    some.map(|(name, links)| format!("{name}: {}", words(&lineage, links))).collect()
}

#[track_caller]
fn assert_inputs(sql: &str, expected: &[&str]) {
    assert_eq!(inputs(&view("v", sql, ""), "v"), expected, "{sql}");
}

#[test]
fn a_value_is_told_from_what_filters_joins_or_groups() {
    assert_inputs(
        "SELECT t.b, sum(t.c) AS total, count(*) AS n FROM t JOIN u ON t.a = u.a WHERE k > 0 GROUP BY 1",
        &["b: copy t.b", "total: compute t.c", "rows: filter u.k, join t.a, join u.a, group t.b"],
    );
    assert_inputs(
        "SELECT sum(a) FILTER (WHERE b > 0) AS x, array_agg(a ORDER BY c) AS y FROM t HAVING max(c) > 1",
        &["x: compute t.a, filter t.b", "y: compute t.a, order t.c", "rows: filter t.c"],
    );
    assert_inputs("SELECT IF(a > 0, b) AS x FROM t", &["x: compute t.a, compute t.b"]);
    assert_inputs("SELECT DISTINCT a FROM t", &["a: copy t.a", "rows: group t.a"]);
    assert_inputs("SELECT a FROM t ORDER BY b LIMIT 1", &["a: copy t.a", "rows: order t.b"]);
    assert_inputs(
        "SELECT a FROM t FULL JOIN u USING (a)",
        &["a: compute t.a, compute u.a", "rows: join t.a, join u.a"],
    );
}

#[test]
fn a_cte_counts_only_where_it_is_read() {
    assert_inputs(
        "WITH unused AS (SELECT a FROM u WHERE k = 1), one AS (SELECT a + b AS x, c FROM t WHERE b > 0),
         two AS (SELECT * FROM one) SELECT p.x, q.c FROM two p, one q",
        &["x: compute t.a, compute t.b", "c: copy t.c", "rows: filter t.b"],
    );
}

#[test]
fn a_recursive_cte_is_followed_through_every_round() {
    assert_inputs(
        "WITH RECURSIVE r (x, y, z) AS (SELECT a, b, c FROM t UNION ALL SELECT y, z, z FROM r WHERE y < 9)
         SELECT x, z FROM r",
        &["x: copy t.a, copy t.b, copy t.c", "z: copy t.c", "rows: filter t.b, filter t.c"],
    );
}

#[test]
fn a_recursive_column_has_no_one_formula() {
    let sql = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 9) SELECT n FROM r";
    let project = compile(&format!("{SOURCES}{}", view("v", sql, "")));
    assert_eq!(Lineage::of(&project).tables.last().unwrap().columns[0].formula, None);
}

#[test]
fn copied_periods_come_from_the_old_table() {
    let sources = "source: new { column: day { type: date }  tracks: day }  source: old { column: day { type: date } }";
    let keys = r#"storage: iceberg  increment_key: day  start: "2020-01-01"  history_from: old { before: "2026-01-01" }"#;
    let found = inputs(&format!("{sources}{}", view("v", "SELECT day FROM new", keys)), "v");
    assert_eq!(found, ["day: copy new.day, copy old.day"]);
}

#[test]
fn what_except_takes_away_gives_no_value() {
    let of = |operator: &str| format!("SELECT b FROM t {operator} SELECT k FROM u");
    let compared = "rows: filter t.b, filter u.k";
    assert_inputs(&of("UNION ALL"), &["b: copy t.b, copy u.k"]);
    assert_inputs(&of("INTERSECT"), &["b: copy t.b, copy u.k", compared]);
    assert_inputs(&of("EXCEPT"), &["b: copy t.b", compared]);
}

#[test]
fn a_window_bears_only_on_its_own_column_until_that_filters() {
    let ranked = "SELECT a, lag(a) OVER (PARTITION BY b ORDER BY c) AS x FROM t";
    assert_inputs(ranked, &["a: copy t.a", "x: compute t.a, group t.b, order t.c"]);
    assert_inputs(
        &format!("SELECT a FROM ({ranked}) WHERE x = 1"),
        &["a: copy t.a", "rows: filter t.a, filter t.b, filter t.c"],
    );
}

#[test]
fn each_unnested_column_comes_from_its_own_argument() {
    assert_inputs(
        "SELECT y, value, item, n FROM t, UNNEST(pairs, dict, list) WITH ORDINALITY AS z (x, y, name, value, item, n)",
        &[
            "y: compute t.pairs",
            "value: compute t.dict",
            "item: compute t.list",
            "n: compute t.list, compute t.pairs, compute t.dict",
            "rows: join t.list, join t.pairs, join t.dict",
        ],
    );
    assert_inputs(
        "SELECT pair.y, item FROM t, UNNEST(pairs, list) AS z (pair, item)",
        &["y: compute t.pairs", "item: compute t.list", "rows: join t.list, join t.pairs"],
    );
}

#[test]
fn a_subquery_bears_on_what_holds_it() {
    assert_inputs(
        "SELECT b, (SELECT max(k) FROM u WHERE u.a = t.a) AS x FROM t",
        &["b: copy t.b", "x: compute u.k, filter t.a, filter u.a"],
    );
    assert_inputs(
        "SELECT b FROM t WHERE EXISTS (SELECT k FROM u WHERE u.a = t.a)",
        &["b: copy t.b", "rows: filter t.a, filter u.a"],
    );
    assert_inputs("SELECT c IN (SELECT k FROM u) AS x FROM t", &["x: compute t.c, compute u.k"]);
}

#[test]
fn a_lambda_has_what_it_ranges_over_and_what_it_captures() {
    assert_inputs(
        "SELECT transform(list, a -> a * b) AS x FROM t",
        &["x: compute t.b, compute t.list"],
    );
}

#[test]
fn hidden_and_computed_columns_have_lineage() {
    assert_eq!(inputs("", "events"), ["at: compute events.ms", "day: compute events.at"]);
    assert_inputs(r#"SELECT "$path" AS file FROM t"#, &["file: copy t.$path"]);
    let hourly =
        view("h", "SELECT date_trunc('hour', at) AS hour, n FROM events", "increment_key: hour");
    let blocks = hourly + &view("v", "SELECT hour_partition AS x FROM h", "");
    assert_eq!(inputs(&blocks, "h")[2], "hour_partition: compute h.hour");
    assert_eq!(inputs(&blocks, "v"), ["x: copy h.hour_partition"]);
}

#[test]
fn a_plain_view_stays_a_step_although_it_is_inlined() {
    let blocks = view("plain", "SELECT day, n * 2 AS m FROM events WHERE n > 0", "")
        + &view("v", "SELECT day, sum(m) AS m FROM plain GROUP BY 1", "increment_key: day");
    assert_eq!(
        inputs(&blocks, "v"),
        ["day: copy plain.day", "m: compute plain.m", "rows: group plain.day"]
    );
}

#[test]
fn an_explore_is_traced_through_its_fields() {
    let blocks = "
        view: left_side { sql_table_name: t ;;
          dimension: a { type: number  primary_key: yes }
          dimension: doubled { type: number  sql: ${TABLE}.b * 2 ;; }
          measure: total { type: sum  sql: ${doubled} ;; } }
        view: right_side { sql_table_name: u ;;
          dimension: a { type: number  primary_key: yes }
          dimension: k { type: number } }
        explore: left_side {
          join: right_side { sql_on: ${left_side.a} = ${right_side.a} ;;  relationship: many_to_one } }
        view: v { derived_table: { explore_source: left_side {
          column: k { field: right_side.k }
          column: total { field: left_side.total } } } }";
    let expected = ["k: copy u.k", "total: compute t.b", "rows: join t.a, join u.a, group u.k"];
    assert_eq!(inputs(blocks, "v"), expected);
}

#[test]
fn a_formula_is_the_last_step_that_computes() {
    let sql = "SELECT a, x, y, z FROM (
        SELECT a, a + 1 AS x, sum(b) AS y, rank() OVER (ORDER BY a) AS z FROM t GROUP BY a)";
    let united = "SELECT a + 1 AS x FROM t UNION ALL SELECT a + 2 FROM t";
    let project = compile(&[SOURCES, &view("v", sql, ""), &view("w", united, "")].concat());
    let lineage = Lineage::of(&project);
    let formulas = lineage.tables[3..].iter().flat_map(|it| &it.columns).map(|it| it.formula);
    let expected = [None, Some("a + 1"), Some("sum(b)"), Some("rank() OVER (ORDER BY a)"), None];
    assert_eq!(formulas.collect_vec(), expected);
}

#[test]
fn a_trace_follows_values_both_ways_and_stops_at_what_only_filters() {
    let blocks = view("one", "SELECT a AS x, b AS flag FROM t WHERE c > 0", "")
        + &view("two", "SELECT x + 1 AS y, flag FROM one WHERE flag = 1", "")
        + &view("three", "SELECT y AS z, flag, rank() OVER (ORDER BY y) AS r FROM two", "")
        + &view("four", "SELECT r, flag FROM three WHERE z > 0", "");
    let project = compile(&format!("{SOURCES}{blocks}"));
    let lineage = Lineage::of(&project);
    let is_start = |it: &ColumnRef| lineage.name_of(*it) == "two.y";
    let trace = Trace::of(&lineage, lineage.columns().map(|(it, _)| it).find(is_start).unwrap());
    let links = trace.links.iter().map(|&(to, link)| (lineage.name_of(to), link));
    let rows = trace.row_links.iter();
    let rows = rows.map(|&(to, link)| (lineage.tables[to].block.name().value.clone(), link));
    let found = links.chain(rows).map(|(to, link)| format!("{to}: {}", words(&lineage, &[link])));
    let expected = [
        "one.x: copy t.a",
        "two.y: compute one.x",
        "three.z: copy two.y",
        "three.r: order two.y",
        "one: filter t.c",
        "two: filter one.flag",
        "four: filter three.z",
    ];
    assert_eq!(found.collect_vec(), expected);
}
