//! Reads a `source`, with its columns and its promises about time.

mod existing;
mod files;
mod partitions;
mod row_pattern;
mod warnings;

use rustc_hash::FxHashMap;

pub use partitions::folder_grain;

use super::keys::source::PROMISES;
use super::names::{self, Namespace};
use super::reader::Reader;
use super::{
    DeclaredColumn, DeclaredSource, Follows, MisplacedRows, Name, Promises, audit, derived, fields,
    tables, template,
};
use crate::diagnostic::catalog::model::INVALID_VALUE;
use crate::diagnostic::{Diagnostic, MappedText};
use crate::time::Clock;

pub fn source(block: Reader) -> Option<DeclaredSource> {
    let name = tables::name_of(block)?;
    let clock = block.clock("timezone").unwrap_or_else(Clock::utc);
    let namespace = declare_columns(block);
    let mut columns: Vec<_> =
        block.blocks("column").filter_map(|it| column(it, &name, &namespace)).collect();
    check_follows(&columns, block);
    if !block.blocks("column").any(|column| !column.has("sql")) {
        block.missing("a `column` that is not computed", None);
    }

    let is_iceberg = block.choice("format").is_some_and(|format| format.value == "iceberg");
    let table = block.cx.tables.physical(&name);
    let may_be_made = existing::may_be_made(block, table, is_iceberg);
    let projected = may_be_made && block.has("location") && block.flag("projection") != Some(false);
    let mut layout = partitions::read(block, &clock, projected);
    if layout.first_date.is_some() {
        block.forbid(PROMISES.iter().map(|key| key.name), "belongs on the first `date` partition");
    }
    let promises = promises(layout.first_date.unwrap_or(block), &name, &namespace);
    if layout.first_date.is_none() && !block.has("tracks") {
        let why = "needs a time to refer to: `tracks`, or a `date` partition";
        block.blocks("column").for_each(|column| column.forbid(["lifetime"], why));
        block.forbid(["freshness"], why);
    }
    let files = may_be_made.then(|| files::read(block, projected)).flatten();
    let fields = fields::fields(block);
    let described = fields.column_descriptions();
    let of_columns = columns.iter_mut().map(|it| (&it.name, &mut it.description));
    let of_partitions = layout.partitions.iter_mut().map(|it| (&it.name, &mut it.description));
    for (name, description) in of_columns.chain(of_partitions).filter(|(_, it)| it.is_none()) {
        *description = described.get(name.as_str()).map(|&text| text.to_owned());
    }
    let allow = block.list("allow");
    let source = DeclaredSource {
        table: table?.clone(),
        entry: block.cx.tables.entry_of_source(&name),
        description: block.description(),
        freshness: block.duration("freshness"),
        audits: audit::read_all(block, &name),
        name,
        clock,
        files,
        columns,
        partitions: layout.partitions,
        folders: layout.folders,
        promises,
        is_iceberg,
        watch: block.flag("watch").unwrap_or(true),
        misplaced_rows: match block.choice("misplaced_rows").map(|it| it.value) {
            Some("include") => MisplacedRows::Include,
            Some("fail") => MisplacedRows::Fail,
            _ => MisplacedRows::Warn,
        },
        fields,
        allow: allow.iter().filter_map(|code| derived::allowed(code, block)).collect(),
    };
    if source.has_injected_partition() && projected {
        block.forbid(
            ["freshness"],
            "cannot be checked, since an injected partition cannot be listed",
        );
    }
    check_misplaced_rows(&source, layout.first_date, block);
    for warning in warnings::of(&source, block).into_iter().filter(|it| !source.allows(it.code)) {
        block.cx.report(warning);
    }
    Some(source)
}

/// `run` finds misplaced rows in the files that it watches, by their time and their folder.
fn check_misplaced_rows(source: &DeclaredSource, first_date: Option<Reader>, block: Reader) {
    let why = match first_date {
        _ if source.misplaced_rows == MisplacedRows::Warn => return,
        _ if !source.watch => {
            "needs `watch: yes`, since `run` finds such rows in the files that changed"
        }
        Some(partition) if partition.has("tracks") || !partition.is_whole() => return,
        _ => "needs a `date` partition with `tracks`, which says where a row belongs",
    };
    block.forbid(["misplaced_rows"], why);
}

