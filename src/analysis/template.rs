//! Turns an author's query into text with holes, and inlines the plain views that it reads.

use itertools::Itertools;

use super::scope::QueryScope;
use super::tables::CheckedTables;
use crate::athena::MAX_STATEMENT_BYTES;
use crate::checked::{Column, Conversion, Dependence, Hole, Input, Template, View, ViewId};
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::diagnostic::{Diagnostic, MappedText, Span, TextRange};
use crate::sql::tree::TableUse;
use crate::sql::{Query, quote};
use crate::syntax::sql_text::{Kind, segments, width};

const MAX_INLINED_DEPTH: usize = 24;
const INDENT: usize = 2;

/// The indexes of the query's table uses, in the order of the holes that they become.
pub fn uses_in_order(query: &Query) -> impl Iterator<Item = usize> {
    (0..query.tables.len()).sorted_by_key(|&index| query.tables[index].range.start)
}

pub fn of(text: &MappedText, query: &Query, scope: QueryScope) -> Template {
    with_inputs(text, query, scope, |used| scope.tables.input(used.table))
}

pub fn with_inputs<I>(
    text: &MappedText,
    query: &Query,
    scope: QueryScope,
    input_of: impl Fn(&TableUse) -> I,
) -> Template<I> {
    let mut edits = query.edits.iter().sorted_by_key(|edit| edit.range.start).peekable();
    let mut edited = text.blank();
    let mut copied = 0;
    let mut copy_up_to = |end: usize| {
        while let Some(edit) = edits.next_if(|edit| edit.range.start < end) {
            edited.push_slice(text, copied..edit.range.start);
            edited.push_generated(&edit.replacement, text.span_of(edit.range.clone()));
            copied = edit.range.end;
        }
        edited.push_slice(text, copied..end);
        copied = end;
        edited.as_str().len()
    };
    let mut hole = |used: &TableUse| {
        let mut columns = used.used.iter().positions(|&used| used).collect_vec();
        let key_partition = scope.key_partition(used.table);
        Hole {
            range: copy_up_to(used.range.start)..copy_up_to(used.range.end),
            input: input_of(used),
            alias: used.implicit_alias.clone(),
            uses_key_partition: columns.pop_if(|last| Some(*last) == key_partition).is_some(),
            columns,
            reads_latest: false,
            keys: Vec::new(),
            dependence: Dependence::whole(),
        }
    };
    let holes = uses_in_order(query).map(|index| hole(&query.tables[index])).collect();
    copy_up_to(text.as_str().len());
    Template { text: edited, holes }
}

/// A query in which each plain view has been replaced by its own.
pub struct Inlined {
    pub text: MappedText,
    /// Where each of those views now lies.
    pub views: Vec<(TextRange, Input)>,
}

/// Gives nothing if the query reads no plain view.
pub fn inline(template: &Template, tables: &CheckedTables) -> Option<Result<Inlined, Diagnostic>> {
    let first = template.holes.iter().find(|hole| plain_view(tables, hole.input).is_some())?;
    let mut inlined =
        Inlined { text: MappedText::generated("", template.text.span()), views: Vec::new() };
    Some(inlined.push(template, tables, 0, 0).map(|()| inlined).map_err(|limit| {
        Diagnostic::new(LIMIT_EXCEEDED, format!("the plain views that this query reads {limit}"))
            .at(template.text.span_of(first.range.clone()), "plain views are inlined")
            .help("store one of them, by giving it a trigger or an `increment_key`")
    }))
}

fn plain_view(tables: &CheckedTables, input: Input) -> Option<&View> {
    match input {
        Input::View(id) => Some(&tables.checked[id]).filter(|view| view.stored().is_none()),
        Input::Source(_) => None,
    }
}

impl Inlined {
    /// Where the views lie in the template of `query`, which is this text's.
    pub fn in_template(&self, query: &Query) -> Vec<(TextRange, ViewId)> {
        let moved = |offset: usize| {
            let before = query.edits.iter().filter(|edit| edit.range.start < offset);
            before.fold(offset, |it, edit| it + edit.replacement.len() - edit.range.len())
        };
        let views = self.views.iter();
        views.filter_map(|(at, it)| Some((moved(at.start)..moved(at.end), it.view()?))).collect()
    }

