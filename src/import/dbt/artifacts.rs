//! The parts of dbt's `manifest.json`, `catalog.json` and `run_results.json` that are read.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use crate::athena::DEFAULT_CATALOG;
use crate::model::TableName;

#[derive(Default, Deserialize)]
pub struct Manifest {
    pub metadata: Metadata,
    pub nodes: BTreeMap<String, Node>,
    pub sources: BTreeMap<String, Node>,
    #[serde(default)]
    pub macros: BTreeMap<String, Macro>,
    #[serde(default, deserialize_with = "or_default")]
    pub disabled: BTreeMap<String, IgnoredAny>,
    #[serde(default)]
    pub exposures: BTreeMap<String, Dependent>,
    #[serde(default)]
    pub functions: BTreeMap<String, Dependent>,
    #[serde(default)]
    pub metrics: BTreeMap<String, Dependent>,
    #[serde(default)]
    pub saved_queries: BTreeMap<String, Dependent>,
    #[serde(default)]
    pub semantic_models: BTreeMap<String, Dependent>,
    #[serde(default)]
    pub unit_tests: BTreeMap<String, Dependent>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    pub adapter_type: Option<String>,
    pub project_name: Option<String>,
    pub invocation_id: Option<String>,
}

/// A model, seed, snapshot, test, analysis, hook or source.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub resource_type: String,
    pub package_name: String,
    pub name: String,
    pub version: Value,
    pub original_file_path: String,
    /// Athena's catalog.
    pub database: Option<String>,
    /// Athena's database.
    pub schema: Option<String>,
    #[serde(alias = "identifier")]
    pub alias: Option<String>,
    pub relation_name: Option<String>,
    pub config: Map<String, Value>,
    pub tags: Vec<String>,
    pub description: Option<String>,
    pub columns: BTreeMap<String, DescribedColumn>,
    pub language: Option<String>,
    pub raw_code: String,
    pub compiled_code: Option<String>,
    pub extra_ctes: Vec<InjectedCte>,
    pub depends_on: DependsOn,
    pub source_name: Option<String>,
    pub loaded_at_field: Option<String>,
    pub freshness: Value,
    pub attached_node: Option<String>,
    pub column_name: Option<String>,
    pub test_metadata: Option<GenericTest>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DescribedColumn {
    pub description: Option<String>,
}

/// An ephemeral model, as dbt has written it into a query.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct InjectedCte {
    pub sql: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DependsOn {
    pub nodes: Vec<String>,
    pub macros: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct GenericTest {
    pub name: String,
    pub namespace: Option<String>,
    pub kwargs: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Macro {
    pub name: String,
    pub package_name: String,
    pub macro_sql: String,
    pub depends_on: DependsOn,
}

/// Something that pipec has no use for, and only reports.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Dependent {
    pub name: String,
    pub depends_on: DependsOn,
}

#[derive(Default, Deserialize)]
pub struct Catalog {
    pub nodes: BTreeMap<String, BuiltTable>,
    pub sources: BTreeMap<String, BuiltTable>,
}

/// A table or a view, as dbt found it in Athena.
#[derive(Deserialize)]
pub struct BuiltTable {
    pub metadata: BuiltKind,
    columns: BTreeMap<String, BuiltColumn>,
}

#[derive(Deserialize)]
pub struct BuiltKind {
    /// `table`, `iceberg_table` or `view`.
    pub r#type: String,
}

#[derive(Deserialize)]
pub struct BuiltColumn {
    pub name: String,
    pub r#type: String,
    #[serde(default)]
    index: i64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RunResults {
    pub metadata: Metadata,
    pub args: Value,
}

fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    input: D,
) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

impl RunResults {
    /// Whether the command that wrote the manifest had `--full-refresh`.
    pub fn is_full_refresh_of(&self, manifest: &Manifest) -> bool {
        let id = &self.metadata.invocation_id;
        id.is_some() && *id == manifest.metadata.invocation_id && self.args["full_refresh"] == true
    }
}

impl Node {
    pub fn setting(&self, key: &str) -> &Value {
        self.config.get(key).unwrap_or(&Value::Null)
    }

    /// In lower case.
    pub fn word(&self, key: &str) -> Option<String> {
        self.setting(key).as_str().map(str::to_lowercase)
    }

    /// A setting that is one name or several, in lower case and without quotes.
    pub fn names(&self, key: &str) -> Vec<String> {
        let value = self.setting(key);
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        items.iter().filter_map(Value::as_str).map(unquoted).collect()
    }

    pub fn materialized(&self) -> &str {
        self.setting("materialized").as_str().unwrap_or_default()
    }

    /// Absent unless it is incremental.
    pub fn strategy(&self) -> Option<&str> {
        let strategy = match self.setting("incremental_strategy").as_str() {
            // dbt-athena appends where it has no partitions to overwrite.
            None | Some("insert_overwrite") if self.names("partitioned_by").is_empty() => "append",
            strategy => strategy.unwrap_or("insert_overwrite"),
        };
        (self.materialized() == "incremental").then_some(strategy)
    }

    pub fn is_iceberg(&self) -> bool {
        self.word("table_type").as_deref() == Some("iceberg")
    }

    pub fn table(&self) -> TableName {
        let lower = |text: &Option<String>| text.as_ref().map(|it| unquoted(it));
        TableName {
            catalog: lower(&self.database).filter(|it| !it.eq_ignore_ascii_case(DEFAULT_CATALOG)),
            database: lower(&self.schema).unwrap_or_default(),
            name: lower(&self.alias).unwrap_or_else(|| self.name.to_lowercase()),
        }
    }

    /// What `ref` or `source` gives for it in a compiled query.
    pub fn relation(&self) -> String {
        let cte = || format!("__dbt__cte__{}", self.alias.as_ref().unwrap_or(&self.name));
        self.relation_name
            .clone()
            .filter(|_| self.materialized() != "ephemeral")
            .unwrap_or_else(cte)
    }

    pub fn column_description(&self, column: &str) -> Option<&str> {
        let (_, found) = self.columns.iter().find(|(name, _)| unquoted(name) == column)?;
        found.description.as_deref()
    }
}

impl BuiltTable {
    /// In the table's order.
    pub fn columns(&self) -> impl Iterator<Item = &BuiltColumn> {
        self.columns.values().sorted_by_key(|column| column.index)
    }

    pub fn type_of(&self, column: &str) -> Option<&str> {
        let mut columns = self.columns.values();
        columns.find(|it| it.name.eq_ignore_ascii_case(column)).map(|it| it.r#type.as_str())
    }

    pub fn is_time(&self, column: &str) -> bool {
        self.type_of(column).is_some_and(|it| it == "date" || it.starts_with("timestamp"))
    }
}

pub fn unquoted(name: &str) -> String {
    name.trim().trim_matches(['"', '`']).to_lowercase()
}
