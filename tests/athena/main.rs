//! Tests that run on a real engine, behind Athena's API. Each is ignored, since it needs the rig:
//!
//! ```sh
//! tests/athena-rig/athena-rig exec -- cargo test --test athena -- --ignored
//! ```

#![allow(clippy::unwrap_used)]

mod differential;
mod examples;
mod explores;
mod exports;
mod harness;
mod import;
mod keyed;
#[cfg(feature = "aws")]
mod operate;
mod quicksight;
mod reach;
mod recovery;
#[cfg(feature = "aws")]
mod site;
mod sources;
mod spans;
#[path = "../compiler/support.rs"]
mod support;
#[cfg(feature = "aws")]
mod unit_tests;
mod visits;
mod writing;
