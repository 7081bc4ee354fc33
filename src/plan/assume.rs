//! Plans for a whole project with no record of its runs, as `build` and `plan` need.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;

use super::schedule::one_before;
use super::{NewRows, RunKind, Selection, SinceLastRun, ViewPlan, Window, WindowPlanner};
use crate::checked::{Checked, Input, ViewId};
use crate::diagnostic::Diagnostic;
use crate::diagnostic::catalog::plan::{REWRITES_EVERY_PERIOD, UNSELECTED_READER};
use crate::model::Trigger;
use crate::time::{Duration, Instant, InstantRange, Ranges};

/// Which run is meant.
#[derive(Debug, Clone)]
pub struct RunRequest {
    pub cutoff: Instant,
    /// Absent for each view's default: one trigger interval, or else one period, before the cut-off.
    pub last_run: Option<Instant>,
    /// `--from` and `--to`.
    pub backfill: Option<InstantRange>,
    pub selection: Selection,
}

/// The first build of each selected table, in dependency order.
pub fn first_builds(
    project: &Checked,
    request: &RunRequest,
    problems: &mut Vec<Diagnostic>,
) -> Vec<ViewPlan> {
    let plans = selected_tables(project, request).filter_map(|view| {
        let plan = ViewPlan::first_build(project, view, request.cutoff, problems);
        plan.map_err(|problem| problems.push(problem)).ok()
    });
    plans.collect()
}

/// One run of each selected table, or its share of a backfill, in dependency order.
pub fn increments(
    project: &Checked,
    request: &RunRequest,
    problems: &mut Vec<Diagnostic>,
) -> Vec<ViewPlan> {
    let windows = match request.backfill {
        Some(range) => backfill_windows(project, request, range, problems),
        None => ordinary_windows(project, request),
    };
    let plans = windows.into_iter().filter_map(|(view, kind, window)| {
        let plan = ViewPlan::new(project, view, request.cutoff, kind, window);
        let mut plan = plan.map_err(|problem| problems.push(problem)).ok()?;
        if let (RunKind::Increment { last_run }, Some(_)) = (kind, project[view].merge()) {
            plan.new_rows =
                NewRows::by_clock(project, view, last_run, request.cutoff).map(Arc::new);
        }
        problems.extend(reader_of_keyed(project, view).filter(|it| !project[view].allows(it.code)));
        Some(plan)
    });
    plans.collect()
}

fn selected_tables(project: &Checked, request: &RunRequest) -> impl Iterator<Item = ViewId> {
    request.selection.views().filter(|view| project[*view].stored().is_some())
}

/// An upstream that runs more often than its reader has made several runs since the reader's last.
/// Together they rewrote what one run would, from the earlier of the two last runs. So a view has
/// one window for each last run that it or a view below it asks about.
fn ordinary_windows(project: &Checked, request: &RunRequest) -> Vec<(ViewId, RunKind, Window)> {
    let views = || project.view_ids();
    let last_runs = views().map(|view| last_run(project, view, request)).collect_vec();
    let asked_of = |upstream: ViewId, since: Instant| since.min(last_runs[upstream.0]);

    let mut windows = vec![BTreeMap::<Instant, Window>::new(); project.views.len()];
    for view in selected_tables(project, request) {
        windows[view.0].insert(last_runs[view.0], Window::default());
    }
    for view in views().rev() {
        let questions = windows[view.0].keys().copied().collect_vec();
        for (upstream, since) in followed(project, view).cartesian_product(questions) {
            windows[upstream.0].entry(asked_of(upstream, since)).or_default();
        }
    }
    for view in views() {
        let Some(rewrite) = WindowPlanner::new(project, view, request.cutoff) else { continue };
        let (above, rest) = windows.split_at_mut(view.0);
        for (since, window) in &mut rest[0] {
            let rewritten = followed(project, view).map(|upstream| {
                let window = &above[upstream.0][&asked_of(upstream, *since)];
                (upstream, rewritten_by(project, upstream, window))
            });
            let progress =
                SinceLastRun { rewritten: rewritten.collect(), ..SinceLastRun::at(*since) };
            *window = rewrite.window(&progress);
        }
    }
    let plans = selected_tables(project, request).map(|view| {
        let last_run = last_runs[view.0];
        let window = windows[view.0].remove(&last_run).unwrap_or_default();
        (view, RunKind::Increment { last_run }, window)
    });
    plans.collect()
}

