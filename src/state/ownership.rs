//! Whether the table that has a stored view's name is pipec's to write.

use std::collections::BTreeSet;

use super::{Fingerprint, Progress, RecordEntry, RefreshScope, RunOptions, fit};
use crate::checked::View;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::engine::{CatalogTable, TableKind};
use crate::model::{Name, TableName};
use crate::plan::TableLayout;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ownership {
    /// The record knows it.
    Ours,
    /// A plain view of pipec's, which is now to be stored.
    PlainView,
    /// It lies in the view's folder, and fits the view. `build`'s scripts made it, or made it again, or
    /// its record is lost.
    Unrecorded,
    /// The same, but it does not fit, for this reason.
    UnrecordedMismatch(String),
    Foreign,
}

pub fn ownership(
    table: &CatalogTable,
    entry: Option<&RecordEntry>,
    now: &Fingerprint,
    layout: &TableLayout,
) -> Ownership {
    match entry {
        Some(RecordEntry::Table(it)) if is_recorded(table, it) => Ownership::Ours,
        // A crash left it before or after the swap.
        Some(RecordEntry::Table(it)) if it.refresh == Some(RefreshScope::Table) => {
            let is_ours =
                table.kind == TableKind::View || table.is_of_a_view() || is_within(table, now);
            if is_ours { Ownership::Ours } else { Ownership::Foreign }
        }
        Some(RecordEntry::PlainView { .. }) if table.kind == TableKind::View => {
            Ownership::PlainView
        }
        _ if (table.is_of_a_view() || table.kind == TableKind::Iceberg)
            && table.location.starts_with(&now.storage.location) =>
        {
            let names: BTreeSet<_> = table.columns.iter().map(|(name, _)| name.as_str()).collect();
            let why = match fit::view_conflict(table, layout) {
                _ if !is_within(table, now) => Some("its table has another `storage`".into()),
                None if names != layout.names().collect() => {
                    Some("its table has other columns".into())
                }
                why => why,
            };
            why.map_or(Ownership::Unrecorded, Ownership::UnrecordedMismatch)
        }
        _ => Ownership::Foreign,
    }
}

/// The `location` of a project in which the view's table would lie where `table` does.
pub fn location_above<'a>(table: &'a CatalogTable, view: &View) -> Option<&'a str> {
    let own_folder = format!("/{}/{}/", view.table.database, view.table.name);
    Some(&table.location[..=table.location.rfind(&own_folder)?])
}

/// Whether pipec may have made it for a view of this name, in some project.
pub fn looks_like_pipecs(table: &CatalogTable, view: &View) -> bool {
    match table.kind {
        TableKind::Hive => table.is_of_a_view(),
        TableKind::Iceberg => {
            table.location.ends_with("/iceberg/") && location_above(table, view).is_some()
        }
        TableKind::View => true,
    }
}

/// Whether it is the very table that `progress` tells of.
pub fn is_recorded(table: &CatalogTable, progress: &Progress) -> bool {
    let is_made_again = table.created.zip(progress.created).is_some_and(|(now, then)| now != then);
    is_within(table, &progress.fingerprint) && !is_made_again
}

/// Whether the table is of the definition's kind, and lies in its folder.
fn is_within(table: &CatalogTable, fingerprint: &Fingerprint) -> bool {
    let is_of_kind = match table.kind {
        TableKind::Hive => !fingerprint.is_iceberg() && table.is_of_a_view(),
        TableKind::Iceberg => fingerprint.is_iceberg(),
        TableKind::View => false,
    };
    is_of_kind && table.location.starts_with(&fingerprint.storage.location)
}

pub fn foreign(name: &Name, table: &TableName) -> Diagnostic {
    Diagnostic::new(
        codes::FOREIGN_TABLE,
        format!("`{table}` exists, and pipec has no record of making it for this"),
    )
    .at(name.span, "would replace it")
    .help("it was left as it is; use another name or another `database`")
}

