//! The named blocks of a file, as a tree.

use super::place::{children, written_name};
use crate::diagnostic::Span;
use crate::syntax::Entry;

#[derive(Debug)]
pub struct Heading {
    pub name: String,
    /// Such as `view` or `measure`.
    pub key: String,
    pub kind: ItemKind,
    pub name_span: Span,
    pub span: Span,
    pub children: Vec<Heading>,
}

/// Decides the icon of a heading or a completion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ItemKind {
    Table,
    Column,
    Field,
    Constant,
    /// Any other block.
    Block,
    Function,
    Key,
    Word,
}

impl ItemKind {
    pub fn of_block(key: &str) -> ItemKind {
        match key {
            "source" | "seed" | "view" | "aggregate_table" | "join" => ItemKind::Table,
            "column" | "derived_column" | "partition" | "parameter" => ItemKind::Column,
            "dimension" | "dimension_group" | "measure" => ItemKind::Field,
            "constant" => ItemKind::Constant,
            "function" => ItemKind::Function,
            _ => ItemKind::Block,
        }
    }
}

/// What stands in a block without a name counts as its parent's.
pub fn headings(entries: &[Entry]) -> Vec<Heading> {
    let of_entry = |entry: &Entry| {
        let children = headings(children(entry));
        let Some(name) = written_name(entry).filter(|it| !it.trim().is_empty()) else {
            return children;
        };
        vec![Heading {
            name: name.value.clone(),
            key: entry.key.value.clone(),
            kind: ItemKind::of_block(&entry.key),
            name_span: name.span,
            span: entry.span(),
            children,
        }]
    };
    entries.iter().flat_map(of_entry).collect()
}
