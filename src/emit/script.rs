//! The files of a build: statements under a header, each ended by `;`.

use std::cell::Cell;
use std::iter;

use super::{SIGNATURE, header, long_script, quote, spell};
use crate::checked::Checked;
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::model::LIMIT_EXCEEDED;
use crate::model::StorageKind;
use crate::plan::steps::{self, MergeSource, Protocol, Step, TableStep};
use crate::plan::{RunKind, ViewPlan};

/// It sorts first, and its hyphen keeps it apart from the name of any source or view.
const DATABASES: &str = "00-databases";

/// Each batch repeats the query.
const MAX_BYTES: usize = 64 << 20;

#[derive(Debug, Clone)]
pub struct Script {
    /// Within the build folder: `ddl/orders.sql`.
    pub path: String,
    pub text: String,
}

/// The scripts that make the project's databases, tables and views, in running order.
pub fn ddl_scripts(project: &Checked) -> Result<Vec<Script>, Diagnostic> {
    let mut objects =
        vec![(DATABASES, "the databases".to_owned(), steps::create_databases(project))];
    for source in project.source_ids() {
        let name = project[source].declared.name.as_str();
        objects.push((name, format!("the source {name}"), steps::create_source(project, source)));
    }
    for view in project.view_ids().filter(|&view| !project[view].is_deferred) {
        let name = project[view].name.as_str();
        let what = if project[view].stored().is_some() { "the empty table of" } else { "the view" };
        objects.push((
            name,
            format!("{what} {name}"),
            [steps::create_view(project, view)]
                .into_iter()
                .chain(steps::update_view(project, view))
                .collect(),
        ));
    }
    objects.retain(|(.., steps)| !steps.is_empty());
    let scripts = objects.into_iter().map(|(name, what, steps)| {
        let header = [format!("{SIGNATURE}: {what}. It is safe to repeat.")];
        let text = comments(&header) + &statements(project, &steps, None)?;
        Ok(Script { path: format!("ddl/{name}.sql"), text })
    });
    scripts.collect()
}

/// The script that carries out one view's plan. It may be long, so it is made a batch at a time.
pub struct WriteScript<'a> {
    project: &'a Checked,
    plan: &'a ViewPlan,
    protocol: Protocol<'a>,
    /// In the parts that have been made so far.
    statements: Cell<usize>,
}

impl<'a> WriteScript<'a> {
    pub fn new(project: &'a Checked, plan: &'a ViewPlan, run_id: &'a str) -> Self {
        let protocol = Protocol::new(project, plan, run_id);
        WriteScript { project, plan, protocol, statements: Cell::new(0) }
    }

    /// That of a plan's script, within the build folder.
    pub fn path(project: &Checked, plan: &ViewPlan) -> String {
        [script_folder(plan), "/", &project[plan.view].name, ".sql"].concat()
    }

    /// Its text, in order.
    pub fn parts(&self) -> impl Iterator<Item = Result<String, Diagnostic>> {
        let WriteScript { project, plan, protocol, .. } = self;
        let batches = (protocol.scripted_batches().enumerate())
            .map(|(index, steps)| (steps, header::batch_note(&project[plan.view], plan, index)));
        let parts = iter::once((protocol.scripted_start(), None))
            .chain(batches)
            .chain(iter::once_with(|| (protocol.scripted_end(), None)));
        let mut bytes = 0;
        let parts = parts.map(move |(steps, heading)| {
            let text = statements(project, &steps, heading)?;
            self.statements.update(|count| count + steps.len());
            bytes += text.len();
            if bytes > MAX_BYTES { Err(self.too_long()) } else { Ok(text) }
        });
        iter::once(Ok(comments(&header::lines(project, plan)))).chain(parts)
    }

    /// Once all its parts have been made.
    pub fn warning(&self) -> Option<Diagnostic> {
        long_script(self.project, self.plan, self.statements.get())
    }

    fn too_long(&self) -> Diagnostic {
        let message = format!("this script would be longer than {} MiB", MAX_BYTES >> 20);
        let label = format!("its query is repeated for {} batches", self.plan.batches.len());
        Diagnostic::new(LIMIT_EXCEEDED, message)
            .at(self.project[self.plan.view].name.span, label)
            .help("give the view a later `start`, or let `pipec run` build it")
    }
}

