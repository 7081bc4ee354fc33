//! From the files that dbt writes about a project to a project of pipec's.
//!
//! A model's table is to hold what `dbt run --full-refresh` would give it. `survey` picks the tables,
//! `query` finds each one's SQL for all time, `relations` renames the tables in it, `blocks` writes
//! them, and `settle` has the compiler judge them until it finds no error. Whatever is lost on the way
//! becomes a `note` at its model.

pub mod artifacts;
mod audits;
mod blocks;
mod config;
mod jinja;
mod keys;
mod leftovers;
mod note;
mod query;
mod relations;
mod select;
mod settle;
mod survey;
mod table;
mod text;
mod trial;

use std::path::Path;

use itertools::Itertools;

use self::artifacts::{Catalog, Manifest, Node};
use self::blocks::DATAGROUP;
use self::settle::{Destination, Round, settle};
use self::survey::Survey;
use self::table::{Role, Table};
use super::block::{comment, commented_out, quoted, remarks};
use super::table_names::as_name;
use crate::diagnostic::catalog::import::PLACEHOLDER;
use crate::diagnostic::{Diagnostic, FileId, Files};
use crate::{compile, model, syntax};

/// S3 gives no new bucket such a name, so nothing is written to a stranger's.
const NO_LOCATION: &str = "s3://YOUR_BUCKET/";

pub struct Input<'a> {
    pub manifest: Manifest,
    pub catalog: Catalog,
    /// Whether `is_incremental()` is known to have been false.
    pub was_full_refresh: bool,
    /// The folder of dbt's project, which has the seeds.
    pub folder: &'a Path,
    pub select: &'a [String],
}

pub struct Output<'a> {
    pub folder: &'a Path,
    /// Those that the folder has already. The new blocks may read theirs.
    pub files: Files,
    pub location: Option<&'a str>,
    pub workgroup: Option<&'a str>,
    pub start: Option<&'a str>,
}

#[derive(Default)]
pub struct Imported {
    /// Each new file's path from the project's folder, and its text.
    pub files: Vec<(String, String)>,
    /// The models' own texts, into which the problems point.
    pub models: Files,
    pub problems: Vec<Diagnostic>,
    pub moved: usize,
    pub staying: usize,
    /// How many warnings `pipec check` has for the project.
    pub warnings: usize,
}

pub enum Failure {
    Selection(String),
    /// The project would have errors that are not the import's to take back.
    Project(Files, Vec<Diagnostic>),
}

pub fn import(input: &Input, output: Output) -> Result<Imported, Failure> {
    let selected = select::selected(&input.manifest, input.select).map_err(Failure::Selection)?;
    let trees = compile::parse(&output.files, &mut Vec::new());
    let existing = model::resolve(&trees, &output.files, &Default::default(), &mut Vec::new());
    let blocks = || trees.iter().flat_map(|tree| &tree.entries);
    let has_settings = blocks().any(|it| it.key.value == "project");
    let has_datagroup = blocks().any(|it| {
        let name = it.value.as_block().and_then(|block| block.name.as_ref());
        it.key.value == "datagroup" && name.is_some_and(|name| name.value == DATAGROUP)
    });

    let mut imported = Imported::default();
    let database = if has_settings {
        existing.settings.database.clone()
    } else {
        main_database(&input.manifest)
    };
    if !has_settings {
        imported.add_settings(&input.manifest, &database, &output);
    }
    if !has_datagroup {
        let about = comment(
            "dbt builds whenever it is run. A table whose inputs are unchanged is skipped.",
        );
        let datagroup =
            format!("{about}datagroup: {DATAGROUP} {{ interval_trigger: \"1 minute\" }}\n");
        imported.files.push(("schedule.pipe".into(), datagroup));
    }
    let mut files = output.files.clone();
    for (path, text) in &imported.files {
        files.add(output.folder.join(path).to_string_lossy(), text);
    }
    copy_data(&output.files, &mut files);

    let mut tables =
        Survey { input, selected: &selected, existing: &existing, database: &database }.tables();
    let destination =
        Destination { files, folder: output.folder, database: &database, start: output.start };
    let Round { files, mut problems, texts, .. } = settle(&mut tables, &destination);
    imported.warnings = problems.len();
    problems.retain(Diagnostic::is_error);
    if !problems.is_empty() {
        return Err(Failure::Project(files, problems));
    }
    let of_project = leftovers::report(&input.manifest, &mut tables);
    for (mut table, text) in tables.into_iter().zip(texts) {
        table.notes.extend(text.notes);
        imported.add_table(&table, &text.text);
    }
    imported.problems.extend(of_project);
    Ok(imported)
}

