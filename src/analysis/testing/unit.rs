//! Checks that a unit test gives rows for all that its view reads, and for nothing else.

use std::collections::{BTreeMap, BTreeSet};

use super::fixture::{self, invalid};
use crate::analysis::tables::CheckedTables;
use crate::checked::{Input, UnitTest};
use crate::diagnostic::Diagnostic;
use crate::model::{DeclaredUnitTest, csv};

pub fn check(
    tables: &CheckedTables,
    declared: &DeclaredUnitTest,
    problems: &mut Vec<Diagnostic>,
) -> Option<UnitTest> {
    let subject = tables.named(&declared.view, problems)?;
    let Input::View(view) = subject.0 else {
        let message = format!("`{}` is a source", declared.view.value);
        problems.push(invalid(message, declared.view.span, "expected a view"));
        return None;
    };
    let (mut given, mut places) = (BTreeMap::new(), BTreeMap::new());
    for (name, rows) in &declared.given {
        let Some(table) = tables.named(name, problems) else { continue };
        if let Some(first) = places.insert(table.0, name.span) {
            let problem =
                invalid(format!("`{}` is given twice", name.value), name.span, "again here");
            problems.push(problem.also(first, "first here"));
        }
        given.extend(fixture::check(tables, table, rows, problems).map(|it| (table.0, it)));
    }
    let expected = fixture::check(tables, subject, &declared.expected, problems)?;
    if given.len() < declared.given.len() {
        return None;
    }
    let name = declared.name.clone();
    let mut test = UnitTest { name, view, given, computed: Vec::new(), expected };
    let (checked, earlier) = (&tables.checked, problems.len());
    let read = add_computed(tables, &mut test);

    for source in read.iter().filter(|it| it.source().is_some() && !test.given.contains_key(it)) {
        let name = checked.name_of(*source);
        let problem = invalid(
            format!("the test has no rows for `{name}`"),
            declared.view.span,
            "this reads it",
        );
        problems.push(problem.help(format!(
            "add `given: {name} {{ csv: \"…\" }}`, or give a view between the two; a header alone is no rows"
        )));
    }
    for (input, place) in places.into_iter().filter(|(input, _)| !read.contains(input)) {
        let message = format!("the test never reads `{}`", checked.name_of(input));
        problems.push(invalid(message, place, "these rows would change nothing"));
    }
    let fixtures = test.given.values().chain([&test.expected]);
    if fixtures.map(|it| it.query.as_str().len()).sum::<usize>() > csv::MAX_VALUES_BYTES {
        let message =
            format!("as SQL, this test's rows take more than {} KiB", csv::MAX_VALUES_BYTES >> 10);
        problems.push(csv::too_large(message, declared.name.span));
    }
    (problems.len() == earlier).then_some(test)
}

/// Goes up from the view until it meets a fixture or a source. Returns every table on the way.
fn add_computed(tables: &CheckedTables, test: &mut UnitTest) -> BTreeSet<Input> {
    let (mut read, mut pending) = (BTreeSet::new(), vec![test.view]);
    while let Some(view) = pending.pop() {
        for hole in test.holes(&tables.checked.views, view) {
            if read.insert(hole.input) && !test.given.contains_key(&hole.input) {
                pending.extend(hole.input.view());
            }
        }
    }
    let computed = read.iter().filter(|it| !test.given.contains_key(it));
    test.computed = computed.filter_map(|it| it.view()).collect();
    read
}
