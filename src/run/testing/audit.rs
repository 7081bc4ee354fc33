//! What an audit has found: how many rows, in which periods, a few of them, and a query for the rest.

use itertools::Itertools;

use super::{Ask, table};
use crate::checked::{Audit, Checked, Input};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::emit;
use crate::engine::{Result, Row};
use crate::plan::{AuditOf, Question};
use crate::run::session::unreadable;
use crate::time::{Grain, Moment, Ranges};

const ROWS_SHOWN: usize = 5;

/// The rows at fault, counted.
pub struct Violations {
    of: AuditOf,
    total: usize,
    /// Absent unless the audit gives each row's period.
    pub periods: Option<Ranges>,
}

impl Violations {
    /// Absent if there are none.
    pub fn find(project: &Checked, of: AuditOf, ask: Ask) -> Result<Option<Violations>> {
        let counts = ask(Question::Violations(of.clone()), usize::MAX)?;
        let count = |row: &Row| {
            row.last()
                .and_then(|it| it.as_ref()?.parse::<usize>().ok())
                .ok_or_else(|| unreadable(row))
        };
        let total = counts.iter().map(count).sum::<Result<_>>()?;
        let period = |row: &Row| {
            Some(grain(project, &of)?.period(Moment::from_cell(row.first()?.as_ref()?)?))
        };
        let periods = counts.iter().map(period).collect();
        Ok((total > 0).then_some(Violations { of, total, periods }))
    }

    pub fn describe<I>(&self, project: &Checked, audit: &Audit<I>, ask: Ask) -> Result<Diagnostic> {
        let Violations { of, total, .. } = self;
        let rows = ask(Question::SomeViolations(of.clone(), ROWS_SHOWN), ROWS_SHOWN)?;
        let rows = rows.into_iter().sorted().map(|row| (String::new(), row)).collect_vec();
        let (shown, query) =
            (table::draw(&audit.columns, &rows, *total), emit::all_violations(project, of));
        let details = Some(format!("{shown}\n\n-- All of these rows:\n{}", query.as_str()));

        let (subject, batch) = match of {
            AuditOf::Batch(view, _, batch) => (Input::View(*view), batch.reads.batch.periods()),
            AuditOf::Test(index) => (project.tests[*index].subject, None),
        };
        let periods = match (grain(project, of), &self.periods, batch) {
            (Some(grain), Some(periods), _) => format!(", in {}", grain.label_all(periods)),
            (Some(grain), None, Some(batch)) => {
                format!(", in the batch of {}", grain.label_all(&batch.into()))
            }
            _ => String::new(),
        };
        let (title, name) = (audit.title(), project.name_of(subject));
        let message =
            format!("the audit {title} of {name} failed. Rows returned: {total}{periods}");
        let code = if audit.is_warning { codes::AUDIT_WARNING } else { codes::AUDIT_FAILED };
        Ok(Diagnostic {
            details,
            ..Diagnostic::new(code, message).at(audit.name.span, "this audit")
        })
    }
}

fn grain(project: &Checked, of: &AuditOf) -> Option<Grain> {
    let AuditOf::Batch(view, ..) = of else { return None };
    Some(project[*view].increment()?.key.grain)
}
