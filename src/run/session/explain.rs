//! Shows a failure of Athena's at the `.pipe` line that the statement came from.

use crate::diagnostic::catalog::run as codes;
use crate::emit::{self, Purpose, Statement};
use crate::engine::Error;
use crate::plan::steps::{Step, StepKind, TableStep};

/// Points a failure of Athena's at what the author wrote.
pub fn explain(mut error: Error, statement: &Statement) -> Error {
    if !error.is(codes::QUERY_FAILED) && !error.is(codes::ACCESS_DENIED) {
        return error;
    }
    let mut problem = *error.problem;
    let exact =
        place_in(&problem.message).and_then(|(line, column)| statement.span_at(line, column));
    let mut span = exact.unwrap_or(statement.sql.span_of(0..0));
    if let Some(refusal) = emit::refusal(&problem.message) {
        problem.message = refusal.into();
        problem.help = Some("nothing of this batch was published".into());
        if statement.kind() == Some(StepKind::Audit) {
            (problem.code, span) = (codes::AUDIT_FAILED, statement.sql.span_of(0..1));
        } else if let Purpose::Step(Step::Table(_, TableStep::CheckZone(..))) = statement.purpose {
            problem.code = codes::ZONE_RULES_DIFFER;
            problem.help = Some("nothing was written, since each period would lose rows; until the two agree, write the offset that is in force in place of the zone's name, as in '-07:00'".into());
        }
    }
    let doing = match statement.kind() {
        _ if exact.is_some() => "Athena stopped here",
        Some(StepKind::Define | StepKind::Rename | StepKind::Drop) => "while defining this",
        Some(StepKind::Register) => "while registering its folders",
        Some(StepKind::Stage) => "while staging a batch of this",
        Some(StepKind::Check | StepKind::Audit) | None => "while checking this",
        Some(StepKind::Swap | StepKind::Merge) => "while publishing a batch of this",
        Some(StepKind::Compact) => "while compacting this",
        Some(StepKind::Export) => "while writing this export",
        Some(StepKind::CleanUp) => "while dropping a staging table of this",
    };
    error.problem = Box::new(problem.at(span, doing));
    error
}

/// The line and column in `COLUMN_NOT_FOUND: line 3:14: …`.
fn place_in(message: &str) -> Option<(usize, usize)> {
    let mut parts = message.split_once("line ")?.1.split(':');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_line_with_a_column_is_a_place() {
        assert_eq!(place_in("COLUMN_NOT_FOUND: line 3:14: no `x` in line 9:9:"), Some((3, 14)));
        assert_eq!(place_in("HIVE_BAD_DATA: line too long: 7"), None);
    }
}
