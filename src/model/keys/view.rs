//! The keys of a `view` and its `derived_table`.

use super::Shape::*;
use super::explore::EXPLORE_SOURCE;
use super::fields::{FIELDS, INHERITANCE};
use super::project::INTERVAL;
use super::testing::AUDIT_KEY;
use super::{BlockKind, DESCRIPTION, KeySpec};

#[rustfmt::skip]
pub static VIEW: BlockKind = BlockKind { name: "view", keys: &[&[
    KeySpec::new("derived_table", Block(&DERIVED_TABLE), "The view's query, and how it is stored."),
    KeySpec::new("sql_table_name", Sql, "The source or view that its fields read, in place of a `derived_table`."),
    DESCRIPTION,
    TAGS,
    AUDIT_KEY,
    KeySpec::refused("required_access_grants", "Control access to the tables with IAM or Lake Formation."),
], FIELDS, INHERITANCE, PRESENTATION]};

#[rustfmt::skip]
pub static SEED: BlockKind = BlockKind { name: "seed", keys: &[&[
    KeySpec::new("file", Text, "A CSV file with a header, by its path from this file."),
    KeySpec::new("delimiter", Text, "The character between its cells. Default: a comma."),
    KeySpec::new("column", Named(&SEED_COLUMN), "A column of the file, which the header may have in any place."),
    DESCRIPTION,
    TAGS,
    AUDIT_KEY,
], TABLE_NAME]};

#[rustfmt::skip]
pub static SEED_COLUMN: BlockKind = BlockKind { name: "column", keys: &[&[
    KeySpec::new("type", Text, "Its type, in Hive's spelling or Trino's. An empty cell is NULL."),
    DESCRIPTION,
]]};

pub const TAGS: KeySpec =
    KeySpec::new("tags", List, "Words by which `--select tag:word` finds it.");

pub const ON_CHANGE: &[&str] = &["refuse", "keep_history", "full_refresh"];

#[rustfmt::skip]
const TABLE_NAME: &[KeySpec] = &[
    KeySpec::new("database", Text, "Its database in Athena. Default: the project's."),
    KeySpec::new("table", Text, "Its name in Athena, by which its folder and its record go too. Default: the block's name."),
];

pub const PRESENTATION: &[KeySpec] = &[
    KeySpec::ignored("label"),
    KeySpec::ignored("view_label"),
    KeySpec::ignored("group_label"),
    KeySpec::ignored("hidden"),
    KeySpec::ignored("drill_fields"),
    KeySpec::ignored("suggestions"),
    KeySpec::ignored("fields_hidden_by_default"),
];

#[rustfmt::skip]
pub static DERIVED_TABLE: BlockKind = BlockKind { name: "derived_table", keys: &[&[
    KeySpec::new("sql", Sql, "The query, written as if for all time. The compiler adds the time filters."),
    KeySpec::new("explore_source", Named(&EXPLORE_SOURCE), "A query of this explore, in place of `sql`.").single(),
], TABLE_NAME, MERGE, GENERAL, INTERVAL, INCREMENT, STORAGE, FOREIGN]};

/// A `derived_table` without its query.
pub static MATERIALIZATION: BlockKind = BlockKind {
    name: "materialization",
    keys: &[TABLE_NAME, MERGE, GENERAL, INTERVAL, INCREMENT, STORAGE, FOREIGN],
};

#[rustfmt::skip]
const GENERAL: &[KeySpec] = &[
    KeySpec::new("increment_key", Text, "The output column or timeframe by whose periods the table is rebuilt."),
    KeySpec::new("reach", Named(&REACH), "A bound, taken on trust, on how much of this input one period depends on."),
    KeySpec::new("lookup", List, "Inputs that are read whole, and whose changes rewrite no history."),
    KeySpec::new("follow", List, "Inputs that are read whole, and whose changes rewrite every period."),
    KeySpec::new("allow", List, "The codes of warnings and safety errors to accept in this view."),
    KeySpec::new("datagroup_trigger", Text, "Due whenever this datagroup is."),
    KeySpec::new("sql_trigger_value", Sql, "Due whenever this query's one value changes."),
];

