//! Markdown about a key, a function, a column or a block.

use itertools::Itertools;

use super::index::Index;
use super::occurrence::{Meaning, Occurrence};
use super::place::{Space, name_of};
use crate::analysis::ColumnFacts;
use crate::checked::{Increment, Input, Materialisation, Source, View};
use crate::model::keys::{KeySpec, KeyStatus};
use crate::plan;
use crate::sql::functions::Function;
use crate::syntax::{Entry, sql_text};

/// Longer lists and blocks are cut short.
const MAX_LINES: usize = 40;

impl Index<'_> {
    pub fn describe(&self, found: &Occurrence) -> Option<String> {
        let written = &self.files.text(found.span.file)[found.span.range()];
        let typed = |ty: &dyn std::fmt::Display| fenced("sql", [format!("{written} {ty}")]);
        let column =
            |facts: ColumnFacts| paragraphs([typed(&facts.ty), time(&facts), origin(&facts)]);
        Some(match &found.meaning {
            Meaning::Key(it) => key(it),
            Meaning::Code(code) => code.explanation(),
            Meaning::Function(it) => function(it),
            Meaning::Block(block) => self.table(block).unwrap_or_else(|| self.quoted(block)),
            Meaning::TableColumn(it) => match it.checked {
                Some((table, index)) => column(self.analysis.table_column(table, index)?),
                None => typed(&it.ty),
            },
            Meaning::QueryColumn { query: Some(query), column: id, .. } => {
                column(self.analysis.query_column(query, *id))
            }
            Meaning::QueryColumn { ty, .. } if !ty.has_error() => typed(ty),
            Meaning::QueryColumn { .. } | Meaning::Cte => return None,
        })
    }

    /// Absent unless the block is a table with a schema.
    fn table(&self, block: &Entry) -> Option<String> {
        let name = name_of(block).filter(|_| Space::of(&block.key) == Some(Space::Table))?;
        let (input, _) = self.analysis.table(std::slice::from_ref(&name))?;
        let checked = self.analysis.checked();
        let columns = self.columns(&name);
        let width = columns.iter().map(|column| column.name.chars().count()).max()?;
        let schema =
            fenced("sql", columns.iter().map(|it| format!("{:width$} {}", it.name, it.ty)));
        let (table, description, nature) = match input {
            Input::Source(id) => {
                let source = &checked[id];
                (&source.declared.table, &source.declared.description, promises(source))
            }
            Input::View(id) => {
                (&checked[id].table, &checked[id].description, self.reach(&checked[id]))
            }
        };
        let title = format!("{} `{name}`: `{table}`", block.key.value);
        Some(paragraphs([title, description.clone().unwrap_or_default(), schema, nature]))
    }

    fn reach(&self, view: &View) -> String {
        let how = match &view.materialisation {
            _ if let Some(seed) = &view.seed => {
                return format!("The {} rows of `{}`.", seed.rows, seed.file);
            }
            Materialisation::Plain => {
                return "An Athena view, inlined where a stored view reads it.".into();
            }
            Materialisation::Whole(_) => return "A table with no increment.".into(),
            Materialisation::Incremental(_, Increment { key, .. }) => {
                format!(
                    "Rebuilt by the {} of `{}`, in {}. One period",
                    key.grain, key.name.value, key.clock
                )
            }
            Materialisation::Keyed(_, merge) => {
                let mut names = merge.key.iter().map(|&it| format!("`{}`", view.columns[it].name));
                format!("Merged by {}. One key", names.join(" and "))
            }
        };
        let inputs = view.query.holes.iter().map(|hole| hole.input).unique().filter_map(|input| {
            let name = self.analysis.checked().name_of(input);
            Some(format!("- `{name}`: {}", plan::reach_of(view, input)?))
        });
        format!("{how} reads:\n\n{}", inputs.format("\n"))
    }

    /// The block as its author wrote it.
    fn quoted(&self, block: &Entry) -> String {
        let span = block.span();
        let text = &self.files.text(span.file)[span.range()];
        let lines = sql_text::layout(text).lines.into_iter();
        fenced("pipe", lines.map(|it| " ".repeat(it.indent.unwrap_or(0)) + &text[it.text]))
    }
}

fn promises(source: &Source) -> String {
    let promises = &source.declared.promises;
    let bounds = [("late", promises.late), ("early", promises.early)];
    let bounds = bounds.into_iter().filter_map(|(how, by)| Some(format!("up to {} {how}", by?)));
    let tracks = promises.tracks.iter().map(|column| format!("filed by `{}`", column.value));
    match tracks.chain(bounds).join(", ") {
        said if said.is_empty() => said,
        said => format!("Its rows are {said}."),
    }
}

pub fn key(key: &KeySpec) -> String {
    let takes = match key.shape.choices() {
        _ if key.status == KeyStatus::Refused => "is not supported".to_owned(),
        [] => format!("takes {}", key.shape.description()),
        choices => format!("takes {}", listed(choices)),
    };
    format!("`{}` {takes}\n\n{}", key.name, key.documentation)
}

pub fn function(function: &Function) -> String {
    paragraphs([fenced("sql", function.signatures()), function.description.to_owned()])
}

fn time(facts: &ColumnFacts) -> String {
    match (&facts.clock, facts.grain) {
        (Some(clock), Some(grain)) => format!("Clock: {clock}, by the {grain}"),
        (Some(clock), None) => format!("Clock: {clock}"),
        (None, _) => String::new(),
    }
}

fn origin(ColumnFacts { inputs, origins, .. }: &ColumnFacts) -> String {
    match inputs.as_slice() {
        [] => String::new(),
        _ if origins.is_empty() || origins == inputs => format!("From {}", listed(inputs)),
        _ => format!("From {}, and originally {}", listed(inputs), listed(origins)),
    }
}

fn listed(names: &[impl AsRef<str>]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).join(", ")
}

fn paragraphs<const N: usize>(texts: [String; N]) -> String {
    texts.iter().filter(|text| !text.is_empty()).join("\n\n")
}

/// The fence is longer than any run of backticks inside it.
fn fenced(language: &str, lines: impl IntoIterator<Item = String>) -> String {
    let mut lines = lines.into_iter();
    let shown = lines.by_ref().take(MAX_LINES).join("\n");
    let more = if lines.next().is_some() { "\n…" } else { "" };
    let longest = shown.split(|it| it != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{shown}{more}\n{fence}")
}
