//! The pipeline from text to a checked project, which every command shares.

use std::sync::Arc;

use rayon::prelude::*;

use crate::analysis;
use crate::checked::Checked;
use crate::diagnostic::{self, Diagnostic, Files};
use crate::model::{self, Overrides, Project};
use crate::{input, syntax, target};

/// The stack that a thread needs to compile input that is nested as deeply as the limits allow.
pub const STACK_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub struct Compilation {
    /// Without whatever has an error, and whatever reads that.
    pub checked: Checked,
    /// In the order of the files, each once.
    pub problems: Vec<Diagnostic>,
}

/// For production. `overrides` are the `--set NAME=VALUE` pairs.
pub fn compile(files: &Files, overrides: &[(String, String)]) -> Compilation {
    let mut problems = Vec::new();
    let overrides = Overrides { constants: overrides.to_vec(), user: None };
    let project = model::resolve(&parse(files, &mut problems), files, &overrides, &mut problems);
    Compilation::new(analysis::check(project, &mut problems), problems)
}

/// Also reads the data files that the project names, and adds them to `files`.
pub fn compile_on_disk(
    files: &mut Files,
    overrides: &Overrides,
    target: Option<&str>,
) -> Result<Compilation, UnknownTarget> {
    let mut problems = Vec::new();
    let trees = parse(files, &mut problems);
    input::add_data(files, &trees);
    let project = model::resolve(&trees, files, overrides, &mut problems);
    let Some(name) = target else {
        discard(trees);
        return Ok(Compilation::new(analysis::check(project, &mut problems), problems));
    };
    let targets = project.targets.clone();
    let production = analysis::check(project, &mut problems);
    if problems.iter().any(Diagnostic::is_error) {
        return Ok(Compilation::new(production, problems));
    }
    let Some(target) = targets.iter().find(|it| it.name.eq_ignore_ascii_case(name)) else {
        return Err(UnknownTarget { known: targets.into_iter().map(|it| it.name.value).collect() });
    };
    let project = if target.set.is_empty() {
        production.clone()
    } else {
        let constants = [&target.set[..], &overrides.constants].concat();
        let overrides = Overrides { constants, ..overrides.clone() };
        // Each target has been held against production, and this is not that.
        let project = Project {
            targets: Vec::new(),
            ..model::resolve(&trees, files, &overrides, &mut problems)
        };
        analysis::check(project, &mut problems)
    };
    problems.extend(target::overlap(target, &project, &production));
    Ok(Compilation::new(target::move_to(target.clone(), project, Arc::new(production)), problems))
}

#[derive(Debug)]
pub struct UnknownTarget {
    pub known: Vec<String>,
}

impl Compilation {
    fn new(checked: Checked, mut problems: Vec<Diagnostic>) -> Self {
        diagnostic::arrange(&mut problems);
        Compilation { checked, problems }
    }
}

/// Frees something large on another thread, so that what comes next need not wait for that.
pub fn discard(value: impl Send + 'static) {
    rayon::spawn(move || drop(value));
}

/// Parses each file, in parallel.
pub fn parse(files: &Files, problems: &mut Vec<Diagnostic>) -> Vec<syntax::File> {
    let ids: Vec<_> = files.ids().collect();
    let (trees, found): (Vec<_>, Vec<_>) = ids
        .into_par_iter()
        .map(|id| {
            let mut found = Vec::new();
            (syntax::parse(id, files.text(id), &mut found), found)
        })
        .unzip();
    problems.extend(found.into_iter().flatten());
    trees
}
