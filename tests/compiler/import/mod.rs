//! `pipec import`, as a command.

mod dbt;

use indoc::indoc;

use crate::support::Project;

/// In the layout of SHOW CREATE TABLE.
const VISITS: &str = indoc! {r#"
    CREATE EXTERNAL TABLE `web.visits`(
      `seen_ms` bigint COMMENT 'from deserializer', 
      `cs(referer)` string COMMENT '参照元', 
      `client` struct<address:string,user-agent:string,place:struct<country:string,city:string>,tags:array<string>> COMMENT 'from deserializer')
    COMMENT 'One row a page view'
    PARTITIONED BY ( 
      `site` string, 
      `hour` string)
    ROW FORMAT SERDE 
      'org.openx.data.jsonserde.JsonSerDe' 
    WITH SERDEPROPERTIES ( 
      'ignore.malformed.json'='true') 
    STORED AS INPUTFORMAT 
      'org.apache.hadoop.mapred.TextInputFormat' 
    OUTPUTFORMAT 
      'org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat'
    LOCATION
      's3://logs/visits'
    TBLPROPERTIES (
      'has_encrypted_data'='false', 
      'projection.enabled'='true', 
      'projection.hour.format'='yyyy/MM/dd/HH', 
      'projection.hour.interval'='1', 
      'projection.hour.interval.unit'='HOURS', 
      'projection.hour.range'='2024/01/01/00,NOW', 
      'projection.hour.type'='date', 
      'projection.site.type'='enum', 
      'projection.site.values'='shop,blog', 
      'storage.location.template'='s3://logs/visits/${site}/${hour}', 
      'transient_lastDdlTime'='1700000000')
"#};

#[test]
fn what_is_imported_builds_into_the_same_table() {
    let source = Project::empty().run_with_input("import", VISITS).succeeds().stdout;
    let project = Project::new(&source);
    project.run("fmt --check").succeeds();
    project.run("check --deny-warnings").succeeds();
    project.run("build").succeeds();
    let ddl = project.read("build/ddl/visits.sql");
    insta::assert_snapshot!(format!("{source}\n{ddl}"));

    let again = project.run("import build/ddl/visits.sql").succeeds().stdout;
    Project::new(again).run("check").succeeds();
}

#[test]
fn a_column_keeps_an_awkward_name_in_computed_columns_and_views() {
    let source = Project::empty().run_with_input("import -", VISITS).succeeds().stdout;
    let computed = "column: from_search { sql: ${cs(referer)} LIKE '%?q=%' ;; }\n  column: seen_ms";
    let view = r#"view: v { derived_table: { sql: SELECT from_search, "CS(Referer)" AS page FROM visits ;; } }"#;
    let project = Project::new(source.replace("column: seen_ms", computed) + view);
    project.run("build").succeeds();
    assert!(project.read("build/ddl/v.sql").contains(r#""cs(referer)" LIKE"#));
}

#[test]
fn the_sound_tables_are_printed_although_another_fails() {
    let project = Project::empty().file("a.sql", "CREATE EXTERNAL TABLE a (").file("b.sql", VISITS);
    let outcome =
        project.run("import a.sql b.sql").exits(1).says("a.sql:1:").says("Imported 1 table");
    assert!(outcome.stdout.contains("# CREATE EXTERNAL TABLE a (\n\nsource: visits {"));
    Project::new(outcome.stdout).run("check").succeeds();
}

#[test]
fn input_that_holds_no_table_is_refused() {
    let project = Project::empty().file("latin.sql", b"-- caf\xe9");
    project
        .run_with_input("import", "-- nothing")
        .exits(1)
        .says("found no statement that creates a table");
    project.run("import latin.sql").exits(1).says("not-utf8");
    project.run("import missing.sql").exits(2).says("does not exist");
    project.run("import .").exits(2).says("is a folder");
}
