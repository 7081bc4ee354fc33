//! Writes an Iceberg table, whose location, properties and partitions stay in its own metadata.

use super::block::SourceBlock;
use super::statement::HiveTable;
use super::{columns, suggestion};

pub fn write(mut table: HiveTable, block: &mut SourceBlock) {
    // Partitions that are given with their types are further columns.
    table.columns.append(&mut table.partitions);
    block.line("format: iceberg", table.name.span);
    block.blank_line();
    columns::write(&table, false, block);
    block.blank_line();
    let partitioned = partitioning_time(&table).map(columns::spelled_name);
    suggestion::for_iceberg(&table, partitioned.as_deref(), block);
    block.line("}", table.name.span);
}

/// A column that is cut into periods comes before a time that is a partition as it stands.
pub fn partitioning_time(table: &HiveTable) -> Option<&str> {
    let is_time = |name: &str| {
        table.columns.iter().any(|column| column.name.value == name && suggestion::is_time(column))
    };
    let rank = |function: Option<&str>| match function.map(|it| it.trim_end_matches('s')) {
        Some("year" | "month" | "day" | "hour") => Some(0),
        Some(_) => None,
        None => Some(1),
    };
    let times = table.transforms.iter().filter(|transform| is_time(&transform.column));
    let ranked = times.filter_map(|it| Some((rank(it.function.as_deref())?, it.column.as_str())));
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, column)| column)
}
