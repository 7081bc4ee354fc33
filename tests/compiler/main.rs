//! Tests that need only Rust. Most drive the real binary, through [`support::Project`].

#![allow(clippy::unwrap_used)]

mod aws_setup;
mod build_folder;
mod commands;
mod consumers;
mod diagnostics;
mod editors;
mod emit;
mod fields;
mod fmt;
mod fuzz_replay;
mod iceberg;
mod import;
mod limits;
mod lineage;
mod lsp;
mod manual;
mod plan;
mod policy;
mod reach;
mod reference;
mod site;
mod site_data;
mod sources;
mod sql_corpus;
mod support;
mod teams;
mod testing;
