//! What holds for any text at all. Each property panics if it does not.

use std::io;
use std::path::Path;

use itertools::Itertools;
use pipec::checked::TestKind;
use pipec::compile::compile;
use pipec::diagnostic::{self, Diagnostic, FileId, Files, Format};
use pipec::plan::{self, Question, RunRequest, Selection, UnitQuestion};
use pipec::time::{Clock, Instant};
use pipec::{emit, import, sql, syntax};
use serde_json::{from_value, json};

pub type Property = fn(&str);

pub const ALL: [(&str, Property); 7] = [
    ("parser", parser),
    ("formatter", formatter),
    ("importer", importer),
    ("checker", checker),
    ("csv", csv),
    ("functions", functions),
    ("dbt", dbt),
];

/// A file parses, or has a problem that can be drawn.
fn parser(text: &str) {
    let ((files, id), mut problems) = (file(text), Vec::new());
    syntax::parse(id, files.text(id), &mut problems);
    draw(&files, &problems);
}

/// A file is formatted at once for good, or has a problem.
fn formatter(text: &str) {
    let ((files, id), mut problems) = (file(text), Vec::new());
    let formatted = syntax::format(id, files.text(id), &mut problems);
    assert_eq!(formatted.is_some(), problems.is_empty());
    if let Some(formatted) = formatted {
        assert_eq!(syntax::format(id, &formatted, &mut problems), Some(formatted));
    }
}

/// Whatever the DDL, what is imported has no error.
fn importer(text: &str) {
    let (ddl, _) = file(text);
    let imported = import::import(&ddl, pipec::time::Moment::EPOCH);
    draw(&ddl, &imported.problems);
    let (mut files, _) = file(&imported.text);
    files.add("project.pipe", r#"project: fuzz { location: "s3://fuzz-lake/" }"#);
    let problems = compile(&files, &[]).problems;
    assert_eq!(problems.iter().find(|it| it.is_error()), None, "{}", imported.text);
}

/// A project is checked, and if it is sound, planned and written.
fn checker(text: &str) {
    check_and_write(&file(text).0);
}

const CSV_PROJECT: &str = r#"
project: fuzz { location: "s3://fuzz-lake/" }
seed: cells {
  file: "cells.csv"
  column: text { type: string }  column: n { type: int }  column: price { type: "decimal(6,2)" }
  column: x { type: double }  column: is { type: boolean }  column: day { type: date }
  column: at { type: timestamp }  column: list { type: "array<int>" }
}
unit_test: in_a_file { view: cells  expect: { file: "cells.csv" } }
"#;

/// Any text is a seed's rows and a test's, or has a problem in its own cells. None becomes code.
fn csv(text: &str) {
    let quoted = text.replace('\\', "\\\\").replace('"', "\\\"");
    let inline = format!("unit_test: inline {{ view: cells  expect: {{ csv: \"{quoted}\" }} }}");
    let (mut files, _) = file(CSV_PROJECT);
    files.add("inline", inline);
    files.add_data("cells.csv", Ok(text.into()));
    let is_about_sql = |it: &&Diagnostic| {
        it.code.name.contains("sql") && it.span().is_some_and(|it| it.file != FileId(1))
    };
    assert_eq!(check_and_write(&files).iter().find(is_about_sql), None);
}

/// The lines are the bodies of two functions, and then a query's columns that may call them.
fn functions(text: &str) {
    let mut parts = text.splitn(3, '\n');
    let [f, g, columns] = [(); 3].map(|()| parts.next().unwrap_or("1"));
    checker(&format!(
        r#"project: fuzz {{ location: "s3://fuzz-lake/" }}
        source: t {{ column: n {{ type: bigint }}  column: at {{ type: timestamp }}  tracks: at }}
        function: f {{ parameter: n {{ type: bigint }}  sql: {f} ;; }}
        function: g {{ parameter: at {{ type: timestamp }}  parameter: day {{ type: bigint }}  sql: {g} ;; }}
        view: v {{ derived_table: {{ increment_key: day  start: "2026-02-01"  sql: SELECT {columns} FROM t ;; }} }}"#
    ));
}

/// The paragraphs are a model's config, its Jinja and its compiled SQL. What is imported has no error.
fn dbt(text: &str) {
    let mut parts = text.splitn(3, "\n\n");
    let [config, raw, compiled] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let config = serde_json::from_str::<serde_json::Map<_, _>>(config).unwrap_or_default();
    let node = |kind, name| {
        let relation = format!("shop.{name}");
        json!({"resource_type": kind, "name": name, "schema": "shop", "alias": name, "relation_name": relation})
    };
    let (mut model, mut source) = (node("model", "m"), node("source", "t"));
    (model["config"], model["raw_code"], model["compiled_code"]) =
        (config.into(), raw.into(), compiled.into());
    (model["depends_on"], source["source_name"]) = (json!({"nodes": ["source.t"]}), "raw".into());
    let manifest =
        json!({"metadata": {}, "nodes": {"model.m": model}, "sources": {"source.t": source}});
    let column = |index, name, ty| json!({"index": index, "name": name, "type": ty});
    let built = json!({"metadata": {"type": "table"}, "columns": {"n": column(0, "n", "bigint"), "at": column(1, "at", "timestamp")}});
    let catalog = json!({"nodes": {"model.m": built}, "sources": {"source.t": built}});
    let (manifest, catalog) = (from_value(manifest).unwrap(), from_value(catalog).unwrap());
    let folder = Path::new("");
    let input =
        import::dbt::Input { manifest, catalog, was_full_refresh: false, folder, select: &[] };
    let (location, start) = (Some("s3://fuzz-lake/"), Some("2026-02-01"));
    let output =
        import::dbt::Output { folder, files: Files::default(), location, workgroup: None, start };
    let Ok(imported) = import::dbt::import(&input, output) else { panic!("nothing was imported") };
    draw(&imported.models, &imported.problems);
    let mut files = Files::default();
    for (path, text) in imported.files {
        files.add(path, text);
    }
    assert_eq!(compile(&files, &[]).problems.iter().find(|it| it.is_error()), None);
}

fn check_and_write(files: &Files) -> Vec<Diagnostic> {
    let compilation = compile(files, &[]);
    let (project, mut problems) = (&compilation.checked, compilation.problems);
    if !problems.iter().any(Diagnostic::is_error) {
        let cutoff = Instant::parse("2026-02-03T12:00", &Clock::utc()).unwrap();
        let selection = Selection::all(project);
        let request = RunRequest { cutoff, last_run: None, backfill: None, selection };
        for plan in plan::increments(project, &request, &mut problems) {
            let script = emit::WriteScript::new(project, &plan, "fuzz");
            problems.extend(script.parts().find_map(Result::err));
        }
        problems.extend(emit::ddl_scripts(project).err());
        for index in project.tests.iter().positions(|it| matches!(it.kind, TestKind::Unit(_))) {
            sql::for_trino(
                &emit::ask(project, Question::UnitTest(index, UnitQuestion::Expectation)).sql,
            );
        }
    }
    draw(files, &problems);
    problems
}

fn file(text: &str) -> (Files, FileId) {
    let mut files = Files::default();
    let id = files.add("main", text);
    (files, id)
}

fn draw(files: &Files, problems: &[Diagnostic]) {
    for format in [Format::Human { color: false }, Format::Short, Format::Json] {
        diagnostic::render(&mut io::sink(), files, problems, format).unwrap();
    }
}
