//! Targets, selection, functions, seeds and copied history, as far as no engine is needed.

mod functions;
mod history;
mod seeds;
mod targets;

use crate::support::Project;

const ORDERS: &str = r#"
project: shop { location: "s3://lake/" }
source: orders {
  location: "s3://raw/orders/"
  column: at { type: timestamp }
  column: cents { type: bigint }
  partition: dt { type: date  start: "2024-01-01"  tracks: at  late: "1 day" }
}
"#;

fn shop(blocks: &str) -> Project {
    Project::new(format!("{ORDERS}{blocks}"))
}

/// A view by day.
fn daily(name: &str, sql: &str, more: &str) -> String {
    format!("view: {name} {{ derived_table: {{ sql: {sql} ;; increment_key: day  {more} }} }}\n")
}

#[track_caller]
fn only_message(project: &Project) -> String {
    let problems = project.problems();
    assert_eq!(problems.len(), 1, "{problems:#?}");
    problems[0]["message"].as_str().unwrap().into()
}
