//! Checks that a view can be rebuilt period by period, and says what each period depends on.

mod condition;
mod dependence;
mod history;
mod inputs;
mod key;
mod key_mistakes;
mod latest;
mod misplaced;
mod refresh;
mod repeatable;
mod start;
mod unbounded;
mod whole;

use itertools::Itertools;

pub use dependence::by_own_time;
pub use inputs::{InputKind, InputUse, classify};
pub use refresh::of_refresh;
pub use repeatable::{is_repeatable, unrepeatable};
pub use whole::check_whole;

use super::draft::ViewDraft;
use super::tables::{Axis, KnownTable, Nature, Timeline};
use crate::checked::{Dependence, Increment, PeriodOf, Template};
use crate::diagnostic::Diagnostic;
use crate::model::{self, StorageKind};
use crate::reach::demand::KeyedQuery;
use crate::reach::facts::{
    ColumnTime, Lineage, Link, Node, OutputTime, TimeColumn, TimeEncoding, TimeType,
};
use crate::sql::tree::{ColumnId, Expr};
use crate::sql::{TableColumn, Type};
use key::TracedKey;

/// Also gives each hole of `template` its dependence, and tells `relation`, which the view's readers
/// see, how the view changes.
pub fn check(
    draft: &ViewDraft,
    declared: &model::DeclaredIncrement,
    (lineage, root): &(Lineage, Node),
    template: &mut Template,
    relation: &mut KnownTable,
    problems: &mut Vec<Diagnostic>,
) -> Option<Increment> {
    let ViewDraft { sql, values, .. } = draft;
    relation.nature = Nature::Unsound;
    problems.extend(unrepeatable(sql.text, sql.query).map(|problem| {
        problem.also(declared.key.span, "each period is stored once").help(
            "pipec adds the time filters itself; move anything else to a plain view \
                 over this table, or add `allow: [\"not-repeatable\"]`",
        )
    }));
    let key = key::check(draft, declared, lineage, relation, problems)?;
    let time = key
        .time
        .clone()
        .traced_through(|term| lineage.trace(&values[term.column.0 as usize], &term.reading));
    let key_values: Vec<_> = key.columns.iter().map(|&column| &values[column]).collect();
    let key_range = key_values.first().map_or(0..0, |value| value.range.clone());

    let query = KeyedQuery {
        lineage,
        root,
        key: &time,
        key_range,
        key_clock: &key.key.clock,
        key_grain: key.key.grain,
    };
    let provenance = lineage.provenance(root, &time, &key_values);
    let reads = inputs::classify(sql, Some((&query, &provenance)), problems);
    condition::check(draft, &key, &reads, problems);
    let dependences: Vec<_> =
        reads.iter().map(|read| dependence::derive(sql, &key.key, read, problems)).collect();
    inputs::warn_of_no_late_rows(sql, declared, &reads, problems);
    inputs::refuse_following_expiry(sql, &reads, problems);
    let period = add_period(draft, &key, relation);
    let sound =
        dependences.iter().all(Option::is_some) && !reads.iter().any(inputs::InputUse::is_unsound);
    let dependences: Vec<_> = dependences.into_iter().flatten().collect();
    let (mut start, mut data_start) = sound.then(|| {
        start::check(sql, declared, &key.key, &provenance, &reads, &dependences, problems)
    })??;
    let mut history = None;
    if let Some(from) = &declared.history {
        let (copied, first) = history::check(draft, declared, from, &key.key, problems)?;
        (history, start, data_start) = (Some(copied), first, Some(first));
    }

    let hub = OutputTime { term: period.clone(), time: time.floor(key.key.grain), picked: false };
    // What the query shows of its other times need not hold of copied rows.
    match history {
        Some(_) => relation.time.facts.non_null.push(period.clone()),
        None => add_facts(relation, &hub, values, lineage, root),
    }
    let axis = Axis { term: period, clock: key.key.clock.clone(), grain: Some(key.key.grain) };
    relation.nature = Nature::Timed(Box::new(Timeline {
        axis,
        folder: None,
        meant_for: None,
        earliest: Some(start),
        data_start,
    }));
    for ((hole, read), dependence) in template.holes.iter_mut().zip_eq(&reads).zip_eq(dependences) {
        // A followed input says where the table starts just as a lookup does.
        hole.dependence = if read.is_followed { Dependence::followed() } else { dependence };
        hole.reads_latest = read.reads_latest;
        if let Some(history) = &history {
            hole.dependence.begin_at(history.before);
        }
    }
    Some(Increment {
        key: key.key,
        offset: declared.offset,
        start,
        complete_periods: declared.complete_periods,
        batch_size: declared.batch_size,
        history,
    })
}

/// Gives the term of a stored row's period, after adding any column that the table gains for it.
fn add_period(draft: &ViewDraft, traced: &TracedKey, relation: &mut KnownTable) -> TimeColumn {
    let key = &traced.key;
    let time = ColumnTime {
        readings: vec![(
            TimeEncoding::WallClock,
            TimeType::new(Some(key.clock.clone()), Some(key.grain)),
        )],
        ..ColumnTime::default()
    };
    let PeriodOf::Derived { partition, .. } = &key.period else {
        let column = traced.columns[0];
        relation.time.columns[column] = time;
        return TimeColumn { column: ColumnId(column as u32), reading: TimeEncoding::WallClock };
    };
    let ty = match draft.derived.storage.as_ref().map(|storage| storage.kind) {
        Some(StorageKind::Iceberg) if key.grain.is_below_day() => {
            Type::Timestamp { precision: 6, zoned: false }
        }
        Some(StorageKind::Iceberg) => Type::Date,
        _ => Type::Varchar(None),
    };
    relation.table.columns.push(TableColumn {
        name: partition.clone(),
        ty,
        declared_at: key.name.span,
        hidden: true,
        injected: false,
        format: None,
    });
    relation.time.columns.extend([ColumnTime::default(), time]);
    let period = TimeColumn {
        column: ColumnId(relation.time.columns.len() as u32 - 1),
        reading: TimeEncoding::WallClock,
    };
    if let Some(origin) = traced.time.clone().floor(key.grain).sole_origin() {
        relation.time.facts.links.extend(Link::defining(&period, origin));
    }
    period
}

/// Ties each stored time to the period, so that a reader keyed by any of them can prune.
fn add_facts(
    relation: &mut KnownTable,
    period: &OutputTime,
    values: &[Expr],
    lineage: &Lineage,
    root: &Node,
) {
    let in_parts = lineage.store_parts(values, &mut relation.time);
    let exports =
        relation.time.columns.iter().zip(values).zip(0..).flat_map(|((time, value), position)| {
            time.readings.iter().map(move |(reading, _)| OutputTime {
                term: TimeColumn { column: ColumnId(position), reading: reading.clone() },
                time: lineage.trace(value, reading),
                picked: false,
            })
        });
    let mut facts = root.facts.summary_around(period, &exports.chain(in_parts).collect_vec());
    facts.non_null.push(period.term.clone());
    relation.time.facts = facts.and(&relation.time.facts);
}
