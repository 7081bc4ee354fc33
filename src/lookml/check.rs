//! Checks every field and explore, whether or not a query uses it.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::TypedCatalog;
use super::member::{Member, unknown_view};
use super::request::ExploreRequest;
use super::scope::{FieldScope, FieldUse, MemberField};
use crate::diagnostic::Diagnostic;
use crate::model::fields::{Explore, Field};
use crate::model::{Name, Project};

/// A place that is at fault already is not reported again under each alias of its view.
pub fn check_all(project: &Project, tables: &dyn TypedCatalog, problems: &mut Vec<Diagnostic>) {
    let explores = project.explores.by_name.values();
    let aliases: FxHashSet<&str> =
        explores.clone().flat_map(Explore::views).map(|joined| joined.alias.as_str()).collect();
    let sources = project.sources.iter().map(|source| (&source.name, &source.fields));
    let views = project.views.iter().map(|view| (&view.name, &view.fields));
    let mut found = Vec::new();
    for (name, _) in sources.chain(views).filter(|(_, fields)| !fields.by_name.is_empty()) {
        check_view(project, tables, name, &aliases, &mut found);
    }
    for explore in explores {
        check_explore(project, tables, explore, &mut found);
    }
    let fault = |problem: &Diagnostic| (problem.code.name, problem.span());
    let mut known: FxHashSet<_> = problems.iter().map(fault).collect();
    problems.extend(found.into_iter().filter(|problem| known.insert(fault(problem))));
}

/// The other views that a field names.
fn views_named(field: &Field) -> impl Iterator<Item = &Name> {
    field.references().filter_map(|reference| reference.view.as_ref())
}

/// A name that some explore uses as an alias is left to the explores. Any other must be a view's.
fn check_view(
    project: &Project,
    tables: &dyn TypedCatalog,
    name: &Name,
    aliases: &FxHashSet<&str>,
    problems: &mut Vec<Diagnostic>,
) {
    let Some(own) = Member::find(project, name, name) else { return };
    let mut members = vec![own];
    let mut seen = FxHashSet::from_iter([name.as_str()]);
    let others = own.fields.by_name.values().flat_map(views_named);
    for other in others.filter(|other| !aliases.contains(other.as_str()) && seen.insert(other)) {
        match Member::find(project, other, other) {
            Some(member) => members.push(member),
            None if project.broken.contains(other) || !project.explores.broken.is_empty() => {}
            None => problems.push(unknown_view(project, other)),
        }
    }
    let mut scope = FieldScope::new(project, tables, FieldUse::Check, members, problems);
    for field in own.fields.by_name.values() {
        scope.expand(MemberField { member: 0, field }, field.span());
    }
}

fn check_explore(
    project: &Project,
    tables: &dyn TypedCatalog,
    explore: &Explore,
    problems: &mut Vec<Diagnostic>,
) {
    let Some(members) = Member::all_of(project, explore, problems) else { return };
    let mut scope = FieldScope::new(project, tables, FieldUse::Check, members.clone(), problems);
    for (member, view) in members.iter().enumerate() {
        let fields = view.fields.by_name.values();
        for field in fields.filter(|field| views_named(field).next().is_some()) {
            scope.expand(MemberField { member, field }, field.span());
        }
    }
    let every_member = BTreeSet::from_iter(0..members.len());
    let mut scope = FieldScope::new(project, tables, FieldUse::Joins(explore), members, problems);
    scope.add_explore_filters(explore, &mut ExploreRequest::default());
    scope.joins(explore, every_member);
}
