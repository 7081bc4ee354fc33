//! The compiler behind the `pipec` command.
//!
//! This library is internal: the command line and the file formats are the public interface.
//! Data flows one way through the modules, as `docs/architecture.md` describes.

pub mod analysis;
pub mod athena;
pub mod checked;
pub mod cli;
pub mod compile;
pub mod diagnostic;
pub mod emit;
pub mod engine;
pub mod import;
pub mod input;
pub mod lineage;
pub mod lookml;
pub mod lsp;
pub mod model;
pub mod plan;
pub mod reach;
pub mod run;
pub mod site;
pub mod sql;
pub mod state;
pub mod syntax;
pub mod target;
#[cfg(test)]
mod testing;
pub mod time;
pub mod watch;
