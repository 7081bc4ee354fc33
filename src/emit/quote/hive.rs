//! Quoting for DDL: CREATE TABLE, ALTER, DROP TABLE, MSCK and OPTIMIZE.

use std::borrow::Cow;

use itertools::Itertools;

use super::{all_bytes, is_printable};
use crate::model::{StorageKind, TableName};
use crate::sql::Type;
use crate::sql::quote::is_bare;

#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "all", "alter", "and", "array", "as", "authorization", "between", "bigint", "binary", "boolean",
    "both", "by", "cache", "case", "cashe", "cast", "char", "column", "commit", "conf",
    "constraint", "create", "cross", "cube", "current", "current_date", "current_timestamp",
    "cursor", "database", "date", "dayofweek", "decimal", "delete", "describe", "distinct", "div",
    "double", "drop", "else", "end", "exchange", "exists", "extended", "external", "extract",
    "false", "fetch", "float", "floor", "following", "for", "foreign", "from", "full", "function",
    "grant", "group", "grouping", "having", "if", "import", "in", "inner", "insert", "int",
    "integer", "intersect", "interval", "into", "is", "join", "lateral", "left", "less", "like",
    "local", "macro", "map", "more", "none", "not", "null", "numeric", "of", "on", "only", "or",
    "order", "out", "outer", "over", "partialscan", "partition", "percent", "preceding",
    "precision", "preserve", "primary", "procedure", "range", "reads", "reduce", "references",
    "regexp", "revoke", "right", "rlike", "rollback", "rollup", "row", "rows", "select", "set",
    "smallint", "start", "table", "tablesample", "then", "time", "timestamp", "to", "transform",
    "trigger", "true", "truncate", "unbounded", "union", "uniquejoin", "update", "user", "using",
    "utc_timestamp", "values", "varchar", "views", "when", "where", "window", "with",
];

/// Glue's limit on a comment, in UTF-16 units.
const COMMENT_LENGTH: usize = 255;

pub fn name(name: &str) -> String {
    if is_bare(name, RESERVED) { name.to_owned() } else { format!("`{}`", name.replace('`', "``")) }
}

pub fn table(table: &TableName) -> String {
    [name(&table.database), name(&table.name)].join(".")
}

pub fn string(text: &str) -> String {
    if all_bytes(text, |it| is_printable(it) && !matches!(it, b'\'' | b'\\')) {
        return ["'", text, "'"].concat();
    }
    let mut quoted = String::from('\'');
    for c in text.chars() {
        match c {
            '\'' | '\\' | '\t' | '\n' | '\r' => quoted.extend(c.escape_default()),
            _ if super::breaks_line(c) => quoted.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => quoted.push(c),
        }
    }
    quoted + "'"
}

/// A type that tables of this kind can hold, as their DDL spells it.
pub fn type_name(ty: &Type, storage: StorageKind) -> String {
    let nested = |ty| type_name(ty, storage);
    match ty {
        Type::Integer => "int".to_owned(),
        Type::Real => "float".to_owned(),
        Type::Varchar(Some(1..=65_535)) if storage == StorageKind::Hive => ty.to_string(),
        Type::Varchar(_) => "string".to_owned(),
        Type::Varbinary => "binary".to_owned(),
        Type::Timestamp { .. } => "timestamp".to_owned(),
        Type::Array(item) => format!("array<{}>", nested(item)),
        Type::Map(key, value) => format!("map<{},{}>", nested(key), nested(value)),
        Type::Row(fields) => {
            let mut members = fields.iter().map(|field| {
                let member = field.name.as_deref().unwrap_or_default().to_lowercase();
                format!("{}:{}", name(&member), nested(&field.ty))
            });
            format!("struct<{}>", members.join(","))
        }
        alike => alike.to_string(),
    }
}

/// ` COMMENT '…'`, cut to the one short line that Glue takes; or nothing.
pub fn comment_clause(description: Option<&str>) -> String {
    let mut line = super::one_line(description.unwrap_or_default());
    if line.encode_utf16().count() > COMMENT_LENGTH {
        let mut length = 0;
        line.retain(|c| {
            length += c.len_utf16();
            length < COMMENT_LENGTH
        });
        line.push('…');
    }
    if line.is_empty() { line } else { format!(" COMMENT {}", string(&line)) }
}

/// The folder that a write puts a partition's files in. Any other spelling reads as empty.
pub fn folder(column: &str, value: &str) -> String {
    [&*escape_folder(column), "=", &escape_folder(value), "/"].concat()
}

fn escape_folder(text: &str) -> Cow<'_, str> {
    if all_bytes(text, |it| it.is_ascii_alphanumeric() || matches!(it, b'-' | b'_')) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii_control() || !c.is_alphanumeric() && r##""#%'*/:=?\{[]^"##.contains(c) {
            escaped.push_str(&format!("%{:02X}", u32::from(c)));
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

#[cfg(test)]
mod tests {
    #[test]
    fn reserved_words_are_sorted_for_the_search() {
        assert!(super::RESERVED.is_sorted());
    }
}
