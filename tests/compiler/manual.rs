//! The manual's examples work, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::support::{Project, repository};

fn entries(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(repository().join(folder)).unwrap().map(|entry| entry.unwrap().path())
}

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs = entries("docs").chain(entries("docs/internals"));
    let pages = docs.filter(|path| path.extension().is_some_and(|it| it == "md"));
    let examples = entries("examples").map(|folder| folder.join("README.md"));
    pages.chain(examples).chain([repository().join("README.md")]).map(|path| {
        let text = fs::read_to_string(&path).unwrap();
        (path, text)
    })
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fenced = page.split("```").skip(1).step_by(2);
    fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).collect()
}

fn project_of(page: &str) -> Project {
    Project::new(blocks(page, "pipe").join("\n"))
}

fn page(path: &str) -> String {
    fs::read_to_string(repository().join(path)).unwrap()
}

/// The text without its layout.
fn words(text: &str) -> String {
    text.split_whitespace().join(" ")
}

/// Whether a heading of the page gives this anchor, by GitHub's rule.
fn has_anchor(path: &Path, anchor: &str) -> bool {
    let text = fs::read_to_string(path).unwrap();
    let lines = text.split("```").step_by(2).flat_map(str::lines);
    lines.filter(|line| line.starts_with('#')).any(|heading| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "") == anchor
    })
}

#[test]
fn the_blocks_of_each_page_make_a_project_with_no_problem() {
    for (path, text) in pages().filter(|(_, text)| !blocks(text, "pipe").is_empty()) {
        let outcome = project_of(&text).run("build --at 2026-03-10T12:00");
        assert!(
            outcome.status == 0 && !outcome.stderr.contains("warning"),
            "{}\n{}",
            path.display(),
            outcome.stderr
        );
    }
}

#[test]
fn a_page_shows_the_sql_that_its_example_becomes() {
    for (path, cutoff, view) in [
        ("README.md", "2026-03-10T12:00", "daily_sales"),
        ("docs/logs.md", "2026-01-01T00:30", "daily_calls"),
    ] {
        let text = page(path);
        let project = project_of(&text);
        project.run(&format!("build --at {cutoff}")).succeeds();
        let script = project.read(&format!("build/incremental/{view}.sql"));
        assert!(words(&script).contains(&words(blocks(&text, "sql")[0])), "{path}\n{script}");
    }
}

#[test]
fn the_tutorial_tells_the_truth() {
    let tutorial = page("docs/tutorial.md");
    let project = project_of(&tutorial);
    let plan = project.run("plan --at 2026-02-03T12:00 --select daily_sales").succeeds();
    assert_eq!(words(&plan.stdout), words(blocks(&tutorial, "text")[0]));
    let backfill = "plan --at 2026-03-01 --from 2026-02-10 --to 2026-02-11 --select daily_sales+";
    project.run(backfill).says("2026-02-10 … 2026-02-16");
    let frame = "ORDER BY day RANGE BETWEEN INTERVAL '6' DAY PRECEDING AND CURRENT ROW";
    assert_eq!(project_of(&tutorial.replace(frame, "")).codes(), ["stale-history"]);
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for (path, text) in pages() {
        let prose =
            text.split("```").step_by(2).flat_map(|prose| prose.split('`').step_by(2)).join("");
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.contains("://")) {
            let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_found = file.exists() && (anchor.is_empty() || has_anchor(&file, anchor));
            if !is_found {
                broken.push(format!("{}: {target}", path.display()));
            }
        }
    }
    assert_eq!(broken, Vec::<String>::new());
}
