//! Keeping sources' tables and plain views as the project defines them.

use super::Job;
use crate::checked::{Checked, SourceId, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::emit::{self, Owner};
use crate::engine::{Result, TableKind};
use crate::plan::steps::{self, Step};
use crate::run::Outcome;
use crate::state::fit::source_has_drifted;
use crate::state::ownership::{foreign, foreign_to_view, is_recorded, of_other_project};
use crate::state::{DdlState, Digest, OnChange, RecordEntry};

impl Job<'_> {
    pub(super) fn define_source(&self, id: SourceId) -> Result<Outcome> {
        let (source, mut steps) =
            (&self.run.project[id], steps::create_source(self.run.project, id));
        let (entry, digest) =
            (|ddl| RecordEntry::Source { ddl }, digest_of(self.run.project, &steps)?.finish());
        let recorded = self.run.record.entry(&self.entry());
        if let Some(table) = self.run.session.engine.catalog.table(&source.declared.table)? {
            let is_outdated = match &recorded {
                Some(RecordEntry::Table(old)) if is_recorded(&table, old) => {
                    return Err(foreign(&source.declared.name, &source.declared.table).into());
                }
                _ if !table.is_of(Owner::Source(&self.run.project.settings.database)) => {
                    let note = "its table was not made for this source, so it is used as it is";
                    self.run.session.observer.note(&format!("{}: {note}", self.name()));
                    return Ok(Outcome::NotDue);
                }
                // A script, or another project's, may have altered it.
                _ if source_has_drifted(&table, source) => true,
                Some(recorded) if *recorded == entry(DdlState::Applied(digest.clone())) => {
                    return Ok(Outcome::NotDue);
                }
                recorded => recorded.is_some(),
            };
            // Athena can alter little of a table, and dropping this one leaves its files alone.
            if is_outdated {
                steps.insert(0, Step::DropSource(id));
            }
        }
        self.define(&steps, entry, digest)
    }

    pub(super) fn define_view(&self, id: ViewId) -> Result<Outcome> {
        let (view, steps) = (&self.run.project[id], [Step::DefineView(id)]);
        let (entry, digest) =
            (|ddl| RecordEntry::PlainView { ddl }, view_digest(self.run.project, id)?);
        let recorded = self.run.record.entry(&self.entry());
        if recorded == Some(entry(DdlState::Applied(digest.clone()))) && !self.run.options.force {
            return Ok(Outcome::NotDue);
        }
        match (self.run.session.engine.catalog.table(&view.table)?, recorded) {
            (None, _) => {}
            (Some(table), Some(RecordEntry::PlainView { .. })) if table.kind == TableKind::View => {
            }
            (Some(table), Some(RecordEntry::Table(old))) if is_recorded(&table, &old) => {
                let other = old.project.filter(|it| *it != self.run.project.settings.name);
                if let Some(other) = other.filter(|_| !self.run.options.take_over) {
                    return Err(of_other_project(view, &other, self.run.options).into());
                } else if self.run.options.on_change != OnChange::FullRefresh {
                    let message =
                        format!("`{}` was stored, and is now a plain view", view.name.value);
                    let run = self.run.options.command_for(&view.name);
                    let help =
                        format!("`{run} --full-refresh` drops the table, and its rows are lost");
                    let problem = Diagnostic::new(codes::VIEW_CHANGED, message).help(help);
                    return Err(problem.at(view.name.span, "has no trigger and no key").into());
                }
                self.carry_out([Step::DropTable(id, view.table.clone())])?;
            }
            (Some(table), _) if table.kind == TableKind::View && self.run.options.take_over => {}
            (Some(table), _) => return Err(foreign_to_view(view, &table, self.run.options).into()),
        }
        self.define(&steps, entry, digest)
    }

    /// The record claims the name first. So after a crash, a view does not look foreign, and a
    /// source's table does not pass for the one that was there before.
    fn define(
        &self,
        steps: &[Step],
        entry: fn(DdlState) -> RecordEntry,
        digest: String,
    ) -> Result<Outcome> {
        self.run.save(self.subject, entry(DdlState::Begun))?;
        self.create_databases()?;
        self.carry_out(steps)?;
        self.run.save(self.subject, entry(DdlState::Applied(digest)))?;
        Ok(Outcome::Defined)
    }
}

/// What the record holds for a plain view that is up to date.
pub fn view_digest(project: &Checked, view: ViewId) -> Result<String> {
    let mut digest = digest_of(project, &[Step::DefineView(view)])?;
    // A view of `SELECT *` goes stale when a table below it gains a column.
    for column in &project[view].columns {
        digest.text(&format!("{} {}", column.name, column.stored_ty));
    }
    Ok(digest.finish())
}

fn digest_of(project: &Checked, steps: &[Step]) -> Result<Digest> {
    let mut digest = Digest::default();
    for step in steps {
        emit::spell(project, step)?.iter().for_each(|it| digest.text(it.text()));
    }
    Ok(digest)
}
