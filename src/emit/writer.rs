//! Lays SQL out in lines, and keeps track of who wrote each piece.

use crate::diagnostic::{MappedText, Span, TextRange};

pub const INDENT: usize = 2;
const WIDTH: usize = 100;
/// Most statements fit in these.
const USUAL_BYTES: usize = 1024;
const USUAL_PIECES: usize = 32;

pub struct SqlWriter {
    text: MappedText,
    /// What generated text stands for.
    origin: Span,
    /// Where the next line will start.
    indent: usize,
    /// Where the current line started.
    line_indent: usize,
    line_start: usize,
}

impl SqlWriter {
    pub fn new(origin: Span) -> Self {
        let text = MappedText::with_capacity(USUAL_BYTES, USUAL_PIECES, origin);
        Self { text, origin, indent: 0, line_indent: 0, line_start: 0 }
    }

    /// Continues the current line.
    pub fn push(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.text.push_generated(text.as_ref(), self.origin);
        self
    }

    /// Continues the current line with what an author wrote.
    pub fn copy(&mut self, text: &MappedText, range: TextRange) -> &mut Self {
        self.text.push_slice(text, range);
        self
    }

    pub fn line(&mut self, text: impl AsRef<str>) -> &mut Self {
        self.start_line(0).push(text)
    }

    /// Starts a line, `extra` columns further in than its neighbours.
    pub fn start_line(&mut self, extra: usize) -> &mut Self {
        self.line_indent = self.indent + extra;
        if self.text.as_str().is_empty() {
            return self.push(" ".repeat(self.line_indent));
        }
        self.line_start = self.text.as_str().len() + 1;
        self.text.push_new_line(self.line_indent, self.origin);
        self
    }

    /// The lines of `body`, one step further in than the current line.
    pub fn indented(&mut self, body: impl FnOnce(&mut Self)) -> &mut Self {
        self.at_indent(self.line_indent + INDENT, body)
    }

    /// The lines of `body` between parentheses, which open on the current line.
    pub fn parenthesized(&mut self, body: impl FnOnce(&mut Self)) -> &mut Self {
        let opening = self.line_indent;
        self.push("(").indented(body).at_indent(opening, |sql| {
            sql.line(")");
        })
    }

    /// Items with commas between them, each on a line of its own.
    pub fn lines(&mut self, items: impl IntoIterator<Item = String>) {
        for (index, item) in items.into_iter().enumerate() {
            self.push(if index == 0 { "" } else { "," }).line(item);
        }
    }

    /// Items with commas between them, as many on a line as fit.
    pub fn list(&mut self, items: impl IntoIterator<Item = String>) -> &mut Self {
        self.indented(|sql| {
            for (index, item) in items.into_iter().enumerate() {
                match index {
                    0 => sql.push(item),
                    _ if sql.fits(item.len() + ", ,".len()) => sql.push(", ").push(item),
                    _ => sql.push(",").line(item),
                };
            }
        })
    }

    /// Runs `body` on behalf of what the author wrote at `origin`.
    pub fn on_behalf_of(&mut self, origin: Span, body: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.origin, origin);
        body(self);
        self.origin = outer;
    }

    pub fn finish(self) -> MappedText {
        self.text
    }

    fn fits(&self, length: usize) -> bool {
        self.text.as_str().len() - self.line_start + length <= WIDTH
    }

    fn at_indent(&mut self, indent: usize, body: impl FnOnce(&mut Self)) -> &mut Self {
        let outer = std::mem::replace(&mut self.indent, indent);
        body(self);
        self.indent = outer;
        self
    }
}
