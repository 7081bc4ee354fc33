//! From the compiler's spans, problems and answers to the protocol's.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use lsp_types::{
    self as lsp, CompletionItemKind, DiagnosticSeverity, InsertTextFormat, SymbolKind, TextEdit,
    Url,
};

use super::ide::{self, Completions, Heading, ItemKind};
use super::lines::Lines;
use super::workspace::{self, Workspace, path_of};
use crate::diagnostic::{Diagnostic, FileId, Label, Span};

/// One checked project, in the protocol's terms.
pub struct Converter<'a> {
    pub project: &'a ide::EditedProject,
    workspace: &'a Workspace,
    files: &'a workspace::WorkspaceProject,
    lines: Vec<OnceCell<Lines<'a>>>,
}

impl<'a> Converter<'a> {
    pub fn all(workspace: &'a Workspace) -> impl Iterator<Item = Self> {
        workspace.projects().map(move |(files, project)| {
            let lines = (0..project.files().count()).map(|_| OnceCell::new()).collect();
            Self { project, workspace, files, lines }
        })
    }

    /// That of the project which holds a document.
    pub fn of(workspace: &'a Workspace, uri: &Url) -> Option<(Self, FileId)> {
        let path = path_of(uri);
        Self::all(workspace).find_map(|it| it.files.id_of(&path).map(|file| (it, file)))
    }

    pub fn was_opened(&self) -> bool {
        self.workspace.was_opened(self.files)
    }

    pub fn lines(&self, file: FileId) -> &Lines<'a> {
        self.lines[file.0 as usize].get_or_init(|| Lines::new(self.project.files().text(file)))
    }

    pub fn range(&self, span: Span) -> lsp::Range {
        self.lines(span.file).range(span.range())
    }

    pub fn location(&self, span: Span) -> Option<lsp::Location> {
        let of_data = || Path::new(self.project.files().name(span.file));
        let path =
            self.files.paths.get(span.file.0 as usize).map_or_else(of_data, PathBuf::as_path);
        let uri = self.workspace.uri_of(path)?;
        Some(lsp::Location::new(uri, self.range(span)))
    }

    /// A problem that no line is at fault for stands at the top of the first file.
    pub fn diagnostic(&self, problem: &Diagnostic) -> Option<(Url, lsp::Diagnostic)> {
        let at = self.location(problem.span().unwrap_or(Span::new(FileId(0), 0..0)))?;
        let label = problem.primary.iter().map(|it| it.text.clone()).filter(|it| !it.is_empty());
        let help = problem.help.iter().map(|help| format!("help: {help}"));
        let related = |label: &Label| {
            let (location, message) = (self.location(label.span)?, label.text.clone());
            Some(lsp::DiagnosticRelatedInformation { location, message })
        };
        let diagnostic = lsp::Diagnostic {
            range: at.range,
            severity: Some(match problem.is_error() {
                true => DiagnosticSeverity::ERROR,
                false => DiagnosticSeverity::WARNING,
            }),
            code: Some(lsp::NumberOrString::String(problem.code.name.into())),
            source: Some("pipec".into()),
            message: [problem.message.clone()].into_iter().chain(label).chain(help).join("\n"),
            related_information: Some(problem.secondary.iter().filter_map(related).collect()),
            ..lsp::Diagnostic::default()
        };
        Some((at.uri, diagnostic))
    }

    pub fn quick_fix(&self, problem: &Diagnostic) -> Option<lsp::CodeAction> {
        let fix = problem.fix.as_ref()?;
        let at = self.location(fix.span)?;
        let written = &self.project.files().text(fix.span.file)[fix.span.range()];
        let title = match (written, fix.replacement.trim()) {
            ("", new) => format!("Insert `{new}`"),
            (old, "") => format!("Remove `{old}`"),
            (_, new) => format!("Change to `{new}`"),
        };
        let edits = vec![TextEdit::new(at.range, fix.replacement.clone())];
        Some(lsp::CodeAction {
            title,
            kind: Some(lsp::CodeActionKind::QUICKFIX),
            diagnostics: Some(vec![self.diagnostic(problem)?.1]),
            edit: Some(lsp::WorkspaceEdit::new([(at.uri, edits)].into())),
            is_preferred: Some(true),
            ..lsp::CodeAction::default()
        })
    }

    pub fn completions(&self, found: Completions, snippets: bool) -> Vec<lsp::CompletionItem> {
        let range = self.range(found.replaces);
        let items = found.items.into_iter().enumerate().map(|(rank, item)| {
            let snippet = item.snippet.filter(|_| snippets);
            lsp::CompletionItem {
                insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
                text_edit: Some(snippet.or(item.text).unwrap_or_else(|| item.label.clone()))
                    .map(|text| TextEdit::new(range, text).into()),
                kind: Some(icons(item.kind).0),
                detail: item.detail,
                documentation: item
                    .documentation
                    .map(markdown)
                    .map(lsp::Documentation::MarkupContent),
                sort_text: Some(format!("{rank:06}")),
                label: item.label,
                ..lsp::CompletionItem::default()
            }
        });
        items.collect()
    }

    #[expect(deprecated, reason = "the field `deprecated` must be given")]
    pub fn document_symbol(&self, heading: Heading) -> lsp::DocumentSymbol {
        let children = heading.children.into_iter().map(|child| self.document_symbol(child));
        lsp::DocumentSymbol {
            name: heading.name,
            detail: Some(heading.key),
            kind: icons(heading.kind).1,
            range: self.range(heading.span),
            selection_range: self.range(heading.name_span),
            children: Some(children.collect()),
            tags: None,
            deprecated: None,
        }
    }

    #[expect(deprecated, reason = "the field `deprecated` must be given")]
    pub fn symbol(&self, of: &Heading, parent: Option<&Heading>) -> Option<lsp::SymbolInformation> {
        Some(lsp::SymbolInformation {
            name: of.name.clone(),
            kind: icons(of.kind).1,
            location: self.location(of.name_span)?,
            container_name: parent.map(|parent| parent.name.clone()),
            tags: None,
            deprecated: None,
        })
    }
}

pub fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}

fn icons(kind: ItemKind) -> (CompletionItemKind, SymbolKind) {
    match kind {
        ItemKind::Table => (CompletionItemKind::STRUCT, SymbolKind::STRUCT),
        ItemKind::Column => (CompletionItemKind::FIELD, SymbolKind::FIELD),
        ItemKind::Field => (CompletionItemKind::PROPERTY, SymbolKind::PROPERTY),
        ItemKind::Constant => (CompletionItemKind::CONSTANT, SymbolKind::CONSTANT),
        ItemKind::Block => (CompletionItemKind::MODULE, SymbolKind::MODULE),
        ItemKind::Function => (CompletionItemKind::FUNCTION, SymbolKind::FUNCTION),
        ItemKind::Key => (CompletionItemKind::KEYWORD, SymbolKind::KEY),
        ItemKind::Word => (CompletionItemKind::ENUM_MEMBER, SymbolKind::ENUM_MEMBER),
    }
}
