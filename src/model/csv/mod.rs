//! Small tables that are written as CSV, as seeds and a unit test's rows are, and become `VALUES`.

mod cell;
mod sheet;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

pub use sheet::Sheet;

use super::names::excerpt;
use super::reader::Reader;
use crate::diagnostic::catalog::model::{INVALID_CELL, LIMIT_EXCEEDED, UNREADABLE_FILE};
use crate::diagnostic::{Diagnostic, Files, MappedText, Span, Spanned};
use crate::sql::{TableColumn, Type, quote};
use crate::syntax::{self, Entry};

pub const MAX_CSV_BYTES: usize = 100 << 10;
/// Leaves a quarter of Athena's longest statement to the query that reads the rows.
pub const MAX_VALUES_BYTES: usize = 192 << 10;
/// A column of the wrong type has an error in every row.
const MAX_ERRORS_IN_A_COLUMN: usize = 5;

/// The files that `file` keys name, as [`Files::data`] knows them.
pub fn files_named(files: &Files, trees: &[syntax::File]) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    let tops = trees.iter().flat_map(|tree| &tree.entries);
    let mut pending: Vec<&Entry> = tops.filter(|it| it.key.value != "view").collect();
    while let Some(entry) = pending.pop() {
        pending.extend(entry.value.as_block().into_iter().flat_map(|block| &block.entries));
        let written = entry.value.as_scalar().filter(|_| entry.key.value == "file");
        named.extend(written.map(|written| beside(files, written)));
    }
    named
}

/// A path is relative to the `.pipe` file that has it.
fn beside(files: &Files, written: &Spanned<String>) -> String {
    let path = Path::new(files.name(written.span.file)).with_file_name(written.as_str());
    path.to_string_lossy().into_owned()
}

/// The text of the block's `file`.
pub fn file_text(block: Reader, files: &Files) -> Option<MappedText> {
    let written = block.require("file")?.entry("file")?.value.as_scalar()?;
    let found = files.data(&beside(files, written)).cloned();
    match found.unwrap_or(Err("there is no such file".into())) {
        Ok(id) if files.text(id).len() > MAX_CSV_BYTES => {
            let message =
                format!("`{}` is larger than {} KiB", excerpt(written), MAX_CSV_BYTES >> 10);
            block.cx.refuse(too_large(message, written.span))
        }
        Ok(id) => Some(MappedText::copied(files.text(id), Span::new(id, 0..files.text(id).len()))),
        Err(why) => {
            let message = format!("cannot read `{}`: {why}", excerpt(written));
            let problem = Diagnostic::new(UNREADABLE_FILE, message);
            block.cx.refuse(problem.at(written.span, "looked for beside this file"))
        }
    }
}

/// The text of the block's `csv`, without the indentation of its lines.
pub fn inline_text(block: Reader, files: &Files) -> Option<MappedText> {
    let Spanned { value, span } = block.text("csv")?;
    if value.len() > MAX_CSV_BYTES {
        let message = format!("these rows take more than {} KiB", MAX_CSV_BYTES >> 10);
        return block.cx.refuse(too_large(message, block.span()));
    }
    // Escapes and constants shift the offsets, and then the whole string stands for each cell.
    let whole = match files.text(span.file)[span.range()].strip_prefix('"') {
        Some(rest) if rest.strip_suffix('"') == Some(&value) => {
            MappedText::copied(value, Span { start: span.start + 1, end: span.end - 1, ..span })
        }
        _ => MappedText::generated(value, span),
    };
    let (mut text, mut end) = (whole.slice(0..0), 0);
    let indents: &[char] = if delimiter(block)? == b'\t' { &[' '] } else { &[' ', '\t'] };
    for line in whole.as_str().split_inclusive('\n') {
        end += line.len();
        text.push_slice(&whole, end - line.trim_start_matches(indents).len()..end);
    }
    Some(text)
}

/// One value as SQL of this type, written as in a cell; or why it is none. Only a text may be empty.
pub fn value(written: &str, ty: &Type) -> Result<String, String> {
    match ty {
        Type::Varchar(_) => Ok(quote::string(written)),
        _ if written.trim().is_empty() => Err(format!("expected a value of `{ty}`")),
        _ => Ok(cell::typed(&cell::literal(written, ty)?, ty)),
    }
}

/// The block's `delimiter`, or a comma.
pub fn delimiter(block: Reader) -> Option<u8> {
    let parse = |text: &str| match text.as_bytes() {
        [mark] if *mark == b'\t' || (mark.is_ascii_punctuation() && *mark != b'"') => Ok(*mark),
        _ => Err("expected one punctuation mark, or `\"\\t\"`".into()),
    };
    if block.has("delimiter") { Some(block.parsed("delimiter", parse)?.value) } else { Some(b',') }
}

impl Sheet {
    /// A query that gives the rows, with `columns` in their order. One that the header lacks is NULL.
    /// `origin` is where the sheet is named.
    pub fn query(
        &self,
        columns: &[TableColumn],
        origin: Span,
        problems: &mut Vec<Diagnostic>,
    ) -> Option<MappedText> {
        let earlier = problems.len();
        let cells = columns.iter().map(|it| self.literals(it, problems)).collect_vec();
        if problems.len() > earlier {
            return None;
        }
        let mut sql = MappedText::generated("SELECT", origin);
        for (column, end) in columns.iter().zip((1..=columns.len()).rev()) {
            let name = quote::name(&column.name);
            sql.push_new_line(2, origin);
            let item = format!("{} AS {name}", cell::typed(&name, &column.ty));
            sql.push_generated(&item, column.declared_at);
            sql.push_generated(if end > 1 { "," } else { "" }, origin);
        }
        // `VALUES` needs a row.
        let rows = (0..self.rows.len().max(1)).map(|row| {
            let values = cells.iter().map(|column| column.get(row).map_or("NULL", String::as_str));
            format!("({})", values.format(", "))
        });
        let names = columns.iter().map(|column| quote::name(&column.name)).format(", ");
        let filter = if self.rows.is_empty() { "\nWHERE false" } else { "" };
        let from =
            format!("\nFROM (VALUES\n  {}\n) AS cells ({names}){filter}", rows.format(",\n  "));
        sql.push_generated(&from, origin);
        if sql.as_str().len() > MAX_VALUES_BYTES {
            let message =
                format!("as SQL, these rows take more than {} KiB", MAX_VALUES_BYTES >> 10);
            problems.push(too_large(message, origin));
            return None;
        }
        Some(sql)
    }

    /// One for each row, or none if the header lacks the column.
    fn literals(&self, column: &TableColumn, problems: &mut Vec<Diagnostic>) -> Vec<String> {
        let Some(index) = self.position(&column.name) else { return Vec::new() };
        let literals = self.rows.iter().map(|row| {
            let written = &row[index];
            cell::literal(written, &column.ty).map_err(|why| (written, why))
        });
        let (literals, faults): (Vec<_>, Vec<_>) = literals.partition_result();
        problems.extend(faults.into_iter().take(MAX_ERRORS_IN_A_COLUMN).map(|(written, why)| {
            let message = format!("`{}` cannot be `{}`", column.name, excerpt(written));
            let problem = Diagnostic::new(INVALID_CELL, message).at(written.span, why);
            problem.also(column.declared_at, format!("this is `{}`", column.ty))
        }));
        literals
    }
}

pub fn too_large(message: String, place: Span) -> Diagnostic {
    Diagnostic::new(LIMIT_EXCEEDED, message)
        .at(place, "its rows go into each statement that reads them")
        .help("a unit test needs only a few rows; for a seed, put the file in S3, and declare it as a `source` with `format: csv`")
}
