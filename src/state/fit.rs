//! Whether a real table is what its declaration says. Each function gives the first difference, for people.

use itertools::Itertools;

use crate::athena::has_projection;
use crate::checked::{Source, SourceColumnKind};
use crate::emit::{self, MANAGED_PROPERTY, Owner};
use crate::engine::{CatalogTable, TableKind};
use crate::model::{PartitionValues, StorageFormat, StorageKind};
use crate::plan::TableLayout;
use crate::sql::Type;

const TEMPLATE: &str = "storage.location.template";

/// Why the view's rows cannot be written to `table`, even if columns were added to it.
pub fn view_conflict(table: &CatalogTable, layout: &TableLayout) -> Option<String> {
    let retyped = layout.columns.iter().find_map(|column| {
        let held = type_of(table, column.name)?;
        (!holds(&held, &column.ty) || !holds(&column.ty, &held)).then(|| {
            format!("its table holds `{}` as `{held}`, and not as `{}`", column.name, column.ty)
        })
    });
    let storage = &layout.stored.storage;
    if retyped.is_some() || table.kind != TableKind::Hive || storage.kind != StorageKind::Hive {
        return retyped;
    }
    let serde = table.properties.get(emit::SERDE_PROPERTY).map(|it| it.to_lowercase());
    let format = emit::format_name(storage.format).to_lowercase();
    let is_in_order = table.columns.iter().map(|(name, _)| name).eq(layout.names());
    if !table.partition_keys.iter().eq(&layout.partitions) {
        Some(format!("its table is partitioned by ({})", table.partition_keys.join(", ")))
    } else if serde.is_some_and(|serde| !serde.contains(&format)) {
        Some(format!("its table is not in the format `{format}`"))
    } else {
        // ORC is read by position.
        (storage.format == StorageFormat::Orc && !is_in_order)
            .then(|| "its table has its columns in another order".into())
    }
}

/// Why the view's table could not read the files of a batch that was staged as `staged`.
pub fn staged_conflict(staged: &CatalogTable, layout: &TableLayout) -> Option<String> {
    layout.columns.iter().find_map(|column| {
        let written = type_of(staged, column.name).filter(|it| !holds(&column.ty, it))?;
        Some(format!("Athena gave `{}` the type `{written}`, and not `{}`", column.name, column.ty))
    })
}

/// Why a query of `table` may find other rows than the source declares. `used` are indexes of its
/// columns.
///
/// A table that pipec made for any project is held to the whole declaration. One that was made in
/// another way may spell the same rows differently, so only its folder and its types count.
pub fn source_conflict(
    table: &CatalogTable,
    source: &Source,
    used: impl Iterator<Item = usize>,
) -> Option<String> {
    if let Some(kind) = not_iceberg(table, source) {
        return Some(format!("it is {kind}, and not an Iceberg table"));
    }
    let mut stored = used
        .map(|index| &source.columns[index])
        .filter(|it| matches!(it.kind, SourceColumnKind::Stored));
    let rounded = stored.find_map(|column| {
        let real = type_of(table, &column.name).filter(|real| is_rounded(real, &column.ty))?;
        Some(format!("`{}` is `{real}` there, and not `{}`", column.name, column.ty))
    });
    let settings =
        emit::source_settings(&source.declared).filter(|_| table.kind != TableKind::View);
    let Some(settings) = settings.filter(|_| rounded.is_none()) else { return rounded };
    let is_pipecs = table.properties.contains_key(MANAGED_PROPERTY);
    other_folder(table, source, &settings).or_else(|| {
        let mut differing = settings.iter().filter_map(|(key, declared)| {
            let real = table.properties.get(key).filter(|real| is_pipecs && *real != declared)?;
            (key != TEMPLATE && !range_covers(source, key, real, declared))
                .then(|| format!("its `{key}` is `{real}`, and not `{declared}`"))
        });
        differing.next().or_else(|| moved_column(table, source).filter(|_| is_pipecs))
    })
}

