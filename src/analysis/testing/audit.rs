//! Turns an audit into a checked query for the rows at fault.

use itertools::Itertools;

use crate::analysis::scope::QueryScope;
use crate::analysis::tables::CheckedTables;
use crate::analysis::template;
use crate::checked::{Audit, AuditInput, Column, Increment, Input, Merge, Template};
use crate::diagnostic::catalog::model::INVALID_VALUE;
use crate::diagnostic::{Diagnostic, MappedText, Spanned};
use crate::model::reader::invalid;
use crate::model::{AuditRule, DeclaredAudit, Name, csv};
use crate::sql::tree::TableUse;
use crate::sql::{self, Query, Table, quote};

/// The stored view that is being checked, which is the `own` table of its scope.
pub struct Audited<'a> {
    pub scope: QueryScope<'a>,
    pub table: &'a Table,
    pub columns: &'a [Column],
    pub increment: Option<&'a Increment>,
    pub merge: Option<&'a Merge>,
}

impl Audited<'_> {
    pub fn check(&self, audit: &DeclaredAudit, problems: &mut Vec<Diagnostic>) -> Option<Audit> {
        let (text, query) = checked_query(audit, self.table, self.scope, problems)?;
        let own = query.tables.iter().filter(|used| used.table == self.table.id);
        if let (AuditRule::References { table, .. }, 2, Some(_)) =
            (&audit.rule, own.count(), self.replaced_by())
        {
            let message = "a view that is written in batches cannot be its own `references`";
            let problem = Diagnostic::new(INVALID_VALUE, message)
                .at(table.span, "the row that is referred to may come in a later batch");
            problems.push(problem.help("put the audit in a plain view of this one"));
            return None;
        }
        let place = |used: &TableUse| text.span_of(used.range.clone());
        // `${TABLE}.id` only qualifies a column, and does not make the view's name mean anything else.
        let batch_places = match &audit.rule {
            AuditRule::Query { batch_references, .. } => {
                query.tables.iter().map(place).filter(|it| batch_references.contains(it)).collect()
            }
            _ => Vec::new(),
        };
        let template = template::with_inputs(&text, &query, self.scope, |used| {
            match used.table == self.table.id {
                true if !batch_places.is_empty() && !batch_places.contains(&place(used)) => {
                    AuditInput::Stored
                }
                true if self.spans_batches(&audit.rule) => AuditInput::Published,
                true => AuditInput::Batch,
                false => AuditInput::Table(self.scope.tables.input(used.table)),
            }
        });
        let is_given = |column: &Column| {
            let named = query.outputs.iter().filter(|it| it.name.as_ref() == Some(&column.name));
            named.exactly_one().is_ok_and(|it| it.ty == column.stored_ty)
        };
        let of_period = self.increment.map(|it| it.key.columns(self.columns));
        let has_period = of_period.is_some_and(|columns| columns.into_iter().all(is_given));
        Some(Audit { has_period, ..with_query(audit, template, &query) })
    }

    fn spans_batches(&self, rule: &AuditRule) -> bool {
        let AuditRule::Unique(names) = rule else { return false };
        let is_unique = |column: &&Column| names.iter().any(|name| name.value == column.name);
        self.replaced_by().is_some_and(|columns| !columns.iter().all(is_unique))
    }

    /// Rows that agree in these columns are always in the same batch. Absent if all rows are.
    fn replaced_by(&self) -> Option<Vec<&Column>> {
        let of_key = |merge: &Merge| merge.key.iter().map(|&it| &self.columns[it]).collect();
        self.increment.map(|it| it.key.columns(self.columns)).or(self.merge.map(of_key))
    }
}

/// Plain views are inlined, so that the audit is of their text and not of what a run last defined.
pub fn of_unstored(
    tables: &CheckedTables,
    table: &Table,
    audit: &DeclaredAudit,
    problems: &mut Vec<Diagnostic>,
) -> Option<Audit<Input>> {
    let scope = tables.scope();
    let (text, query) = checked_query(audit, table, scope, problems)?;
    let mut template = template::of(&text, &query, scope);
    if let Some(inlined) = template::inline(&template, tables) {
        let text = inlined.map_err(|problem| problems.push(problem)).ok()?.text;
        template = template::of(&text, &sql::check_query(&text, &scope, problems)?, scope);
    }
    Some(with_query(audit, template, &query))
}