impl Imported {
    fn add_settings(&mut self, manifest: &Manifest, database: &str, output: &Output) {
        let name = as_name(manifest.metadata.project_name.as_deref().unwrap_or("dbt"));
        let mut text = format!("project: {name} {{\ndatabase: {}\n", quoted(database));
        if output.location.is_none() {
            let problem = Diagnostic::new(PLACEHOLDER, "the project's `location` is a placeholder")
                .help("dbt keeps it in a profile; write the folder for pipec's tables in `project.pipe`");
            text += &remarks(&problem);
            self.problems.push(problem);
        }
        text += &format!("location: {}\n", quoted(output.location.unwrap_or(NO_LOCATION)));
        text.extend(output.workgroup.map(|it| format!("workgroup: {}\n", quoted(it))));
        text += "}\n\n";
        text += &comment("`pipec run --target trial` builds everything beside dbt's tables.");
        text +=
            &format!("target: trial {{ database: {} }}\n", quoted(&format!("{database}_trial")));
        self.files.push(("project.pipe".into(), formatted(&text)));
    }

    fn add_table(&mut self, table: &Table, block: &str) {
        let node = table.node;
        let file = (!node.raw_code.is_empty() && !table.notes.is_empty())
            .then(|| self.models.add(&node.original_file_path, &node.raw_code));
        let problems =
            table.notes.iter().map(|it| it.diagnostic(&table.name, node, file)).collect_vec();
        let remarks = problems.iter().map(remarks).join("");
        self.problems.extend(problems);
        match &table.role {
            Role::Declared => return,
            Role::View(_) => self.moved += 1,
            Role::Seed(rows) => {
                self.files.push((table.data_path(), rows.clone()));
                self.moved += 1;
            }
            Role::Source(_) | Role::Absent => self.staying += usize::from(node.is_table()),
        }
        let attempt =
            table.attempt.as_ref().map(|it| format!("\n{}\n", commented_out(&formatted(it))));
        let text = format!("{remarks}{}{block}", attempt.unwrap_or_default());
        self.files.push((table.path.clone(), formatted(&text)));
    }
}

impl Manifest {
    fn node(&self, id: &str) -> Option<&Node> {
        self.nodes.get(id).or_else(|| self.sources.get(id))
    }
}

impl Node {
    /// Whether dbt builds it.
    fn is_table(&self) -> bool {
        matches!(self.resource_type.as_str(), "model" | "seed" | "snapshot")
    }
}

/// The database of dbt's profile if a model shows it, and otherwise the commonest.
fn main_database(manifest: &Manifest) -> String {
    let tables = manifest.nodes.values().filter(|node| node.is_table());
    let counts = tables.map(|it| (it.setting("schema").is_null(), it.table().database)).counts();
    let best =
        counts.into_iter().map(|((is_default, name), count)| (is_default, count, name)).max();
    best.map_or("default".into(), |(.., name)| name)
}

/// The CSV files that blocks name have to come after every `.pipe` file.
fn copy_data(from: &Files, to: &mut Files) {
    for name in from.data_names() {
        let text = from.data(name).cloned().map(|found| found.map(|id| from.text(id).to_owned()));
        text.into_iter().for_each(|text| to.add_data(name, text));
    }
}

fn formatted(text: &str) -> String {
    syntax::format(FileId(0), text, &mut Vec::new()).unwrap_or_else(|| text.to_owned())
}
