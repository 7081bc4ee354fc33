//! Tells dbt's Jinja from Looker's Liquid, whose tags look alike, and says what to write for it.

use crate::diagnostic::catalog::model::UNSUPPORTED_LIQUID;
use crate::diagnostic::{Diagnostic, Span};
use crate::sql::quote;
use crate::syntax::sql_text::is_name_character;

/// The problem with a tag that holds `inside`, if it is Jinja.
pub fn refuse(inside: &str, tag: Span) -> Option<Diagnostic> {
    let word = inside.split(|it| !is_name_character(it)).next().unwrap_or_default();
    // `ref('orders')` and `ref('a_package', 'orders')` both end in the name.
    let mut strings = inside.split(['\'', '"']).skip(1).step_by(2);
    let is_call = inside[word.len()..].trim_start().starts_with('(');
    let (help, replacement) = match word {
        "ref" | "source" if is_call => {
            let name = strings.take(2).last().map(|name| quote::name(&name.to_lowercase()));
            let shown = name.as_deref().unwrap_or("name");
            (format!("write `{shown}`: a source or a view is read by its name"), name)
        }
        "var" | "env_var" if is_call => {
            let name = strings.next().unwrap_or("name");
            (
                format!("declare a `constant` and write `@{{{name}}}`, which `--set` can override"),
                None,
            )
        }
        "config" if is_call => (
            "remove it: `increment_key`, a trigger and `storage` say how a view is stored".into(),
            None,
        ),
        _ if word == "this" || inside.contains("is_incremental") => (
            "remove it and its filter: with an `increment_key`, the filters are derived".into(),
            None,
        ),
        // Liquid calls nothing with parentheses.
        _ if matches!(word, "set" | "macro" | "do" | "target") || calls_a_function(inside) => (
            "put a shared expression in a `function`, a query in a view, and a value in a `constant`".into(),
            None,
        ),
        _ => return None,
    };
    let problem = Diagnostic::new(UNSUPPORTED_LIQUID, "dbt's Jinja is not supported")
        .at(tag, "dbt fills this in")
        .help(help);
    Some(match replacement {
        Some(name) => problem.fix(tag, name),
        None => problem,
    })
}

fn calls_a_function(inside: &str) -> bool {
    let before_strings = inside.split(['\'', '"']).next().unwrap_or_default();
    before_strings.split_once('(').is_some_and(|(name, _)| name.ends_with(is_name_character))
}
