//! What becomes of a node's `config`: a key of its block, a reason to stay in dbt, or a note.

use itertools::Itertools;
use serde_json::Value;

use super::artifacts::{BuiltTable, Node};
use super::keys::{Key, PartitionBy, partitions};
use super::note::Note;
use super::text::{OptionalLine, names, scalar};
use crate::athena::MAX_WRITERS;
use crate::import::block::quoted;
use crate::import::columns::spelled_name;

/// The settings that the import turns into something, and those that only steer how dbt does its work.
#[rustfmt::skip]
const SETTLED: &[&str] = &[
    "alias", "batch_size", "begin", "column_types", "concurrent_batches", "database", "delimiter",
    "docs", "enabled", "event_time", "force_batch", "format", "full_refresh", "ha", "incremental_strategy",
    "lookback", "materialized", "native_drop", "on_configuration_change", "partitioned_by",
    "partitions_limit", "persist_docs", "quote_columns", "quoting", "s3_data_naming", "s3_tmp_table_dir",
    "schema", "seed_by_insert", "static_analysis", "table_properties", "table_type", "tags",
    "temp_schema", "unique_key", "unique_tmp_table_suffix", "versions_to_keep", "write_compression",
];

/// With one of these, a MERGE leaves other rows than its query gives.
#[rustfmt::skip]
const OF_THE_MERGE: &[&str] = &[
    "delete_condition", "insert_condition", "merge_exclude_columns", "merge_update_columns",
    "merge_update_columns_default_rule", "merge_update_columns_rules", "update_condition",
];

/// A guess at the partitions of one period, which leaves room for a few periods in a statement.
const PARTITIONS_OF_A_PERIOD: u64 = 20;

/// Why the node cannot be moved, whatever its SQL.
pub fn obstacle(node: &Node) -> Option<Note> {
    let by_nature = |why: &str, help: &str| Note::differs(format!("stays in dbt: {why}"), help);
    let condition = OF_THE_MERGE.iter().find(|key| is_set(node.setting(key)));
    Some(match node.materialized() {
        "snapshot" => by_nature(
            "it is a snapshot, whose history is in no source",
            "over a change log or dated extracts, a `merge_key` with `lead` gives the same",
        ),
        _ if node.language.as_deref() == Some("python") => by_nature("it is written in Python", ""),
        _ if node.table().catalog.is_some() || is_set(node.setting("catalog_name")) => {
            Note::stays("pipec makes tables only in `AwsDataCatalog`", "")
        }
        "incremental" if *node.setting("full_refresh") == false => Note::stays(
            "`full_refresh: false` says that its query would not give its history again",
            "if it would, remove that; `history_from` can bring the older rows along",
        )
        .at("full_refresh"),
        "incremental" if let Some(key) = condition => Note::stays(
            format!("with `{key}`, its table is not what its query gives"),
            "say it in the query: which row of a key wins, and which is a delete",
        )
        .at(*key),
        "view" | "ephemeral" | "table" | "table_hive_ha" | "incremental" | "seed" => return None,
        other => Note::stays(format!("pipec does not know the materialisation `{other}`"), ""),
    })
}

/// One note for each setting that is not carried over.
pub fn left_out(node: &Node) -> impl Iterator<Item = Note> {
    let is_left = |(key, value): &(&String, &Value)| match key.as_str() {
        "contract" => value["enforced"] == true,
        "access" => *value != "protected",
        "on_schema_change" => is_set(value) && *value != "ignore",
        key => !SETTLED.contains(&key) && is_set(value),
    };
    node.config.iter().filter(is_left).map(|(key, value)| {
        let help = match key.as_str() {
            "pre-hook" | "post-hook" => {
                let hooks = value.as_array().into_iter().flatten().map(|it| scalar(&it["sql"]));
                format!("if it changes rows, say that in the query: {}", hooks.format("; "))
            }
            "on_schema_change" => "`on_change` says what a run does with a changed view".into(),
            "s3_data_dir" | "external_location" => {
                "its files lie below the project's `location`".into()
            }
            "incremental_predicates" => "pipec derives which rows a write may replace".into(),
            _ => format!("it was {}", crate::model::names::excerpt(&value.to_string())),
        };
        Note::differs(format!("is moved without its `{key}`"), help).at(key.replace('-', "_"))
    })
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(entries) => entries.values().any(is_set),
        Value::Bool(true) | Value::Number(_) => true,
    }
}

/// The keys of a `derived_table` that say how its files are written.
pub fn storage(node: &Node) -> Vec<OptionalLine> {
    let word = |setting: &str, key: &str| {
        let value = node.word(setting)?;
        Some(OptionalLine::new(format!("`{setting}`"), format!("{key}: {}", spelled_name(&value))))
    };
    let properties = node.setting("table_properties").as_object().filter(|it| !it.is_empty());
    let properties = properties.map(|all| {
        // dbt writes each value into its SQL as it stands, so a text comes with quotes.
        let pair = |(key, value): (&String, _)| {
            format!("{}: {}", quoted(key), quoted(scalar(value).trim_matches('\'')))
        };
        OptionalLine::new(
            "`table_properties`",
            format!("table_properties: [{}]", all.iter().map(pair).join(", ")),
        )
    });
    [word("format", "format"), word("write_compression", "compression"), properties]
        .into_iter()
        .flatten()
        .collect()
}

/// The partitions beyond the `key`. `values_of` gives those that a test allows in a column.
pub fn layout(
    node: &Node,
    built: Option<&BuiltTable>,
    key: Option<&Key>,
    values_of: impl Fn(&str) -> Option<Vec<String>>,
) -> Vec<OptionalLine> {
    let (is_keyed, has_periods) =
        (matches!(key, Some(Key::Merge(_))), key.and_then(Key::column).is_some());
    let mut further = partitions(node);
    further.retain(|it| Some(it.column.as_str()) != key.and_then(Key::column));
    let room = if has_periods { PARTITIONS_OF_A_PERIOD } else { MAX_WRITERS };
    let share = (room as f64).powf(1.0 / further.len().max(1) as f64) as u64;
    let is_time = |column: &str| built.is_some_and(|it| it.is_time(column));
    let tracked = further.iter().position(|it| is_keyed && is_time(&it.column));
    let optional_line =
        |(index, PartitionBy { written, function, column }): (usize, &PartitionBy)| {
            let (what, name) = (format!("partition `{written}`"), spelled_name(column));
            match values_of(column) {
                _ if Some(index) == tracked => OptionalLine::new(what, format!("tracks: {name}")),
                _ if is_keyed => {
                    OptionalLine::impossible(what, "a keyed table is partitioned only by a time")
                }
                _ if function.is_some() => {
                    OptionalLine::impossible(what, "a further partition is a column as it stands")
                }
                Some(values) => OptionalLine::new(
                    what,
                    format!("partition: {name} {{ values: {} }}", names(&values)),
                ),
                None if is_time(column) => OptionalLine::impossible(
                    what,
                    &format!("one write takes at most {MAX_WRITERS} partitions"),
                ),
                None if has_periods && !node.is_iceberg() => OptionalLine::impossible(
                    what,
                    &format!("add `partition: {name} {{ values: […] }}`, with all of them"),
                ),
                None => OptionalLine::new(
                    what,
                    format!("partition: {name} {{ max_values: {share} }} # a guess"),
                ),
            }
        };
    further.iter().enumerate().map(optional_line).collect()
}
