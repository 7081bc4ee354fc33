//! `pipec docs --status`, on the record that real runs leave.

#[path = "../compiler/site_data.rs"]
mod site_data;

use serde_json::Value;

use crate::harness::{Lake, rig};
use crate::support::{Outcome, repository};

const BLOCKS: &str = r#"
source: events {
  location: "$S3/events/"
  format: csv
  column: at { type: timestamp }
  column: n { type: bigint }
  partition: dt {
    type: date  format: "yyyy-MM-dd"  start: "2024-01-01"  tracks: at  late: "1 day"  RETENTION
  }
}
view: daily {
  derived_table: {
    sql: SELECT date(at) AS day, sum(n) AS n FROM events GROUP BY 1 ;;
    increment_key: day  start: "2024-01-01"
  }
  audit: is_small { sql: SELECT n FROM ${TABLE} WHERE n > 100 ;; }
}"#;

/// `tests/site` draws the same file in a browser.
#[test]
#[ignore = "needs the rig"]
fn the_calendar_has_written_open_unfinished_and_skipped_periods() {
    // Today, this reaches back to noon on 2 January.
    let first_kept: jiff::Timestamp = "2024-01-02T12:00Z".parse().unwrap();
    let hours = jiff::Timestamp::now().duration_since(first_kept).as_hours();
    let lake = Lake::new();
    let project =
        lake.project(&BLOCKS.replace("RETENTION", &format!("retention: \"{hours} hours\"")));
    let pipec = |arguments: &str| {
        let mut command = project.command();
        Outcome::of(command.envs(rig::environment()).args(arguments.split_whitespace()))
    };
    let put = |day: &str, n: u32| {
        lake.put(&format!("events/dt=2024-{day}/a.csv"), format!("2024-{day} 09:00:00,{n}\n"));
    };
    put("01-05", 1);
    pipec("run --at 2024-02-03T12:00").succeeds();
    put("01-20", 1_000);
    pipec("run --at 2024-02-03T13:00 --from 2024-01-20 --to 2024-01-22")
        .exits(1)
        .says("audit-failed");

    let statements = lake.history().len();
    pipec("docs --status --at 2024-02-03T14:00").succeeds();
    assert_eq!(lake.history().len(), statements);
    let mut status = site_data::read(&project)["tables"][1]["status"].take();
    let error = status["facts"].as_array_mut().unwrap().pop().unwrap();
    assert!(error[1].as_str().unwrap().starts_with("`audit-failed` at "), "{error}");
    let expected = std::fs::read(repository().join("tests/site/status.json")).unwrap();
    assert_eq!(status, serde_json::from_slice::<Value>(&expected).unwrap(), "{status:#}");
}
