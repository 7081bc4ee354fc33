//! The benchmarks' project as dbt takes it: the same SQL, with Jinja wherever it names a table.

use std::path::Path;
use std::{fs, io};

use regex_lite::{Captures, Regex};

use super::project;

const PROJECT: &str = "\
name: bench
profile: bench
vars: { today: '2026-01-15' }
";

/// dbt 2 has no adapter for Athena. No query runs, so the database is only a name.
const PROFILES: &str = "\
bench:
  target: local
  outputs:
    local:
      type: duckdb
      path: ':memory:'
      schema: bench
      settings: { autoinstall_known_extensions: false }
";

const CONFIG: &str =
    "{{ config(materialized='incremental', incremental_strategy='insert_overwrite') }}";

/// The days that a run rewrites, which pipec derives. `is_incremental()` would ask the database.
const RECENT: &str =
    "BETWEEN DATE '{{ var('today') }}' - INTERVAL '3' DAY AND DATE '{{ var('today') }}'";

/// Writes `models/sources.yml`, `models/d000/d000_clean.sql` and so on.
pub fn write(folder: &Path, models: usize) -> io::Result<()> {
    fs::write(folder.join("dbt_project.yml"), PROJECT)?;
    fs::write(folder.join("profiles.yml"), PROFILES)?;
    let mut sources = String::from("version: 2\nsources:\n- name: raw\n  tables:\n");
    for domain in project::domains(models) {
        let folder = folder.join("models").join(&domain);
        fs::create_dir_all(&folder)?;
        for (name, block) in project::blocks() {
            match block.split_once("sql:\n").and_then(|(_, rest)| rest.split_once(" ;;")) {
                Some((sql, _)) => {
                    fs::write(folder.join(format!("{domain}_{name}.sql")), model(&domain, sql))?;
                }
                None => sources += &source(&format!("{domain}_{name}"), block),
            }
        }
    }
    fs::write(folder.join("models/sources.yml"), sources)
}

fn model(domain: &str, sql: &str) -> String {
    let recent_rows = |table: &Captures| {
        let (call, day) = match &table[1] {
            "events" => (format!("source('raw', '{domain}_events')"), "CAST(dt AS date)"),
            view => (format!("ref('{domain}_{view}')"), "day"),
        };
        format!("(SELECT * FROM {{{{ {call} }}}} WHERE {day} {RECENT})")
    };
    let sql = textwrap::dedent(sql);
    format!("{CONFIG}\n\n{}\n", pattern(r"DOMAIN_(\w+)").replace_all(&sql, recent_rows))
}

fn source(name: &str, block: &str) -> String {
    let columns = pattern(r"(\w+) \{ type: (\w+)");
    let column = |it: Captures| format!("    - {{ name: {}, data_type: {} }}\n", &it[1], &it[2]);
    let columns: String = columns.captures_iter(block).map(column).collect();
    format!("  - name: {name}\n    columns:\n{columns}")
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is sound")
}
