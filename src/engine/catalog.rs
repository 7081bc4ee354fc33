//! Tables and views, as the catalog describes them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Error;
use crate::emit::{MANAGED_PROPERTY, Owner};
use crate::model::TableName;

/// What the catalog says of a table or a view.
#[derive(Debug, Clone, PartialEq)]
pub struct CatalogTable {
    pub kind: TableKind,
    /// Ends in `/`. Empty for a view.
    pub location: String,
    /// Names and types, of partition columns too.
    pub columns: Vec<(String, String)>,
    pub created: Option<Timestamp>,
    pub database: String,
    /// The names of a Hive table's partition columns, in order.
    pub partition_keys: Vec<String>,
    /// With those of its SerDe.
    pub properties: BTreeMap<String, String>,
}

impl CatalogTable {
    pub fn is_of(&self, owner: Owner) -> bool {
        self.properties.get(MANAGED_PROPERTY) == Some(&owner.to_string())
    }

    /// Whether pipec made it for a stored view. Those lie in their project's own database.
    pub fn is_of_a_view(&self) -> bool {
        self.is_of(Owner::View(&self.database))
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.columns.iter().any(|(own, _)| own == name)
    }
}

/// A table or a view, as Glue lists it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ListedTable {
    pub name: String,
    pub description: Option<String>,
    pub table_type: Option<String>,
    pub parameters: BTreeMap<String, String>,
    pub partition_keys: Vec<ListedColumn>,
    pub storage_descriptor: ListedStorage,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ListedStorage {
    pub columns: Vec<ListedColumn>,
    pub location: Option<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub struct ListedColumn {
    pub name: String,
    pub r#type: String,
    pub comment: Option<String>,
    pub parameters: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CatalogPartition {
    /// In the order of the table's partition columns.
    pub values: Vec<String>,
    pub location: String,
}

/// A Hive table with its columns and format, of which Glue wants a copy in each partition.
#[derive(Debug, Clone)]
pub struct TableStorage {
    pub table: TableName,
    /// Glue's StorageDescriptor. It is passed on whole, with whatever Glue adds to it in time.
    pub descriptor: Map<String, Value>,
}

impl TableStorage {
    pub fn empty(table: &TableName) -> Self {
        TableStorage { table: table.clone(), descriptor: Map::new() }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BatchCall {
    Create,
    Update,
}

#[derive(Debug, Clone)]
pub struct PartitionRefusal {
    pub values: Vec<String>,
    /// Absent if the partition only needs the other call.
    pub error: Option<Error>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableKind {
    Hive,
    Iceberg,
    View,
}
