//! The one namespace of sources and views, and the table in Athena that each name stands for.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{self, Namespace};
use super::reader::{Context, Reader};
use super::{Name, TableName, template};
use crate::diagnostic::catalog::model::DUPLICATE_NAME;
use crate::diagnostic::{Diagnostic, Span, Spanned};

/// Ends the search through views that name one another, which may run in a circle.
const MAX_ALIAS_HOPS: usize = 64;

#[derive(Debug, Default)]
pub struct TableRegistry {
    physical: FxHashMap<String, TableName>,
    /// What each view with a `sql_table_name` reads.
    aliases: FxHashMap<String, Vec<String>>,
    /// Names that are declared twice, or that stand for another's table.
    clashing: FxHashSet<String>,
    /// The names of the tables that views have in the project's own database.
    of_views: FxHashSet<String>,
}

impl TableRegistry {
    pub fn declare<'a>(blocks: impl Iterator<Item = Reader<'a>>, database: &str) -> TableRegistry {
        let mut blocks: Vec<_> = blocks.collect();
        blocks.sort_by_key(Reader::span);
        let mut tables = TableRegistry::default();
        let (mut namespace, mut owners) = (Namespace::default(), FxHashMap::default());
        for block in blocks {
            let Some(name) = name_of(block) else { continue };
            if !namespace.declare(&name, block.cx) {
                tables.clashing.insert(name.value);
                continue;
            }
            let is_placed =
                block.kind().key("sql_table_name").is_some() && block.has("sql_table_name");
            let Spanned { value: table, span } =
                match is_placed.then(|| written_path(block)).flatten() {
                    Some(path) if block.kind().name == "view" => {
                        tables.aliases.insert(name.value, path.value);
                        continue;
                    }
                    Some(path) => path.map(|path| qualified(&path, database)),
                    None if is_placed => continue,
                    None => table_of(placing(block), &name, database),
                };
            if let Some(first) = owners.insert(table.clone(), span) {
                report_clash(&table, span, first, block.cx);
                tables.clashing.insert(name.value.clone());
            }
            if block.kind().name != "source" && table.database == database {
                tables.of_views.insert(table.name.clone());
            }
            tables.physical.insert(name.value, table);
        }
        tables
    }

    /// The table that a source or a derived view is in Athena.
    pub fn physical(&self, name: &str) -> Option<&TableName> {
        self.physical.get(name)
    }

    /// A source goes by its block's name in the record, unless a view's table has that.
    pub(super) fn entry_of_source(&self, name: &str) -> String {
        if self.of_views.contains(name) { format!("source-{name}") } else { name.to_owned() }
    }

    /// A declared name as SQL. It has its database where that is known, so that a CTE of the same
    /// name cannot stand in for it.
    pub fn sql(&self, name: &str) -> String {
        let mut target = name;
        for _ in 0..MAX_ALIAS_HOPS {
            match (self.physical(target), self.aliases.get(target).map(Vec::as_slice)) {
                (Some(table), _) => return table.parts().map(quoted).join("."),
                (_, Some(path @ [_, _, ..])) => return path.iter().map(|it| quoted(it)).join("."),
                (_, Some([next])) => target = next,
                _ => break,
            }
        }
        quoted(name)
    }

    pub(super) fn is_unambiguous(&self, written: &str) -> bool {
        !self.clashing.contains(&written.to_lowercase())
    }

    /// The ways in which a query may name the table.
    pub(super) fn spellings(&self, written: &str) -> impl Iterator<Item = String> {
        let name = written.to_lowercase();
        let physical = self.physical(&name).map(|table| table.to_string());
        [name].into_iter().chain(physical)
    }
}

pub fn name_of(block: Reader) -> Option<Name> {
    names::created(block.syntax().name.as_ref()?, block.cx)
}

/// The block in which a table's `database` and `table` would stand.
fn placing(block: Reader) -> Option<Reader> {
    match block.kind().name {
        "view" => block.block("derived_table"),
        "aggregate_table" => block.block("materialization"),
        "seed" => Some(block),
        _ => None,
    }
}

/// The table of the block `name`, by the `database` and `table` in `keys`, and where it is named.
pub fn table_of(keys: Option<Reader>, name: &Name, default_database: &str) -> Spanned<TableName> {
    let database = keys.and_then(|it| names::database(&it.text("database")?, it.cx));
    let table = keys.and_then(|it| names::created(&it.text("table")?, it.cx));
    let database = database.as_ref().map_or(default_database, |it| it.as_str());
    table.unwrap_or_else(|| name.clone()).map(|table| TableName::new(database, table))
}

/// A block's `sql_table_name`, in parts.
pub fn written_path(block: Reader) -> Option<Spanned<Vec<String>>> {
    let mut sql = block.sql("sql_table_name")?;
    if block.kind().name == "view" {
        sql = template::expand_tables(&sql, None, block.cx)?;
    }
    names::table_path(&sql, block.cx)
}

/// A name as SQL, which it may not be as it stands: a view can be named like a keyword.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn qualified(path: &[String], default_database: &str) -> TableName {
    let mut parts = path.iter().rev().cloned();
    let name = parts.next().unwrap_or_default();
    let database = parts.next().unwrap_or_else(|| default_database.to_owned());
    TableName { catalog: parts.next(), database, name }
}

fn report_clash(table: &TableName, again: Span, first: Span, cx: &Context) {
    let message = format!("two blocks stand for the table `{table}`");
    let problem = Diagnostic::new(DUPLICATE_NAME, message).at(again, "this one");
    cx.report(problem.also(first, "and this one"));
}
