//! Tables that are rebuilt whole: their partitions and properties, and the seeds and functions in them.

use super::{ROOT, Site};
use crate::harness::rig;

const SUMS: &str = "SELECT sum(n) AS n, kind, date(at) AS day FROM events GROUP BY 2, 3";

fn whole(name: &str, sql: &str, more: &str) -> String {
    format!(
        "\nview: {name} {{ derived_table: {{ sql: {sql} ;;  interval_trigger: \"1 hour\"  {more} }} }}"
    )
}

#[test]
#[ignore = "needs the rig"]
fn a_partitioned_hive_table_has_just_the_partitions_of_its_last_build() {
    let unlisted = "partition: kind { max_values: 5 }  partition: day { max_values: 10 }";
    let site = Site::new(
        &(whole("found", SUMS, unlisted)
            + &whole("listed", SUMS, "partition: kind { values: [a, b, \"x/y: 5%\"] }")),
    );
    let assert_right =
        || ["found", "listed"].iter().for_each(|table| site.lake.assert_holds(table, SUMS));
    site.run(3, "").succeeds();
    assert_right();

    site.lake.put("events/dt=2024-01-02/events.csv", "2024-01-02 00:00:00,x/y: 5%,7\n");
    site.lake.put("events/dt=2024-01-01/events.csv", "2024-01-01 00:00:00,a,8\n");
    site.run(4, "").succeeds();
    site.pipec("gc --delete --older-than 0").succeeds();
    assert_right();
    assert_eq!(site.lake.list(&format!("{ROOT}/found/")).len(), 4);

    site.lake.put("events/dt=2024-01-02/events.csv", "2024-01-02 00:00:00,,7\n");
    site.run(5, "--select found").exits(1).says("takes only printable ASCII");
    site.edit("AS n, kind, date", r"AS n, coalesce(nullif(kind, ''), '\N') AS kind, date");
    site.run(5, "--select found").exits(1).says("takes only printable ASCII");
    site.edit(r"coalesce(nullif(kind, ''), '\N') AS kind", "kind");
    site.put_day(2, 2);
    site.edit(r#", "x/y: 5%"]"#, "]");
    site.run(5, "").succeeds();
    assert_right();

    site.put_day(4, 4);
    site.lake.first_build(&site.project, "2024-01-06");
    assert_right();
    site.put_day(1, 9);
    site.run(7, "").succeeds();
    assert_right();
}

#[test]
#[ignore = "needs the rig"]
fn properties_follow_their_declaration() {
    let site = Site::new(
        &[
            whole("hive", SUMS, r#"table_properties: [team: "it's ours"]"#),
            whole(
                "ice",
                SUMS,
                r#"storage: iceberg  table_properties: [vacuum_max_snapshot_age_seconds: "86400"]"#,
            ),
        ]
        .concat(),
    );
    let team =
        || rig::table_metadata(&site.lake.database, "hive").unwrap()["Parameters"]["team"].take();
    site.run(3, "").succeeds();
    assert_eq!(team(), "it's ours");
    site.edit("it's ours", "theirs");
    site.edit("86400", "3600");
    let statements = site.statements_of(|| drop(site.run(4, "").succeeds()));
    assert!(team() == "theirs" && statements.len() == 2, "{statements:#?}");
    assert!(site.statements_of(|| drop(site.run(5, "").succeeds())).is_empty());
}

#[test]
#[ignore = "needs the rig"]
fn a_seeds_cells_and_a_functions_arguments_keep_their_meaning() {
    let blocks = r#"
        function: half { parameter: x { type: double }  sql: x / 2 ;; }
        function: halved { parameter: x { type: double }  sql: 2 * half(half(x)) ;; }
        function: plus { parameter: a { type: bigint }  parameter: b { type: bigint }  sql: a + b ;; }
        function: shifted {
          parameter: values { type: "array<bigint>" }  parameter: by { type: bigint }
          sql: transform("values", n -> plus(n, "by")) -- the lambda's `n` is not the caller's
          ;;
        }
        seed: kinds {
          file: "kinds.csv"  delimiter: ";"
          column: kind { type: string }  column: n { type: int }  column: price { type: "decimal(5,2)" }
          column: since { type: timestamp }  column: is_new { type: boolean }  column: sizes { type: "array<bigint>" }
        }
        seed: none { file: "none.csv"  column: day { type: date } }"#;
    let sql = "SELECT kind, 10 * halved(n + 2) AS half, shifted(sizes, n) AS sizes, price, since, is_new FROM kinds";
    let site = Site::new(&(blocks.to_owned() + &whole("priced", sql, "")));
    site.project.write("none.csv", "day\n");
    site.project.write("kinds.csv", "kind;n;price;since;is_new;sizes\r\n\"'); --\r\n${x} 日本\";1;.5;2024-01-01T9:30;TRUE;[1,2]\r\nb;;;;;\r\n");
    site.run(3, "").succeeds();
    let rows = [
        "'); --\n${x} 日本,15.0,[2, 3],0.50,2024-01-01 09:30:00,true",
        "b,NULL,NULL,NULL,NULL,NULL",
    ];
    assert_eq!(site.lake.rows("SELECT * FROM priced"), rows);
    assert_eq!(site.lake.rows("SELECT count(*) FROM none"), ["0"]);

    site.project.write("kinds.csv", site.project.read("kinds.csv").replace("\nb;", "\nc;"));
    site.run(3, "").succeeds();
    assert_eq!(site.lake.rows("SELECT max(kind) FROM priced"), ["c"]);
}
