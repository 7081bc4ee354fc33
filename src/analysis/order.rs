//! Puts views in dependency order, and reports circles.

use itertools::Itertools;

use super::tables::CheckedTables;
use super::testing::audit;
use crate::diagnostic::catalog::analysis::CYCLIC_VIEW;
use crate::diagnostic::{Diagnostic, Spanned};
use crate::lookml;
use crate::model::{DeclaredView, Project, ViewBody, ViewQuery};
use crate::sql;

/// A longer circle is shown only in part.
const MAX_SHOWN: usize = 8;

/// The tables that a view names, each in its dotted parts.
#[derive(Clone, Default)]
pub struct Names {
    pub in_query: Vec<Spanned<Vec<String>>>,
    pub in_audits: Vec<Spanned<Vec<String>>>,
}

pub fn names(project: &Project, view: &DeclaredView) -> Names {
    let ViewBody::Derived(derived) = &view.body else { return Names::default() };
    let in_query = match &derived.query {
        ViewQuery::Sql { text, .. } => sql::table_names(text),
        ViewQuery::Explore(query) => lookml::table_names(project, query),
    };
    // The audits of a plain view are checked after every view.
    let audits = derived.audits.iter().filter(|_| derived.storage.is_some());
    let in_audits = audits.flat_map(audit::table_names);
    Names { in_query, in_audits: in_audits.collect() }
}

/// Indexes of the project's views, in groups that read only earlier groups. A view on a circle, or
/// below one, is in none.
pub fn levels(
    tables: &CheckedTables,
    names: &[Names],
    problems: &mut Vec<Diagnostic>,
) -> Vec<Vec<usize>> {
    let project = &tables.project;
    let reads: Vec<_> =
        names.iter().enumerate().map(|(index, names)| upstreams(tables, index, names)).collect();
    let mut readers = vec![Vec::new(); reads.len()];
    for (reader, upstreams) in reads.iter().enumerate() {
        upstreams.iter().for_each(|upstream| readers[upstream.value].push(reader));
    }
    let mut waiting_for: Vec<usize> = reads.iter().map(Vec::len).collect();
    let mut ready: Vec<usize> = waiting_for.iter().positions(|&count| count == 0).collect();
    let mut levels = Vec::new();
    while !ready.is_empty() {
        let freed = ready.iter().flat_map(|&view| &readers[view]).copied().filter(|&reader| {
            waiting_for[reader] -= 1;
            waiting_for[reader] == 0
        });
        let next = freed.sorted().collect();
        levels.push(std::mem::replace(&mut ready, next));
    }
    problems.extend(circles(&reads, &waiting_for).iter().map(|circle| report(project, circle)));
    levels
}

fn upstreams(tables: &CheckedTables, index: usize, names: &Names) -> Vec<Spanned<usize>> {
    let resolve =
        |name: &Spanned<Vec<String>>| Some(Spanned::new(tables.view_named(name)?, name.span));
    let audited = names.in_audits.iter().filter_map(resolve).filter(|read| read.value != index);
    names.in_query.iter().filter_map(resolve).chain(audited).unique_by(|read| read.value).collect()
}

/// Each view that still waits reads another that does, so following those ends in a circle.
fn circles(reads: &[Vec<Spanned<usize>>], waiting_for: &[usize]) -> Vec<Vec<Spanned<usize>>> {
    let next = |view: usize| reads[view].iter().find(|read| waiting_for[read.value] > 0).copied();
    let mut walked_from = vec![None; reads.len()];
    let mut circles = Vec::new();
    for start in waiting_for.iter().positions(|&count| count > 0) {
        let mut view = start;
        while let (None, Some(read)) = (walked_from[view], next(view)) {
            walked_from[view] = Some(start);
            view = read.value;
        }
        if walked_from[view] == Some(start) {
            let onward = |read: &Spanned<usize>| next(read.value).filter(|_| read.value != view);
            circles.push(std::iter::successors(next(view), onward).collect());
        }
    }
    circles
}

fn report(project: &Project, circle: &[Spanned<usize>]) -> Diagnostic {
    let name = |read: &Spanned<usize>| &project.views[read.value].name.value;
    let own = circle.last().map(name).cloned().unwrap_or_default();
    let others = circle[..circle.len() - 1]
        .iter()
        .take(MAX_SHOWN)
        .map(|read| format!("`{}`", name(read)))
        .join(", ");
    let through = if others.is_empty() { others } else { format!(", through {others}") };
    let problem = Diagnostic::new(CYCLIC_VIEW, format!("`{own}` reads itself{through}"))
        .at(circle[0].span, format!("`{own}` reads `{}`", name(&circle[0])));
    let steps = circle.iter().tuple_windows().take(MAX_SHOWN);
    steps.fold(problem, |problem, (reader, read)| {
        problem.also(read.span, format!("`{}` reads `{}`", name(reader), name(read)))
    })
}
