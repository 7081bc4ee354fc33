//! The text of a project's files, and the line and column of a place in them.

use std::collections::BTreeMap;
use std::ops::Range;

use codespan_reporting::files::{self as codespan, Files as _, SimpleFile};

use super::FileId;

/// Characters are counted ahead in blocks of this many bytes, so that finding a column on an
/// enormous line does not read the line.
const BLOCK_BYTES: usize = 4096;

#[derive(Debug, Default, Clone)]
pub struct Files {
    /// The `.pipe` files, and then the data files that they name.
    files: Vec<File>,
    pipe_files: u32,
    /// By name: each data file, or why it could not be read.
    data: BTreeMap<String, Result<FileId, String>>,
}

#[derive(Debug, Clone)]
struct File {
    lines: SimpleFile<String, String>,
    characters_before_block: Vec<usize>,
}

/// Both count from 1, and the column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

impl Files {
    /// `name` is the path as the user should see it.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        self.forget_data();
        self.files.push(File::new(name.into(), text.into()));
        self.pipe_files += 1;
        FileId(self.pipe_files - 1)
    }

    /// Comes after every [`Files::add`]. An error is why the file has no text.
    pub fn add_data(&mut self, name: &str, text: Result<String, String>) {
        let id = text.map(|text| {
            self.files.push(File::new(name.into(), text));
            FileId(self.files.len() as u32 - 1)
        });
        self.data.insert(name.into(), id);
    }

    pub fn data(&self, name: &str) -> Option<&Result<FileId, String>> {
        self.data.get(name)
    }

    pub fn data_names(&self) -> impl Iterator<Item = &str> {
        self.data.keys().map(String::as_str)
    }

    pub fn forget_data(&mut self) {
        self.files.truncate(self.pipe_files as usize);
        self.data.clear();
    }

    /// With the data files.
    pub fn count(&self) -> usize {
        self.files.len()
    }

    pub fn replace(&mut self, file: FileId, text: impl Into<String>) {
        self.files[file.0 as usize] = File::new(self.name(file).into(), text.into());
    }

    /// Those of the `.pipe` files.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = FileId> + use<> {
        (0..self.pipe_files).map(FileId)
    }

    pub fn name(&self, file: FileId) -> &str {
        self.file(file).lines.name()
    }

    pub fn text(&self, file: FileId) -> &str {
        self.file(file).lines.source()
    }

    /// The line, from 0, that holds a byte.
    pub fn line_at(&self, file: FileId, offset: usize) -> usize {
        self.file(file).lines.line_index((), offset).unwrap_or_default()
    }

    /// What an editor shows of a line: neither its ending nor a byte-order mark.
    pub fn line(&self, file: FileId, line: usize) -> Range<usize> {
        let text = self.text(file);
        let whole = self.file(file).lines.line_range((), line).unwrap_or(text.len()..text.len());
        let content = text[whole.clone()].trim_end_matches(['\r', '\n']);
        let end = whole.start + content.len();
        let shown = content.strip_prefix('\u{feff}').filter(|_| line == 0).unwrap_or(content);
        end - shown.len()..end
    }

    pub fn position(&self, file: FileId, offset: usize) -> Position {
        let line = self.line_at(file, offset);
        let before = |offset| self.file(file).characters_before(offset);
        let column = before(offset).saturating_sub(before(self.line(file, line).start));
        Position { line: line + 1, column: column + 1 }
    }

    fn file(&self, file: FileId) -> &File {
        &self.files[file.0 as usize]
    }
}

impl File {
    fn new(name: String, text: String) -> Self {
        let totals = text.as_bytes().chunks(BLOCK_BYTES).scan(0, |total, block| {
            *total += count_characters(block);
            Some(*total)
        });
        let characters_before_block = [0].into_iter().chain(totals).collect();
        Self { lines: SimpleFile::new(name, text), characters_before_block }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.lines.source().as_bytes();
        let offset = offset.min(bytes.len());
        let block = offset / BLOCK_BYTES;
        self.characters_before_block[block] + count_characters(&bytes[block * BLOCK_BYTES..offset])
    }
}

/// Counts first bytes, since a block may begin or end inside a character.
fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte & 0b1100_0000 != 0b1000_0000).count()
}

impl<'a> codespan::Files<'a> for Files {
    type FileId = FileId;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, file: FileId) -> Result<&'a str, codespan::Error> {
        Ok(self.name(file))
    }

    fn source(&'a self, file: FileId) -> Result<&'a str, codespan::Error> {
        Ok(self.text(file))
    }

    fn line_index(&'a self, file: FileId, offset: usize) -> Result<usize, codespan::Error> {
        Ok(self.line_at(file, offset))
    }

    fn line_range(&'a self, file: FileId, line: usize) -> Result<Range<usize>, codespan::Error> {
        Ok(self.line(file, line))
    }

    fn column_number(
        &'a self,
        file: FileId,
        _line: usize,
        offset: usize,
    ) -> Result<usize, codespan::Error> {
        Ok(self.position(file, offset).column)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn position_of_x(text: &str) -> (usize, usize) {
        let mut files = Files::default();
        let file = files.add("a.pipe", text);
        let Position { line, column } = files.position(file, text.find('x').unwrap());
        (line, column)
    }

    #[test]
    fn columns_count_the_characters_that_an_editor_shows() {
        assert_eq!(position_of_x("売上 x"), (1, 4));
        assert_eq!(position_of_x("\u{feff}x"), (1, 1));
        assert_eq!(position_of_x("a\r\n\tx\r\n"), (2, 2));
        assert_eq!(position_of_x(&format!("a\n{}x", "売".repeat(5000))), (2, 5001));
    }
}
