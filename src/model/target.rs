//! A `target`: another place to build the project, apart from production.

use super::names::{self, Namespace};
use super::reader::{Context, Reader};
use super::{Name, OnChange, derived, location, settings};
use crate::diagnostic::Spanned;
use crate::time::Duration;

#[derive(Debug, Clone, PartialEq)]
pub struct Target {
    pub name: Name,
    pub database: Name,
    /// Absent for the project's.
    pub location: Option<Spanned<String>>,
    pub workgroup: Option<String>,
    /// Values for constants.
    pub set: Vec<(String, String)>,
    /// Whether views that are not built here are read from production.
    pub defers: bool,
    pub history: Option<Spanned<Duration>>,
    pub on_change: Option<OnChange>,
}

impl Target {
    /// Its own for `database`, in a project whose default is `project_database`.
    pub fn database_for(&self, database: &str, project_database: &str) -> String {
        let own = &self.database.value;
        if database == project_database { own.clone() } else { format!("{own}_{database}") }
    }
}

pub(super) fn read_all<'a>(blocks: impl Iterator<Item = Reader<'a>>, cx: &Context) -> Vec<Target> {
    let mut namespace = Namespace::default();
    let target = |block: Reader| {
        let name = block.name().filter(|name| namespace.declare(name, cx))?;
        cx.checked(|| read(block, name)).filter(|_| block.is_whole())
    };
    blocks.filter_map(target).collect()
}

fn read(block: Reader, name: Name) -> Option<Target> {
    let cx = block.cx;
    let database =
        block.require("database").and_then(|it| names::database(&it.text("database")?, cx));
    let set = block.pairs("set").into_iter().filter_map(|(constant, value)| {
        let constant = constant.map(|it| it.to_lowercase());
        if !cx.constants.names().any(|it| it == constant.value) {
            return cx.refuse(names::unknown("constant", &constant, cx.constants.names(), cx));
        }
        Some((constant.value, value.value))
    });
    Some(Target {
        name,
        location: block.text("location").and_then(|text| location::plain(&text, cx)),
        workgroup: block.parsed("workgroup", settings::workgroup).map(|it| it.value),
        set: set.collect(),
        defers: block.flag("defer").unwrap_or(false),
        history: block.duration("history"),
        on_change: derived::on_change(block),
        database: database?,
    })
}
