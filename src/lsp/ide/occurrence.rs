//! What each name in a file means: the one answer behind hover, definition and references.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::index::{Index, KnownColumn};
use super::place::{
    EntryPlace, Space, ValueRole, name_of, place_at, places, texts, touches, written_name,
};
use super::sql::path;
use crate::analysis::Analysis;
use crate::diagnostic::{Code, FileId, MappedText, Span, Spanned, catalog};
use crate::model::fields::FieldRef;
use crate::model::keys::KeySpec;
use crate::model::template::{placeholders, references};
use crate::sql::functions::{self, Function};
use crate::sql::tree::ColumnId;
use crate::sql::{self, Query, Type};
use crate::syntax::sql_text::{bare_words, is_name_character};
use crate::syntax::{Entry, Value};

pub struct Occurrence<'a> {
    pub span: Span,
    pub meaning: Meaning<'a>,
    /// Absent for what the project does not declare.
    pub symbol: Option<Symbol>,
}

/// The columns of one `*` are declared in the same place, so a symbol has its name too.
#[derive(Debug, Clone, PartialEq)]
pub struct Symbol {
    /// In lower case. It is part of every reference, but for a table's physical name.
    name: String,
    pub declared_at: Span,
}

pub enum Meaning<'a> {
    Key(&'static KeySpec),
    Code(&'static Code),
    Function(&'static Function),
    Block(&'a Entry),
    TableColumn(KnownColumn),
    /// The query is absent if it has an error.
    QueryColumn {
        query: Option<Rc<Query>>,
        column: ColumnId,
        ty: Type,
    },
    Cte,
}

impl<'a> Occurrence<'a> {
    fn built_in(span: Span, meaning: Meaning<'a>) -> Self {
        Self { span, meaning, symbol: None }
    }

    fn of_block(span: Span, block: &'a Entry) -> Option<Self> {
        let symbol = Symbol { name: name_of(block)?, declared_at: written_name(block)?.span };
        Some(Self { span, meaning: Meaning::Block(block), symbol: Some(symbol) })
    }

    fn of_column(span: Span, column: KnownColumn) -> Self {
        let symbol = Symbol { name: column.name.clone(), declared_at: column.declared_at };
        Self { span, meaning: Meaning::TableColumn(column), symbol: Some(symbol) }
    }
}

impl<'a> Index<'a> {
    /// Where a name both uses one thing and declares another, the use.
    pub fn occurrence_at(&self, file: FileId, offset: usize) -> Option<Occurrence<'a>> {
        let place = place_at(self.trees[file.0 as usize], offset)?;
        self.occurrences(&place).into_iter().find(|found| touches(found.span, offset))
    }

    /// In the order of the files.
    pub fn references(&self, symbol: &Symbol, with_declaration: bool) -> Vec<Span> {
        let table = self.analysis.table(std::slice::from_ref(&symbol.name));
        let physical = table.map(|(input, _)| &self.analysis.physical_name(input).name);
        let spells_it = |text: &str| {
            let text = text.to_lowercase();
            text.contains(&symbol.name) || physical.is_some_and(|name| text.contains(name))
        };
        let may_refer = |place: &EntryPlace| texts(place.entry).iter().any(|text| spells_it(text));
        let is_declaration = |span: &Span| {
            let Span { file, start, end } = symbol.declared_at;
            span.file == file && start <= span.start && span.end <= end
        };
        let places = self.trees.iter().flat_map(|tree| places(tree)).filter(may_refer);
        let found = places.flat_map(|place| self.occurrences(&place));
        let spans = found.filter(|it| it.symbol.as_ref() == Some(symbol)).map(|it| it.span);
        let spans = spans.filter(|span| spells_it(&self.files.text(span.file)[span.range()]));
        spans.filter(|span| with_declaration || !is_declaration(span)).sorted().dedup().collect()
    }

    fn occurrences(&self, place: &EntryPlace<'a>) -> Vec<Occurrence<'a>> {
        let key =
            place.key().map(|it| Occurrence::built_in(place.entry.key.span, Meaning::Key(it)));
        let mut found = Vec::from_iter(key);
        for text in texts(place.entry) {
            found.extend(placeholders(text, "@{").filter_map(|(range, name)| {
                let span = unquoted(text).span_of(range.start + 2..range.end - 1);
                Occurrence::of_block(span, self.block(Space::Constant, name)?)
            }));
            match (&place.entry.value, place.role()) {
                (Value::Raw(_), ValueRole::Query | ValueRole::Expression) => {
                    found.extend(self.in_braces(place, text));
                    found.extend(self.in_sql(place, &self.query_at(place, text)));
                }
                (_, role) => found.extend(self.named(place, role, text)),
            }
        }
        found.extend(self.declared(place));
        found
    }

    fn declared(&self, place: &EntryPlace<'a>) -> Option<Occurrence<'a>> {
        let (entry, span) = (place.entry, written_name(place.entry)?.span);
        match entry.key.as_str() {
            "column" | "partition" => self.column(place, &name_of(entry)?, span),
            "dimension" | "dimension_group" | "measure" | "join" => {
                Occurrence::of_block(span, entry)
            }
            key => Occurrence::of_block(span, self.block(Space::of(key)?, &name_of(entry)?)?),
        }
    }

    fn named(
        &self,
        place: &EntryPlace,
        role: ValueRole,
        text: &Spanned<String>,
    ) -> Vec<Occurrence<'a>> {
        let (name, span) = (text.to_lowercase(), unquoted(text).span());
        let block = |block: Option<&'a Entry>| Occurrence::of_block(span, block?);
        let one = match role {
            ValueRole::Block(Space::Table) => block(self.table_block(&path(&name))),
            ValueRole::Block(space) => block(self.block(space, &name)),
            ValueRole::Join => block(self.view_at(place, &name)),
            ValueRole::Column | ValueRole::ColumnOrField => self.column(place, &name, span),
            ValueRole::Code => {
                catalog::find(&name).map(|it| Occurrence::built_in(span, Meaning::Code(it)))
            }
            ValueRole::Field | ValueRole::Query | ValueRole::Expression | ValueRole::Other => None,
        };
        match (one, role) {
            (None, ValueRole::Field | ValueRole::ColumnOrField) => {
                self.field(place, text, text.span)
            }
            (one, _) => Vec::from_iter(one),
        }
    }

    fn column(&self, place: &EntryPlace, name: &str, span: Span) -> Option<Occurrence<'a>> {
        let column = self.columns(&place.table()?).into_iter().find(|it| it.name == name)?;
        Some(Occurrence::of_column(span, column))
    }

    /// The view that goes by `alias`, or the join that gave it that name.
    fn view_at(&self, place: &EntryPlace, alias: &str) -> Option<&'a Entry> {
        match self.members(place).into_iter().find(|member| member.alias == alias) {
            Some(member) if member.alias != member.view => Some(member.entry),
            _ => self.block(Space::Table, alias),
        }
    }

    /// Both parts of `view.field`.
    fn field(&self, place: &EntryPlace, written: &str, span: Span) -> Vec<Occurrence<'a>> {
        let Some(FieldRef { view, field }) = FieldRef::parse(written, span) else { return vec![] };
        let fields = self.fields_at(place, view.as_ref().map(|view| view.as_str()));
        let block = fields.into_iter().find(|(name, _)| *name == field.value);
        let view = view.and_then(|it| Occurrence::of_block(it.span, self.view_at(place, &it)?));
        let field = block.and_then(|(_, block)| Occurrence::of_block(field.span, block));
        view.into_iter().chain(field).collect()
    }

    fn in_braces(&self, place: &EntryPlace, raw: &Spanned<String>) -> Vec<Occurrence<'a>> {
        let text = unquoted(raw);
        let found = references(raw).flat_map(|(range, name)| {
            let start = range.start + raw[range].find(name).unwrap_or_default();
            let span = text.span_of(start..start + name.len());
            if name != "TABLE" {
                return self.field(place, name, span);
            }
            let own = place.table().and_then(|table| self.block(Space::Table, &table));
            Vec::from_iter(own.and_then(|block| Occurrence::of_block(span, block)))
        });
        found.collect()
    }

    fn in_sql(&self, place: &EntryPlace, sql: &MappedText) -> Vec<Occurrence<'a>> {
        let text = sql.as_str();
        let tables = sql::table_names(sql).into_iter().filter_map(|name| {
            let is_written = !self.files.text(name.span.file)[name.span.range()].starts_with("${");
            Occurrence::of_block(name.span, self.table_block(&name).filter(|_| is_written)?)
        });
        let calls = bare_words(text).filter(|word| text[word.end..].trim_start().starts_with('('));
        let calls = calls.filter_map(|name| {
            let (span, name) = (sql.span_of(name.clone()), text[name].to_lowercase());
            let built_in =
                functions::find(&name).map(|it| Occurrence::built_in(span, Meaning::Function(it)));
            built_in.or_else(|| Occurrence::of_block(span, self.block(Space::Function, &name)?))
        });
        let found = tables.chain(self.columns_in(place, sql)).chain(calls).chain(ctes(sql));
        found.filter(|found| !found.span.range().is_empty()).collect()
    }

    /// The columns that the query mentions, and then those that it gives.
    fn columns_in(&self, place: &EntryPlace, sql: &MappedText) -> Vec<Occurrence<'a>> {
        let survey = self.analysis.survey(sql, None);
        let query = survey.query.map(Rc::new);
        let definition = query.as_deref().map(Analysis::definitions);
        let mentions = survey.mentions.into_iter().rev().map(|mention| {
            let defined_at = || Some(sql.span_of(definition.as_ref()?(mention.column)?));
            let name = sql.as_str()[mention.range.clone()].trim_matches('"').to_lowercase();
            let (query, column, ty) = (query.clone(), mention.column, mention.ty);
            Occurrence {
                span: sql.span_of(mention.range),
                meaning: Meaning::QueryColumn { query, column, ty },
                symbol: (mention.declared_at.or_else(defined_at))
                    .map(|declared_at| Symbol { name, declared_at }),
            }
        });
        let is_own_query = place.kind.name == "derived_table" && place.entry.key.value == "sql";
        let given = place.table().filter(|_| is_own_query).map(|table| self.columns(&table));
        let given = given
            .into_iter()
            .flatten()
            .filter_map(|column| Some(Occurrence::of_column(self.alias_of(&column)?, column)));
        mentions.chain(given).collect()
    }

    /// The last word of the select item that gives a view's column, if that is its name.
    fn alias_of(&self, column: &KnownColumn) -> Option<Span> {
        let span = column.declared_at;
        let item = self.files.text(span.file).get(span.range())?.trim_end_matches('"');
        let start = item.trim_end_matches(is_name_character).len();
        let alias = span.range().start + start..span.range().start + item.len();
        (item[start..].to_lowercase() == column.name).then(|| Span::new(span.file, alias))
    }
}

fn ctes<'a>(sql: &MappedText) -> Vec<Occurrence<'a>> {
    let text = sql.as_str();
    let declared: FxHashMap<_, _> = sql::cte_names(sql)
        .into_iter()
        .map(|name| (text[name.clone()].to_lowercase(), sql.span_of(name)))
        .collect();
    let found = bare_words(text).filter_map(|word| {
        let name = text[word.clone()].to_lowercase();
        let symbol = Some(Symbol { declared_at: *declared.get(&name)?, name });
        Some(Occurrence { span: sql.span_of(word), meaning: Meaning::Cte, symbol })
    });
    found.collect()
}

/// A value's text at its place in the file. Escapes shift the offsets, and then all of it stands
/// for any part.
fn unquoted(text: &Spanned<String>) -> MappedText {
    let Span { file, start, end } = text.span;
    match text.span.range().len().checked_sub(text.len()) {
        Some(0) => MappedText::copied(text.as_str(), text.span),
        Some(2) if !text.contains(['"', '\\', '\n', '\t']) => {
            MappedText::copied(text.as_str(), Span { file, start: start + 1, end: end - 1 })
        }
        _ => MappedText::generated(text.as_str(), text.span),
    }
}
