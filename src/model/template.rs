//! From the raw text after a `sql…` key to SQL: constants, `${references}` and Liquid.

use std::ops::Range;

use super::reader::Context;
use super::{constants, names, tables};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::catalog::syntax::UNCLOSED_DELIMITER;
use crate::diagnostic::{Diagnostic, MappedText, Spanned, TextRange};
use crate::syntax::lookalike;
use crate::syntax::sql_text::{self, Kind, code};

/// SQL whose bytes do not depend on how the file is indented or its lines end, with constants
/// expanded and functions inlined. It is safe to put more SQL after it.
pub(super) fn prepare(
    key: &Spanned<String>,
    raw: &Spanned<String>,
    cx: &Context,
) -> Option<MappedText> {
    let mut sql = expand_constants(normalize(raw), cx)?;
    check_characters(&sql, cx)?;
    sql = without_final_semicolon(sql);
    if sql.as_str().trim().is_empty() {
        let message = format!("`{}` is empty", key.value);
        return cx.refuse(
            Diagnostic::new(INVALID_VALUE, message).at(key.span, "expected SQL after this"),
        );
    }
    match sql_text::open_segment(sql.as_str()) {
        None => {}
        Some(open) if open.kind == Kind::LineComment => {
            sql.push_generated("\n", sql.span_of(open.range.end..open.range.end));
        }
        Some(open) => {
            let inside = sql.as_str()[open.range.clone()].char_indices();
            let curly = inside.rev().find(|(_, c)| matches!(c, '‘'..='‟') && !open.is_comment());
            if let Some((at, quote)) = curly {
                let at = open.range.start + at;
                return cx
                    .refuse(lookalike::in_sql(quote, sql.span_of(at..at + quote.len_utf8()))?);
            }
            let what = if open.is_comment() { "comment" } else { "quote" };
            let start = sql.span_of(open.range.start..open.range.start + 1);
            let problem =
                Diagnostic::new(UNCLOSED_DELIMITER, format!("this {what} is never closed"));
            return cx.refuse(problem.at(start, "still open at the `;;`"));
        }
    }
    cx.functions.inline(sql, cx)
}

fn normalize(raw: &Spanned<String>) -> MappedText {
    let whole = MappedText::copied(raw.as_str(), raw.span);
    if !raw.contains('\n') {
        return whole;
    }
    let lines = sql_text::layout(raw).lines;
    let mut sql = MappedText::with_capacity(raw.len(), 2 * lines.len(), raw.span);
    let mut end = None;
    for line in lines {
        if let Some(end) = end {
            sql.push_new_line(line.indent.unwrap_or(0), whole.span_of(end..end));
        }
        end = Some(line.text.end);
        sql.push_slice(&whole, line.text);
    }
    sql
}

/// Inside quotes a constant stays text, whatever quotes it holds.
fn expand_constants(sql: MappedText, cx: &Context) -> Option<MappedText> {
    let text = sql.as_str();
    if !text.contains("@{") {
        return Some(sql);
    }
    let mut edits = Vec::new();
    cx.checked(|| {
        for segment in sql_text::segments(text).filter(|segment| !segment.is_comment()) {
            for (range, name) in constants::uses(&text[segment.range.clone()]) {
                let range = shifted(range, segment.range.start);
                let place = sql.span_of(range.clone());
                let value = cx.constants.value(name, || place, cx).unwrap_or_default();
                let value = match (segment.kind, sql_text::open_segment(value)) {
                    (Kind::Quoted(quote), _) => value.replace(quote, &format!("{quote}{quote}")),
                    (_, Some(open)) if open.kind == Kind::LineComment => format!("{value}\n"),
                    _ => value.to_owned(),
                };
                edits.push((range, MappedText::generated(value, place)));
            }
        }
        Some(splice(&sql, edits))
    })
}

