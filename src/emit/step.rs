//! Spells a step as SQL.

use itertools::Itertools;

use super::quote::{hive, trino};
use super::statement::within_limit;
use super::{Purpose, Statement, ddl, export, write};
use crate::checked::{Checked, Input};
use crate::diagnostic::{Diagnostic, MappedText};
use crate::model::Name;
use crate::plan::steps::Step;

/// Most steps take one statement. Fails if Athena could not read one.
pub fn spell(project: &Checked, step: &Step) -> Result<Vec<Statement>, Diagnostic> {
    let owner = owner(project, step);
    let one_line = |text: String| vec![MappedText::generated(text, owner.span)];
    let drop_table = |table| vec![ddl::drop_table(table, owner.span)];
    let texts = match step {
        Step::CreateDatabase { name, .. } => {
            one_line(format!("CREATE DATABASE IF NOT EXISTS {}", hive::name(name)))
        }
        Step::DefineSource(source) => ddl::define_source(project, *source),
        Step::RegisterFolders(source) => {
            vec![ddl::repair_table(&project[*source].declared.table, owner.span)]
        }
        Step::AddFolders(source, folders) => {
            vec![ddl::add_folders(&project[*source].declared, folders)]
        }
        Step::DropSource(source) => drop_table(&project[*source].declared.table),
        Step::DefineView(view) => vec![ddl::define_view(project, *view)],
        Step::DropView(view) => {
            one_line(format!("DROP VIEW IF EXISTS {}", trino::table(&project[*view].table)))
        }
        Step::DropTable(_, table) | Step::DropExportTable(_, table) => drop_table(table),
        Step::Table(view, step) => vec![write::spell(project, *view, step)],
        Step::PointPartitions(..) | Step::PointAtFolder(..) => {
            let parts = step.clone().in_sql(project);
            return parts.iter().map(|part| spell(project, part)).flatten_ok().collect();
        }
        Step::Export { export, periods, to } => {
            vec![export::write(project, &project[*export], periods, to)]
        }
    };
    let statement =
        |sql| within_limit(Statement { sql, purpose: Purpose::Step(step.clone()) }, owner);
    texts.into_iter().map(statement).collect()
}

/// The name of the block that a step is for.
fn owner<'a>(project: &'a Checked, step: &Step) -> &'a Name {
    match *step {
        Step::CreateDatabase { needed_by: Input::Source(source), .. }
        | Step::DefineSource(source)
        | Step::RegisterFolders(source)
        | Step::AddFolders(source, _)
        | Step::DropSource(source) => &project[source].declared.name,
        Step::CreateDatabase { needed_by: Input::View(view), .. }
        | Step::DefineView(view)
        | Step::DropView(view)
        | Step::DropTable(view, _)
        | Step::PointPartitions(view, _)
        | Step::PointAtFolder(view, _)
        | Step::Table(view, _) => &project[view].name,
        Step::Export { export, .. } | Step::DropExportTable(export, _) => {
            &project[export].declared.name
        }
    }
}
