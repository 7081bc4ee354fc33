//! What an editor asks about one project, in bytes and spans. Knows nothing of the protocol.
//!
//! Names are resolved on the syntax trees, which survive errors that the model does not. Types and
//! reach come from the analysis, as far as it got.

mod complete;
mod fields;
mod hover;
mod index;
mod occurrence;
mod outline;
mod place;
mod sql;

use std::collections::BTreeSet;
use std::mem;

use rayon::prelude::*;

pub use complete::{Completion, Completions};
pub use outline::{Heading, ItemKind};

use crate::analysis::Analysis;
use crate::diagnostic::{self, Diagnostic, FileId, Files, Span};
use crate::{input, model, syntax};
use index::Index;

/// A project that is being edited. It checks again only what an edit may have changed.
pub struct EditedProject {
    files: Files,
    trees: Vec<syntax::File>,
    /// Those of reading and parsing each file.
    syntax_problems: Vec<Vec<Diagnostic>>,
    edited: BTreeSet<FileId>,
    has_stale_data: bool,
    /// Absent before the first check, and after one that panicked.
    analysis: Option<Analysis>,
    problems: Vec<Diagnostic>,
}

impl EditedProject {
    /// `unreadable` has the problem of each file whose text is only a stand-in.
    pub fn new(files: Files, unreadable: Vec<Diagnostic>) -> Self {
        let mut syntax_problems = vec![Vec::new(); files.ids().len()];
        for problem in unreadable {
            if let Some(span) = problem.span() {
                syntax_problems[span.file.0 as usize].push(problem);
            }
        }
        Self {
            trees: files.ids().map(|id| syntax::parse(id, "", &mut Vec::new())).collect(),
            edited: files.ids().collect(),
            has_stale_data: false,
            files,
            syntax_problems,
            analysis: None,
            problems: Vec::new(),
        }
    }

    pub fn edit(&mut self, file: FileId, text: &str) {
        self.files.replace(file, text);
        self.syntax_problems[file.0 as usize].clear();
        self.edited.insert(file);
    }

    /// Has the next check read the project's CSV files again, if it has any.
    pub fn reload_data(&mut self) {
        self.has_stale_data = self.files.data_names().next().is_some();
    }

    /// Brings the problems, and the answers to every question, up to date with the edits.
    pub fn check(&mut self) {
        if self.edited.is_empty() && !mem::take(&mut self.has_stale_data) {
            return;
        }
        let earlier = self.analysis.take();
        self.problems.clear();
        self.parse_edited();
        let mut problems = self.syntax_problems.concat();
        input::add_data(&mut self.files, &self.trees);
        let project = model::resolve(&self.trees, &self.files, &Default::default(), &mut problems);
        self.analysis = Some(Analysis::new(project, earlier, &mut problems));
        diagnostic::arrange(&mut problems);
        self.problems = problems;
    }

    fn parse_edited(&mut self) {
        let parsed = mem::take(&mut self.edited).into_par_iter().map(|id| {
            let mut found = Vec::new();
            (syntax::parse(id, self.files.text(id), &mut found), found)
        });
        for (tree, found) in parsed.collect::<Vec<_>>() {
            let at = tree.id.0 as usize;
            self.syntax_problems[at].extend(found);
            self.trees[at] = tree;
        }
    }

    pub fn files(&self) -> &Files {
        &self.files
    }

    pub fn analysis(&self) -> Option<&Analysis> {
        self.analysis.as_ref()
    }

    /// What `pipec check` would report.
    pub fn problems(&self) -> &[Diagnostic] {
        &self.problems
    }

    pub fn complete(&self, file: FileId, offset: usize) -> Option<Completions> {
        complete::complete(self, file, offset)
    }

    /// Markdown about what stands at `offset`, and its span.
    pub fn hover(&self, file: FileId, offset: usize) -> Option<(Span, String)> {
        let index = self.index(None)?;
        let found = index.occurrence_at(file, offset)?;
        Some((found.span, index.describe(&found)?))
    }

    pub fn definition(&self, file: FileId, offset: usize) -> Option<Span> {
        Some(self.index(None)?.occurrence_at(file, offset)?.symbol?.declared_at)
    }

    pub fn references(&self, file: FileId, offset: usize, with_declaration: bool) -> Vec<Span> {
        let found = self.index(None).and_then(|index| {
            let symbol = index.occurrence_at(file, offset)?.symbol?;
            Some(index.references(&symbol, with_declaration))
        });
        found.unwrap_or_default()
    }

    pub fn outline(&self, file: FileId) -> Vec<Heading> {
        outline::headings(&self.trees[file.0 as usize].entries)
    }

    /// With `mended` in place of the tree of its file.
    fn index<'a>(&'a self, mended: Option<&'a syntax::File>) -> Option<Index<'a>> {
        let trees = self.trees.iter().map(|it| mended.filter(|new| new.id == it.id).unwrap_or(it));
        Some(Index::new(&self.files, trees.collect(), self.analysis.as_ref()?))
    }
}
