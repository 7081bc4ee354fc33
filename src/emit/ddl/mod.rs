//! Statements that make databases, tables and views. Each is safe to repeat.

mod owner;
mod projection;
mod source;
mod table;

use super::query::Rows;
use super::quote::{hive, trino};
use super::writer::SqlWriter;
use crate::checked::{Checked, SourceId, ViewId};
use crate::diagnostic::{MappedText, Span};
use crate::model::{StorageKind, TableName};
use crate::sql::Type;

pub use owner::{MANAGED_PROPERTY, Owner};
pub use source::{SERDE_PROPERTY, add_folders, reads_as_text, settings as source_settings};
pub use table::{
    add_columns, create_scratch_table, create_staging_table, create_table, format_name,
    update_properties,
};

type Properties = Vec<(String, String)>;

/// Nothing, for a table that exists already.
pub fn define_source(project: &Checked, source: SourceId) -> Vec<MappedText> {
    let (source, owner) = (&project[source], Owner::Source(&project.settings.database));
    let files = source.declared.files.as_ref();
    files.map(|files| source::statements(source, files, owner)).unwrap_or_default()
}

pub fn define_view(project: &Checked, id: ViewId) -> MappedText {
    let mut sql = SqlWriter::new(project[id].name.span);
    sql.line(format!("CREATE OR REPLACE VIEW {} AS", trino::table(&project[id].table)));
    Rows::in_full(project, id, None).write_own_columns(&mut sql);
    sql.finish()
}

/// Dropping a Hive table keeps its files, and dropping an Iceberg table deletes them.
pub fn drop_table(table: &TableName, origin: Span) -> MappedText {
    MappedText::generated(format!("DROP TABLE IF EXISTS {}", hive::table(table)), origin)
}

/// Registers the `name=value` folders below a table's location.
pub fn repair_table(table: &TableName, origin: Span) -> MappedText {
    MappedText::generated(format!("MSCK REPAIR TABLE {}", hive::table(table)), origin)
}

pub fn set_location(table: &TableName, folder: &str, origin: Span) -> MappedText {
    let text = format!("ALTER TABLE {} SET LOCATION {}", hive::table(table), hive::string(folder));
    MappedText::generated(text, origin)
}

fn column(name: &str, ty: &Type, description: Option<&str>, kind: StorageKind) -> String {
    let (name, ty) = (hive::name(name), hive::type_name(ty, kind));
    [&*name, " ", &ty, &hive::comment_clause(description)].concat()
}

/// A clause with one item on each line, unless there are none.
fn write_clause(keyword: &str, items: Vec<String>, sql: &mut SqlWriter) {
    if !items.is_empty() {
        sql.line(keyword).push(" ").parenthesized(|sql| sql.lines(items));
    }
}

fn write_table_comment(description: Option<&str>, sql: &mut SqlWriter) {
    if let Some(clause) = hive::comment_clause(description).strip_prefix(' ') {
        sql.line(clause);
    }
}

fn write_properties(keyword: &str, properties: &Properties, sql: &mut SqlWriter) {
    let pair = |(key, value): &(String, String)| {
        format!("{} = {}", hive::string(key), hive::string(value))
    };
    write_clause(keyword, properties.iter().map(pair).collect(), sql);
}

fn property(key: impl Into<String>, value: impl ToString) -> (String, String) {
    (key.into(), value.to_string())
}