/// Whether the table of a source that this project defines has to be made again.
pub fn source_has_drifted(table: &CatalogTable, source: &Source) -> bool {
    let declared = held_columns(source);
    !declared.eq(table.columns.iter().map(|(name, _)| name))
        || source_conflict(table, source, 0..source.columns.len()).is_some()
}

/// Whose the table is, if it is another project's.
pub fn other_owner<'a>(table: &'a CatalogTable, database: &str) -> Option<&'a String> {
    table.properties.get(MANAGED_PROPERTY).filter(|_| !table.is_of(Owner::Source(database)))
}

/// What the table is, if the source wrongly says `format: iceberg`.
fn not_iceberg(table: &CatalogTable, source: &Source) -> Option<&'static str> {
    let declared = &source.declared;
    match table.kind {
        _ if !declared.is_iceberg => None,
        TableKind::View => Some("a view"),
        // Only `AwsDataCatalog` is known to mark its Iceberg tables.
        TableKind::Hive if declared.table.catalog.is_none() => Some("a table over files"),
        TableKind::Hive | TableKind::Iceberg => None,
    }
}

fn other_folder(
    table: &CatalogTable,
    source: &Source,
    settings: &[(String, String)],
) -> Option<String> {
    let as_folder = |url: &str| format!("{}/", url.trim_end_matches('/'));
    let is_projected = has_projection(&table.properties);
    let declared =
        settings.iter().find(|(key, _)| key == TEMPLATE).map(|(_, it)| it).filter(|_| is_projected);
    let (real, declared) = match declared {
        Some(declared) => {
            let mut levels = table.partition_keys.iter().map(|key| format!("{key}=${{{key}}}/"));
            let default = format!("{}{}", table.location, levels.join(""));
            (table.properties.get(TEMPLATE).map_or(default, |it| as_folder(it)), declared)
        }
        None => (table.location.clone(), &source.declared.files.as_ref()?.location.value),
    };
    (real != as_folder(declared)).then(|| format!("it reads {real}, and not {declared}"))
}

/// A projection that has more dates than the source declares hides none of its rows.
fn range_covers(source: &Source, key: &str, real: &str, declared: &str) -> bool {
    let name = key.strip_prefix("projection.").and_then(|it| it.strip_suffix(".range"));
    let partition = source.declared.partitions.iter().find(|it| Some(it.name.as_str()) == name);
    let Some(PartitionValues::Date(format)) = partition.map(|it| &it.values) else { return false };
    let Some(((real_start, real_end), (start, end))) =
        real.split_once(',').zip(declared.split_once(','))
    else {
        return false;
    };
    let is_ordered =
        |first, last| format.parse(first).zip(format.parse(last)).is_some_and(|(a, b)| a <= b);
    let is_open = real_end.starts_with("NOW") && !end.starts_with("NOW");
    is_ordered(real_start, start) && (real_end == end || is_open || is_ordered(end, real_end))
}

/// In a format that is read by position, the same name in another place is another field.
fn moved_column(table: &CatalogTable, source: &Source) -> Option<String> {
    source
        .declared
        .files
        .as_ref()
        .filter(|files| super::fingerprint::is_read_by_position(files))?;
    let stored = source.columns.iter().filter(|it| matches!(it.kind, SourceColumnKind::Stored));
    let mut pairs =
        stored.zip(&table.columns).filter(|(declared, (real, _))| declared.name != *real);
    pairs
        .next()
        .map(|(declared, (real, _))| format!("it has `{real}` in the place of `{}`", declared.name))
}

fn held_columns(source: &Source) -> impl Iterator<Item = &String> {
    let held = source
        .columns
        .iter()
        .filter(|it| matches!(it.kind, SourceColumnKind::Stored | SourceColumnKind::Partition));
    held.map(|column| &column.name)
}

