//! Writes a table's partitions.

use super::block::SourceBlock;
use super::columns::{close_block, open_block};
use super::dates;
use super::projection::ProjectionWriter;
use super::properties::PendingProperties;
use super::statement::{HiveColumn, HiveTable};
use super::suggestion;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::import::{IMPORTED_DIFFERENTLY, REGISTERED_PARTITIONS};
use crate::model::names::excerpt;
use crate::time::Moment;

/// `projections` has the properties of each, if the table is projected.
pub fn write(
    table: &HiveTable,
    projections: Option<Vec<PendingProperties>>,
    now: Moment,
    block: &mut SourceBlock,
) {
    if projections.is_none() && table.observed.is_none() {
        warn_of_registered(&table.partitions, block);
    }
    let (finer, mut start) = match table.observed.as_ref().and_then(|it| it.dates.clone()) {
        Some((formats, start)) => (formats.into_iter().map(Some).collect(), Some(start)),
        None => {
            let projections = projections.as_deref().unwrap_or_default();
            (dates::finer_fields(&table.partitions, projections), None)
        }
    };
    let finest = finer.iter().flatten().filter_map(|format| format.fields().max()).max();
    let mut projections = projections.into_iter().flatten();
    let mut finer = finer.into_iter();
    let mut is_dated = false;
    for partition in &table.partitions {
        open_block("partition", partition, block);
        let kind = match (projections.next(), finer.next().flatten()) {
            (_, Some(format)) => {
                block.push(format!("type: date format: \"{format}\" "), partition.name.span);
                if let Some(start) = start.take() {
                    block.push(format!("start: \"{start}\" "), partition.name.span);
                }
                Some("date")
            }
            (Some(properties), None) => {
                ProjectionWriter { partition, properties, block }.write(now, finest)
            }
            (None, None) => {
                block.push("type: injected ", partition.name.span);
                Some("injected")
            }
        };
        let default = if kind == Some("integer") { "int" } else { "string" };
        if let Some(datatype) = datatype(partition, block).filter(|&it| it != default) {
            block.push(format!("datatype: {datatype}"), partition.ty.span);
        }
        if kind == Some("date") && !std::mem::replace(&mut is_dated, true) {
            block.blank_line();
            suggestion::for_date_partition(table, block);
        }
        close_block(partition, block);
    }
    if !is_dated {
        block.blank_line();
        suggestion::for_source(table, block);
    }
}

fn datatype(partition: &HiveColumn, block: &mut SourceBlock) -> Option<&'static str> {
    let (name, ty) = (excerpt(&partition.name), &partition.ty);
    match ty.name.as_str() {
        "string" | "varchar" => Some("string"),
        "date" => Some("date"),
        "timestamp" => Some("timestamp"),
        "int" | "integer" => Some("int"),
        "tinyint" | "smallint" | "bigint" => {
            let message = format!("`{name}` is imported as `int`, not `{}`", ty.name);
            let problem = Diagnostic::new(IMPORTED_DIFFERENTLY, message).at(ty.span, "");
            block.report(problem.help("if its values need over 32 bits, write `datatype: string`"));
            Some("int")
        }
        other => {
            let message = format!("the partition `{name}` cannot be `{}`", excerpt(other));
            let help = "declare it as `string`, and add a computed column that converts it";
            block.refuse(message, ty.span, "expected `string`, `date`, `timestamp` or `int`", help);
            None
        }
    }
}

/// Registered partitions may lie anywhere, and the statement does not say where.
fn warn_of_registered(partitions: &[HiveColumn], block: &mut SourceBlock) {
    let [first, ..] = partitions else { return };
    let message = format!("pipec will find only folders named like `{}=…`", excerpt(&first.name));
    let problem = Diagnostic::new(REGISTERED_PARTITIONS, message)
        .at(first.name.span, "the partitions are registered, not projected")
        .help(
            "if they were added with locations of their own, project them, or leave out `location`",
        );
    block.report(problem);
}
