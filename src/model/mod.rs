//! What the keys mean: from syntax trees to a project. Binds no query.

pub mod audit;
mod classes;
mod constants;
pub mod csv;
pub mod derived;
mod export;
pub mod fields;
mod functions;
mod jinja;
pub mod keys;
pub mod location;
pub mod names;
mod project;
mod quicksight;
mod read_source;
pub mod reader;
mod resolve;
pub mod schedule;
mod seed;
mod settings;
mod source;
mod storage;
pub mod tables;
mod target;
pub mod template;
#[cfg(test)]
mod tests;
mod unit_test;
mod view;

pub use audit::{AuditRule, DeclaredAudit};
pub use classes::*;
pub use export::{DeclaredExport, ExportFormat};
pub use project::*;
pub use quicksight::{Arn, DeclaredDataSet, Lookback};
pub use read_source::folder_grain;
pub use resolve::{Overrides, resolve};
pub use source::*;
pub use storage::count_writers;
pub use target::Target;
pub use unit_test::{DeclaredFixture, DeclaredUnitTest};
pub use view::*;