pub fn foreign_to_view(view: &View, table: &CatalogTable, options: &RunOptions) -> Diagnostic {
    let problem = foreign(&view.name, &view.table);
    let is_replaceable = table.kind == TableKind::View || view.stored().is_some();
    if !is_replaceable || !looks_like_pipecs(table, view) {
        return problem;
    }
    let flags = if view.stored().is_some() { "--take-over --full-refresh" } else { "--take-over" };
    problem.help(format!(
        "it was left as it is; if it is another's, use another name or another `database`\n\
         if it is this project's own, as after moving its `location`, replace it:\n  {} {flags}",
        options.command_for(&view.name)
    ))
}

pub fn of_other_project(view: &View, other: &str, options: &RunOptions) -> Diagnostic {
    let message = format!(
        "`{}` is a table of the project `{other}`, which defines it differently",
        view.table
    );
    Diagnostic::new(codes::FOREIGN_TABLE, message).at(view.name.span, "would replace it").help(
        format!(
            "it was left as it is; use another name or another `database`\n\
         only if `{other}` is this project's former name, add `--take-over` to\n  {}",
            options.command_for(&view.name)
        ),
    )
}

/// For an Iceberg table that is [`Ownership::Unrecorded`], and holds rows.
pub fn unclaimed(name: &Name, table: &TableName, options: &RunOptions) -> Diagnostic {
    foreign(name, table).help(format!(
        "it was left as it is, and dropping an Iceberg table deletes its data\n\
         if it is this view's own, take it over:\n  {} --keep-history",
        options.command_for(name)
    ))
}

pub fn mismatch(name: &Name, why: &str, kind: TableKind, options: &RunOptions) -> Diagnostic {
    let message = format!("`{}` has no record of how it was built, and {why}", name.value);
    let run = options.command_for(name);
    let (code, help) = match kind {
        TableKind::Iceberg => (
            codes::FOREIGN_TABLE,
            format!(
                "if the table is this view's own, replace it:\n  {run} --take-over --full-refresh"
            ),
        ),
        _ => (codes::VIEW_CHANGED, format!("`{run} --full-refresh` replaces it")),
    };
    Diagnostic::new(code, message).at(name.span, "not what the table was made for").help(help)
}

pub fn wrong_types(name: &Name, why: &str) -> Diagnostic {
    Diagnostic::new(
        codes::BATCH_TYPES_DIFFER,
        format!("a batch of `{}` was not published: {why}", name.value),
    )
    .at(name.span, "its table could not read the batch")
    .help("correct the type that a source declares, or cast the column in the query")
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;
    use crate::emit::{MANAGED_PROPERTY, Owner};
    use crate::testing::compile;

    #[test]
    fn only_the_recorded_table_with_the_views_mark_is_ours() {
        let project = compile(
            r#"project: p { database: d  location: "s3://lake/" }
            view: v { derived_table: { sql: SELECT 1 AS n ;;  interval_trigger: "1 day" } }"#,
        );
        let view = &project.views[0];
        let fingerprint = Fingerprint::of(&project, view, view.stored().unwrap());
        let second = |second| Timestamp::from_second(second).ok();
        let progress = Progress { created: second(1), ..Progress::new(fingerprint.clone()) };
        let (entry, columns) =
            (RecordEntry::Table(Box::new(progress)), [("n".into(), "int".into())]);
        let cases = [
            (Owner::View("d"), second(1), Ownership::Ours),
            (Owner::View("d"), None, Ownership::Ours),
            (Owner::View("d"), second(2), Ownership::Unrecorded),
            (Owner::Source("d"), second(1), Ownership::Foreign),
            (Owner::Source("other"), second(2), Ownership::Foreign),
        ];
        for (owner, created, expected) in cases {
            let table = CatalogTable {
                kind: TableKind::Hive,
                location: "s3://lake/d/v/empty/".into(),
                columns: columns.to_vec(),
                created,
                database: "d".into(),
                partition_keys: Vec::new(),
                properties: [(MANAGED_PROPERTY.into(), owner.to_string())].into(),
            };
            assert_eq!(
                ownership(&table, Some(&entry), &fingerprint, &TableLayout::of(view).unwrap()),
                expected,
                "{table:?}"
            );
        }
    }
}
