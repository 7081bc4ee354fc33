//! Statements for Hive tables: staging a batch, and pointing partitions at it.

use itertools::Itertools;

use crate::diagnostic::MappedText;
use crate::emit::ddl::format_name;
use crate::emit::query::Rows;
use crate::emit::quote::{hive, trino};
use crate::emit::writer::{INDENT, SqlWriter};
use crate::model::TableName;
use crate::plan::TableLayout;
use crate::plan::steps::{PartitionKey, TablePlace};

pub(super) fn create_table_as(
    layout: &TableLayout,
    rows: &Rows,
    staging: &TablePlace,
) -> MappedText {
    let storage = &layout.stored.storage;
    let array =
        |names: &[&str]| format!("ARRAY[{}]", names.iter().map(|it| trino::string(it)).join(", "));
    let mut properties = vec![
        format!("external_location = {}", trino::string(&staging.folder)),
        format!("format = '{}'", format_name(storage.format)),
    ];
    if let Some(codec) = &storage.compression {
        properties.push(format!("write_compression = {}", trino::string(codec)));
    }
    if !layout.partitions.is_empty() {
        properties.push(format!("partitioned_by = {}", array(&layout.partitions)));
    }
    // Each bucket is one file. Only the staging table knows of them, so readers assume nothing.
    if let Some((count, column)) = storage.file_count.zip(layout.stored.bucket_column) {
        properties.push(format!("bucketed_by = {}", array(&[&layout.view.columns[column].name])));
        properties.push(format!("bucket_count = {}", count.value));
    }

    let mut sql = SqlWriter::new(layout.view.name.span);
    sql.line("CREATE TABLE ").push(trino::table(&staging.table));
    sql.line("WITH ").parenthesized(|sql| sql.lines(properties)).push(" AS");
    rows.write_table_columns(layout, None, &mut sql);
    sql.finish()
}

pub(super) fn swap_partition(layout: &TableLayout, folder: &str, key: &PartitionKey) -> MappedText {
    let mut sql = alter_table(layout, &layout.view.table);
    sql.push(" ").push(spec(&partition_names(layout), key));
    sql.start_line(INDENT).push("SET LOCATION ").push(location(layout, folder, key));
    sql.finish()
}

pub(super) fn add_partitions(
    layout: &TableLayout,
    table: &TableName,
    folder: &str,
    keys: &[PartitionKey],
) -> MappedText {
    let (mut sql, names) = (alter_table(layout, table), partition_names(layout));
    sql.push(" ADD IF NOT EXISTS").indented(|sql| {
        for key in keys {
            sql.line(spec(&names, key));
            sql.start_line(INDENT).push("LOCATION ").push(location(layout, folder, key));
        }
    });
    sql.finish()
}

pub(super) fn drop_partitions(layout: &TableLayout, keys: &[PartitionKey]) -> MappedText {
    let (mut sql, names) = (alter_table(layout, &layout.view.table), partition_names(layout));
    sql.push(" DROP IF EXISTS").indented(|sql| sql.lines(keys.iter().map(|key| spec(&names, key))));
    sql.finish()
}

fn alter_table(layout: &TableLayout, table: &TableName) -> SqlWriter {
    let mut sql = SqlWriter::new(layout.view.name.span);
    sql.line("ALTER TABLE ").push(hive::table(table));
    sql
}

fn partition_names(layout: &TableLayout) -> Vec<String> {
    layout.partitions.iter().map(|name| hive::name(name)).collect()
}

/// A script has one for each partition, which makes `format!` too slow.
fn spec(names: &[String], key: &PartitionKey) -> String {
    let mut spec = String::with_capacity(64) + "PARTITION (";
    for (index, (name, value)) in names.iter().zip(key).enumerate() {
        spec.extend([if index == 0 { "" } else { ", " }, name, " = ", &hive::string(value)]);
    }
    spec + ")"
}

/// Where CTAS and INSERT put a partition's files, below a staging `folder`.
pub fn partition_folder(layout: &TableLayout, folder: &str, key: &PartitionKey) -> String {
    let pairs = layout.partitions.iter().zip(key);
    let below: String = pairs.map(|(name, value)| hive::folder(name, value)).collect();
    [folder, &below].concat()
}

fn location(layout: &TableLayout, folder: &str, key: &PartitionKey) -> String {
    hive::string(&partition_folder(layout, folder, key))
}
