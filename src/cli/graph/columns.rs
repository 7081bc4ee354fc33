//! The chart of one column's lineage.

use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;

use super::id;
use crate::diagnostic::did_you_mean;
use crate::lineage::{Block, ColumnRef, Lineage, Link, Trace};
use crate::sql::{Role, quote};

/// `written` is `table.column`, of a source or a view.
pub fn find(lineage: &Lineage, written: &str) -> Result<ColumnRef, String> {
    let written = written.trim().to_lowercase();
    let Some((table, column)) = written.split_once('.') else {
        return Err(format!(
            "`--column` takes a view and one of its columns, as in `{written}.day`"
        ));
    };
    let blocks = lineage.tables.iter().map(|table| table.block);
    let tables = blocks.take_while(|block| matches!(block, Block::Source(_) | Block::View(_)));
    let found = position(table, tables.map(|block| block.name().as_str())).map_err(|help| {
        format!("`--column` names `{table}`, which is not a view or a source{help}")
    })?;
    let columns = lineage.tables[found].columns.iter().map(|it| it.name);
    let column = position(column, columns)
        .map_err(|help| format!("`{table}` has no column `{column}`{help}"))?;
    Ok(ColumnRef { table: found, column })
}

/// The error is a suggestion, or empty.
fn position<'a>(name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<usize, String> {
    names.clone().position(|it| it == name).ok_or_else(|| did_you_mean(name, names))
}

pub fn write_chart(out: &mut dyn Write, lineage: &Lineage, column: ColumnRef) -> io::Result<()> {
    let Trace { links, row_links } = Trace::of(lineage, column);
    let ends = links.iter().flat_map(|(to, link)| [*to, link.from]);
    let columns = ends.chain(row_links.iter().map(|(_, link)| link.from)).chain([column]);
    let mut boxes: BTreeMap<_, _> = row_links.iter().map(|(table, _)| (*table, vec![])).collect();
    columns.sorted().dedup().for_each(|it| boxes.entry(it.table).or_default().push(it));

    writeln!(out, "flowchart LR")?;
    for (table, columns) in boxes {
        let block = lineage.tables[table].block;
        writeln!(out, "    subgraph {} [\"{}\"]", id(block), block.name().value)?;
        for it in columns {
            let formula = lineage[it].formula.map(|sql| format!("<br>{}", label(sql)));
            let label = label(lineage[it].name) + &formula.unwrap_or_default();
            writeln!(out, "        {}[\"{label}\"]", column_id(lineage, it))?;
        }
        writeln!(out, "    end")?;
    }
    let into_columns = links.into_iter().map(|(to, link)| (column_id(lineage, to), link));
    let into_rows = row_links.into_iter().map(|(to, link)| (id(lineage.tables[to].block), link));
    for (to, Link { role, from }) in into_columns.chain(into_rows) {
        writeln!(out, "    {} {} {to}", column_id(lineage, from), arrow(role))?;
    }
    writeln!(out, "    style {} stroke-width:3px", column_id(lineage, column))
}

fn column_id(lineage: &Lineage, at: ColumnRef) -> String {
    let (table, name) = (id(lineage.tables[at.table].block), lineage[at].name);
    match quote::is_bare(name, &[]) {
        true => format!("{table}.{name}"),
        false => format!("{table}.{}", at.column),
    }
}

/// On one line, with a code for each character that Mermaid would read as its own, or as HTML.
fn label(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '#' | '$' | '%' | '&' | '<' | '>' | '\\' | '`' => format!("#{};", u32::from(c)),
        _ if c.is_control() => String::new(),
        _ => c.into(),
    };
    text.split_whitespace().join(" ").chars().map(escape).collect()
}

fn arrow(role: Role) -> String {
    if role.gives_value() { "-->".into() } else { format!("-.->|{}|", role.name()) }
}
