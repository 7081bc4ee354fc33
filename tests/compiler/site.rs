//! What `pipec docs` writes, and where. `tests/site` opens it in a browser.

use std::fs;

use itertools::Itertools;
use serde_json::Value;

use crate::site_data;
use crate::support::{Outcome, Project, repository};

fn data(project: &Project) -> Value {
    project.run("docs --at 2026-03-10T12:00").succeeds();
    site_data::read(project)
}

fn table<'a>(site: &'a Value, name: &str) -> &'a Value {
    site["tables"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()
}

#[test]
fn every_example_has_a_site_that_is_the_same_each_time() {
    for entry in fs::read_dir(repository().join("examples")).unwrap() {
        let folder = entry.unwrap().path();
        let project = Project::empty();
        let page = || {
            let mut command = project.command();
            command.arg("docs").arg(&folder).args(["--at", "2026-04-02", "--out", "."]);
            Outcome::of(&mut command).succeeds();
            project.read("index.html")
        };
        let first = page();
        assert!(first == page(), "{}", folder.display());
        assert!(!first.contains(folder.to_str().unwrap()), "it names the author's folder");
    }
}

#[test]
fn only_its_own_page_is_replaced() {
    let project = Project::example("shop").file("www/index.html", "mine").file("www/a.css", "b");
    project.run("docs --out www").exits(1).says("is in the way, and pipec did not write it");
    assert_eq!(project.read("www/index.html"), "mine");

    fs::remove_file(project.path("www/index.html")).unwrap();
    project.run("docs --out www").succeeds();
    project.run("docs --out www").succeeds().says("www/index.html");
    assert_eq!(project.files("www").keys().collect_vec(), ["a.css", "index.html"]);
    project.run("docs --out www/a.css").exits(1).says("www/a.css");
    assert_eq!(project.read("www/a.css"), "b");
}

#[test]
fn a_build_and_a_site_leave_each_other_alone() {
    let project = Project::example("shop");
    let build = "build --at 2026-02-01 --run-id r1";
    project.run(build).succeeds();
    project.run("docs").succeeds();
    project.run("docs --out build").succeeds();
    let files = project.files("build");
    assert!(files.contains_key("ddl/orders.sql"));
    project.run(build).succeeds();
    assert!(project.files("build") == files);
}

#[test]
fn a_project_with_an_error_gets_no_site() {
    let project = Project::new("project: p {} view: v { derived_table: { sql: SELECT x ;; } }");
    project.run("docs").exits(1).says("unknown-column");
    assert!(!project.path("build").exists());
}

const TRUSTING: &str = r#"
project: p { location: "s3://lake/"  timezone: "Asia/Tokyo" }
constant: floor { value: "0" }
source: clicks {
  location: "s3://raw/clicks/"
  column: at { type: timestamp }
  column: paid_at { type: timestamp  follows: at  within: "2 days" }
  column: session { type: string  lifetime: "4 hours" }
  partition: dt { type: date  format: "yyyy-MM-dd"  start: "2026-01-01"  tracks: at  late: "1 day" }
}
source: labels { location: "s3://raw/labels/"  column: label { type: string } }
view: sessions {
  derived_table: {
    sql:
      SELECT date(min(at)) AS day, session
      FROM clicks
      GROUP BY session ;;
    increment_key: day
    interval_trigger: "1 week"  on: monday  at: "06:30"
  }
}
view: changes {
  derived_table: {
    sql: SELECT day, lag(session) OVER (ORDER BY day) AS before, label
      FROM sessions, labels WHERE length(label) > @{floor} ;;
    increment_key: day
    reach: sessions { before: "1 day" }
  }
  audit: has_label {
    sql: SELECT * FROM ${TABLE} WHERE label IS NULL ;;
  }
}"#;

#[test]
fn a_page_says_how_a_table_is_kept_and_what_is_taken_on_trust() {
    let site = data(&Project::new(TRUSTING));
    let page = |name: &str| {
        let table = table(&site, name);
        let list = |key: &str| table[key].as_array().unwrap().iter();
        let text = |it: &Value| it.as_str().unwrap().to_owned();
        let facts = list("facts").map(|it| format!("{}: {}", text(&it[0]), text(&it[1])));
        let code = list("code").take(1).chain(list("tests")).map(|it| text(&it["text"]));
        facts.chain(list("trust").map(text)).chain(code).join("\n")
    };
    insta::assert_snapshot!(["clicks", "sessions", "changes"].map(page).join("\n\n"));
}

#[test]
fn the_sql_of_a_run_is_the_script_that_build_writes() {
    let project = Project::new(TRUSTING);
    project.run("build --at 2026-03-10T12:00 --run-id example").succeeds();
    let script = project.read("build/incremental/changes.sql");
    assert_eq!(table(&data(&project), "changes")["code"][1]["text"], script);
}

#[test]
fn a_run_that_cannot_be_planned_does_not_stop_the_site() {
    let expiring = TRUSTING.replace(r#"late: "1 day""#, r#"late: "1 day"  retention: "3 days""#);
    let site = data(&Project::new(expiring));
    let note = table(&site, "sessions")["code"][1]["note"].as_str().unwrap();
    assert!(note.contains("`pipec plan` says why"), "{note}");
}