pub(super) fn script_folder(plan: &ViewPlan) -> &'static str {
    if plan.kind == RunKind::FirstBuild { "initial" } else { "incremental" }
}

fn comments(lines: &[String]) -> String {
    lines.iter().map(|line| quote::comment(line) + "\n").collect()
}

/// Comments go before statements only: Athena takes one after a `;` for a second statement.
fn statements(
    project: &Checked,
    steps: &[Step],
    mut heading: Option<String>,
) -> Result<String, Diagnostic> {
    let mut text = String::new();
    for (index, step) in steps.iter().enumerate() {
        for (part, statement) in spell(project, step)?.iter().enumerate() {
            let comment =
                heading.take().or_else(|| comment(project, step, part, steps[..index].last()));
            text.push('\n');
            text.extend(comment.map(|it| quote::comment(&it) + "\n"));
            text.push_str(statement.text());
            let last_line = statement.text().rsplit('\n').next().unwrap_or_default();
            text.push_str(if last_line.contains("--") { "\n;\n" } else { ";\n" });
        }
    }
    Ok(text)
}

/// What a script says before statement number `part` of a step. One comment may speak for two steps.
fn comment(project: &Checked, step: &Step, part: usize, previous: Option<&Step>) -> Option<String> {
    let (stored, step) = match *step {
        Step::DefineSource(_) if part == 1 => {
            return Some("Bring a table that was there already up to date.".into());
        }
        Step::RegisterFolders(source) => {
            return Some(format!(
                "Register the new folders of {}.",
                project[source].declared.name.value
            ));
        }
        Step::Export { export, .. } => {
            return Some(format!(
                "Export the new rows as {}.",
                project[export].declared.name.value
            ));
        }
        Step::DropExportTable(..) => return Some("The files stay.".into()),
        Step::Table(view, ref step) => (project[view].stored()?, step),
        _ => return None,
    };
    let previous =
        if let Some(Step::Table(_, previous)) = previous { Some(previous) } else { None };
    let text = match (previous, step) {
        (Some(TableStep::RegisterStaged(_) | TableStep::DropPartitions(_)), _) => return None,
        (Some(TableStep::Create(_)), TableStep::RegisterStaged(_)) => {
            "Find the new files' partitions."
        }
        (_, TableStep::CheckHistory(_)) => {
            "Stop if the old table is empty, or has rows of no period."
        }
        (_, TableStep::RegisterStaged(_) | TableStep::RequireEmpty(_)) => {
            "Stop if an earlier run with the same id wrote here."
        }
        (_, TableStep::CheckValues { partition, .. }) => {
            let name = &stored.storage.partitions[*partition].column.value;
            &format!("Stop if a row has no {name} partition to go to.")
        }
        (_, TableStep::Audit { audit, .. }) => {
            let audit = &stored.audits[*audit];
            let action = if audit.is_warning { "Say" } else { "Stop" };
            &format!("{action} if the audit {} returns a row.", audit.title())
        }
        (_, TableStep::SwapTable { .. }) => "Point the table at the new files.",
        (_, TableStep::DropPartitions(_)) => {
            "Replace whatever an earlier build left in these periods."
        }
        (_, TableStep::AddPartitions { .. }) => {
            "Point each partition at its new folder, even if no row came out for it."
        }
        (_, TableStep::Merge { from: MergeSource::Staging(_), .. }) => {
            "Replace the old rows in one step."
        }
        (_, TableStep::DropStaging(_)) if stored.storage.kind == StorageKind::Hive => {
            "Drop the staging table, whose files are now live."
        }
        (_, TableStep::Compact(..)) => "Rewrite the files that are small, or hold deleted rows.",
        (_, TableStep::UpdateProperties) => "Bring a table that was there already up to date.",
        (_, TableStep::CheckZone(clock, _)) => {
            &format!("Stop if Athena has other rules for {clock} than the filters rest on.")
        }
        _ => return None,
    };
    Some(text.into())
}
