//! The keys of a `source`, its columns and its partitions.

use super::Shape::*;
use super::fields::{FIELDS, INHERITANCE};
use super::testing::AUDIT_KEY;
use super::{BlockKind, DESCRIPTION, KeySpec};

#[rustfmt::skip]
pub static SOURCE: BlockKind = BlockKind { name: "source", keys: &[&[
    KeySpec::new("sql_table_name", Sql, "Its name in Athena, which may start with a catalog. Default: the project's database and the source's name."),
    DESCRIPTION,
    KeySpec::new("timezone", Text, "The clock of its timestamps and folders. Default: UTC."),
    KeySpec::new("column", Named(&COLUMN), "A column of the files, or one computed from others."),
    KeySpec::new("partition", Named(&PARTITION), "A column whose values are the names of folders."),
    KeySpec::new("location", Text, "Its `s3://` folder, with `${partition}` unless folders are `name=value`. Without it the table exists already, and gets no DDL."),
    KeySpec::new("watch", Flag, "`no` makes `run` go by the clock and `late` alone, and not by what has changed in the source."),
    KeySpec::new("misplaced_rows", Choice(&["warn", "include", "fail"]), "What `run` does about rows in a folder beyond `late` or `early`. Default: `warn`."),
    KeySpec::new("freshness", Duration, "How old its newest row may be, for `pipec status --check`."),
    AUDIT_KEY,
    KeySpec::new("allow", List, "The codes of warnings to accept in this source."),
], FILES, PROMISES, FIELDS, INHERITANCE, super::view::PRESENTATION]};

/// The keys that only go into DDL, and so need a `location`; but for `format: iceberg`.
#[rustfmt::skip]
pub const FILES: &[KeySpec] = &[
    KeySpec::new("format", Choice(&["parquet", "orc", "avro", "json", "csv", "tsv", "text", "iceberg"]), "The files' format; `text` is lines for a `serde` to read, and `iceberg` is an Iceberg table that exists. Default: `parquet`."),
    KeySpec::new("projection", Flag, "`no` registers folders with `MSCK REPAIR TABLE` instead of projecting them."),
    KeySpec::new("header", Flag, "Whether each CSV or TSV file starts with a line of column names."),
    KeySpec::new("delimiter", Text, "The character between the fields of a CSV or TSV file."),
    KeySpec::new("quote", Text, "The character around the fields of a CSV or TSV file."),
    KeySpec::new("serde", Text, "The class that reads rows, in place of the format's."),
    KeySpec::new("input_format", Text, "The class that reads files, in place of the format's."),
    KeySpec::new("output_format", Text, "The class that writes files, in place of the format's."),
    KeySpec::new("serde_properties", Pairs, "Further `SERDEPROPERTIES`."),
    KeySpec::new("table_properties", Pairs, "Further `TBLPROPERTIES`."),
];

/// These stand on the first date partition, or on a source that has none.
#[rustfmt::skip]
pub const PROMISES: &[KeySpec] = &[
    KeySpec::new("tracks", Text, "A row lies in the folder of this column's time, which is never NULL."),
    KeySpec::new("late", Duration, "A row may lie in a folder up to this much later, and by then it has arrived and is final."),
    KeySpec::new("early", Duration, "A row may lie in a folder up to this much earlier."),
    KeySpec::new("retention", Duration, "Older files may be gone, so a rewrite that would read them is refused."),
    KeySpec::new("sql_loaded_through", Sql, "A query for the time up to which the source is loaded."),
];

#[rustfmt::skip]
pub static COLUMN: BlockKind = BlockKind { name: "column", keys: &[&[
    KeySpec::new("type", Text, "Its type, in Hive's spelling or Trino's."),
    KeySpec::new("sql", Sql, "Computes it from the source's other columns."),
    DESCRIPTION,
    KeySpec::new("follows", Text, "Its time is NULL, or lies from this column's up to `within` later."),
    KeySpec::new("within", Duration, "How far it may follow."),
    KeySpec::new("lifetime", Duration, "Rows that share a value of it lie at most this far apart in the source's time. A query that groups by it must leave out any NULLs."),
    KeySpec::ignored("label"),
    KeySpec::ignored("hidden"),
]]};

#[rustfmt::skip]
pub static PARTITION: BlockKind = BlockKind { name: "partition", keys: &[&[
    KeySpec::new("type", Choice(&["date", "enum", "integer", "injected"]), "How its values are known. With `projection: no`, `injected` takes any that is registered. Several `date` partitions spell one time between them."),
    KeySpec::new("datatype", Choice(&["string", "date", "timestamp", "int"]), "Its type in SQL. Default: `int` for an `integer`, otherwise `string`."),
    DESCRIPTION,
    KeySpec::new("values", List, "The values of an `enum`."),
    KeySpec::new("range", List, "The least and the greatest value of an `integer`."),
    KeySpec::new("digits", Integer, "The width to which an `integer` is padded with zeros."),
    KeySpec::new("format", Text, "How a `date` is spelled, in Java's letters. Default: `\"yyyy-MM-dd\"`."),
], FOLDERS, PROMISES]};

/// These describe the one time that the date partitions spell, and stand on the first.
#[rustfmt::skip]
pub const FOLDERS: &[KeySpec] = &[
    KeySpec::new("start", Text, "The time of the first folder, in ISO 8601 whatever the format."),
    KeySpec::new("end", Text, "The time of the last folder. Default: now."),
    KeySpec::new("interval", Duration, "The time from one folder to the next, such as `\"5 minutes\"` or `\"1 week\"`. Default: one of the format's finest field."),
    KeySpec::new("timezone", Text, "The clock of the folders, if it is not the source's."),
];
