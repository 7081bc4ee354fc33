//! `function` blocks, and the calls that stand for their SQL.

use std::cell::Cell;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::constants::MAX_EXPANDED_BYTES;
use super::names::{self, Namespace};
use super::reader::{Context, Reader};
use super::{Name, seed, template};
use crate::athena::MAX_STATEMENT_BYTES;
use crate::diagnostic::catalog::model::{INVALID_FUNCTION, LIMIT_EXCEEDED};
use crate::diagnostic::{Diagnostic, MappedText, Span};
use crate::sql::TableColumn;
use crate::sql::inline::{self, InlineFunction};

/// The most calls inside one another, in arguments or through bodies.
pub const MAX_FUNCTION_DEPTH: usize = 32;

#[derive(Debug, Default)]
pub struct Functions {
    /// Absent for one that has yet to be checked, or whose error has been reported.
    by_name: FxHashMap<String, Option<InlineFunction>>,
    inlined_bytes: Cell<usize>,
}

struct Declared {
    name: Name,
    parameters: Vec<TableColumn>,
    body: MappedText,
}

impl Functions {
    pub fn read<'a>(blocks: impl Iterator<Item = Reader<'a>>, cx: &Context) -> Functions {
        let (mut functions, mut namespace) = (Functions::default(), Namespace::default());
        let mut pending = FxHashMap::default();
        for block in blocks {
            let Some(name) = name_of(block).filter(|name| namespace.declare(name, cx)) else {
                continue;
            };
            functions.by_name.insert(name.value.clone(), None);
            let declared = cx.checked(|| declared(block, name)).filter(|_| block.is_whole());
            pending.extend(declared.map(|it| (it.name.value.clone(), it)));
        }
        for name in pending.keys().cloned().sorted() {
            functions.define(&name, &mut pending, &mut Vec::new(), cx);
        }
        functions
    }

    /// Checks a pending function, after those that it calls. `path` holds those that wait for it.
    fn define(
        &mut self,
        name: &str,
        pending: &mut FxHashMap<String, Declared>,
        path: &mut Vec<String>,
        cx: &Context,
    ) {
        let Some(Declared { name, parameters, body }) = pending.remove(name) else { return };
        path.push(name.value.clone());
        for (called, place) in self.all_calls(&body) {
            if let Some(start) = path.iter().position(|name| *name == called) {
                let chain = path[start..].iter().chain([&called]).join("` → `");
                let problem = Diagnostic::new(INVALID_FUNCTION, format!("`{called}` calls itself"));
                cx.report(
                    problem
                        .at(place, format!("`{chain}`"))
                        .help("a function is inlined, so it cannot recurse"),
                );
            } else if path.len() == MAX_FUNCTION_DEPTH && pending.contains_key(&called) {
                cx.report(too_deep(place));
            } else {
                self.define(&called, pending, path, cx);
            }
        }
        path.pop();
        let (key, mut problems) = (name.value.clone(), Vec::new());
        let body = self.inline(body, cx);
        let checked =
            body.and_then(|body| InlineFunction::check(name, parameters, body, &mut problems));
        let is_sound = !problems.iter().any(Diagnostic::is_error);
        self.by_name.insert(key, checked.filter(|_| is_sound));
        problems.into_iter().for_each(|problem| cx.report(problem));
    }

    /// Each declared function's name that has a bracket after it, and where.
    fn all_calls(&self, sql: &MappedText) -> Vec<(String, Span)> {
        let named =
            crate::syntax::sql_text::words(sql.as_str()).filter(|it| self.by_name.contains_key(it));
        let first_call = |name: String| {
            let call = inline::calls(sql.as_str(), |it| it == name).into_iter().next()?;
            Some((name, sql.span_of(call.range)))
        };
        named.unique().filter_map(first_call).collect()
    }

    /// With each function's SQL in place of its calls.
    pub fn inline(&self, sql: MappedText, cx: &Context) -> Option<MappedText> {
        if self.by_name.is_empty() { Some(sql) } else { self.inline_at(sql, 0, cx) }
    }

    fn inline_at(&self, sql: MappedText, depth: usize, cx: &Context) -> Option<MappedText> {
        let calls = inline::calls(sql.as_str(), |name| self.by_name.contains_key(name));
        let edits = calls.into_iter().map(|call| {
            let place = sql.span_of(call.range.clone());
            let Some(function) = &self.by_name[&call.name] else {
                cx.fail();
                return None;
            };
            if depth == MAX_FUNCTION_DEPTH {
                return cx.refuse(too_deep(place));
            }
            let arguments =
                call.arguments.into_iter().map(|it| self.inline_at(sql.slice(it), depth + 1, cx));
            let arguments: Vec<_> = arguments.collect::<Option<_>>()?;
            self.make_room(function.applied_length(&arguments), place, cx)?;
            let inlined = function.apply(&arguments, place).map_err(|problem| cx.report(problem));
            Some((call.range, inlined.ok()?))
        });
        let edits = edits.collect::<Option<_>>()?;
        Some(template::splice(&sql, edits))
    }

    /// A function that uses its argument twice doubles the text with each call inside another.
    fn make_room(&self, bytes: usize, place: Span, cx: &Context) -> Option<()> {
        if bytes > MAX_STATEMENT_BYTES {
            let message = format!(
                "inlined, this call is longer than the {} KiB that Athena takes",
                MAX_STATEMENT_BYTES >> 10
            );
            return cx.refuse(Diagnostic::new(LIMIT_EXCEEDED, message).at(place, "too long"));
        }
        self.inlined_bytes.update(|total| total + bytes);
        if self.inlined_bytes.get() > MAX_EXPANDED_BYTES {
            let message =
                format!("functions expand to over {} MiB in all", MAX_EXPANDED_BYTES >> 20);
            cx.give_up(Diagnostic::new(LIMIT_EXCEEDED, message).at(place, "passed here"));
            return None;
        }
        Some(())
    }
}

fn name_of(block: Reader) -> Option<Name> {
    let name = block.name()?;
    let fault = match name.as_str() {
        taken if inline::is_built_in(taken) => "SQL has a function or a keyword of this name",
        number if number.starts_with(|it: char| it.is_ascii_digit()) => "it starts with a digit",
        _ => return Some(name),
    };
    block.cx.refuse(names::invalid_name(&name, fault))
}

fn declared(block: Reader, name: Name) -> Option<Declared> {
    // A parameter's name goes into a comment, so it must be plain.
    let parameters =
        seed::typed_columns(block.blocks("parameter").filter(|it| it.name().is_some()));
    Some(Declared { name, parameters, body: block.require("sql")?.sql("sql")? })
}

fn too_deep(place: Span) -> Diagnostic {
    let message = format!("functions are called more than {MAX_FUNCTION_DEPTH} deep");
    Diagnostic::new(LIMIT_EXCEEDED, message).at(place, "too deep")
}
