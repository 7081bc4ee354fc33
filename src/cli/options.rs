//! The flags that say which run is meant, which `build`, `plan` and `run` share.

use super::project::Loaded;
use super::select::{SelectArgs, Use};
use super::{Error, Result};
use crate::plan::RunRequest;
use crate::time::{Clock, Grain, Instant, InstantRange};

#[derive(Debug, Default, clap::Args)]
#[command(
    next_help_heading = "Which run (a TIME is ISO 8601, on the project's clock unless it has an offset)"
)]
pub struct RunArgs {
    /// The cut-off [default: now]
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,

    /// Rebuild from this time on, and all that it reaches, instead of the usual window
    #[arg(long, value_name = "TIME", requires = "to")]
    pub from: Option<String>,

    /// Rebuild up to this time, which is left out
    #[arg(long, value_name = "TIME", requires = "from")]
    pub to: Option<String>,

    #[command(flatten)]
    pub select: SelectArgs,
}

impl RunArgs {
    pub fn cutoff(&self, clock: &Clock) -> Result<Instant> {
        match &self.at {
            Some(text) => instant("--at", text, clock),
            None => Ok(now()),
        }
    }

    /// The instants between `--from` and `--to`.
    pub fn backfill(&self, clock: &Clock) -> Result<Option<InstantRange>> {
        let (Some(from), Some(to)) = (&self.from, &self.to) else { return Ok(None) };
        let (start, end) = (instant("--from", from, clock)?, instant("--to", to, clock)?);
        if start >= end {
            return Err(Error::Usage(format!("`--from {from}` is not before `--to {to}`")));
        }
        Ok(Some(InstantRange { start, end }))
    }

    /// Under a target, also fits the project to the run.
    pub fn request(&self, loaded: &mut Loaded, purpose: Use) -> Result<RunRequest> {
        let clock = &loaded.checked.settings.clock;
        let (cutoff, backfill) = (self.cutoff(clock)?, self.backfill(clock)?);
        let selection = self.select.apply(loaded, purpose, cutoff)?;
        Ok(RunRequest { cutoff, last_run: None, backfill, selection })
    }
}

/// The run that the flags describe, for a script.
pub fn request(loaded: &mut Loaded, run: &RunArgs, assumed: &AssumedArgs) -> Result<RunRequest> {
    let request = run.request(loaded, Use::Script)?;
    let last_run = assumed.last_run(&loaded.checked.settings.clock, request.cutoff)?;
    Ok(RunRequest { last_run, ..request })
}

/// What `run` would look up, for the commands that never touch the network.
#[derive(Debug, clap::Args)]
pub struct AssumedArgs {
    /// The last successful run [default: one trigger interval, or else one period, before --at]
    #[arg(long, value_name = "TIME", conflicts_with = "from")]
    pub last_run: Option<String>,

    /// Names the run's staging tables and folders [default: a fresh one]
    #[arg(long, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub run_id: Option<String>,
}

impl AssumedArgs {
    /// No later than `cutoff`.
    pub fn last_run(&self, clock: &Clock, cutoff: Instant) -> Result<Option<Instant>> {
        let Some(text) = &self.last_run else { return Ok(None) };
        let last_run = instant("--last-run", text, clock)?;
        if last_run > cutoff {
            return Err(Error::Usage(format!("`--last-run {text}` is after the cut-off")));
        }
        Ok(Some(last_run))
    }

    pub fn run_id(&self) -> String {
        self.run_id.clone().unwrap_or_else(fresh_run_id)
    }
}

pub fn fresh_run_id() -> String {
    let (_, random) = uuid::Uuid::new_v4().as_u64_pair();
    format!("{:012x}", random & 0xffff_ffff_ffff)
}

/// In whole seconds, which keeps the scripts' literals short.
pub fn now() -> Instant {
    Instant::from_utc(Grain::SECOND.floor(Instant::from(jiff::Timestamp::now()).on_utc()))
}

fn instant(flag: &str, text: &str, clock: &Clock) -> Result<Instant> {
    Instant::parse(text, clock)
        .map_err(|cause| Error::Usage(format!("invalid value for `{flag}`: {cause}")))
}
