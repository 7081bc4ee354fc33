//! The keys of an `explore`, its joins, and the queries that are put to it.

use super::Shape::*;
use super::fields::{FILTER, INHERITANCE};
use super::testing::AUDIT_KEY;
use super::view::{MATERIALIZATION, TAGS};
use super::{BlockKind, DESCRIPTION, KeySpec};

const ACCESS: &str = "Control access to the tables with IAM or Lake Formation.";
const STANDING: &str = "Write it in `sql_always_where`, or in the query's `filters`.";
const BOUND: &str = "A stored table has no outer query to take filters from. Use `filters`.";

#[rustfmt::skip]
pub static EXPLORE: BlockKind = BlockKind { name: "explore", keys: &[&[
    KeySpec::new("from", Text, "The base view, whose fields then go by the explore's name. Default: the explore's name."),
    KeySpec::new("view_name", Text, "The base view, whose fields keep its own name."),
    KeySpec::new("join", Named(&JOIN), "A view that is joined when a query needs it."),
    KeySpec::new("always_join", List, "Joins that every query has, needed or not."),
    KeySpec::new("sql_always_where", Sql, "A condition on the rows of every query."),
    KeySpec::new("sql_always_having", Sql, "A condition on the groups of every query."),
    KeySpec::new("case_sensitive", Flag, "Whether filters heed letter case. Default: `yes`."),
    KeySpec::new("aggregate_table", Named(&AGGREGATE_TABLE), "A stored query of this explore."),
    KeySpec::ignored("description"),
    KeySpec::ignored("fields"),
    KeySpec::ignored("group_label"),
    KeySpec::ignored("hidden"),
    KeySpec::ignored("label"),
    KeySpec::ignored("query"),
    KeySpec::ignored("tags"),
    KeySpec::ignored("view_label"),
    KeySpec::no_effect("persist_for"),
    KeySpec::no_effect("persist_with"),
    KeySpec::no_effect("symmetric_aggregates"),
    KeySpec::refused("always_filter", STANDING),
    KeySpec::refused("conditionally_filter", STANDING),
    KeySpec::refused("cancel_grouping_fields", "Write the query in SQL."),
    KeySpec::refused("sql_table_name", "Declare a view with that `sql_table_name`."),
    KeySpec::refused("sql_preamble", "Write each step as a view of its own."),
    KeySpec::refused("access_filter", ACCESS),
    KeySpec::refused("required_access_grants", ACCESS),
], INHERITANCE]};

#[rustfmt::skip]
pub static JOIN: BlockKind = BlockKind { name: "join", keys: &[&[
    KeySpec::new("from", Text, "The view, whose fields then go by the join's name. Default: the join's name."),
    KeySpec::new("type", Choice(&["left_outer", "inner", "full_outer", "cross"]), "Default: `left_outer`."),
    KeySpec::new("relationship", Choice(&["many_to_one", "one_to_one", "one_to_many", "many_to_many"]), "How many rows match, from what is joined so far to this view. Default: `many_to_one`, or `many_to_many` for a cross join."),
    KeySpec::new("sql_on", Sql, "The condition."),
    KeySpec::new("foreign_key", Text, "The field that equals this view's primary key, in place of `sql_on`."),
    KeySpec::new("sql_where", Sql, "A condition on the rows of every query that has this join."),
    KeySpec::new("required_joins", List, "Joins that must come before this one."),
    KeySpec::ignored("fields"),
    KeySpec::ignored("view_label"),
    KeySpec::refused("outer_only", "Filter in the query."),
    KeySpec::refused("sql", "Use `sql_on`. Unnest an array in a view of its own."),
    KeySpec::refused("sql_foreign_key", "Use `sql_on`."),
    KeySpec::refused("sql_table_name", "Declare a view with that `sql_table_name`."),
    KeySpec::refused("required_access_grants", ACCESS),
]]};

#[rustfmt::skip]
pub static AGGREGATE_TABLE: BlockKind = BlockKind { name: "aggregate_table", keys: &[&[
    KeySpec::new("query", Block(&QUERY), "The fields that it holds."),
    KeySpec::new("materialization", Block(&MATERIALIZATION), "How it is stored: the keys of a `derived_table`."),
    DESCRIPTION,
    TAGS,
    AUDIT_KEY,
]]};

#[rustfmt::skip]
pub static QUERY: BlockKind = BlockKind { name: "query", keys: &[&[
    KeySpec::new("dimensions", List, "The fields to group by. A joined view's column is named `<view>_<field>`."),
    KeySpec::new("measures", List, "The fields to compute for each group."),
    KeySpec::refused("pivots", "List the field in `dimensions`."),
], SHARED]};

#[rustfmt::skip]
pub static EXPLORE_SOURCE: BlockKind = BlockKind { name: "explore_source", keys: &[&[
    KeySpec::new("column", Named(&COLUMN), "An output column, which is one of the explore's fields."),
    KeySpec::new("derived_column", Named(&DERIVED_COLUMN), "An output column that is computed from the `column`s."),
    KeySpec::ignored("dev_filters"),
    KeySpec::refused("bind_filters", BOUND),
    KeySpec::refused("bind_all_filters", BOUND),
    KeySpec::refused("expression_custom_filter", "Declare the condition as a `yesno` dimension, and filter on that."),
], SHARED]};

#[rustfmt::skip]
const SHARED: &[KeySpec] = &[
    KeySpec::new("filters", PairsOr(&FILTER), "Filter expressions on dimensions and measures.").repeated(),
    KeySpec::new("timezone", Text, "The clock of its timeframes. Default: the project's."),
    KeySpec::no_effect("sort"),
    KeySpec::no_effect("sorts"),
    KeySpec::refused("limit", "Rank the rows in a `derived_column`, and filter them in a view that reads this one."),
];

#[rustfmt::skip]
pub static COLUMN: BlockKind = BlockKind { name: "column", keys: &[&[
    KeySpec::new("field", Text, "`field` or `view.field`. Default: the base view's field of the column's name."),
]]};

#[rustfmt::skip]
pub static DERIVED_COLUMN: BlockKind = BlockKind { name: "derived_column", keys: &[&[
    KeySpec::new("sql", Sql, "An expression over the names of the `column`s. It may use window functions."),
]]};
