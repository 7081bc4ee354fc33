//! Completes inside SQL: tables, the columns in scope, functions, and what goes in `${…}`.

use super::{Completion, STAND_IN, qualifier};
use crate::diagnostic::{MappedText, Span, Spanned};
use crate::lsp::ide::ItemKind;
use crate::lsp::ide::index::Index;
use crate::lsp::ide::place::{EntryPlace, Space, ValueRole, name_of};

use crate::sql::{self, InScope, Type, functions, quote};
use crate::syntax::sql_text::{self, bare_words, is_name_character, open_segment};

/// What a half-typed expression may still lack.
const ENDINGS: &[&str] = &["", ",", ")", " AND", "),", "))", " END", " THEN 1 END"];

impl Index<'_> {
    /// `before` is the part of `raw` that precedes the stand-in.
    pub(super) fn sql(
        &self,
        place: &EntryPlace,
        raw: &Spanned<String>,
        before: &str,
    ) -> Vec<Completion> {
        let open = open_segment(before).map(|segment| segment.kind);
        if open.is_some_and(|kind| kind != sql_text::Kind::Quoted('"')) {
            return Vec::new();
        }
        let before_quote = before.strip_suffix('"').unwrap_or(before);
        let qualifier = qualifier(before_quote);
        if before.trim_end_matches(|it| it == '.' || is_name_character(it)).ends_with("${") {
            return self.braced(place, qualifier.as_deref());
        }
        let mut items = if before_quote.ends_with("${TABLE}.") {
            self.own_columns(place)
        } else {
            let start = raw.span.start + before.len() as u32;
            let cursor = Span { start, end: start, ..raw.span };
            self.in_query(&self.query_at(place, raw), cursor, qualifier.as_deref())
        };
        let is_name =
            |item: &&mut Completion| matches!(item.kind, ItemKind::Column | ItemKind::Table);
        for item in items.iter_mut().filter(is_name).filter(|_| open.is_none()) {
            item.text = Some(quote::name(&item.label));
        }
        items
    }

    fn braced(&self, place: &EntryPlace, qualifier: Option<&str>) -> Vec<Completion> {
        let mut items = match place.role() {
            ValueRole::Expression => self.field_names(place, qualifier),
            _ => Vec::new(),
        };
        match qualifier {
            Some(_) => items.push(Completion::new(ItemKind::Word, "SQL_TABLE_NAME")),
            None => {
                items.push(Completion::new(ItemKind::Word, "TABLE"));
                items.extend(self.names(Space::Table));
            }
        }
        items
    }

    fn in_query(&self, sql: &MappedText, cursor: Span, qualifier: Option<&str>) -> Vec<Completion> {
        let tables = sql::table_names(sql);
        if tables.iter().any(|name| name.span.range().contains(&cursor.range().start)) {
            return self.tables(sql, qualifier);
        }
        let mut items = match self.scope_at(sql, cursor) {
            Some(scope) => columns(&scope, qualifier),
            None => self.columns_of_all(sql, &tables, qualifier),
        };
        if qualifier.is_none() {
            items.extend(self.names(Space::Function));
            items.extend(all_functions());
        }
        items
    }

    /// After a database, its tables by their physical names.
    fn tables(&self, sql: &MappedText, database: Option<&str>) -> Vec<Completion> {
        let Some(database) = database else {
            let ctes = sql::cte_names(sql).into_iter().map(|name| &sql.as_str()[name]);
            let ctes = ctes.map(|name| Completion::new(ItemKind::Table, name).detail("CTE"));
            return ctes.chain(self.names(Space::Table)).collect();
        };
        let checked = self.analysis.checked();
        let sources = checked.sources.iter().map(|source| &source.declared.table);
        let tables = sources.chain(checked.views.iter().map(|view| &view.table));
        let tables = tables.filter(|table| table.catalog.is_none() && table.database == database);
        tables.map(|table| Completion::new(ItemKind::Table, &table.name)).collect()
    }

    /// What the binder sees at the stand-in, once some ending has made the query parse.
    fn scope_at(&self, sql: &MappedText, cursor: Span) -> Option<Vec<InScope>> {
        let start = sql.offset_of(Span { start: cursor.start + 1, ..cursor })? - 1;
        let end = start + STAND_IN.len();
        let scopes = ENDINGS.iter().map(|ending| {
            let mut mended = sql.slice(0..end);
            mended.push_generated(ending, cursor);
            mended.push_slice(sql, end..sql.as_str().len());
            self.analysis.survey(&mended, Some(start)).in_scope
        });
        scopes.into_iter().find(|scope| !scope.is_empty())
    }

    /// Where the binder cannot say, those of every table that is named, or that has the alias.
    fn columns_of_all(
        &self,
        sql: &MappedText,
        tables: &[Spanned<Vec<String>>],
        qualifier: Option<&str>,
    ) -> Vec<Completion> {
        let answers_to = |table: &Spanned<Vec<String>>, qualifier: &str| {
            let end = sql.offset_of(Span { start: table.span.end, ..table.span });
            let after = end.and_then(|end| sql.as_str().get(end..)).unwrap_or_default();
            let mut words = bare_words(after).map(|word| after[word].to_lowercase());
            words.find(|word| word != "as").iter().chain(table.last()).any(|it| it == qualifier)
        };
        let tables = tables.iter().filter(|it| qualifier.is_none_or(|name| answers_to(it, name)));
        let names = tables.filter_map(|table| name_of(self.table_block(table)?));
        names.flat_map(|name| self.columns(&name)).map(Completion::of_column).collect()
    }
}

/// After a dot, a table's columns or a row's fields; or else every column, and every table.
fn columns(scope: &[InScope], qualifier: Option<&str>) -> Vec<Completion> {
    let column = |name: &str, ty: &Type| Completion::new(ItemKind::Column, name).detail(ty);
    let Some(qualifier) = qualifier else {
        let tables = scope.iter().filter_map(|it| it.qualifier.as_ref());
        let tables = tables.map(|name| Completion::new(ItemKind::Table, name));
        return scope.iter().map(|it| column(&it.name, &it.ty)).chain(tables).collect();
    };
    let of_table = scope.iter().filter(|it| it.qualifier.as_deref() == Some(qualifier));
    let of_row = scope.iter().filter(|it| it.name == qualifier).flat_map(|it| match &it.ty {
        Type::Row(fields) => &fields[..],
        _ => &[],
    });
    let of_row = of_row.filter_map(|field| Some(column(field.name.as_ref()?, &field.ty)));
    of_table.map(|it| column(&it.name, &it.ty)).chain(of_row).collect()
}

fn all_functions() -> impl Iterator<Item = Completion> {
    let tabled = functions::all().map(|function| Completion {
        documentation: Some(function.description.to_owned()),
        detail: function.signatures().into_iter().next(),
        ..Completion::new(ItemKind::Function, function.name)
    });
    tabled.chain(sql::special_forms().map(|name| Completion::new(ItemKind::Function, name)))
}
