//! The SQL in a file, made fit for the binder however faulty the block around it is.

use itertools::Itertools;

use super::index::{Index, declared_column};
use super::place::{EntryPlace, Space, ValueRole, child, children, texts};
use crate::diagnostic::{MappedText, Span, Spanned};
use crate::model::template::{liquid, placeholders, references, splice};
use crate::sql::{Type, quote};

impl Index<'_> {
    /// The SQL at `place` as a query. An expression is selected from its table.
    pub fn query_at(&self, place: &EntryPlace, raw: &Spanned<String>) -> MappedText {
        let table = self.parameters_at(place).or_else(|| {
            place.table().map(|name| MappedText::generated(quote::name(&name), nowhere(place)))
        });
        let sql = self.expand(raw, table.as_ref().map(MappedText::as_str));
        let (ValueRole::Expression, Some(table)) = (place.role(), table) else { return sql };
        let mut query = MappedText::generated("SELECT ", nowhere(place));
        query.push(&sql);
        query.push_generated("\nFROM ", nowhere(place));
        query.push(&table);
        query
    }

    /// Inside a `function`: a subquery that has a column for each parameter.
    fn parameters_at(&self, place: &EntryPlace) -> Option<MappedText> {
        let mut sql = MappedText::generated("(SELECT ", nowhere(place));
        let parameters = children(place.inside("function")?).iter().filter_map(declared_column);
        for (index, it) in parameters.enumerate() {
            let ty = Type::parse(&it.ty).map_or("varchar".into(), |ty| quote::type_name(&ty));
            sql.push_generated(if index > 0 { ", " } else { "" }, nowhere(place));
            sql.push_generated(
                &format!("CAST(NULL AS {ty}) AS {}", quote::name(&it.name)),
                it.declared_at,
            );
        }
        sql.push_generated(")", nowhere(place));
        Some(sql)
    }

    /// Puts plain SQL in place of each `${…}`, `@{…}` and `{% … %}`. A field becomes NULL.
    pub fn expand(&self, raw: &Spanned<String>, own_table: Option<&str>) -> MappedText {
        let sql = MappedText::copied(raw.trim_end_matches(';'), raw.span);
        let references = references(sql.as_str()).map(|(range, name)| {
            let table = name.strip_suffix(".SQL_TABLE_NAME").map(quote::name);
            let own = own_table.filter(|_| name == "TABLE");
            (range, table.unwrap_or_else(|| own.unwrap_or("NULL").to_owned()))
        });
        let constants = placeholders(sql.as_str(), "@{").map(|(range, name)| {
            let value = self.block(Space::Constant, name).and_then(|it| child(it, "value"));
            (range, value.and_then(|it| Some(texts(it).first()?.value.clone())).unwrap_or_default())
        });
        // What stands between `{% incrementcondition %}` and its end is a value, and stays one.
        let tags = liquid(sql.as_str()).map(|(range, tag)| {
            (range, if tag.starts_with("end") { ") IS NULL" } else { "(" }.to_owned())
        });
        let edits = references.chain(constants).chain(tags).sorted_by_key(|(range, _)| range.start);
        // In half-typed text, one may start inside another.
        let edits = edits.coalesce(|a, b| if b.0.start < a.0.end { Ok(a) } else { Err((a, b)) });
        let edits =
            edits.map(|(at, text)| (at.clone(), MappedText::generated(text, sql.span_of(at))));
        splice(&sql, edits.collect())
    }
}

/// Text that stands for no place has an empty span, at which no cursor finds anything.
fn nowhere(place: &EntryPlace) -> Span {
    Span { end: place.entry.key.span.start, ..place.entry.key.span }
}

/// A table's name, as `sql_table_name` writes it, in lower-case parts.
pub fn path(written: &str) -> Vec<String> {
    let name = written.trim_start_matches("${").trim_end_matches('}').to_lowercase();
    let parts = name.split('.').filter(|part| *part != "sql_table_name");
    parts.map(|part| part.trim().trim_matches(['"', '`']).to_owned()).collect()
}
