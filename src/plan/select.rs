//! `--select`: which views a command is about.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::checked::{Checked, Input, OnTrust, SourceId, ViewId};
use crate::diagnostic::closest;

const TAG_PREFIX: &str = "tag:";

#[derive(Debug, Clone)]
pub struct Selection {
    /// By view: whether it is named, or lies above a `+NAME`.
    named: Vec<bool>,
    /// By view: whether it is named, or lies below a `NAME+`.
    included: Vec<bool>,
    /// By view: whether `--exclude` leaves it out.
    excluded: Vec<bool>,
    sources: BTreeSet<SourceId>,
}

impl Selection {
    pub fn all(project: &Checked) -> Selection {
        Selection::of(project, project.view_ids())
    }

    pub fn of(project: &Checked, views: impl IntoIterator<Item = ViewId>) -> Selection {
        let none = vec![false; project.views.len()];
        let mut named = none.clone();
        views.into_iter().for_each(|view| named[view.0] = true);
        Selection { included: named.clone(), named, excluded: none, sources: BTreeSet::new() }
    }

    /// What `--select` says. With no pattern, everything is selected.
    pub fn parse(project: &Checked, patterns: &[String]) -> Result<Selection, String> {
        match patterns {
            [] => Ok(Selection::all(project)),
            _ => Selection::matching(project, patterns, "--select"),
        }
    }

    /// Each pattern is `NAME` or `tag:TAG`, with a `+` before it, after it, or both.
    pub fn matching(
        project: &Checked,
        patterns: &[String],
        flag: &str,
    ) -> Result<Selection, String> {
        let inputs = inputs_by_name(project);
        let none = vec![false; project.views.len()];
        let (mut named, mut above, mut below) =
            (none.clone(), none.clone(), BTreeSet::<Input>::new());
        for pattern in patterns {
            let pattern = pattern.trim();
            let name = pattern.strip_prefix('+').unwrap_or(pattern);
            let name = name.strip_suffix('+').unwrap_or(name).to_lowercase();
            let found = match name.strip_prefix(TAG_PREFIX) {
                Some(tag) => tagged(project, tag),
                None => Vec::from_iter(inputs.get(name.as_str()).copied()),
            };
            if found.is_empty() {
                return Err(unknown(flag, &name, project));
            } else if pattern.ends_with('+') {
                below.extend(&found);
            }
            for input in found {
                match input {
                    Input::View(view) => {
                        named[view.0] = true;
                        above[view.0] |= pattern.starts_with('+');
                    }
                    Input::Source(_) if pattern.ends_with('+') => {}
                    Input::Source(_) => {
                        return Err(format!(
                            "`{name}` is a source; `{name}+` selects what reads it"
                        ));
                    }
                }
            }
        }
        spread_up(project, &mut above);
        let named: Vec<bool> =
            named.iter().zip(above).map(|(named, above)| named | above).collect();
        let sources = below.iter().filter_map(|input| input.source()).collect();
        spread_down(project, &mut below);
        let is_below = |view| below.contains(&Input::View(ViewId(view)));
        let included = named.iter().enumerate().map(|(view, named)| *named || is_below(view));
        Ok(Selection { included: included.collect(), named, excluded: none, sources })
    }

    #[must_use]
    pub fn excluding(mut self, views: impl IntoIterator<Item = ViewId>) -> Selection {
        views.into_iter().for_each(|view| self.excluded[view.0] = true);
        self
    }

    /// With each `wanted` view that a selected one reads, directly or through others that are wanted.
    #[must_use]
    pub fn with_upstreams(
        mut self,
        project: &Checked,
        wanted: impl Fn(ViewId) -> bool,
    ) -> Selection {
        for id in project.view_ids().rev() {
            let upstreams = project[id].upstreams.iter().filter_map(|input| input.view());
            let is_selected = self.contains(id);
            upstreams
                .filter(|&it| is_selected && wanted(it))
                .for_each(|it| self.included[it.0] = true);
        }
        self
    }

    /// Without the views that are read from production.
    #[must_use]
    pub fn without_deferred(mut self, project: &Checked) -> Selection {
        self.included
            .iter_mut()
            .zip(&project.views)
            .for_each(|(it, view)| *it &= !view.is_deferred);
        self
    }

