//! From Hive's `CREATE EXTERNAL TABLE`, and Iceberg's `CREATE TABLE`, to `source` blocks.
//!
//! This module only translates. The compiler then judges each block, and whatever it refuses is
//! reported at the SQL that the line came from, so no rule of the language is repeated here.
//!
//! `catalog` spells the tables of a database as such statements. `dbt` writes whole projects, and
//! has the compiler judge them in the same way.

mod block;
pub mod catalog;
mod columns;
mod dates;
pub mod dbt;
mod files;
mod iceberg;
mod parse;
mod partitions;
mod projection;
mod properties;
mod statement;
mod suggestion;
mod table_names;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use crate::diagnostic::catalog::import::{IMPORTED_DIFFERENTLY, SKIPPED_STATEMENT};
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::diagnostic::{self, Diagnostic, Files, Span};
use crate::time::Moment;
use block::{SourceBlock, commented_out, remarks};
use properties::PendingProperties;
use statement::{HiveStatement, HiveTable};
use table_names::TableNames;

const MAX_STATEMENTS: usize = 10_000;

#[derive(Debug, Default)]
pub struct Import {
    /// Formatted, and free of errors: whatever has one stands in comments.
    pub text: String,
    pub problems: Vec<Diagnostic>,
    /// How many sources the text declares.
    pub sources: usize,
}

/// Translates every statement of `files`, in order. `now` is the instant that a range's `NOW` stands
/// for, where it has to become a fixed time.
pub fn import(files: &Files, now: Moment) -> Import {
    let (mut import, mut names) = (Import::default(), TableNames::default());
    let statements = files.ids().flat_map(|id| parse::script(id, files.text(id)));
    let statements = statements.take(MAX_STATEMENTS + 1).collect_vec();
    if let Some(statement) = statements.get(MAX_STATEMENTS) {
        let message = format!("there are more than {MAX_STATEMENTS} statements");
        let problem = Diagnostic::new(LIMIT_EXCEEDED, message).help("import them in parts");
        import.problems.push(problem.at(statement.span, "one too many"));
        return import;
    }
    for statement in statements {
        let original = &files.text(statement.span.file)[statement.span.range()];
        match statement.value {
            HiveStatement::Table(table) => {
                let (text, problems) = translate(*table, &mut names, now).finish();
                import.add(&text, problems);
            }
            HiveStatement::Faulty(problem) => import.add(original, vec![*problem]),
            HiveStatement::Other => {
                import.push(&commented_out(original), vec![skipped(statement.span, original)]);
            }
        }
    }
    import
}

impl Import {
    /// `text` is a sound source, unless one of its problems is an error.
    fn add(&mut self, text: &str, problems: Vec<Diagnostic>) {
        if problems.iter().any(Diagnostic::is_error) {
            self.push(&commented_out(text), problems);
        } else {
            self.sources += 1;
            self.push(text, problems);
        }
    }

    fn push(&mut self, text: &str, mut problems: Vec<Diagnostic>) {
        diagnostic::arrange(&mut problems);
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text += &problems.iter().map(remarks).join("");
        self.text += text;
        self.problems.append(&mut problems);
    }
}

fn translate(table: HiveTable, names: &mut TableNames, now: Moment) -> SourceBlock {
    let mut block = SourceBlock::new(table.name.span);
    names.open_source(&table.name, &mut block);
    if let Some(comment) = &table.comment {
        block.text("description", comment);
    }
    if let Some(folder) = table.observed.as_ref().and_then(|it| it.folder.as_ref()) {
        block.comment(&format!("Its files lie in {folder}"));
    }
    if table.is_iceberg() {
        iceberg::write(table, &mut block);
        return block;
    }
    let mut properties = PendingProperties::new(&table.table_properties, &mut block);
    let projected = projection::is_enabled(&table, &mut properties);
    let projections = projection::take_all(&table, projected, &mut properties);
    // A table that exists is left to whoever made it, so its source says nothing of its files.
    let is_quoted_text =
        table.observed.is_none() && files::write(&table, projected, properties, &mut block);
    if let Some(span) = table.clustered_by {
        let problem = Diagnostic::new(IMPORTED_DIFFERENTLY, "`CLUSTERED BY` is left out")
            .at(span, "a source has no buckets")
            .help("the rows are the same, but a filter on these columns no longer skips files");
        block.report(problem);
    }

    block.blank_line();
    columns::write(&table, is_quoted_text, &mut block);
    block.blank_line();
    partitions::write(&table, projections, now, &mut block);
    block.line("}", table.name.span);
    block
}

fn skipped(span: Span, statement: &str) -> Diagnostic {
    let first_line = statement.lines().next().unwrap_or_default().trim_end();
    let start = span.range().start;
    Diagnostic::new(SKIPPED_STATEMENT, "only statements that create a table are imported")
        .at(Span::new(span.file, start..start + first_line.len()), "skipped")
        .help("if this statement changes a table, make the same change to its source")
}
