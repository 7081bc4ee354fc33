//! Reads a project's blocks, each kind after those that it refers to.

use std::collections::BTreeMap;

use super::constants::Constants;
use super::derived::ViewContext;
use super::functions::Functions;
use super::keys::consumers::{EXPORT, QUICKSIGHT};
use super::keys::explore::EXPLORE;
use super::keys::project::{CONSTANT, DATAGROUP, FILE, FUNCTION, PROJECT, TARGET};
use super::keys::source::SOURCE;
use super::keys::testing::UNIT_TEST;
use super::keys::view::{SEED, VIEW};
use super::keys::{self, BlockKind};
use super::names::Namespace;
use super::reader::{Context, Reader};
use super::tables::TableRegistry;
use super::{
    Project, Target, derived, export, fields, location, quicksight, read_source, schedule, seed,
    settings, target, unit_test,
};
use crate::diagnostic::{Diagnostic, Files, Span};
use crate::syntax::{self, Entry};

/// The constant that a `target` may use without declaring it.
const USER: &str = "user";

/// What comes from outside a project's files.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// The `--set NAME=VALUE` pairs. A later one wins.
    pub constants: Vec<(String, String)>,
    /// Who is at work, in the letters of a name.
    pub user: Option<String>,
}

/// `texts` has the data files that `files` name. A source or view with an error is left out, and
/// named in [`Project::broken`]. A project that is beyond a limit as a whole comes out empty.
pub fn resolve(
    files: &[syntax::File],
    texts: &Files,
    overrides: &Overrides,
    problems: &mut Vec<Diagnostic>,
) -> Project {
    let mut cx = Context::default();
    for file in files {
        keys::check_tree(&file.entries, &FILE, &cx);
    }
    let entries = fields::inherit(files.iter().flat_map(|file| &file.entries), &cx);
    let entries: Vec<&Entry> = entries.iter().map(AsRef::as_ref).collect();

    let targets = read_constants_and_targets(&entries, overrides, &mut cx);
    cx.functions = Functions::read(blocks(&entries, &FUNCTION, &cx), &cx);
    let settings = settings::read(blocks(&entries, &PROJECT, &cx), &cx);
    let table_blocks = [&SOURCE, &VIEW, &SEED].into_iter().flat_map(|it| blocks(&entries, it, &cx));
    let aggregates = blocks(&entries, &EXPLORE, &cx).flat_map(|it| it.blocks("aggregate_table"));
    cx.tables = TableRegistry::declare(table_blocks.chain(aggregates), &settings.database);
    let datagroups = schedule::datagroups(blocks(&entries, &DATAGROUP, &cx));
    let explores = fields::explores(blocks(&entries, &EXPLORE, &cx));
    let scope = ViewContext { settings: &settings, datagroups, explores: &explores, files: texts };

    let mut broken = Vec::new();
    let mut sources = read_each(blocks(&entries, &SOURCE, &cx), &mut broken, read_source::source);
    let mut views =
        read_each(blocks(&entries, &VIEW, &cx), &mut broken, |block| derived::view(block, &scope));
    views.extend(read_each(blocks(&entries, &SEED, &cx), &mut broken, |it| seed::read(it, &scope)));
    for explore in blocks(&entries, &EXPLORE, &cx) {
        let read = |table| fields::aggregate_table(table, explore.name()?, &scope);
        views.extend(read_each(explore.blocks("aggregate_table"), &mut broken, read));
    }

    location::check_views(&settings, blocks(&entries, &PROJECT, &cx).next(), &sources, &views, &cx);
    let exports = read_named(blocks(&entries, &EXPORT, &cx), |it| export::read(it, &settings));
    export::check_folders(&exports, &settings, &sources, &views, &cx);
    let datasets =
        read_named(blocks(&entries, &QUICKSIGHT, &cx), |it| quicksight::read(it, &settings));
    let unit_tests = read_named(blocks(&entries, &UNIT_TEST, &cx), |it| unit_test::read(it, texts));
    sources.sort_by(|a, b| a.name.cmp(&b.name));
    views.sort_by(|a, b| a.name.cmp(&b.name));
    broken.extend(names_of_unknown_blocks(files));
    let project = if cx.has_given_up() {
        Project::default()
    } else {
        Project {
            settings,
            sources,
            views,
            explores,
            exports,
            datasets,
            targets,
            unit_tests,
            broken,
        }
    };
    problems.extend(cx.into_problems().filter(outside_damaged_blocks(files)));
    project
}