    /// With the views below that a full refresh takes in. It stops at a view that reads what is
    /// refreshed only as a `lookup`, whose author has asked for its history to stay.
    #[must_use]
    pub fn refreshed_with(mut self, project: &Checked) -> Selection {
        // A plain view is inlined, so its own SQL is part of its readers'.
        let mut changes_readers = vec![false; project.views.len()];
        // An excluded view is not refreshed for its own sake, but it still has to follow those above.
        self.included
            .iter_mut()
            .zip(&self.excluded)
            .for_each(|(it, is_excluded)| *it &= !is_excluded);
        for id in project.view_ids().filter(|&it| !project[it].is_deferred) {
            let view = &project[id];
            let upstreams = || view.upstreams.iter().filter_map(|input| input.view());
            let is_changed = upstreams().any(|it| changes_readers[it.0]);
            changes_readers[id.0] = view.stored().is_none() && (self.included[id.0] || is_changed);

            let mut read = view
                .dependences()
                .filter(|(input, _)| input.view().is_some_and(|it| self.included[it.0]))
                .peekable();
            let only_looks_up = read.peek().is_some()
                && read.all(|(_, it)| {
                    it.follows.is_nothing() && it.on_trust.contains(&OnTrust::Lookup)
                });
            let is_below = upstreams().any(|it| self.included[it.0]);
            self.included[id.0] |= is_changed || (is_below && !only_looks_up);
        }
        self
    }

    pub fn contains(&self, view: ViewId) -> bool {
        self.included[view.0] && !self.excluded[view.0]
    }

    /// Whether a backfill's range applies to `input` itself. A view that only a trailing `+`
    /// selects gets what the range reaches.
    pub fn names(&self, input: Input) -> bool {
        match input {
            Input::Source(source) => self.sources.contains(&source),
            Input::View(view) => self.named[view.0],
        }
    }

    /// In dependency order.
    pub fn views(&self) -> impl Iterator<Item = ViewId> + '_ {
        (0..self.included.len()).map(ViewId).filter(|view| self.contains(*view))
    }

    /// With those that only `--exclude` leaves out.
    pub fn with_excluded(&self) -> impl Iterator<Item = ViewId> + '_ {
        (0..self.included.len()).map(ViewId).filter(|view| self.included[view.0])
    }
}

fn inputs_by_name(project: &Checked) -> FxHashMap<&str, Input> {
    inputs(project).map(|input| (project.name_of(input), input)).collect()
}

fn inputs(project: &Checked) -> impl Iterator<Item = Input> {
    let sources = (0..project.sources.len()).map(|index| Input::Source(SourceId(index)));
    sources.chain((0..project.views.len()).map(|index| Input::View(ViewId(index))))
}

fn tagged(project: &Checked, tag: &str) -> Vec<Input> {
    let views = project.view_ids().filter(|&id| project[id].tags.iter().any(|it| it == tag));
    views.map(Input::View).collect()
}

fn unknown(flag: &str, name: &str, project: &Checked) -> String {
    let (near, what) = match name.strip_prefix(TAG_PREFIX) {
        Some(tag) => {
            let tags = project.views.iter().flat_map(|view| &view.tags).map(String::as_str);
            (closest(tag, tags).map(|near| format!("{TAG_PREFIX}{near}")), "no view's tag")
        }
        None => {
            let names = inputs(project).map(|input| project.name_of(input));
            (closest(name, names).map(str::to_owned), "not a view or a source")
        }
    };
    let help = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
    format!("`{flag}` names `{name}`, which is {what}{help}")
}

fn spread_up(project: &Checked, marked: &mut [bool]) {
    for (index, view) in project.views.iter().enumerate().rev() {
        for input in &view.upstreams {
            if let Input::View(upstream) = input {
                marked[upstream.0] |= marked[index];
            }
        }
    }
}

fn spread_down(project: &Checked, marked: &mut BTreeSet<Input>) {
    for (index, view) in project.views.iter().enumerate() {
        if view.upstreams.iter().any(|input| marked.contains(input)) {
            marked.insert(Input::View(ViewId(index)));
        }
    }
}
