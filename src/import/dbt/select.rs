//! Which nodes `--select` names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;

use super::artifacts::{Manifest, Node};
use crate::diagnostic::did_you_mean;

/// The ids of the models, seeds and snapshots to move, with the ephemeral models that they read.
/// No term selects all.
pub fn selected<'a>(manifest: &'a Manifest, terms: &[String]) -> Result<BTreeSet<&'a str>, String> {
    let tables = || manifest.nodes.iter().filter(|(_, node)| node.is_table());
    if terms.is_empty() {
        return Ok(tables().map(|(id, _)| id.as_str()).collect());
    }
    let edges =
        || tables().flat_map(|(id, it)| it.depends_on.nodes.iter().map(|to| (&**id, &**to)));
    let parents = edges().into_group_map().into_iter().collect();
    let children = edges().map(|(id, parent)| (parent, id)).into_group_map().into_iter().collect();
    let mut chosen = BTreeSet::new();
    for term in terms.iter().flat_map(|it| it.split_whitespace()) {
        let name = term.trim_matches('+');
        let found: BTreeSet<_> =
            tables().filter(|(_, it)| is_named(it, name)).map(|it| &**it.0).collect();
        if found.is_empty() {
            let hint = did_you_mean(name, tables().map(|(_, node)| node.name.as_str()));
            return Err(format!("`--select {term}` names no model{hint}"));
        }
        chosen.extend(reached(&found, &parents, |_| term.starts_with('+')));
        chosen.extend(reached(&found, &children, |_| term.ends_with('+')));
    }
    chosen.retain(|id| manifest.nodes.contains_key(*id));
    let is_ephemeral =
        |id: &str| manifest.node(id).is_some_and(|it| it.materialized() == "ephemeral");
    Ok(reached(&chosen, &parents, is_ephemeral))
}

fn is_named(node: &Node, name: &str) -> bool {
    match name.split_once(':') {
        Some(("tag", tag)) => node.tags.iter().any(|it| it == tag),
        Some(("path", folder)) => Path::new(&node.original_file_path).starts_with(folder),
        _ => node.name.eq_ignore_ascii_case(name),
    }
}

/// `start`, and all that `edges` lead to through nodes that are `wanted`.
fn reached<'a>(
    start: &BTreeSet<&'a str>,
    edges: &BTreeMap<&str, Vec<&'a str>>,
    wanted: impl Fn(&str) -> bool,
) -> BTreeSet<&'a str> {
    let (mut found, mut pending) = (start.clone(), start.iter().copied().collect_vec());
    while let Some(id) = pending.pop() {
        let next = edges.get(id).into_iter().flatten().copied();
        pending.extend(next.filter(|&it| wanted(it) && found.insert(it)));
    }
    found
}
