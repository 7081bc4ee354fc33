//! What a statement says, with its strings and names unquoted.

use crate::diagnostic::{Diagnostic, Span, Spanned};
use crate::time::{Moment, TimeFormat};

pub type Text = Spanned<String>;

pub enum HiveStatement {
    Table(Box<HiveTable>),
    /// A table that could not be read.
    Faulty(Box<Diagnostic>),
    Other,
}

#[derive(Clone)]
pub struct HiveTable {
    /// Its parts, in lower case.
    pub name: Spanned<Vec<String>>,
    pub columns: Vec<HiveColumn>,
    pub comment: Option<Text>,
    pub partitions: Vec<HiveColumn>,
    pub transforms: Vec<Spanned<Transform>>,
    pub clustered_by: Option<Span>,
    pub serde: Option<Text>,
    /// With those that `ROW FORMAT DELIMITED` stands for.
    pub serde_properties: Vec<Property>,
    pub stored_as: Option<StoredAs>,
    pub location: Option<Text>,
    pub table_properties: Vec<Property>,
    /// Present if the table is known to exist.
    pub observed: Option<Observed>,
}

/// What the catalog and the files show, beyond a table's statement.
#[derive(Clone, Default)]
pub struct Observed {
    pub folder: Option<String>,
    /// Of registered partitions that spell a time: each one's format, and the first folder.
    pub dates: Option<(Vec<TimeFormat>, Moment)>,
    /// What a sample says about `tracks` and `late`.
    pub evidence: Option<String>,
}

impl HiveTable {
    pub fn is_iceberg(&self) -> bool {
        let kind =
            self.table_properties.iter().rfind(|it| it.key.eq_ignore_ascii_case("table_type"));
        kind.is_some_and(|kind| kind.value.eq_ignore_ascii_case("iceberg"))
    }
}

/// A partition of an Iceberg table, in lower case.
#[derive(Clone)]
pub struct Transform {
    /// `day` or `bucket`. Absent if the column's value is the partition's.
    pub function: Option<String>,
    pub column: String,
}

#[derive(Clone)]
pub struct HiveColumn {
    /// In lower case.
    pub name: Text,
    pub ty: Spanned<DataType>,
    pub comment: Option<Text>,
}

#[derive(Clone)]
pub struct DataType {
    /// In lower case.
    pub name: String,
    pub sizes: Vec<String>,
    pub members: Vec<TypeMember>,
}

/// A struct's field, or what an array or a map holds.
#[derive(Clone)]
pub struct TypeMember {
    /// In lower case, and in backticks if it was.
    pub name: Option<String>,
    pub ty: DataType,
    pub comment: Option<Text>,
}

#[derive(Clone)]
pub enum StoredAs {
    Keyword(Text),
    Classes { input: Text, output: Text },
}

#[derive(Clone)]
pub struct Property {
    pub key: Text,
    pub value: Text,
}
