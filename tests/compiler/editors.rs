//! The editors' keywords come from the compiler's table of keys. After changing that, run
//! `UPDATE_EDITORS=1 cargo test --test compiler editors`.

use std::collections::BTreeSet;
use std::{env, fs, ptr};

use itertools::Itertools;
use pipec::model::keys::{self, BlockKind, KeySpec, KeyStatus};
use serde_json::Value;

use crate::support::repository;

const SQL_KEYWORDS: &str = "all and any array as asc at between by case cast cross cube current \
    desc distinct else end escape except exists false fetch filter first following from full group \
    grouping having in inner intersect interval is join last lateral left like limit not null nulls \
    offset on or order ordinality outer over partition preceding range recursive right rollup row \
    rows select sets then time true try_cast unbounded union unnest using values when where window \
    with zone";

/// A column's `type` is free text to the table of keys.
const COLUMN_TYPES: &str = "bigint binary boolean date decimal double float int integer real \
    smallint string timestamp tinyint varbinary varchar";

type Words = BTreeSet<&'static str>;

struct Keywords {
    /// The keys that open a block.
    blocks: Words,
    keys: Words,
    choices: Words,
    sql: Words,
}

impl Keywords {
    fn of_the_compiler() -> Self {
        let accepted = || all_keys().into_iter().filter(|key| key.status != KeyStatus::Refused);
        let blocks: Words =
            accepted().filter(|key| key.shape.kind().is_some()).map(|key| key.name).collect();
        let choices = accepted().flat_map(|key| key.shape.choices()).copied();
        Self {
            keys: accepted().map(|key| key.name).filter(|name| !blocks.contains(name)).collect(),
            choices: choices.chain(COLUMN_TYPES.split_whitespace()).collect(),
            sql: SQL_KEYWORDS.split_whitespace().collect(),
            blocks,
        }
    }
}

fn all_keys() -> Vec<&'static KeySpec> {
    let mut kinds: Vec<&BlockKind> = vec![&keys::project::FILE];
    let mut found = Vec::new();
    for index in 0.. {
        let Some(&kind) = kinds.get(index) else { break };
        found.extend(kind.all_keys());
        for inner in kind.all_keys().filter_map(|key| key.shape.kind()) {
            if !kinds.iter().any(|&seen| ptr::eq(seen, inner)) {
                kinds.push(inner);
            }
        }
    }
    found
}

/// Lines of a readable length.
fn wrapped(words: impl IntoIterator<Item = impl std::fmt::Display>) -> Vec<String> {
    let text = words.into_iter().join(" ");
    let options = textwrap::Options::new(72).wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&text, options).into_iter().map(Into::into).collect()
}

fn assert_current(path: &str, regenerate: impl FnOnce(&str) -> String) {
    let file = repository().join("editors").join(path);
    let current = fs::read_to_string(&file).unwrap();
    let wanted = regenerate(&current);
    if env::var_os("UPDATE_EDITORS").is_some() {
        return fs::write(file, wanted).unwrap();
    }
    let remedy = "UPDATE_EDITORS=1 cargo test --test compiler editors";
    assert!(current == wanted, "the keywords in editors/{path} are out of date; run `{remedy}`");
}

/// `text` with `lines` in place of those between its two marks.
fn between_marks(text: &str, lines: impl IntoIterator<Item = String>) -> String {
    let old: Vec<_> = text.lines().map(String::from).collect();
    let mark = |mark| old.iter().position(|line| line.contains(mark)).unwrap();
    let (before, after) = (&old[..=mark("BEGIN keywords")], &old[mark("END keywords")..]);
    before.iter().cloned().chain(lines).chain(after.iter().cloned()).join("\n") + "\n"
}

