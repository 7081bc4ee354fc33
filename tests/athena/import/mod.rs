//! A table that is imported and built reads the rows that its own statement reads.

#[cfg(feature = "aws")]
mod catalog;
#[cfg(feature = "aws")]
mod dbt;

use crate::harness::{Lake, rig, scripts, statements};
use crate::support::{Outcome, Project};

/// The binary, with the lake's database as its access key.
#[cfg_attr(not(feature = "aws"), allow(dead_code))]
fn pipec(lake: &Lake, project: &Project, arguments: &str) -> Outcome {
    let mut command = project.command();
    command.envs(rig::environment()).env("AWS_ACCESS_KEY_ID", &lake.database);
    Outcome::of(command.args(lake.expand(arguments).split_whitespace()))
}

/// `definition` is what follows a table's name. A view shows the source as pipec's queries read it.
#[track_caller]
fn assert_round_trip(definition: &str, files: &[(&str, &str)], columns: &str, expected: &[&str]) {
    let lake = Lake::new();
    for (key, body) in files {
        lake.put(key, body);
    }
    let statement = |name| lake.expand(&format!("CREATE EXTERNAL TABLE $DB.{name} {definition}"));
    let source = Project::empty().run_with_input("import", statement("copy")).succeeds().stdout;
    let view = format!("view: v {{ derived_table: {{ sql: SELECT {columns} FROM copy ;; }} }}");
    let project = lake.project(&(source + &view));
    project.run("build").succeeds();
    lake.run_scripts(&project, "ddl");

    lake.sql(&statement("original"));
    let ddl = scripts(&project, "ddl");
    if ddl.iter().flat_map(|script| statements(script)).any(|it| it.contains("MSCK")) {
        lake.sql("MSCK REPAIR TABLE original");
    }
    assert_eq!(lake.rows(&format!("SELECT {columns} FROM original")), expected);
    assert_eq!(lake.rows("SELECT * FROM v"), expected);
}

#[test]
#[ignore = "needs the rig"]
fn a_pattern_keeps_its_escapes_and_a_projection_its_range() {
    assert_round_trip(
        r#"(status int, request string) PARTITIONED BY (day string, minute string)
        ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.RegexSerDe'
        WITH SERDEPROPERTIES ('input.regex' = '(\\d+)\\s\"([^\"]*)\"')
        LOCATION '$S3/elsewhere/'
        TBLPROPERTIES (
          "projection.enabled" = "true", "storage.location.template" = "$S3/log/${day}/${minute}",
          "projection.day.type" = "date", "projection.day.format" = "yyyy/MM/dd",
          "projection.day.range" = "2024/02/28,2024/02/29",
          "projection.minute.type" = "integer", "projection.minute.range" = "0,59",
          "projection.minute.interval" = "30", "projection.minute.digits" = "2")"#,
        &[
            ("log/2024/02/27/00/a", "1 \"too early\"\n"),
            ("log/2024/02/28/00/a", "200 \"GET /\"\n"),
            ("log/2024/02/28/15/a", "2 \"between steps\"\n"),
            ("log/2024/02/29/30/a", "404 \"GET /x\"\n"),
            ("log/2024/03/01/00/a", "3 \"too late\"\n"),
        ],
        "status, request, day, minute",
        &["200,GET /,2024/02/28,00", "404,GET /x,2024/02/29,30"],
    );
}

#[test]
#[ignore = "needs the rig"]
fn delimited_text_keeps_its_separators_and_its_registered_partitions() {
    assert_round_trip(
        r"(name string, tags array<string>, n int) PARTITIONED BY (`date` date, `shard-id` int)
        ROW FORMAT DELIMITED FIELDS TERMINATED BY ' ' ESCAPED BY '\\'
          COLLECTION ITEMS TERMINATED BY '|' NULL DEFINED AS '-'
        LOCATION '$S3/flow' TBLPROPERTIES ('skip.header.line.count' = '2')",
        &[("flow/date=2024-01-02/shard-id=7/a", "#version\n#fields\nx\\ y a|b 1\n- c 2\n")],
        r#"name, cardinality(tags) AS tags, n, date, "shard-id" AS shard"#,
        &["NULL,1,2,2024-01-02,7", "x y,2,1,2024-01-02,7"],
    );
}

#[test]
#[ignore = "needs the rig"]
fn quoted_text_keeps_a_header_that_its_serde_was_told_of() {
    assert_round_trip(
        r"(a string, b string) ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.OpenCSVSerde'
        WITH SERDEPROPERTIES ('separatorChar' = ';', 'skip.header.line.count' = '1')
        LOCATION '$S3/csv/'",
        &[("csv/a", "a;b\n\"x;y\";z\n")],
        "a, b",
        &["x;y,z"],
    );
}

#[test]
#[ignore = "needs the rig"]
fn json_keeps_names_that_need_quotes() {
    assert_round_trip(
        "(`detail-type` string, `cs(Referer)` string, detail struct<`end`:int>)
        ROW FORMAT SERDE 'org.openx.data.jsonserde.JsonSerDe' LOCATION '$S3/json/'",
        &[("json/a", r#"{"detail-type": "x", "cs(Referer)": "y", "detail": {"end": 3}}"#)],
        r#""detail-type" AS kind, "cs(referer)" AS referer, detail."end" AS n"#,
        &["x,y,3"],
    );
}

#[test]
#[ignore = "needs the rig"]
fn a_year_takes_its_months_and_days_along() {
    assert_round_trip(
        "(n int) PARTITIONED BY (year string, month string, day int) LOCATION '$S3/in/'
        TBLPROPERTIES ('projection.enabled' = 'true', 'projection.year.type' = 'date',
          'projection.year.format' = 'yyyy', 'projection.year.range' = '2023,2024',
          'projection.year.interval' = '1', 'projection.year.interval.unit' = 'YEARS',
          'projection.month.type' = 'integer', 'projection.month.range' = '1,12',
          'projection.month.digits' = '2',
          'projection.day.type' = 'integer', 'projection.day.range' = '1,31')",
        &[("in/year=2023/month=01/day=2/a", "1\n"), ("in/year=2024/month=12/day=31/a", "2\n")],
        "n, year, month, day",
        &["1,2023,01,2", "2,2024,12,31"],
    );
}

#[test]
#[ignore = "needs the rig"]
fn a_step_longer_than_the_format_skips_the_same_folders() {
    let files =
        ["00-00", "00-03", "00-05", "01-00"].map(|time| format!("in/dt=2024-01-01-{time}/a"));
    let files = files.each_ref().map(|key| (key.as_str(), "1\n"));
    for (count, unit, expected) in
        [(1, "HOURS", &["00-00", "01-00"][..]), (5, "MINUTES", &["00-00", "00-05", "01-00"])]
    {
        let definition = format!(
            "(n int) PARTITIONED BY (dt string) LOCATION '$S3/in/'
            TBLPROPERTIES ('projection.enabled' = 'true', 'projection.dt.type' = 'date',
              'projection.dt.format' = 'yyyy-MM-dd-HH-mm',
              'projection.dt.range' = '2024-01-01-00-00,2024-01-01-01-00',
              'projection.dt.interval' = '{count}', 'projection.dt.interval.unit' = '{unit}')"
        );
        assert_round_trip(&definition, &files, "substr(dt, 12) AS minute", expected);
    }
}
