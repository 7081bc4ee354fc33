//! Column lineage, on the command line and in the manifest.

use serde_json::{Value, json};

use crate::support::{Outcome, Project};

#[test]
fn the_graph_of_a_column_goes_back_to_the_sources() {
    let chart = Project::example("cdc").run("graph --column Daily_Revenue.revenue").succeeds();
    insta::assert_snapshot!(chart.stdout);
}

#[test]
fn the_graph_of_a_column_goes_on_to_its_last_readers() {
    let project = Project::example("cdc");
    let chart = project.run("graph --column order_changes.status").succeeds();
    let chart = chart.says("source_order_changes.status --> view_orders.status");
    let chart = chart.says("view_orders.status -.->|filter| view_daily_revenue\n");
    assert!(!chart.stdout.contains("orders_load"), "{}", chart.stdout);
}

#[test]
fn a_wrong_column_is_named() {
    let project = Project::example("cdc");
    let graph = |flags: &str| project.run(&format!("graph --column {flags}")).exits(2);
    graph("orders").says("takes a view and one of its columns");
    graph("order.amount").says("`order`, which is not a view or a source; did you mean `orders`?");
    graph("orders.amont").says("`orders` has no column `amont`; did you mean `amount`?");
    graph("orders.amount --select orders").says("cannot be used with");
}

#[test]
fn names_and_formulas_cannot_break_the_chart() {
    let sql = "SELECT concat('\"]', '<i>') AS \"a b\"";
    let project =
        Project::new(format!("project: p {{}} view: end {{ derived_table: {{ sql: {sql} ;; }} }}"));
    let chart = Outcome::of(project.command().args(["graph", "--column", "end.a b"]));
    chart.succeeds().says(r#"view_end.0["a b<br>concat('#34;]', '#60;i#62;')"]"#);
}

#[test]
fn the_manifest_has_descriptions_dependencies_and_lineage() {
    let project = Project::example("cdc");
    project.run("build --at 2026-03-03").succeeds();
    let manifest: Value = serde_json::from_str(&project.read("build/manifest.json")).unwrap();
    let [orders, daily] = [&manifest["views"][1], &manifest["views"][2]];
    assert_eq!(orders["description"], "Each order as it is now.");
    assert_eq!(orders["depends_on"], json!(["orders_load", "order_changes"]));
    assert_eq!(daily["columns"][2]["inputs"], json!({"compute": ["orders.amount"]}));
    let rows = json!({"filter": ["orders.status"], "group": ["orders.created_at"]});
    assert_eq!(daily["row_inputs"], rows);
}
