//! The keys by which an incremental model might be kept here, the likeliest first.

use std::collections::VecDeque;

use itertools::Itertools;

use super::artifacts::{BuiltTable, Node, unquoted};
use super::query::has_word;
use crate::import::block::quoted;
use crate::import::table_names::as_name;
use crate::sql::quote;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Key {
    /// A column that is a period as it stands.
    Column(String),
    /// A period of a column's time. `is_text` if the column spells a date.
    Timeframe {
        column: String,
        timeframe: &'static str,
        is_text: bool,
    },
    Merge(Vec<String>),
}

/// An item of `partitioned_by`: `day`, `month(at)` or `bucket(id, 8)`.
pub struct PartitionBy {
    pub written: String,
    pub function: Option<String>,
    pub column: String,
}

pub fn partitions(node: &Node) -> Vec<PartitionBy> {
    let read = |written: String| match written.split_once('(') {
        Some((function, rest)) => PartitionBy {
            function: Some(function.trim().into()),
            column: unquoted(rest.split([',', ')']).next().unwrap_or_default()),
            written,
        },
        None => PartitionBy { function: None, column: written.clone(), written },
    };
    node.names("partitioned_by").into_iter().map(read).collect()
}

/// The compiler decides which of them holds. `filters` are those of dbt's incremental runs.
pub fn candidates(node: &Node, built: Option<&BuiltTable>, filters: &[String]) -> VecDeque<Key> {
    let Some(strategy) = node.strategy() else { return VecDeque::new() };
    let forms = |column: &str, unit: Option<&str>| {
        let timeframe = match unit {
            Some("hour") => "hour",
            Some("month") => "month",
            Some("year") => "year",
            _ => "date",
        };
        let is_text = matches!(built.and_then(|it| it.type_of(column)), Some("string" | "varchar"));
        let timeframe = Key::Timeframe { column: column.into(), timeframe, is_text };
        let may_be_time = is_text || built.is_none_or(|it| it.is_time(column));
        [Key::Column(column.into()), timeframe].into_iter().filter(move |_| may_be_time)
    };
    let is_time = |column: &&String| built.is_some_and(|it| it.is_time(column));
    let unique_key = if strategy == "merge" { node.names("unique_key") } else { Vec::new() };
    let mut keys =
        unique_key.iter().filter(is_time).map(|it| Key::Column(it.clone())).collect_vec();
    keys.extend((!unique_key.is_empty()).then(|| Key::Merge(unique_key.clone())));
    for PartitionBy { function, column, .. } in partitions(node) {
        keys.extend(forms(&column, function.as_deref()));
    }
    for column in node.names("event_time") {
        keys.extend(forms(&column, node.word("batch_size").as_deref()));
    }
    let filters = filters.join(" ").to_lowercase();
    let columns = built.into_iter().flat_map(BuiltTable::columns).map(|it| it.name.to_lowercase());
    for column in columns.filter(|it| is_time(&it) && has_word(&filters, it)) {
        keys.extend(forms(&column, None));
    }
    keys.into_iter().unique().collect()
}

impl Key {
    pub fn column(&self) -> Option<&str> {
        match self {
            Key::Column(column) | Key::Timeframe { column, .. } => Some(column),
            Key::Merge(_) => None,
        }
    }

    /// Its line in a `derived_table`.
    pub fn line(&self) -> String {
        match self {
            Key::Column(column) => format!("increment_key: {}", quoted(column)),
            Key::Timeframe { column, timeframe, .. } => {
                format!("increment_key: \"{}_{timeframe}\"", as_name(column))
            }
            Key::Merge(columns) => format!("merge_key: {}", super::text::names(columns)),
        }
    }

    /// The field that the line names, if that is no column.
    pub fn dimension_group(&self) -> Option<String> {
        let Key::Timeframe { column, timeframe, is_text } = self else { return None };
        let (group, value) = (as_name(column), format!("${{TABLE}}.{}", quote::name(column)));
        let sql = if *is_text {
            format!("datatype: date sql: CAST({value} AS date)")
        } else {
            format!("sql: {value}")
        };
        Some(format!(
            "dimension_group: {group} {{ type: time timeframes: [{timeframe}] {sql} ;; }}"
        ))
    }
}
