//! What a query may read.

use super::Type;
use crate::diagnostic::Span;
use crate::time::{Moment, TimeFormat};

/// The catalog's own number for a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableId(pub u32);

#[derive(Debug, Clone, PartialEq)]
pub struct Table {
    pub id: TableId,
    pub name: String,
    pub declared_at: Span,
    pub columns: Vec<TableColumn>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct TableColumn {
    /// In lower case.
    pub name: String,
    pub ty: Type,
    pub declared_at: Span,
    /// Left out of `*`, as `"$path"` is.
    pub hidden: bool,
    /// An injected partition, which every query must fix with an equality.
    pub injected: bool,
    /// Present if all its values are spelled in one known way, as a partition's are.
    pub format: Option<ValueFormat>,
}

impl TableColumn {
    /// One of which nothing more is known.
    pub fn new(name: String, ty: Type, declared_at: Span) -> Self {
        Self { name, ty, declared_at, hidden: false, injected: false, format: None }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum ValueFormat {
    /// Times, or parts of times, from `first` through `last`.
    Time { format: TimeFormat, first: Option<Moment>, last: Option<Moment> },
    /// Whole numbers as text, padded with zeros to so many digits.
    Number { digits: usize, min: i64, max: i64 },
}

pub enum Lookup<'a> {
    Found(&'a Table),
    /// Declared, with an error that has been reported. Its readers stay silent about it.
    Broken,
    Unknown,
}

pub trait Catalog {
    /// `name` is in lower case, in its dotted parts.
    fn table(&self, name: &[String]) -> Lookup<'_>;

    /// For suggestions.
    fn table_names(&self) -> Vec<&str>;
}
