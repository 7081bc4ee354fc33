//! Compiles the new project again and again, and takes back whatever the compiler refuses.
//!
//! A refused line is left out, a refused key gives way to the next, a view with no key left is rebuilt
//! whole, and one that is refused even so stays in dbt. No step is undone, so it ends.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;

use super::blocks::BlockWriter;
use super::note::Note;
use super::table::{Role, Table, Tracking};
use super::text::Text;
use super::trial::{Judge, Verdict};
use crate::analysis::Analysis;
use crate::diagnostic::{self, Diagnostic, Files, Span};
use crate::{compile, model};

/// The project that the import adds to.
pub struct Destination<'a> {
    /// The project's files that are there already, and its new settings.
    pub files: Files,
    pub folder: &'a Path,
    pub database: &'a str,
    /// The first period of a view for which nothing else gives one.
    pub start: Option<&'a str>,
}

/// One compilation of the project.
pub struct Round {
    pub files: Files,
    analysis: Analysis,
    pub problems: Vec<Diagnostic>,
    /// One for each table.
    pub texts: Vec<Text>,
    /// The table of each new file, by its name.
    owners: BTreeMap<String, usize>,
    /// Each table, by the name of its block.
    indexes: BTreeMap<String, usize>,
}

/// The tables come after their inputs. Gives the last round, whose errors cannot be taken back.
pub fn settle(tables: &mut Vec<Table>, destination: &Destination) -> Round {
    // A source's time changes what holds of all its readers, so they start again.
    let (untried, mut tracked) = (tables.clone(), BTreeMap::<String, Tracking>::new());
    loop {
        let known = tracked.len();
        settle_views(tables, destination, &mut tracked);
        if tracked.len() == known {
            return settle_audits(tables, destination);
        }
        tables.clone_from(&untried);
    }
}

fn settle_views(
    tables: &mut [Table],
    destination: &Destination,
    tracked: &mut BTreeMap<String, Tracking>,
) {
    let (known, mut is_changed) = (tracked.clone(), true);
    while std::mem::take(&mut is_changed) {
        for table in tables.iter_mut() {
            if let Role::Source(tracking) = &mut table.role {
                *tracking = known.get(&table.name).cloned();
            }
        }
        let round = Round::of(tables, destination, false);
        let (errors, mut is_sound) = (round.errors(), vec![false; tables.len()]);
        let views = round.analysis.checked().views.iter().map(|view| (view.name.as_str(), view));
        let views: BTreeMap<_, _> = views.collect();
        for index in 0..tables.len() {
            // Until its inputs stand, its errors may not be its own.
            if !tables[index].inputs.iter().all(|&it| is_sound[it]) {
                continue;
            }
            let errors = errors.get(&index).map_or(&[][..], Vec::as_slice);
            let (earlier, rest) = tables.split_at_mut(index);
            let table = &mut rest[0];
            let own = views.get(table.name.as_str()).copied();
            let judge = Judge {
                checked: round.analysis.checked(),
                own,
                earlier,
                errors,
                start: destination.start,
            };
            let verdict = match round.leave_out_refused(index, table, errors) {
                true => Verdict::Changed,
                false => judge.verdict(table, tracked),
            };
            is_sound[index] = matches!(verdict, Verdict::Sound);
            is_changed |= !matches!(verdict, Verdict::Sound | Verdict::Waits);
            if let Verdict::Stays(why) = verdict {
                round.give_up(index, table, why);
            }
        }
    }
}

