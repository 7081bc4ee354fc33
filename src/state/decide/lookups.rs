//! Which periods were written before a lookup changed, where the view has not said what it wants.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::ViewState;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run::LOOKUP_CHANGED;
use crate::plan::RunKind;
use crate::time::Ranges;

impl ViewState<'_> {
    /// What [`crate::state::Progress::stale_lookups`] becomes, when a run writes these periods.
    pub(super) fn stale_lookups_after(
        &self,
        kind: RunKind,
        written: &Ranges,
        warnings: &mut Vec<Diagnostic>,
    ) -> BTreeMap<String, Ranges> {
        let view = &self.project[self.view];
        let lookups = view.query.holes.iter().filter(|hole| hole.dependence.is_implied_lookup);
        let mut stale = BTreeMap::new();
        for input in lookups.clone().map(|hole| hole.input).unique() {
            let name = self.project.name_of(input);
            // A backfill does not move its position in the logs, so the next run hears of the change.
            let has_changed = kind != RunKind::Backfill
                && lookups.clone().any(|hole| hole.input == input && self.has_changed(hole));
            let entry = input.view().map_or(name.to_owned(), |it| self.name_of(it));
            let old = self.progress.stale_lookups.get(&entry).cloned().unwrap_or_default();
            let periods = if has_changed { self.stored_periods() } else { old }.difference(written);
            if periods.is_empty() {
                continue;
            }
            if has_changed {
                let message = format!("`{name}` has changed since `{}` read it", view.name.value);
                let rows = view.increment().map(|it| it.key.grain.label_all(&periods));
                let label =
                    format!("{} keep what it held before", rows.unwrap_or("its rows".into()));
                warnings.push(Diagnostic::new(LOOKUP_CHANGED, message).at(view.name.span, label).help(format!(
                    "add `follow: [{name}]` to rewrite them all when it changes, or `lookup: [{name}]` to keep history"
                )));
            }
            stale.insert(entry, periods);
        }
        stale
    }
}