/// Columns and partitions share their names.
fn declare_columns(source: Reader) -> Namespace {
    let mut blocks: Vec<_> = source.blocks("column").chain(source.blocks("partition")).collect();
    blocks.sort_by_key(Reader::span);
    let mut namespace = Namespace::default();
    for name in blocks.into_iter().filter_map(names::column) {
        namespace.declare(&name, source.cx);
    }
    namespace
}

fn column(block: Reader, source: &str, columns: &Namespace) -> Option<DeclaredColumn> {
    if !block.has("type") && !block.has("sql") {
        block.missing("`type`, or `sql` if it is computed", None);
    }
    if !block.has("follows") {
        block.forbid(["within"], "needs `follows` beside it");
    }
    let follows = column_named(block, "follows", columns).and_then(|column| {
        Some(Follows { column, within: block.require("within")?.duration("within")?.value })
    });
    Some(DeclaredColumn {
        description: block.description(),
        ty: block.text("type"),
        sql: block.sql("sql").and_then(|sql| expand_columns(&sql, source, columns, block)),
        follows,
        lifetime: block.duration("lifetime").map(|lifetime| lifetime.value),
        name: names::column(block)?,
    })
}

/// As in a field, `${TABLE}` is the source and `${name}` one of its columns.
fn expand_columns(
    sql: &MappedText,
    source: &str,
    columns: &Namespace,
    block: Reader,
) -> Option<MappedText> {
    template::substitute(sql, |reference| {
        let name = reference.map(str::to_lowercase);
        match name.as_str() {
            "table" => Some(MappedText::generated(tables::quoted(source), name.span)),
            known if columns.contains(known) => {
                Some(MappedText::generated(tables::quoted(known), name.span))
            }
            _ => {
                let problem = names::unknown("column", &name, columns.names(), block.cx);
                block.cx.refuse(Diagnostic { fix: None, ..problem })
            }
        }
    })
}

fn column_named<'a>(block: Reader<'a>, key: &'a str, columns: &Namespace) -> Option<Name> {
    let name = block.word(key)?;
    if columns.contains(&name) {
        return Some(name);
    }
    if block.is_whole() {
        block.cx.report(names::unknown("column", &name, columns.names(), block.cx));
    }
    None
}

/// Refuses a chain of `follows` that comes back to its start.
fn check_follows(columns: &[DeclaredColumn], source: Reader) {
    let mut unvisited: FxHashMap<_, _> = (columns.iter())
        .filter_map(|column| Some((column.name.as_str(), &column.follows.as_ref()?.column)))
        .collect();
    for column in columns {
        let mut chain = vec![&column.name];
        while let Some(next) = chain.last().and_then(|last| unvisited.remove(last.as_str())) {
            chain.push(next);
        }
        if let [earlier @ .., last] = chain.as_slice()
            && earlier.iter().any(|name| name.value == last.value)
        {
            let problem =
                Diagnostic::new(INVALID_VALUE, format!("`{}` follows itself", last.value));
            source.cx.report(problem.at(last.span, "this closes the circle"));
        }
    }
}

/// `block` is the first date partition, or the source if it has none.
fn promises(block: Reader, source: &str, columns: &Namespace) -> Promises {
    if !block.has("tracks") {
        block.forbid(["early"], "needs `tracks` beside it");
        if block.kind().name == "source" {
            let keys = ["late", "retention", "sql_loaded_through"];
            block.forbid(keys, "needs a time to refer to: `tracks`, or a `date` partition");
        }
    }
    let loaded_through = block.sql("sql_loaded_through");
    Promises {
        tracks: column_named(block, "tracks", columns),
        late: block.duration("late").map(|late| late.value),
        early: block.duration("early").map(|early| early.value),
        retention: block.duration("retention"),
        loaded_through: loaded_through
            .and_then(|sql| template::expand_tables(&sql, Some(source), block.cx)),
    }
}
