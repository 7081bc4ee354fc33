//! What an audit has found: how many rows, in which periods, a few of them, and a query for the rest.

use itertools::Itertools;

use super::{Ask, table};
use crate::checked::{Audit, Checked, Input, View};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::run as codes;
use crate::emit;
use crate::engine::{Result, Row};
use crate::plan::{AuditOf, Batch, Question};
use crate::run::session::unreadable;
use crate::time::Ranges;
use crate::watch::wall_clock_digits;

const ROWS_SHOWN: usize = 5;

/// Absent if no row is at fault.
pub fn findings<I>(
    project: &Checked,
    audit: &Audit<I>,
    of: &AuditOf,
    ask: Ask,
) -> Result<Option<Diagnostic>> {
    let counts = ask(Question::Violations(of.clone()), usize::MAX)?;
    let count = |row: &Row| {
        row.last().and_then(|it| it.as_ref()?.parse::<usize>().ok()).ok_or_else(|| unreadable(row))
    };
    let total: usize = counts.iter().map(count).sum::<Result<_>>()?;
    if total == 0 {
        return Ok(None);
    }
    let (subject, periods) = match of {
        AuditOf::Batch(view, _, batch) => {
            (Input::View(*view), periods(&project[*view], batch.reads.batch, &counts))
        }
        AuditOf::Test(index) => (project.tests[*index].subject, None),
    };
    let rows = ask(Question::SomeViolations(of.clone(), ROWS_SHOWN), ROWS_SHOWN)?;
    let rows = rows.into_iter().sorted().map(|row| (String::new(), row)).collect_vec();
    let query = emit::all_violations(project, of);
    let details = format!(
        "{}\n\n-- All of these rows:\n{}",
        table::draw(&audit.columns, &rows, total),
        query.as_str()
    );

    let (title, name) = (audit.title(), project.name_of(subject));
    let periods = periods.map(|it| format!(", in {it}")).unwrap_or_default();
    let message = format!("the audit {title} of {name} failed. Rows returned: {total}{periods}");
    let code = if audit.is_warning { codes::AUDIT_WARNING } else { codes::AUDIT_FAILED };
    let problem = Diagnostic::new(code, message).at(audit.name.span, "this audit");
    Ok(Some(Diagnostic { details: Some(details), ..problem }))
}

/// Those of the rows at fault, or else of the whole batch.
fn periods(view: &View, batch: Batch, counts: &[Row]) -> Option<String> {
    let grain = view.increment()?.key.grain;
    let period = |row: &Row| Some(grain.period(wall_clock_digits(row.first()?.as_ref()?)?));
    Some(match counts.iter().map(period).collect::<Option<Ranges>>() {
        Some(periods) => grain.label_all(&periods),
        None => format!("the batch of {}", grain.label_all(&batch.periods()?.into())),
    })
}
