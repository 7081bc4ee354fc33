//! Reads an `audit`: a query for rows that must not exist, or rules that stand for one.

use itertools::Itertools;

use super::names::Namespace;
use super::reader::{Reader, invalid};
use super::{Name, template};
use crate::diagnostic::{MappedText, Span, Spanned};

const RULE_KEYS: [&str; 4] = ["not_null", "unique", "values", "references"];

/// A block with several rules gives one of these for each.
#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredAudit {
    pub name: Name,
    pub rule: AuditRule,
    pub is_warning: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum AuditRule {
    Query {
        /// With `${TABLE}` expanded to the table's own name.
        sql: MappedText,
        /// Where it says `${TABLE}`, which in a stored view is the new batch.
        batch_references: Vec<Span>,
    },
    NotNull(Vec<Name>),
    Unique(Vec<Name>),
    Values {
        column: Name,
        values: Vec<Spanned<String>>,
    },
    References {
        column: Name,
        table: Name,
        key: Name,
    },
}

impl AuditRule {
    /// The key that says it. Absent for a query.
    pub fn key(&self) -> Option<&'static str> {
        match self {
            Self::Query { .. } => None,
            Self::NotNull(_) => Some("not_null"),
            Self::Unique(_) => Some("unique"),
            Self::Values { .. } => Some("values"),
            Self::References { .. } => Some("references"),
        }
    }
}

/// The `audit` blocks in `owner`, which declares `table`.
pub fn read_all(owner: Reader, table: &Name) -> Vec<DeclaredAudit> {
    let mut namespace = Namespace::default();
    let mut audits = Vec::new();
    for block in owner.blocks("audit") {
        let is_warning = block.choice_or("severity", "error") == Some("warn");
        let rules = rules(block, table);
        if let Some(name) = block.name().filter(|name| namespace.declare(name, block.cx)) {
            let audit = |rule| DeclaredAudit { name: name.clone(), rule, is_warning };
            audits.extend(rules.into_iter().map(audit));
        }
    }
    audits
}

fn rules(block: Reader, table: &Name) -> Vec<AuditRule> {
    if block.has("sql") {
        block.forbid(RULE_KEYS.into_iter().chain(["column"]), "does not go with `sql`");
        return Vec::from_iter(query(block, table));
    } else if !RULE_KEYS.iter().any(|key| block.has(key)) {
        block.missing("`sql`, `not_null`, `unique`, `values` or `references`", None);
    } else if !block.has("values") && !block.has("references") {
        block.forbid(["column"], "needs `values` or `references` beside it");
    }
    let list = |key| block.has(key).then(|| block.nonempty_list(key)).filter(|it| !it.is_empty());
    let columns =
        |key| Some(list(key)?.into_iter().map(|it| it.map(|it| it.to_lowercase())).collect_vec());
    let column = || block.require("column")?.word("column");
    let values =
        list("values").and_then(|values| Some(AuditRule::Values { column: column()?, values }));
    let references = block.word("references").and_then(|written| {
        let Some((table, key)) = written.rsplit_once('.') else {
            return block.cx.refuse(invalid("references", &written, "expected `table.column`"));
        };
        let [table, key] = [table, key].map(|part| Spanned::new(part.to_owned(), written.span));
        Some(AuditRule::References { column: column()?, table, key })
    });
    let (not_null, unique) = (columns("not_null"), columns("unique"));
    [not_null.map(AuditRule::NotNull), unique.map(AuditRule::Unique), values, references]
        .into_iter()
        .flatten()
        .collect()
}

fn query(block: Reader, table: &Name) -> Option<AuditRule> {
    let sql = block.sql("sql")?;
    let own = template::references(sql.as_str()).filter(|(_, it)| it.eq_ignore_ascii_case("table"));
    Some(AuditRule::Query {
        batch_references: own.map(|(range, _)| sql.span_of(range)).collect(),
        sql: template::expand_tables(&sql, Some(table), block.cx)?,
    })
}
