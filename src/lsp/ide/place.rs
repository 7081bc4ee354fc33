//! An entry among the blocks around it, and what its value refers to.

use crate::diagnostic::{Span, Spanned};
use crate::model::keys::project::FILE;
use crate::model::keys::{BlockKind, KeySpec, Shape};
use crate::syntax::{Entry, File, Value};

#[derive(Clone)]
pub struct EntryPlace<'a> {
    pub entry: &'a Entry,
    /// The entries of the block that it stands in, itself among them.
    pub siblings: &'a [Entry],
    /// That block's kind.
    pub kind: &'static BlockKind,
    /// Outermost first.
    pub ancestors: Vec<&'a Entry>,
}

/// Each is a namespace.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Table,
    Explore,
    Datagroup,
    Constant,
    Function,
}

/// What the words of a value, or the name of a block, stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ValueRole {
    Block(Space),
    /// A view, by the name that it has in the explore.
    Join,
    Field,
    /// Of the table that the place belongs to.
    Column,
    ColumnOrField,
    /// A diagnostic's.
    Code,
    Query,
    /// Over one row of the table that the place belongs to.
    Expression,
    Other,
}

/// Each entry of a known kind of block, before those inside it.
pub fn places(file: &File) -> Vec<EntryPlace<'_>> {
    let mut places = Vec::new();
    gather(&file.entries, &FILE, &[], &|_| true, &mut places);
    places
}

/// The innermost entry that touches `offset`.
pub fn place_at(file: &File, offset: usize) -> Option<EntryPlace<'_>> {
    let mut places = Vec::new();
    gather(&file.entries, &FILE, &[], &|entry| touches(entry.span(), offset), &mut places);
    places.pop()
}

fn gather<'a>(
    siblings: &'a [Entry],
    kind: &'static BlockKind,
    ancestors: &[&'a Entry],
    is_wanted: &dyn Fn(&Entry) -> bool,
    places: &mut Vec<EntryPlace<'a>>,
) {
    for entry in siblings.iter().filter(|entry| is_wanted(entry)) {
        places.push(EntryPlace { entry, siblings, kind, ancestors: ancestors.to_vec() });
        if let Some(inner) = kind.key(&entry.key).and_then(|key| key.shape.kind()) {
            gather(children(entry), inner, &[ancestors, &[entry]].concat(), is_wanted, places);
        }
    }
}

/// A cursor at either end of a word is on it.
pub fn touches(span: Span, offset: usize) -> bool {
    (span.start as usize..=span.end as usize).contains(&offset)
}

impl Space {
    /// Where a block with this key is declared.
    pub fn of(key: &str) -> Option<Space> {
        match key {
            "source" | "seed" | "view" | "aggregate_table" => Some(Space::Table),
            "explore" => Some(Space::Explore),
            "datagroup" => Some(Space::Datagroup),
            "constant" => Some(Space::Constant),
            "function" => Some(Space::Function),
            _ => None,
        }
    }
}

impl<'a> EntryPlace<'a> {
    pub fn key(&self) -> Option<&'static KeySpec> {
        self.kind.key(&self.entry.key)
    }

    pub fn top(&self) -> &'a Entry {
        self.ancestors.first().unwrap_or(&self.entry)
    }

    /// The innermost block around it with this key.
    pub fn inside(&self, key: &str) -> Option<&'a Entry> {
        self.ancestors.iter().copied().rfind(|entry| entry.key.value == key)
    }

    /// The name of the table whose columns it speaks of.
    pub fn table(&self) -> Option<String> {
        let owner = self.inside("aggregate_table").unwrap_or(self.top());
        match Space::of(&owner.key) {
            Some(Space::Table) => name_of(owner),
            _ => word(self.inside("join").unwrap_or(owner), "from")
                .or_else(|| name_of(self.inside("join").unwrap_or(owner))),
        }
    }

    pub fn role(&self) -> ValueRole {
        let (key, has) = (self.entry.key.as_str(), |key| child(self.entry, key).is_some());
        match (self.kind.name, key) {
            (_, "extends") => Space::of(&self.top().key).map_or(ValueRole::Other, ValueRole::Block),
            ("file", "explore") if !has("from") && !has("view_name") => {
                ValueRole::Block(Space::Table)
            }
            (_, "join") if !has("from") => ValueRole::Block(Space::Table),
            (_, "from" | "view_name" | "lookup" | "follow" | "reach" | "history_from")
            | ("unit_test", "view" | "given")
            | ("view", "sql_table_name") => ValueRole::Block(Space::Table),
            ("target", "set") => ValueRole::Block(Space::Constant),
            (_, "explore_source") => ValueRole::Block(Space::Explore),
            (_, "datagroup_trigger") => ValueRole::Block(Space::Datagroup),
            (_, "always_join" | "required_joins") => ValueRole::Join,
            (_, "dimensions" | "measures" | "field" | "foreign_key" | "filters") => {
                ValueRole::Field
            }
            ("explore_source", "column") if !has("field") => ValueRole::Field,
            ("derived_table" | "materialization", "partition")
            | ("export", "fields")
            | ("audit", "not_null" | "unique" | "column")
            | (_, "tracks" | "follows" | "date_column") => ValueRole::Column,
            (_, "increment_key") => ValueRole::ColumnOrField,
            (_, "allow") => ValueRole::Code,
            ("derived_table" | "audit" | "given" | "expect", "sql")
            | (_, "sql_trigger" | "sql_trigger_value" | "sql_loaded_through") => ValueRole::Query,
            (_, "sql_table_name") => ValueRole::Other,
            _ if self.key().is_some_and(|key| matches!(key.shape, Shape::Sql)) => {
                ValueRole::Expression
            }
            _ => ValueRole::Other,
        }
    }
}

pub fn children(entry: &Entry) -> &[Entry] {
    entry.value.as_block().map_or(&[], |block| &block.entries)
}

pub fn child<'a>(entry: &'a Entry, key: &str) -> Option<&'a Entry> {
    children(entry).iter().find(|child| child.key.value == key)
}

/// What an entry says, short of any block: its value, its items or their keys, or its name.
pub fn texts(entry: &Entry) -> Vec<&Spanned<String>> {
    match &entry.value {
        Value::Word(text) | Value::Quoted(text) | Value::Raw(text) => vec![text],
        Value::List(items) => {
            items.iter().filter_map(|item| item.key.as_ref().or(item.value.as_scalar())).collect()
        }
        Value::Block(block) => block.name.iter().collect(),
    }
}

/// In lower case, what the block's `key` says.
pub fn words(entry: &Entry, key: &str) -> Vec<String> {
    child(entry, key).map(texts).into_iter().flatten().map(|text| text.to_lowercase()).collect()
}

pub fn word(entry: &Entry, key: &str) -> Option<String> {
    words(entry, key).into_iter().next()
}

pub fn written_name(entry: &Entry) -> Option<&Spanned<String>> {
    entry.value.as_block()?.name.as_ref()
}

/// In lower case, and without the `+` of a refinement.
pub fn name_of(entry: &Entry) -> Option<String> {
    Some(written_name(entry)?.trim_start_matches('+').to_lowercase())
}
