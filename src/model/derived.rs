//! Reads a `view` and its `derived_table`.

use super::fields::{self, Explores};
use super::keys::view::{INCREMENT, STORAGE};
use super::names::{self, Namespace};
use super::reader::{Reader, invalid};
use super::schedule::{self, Datagroups, TRIGGER_KEYS};
use super::{
    DeclaredHistory, DeclaredIncrement, DeclaredMerge, DeclaredView, DerivedTable, Name, OnChange,
    Settings, TrustedReach, ViewBody, ViewQuery, audit, storage, tables, template,
};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Code, Diagnostic, Files, Spanned, catalog};
use crate::time::{Duration, Moment};

/// The most periods that `increment_offset` may go back.
pub const MAX_INCREMENT_OFFSET: u32 = 1_000_000;

const NEEDS_STORAGE: &str =
    "needs a stored view: one with a trigger, an `increment_key` or a `merge_key`";

/// What a view refers to outside itself.
#[derive(Debug)]
pub struct ViewContext<'a> {
    pub settings: &'a Settings,
    pub datagroups: Datagroups,
    pub explores: &'a Explores,
    pub files: &'a Files,
}

pub fn view(block: Reader, scope: &ViewContext) -> Option<DeclaredView> {
    let name = tables::name_of(block)?;
    let fields = fields::fields(block);
    let body = match block.one_of(&["derived_table", "sql_table_name"]) {
        Some("derived_table") => {
            let table = block.block("derived_table")?;
            let audits = audit::read_all(block, &name);
            let derived = read(table, &name, query(table, scope), scope)?;
            ViewBody::Derived(Box::new(DerivedTable { audits, ..derived }))
        }
        Some(_) => {
            block.forbid(["audit"], "belongs in the source or view that `sql_table_name` names");
            ViewBody::Alias(tables::written_path(block)?)
        }
        None => {
            block.missing("`derived_table` or `sql_table_name`", None);
            return None;
        }
    };
    Some(DeclaredView { name, description: block.description(), tags: tags(block), body, fields })
}

pub fn tags(block: Reader) -> Vec<String> {
    block.list("tags").iter().filter_map(|tag| Some(names::tag(tag, block.cx)?.value)).collect()
}

pub fn on_change(block: Reader) -> Option<OnChange> {
    Some(match block.choice("on_change")?.value {
        "keep_history" => OnChange::KeepHistory,
        "full_refresh" => OnChange::FullRefresh,
        _ => OnChange::Refuse,
    })
}

/// Reads a `derived_table` or a `materialization`, without audits. Its keys are checked even if
/// there is no `query`.
pub fn read(
    block: Reader,
    name: &Name,
    query: Option<ViewQuery>,
    scope: &ViewContext,
) -> Option<DerivedTable> {
    let increment = increment(block, scope.settings);
    let table = tables::table_of(Some(block), name, &scope.settings.database);
    let storage = if is_stored(block) {
        storage::read(block, &table, scope.settings)
    } else {
        block.forbid(STORAGE.iter().map(|key| key.name), NEEDS_STORAGE);
        None
    };
    let [lookups, followed]: [Vec<_>; 2] = ["lookup", "follow"]
        .map(|key| block.list(key).into_iter().map(|it| it.map(|it| it.to_lowercase())).collect());
    Some(DerivedTable {
        table: table.value,
        storage,
        trigger: schedule::trigger(block, &scope.datagroups),
        increment,
        merge: merge(block),
        trusted_reaches: trusted_reaches(block, &[lookups.as_slice(), &followed].concat()),
        lookups,
        followed,
        allow: block.list("allow").iter().filter_map(|code| allowed(code, block)).collect(),
        audits: Vec::new(),
        on_change: on_change(block),
        seed: None,
        query: query?,
    })
}

pub fn is_stored(block: Reader) -> bool {
    ["increment_key", "merge_key"].iter().chain(TRIGGER_KEYS).any(|key| block.has(key))
}

fn query(block: Reader, scope: &ViewContext) -> Option<ViewQuery> {
    match block.one_of(&["sql", "explore_source"]) {
        Some(key @ "explore_source") => {
            fields::explore_source(block.block(key)?, scope.explores).map(ViewQuery::Explore)
        }
        _ => sql_query(block),
    }
}