/// Absent if it has no such column, or spells the type in a way that pipec does not know.
fn type_of(table: &CatalogTable, column: &str) -> Option<Type> {
    Type::parse(&table.columns.iter().find(|(name, _)| name == column)?.1).ok()
}

/// Whether a column of type `wide` reads files that were written as `narrow`. The catalog does not
/// keep a text's length or a timestamp's precision faithfully, so those are not compared.
fn holds(wide: &Type, narrow: &Type) -> bool {
    let rank = |ty: &Type| {
        [Type::TinyInt, Type::SmallInt, Type::Integer, Type::BigInt].iter().position(|it| it == ty)
    };
    match (wide, narrow) {
        _ if wide.is_integral() && narrow.is_integral() => rank(wide) >= rank(narrow),
        (
            Type::Decimal { precision, scale },
            Type::Decimal { precision: digits, scale: fraction },
        ) => scale == fraction && precision >= digits,
        (Type::Double, Type::Real)
        | (Type::Varchar(_) | Type::Char(_), Type::Varchar(_) | Type::Char(_))
        | (Type::Timestamp { .. }, Type::Timestamp { .. }) => true,
        (Type::Array(_), Type::Array(_))
        | (Type::Map(..), Type::Map(..))
        | (Type::Row(_), Type::Row(_)) => {
            let names = |ty: &Type| {
                if let Type::Row(fields) = ty {
                    fields.iter().map(|it| it.name.clone()).collect()
                } else {
                    Vec::new()
                }
            };
            names(wide) == names(narrow)
                && wide.parts().zip(narrow.parts()).all(|(a, b)| holds(a, b))
        }
        _ => wide == narrow,
    }
}

/// Whether storing a `real` value as the `declared` type loses digits, which Athena does in silence.
fn is_rounded(real: &Type, declared: &Type) -> bool {
    let fraction = |ty: &Type| match *ty {
        Type::Decimal { scale, .. } => Some(scale),
        Type::Real => Some(u8::MAX - 1),
        Type::Double => Some(u8::MAX),
        _ => ty.is_integral().then_some(0),
    };
    match (real, declared) {
        (Type::Timestamp { .. }, Type::Date) => true,
        (Type::Array(real), Type::Array(declared))
        | (Type::Map(_, real), Type::Map(_, declared)) => is_rounded(real, declared),
        (Type::Row(real), Type::Row(declared)) => declared.iter().any(|field| {
            real.iter().any(|it| it.name == field.name && is_rounded(&it.ty, &field.ty))
        }),
        _ => fraction(real).zip(fraction(declared)).is_some_and(|(real, declared)| real > declared),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_holds_only_what_its_readers_can_widen() {
        let cases = [
            ("bigint", "int", true),
            ("int", "bigint", false),
            ("double", "bigint", false),
            ("decimal(12,2)", "decimal(10, 2)", true),
            ("decimal(12,3)", "decimal(10,2)", false),
            ("string", "varchar(3)", true),
            ("array<struct<a:bigint>>", "array<struct<a:int>>", true),
            ("struct<a:int,b:int>", "struct<b:int,a:int>", false),
        ];
        for (wide, narrow, expected) in cases {
            assert_eq!(
                holds(&Type::parse(wide).unwrap(), &Type::parse(narrow).unwrap()),
                expected,
                "{wide}, {narrow}"
            );
        }
    }

    #[test]
    fn a_declared_type_may_differ_unless_it_loses_digits() {
        let cases = [
            ("double", "bigint", true),
            ("decimal(10,3)", "decimal(10,2)", true),
            ("timestamp", "date", true),
            ("map<string,double>", "map<string,int>", true),
            ("bigint", "int", false),
            ("decimal(10,2)", "double", false),
            ("string", "bigint", false),
        ];
        for (real, declared, expected) in cases {
            assert_eq!(
                is_rounded(&Type::parse(real).unwrap(), &Type::parse(declared).unwrap()),
                expected,
                "{real}, {declared}"
            );
        }
    }
}
