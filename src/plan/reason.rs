//! Why a window holds the periods that it does.

use itertools::Itertools;

use crate::checked::{Checked, Input, SourceId, ViewId};
use crate::time::{Grain, Moment, Ranges};

#[derive(Debug, Clone, PartialEq)]
pub struct Reason {
    pub cause: WindowCause,
    /// The periods that it added to the window, which no earlier reason had.
    pub periods: Ranges,
}

#[derive(Debug, Clone, PartialEq)]
pub enum WindowCause {
    FirstBuild,
    /// From the last run's period through the cut-off's.
    Elapsed,
    /// `increment_offset`.
    Offset(u32),
    /// A source may have changed from this time on. If it `stalled`, its loader was behind.
    Source {
        source: SourceId,
        since: Moment,
        stalled: bool,
    },
    /// An upstream was rewritten, or a backfill names a source.
    Changed {
        input: Input,
        changed: Ranges,
    },
    /// A look at a watched source has found `what`.
    Seen {
        source: SourceId,
        what: String,
    },
    /// The view has begun to `follow` an input.
    NewlyFollowed,
    /// `--from` and `--to`.
    Requested,
    /// An earlier run began these periods and did not finish them.
    Unfinished,
    /// The view's `start` has moved earlier.
    EarlierStart,
    FullRefresh,
}

impl WindowCause {
    /// A stable word, for programs.
    pub fn kind(&self) -> &'static str {
        match self {
            WindowCause::FirstBuild => "first-build",
            WindowCause::Elapsed => "elapsed",
            WindowCause::Offset(_) => "offset",
            WindowCause::Source { .. } | WindowCause::Changed { input: Input::Source(_), .. } => {
                "source"
            }
            WindowCause::Changed { .. } => "upstream",
            WindowCause::Seen { .. } => "source",
            WindowCause::NewlyFollowed => "follow",
            WindowCause::Requested => "requested",
            WindowCause::Unfinished => "unfinished",
            WindowCause::EarlierStart => "earlier-start",
            WindowCause::FullRefresh => "full-refresh",
        }
    }

    /// A phrase, for people. `view` is the one whose window it widened.
    pub fn describe(&self, project: &Checked, view: ViewId) -> String {
        match self {
            WindowCause::FirstBuild => "the first build".to_owned(),
            WindowCause::Elapsed => "since the last run".to_owned(),
            WindowCause::Offset(offset) => format!("increment_offset: {offset}"),
            WindowCause::Source { source, since, stalled } => {
                let declared = &project[*source].declared;
                let late = declared.promises.late.filter(|late| !late.is_zero());
                let why = stalled.then(|| "its loader was behind".to_owned());
                let why =
                    why.into_iter().chain(late.map(|late| format!("late: {late}"))).join(", ");
                let why = if why.is_empty() { why } else { format!(" ({why})") };
                let through = through(project, view, Input::Source(*source));
                format!("{} may have changed from {since}{why}{through}", declared.name.value)
            }
            WindowCause::Changed { input, changed } => {
                let what = match input {
                    Input::Source(_) => format!("changed in {changed}"),
                    Input::View(upstream) => match project[*upstream].increment() {
                        Some(it) => format!("rewrote {}", it.key.grain.label_all(changed)),
                        None if changed.is_all() => "was rebuilt".to_owned(),
                        None => format!(
                            "changed rows of {}",
                            Grain::Day.label_all(&Grain::Day.cover_all(changed).coarsened(3))
                        ),
                    },
                };
                format!("{} {what}{}", project.name_of(*input), through(project, view, *input))
            }
            WindowCause::Seen { source, what } => {
                let through = through(project, view, Input::Source(*source));
                format!("{} has {what}{through}", project[*source].declared.name.value)
            }
            WindowCause::NewlyFollowed => "a new `follow`".to_owned(),
            WindowCause::Requested => "--from and --to".to_owned(),
            WindowCause::Unfinished => "an earlier run did not finish".to_owned(),
            WindowCause::EarlierStart => "its start moved earlier".to_owned(),
            WindowCause::FullRefresh => "a full refresh".to_owned(),
        }
    }
}

/// Names the constructs that carry a change of `input` into other periods.
fn through(project: &Checked, view: ViewId, input: Input) -> String {
    let uses = project[view].dependences().filter(|(read, _)| *read == input);
    let constructs = uses.flat_map(|(_, dependence)| &dependence.widened_by).unique().join(" and ");
    if constructs.is_empty() { constructs } else { format!(", through {constructs}") }
}
