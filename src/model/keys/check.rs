//! Holds a block's entries against the table: unknown keys, repeats, and the shapes of values.

use std::cell::LazyCell;
use std::sync::LazyLock;
use std::{iter, ptr};

use super::project::FILE;
use super::{BlockKind, KeySpec, KeyStatus, Shape};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Diagnostic, Span};
use crate::model::reader::Context;
use crate::syntax::{Entry, Value};

/// Checks `entries` and all the blocks inside them.
pub fn check_tree(entries: &[Entry], kind: &BlockKind, cx: &Context) {
    check_block(entries, kind, cx);
    for entry in entries {
        let inner = kind.key(&entry.key).and_then(|key| key.shape.kind());
        if let (Some(inner), Some(block)) = (inner, entry.value.as_block()) {
            check_tree(&block.entries, inner, cx);
        }
    }
}

pub fn check_block(entries: &[Entry], kind: &BlockKind, cx: &Context) {
    let allows_no_effect = LazyCell::new(|| entries.iter().any(allows_no_effect));
    for (at, entry) in entries.iter().enumerate() {
        let Some(key) = kind.key(&entry.key) else {
            cx.report(unknown_key(entry, kind));
            continue;
        };
        if !key.repeats
            && let Some(first) = entries[..at].iter().rfind(|it| it.key.value == key.name)
        {
            cx.report(
                Diagnostic::new(DUPLICATE_KEY, format!("`{}` is given twice", key.name))
                    .at(entry.key.span, "given again here")
                    .also(first.key.span, "already given here"),
            );
        }
        if key.status == KeyStatus::NoEffect && *allows_no_effect {
            continue;
        }
        if let Some(problem) = check_entry(entry, key) {
            cx.report(problem);
        }
    }
}

fn allows_no_effect(entry: &Entry) -> bool {
    let Value::List(items) = &entry.value else { return false };
    let mut codes = items.iter().filter_map(|item| item.value.as_scalar());
    entry.key.value == "allow" && codes.any(|code| code.eq_ignore_ascii_case(NO_EFFECT.name))
}

fn check_entry(entry: &Entry, key: &KeySpec) -> Option<Diagnostic> {
    let KeySpec { name, shape, status, .. } = *key;
    Some(match status {
        KeyStatus::NoEffect => {
            Diagnostic::new(NO_EFFECT, format!("`{name}` has no effect on Athena"))
                .at(entry.key.span, "ignored")
        }
        KeyStatus::Refused => {
            Diagnostic::new(UNSUPPORTED_KEY, format!("`{name}` is not supported"))
                .at(entry.key.span, "ignoring it would change the results")
                .help(key.help())
        }
        _ if fits(&entry.value, shape) => return None,
        _ => Diagnostic::new(INVALID_VALUE, format!("`{name}` takes {}", shape.description()))
            .at(head(&entry.value), format!("expected {}", shape.description())),
    })
}

fn fits(value: &Value, shape: Shape) -> bool {
    match (shape, value) {
        (Shape::Any, _) | (Shape::Sql, Value::Raw(_)) => true,
        (Shape::Block(_) | Shape::PairsOr(_), Value::Block(block)) => block.name.is_none(),
        (Shape::Named(_), Value::Block(block)) => block.name.is_some(),
        (Shape::Pairs | Shape::PairsOr(_), Value::List(items)) => {
            items.iter().all(|item| item.key.is_some())
        }
        (Shape::List | Shape::Choices(_), Value::List(items)) => {
            items.iter().all(|item| item.key.is_none())
        }
        (Shape::Text | Shape::Flag | Shape::Integer | Shape::Duration | Shape::Choice(_), _) => {
            value.as_scalar().is_some()
        }
        _ => false,
    }
}

/// A value, or only the opening of one that is a block.
fn head(value: &Value) -> Span {
    let span = value.span();
    value.as_block().map_or(span, |block| Span { end: block.span.start + 1, ..span })
}

fn unknown_key(entry: &Entry, kind: &BlockKind) -> Diagnostic {
    let name = entry.key.as_str();
    let problem = Diagnostic::new(UNKNOWN_KEY, format!("unknown key `{name}` in {}", place(kind)))
        .at(entry.key.span, "unknown key");
    let belongs_in = |home| format!("`{name}` belongs in {}", place(home));
    // A key of the block just inside or just outside is likelier to be misplaced than misspelt.
    let is_parent = |outer: &&BlockKind| inner_kinds(outer).any(|inner| ptr::eq(inner, kind));
    let parents = ALL_KINDS.iter().copied().filter(is_parent);
    if let Some(home) = inner_kinds(kind).chain(parents).find(|home| takes(home, name)) {
        return problem.help(belongs_in(home));
    }
    let usable = kind.all_keys().filter(|key| key.status != KeyStatus::Refused);
    let problem = problem.suggest(name, usable.map(|key| key.name));
    match ALL_KINDS.iter().find(|home| takes(home, name)) {
        Some(home) if problem.help.is_none() => problem.help(belongs_in(home)),
        _ => problem,
    }
}

/// Every kind of block, the outer ones first.
static ALL_KINDS: LazyLock<Vec<&BlockKind>> = LazyLock::new(|| {
    let inward = |level: &Vec<&BlockKind>| {
        let inner: Vec<_> = level.iter().flat_map(|kind| inner_kinds(kind)).collect();
        (!inner.is_empty()).then_some(inner)
    };
    iter::successors(Some(vec![&FILE]), inward).flatten().collect()
});

fn takes(kind: &BlockKind, name: &str) -> bool {
    kind.key(name).is_some_and(|key| key.status == KeyStatus::Works)
}

fn inner_kinds(kind: &BlockKind) -> impl Iterator<Item = &'static BlockKind> + use<> {
    kind.all_keys().filter_map(|key| key.shape.kind())
}

fn place(kind: &BlockKind) -> String {
    if ptr::eq(kind, &FILE) { "the top level".into() } else { format!("`{}`", kind.name) }
}
