//! Reads a `unit_test`. Its rows are typed later, when the tables' columns are known.

use super::reader::Reader;
use super::{Name, csv, template};
use crate::diagnostic::{Files, MappedText, Span};

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredUnitTest {
    pub name: Name,
    pub view: Name,
    /// Each with the name of the table that it stands for.
    pub given: Vec<(Name, DeclaredFixture)>,
    pub expected: DeclaredFixture,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredFixture {
    /// The name of its block.
    pub span: Span,
    pub text: MappedText,
    /// Absent if the text is SQL.
    pub delimiter: Option<u8>,
}

pub fn read(block: Reader, files: &Files) -> Option<DeclaredUnitTest> {
    let view = block.require("view").and_then(|block| block.word("view"));
    let given = block.blocks("given").filter_map(|given| {
        let table = given.syntax().name.clone()?.map(|name| name.to_lowercase());
        Some((table, fixture(given, files)?))
    });
    let given = given.collect();
    let expected = fixture(block.require("expect")?.block("expect")?, files)?;
    Some(DeclaredUnitTest { name: block.name()?, view: view?, given, expected })
}

fn fixture(block: Reader, files: &Files) -> Option<DeclaredFixture> {
    let (text, delimiter) = match block.one_of(&["csv", "file", "sql"]) {
        Some("csv") => (csv::inline_text(block, files)?, Some(csv::delimiter(block)?)),
        Some("file") => (csv::file_text(block, files)?, Some(csv::delimiter(block)?)),
        Some(_) => {
            block.forbid(["delimiter"], "does not go with `sql`");
            (template::expand_tables(&block.sql("sql")?, None, block.cx)?, None)
        }
        None => {
            block.missing("`csv`, `file` or `sql`", None);
            return None;
        }
    };
    Some(DeclaredFixture { span: block.span(), text, delimiter })
}
