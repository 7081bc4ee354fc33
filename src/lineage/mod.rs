//! Column lineage across a project: its tables and their columns, as one graph.
//!
//! The check traces each view's own query. This joins those to one another, to the computed columns
//! of sources, and to the exports and data sets.

mod edges;
mod tables;
#[cfg(test)]
mod tests;
mod trace;

use std::borrow::Cow;
use std::ops::Index;

use rayon::prelude::*;

pub use edges::{Edge, edges_into};
pub use trace::Trace;

use crate::checked::{Checked, DataSet, Export, Input, Source, View};
use crate::model::Name;
use crate::sql::{Role, Type};

pub struct Lineage<'a> {
    /// The sources, the views, the exports and the data sets. Each comes after all that it reads.
    pub tables: Vec<Table<'a>>,
}

pub struct Table<'a> {
    pub block: Block<'a>,
    pub columns: Vec<Column<'a>>,
    /// The columns that decide which rows it has. None of them gives a value.
    pub rows: Vec<Link>,
}

/// What declares a table.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    Source(&'a Source),
    View(&'a View),
    Export(&'a Export),
    DataSet(&'a DataSet),
}

pub struct Column<'a> {
    pub name: &'a str,
    /// What its readers see.
    pub ty: Cow<'a, Type>,
    pub description: Option<&'a str>,
    pub formula: Option<&'a str>,
    /// Whether `*` leaves it out: a source's `"$path"`, or the partition that a view's table gains.
    pub is_hidden: bool,
    /// One step back, in order of role. A computed column of a source has them in its own table.
    pub inputs: Vec<Link>,
}

/// Indexes of [`Lineage::tables`] and of that table's columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ColumnRef {
    pub table: usize,
    pub column: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub role: Role,
    pub from: ColumnRef,
}

impl<'a> Lineage<'a> {
    pub fn of(project: &'a Checked) -> Self {
        let sources = project.sources.par_iter().enumerate();
        let sources = sources.map(|(index, source)| tables::of_source(index, source));
        let views = project.view_ids().collect::<Vec<_>>().into_par_iter();
        let mut tables: Vec<_> =
            sources.chain(views.map(|view| tables::of_view(project, view))).collect();
        let exports = project.exports.iter().map(|it| (Block::Export(it), Input::View(it.view)));
        let datasets = project.datasets.iter().map(|it| (Block::DataSet(it), it.from));
        for (block, from) in exports.chain(datasets) {
            let from = position(project, from);
            tables.push(tables::copy_of(block, from, &tables[from]));
        }
        Lineage { tables }
    }

    /// `table.column`.
    pub fn name_of(&self, column: ColumnRef) -> String {
        [self.tables[column.table].block.name().as_str(), self[column].name].join(".")
    }

    /// Every column, in the order of the tables.
    pub fn columns(&self) -> impl Iterator<Item = (ColumnRef, &Column<'a>)> {
        self.tables.iter().enumerate().flat_map(|(table, it)| {
            let columns = it.columns.iter().enumerate();
            columns.map(move |(column, it)| (ColumnRef { table, column }, it))
        })
    }
}

impl<'a> Index<ColumnRef> for Lineage<'a> {
    type Output = Column<'a>;

    fn index(&self, at: ColumnRef) -> &Column<'a> {
        &self.tables[at.table].columns[at.column]
    }
}

/// The index of a source or a view in [`Lineage::tables`].
pub fn position(project: &Checked, input: Input) -> usize {
    match input {
        Input::Source(source) => source.0,
        Input::View(view) => project.sources.len() + view.0,
    }
}

impl<'a> Block<'a> {
    pub fn of(project: &'a Checked, input: Input) -> Self {
        match input {
            Input::Source(source) => Block::Source(&project[source]),
            Input::View(view) => Block::View(&project[view]),
        }
    }

    pub fn name(self) -> &'a Name {
        match self {
            Block::Source(source) => &source.declared.name,
            Block::View(view) => &view.name,
            Block::Export(export) => &export.declared.name,
            Block::DataSet(dataset) => &dataset.declared.name,
        }
    }

    /// Only with this is a name unique, since an export or a data set may have its view's.
    pub fn kind(self) -> &'static str {
        match self {
            Block::Source(_) => "source",
            Block::View(_) => "view",
            Block::Export(_) => "export",
            Block::DataSet(_) => "dataset",
        }
    }

    pub fn description(self) -> Option<&'a str> {
        match self {
            Block::Source(source) => source.declared.description.as_deref(),
            Block::View(view) => view.description.as_deref(),
            Block::Export(_) | Block::DataSet(_) => None,
        }
    }
}
