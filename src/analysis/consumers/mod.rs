//! Checks what reads the result: QuickSight's data sets, and exports. They may read any table, so
//! they come after the views.

mod dataset;
mod export;
mod lag;
mod text;

use super::tables::{CheckedTables, KnownTable};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::sql::UNKNOWN_COLUMN;
use crate::model::Name;

pub(super) fn add(tables: &mut CheckedTables, problems: &mut Vec<Diagnostic>) {
    let mut lags = lag::Lags::default();
    let datasets = tables.project.datasets.iter();
    let datasets =
        datasets.filter_map(|it| dataset::check(tables, it, &mut lags, problems)).collect();
    let exports = tables.project.exports.iter();
    let mut exports: Vec<_> =
        exports.filter_map(|it| export::check(tables, it, problems)).collect();
    exports.sort_by_key(|export| export.view);
    (tables.checked.datasets, tables.checked.exports) = (datasets, exports);
}

/// The place of `column` among those that are not hidden.
fn position(column: &Name, relation: &KnownTable) -> Result<usize, Diagnostic> {
    let table = &relation.table;
    let names = || table.columns.iter().filter(|it| !it.hidden).map(|it| it.name.as_str());
    names().position(|name| name == column.value).ok_or_else(|| {
        let message = format!("`{}` has no column `{}`", table.name, column.escape_debug());
        Diagnostic::new(UNKNOWN_COLUMN, message)
            .at(column.span, "not one of its columns")
            .also(table.declared_at, "declared here")
            .suggest(column, names())
    })
}
