//! Problems as plain data. Every stage builds them, and only the edge of the program draws them.

pub mod catalog;
mod files;
mod mapped_text;
mod render;
mod span;
mod suggest;

pub use catalog::{Code, Severity};
pub use files::{Files, Position};
pub use mapped_text::{MappedText, TextRange};
pub use render::{Format, render};
pub use span::{FileId, Span, Spanned};
pub use suggest::{closest, did_you_mean};

/// One problem: what is wrong, where, and what settles it.
#[derive(Debug, Clone, PartialEq)]
pub struct Diagnostic {
    pub code: &'static Code,
    /// Lower case, with no full stop, and names in backticks.
    pub message: String,
    /// The cause. Absent when no line of the project is at fault.
    pub primary: Option<Label>,
    /// Related places, such as a declaration.
    pub secondary: Vec<Label>,
    pub help: Option<String>,
    pub fix: Option<Fix>,
    /// Rows or a query, which are shown line for line below the rest.
    pub details: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Label {
    pub span: Span,
    pub text: String,
}

/// An edit that an editor may offer.
#[derive(Debug, Clone, PartialEq)]
pub struct Fix {
    pub span: Span,
    pub replacement: String,
}

impl Diagnostic {
    pub fn new(code: &'static Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            primary: None,
            secondary: Vec::new(),
            help: None,
            fix: None,
            details: None,
        }
    }

    #[must_use]
    pub fn at(mut self, span: Span, text: impl Into<String>) -> Self {
        let text = text.into();
        self.primary = Some(Label { span, text });
        self
    }

    #[must_use]
    pub fn also(mut self, span: Span, text: impl Into<String>) -> Self {
        let text = text.into();
        self.secondary.push(Label { span, text });
        self
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    #[must_use]
    pub fn fix(mut self, span: Span, replacement: impl Into<String>) -> Self {
        let replacement = replacement.into();
        self.fix = Some(Fix { span, replacement });
        self
    }

    /// Offers the candidate nearest to `written` in place of the primary span, if one is near.
    #[must_use]
    pub fn suggest<'a>(self, written: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match (closest(written, candidates), self.span()) {
            (Some(name), Some(span)) => {
                self.help(format!("did you mean `{name}`?")).fix(span, name)
            }
            (Some(name), None) => self.help(format!("did you mean `{name}`?")),
            (None, _) => self,
        }
    }

    pub fn span(&self) -> Option<Span> {
        self.primary.as_ref().map(|label| label.span)
    }

    pub fn is_error(&self) -> bool {
        self.code.severity == Severity::Error
    }
}

/// Puts problems in the order of the files. A fault in text that is used twice, such as a field,
/// is found twice, and kept once.
pub fn arrange(problems: &mut Vec<Diagnostic>) {
    fn identity(problem: &Diagnostic) -> (Option<Span>, Severity, &str, &str) {
        (problem.span(), problem.code.severity, problem.code.name, &problem.message)
    }
    problems.sort_by(|a, b| identity(a).cmp(&identity(b)));
    problems.dedup_by(|a, b| identity(a) == identity(b));
}
