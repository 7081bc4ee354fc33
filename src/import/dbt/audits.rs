//! dbt's generic tests, as audits.

use serde_json::Value;

use super::artifacts::{Node, unquoted};
use super::text::{OptionalLine, names, scalar};
use crate::import::columns::spelled_name;
use crate::import::table_names::as_name;

/// The settings that change which rows fail a test, with the values that change nothing.
const THRESHOLDS: [(&str, Option<&str>); 4] = [
    ("where", None),
    ("fail_calc", Some("count(*)")),
    ("warn_if", Some("!= 0")),
    ("error_if", Some("!= 0")),
];

/// The ids of the nodes that a test is about. A singular test is about all that it reads.
pub fn subjects(test: &Node) -> &[String] {
    let inputs = test.depends_on.nodes.as_slice();
    match &test.attached_node {
        Some(id) => std::slice::from_ref(id),
        // That of a source is attached to nothing, and names its source last.
        None if test.test_metadata.is_some() => {
            let last = inputs.iter().rposition(|id| id.starts_with("source."));
            last.map_or(inputs, |last| &inputs[last..=last])
        }
        None => inputs,
    }
}

/// The id of the node in which a `relationships` test looks its values up.
pub fn referenced(test: &Node) -> Option<&String> {
    test.test_metadata.as_ref().filter(|it| it.name == "relationships")?;
    let own = subjects(test).first()?;
    Some(test.depends_on.nodes.iter().find(|&id| id != own).unwrap_or(own))
}

/// `referenced` is the name of that node's block.
pub fn audit(test: &Node, number: usize, referenced: Option<&str>) -> OptionalLine {
    let what = format!("test `{}`", test.name);
    let by_hand = "write it as an `audit` with `sql`";
    let changed = THRESHOLDS
        .iter()
        .find(|(key, usual)| test.setting(key).as_str().is_some_and(|value| Some(value) != *usual));
    match (changed, keys(test, referenced)) {
        (_, None) => OptionalLine::impossible(what, by_hand),
        (Some((key, _)), _) => {
            OptionalLine::impossible(what, &format!("it has a `{key}`; {by_hand}"))
        }
        (None, Some((name, keys))) => {
            let severity = if is_warning(test) { " severity: warn" } else { "" };
            let number = if number > 0 { format!("_{}", number + 1) } else { String::new() };
            OptionalLine::new(
                what,
                format!("audit: {}{number} {{ {keys}{severity} }}", as_name(&name)),
            )
        }
    }
}

/// What tells a node's tests apart. Those that share it are numbered.
pub fn kind(test: &Node) -> (Option<&str>, Option<String>) {
    (test.test_metadata.as_ref().map(|it| it.name.as_str()), column(test).map(|it| as_name(&it)))
}

/// The values of `column_name`, if this test fails a run on any other.
pub fn required_values(test: &Node, column_name: &str) -> Option<Vec<String>> {
    let is_binding = !is_warning(test) && test.setting("where").is_null();
    accepted_values(test).filter(|_| is_binding && column(test).as_deref() == Some(column_name))
}

/// A name for the audit, and its keys.
fn keys(test: &Node, referenced: Option<&str>) -> Option<(String, String)> {
    let generic = test.test_metadata.as_ref()?;
    let kind = generic.name.as_str();
    if kind == "unique_combination_of_columns" {
        let columns = generic.kwargs["combination_of_columns"].as_array()?;
        let columns: Vec<_> = columns.iter().map(|it| unquoted(&scalar(it))).collect();
        return Some((kind.into(), format!("unique: {}", names(&columns))));
    }
    let column =
        column(test).filter(|_| generic.namespace.as_deref().is_none_or(|it| it == "dbt"))?;
    let name = spelled_name(&column);
    let keys = match kind {
        "not_null" | "unique" => format!("{kind}: {}", names(std::slice::from_ref(&column))),
        "accepted_values" => format!("column: {name} values: {}", names(&accepted_values(test)?)),
        "relationships" => {
            let field = unquoted(generic.kwargs["field"].as_str()?);
            (as_name(&field) == field).then_some(())?;
            format!("column: {name} references: {}.{field}", referenced?)
        }
        _ => return None,
    };
    Some((format!("{kind}_{column}"), keys))
}

fn column(test: &Node) -> Option<String> {
    let argument = test.test_metadata.as_ref()?.kwargs["column_name"].as_str();
    test.column_name.as_deref().or(argument).map(unquoted)
}

fn accepted_values(test: &Node) -> Option<Vec<String>> {
    let generic = test.test_metadata.as_ref().filter(|it| it.name == "accepted_values")?;
    let values: &Vec<Value> = generic.kwargs["values"].as_array()?;
    Some(values.iter().map(scalar).collect())
}

fn is_warning(test: &Node) -> bool {
    test.word("severity").as_deref() == Some("warn")
}
