//! What a look has found, in words.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::checked::Source;
use crate::diagnostic::catalog::run::{CHANGES_UNKNOWN, MISPLACED_ROWS, MISPLACED_ROWS_REFUSED};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::MisplacedRows;
use crate::time::{Grain, Moment, Ranges};
use crate::watch::snapshots::{HistoryGap, Position, RowCounts};
use crate::watch::{ChangeKind, FolderChange, Misplaced, SeenFiles};

/// How many folders or files a phrase names.
const NAMED: usize = 3;

/// What follows "it has": `2 new files in dt=2024-01-15 (a.gz, b.gz)`.
pub fn changes(source: &Source, kind: ChangeKind, changes: &[&FolderChange]) -> String {
    let count: u64 = changes.iter().map(|it| it.new_count).sum();
    let what = match kind {
        ChangeKind::Added if count == 1 => "a new file".to_owned(),
        ChangeKind::Added => format!("{count} new files"),
        ChangeKind::Replaced => "replaced files".to_owned(),
        ChangeKind::Removed => "lost files".to_owned(),
        ChangeKind::Restored => "restored files".to_owned(),
    };
    let urls = changes.iter().flat_map(|it| &it.new_files);
    let names = urls.filter_map(|url| url.rsplit('/').next()).map(str::to_owned);
    let names = if count == 0 { String::new() } else { format!(" ({})", some_of(names, count)) };
    format!(
        "{what} in {}{names}",
        folders(source, &changes.iter().map(|it| it.folder).collect_vec())
    )
}

pub fn losses(source: &Source, lost: &[Moment]) -> String {
    format!("lost files in {}", folders(source, lost))
}

/// What follows "it has": `2 rows added and 1 removed, up to snapshot 42`.
pub fn commits(RowCounts { added, removed }: RowCounts, position: Option<Position>) -> String {
    let rows = |count| format!("{count} row{}", if count == 1 { "" } else { "s" });
    let what = match (added, removed) {
        (0, 0) => "changed".to_owned(),
        (_, 0) => format!("{} added", rows(added)),
        (0, _) => format!("{} removed", rows(removed)),
        _ => format!("{} added and {removed} removed", rows(added)),
    };
    let snapshot = position.map(|it| format!(", up to snapshot {}", it.snapshot));
    what + &snapshot.unwrap_or_default()
}

pub fn lost_days(days: &Ranges, gap: HistoryGap) -> String {
    match days.hull().is_some_and(|it| it.is_bounded()) {
        true => format!("lost the rows of {}: {gap}", Grain::Day.label_all(days)),
        false => format!("lost its rows: {gap}"),
    }
}

pub fn gap(source: &Source, gap: HistoryGap) -> Diagnostic {
    let name = &source.declared.name;
    let message = format!("what changed in `{}` cannot be told: {gap}", name.value);
    let problem = Diagnostic::new(CHANGES_UNKNOWN, message)
        .at(name.span, "every day that has rows counts as changed");
    match gap {
        HistoryGap::Expired => {
            problem.help("keep its snapshots for longer than the time between two runs")
        }
        _ => problem,
    }
}

/// Of the misplaced rows that were not known `before`.
pub fn warning(
    source: &Source,
    files: &SeenFiles,
    before: &BTreeMap<Moment, Misplaced>,
) -> Option<Diagnostic> {
    let is_news = files.with_misplaced_rows().any(|(folder, it)| before.get(&folder) != Some(it));
    let is_warned = is_news && source.declared.misplaced_rows == MisplacedRows::Warn;
    is_warned.then(|| misplaced(source, files, MISPLACED_ROWS))?
}

pub fn refusal(source: &Source, files: &SeenFiles) -> Option<Diagnostic> {
    let fails = source.declared.misplaced_rows == MisplacedRows::Fail;
    fails.then(|| misplaced(source, files, MISPLACED_ROWS_REFUSED))?
}

fn misplaced(source: &Source, files: &SeenFiles, code: &'static Code) -> Option<Diagnostic> {
    let (found, name) = (files.with_misplaced_rows().collect_vec(), &source.declared.name);
    let rows = found.iter().map(|(_, it)| it.rows).reduce(u64::saturating_add)?;
    let needed = |promise: fn(&Misplaced) -> i64| found.iter().map(|(_, it)| promise(it)).max();
    let worst = Misplaced {
        late: needed(|it| it.late)?,
        early: needed(|it| it.early)?,
        ..Misplaced::default()
    };
    let beyond = worst.needed().map(|(promise, _)| format!("`{promise}`")).join(" and ");
    let set = worst.needed().map(|(promise, it)| format!("`{promise}: \"{it}\"`"));
    let message = format!(
        "`{}` has {rows} row{} beyond {beyond}, in {}",
        name.value,
        if rows == 1 { "" } else { "s" },
        folders(source, &found.iter().map(|(folder, _)| *folder).collect_vec())
    );
    Some(
        Diagnostic::new(code, message)
            .at(name.span, "no period reads such rows")
            .help(format!("set {}, or `misplaced_rows: include`", set.format(" and "))),
    )
}

fn folders(source: &Source, folders: &[Moment]) -> String {
    some_of(folders.iter().map(|it| source.folder_name(*it)), folders.len() as u64)
}

/// `a, b, c and 7 more`.
fn some_of(names: impl Iterator<Item = String>, count: u64) -> String {
    let names = names.take(NAMED).collect_vec();
    match count.saturating_sub(names.len() as u64) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}