#[rustfmt::skip]
const MERGE: &[KeySpec] = &[
    KeySpec::new("merge_key", List, "The output columns by whose values rows are replaced, in place of an `increment_key`."),
    KeySpec::new("tracks", Text, "With a `merge_key`: the output column by whose time incremental views read the table."),
    KeySpec::refused("unique_key", "Use `merge_key`, and write the query that gives each key's rows."),
];

/// The keys that need an `increment_key`.
#[rustfmt::skip]
pub const INCREMENT: &[KeySpec] = &[
    KeySpec::new("increment_offset", Integer, "How many earlier periods each run rebuilds. Default: 0."),
    KeySpec::new("start", Text, "The first period, in ISO 8601. Default: the earliest that its inputs reach."),
    KeySpec::new("complete_periods", Flag, "`yes` leaves out the period in which the cut-off falls."),
    KeySpec::new("batch_size", Integer, "The most periods that one statement writes. Default: as many as Athena's limits allow."),
    KeySpec::new("history_from", Named(&HISTORY), "A source from which the earlier periods are copied, as they are.").single(),
];

/// The keys that need a stored table.
#[rustfmt::skip]
pub const STORAGE: &[KeySpec] = &[
    KeySpec::new("storage", Choice(&["hive", "iceberg"]), "The kind of table. Default: `hive`."),
    KeySpec::new("format", Choice(&["parquet", "orc", "avro", "json"]), "The files' format; `json` only on Hive. Default: `parquet`."),
    KeySpec::new("compression", Choice(&["none", "bzip2", "deflate", "gzip", "lz4", "snappy", "zlib", "zstd"]), "The codec, which must suit the format. Default: Athena's."),
    KeySpec::new("partition", Named(&PARTITION), "An output column to partition by, beyond the key."),
    KeySpec::new("aggregation", Choice(&["none", "single_file", "multiple_files"]), "The number of files in a partition. On Iceberg, any but `none` compacts the window."),
    KeySpec::new("file_count", Integer, "The number of files, for `multiple_files`."),
    KeySpec::new("table_properties", Pairs, "Further `TBLPROPERTIES`."),
    KeySpec::new("on_change", Choice(ON_CHANGE), "What `run` does if the view has changed. Default: `refuse`, but a table that is rebuilt whole is just rebuilt."),
];

#[rustfmt::skip]
const FOREIGN: &[KeySpec] = &[
    KeySpec::no_effect("indexes"),
    KeySpec::no_effect("distribution"),
    KeySpec::no_effect("distribution_style"),
    KeySpec::no_effect("sortkeys"),
    KeySpec::no_effect("cluster_keys"),
    KeySpec::no_effect("partition_keys"),
    KeySpec::no_effect("table_compression"),
    KeySpec::no_effect("table_format"),
    KeySpec::no_effect("publish_as_db_view"),
    KeySpec::refused("persist_for", "Use `interval_trigger`, which rebuilds the table on a schedule."),
    KeySpec::refused("materialized_view", "Use a trigger or an `increment_key` to store the view."),
    KeySpec::refused("sql_create", "Write the query in `sql`, and pipec writes the DDL."),
    KeySpec::refused("create_process", "Write each step as a view of its own."),
    KeySpec::refused("sql_preamble", "Write each step as a view of its own."),
];

#[rustfmt::skip]
pub static PARTITION: BlockKind = BlockKind { name: "partition", keys: &[&[
    KeySpec::new("values", List, "Every value that the column takes. On Hive, a row with another fails the write."),
    KeySpec::new("max_values", Integer, "The most values that it takes in one period, in place of `values`. On Hive, only with no `increment_key`."),
]]};

#[rustfmt::skip]
pub static HISTORY: BlockKind = BlockKind { name: "history_from", keys: &[&[
    KeySpec::new("before", Text, "The first period that the view's query gives, in ISO 8601."),
]]};

#[rustfmt::skip]
pub static REACH: BlockKind = BlockKind { name: "reach", keys: &[&[
    KeySpec::new("before", Duration, "How far before a period its rows may lie. Default: 0."),
    KeySpec::new("after", Duration, "How far after a period its rows may lie. Default: 0."),
    KeySpec::new("everywhere", Flag, "`yes` applies it also at places that would otherwise read all earlier rows, such as a running total."),
]]};
