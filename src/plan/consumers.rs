//! What a run means for its readers: which rows QuickSight refreshes, and what an export writes.

use super::schedule::one_before;
use super::{RunRequest, ViewPlan};
use crate::checked::{Checked, DataSet, Export, Input};
use crate::time::{Instant, Interval, Moment, Ranges};

/// A data set's next incremental refresh.
#[derive(Debug, Clone, Copy)]
pub struct SpiceRefresh<'a> {
    pub dataset: &'a DataSet,
    /// When the one before it started.
    pub previous: Instant,
}

impl<'a> SpiceRefresh<'a> {
    /// Of each data set that reads something selected. The last run stands for the previous refresh.
    pub fn all(project: &'a Checked, request: &RunRequest) -> Vec<Self> {
        let is_selected = |dataset: &&DataSet| {
            let mut inputs = dataset.reads.iter().map(|(input, _)| *input).chain([dataset.from]);
            inputs.any(|input| selects(project, request, input))
        };
        let refresh = |dataset: &'a DataSet| {
            let (interval, clock) = (dataset.declared.schedule.interval, &project.settings.clock);
            let previous =
                request.last_run.unwrap_or_else(|| one_before(request.cutoff, interval, clock));
            SpiceRefresh { dataset, previous }
        };
        project.datasets.iter().filter(is_selected).map(refresh).collect()
    }

    /// It replaces the rows whose date column shows a later time than this. It is UTC's,
    /// whatever the column's clock.
    pub fn cutoff(&self) -> Moment {
        self.previous.minus(self.dataset.lookback.duration()).on_utc()
    }

    /// The instant at which the column's clock shows the cut-off.
    pub fn cutoff_instant(&self) -> Instant {
        self.dataset.key.clock.instant_at(self.cutoff())
    }

    /// The earliest value of the date column whose rows have changed out of its reach, by `plans`
    /// or in the sources of a backfill. Only a full refresh brings those rows up to date.
    pub fn misses(
        &self,
        project: &Checked,
        request: &RunRequest,
        plans: &[ViewPlan],
    ) -> Option<Moment> {
        let grain = self.dataset.key.grain;
        let within = Interval::through(Moment::EARLIEST, self.cutoff());
        let reached = self.dataset.reads.iter().filter_map(|(input, dependence)| {
            let changed = match *input {
                Input::View(view) => plans.iter().find(|plan| plan.view == view)?.window.clone(),
                Input::Source(_) if selects(project, request, *input) => {
                    dependence.clock.wall_clock(request.backfill?).into()
                }
                Input::Source(_) => return None,
            };
            dependence.follows.forward(&changed, grain, within).hull()
        });
        reached.map(|periods| periods.start).min()
    }
}

fn selects(project: &Checked, request: &RunRequest, input: Input) -> bool {
    match input {
        Input::View(view) => request.selection.contains(view),
        Input::Source(_) => {
            request.selection.names(input)
                || request.selection.views().count() == project.views.len()
        }
    }
}

impl ViewPlan {
    /// What its exports write: its window, or all of a table that is rebuilt whole.
    pub fn rewritten(&self, project: &Checked) -> Ranges {
        project[self.view].increment().map_or_else(Ranges::all, |_| self.window.clone())
    }
}

/// Cuts the `periods` that are to be exported into what one statement may write.
pub fn export_parts(project: &Checked, export: &Export, periods: &Ranges) -> Vec<Ranges> {
    let grain = project[export.view].increment().map(|increment| increment.key.grain);
    let bounded =
        grain.zip(export.periods_at_once).filter(|_| periods.iter().all(Interval::is_bounded));
    let Some((grain, at_once)) = bounded else {
        return Vec::from_iter((!periods.is_empty()).then(|| periods.clone()));
    };
    let starts: Vec<_> = grain.cover_all(periods).iter().flat_map(|it| grain.periods(it)).collect();
    let part = |starts: &[Moment]| starts.iter().map(|&start| grain.period(start)).collect();
    starts.chunks(at_once as usize).map(part).collect()
}
