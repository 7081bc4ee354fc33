//! The keys of an `audit` and of a `unit_test`.

use super::Shape::*;
use super::{BlockKind, KeySpec};

pub const AUDIT_KEY: KeySpec = KeySpec::new(
    "audit",
    Named(&AUDIT),
    "A check of its rows. `run` checks each new batch of a stored view, and `pipec test` any other table.",
);

#[rustfmt::skip]
pub static AUDIT: BlockKind = BlockKind { name: "audit", keys: &[&[
    KeySpec::new("sql", Sql, "A query for the rows at fault. `${TABLE}` is the table, or a stored view's new batch; that view's own name is then its table as it stands."),
    KeySpec::new("not_null", List, "Columns that are never NULL."),
    KeySpec::new("unique", List, "Columns in which, taken together, no two rows of the whole table agree. Rows that are NULL in all of them do not count."),
    KeySpec::new("column", Text, "The column that `values` or `references` is about. It may be NULL."),
    KeySpec::new("values", List, "Every value that the `column` may have."),
    KeySpec::new("references", Text, "A `table.column` that has every value of the `column`."),
    KeySpec::new("severity", Choice(&["error", "warn"]), "`warn` reports the rows at fault, and goes on. Default: `error`."),
    KeySpec::ignored("description"),
]]};

#[rustfmt::skip]
pub static UNIT_TEST: BlockKind = BlockKind { name: "unit_test", keys: &[&[
    KeySpec::new("view", Text, "The view whose query is tested."),
    KeySpec::new("given", Named(&GIVEN), "Rows in place of a source, seed or view that it reads. Columns that are left out are NULL."),
    KeySpec::new("expect", Block(&EXPECT), "The rows that it must give, in any order. Only these columns are compared."),
    KeySpec::ignored("description"),
]]};

pub static GIVEN: BlockKind = BlockKind { name: "given", keys: &[FIXTURE] };
pub static EXPECT: BlockKind = BlockKind { name: "expect", keys: &[FIXTURE] };

#[rustfmt::skip]
const FIXTURE: &[KeySpec] = &[
    KeySpec::new("csv", Text, "The rows as CSV with a header. Each line may be indented."),
    KeySpec::new("file", Text, "A CSV file with a header, by its path from this file."),
    KeySpec::new("delimiter", Text, "The character between the cells. Default: a comma."),
    KeySpec::new("sql", Sql, "A query that gives the rows, and reads no table."),
];
