//! Reads typed values out of a block, and reports those that are wrong.

use std::cell::{Cell, RefCell};
use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

use rustc_hash::FxHashSet;

use super::constants::Constants;
use super::functions::Functions;
use super::keys::{self, BlockKind, KeySpec};
use super::tables::TableRegistry;
use super::{Name, names, template};
use crate::diagnostic::catalog::model::*;
use crate::diagnostic::{Diagnostic, MappedText, Span, Spanned};
use crate::syntax::{Block, Entry, Item, Value};
use crate::time::{Clock, Duration};

const MAX_SUGGESTIONS: usize = 100;
const MAX_ERRORS: usize = 10_000;

/// What every reader shares: the constants, the functions, the tables' names, and the problems so far.
#[derive(Debug, Default)]
pub struct Context {
    pub(super) constants: Constants,
    pub(super) functions: Functions,
    pub(super) tables: TableRegistry,
    problems: RefCell<Vec<Diagnostic>>,
    /// The place, code and message of each problem. A block may be read several times, as when others
    /// extend it, and its problems count once.
    reported: RefCell<FxHashSet<(Option<Span>, &'static str, String)>>,
    failures: Cell<usize>,
    errors: Cell<usize>,
    has_given_up: Cell<bool>,
}

impl Context {
    pub fn report(&self, problem: Diagnostic) {
        if problem.is_error() {
            self.fail();
        }
        let identity = (problem.span(), problem.code.name, problem.message.clone());
        if self.has_given_up() || !self.reported.borrow_mut().insert(identity) {
            return;
        }
        self.errors.update(|errors| errors + usize::from(problem.is_error()));
        if self.errors.get() > MAX_ERRORS {
            let message = format!("there are more than {MAX_ERRORS} errors; the rest are left out");
            self.give_up(Diagnostic::new(LIMIT_EXCEEDED, message));
        } else {
            self.problems.borrow_mut().push(problem);
        }
    }

    /// Reports that the project as a whole is beyond a limit. Nothing is reported after that.
    pub fn give_up(&self, problem: Diagnostic) {
        self.fail();
        if !self.has_given_up.replace(true) {
            self.problems.borrow_mut().push(problem);
        }
    }

    pub fn has_given_up(&self) -> bool {
        self.has_given_up.get()
    }

    /// Reports a problem that leaves nothing to return.
    pub fn refuse<T>(&self, problem: Diagnostic) -> Option<T> {
        self.report(problem);
        None
    }

    /// Counts as an error for [`Context::checked`], where the cause has been reported already.
    pub fn fail(&self) {
        self.failures.set(self.failures.get() + 1);
    }

    /// What `read` gives, unless it met an error.
    pub fn checked<T>(&self, read: impl FnOnce() -> Option<T>) -> Option<T> {
        let before = self.failures.get();
        read().filter(|_| self.failures.get() == before)
    }

    /// The declared names to pick a suggestion from. There are none after many problems, since to
    /// compare every wrong name with every declared one takes quadratic time.
    pub fn candidates<'a>(
        &self,
        names: impl Iterator<Item = &'a str>,
    ) -> impl Iterator<Item = &'a str> {
        names.take(if self.problems.borrow().len() < MAX_SUGGESTIONS { usize::MAX } else { 0 })
    }

    pub(super) fn into_problems(self) -> impl Iterator<Item = Diagnostic> {
        self.problems.into_inner().into_iter()
    }
}

/// One block. A getter gives `None` for a key that is absent, and for one whose value is wrong,
/// which it reports. Constants are expanded in every value.
#[derive(Debug, Clone, Copy)]
pub struct Reader<'a> {
    pub cx: &'a Context,
    block: &'a Block,
    kind: &'static BlockKind,
    key: Span,
    /// The block has no unknown key and no syntax error. If it has, a key that seems absent may only
    /// be misspelt, and is not reported as missing.
    whole: bool,
}

impl<'a> Reader<'a> {
    /// `key` is the span of the key that the block stands after.
    pub fn new(block: &'a Block, key: Span, kind: &'static BlockKind, cx: &'a Context) -> Self {
        let sound = cx.checked(|| {
            keys::check_block(&block.entries, kind, cx);
            Some(())
        });
        if block.damaged {
            cx.fail();
        }
        Self { cx, block, kind, key, whole: sound.is_some() && !block.damaged }
    }

    /// The block's name, or its key if it has none.
    pub fn span(&self) -> Span {
        self.block.name.as_ref().map_or(self.key, |name| name.span)
    }

    /// Whether it is safe to conclude anything from a key's absence.
    pub fn is_whole(&self) -> bool {
        self.whole
    }

