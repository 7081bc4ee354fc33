//! A `source` block while it is written. Each line remembers the SQL that it came from.

use itertools::Itertools;

use super::statement::{Property, Text};
use crate::compile::compile;
use crate::diagnostic::catalog::import::NOT_IMPORTABLE;
use crate::diagnostic::{Diagnostic, Files, MappedText, Span};
use crate::syntax;

/// The remedy for most of what a source cannot say about its files.
pub const AS_IT_EXISTS: &str =
    "to read the table as it exists, leave out `location` and what goes with it";

/// The longest line of a comment's text.
const WIDTH: usize = 94;

pub struct SourceBlock {
    text: MappedText,
    /// The table's name, which stands for whatever has no place of its own.
    origin: Span,
    problems: Vec<Diagnostic>,
}

impl SourceBlock {
    pub fn new(origin: Span) -> Self {
        Self { text: MappedText::generated("", origin), origin, problems: Vec::new() }
    }

    pub fn report(&mut self, problem: Diagnostic) {
        self.problems.push(problem);
    }

    /// Reports what keeps the table from being imported.
    pub fn refuse(&mut self, message: impl Into<String>, span: Span, label: &str, help: &str) {
        self.report(Diagnostic::new(NOT_IMPORTABLE, message).at(span, label).help(help));
    }

    /// Adds to the current line. The formatter sees to spaces and indentation.
    pub fn push(&mut self, text: impl AsRef<str>, origin: Span) {
        self.text.push_generated(text.as_ref(), origin);
    }

    pub fn line(&mut self, text: impl AsRef<str>, origin: Span) {
        self.push(format!("{}\n", text.as_ref()), origin);
    }

    pub fn blank_line(&mut self) {
        self.line("", self.origin);
    }

    /// `key: "value"`, on a line of its own.
    pub fn text(&mut self, key: &str, value: &Text) {
        self.line(format!("{key}: {}", quoted(value)), value.span);
    }

    pub fn pairs(&mut self, key: &str, properties: Vec<Property>) {
        let Some(first) = properties.first().map(|it| it.key.span) else { return };
        self.line(format!("{key}: ["), first);
        for Property { key, value } in properties {
            self.push(format!("{}: ", quoted(&key)), key.span);
            self.line(format!("{},", quoted(&value)), value.span);
        }
        self.line("]", first);
    }

    pub fn comment(&mut self, text: &str) {
        self.push(comment(text), self.origin);
    }

    /// The formatted block, and its problems with the compiler's among them.
    pub fn finish(self) -> (String, Vec<Diagnostic>) {
        let Self { text, mut problems, .. } = self;
        let mut files = Files::default();
        let id = files.add("", text.as_str());
        // A block that could not be written in full would only show the same faults again.
        if !problems.iter().any(Diagnostic::is_error) {
            for mut problem in compile(&files, &[]).problems {
                for label in problem.primary.iter_mut().chain(&mut problem.secondary) {
                    label.span = text.span_of(label.span.range());
                }
                problems.push(Diagnostic { fix: None, ..problem });
            }
        }
        let formatted = syntax::format(id, text.as_str(), &mut Vec::new());
        (formatted.unwrap_or_else(|| text.as_str().to_owned()), problems)
    }
}

/// A string of the language.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(text))
}

/// A description with nothing in it that the language would take for a constant.
pub fn prose(text: &str) -> String {
    text.trim().replace("@{", "@ {")
}

pub fn escaped(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            '"' | '\\' | '\t' | '\n' => escaped.extend(character.escape_default()),
            _ if character.is_control() => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

/// A problem, as a comment for whoever reads the output later.
pub fn remarks(problem: &Diagnostic) -> String {
    let (code, label) = (problem.code, problem.primary.as_ref().map(|label| &label.text));
    let label = label.filter(|it| !it.is_empty()).map(|it| format!(" ({it})")).unwrap_or_default();
    let help = problem.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
    comment(&format!("{}[{}]: {}{label}{help}", code.severity, code.name, problem.message))
}

pub fn comment(text: &str) -> String {
    let options = textwrap::Options::new(WIDTH).break_words(false);
    commented_out(&textwrap::fill(
        text,
        options.word_splitter(textwrap::WordSplitter::NoHyphenation),
    ))
}

pub fn commented_out(text: &str) -> String {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    lines.map(|line| format!("{}\n", format!("# {line}").trim_end())).join("")
}
