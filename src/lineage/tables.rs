//! The columns of each kind of table, with their inputs.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Block, Column, ColumnRef, Link, Table, position};
use crate::checked::{Checked, Input, PeriodOf, Source, SourceColumnKind, ViewId};
use crate::diagnostic::MappedText;
use crate::plan::TableLayout;
use crate::sql::{self, ColumnUse, QueryLineage, Role, TableColumn, TableId, Type};

pub(super) fn of_source(index: usize, source: &Source) -> Table<'_> {
    let declared = &source.declared;
    let of_fields = declared.fields.column_descriptions();
    let described = declared.columns.iter().map(|it| &it.description);
    let mut described = described.chain(declared.partitions.iter().map(|it| &it.description));
    let columns = source.columns.iter().map(|column| Column {
        name: &column.name,
        ty: Cow::Borrowed(&column.ty),
        description: (described.next().and_then(Option::as_deref))
            .or_else(|| of_fields.get(&column.name).copied()),
        formula: None,
        is_hidden: matches!(column.kind, SourceColumnKind::Hidden),
        inputs: Vec::new(),
    });
    let mut table =
        Table { block: Block::Source(source), columns: columns.collect(), rows: Vec::new() };
    let computed = declared.columns.iter().enumerate();
    table.compute(index, computed.filter_map(|(at, column)| Some((at, column.sql.as_ref()?))));
    table
}

pub(super) fn of_view(project: &Checked, id: ViewId) -> Table<'_> {
    let (view, lineage) = (&project[id], &project[id].lineage);
    let links = |uses| links(uses, |table| position(project, lineage.tables[table]));
    let columns = view.columns.iter().zip(&lineage.columns).map(|(column, traced)| Column {
        name: &column.name,
        ty: Cow::Borrowed(&column.stored_ty),
        description: column.description.as_deref(),
        formula: traced.formula.as_deref(),
        is_hidden: false,
        inputs: links(&traced.uses),
    });
    let mut table =
        Table { block: Block::View(view), columns: columns.collect(), rows: links(&lineage.rows) };
    for hole in view.history().into_iter().flat_map(|history| &history.query.holes) {
        let Input::Source(old) = hole.input else { continue };
        for column in &mut table.columns {
            let found = project[old].columns.iter().position(|it| it.name == column.name);
            let from =
                found.map(|column| ColumnRef { table: position(project, hole.input), column });
            column.inputs.extend(from.map(|from| Link { role: Role::Copy, from }));
            column.inputs.sort();
            column.inputs.dedup();
        }
    }
    if let Some(PeriodOf::Derived { expr, .. }) = view.increment().map(|it| &it.key.period) {
        let stored = TableLayout::of(view).into_iter().flat_map(|layout| layout.columns);
        table.columns.extend(stored.filter(|it| it.own.is_none()).map(|partition| Column {
            name: partition.name,
            ty: Cow::Owned(partition.ty),
            description: None,
            formula: None,
            is_hidden: true,
            inputs: Vec::new(),
        }));
        table.compute(position(project, Input::View(id)), [(view.columns.len(), expr)]);
        // That is the period, which the table may go on to spell as text.
        let partition = &mut table.columns[view.columns.len()];
        partition.formula = None;
        partition.inputs.iter_mut().for_each(|link| link.role = link.role.max(Role::Compute));
    }
    table
}

/// An export or a data set, which has the visible columns of the table at `index`.
pub(super) fn copy_of<'a>(block: Block<'a>, index: usize, from: &Table<'a>) -> Table<'a> {
    let visible = from.columns.iter().enumerate().filter(|(_, column)| !column.is_hidden);
    let columns = visible.map(|(column, original)| Column {
        formula: None,
        inputs: vec![Link { role: Role::Copy, from: ColumnRef { table: index, column } }],
        ty: original.ty.clone(),
        ..*original
    });
    Table { block, columns: columns.collect(), rows: Vec::new() }
}

impl<'a> Table<'a> {
    /// Gives columns their checked expressions over the others of this table, which is at `index`.
    fn compute(&mut self, index: usize, exprs: impl IntoIterator<Item = (usize, &'a MappedText)>) {
        let mut schema = None;
        for (column, text) in exprs {
            let schema = schema.get_or_insert_with(|| self.schema());
            let query = sql::check_expression(text, schema, &mut Vec::new());
            let traced = query.map(|query| QueryLineage::of(text.as_str(), &query, drop));
            let uses = traced.as_ref().and_then(|it| it.columns.first()).map(|it| &it.uses);
            self.columns[column].inputs = uses.map(|it| links(it, |_| index)).unwrap_or_default();
            self.columns[column].formula = Some(text.as_str());
        }
    }

    fn schema(&self) -> sql::Table {
        let name = self.block.name();
        let columns = self.columns.iter().map(|column| TableColumn {
            name: column.name.to_owned(),
            ty: Type::clone(&column.ty),
            declared_at: name.span,
            hidden: column.is_hidden,
            injected: false,
            format: None,
        });
        let (id, declared_at) = (TableId(0), name.span);
        sql::Table { id, name: name.value.clone(), declared_at, columns: columns.collect() }
    }
}

fn links(uses: &[ColumnUse], table: impl Fn(usize) -> usize) -> Vec<Link> {
    let link = |used: &ColumnUse| Link {
        role: used.role,
        from: ColumnRef { table: table(used.table), column: used.column },
    };
    uses.iter().map(link).sorted().dedup().collect()
}
