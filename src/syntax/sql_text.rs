//! The little that must be known about SQL before it is parsed: where its words, strings and
//! comments lie, and how its lines are indented.

use std::ops::Range;

use itertools::Itertools;

/// A tab indents as far as one level of the formatter's style does.
const TAB_WIDTH: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Code,
    /// A string or a quoted name, with this quote.
    Quoted(char),
    LineComment,
    BlockComment,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Segment {
    pub kind: Kind,
    pub range: Range<usize>,
    /// Whether the text ends before the segment's closing mark.
    pub open: bool,
}

impl Segment {
    pub fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::LineComment | Kind::BlockComment)
    }
}

/// Cuts `sql` into code, strings and comments. A doubled quote gives two strings side by side.
pub fn segments(sql: &str) -> impl Iterator<Item = Segment> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let rest = sql.get(start..).filter(|rest| !rest.is_empty())?;
        let kind = kind_at(rest.as_bytes());
        let length = match kind {
            Kind::Code => Some(code_length(rest.as_bytes())),
            Kind::Quoted(quote) => rest[1..].find(quote).map(|end| end + 2),
            Kind::LineComment => rest.find(['\r', '\n']),
            Kind::BlockComment => rest[2..].find("*/").map(|end| end + 4),
        };
        let range = start..start + length.unwrap_or(rest.len());
        start = range.end;
        Some(Segment { kind, range, open: length.is_none() })
    })
}

fn code_length(text: &[u8]) -> usize {
    let mut marks = text.iter().positions(|byte| matches!(byte, b'\'' | b'"' | b'-' | b'/'));
    marks.find(|&at| kind_at(&text[at..]) != Kind::Code).unwrap_or(text.len())
}

fn kind_at(text: &[u8]) -> Kind {
    match text {
        [quote @ (b'\'' | b'"'), ..] => Kind::Quoted(char::from(*quote)),
        [b'-', b'-', ..] => Kind::LineComment,
        [b'/', b'*', ..] => Kind::BlockComment,
        _ => Kind::Code,
    }
}

/// The string or comment that the end of `sql` lies in, if any.
pub fn open_segment(sql: &str) -> Option<Segment> {
    segments(sql).last().filter(|segment| segment.open)
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    /// Without the line break, and without the indentation if it has one.
    pub text: Range<usize>,
    /// In columns, beyond that of the least indented line. Absent on the first line, on an empty
    /// one, and on one that starts inside a string, whose spaces are data.
    pub indent: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SqlLayout {
    /// These are the same however the whole is indented, and however its lines end.
    pub lines: Vec<Line>,
    /// The indentation that all the lines with an `indent` share, if there are any.
    pub margin: Option<usize>,
}

pub fn layout(sql: &str) -> SqlLayout {
    let mut strings = segments(sql).filter(|it| matches!(it.kind, Kind::Quoted(_))).peekable();
    let mut lines = Vec::with_capacity(32);
    for (start, line) in super::lines(sql) {
        while strings.next_if(|string| string.range.end <= start).is_some() {}
        let fixed = start == 0 || strings.peek().is_some_and(|string| string.range.start < start);
        let line = line.trim_end_matches(['\r', '\n']);
        let blanks = line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let text = if fixed { line } else { &line[blanks..] };
        let (end, indent) = (start + line.len(), (!fixed && !text.is_empty()).then(|| width(line)));
        lines.push(Line { text: end - text.len()..end, indent });
    }
    let margin = lines.iter().filter_map(|line| line.indent).min();
    for indent in lines.iter_mut().filter_map(|line| line.indent.as_mut()) {
        *indent -= margin.unwrap_or(0);
    }
    SqlLayout { lines, margin }
}

/// The indentation of the line in which `offset` lies.
pub(super) fn indent_at(text: &str, offset: u32) -> usize {
    width(&text[text[..offset as usize].rfind('\n').map_or(0, |newline| newline + 1)..])
}

/// The columns that the spaces and tabs at the start of `line` take up.
pub fn width(line: &str) -> usize {
    let columns = line.bytes().map_while(|byte| match byte {
        b' ' => Some(1),
        b'\t' => Some(TAB_WIDTH),
        _ => None,
    });
    columns.sum()
}

/// The stretches of `sql` outside strings, quoted names and comments, with their offsets.
pub fn code(sql: &str) -> impl Iterator<Item = (usize, &str)> {
    let segments = segments(sql).filter(|segment| segment.kind == Kind::Code);
    segments.map(|segment| (segment.range.start, &sql[segment.range]))
}

/// The characters of [`code`], with their offsets.
pub fn code_chars(sql: &str) -> impl Iterator<Item = (usize, char)> {
    code(sql).flat_map(|(start, code)| code.char_indices().map(move |(at, it)| (start + at, it)))
}

pub fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Each run of name characters outside strings, quoted names and comments.
pub fn bare_words(sql: &str) -> impl Iterator<Item = Range<usize>> {
    code(sql).flat_map(|(start, code)| word_ranges(code, start))
}

/// Where each thing lies that could be a name: bare words, and quoted names with their quotes.
pub fn names(sql: &str) -> impl Iterator<Item = Range<usize>> {
    segments(sql).flat_map(|Segment { kind, range, .. }| match kind {
        Kind::Code => word_ranges(&sql[range.clone()], range.start).collect(),
        Kind::Quoted('"') => vec![range],
        _ => Vec::new(),
    })
}

/// Those [`names`], in lower case.
pub fn words(sql: &str) -> impl Iterator<Item = String> {
    let words = names(sql).map(|name| sql[name].trim_matches('"'));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

/// The words of `code`, which starts at the offset `start`.
fn word_ranges(code: &str, mut start: usize) -> impl Iterator<Item = Range<usize>> {
    let ends_word = |character| !is_name_character(character);
    let words = code.split_inclusive(ends_word).map(move |piece| {
        let word = start..start + piece.trim_end_matches(ends_word).len();
        start += piece.len();
        word
    });
    words.filter(|word| !word.is_empty())
}