/// An audit is refused at its own line, or at the query of a view whose circle it closes.
fn settle_audits(tables: &mut [Table], destination: &Destination) -> Round {
    loop {
        let round = Round::of(tables, destination, true);
        let errors = round.errors();
        let mut is_changed = false;
        for (&index, errors) in &errors {
            is_changed |= round.leave_out_refused(index, &mut tables[index], errors);
        }
        let looks_up = |table: &&mut Table| table.tests.iter().any(|(_, to)| to.is_some());
        if let Some(error) = errors.values().flatten().next().filter(|_| !is_changed) {
            let spans = error.primary.iter().chain(&error.secondary).map(|label| label.span);
            let named = spans.filter_map(|span| round.owner(span)).collect_vec();
            let suspects = tables.iter_mut().enumerate().filter(|(_, table)| looks_up(table));
            if let Some((_, table)) = suspects.min_by_key(|(index, _)| !named.contains(index)) {
                table.tests.iter_mut().for_each(|(_, referenced)| *referenced = None);
                is_changed = true;
            }
        }
        if !is_changed {
            return round;
        }
    }
}

impl Round {
    fn of(tables: &[Table], destination: &Destination, has_audits: bool) -> Round {
        let write = |table| {
            BlockWriter { table, database: destination.database, has_audits, text: Text::default() }
                .finish()
        };
        let texts = tables.iter().map(write).collect_vec();
        let name = |path: &str| destination.folder.join(path).to_string_lossy().into_owned();
        let (mut files, mut owners) = (destination.files.clone(), BTreeMap::new());
        for (index, table) in tables.iter().enumerate().filter(|it| !texts[it.0].text.is_empty()) {
            files.add(name(&table.path), &texts[index].text);
            owners.insert(name(&table.path), index);
        }
        super::copy_data(&destination.files, &mut files);
        for (index, table) in tables.iter().enumerate() {
            if let Role::Seed(rows) = &table.role {
                files.add_data(&name(&table.data_path()), Ok(rows.clone()));
                owners.insert(name(&table.data_path()), index);
            }
        }
        let mut problems = Vec::new();
        let trees = compile::parse(&files, &mut problems);
        let project = model::resolve(&trees, &files, &Default::default(), &mut problems);
        let analysis = Analysis::new(project, None, &mut problems);
        diagnostic::arrange(&mut problems);
        let indexes =
            tables.iter().enumerate().map(|(index, it)| (it.name.clone(), index)).collect();
        Round { files, analysis, problems, texts, owners, indexes }
    }

    fn owner(&self, span: Span) -> Option<usize> {
        self.owners.get(self.files.name(span.file)).copied()
    }

    /// An error that a view's check found is that view's, even at a line of one that it inlines.
    fn errors(&self) -> BTreeMap<usize, Vec<&Diagnostic>> {
        let found = self
            .analysis
            .findings()
            .filter_map(|(name, all)| Some((*self.indexes.get(name)?, all)));
        let found =
            found.flat_map(|(index, all)| all.iter().map(move |it| (index, it))).collect_vec();
        let places: BTreeSet<_> = found.iter().map(|(_, it)| (it.span(), it.code.name)).collect();
        let others = self.problems.iter().filter(|it| !places.contains(&(it.span(), it.code.name)));
        let others = others.filter_map(|it| Some((self.owner(it.span()?)?, it)));
        let errors = others.chain(found).filter(|(_, it)| it.is_error());
        errors.into_group_map().into_iter().collect()
    }

    /// Whether any of the errors is at a line that the block can do without.
    fn leave_out_refused(&self, index: usize, table: &mut Table, errors: &[&Diagnostic]) -> bool {
        let known = table.refused.len();
        for error in errors {
            let span = error.span().filter(|it| self.owner(*it) == Some(index));
            let span = span.filter(|it| self.files.name(it.file).ends_with(".pipe"));
            if let Some(what) =
                span.and_then(|it| self.texts[index].optional_line_at(it.range().start))
            {
                table.refused.insert(what.clone(), super::trial::reason(error));
            }
        }
        table.refused.len() > known
    }

    fn give_up(&self, index: usize, table: &mut Table, why: Note) {
        table.attempt.get_or_insert_with(|| self.texts[index].text.clone());
        if matches!(table.role, Role::Source(_)) {
            table.notes.push(why);
            table.role = Role::Absent;
        } else {
            table.stay(why);
        }
    }
}
