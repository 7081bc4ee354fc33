//! The checked project: all that planning, emitting and running need to know.

mod consumers;
mod source;
mod template;
mod testing;
mod view;

use std::sync::Arc;

pub use consumers::{DataSet, DataSetColumn, Export, ExportColumn, SpiceType};
pub use source::{Source, SourceColumn, SourceColumnKind};
pub use template::{AuditInput, Dependence, Hole, InputKey, OnTrust, Template};
pub use testing::{Audit, Fixture, Test, TestKind, UnitTest};
pub use view::{
    Column, Conversion, Determinism, History, Increment, Key, Materialisation, Merge, PeriodOf,
    Stored, View,
};

use crate::model::{Settings, TableName, Target};

#[derive(Debug, Clone)]
pub struct Checked {
    pub settings: Settings,
    pub sources: Vec<Source>,
    /// Each comes after every view that it reads.
    pub views: Vec<View>,
    /// In the order of their views.
    pub exports: Vec<Export>,
    pub datasets: Vec<DataSet>,
    /// In the order of their subjects.
    pub tests: Vec<Test>,
    /// Present if every table and folder here is a target's, but for those of deferred views.
    pub target: Option<ChosenTarget>,
}

#[derive(Debug, Clone)]
pub struct ChosenTarget {
    pub declared: Target,
    /// The same files, compiled with no target.
    pub production: Arc<Checked>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceId(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ViewId(pub usize);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ExportId(usize);

/// A table that a query reads.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Input {
    Source(SourceId),
    View(ViewId),
}

impl Input {
    pub fn source(self) -> Option<SourceId> {
        if let Input::Source(source) = self { Some(source) } else { None }
    }

    pub fn view(self) -> Option<ViewId> {
        if let Input::View(view) = self { Some(view) } else { None }
    }
}

impl Checked {
    pub fn source_ids(&self) -> impl DoubleEndedIterator<Item = SourceId> + use<> {
        (0..self.sources.len()).map(SourceId)
    }

    /// In dependency order.
    pub fn view_ids(&self) -> impl DoubleEndedIterator<Item = ViewId> + use<> {
        (0..self.views.len()).map(ViewId)
    }

    /// Its name in Athena. Queries hold only holes, so this is looked up when SQL is written.
    pub fn table_of(&self, input: Input) -> &TableName {
        match input {
            Input::Source(id) => &self[id].declared.table,
            Input::View(id) => &self[id].table,
        }
    }

    /// The name by which the record has it. A view goes by its table, so that its block can be renamed.
    pub fn entry_of(&self, input: Input) -> TableName {
        match input {
            Input::Source(id) => TableName::new(&self.settings.database, &self[id].declared.entry),
            Input::View(id) => self[id].table.clone(),
        }
    }

    /// Itself, unless it is under a target.
    pub fn production(&self) -> &Checked {
        self.target.as_ref().map_or(self, |target| &target.production)
    }

    /// The project that builds a view, and its id there.
    pub fn builder_of(&self, view: ViewId) -> (&Checked, ViewId) {
        let production = self.production();
        let is_twin = |it: &ViewId| production[*it].table == self[view].table;
        let twin = self[view].is_deferred.then(|| production.view_ids().find(is_twin));
        twin.flatten().map_or((self, view), |twin| (production, twin))
    }

    /// Its default database, and those of the views that it builds.
    pub fn databases(&self) -> impl Iterator<Item = &str> {
        let built = self.views.iter().filter(|view| !view.is_deferred);
        let databases = built.map(|view| view.table.database.as_str());
        itertools::Itertools::unique([self.settings.database.as_str()].into_iter().chain(databases))
    }

    pub fn exports_of(&self, view: ViewId) -> impl Iterator<Item = ExportId> + use<> {
        let first = self.exports.partition_point(|export| export.view < view);
        (first..self.exports.partition_point(|export| export.view <= view)).map(ExportId)
    }

    pub fn tests_of(&self, subject: Input) -> &[Test] {
        let first = self.tests.partition_point(|test| test.subject < subject);
        &self.tests[first..self.tests.partition_point(|test| test.subject <= subject)]
    }

    /// The name of its block.
    pub fn name_of(&self, input: Input) -> &str {
        match input {
            Input::Source(id) => &self[id].declared.name,
            Input::View(id) => &self[id].name,
        }
    }
}

impl std::ops::Index<SourceId> for Checked {
    type Output = Source;

    fn index(&self, id: SourceId) -> &Source {
        &self.sources[id.0]
    }
}

impl std::ops::Index<ViewId> for Checked {
    type Output = View;

    fn index(&self, id: ViewId) -> &View {
        &self.views[id.0]
    }
}

impl std::ops::Index<ExportId> for Checked {
    type Output = Export;

    fn index(&self, id: ExportId) -> &Export {
        &self.exports[id.0]
    }
}
