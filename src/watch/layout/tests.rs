use super::*;
use crate::checked::Checked;
use crate::testing::{compile, instant};
use crate::time::Grain;

const DAILY: &str = r#"partition: dt { type: date  start: "2024-01-01" }"#;

fn project(keys: &str) -> Checked {
    compile(&format!(
        "project: p {{ database: d }} source: s {{ column: n {{ type: bigint }} {keys} }}"
    ))
}

fn layout(project: &Checked) -> FileLayout<'_> {
    FileLayout::declared(&project.sources[0], instant("2024-03-01T12:00")).unwrap()
}

fn folder_at(keys: &str, directory: &str) -> Option<String> {
    layout(&project(keys)).folder_at(&format!("s3://b/{directory}")).map(|it| it.to_string())
}

fn prefixes(keys: &str) -> Vec<String> {
    let day = Grain::Day.period(instant("2024-01-05").on_utc());
    let subfolders = |_: &str| Ok(vec!["region=eu".into(), "region=us".into(), "tmp".into()]);
    layout(&project(keys)).prefixes_of(&day.into(), subfolders).unwrap()
}

#[test]
fn only_what_athena_reads_has_a_folder() {
    let keys = format!(
        r#"location: "s3://b/" partition: region {{ type: enum  values: [eu, us] }} {DAILY}"#
    );
    let cases = [
        ("region=eu/dt=2024-01-05/", Some("2024-01-05")),
        ("region=us/dt=2024-03-01/run-7/", Some("2024-03-01")),
        ("region=eu/dt=2024-01-05/_temporary/0/", None),
        ("region=asia/dt=2024-01-05/", None),
        ("region=eu/dt=2023-12-31/", None),
        ("region=eu/dt=2024-03-02/", None),
        ("region=eu/dt=2024-02-31/", None),
        ("region=eu/", None),
    ];
    for (directory, expected) in cases {
        assert_eq!(folder_at(&keys, directory).as_deref(), expected, "{directory}");
    }
}

#[test]
fn registered_folders_may_be_escaped_or_spell_no_time() {
    let keys = r#"location: "s3://b/"  projection: no
        partition: at { type: date  format: "yyyy/MM/dd HH:mm" }"#;
    let escaped = "at=2024%2F01%2F05 09%3A30/";
    assert_eq!(folder_at(keys, escaped).as_deref(), Some("2024-01-05 09:00"));
    assert_eq!(folder_at(keys, "at=latest/"), Some(UNDATED.to_string()));
    assert_eq!(prefixes(keys), ["s3://b/at=2024"]);
}

#[test]
fn a_day_is_found_by_the_longest_prefixes_that_hold_it() {
    let hourly = r#"location: "s3://b/logs/${at}/"
        partition: at { type: date  format: "yyyy/MM/dd/HH"  start: "2024-01-01" }"#;
    assert_eq!(prefixes(hourly), ["s3://b/logs/2024/01/05/"]);
    let region = "partition: region { type: injected }";
    assert_eq!(
        prefixes(&format!(r#"location: "s3://b/" {DAILY} {region}"#)),
        ["s3://b/dt=2024-01-05"]
    );
    assert_eq!(
        prefixes(&format!(r#"location: "s3://b/" {region} {DAILY}"#)),
        ["s3://b/region=eu/dt=2024-01-05", "s3://b/region=us/dt=2024-01-05"]
    );
}
