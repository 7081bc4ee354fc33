//! What becomes of the periods that `history_from` has copied, once it no longer gives them.

use super::ViewState;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run::WOULD_LOSE_ROWS;
use crate::plan::RunKind;
use crate::state::Copied;
use crate::time::{Interval, Ranges};

impl ViewState<'_> {
    /// The periods that a write would copy.
    pub fn copied_now(&self) -> Ranges {
        self.project[self.view]
            .history()
            .map(|it| Interval::before(it.before))
            .into_iter()
            .collect()
    }

    /// The part of `window` that the run leaves out, unless it may not.
    pub(super) fn skip_copied(&self, kind: RunKind, window: &Ranges) -> Result<Ranges, Diagnostic> {
        let Some(copied) = self.progress.copied.as_ref().filter(|_| !self.options.accept_gone)
        else {
            return Ok(Ranges::new());
        };
        let orphaned = copied.periods.difference(&self.copied_now());
        let lost = match kind {
            // It also removes what it does not write.
            RunKind::FullRefresh => orphaned,
            RunKind::Backfill => orphaned.intersection(window),
            RunKind::FirstBuild | RunKind::Increment { .. } => {
                return Ok(orphaned.intersection(window));
            }
        };
        if lost.is_empty() {
            Ok(lost)
        } else {
            Err(self.losing_copy(kind, "`history_from` no longer gives them"))
        }
    }

    /// What [`crate::state::Progress::copied`] becomes, but for its count of rows.
    pub(super) fn copied_after(&self, written: &Ranges, replaced: &Ranges) -> Option<Copied> {
        let old = self.progress.copied.as_ref();
        let kept = old.map(|it| it.periods.difference(replaced)).unwrap_or_default();
        let periods = kept.union(&written.intersection(&self.copied_now()));
        (!periods.is_empty()).then(|| Copied { periods, rows: old.map_or(0, |it| it.rows) })
    }

    pub fn losing_copy(&self, kind: RunKind, why: &str) -> Diagnostic {
        let view = &self.project[self.view].name;
        let message =
            format!("`{}` has rows that were copied from an old table, and {why}", view.value);
        let mut help = "put them back, or add `--accept-gone` if they are meant to go".to_owned();
        if kind == RunKind::FullRefresh {
            help += &self.options.or_call_off_refresh(view);
        }
        Diagnostic::new(WOULD_LOSE_ROWS, message).at(view.span, "was left as it is").help(help)
    }
}
