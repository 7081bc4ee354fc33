//! Reads how a view is stored: its kind of table, format, partitions and files.

use super::names::{self, Namespace};
use super::reader::{Reader, alternatives};
use super::{
    Settings, Staging, Storage, StorageFormat, StorageKind, TableName, ViewPartition, location,
};
use crate::athena::{HIVE_NULLS, MAX_WRITERS};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Diagnostic, Span, Spanned};

/// Those of an Iceberg table that Athena takes, and that no other key sets.
const ICEBERG_PROPERTIES: &[&str] = &[
    "compression_level",
    "optimize_rewrite_data_file_threshold",
    "optimize_rewrite_delete_file_threshold",
    "vacuum_max_metadata_files_to_keep",
    "vacuum_max_snapshot_age_seconds",
    "vacuum_min_snapshots_to_keep",
];

/// How the names of a Hive table's properties start, if they change how it is found, read or written.
const HIVE_PROPERTIES_IN_USE: &[&str] = &[
    "avro.",
    "bucketing",
    "columns",
    "external",
    "metadata_location",
    "orc.",
    "parquet.",
    "pipec.",
    "presto",
    "projection.",
    "serialization.",
    "skip.",
    "spark.sql.",
    "storage",
    "table_type",
    "transactional",
    "write",
];

pub fn read(block: Reader, table: &TableName, settings: &Settings) -> Option<Storage> {
    let is_keyed = block.has("merge_key");
    let kind = match block.choice_or("storage", if is_keyed { "iceberg" } else { "hive" })? {
        "iceberg" => StorageKind::Iceberg,
        _ if is_keyed => {
            let problem =
                Diagnostic::new(CONFLICTING_KEYS, "a Hive table cannot replace single rows");
            return block
                .cx
                .refuse(problem.at(block.value_span("storage"), "a `merge_key` needs `iceberg`"));
        }
        _ => StorageKind::Hive,
    };
    let format = format(block, kind);
    let storage = Storage {
        kind,
        location: location::table_folder(settings, table),
        compression: format.and_then(|format| compression(block, kind, format)),
        partitions: partitions(block, kind),
        file_count: file_count(block),
        properties: properties(block, kind),
        format: format?,
    };
    if kind == StorageKind::Hive
        && settings.staging == Staging::Insert
        && storage.file_count.is_some()
    {
        block.forbid(
            ["aggregation"],
            "needs `staging: ctas`: INSERT cannot set the number of files",
        );
    }
    check_writers(&storage, block);
    Some(storage)
}

fn format(block: Reader, kind: StorageKind) -> Option<StorageFormat> {
    Some(match block.choice_or("format", "parquet")? {
        "orc" => StorageFormat::Orc,
        "avro" => StorageFormat::Avro,
        "json" if kind == StorageKind::Iceberg => {
            let problem =
                Diagnostic::new(CONFLICTING_KEYS, "an Iceberg table cannot be stored as JSON");
            return block.cx.refuse(
                problem.at(block.value_span("format"), "expected `parquet`, `orc` or `avro`"),
            );
        }
        "json" => StorageFormat::Json,
        _ => StorageFormat::Parquet,
    })
}

fn compression(block: Reader, kind: StorageKind, format: StorageFormat) -> Option<String> {
    let codec = block.choice("compression")?;
    let (name, codecs): (_, &[&str]) = match (format, kind) {
        (StorageFormat::Parquet, _) => ("Parquet", &["gzip", "snappy", "zstd", "none"]),
        (StorageFormat::Orc, _) => ("ORC", &["zlib", "lz4", "snappy", "zstd", "none"]),
        (StorageFormat::Json, _) => ("JSON", &["gzip", "bzip2", "lz4", "snappy", "zstd", "none"]),
        (StorageFormat::Avro, StorageKind::Iceberg) => {
            ("Avro on Iceberg", &["gzip", "snappy", "zstd", "none"])
        }
        (StorageFormat::Avro, StorageKind::Hive) => {
            ("Avro on Hive", &["bzip2", "deflate", "snappy", "zstd", "none"])
        }
    };
    if codecs.contains(&codec.value) {
        return Some(codec.to_uppercase());
    }
    let message = format!("Athena cannot write {name} with `{}`", codec.value);
    let expected = format!("expected {}", alternatives(codecs));
    block.cx.refuse(Diagnostic::new(CONFLICTING_KEYS, message).at(codec.span, expected))
}

fn properties(block: Reader, kind: StorageKind) -> Vec<(String, String)> {
    let mut namespace = Namespace::default();
    let property = |(key, value): (Spanned<String>, Spanned<String>)| {
        let lower = key.to_lowercase();
        let fault = match kind {
            StorageKind::Iceberg if !ICEBERG_PROPERTIES.contains(&key.as_str()) => {
                format!("on Iceberg, expected {}", alternatives(ICEBERG_PROPERTIES))
            }
            StorageKind::Hive if HIVE_PROPERTIES_IN_USE.iter().any(|it| lower.starts_with(it)) => {
                "it would change how the table is read or written, which the view's other keys decide".into()
            }
            _ if key.is_empty() => "it is empty".into(),
            _ => return namespace.declare(&key, block.cx).then_some((key.value, value.value)),
        };
        let message = format!("a view's table cannot have the property `{}`", names::excerpt(&key));
        block.cx.refuse(Diagnostic::new(INVALID_VALUE, message).at(key.span, fault))
    };
    block.pairs("table_properties").into_iter().filter_map(property).collect()
}