/// What runs of each of `views` would have rewritten after `since`, by the clock and `late` alone.
pub fn rewritten_since(
    project: &Checked,
    views: impl Iterator<Item = ViewId>,
    since: Instant,
    cutoff: Instant,
) -> BTreeMap<ViewId, Ranges> {
    let (mut needed, mut rewritten) = (views.collect::<BTreeSet<_>>(), BTreeMap::new());
    for view in project.view_ids().rev() {
        if needed.contains(&view) {
            needed.extend(followed(project, view));
        }
    }
    for view in needed {
        rewritten.extend(project[view].merge().map(|_| (view, Ranges::all())));
        let Some(planner) = WindowPlanner::new(project, view, cutoff) else { continue };
        let above =
            followed(project, view).filter_map(|it| Some((it, Ranges::clone(rewritten.get(&it)?))));
        let known = SinceLastRun { rewritten: above.collect(), ..SinceLastRun::at(since) };
        rewritten.insert(view, planner.window(&known).periods);
    }
    rewritten
}

fn backfill_windows(
    project: &Checked,
    request: &RunRequest,
    range: InstantRange,
    problems: &mut Vec<Diagnostic>,
) -> Vec<(ViewId, RunKind, Window)> {
    let mut rewrites = BTreeMap::<ViewId, Ranges>::new();
    let mut plans = Vec::new();
    for view in project.view_ids().filter(|it| project[*it].stored().is_some()) {
        let rewritten = followed(project, view)
            .filter_map(|upstream| Some((upstream, rewrites.get(&upstream)?.clone())))
            .collect();
        let window = WindowPlanner::new(project, view, request.cutoff)
            .map(|rewrite| rewrite.selected_backfill(view, &request.selection, range, &rewritten))
            .unwrap_or_default();
        if request.selection.contains(view) {
            rewrites.insert(view, rewritten_by(project, view, &window));
            plans.push((view, RunKind::Backfill, window));
        } else {
            problems.extend(unselected_reader(project, view, &window));
        }
    }
    plans
}

impl WindowPlanner<'_> {
    /// This view's share of a backfill of the instants in `range`. `view` is its own id.
    pub fn selected_backfill(
        &self,
        view: ViewId,
        selection: &Selection,
        range: InstantRange,
        rewritten: &BTreeMap<ViewId, Ranges>,
    ) -> Window {
        let requested = selection.names(Input::View(view)).then_some(range);
        let mut window = self.backfill(requested, rewritten);
        for (input, dependence) in self.view.dependences() {
            if matches!(input, Input::Source(_)) && selection.names(input) {
                self.follow(&mut window, input, &dependence.clock.wall_clock(range).into());
            }
        }
        window
    }
}

fn unselected_reader(project: &Checked, view: ViewId, window: &Window) -> Option<Diagnostic> {
    let (name, reason) = (&project[view].name, window.reasons.first()?);
    let periods = project[view].increment()?.key.grain.label_all(&window.periods);
    let message =
        format!("the backfill reaches {periods} of `{}`, which is not selected", name.value);
    Some(
        Diagnostic::new(UNSELECTED_READER, message)
            .at(name.span, reason.cause.describe(project, view))
            .help("put `+` after the name in `--select` to rewrite all that it reaches"),
    )
}

fn reader_of_keyed(project: &Checked, view: ViewId) -> Option<Diagnostic> {
    let by_time = project[view].dependences().filter(|(_, it)| it.follows_by_time());
    let keyed =
        by_time.filter_map(|(input, _)| input.view()).find(|&it| project[it].merge().is_some())?;
    let (name, keyed) = (&project[view].name, &project[keyed].name.value);
    let message = format!("the script of `{}` rewrites every period", name.value);
    let problem = Diagnostic::new(REWRITES_EVERY_PERIOD, message);
    Some(
        problem
            .at(name.span, format!("reads `{keyed}`, which may change any old row"))
            .help("`pipec run` rewrites only the periods that have changed"),
    )
}

/// The upstream tables whose changes rewrite periods of `view`.
fn followed(project: &Checked, view: ViewId) -> impl Iterator<Item = ViewId> {
    let followed = project[view].dependences().filter(|(_, it)| !it.follows.is_nothing());
    followed.filter_map(|(input, _)| match input {
        Input::View(upstream) => Some(upstream),
        Input::Source(_) => None,
    })
}

fn rewritten_by(project: &Checked, view: ViewId, window: &Window) -> Ranges {
    match project[view].increment() {
        Some(_) => window.periods.clone(),
        None => Ranges::all(),
    }
}

fn last_run(project: &Checked, view: ViewId, request: &RunRequest) -> Instant {
    let RunRequest { cutoff, last_run, .. } = *request;
    let stored = project[view].stored();
    let trigger = stored.and_then(|stored| stored.trigger.as_ref());
    let key = project[view].increment().map(|increment| &increment.key);
    last_run.unwrap_or_else(|| match (trigger, key) {
        (Some(Trigger::Interval(schedule)), _) => {
            one_before(cutoff, schedule.interval, &project.settings.clock)
        }
        (_, Some(key)) => one_before(cutoff, key.grain.length(), &key.clock),
        (_, None) if project[view].merge().is_some() => cutoff.minus(Duration::DAY),
        (_, None) => cutoff,
    })
}
