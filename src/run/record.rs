//! Loading and saving the record: one small object for each thing that pipec has made.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use itertools::Itertools;

use super::{Places, scheduler};
use crate::checked::{Checked, Input};
use crate::diagnostic::catalog::run as codes;
use crate::engine::{Error, ObjectStore, Result, locked};
use crate::model::TableName;
use crate::state::{
    Progress, RecordEntry, RunOptions, ViewState, format, stored_upstreams, upgrade,
};
use crate::time::Instant;
use crate::watch::{self, SourceRecord};

/// How many entries are fetched at once.
const FETCHES: usize = 16;

/// The entries of one project's sources and views, by [`Checked::entry_of`].
pub struct Record<'a> {
    files: &'a dyn ObjectStore,
    places: &'a Places,
    entries: Mutex<BTreeMap<TableName, RecordEntry>>,
    /// Of each entry's object, as it was last read or written.
    tags: Mutex<BTreeMap<TableName, String>>,
}

impl<'a> Record<'a> {
    /// Loads the entries of `subjects`, and of all that those have read. Fails if any cannot be read,
    /// before anything is done on the strength of the others.
    pub fn load(
        files: &'a dyn ObjectStore,
        places: &'a Places,
        project: &Checked,
        subjects: impl IntoIterator<Item = Input>,
    ) -> Result<Self> {
        let (mut entries, mut tags) = (BTreeMap::new(), BTreeMap::new());
        let mut wanted = subjects.into_iter().unique().map(|it| project.entry_of(it)).collect_vec();
        let mut seen: BTreeSet<_> = wanted.iter().cloned().collect();
        // In rounds, so that an outage is met a few times and not once for each name.
        while !wanted.is_empty() {
            let round = wanted.split_off(wanted.len().saturating_sub(FETCHES));
            let fetched = scheduler::each(&round, FETCHES, |name| {
                fetch::<RecordEntry>(files, &places.entry(name))
            });
            for (name, fetched) in round.into_iter().zip(fetched) {
                let Some((entry, tag)) = fetched? else { continue };
                let read = entry.progress().into_iter().flat_map(|it| it.read.keys());
                let read = read.map(|it| TableName::resolved(it, &name.database));
                wanted.extend(read.filter(|name| seen.insert(name.clone())));
                tags.insert(name.clone(), tag);
                entries.insert(name, entry);
            }
        }
        upgrade(project, &mut entries);
        Ok(Record { files, places, entries: Mutex::new(entries), tags: Mutex::new(tags) })
    }

    /// The state of each selected view that is stored, for a command that changes none.
    pub fn states<'p>(
        files: &dyn ObjectStore,
        project: &'p Checked,
        options: &'p RunOptions,
        now: Instant,
    ) -> Result<Vec<ViewState<'p>>> {
        let places = Places::of(project)?;
        let views = options
            .request
            .selection
            .views()
            .filter(|&view| project[view].stored().is_some())
            .collect_vec();
        let needed = views.iter().flat_map(|&view| stored_upstreams(project, view).chain([view]));
        let record = Record::load(files, &places, project, needed.map(Input::View))?;
        let state =
            |view| ViewState::of(project, view, options, "", now, |name| record.progress(name));
        let mut states = views.into_iter().filter_map(state).collect_vec();
        let sources = states.iter().flat_map(ViewState::source_holes).map(|(source, _)| source);
        let sources = sources.unique().filter(|&it| project[it].declared.watch).collect_vec();
        let fetched = scheduler::each(&sources, FETCHES, |&source| {
            fetch::<SourceRecord>(files, &places.watched(&watch::key(project, source)))
        });
        for (source, fetched) in sources.into_iter().zip(fetched) {
            let Some(record) = fetched?.map(|(record, _)| Arc::new(record)) else { continue };
            for state in &mut states {
                if state.source_holes().any(|(it, _)| it == source) && state.can_watch(source) {
                    state.watched.insert(source, record.clone());
                }
            }
        }
        Ok(states)
    }

    pub fn entry(&self, name: &TableName) -> Option<RecordEntry> {
        locked(&self.entries).get(name).cloned()
    }

    pub fn progress(&self, name: &TableName) -> Option<Progress> {
        self.with_progress(name, Progress::clone)
    }

    /// Looks at a view's progress without copying it.
    pub fn with_progress<T>(
        &self,
        name: &TableName,
        look: impl FnOnce(&Progress) -> T,
    ) -> Option<T> {
        locked(&self.entries).get(name)?.progress().map(look)
    }

    /// Writes the entry, unless someone else has written it since it was loaded.
    pub fn save(&self, name: &TableName, entry: RecordEntry) -> Result<()> {
        let url = self.places.entry(name);
        let old_tag = locked(&self.tags).get(name).cloned();
        let tag = store(self.files, &url, &entry, old_tag.as_deref())?;
        locked(&self.tags).insert(name.clone(), tag);
        locked(&self.entries).insert(name.clone(), entry);
        Ok(())
    }
}

/// One entry of another record than the one that is loaded.
pub fn fetch_entry(
    files: &dyn ObjectStore,
    places: &Places,
    name: &TableName,
) -> Result<Option<RecordEntry>> {
    Ok(fetch(files, &places.entry(name))?.map(|(entry, _)| entry))
}

/// Writes an object that had `old_tag`, unless someone else has since. Returns its new tag.
pub fn store(
    files: &dyn ObjectStore,
    url: &str,
    content: &impl format::Versioned,
    old_tag: Option<&str>,
) -> Result<String> {
    files.put_if(url, &format::encode(content), old_tag)?.ok_or_else(|| {
        let message = format!("another runner has written {url}, so this one has stopped");
        Error::new(codes::LOCK_LOST, message)
    })
}

/// An object's content, and its tag.
pub fn fetch<T: format::Versioned>(
    files: &dyn ObjectStore,
    url: &str,
) -> Result<Option<(T, String)>> {
    let Some(object) = files.get(url)? else { return Ok(None) };
    Ok(Some((format::decode(url, &object.body)?, object.tag)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::memory::Memory;
    use crate::state::DdlState;

    #[test]
    fn an_entry_that_someone_else_wrote_is_not_overwritten() {
        let (files, places) = (Memory::default(), Places::below("s3://lake/", "db"));
        let project = crate::testing::compile(
            "project: db {}  view: v { derived_table: { sql: SELECT 1 AS n ;; } }",
        );
        let (views, name) = (|| project.view_ids().map(Input::View), &project.views[0].table);
        let load = || Record::load(&files, &places, &project, views()).unwrap();
        let (ours, theirs) = (load(), load());
        let entry = |ddl: &str| RecordEntry::Source { ddl: DdlState::Applied(ddl.into()) };
        theirs.save(name, entry("theirs")).unwrap();
        assert!(ours.save(name, entry("ours")).unwrap_err().is(codes::LOCK_LOST));
        assert_eq!(load().entry(name), Some(entry("theirs")));
    }
}
