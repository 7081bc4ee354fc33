use itertools::Itertools;

use super::{daily, only_message, shop};
use crate::support::{Outcome, Project};

fn chain(target: &str) -> Project {
    let week = "SELECT day, sum(n) OVER (ORDER BY day RANGE BETWEEN INTERVAL '6' DAY PRECEDING AND CURRENT ROW) AS n FROM shop.a";
    let views = [
        daily("a", "SELECT date(at) AS day, sum(cents) * @{rate} AS n FROM orders GROUP BY 1", ""),
        daily("b", week, "database: marts  table: weekly")
            .replace("view: b {", "view: b { tags: [hourly]"),
        daily("c", "SELECT day, n FROM marts.weekly", "")
            .replace("view: c {", "view: c { tags: [Hourly, late]"),
    ];
    let export = r#"export: feed { from: c  location: "s3://feeds/" }"#;
    shop(&format!(
        "constant: rate {{ value: \"1\" }}\ntarget: dev {{ {target} }}\n{}{export}",
        views.concat()
    ))
}

fn planned(project: &Project, flags: &str) -> String {
    let plan =
        project.run(&format!("plan --at 2024-03-01 --format json {flags}")).succeeds().json();
    plan["views"].as_array().unwrap().iter().map(|it| it["name"].as_str().unwrap()).join(" ")
}

#[test]
fn views_are_selected_by_tag_and_excluded() {
    let project = chain("database: dev");
    assert_eq!(planned(&project, "--select tag:hourly"), "b c");
    assert_eq!(planned(&project, "--select +tag:late --exclude b"), "a c");
    assert_eq!(planned(&project, "--exclude tag:hourly+"), "a");
    project.run("plan --exclude tag:huorly").exits(2).says("did you mean `tag:hourly`?");
}

#[test]
fn a_targets_scripts_name_nothing_of_productions_but_its_raw_files() {
    let project = chain(r#"database: "dev_@{user}"  location: "s3://scratch/"  set: [rate: "7"]"#);
    let mut build = project.command();
    Outcome::of(build.env("USER", "Ann.Lee").env("PIPEC_TARGET", "dev").args([
        "build",
        "--at",
        "2024-01-05",
    ]))
    .succeeds();
    let files = project.files("build");
    assert!(files.keys().all(|path| path.starts_with("targets/dev/")));
    let all = files.values().join("\n");
    for own in [
        "dev_ann_lee.orders",
        "dev_ann_lee_marts.weekly",
        "s3://scratch/dev_ann_lee/pipec-exports/feed/",
        "* 7",
    ] {
        assert!(all.contains(own), "{own}");
    }
    for foreign in ["shop.", " marts.", "s3://lake", "s3://feeds"] {
        assert!(!all.contains(foreign), "{foreign}");
    }
    project.run("build --at 2024-01-05 --target dev --set user=pr7 --set rate=8").succeeds();
    let script = project.read("build/targets/dev/initial/a.sql");
    assert!(script.contains("dev_pr7.a") && script.contains("* 8"));
}

#[test]
fn a_script_defers_what_is_not_selected() {
    let project = chain("database: dev  defer: yes");
    project.run("build --at 2024-01-05 --target dev --select c --out out").succeeds();
    assert!(project.read("out/initial/c.sql").contains("FROM marts.weekly"));
    assert_eq!(
        project.files("out/ddl").into_keys().collect_vec(),
        ["00-databases.sql", "c.sql", "orders.sql"]
    );
    assert!(!project.read("out/ddl/00-databases.sql").contains("marts"));
}

#[test]
fn history_reaches_as_far_back_as_the_views_below_read() {
    let project = chain(r#"database: dev  history: "3 days""#);
    project.run("build --at 2024-03-20T12:00 --target dev --out out").succeeds();
    let first_day = |view| {
        let script = project.read(&format!("out/initial/{view}.sql"));
        script.split_once("PARTITION (day = '").unwrap().1[..10].to_owned()
    };
    assert_eq!(["a", "b", "c"].map(first_day), ["2024-03-11", "2024-03-17", "2024-03-17"]);
}

#[test]
fn a_target_that_would_write_to_production_is_refused() {
    for (target, what) in [
        ("database: shop", "the database `shop`"),
        ("database: marts", "the database `marts`"),
        (r#"database: dev  location: "s3://lake/marts/weekly/""#, "`s3://lake/marts/weekly/dev/`"),
        (r#"database: orders  location: "s3://raw/""#, "`s3://raw/orders/`"),
        (r#"database: feed  location: "s3://feeds/""#, "`s3://feeds/feed/`"),
    ] {
        assert_eq!(only_message(&chain(target)), format!("the target `dev` would write to {what}"));
    }
    chain(r#"database: "@{user}""#)
        .run("plan --target dev --set user=shop")
        .exits(1)
        .says("target-overlaps");
    chain("database: dev")
        .run("plan --target prod")
        .exits(2)
        .says("no target `prod`; it has `dev`");
}

#[test]
fn only_a_target_knows_the_user() {
    let project = chain("database: dev");
    project.write("main.pipe", project.read("main.pipe").replace("@{rate}", "length('@{user}')"));
    assert_eq!(only_message(&project), "unknown constant `user`");
}

#[test]
fn a_targets_policy_only_reads_production() {
    let policy = chain("database: dev  defer: yes").run("policy --target dev").succeeds().json();
    let of = |id: &str| {
        policy["Statement"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["Sid"] == id)
            .unwrap()
            .to_string()
    };
    assert!(of("ReadTables").contains("table/marts/*") && of("ReadFiles").contains("lake/marts/*"));
    let written = of("WriteTables") + &of("WriteFiles");
    assert!(written.contains("table/dev_marts/*") && written.contains("lake/dev_marts/*"));
    assert!(["/shop", "/marts", "feeds"].iter().all(|it| !written.contains(it)), "{written}");
}
