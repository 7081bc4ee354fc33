//! The site of `pipec docs`: one page that holds the project as data, and the script that draws it.
//!
//! `assets/data.js` declares these types again, for the script. In a sentence, backticks mark code.

mod calendar;
mod code;
mod facts;
mod layout;
mod page;
mod trust;

use std::path::Path;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::checked::{Checked, Input};
use crate::diagnostic::Files;
use crate::lineage::{self, Block, Lineage, edges_into};
use crate::run::status::Status;
use crate::time::{Grain, Instant};
use calendar::ViewStatus;
use code::{Listing, Listings, Test};
use facts::{Fact, TableKind};
use layout::{Layout, Point};

#[derive(Serialize)]
pub struct Site<'a> {
    project: &'a str,
    /// The cut-off, on the project's clock.
    as_of: String,
    /// In the order of [`Lineage::tables`], by whose indexes they refer to one another.
    tables: Vec<Table<'a>>,
    edges: Vec<Edge>,
    /// Of the boxes in the graph.
    node: layout::Size,
}

#[derive(Serialize)]
struct Table<'a> {
    kind: &'static str,
    name: &'a str,
    nature: TableKind,
    /// How it is kept, in a few words.
    summary: String,
    description: Option<&'a str>,
    facts: Vec<Fact>,
    columns: Vec<Column<'a>>,
    rows: Vec<Link>,
    trust: Vec<String>,
    tests: Vec<Test>,
    code: Vec<Listing>,
    status: Option<ViewStatus>,
    /// The top left of its box in the graph.
    at: Point,
}

#[derive(Serialize)]
struct Column<'a> {
    name: &'a str,
    r#type: String,
    description: Option<&'a str>,
    formula: Option<&'a str>,
    marks: Vec<&'static str>,
    is_hidden: bool,
    inputs: Vec<Link>,
}

#[derive(Serialize)]
struct Link {
    role: &'static str,
    table: usize,
    column: usize,
}

#[derive(Serialize)]
struct Edge {
    from: usize,
    to: usize,
    reach: Option<String>,
    is_followed: bool,
    /// The left ends of the lanes in which it passes other boxes.
    via: Vec<Point>,
}

impl<'a> Site<'a> {
    /// Files are named from `folder` on, which keeps the author's own paths out of the site.
    pub fn new(
        project: &'a Checked,
        files: &Files,
        folder: &Path,
        cutoff: Instant,
        status: Option<&Status>,
    ) -> Self {
        let lineage = Lineage::of(project);
        let mut edges = edges(project, &lineage);
        let (listings, layout) = rayon::join(
            || Listings::new(project, files, folder, cutoff),
            || {
                let longest = lineage.tables.iter().map(|it| it.block.name().len()).max();
                let ends = edges.iter().map(|edge| (edge.from, edge.to)).collect_vec();
                Layout::new(lineage.tables.len(), &ends, layout::Size::for_name(longest))
            },
        );
        edges.iter_mut().zip(layout.lanes).for_each(|(edge, lanes)| edge.via = lanes);
        let tables = lineage.tables.par_iter().zip(layout.boxes);
        let mut tables: Vec<_> =
            tables.map(|(table, at)| Table::new(project, table, &listings, at)).collect();
        let sources = project.source_ids().map(Input::Source);
        for input in sources.chain(project.view_ids().map(Input::View)) {
            tables[lineage::position(project, input)].tests = listings.tests(project, input);
        }
        for (view, status) in status.into_iter().flat_map(|it| calendar::of_views(project, it)) {
            tables[lineage::position(project, view)].status = Some(status);
        }
        let as_of = time_of_day(project, cutoff);
        Site { project: &project.settings.name, as_of, tables, edges, node: layout.node }
    }

    pub fn table_count(&self) -> usize {
        self.tables.len()
    }
}

impl<'a> Table<'a> {
    fn new(project: &Checked, table: &lineage::Table<'a>, listings: &Listings, at: Point) -> Self {
        let block = table.block;
        let columns = table.columns.iter().enumerate().map(|(index, column)| Column {
            name: column.name,
            r#type: column.ty.to_string(),
            description: column.description,
            formula: column.formula,
            marks: facts::marks(block, index, column.name),
            is_hidden: column.is_hidden && matches!(block, Block::Source(_)),
            inputs: links(&column.inputs),
        });
        Table {
            kind: block.kind(),
            name: block.name(),
            nature: TableKind::of(block),
            summary: facts::summary(block),
            description: block.description(),
            facts: facts::of(project, block),
            columns: columns.collect(),
            rows: links(&table.rows),
            trust: trust::of(project, block),
            tests: Vec::new(),
            code: listings.code(block),
            status: None,
            at,
        }
    }
}

fn links(links: &[lineage::Link]) -> Vec<Link> {
    let link = |&lineage::Link { role, from }| Link {
        role: role.name(),
        table: from.table,
        column: from.column,
    };
    links.iter().map(link).collect()
}

fn edges(project: &Checked, lineage: &Lineage) -> Vec<Edge> {
    let edges = lineage.tables.par_iter().enumerate().flat_map_iter(|(to, table)| {
        edges_into(project, table.block).into_iter().map(move |edge| Edge {
            from: lineage::position(project, edge.from),
            to,
            reach: edge.reach,
            is_followed: edge.is_followed,
            via: Vec::new(),
        })
    });
    edges.collect()
}

/// To the minute, on the project's clock, which it names.
fn time_of_day(project: &Checked, instant: Instant) -> String {
    let clock = &project.settings.clock;
    format!("{} {clock}", Grain::MINUTE.label(clock.wall_clock_at(instant)))
}
