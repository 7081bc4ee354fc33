//! `retention`: a period whose files may be gone is never rewritten, since that would empty it.

use super::{Reason, Window, WindowPlanner};
use crate::checked::{Dependence, Input};
use crate::diagnostic::catalog::plan::{EXPIRED_FILES, EXPIRED_HISTORY};
use crate::diagnostic::{Diagnostic, Spanned};
use crate::model::DeclaredSource;
use crate::time::{Clock, Duration, Instant, InstantRange, Interval, Moment, Ranges};

/// The periods of a view that would read a source's expired files.
struct Expiry<'a> {
    source: &'a DeclaredSource,
    retention: Spanned<Duration>,
    periods: Ranges,
}

impl<'a> WindowPlanner<'a> {
    /// The periods that can still be rewritten: all after the last that would read expired files.
    pub fn retained(&self) -> Interval {
        let periods = self.periods();
        let ends = self.expiries(periods).filter_map(|expiry| expiry.periods.hull());
        Interval::new(ends.map(|hull| hull.end).fold(periods.start, Moment::max), periods.end)
    }

    pub fn refuse_expired(&self, window: &Ranges) -> Result<(), Diagnostic> {
        let expiries = window.iter().flat_map(|range| self.expiries(range));
        let Some(Expiry { source, retention, periods }) = expiries.last() else { return Ok(()) };
        let (view, grain, retained) = (&self.view.name, self.increment.key.grain, self.retained());
        let help = if retained.is_empty() {
            "no period lies wholly within the files that are kept: lengthen `retention`, or read \
             a stored view that keeps the history"
                .to_owned()
        } else {
            format!(
                "the first period that can be rewritten is {}; if the files have been restored, \
                 lengthen `retention`",
                grain.label(retained.start)
            )
        };
        let message = format!(
            "rewriting `{}` would read files of `{}` that may have expired",
            view.value, source.name.value
        );
        Err(Diagnostic::new(EXPIRED_FILES, message)
            .at(view.span, format!("{} would lose rows", grain.label_all(&periods)))
            .also(retention.span, format!("files are kept for {}", retention.value))
            .help(help))
    }

    pub(super) fn warn_of_expired_history(&self) -> Option<Diagnostic> {
        self.warn_of_leaving_out(&self.periods().into(), "the first build")
    }

    /// Of those `periods` that have expired. `work` is what would have written them.
    pub fn warn_of_leaving_out(&self, periods: &Ranges, work: &str) -> Option<Diagnostic> {
        let expiries = self.expiries(periods.hull()?);
        let expiry = expiries.max_by_key(|it| it.periods.hull().map(|it| it.end))?;
        let (view, grain) = (&self.view.name, self.increment.key.grain);
        let lost = grain.label_all(&expiry.periods.intersection(periods));
        let message = format!("{work} of `{}` leaves out {lost}", view.value);
        let source = &expiry.source.name.value;
        Some(
            Diagnostic::new(EXPIRED_HISTORY, message)
                .at(view.span, format!("those periods read files of `{source}` that may be gone"))
                .also(
                    expiry.retention.span,
                    format!("files are kept for {}", expiry.retention.value),
                )
                .help("whatever the table holds for them already is kept"),
        )
    }

    fn expiries(&self, within: Interval) -> impl Iterator<Item = Expiry<'a>> {
        let WindowPlanner { project, view, increment, cutoff } = *self;
        view.dependences().filter_map(move |(input, dependence)| {
            let Input::Source(source) = input else { return None };
            let source = &project[source].declared;
            let retention = source.promises.retention?;
            let expired = expired_time(source, dependence, cutoff.minus(*retention))?;
            let periods =
                dependence.needs_kept().forward(&expired.into(), increment.key.grain, within);
            (!periods.is_empty()).then_some(Expiry { source, retention, periods })
        })
    }
}

impl Window {
    #[must_use]
    pub fn without(self, periods: &Ranges) -> Window {
        let mut rest = Window::default();
        for Reason { cause, periods: added } in self.reasons {
            rest.widen(cause, added.difference(periods));
        }
        rest
    }
}

/// The time of the rows that may lie in files older than the instant `oldest`.
pub fn expired_time(
    source: &DeclaredSource,
    dependence: &Dependence,
    oldest: Instant,
) -> Option<Interval> {
    // A lookup or a followed input is whatever it holds now.
    if dependence.is_read_whole() {
        return None;
    }
    let before = |clock: &Clock| clock.wall_clock(InstantRange::before(oldest));
    let first = source.folders.as_ref().and_then(|folders| Some((folders.start?, &folders.clock)));
    let is_young = first.is_some_and(|(first, clock)| first.value >= before(clock).end);
    (!is_young).then(|| before(&dependence.clock))
}
