//! The project in `tests/dbt`, built by real dbt and by what `pipec import --dbt` makes of it.

use std::process::Command;

use itertools::Itertools;

use super::pipec;
use crate::harness::{Lake, rig};
use crate::support::{Outcome, Project, repository};

const RAW: [&str; 4] = [
    "CREATE DATABASE $DB_raw",
    "CREATE EXTERNAL TABLE $DB_raw.orders (
       id bigint, customer_id bigint, channel string, status string, cents bigint, created_at timestamp
     ) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '$S3/orders/'",
    "CREATE EXTERNAL TABLE $DB_raw.customer_changes (id bigint, name string, country string, changed_at timestamp)
     ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION '$S3/changes/'",
    "CREATE TABLE $DB_raw.clicks (id bigint, page string, clicked_at timestamp)
     LOCATION '$S3/clicks/' TBLPROPERTIES ('table_type' = 'ICEBERG')",
];

/// Each model with a table or a view, where dbt has it, and the key that it gets.
const MODELS: [(&str, &str, &str); 14] = [
    ("stg_orders", "", ""),
    ("stg_clicks", "", ""),
    ("countries", "", ""),
    ("first_countries", "", ""),
    ("customers", "", "merge_key: [id]"),
    ("order_log", "", "increment_key: \"created_at_date\""),
    ("page_views", "", "increment_key: \"day\""),
    ("daily_sales", "_marts", "increment_key: \"day\""),
    ("monthly_sales", "_marts", "increment_key: \"month\""),
    ("country_sales", "_marts", "increment_key: \"day\""),
    ("sales_share", "_marts", ""),
    ("vips", "_marts", ""),
    ("channel_totals", "_marts", ""),
    ("customer_countries", "_marts", ""),
];

fn dbt(lake: &Lake, folder: &Project, arguments: &str) {
    let mut command = Command::new(repository().join("tests/dbt/dbt"));
    command.current_dir(repository().join("tests/dbt/shop")).envs(rig::environment());
    command.env("SHOP_DATABASE", &lake.database).env("SHOP_BUCKET", lake.expand("$S3"));
    command
        .env("DBT_TARGET_PATH", folder.path("dbt/target"))
        .env("DBT_LOG_PATH", folder.path("logs"));
    Outcome::of(command.args(arguments.split_whitespace())).succeeds();
}

/// Every table in one statement, since each takes a while. pipec's may have one more column.
#[track_caller]
fn assert_same_rows(lake: &Lake) {
    let listed = "SELECT table_name, column_name FROM information_schema.columns \
        WHERE table_schema IN ('$DB', '$DB_marts')";
    let listed = lake.rows(listed);
    let rows = |trial: bool| {
        let of_model = |&(table, schema, _): &(&str, &str, &str)| {
            let columns = listed.iter().filter_map(|it| it.strip_prefix(table)?.strip_prefix(','));
            let cells =
                columns.map(|it| format!("coalesce(CAST({it} AS varchar), 'NULL')")).join(", ");
            let database = match (trial, schema) {
                (false, _) => format!("$DB{schema}"),
                (true, "") => "$DB_trial".into(),
                (true, _) => format!("$DB_trial_$DB{schema}"),
            };
            format!("SELECT concat_ws(' ', '{table}', {cells}) FROM {database}.{table}")
        };
        lake.rows(&MODELS.iter().map(of_model).join(" UNION ALL "))
    };
    let expected = rows(false);
    assert_eq!(
        expected.iter().filter_map(|row| row.split(' ').next()).dedup().count(),
        MODELS.len()
    );
    assert_eq!(rows(true), expected, "pipec's rows, on the left, are not dbt's");
}

#[test]
#[ignore = "needs the rig"]
fn an_imported_project_gives_the_rows_that_dbt_gives() {
    let (lake, folder) = (Lake::new(), Project::empty());
    RAW.iter().for_each(|statement| drop(lake.sql(statement)));
    lake.put(
        "orders/a",
        "1,1,web,paid,2500,2024-01-01 10:00:00\n2,2,app,paid,1000,2024-01-02 23:59:59.999\n\
         3,0,web,paid,9900,2024-01-02 08:00:00\n4,2,app,open,500,2024-01-02 09:00:00\n",
    );
    lake.put("changes/a", "1,Ann,jp,2024-01-01 09:00:00\n2,Bo,us,2024-01-01 09:30:00\n");
    lake.sql("INSERT INTO $DB_raw.clicks VALUES (1, 'Home', TIMESTAMP '2024-01-01 09:00:00')");
    dbt(
        &lake,
        &folder,
        "build --exclude-resource-type test --event-time-start 2024-01-01 --event-time-end 2024-01-02",
    );
    // The tables exist now, so this compiles each model with its incremental filter.
    dbt(&lake, &folder, "docs generate");
    assert!(
        folder.read("dbt/target/manifest.json").contains("max(changed_at) from \\\"awsdatacatalog")
    );
    let seed = std::fs::read(repository().join("tests/dbt/shop/seeds/countries.csv")).unwrap();
    folder.write("dbt/seeds/countries.csv", seed);

    let import = "import --dbt dbt --out shop --location $S3/lake/ --start 2024-01-01";
    folder.run(&lake.expand(import)).exits(1).says("`daily_stock` stays in dbt");
    folder.run("fmt shop --check").succeeds();
    let files = folder.files("shop");
    let all = files.iter().map(|(path, text)| format!("==> {path}\n{text}")).join("\n");
    insta::assert_snapshot!(all.replace(&lake.database, "t0123456789"));
    for (table, _, key) in MODELS.iter().filter(|(.., key)| !key.is_empty()) {
        assert!(files.iter().any(|(path, text)| path.ends_with(&format!("/{table}.pipe")) && text.contains(key)));
    }

    pipec(&lake, &folder, "run shop --target trial --at 2024-01-02T23:59").succeeds();
    assert_same_rows(&lake);

    // A new day, and a customer who has moved.
    lake.put(
        "orders/b",
        "5,1,app,paid,3000,2024-01-03 07:00:00\n6,2,web,open,100,2024-01-03 08:00:00\n",
    );
    lake.put("changes/b", "2,Bo,kr,2024-01-03 09:00:00\n3,Cy,us,2024-01-03 09:30:00\n");
    lake.sql("INSERT INTO $DB_raw.clicks VALUES (2, 'CART', TIMESTAMP '2024-01-03 09:00:00')");
    dbt(
        &lake,
        &folder,
        "run --exclude config.materialized:view daily_stock --event-time-start 2024-01-03 --event-time-end 2024-01-04",
    );
    pipec(&lake, &folder, "run shop --target trial --at 2024-01-03T23:59").succeeds();
    assert_same_rows(&lake);
}
