//! Finds the names that a query uses as tables, and those of its CTEs, without parsing it.

use rustc_hash::FxHashMap;

use super::keywords::is_reserved;
use super::limits::lower;
use super::{Tokens, errors, plain};
use crate::diagnostic::{MappedText, Spanned, TextRange};
use crate::syntax::sql_text::is_name_character;

/// Every name that the query may use as a table (lower case, in parts), found from its tokens
/// alone so that views can be put in order before any is checked. CTE names in scope are left out.
pub fn table_names(sql: &MappedText) -> Vec<Spanned<Vec<String>>> {
    scan(sql).tables
}

/// Where the name of each CTE is declared, at any depth.
pub fn cte_names(sql: &MappedText) -> Vec<TextRange> {
    scan(sql).ctes
}

#[derive(Default)]
struct RelationNames {
    tables: Vec<Spanned<Vec<String>>>,
    ctes: Vec<TextRange>,
}

fn scan(sql: &MappedText) -> RelationNames {
    let Some(tokens) = Tokens::skim(sql) else { return RelationNames::default() };
    if errors::require_query(&tokens).is_err() {
        return RelationNames::default();
    }
    let mut scan = NameScan::new(&tokens);
    let tables = (0..tokens.count()).filter_map(|index| scan.step(index)).collect();
    RelationNames { tables, ctes: scan.declared }
}

struct NameScan<'a> {
    tokens: &'a Tokens<'a>,
    group: Brackets,
    outer: Vec<Brackets>,
    /// How many CTEs of each name are in scope.
    in_scope: FxHashMap<String, usize>,
    /// The names of all CTEs so far.
    declared: Vec<TextRange>,
    table_is_next: bool,
}

/// The state inside one pair of brackets.
#[derive(Default)]
struct Brackets {
    clause: CurrentClause,
    ctes: Vec<String>,
    /// The CTE being defined, which its own body cannot see.
    pending: Option<String>,
}

#[derive(Default, Clone, Copy, PartialEq)]
enum CurrentClause {
    /// Not in a query: `extract(day FROM ts)` names no table.
    #[default]
    None,
    With {
        recursive: bool,
    },
    From,
    Other,
}

impl<'a> NameScan<'a> {
    fn new(tokens: &'a Tokens<'a>) -> Self {
        let (group, outer, in_scope, declared) = Default::default();
        Self { tokens, group, outer, in_scope, declared, table_is_next: false }
    }

    fn step(&mut self, index: usize) -> Option<Spanned<Vec<String>>> {
        let tokens = self.tokens;
        let table_is_next = std::mem::take(&mut self.table_is_next);
        let clause = self.group.clause;
        match lower(tokens.text(index), &mut [0; 9]) {
            b"(" | b"[" => {
                let clause = if table_is_next { CurrentClause::From } else { CurrentClause::None };
                let inner = Brackets { clause, ..Brackets::default() };
                self.outer.push(std::mem::replace(&mut self.group, inner));
                self.table_is_next = table_is_next;
            }
            b")" | b"]" => self.close(index),
            b"with" if index == 0 || tokens.follows(index, &["("]) => {
                self.group.clause =
                    CurrentClause::With { recursive: tokens.is(index + 1, "recursive") };
            }
            b"select" | b"values" => self.group.clause = CurrentClause::Other,
            b"where" | b"group" | b"having" | b"order" | b"union" | b"except" | b"intersect"
                if clause == CurrentClause::From =>
            {
                self.group.clause = CurrentClause::Other;
            }
            b"window" if tokens.is(index + 2, "as") && tokens.is(index + 3, "(") => {
                self.group.clause = CurrentClause::Other;
            }
            b"from" if clause != CurrentClause::None && !tokens.follows(index, &["distinct"]) => {
                self.group.clause = CurrentClause::From;
                self.table_is_next = true;
            }
            b"join" | b"table" => self.table_is_next = true,
            b"," => self.table_is_next = clause == CurrentClause::From,
            _ if table_is_next => return self.table(index),
            _ => self.note_cte(index),
        }
        None
    }

    fn close(&mut self, index: usize) {
        let Some(enclosing) = self.outer.pop() else { return };
        for name in std::mem::replace(&mut self.group, enclosing).ctes {
            self.in_scope.entry(name).and_modify(|count| *count -= 1);
        }
        // Otherwise these were the CTE's column names, and its body is still to come.
        if !self.tokens.is(index + 1, "as") {
            self.declare_pending();
        }
    }

    fn note_cte(&mut self, index: usize) {
        if let CurrentClause::With { recursive } = self.group.clause
            && self.tokens.follows(index, &["with", "recursive", ","])
            && let Some(name) = self.name(index)
        {
            self.group.pending = Some(name);
            self.declared.push(self.tokens.range(index));
            if recursive {
                self.declare_pending();
            }
        }
    }

    fn declare_pending(&mut self) {
        if let Some(name) = self.group.pending.take() {
            *self.in_scope.entry(name.clone()).or_default() += 1;
            self.group.ctes.push(name);
        }
    }

    fn table(&self, first: usize) -> Option<Spanned<Vec<String>>> {
        let mut parts = vec![self.name(first)?];
        let mut last = first;
        while self.tokens.is(last + 1, ".") {
            last += 2;
            parts.push(self.name(last)?);
        }
        let is_cte =
            parts.len() == 1 && self.in_scope.get(&parts[0]).is_some_and(|&count| count > 0);
        let span = self.tokens.sql().span_of(self.tokens.through(first, last));
        (!is_cte && !self.tokens.is(last + 1, "(")).then(|| Spanned::new(parts, span))
    }

    fn name(&self, index: usize) -> Option<String> {
        let text = self.tokens.text(index);
        if text.starts_with(['"', '`']) {
            return Some(plain::unquote(text).to_lowercase());
        }
        let is_word = text.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && text.chars().all(is_name_character);
        (is_word && !is_reserved(text)).then(|| text.to_lowercase())
    }
}