pub(super) fn file_count(block: Reader) -> Option<Spanned<u32>> {
    let aggregation = block.choice_or("aggregation", "none")?;
    if aggregation == "multiple_files" {
        return block.require("file_count")?.integer("file_count", 1..=u32::MAX);
    }
    block.forbid(["file_count"], "needs `aggregation: multiple_files`");
    (aggregation == "single_file").then(|| Spanned::new(1, block.value_span("aggregation")))
}

fn partitions(table: Reader, kind: StorageKind) -> Vec<ViewPartition> {
    // A period's partitions are replaced by name, whichever rows come out.
    let needs_values = kind == StorageKind::Hive && table.has("increment_key");
    let mut namespace = Namespace::default();
    let partitions =
        table.blocks("partition").filter_map(|block| partition(block, kind, needs_values));
    let partitions: Vec<_> =
        partitions.filter(|it| namespace.declare(&it.column, table.cx)).collect();
    if let Some(key) = table.word("increment_key")
        && let Some(partition) = partitions.iter().find(|it| it.column.value == key.value)
    {
        let problem =
            Diagnostic::new(CONFLICTING_KEYS, "the table is partitioned by its key already");
        table.cx.report(problem.at(partition.column.span, "remove this").also(key.span, "the key"));
    }
    partitions
}

fn partition(block: Reader, kind: StorageKind, needs_values: bool) -> Option<ViewPartition> {
    let column = block.name();
    match (block.one_of(&["values", "max_values"]), needs_values) {
        (Some("values"), _) => {
            let values = values(block, kind);
            Some(ViewPartition { column: column?, count: values.len() as u32, values })
        }
        (Some(_), false) => {
            let count = block.integer("max_values", 1..=u32::MAX)?.value;
            Some(ViewPartition { column: column?, values: Vec::new(), count })
        }
        (None, false) => {
            block.missing("`values` or `max_values`", None);
            None
        }
        (_, true) => {
            block.missing(
                "`values`",
                Some("a period's Hive partitions are replaced by name; `max_values` is for Iceberg, or a table that is rebuilt whole"),
            );
            None
        }
    }
}

fn values(block: Reader, kind: StorageKind) -> Vec<Spanned<String>> {
    let values = block.nonempty_list("values");
    let mut namespace = Namespace::default();
    for value in &values {
        namespace.declare(value, block.cx);
        let reason = match kind {
            StorageKind::Iceberg => continue,
            _ if HIVE_NULLS.contains(&value.as_str()) => "Hive reads it back as NULL",
            _ if value.bytes().all(|byte| matches!(byte, b' '..=b'~')) => continue,
            _ => "Hive takes only printable ASCII here",
        };
        let message = format!("`{}` cannot be a partition's value on Hive", names::excerpt(value));
        let problem = Diagnostic::new(INVALID_PARTITION, message).at(value.span, reason);
        block.cx.report(problem.help("`storage: iceberg` takes any value"));
    }
    values
}

fn check_writers(storage: &Storage, block: Reader) {
    // Iceberg gets its number of files by compacting afterwards.
    let files =
        storage.file_count.filter(|files| storage.kind == StorageKind::Hive && files.value > 1);
    let partitions = storage.partitions.iter().map(|it| (it.column.span, it.count, "values"));
    let factors: Vec<_> =
        partitions.chain(files.map(|files| (files.span, files.value, "files"))).collect();
    let what = if files.is_some() { "files" } else { "partitions" };
    if let Err(problem) = count_writers(&factors, "one period", what) {
        block.cx.report(problem);
    }
}

/// The product of `factors`, each of which has a place and a unit. It is how many of `what` the
/// `subject` has, and Athena must be able to write them at once.
pub fn count_writers(
    factors: &[(Span, u32, &str)],
    subject: &str,
    what: &str,
) -> Result<u64, Diagnostic> {
    let writers = factors.iter().map(|factor| factor.1.into()).fold(1, u64::saturating_mul);
    let Some(((span, count, unit), others)) =
        factors.split_last().filter(|_| writers > MAX_WRITERS)
    else {
        return Ok(writers);
    };
    let message = format!("{subject} has {writers} {what}, over Athena's limit of {MAX_WRITERS}");
    let problem =
        Diagnostic::new(TOO_MANY_PARTITIONS, message).at(*span, format!("{count} {unit}"));
    Err(others.iter().fold(problem, |problem, (span, count, unit)| {
        problem.also(*span, format!("× {count} {unit}"))
    }))
}
