//! CSV text as a header and rows, each cell with its place.

use csv::{ByteRecord, ReaderBuilder};
use itertools::Itertools;

use crate::diagnostic::catalog::model::INVALID_CSV;
use crate::diagnostic::{Diagnostic, MappedText, Span, Spanned};
use crate::model::names::excerpt;

/// What spreadsheets separate cells with.
const SEPARATORS: [(char, &str); 4] = [(',', ","), (';', ";"), ('\t', "\\t"), ('|', "|")];

type Row = Vec<Spanned<String>>;

#[derive(Debug, Clone, PartialEq)]
pub struct Sheet {
    /// In lower case, each once.
    pub header: Row,
    /// Each as long as the header.
    pub rows: Vec<Row>,
}

impl Sheet {
    /// The header may name any of the `known` columns. Rows with nothing in them are left out.
    pub fn read(text: &MappedText, delimiter: u8, known: &[&str]) -> Result<Sheet, Diagnostic> {
        let mut rows = cells(text, delimiter)?;
        rows.retain(|row| !row.iter().all(|cell| is_blank(cell)));
        if rows.is_empty() {
            let start = text.span_of(0..0);
            return Err(invalid("there is no header", start, "expected a line of column names"));
        }
        let names = rows.remove(0).into_iter().map(|it| it.map(|it| it.trim().to_lowercase()));
        let mut header = names.collect_vec();
        // A spreadsheet also saves the empty columns that were once touched.
        while header.pop_if(|name| name.is_empty()).is_some() {}
        check_header(&header, rows.iter(), delimiter, known)?;
        for row in &mut rows {
            fit(row, &header, delimiter)?;
        }
        Ok(Sheet { header, rows })
    }

    pub fn position(&self, column: &str) -> Option<usize> {
        self.header.iter().position(|name| name.value == column)
    }

    pub fn header_span(&self) -> Span {
        span_of(&self.header)
    }
}

fn cells(text: &MappedText, delimiter: u8) -> Result<Vec<Row>, Diagnostic> {
    let whole = text.as_str();
    let mut at = whole.len() - whole.trim_start_matches('\u{feff}').len();
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .from_reader(&whole.as_bytes()[at..]);
    let (mut rows, mut record) = (Vec::new(), ByteRecord::new());
    // Whether the header has spaces beside its separators, as when columns are lined up by hand.
    let mut is_padded = None;
    while reader.read_byte_record(&mut record).is_ok_and(|has_read| has_read) {
        at = whole.len() - whole[at..].trim_start_matches(['\r', '\n']).len();
        let values = record.iter().map(String::from_utf8_lossy).collect_vec();
        if !values.iter().all(|value| is_blank(value)) {
            is_padded.get_or_insert(values.iter().any(|it| !is_blank(it) && it.trim() != it));
        }
        let mut row = Vec::new();
        for (index, value) in values.iter().enumerate() {
            at += usize::from(index > 0);
            let is_quoted = whole[at..].starts_with('"');
            let written = if is_quoted {
                format!("\"{}\"", value.replace('"', "\"\""))
            } else {
                value.to_string()
            };
            let start = || text.span_of(at..whole.ceil_char_boundary(at + 1));
            // The reader forgives a quote that is never closed, and then takes all the rest for one cell.
            if !whole[at..].starts_with(&written) {
                let problem = invalid(
                    "a cell does not end at its closing quote",
                    start(),
                    "the cell starts here",
                );
                return Err(
                    problem.help("close the quote, and write each `\"` inside it as `\"\"`")
                );
            } else if !is_quoted && value.trim_start().starts_with('"') {
                return Err(invalid(
                    "there is a space before a cell's opening quote",
                    start(),
                    "remove this",
                ));
            }
            let value = if is_padded == Some(true) && !is_quoted { value.trim() } else { value };
            row.push(Spanned::new(
                value.replace("\r\n", "\n"),
                text.span_of(at..at + written.len()),
            ));
            at += written.len();
        }
        rows.push(row);
    }
    Ok(rows)
}

fn check_header<'a>(
    header: &Row,
    mut rows: impl Iterator<Item = &'a Row>,
    delimiter: u8,
    known: &[&str],
) -> Result<(), Diagnostic> {
    if let Some(again) = header.iter().duplicates_by(|name| name.as_str()).find(|it| !it.is_empty())
    {
        let message = format!("the header has `{}` twice", excerpt(again));
        return Err(invalid(message, again.span, "again here"));
    }
    let is_known =
        |name: &str| known.contains(&name.trim().trim_matches('"').to_lowercase().as_str());
    let Some(unknown) = header.iter().find(|name| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    let mut others = SEPARATORS.iter().filter(|(mark, _)| *mark != char::from(delimiter));
    if let Some((_, mark)) = others.find(|(mark, _)| unknown.split(*mark).any(is_known)) {
        let problem = invalid(
            format!("the cells are separated by `{mark}`"),
            unknown.span,
            "read as one name",
        );
        return Err(problem.help(format!("add `delimiter: \"{mark}\"`")));
    }
    let is_header = |row: &&Row| row.iter().any(|cell| is_known(cell));
    if let Some(real) = rows.find(is_header).filter(|_| !is_header(&header)) {
        let problem = invalid("there is text above the header", span_of(header), "remove this");
        return Err(problem.also(span_of(real), "the header must come first"));
    }
    let message = match unknown.as_str() {
        "" => "a column has no name in the header".into(),
        name => format!("the header has the unknown column `{}`", excerpt(name)),
    };
    let problem = invalid(message, unknown.span, "not declared").help(format!(
        "the first line must name columns out of `{}`",
        excerpt(&known.join("`, `"))
    ));
    Err(Diagnostic { fix: None, ..problem.suggest(unknown, known.iter().copied()) })
}

/// Makes a row as long as the header, if that loses nothing.
fn fit(row: &mut Row, header: &Row, delimiter: u8) -> Result<(), Diagnostic> {
    while row.len() > header.len() && row.pop_if(|cell| is_blank(cell)).is_some() {}
    if row.len() == header.len() {
        return Ok(());
    }
    let message = format!("the header has {} cells, and this row has {}", header.len(), row.len());
    let problem = invalid(message, span_of(row), "").also(span_of(header), "the header");
    Err(match row.len() > header.len() {
        true => problem
            .help(format!("put a cell that has {:?} in double quotes", char::from(delimiter))),
        false => problem,
    })
}

fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

/// A row that is kept has a cell.
fn span_of(row: &Row) -> Span {
    row[0].span.through(row[row.len() - 1].span)
}

fn invalid(message: impl Into<String>, place: Span, label: &str) -> Diagnostic {
    Diagnostic::new(INVALID_CSV, message).at(place, label)
}
