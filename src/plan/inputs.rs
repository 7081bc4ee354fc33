//! What a plan reads, input by input, for people and for reports.

use itertools::Itertools;

use super::ViewPlan;
use crate::checked::{Checked, Dependence, Input, OnTrust, Template, View};
use crate::model::DeclaredSource;
use crate::sql::Type;
use crate::time::{Clock, Grain, Instant, Interval, Moment, Ranges, Reach};

/// All that a plan reads of one input.
#[derive(Debug, Clone)]
pub struct InputRead {
    pub input: Input,
    pub clock: Clock,
    /// The periods in which its time is counted, unless that is a timestamp.
    pub grain: Option<Grain>,
    pub time: Ranges,
    /// How many of a source's date folders, where that is known.
    pub folders: Option<u64>,
}

impl ViewPlan {
    /// In the order in which the query first names them. Empty if it has no batches.
    pub fn inputs(&self, project: &Checked) -> Vec<InputRead> {
        let query = Some(&project[self.view].query).filter(|_| !self.batches.is_empty());
        let inputs = query.into_iter().flat_map(Template::inputs).unique();
        inputs.map(|input| self.input_read(project, input)).collect()
    }

    fn input_read(&self, project: &Checked, input: Input) -> InputRead {
        let view = &project[self.view];
        let keyed = view.query.holes.iter().filter(|it| !it.keys.is_empty());
        let mut uses = view.dependences().chain(keyed.map(|it| (it.input, &it.dependence)));
        let dependence = uses.find(|(read, _)| *read == input).map(|(_, it)| it);
        let holes = view.query.holes.iter().filter(|hole| hole.input == input);
        let reads = holes.map(|hole| self.scan(project, hole)).collect_vec();
        let grain = dependence.and_then(|dependence| grain_of(project, input, dependence));
        let time = reads.iter().flat_map(|read| read.time.iter());
        let time = time.map(|range| grain.unwrap_or(Grain::SECOND).cover(range)).collect();
        let folders = reads.into_iter().map(|read| read.folders.unwrap_or_else(Ranges::all));
        let folders = folders.fold(Ranges::new(), |all, more| all.union(&more));
        let folders = match input {
            Input::Source(source) => folder_count(&project[source].declared, &folders, self.cutoff),
            Input::View(_) => None,
        };
        let clock = dependence.map_or_else(Clock::utc, |dependence| dependence.clock.clone());
        InputRead { input, clock, grain, time, folders }
    }
}

fn grain_of(project: &Checked, input: Input, dependence: &Dependence) -> Option<Grain> {
    match input {
        Input::View(view) => Some(project[view].increment()?.key.grain),
        Input::Source(source) => project[source].time_grain(dependence),
    }
}

impl crate::checked::Source {
    /// The periods that one value of its time stands for: a date's day, or a folder's time.
    pub(super) fn time_grain(&self, dependence: &Dependence) -> Option<Grain> {
        match self.time_type(dependence) {
            Some(ty) => (*ty == Type::Date).then_some(Grain::Day),
            None => Some(self.declared.folders.as_ref()?.grain),
        }
    }

    /// The type of the column that holds its time. Absent if the folder is the only time.
    fn time_type(&self, dependence: &Dependence) -> Option<&Type> {
        let column = match (dependence.time_column, &self.declared.promises.tracks) {
            (Some(index), _) => self.columns.get(index),
            (None, Some(name)) => self.columns.iter().find(|column| column.name == name.value),
            (None, None) => None,
        };
        column.map(|column| &column.ty)
    }
}

/// How far one period of `view` reaches into `input`, in words: `D−6 … D`, `lookup` or `follow`.
/// For a keyed table, how much of it one key does. Absent for any other, or if its query does not read
/// that input.
pub fn reach_of(view: &View, input: Input) -> Option<String> {
    if let Some(merge) = view.merge() {
        let holes = view.query.holes.iter().filter(|hole| hole.input == input);
        let hole = holes.max_by_key(|it| (it.dependence.follows_everything(), it.keys.len()))?;
        let words = match hole.keys.is_empty() {
            true if hole.dependence.follows_everything() => "follow",
            true => "lookup",
            false if merge.needs_only_latest => "latest rows of the key",
            false => "all rows of the key",
        };
        return Some(words.to_owned());
    }
    let key = &view.increment()?.key;
    let uses =
        view.dependences().filter(|(read, _)| *read == input).map(|(_, it)| it).collect_vec();
    let clock = &uses.first()?.clock;
    if uses.iter().any(|it| it.follows_everything()) {
        return Some("follow".to_owned());
    }
    if uses.iter().all(|it| it.follows.is_nothing() && it.reads.opens_start()) {
        return Some("lookup".to_owned());
    }
    let reach = Reach::new(uses.iter().flat_map(|it| it.reads.uses.clone()).collect());
    Some(reach.describe(key.grain, &key.clock, clock))
}

/// Each statement about the data on which the periods of `view` rest, with the input that it bounds.
pub fn taken_on_trust(view: &View) -> impl Iterator<Item = (Input, &OnTrust)> {
    let of_holes = view.dependences();
    of_holes.flat_map(|(input, it)| it.on_trust.iter().map(move |stated| (input, stated))).unique()
}

/// How many of a source's date folders lie in `folders`. An open side counts up to the source's
/// first folder, or the one at `cutoff`. Absent if the first is needed and unknown.
fn folder_count(source: &DeclaredSource, folders: &Ranges, cutoff: Instant) -> Option<u64> {
    let declared = source.folders.as_ref()?;
    let first = declared.start.map_or(Moment::MIN, |start| start.value);
    let open_end = folders.hull().is_some_and(|hull| !hull.end.is_finite());
    let now = open_end.then(|| declared.clock.wall_clock_at(cutoff));
    let last = declared.end.into_iter().chain(now).min().unwrap_or(Moment::MAX);
    let count = declared.grain.count_all(&folders.clip(Interval::through(first, last)));
    (count < u64::MAX).then_some(count)
}
