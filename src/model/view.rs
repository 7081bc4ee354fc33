//! A `view`: a query, and how it is stored.

use super::fields::{ExploreQuery, Fields};
use super::{DeclaredAudit, Name, TableName, Trigger};
use crate::diagnostic::{Code, MappedText, Spanned};
use crate::time::Duration;

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredView {
    pub name: Name,
    pub description: Option<String>,
    /// In lower case.
    pub tags: Vec<String>,
    pub body: ViewBody,
    pub fields: Fields,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ViewBody {
    /// `sql_table_name`: fields over a source or another view. It makes nothing in Athena, and its
    /// name reads as that table. The value is that table's name, declared or physical, in parts.
    Alias(Spanned<Vec<String>>),
    Derived(Box<DerivedTable>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct DerivedTable {
    pub table: TableName,
    pub query: ViewQuery,
    /// Absent for a plain Athena view.
    pub storage: Option<Storage>,
    pub trigger: Option<Trigger>,
    pub increment: Option<DeclaredIncrement>,
    pub merge: Option<DeclaredMerge>,
    /// Inputs that are read whole, and whose changes rewrite nothing.
    pub lookups: Vec<Name>,
    /// Inputs that are read whole, and whose changes rewrite every period.
    pub followed: Vec<Name>,
    pub trusted_reaches: Vec<TrustedReach>,
    pub allow: Vec<Spanned<&'static Code>>,
    pub audits: Vec<DeclaredAudit>,
    pub on_change: Option<OnChange>,
    /// If so, the query is the `VALUES` of its rows.
    pub seed: Option<Seed>,
}

impl DerivedTable {
    /// An Athena view that says nothing but its query.
    pub fn plain(table: TableName, query: ViewQuery) -> Self {
        DerivedTable {
            table,
            query,
            storage: None,
            trigger: None,
            increment: None,
            merge: None,
            lookups: Vec::new(),
            followed: Vec::new(),
            trusted_reaches: Vec::new(),
            allow: Vec::new(),
            audits: Vec::new(),
            on_change: None,
            seed: None,
        }
    }
}

/// What `run` does with a view that has changed since it was built.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnChange {
    #[default]
    Refuse,
    KeepHistory,
    FullRefresh,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Seed {
    /// As the block names it.
    pub file: String,
    pub rows: usize,
    /// By the name of each column that has one.
    pub descriptions: Vec<(String, String)>,
}

/// A table whose rows are replaced by key.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredMerge {
    /// Never empty.
    pub key: Vec<Name>,
    pub tracks: Option<Name>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ViewQuery {
    Sql {
        /// With constants and `${….SQL_TABLE_NAME}` expanded, and each increment condition as `TRUE`.
        text: MappedText,
        /// What stood between each `{% incrementcondition %}` and its end.
        increment_conditions: Vec<MappedText>,
    },
    Explore(ExploreQuery),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Storage {
    pub kind: StorageKind,
    /// `<location>/<database>/<table>/`.
    pub location: String,
    pub format: StorageFormat,
    /// In upper case, and valid for the format.
    pub compression: Option<String>,
    /// The partition columns other than that of the increment key.
    pub partitions: Vec<ViewPartition>,
    /// The files in each partition: absent for `aggregation: none`, and 1 for `single_file`.
    pub file_count: Option<Spanned<u32>>,
    /// Further `TBLPROPERTIES`, none of which changes a row.
    pub properties: Vec<(String, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StorageKind {
    Hive,
    Iceberg,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StorageFormat {
    Parquet,
    Orc,
    Avro,
    Json,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ViewPartition {
    pub column: Name,
    /// Empty with `max_values`, which an incremental Hive table cannot have.
    pub values: Vec<Spanned<String>>,
    /// The number of `values`, or `max_values`.
    pub count: u32,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredIncrement {
    /// An output column or a timeframe, as written but in lower case: `day`, `orders.created_week`.
    pub key: Name,
    pub offset: u32,
    /// ISO 8601, known to parse. It is read on the key's clock.
    pub start: Option<Spanned<String>>,
    pub complete_periods: bool,
    /// The most periods that one batch may hold. Never 0.
    pub batch_size: Option<u32>,
    pub history: Option<DeclaredHistory>,
}

/// `history_from: source { before }`.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredHistory {
    pub source: Name,
    /// ISO 8601, known to parse. It is read on the key's clock.
    pub before: Spanned<String>,
}

/// `reach: input { before after everywhere }`.
#[derive(Debug, Clone, PartialEq)]
pub struct TrustedReach {
    pub input: Name,
    pub before: Duration,
    pub after: Duration,
    pub everywhere: bool,
}
