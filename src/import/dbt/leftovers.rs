//! Reports what a dbt project has beyond tables and their data tests.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::artifacts::{Dependent, Manifest};
use super::note::Note;
use super::table::{Role, Table};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::import::IMPORTED_DIFFERENTLY;

/// Each is noted at the moved models that it reads. Gives those that belong to no model.
pub fn report(manifest: &Manifest, tables: &mut [Table]) -> Vec<Diagnostic> {
    let kinds: [(_, &BTreeMap<_, Dependent>, _); 6] = [
        ("unit test", &manifest.unit_tests, "write it as a `unit_test`"),
        ("semantic model", &manifest.semantic_models, "write it as dimensions and measures"),
        ("exposure", &manifest.exposures, ""),
        ("metric", &manifest.metrics, "write it as a `measure`"),
        ("saved query", &manifest.saved_queries, "write it as an `aggregate_table`"),
        ("function", &manifest.functions, "write it as a `function`"),
    ];
    let mut loose = Vec::new();
    for (kind, all, help) in kinds {
        for Dependent { name, depends_on } in all.values() {
            let read = depends_on.nodes.iter().filter_map(|id| manifest.node(id)).collect_vec();
            if read.is_empty() {
                loose.push((kind, name.as_str()));
            }
            let moved =
                tables.iter_mut().filter(|it| matches!(it.role, Role::View(_) | Role::Seed(_)));
            for table in moved.filter(|table| read.iter().any(|&it| std::ptr::eq(it, table.node))) {
                table
                    .notes
                    .push(Note::differs(format!("is moved without its {kind} `{name}`"), help));
            }
        }
    }
    loose.extend(manifest.nodes.values().filter_map(|node| {
        let kind = match node.resource_type.as_str() {
            _ if node.is_table() => return None,
            "test" if !node.depends_on.nodes.is_empty() => return None,
            "operation" => "hook",
            other => other,
        };
        Some((kind, node.name.as_str()))
    }));
    loose.extend(manifest.disabled.keys().map(|id| ("disabled node", id.as_str())));
    let by_kind = loose.into_iter().into_group_map().into_iter().sorted();
    let problem = |(kind, names): (&str, Vec<&str>)| {
        Diagnostic::new(
            IMPORTED_DIFFERENTLY,
            format!("no {kind} is moved: `{}`", names.join("`, `")),
        )
    };
    by_kind.map(problem).collect()
}