fn check_characters(sql: &MappedText, cx: &Context) -> Option<()> {
    if sql.as_str().is_ascii() {
        return Some(());
    }
    let mut characters = sql_text::code_chars(sql.as_str());
    let found = characters.find_map(|(at, character)| {
        lookalike::in_sql(character, sql.span_of(at..at + character.len_utf8()))
    });
    found.map_or(Some(()), |problem| cx.refuse(problem))
}

/// `SELECT 1; ;;` is a habit from SQL consoles.
fn without_final_semicolon(sql: MappedText) -> MappedText {
    let text = sql.as_str();
    if !text.contains(';') {
        return sql;
    }
    let segments = sql_text::segments(text).filter(|segment| !segment.is_comment());
    let ends = segments.map(|segment| (segment.range.start, text[segment.range].trim_end()));
    match ends.filter(|(_, text)| !text.is_empty()).last() {
        Some((start, last)) if last.ends_with(';') => {
            let semicolon = start + last.len() - 1..start + last.len();
            splice(&sql, vec![(semicolon, MappedText::generated("", sql.span()))])
        }
        _ => sql,
    }
}

/// Each `${name}` outside strings and comments, with the name.
pub fn references(sql: &str) -> impl Iterator<Item = (TextRange, &str)> {
    code(sql).flat_map(|(start, code)| {
        placeholders(code, "${").map(move |(range, name)| (shifted(range, start), name))
    })
}

/// Puts what `replace` gives in place of each `${name}`. It sees them all, even after it has
/// given `None` for one.
pub fn substitute(
    sql: &MappedText,
    mut replace: impl FnMut(Spanned<&str>) -> Option<MappedText>,
) -> Option<MappedText> {
    if !sql.as_str().contains('$') {
        return Some(sql.clone());
    }
    let edits: Vec<_> = references(sql.as_str())
        .map(|(range, name)| {
            Some((range.clone(), replace(Spanned::new(name, sql.span_of(range)))?))
        })
        .collect();
    Some(splice(sql, edits.into_iter().collect::<Option<_>>()?))
}

/// Expands each `${view.SQL_TABLE_NAME}`, and `${TABLE}` where there is a `table` for it to mean.
pub fn expand_tables(sql: &MappedText, table: Option<&str>, cx: &Context) -> Option<MappedText> {
    substitute(sql, |reference| {
        let name = reference.to_lowercase();
        let sql = match (name.strip_suffix(".sql_table_name"), table) {
            (Some(view), _) => cx.tables.sql(view),
            (None, Some(table)) if name == "table" => tables::quoted(table),
            _ => {
                let message = format!("`${{{}}}` has no meaning here", names::excerpt(&reference));
                let problem =
                    Diagnostic::new(UNKNOWN_NAME, message).at(reference.span, "not a table");
                return cx.refuse(problem.help("a table is `name` or `${name.SQL_TABLE_NAME}`"));
            }
        };
        Some(MappedText::generated(sql, reference.span))
    })
}

/// Replaces each `{% incrementcondition %} … {% endincrementcondition %}` by `TRUE`, and gives what
/// stood between the tags.
pub(super) fn take_increment_conditions(
    sql: &MappedText,
    cx: &Context,
) -> Option<(MappedText, Vec<MappedText>)> {
    if !sql.as_str().contains('{') {
        return Some((sql.clone(), Vec::new()));
    }
    let (mut edits, mut conditions) = (Vec::new(), Vec::new());
    let mut tags = liquid(sql.as_str());
    while let Some((open, tag)) = tags.next() {
        if tag != "incrementcondition" {
            return cx.refuse(unsupported_liquid(sql, open));
        }
        let Some((close, "endincrementcondition")) = tags.next() else {
            let problem = Diagnostic::new(UNCLOSED_DELIMITER, "this tag is never closed");
            return cx
                .refuse(problem.at(sql.span_of(open), "expected `{% endincrementcondition %}`"));
        };
        let between = &sql.as_str()[open.end..close.start];
        let start = close.start - between.trim_start().len();
        conditions.push(sql.slice(start..start + between.trim().len()));
        let whole = open.start..close.end;
        edits.push((whole.clone(), MappedText::generated("TRUE", sql.span_of(whole))));
    }
    Some((splice(sql, edits), conditions))
}

