//! `pipec import --database` and `pipec check --catalog`.

use serde_json::json;

use super::pipec;
use crate::harness::{Lake, rig};
use crate::support::Project;

const PROJECTED: &str = "
    CREATE EXTERNAL TABLE orders (id bigint COMMENT 'It\\'s \"ours\"', born date, at timestamp, paid timestamp)
    PARTITIONED BY (dt string) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '$S3/orders/'
    TBLPROPERTIES ('projection.enabled' = 'true', 'projection.dt.type' = 'date',
      'projection.dt.format' = 'yyyy/MM/dd', 'projection.dt.range' = '2024/01/01,2024/01/31',
      'storage.location.template' = '$S3/orders/${dt}/')";

const REGISTERED: &str = "
    CREATE EXTERNAL TABLE visits (at timestamp) PARTITIONED BY (site string, year string, month int)
    LOCATION '$S3/visits/'";

const ICEBERG: &str = "
    CREATE TABLE invoices (id bigint, due date, at timestamp) PARTITIONED BY (day(at))
    LOCATION '$S3/invoices/' TBLPROPERTIES ('table_type' = 'ICEBERG')";

fn lake() -> Lake {
    let lake = Lake::new();
    lake.put("orders/2024/01/02/a", "1,1990-05-01,2024-01-02 10:00:00,\n");
    lake.put("orders/2024/01/03/a", "2,1991-06-01,2024-01-02 19:30:00,2024-01-03 01:00:00\n");
    lake.put("orders/2024/01/03/_SUCCESS", "done");
    lake.put("visits/site=jp/year=2023/month=12/a", "2023-12-05 00:00:00\n");
    lake.put("moved/a", "2024-01-31 23:00:00\n");
    for statement in [
        "CREATE DATABASE $DB",
        PROJECTED,
        REGISTERED,
        "MSCK REPAIR TABLE visits",
        "ALTER TABLE visits ADD PARTITION (site = 'us', year = '2024', month = 1) LOCATION '$S3/moved/'",
        ICEBERG,
        "INSERT INTO invoices VALUES (1, DATE '2024-02-01', TIMESTAMP '2024-01-02 10:00:00')",
        "CREATE VIEW recent AS SELECT id FROM orders",
        "CREATE EXTERNAL TABLE daily (n int) LOCATION '$S3/daily/' TBLPROPERTIES ('pipec.managed' = 'view of x')",
        "CREATE EXTERNAL TABLE zones (name string) LOCATION '$S3/zones/'",
    ] {
        lake.sql(statement);
    }
    lake
}

/// The sources on one line, with the names that differ from run to run taken out.
fn flat(lake: &Lake, text: &str) -> String {
    let words = text.split_whitespace().filter(|&word| word != "#");
    itertools::join(words, " ").replace(&lake.database, "db")
}

#[test]
#[ignore = "needs the rig"]
fn a_databases_tables_become_sources_that_read_their_rows() {
    let (lake, empty) = (lake(), Project::empty());
    let before = lake.history().len();
    let about = format!("^{} glue:GetTables", lake.database);
    let (outcome, pages) =
        rig::calls_during(&about, || pipec(&lake, &empty, "import --database $DB"));
    let sources = outcome.succeeds().says("Imported 4 tables").stdout;
    assert_eq!((pages.len(), lake.history().len() - before), (2, 3));
    for expected in [
        "`db.recent` is a view",
        "`db.daily` is the table of one of pipec's views",
        "source: zones { sql_table_name: db.zones ;;",
        r#"partition: dt { type: date format: "yyyy/MM/dd" start: "2024-01-01" end: "2024-01-31""#,
        "(files: 2, rows: 2,",
        "`at` was never NULL, and lay up to 5 hours before its folder's time.",
        "`paid` was NULL in 1 of the rows.",
        r#"tracks: at late: "5 hours""#,
        r#"column: site { type: string } partition: year { type: date format: "yyyy" start: "2023-12-01""#,
        r#"partition: month { type: date format: "M" datatype: int }"#,
        "`at` was never NULL, and always lay in its folder's time.",
        "`at` was never NULL, and the table is partitioned by it.",
    ] {
        assert!(flat(&lake, &sources).contains(expected), "no `{expected}` in\n{sources}");
    }

    // With each proposal taken up, incremental views hold every row.
    let sources = sources.replace("#   ", "").replace("tracks: COLUMN\n  late: \"1 hour\"", "");
    let tables = ["orders", "visits", "invoices"];
    let query = |table| format!("SELECT date(at) AS day, count(*) AS n FROM {table} GROUP BY 1");
    let views = tables.map(|table| {
        let keys = "increment_key: day  start: \"2023-12-01\"";
        format!("view: by_day_{table} {{ derived_table: {{ sql: {} ;; {keys} }} }}", query(table))
    });
    let project = lake.project(&(sources + &views.join("\n")));
    lake.within_policy(&project, "", || pipec(&lake, &project, "check --catalog")).succeeds();
    pipec(&lake, &project, "run --at 2024-02-01").succeeds();
    for table in tables {
        lake.assert_holds(&format!("by_day_{table}"), &query(table));
    }
}

#[test]
#[ignore = "needs the rig"]
fn what_cannot_be_read_is_said_and_the_rest_is_imported() {
    let (lake, empty) = (lake(), Project::empty());
    let before = lake.history().len();
    let chosen = pipec(&lake, &empty, "import --database $DB --no-sample --select orders,recent");
    assert!(chosen.succeeds().says("Imported 2 tables").stdout.contains("tracks: COLUMN"));
    assert_eq!(lake.history().len(), before);
    pipec(&lake, &empty, "import --database $DB --select order")
        .exits(2)
        .says("did you mean `orders`");
    pipec(&lake, &empty, "import --database $DB_x").exits(1).says("EntityNotFoundException");

    let denied = json!([{"kind": "deny", "call": "glue:GetPartitions"}, {"kind": "fail", "match": "orders"}]);
    let _faults = lake.faults(denied);
    let outcome = pipec(&lake, &empty, "import --database $DB --select orders,visits").succeeds();
    let outcome = outcome.says("Imported 2 tables").says("a sample of").says("the partitions of");
    Project::new(outcome.stdout).run("check").succeeds();
}

#[test]
#[ignore = "needs the rig"]
fn each_source_that_differs_from_its_table_is_reported_at_its_line() {
    let lake = lake();
    let project = lake.project(
        r#"source: gone { column: n { type: int } }
        source: unmade { location: "$S3/unmade/"  column: n { type: int } }
        source: orders {
          column: id { type: int }
          column: payed { type: timestamp }
          column: at { type: timestamp }
          partition: dt { type: date  format: "yyyy-MM-dd" }
        }
        source: invoices { column: id { type: bigint }  partition: due { type: date  datatype: date } }
        source: visits { location: "$S3/elsewhere/"  format: json  column: at { type: timestamp }
          partition: site { type: enum  values: [jp] }  partition: year { type: enum  values: ["2024"] } }
        source: zones { format: iceberg  column: name { type: string } }"#,
    );
    let check = || pipec(&lake, &project, "check --catalog --message-format short");
    let outcome =
        lake.within_policy(&project, "", check).exits(1).says("unmade` does not exist yet");
    let found = outcome.stdout.replace(&lake.database, "db");
    insta::assert_snapshot!(found.replace("is not what its source declares", "…"));
}
