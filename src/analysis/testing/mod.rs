//! Checks audits and unit tests. Those that `pipec test` runs may read any table, so they come last.

pub mod audit;
mod fixture;
mod unit;

use rayon::prelude::*;

use super::tables::CheckedTables;
use crate::checked::{Input, Test, TestKind};
use crate::diagnostic::Diagnostic;
use crate::model::{DeclaredAudit, DeclaredUnitTest, ViewBody};
use crate::sql::TableId;

enum Declared<'a> {
    Audit(TableId, &'a DeclaredAudit),
    Unit(&'a DeclaredUnitTest),
}

pub(super) fn add(tables: &mut CheckedTables, problems: &mut Vec<Diagnostic>) {
    let checked = declared(tables).into_par_iter().map(|declared| {
        let mut found = Vec::new();
        (check(tables, &declared, &mut found), found)
    });
    let (tests, found): (Vec<_>, Vec<_>) = checked.unzip();
    problems.extend(found.into_iter().flatten());
    tables.checked.tests = tests.into_iter().flatten().collect();
    tables.checked.tests.sort_by_key(|test| test.subject);
}

fn declared(tables: &CheckedTables) -> Vec<Declared<'_>> {
    let project = &tables.project;
    let of_sources = project.sources.iter().enumerate();
    let of_sources = of_sources.map(|(index, it)| (tables.id_of_source(index), &it.audits));
    let of_views = project.views.iter().enumerate().filter_map(|(index, it)| match &it.body {
        ViewBody::Derived(it) if it.storage.is_none() => {
            Some((tables.id_of_view(index), &it.audits))
        }
        _ => None,
    });
    let audits = of_sources.chain(of_views);
    let audits =
        audits.flat_map(|(id, audits)| audits.iter().map(move |it| Declared::Audit(id, it)));
    project.unit_tests.iter().map(Declared::Unit).chain(audits).collect()
}

fn check(
    tables: &CheckedTables,
    declared: &Declared,
    problems: &mut Vec<Diagnostic>,
) -> Option<Test> {
    match *declared {
        Declared::Audit(id, audit) => {
            let (subject, known) = tables.get(id)?;
            let audit = audit::of_unstored(tables, &known.table, audit, problems)?;
            Some(Test { subject, kind: TestKind::Audit(audit) })
        }
        Declared::Unit(test) => {
            let test = unit::check(tables, test, problems)?;
            Some(Test { subject: Input::View(test.view), kind: TestKind::Unit(test) })
        }
    }
}
