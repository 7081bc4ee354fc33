//! Sees that an old table still has the rows that were copied from it, before they are copied again.

use super::Job;
use crate::engine::Result;
use crate::plan::{Question, ViewPlan};
use crate::run::session::unreadable;
use crate::state::{Progress, ViewState};
use crate::time::Ranges;

impl Job<'_> {
    /// Also notes in `begun` how many rows it has now.
    pub(super) fn check_copy(
        &self,
        state: &ViewState,
        plan: &ViewPlan,
        begun: &mut Progress,
    ) -> Result<()> {
        let copies = !plan.window.intersection(&state.copied_now()).is_empty();
        let Some(copied) = begun.copied.as_mut().filter(|_| copies && !self.run.options.dry_run)
        else {
            return Ok(());
        };
        let count = |periods: &Ranges| {
            let Some(periods) = periods.hull() else { return Ok(0) };
            let row = self
                .worker
                .ask(Question::HistoryRows(plan.view, periods), 1)?
                .pop()
                .unwrap_or_default();
            row.first()
                .and_then(|it| it.as_ref()?.parse::<u64>().ok())
                .ok_or_else(|| unreadable(&row))
        };
        let rows = count(&copied.periods)?;
        if let Some(old) = state.progress.copied.as_ref().filter(|_| !self.run.options.accept_gone)
        {
            let left = if old.periods == copied.periods { rows } else { count(&old.periods)? };
            if left < old.rows {
                let why = format!("that table has only {left} of the {} left", old.rows);
                return Err(state.losing_copy(plan.kind, &why).into());
            }
        }
        // Accepting a loss in some periods does not accept it in the others.
        copied.rows =
            if plan.window.covers(&copied.periods) { rows } else { rows.max(copied.rows) };
        Ok(())
    }
}
