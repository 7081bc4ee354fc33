//! Athena matches an expression with a key of GROUP BY by how the fields of its rows are spelled.
//! `who.name` and `who."name"` are the same value, and yet do not match.

use rustc_hash::FxHashSet;

use super::Binder;
use crate::diagnostic::{Code, Diagnostic, TextRange};
use crate::sql::tree::{Expr, ExprKind};

/// Names of fields as Athena compares them: in upper case, unless they are quoted.
#[derive(Default)]
pub struct FieldSpellings {
    names: FxHashSet<String>,
    /// Whether some field was reached without its name, as through `*`.
    has_unnamed: bool,
}

impl FieldSpellings {
    pub fn add(&mut self, expr: &Expr, sql: &str) {
        if let ExprKind::Field { row, .. } = &expr.kind {
            let name = spelling(row, expr, sql);
            self.has_unnamed |= name.is_none();
            self.names.extend(name);
        }
        expr.operands().for_each(|operand| self.add(operand, sql));
    }

    /// A field in `expr` that is spelled as none of these is.
    pub fn stranger(&self, expr: &Expr, sql: &str) -> Option<TextRange> {
        if let ExprKind::Field { row, .. } = &expr.kind
            && spelling(row, expr, sql).is_some_and(|name| !self.names.contains(&name))
        {
            return (!self.has_unnamed).then(|| expr.range.clone());
        }
        expr.operands().find_map(|operand| self.stranger(operand, sql))
    }
}

fn spelling(row: &Expr, field: &Expr, sql: &str) -> Option<String> {
    let name = sql.get(row.range.end..field.range.end)?.trim_start().strip_prefix('.')?;
    let name = name.trim_start().trim_end_matches(|it: char| it == ')' || it.is_whitespace());
    match name.strip_prefix('"') {
        Some(quoted) => Some(quoted.strip_suffix('"')?.to_owned()),
        None => {
            name.chars().all(|it| it.is_alphanumeric() || it == '_').then(|| name.to_uppercase())
        }
    }
}

impl Binder<'_> {
    pub(super) fn respelled_field(
        &self,
        code: &'static Code,
        clause: &str,
        field: &TextRange,
    ) -> Diagnostic {
        let message = format!("`{}` is quoted otherwise in {clause}", self.text(field));
        self.problem(code, message, field, "Athena takes this for another expression")
            .help("quote the field's name in the same way in both places")
    }
}
