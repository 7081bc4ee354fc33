//! Checks a table that is rebuilt whole.

use itertools::Itertools;

use super::inputs::{self, InputUse};
use super::is_repeatable;
use crate::analysis::draft::QueryDraft;
use crate::analysis::tables::Nature;
use crate::checked::Template;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::analysis::FORGETS_EXPIRED_ROWS;
use crate::reach::facts::Lineage;
use crate::sql::Part;
use crate::sql::tree::{Expr, ExprKind};

/// Gives how the table changes: it stands still if all that it reads does. Also marks the holes of
/// `template` that read only the latest folder.
pub fn check_whole(
    draft: &QueryDraft,
    lineage: &Lineage,
    template: &mut Template,
    problems: &mut Vec<Diagnostic>,
) -> Nature {
    let reads = inputs::classify(draft, None, problems);
    for (hole, read) in template.holes.iter_mut().zip(&reads) {
        hole.reads_latest = read.reads_latest;
    }
    let is_repeatable = is_repeatable(draft);
    // A query of the last few days, or of the latest folder, does not miss the files that are gone.
    if is_repeatable && !picks_a_time(lineage) {
        let inputs = reads.iter().filter(|read| !read.is_lookup() && !read.reads_latest);
        let inputs = inputs.unique_by(|read| read.input);
        problems.extend(inputs.filter_map(|read| forgets_expired_rows(draft, read)));
    }
    if reads.iter().any(InputUse::is_unsound) {
        Nature::Unsound
    } else if is_repeatable && reads.iter().all(InputUse::is_lookup) {
        Nature::Lookup
    } else {
        Nature::Anywhere
    }
}

/// Whether it compares a time with a subquery's, as in `dt = (SELECT max(dt) …)`.
fn picks_a_time(lineage: &Lineage) -> bool {
    let is_time = |expr: &Expr| lineage.readings(expr).iter().any(|it| !it.is_first_seen());
    let mut found = false;
    lineage.query().walk(&mut |part| {
        let Part::Expr(expr) = part else { return };
        found |= matches!(expr.kind, ExprKind::Compare { .. } | ExprKind::Subquery { .. })
            && expr.has_subquery()
            && expr.operands().any(is_time);
    });
    found
}

fn forgets_expired_rows(draft: &QueryDraft, read: &InputUse) -> Option<Diagnostic> {
    let source = read.source(draft)?;
    let (view, input, retention) =
        (&draft.name.value, &source.name.value, source.promises.retention?);
    let message =
        format!("`{view}` is rebuilt whole, so it forgets the rows of `{input}` that expire");
    let problem = Diagnostic::new(FORGETS_EXPIRED_ROWS, message)
        .at(read.span, "each run finds only the files that are left")
        .also(retention.span, format!("files are kept for {}", retention.value));
    Some(problem.help(
        "read a view with an `increment_key`, which keeps its periods; or, if only recent rows are \
         meant, add `allow: [\"forgets-expired-rows\"]`",
    ))
}
