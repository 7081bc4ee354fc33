//! From a model's compiled SQL to its query for all time: the one that a full refresh runs.

use std::collections::BTreeMap;

use itertools::Itertools;
use regex_lite::Regex;

use super::artifacts::{Macro, Manifest, Node};
use super::jinja::{Branch, Template};
use super::note::Note;
use crate::athena::MAX_STATEMENT_BYTES;
use crate::model::names::excerpt;
use crate::syntax::sql_text::{self, is_name_character};

const COMPILE_AGAIN: &str = "run `dbt compile --full-refresh`, and import again";

/// What Jinja gives anew at each run of dbt.
const OF_EACH_RUN: [&str; 3] = ["run_started_at", "invocation_id", "modules.datetime"];
/// What it asks the database.
const OF_THE_DATA: [&str; 3] = ["run_query", "statement", "get_columns_in_relation"];
/// What it takes from whoever runs dbt.
const OF_THE_CALL: [&str; 3] = ["var", "env_var", "target"];

pub struct Query {
    pub sql: String,
    /// The text of the branches that only incremental runs had.
    pub filters: Vec<String>,
    pub notes: Vec<Note>,
}

/// The query that a full refresh runs. `was_full_refresh` is whether dbt is known to have compiled that.
pub fn for_all_time(
    node: &Node,
    manifest: &Manifest,
    was_full_refresh: bool,
) -> Result<Query, Note> {
    let compiled = node.compiled_code.as_ref();
    let compiled = compiled.ok_or_else(|| Note::stays("it was not compiled", COMPILE_AGAIN))?;
    if compiled.len().max(node.raw_code.len()) > MAX_STATEMENT_BYTES {
        return Err(Note::stays("its SQL is longer than Athena reads", ""));
    }
    let mut sql = without_injected_ctes(compiled, node);
    let inputs = node.depends_on.nodes.iter().filter_map(|id| manifest.node(id));
    let relations = inputs.clone().map(Node::relation).collect_vec();
    if inputs.into_iter().any(|input| is_cut(input, &sql)) {
        let why = "dbt has cut its inputs, as for one batch, `--empty` or `--sample`";
        return Err(Note::stays(why, COMPILE_AGAIN));
    }

    let template = Template::parse(&node.raw_code);
    let macros = macros_used(node, &template.code(), manifest);
    let is_hidden = template.hides_condition()
        || macros.iter().any(|it| it.macro_sql.contains("is_incremental"));
    let branches = if node.strategy().is_some() { &template.branches[..] } else { &[] };
    let is_filtered = is_hidden || !branches.is_empty();
    if node.strategy().is_some() && is_filtered && !was_full_refresh {
        let full = (!is_hidden).then(|| template.full_query(&sql, &relations, &node.relation()));
        let why = "pipec cannot tell which of its SQL is for incremental runs alone";
        sql = full.flatten().ok_or_else(|| Note::stays(why, COMPILE_AGAIN).at("is_incremental"))?;
    }
    let mut notes = fixed_values(node, &template.code(), &macros, is_filtered)?;
    notes.extend(branches.iter().flat_map(branch_notes));
    let filters =
        branches.iter().map(|it| one_line(&it.incremental.text)).filter(|it| !it.is_empty());
    Ok(Query { sql, filters: filters.collect(), notes })
}

/// dbt puts each ephemeral model first among the CTEs. Here those are views of their own.
fn without_injected_ctes(compiled: &str, node: &Node) -> String {
    let ctes = node.extra_ctes.iter().filter_map(|cte| cte.sql.as_ref()).join(", ");
    let forms = [format!("{ctes}, "), format!("with{ctes} ")];
    let injected = forms.iter().find(|it| !ctes.is_empty() && compiled.contains(*it));
    injected.map_or_else(|| compiled.to_owned(), |it| compiled.replacen(it, "", 1))
}

/// Whether dbt has put a filter of its own around the input.
fn is_cut(input: &Node, sql: &str) -> bool {
    let time = input.setting("event_time").as_str().map(|it| format!("cast({it} as timestamp) "));
    let mut conditions = time.into_iter().chain(["false limit 0)".to_owned()]);
    conditions.any(|it| sql.contains(&format!("(select * from {} where {it}", input.relation())))
}

/// Those that `code` calls, and all that they call, but for dbt's own.
fn macros_used<'a>(node: &'a Node, code: &str, manifest: &'a Manifest) -> Vec<&'a Macro> {
    let is_called =
        |id: &&String| manifest.macros.get(*id).is_some_and(|it| has_word(code, &it.name));
    let mut pending = node.depends_on.macros.iter().filter(is_called).collect_vec();
    let mut used = BTreeMap::new();
    while let Some(id) = pending.pop() {
        let found = manifest.macros.get(id);
        if let Some(found) = found.filter(|it| !matches!(&*it.package_name, "dbt" | "dbt_athena"))
            && used.insert(id, found).is_none()
        {
            pending.extend(&found.depends_on.macros);
        }
    }
    used.into_values().collect()
}

