//! Views, and the project and datagroups that they depend on.

use jiff::civil::{Weekday, time};

use super::{assert_problem, first_table, resolve, sound};
use crate::model::{ScheduleDay, StorageKind, Trigger};

fn view(keys: &str) -> String {
    format!("view: v {{ derived_table: {{ sql: SELECT 1 ;;  {keys} }} }}\n")
}

#[test]
fn a_view_is_stored_once_it_has_a_trigger_or_a_key() {
    assert_eq!(first_table(&sound(&view(""))).storage, None);

    let project = sound(&view("increment_key: \"Day\"  storage: iceberg  compression: zstd"));
    let table = first_table(&project);
    let storage = table.storage.as_ref().unwrap();
    assert_eq!((storage.kind, storage.location.as_str()), (StorageKind::Iceberg, "s3://lake/p/v/"));
    assert_eq!(storage.compression.as_deref(), Some("ZSTD"));
    assert_eq!(table.increment.as_ref().unwrap().key.value, "day");

    let weekly = "datagroup: g { interval_trigger: \"1 week\"  at: \"6:30\"  on: Sunday }";
    let project = sound(&(view("datagroup_trigger: g") + weekly));
    let Some(Trigger::Interval(schedule)) = &first_table(&project).trigger else { panic!() };
    assert_eq!(schedule.at, Some(time(6, 30, 0, 0)));
    assert_eq!(schedule.on, Some(ScheduleDay::Weekday(Weekday::Sunday)));
}

#[test]
fn only_a_stored_view_needs_the_project_block() {
    let project = sound(&(view("") + "# No project: here."));
    assert_eq!(project.settings.database, "default");
    let stored = view("increment_key: d");
    assert_problem(
        &(stored.replace("view: v", "view: «v»") + "# No project: here."),
        "missing-key",
    );
    assert_problem(&(stored + "project: p { «locaton»: \"s3://b/\" }"), "unknown-key");
}

#[test]
fn each_mistake_in_a_derived_table_gets_one_message() {
    for (keys, code) in [
        ("«increment_ky»: d  increment_offset: 1  storage: hive", "unknown-key"),
        ("«sql»: SELECT 2 ;;", "duplicate-key"),
        ("«persist_for»: \"1 hour\"  format: orc", "unsupported-key"),
        ("«sortkeys»: [a]", "no-effect"),
        ("«increment_offset»: 1", "conflicting-keys"),
        ("«storage»: hive", "conflicting-keys"),
        ("datagroup_trigger: «g»", "unknown-name"),
        ("interval_trigger: «\"0 days\"»", "invalid-value"),
        ("interval_trigger: \"1 hour\"  «at»: \"00:30\"", "conflicting-keys"),
        ("interval_trigger: \"1 month\"  on: «31»", "invalid-value"),
        ("interval_trigger: \"1 hour\"  «sql_trigger_value»: SELECT 1 ;;", "conflicting-keys"),
        ("«partition»: r { values: [a] }", "conflicting-keys"),
        ("allow: [«\"no-efect\"»]", "unknown-name"),
        ("allow: [«\"syntax-error\"»]", "invalid-value"),
        ("lookup: «t»", "invalid-value"),
    ] {
        assert_problem(&view(keys), code);
    }
    sound(&view("sortkeys: [a]  allow: [no-effect]"));
}

#[test]
fn storage_is_one_that_athena_can_write() {
    let keyed = |keys: &str| view(&format!("increment_key: d  {keys}"));
    for (keys, code) in [
        ("increment_offset: «-1»", "invalid-value"),
        ("start: «yesterday»", "invalid-value"),
        ("storage: iceberg  format: «json»", "conflicting-keys"),
        ("format: orc  compression: «gzip»", "conflicting-keys"),
        ("«file_count»: 2", "conflicting-keys"),
        ("partition: «d» { values: [a] }", "conflicting-keys"),
        ("partition: «r» { max_values: 3 }", "missing-key"),
        ("partition: r { values: [a, «a»] }", "duplicate-name"),
        ("partition: r { values: [«\"東京\"»] }", "invalid-partition"),
        ("partition: r { values: [«\"\"»] }", "invalid-partition"),
        (
            "partition: r { values: [a, b] }  aggregation: multiple_files  file_count: «51»",
            "too-many-partitions",
        ),
        ("storage: iceberg  partition: «r» { max_values: 101 }", "too-many-partitions"),
    ] {
        assert_problem(&keyed(keys), code);
    }
    sound(&keyed("partition: r { values: [a, b] }  aggregation: multiple_files  file_count: 50"));
    sound(&keyed("storage: iceberg  partition: r { values: [\"東京\"] }"));
}

#[test]
fn tables_have_one_namespace_here_and_in_athena() {
    let source = |name: &str, table: &str| {
        format!("source: {name} {{ sql_table_name: {table} ;;  column: c {{ type: int }} }}\n")
    };
    assert_problem(&(view("") + &source("«V»", "raw.t")), "duplicate-name");
    assert_problem(&(view("") + &source("s", "«p.v»")), "duplicate-name");
    assert_problem(&(source("s", "raw.t") + &source("u", "«RAW.T»")), "duplicate-name");
    for name in ["../v", "_v", "売上"] {
        assert_problem(&view("").replace("view: v", &format!("view: «{name}»")), "invalid-name");
    }
}

#[test]
fn a_syntax_error_hides_no_other_block_and_causes_no_other_problem() {
    let text = "view: a { derived_table: { increment_offset: 1  sql: SELECT 1 } }\n".to_owned()
        + &view("storage: delta  increment_key: d");
    let (project, problems) = resolve(&text, &[]);
    let codes: Vec<_> = problems.iter().map(|problem| problem.code.name).collect();
    assert_eq!(codes, ["unterminated-sql", "invalid-value"]);
    assert_eq!(project.broken, ["a", "p.a", "v", "p.v"]);
}

#[test]
fn what_a_syntax_error_distorts_is_not_reported() {
    assert_problem(
        "project: p {\n  database: «\"»a\n  location: \"s3://b/\"\n}",
        "unclosed-delimiter",
    );
    assert_problem(
        "view: v {\n  derived_table: «{»\n    sql: x ;;\n  label: v\n}",
        "unclosed-delimiter",
    );
}

#[test]
fn a_view_whose_first_line_is_wrong_is_still_known_to_its_readers() {
    for text in ["veiw: v {}", "view: v\u{3000}{}"] {
        let (project, problems) = resolve(text, &[]);
        assert_eq!((problems.len(), project.broken[0].as_str()), (1, "v"));
    }
}

#[test]
fn a_batch_size_is_a_positive_count_of_periods() {
    let view = |keys: &str| format!("view: v {{ derived_table: {{ sql: x ;; {keys} }} }}");
    let project = sound(&view("increment_key: d  batch_size: 7"));
    assert_eq!(first_table(&project).increment.as_ref().unwrap().batch_size, Some(7));
    assert_problem(&view("increment_key: d  batch_size: «0»"), "invalid-value");
    assert_problem(&view("interval_trigger: \"1 day\"  «batch_size»: 7"), "conflicting-keys");
}
