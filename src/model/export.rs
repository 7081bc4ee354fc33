//! An `export`: a view's rewritten rows, as files in AppFlow's folders.

use std::collections::BTreeMap;

use super::names::{self, Namespace};
use super::reader::{Context, Reader};
use super::{DeclaredSource, DeclaredView, Name, Settings, Staging, ViewBody, location, storage};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Diagnostic, Span, Spanned};

/// AppFlow's own limit.
const MAX_FIELDS: usize = 10;

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredExport {
    pub name: Name,
    pub from: Name,
    /// `<location>/<export>/`.
    pub folder: Spanned<String>,
    pub format: ExportFormat,
    /// In CSV, whether text that a spreadsheet would take for a formula gets a `'` before it.
    pub escape_formulas: bool,
    pub schema_version: Option<u32>,
    /// The folders of the run's time, for `strftime`: `%Y/%m/`. Empty without a `precision`.
    pub date_folders: &'static str,
    pub fields: Vec<Name>,
    /// The files in each folder: absent for `aggregation: none`, and 1 for `single_file`.
    pub file_count: Option<Spanned<u32>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ExportFormat {
    Json,
    Csv,
    Parquet,
}

pub(super) fn read(block: Reader, settings: &Settings) -> Option<DeclaredExport> {
    let name = names::created(block.syntax().name.as_ref()?, block.cx);
    let from = block.require("from").and_then(|block| block.word("from"));
    let root = block.require("location").and_then(|block| block.text("location"));
    let root = root.and_then(|root| location::plain(&root, block.cx));
    let (fields, file_count) = (fields(block), storage::file_count(block));
    let version = block.integer("schema_version", 1..=u32::MAX).map(|version| version.value);
    let format = match block.choice("format").map(|format| format.value) {
        Some("csv") => ExportFormat::Csv,
        Some("parquet") => ExportFormat::Parquet,
        _ => ExportFormat::Json,
    };
    if block.choice_or("format", "json").is_some_and(|format| format != "csv") {
        block.forbid(["escape_formulas"], "needs `format: csv`");
    }
    let escape_formulas = block.flag("escape_formulas").unwrap_or(false);
    let date_folders = match block.choice("precision").map(|precision| precision.value) {
        Some("year") => "%Y/",
        Some("month") => "%Y/%m/",
        Some("day") => "%Y/%m/%d/",
        Some("hour") => "%Y/%m/%d/%H/",
        Some(_) => "%Y/%m/%d/%H/%M/",
        None => "",
    };
    if settings.staging == Staging::Insert {
        let problem = Diagnostic::new(CONFLICTING_KEYS, "an export needs `staging: ctas`")
            .at(block.span(), "is written by CTAS, to a folder of its own");
        block.cx.report(problem.help("run it in a workgroup that enforces no output location"));
    }
    let name = name?;
    Some(DeclaredExport {
        folder: root?.map(|root| format!("{root}{}/", name.value)),
        schema_version: version.or((!fields.is_empty()).then_some(1)),
        from: from?,
        name,
        format,
        escape_formulas,
        date_folders,
        fields,
        file_count,
    })
}

fn fields(block: Reader) -> Vec<Name> {
    let mut namespace = Namespace::default();
    let fields = block.list("fields").into_iter().map(|it| it.map(|it| it.to_lowercase()));
    let fields: Vec<_> = fields.filter(|field| namespace.declare(field, block.cx)).collect();
    if let Some(excess) = fields.get(MAX_FIELDS) {
        let message = format!("an export has at most {MAX_FIELDS} `fields`, as a flow does");
        block.cx.report(Diagnostic::new(LIMIT_EXCEEDED, message).at(excess.span, "one too many"));
    }
    fields
}

/// For each folder, a description of the block that owns its files, and where that is declared.
type FolderOwners = BTreeMap<String, (String, Span)>;

/// No export's folder may hold, or lie in, that of anything else.
pub(super) fn check_folders(
    exports: &[DeclaredExport],
    settings: &Settings,
    sources: &[DeclaredSource],
    views: &[DeclaredView],
    cx: &Context,
) {
    if exports.is_empty() {
        return;
    }
    let mut owners = owners(settings, sources, views);
    for DeclaredExport { name, folder, .. } in exports {
        if let Some((other_folder, (other, span))) = location::overlapping(&owners, folder) {
            let message =
                format!("the files of the export `{}` would mix with those of {other}", name.value);
            cx.report(
                Diagnostic::new(OVERLAPPING_LOCATIONS, message)
                    .at(folder.span, format!("the export is written to `{}`", folder.value))
                    .also(*span, format!("this has every file below `{other_folder}`")),
            );
        } else {
            owners.insert(
                folder.value.clone(),
                (format!("the export `{}`", name.value), folder.span),
            );
        }
    }
}

fn owners(settings: &Settings, sources: &[DeclaredSource], views: &[DeclaredView]) -> FolderOwners {
    let of_sources = sources.iter().filter_map(|source| {
        let location = &source.files.as_ref()?.location;
        Some((
            location.value.clone(),
            (format!("the source `{}`", source.name.value), location.span),
        ))
    });
    let of_views = views.iter().filter_map(|DeclaredView { name, body, .. }| {
        let ViewBody::Derived(derived) = body else { return None };
        Some((
            derived.storage.as_ref()?.location.clone(),
            (format!("the view `{}`", name.value), name.span),
        ))
    });
    let databases = views.iter().filter_map(|view| match &view.body {
        ViewBody::Derived(derived) => Some(&derived.table.database),
        ViewBody::Alias(_) => None,
    });
    let of_record = databases.chain([&settings.database]).filter_map(|database| {
        let folder = format!("{}_pipec/", location::database_folder(settings, database));
        Some((folder, ("pipec's record".to_owned(), settings.location.as_ref()?.span)))
    });
    of_sources.chain(of_views).chain(of_record).collect()
}
