//! Fills in what an entry of version 1 does not say, as far as it can be worked out.
//!
//! The rest stays absent, and is never compared: the view's next write records it.

use std::collections::BTreeMap;

use super::decide::inherited_gaps;
use super::{Progress, RecordEntry};
use crate::checked::Checked;
use crate::model::TableName;
use crate::time::Ranges;

/// An entry that is up to date is left as it is.
pub fn upgrade(project: &Checked, entries: &mut BTreeMap<TableName, RecordEntry>) {
    for view in project.view_ids() {
        let name = &project[view].table;
        let recorded = |name: &TableName| entries.get(name)?.progress();
        let Some(progress) = recorded(name).filter(|it| it.project.is_none()) else { continue };
        let read = |it: &TableName| {
            recorded(it).filter(|_| progress.read.contains_key(&it.relative_to(&name.database)))
        };
        let inherited = progress
            .as_of
            .map(|as_of| inherited_gaps(project, view, as_of, |it| read(&project[it].table)));
        let incomplete = never_built(progress).union(&inherited.unwrap_or_default());
        if let Some(RecordEntry::Table(progress)) = entries.get_mut(name) {
            progress.incomplete = incomplete;
        }
    }
}

/// Skipped periods at the very start are those that the first build left out.
fn never_built(progress: &Progress) -> Ranges {
    let at_start = progress.skipped.iter().filter(|it| Some(it.start) == progress.start);
    at_start.filter(|_| !progress.adopted).collect()
}
