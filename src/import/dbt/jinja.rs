//! Takes the `is_incremental()` branches out of a compiled query, without running any Jinja.
//!
//! The model's own text is a pattern for its compiled text: what Jinja fills in matches anything, and
//! the rest only itself. Where that pattern can match in just one way, it shows what each branch became.

use std::ops::Range;

use itertools::Itertools;
use regex_lite::Regex;

/// The tags that an `end…` tag closes. So does a `set` with no `=`.
const BLOCKS: [&str; 8] = ["if", "for", "macro", "call", "filter", "raw", "with", "block"];

const CONDITION: &str = "is_incremental";

#[derive(Default)]
pub struct Template<'a> {
    /// What stands before each branch, and after the last.
    sections: Vec<Section<'a>>,
    pub branches: Vec<Branch<'a>>,
}

/// `{% if is_incremental() %} … {% else %} … {% endif %}`, at the top level.
#[derive(Default)]
pub struct Branch<'a> {
    pub incremental: Section<'a>,
    pub full: Section<'a>,
}

#[derive(Default)]
pub struct Section<'a> {
    pieces: Vec<Piece<'a>>,
    /// As the author wrote it, without Jinja's comments.
    pub text: String,
    /// The Jinja in it, but for `config`.
    code: String,
    /// Whether it sets something that the rest of the model may use.
    has_effects: bool,
}

#[derive(PartialEq)]
enum Piece<'a> {
    Text(&'a str),
    /// `ref`, `source` or `this`.
    Relation,
    Anything,
}

enum Token<'a> {
    Text,
    Expression(&'a str),
    Tag(&'a str),
    Comment,
}

impl<'a> Template<'a> {
    pub fn parse(raw: &'a str) -> Self {
        let mut template = Template { sections: vec![Section::default()], branches: Vec::new() };
        // While a branch is open: the branch, and whether its incremental side is being read.
        let mut open: Option<(Branch, bool)> = None;
        let mut depth = 0_usize;
        for (token, written) in tokens(raw) {
            let tag = if let Token::Tag(tag) = token { squeezed(tag) } else { String::new() };
            match (tag.as_str(), &mut open) {
                _ if depth > 0 => {}
                ("ifis_incremental()" | "ifnotis_incremental()", None) => {
                    open = Some((Branch::default(), !tag.starts_with("ifnot")));
                    continue;
                }
                ("else", Some((_, is_incremental))) => {
                    *is_incremental ^= true;
                    continue;
                }
                ("endif", Some(_)) => {
                    template.branches.extend(open.take().map(|(branch, _)| branch));
                    template.sections.push(Section::default());
                    continue;
                }
                // Its other conditions cannot be followed, so the branch is marked as hidden logic.
                (tag, Some((branch, _))) if tag.starts_with("elif") => {
                    branch.full.code += CONDITION
                }
                _ => {}
            }
            let last = template.sections.len() - 1;
            let section = match &mut open {
                Some((branch, true)) => &mut branch.incremental,
                Some((branch, false)) => &mut branch.full,
                None => &mut template.sections[last],
            };
            section.push(token, written, &mut depth);
        }
        template
    }

    /// The Jinja that runs in a full refresh.
    pub fn code(&self) -> String {
        let full = self.branches.iter().map(|branch| &branch.full);
        self.sections.iter().chain(full).map(|section| &section.code).join("\n")
    }

    /// Whether it asks `is_incremental()` in some other way than a plain branch, whose only effect is
    /// its own text.
    pub fn hides_condition(&self) -> bool {
        let mut sides = self.branches.iter().flat_map(|it| [&it.incremental, &it.full]);
        self.code().contains(CONDITION) || sides.any(|side| side.has_effects)
    }

    /// The query of a full refresh, from one that was compiled in either way. `relations` are what
    /// `ref` and `source` may give, and `this` is the model's own. Absent if it cannot be told.
    pub fn full_query(&self, compiled: &str, relations: &[String], this: &str) -> Option<String> {
        let names = relations.iter().map(String::as_str).chain([this]).map(regex_lite::escape);
        let relation = format!("(?:{})", names.format("|"));
        let find = |is_incremental, anything| {
            self.places(compiled, is_incremental, &Patterns { relation: &relation, anything })
        };
        let may_be_full = find(false, ".*?").is_some();
        let Some(places) = find(true, ".*?") else {
            return may_be_full.then(|| compiled.to_owned());
        };
        // The earliest match and the latest are the same only if there is no other.
        let is_certain = find(true, ".*").is_some_and(|latest| {
            latest.iter().zip(&places).all(|(a, b)| a == b || (a.is_empty() && b.is_empty()))
        });
        if !is_certain {
            return None;
        } else if may_be_full && places.iter().all(Range::is_empty) {
            return self.branches.iter().all(|it| it.full.is_blank()).then(|| compiled.to_owned());
        } else if may_be_full && !places.iter().any(|place| compiled[place.clone()].contains(this))
        {
            return None;
        }
        let mut query = compiled.to_owned();
        for (place, branch) in places.into_iter().zip(&self.branches).rev() {
            let text = branch.full.plain_text()?;
            let space = if place.is_empty() || text.contains("--") { "\n" } else { "" };
            query.replace_range(place, &format!("{space}{text}{space}"));
        }
        Some(query)
    }

    /// Where one side of each branch lies, without the white space around it.
    fn places(
        &self,
        compiled: &str,
        is_incremental: bool,
        patterns: &Patterns,
    ) -> Option<Vec<Range<usize>>> {
        let sides = self.branches.iter().map(|branch| {
            let side = if is_incremental { &branch.incremental } else { &branch.full };
            format!("({})", side.pattern(patterns))
        });
        let parts = self.sections.iter().map(|it| it.pattern(patterns)).interleave(sides);
        let pattern = format!(r"(?s)^\s*{}\s*$", parts.format(r"\s*"));
        let found = Regex::new(&pattern).ok()?.captures(compiled)?;
        let trimmed = |side: regex_lite::Match| {
            let start = side.end() - side.as_str().trim_start().len();
            start..start + side.as_str().trim().len()
        };
        found.iter().skip(1).map(|side| side.map(trimmed)).collect()
    }
}

struct Patterns<'a> {
    relation: &'a str,
    anything: &'a str,
}

