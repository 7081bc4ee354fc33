//! The trial project, in a database and a folder that exist only while `doctor` runs.

use itertools::Itertools;

use super::shapes::{self, Shape};
use crate::athena::SCRATCH_DATABASE_PREFIX;
use crate::checked::{Checked, ViewId};
use crate::compile::compile;
use crate::diagnostic::catalog::run as codes;
use crate::diagnostic::{Diagnostic, Files};
use crate::engine::{Error, Result};
use crate::model::Staging;
use crate::model::location::database_folder;
use crate::run::Places;

const SOURCES: &str = include_str!("sources.pipe");

pub struct Scratch {
    pub database: String,
    /// It lies in the project's own folder, so the rights that are tried there are the real ones.
    /// No view's name has a hyphen.
    pub folder: String,
    /// Each is the view `view_<index>`.
    pub shapes: Vec<Shape>,
    pub project: Checked,
    /// The same with a column of another type, for which a full refresh replaces each table.
    pub retyped: Checked,
}

impl Scratch {
    pub fn new(real: &Checked, id: &str) -> Result<Scratch> {
        Places::of(real)?;
        let settings = &real.settings;
        let database = format!("{SCRATCH_DATABASE_PREFIX}{id}");
        let folder = format!("{}pipec-doctor-{id}/", database_folder(settings, &settings.database));
        let shapes = shapes::of(real);

        let staging = if settings.staging == Staging::Insert { "insert" } else { "ctas" };
        let workgroup = settings.workgroup.iter().map(|it| format!("workgroup: \"{it}\"")).join("");
        let project = format!(
            r#"project: doctor {{ database: {database}  location: "@{{folder}}"  staging: {staging}  {workgroup} }}"#
        );
        let views = shapes.iter().enumerate().map(|(index, shape)| blocks(index, shape));
        let mut files = Files::default();
        files.add("doctor", [project, SOURCES.into()].into_iter().chain(views).join("\n"));
        let [project, retyped] = ["bigint", "double"].map(|ty| {
            let set = [("folder", folder.as_str()), ("n_type", ty)];
            let compiled = compile(&files, &set.map(|(name, value)| (name.into(), value.into())));
            match compiled.problems.into_iter().find(Diagnostic::is_error) {
                None => Ok(compiled.checked),
                Some(Diagnostic { message, .. }) => Err(Error::new(
                    codes::AWS_SETUP,
                    format!("cannot make a trial project like this one: {message}"),
                )),
            }
        });
        Ok(Scratch { database, folder, shapes, project: project?, retyped: retyped? })
    }

    /// That of the shape at this index, in both projects.
    pub fn view(&self, index: usize) -> ViewId {
        let mut views = self.project.view_ids();
        views
            .find(|&it| self.project[it].name.value == view_name(index))
            .expect("each shape has one")
    }
}

pub fn view_name(index: usize) -> String {
    format!("view_{index}")
}

fn blocks(index: usize, shape: &Shape) -> String {
    let name = view_name(index);
    let audit = "audit: positive { sql: SELECT n FROM ${TABLE} WHERE n < 0 ;; }";
    let audit = if shape.has_audit { audit } else { "" };
    let export = shape.export.iter().map(|keys| {
        format!(r#"export: export_{index} {{ from: {name}  location: "@{{folder}}"  {keys} }}"#)
    });
    format!(
        "view: {name} {{ {audit}  derived_table: {{ {} }} }}\n{}",
        shape.table,
        { export }.join("")
    )
}
