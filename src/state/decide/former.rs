//! What a view still owes to inputs that it no longer reads, as after a rename.
//!
//! Its rows are only as fresh as those inputs were. The inputs that took their place may hold rows
//! that have arrived since, so the next run goes back that far.

use std::collections::{BTreeMap, BTreeSet};

use super::stored_upstreams;
use crate::checked::{Checked, Input, ViewId};
use crate::model::TableName;
use crate::state::Progress;
use crate::time::{Duration, Instant};

/// No clock is further ahead of UTC.
const LARGEST_OFFSET: Duration = Duration::micros(14 * Duration::HOUR.micros);

/// The instant up to which the view's rows are known to be right, if its inputs have changed.
pub fn settled_before_change(
    project: &Checked,
    view: ViewId,
    progress: &Progress,
    recorded: &impl Fn(&TableName) -> Option<Progress>,
) -> Option<Instant> {
    let upstreams: BTreeSet<_> =
        stored_upstreams(project, view).map(|it| project[it].table.clone()).collect();
    let read_by = |reader: &TableName, progress: &Progress| -> BTreeMap<_, _> {
        progress
            .read
            .iter()
            .map(|(name, read)| (TableName::resolved(name, &reader.database), *read))
            .collect()
    };
    let own = read_by(&project[view].table, progress);
    let mut stalled = former_loaders(project, view, progress).peekable();
    if stalled.peek().is_none() && own.keys().eq(&upstreams) {
        return None;
    }
    let mut settled = stalled.fold(progress.as_of?, Instant::min);
    let (mut readers, mut seen) = (vec![own], BTreeSet::new());
    while let Some(reader) = readers.pop() {
        for (name, read) in &reader {
            // An upstream that the view still reads has a log that it still follows.
            let is_kept = seen.is_empty() && upstreams.contains(name);
            let Some(upstream) =
                recorded(name).filter(|it| !is_kept && it.fingerprint.key.is_some())
            else {
                continue;
            };
            let unread = upstream.rewrites_after(Some(*read)).filter_map(|it| it.periods.hull());
            let unread =
                unread.map(|periods| Instant::from_utc(periods.start).minus(LARGEST_OFFSET));
            settled = unread
                .chain(upstream.as_of)
                .chain(upstream.loaded_through.values().copied())
                .fold(settled, Instant::min);
            readers.extend((!seen.contains(name)).then(|| read_by(name, &upstream)));
        }
        seen.extend(reader.into_keys());
    }
    Some(settled)
}

/// How far those sources were loaded that the record knows, and the view no longer reads.
pub fn former_loaders<'a>(
    project: &'a Checked,
    view: ViewId,
    progress: &'a Progress,
) -> impl Iterator<Item = Instant> + 'a {
    let is_read = move |key: &str| {
        let mut sources =
            project[view].query.inputs().filter_map(Input::source).map(|it| &project[it].declared);
        sources.any(|source| source.table.to_string() == key || source.name.value == key)
    };
    progress.loaded_through.iter().filter(move |(key, _)| !is_read(key)).map(|(_, time)| *time)
}
