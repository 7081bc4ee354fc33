//! The command line. Each command is a module with its `Args` and a `run`.

mod build;
mod build_folder;
mod check;
mod completions;
pub mod console;
mod docs;
mod error;
mod explain;
mod fmt;
mod graph;
mod import;
mod init;
mod lsp;
mod operate;
pub mod options;
pub mod plan;
mod policy;
pub mod project;
pub mod select;
pub mod sources;

use std::num::NonZero;
use std::process::ExitCode;
use std::{panic, thread};

use clap::{Parser, Subcommand};

pub use error::{Error, Result};

use crate::compile::STACK_BYTES;

/// More threads than this gain little, and each reserves a large stack.
const MAX_WORKERS: usize = 8;

const EXAMPLES: &str = "\
Examples:
  pipec init shop                  Start a project
  pipec check shop                 Report its problems
  pipec test shop                  Run its unit tests
  pipec plan shop                  See what a run would read and rewrite
  pipec build shop                 Write its SQL to shop/build/
  pipec explain stale-history      Read about a problem

Exit status: 0 done, 1 the project or the run is at fault, 2 a wrong call.";

#[derive(Debug, Parser)]
#[command(name = "pipec", version, about, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    Init(init::Args),
    Import(import::Args),
    Check(check::Args),
    Build(build::Args),
    Plan(plan::Args),
    Graph(graph::Args),
    Docs(docs::Args),
    Fmt(fmt::Args),
    #[command(flatten)]
    Operate(operate::Command),
    Policy(policy::Args),
    Lsp(lsp::Args),
    Explain(explain::Args),
    Completions(completions::Args),
}

impl Command {
    fn run(self) -> Result {
        match self {
            Self::Init(args) => init::run(&args),
            Self::Import(args) => import::run(&args),
            Self::Check(args) => check::run(&args),
            Self::Build(args) => build::run(&args),
            Self::Plan(args) => plan::run(&args),
            Self::Graph(args) => graph::run(&args),
            Self::Docs(args) => docs::run(&args),
            Self::Fmt(args) => fmt::run(&args),
            Self::Operate(command) => command.run(),
            Self::Policy(args) => policy::run(&args),
            Self::Lsp(_) => lsp::run(),
            Self::Explain(args) => explain::run(&args),
            Self::Completions(args) => completions::run(&args),
        }
    }
}

pub fn main() -> ExitCode {
    let result = match Cli::try_parse() {
        Ok(Cli { command }) => on_large_stacks(|| command.run()),
        Err(wrong_call) if wrong_call.use_stderr() => wrong_call.exit(),
        Err(help) => help.print().map_err(Error::stdout),
    };
    result.map_or_else(|error| error.report(), |()| ExitCode::SUCCESS)
}

/// The compiler recurses as deeply as its input nests, which a default stack would not bear.
fn on_large_stacks(work: impl FnOnce() -> Result + Send + 'static) -> Result {
    let workers = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).stack_size(STACK_BYTES);
    pool.build_global().map_err(no_thread)?;
    let thread = thread::Builder::new().stack_size(STACK_BYTES).spawn(work).map_err(no_thread)?;
    thread.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}

fn no_thread(cause: impl std::error::Error) -> Error {
    Error::Failed(format!("cannot start a thread: {cause}"))
}

#[cfg(not(feature = "aws"))]
fn without_aws(cause: &str) -> Error {
    Error::Usage(format!("{cause}; install it again without `--no-default-features`"))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_flags_are_consistent() {
        super::Cli::command().debug_assert();
    }
}
