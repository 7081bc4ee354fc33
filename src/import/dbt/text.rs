//! The text of one `.pipe` file, which remembers where its optional lines lie.

use std::collections::BTreeMap;
use std::ops::Range;

use itertools::Itertools;
use serde_json::Value;

use super::note::Note;
use crate::import::block::{comment, prose, quoted};

/// A line that a block can do without. If the compiler refuses it, it gives way to a note.
pub struct OptionalLine {
    /// What it was in dbt, as in "test `unique_id`".
    what: String,
    /// Or else why there can be none.
    line: Result<String, String>,
}

impl OptionalLine {
    pub fn new(what: impl Into<String>, line: String) -> Self {
        OptionalLine { what: what.into(), line: Ok(line) }
    }

    pub fn impossible(what: impl Into<String>, why: &str) -> Self {
        OptionalLine { what: what.into(), line: Err(why.into()) }
    }
}

/// Why the compiler refused each optional line, by what it was in dbt.
pub type Refused = BTreeMap<String, String>;

#[derive(Default)]
pub struct Text {
    pub text: String,
    optional_lines: Vec<(Range<usize>, String)>,
    /// One for each optional line that is left out.
    pub notes: Vec<Note>,
}

impl Text {
    /// The formatter sees to spaces and indentation.
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    pub fn comment(&mut self, text: &str) {
        self.text += &comment(text);
    }

    pub fn optional_lines(
        &mut self,
        optional_lines: impl IntoIterator<Item = OptionalLine>,
        refused: &Refused,
    ) {
        for OptionalLine { what, line } in optional_lines {
            match refused.get(&what).map_or(line, |why| Err(why.clone())) {
                Ok(line) => {
                    self.optional_lines.push((self.text.len()..self.text.len() + line.len(), what));
                    self.line(line);
                }
                Err(why) => {
                    self.notes.push(Note::differs(format!("is moved without its {what}"), why))
                }
            }
        }
    }

    /// What the optional line at a byte was in dbt.
    pub fn optional_line_at(&self, offset: usize) -> Option<&String> {
        self.optional_lines.iter().find(|(range, _)| range.contains(&offset)).map(|(_, what)| what)
    }
}

/// `description: "…"`, or nothing.
pub fn description(text: Option<&str>) -> String {
    let text = text.map(prose).filter(|it| !it.is_empty());
    text.map(|it| format!("description: {}", quoted(&it))).unwrap_or_default()
}

/// A list, whose items are bare if they are plain words.
pub fn names(items: &[String]) -> String {
    let is_word =
        |it: &str| !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
    let is_bare = items.iter().all(|it| is_word(it));
    format!("[{}]", items.iter().map(|it| if is_bare { it.clone() } else { quoted(it) }).join(", "))
}

pub fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}
