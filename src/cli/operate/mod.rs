//! The commands that work on Athena. Their flags are always there, and their work needs the SDK.

pub mod args;
#[cfg(feature = "aws")]
mod doctor;
#[cfg(feature = "aws")]
mod gc;
#[cfg(feature = "aws")]
mod junit;
#[cfg(feature = "aws")]
mod reporter;
#[cfg(feature = "aws")]
mod run;
#[cfg(feature = "aws")]
pub(super) mod shared;
#[cfg(feature = "aws")]
mod spice;
#[cfg(feature = "aws")]
mod status;
#[cfg(feature = "aws")]
mod test;
#[cfg(feature = "aws")]
mod verify;

#[cfg(feature = "aws")]
pub use shared::ask_record;

use super::Result;

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    Run(args::Run),
    Test(args::Test),
    Status(args::Status),
    Verify(args::Verify),
    Gc(args::Gc),
    Doctor(args::Doctor),
}

impl Command {
    #[cfg(feature = "aws")]
    pub fn run(self) -> Result {
        match self {
            Self::Run(args) => run::run(&args),
            Self::Test(args) => test::run(&args),
            Self::Status(args) => status::run(&args),
            Self::Verify(args) => verify::run(&args),
            Self::Gc(args) => gc::run(&args),
            Self::Doctor(args) => doctor::run(&args),
        }
    }

    #[cfg(not(feature = "aws"))]
    pub fn run(self) -> Result {
        Err(left_out("`run`, `test`, `status`, `verify`, `gc` and `doctor` were"))
    }
}

#[cfg(not(feature = "aws"))]
pub fn ask_record<T>(
    _: &super::project::Loaded,
    _: &crate::checked::Checked,
    _: fn(&dyn crate::engine::ObjectStore, &crate::checked::Checked) -> crate::engine::Result<T>,
) -> Result<T> {
    Err(left_out("`--changed` was"))
}

#[cfg(not(feature = "aws"))]
fn left_out(what: &str) -> super::Error {
    super::without_aws(&format!("{what} left out of this build of pipec"))
}
