//! The keys of a file, and of `project`, `constant` and `datagroup`.

use super::Shape::*;
use super::consumers::{EXPORT, QUICKSIGHT};
use super::explore::EXPLORE;
use super::source::SOURCE;
use super::testing::UNIT_TEST;
use super::view::{ON_CHANGE, SEED, VIEW};
use super::{BlockKind, KeySpec};

pub const WEEKDAYS: &[&str] =
    &["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

/// The top level of a file.
#[rustfmt::skip]
pub static FILE: BlockKind = BlockKind { name: "file", keys: &[&[
    KeySpec::new("project", Named(&PROJECT), "Where the project's tables go, and its clock."),
    KeySpec::new("target", Named(&TARGET), "Another place to build the project, which `--target` chooses."),
    KeySpec::new("constant", Named(&CONSTANT), "A text that `@{name}` stands for in strings and SQL."),
    KeySpec::new("function", Named(&FUNCTION), "An expression with parameters, which any SQL can call."),
    KeySpec::new("datagroup", Named(&DATAGROUP), "A schedule that views share."),
    KeySpec::new("source", Named(&SOURCE), "Data that something else writes."),
    KeySpec::new("seed", Named(&SEED), "A small table, from a CSV file in the project."),
    KeySpec::new("view", Named(&VIEW), "A query and how it is stored, or fields over a table."),
    KeySpec::new("explore", Named(&EXPLORE), "Views and the joins between them, for queries without SQL."),
    KeySpec::new("unit_test", Named(&UNIT_TEST), "Rows for a view's inputs, and the rows that it must then give."),
    KeySpec::new("export", Named(&EXPORT), "After each run of a view, the rows that it rewrote, as files in AppFlow's folders."),
    KeySpec::new("quicksight", Named(&QUICKSIGHT), "A SPICE data set that QuickSight refreshes incrementally."),
    KeySpec::ignored("include"),
    KeySpec::ignored("label"),
    KeySpec::ignored("named_value_format"),
    KeySpec::ignored("map_layer"),
    KeySpec::no_effect("connection"),
    KeySpec::no_effect("persist_with"),
    KeySpec::no_effect("persist_for"),
    KeySpec::refused("week_start_day", "Move it into the `project` block."),
    KeySpec::refused("fiscal_month_offset", "Move it into the `project` block."),
    KeySpec::refused("case_sensitive", "Move it into each `explore`."),
    KeySpec::refused("access_grant", "Control access to the tables with IAM or Lake Formation."),
    KeySpec::refused("test", "Write a `unit_test`, or an `audit` in the view."),
]]};

#[rustfmt::skip]
pub static PROJECT: BlockKind = BlockKind { name: "project", keys: &[&[
    KeySpec::new("database", Text, "The database of the project's tables. Default: the project's name."),
    KeySpec::new("location", Text, "An `s3://` folder. A view's files lie below `<location>/<database>/<table>/`."),
    KeySpec::new("timezone", Text, "The clock of timeframes and schedules. Default: UTC."),
    KeySpec::new("workgroup", Text, "The Athena workgroup in which `pipec run` works."),
    KeySpec::new("staging", Choice(&["ctas", "insert"]), "How Hive batches are staged. `insert` suits a workgroup that enforces its output location. Default: `ctas`."),
    KeySpec::new("week_start_day", Choice(WEEKDAYS), "The first day of the `week` timeframe. Default: `monday`."),
    KeySpec::new("fiscal_month_offset", Integer, "How many months after January the fiscal year starts. Default: 0."),
    KeySpec::ignored("description"),
    KeySpec::ignored("label"),
]]};

#[rustfmt::skip]
pub static TARGET: BlockKind = BlockKind { name: "target", keys: &[&[
    KeySpec::new("database", Text, "Takes the place of the project's. Any other becomes `<database>_<other>`. `@{user}` is the login name."),
    KeySpec::new("location", Text, "An `s3://` folder. Default: the project's."),
    KeySpec::new("workgroup", Text, "The Athena workgroup. Default: the project's."),
    KeySpec::new("set", Pairs, "Values for constants. `--set` overrides them."),
    KeySpec::new("defer", Flag, "`yes` reads from production each view that is not built here."),
    KeySpec::new("history", Duration, "How far back incremental views are built. Default: from their start."),
    KeySpec::new("on_change", Choice(ON_CHANGE), "Takes the place of each view's own."),
    KeySpec::ignored("description"),
]]};

#[rustfmt::skip]
pub static FUNCTION: BlockKind = BlockKind { name: "function", keys: &[&[
    KeySpec::new("parameter", Named(&PARAMETER), "A name for an argument, in the order of the call."),
    KeySpec::new("sql", Sql, "One expression over the parameters, with no aggregate and no subquery."),
    KeySpec::ignored("description"),
]]};

#[rustfmt::skip]
pub static PARAMETER: BlockKind = BlockKind { name: "parameter", keys: &[&[
    KeySpec::new("type", Text, "Its type. An argument may have a narrower one, as `int` is for `bigint`."),
    KeySpec::ignored("description"),
]]};

#[rustfmt::skip]
pub static CONSTANT: BlockKind = BlockKind { name: "constant", keys: &[&[
    KeySpec::new("value", Text, "The text, which may use other constants. `--set NAME=VALUE` overrides it."),
    KeySpec::ignored("description"),
    KeySpec::ignored("export"),
]]};

#[rustfmt::skip]
pub static DATAGROUP: BlockKind = BlockKind { name: "datagroup", keys: &[INTERVAL, &[
    KeySpec::new("sql_trigger", Sql, "Due whenever this query's one value changes."),
    KeySpec::no_effect("max_cache_age"),
    KeySpec::ignored("description"),
    KeySpec::ignored("label"),
]]};

#[rustfmt::skip]
pub const INTERVAL: &[KeySpec] = &[
    KeySpec::new("interval_trigger", Duration, "Due once in each such interval of the project's clock."),
    KeySpec::new("at", Text, "The time of day, as `\"00:30\"`, for an interval of whole days."),
    KeySpec::new("on", Text, "The day: a weekday for an interval of weeks; 1 to 28, or `last`, for one of months."),
];
