//! Forward, to rewrite: from what may have changed to the periods that it reaches.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Reason, WindowCause};
use crate::checked::{Checked, Dependence, Increment, Input, Source, SourceId, View, ViewId};
use crate::time::{Clock, Duration, Instant, InstantRange, Interval, Moment, PathStep, Ranges};

/// The periods to rewrite, on the key's clock, and why.
#[derive(Debug, Clone, Default)]
pub struct Window {
    pub periods: Ranges,
    pub reasons: Vec<Reason>,
}

impl Window {
    /// Adds `periods`, and keeps the reason if any of them is new.
    pub fn widen(&mut self, cause: WindowCause, periods: Ranges) {
        let added = periods.difference(&self.periods);
        if !added.is_empty() {
            self.periods = self.periods.union(&added);
            self.reasons.push(Reason { cause, periods: added });
        }
    }
}

/// What is known of the time since a view last ran.
#[derive(Debug, Clone)]
pub struct SinceLastRun {
    /// The cut-off of its last successful run.
    pub last_run: Instant,
    /// What each upstream has rewritten since this view read it, on the upstream key's clock.
    pub rewritten: BTreeMap<ViewId, Ranges>,
    /// The instant up to which a source had been loaded then, where it says.
    pub loaded_through: BTreeMap<SourceId, Instant>,
    /// The sources whose changes are known, and need not be guessed from the clock.
    pub watched: BTreeSet<SourceId>,
}

impl SinceLastRun {
    pub fn at(last_run: Instant) -> SinceLastRun {
        let (rewritten, loaded_through, watched) = Default::default();
        SinceLastRun { last_run, rewritten, loaded_through, watched }
    }
}

/// Finds the windows of one incremental view at one cut-off.
#[derive(Clone, Copy)]
pub struct WindowPlanner<'a> {
    pub(super) project: &'a Checked,
    pub(super) view: &'a View,
    pub(super) increment: &'a Increment,
    pub(super) cutoff: Instant,
}

impl<'a> WindowPlanner<'a> {
    /// Absent unless the view is incremental.
    pub fn new(project: &'a Checked, view: ViewId, cutoff: Instant) -> Option<Self> {
        let view = &project[view];
        Some(WindowPlanner { project, view, increment: view.increment()?, cutoff })
    }

    /// Every period that the table should hold: from its start through the cut-off's.
    pub fn periods(&self) -> Interval {
        let Increment { key, start, complete_periods, .. } = self.increment;
        // A clock that falls back has shown later times already, and will show earlier ones again.
        let end = if *complete_periods {
            key.grain.floor(key.clock.wall_clock(InstantRange::since(self.cutoff)).start)
        } else {
            key.grain.ceil(key.clock.wall_clock(InstantRange::until(self.cutoff)).end)
        };
        Interval::new(key.grain.floor(*start), end)
    }

    /// The window of an ordinary run that goes by the clock.
    pub fn window(&self, progress: &SinceLastRun) -> Window {
        let (key, within) = (&self.increment.key, self.periods());
        let last_run = progress.last_run.min(self.cutoff);
        let mut window = Window::default();
        window.widen(WindowCause::Elapsed, self.since(last_run, 0));
        self.add_offset(&mut window, last_run);
        for (input, dependence) in self.view.dependences() {
            let Some(source) = input.source().filter(|it| !progress.watched.contains(it)) else {
                continue;
            };
            let loaded = progress.loaded_through.get(&source).filter(|loaded| **loaded < last_run);
            let settled = loaded.copied().unwrap_or(last_run);
            let since = changed_since(&self.project[source], dependence, settled);
            let reached =
                dependence.follows.forward(&Interval::since(since).into(), key.grain, within);
            window.widen(WindowCause::Source { source, since, stalled: loaded.is_some() }, reached);
        }
        // A run with an earlier cut-off must still bring the later periods up to date.
        let latest = WindowPlanner { cutoff: self.cutoff.max(progress.last_run), ..*self };
        for (view, changed) in &progress.rewritten {
            latest.follow(&mut window, Input::View(*view), changed);
        }
        window
    }

    /// The window of an ordinary run that knows of every change: the periods from `end`, which the
    /// table does not have yet, and those that its upstreams' rewrites reach.
    pub fn news(&self, end: Moment, rewritten: &BTreeMap<ViewId, Ranges>) -> Window {
        let mut window = Window::default();
        window.widen(WindowCause::Elapsed, self.periods().intersect(Interval::since(end)).into());
        for (view, changed) in rewritten {
            self.follow(&mut window, Input::View(*view), changed);
        }
        window
    }

    /// Widens `window` by what `increment_offset` asks for, if anything.
    pub fn add_offset(&self, window: &mut Window, last_run: Instant) {
        if let offset @ 1.. = self.increment.offset {
            window.widen(WindowCause::Offset(offset), self.since(last_run, offset));
        }
    }

    /// The periods from that of `last_run` on, and `back` more before it.
    fn since(&self, last_run: Instant, back: u32) -> Ranges {
        let key = &self.increment.key;
        let then = key.clock.wall_clock(InstantRange::since(last_run.min(self.cutoff))).start;
        Interval::since(key.grain.step(then, -i64::from(back))).intersect(self.periods()).into()
    }

    /// The window of a backfill: the periods that the `requested` instants touch, and those that
    /// its upstreams' rewrites reach.
    pub fn backfill(
        &self,
        requested: Option<InstantRange>,
        rewritten: &BTreeMap<ViewId, Ranges>,
    ) -> Window {
        let key = &self.increment.key;
        let mut window = Window::default();
        if let Some(instants) = requested {
            let periods = key.grain.cover(key.clock.wall_clock(instants));
            window.widen(WindowCause::Requested, periods.intersect(self.periods()).into());
        }
        for (view, changed) in rewritten {
            self.follow(&mut window, Input::View(*view), changed);
        }
        window
    }

    /// Widens `window` by all that a change to `input` reaches. `changed` is on the input's clock.
    pub(super) fn follow(&self, window: &mut Window, input: Input, changed: &Ranges) {
        let (grain, within) = (self.increment.key.grain, self.periods());
        let uses = self.view.dependences().filter(|(read, _)| *read == input);
        let reached = uses.map(|(_, it)| it.follows.forward(changed, grain, within)).collect_vec();
        let reached = reached.iter().flat_map(Ranges::iter).collect();
        window.widen(WindowCause::Changed { input, changed: changed.clone() }, reached);
    }
}

/// The earliest of a source's time that may have changed after the instant `settled`.
pub(super) fn changed_since(source: &Source, dependence: &Dependence, settled: Instant) -> Moment {
    let late = source.declared.promises.late.unwrap_or_default();
    let since = go_back(settled, late, &dependence.clock);
    // A date or a folder stands for a whole period, and its rows arrive until that ends.
    source.time_grain(dependence).map_or(since, |grain| grain.floor(since))
}

/// The earliest wall-clock time that lies `duration` before `instant`, whether a day is counted on
/// the clock or as 24 hours.
fn go_back(instant: Instant, duration: Duration, clock: &Clock) -> Moment {
    let back = PathStep::Widen { before: duration, after: Duration::ZERO };
    let from = InstantRange::since(instant);
    let elapsed = clock.wall_clock(InstantRange::from_utc(back.apply(from.on_utc()))).start;
    if duration.longest() < Duration::DAY.micros {
        return elapsed;
    }
    elapsed.min(back.apply(clock.wall_clock(from)).start)
}
