//! The table of keys: which keys each block takes, and what their values look like.
//!
//! It drives validation, completion, hover and the reference in `docs/language.md`.

mod check;
pub mod consumers;
pub mod explore;
pub mod fields;
pub mod project;
pub mod source;
pub mod testing;
pub mod view;

pub(super) use check::{check_block, check_tree};

/// One kind of block, such as `source` or `derived_table`.
#[derive(Debug)]
pub struct BlockKind {
    pub name: &'static str,
    /// In groups, so that kinds can share some.
    pub keys: &'static [&'static [KeySpec]],
}

#[derive(Debug, Clone, Copy)]
pub struct KeySpec {
    pub name: &'static str,
    pub shape: Shape,
    /// One line of Markdown. For a refused key, what to do instead.
    pub documentation: &'static str,
    pub status: KeyStatus,
    /// Whether a block may have it more than once.
    pub repeats: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Shape {
    /// A word or a string.
    Text,
    /// `yes` or `no`.
    Flag,
    Integer,
    /// `"3 days"`.
    Duration,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// `[a, "b"]`.
    List,
    /// A list of these words.
    Choices(&'static [&'static str]),
    /// `[key: "value"]`.
    Pairs,
    /// `[key: "value"]`, or one such pair as a block.
    PairsOr(&'static BlockKind),
    /// Raw text up to `;;`.
    Sql,
    /// `{ … }`.
    Block(&'static BlockKind),
    /// `name { … }`.
    Named(&'static BlockKind),
    /// Not looked at.
    Any,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum KeyStatus {
    Works,
    /// It only affects how Looker presents things, and is accepted silently.
    Ignored,
    /// It means something on other warehouses, and gets a warning.
    NoEffect,
    /// It would change results and is not implemented, so it is an error.
    Refused,
}

impl BlockKind {
    pub fn all_keys(&self) -> impl Iterator<Item = &'static KeySpec> + use<> {
        self.keys.iter().copied().flatten()
    }

    pub fn key(&self, name: &str) -> Option<&'static KeySpec> {
        self.all_keys().find(|key| key.name == name)
    }
}

impl KeySpec {
    pub const fn new(name: &'static str, shape: Shape, documentation: &'static str) -> KeySpec {
        let repeats = matches!(shape, Shape::Named(_));
        KeySpec { name, shape, documentation, status: KeyStatus::Works, repeats }
    }

    pub const fn ignored(name: &'static str) -> KeySpec {
        KeySpec::inert(name, KeyStatus::Ignored, "Accepted for LookML's sake, and ignored.")
    }

    pub const fn no_effect(name: &'static str) -> KeySpec {
        KeySpec::inert(name, KeyStatus::NoEffect, "Has no effect on Athena.")
    }

    pub const fn refused(name: &'static str, instead: &'static str) -> KeySpec {
        KeySpec::inert(name, KeyStatus::Refused, instead)
    }

    /// A key with a named block repeats unless it is [`KeySpec::single`]; any other only if it says so.
    #[must_use]
    pub const fn repeated(self) -> KeySpec {
        KeySpec { repeats: true, ..self }
    }

    #[must_use]
    pub const fn single(self) -> KeySpec {
        KeySpec { repeats: false, ..self }
    }

    /// The documentation as a diagnostic words it: in lower case, with no full stop.
    pub fn help(&self) -> String {
        let text = self.documentation.trim_end_matches('.');
        let (first, _) = text.split_once([' ', '\'']).unwrap_or((text, ""));
        match first {
            "Athena" | "Hive" | "Iceberg" | "Looker" | "SQL" => text.to_owned(),
            _ => first.to_lowercase() + &text[first.len()..],
        }
    }

    const fn inert(name: &'static str, status: KeyStatus, documentation: &'static str) -> KeySpec {
        KeySpec { name, shape: Shape::Any, documentation, status, repeats: true }
    }
}

impl Shape {
    /// The kind of block that the value is.
    pub fn kind(self) -> Option<&'static BlockKind> {
        match self {
            Shape::Block(kind) | Shape::Named(kind) | Shape::PairsOr(kind) => Some(kind),
            _ => None,
        }
    }

    /// The words that the value is chosen from.
    pub fn choices(self) -> &'static [&'static str] {
        match self {
            Shape::Choice(words) | Shape::Choices(words) => words,
            Shape::Flag => &["yes", "no"],
            _ => &[],
        }
    }

    /// How a value is written, for messages and the reference.
    pub fn description(self) -> &'static str {
        match self {
            Shape::Text => "a word or a string",
            Shape::Flag => "`yes` or `no`",
            Shape::Integer => "a whole number",
            Shape::Duration => "a duration",
            Shape::Choice(_) => "one word",
            Shape::List | Shape::Choices(_) => "`[a, b]`",
            Shape::Pairs | Shape::PairsOr(_) => "`[key: \"value\"]`",
            Shape::Sql => "SQL, then `;;`",
            Shape::Block(_) => "`{ … }`",
            Shape::Named(_) => "`name { … }`",
            Shape::Any => "anything",
        }
    }
}

pub const DESCRIPTION: KeySpec =
    KeySpec::new("description", Shape::Text, "Becomes the comment in Athena's catalog.");
