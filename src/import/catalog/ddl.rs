//! Spells a table of the catalog as a statement, as far as its source needs it.

use itertools::Itertools;

use crate::athena::has_projection;
use crate::emit::quote::hive;
use crate::engine::{ListedColumn, ListedTable};
use crate::import::block::prose;
use crate::model::TableName;

pub fn statement(name: &TableName, table: &ListedTable) -> String {
    let description = table.description.as_ref().or(table.parameters.get("comment"));
    let properties = table.parameters.iter().filter(|(key, _)| {
        *key == "table_type"
            || (key.starts_with("projection.") && has_projection(&table.parameters))
    });
    let properties =
        properties.map(|(key, value)| format!("{} = {}", hive::string(key), hive::string(value)));
    // Glue goes on listing the columns that an Iceberg table has dropped.
    let is_current = |column: &&ListedColumn| {
        column.parameters.get("iceberg.field.current").is_none_or(|it| it != "false")
    };
    [
        format!("CREATE EXTERNAL TABLE {}", hive::table(name)),
        list("", table.storage_descriptor.columns.iter().filter(is_current).map(column)),
        comment(description),
        list("\nPARTITIONED BY", table.partition_keys.iter().map(column)),
        list("\nTBLPROPERTIES", properties),
    ]
    .concat()
}

fn list(head: &str, mut items: impl Iterator<Item = String>) -> String {
    let items = items.join(",\n  ");
    if items.is_empty() { items } else { format!("{head} (\n  {items}\n)") }
}

fn column(column: &ListedColumn) -> String {
    format!("{} {}{}", hive::name(&column.name), column.r#type, comment(column.comment.as_ref()))
}

fn comment(text: Option<&String>) -> String {
    let text = text.map(|it| prose(it)).filter(|it| !it.is_empty());
    text.map(|it| format!(" COMMENT {}", hive::string(&it))).unwrap_or_default()
}
