//! Recognises the project's own tables and views after its `location` has moved.

use super::Run;
use crate::checked::{Input, View};
use crate::engine::{CatalogTable, Result};
use crate::run::Places;
use crate::run::record::fetch_entry;
use crate::state::{Progress, RecordEntry, ownership};

impl Run<'_> {
    /// If the project's `location` has moved, `table` lies below the old one, and so does its record.
    pub(super) fn former_record(
        &self,
        view: &View,
        table: &CatalogTable,
    ) -> Option<(Places, Progress)> {
        let places = Places::below(ownership::location_above(table, view)?, &view.table.database);
        // It may be another team's bucket, which is no reason to fail in another way.
        let entry = fetch_entry(self.session.engine.files, &places, &view.table).ok()??;
        let RecordEntry::Table(progress) = entry else { return None };
        ownership::is_recorded(table, &progress).then_some((places, *progress))
    }

    /// A plain view lies in no folder. So after a move, only the old record says that it is ours.
    pub(super) fn reclaim_plain_views(&self) -> Result<()> {
        let mut unrecorded = self
            .options
            .request
            .selection
            .views()
            .filter(|&it| {
                self.project[it].stored().is_none()
                    && self.record.entry(&self.project[it].table).is_none()
            })
            .peekable();
        if unrecorded.peek().is_none() {
            return Ok(());
        }
        for view in self.project.views.iter().filter(|it| it.stored().is_some() && !it.is_deferred)
        {
            let table = self.session.engine.catalog.table(&view.table)?;
            let Some((places, progress)) = table.and_then(|table| self.former_record(view, &table))
            else {
                continue;
            };
            if places.location() == self.session.places.location()
                || progress.project.as_ref() != Some(&self.project.settings.name)
            {
                continue;
            }
            return unrecorded.try_for_each(|view| {
                match fetch_entry(self.session.engine.files, &places, &self.project[view].table)? {
                    Some(entry @ RecordEntry::PlainView { .. }) => {
                        self.save(Input::View(view), entry)
                    }
                    _ => Ok(()),
                }
            });
        }
        Ok(())
    }
}
