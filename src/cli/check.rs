//! `pipec check`.

use std::io;

use super::Result;
use super::console::{self, count};
use super::project::{ProjectArgs, failure};
use crate::checked::Checked;
use crate::diagnostic::{self, Diagnostic, Files, Format};

const EXAMPLES: &str = "\
Examples:
  pipec check
  pipec check shop --deny-warnings
  pipec check shop --catalog
  pipec check shop --set database=dev --message-format json";

/// Report every problem in a project
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,

    /// Drawings, one line a problem, or one JSON object a line
    #[arg(long, value_enum, value_name = "FORMAT", default_value = "human")]
    message_format: MessageFormat,

    /// Fail on warnings too
    #[arg(long)]
    deny_warnings: bool,

    /// Also compare each source with its table in Athena's catalog; runs no query
    #[arg(long)]
    catalog: bool,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum MessageFormat {
    Human,
    Short,
    Json,
}

pub fn run(args: &Args) -> Result {
    let format = match args.message_format {
        MessageFormat::Human => Format::Human { color: console::has_color(&io::stdout()) },
        MessageFormat::Short => Format::Short,
        MessageFormat::Json => Format::Json,
    };
    let show = |files: &Files, problems: &[Diagnostic]| {
        console::print_with(|out| diagnostic::render(out, files, problems, format))
    };
    let mut warnings = 0;
    let loaded = args.project.load_with(|files, problems| {
        show(files, problems)?;
        warnings = problems.len();
        if args.deny_warnings && !problems.is_empty() { Err(failure(problems)) } else { Ok(()) }
    })?;
    if args.catalog {
        let mut problems = compare_with_catalog(&loaded.checked)?;
        diagnostic::arrange(&mut problems);
        show(&loaded.files, &problems)?;
        if !problems.is_empty() {
            return Err(failure(&problems));
        }
    }
    let sources = count(loaded.checked.sources.len(), "source");
    let views = count(loaded.checked.views.len(), "view");
    let verdict = if warnings == 0 { "no problems".into() } else { count(warnings, "warning") };
    console::note(format_args!("Checked {sources} and {views}: {verdict}"));
    loaded.leak();
    Ok(())
}

#[cfg(feature = "aws")]
fn compare_with_catalog(project: &Checked) -> Result<Vec<Diagnostic>> {
    // No query runs, so there are no results to place.
    let compared = crate::engine::aws::Aws::connect(&project.settings, String::new())
        .and_then(|aws| crate::import::catalog::compare(project, aws.engine().catalog));
    let comparison = match compared {
        Ok(comparison) => comparison,
        Err(error) => return Ok(vec![error.diagnostic()]),
    };
    for table in &comparison.unmade {
        console::note(format_args!("`{table}` does not exist yet; `pipec run` makes it"));
    }
    Ok(comparison.problems)
}

#[cfg(not(feature = "aws"))]
fn compare_with_catalog(_: &Checked) -> Result<Vec<Diagnostic>> {
    Err(super::import::without_aws("check --catalog"))
}
