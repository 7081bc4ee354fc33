//! Warns before Glue's quota of table versions stops a table from being written.

use super::Job;
use crate::athena::{MAX_VERSIONS_IN_AN_ACCOUNT, MAX_VERSIONS_OF_A_TABLE};
use crate::checked::ViewId;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run::MANY_TABLE_VERSIONS;

impl Job<'_> {
    /// Warns at half of the table's share of the quota. The write stands, whether or not Glue answers.
    pub(super) fn check_versions(&self, view: ViewId) {
        let super::Run { project, session, .. } = *self.run;
        if !project[view].gains_versions() || !session.can_call_glue() {
            return;
        }
        let tables = project.views.iter().filter(|it| it.gains_versions()).count() as u64;
        let count = (MAX_VERSIONS_IN_AN_ACCOUNT / tables).min(MAX_VERSIONS_OF_A_TABLE) / 2;
        let view = &project[view];
        match session.engine.catalog.has_more_versions(&view.table, count) {
            Ok(true) => session.observer.warn(
                &Diagnostic::new(
                    MANY_TABLE_VERSIONS,
                    format!("Glue holds more than {count} versions of `{}`", view.table),
                )
                .at(view.name.span, "gains one with each write")
                .help("`pipec gc --delete` removes old ones, with the rights that `pipec policy` prints"),
            ),
            Ok(false) => {}
            Err(_) => drop(session.give_up_glue()),
        }
    }
}
