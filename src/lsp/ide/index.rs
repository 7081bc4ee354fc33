//! The project's blocks by name, and the columns of each table.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::place::{Space, child, children, name_of, texts, word, words, written_name};
use crate::analysis::Analysis;
use crate::diagnostic::{Files, Span};
use crate::sql::TableId;
use crate::syntax::{Entry, File};

pub struct Index<'a> {
    pub files: &'a Files,
    pub trees: Vec<&'a File>,
    pub analysis: &'a Analysis,
    /// Each name's declaration, and then its refinements.
    blocks: FxHashMap<(Space, String), Vec<&'a Entry>>,
}

pub struct KnownColumn {
    pub name: String,
    pub ty: String,
    pub declared_at: Span,
    /// Its table and its index there, if the table has been checked.
    pub checked: Option<(TableId, usize)>,
}

impl<'a> Index<'a> {
    pub fn new(files: &'a Files, trees: Vec<&'a File>, analysis: &'a Analysis) -> Self {
        let tops = trees.iter().flat_map(|tree| &tree.entries);
        let entries = tops.flat_map(|top| std::iter::once(top).chain(children(top)));
        let is_refinement = |it: &&Entry| written_name(it).is_some_and(|it| it.starts_with('+'));
        let mut blocks = FxHashMap::<_, Vec<_>>::default();
        for entry in entries.sorted_by_key(is_refinement) {
            if let Some(key) = Space::of(&entry.key).and_then(|it| Some((it, name_of(entry)?))) {
                blocks.entry(key).or_default().push(entry);
            }
        }
        Self { files, trees, analysis, blocks }
    }

    pub fn block(&self, space: Space, name: &str) -> Option<&'a Entry> {
        self.blocks.get(&(space, name.to_lowercase()))?.first().copied()
    }

    /// In order of name.
    pub fn blocks(&self, space: Space) -> impl Iterator<Item = (&str, &'a Entry)> {
        let blocks = self.blocks.iter().filter(move |((own, _), _)| *own == space);
        let named = blocks.filter_map(|((_, name), all)| Some((name.as_str(), *all.first()?)));
        named.sorted_by_key(|&(name, _)| name)
    }

    /// The block of a table's declared or physical name.
    pub fn table_block(&self, path: &[String]) -> Option<&'a Entry> {
        match path {
            [name] => self.block(Space::Table, name),
            _ => self.block(Space::Table, &self.analysis.table(path)?.1.name),
        }
    }

    /// A block with its refinements and all that they extend. Those that override come first.
    pub fn family(&self, space: Space, name: &str) -> Vec<&'a Entry> {
        let (mut family, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending = vec![name.to_owned()];
        while let Some(name) = pending.pop() {
            let blocks = self.blocks.get(&(space, name.clone())).filter(|_| seen.insert(name));
            for &block in blocks.into_iter().flatten().rev() {
                family.push(block);
                pending.extend(words(block, "extends"));
            }
        }
        family
    }

    /// A table with an error has those that can still be made out.
    pub fn columns(&self, table: &str) -> Vec<KnownColumn> {
        let columns = self.checked_columns(&[table.to_owned()]);
        columns.unwrap_or_else(|| {
            let family = self.family(Space::Table, table);
            family.into_iter().flat_map(|block| self.written_columns(block)).collect()
        })
    }

    fn checked_columns(&self, path: &[String]) -> Option<Vec<KnownColumn>> {
        let (_, table) = self.analysis.table(path)?;
        let columns = table.columns.iter().enumerate().filter(|(_, column)| !column.hidden);
        let columns = columns.map(|(index, column)| KnownColumn {
            name: column.name.clone(),
            ty: column.ty.to_string(),
            declared_at: column.declared_at,
            checked: Some((table.id, index)),
        });
        Some(columns.collect())
    }

    fn written_columns(&self, block: &Entry) -> Vec<KnownColumn> {
        if matches!(block.key.as_str(), "source" | "seed") {
            return children(block).iter().filter_map(declared_column).collect();
        }
        let aliased = word(block, "sql_table_name");
        let aliased = aliased.and_then(|name| self.checked_columns(&super::sql::path(&name)));
        aliased.or_else(|| self.selected_columns(block)).unwrap_or_default()
    }

    fn selected_columns(&self, view: &Entry) -> Option<Vec<KnownColumn>> {
        let sql = self.expand(texts(child(child(view, "derived_table")?, "sql")?).first()?, None);
        let outputs = self.analysis.survey(&sql, None).query?.outputs;
        let columns = outputs.into_iter().filter_map(|output| {
            let (ty, declared_at) = (output.ty.to_string(), sql.span_of(output.range));
            Some(KnownColumn { name: output.name?, ty, declared_at, checked: None })
        });
        Some(columns.collect())
    }
}

pub fn declared_column(entry: &Entry) -> Option<KnownColumn> {
    let ty = match entry.key.as_str() {
        "column" | "parameter" => word(entry, "type"),
        "partition" => word(entry, "datatype"),
        _ => return None,
    };
    let (name, declared_at) = (name_of(entry)?, written_name(entry)?.span);
    Some(KnownColumn { name, ty: ty.unwrap_or_default(), declared_at, checked: None })
}
