//! A `source`: data that something else writes.

use super::fields::Fields;
use super::{DeclaredAudit, Name, TableName};
use crate::diagnostic::{Code, MappedText, Spanned};
use crate::time::{Clock, Duration, Grain, Moment, TimeFormat};

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredSource {
    pub name: Name,
    pub table: TableName,
    /// The name of its entry in the record.
    pub entry: String,
    pub description: Option<String>,
    /// The clock of its timestamps.
    pub clock: Clock,
    /// Absent if the table exists already, and gets no DDL.
    pub files: Option<SourceFiles>,
    pub columns: Vec<DeclaredColumn>,
    pub partitions: Vec<Partition>,
    /// The time in its folder names, which one `date` partition holds, or several together.
    pub folders: Option<Folders>,
    pub promises: Promises,
    /// Whether it is an Iceberg table that exists.
    pub is_iceberg: bool,
    /// Whether `run` looks at what has changed in it, and does not go by the clock.
    pub watch: bool,
    pub misplaced_rows: MisplacedRows,
    /// How old its newest row may be.
    pub freshness: Option<Spanned<Duration>>,
    pub audits: Vec<DeclaredAudit>,
    pub fields: Fields,
    /// The warnings about this block that its author accepts.
    pub allow: Vec<Spanned<&'static Code>>,
}

impl DeclaredSource {
    /// Whether its metadata bounds this column in each file, so that a filter on it skips files.
    pub fn has_bounds(&self, column: usize) -> bool {
        self.is_iceberg && self.columns.get(column).is_some_and(|column| column.sql.is_none())
    }

    /// If so, Athena refuses any query that does not name its values.
    pub fn has_injected_partition(&self) -> bool {
        self.partitions.iter().any(|it| it.values == PartitionValues::Injected)
    }

    /// Whether pipec defines its table, and does so with partition projection.
    pub fn is_projected(&self) -> bool {
        self.files.as_ref().is_some_and(|files| files.projection)
    }

    pub fn allows(&self, code: &Code) -> bool {
        self.allow.iter().any(|allowed| allowed.value == code)
    }
}

/// What `run` does about rows that lie in a folder beyond `late` or `early`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MisplacedRows {
    Warn,
    Include,
    Fail,
}

#[derive(Debug, Clone, PartialEq)]
pub struct SourceFiles {
    /// `s3://…/`, up to the folder before the first `${…}`.
    pub location: Spanned<String>,
    /// The whole location, if it has a `${…}`. Ends in `/`.
    pub template: Option<String>,
    pub projection: bool,
    pub format: SourceFormat,
    pub header: bool,
    pub delimiter: Option<char>,
    pub quote: Option<char>,
    pub serde: Option<String>,
    pub input_format: Option<String>,
    pub output_format: Option<String>,
    pub serde_properties: Vec<(String, String)>,
    pub table_properties: Vec<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceFormat {
    Parquet,
    Orc,
    Avro,
    Json,
    Csv,
    Tsv,
    /// Lines, for a SerDe of the author's choice.
    Text,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredColumn {
    pub name: Name,
    pub description: Option<String>,
    /// As written. Always present on a column that is not computed.
    pub ty: Option<Spanned<String>>,
    /// The expression of a computed column, over the source's other columns and partitions.
    pub sql: Option<MappedText>,
    pub follows: Option<Follows>,
    /// Rows that share a value of it lie at most this far apart in the source's time.
    pub lifetime: Option<Duration>,
}

/// The column's time lies from that of `column` up to `within` later, or it is NULL.
#[derive(Debug, Clone, PartialEq)]
pub struct Follows {
    pub column: Name,
    pub within: Duration,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Partition {
    pub name: Name,
    pub description: Option<String>,
    pub datatype: PartitionDatatype,
    pub values: PartitionValues,
}

/// A partition column's type in SQL.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PartitionDatatype {
    String,
    Date,
    Timestamp,
    Int,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PartitionValues {
    /// The format of the time in [`DeclaredSource::folders`], or of this partition's part of it, such as `MM`.
    Date(TimeFormat),
    Enum(Vec<String>),
    Integer {
        min: i64,
        max: i64,
        digits: Option<u8>,
    },
    /// Not listed: a query supplies them, or the catalogue does if nothing is projected.
    Injected,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Folders {
    pub clock: Clock,
    /// The time that one folder holds.
    pub grain: Grain,
    /// Whether an `interval` makes that longer than the finest field of the format.
    pub has_interval: bool,
    /// The first folder, on the folders' clock. Always present when pipec projects them.
    pub start: Option<Spanned<Moment>>,
    /// The last folder, which is included.
    pub end: Option<Moment>,
}

/// What a source promises about time.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Promises {
    /// A row lies in the folder of this column's time, which is never NULL.
    pub tracks: Option<Name>,
    /// A row may lie in a folder up to this much later than its time. By then it has arrived and is
    /// final.
    pub late: Option<Duration>,
    /// A row may lie in a folder up to this much earlier than its time.
    pub early: Option<Duration>,
    /// Older files may be gone.
    pub retention: Option<Spanned<Duration>>,
    /// A query for the time up to which the source is loaded.
    pub loaded_through: Option<MappedText>,
}
