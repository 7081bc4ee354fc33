//! Judges one table by what the compiler made of its block, and picks what to try next.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::artifacts::{Node, unquoted};
use super::keys::Key;
use super::note::Note;
use super::query::{has_word, lookback};
use super::table::{Follow, Role, Table, Tracking, View};
use crate::checked::{self, Checked, Hole, PeriodOf, Source};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::analysis::{INVALID_INCREMENT_KEY, MISSING_START, STALE_HISTORY};
use crate::diagnostic::catalog::import::NOT_IMPORTABLE;

const DEFAULT_LATE: &str = "1 day";

pub enum Verdict {
    Sound,
    /// Its block has to be compiled again.
    Changed,
    /// It reads a block that has an error.
    Waits,
    Stays(Note),
}

pub struct Judge<'a> {
    pub checked: &'a Checked,
    /// The table's view, if it has no error and reads none that has.
    pub own: Option<&'a checked::View>,
    /// With the table's inputs, which are settled.
    pub earlier: &'a [Table<'a>],
    pub errors: &'a [&'a Diagnostic],
    pub start: Option<&'a str>,
}

impl Judge<'_> {
    /// Adds to `tracked` each source that would need a time.
    pub fn verdict(&self, table: &mut Table, tracked: &mut BTreeMap<String, Tracking>) -> Verdict {
        let mut inputs = table.inputs.iter().map(|&it| &self.earlier[it]);
        match (&mut table.role, self.errors.first()) {
            (Role::View(_), _)
                if let Some(input) = inputs.find(|it| matches!(it.role, Role::Absent)) =>
            {
                let why = format!("it reads `{}`, which has no block", input.name);
                Verdict::Stays(Note::stays(why, ""))
            }
            (Role::View(_), None) if self.own.is_none() => Verdict::Waits,
            (Role::View(view), _) if !view.keys.is_empty() => {
                let keys = view.keys.len();
                let verdict = self.of_key(table.node, &table.name, view, tracked);
                if view.keys.len() < keys {
                    table.refused.clear();
                }
                verdict
            }
            (Role::Source(_), Some(error)) => {
                let note = Note::differs(format!("cannot be a source: {}", reason(error)), "");
                Verdict::Stays(Note { code: NOT_IMPORTABLE, ..note })
            }
            (_, Some(error)) => Verdict::Stays(Note::stays(reason(error), help(error))),
            (Role::View(view), None) => self.of_whole(table.node, view),
            (_, None) => Verdict::Sound,
        }
    }

    /// A table that dbt built piece by piece is rebuilt whole only if that gives its rows again.
    fn of_whole(&self, node: &Node, view: &mut View) -> Verdict {
        let Some(strategy) = node.strategy() else { return Verdict::Sound };
        view.note_key_failure(
            "none of its columns is known to be a period",
            "give it an `increment_key`",
        );
        let (why, help) = view.key_failure.clone().unwrap_or_default();
        if self.own.and_then(checked::View::stored).is_some_and(|it| !it.is_repeatable) {
            let why =
                "its rows depend on when it runs, so a rebuild would not give its history again";
            let help = "put a filter that only limits a run inside `{% if is_incremental() %}`; for a \
                column that says when a row was written, add `allow: [\"not-repeatable\"]`";
            Verdict::Stays(Note::stays(why, help))
        } else if strategy == "microbatch" {
            let why = format!("each batch saw only its own rows, and over all of them: {why}");
            Verdict::Stays(Note::stays(why, help))
        } else {
            Verdict::Sound
        }
    }

    fn of_key(
        &self,
        node: &Node,
        name: &str,
        view: &mut View,
        tracked: &mut BTreeMap<String, Tracking>,
    ) -> Verdict {
        let begin = node.setting("begin").as_str().map(|it| it.trim_end_matches("T00:00:00"));
        let has_periods = view.keys.front().and_then(Key::column).is_some();
        if has_periods && view.trial.start.is_none() && begin.is_some() {
            view.trial.start = begin.map(String::from);
            return Verdict::Changed;
        }
        if let Some(error) = self.errors.first() {
            self.after_error(error, view);
            return Verdict::Changed;
        }
        let Some(checked) = self.own else { return Verdict::Waits };
        let holes = &checked.query.holes;
        if !matches!(view.trial.follow, Follow::Known(_)) {
            let loose =
                holes.iter().filter(|it| is_loose(it)).map(|it| self.checked.name_of(it.input));
            view.trial.follow = Follow::Known(loose.unique().map(String::from).collect());
            return Verdict::Changed;
        }
        let gives_key = |hole: &&Hole| match has_periods {
            true => hole.dependence.follows_by_time(),
            false => !hole.dependence.is_implied_lookup,
        };
        if has_periods && !holes.iter().any(|hole| gives_key(&hole)) {
            view.note_key_failure("every change of its inputs would rewrite every period", "");
            view.next_key();
            return Verdict::Changed;
        }
        let untimed = holes
            .iter()
            .filter(gives_key)
            .filter_map(|hole| Some((hole, self.untimed_source(hole)?)));
        let untimed = untimed.collect_vec();
        for &(hole, source) in &untimed {
            if let Some(column) = self.time_of(hole, source, view) {
                let late = lookback(&view.filters).unwrap_or_else(|| DEFAULT_LATE.into());
                let tracking = Tracking { column, late, reader: name.into() };
                tracked.entry(source.declared.name.value.clone()).or_insert(tracking);
            }
        }
        // A keyed table is rebuilt when such a source changes. Periods would go by the clock.
        if let Some((_, source)) = untimed.first().filter(|_| has_periods) {
            let why = format!(
                "`{}` has no time by which to find its late rows",
                source.declared.name.value
            );
            view.note_key_failure(
                why,
                "declare it with a `date` partition or `tracks`, and import again",
            );
            view.next_key();
            return Verdict::Changed;
        }
        if node.strategy() == Some("microbatch") && self.reaches_past_batch(node, view, holes) {
            view.key_failure = Some(("a period reads the rows of others".into(), String::new()));
            view.next_key();
            return Verdict::Changed;
        }
        let period = checked.increment().map(|it| &it.key.period);
        if let Some(PeriodOf::Derived { partition, .. }) = period {
            view.trial.gained_column = Some(partition.clone());
        }
        Verdict::Sound
    }

    fn after_error(&self, error: &Diagnostic, view: &mut View) {
        if error.code == MISSING_START && view.trial.start.is_none() && self.start.is_some() {
            view.trial.start = self.start.map(String::from);
            return;
        } else if error.code == MISSING_START {
            let help = "import again with `--start`, and the day of its earliest rows";
            view.note_key_failure("nothing says which is its first period", help);
        } else if error.code != INVALID_INCREMENT_KEY {
            view.note_key_failure(reason(error), help(error));
        }
        if error.code == STALE_HISTORY && view.trial.follow == Follow::Unknown {
            view.trial.follow = Follow::Asked;
        } else {
            view.next_key();
        }
    }

    /// dbt cuts each input that has an `event_time` to the batch, whatever the query reaches for.
    fn reaches_past_batch(&self, node: &Node, view: &View, holes: &[Hole]) -> bool {
        let is_cut = |table: &&Table| {
            node.compiled_code.as_ref().is_some_and(|sql| has_word(sql, &table.node.relation()))
                && !table.node.names("event_time").is_empty()
        };
        let follows = view.trial.follow != Follow::Known(Vec::new());
        let mut timed = holes.iter().filter(|it| it.dependence.follows_by_time());
        timed.any(|it| !it.dependence.widened_by.is_empty())
            || (follows && self.earlier.iter().filter(is_cut).count() > 1)
    }

    fn untimed_source(&self, hole: &Hole) -> Option<&Source> {
        let source = &self.checked[hole.input.source()?];
        (source.declared.promises.tracks.is_none() && source.declared.folders.is_none())
            .then_some(source)
    }

    /// The column that a source of the import's own could track: the one that the key comes from, or
    /// else the one by which dbt found new rows. A view has no files to watch.
    fn time_of(&self, hole: &Hole, source: &Source, view: &View) -> Option<String> {
        let is_it = |it: &&Table| {
            matches!(it.role, Role::Source(_)) && it.name == source.declared.name.value
        };
        let table = self.earlier.iter().find(is_it)?;
        let built = table.built.filter(|it| it.metadata.r#type != "view")?;
        if !matches!(view.keys.front(), Some(Key::Merge(_))) {
            return Some(source.columns[hole.dependence.time_column?].name.clone());
        }
        let filters = view.filters.join(" ").to_lowercase();
        let names = source.columns.iter().map(|column| column.name.clone());
        let filtered =
            names.filter(|it| built.is_time(it) && has_word(&filters, it)).exactly_one().ok();
        filtered.or_else(|| {
            table.node.loaded_at_field.as_deref().map(unquoted).filter(|it| built.is_time(it))
        })
    }
}

/// Whether stored rows would stay as they are when this input changes.
fn is_loose(hole: &Hole) -> bool {
    let dependence = &hole.dependence;
    hole.keys.is_empty()
        && (dependence.may_go_stale()
            || (dependence.is_implied_lookup && !dependence.follows_by_time()))
}

/// A problem of the compiler's, on one line.
pub fn reason(error: &Diagnostic) -> String {
    let label = error.primary.as_ref().map(|it| it.text.as_str()).filter(|it| !it.is_empty());
    format!("{}{}", error.message, label.map(|it| format!(" ({it})")).unwrap_or_default())
}

fn help(error: &Diagnostic) -> String {
    format!("see `pipec explain {}`", error.code.name)
}
