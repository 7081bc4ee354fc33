//! What a change of definition means for the rows that are stored.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::source::folders_read;
use super::{Fingerprint, StorageFingerprint};
use crate::checked::{Checked, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::model::Name;
use crate::state::Progress;
use crate::state::RunOptions;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Change {
    /// Each difference, for people, and what it costs.
    differences: Vec<(String, Remedy)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    /// Old periods may stand beside new ones, if the user says so.
    Consent,
    /// Every row has to be replaced.
    Rows,
    /// Athena cannot alter the table to fit.
    Table,
}

impl Change {
    /// From what a view's stored rows were built with, to its `new` fingerprint.
    pub fn since(
        project: &Checked,
        view: ViewId,
        stored: &Progress,
        new: &Fingerprint,
    ) -> Option<Change> {
        let (old, mut change) = (&stored.fingerprint, Change::default());
        if old.query != new.query {
            change.note(Remedy::Consent, "its query changed");
        }
        // A change to the query changes which columns it uses.
        for (table, source) in new.sources.iter().filter(|_| old.query == new.query) {
            let read = || folders_read(project, view, stored, table);
            if !old.sources.get(table).is_some_and(|old| old.agrees_with(source, read)) {
                let what = format!("the columns, clocks, folders or format of `{table}` changed");
                change.note(Remedy::Consent, what);
            }
        }
        change.setting(Remedy::Table, "its key", old.key.as_deref(), new.key.as_deref());
        if old.key == new.key && old.period.is_some() && old.period != new.period {
            change.note(Remedy::Rows, "the SQL of its key changed");
        }
        for growth in new.follows_beside(old).filter_map(|(new, old)| new.growth(old)).unique() {
            change.note(Remedy::Consent, growth);
        }
        change.columns(old, new);
        change.storage(&old.storage, &new.storage);
        (!change.differences.is_empty()).then_some(change)
    }

    /// With a difference of the real table's, which only replacing the table mends.
    #[must_use]
    pub fn and_mismatch(mut self, what: &str) -> Change {
        if !self.needs_new_table() {
            self.note(Remedy::Table, what);
        }
        self
    }

    pub fn can_keep_history(&self) -> bool {
        self.differences.iter().all(|(_, remedy)| *remedy == Remedy::Consent)
    }

    pub fn needs_new_table(&self) -> bool {
        self.differences.iter().any(|(_, remedy)| *remedy == Remedy::Table)
    }

    pub fn describe(&self) -> String {
        self.differences.iter().map(|(what, _)| what).join("; ")
    }

    pub fn refusal(&self, view: &Name, options: &RunOptions) -> Diagnostic {
        let run = options.command_for(view);
        let other = match self.differences.iter().find(|(_, remedy)| *remedy > Remedy::Consent) {
            Some((what, _)) => format!("`--keep-history` is not possible, since {what}"),
            None => format!("or to use the new definition from now on:\n  {run} --keep-history"),
        };
        let message =
            format!("`{}` has changed since it was built: {}", view.value, self.describe());
        Diagnostic::new(codes::VIEW_CHANGED, message)
            .at(view.span, "not what the stored rows were built with")
            .help(format!(
                "to build it and the views below again:\n  {run} --full-refresh\n{other}"
            ))
    }

    fn columns(&mut self, old: &Fingerprint, new: &Fingerprint) {
        let types =
            |columns: &[(String, String)]| columns.iter().cloned().collect::<BTreeMap<_, _>>();
        let (old_types, new_types) = (types(&old.columns), types(&new.columns));
        for (name, old_type) in &old.columns {
            match new_types.get(name) {
                None => self.note(Remedy::Table, format!("column `{name}` was removed")),
                Some(ty) => self.setting(
                    Remedy::Table,
                    &format!("column `{name}`"),
                    Some(old_type),
                    Some(ty),
                ),
            }
        }
        let kept = new.columns.iter().filter(|(name, _)| old_types.contains_key(name));
        let left = old.columns.iter().filter(|(name, _)| new_types.contains_key(name));
        if !kept.map(|(name, _)| name).eq(left.map(|(name, _)| name)) {
            self.note(Remedy::Table, "the order of its columns changed");
        }
        for (name, ty) in new.columns.iter().filter(|(name, _)| !old_types.contains_key(name)) {
            match obstacle_to_adding(ty, new) {
                Some(why) => self.note(Remedy::Table, format!("column `{name}` was added, {why}")),
                None => self.note(Remedy::Consent, format!("column `{name}` was added")),
            }
        }
    }

    fn storage(&mut self, old: &StorageFingerprint, new: &StorageFingerprint) {
        self.setting(Remedy::Table, "`storage`", Some(&old.kind), Some(&new.kind));
        self.setting(Remedy::Table, "`format`", Some(&old.format), Some(&new.format));
        self.setting(Remedy::Table, "its location", Some(&old.location), Some(&new.location));
        // Iceberg takes its codec from the table, and Hive from each write.
        let remedy = if new.kind == "hive" { Remedy::Consent } else { Remedy::Table };
        self.setting(remedy, "`compression`", old.compression.as_ref(), new.compression.as_ref());
        self.setting(Remedy::Consent, "the number of files", old.file_count, new.file_count);
        if !old
            .partitions
            .iter()
            .map(|(name, _)| name)
            .eq(new.partitions.iter().map(|(name, _)| name))
        {
            return self.note(Remedy::Table, "its partitions changed");
        }
        for ((name, old), (_, new)) in old.partitions.iter().zip(&new.partitions) {
            if !old.is_subset(new) {
                // No later write would replace the partitions of such a value.
                self.note(Remedy::Rows, format!("partition `{name}` lost a value"));
            } else if old != new {
                self.note(Remedy::Consent, format!("partition `{name}` gained a value"));
            }
        }
    }

    fn setting<T: PartialEq + ToString>(
        &mut self,
        remedy: Remedy,
        name: &str,
        old: Option<T>,
        new: Option<T>,
    ) {
        if old != new {
            let show = |value: Option<T>| {
                value.map_or("none".into(), |value| format!("`{}`", value.to_string()))
            };
            self.note(remedy, format!("{name} changed from {} to {}", show(old), show(new)));
        }
    }

    fn note(&mut self, remedy: Remedy, what: impl Into<String>) {
        self.differences.push((what.into(), remedy));
    }
}

/// A Hive partition keeps the columns that it was registered with, and only Parquet is read by the
/// table's names regardless.
fn obstacle_to_adding(ty: &str, to: &Fingerprint) -> Option<&'static str> {
    if to.is_iceberg() {
        None
    } else if to.storage.format != "parquet" {
        Some("which on Hive only a Parquet table allows")
    } else {
        (ty == "date").then_some("and Athena cannot add a `date` to a Hive table")
    }
}
