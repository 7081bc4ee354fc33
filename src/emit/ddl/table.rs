//! The table of a stored view, and staging tables of the same shape.

use super::{
    MANAGED_PROPERTY, Owner, Properties, column, property, write_clause, write_properties,
    write_table_comment,
};
use crate::diagnostic::MappedText;
use crate::emit::quote::hive;
use crate::emit::writer::SqlWriter;
use crate::model::{Storage, StorageFormat, StorageKind};
use crate::plan::steps::TablePlace;
use crate::plan::{KeySpelling, StoredColumn, TableLayout};
use crate::sql::Type;

/// What CTAS writes JSON with.
const JSON_SERDE: &str = "org.apache.hive.hcatalog.data.JsonSerDe";

pub fn create_table(layout: &TableLayout, place: &TablePlace) -> MappedText {
    create(layout, place, false)
}

/// A staging table must be new: one that exists may hold the rows of an earlier try.
pub fn create_staging_table(layout: &TableLayout, place: &TablePlace) -> MappedText {
    create(layout, place, true)
}

/// An Iceberg table with these columns and no partitions, which must be new.
pub fn create_scratch_table(
    layout: &TableLayout,
    place: &TablePlace,
    columns: impl Iterator<Item = (String, Type)>,
) -> MappedText {
    let storage = &layout.stored.storage;
    let columns = columns.map(|(name, ty)| column(&name, &ty, None, storage.kind));
    let mut sql = SqlWriter::new(layout.view.name.span);
    write_clause(
        &format!("CREATE TABLE {}", hive::table(&place.table)),
        columns.collect(),
        &mut sql,
    );
    sql.line("LOCATION ").push(hive::string(&place.folder));
    write_properties(
        "TBLPROPERTIES",
        &properties(storage, Owner::View(&place.table.database)),
        &mut sql,
    );
    sql.finish()
}

/// `columns` are indexes of the view's.
pub fn add_columns(layout: &TableLayout, columns: &[usize]) -> MappedText {
    let (view, kind) = (layout.view, layout.stored.storage.kind);
    let columns = columns.iter().map(|&index| &view.columns[index]);
    let columns =
        columns.map(|it| column(&it.name, &it.stored_ty, it.description.as_deref(), kind));
    let mut sql = SqlWriter::new(view.name.span);
    let head = format!("ALTER TABLE {} ADD COLUMNS", hive::table(&view.table));
    write_clause(&head, columns.collect(), &mut sql);
    sql.finish()
}

pub fn update_properties(layout: &TableLayout) -> MappedText {
    let mut sql = SqlWriter::new(layout.view.name.span);
    let head = format!("ALTER TABLE {} SET TBLPROPERTIES", hive::table(&layout.view.table));
    let storage = &layout.stored.storage;
    let own = (storage.kind == StorageKind::Iceberg).then(compacts_every_delete);
    write_properties(&head, &with_declared(Vec::from_iter(own), storage), &mut sql);
    sql.finish()
}

/// The view's `table_properties` take the place of pipec's own of the same name.
fn with_declared(mut properties: Properties, storage: &Storage) -> Properties {
    properties.retain(|(key, _)| storage.properties.iter().all(|(declared, _)| declared != key));
    [properties, storage.properties.clone()].concat()
}

/// By default OPTIMIZE passes over a file that only one MERGE has deleted from.
fn compacts_every_delete() -> (String, String) {
    property("optimize_rewrite_delete_file_threshold", 1)
}

fn create(layout: &TableLayout, place: &TablePlace, is_staging: bool) -> MappedText {
    let storage = &layout.stored.storage;
    let definition = |it: &StoredColumn| {
        let description = it.own.filter(|_| !is_staging).and_then(|own| own.description.as_deref());
        column(it.name, &it.ty, description, storage.kind)
    };
    let (create, columns, partitions) = match storage.kind {
        StorageKind::Hive => {
            let (columns, partitions) =
                layout.columns.split_at(layout.columns.len() - layout.partitions.len());
            ("CREATE EXTERNAL TABLE", columns, partitions.iter().map(definition).collect())
        }
        StorageKind::Iceberg => {
            ("CREATE TABLE", &layout.columns[..], iceberg_partitions(layout, is_staging))
        }
    };
    let unless_there = if is_staging { "" } else { " IF NOT EXISTS" };

    let mut sql = SqlWriter::new(layout.view.name.span);
    let head = format!("{create}{unless_there} {}", hive::table(&place.table));
    write_clause(&head, columns.iter().map(definition).collect(), &mut sql);
    // Athena's CREATE TABLE for Iceberg takes no comment on the table.
    let has_comment = !is_staging && storage.kind == StorageKind::Hive;
    write_table_comment(layout.view.description.as_deref().filter(|_| has_comment), &mut sql);
    write_clause("PARTITIONED BY", partitions, &mut sql);
    if storage.kind == StorageKind::Hive {
        sql.line(match storage.format {
            StorageFormat::Json => format!("ROW FORMAT SERDE '{JSON_SERDE}'"),
            format => format!("STORED AS {}", format_name(format)),
        });
    }
    sql.line("LOCATION ").push(hive::string(&place.folder));
    let own = properties(storage, Owner::View(&place.table.database));
    write_properties(
        "TBLPROPERTIES",
        &if is_staging { own } else { with_declared(own, storage) },
        &mut sql,
    );
    sql.finish()
}

pub fn format_name(format: StorageFormat) -> &'static str {
    match format {
        StorageFormat::Parquet => "PARQUET",
        StorageFormat::Orc => "ORC",
        StorageFormat::Avro => "AVRO",
        StorageFormat::Json => "JSON",
    }
}

fn iceberg_partitions(layout: &TableLayout, is_staging: bool) -> Vec<String> {
    // The rows of a few keys may lie in more months than one INSERT can write to.
    if let Some(column) = layout.view.tracked_column().filter(|_| !is_staging) {
        return vec![format!("month({})", hive::name(&column.name))];
    }
    let mut partitions: Vec<_> = layout.partitions.iter().map(|name| hive::name(name)).collect();
    if layout.key.as_ref().is_some_and(|key| key.spelling == KeySpelling::Timestamp) {
        partitions[0] = format!("day({})", partitions[0]);
    }
    partitions
}

fn properties(storage: &Storage, owner: Owner) -> Properties {
    let mark = property(MANAGED_PROPERTY, owner);
    let (mut properties, codec_key) = match (storage.kind, storage.format) {
        (StorageKind::Iceberg, format) => {
            let format = format_name(format).to_lowercase();
            let own = [
                property("table_type", "ICEBERG"),
                property("format", format),
                // Otherwise Athena sets a property that Iceberg 1.9 and later refuse.
                property("write_data_path_enabled", true),
                compacts_every_delete(),
            ];
            (own.into(), "write_compression")
        }
        (_, StorageFormat::Parquet) => (vec![mark], "parquet.compression"),
        (_, StorageFormat::Orc) => (vec![mark], "orc.compress"),
        (_, StorageFormat::Avro | StorageFormat::Json) => (vec![mark], "write.compression"),
    };
    properties.extend(storage.compression.iter().map(|codec| property(codec_key, codec)));
    properties
}