/// The tables that an audit names, each in its dotted parts.
pub fn table_names(audit: &DeclaredAudit) -> Vec<Spanned<Vec<String>>> {
    match &audit.rule {
        AuditRule::Query { sql, .. } => sql::table_names(sql),
        AuditRule::References { table, .. } => {
            vec![Spanned::new(table.split('.').map(String::from).collect(), table.span)]
        }
        _ => Vec::new(),
    }
}

fn with_query<I>(audit: &DeclaredAudit, template: Template<I>, query: &Query) -> Audit<I> {
    Audit {
        name: audit.name.clone(),
        rule: audit.rule.key(),
        is_warning: audit.is_warning,
        query: template,
        columns: query.outputs.iter().map(|it| it.name.clone().unwrap_or_default()).collect(),
        has_period: false,
    }
}

fn checked_query(
    audit: &DeclaredAudit,
    table: &Table,
    scope: QueryScope,
    problems: &mut Vec<Diagnostic>,
) -> Option<(MappedText, Query)> {
    let text = spell(audit, table).map_err(|problem| problems.push(problem)).ok()?;
    let query = sql::check_query(&text, &scope, problems)?;
    if matches!(audit.rule, AuditRule::Query { .. }) {
        sql::lint(&text, &query, problems);
    }
    Some((text, query))
}

/// Each name keeps its place, so that the binder reports a wrong one where it is written.
fn spell(audit: &DeclaredAudit, table: &Table) -> Result<MappedText, Diagnostic> {
    let plain = |text: &str| MappedText::generated(text, audit.name.span);
    let named = |name: &Name| MappedText::generated(quote::name(name), name.span);
    let each = |names: &[Name], after: &str, between: &str| {
        let items = names.iter().map(|name| vec![named(name), plain(after)]);
        Itertools::intersperse(items, vec![plain(between)]).concat()
    };
    let own = quote::name(&table.name);
    let rows_where = vec![plain(&format!("SELECT *\nFROM {own}\nWHERE "))];
    let parts = match &audit.rule {
        AuditRule::Query { sql, .. } => return Ok(sql.clone()),
        AuditRule::NotNull(columns) => vec![rows_where, each(columns, " IS NULL", " OR ")],
        AuditRule::Unique(columns) => vec![
            vec![plain("SELECT *\nFROM (\n  SELECT *, count(*) OVER (PARTITION BY ")],
            each(columns, "", ", "),
            vec![plain(&format!(") AS pipec_copies\n  FROM {own}\n  WHERE "))],
            each(columns, " IS NOT NULL", " OR "),
            vec![plain("\n)\nWHERE pipec_copies > 1")],
        ],
        AuditRule::Values { column, values } => {
            let ty = table.columns.iter().find(|it| it.name == column.value).map(|it| &it.ty);
            let literal = |value: &Spanned<String>| match ty {
                Some(ty) => csv::value(value, ty).map_err(|why| invalid("values", value, why)),
                None => Ok(quote::string(value)),
            };
            let literals: Vec<_> = values.iter().map(literal).try_collect()?;
            let list = plain(&format!(" NOT IN ({})", literals.join(", ")));
            vec![rows_where, vec![named(column), list]]
        }
        AuditRule::References { column, table: other, key } => {
            let other =
                MappedText::generated(other.split('.').map(quote::name).join("."), other.span);
            vec![
                rows_where,
                vec![named(column), plain(" IS NOT NULL AND "), named(column)],
                vec![plain(" NOT IN (\n  SELECT known."), named(key), plain("\n  FROM "), other],
                vec![plain(" AS known\n  WHERE known."), named(key), plain(" IS NOT NULL\n)")],
            ]
        }
    };
    let mut sql = plain("");
    parts.iter().flatten().for_each(|part| sql.push(part));
    Ok(sql)
}