fn read_constants_and_targets(
    entries: &[&Entry],
    overrides: &Overrides,
    cx: &mut Context,
) -> Vec<Target> {
    let is_user = |name: &str| name.eq_ignore_ascii_case(USER);
    let declares_user =
        blocks(entries, &CONSTANT, cx).any(|it| it.name().is_some_and(|it| is_user(&it)));
    let is_implied = !declares_user && blocks(entries, &TARGET, cx).next().is_some();
    let (of_user, of_constants): (Vec<_>, Vec<_>) =
        overrides.constants.iter().cloned().partition(|(name, _)| is_implied && is_user(name));
    cx.constants = Constants::read(blocks(entries, &CONSTANT, cx), &of_constants, cx);
    // Production must not depend on who runs it.
    let user = of_user.last().map(|(_, value)| value).or(overrides.user.as_ref());
    let is_added = cx.constants.add(USER, user.map_or(USER, String::as_str));
    let targets = target::read_all(blocks(entries, &TARGET, cx), cx);
    if is_added {
        cx.constants.remove(USER);
    }
    targets
}

/// The top-level blocks of one kind.
pub(super) fn blocks<'a>(
    entries: &'a [&'a Entry],
    kind: &'static BlockKind,
    cx: &'a Context,
) -> impl Iterator<Item = Reader<'a>> {
    let entries = entries.iter().filter(|entry| entry.key.value == kind.name);
    entries.take_while(|_| !cx.has_given_up()).filter_map(move |entry| {
        let block = entry.value.as_block().filter(|block| block.name.is_some())?;
        Some(Reader::new(block, entry.key.span, kind, cx))
    })
}

/// Reads each source or view. The names of those with an error go to `broken`.
fn read_each<'a, T>(
    blocks: impl Iterator<Item = Reader<'a>>,
    broken: &mut Vec<String>,
    read: impl Fn(Reader<'a>) -> Option<T>,
) -> Vec<T> {
    let mut sound = Vec::new();
    for block in blocks {
        let Some(name) = &block.syntax().name else { continue };
        let usable = block.is_whole() && block.cx.tables.is_unambiguous(name);
        match block.cx.checked(|| read(block)).filter(|_| usable) {
            Some(table) => sound.push(table),
            None => broken.extend(block.cx.tables.spellings(name)),
        }
    }
    sound
}

/// Reads the blocks of a kind that nothing refers to, in order of name, and keeps the sound ones.
fn read_named<'a, T>(
    blocks: impl Iterator<Item = Reader<'a>>,
    read: impl Fn(Reader<'a>) -> Option<T>,
) -> Vec<T> {
    let mut namespace = Namespace::default();
    let sound = blocks.filter_map(|block| {
        let name = block.name().filter(|name| namespace.declare(name, block.cx));
        let read = block.cx.checked(|| read(block)).filter(|_| block.is_whole());
        Some((name?.value, read?))
    });
    sound.collect::<BTreeMap<_, _>>().into_values().collect()
}

/// The names of top-level blocks whose key is unknown, and may be a misspelt `view` or `source`.
fn names_of_unknown_blocks(files: &[syntax::File]) -> impl Iterator<Item = String> {
    let entries = files.iter().flat_map(|file| &file.entries);
    let unknown = entries.filter(|entry| FILE.key(&entry.key).is_none());
    unknown.filter_map(|entry| Some(entry.value.as_block()?.name.as_ref()?.to_lowercase()))
}

/// Keys and values in a block with a syntax error may not be what their author wrote them as.
fn outside_damaged_blocks(files: &[syntax::File]) -> impl Fn(&Diagnostic) -> bool + use<> {
    let blocks = files.iter().flat_map(|file| &file.entries).filter_map(|it| it.value.as_block());
    let mut damaged: Vec<Span> = blocks.filter(|it| it.damaged).map(|it| it.span).collect();
    damaged.sort();
    move |problem| {
        problem.span().is_none_or(|span| {
            let next = damaged.partition_point(|it| (it.file, it.end) <= (span.file, span.start));
            damaged.get(next).is_none_or(|it| (it.file, it.start) > (span.file, span.start))
        })
    }
}