    /// The block's name in lower case, which must be safe in SQL and as a file name.
    pub fn name(&self) -> Option<Name> {
        names::declared(self.block.name.as_ref()?, self.cx)
    }

    pub fn kind(&self) -> &'static BlockKind {
        self.kind
    }

    pub fn syntax(&self) -> &'a Block {
        self.block
    }

    pub fn entries(&self, key: &'a str) -> impl Iterator<Item = &'a Entry> + use<'a> {
        debug_assert!(self.kind.key(key).is_some(), "`{}` has no `{key}`", self.kind.name);
        self.block.entries.iter().filter(move |entry| entry.key.value == key)
    }

    pub fn entry(&self, key: &'a str) -> Option<&'a Entry> {
        self.entries(key).next()
    }

    pub fn has(&self, key: &'a str) -> bool {
        self.entry(key).is_some()
    }

    pub fn key_span(&self, key: &'a str) -> Option<Span> {
        self.entry(key).map(|entry| entry.key.span)
    }

    /// The span of the key's value, or of the block if the key is absent.
    pub fn value_span(&self, key: &'a str) -> Span {
        self.entry(key).map_or(self.span(), |entry| entry.value.span())
    }

    /// Reports the key if it is absent: `block.require("sql")?.sql("sql")`.
    pub fn require(&self, key: &'a str) -> Option<&Self> {
        if !self.has(key) {
            self.missing(&format!("`{key}`"), self.kind.key(key).map(KeySpec::help).as_deref());
        }
        self.has(key).then_some(self)
    }

    /// Reports that the block lacks `what`, unless another of its errors may be the cause.
    pub fn missing(&self, what: &str, help: Option<&str>) {
        if !self.whole {
            return self.cx.fail();
        }
        let message = format!("this `{}` needs {what}", self.kind.name);
        let problem =
            Diagnostic::new(MISSING_KEY, message).at(self.span(), format!("lacks {what}"));
        self.cx.report(Diagnostic { help: help.map(str::to_owned), ..problem });
    }

    /// Reports each of `keys` that is present: "`key` {reason}".
    pub fn forbid(&self, keys: impl IntoIterator<Item = &'a str>, reason: &str) {
        for entry in keys.into_iter().filter_map(|key| self.entry(key)).filter(|_| self.whole) {
            let message = format!("`{}` {reason}", entry.key.value);
            self.cx.report(Diagnostic::new(CONFLICTING_KEYS, message).at(entry.key.span, ""));
        }
    }

    /// The one of `keys` that is present. More than one is an error.
    pub fn one_of(&self, keys: &[&'a str]) -> Option<&'a str> {
        let mut present =
            self.block.entries.iter().filter(|entry| keys.contains(&entry.key.as_str()));
        let first = &present.next()?.key;
        if let Some(Entry { key, .. }) = present.find(|entry| entry.key.value != first.value) {
            let message = format!("`{}` cannot be combined with `{}`", key.value, first.value);
            let problem = Diagnostic::new(CONFLICTING_KEYS, message).at(key.span, "remove this");
            self.cx.report(problem.also(first.span, "or this"));
        }
        Some(first)
    }

    pub fn text(&self, key: &'a str) -> Option<Spanned<String>> {
        self.scalar(&self.entry(key)?.value)
    }

    /// A text in lower case: a name that refers to something.
    pub fn word(&self, key: &'a str) -> Option<Name> {
        Some(self.text(key)?.map(|text| text.to_lowercase()))
    }

    /// A text that `parse` turns into a value, or into the reason why it is none.
    pub fn parsed<T>(
        &self,
        key: &'a str,
        parse: impl FnOnce(&str) -> Result<T, String>,
    ) -> Option<Spanned<T>> {
        let text = self.text(key)?;
        match parse(&text) {
            Ok(value) => Some(Spanned::new(value, text.span)),
            Err(reason) => self.cx.refuse(invalid(key, &text, reason)),
        }
    }

    /// One of the table's words for this key, in any letter case.
    pub fn choice(&self, key: &'a str) -> Option<Spanned<&'static str>> {
        self.choose(key, &self.text(key)?)
    }

    /// The key's word, or `default` if it is absent. `None` only if the value is wrong.
    pub fn choice_or(&self, key: &'a str, default: &'static str) -> Option<&'static str> {
        if self.has(key) { Some(self.choice(key)?.value) } else { Some(default) }
    }

    pub fn description(&self) -> Option<String> {
        Some(self.text("description")?.value)
    }

    pub fn flag(&self, key: &'a str) -> Option<bool> {
        Some(self.choice(key)?.value == "yes")
    }

    pub fn integer<T>(&self, key: &'a str, range: RangeInclusive<T>) -> Option<Spanned<T>>
    where
        T: FromStr + PartialOrd + Display,
    {
        self.parsed(key, |text| {
            let (least, most) = (range.start(), range.end());
            let number = text.parse().ok().filter(|number| range.contains(number));
            number.ok_or_else(|| format!("expected a whole number from {least} to {most}"))
        })
    }

    pub fn duration(&self, key: &'a str) -> Option<Spanned<Duration>> {
        self.parsed(key, str::parse)
    }

    pub fn clock(&self, key: &'a str) -> Option<Clock> {
        let name = self.text(key)?;
        Clock::named(&name).or_else(|| {
            let expected =
                "expected a zone such as \"Asia/Tokyo\", or an offset such as \"+09:00\"";
            let zones: Vec<_> = Clock::names().collect();
            let zones = self.cx.candidates(zones.iter().map(AsRef::as_ref));
            self.cx.refuse(invalid(key, &name, expected).suggest(&name, zones))
        })
    }

    /// The items of a list. Empty if the key is absent.
    pub fn list(&self, key: &'a str) -> Vec<Spanned<String>> {
        self.items(key).filter_map(|item| self.scalar(&item.value)).collect()
    }

    pub fn nonempty_list(&self, key: &'a str) -> Vec<Spanned<String>> {
        if self.whole && self.items(key).next().is_none() {
            let problem = Diagnostic::new(INVALID_VALUE, format!("`{key}` is empty"));
            self.cx.report(problem.at(self.value_span(key), "expected at least one item"));
        }
        self.list(key)
    }

    pub fn choices(&self, key: &'a str) -> Vec<Spanned<&'static str>> {
        self.list(key).iter().filter_map(|text| self.choose(key, text)).collect()
    }

    pub fn pairs(&self, key: &'a str) -> Vec<(Spanned<String>, Spanned<String>)> {
        let pair = |item: &Item| {
            Some((
                self.cx.constants.expand(item.key.as_ref()?, self.cx)?,
                self.scalar(&item.value)?,
            ))
        };
        self.items(key).filter_map(pair).collect()
    }

    /// SQL in which every `${…}` still stands. Liquid is refused.
    pub fn sql(&self, key: &'a str) -> Option<MappedText> {
        let sql = self.sql_with_liquid(key)?;
        template::refuse_liquid(&sql, self.cx)?;
        Some(sql)
    }

    pub(super) fn sql_with_liquid(&self, key: &'a str) -> Option<MappedText> {
        let entry = self.entry(key)?;
        match &entry.value {
            // The text of a damaged block may have run on past its end.
            Value::Raw(raw) if !self.block.damaged => template::prepare(&entry.key, raw, self.cx),
            _ => None,
        }
    }

    pub fn block(&self, key: &'a str) -> Option<Reader<'a>> {
        self.blocks(key).next()
    }

    pub fn blocks(&self, key: &'a str) -> impl Iterator<Item = Reader<'a>> + use<'a> {
        let (cx, kind) = (self.cx, self.kind.key(key).and_then(|key| key.shape.kind()));
        self.entries(key).filter_map(move |entry| {
            Some(Reader::new(entry.value.as_block()?, entry.key.span, kind?, cx))
        })
    }

    fn items(&self, key: &'a str) -> impl Iterator<Item = &'a Item> + use<'a> {
        self.entries(key).flat_map(|entry| match &entry.value {
            Value::List(items) => items.as_slice(),
            _ => &[],
        })
    }

    fn scalar(&self, value: &Value) -> Option<Spanned<String>> {
        self.cx.constants.expand(value.as_scalar()?, self.cx)
    }

    fn choose(&self, key: &str, text: &Spanned<String>) -> Option<Spanned<&'static str>> {
        let words = self.kind.key(key)?.shape.choices();
        if let Some(word) = words.iter().find(|word| word.eq_ignore_ascii_case(text)) {
            return Some(Spanned::new(word, text.span));
        }
        let problem = match words.len() {
            ..=8 => invalid(key, text, format!("expected {}", alternatives(words))),
            _ => invalid(key, text, "unknown value").help(format!("write {}", alternatives(words))),
        };
        self.cx.refuse(problem.suggest(text, words.iter().copied()))
    }
}

/// The error for a value that `key` cannot take.
pub fn invalid(key: &str, text: &Spanned<String>, reason: impl Into<String>) -> Diagnostic {
    let message = format!("`{key}` cannot be `{}`", names::excerpt(text));
    Diagnostic::new(INVALID_VALUE, message).at(text.span, reason)
}

/// "`a`, `b` or `c`".
pub fn alternatives(words: &[&str]) -> String {
    match words {
        [] => "nothing".into(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` or `{last}`", others.join("`, `")),
    }
}
