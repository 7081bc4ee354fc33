//! Comments that ask for the promises about time, which no statement makes.

use itertools::Itertools;

use super::block::SourceBlock;
use super::statement::{HiveColumn, HiveTable};
use crate::model::names::excerpt;

const MAX_CANDIDATES: usize = 5;

pub fn for_date_partition(table: &HiveTable, block: &mut SourceBlock) {
    if let Some(evidence) = evidence(table) {
        return block.comment(evidence);
    }
    block.comment("If each row lies in the folder of its own time, say which column holds that:");
    suggest_tracks(table, block);
}

/// For a table with no `date` partition.
pub fn for_source(table: &HiveTable, block: &mut SourceBlock) {
    if let Some(evidence) = evidence(table) {
        return block.comment(evidence);
    } else if table.partitions.is_empty() {
        block.comment("If rows arrive in the order of a time, say which column holds it:");
    } else {
        block.comment(
            "If partitions spell a time, give them `type: date` and a `format`. Then say, on the \
             first, which column's time puts a row in its folder:",
        );
    }
    suggest_tracks(table, block);
}

/// `partitioned` is a time that the table is partitioned by, as it stands in a `source`.
pub fn for_iceberg(table: &HiveTable, partitioned: Option<&str>, block: &mut SourceBlock) {
    if let Some(evidence) = evidence(table) {
        return block.comment(evidence);
    }
    let Some(column) = partitioned else {
        block.comment("If each row has a time that is never NULL, say which column holds it:");
        return suggest_tracks(table, block);
    };
    block.comment("The table is partitioned by this time. If it is never NULL, say:");
    block.comment(&format!("  tracks: {column}\n  late: \"1 hour\""));
}

fn evidence(table: &HiveTable) -> Option<&str> {
    table.observed.as_ref()?.evidence.as_deref()
}

fn suggest_tracks(table: &HiveTable, block: &mut SourceBlock) {
    block.comment("  tracks: COLUMN\n  late: \"1 hour\"");
    let names = |wanted: fn(&HiveColumn) -> bool| {
        let columns = table.columns.iter().filter(|column| wanted(column));
        columns.take(MAX_CANDIDATES).map(|column| excerpt(&column.name)).join(", ")
    };
    let (times, named_so) = (names(is_time), names(|it| !is_time(it) && is_named_like_a_time(it)));
    if !times.is_empty() {
        block.comment(&format!("Columns that are times: {times}."));
    }
    if !named_so.is_empty() {
        block.comment(&format!("Columns that one with `sql` might turn into a time: {named_so}."));
    }
}

pub fn is_time(column: &HiveColumn) -> bool {
    matches!(column.ty.name.as_str(), "date" | "timestamp")
}

fn is_named_like_a_time(column: &HiveColumn) -> bool {
    let name = column.name.as_str();
    matches!(column.ty.name.as_str(), "string" | "varchar" | "int" | "bigint")
        && (matches!(name, "ts" | "start" | "end")
            || ["time", "timestamp", "date", "_at", "_ts", "_ms"]
                .iter()
                .any(|it| name.ends_with(it)))
}
