//! Whether a stored view is due, and why.

use super::ViewState;
use crate::model::Trigger;
use crate::plan::RunRequest;
use crate::state::{Change, RefreshScope};

/// Why a view runs.
#[derive(Debug, Clone, PartialEq)]
pub enum Due {
    Refresh(RefreshScope),
    Backfill,
    FirstBuild,
    /// With no change, it only calls off a full refresh.
    KeptHistory(Option<Change>),
    Unfinished,
    EarlierStart,
    UpstreamRefreshed,
    NewlyFollows,
    Forced,
    Trigger,
    EveryRun,
}

impl Due {
    pub fn describe(&self) -> String {
        let text = match self {
            Due::Refresh(_) => "full refresh",
            Due::Backfill => "backfill",
            Due::FirstBuild => "first build",
            Due::KeptHistory(Some(change)) => return change.describe(),
            Due::KeptHistory(None) => "its full refresh is called off",
            Due::Unfinished => "an earlier run did not finish",
            Due::EarlierStart => "its start moved earlier",
            Due::UpstreamRefreshed => "an upstream was refreshed",
            Due::NewlyFollows => "it has a new `follow`",
            Due::Forced => "forced",
            Due::Trigger => "its trigger fired",
            Due::EveryRun => "due on every run",
        };
        text.into()
    }
}

impl ViewState<'_> {
    /// `trigger_value` is the digest of what its `sql_trigger` returns now.
    pub fn due(&self, trigger_value: Option<&str>) -> Option<Due> {
        let RunRequest { cutoff, backfill, .. } = self.options.request;
        let progress = &self.progress;
        let last_run = match progress.last_run {
            _ if backfill.is_some() => return Some(Due::Backfill),
            None => return Some(Due::FirstBuild),
            Some(last_run) => last_run,
        };
        let fired = match &self.stored.trigger {
            Some(Trigger::Interval(schedule)) => {
                schedule.is_due(last_run, cutoff, &self.project.settings)
            }
            Some(Trigger::Sql(_)) => trigger_value != progress.trigger_value.as_deref(),
            None => false,
        };
        let reasons = [
            (!progress.unfinished.is_empty(), Due::Unfinished),
            (!progress.unexported.is_empty(), Due::Unfinished),
            (self.starts_earlier(), Due::EarlierStart),
            (self.has_refreshed_upstream(), Due::UpstreamRefreshed),
            (self.newly_follows(), Due::NewlyFollows),
            (fired, Due::Trigger),
            (self.stored.trigger.is_none(), Due::EveryRun),
            (self.options.force, Due::Forced),
            (
                self.options.accept_gone && self.project[self.view].increment().is_none(),
                Due::Forced,
            ),
        ];
        reasons.into_iter().find_map(|(holds, due)| holds.then_some(due))
    }

    /// Whether the record says that its next run may have far more to write than an everyday one.
    pub fn has_long_work(&self) -> bool {
        let progress = &self.progress;
        progress.awaits_build()
            || !progress.unfinished.is_empty()
            || self.starts_earlier()
            || self.has_refreshed_upstream()
            || self.newly_follows()
    }

    pub fn starts_earlier(&self) -> bool {
        self.start() < self.progress.start
    }

    pub(super) fn newly_follows(&self) -> bool {
        self.fingerprint.newly_follows(&self.progress.fingerprint)
    }

    /// Only a full refresh logs all of time for a table with a key.
    fn has_refreshed_upstream(&self) -> bool {
        self.read_upstreams().any(|(id, upstream)| {
            let mut unread = upstream.rewrites_after(self.read(id));
            self.project[id].increment().is_some() && unread.any(|rewrite| rewrite.periods.is_all())
        })
    }
}
