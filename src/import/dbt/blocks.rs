//! Writes a table's block.

use itertools::Itertools;

use super::artifacts::unquoted;
use super::keys::Key;
use super::note::Note;
use super::table::{Follow, Role, Table, Tracking, View};
use super::text::{OptionalLine, Text, description, names};
use super::{audits, config};
use crate::import::block::quoted;
use crate::import::columns::spelled_name;
use crate::import::table_names::as_name;

pub const DATAGROUP: &str = "each_run";

pub struct BlockWriter<'a> {
    pub table: &'a Table<'a>,
    /// The project's own.
    pub database: &'a str,
    /// Audits wait until the views are settled, since they read other tables.
    pub has_audits: bool,
    pub text: Text,
}

impl BlockWriter<'_> {
    pub fn finish(mut self) -> Text {
        match &self.table.role {
            Role::View(view) => self.view(view),
            Role::Seed(_) => self.seed(),
            Role::Source(tracking) => self.source(tracking.as_ref()),
            Role::Declared | Role::Absent => {}
        }
        self.text
    }

    fn view(&mut self, view: &View) {
        let (node, key) = (self.table.node, view.keys.front());
        self.open("view");
        self.tags();
        self.text.line("derived_table: {");
        self.place();
        for filter in &view.filters {
            self.text.comment(&format!("Only dbt's incremental runs had:\n  {filter}"));
        }
        let end =
            if view.sql.lines().last().is_some_and(|it| it.contains("--")) { "\n" } else { " " };
        self.text.line(format!("sql:\n{}{end};;", view.sql));
        if let Some(key) = key {
            self.increment(view, key);
        }
        if !matches!(node.materialized(), "view" | "ephemeral") {
            self.text.line(format!("datagroup_trigger: {DATAGROUP}"));
            if node.is_iceberg() && !matches!(key, Some(Key::Merge(_))) {
                self.text.line("storage: iceberg");
            }
            let values_of = |column: &str| {
                self.table.tests.iter().find_map(|(test, _)| audits::required_values(test, column))
            };
            let layout = config::layout(node, self.table.built, key, values_of);
            self.optional_lines(config::storage(node).into_iter().chain(layout));
        }
        self.text.line("}");
        if let Some(group) = key.and_then(Key::dimension_group) {
            self.text.line(group);
        }
        self.column_descriptions();
        self.audits();
        self.unique_key();
        self.text.line("}");
        if let Some((why, help)) = view.key_failure.as_ref().filter(|_| key.is_none()) {
            self.text.notes.push(Note::differs(format!("is rebuilt whole: {why}"), help));
        }
    }

    fn increment(&mut self, view: &View, key: &Key) {
        self.text.line(key.line());
        if let Some(start) = &view.trial.start {
            self.text.line(format!("start: {} # Earlier rows are not stored.", quoted(start)));
        }
        match &view.trial.follow {
            Follow::Asked => self.text.line("allow: [\"stale-history\"]"),
            Follow::Known(inputs) if !inputs.is_empty() => {
                self.text.line(format!("follow: {}", names(inputs)));
                let message = format!("is rewritten whenever `{}` changes", inputs.join("` or `"));
                let help =
                    "dbt left its stored rows as they were; for that, write `lookup` for `follow`";
                self.text.notes.push(Note::differs(message, help));
            }
            Follow::Known(_) | Follow::Unknown => {}
        }
        if let Some(column) = &view.trial.gained_column {
            let help = "a key that is a column of the query, such as a `date`, needs none";
            self.text
                .notes
                .push(Note::differs(format!("gains the partition column `{column}`"), help));
        }
    }

    /// dbt's MERGE kept one row of a key, whatever the query gave over all time. Here the query has to.
    fn unique_key(&mut self) {
        let node = self.table.node;
        let columns = node.names("unique_key");
        if self.has_audits && !columns.is_empty() && node.is_iceberg() && node.strategy().is_some()
        {
            self.text.comment(
                "dbt kept one row of each key. If this fails, pick that row in the query.",
            );
            let line = format!("audit: unique_key {{ unique: {} }}", names(&columns));
            self.optional_lines([OptionalLine::new("check that `unique_key` is unique", line)]);
        }
    }

    fn column_descriptions(&mut self) {
        let described = self.table.node.columns.iter().filter_map(|(name, column)| {
            let (name, text) = (unquoted(name), description(column.description.as_deref()));
            let what = format!("description of `{name}`");
            Some(match text {
                _ if text.is_empty() => return None,
                _ if as_name(&name) != name => {
                    OptionalLine::impossible(what, "the name is no field's")
                }
                text => OptionalLine::new(what, format!("dimension: {name} {{ {text} }}")),
            })
        });
        self.optional_lines(described.collect_vec());
    }

    fn seed(&mut self) {
        self.open("seed");
        self.tags();
        self.place();
        self.text.line(format!("file: \"{}.csv\"", self.table.name));
        if let Some(delimiter) =
            self.table.node.setting("delimiter").as_str().filter(|&it| it != ",")
        {
            self.text.line(format!("delimiter: {}", quoted(delimiter)));
        }
        self.columns();
        self.audits();
        self.text.line("}");
    }

    fn source(&mut self, tracking: Option<&Tracking>) {
        let node = self.table.node;
        self.open("source");
        self.text.line(format!("sql_table_name: {} ;;", node.table().quoted()));
        if self.table.built.is_some_and(|it| it.metadata.r#type == "iceberg_table") {
            self.text.line("format: iceberg");
        }
        if let Some(Tracking { column, late, reader }) = tracking {
            self.text.line(format!("tracks: {}\nlate: {}", spelled_name(column), quoted(late)));
            let message =
                format!("is taken to have no NULL in `{column}`, by which `{reader}` follows it");
            self.text.notes.push(Note::differs(
                message,
                "such a row would be left out; `pipec test` looks for one",
            ));
        }
        self.columns();
        // The tests of a model that stays are still dbt's to run.
        if node.resource_type == "source" {
            self.audits();
            self.freshness();
        }
        if let Some(Tracking { column, .. }) = tracking.filter(|_| self.has_audits) {
            let line =
                format!("audit: tracked {{ not_null: {} }}", names(std::slice::from_ref(column)));
            self.optional_lines([OptionalLine::new(
                format!("check that `{column}` is never NULL"),
                line,
            )]);
        }
        self.text.line("}");
    }

    fn freshness(&mut self) {
        let node = self.table.node;
        let limit = ["error_after", "warn_after"].into_iter().find_map(|key| {
            Some((node.freshness[key]["count"].as_u64()?, node.freshness[key]["period"].as_str()?))
        });
        let Some((count, period)) = limit.filter(|_| self.has_audits) else { return };
        let tracked = match &self.table.role {
            Role::Source(Some(tracking)) => Some(tracking.column.clone()),
            _ => None,
        };
        self.optional_lines([match node.loaded_at_field.as_deref().map(unquoted) {
            field if field.is_some() && field == tracked => OptionalLine::new(
                "`freshness`",
                format!("freshness: {}", quoted(&format!("{count} {period}s"))),
            ),
            _ => {
                OptionalLine::impossible("`freshness`", "give the source `tracks` and `freshness`")
            }
        }]);
    }

    fn open(&mut self, kind: &str) {
        self.text.line(format!("{kind}: {} {{", self.table.name));
        let description = description(self.table.node.description.as_deref());
        if !description.is_empty() {
            self.text.line(description);
        }
    }

    fn tags(&mut self) {
        let tags = self.table.node.tags.iter().unique().cloned().collect_vec();
        self.optional_lines(
            (!tags.is_empty())
                .then(|| OptionalLine::new("`tags`", format!("tags: {}", names(&tags)))),
        );
    }

    fn place(&mut self) {
        let table = self.table.node.table();
        if table.database != self.database {
            self.text.line(format!("database: {}", quoted(&table.database)));
        }
        if table.name != self.table.name {
            self.text.line(format!("table: {}", quoted(&table.name)));
        }
    }

    fn columns(&mut self) {
        self.text.line("");
        for column in self.table.built.into_iter().flat_map(|it| it.columns()) {
            let name = column.name.to_lowercase();
            let described = description(self.table.node.column_description(&name));
            let is_word = column.r#type.bytes().all(|it| it.is_ascii_alphanumeric());
            let ty = if is_word { column.r#type.clone() } else { quoted(&column.r#type) };
            self.text.line(format!("column: {} {{ type: {ty} {described} }}", spelled_name(&name)));
        }
    }

    fn audits(&mut self) {
        let tests = if self.has_audits { &self.table.tests[..] } else { &[] };
        let audits = tests.iter().enumerate().map(|(index, (test, referenced))| {
            let alike = tests[..index].iter().filter(|it| audits::kind(it.0) == audits::kind(test));
            audits::audit(test, alike.count(), referenced.as_deref())
        });
        self.optional_lines(audits);
    }

    fn optional_lines(&mut self, optional_lines: impl IntoIterator<Item = OptionalLine>) {
        self.text.optional_lines(optional_lines, &self.table.refused);
    }
}
