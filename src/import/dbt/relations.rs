//! Puts the names of blocks for dbt's relations in a query, and makes it fit to stand after `sql:`.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::note::Note;
use super::query::has_word;
use crate::athena::DEFAULT_CATALOG;
use crate::diagnostic::{FileId, MappedText, Span};
use crate::sql::{self, quote};
use crate::syntax::sql_text;

/// Puts a block's name for each table that `block_of` knows, by the parts of its name without the
/// default catalog. `database` is that of a table with none.
pub fn with_block_names<'a>(
    query: &str,
    database: &str,
    mut block_of: impl FnMut(&[String]) -> Option<&'a str>,
) -> Result<String, Note> {
    let text = MappedText::copied(query, Span::new(FileId(0), 0..query.len()));
    let ctes =
        sql::cte_names(&text).into_iter().map(|it| query[it].trim_matches('"').to_lowercase());
    let ctes: BTreeSet<_> = ctes.collect();
    let mut sql = query.to_owned();
    for table in sql::table_names(&text).into_iter().rev() {
        let mut parts = table.value;
        match &parts[..] {
            [name] if !name.starts_with("__dbt__cte__") => parts.insert(0, database.into()),
            [catalog, _, _] if catalog.eq_ignore_ascii_case(DEFAULT_CATALOG) => {
                drop(parts.remove(0))
            }
            _ => {}
        }
        let name = match block_of(&parts) {
            // A query may qualify its columns by the table's own name, and a CTE may hide a block's.
            Some(block) if ctes.contains(block) || is_qualifier(query, &parts, block) => {
                format!("${{{block}.SQL_TABLE_NAME}}")
            }
            Some(block) => quote::name(block),
            None => parts.iter().map(|part| quote::name(part)).join("."),
        };
        sql.replace_range(table.span.range(), &name);
    }
    as_value(&sql)
}

fn is_qualifier(query: &str, parts: &[String], block: &str) -> bool {
    let table = parts.last().filter(|&table| table != block);
    table.is_some_and(|table| has_word(&query.to_lowercase(), &format!("{table}.")))
}

/// The SQL as it can stand after `sql:`, without the blank lines that Jinja leaves.
fn as_value(sql: &str) -> Result<String, Note> {
    let mut safe = String::new();
    for segment in sql_text::segments(sql) {
        let text = &sql[segment.range.clone()];
        match [";;", "@{"].into_iter().find(|mark| text.contains(mark)) {
            Some(_) if segment.is_comment() => {
                safe += &text.replace(';', "; ").replace("@{", "@ {")
            }
            Some(mark) => {
                let why = format!("its SQL has `{mark}`, which has a meaning in a `.pipe` file");
                return Err(Note::stays(why, "write it as two strings, joined by `||`").at(mark));
            }
            None => safe += text,
        }
    }
    let (mut value, mut was_blank) = (String::new(), true);
    for segment in sql_text::segments(&safe) {
        let text = &safe[segment.range];
        if segment.kind != sql_text::Kind::Code {
            value += text;
            was_blank = false;
            continue;
        }
        for line in text.split_inclusive('\n') {
            match line.trim_end() {
                "" if was_blank && line.ends_with('\n') => {}
                kept if line.ends_with('\n') => value.extend([kept, "\n"]),
                _ => value += line,
            }
            was_blank = line.ends_with('\n');
        }
    }
    Ok(value.trim_end().to_owned())
}
