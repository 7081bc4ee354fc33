//! `constant` blocks, and the `@{name}` that stands for one.

use std::cell::Cell;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::names::{self, Namespace};
use super::reader::{Context, Reader};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Diagnostic, Span, Spanned, closest};

/// The most that one constant may expand to: Athena's limit on a whole statement.
pub const MAX_CONSTANT_BYTES: usize = 256 << 10;
/// The most that all uses of constants may add up to.
pub const MAX_EXPANDED_BYTES: usize = 16 << 20;
/// The longest chain of constants that use one another.
pub const MAX_CONSTANT_DEPTH: usize = 64;

#[derive(Debug, Default)]
pub struct Constants {
    /// Absent for a constant whose error has been reported.
    values: FxHashMap<String, Option<String>>,
    /// For each constant, how many constants make up the longest chain that starts at it.
    depths: FxHashMap<String, usize>,
    expanded_bytes: Cell<usize>,
}

type Definitions<'a> = FxHashMap<String, Option<&'a Spanned<String>>>;

impl Constants {
    pub fn read<'a>(
        blocks: impl Iterator<Item = Reader<'a>>,
        overrides: &[(String, String)],
        cx: &Context,
    ) -> Constants {
        let (mut namespace, mut definitions) = (Namespace::default(), Definitions::default());
        for block in blocks {
            if let Some(name) = block.name().filter(|name| namespace.declare(name, cx)) {
                let entry = block.require("value").and_then(|block| block.entry("value"));
                let entry = entry.filter(|_| !block.syntax().damaged);
                definitions.insert(name.value, entry.and_then(|entry| entry.value.as_scalar()));
            }
        }
        let mut constants = Constants::default();
        for (name, value) in overrides {
            if !namespace.contains(&name.to_lowercase()) {
                let message =
                    format!("`--set` names the unknown constant `{}`", names::excerpt(name));
                cx.report(Diagnostic::new(UNKNOWN_NAME, message).suggest(name, namespace.names()));
            }
            constants.values.insert(name.to_lowercase(), Some(value.clone()));
        }
        for name in definitions.keys() {
            constants.values.entry(name.clone()).or_default();
        }
        for (name, _) in overrides {
            definitions.remove(&name.to_lowercase());
        }
        for name in definitions.keys().cloned().sorted() {
            constants.define(name, &mut definitions, &mut Vec::new(), cx);
        }
        constants
    }

    /// Gives `name` a value until it is removed, unless it has one. Returns whether it was added.
    pub fn add(&mut self, name: &str, value: &str) -> bool {
        let is_new = !self.values.contains_key(name);
        self.values.entry(name.into()).or_insert_with(|| Some(value.into()));
        is_new
    }

    pub fn remove(&mut self, name: &str) {
        self.values.remove(name);
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    /// Expands a pending constant, after those that it uses. `path` holds those that wait for it.
    fn define(
        &mut self,
        name: String,
        pending: &mut Definitions,
        path: &mut Vec<String>,
        cx: &Context,
    ) {
        let Some(Some(text)) = pending.remove(&name) else { return };
        path.push(name);
        for (_, used) in uses(text) {
            let used = used.to_lowercase();
            if let Some(start) = path.iter().position(|name| *name == used) {
                let chain = path[start..].iter().chain([&used]).join("` → `");
                let problem =
                    Diagnostic::new(CYCLIC_CONSTANT, format!("`{used}` is defined by itself"));
                cx.report(problem.at(text.span, format!("`{chain}`")));
            } else if path.len() == MAX_CONSTANT_DEPTH && pending.contains_key(&used) {
                cx.report(too_deep(text.span));
                pending.clear();
            } else {
                self.define(used, pending, path, cx);
            }
        }
        // `path` shows only part of a chain whose far end was defined earlier.
        let depth_of = |(_, used): (_, &str)| *self.depths.get(&used.to_lowercase()).unwrap_or(&1);
        let depth = 1 + uses(text).map(depth_of).max().unwrap_or(0);
        let value = self.expand(text, cx).and_then(|value| {
            if depth > MAX_CONSTANT_DEPTH {
                return cx.refuse(too_deep(text.span));
            } else if value.len() <= MAX_CONSTANT_BYTES {
                return Some(value.value);
            }
            let message = format!("a constant expands to over {} KiB", MAX_CONSTANT_BYTES >> 10);
            cx.refuse(Diagnostic::new(LIMIT_EXCEEDED, message).at(text.span, "too long"))
        });
        if let Some(name) = path.pop() {
            self.depths.insert(name.clone(), depth);
            self.values.insert(name, value);
        }
    }

    /// A word or a string, with each constant's value in its place.
    pub fn expand(&self, text: &Spanned<String>, cx: &Context) -> Option<Spanned<String>> {
        // Escapes shift the offsets, so a use has a span of its own only in a text without any.
        let quotes = text.span.range().len().checked_sub(text.len()).filter(|extra| *extra <= 2);
        let place = |range: Range<usize>| match quotes {
            Some(quotes @ (0 | 2)) if !text.contains(['"', '\\', '\n', '\t']) => {
                let start = text.span.start as usize + quotes / 2;
                Span::new(text.span.file, start + range.start..start + range.end)
            }
            _ => text.span,
        };
        cx.checked(|| {
            let (mut expanded, mut copied) = (String::new(), 0);
            for (range, name) in uses(text) {
                expanded.push_str(&text[copied..range.start]);
                copied = range.end;
                expanded.extend(self.value(name, || place(range), cx));
            }
            Some(Spanned::new(expanded + &text[copied..], text.span))
        })
    }

    /// The value for one use of a constant.
    pub fn value(&self, name: &str, place: impl FnOnce() -> Span, cx: &Context) -> Option<&str> {
        let Some(value) = self.values.get(&name.to_lowercase()) else {
            let message = format!("unknown constant `{}`", names::excerpt(name));
            let problem = Diagnostic::new(UNKNOWN_NAME, message).at(place(), "not declared");
            let help = match closest(name, cx.candidates(self.values.keys().map(String::as_str))) {
                Some(meant) => format!("did you mean `@{{{meant}}}`?"),
                None => format!("declare it: `constant: {name} {{ value: \"…\" }}`"),
            };
            return cx.refuse(problem.help(help));
        };
        self.expanded_bytes.update(|bytes| bytes + value.as_ref().map_or(0, String::len));
        if value.is_some() && self.expanded_bytes.get() <= MAX_EXPANDED_BYTES {
            return value.as_deref();
        }
        if value.is_some() {
            let message =
                format!("constants expand to over {} MiB in all", MAX_EXPANDED_BYTES >> 20);
            cx.give_up(Diagnostic::new(LIMIT_EXCEEDED, message).at(place(), "passed here"));
        }
        cx.fail();
        None
    }
}

fn too_deep(place: Span) -> Diagnostic {
    let message = format!("constants use one another more than {MAX_CONSTANT_DEPTH} deep");
    Diagnostic::new(LIMIT_EXCEEDED, message).at(place, "too deep")
}

/// Each `@{name}` in `text`, with the name.
pub fn uses(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    super::template::placeholders(text, "@{")
}
