//! What the user asked of a run.

use crate::model::OnChange;
use crate::plan::RunRequest;
use crate::time::Instant;

#[derive(Debug, Clone)]
pub struct RunOptions {
    pub request: RunRequest,
    /// Run views that are not due.
    pub force: bool,
    /// By the flags. A full refresh is then of every selected view, changed or not.
    pub on_change: OnChange,
    /// Leave out the periods whose source files have expired, where that would be refused.
    pub skip_expired: bool,
    /// Rewrite periods although files that they were built from have gone.
    pub accept_gone: bool,
    /// List every folder of each watched source.
    pub look_everywhere: bool,
    /// The most bytes that the run may be estimated to scan.
    pub max_scan: Option<u64>,
    /// Treat as the project's own a table that the record gives to another, or does not know.
    pub take_over: bool,
    pub dry_run: bool,
    /// After this, long work is left to later runs.
    pub deadline: Option<Instant>,
    /// How many queries run at once.
    pub jobs: usize,
    /// `pipec run` with the project's path, target and constants, for the commands that help suggests.
    pub command: String,
}

impl RunOptions {
    /// Those of a run with no further flag.
    pub fn new(request: RunRequest, jobs: usize, command: String) -> Self {
        let on_change = OnChange::default();
        RunOptions {
            request,
            force: false,
            on_change,
            skip_expired: false,
            accept_gone: false,
            look_everywhere: false,
            max_scan: None,
            take_over: false,
            dry_run: false,
            deadline: None,
            jobs,
            command,
        }
    }

    /// Whether a later run with no flag would do whatever this one has not begun.
    pub fn is_routine(&self) -> bool {
        let is_one_off = self.request.backfill.is_some()
            || self.on_change == OnChange::KeepHistory
            || self.force
            || self.skip_expired
            || self.accept_gone
            || self.look_everywhere
            || self.take_over;
        !is_one_off
    }

    pub fn command_for(&self, view: &str) -> String {
        format!("{} --select {view}", self.command)
    }

    /// The last line of the help for a full refresh that would lose rows.
    pub(super) fn or_call_off_refresh(&self, view: &str) -> String {
        let run = self.command_for(view);
        format!("\nor to keep them, and call the refresh off:\n  {run} --keep-history")
    }
}