#[test]
fn the_textmate_grammar_has_the_compilers_keywords() {
    let Keywords { blocks, keys, choices, sql } = Keywords::of_the_compiler();
    assert_current("vscode/syntaxes/pipe.tmLanguage.json", |text| {
        let mut grammar: Value = serde_json::from_str(text).unwrap();
        for (rule, words, flags, follower) in [
            ("block-key", blocks, "", r"(?=\s*:)"),
            ("key", keys, "", r"(?=\s*:)"),
            ("choice", choices, "", r"(?![\w.@-]|\s*:)"),
            ("sql-keyword", sql, "i", r"\b"),
        ] {
            let pattern = format!(r"\b(?{flags}:{}){follower}", words.iter().join("|"));
            grammar["repository"][rule]["match"] = pattern.into();
        }
        format!("{grammar:#}\n")
    });
}

#[test]
fn the_vim_syntax_has_the_compilers_keywords() {
    let Keywords { blocks, keys, choices, sql } = Keywords::of_the_compiler();
    let groups = [
        ("pipeBlockKey", blocks, r"\ze\s*:/"),
        ("pipeKey", keys, r"\ze\s*:/"),
        ("pipeChoice", choices, r">%([.@-]|\s*:)@!/"),
        ("pipeSqlKeyword", sql, r">\c/ contained"),
    ];
    let rules = groups.into_iter().flat_map(|(group, words, ending)| {
        let rule = move |line: String| {
            format!(r"syntax match {group} /\v<%({}){ending}", line.replace(' ', "|"))
        };
        wrapped(words).into_iter().map(rule)
    });
    assert_current("vim/syntax/pipe.vim", |text| between_marks(text, rules));
}

#[test]
fn the_tree_sitter_queries_have_the_compilers_keywords() {
    let Keywords { blocks, keys, choices, .. } = Keywords::of_the_compiler();
    let choice = "[(entry value: (word) @constant.builtin)\n  (list (word) @constant.builtin)\n  \
                  (pair value: (word) @constant.builtin)]";
    let queries = [
        ("(key) @keyword", "@keyword", blocks),
        ("(key) @property", "@property", keys),
        (choice, "@constant.builtin", choices),
    ];
    let queries = queries.map(|(pattern, capture, words)| {
        let words = wrapped(words.iter().map(|word| format!("{word:?}"))).join("\n    ");
        format!("({pattern}\n  (#any-of? {capture}\n    {words}))")
    });
    assert_current("tree-sitter/queries/highlights.scm", |text| between_marks(text, queries));
}

#[test]
fn the_snippets_as_offered_make_a_project_without_problems() {
    let snippets = fs::read_to_string(repository().join("editors/vscode/snippets.json")).unwrap();
    let snippets: Value = serde_json::from_str(&snippets).unwrap();
    let offered = |name: &str| {
        let body = snippets[name]["body"].as_array().unwrap();
        with_defaults(&body.iter().map(|line| line.as_str().unwrap()).join("\n")) + "\n"
    };
    let holding = |outer: &str, inner: &[&str]| {
        let inner: String = inner.iter().map(|name| offered(name)).collect();
        offered(outer).replacen("{\n", &format!("{{\n{inner}"), 1)
    };
    let source = holding("source", &["column", "dimension", "dimension_group", "measure"]);
    let source = source.replacen("{\n", "{\ncolumn: amount { type: double }\n", 1);
    let rest = ["project", "constant", "datagroup", "target", "function", "seed", "unit_test"]
        .map(offered)
        .concat();
    let project = crate::support::Project::new(source + &holding("view", &["audit"]) + &rest);
    project.file("countries.csv", "code\n").run("check --deny-warnings").succeeds();
}

/// What a snippet inserts if its user accepts each default.
fn with_defaults(body: &str) -> String {
    let mut text = body.replace("$0", "");
    for stop in 1..=9 {
        let Some(start) = text.find(&format!("${{{stop}")) else { break };
        let end = start + text[start..].find('}').unwrap();
        let (kind, options) = text[start + 3..end].split_at(1);
        let default =
            if kind == "|" { options.split(',').next().unwrap() } else { options }.to_owned();
        text.replace_range(start..=end, &default);
        text = text.replace(&format!("${stop}"), &default);
    }
    text.replace("\\$", "$")
}
