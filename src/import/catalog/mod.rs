//! From the tables of a catalog to sources, and back again to see whether they still agree.
//!
//! Each table is spelled as the statement that would create it, and translated like any other.

mod compare;
mod ddl;
mod evidence;
mod registered;
mod sample;

use rayon::prelude::*;
use serde_json::Value;

pub use compare::{Comparison, compare};
pub use sample::SAMPLE_BYTES;

use super::block::commented_out;
use super::statement::{HiveStatement, HiveTable, Observed, Transform};
use super::table_names::TableNames;
use super::{Import, iceberg, parse, translate};
use crate::athena::has_projection;
use crate::checked::Source;
use crate::compile::compile;
use crate::diagnostic::catalog::import::{IMPORTED_DIFFERENTLY, NOT_IMPORTABLE, SKIPPED_STATEMENT};
use crate::diagnostic::{Diagnostic, FileId, Files, Span, Spanned};
use crate::emit::{MANAGED_PROPERTY, Owner};
use crate::engine::{Engine, Error, ListedTable, Result};
use crate::model::TableName;
use crate::model::names::{excerpt, is_table_path};
use crate::time::Moment;

pub struct Request<'a> {
    pub database: &'a str,
    pub samples: bool,
    /// Whether views and pipec's own tables are wanted too.
    pub takes_views: bool,
}

/// A table with what could be seen of it, or the reason why it has no source.
type Examined = std::result::Result<(HiveTable, Vec<Diagnostic>), Box<Diagnostic>>;

/// The files are the tables' statements, into which the problems point.
pub fn import(
    engine: Engine,
    tables: &[ListedTable],
    request: &Request,
) -> Result<(Files, Import)> {
    let (mut files, now) = (Files::default(), engine.timer.now().on_utc());
    let add = |table: &ListedTable| {
        let name = TableName::new(request.database, &table.name);
        files.add(name.to_string(), ddl::statement(&name, table))
    };
    let ids: Vec<_> = tables.iter().map(add).collect();
    let examiner = Examiner { engine, request, files: &files, now };
    let examined = tables.par_iter().zip(&ids).map(|(table, &id)| examiner.examine(table, id));
    let examined: Vec<_> = examined.collect::<Result<_>>()?;

    let (mut import, mut names) = (Import::default(), TableNames::default());
    for (examined, id) in examined.into_iter().zip(ids) {
        match examined {
            Ok((table, notes)) => {
                let (text, problems) = translate(table, &mut names, now).finish();
                import.add(&text, [problems, notes].concat());
            }
            Err(problem) if problem.is_error() => {
                import.push(&commented_out(files.text(id)), vec![*problem]);
            }
            Err(problem) => import.push("", vec![*problem]),
        }
    }
    Ok((files, import))
}

struct Examiner<'a> {
    engine: Engine<'a>,
    request: &'a Request<'a>,
    files: &'a Files,
    now: Moment,
}

