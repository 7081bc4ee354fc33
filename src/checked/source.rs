//! A checked source.

use super::Template;
use crate::diagnostic::MappedText;
use crate::model;
use crate::sql::Type;

#[derive(Debug, Clone)]
pub struct Source {
    pub declared: model::DeclaredSource,
    /// The declared columns in order, then the partitions, then the hidden `"$path"`.
    pub columns: Vec<SourceColumn>,
    /// `sql_loaded_through`: one row with one date or timestamp, on the source's clock.
    pub loaded_through: Option<Template>,
}

impl Source {
    /// The index of its `tracks` column.
    pub fn tracked(&self) -> Option<usize> {
        let name = self.declared.promises.tracks.as_ref()?;
        self.columns.iter().position(|column| column.name == name.value)
    }

    /// Whether pipec has to register its new folders, since they are not projected.
    pub fn registers_folders(&self) -> bool {
        let files = self.declared.files.as_ref();
        files.is_some_and(|files| !files.projection) && !self.declared.partitions.is_empty()
    }
}

#[derive(Debug, Clone)]
pub struct SourceColumn {
    pub name: String,
    pub ty: Type,
    pub kind: SourceColumnKind,
}

#[derive(Debug, Clone)]
pub enum SourceColumnKind {
    Stored,
    /// An expression over bare stored and partition columns, with no comment in it.
    Computed(MappedText),
    Partition,
    Hidden,
}
