//! Tests of resolution, from the text of a project.

mod sources;
mod sql;
mod views;

use super::{DerivedTable, Overrides, Project, ViewBody};
use crate::diagnostic::{Diagnostic, FileId, Files};
use crate::syntax;

const PROJECT: &str = "\nproject: p { location: \"s3://lake\" }";

fn resolve(text: &str, overrides: &[(&str, &str)]) -> (Project, Vec<Diagnostic>) {
    let text = if text.contains("project:") { text.to_owned() } else { format!("{text}{PROJECT}") };
    let overrides: Vec<_> =
        overrides.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    let mut problems = Vec::new();
    let file = syntax::parse(FileId(0), &text, &mut problems);
    let overrides = Overrides { constants: overrides, user: None };
    (super::resolve(&[file], &Files::default(), &overrides, &mut problems), problems)
}

#[track_caller]
fn sound(text: &str) -> Project {
    let (project, problems) = resolve(text, &[]);
    assert_eq!(problems, []);
    project
}

/// `marked` has `«` and `»` around the place of its one problem.
#[track_caller]
fn assert_problem(marked: &str, code: &str) {
    let mut text = marked.replace(['«', '»'], "");
    let (_, problems) = resolve(&text, &[]);
    let [problem] = problems.as_slice() else { panic!("{marked}\n{problems:#?}") };
    let span = problem.span().unwrap().range();
    text.insert(span.end, '»');
    text.insert(span.start, '«');
    assert_eq!((text.as_str(), problem.code.name), (marked, code), "{}", problem.message);
}

#[track_caller]
fn first_table(project: &Project) -> &DerivedTable {
    let ViewBody::Derived(table) = &project.views[0].body else { panic!() };
    table
}
