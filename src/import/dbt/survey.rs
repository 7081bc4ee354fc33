//! Finds the tables that the new project needs, names them, and gives each its first role.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

use itertools::Itertools;

use super::artifacts::{Manifest, Node};
use super::note::Note;
use super::table::{Role, Table, View};
use super::{Input, audits, config, keys, query, relations};
use crate::diagnostic::catalog::import::NOT_IMPORTABLE;
use crate::import::table_names::as_name;
use crate::model::{Project, TableName, ViewBody};

pub struct Survey<'a> {
    pub input: &'a Input<'a>,
    pub selected: &'a BTreeSet<&'a str>,
    /// What the project's folder declares already.
    pub existing: &'a Project,
    pub database: &'a str,
}

impl<'a> Survey<'a> {
    /// Each comes after its inputs.
    pub fn tables(&self) -> Vec<Table<'a>> {
        let manifest = &self.input.manifest;
        let tests = manifest.nodes.values().filter(|node| node.resource_type == "test");
        let tests =
            tests.flat_map(|it| audits::subjects(it).iter().map(move |id| (id.as_str(), it)));
        let tests = tests.into_group_map();
        let tests_of = |id: &str| tests.get(id).into_iter().flatten().copied();

        let mut needed = self.selected.clone();
        let is_source =
            |node: &Node| self.existing.sources.iter().any(|it| it.table == node.table());
        for id in self.selected.iter().filter(|id| !is_source(&manifest.nodes[**id])) {
            needed.extend(manifest.nodes[*id].depends_on.nodes.iter().map(String::as_str));
            needed.extend(tests_of(id).filter_map(audits::referenced).map(String::as_str));
        }
        if self.input.select.is_empty() {
            needed.extend(manifest.sources.keys().map(String::as_str));
        }
        let ids = in_order(manifest, &needed);
        let mut tables = self.named(&ids);
        let index_of: BTreeMap<_, _> =
            ids.iter().enumerate().map(|(index, &id)| (id, index)).collect();
        let blocks = tables.iter().map(|it| it.name.clone()).collect_vec();
        let by_name =
            tables.iter().enumerate().map(|(index, it)| (spelled(it.node), index)).collect();
        let names = Names { blocks: &blocks, by_name: &by_name };
        for (index, (table, id)) in tables.iter_mut().zip(&ids).enumerate() {
            let block_of = |id: &String| Some(blocks[*index_of.get(id.as_str())?].clone());
            table.tests =
                tests_of(id).map(|it| (it, audits::referenced(it).and_then(block_of))).collect();
            let inputs =
                table.node.depends_on.nodes.iter().filter_map(|id| index_of.get(id.as_str()));
            table.inputs = inputs.copied().filter(|&it| it < index).collect();
            if matches!(table.role, Role::Declared) {
                continue;
            } else if !self.selected.contains(id) {
                table.become_source();
            } else if let Err(why) = self.start_moving(table, index, &names) {
                table.stay(why);
            }
            if matches!(table.role, Role::Absent) && table.node.materialized() != "ephemeral" {
                let help = "build it, run `dbt docs generate`, and import again";
                let note =
                    Note::differs("is not in `catalog.json`, so its columns are not known", help);
                table.notes.push(Note { code: NOT_IMPORTABLE, ..note });
            }
        }
        tables
    }

    /// A model keeps its name if it can, and then a source.
    fn named(&self, ids: &[&'a str]) -> Vec<Table<'a>> {
        let (manifest, catalog) = (&self.input.manifest, &self.input.catalog);
        let sources = self.existing.sources.iter().map(|it| (&it.table, &it.name.value, true));
        let views = self.existing.views.iter().filter_map(|view| match &view.body {
            ViewBody::Derived(derived) => Some((&derived.table, &view.name.value, false)),
            ViewBody::Alias(_) => None,
        });
        let mut declared: BTreeMap<TableName, _> = sources
            .chain(views)
            .map(|(table, name, is_source)| (table.clone(), (name.clone(), is_source)))
            .collect();
        let mut taken: BTreeSet<_> =
            self.existing.views.iter().map(|it| it.name.value.clone()).collect();
        taken.extend(declared.values().map(|(name, _)| name.clone()));

        let mut tables = BTreeMap::new();
        let nodes =
            ids.iter().enumerate().filter_map(|(index, &id)| Some((index, id, manifest.node(id)?)));
        for (index, id, node) in nodes.sorted_by_key(|(_, id, _)| !self.selected.contains(id)) {
            let (mut role, mut notes) = (Role::Absent, Vec::new());
            let name = match declared.get(&node.table()) {
                Some((name, is_source)) => {
                    role = Role::Declared;
                    if *is_source && self.selected.contains(id) && config::obstacle(node).is_none()
                    {
                        let help = "to move it, delete that source and import again";
                        notes.push(Note::differs(
                            "stays in dbt: the project has it as a source",
                            help,
                        ));
                    }
                    name.clone()
                }
                None => free_name(node, &mut taken),
            };
            declared.entry(node.table()).or_insert((name.clone(), false));
            let table = Table {
                node,
                built: catalog.nodes.get(id).or(catalog.sources.get(id)),
                path: format!("{}{name}.pipe", folder(node)),
                name,
                inputs: Vec::new(),
                tests: Vec::new(),
                role,
                attempt: None,
                refused: BTreeMap::new(),
                notes,
            };
            tables.insert(index, table);
        }
        tables.into_values().collect()
    }

    fn start_moving(&self, table: &mut Table, index: usize, names: &Names) -> Result<(), Note> {
        let node = table.node;
        config::obstacle(node).map_or(Ok(()), Err)?;
        table.notes.extend(config::left_out(node));
        if node.resource_type == "seed" {
            table.role = Role::Seed(self.rows_of_seed(table)?);
            return Ok(());
        }
        let query = query::for_all_time(node, &self.input.manifest, self.input.was_full_refresh)?;
        let mut read = Vec::new();
        let sql = relations::with_block_names(&query.sql, self.database, |parts| {
            read.push(*names.by_name.get(&parts.join("."))?);
            read.last().map(|&it| names.blocks[it].as_str())
        })?;
        if read.contains(&index) {
            let help = "write a running value as a window over its input";
            return Err(Note::stays("its full query reads its own table", help).at("this"));
        }
        table.inputs.extend(read.into_iter().filter(|&it| it < index));
        table.notes.extend(query.notes);
        let keys = keys::candidates(node, table.built, &query.filters);
        table.role = Role::View(View { sql, filters: query.filters, keys, ..View::default() });
        Ok(())
    }

    fn rows_of_seed(&self, table: &Table) -> Result<String, Note> {
        let node = table.node;
        table.built.ok_or_else(|| Note::stays("the types of its columns are not known", ""))?;
        let mut path = self.input.folder.to_owned();
        if self
            .input
            .manifest
            .metadata
            .project_name
            .as_ref()
            .is_some_and(|it| *it != node.package_name)
        {
            path.extend(["dbt_packages", &as_name(&node.package_name)]);
        }
        let file = Path::new(&node.original_file_path);
        if !file.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(Note::stays("its file lies outside dbt's project", ""));
        }
        path.push(file);
        let rows = crate::input::read_data(&path).map_err(|why| {
            Note::stays(format!("`{}` cannot be read: {why}", path.display()), "")
        })?;
        let delimiter = node.setting("delimiter").as_str().unwrap_or(",");
        let mut cells = rows.lines().flat_map(|line| line.split(delimiter));
        if cells.any(|cell| cell.trim_matches(['"', ' ']).eq_ignore_ascii_case("null")) {
            return Err(Note::stays("dbt reads the cell `null` as NULL", "leave such cells empty"));
        }
        Ok(rows)
    }
}