impl Examiner<'_> {
    /// Fails only if no other table could be examined either.
    fn examine(&self, listed: &ListedTable, file: FileId) -> Result<Examined> {
        let mut table = match self.parse(listed, file) {
            Ok(table) => table,
            Err(problem) => return Ok(Err(problem)),
        };
        let name = TableName::new(self.request.database, &listed.name);
        let (span, mut notes) = (table.name.span, Vec::new());
        let mut note = |what: &str, error: Error| {
            if error.ends_the_run() {
                return Err(error);
            }
            let message = format!("{what} of `{name}` could not be read");
            let problem = Diagnostic::new(IMPORTED_DIFFERENTLY, message).at(span, "");
            notes.push(problem.help(error.diagnostic().message));
            Ok(())
        };
        let folder = listed.storage_descriptor.location.clone().filter(|it| !it.is_empty());
        let mut observed = Observed { folder, ..Observed::default() };
        if table.is_iceberg() {
            match self.transforms(listed, span) {
                Ok(transforms) => table.transforms = transforms,
                Err(error) => note("the metadata", error)?,
            }
        } else if !table.partitions.is_empty() && !has_projection(&listed.parameters) {
            let partitions = (self.engine.catalog.partitions(&name))
                .or_else(|error| note("the partitions", error).map(|()| Vec::new()))?;
            observed.dates = registered::keep_dates(&mut table, &partitions);
        }
        table.observed = Some(observed.clone());
        if let Some(source) = self.request.samples.then(|| self.source(&table)).flatten() {
            match sample::take(self.engine, &source) {
                Ok(sample) => {
                    let partitioned = iceberg::partitioning_time(&table);
                    observed.evidence = sample.map(|it| evidence::describe(&it, partitioned));
                    table.observed = Some(observed);
                }
                Err(error) => note("a sample", error)?,
            }
        }
        Ok(Ok((table, notes)))
    }

    fn parse(
        &self,
        listed: &ListedTable,
        file: FileId,
    ) -> std::result::Result<HiveTable, Box<Diagnostic>> {
        let (text, name) = (self.files.text(file), excerpt(self.files.name(file)));
        let head = Span::new(file, 0..text.find('\n').unwrap_or(text.len()));
        let owner = listed.parameters.get(MANAGED_PROPERTY);
        let made_by_another_job = if listed.table_type.as_deref() == Some("VIRTUAL_VIEW") {
            Some("a view")
        } else if owner.is_some_and(|it| it.starts_with(&Owner::View("").to_string())) {
            Some("the table of one of pipec's views")
        } else {
            None
        };
        if let Some(kind) = made_by_another_job.filter(|_| !self.request.takes_views) {
            let problem = Diagnostic::new(SKIPPED_STATEMENT, format!("`{name}` is {kind}"));
            let help = "to declare it as a source all the same, name it with `--select`";
            return Err(Box::new(problem.at(head, "skipped").help(help)));
        }
        let is_nameable = is_table_path(&[self.request.database.into(), listed.name.clone()]);
        match parse::script(file, text).next().map(|statement| statement.value) {
            Some(HiveStatement::Table(table)) if is_nameable => Ok(*table),
            Some(HiveStatement::Faulty(problem)) => Err(problem),
            _ => {
                let message = format!("a source cannot stand for `{name}`");
                let label = "expected ASCII letters, digits, `_` and `-`";
                Err(Box::new(Diagnostic::new(NOT_IMPORTABLE, message).at(head, label)))
            }
        }
    }

    /// Glue does not know how an Iceberg table is partitioned. Its own metadata does.
    fn transforms(&self, listed: &ListedTable, span: Span) -> Result<Vec<Spanned<Transform>>> {
        let Some(url) = listed.parameters.get("metadata_location") else { return Ok(Vec::new()) };
        let metadata = self.engine.files.get(url)?;
        let metadata: Value =
            metadata.and_then(|it| serde_json::from_slice(&it.body).ok()).unwrap_or_default();
        let current = |list: &str, id: &str, wanted: &str| {
            let mut all = metadata[list].as_array().into_iter().flatten();
            let found = all.find(|it| it[id] == metadata[wanted]);
            found.and_then(|it| it["fields"].as_array()).into_iter().flatten()
        };
        let transform = |field: &Value| {
            let mut columns = current("schemas", "schema-id", "current-schema-id");
            let column = columns.find(|it| it["id"] == field["source-id"])?["name"].as_str()?;
            let function = field["transform"].as_str().filter(|&it| it != "identity");
            let (function, column) = (function.map(String::from), column.to_lowercase());
            Some(Spanned::new(Transform { function, column }, span))
        };
        Ok(current("partition-specs", "spec-id", "default-spec-id").filter_map(transform).collect())
    }

    /// The table's source, as the compiler sees it. Absent if it has an error.
    fn source(&self, table: &HiveTable) -> Option<Source> {
        let (text, problems) =
            translate(table.clone(), &mut TableNames::default(), self.now).finish();
        let mut files = Files::default();
        files.add("", text);
        let is_sound = !problems.iter().any(Diagnostic::is_error);
        compile(&files, &[]).checked.sources.pop().filter(|_| is_sound)
    }
}
