//! Finding values whose rows lie further apart than their column's `lifetime` allows.

use crate::checked::{Checked, Source, SourceId};
use crate::engine::Result;
use crate::plan::Question;
use crate::run::session::Worker;
use crate::run::session::unreadable;
use crate::sql::Type;
use crate::time::{Clock, Duration, Grain, Instant, InstantRange, Interval, Moment};
use crate::watch::rounded_up;

/// A value that outlives its column's `lifetime`.
#[derive(Debug, Clone, PartialEq)]
pub struct Outlived {
    pub column: String,
    pub value: String,
    pub first: Instant,
    pub last: Instant,
    /// What the `lifetime` would have to be.
    pub needed: Duration,
}

/// The worst of each column, among the rows that lie within a lifetime of the instants `during`.
pub fn outlived(
    worker: &Worker,
    project: &Checked,
    id: SourceId,
    during: InstantRange,
) -> Result<Vec<Outlived>> {
    let declared = &project[id].declared;
    let note =
        |text: String| worker.session.observer.note(&format!("{}: {text}", declared.name.value));
    let mut found = Vec::new();
    for (index, column) in declared.columns.iter().enumerate() {
        let (Some(lifetime), name) = (column.lifetime, &column.name.value) else { continue };
        if declared.has_injected_partition() {
            note(format!(
                "the `lifetime` of `{name}` is not checked, since an injected partition cannot be listed"
            ));
            continue;
        }
        let (early, late) = (declared.promises.early, declared.promises.late);
        let around = InstantRange {
            start: during.start.minus(lifetime + early.unwrap_or_default()),
            end: during.end.plus(lifetime + late.unwrap_or_default()),
        };
        let folders =
            declared.folders.as_ref().map(|it| it.grain.cover(it.clock.wall_clock(around)));
        let folders = folders.unwrap_or(Interval::ALL).into();
        for row in
            worker.ask(Question::LongestLived { source: id, column: index, folders }, usize::MAX)?
        {
            let [value, Some(first), Some(last)] = row.as_slice() else { continue };
            let [first, last] = [first, last]
                .map(|cell| Moment::from_cell(cell).map(|it| instants(&project[id], it)));
            let (first, last) = first.zip(last).ok_or_else(|| unreadable(&row))?;
            // The nearest that the two rows can have been to each other.
            let (first, last) = (first.last(), last.start);
            match value {
                _ if last <= first.plus(lifetime) => {}
                Some(value) => found.push(Outlived {
                    column: name.clone(),
                    value: value.clone(),
                    first,
                    last,
                    needed: rounded_up(last.since(first)),
                }),
                None => note(format!(
                    "`{name}` has NULLs, which have no lifetime; a query that groups by it must leave them out"
                )),
            }
        }
    }
    Ok(found)
}

/// The instants that a value of the source's time may stand for: a date's day, or a folder's period.
fn instants(source: &Source, time: Moment) -> InstantRange {
    let declared = &source.declared;
    match (source.tracked().map(|index| &source.columns[index].ty), &declared.folders) {
        (Some(Type::Timestamp { zoned: true, .. }), _) => Clock::utc().instants(Interval::at(time)),
        (Some(Type::Date), _) => declared.clock.instants(Grain::Day.period(time)),
        (None, Some(folders)) => folders.clock.instants(folders.grain.period(time)),
        _ => declared.clock.instants(Interval::at(time)),
    }
}
