//! What a table's page says of how it is kept.

use itertools::Itertools;
use serde::Serialize;

use crate::checked::{Checked, Materialisation, PeriodOf, Source, SourceColumnKind, Stored, View};
use crate::lineage::Block;
use crate::model::{Schedule, ScheduleDay, Trigger};

/// A label, and a sentence.
pub type Fact = (&'static str, String);

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TableKind {
    Source,
    Plain,
    Whole,
    Incremental,
    Keyed,
    Export,
    DataSet,
}

impl TableKind {
    pub fn of(block: Block) -> TableKind {
        match block {
            Block::Source(_) => TableKind::Source,
            Block::View(view) => match view.materialisation {
                Materialisation::Plain => TableKind::Plain,
                Materialisation::Whole(_) => TableKind::Whole,
                Materialisation::Incremental(..) => TableKind::Incremental,
                Materialisation::Keyed(..) => TableKind::Keyed,
            },
            Block::Export(_) => TableKind::Export,
            Block::DataSet(_) => TableKind::DataSet,
        }
    }
}

pub fn summary(block: Block) -> String {
    match block {
        Block::Source(_) => "source".into(),
        Block::View(view) => match &view.materialisation {
            Materialisation::Plain if view.seed.is_some() => "seed".into(),
            Materialisation::Plain => "plain view".into(),
            Materialisation::Whole(_) => "rebuilt whole".into(),
            Materialisation::Incremental(_, it) => format!("by {}", it.key.grain),
            Materialisation::Keyed(_, merge) => {
                format!(
                    "merged by {}",
                    merge.key.iter().map(|&it| &view.columns[it].name).join(", ")
                )
            }
        },
        Block::Export(export) => format!("{} files", word(export.declared.format)),
        Block::DataSet(_) => "QuickSight".into(),
    }
}

pub fn of(project: &Checked, block: Block) -> Vec<Fact> {
    match block {
        Block::Source(source) => of_source(source),
        Block::View(view) => of_view(project, view),
        Block::Export(export) => vec![
            ("Files", format!("`{}`", export.declared.folder.value)),
            ("Schedule", format!("Whenever `{}` is written", project[export.view].name.value)),
        ],
        Block::DataSet(dataset) => vec![
            ("Data set", format!("`{}`", dataset.id)),
            ("Schedule", schedule(project, &dataset.declared.schedule)),
            ("Each refresh", format!("The last {} of `{}`", dataset.lookback, *dataset.key.name)),
        ],
    }
}

fn of_source(source: &Source) -> Vec<Fact> {
    let declared = &source.declared;
    let mut facts = vec![("Table", format!("`{}`", declared.table))];
    if let Some(files) = &declared.files {
        facts.push(("Files", format!("`{}`", files.template.as_ref().unwrap_or(&files.location))));
        facts.push(("Format", word(files.format)));
    }
    facts.extend(declared.is_iceberg.then(|| ("Format", "Iceberg".into())));
    let folders = declared.folders.as_ref();
    let freshness = declared.freshness.map(|it| format!("A row at least every {}", it.value));
    facts.extend(freshness.map(|it| ("Expected", it)));
    facts.extend(folders.map(|it| ("Folders", format!("By {}, in {}", it.grain, it.clock))));
    facts
}

fn of_view(project: &Checked, view: &View) -> Vec<Fact> {
    let mut facts = vec![("Table", format!("`{}`", view.table))];
    let Some(stored) = view.stored() else {
        facts.push(match &view.seed {
            Some(seed) => ("Rows", format!("{}, from `{}`", seed.rows, seed.file)),
            None => ("Schedule", "None: it is computed whenever it is queried".into()),
        });
        return facts;
    };
    facts.push(("Schedule", trigger(project, stored)));
    if let Some(increment) = view.increment() {
        let (key, start) = (&increment.key, increment.key.grain.label(increment.start));
        let complete = if increment.complete_periods { ", once each has ended" } else { "" };
        facts.push((
            "Periods",
            format!("By {} in {}, from {start}{complete}", key.grain, key.clock),
        ));
    }
    facts.push(("Storage", format!("{:?}, {}", stored.storage.kind, word(stored.storage.format))));
    facts
}

fn trigger(project: &Checked, stored: &Stored) -> String {
    match &stored.trigger {
        None => "At every run".into(),
        Some(Trigger::Interval(it)) => schedule(project, it),
        Some(Trigger::Sql(sql)) => format!("Whenever the answer to `{}` changes", sql.as_str()),
    }
}

fn schedule(project: &Checked, Schedule { interval, at, on, .. }: &Schedule) -> String {
    let interval = interval.to_string();
    let day = on.map(|day| match day {
        ScheduleDay::Weekday(day) => format!(" on {day:?}"),
        ScheduleDay::OfMonth(day) => format!(" on day {day}"),
        ScheduleDay::LastOfMonth => " on its last day".into(),
    });
    let time = at.map(|time| format!(" at {} {}", time.strftime("%R"), project.settings.clock));
    let every = format!("Every {}", interval.strip_prefix("1 ").unwrap_or(&interval));
    [every].into_iter().chain(day).chain(time).collect()
}

/// A format, as its key spells it.
fn word(format: impl std::fmt::Debug) -> String {
    format!("{format:?}").to_lowercase()
}

/// What sets the column at `index` apart from the others.
pub fn marks(block: Block, index: usize, name: &str) -> Vec<&'static str> {
    let (mut is_time, mut is_key, mut is_partition) = (false, false, false);
    match block {
        Block::Source(source) => {
            is_time = source.declared.promises.tracks.as_ref().is_some_and(|it| it.value == name);
            is_partition = matches!(source.columns[index].kind, SourceColumnKind::Partition);
        }
        Block::View(view) => {
            is_time = view.tracked_column().is_some_and(|it| it.name == name);
            is_key = view.merge().is_some_and(|merge| merge.key.contains(&index));
            let mut further = view.stored().into_iter().flat_map(|it| &it.storage.partitions);
            is_partition = further.any(|it| it.column.value == name)
                || view.increment().is_some_and(|it| match it.key.period {
                    PeriodOf::Column(column) => column == index,
                    PeriodOf::Derived { .. } => view.columns.len() == index,
                });
        }
        Block::Export(_) | Block::DataSet(_) => {}
    }
    let marks = [(is_key, "key"), (is_time, "time"), (is_partition, "partition")];
    marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect()
}