fn sql_query(block: Reader) -> Option<ViewQuery> {
    let sql = block.require("sql")?.sql_with_liquid("sql")?;
    let sql = template::expand_tables(&sql, None, block.cx)?;
    let (text, increment_conditions) = template::take_increment_conditions(&sql, block.cx)?;
    if let Some(condition) = increment_conditions.first()
        && block.is_whole()
        && !block.has("increment_key")
    {
        let problem = Diagnostic::new(MISSING_KEY, "`incrementcondition` needs an `increment_key`");
        return block.cx.refuse(problem.at(condition.span(), "this view has no key"));
    }
    Some(ViewQuery::Sql { text, increment_conditions })
}

fn increment(block: Reader, settings: &Settings) -> Option<DeclaredIncrement> {
    if !block.has("increment_key") {
        block.forbid(INCREMENT.iter().map(|key| key.name), "needs an `increment_key` beside it");
        return None;
    }
    let time = |block: Reader, key| {
        block.parsed(key, |text| Moment::parse(text, &settings.clock).map(|_| text.to_owned()))
    };
    let history = block.block("history_from").and_then(|from| {
        let source = from.syntax().name.clone()?.map(|name| name.to_lowercase());
        Some(DeclaredHistory { source, before: time(*from.require("before")?, "before")? })
    });
    Some(DeclaredIncrement {
        history,
        offset: block
            .integer("increment_offset", 0..=MAX_INCREMENT_OFFSET)
            .map_or(0, |it| it.value),
        start: time(block, "start"),
        complete_periods: block.flag("complete_periods").unwrap_or(false),
        batch_size: block.integer("batch_size", 1..=u32::MAX).map(|size| size.value),
        key: block.word("increment_key")?,
    })
}

fn merge(block: Reader) -> Option<DeclaredMerge> {
    if !block.has("merge_key") {
        block.forbid(["tracks"], "needs a `merge_key` beside it");
        if !block.has("increment_key") {
            block.forbid(["follow"], "needs an `increment_key` or a `merge_key` beside it");
        }
        return None;
    }
    block.forbid(["increment_key", "reach", "partition"], "does not go with a `merge_key`");
    let mut namespace = Namespace::default();
    let names =
        block.nonempty_list("merge_key").into_iter().map(|it| it.map(|it| it.to_lowercase()));
    let key: Vec<_> = names.filter(|name| namespace.declare(name, block.cx)).collect();
    (!key.is_empty()).then(|| DeclaredMerge { key, tracks: block.word("tracks") })
}

pub(super) fn trusted_reaches(table: Reader, read_whole: &[Name]) -> Vec<TrustedReach> {
    // An input is a lookup, is followed or has a reach, and says so once.
    let mut inputs = Namespace::default();
    for name in read_whole {
        inputs.declare(name, table.cx);
    }
    let reach = |block: Reader| {
        let side = |key| block.duration(key).map_or(Duration::ZERO, |side| side.value);
        let (before, after) = (side("before"), side("after"));
        let everywhere = block.flag("everywhere").unwrap_or(false);
        let input = block.syntax().name.clone()?.map(|name| name.to_lowercase());
        inputs.declare(&input, table.cx).then_some(TrustedReach {
            input,
            before,
            after,
            everywhere,
        })
    };
    table.blocks("reach").filter_map(reach).collect()
}

pub(super) fn allowed(written: &Spanned<String>, block: Reader) -> Option<Spanned<&'static Code>> {
    let name = written.to_lowercase();
    let allowable = catalog::all().filter(|code| code.allowable).map(|code| code.name);
    match catalog::find(&name) {
        Some(code) if code.allowable => Some(Spanned::new(code, written.span)),
        Some(_) => block.cx.refuse(invalid("allow", written, "this error has to be mended")),
        None => {
            let message = format!("unknown code `{}`", names::excerpt(written));
            let problem =
                Diagnostic::new(UNKNOWN_NAME, message).at(written.span, "no problem has this code");
            block.cx.refuse(problem.suggest(&name, allowable))
        }
    }
}
