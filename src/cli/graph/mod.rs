//! `pipec graph`.

mod columns;
mod tables;

use super::project::ProjectArgs;
use super::select::SelectArgs;
use super::{Error, Result, console};
use crate::lineage::{Block, Lineage};

const EXAMPLES: &str = "\
Examples:
  pipec graph
  pipec graph shop --select +monthly_sales > shop.mmd
  pipec graph shop --column daily_sales.revenue";

/// Print the sources and views as a Mermaid chart, with the reach on each edge
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    project: ProjectArgs,

    #[command(flatten)]
    select: SelectArgs,

    /// Instead, where this column comes from and what uses it
    #[arg(long, value_name = "VIEW.COLUMN", conflicts_with_all = ["select", "exclude", "changed"])]
    column: Option<String>,
}

pub fn run(args: &Args) -> Result {
    let loaded = args.project.load()?;
    let project = &loaded.checked;
    if let Some(name) = &args.column {
        let lineage = Lineage::of(project);
        let column = columns::find(&lineage, name).map_err(Error::Usage)?;
        return console::print_with(|out| columns::write_chart(out, &lineage, column));
    }
    let selection = args.select.selection(&loaded)?;
    console::print_with(|out| tables::write_chart(out, project, &selection))
}

/// The prefix keeps a name such as `end` from being read as one of Mermaid's words.
fn id(block: Block) -> String {
    format!("{}_{}", block.kind(), block.name().value)
}