pub(super) fn refuse_liquid(sql: &MappedText, cx: &Context) -> Option<()> {
    liquid(sql.as_str()).next().map_or(Some(()), |(tag, _)| cx.refuse(unsupported_liquid(sql, tag)))
}

fn unsupported_liquid(sql: &MappedText, tag: TextRange) -> Diagnostic {
    let inside = liquid_at(&sql.as_str()[tag.start..]).map_or("", |(_, inside)| inside);
    if let Some(problem) = super::jinja::refuse(inside, sql.span_of(tag.clone())) {
        return problem;
    }
    Diagnostic::new(UNSUPPORTED_LIQUID, "Liquid is not supported")
        .at(sql.span_of(tag), "Looker fills this in for each query")
        .help("use a constant, `@{name}`; the one tag that works is `incrementcondition`, in a derived table's `sql`")
}

/// Each `{% tag %}` and `{{ variable }}` outside comments, with the text inside it.
pub fn liquid(sql: &str) -> impl Iterator<Item = (TextRange, &str)> {
    let segments = sql_text::segments(sql).filter(|segment| !segment.is_comment());
    segments.flat_map(move |segment| {
        sql[segment.range.clone()].match_indices('{').filter_map(move |(offset, _)| {
            let start = segment.range.start + offset;
            let (length, inside) = liquid_at(&sql[start..])?;
            let counts = segment.kind == Kind::Code || is_surely_liquid(&sql[start..], inside);
            counts.then_some((start..start + length, inside))
        })
    })
}

fn liquid_at(text: &str) -> Option<(usize, &str)> {
    let close = match text.get(..2)? {
        "{%" => "%}",
        "{{" => "}}",
        _ => return None,
    };
    let rest = &text[2..];
    let end = rest.find(['{', '}']).filter(|&end| end > 0)?;
    let end = [end - 1, end].into_iter().find(|&end| rest.get(end..end + 2) == Some(close))?;
    Some((end + 4, rest[..end].trim_matches('-').trim()))
}

/// Tells Liquid in a string from JSON, and from a pattern such as `LIKE '{%id%}'`.
fn is_surely_liquid(tag: &str, inside: &str) -> bool {
    const TAGS: &[&str] = &[
        "assign",
        "case",
        "condition",
        "date_end",
        "date_start",
        "for",
        "if",
        "parameter",
        "unless",
    ];
    match tag.starts_with("{{") {
        true => inside.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_'),
        false => inside.split_once(' ').is_some_and(|(first, _)| TAGS.contains(&first)),
    }
}

/// Each `name}` after `opening`, with the range of the whole.
pub fn placeholders<'a>(
    text: &'a str,
    opening: &'static str,
) -> impl Iterator<Item = (Range<usize>, &'a str)> {
    text.match_indices(opening).filter_map(move |(start, _)| {
        let rest = &text[start + opening.len()..];
        let end = rest.find(['{', '}', '\n']).filter(|&end| rest[end..].starts_with('}'))?;
        Some((start..start + opening.len() + end + 1, rest[..end].trim()))
    })
}

/// Replaces each range of `sql`. The ranges are in order, and do not overlap.
pub fn splice(sql: &MappedText, edits: Vec<(TextRange, MappedText)>) -> MappedText {
    if edits.is_empty() {
        return sql.clone();
    }
    let (mut edited, mut copied) = (sql.slice(0..0), 0);
    for (range, replacement) in edits {
        edited.push_slice(sql, copied..range.start);
        edited.push(&replacement);
        copied = range.end;
    }
    edited.push_slice(sql, copied..sql.as_str().len());
    edited
}

fn shifted(range: Range<usize>, by: usize) -> Range<usize> {
    range.start + by..range.end + by
}
