//! The code on a table's page: what its author wrote, its tests, and the script of one run.

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::checked::{Checked, Input};
use crate::diagnostic::{Files, Span};
use crate::emit::WriteScript;
use crate::lineage::Block;
use crate::model::Name;
use crate::model::fields::inherit;
use crate::model::reader::Context;
use crate::plan::{self, RunRequest, Selection, ViewPlan};
use crate::syntax::{self, Entry, sql_text};
use crate::time::Instant;

/// Names the staging tables in a script that is only read.
const RUN_ID: &str = "example";

#[derive(Clone, Serialize)]
pub struct Listing {
    title: &'static str,
    note: String,
    text: String,
}

#[derive(Serialize)]
pub struct Test {
    kind: &'static str,
    name: String,
    text: String,
}

pub struct Listings<'a> {
    files: &'a Files,
    folder: &'a Path,
    /// Every block that has a name, by the place of that.
    blocks: FxHashMap<Span, Written>,
    /// By the name of a stored view.
    runs: FxHashMap<&'a str, Listing>,
}

enum Written {
    /// The `sql` of its `derived_table`.
    Query(Span),
    Block(Entry),
}

impl<'a> Listings<'a> {
    pub fn new(project: &'a Checked, files: &'a Files, folder: &'a Path, cutoff: Instant) -> Self {
        // A checked query has its constants and functions expanded, so the files are read again.
        let mut blocks = FxHashMap::default();
        let trees = crate::compile::parse(files, &mut Vec::new());
        for entry in inherit(trees.iter().flat_map(|tree| &tree.entries), &Context::default()) {
            add_blocks(&entry, &mut blocks);
        }
        let selection = Selection::all(project);
        let request = RunRequest { cutoff, last_run: None, backfill: None, selection };
        let plans = plan::increments(project, &request, &mut Vec::new());
        let run = |plan: &ViewPlan| (project[plan.view].name.as_str(), of_run(project, plan));
        Listings { files, folder, blocks, runs: plans.par_iter().map(run).collect() }
    }

    pub fn code(&self, block: Block) -> Vec<Listing> {
        let written = self.blocks.get(&block.name().span).map(|written| match written {
            Written::Query(sql) => {
                Listing { title: "As written", note: self.place(*sql), text: self.text(*sql) }
            }
            Written::Block(entry) => Listing {
                title: "Definition",
                note: self.place(block.name().span),
                text: self.entry(entry),
            },
        });
        let run = match block {
            Block::View(view) if view.stored().is_some() => {
                let note = "No run can be planned at this time. `pipec plan` says why.";
                let refused = || Listing::of_run(note.into(), String::new());
                Some(self.runs.get(view.name.as_str()).map_or_else(refused, Listing::clone))
            }
            _ => None,
        };
        written.into_iter().chain(run).collect()
    }

    pub fn tests(&self, project: &Checked, input: Input) -> Vec<Test> {
        let stored = input.view().and_then(|view| project[view].stored());
        let of_batches = stored.into_iter().flat_map(|it| &it.audits).map(|it| ("audit", &it.name));
        let others = project.tests_of(input).iter().map(|it| (it.word(), it.name()));
        let test = |(kind, name): (&'static str, &Name)| Test {
            kind,
            name: name.value.clone(),
            text: match self.blocks.get(&name.span) {
                Some(Written::Block(entry)) => self.entry(entry),
                _ => String::new(),
            },
        };
        // A block gives an audit for each of its rules.
        of_batches.chain(others).dedup().map(test).collect()
    }

    fn place(&self, span: Span) -> String {
        let path = Path::new(self.files.name(span.file));
        let line = self.files.line_at(span.file, span.range().start) + 1;
        format!("`{}`, line {line}", path.strip_prefix(self.folder).unwrap_or(path).display())
    }

    /// As it is written, or key by key if a refinement or an `extends` has added to it.
    fn entry(&self, entry: &Entry) -> String {
        match entry.value.as_block().filter(|_| !is_in_one_place(entry)) {
            Some(block) => {
                let name =
                    block.name.as_ref().map(|name| format!("{} ", name.value)).unwrap_or_default();
                let inside = block
                    .entries
                    .iter()
                    .map(|it| textwrap::indent(&self.entry(it), "  "))
                    .join("\n");
                format!("{}: {name}{{\n{inside}\n}}", entry.key.value)
            }
            None if matches!(entry.value, syntax::Value::Raw(_)) => self.text(entry.span()) + " ;;",
            None => self.text(entry.span()),
        }
    }

    /// Without the indentation that its later lines share, up to that of its first.
    fn text(&self, span: Span) -> String {
        let file = self.files.text(span.file);
        let text = &file[span.range()];
        let first = self.files.line(span.file, self.files.line_at(span.file, span.range().start));
        let starts_line =
            file.get(first.start..span.range().start).is_some_and(|it| it.trim().is_empty());
        let layout = sql_text::layout(text);
        let own = layout.margin.filter(|_| starts_line).unwrap_or(0);
        let hang = own.saturating_sub(sql_text::width(&file[first]));
        let mut lines = layout.lines.into_iter().map(|line| {
            let indent = line.indent.map_or(0, |indent| indent + hang);
            format!("{:indent$}{}", "", &text[line.text])
        });
        lines.join("\n")
    }
}

fn add_blocks(entry: &Entry, blocks: &mut FxHashMap<Span, Written>) {
    let Some(block) = entry.value.as_block() else { return };
    if let Some(name) = &block.name {
        let table = value_of(block, "derived_table").and_then(syntax::Value::as_block);
        let query = table.and_then(|table| value_of(table, "sql")).map(syntax::Value::span);
        blocks
            .insert(name.span, query.map_or_else(|| Written::Block(entry.clone()), Written::Query));
    }
    let listed =
        block.entries.iter().filter(|it| matches!(it.key.as_str(), "audit" | "aggregate_table"));
    listed.for_each(|it| add_blocks(it, blocks));
}

fn is_in_one_place(entry: &Entry) -> bool {
    let Some(block) = entry.value.as_block() else { return true };
    let is_inside =
        |it: Span| it.file == block.span.file && block.span.range().contains(&it.range().start);
    block
        .entries
        .iter()
        .all(|it| is_inside(it.key.span) && is_inside(it.value.span()) && is_in_one_place(it))
}

fn value_of<'b>(block: &'b syntax::Block, key: &str) -> Option<&'b syntax::Value> {
    block.entries.iter().find(|entry| entry.key.value == key).map(|entry| &entry.value)
}

/// Only the first batch is shown, since each repeats the query.
fn of_run(project: &Checked, plan: &ViewPlan) -> Listing {
    let (shown, which) = match plan.batches.len() {
        // The header and the opening steps come before it.
        batches @ 2.. => (3, format!("The first of {batches} batches of a run")),
        _ => (usize::MAX, "A run".to_owned()),
    };
    let note = format!(
        "{which} at {}, as `pipec build` writes it",
        super::time_of_day(project, plan.cutoff)
    );
    match WriteScript::new(project, plan, RUN_ID).parts().take(shown).collect() {
        Ok(text) => Listing::of_run(note, text),
        Err(problem) => Listing::of_run(format!("No script: {}", problem.message), String::new()),
    }
}

impl Listing {
    fn of_run(note: String, text: String) -> Listing {
        Listing { title: "In a run", note, text }
    }
}
