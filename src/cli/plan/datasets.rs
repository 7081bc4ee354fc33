//! The data sets of a plan: the cut-off of each one's next refresh.

use std::io::{self, Write};

use serde::Serialize;

use crate::checked::Checked;
use crate::plan::{RunRequest, SpiceRefresh, ViewPlan};
use crate::time::{Instant, Moment};

pub(super) struct DataSetEntry<'a> {
    refresh: SpiceRefresh<'a>,
    /// The earliest date whose rows the plan changes beyond the refresh.
    missed: Option<Moment>,
}

#[derive(Serialize)]
pub(super) struct Json<'a> {
    name: &'a str,
    date_column: &'a str,
    timezone: &'a str,
    lookback: String,
    last_refresh: String,
    refreshes_after: String,
    refreshes_after_instant: String,
    needs_full_refresh: bool,
}

pub(super) fn entries<'a>(
    project: &'a Checked,
    request: &RunRequest,
    plans: &[ViewPlan],
) -> Vec<DataSetEntry<'a>> {
    let entry = |refresh: SpiceRefresh<'a>| {
        // A refresh may start at any time up to the end of the run.
        let latest = SpiceRefresh { previous: request.cutoff, ..refresh };
        DataSetEntry { refresh, missed: latest.misses(project, request, plans) }
    };
    SpiceRefresh::all(project, request).into_iter().map(entry).collect()
}

impl DataSetEntry<'_> {
    pub(super) fn json(&self) -> Json<'_> {
        let SpiceRefresh { dataset, previous } = self.refresh;
        Json {
            name: &dataset.declared.name,
            date_column: &dataset.key.name,
            timezone: dataset.key.clock.name(),
            lookback: dataset.lookback.to_string(),
            last_refresh: previous.rfc3339(),
            refreshes_after: Instant::from_utc(self.refresh.cutoff()).rfc3339(),
            refreshes_after_instant: self.refresh.cutoff_instant().rfc3339(),
            needs_full_refresh: self.missed.is_some(),
        }
    }

    pub(super) fn write(&self, out: &mut dyn Write, project: &Checked) -> io::Result<()> {
        let SpiceRefresh { dataset, previous } = self.refresh;
        let (name, key, lookback) = (&dataset.declared.name.value, &dataset.key, dataset.lookback);
        let last = project.settings.clock.wall_clock_at(previous).with_time();
        writeln!(out, "\n{name}  SPICE data set, lookback {lookback}, last refresh {last}")?;
        let cutoff = self.refresh.cutoff();
        writeln!(out, "  cut-off   {} UTC", cutoff.with_time())?;
        let rows =
            format!("rows whose {} is after {} {}", key.name.value, cutoff.with_time(), key.clock);
        match previous.since(self.refresh.cutoff_instant()) {
            gap if gap.is_negative() => {
                writeln!(out, "  replaces  {rows}, {} after the last refresh", -gap)
            }
            gap => writeln!(out, "  replaces  {rows}, {gap} before the last refresh"),
        }?;
        self.missed.map_or(Ok(()), |first| {
            writeln!(out, "  needs     a full refresh, since rows from {first} on change")
        })
    }
}