impl<'a> Section<'a> {
    pub fn is_blank(&self) -> bool {
        self.text.trim().is_empty()
    }

    /// `depth` counts the blocks that are open. All that a block holds is one piece.
    fn push(&mut self, token: Token<'a>, written: &'a str, depth: &mut usize) {
        let is_outermost = *depth == 0;
        let piece = match token {
            Token::Comment => return,
            Token::Expression(code) if is_call(code, "config") => return,
            Token::Text => Some(Piece::Text(written)),
            Token::Expression(code) => {
                self.code.extend([code, "\n"]);
                let is_relation = code == "this" || is_call(code, "ref") || is_call(code, "source");
                Some(if is_relation { Piece::Relation } else { Piece::Anything })
            }
            Token::Tag(code) => {
                self.code.extend([code, "\n"]);
                let keyword = code.split(|it: char| !it.is_ascii_alphabetic()).next().unwrap_or("");
                let opens = BLOCKS.contains(&keyword) || (keyword == "set" && !code.contains('='));
                *depth = (*depth + usize::from(opens))
                    .saturating_sub(usize::from(keyword.starts_with("end")));
                let is_effect = matches!(keyword, "set" | "do" | "macro");
                self.has_effects |= is_effect || matches!(keyword, "call" | "import" | "from");
                (!is_effect).then_some(Piece::Anything)
            }
        };
        self.text += written;
        self.pieces.extend(piece.filter(|_| is_outermost));
    }

    fn pattern(&self, patterns: &Patterns) -> String {
        let parts = self.pieces.iter().flat_map(|piece| match piece {
            Piece::Text(text) => text.split_ascii_whitespace().map(regex_lite::escape).collect(),
            Piece::Relation => vec![patterns.relation.to_owned()],
            Piece::Anything => vec![patterns.anything.to_owned()],
        });
        parts.collect_vec().join(r"\s*")
    }

    /// Absent if Jinja would have to fill something in.
    fn plain_text(&self) -> Option<&str> {
        self.code.is_empty().then(|| self.text.trim())
    }
}

/// Whether `code` is one call of `function`, with nothing after it.
fn is_call(code: &str, function: &str) -> bool {
    let Some(call) = code.strip_prefix(function).map(str::trim_start) else { return false };
    call.starts_with('(')
        && call.ends_with(')')
        && (function == "config" || call.find(')') == Some(call.len() - 1))
}

fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// Each token, with its whole text.
fn tokens(mut rest: &str) -> impl Iterator<Item = (Token<'_>, &str)> {
    std::iter::from_fn(move || {
        let inside = |end: usize| rest[2..end].trim_matches(['-', '+']).trim();
        let (token, length) = match rest.as_bytes() {
            [] => return None,
            [b'{', b'#', ..] => {
                (Token::Comment, rest[2..].find("#}").map_or(rest.len(), |it| it + 4))
            }
            [b'{', b'{', ..] => match closer(rest, b"}}") {
                Some(end) => (Token::Expression(inside(end)), end + 2),
                None => (Token::Text, rest.len()),
            },
            [b'{', b'%', ..] => match closer(rest, b"%}") {
                Some(end) => (Token::Tag(inside(end)), end + 2),
                None => (Token::Text, rest.len()),
            },
            text => {
                let opener =
                    text.windows(2).position(|it| matches!(it, [b'{', b'{' | b'%' | b'#']));
                (Token::Text, opener.unwrap_or(rest.len()))
            }
        };
        let written;
        (written, rest) = rest.split_at(length);
        Some((token, written))
    })
}

/// Where `mark` first stands outside Jinja's strings and dictionaries.
fn closer(text: &str, mark: &[u8; 2]) -> Option<usize> {
    let (bytes, mut at, mut quote, mut braces) = (text.as_bytes(), 2, None, 0_usize);
    loop {
        match (*bytes.get(at)?, quote) {
            (_, None) if braces == 0 && bytes[at..].starts_with(mark) => return Some(at),
            (b'\\', Some(_)) => at += 1,
            (byte, Some(open)) if byte == open => quote = None,
            (byte @ (b'\'' | b'"'), None) => quote = Some(byte),
            (b'{', None) => braces += 1,
            (b'}', None) => braces = braces.saturating_sub(1),
            _ => {}
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// In `raw`, `[…]` stands for an incremental branch, and `|` for its `else`.
    fn full(raw: &str, compiled: &str) -> Option<String> {
        let raw = raw.replace('[', "{% if is_incremental() %}").replace(']', "{%- endif %}");
        let raw = raw.replace('|', "{% else %}");
        let query = Template::parse(&raw).full_query(compiled, &["db.src".into()], "db.own");
        query.map(|it| it.split_whitespace().join(" "))
    }

    #[test]
    fn a_branch_goes_whichever_way_the_query_was_compiled() {
        let raw = "{{ config(post_hook='x {{ this }}', meta={'a': {'b': 1}}) }} {# note #}
            select {{ f() }} from {{ ref('src') }} where paid [and t > (select max(t) from {{ this }})]";
        let expected = "select a, b from db.src where paid";
        for compiled in [expected, &format!("{expected}\n and t > (select max(t) from db.own)")] {
            assert_eq!(full(raw, compiled).as_deref(), Some(expected));
        }
    }

    #[test]
    fn the_other_side_takes_its_place() {
        let raw = "select * from {{ ref('src') }} where [t > {{ var('x') }} | t > 0] order by 1";
        let expected = "select * from db.src where t > 0 order by 1";
        let found = full(raw, "select * from db.src where t > date '2024-01-01' order by 1");
        // `t > 0` is also what the incremental side might have given.
        assert_eq!((found.as_deref(), full(raw, expected)), (Some(expected), None));
    }

    #[test]
    fn a_branch_that_cannot_be_placed_gives_no_query() {
        let cases = [
            ("select * from t {{ rule() }} [{{ recent() }}]", "select * from t where a and b"),
            ("select * from t {{ rule() }} [where {{ recent() }}]", "select * from t where paid"),
            (
                "select * from {{ ref('src') }} [where a]",
                "select * from (select * from db.src limit 0)",
            ),
            (
                "select * from t [where a > {{ this }} | {{ b() }}]",
                "select * from t where a > db.own",
            ),
        ];
        for (raw, compiled) in cases {
            assert_eq!(full(raw, compiled), None, "{raw}");
        }
    }

    #[test]
    fn a_condition_inside_other_logic_is_hidden() {
        let hides = |raw| Template::parse(raw).hides_condition();
        assert!(hides("{% if is_incremental() and var('x') %} a {% endif %}"));
        assert!(hides("{% for a in b %}{% if is_incremental() %} a {% endif %}{% endfor %}"));
        assert!(hides("{% if is_incremental() %} a {% elif b %} c {% endif %}"));
        assert!(hides("{{ 'a' if is_incremental() }}"));
        assert!(!hides(
            "{%- if not is_incremental() -%}{% if a %} b {% else %} c {% endif %}{% endif %}"
        ));
        assert!(!hides("{# is_incremental() #} -- is_incremental()"));
    }

    proptest! {
        #[test]
        fn no_text_makes_it_panic(raw in r#"([\[\]|{}%#'"\\é -]|\{\{|\}\}|\{%|%\}|this|set)*"#, compiled in "[é {}%]*") {
            full(&raw, &compiled);
        }
    }
}
