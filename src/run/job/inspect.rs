//! Looks at the real tables before a view is written: its own, and those that it reads.
//!
//! Scripts, people and other projects may have changed any of them since the record was saved.

use super::Job;
use crate::athena::LONGEST_TABLE_NAME;
use crate::checked::ViewId;
use crate::engine::{CatalogTable, Result, TableKind};
use crate::model::TableName;
use crate::plan::Question;
use crate::state::ownership::{self, Ownership};
use crate::state::{OnChange, RefreshScope, ViewState, fit};

impl Job<'_> {
    /// Looks the view's table up, and corrects `state` by what is really there.
    pub(super) fn inspect(&self, state: &mut ViewState) -> Result<Option<CatalogTable>> {
        let (view, options) = (&self.run.project[state.view], self.run.options);
        let Some(table) = self.run.session.engine.catalog.table(&view.table)? else {
            state.has_table = false;
            // A refresh may have been cut short between dropping the old table and making the new.
            if state.progress.refresh.is_none() {
                state.start_again();
            }
            return Ok(None);
        };
        state.has_table = table.kind != TableKind::View;
        let layout = self.table_layout(state.view);
        let entry = self.run.record.entry(&view.table);
        let may_replace = options.on_change == OnChange::FullRefresh;
        let replace = |why: &str, state: &mut ViewState| {
            if !may_replace || (table.kind != TableKind::Hive && !options.take_over) {
                return Err(ownership::mismatch(&view.name, why, table.kind, options));
            }
            state.adopt();
            state.progress.refresh = Some(RefreshScope::Table);
            Ok(())
        };
        match ownership::ownership(&table, entry.as_ref(), &state.fingerprint, &layout) {
            Ownership::Ours => {
                state.compare_with(&table, &layout);
                // A MERGE finds the rows to delete by their period, so it would leave the others.
                let is_refreshed = may_replace || state.progress.awaits_refresh();
                if is_refreshed && table.kind == TableKind::Iceberg && !state.needs_new_table() {
                    state.has_leftovers |= !self.worker.stray_keys(state.view)?.is_empty();
                }
            }
            Ownership::PlainView => state.progress.refresh = Some(RefreshScope::Table),
            Ownership::Unrecorded
                if self.worker.ask(Question::AnyRow(state.view), 1)?.is_empty() =>
            {
                state.start_again()
            }
            Ownership::Unrecorded => match self.worker.stray_keys(state.view)?.first() {
                Some(stray) => replace(
                    &format!("its table has rows in {}, which no run would replace", stray.name),
                    state,
                )?,
                // An Iceberg table bears no mark that says it is pipec's.
                None if table.kind == TableKind::Iceberg
                    && options.on_change != OnChange::KeepHistory
                    && !options.take_over =>
                {
                    return Err(ownership::unclaimed(&view.name, &view.table, options).into());
                }
                None => state.adopt(),
            },
            Ownership::UnrecordedMismatch(why) => replace(&why, state)?,
            Ownership::Foreign => match self.run.former_record(view, &table) {
                Some((_, progress))
                    if progress.project.as_ref() == Some(&self.run.project.settings.name) =>
                {
                    state.progress = progress
                }
                _ if options.take_over
                    && may_replace
                    && ownership::looks_like_pipecs(&table, view) =>
                {
                    replace("", state)?
                }
                _ => return Err(ownership::foreign_to_view(view, &table, options).into()),
            },
        }
        Ok(Some(table))
    }

    /// Why the view cannot read its upstreams, if one's table is not the one that its record tells of.
    pub(super) fn replaced_upstream(&self, state: &ViewState) -> Result<Option<String>> {
        for (&id, progress) in &state.upstreams {
            let upstream = &self.run.project[id];
            let table = self.run.session.engine.catalog.table(&upstream.table)?;
            if !table
                .zip(progress.as_ref())
                .is_some_and(|(table, it)| ownership::is_recorded(&table, it))
            {
                let run = self.run.options.command_for(&upstream.name);
                let name = &upstream.name.value;
                return Ok(Some(format!(
                    "the table of `{name}` was dropped or made again; `{run} --force` builds it"
                )));
            }
        }
        Ok(None)
    }

    /// Fails if the files that a batch was staged in have types that the view's table cannot read.
    pub(super) fn check_staged_types(&self, view: ViewId, staging: &TableName) -> Result<()> {
        let layout = self.table_layout(view);
        if staging.name.len() > LONGEST_TABLE_NAME {
            return Ok(());
        }
        let staged = self.run.session.engine.catalog.table(staging)?;
        let Some(why) = staged.and_then(|it| fit::staged_conflict(&it, &layout)) else {
            return Ok(());
        };
        Err(ownership::wrong_types(&layout.view.name, &why).into())
    }
}
