//! The chart of sources and views.

use std::collections::BTreeSet;
use std::io::{self, Write};

use itertools::Itertools;

use super::id;
use crate::checked::{Checked, Input, Materialisation};
use crate::lineage::{Block, Edge, edges_into};
use crate::plan::Selection;

pub fn write_chart(
    out: &mut dyn Write,
    project: &Checked,
    selection: &Selection,
) -> io::Result<()> {
    let id = |node| id(Block::of(project, node));
    let views = || selection.views().map(Input::View);
    let into = |view| edges_into(project, Block::of(project, view));
    let edges = views().flat_map(|view| into(view).into_iter().map(move |edge| (edge, view)));
    let edges = edges.collect_vec();
    let nodes: BTreeSet<_> = edges.iter().map(|(edge, _)| edge.from).chain(views()).collect();
    writeln!(out, "flowchart LR")?;
    for node in nodes {
        writeln!(out, "    {}{}", id(node), shape(project, node))?;
    }
    for (edge, view) in edges {
        writeln!(out, "    {} {} {}", id(edge.from), arrow(&edge), id(view))?;
    }
    Ok(())
}

fn shape(project: &Checked, node: Input) -> String {
    let name = project.name_of(node);
    let Input::View(view) = node else { return format!("[(\"{name}\")]") };
    match &project[view].materialisation {
        Materialisation::Plain => format!("([\"{name}\"])"),
        Materialisation::Whole(_) => format!("[\"{name}<br>rebuilt whole\"]"),
        Materialisation::Keyed(_, merge) => {
            // A column's name may hold any character, and Mermaid reads some as its own.
            let names = merge.key.iter().map(|&it| &project[view].columns[it].name);
            let key = names
                .map(|it| it.replace(|c: char| !c.is_alphanumeric() && c != '_', " "))
                .join(", ");
            format!("[\"{name}<br>merged by {key}\"]")
        }
        Materialisation::Incremental(_, it) => {
            format!("[\"{name}<br>by {}, {}\"]", it.key.grain, it.key.clock)
        }
    }
}

/// Solid where rows flow, and dotted where an incremental view does not follow changes.
fn arrow(edge: &Edge) -> String {
    let line = if edge.is_followed { "-->" } else { "-.->" };
    edge.reach.as_ref().map_or(line.into(), |reach| format!("{line}|\"{reach}\"|"))
}
