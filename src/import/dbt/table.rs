//! One of dbt's models, seeds, snapshots or sources, and the block that it is to become.

use std::collections::VecDeque;

use super::artifacts::{BuiltTable, Node};
use super::keys::Key;
use super::note::Note;
use super::text::Refused;

#[derive(Clone)]
pub struct Table<'a> {
    pub node: &'a Node,
    pub built: Option<&'a BuiltTable>,
    /// The name of its block.
    pub name: String,
    /// The path of its file, from the project's folder.
    pub path: String,
    /// The tables that it reads, by their indexes.
    pub inputs: Vec<usize>,
    /// Each with the name of the block that it looks values up in.
    pub tests: Vec<(&'a Node, Option<String>)>,
    pub role: Role,
    /// What was written for it before it had to stay in dbt.
    pub attempt: Option<String>,
    pub refused: Refused,
    pub notes: Vec<Note>,
}

#[derive(Clone)]
pub enum Role {
    View(View),
    /// With the text of its file.
    Seed(String),
    Source(Option<Tracking>),
    /// A file of the project has its block already.
    Declared,
    /// It can be no block at all.
    Absent,
}

#[derive(Clone, Default)]
pub struct View {
    pub sql: String,
    /// What dbt's incremental runs added to it.
    pub filters: Vec<String>,
    /// The first is being tried.
    pub keys: VecDeque<Key>,
    pub trial: Trial,
    /// Why the likeliest key did not hold.
    pub key_failure: Option<(String, String)>,
}

/// What has been learned about the key that is being tried.
#[derive(Clone, Default)]
pub struct Trial {
    pub start: Option<String>,
    pub follow: Follow,
    /// The column that the table gains for its key.
    pub gained_column: Option<String>,
}

/// The inputs that no bound in time ties to the key.
#[derive(Clone, Default, PartialEq)]
pub enum Follow {
    #[default]
    Unknown,
    /// `stale-history` is allowed for one round, so that the compiler shows them.
    Asked,
    Known(Vec<String>),
}

/// The time by which views follow a source.
#[derive(Clone)]
pub struct Tracking {
    pub column: String,
    pub late: String,
    /// The view that needs it.
    pub reader: String,
}

impl Table<'_> {
    /// The table is left to dbt, and is a source if dbt has built it.
    pub fn stay(&mut self, why: Note) {
        self.notes = vec![why];
        self.refused.clear();
        self.become_source();
    }

    pub fn become_source(&mut self) {
        self.role = if self.built.is_some() { Role::Source(None) } else { Role::Absent };
    }

    pub fn data_path(&self) -> String {
        format!("{}.csv", self.path.trim_end_matches(".pipe"))
    }
}

impl View {
    /// Gives up the key that is being tried.
    pub fn next_key(&mut self) {
        self.keys.pop_front();
        self.trial = Trial::default();
    }

    pub fn note_key_failure(&mut self, why: impl Into<String>, help: impl Into<String>) {
        self.key_failure.get_or_insert((why.into(), help.into()));
    }
}