struct Names<'a> {
    blocks: &'a [String],
    /// The index of each table, by the name that queries have for it.
    by_name: &'a BTreeMap<String, usize>,
}

fn spelled(node: &Node) -> String {
    if node.materialized() == "ephemeral" {
        node.relation().to_lowercase()
    } else {
        node.table().to_string()
    }
}

/// Depth first, with a stack of its own, since a chain of models may be of any length.
fn in_order<'a>(manifest: &'a Manifest, ids: &BTreeSet<&'a str>) -> Vec<&'a str> {
    let (mut order, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending = ids.iter().rev().map(|&id| (id, false)).collect_vec();
    while let Some((id, has_inputs_placed)) = pending.pop() {
        let Some(node) = manifest.node(id).filter(|it| it.is_table() || it.source_name.is_some())
        else {
            continue;
        };
        if has_inputs_placed {
            order.push(id);
        } else if ids.contains(id) && seen.insert(id) {
            pending.push((id, true));
            pending.extend(node.depends_on.nodes.iter().map(|input| (input.as_str(), false)));
        }
    }
    order
}

fn free_name(node: &Node, taken: &mut BTreeSet<String>) -> String {
    let version = if node.version.is_null() {
        String::new()
    } else {
        format!("_v{}", super::text::scalar(&node.version))
    };
    let own: String =
        as_name(&format!("{}{version}", node.name)).to_lowercase().chars().take(100).collect();
    let group: String =
        as_name(node.source_name.as_ref().unwrap_or(&node.package_name)).chars().take(20).collect();
    let numbered = (taken.len()..).map(|number| format!("{own}_{number}"));
    let mut candidates =
        [own.clone(), format!("{}_{own}", group.to_lowercase())].into_iter().chain(numbered);
    candidates.find(|name| taken.insert(name.clone())).unwrap_or_default()
}

/// The folder that dbt has it in, in names that are safe on any system.
fn folder(node: &Node) -> String {
    if node.source_name.is_some() {
        return "sources/".into();
    }
    let parts = node.original_file_path.split(['/', '\\']).collect_vec();
    let folders = parts[..parts.len() - 1].iter().take(8);
    folders.map(|it| as_name(it).chars().take(100).chain(['/']).collect::<String>()).collect()
}
