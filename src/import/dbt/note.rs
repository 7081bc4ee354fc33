//! What the import has to say about one of dbt's nodes.

use super::artifacts::Node;
use super::query::position;
use crate::diagnostic::catalog::import::{IMPORTED_DIFFERENTLY, NOT_IMPORTABLE};
use crate::diagnostic::{Code, Diagnostic, FileId, Span};

#[derive(Debug, Clone)]
pub struct Note {
    pub code: &'static Code,
    /// It follows the node's name.
    pub message: String,
    pub help: String,
    /// A word of the model's text to point at.
    pub mark: Option<String>,
}

impl Note {
    pub fn differs(message: impl Into<String>, help: impl Into<String>) -> Self {
        let (message, help) = (message.into(), help.into());
        Note { code: IMPORTED_DIFFERENTLY, message, help, mark: None }
    }

    /// A model that cannot be moved as it is.
    pub fn stays(why: impl std::fmt::Display, help: impl Into<String>) -> Self {
        Note { code: NOT_IMPORTABLE, ..Note::differs(format!("stays in dbt: {why}"), help) }
    }

    #[must_use]
    pub fn at(self, mark: impl Into<String>) -> Self {
        Note { mark: Some(mark.into()), ..self }
    }

    /// `file` has the node's own text.
    pub fn diagnostic(&self, name: &str, node: &Node, file: Option<FileId>) -> Diagnostic {
        let mut problem = Diagnostic::new(self.code, format!("`{name}` {}", self.message));
        problem.help = Some(self.help.clone()).filter(|help| !help.is_empty());
        let place = file.zip(self.mark.as_ref()).and_then(|(file, mark)| {
            position(&node.raw_code, mark).map(|start| Span::new(file, start..start + mark.len()))
        });
        place.into_iter().fold(problem, |problem, span| problem.at(span, ""))
    }
}