    fn push(
        &mut self,
        template: &Template,
        tables: &CheckedTables,
        margin: usize,
        depth: usize,
    ) -> Result<(), String> {
        if depth > MAX_INLINED_DEPTH {
            return Err(format!("lie more than {MAX_INLINED_DEPTH} deep"));
        }
        let mut copied = 0;
        for hole in &template.holes {
            self.copy(&template.text, copied..hole.range.start, margin);
            copied = hole.range.end;
            let span = template.text.span_of(hole.range.clone());
            match plain_view(tables, hole.input) {
                Some(view) => self.push_view(view, hole.input, span, tables, depth)?,
                // In full, so that no CTE of an enclosing query can hide it. The text is checked
                // again, which turns the name back into a hole.
                None => {
                    self.text.push_generated(&tables.checked.table_of(hole.input).quoted(), span)
                }
            }
            if let Some(alias) = &hole.alias {
                self.text.push_generated(&format!(" AS {alias}"), span);
            }
        }
        self.copy(
            &template.text,
            copied..template.text.as_str().trim_end().len().max(copied),
            margin,
        );
        match self.text.as_str().len() > MAX_STATEMENT_BYTES {
            true => Err(format!(
                "come to more than the {} KiB that Athena takes",
                MAX_STATEMENT_BYTES / 1024
            )),
            false => Ok(()),
        }
    }

    /// With the casts that Athena's own view has, so that the two give the same rows.
    fn push_view(
        &mut self,
        view: &View,
        input: Input,
        span: Span,
        tables: &CheckedTables,
        depth: usize,
    ) -> Result<(), String> {
        let start = self.text.as_str().len();
        let outer = width(self.text.as_str().rsplit('\n').next().unwrap_or_default());
        let line = |margin: usize, text: &str| format!("\n{:margin$}{text}", "");
        let mut margins = vec![outer];
        self.text.push_generated("(", span);
        if view.columns.iter().any(|column| column.conversion != Conversion::None) {
            let items = view.columns.iter().map(Column::select_item).join(", ");
            margins.push(outer + INDENT);
            self.text.push_generated(
                &(line(outer + INDENT, &format!("SELECT {items}"))
                    + &line(outer + INDENT, "FROM (")),
                span,
            );
        }
        let margin = outer + margins.len() * INDENT;
        self.text.push_generated(&line(margin, ""), span);
        self.push(&view.query, tables, margin, depth + 1)?;
        for margin in margins.into_iter().rev() {
            self.text.push_generated(&line(margin, ")"), span);
        }
        self.views.push((start..self.text.as_str().len(), input));
        Ok(())
    }

    /// Indents each new line, unless it starts inside a string.
    fn copy(&mut self, from: &MappedText, range: TextRange, margin: usize) {
        let piece = &from.as_str()[range.clone()];
        let outside_strings =
            segments(piece).filter(|segment| !matches!(segment.kind, Kind::Quoted(_)));
        let line_starts = outside_strings.flat_map(|segment| {
            piece[segment.range.clone()]
                .match_indices('\n')
                .map(move |(at, _)| range.start + segment.range.start + at + 1)
        });
        let mut copied = range.start;
        for line_start in line_starts {
            self.text.push_slice(from, copied..line_start);
            self.text.push_generated(&" ".repeat(margin), from.span_of(line_start..line_start));
            copied = line_start;
        }
        self.text.push_slice(from, copied..range.end);
    }
}

impl Column {
    /// The column's value as it is stored, from the query's.
    pub fn stored_value(&self) -> String {
        let (name, ty) = (quote::name(&self.name), quote::type_name(&self.stored_ty));
        match self.conversion {
            Conversion::None => name,
            Conversion::Cast => format!("CAST({name} AS {ty})"),
            Conversion::CastOnUtc => format!("CAST({name} AT TIME ZONE 'UTC' AS {ty})"),
            Conversion::CastIfFinite => super::view::finite_only(self),
        }
    }

    pub fn select_item(&self) -> String {
        match self.conversion {
            Conversion::None => self.stored_value(),
            Conversion::Cast | Conversion::CastOnUtc | Conversion::CastIfFinite => {
                format!("{} AS {}", self.stored_value(), quote::name(&self.name))
            }
        }
    }
}
