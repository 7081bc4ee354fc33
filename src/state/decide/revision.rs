//! What a change to a view's definition calls for: a full refresh, keeping its history, or a refusal.

use super::{Due, ViewState};
use crate::diagnostic::Diagnostic;
use crate::engine::CatalogTable;
use crate::plan::TableLayout;
use crate::state::{Change, OnChange, RefreshScope, fit, ownership};

impl ViewState<'_> {
    pub fn change(&self) -> Option<Change> {
        let change = Change::since(self.project, self.view, &self.progress, &self.fingerprint);
        let Some(mismatch) = &self.mismatch else { return change };
        Some(change.unwrap_or_default().and_mismatch(mismatch))
    }

    /// Takes note of how the table that the record tells of differs from the view.
    pub fn compare_with(&mut self, table: &CatalogTable, layout: &TableLayout) {
        let recorded = self.progress.fingerprint.columns.iter().map(|(name, _)| name);
        let lost = recorded
            .filter(|name| layout.names().any(|it| it == *name))
            .find(|name| !table.has_column(name));
        self.mismatch = fit::view_conflict(table, layout)
            .or(lost.map(|name| format!("its table has lost the column `{name}`")));
        self.has_leftovers =
            table.columns.iter().any(|(name, _)| layout.names().all(|it| it != name));
    }

    /// Whether a full refresh would have to replace the table.
    pub fn needs_new_table(&self) -> bool {
        self.has_leftovers
            || self.progress.refresh == Some(RefreshScope::Table)
            || self.change().is_some_and(|change| change.needs_new_table())
    }

    /// The project that wrote the table, if that is another, and has another view by this name.
    pub fn other_project(&self) -> Option<&str> {
        let other = self.progress.project.as_deref().filter(|it| *it != self.project.settings.name);
        let differs =
            || Change::since(self.project, self.view, &self.progress, &self.fingerprint).is_some();
        other.filter(|_| !self.options.take_over && differs())
    }

    /// What a change of definition, or a full refresh, calls for.
    pub fn revision(&self) -> Result<Option<Due>, Diagnostic> {
        if let Some(other) = self.other_project() {
            return Err(ownership::of_other_project(&self.project[self.view], other, self.options));
        }
        let (change, begun) = (self.change(), self.progress.refresh);
        let can_keep = begun != Some(RefreshScope::Table)
            && change.as_ref().is_none_or(Change::can_keep_history);
        if self.options.on_change == OnChange::KeepHistory && can_keep {
            let is_news = change.is_some() || self.progress.awaits_refresh();
            return Ok(is_news.then_some(Due::KeptHistory(change)));
        }
        let is_asked = match self.options.on_change {
            OnChange::FullRefresh => self.has_table,
            OnChange::KeepHistory => false,
            OnChange::Refuse => self.progress.owes_refresh,
        };
        let is_declared = change.is_some() && self.on_change() == OnChange::FullRefresh;
        // Whoever mends a view whose first build failed has no history to choose about.
        let is_mended = change.is_some()
            && !self.progress.has_history()
            && self.options.request.backfill.is_none();
        if begun.is_some() || is_asked || is_declared || is_mended {
            let scope =
                if self.needs_new_table() { RefreshScope::Table } else { RefreshScope::Rows };
            return Ok(Some(Due::Refresh(scope)));
        }
        let Some(change) = change else { return Ok(None) };
        if can_keep && self.on_change() == OnChange::KeepHistory {
            return Ok(Some(Due::KeptHistory(Some(change))));
        }
        Err(change.refusal(&self.project[self.view].name, self.options))
    }

    /// What becomes of a change, by the run's flags or else by the view's own choice.
    pub fn on_change(&self) -> OnChange {
        // Each run replaces every row of such a table anyway.
        let has_no_history =
            self.fingerprint.key.is_none() && self.progress.fingerprint.key.is_none();
        match (self.options.on_change, self.stored.on_change) {
            (OnChange::Refuse, Some(own)) if !(has_no_history && own == OnChange::KeepHistory) => {
                own
            }
            (OnChange::Refuse, _) if has_no_history => OnChange::FullRefresh,
            (flag, _) => flag,
        }
    }

    /// Whether a change has just been found, for which the view asks for what `--full-refresh` does.
    pub fn starts_refresh(&self) -> bool {
        self.stored.on_change == Some(OnChange::FullRefresh)
            && self.options.on_change == OnChange::Refuse
            && !self.progress.awaits_refresh()
            && self.progress.has_history()
            && self.other_project().is_none()
            && self.change().is_some()
    }
}
