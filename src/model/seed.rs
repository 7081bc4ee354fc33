//! Reads a `seed`: a CSV file, which becomes a plain view of `VALUES`.

use itertools::Itertools;

use super::csv::{self, Sheet};
use super::derived::{self, ViewContext};
use super::names::{self, Namespace};
use super::reader::Reader;
use super::{DeclaredView, DerivedTable, Seed, ViewBody, ViewQuery, audit, tables};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::model::INVALID_CSV;
use crate::sql::{TableColumn, Type};

pub fn read(block: Reader, scope: &ViewContext) -> Option<DeclaredView> {
    let name = tables::name_of(block)?;
    let columns =
        block.cx.checked(|| Some(typed_columns(block.require("column")?.blocks("column"))));
    let (text, delimiter) = (csv::file_text(block, scope.files), csv::delimiter(block));
    let (columns, text) = (columns?, text?);
    let known = columns.iter().map(|column| column.name.as_str()).collect_vec();
    let sheet = Sheet::read(&text, delimiter?, &known).map_err(|it| block.cx.report(it)).ok()?;

    let missing = columns.iter().filter(|column| sheet.position(&column.name).is_none());
    let missing = missing.map(|column| {
        Diagnostic::new(INVALID_CSV, format!("the header lacks `{}`", column.name))
            .at(sheet.header_span(), "a seed has every column that it declares")
            .also(column.declared_at, "declared here")
    });
    let mut problems = missing.collect_vec();
    let query = sheet.query(&columns, block.value_span("file"), &mut problems);
    problems.into_iter().for_each(|problem| block.cx.report(problem));

    let descriptions =
        block.blocks("column").filter_map(|it| Some((names::column(it)?.value, it.description()?)));
    let seed = Seed {
        file: block.text("file")?.value,
        rows: sheet.rows.len(),
        descriptions: descriptions.collect(),
    };
    let query = ViewQuery::Sql { text: query?, increment_conditions: Vec::new() };
    let table = DerivedTable::plain(block.cx.tables.physical(&name)?.clone(), query);
    let audits = audit::read_all(block, &name);
    Some(DeclaredView {
        name,
        description: block.description(),
        tags: derived::tags(block),
        body: ViewBody::Derived(Box::new(DerivedTable { seed: Some(seed), audits, ..table })),
        fields: Default::default(),
    })
}

/// Blocks that each have a name and a `type`.
pub fn typed_columns<'a>(blocks: impl Iterator<Item = Reader<'a>>) -> Vec<TableColumn> {
    let mut namespace = Namespace::default();
    let column = |block: Reader| {
        let name = names::column(block).filter(|name| namespace.declare(name, block.cx));
        let ty = block.require("type")?.parsed("type", Type::parse)?;
        let name = name?;
        Some(TableColumn::new(name.value, ty.value, name.span))
    };
    blocks.filter_map(column).collect()
}