/// Compiled SQL has one value for whatever Jinja worked out. That is wrong at once if it was the
/// time, or if it was all that told one incremental run from the next.
fn fixed_values(
    node: &Node,
    code: &str,
    macros: &[&Macro],
    is_filtered: bool,
) -> Result<Vec<Note>, Note> {
    let find = |names: [&'static str; 3], in_packages: bool| {
        let macros = macros.iter().filter(|it| in_packages || it.package_name == node.package_name);
        let codes = macros.map(|it| Template::parse(&it.macro_sql).code()).collect_vec();
        names
            .into_iter()
            .find(|name| has_word(code, name) || codes.iter().any(|it| has_word(it, name)))
    };
    if let Some(name) = find(OF_EACH_RUN, true) {
        let why = format!("`{name}` would keep the value that it had when dbt compiled it");
        return Err(Note::stays(why, "say it in SQL, as with `current_date`").at(name));
    }
    let mut notes = Vec::new();
    let (of_data, of_call) = (find(OF_THE_DATA, true), find(OF_THE_CALL, false));
    if let Some(strategy) = node.strategy().filter(|&it| !is_filtered && it != "microbatch") {
        if let Some(name) = of_data.or(of_call) {
            let why = format!("it has no `is_incremental()`, so `{name}` may pick each run's rows");
            let help = "put any filter that only limits a run inside `{% if is_incremental() %}`";
            return Err(Note::stays(why, help).at(name));
        } else if strategy == "append" {
            let why = "each run appends all its rows again, which no one query gives";
            return Err(Note::stays(
                why,
                "if it is meant to hold each row once, make it a `table`",
            ));
        }
        notes.push(Note::differs(
            "no longer keeps rows that its query has ceased to give",
            "it has no incremental filter; if it gathers a source that is overwritten, leave it in dbt",
        ));
    }
    let note = |name: &str, help: &str| {
        Note::differs(format!("keeps what `{name}` gave when dbt compiled it"), help).at(name)
    };
    let of_data = of_data.map(|it| note(it, "where that depends on the rows, write it in SQL"));
    let of_call =
        of_call.map(|it| note(it, "see that it is production's; a `constant` can take its place"));
    Ok(notes.into_iter().chain(of_data).chain(of_call).collect())
}

fn branch_notes(branch: &Branch) -> Vec<Note> {
    let (incremental, full) = (one_line(&branch.incremental.text), one_line(&branch.full.text));
    let mut notes = Vec::new();
    if !incremental.is_empty() && !is_time_filter(&incremental) && full.is_empty() {
        let message =
            format!("loses `{}`, which may be more than a filter of time", excerpt(&incremental));
        let help =
            "dbt's full refresh left it out too; if it is a rule for all rows, add it to the query";
        notes.push(Note::differs(message, help).at("is_incremental"));
    }
    if !full.is_empty() {
        let message =
            format!("now always has `{}`, which dbt had only in a full refresh", excerpt(&full));
        notes.push(
            Note::differs(message, "remove it if it only limited the first build")
                .at("is_incremental"),
        );
    }
    notes
}

/// Whether each of its conditions asks what is new: by the model's own table, Jinja or the clock.
fn is_time_filter(text: &str) -> bool {
    let text = text.to_lowercase();
    let (mut conditions, mut depth, mut is_between) = (Vec::<String>::new(), 0_isize, false);
    for word in text.split(' ') {
        match (word, conditions.last_mut()) {
            ("where" | "and" | "having", _) if depth == 0 && !std::mem::take(&mut is_between) => {
                conditions.push(String::new());
            }
            (_, Some(condition)) => condition.extend([word, " "]),
            (_, None) => return false,
        }
        is_between |= depth == 0 && word == "between";
        depth += word.matches('(').count() as isize - word.matches(')').count() as isize;
    }
    let has_any = |text: &str, marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
    conditions.iter().all(|it| {
        let is_filled_in = it.contains("{{")
            && (has_word(it, "this") || has_any(it, &["date", "time", "interval"]));
        is_filled_in || has_any(it, &["current_date", "current_timestamp", "now("])
    })
}

/// How far the filters look back, as a `late`.
pub fn lookback(filters: &[String]) -> Option<String> {
    let pattern =
        r"(?i)interval '(\d{1,4})' (hour|day|month)|date_add\('(hour|day|week|month)', ?-(\d{1,4})";
    let text = filters.join(" ");
    let found = Regex::new(pattern).ok()?.captures(&text)?;
    let (count, unit) = (found.get(1).or(found.get(4))?.as_str(), found.get(2).or(found.get(3))?);
    Some(format!("{count} {}{}", unit.as_str().to_lowercase(), if count == "1" { "" } else { "s" }))
}

/// Whether `name` stands in `code`, and not as a part of a longer one.
pub fn has_word(code: &str, name: &str) -> bool {
    position(code, name).is_some()
}

pub fn position(code: &str, name: &str) -> Option<usize> {
    code.match_indices(name).map(|(at, _)| at).find(|&at| {
        let runs_on = name.ends_with(is_name_character)
            && code[at + name.len()..].starts_with(is_name_character);
        !code[..at].ends_with(is_name_character) && !runs_on
    })
}

/// Without SQL's comments.
fn one_line(text: &str) -> String {
    let code = sql_text::segments(text).filter(|segment| !segment.is_comment());
    code.map(|segment| &text[segment.range]).join("").split_whitespace().join(" ")
}
