//! Spells the steps that write a stored view's table.

mod guard;
mod hive;
mod iceberg;
pub mod keyed;

use super::ddl;
use super::query::Rows;
use super::quote::trino;
use super::writer::SqlWriter;
use crate::checked::{Checked, ViewId};
use crate::diagnostic::MappedText;
use crate::model::TableName;
use crate::plan::steps::TableStep;
use crate::plan::{AuditOf, Reads, TableLayout};

pub use guard::refusal;
pub use hive::partition_folder;

pub fn spell(project: &Checked, view: ViewId, step: &TableStep) -> MappedText {
    let layout = &TableLayout::of(&project[view]).expect("only a stored view has a table");
    let (live, origin) = (&layout.view.table, layout.view.name.span);
    let rows = |reads: &Reads| Rows::of_batch(project, view, reads.clone());
    match step {
        TableStep::Create(place) => ddl::create_table(layout, place),
        TableStep::AddColumns(columns) => ddl::add_columns(layout, columns),
        TableStep::Stage(reads, staging) => hive::create_table_as(layout, &rows(reads), staging),
        TableStep::CreateStaging(staging) => ddl::create_staging_table(layout, staging),
        TableStep::RegisterStaged(staging) => ddl::repair_table(staging, origin),
        TableStep::RequireEmpty(staging) => guard::is_empty(layout, staging),
        TableStep::Insert(reads, staging) => insert(layout, &rows(reads), staging),
        TableStep::CreateKeys(place) => keyed::create_keys(layout, place),
        TableStep::InsertKeys(reads, keys) => keyed::insert_keys(project, layout, reads, keys),
        TableStep::InsertByKey(reads, staged) => keyed::insert_rows(project, view, reads, staged),
        TableStep::MergeKeys { staged, months } => keyed::merge(layout, staged, *months),
        TableStep::CheckHistory(periods) => guard::history_fits(project, view, *periods),
        TableStep::CheckValues { table, partition } => {
            guard::values_are_listed(layout, table, *partition)
        }
        TableStep::Audit { batch, audit } => {
            let of = AuditOf::Batch(view, *audit, batch.clone());
            guard::audit(project, view, &layout.stored.audits[*audit], &of)
        }
        TableStep::UpdateProperties => ddl::update_properties(layout),
        TableStep::CheckZone(clock, during) => guard::zone_agrees(layout, clock, *during),
        TableStep::SwapTable { folder } => ddl::set_location(live, folder, origin),
        TableStep::SwapPartition { folder, partition } => {
            hive::swap_partition(layout, folder, partition)
        }
        TableStep::AddPartitions { folder, partitions } => {
            hive::add_partitions(layout, live, folder, partitions)
        }
        TableStep::AddStaged { table, folder, partitions } => {
            hive::add_partitions(layout, table, folder, partitions)
        }
        TableStep::DropPartitions(partitions) => hive::drop_partitions(layout, partitions),
        TableStep::Merge { into, batch, from } => {
            iceberg::merge(layout, into, batch.periods(), from, rows)
        }
        TableStep::DeleteOutside(kept) => iceberg::delete_outside(layout, *kept),
        TableStep::Rename { from, to } => iceberg::rename(from, to, origin),
        TableStep::DropStaging(staging) => ddl::drop_table(staging, origin),
        TableStep::Compact(table, batch) => iceberg::optimize(layout, table, batch.periods()),
        TableStep::Vacuum => iceberg::vacuum(live, origin),
        TableStep::KeepOneSnapshot => iceberg::keep_one_snapshot(live, origin),
        TableStep::KeepDefaultSnapshots => iceberg::keep_default_snapshots(live, origin),
    }
}

fn insert(layout: &TableLayout, rows: &Rows, into: &TableName) -> MappedText {
    let mut sql = SqlWriter::new(layout.view.name.span);
    sql.line("INSERT INTO ").push(trino::table(into));
    rows.write_table_columns(layout, None, &mut sql);
    sql.finish()
}
