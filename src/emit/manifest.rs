//! `manifest.json`: a build's scripts in running order, and its tables with their lineage.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Serialize;

use super::SIGNATURE;
use crate::checked::{Checked, Input};
use crate::lineage::{Block, Column, Lineage, Link, Table};

#[derive(Debug, Serialize)]
pub struct Manifest<'a> {
    comment: &'static str,
    version: u32,
    scripts: Scripts,
    /// For CloudFormation.
    templates: Vec<String>,
    views: Vec<TableEntry<'a>>,
    sources: Vec<TableEntry<'a>>,
    exports: Vec<CopyEntry<'a>>,
    datasets: Vec<CopyEntry<'a>>,
}

#[derive(Debug, Serialize)]
struct Scripts {
    ddl: Vec<String>,
    initial: Vec<String>,
    incremental: Vec<String>,
}

#[derive(Debug, Serialize)]
struct TableEntry<'a> {
    name: &'a str,
    table: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    depends_on: Option<Vec<&'a str>>,
    columns: Vec<ColumnEntry<'a>>,
    /// The partition column that a view's table gains.
    #[serde(skip_serializing_if = "Option::is_none")]
    key_partition: Option<ColumnEntry<'a>>,
    #[serde(skip_serializing_if = "Inputs::is_empty")]
    row_inputs: Inputs,
}

#[derive(Debug, Serialize)]
struct ColumnEntry<'a> {
    name: &'a str,
    /// What readers of the table or view see.
    r#type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Inputs::is_empty")]
    inputs: Inputs,
}

/// By role, each as `table.column`.
type Inputs = BTreeMap<&'static str, Vec<String>>;

/// An export or a data set, which has the columns of the table that it is from.
#[derive(Debug, Serialize)]
struct CopyEntry<'a> {
    name: &'a str,
    from: &'a str,
}

impl<'a> Manifest<'a> {
    /// The `paths` of each folder are in running order.
    pub fn new(project: &'a Checked, paths: &[String]) -> Self {
        let paths_in =
            |folder: &str| paths.iter().filter(|path| path.starts_with(folder)).cloned().collect();
        let scripts = Scripts {
            ddl: paths_in("ddl/"),
            initial: paths_in("initial/"),
            incremental: paths_in("incremental/"),
        };
        let lineage = Lineage::of(project);
        let entry = |table| TableEntry::new(project, &lineage, table);
        let mut sources: Vec<_> = lineage.tables.par_iter().filter_map(entry).collect();
        let copy = |name, from| CopyEntry { name, from: project.name_of(from) };
        let exports = project.exports.iter();
        Self {
            comment: SIGNATURE,
            version: 1,
            scripts,
            templates: paths_in("quicksight/"),
            views: sources.split_off(project.sources.len()),
            sources,
            exports: exports.map(|it| copy(&it.declared.name, Input::View(it.view))).collect(),
            datasets: project.datasets.iter().map(|it| copy(&it.declared.name, it.from)).collect(),
        }
    }
}

impl<'a> TableEntry<'a> {
    /// Absent unless it is a source or a view.
    fn new(project: &'a Checked, lineage: &Lineage, table: &Table<'a>) -> Option<Self> {
        let (physical, view) = match table.block {
            Block::Source(source) => (&source.declared.table, None),
            Block::View(view) => (&view.table, Some(view)),
            Block::Export(_) | Block::DataSet(_) => return None,
        };
        let entry = |column: &Column<'a>| ColumnEntry {
            name: column.name,
            r#type: column.ty.to_string(),
            description: column.description,
            inputs: inputs(lineage, &column.inputs),
        };
        let upstreams = view.map(|view| view.upstreams.iter().map(|&it| project.name_of(it)));
        Some(Self {
            name: table.block.name(),
            table: physical.to_string(),
            description: table.block.description(),
            depends_on: upstreams.map(Iterator::collect),
            columns: table.columns.iter().filter(|it| !it.is_hidden).map(entry).collect(),
            key_partition: view.and(table.columns.last()).filter(|it| it.is_hidden).map(entry),
            row_inputs: inputs(lineage, &table.rows),
        })
    }
}

fn inputs(lineage: &Lineage, links: &[Link]) -> Inputs {
    let mut inputs = Inputs::new();
    for link in links {
        inputs.entry(link.role.name()).or_default().push(lineage.name_of(link.from));
    }
    inputs
}
