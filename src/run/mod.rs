//! Operating a project on an engine: `run`, `test`, `status`, `verify`, `gc` and `doctor`.
//!
//! `state` decides what a view owes, and `plan` which steps write it. `job` carries those out and
//! saves the `record` between them, through a `session` that checks the `lock` before each write.

mod compare;
pub mod doctor;
pub mod gc;
pub mod health;
mod job;
mod lock;
mod places;
mod receipt;
mod record;
mod report;
mod scheduler;
mod session;
pub mod status;
pub mod testing;
#[cfg(test)]
mod tests;
pub mod verify;

pub use compare::{changed_views, unrecorded_views};
pub use job::{check_scan, run};
pub use places::Places;
pub use report::{Cost, Observer, Outcome, Report};
pub use session::Runner;
