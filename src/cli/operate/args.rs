//! The flags of `run`, `test`, `status`, `verify`, `gc` and `doctor`.

use std::path::PathBuf;

use crate::cli::options::RunArgs;
use crate::cli::plan::Format;
use crate::cli::project::ProjectArgs;
use crate::cli::select::SelectArgs;
use crate::time::Duration;

/// Bring the views that are due up to date, on Athena
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  pipec run
  pipec run shop --dry-run
  pipec run shop --target dev --changed
  pipec run shop --stop-after \"10 minutes\"
  pipec run shop --from 2024-01-10 --to 2024-01-11 --select daily_sales+
  pipec run shop --select daily_sales --full-refresh")]
pub struct Run {
    #[command(flatten)]
    pub common: Common,

    /// Run the selected views whether or not they are due, and rewrite all that `late` implies
    #[arg(long)]
    pub force: bool,

    /// Build the selected views, and those below them, again from their start
    #[arg(long, conflicts_with_all = ["keep_history", "from"])]
    pub full_refresh: bool,

    /// Use a changed view's new definition from now on, and leave its old periods
    #[arg(long)]
    pub keep_history: bool,

    /// Give up the periods whose source files have expired, and keep the rows that they have
    #[arg(long, conflicts_with = "full_refresh")]
    pub skip_expired: bool,

    /// Rewrite periods although files that they were built from have gone, and lose those rows
    #[arg(long)]
    pub accept_gone: bool,

    /// List every folder of the watched sources, and not only the recent ones and a share of the rest
    #[arg(long)]
    pub look_everywhere: bool,

    /// Write nothing if the run may scan more than this, such as 500GB
    #[arg(long, value_name = "SIZE")]
    pub max_scan: Option<bytesize::ByteSize>,

    /// Treat as this project's own a table of pipec's that is recorded for another, or not at all
    #[arg(long)]
    pub take_over: bool,

    /// After this long, leave the remaining batches of long work to later runs
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    pub stop_after: Option<Duration>,

    /// Show the plan from the real record, and write nothing
    #[arg(long)]
    pub dry_run: bool,

    #[command(flatten)]
    pub jobs: Jobs,

    #[command(flatten)]
    pub lock: Lock,

    #[command(flatten)]
    pub run: RunArgs,
}

/// Run the unit tests, and the audits of sources, seeds and plain views
#[derive(Debug, clap::Args)]
#[command(after_help = "\
--select and --exclude also take the name of a unit test, or of a source.

Examples:
  pipec test --trino http://localhost:8080
  pipec test shop --select daily_sales+ --junit results.xml")]
pub struct Test {
    #[command(flatten)]
    pub common: Common,

    /// Use this Trino, with no AWS account, and skip the audits that read a table
    #[arg(long, value_name = "URL", value_parser = http_url)]
    pub trino: Option<String>,

    /// Also write the results to this file, as JUnit's XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,

    #[command(flatten)]
    pub select: SelectArgs,

    #[command(flatten)]
    pub jobs: Jobs,
}

/// Show each stored view's freshness, gaps and last error
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  pipec status
  pipec status --check
  pipec status shop --format json")]
pub struct Status {
    #[command(flatten)]
    pub common: Common,

    /// Exit with 1 if a source is stale, or a view is overdue, changed, unfinished or failed
    #[arg(long)]
    pub check: bool,

    /// Judge what is due at this time [default: now]
    #[arg(long, value_name = "TIME")]
    pub at: Option<String>,

    #[command(flatten)]
    pub select: SelectArgs,
}

/// Compare stored periods with their query, and sources with their promises
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  pipec verify
  pipec verify shop --select daily_sales --from 2024-01-01 --to 2024-02-01 --pruned")]
pub struct Verify {
    #[command(flatten)]
    pub common: Common,

    /// Verify from this time on
    #[arg(long, value_name = "TIME", requires = "to")]
    pub from: Option<String>,

    /// Verify up to this time, which is left out
    #[arg(long, value_name = "TIME", requires = "from")]
    pub to: Option<String>,

    /// Read only what a run would, which scans less and trusts the derived filters
    #[arg(long)]
    pub pruned: bool,

    #[command(flatten)]
    pub select: SelectArgs,

    #[command(flatten)]
    pub jobs: Jobs,
}

/// List superseded folders and left-over staging tables, or remove them
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  pipec gc
  pipec gc shop --delete --older-than \"2 days\"
  pipec gc --delete --purge")]
pub struct Gc {
    #[command(flatten)]
    pub common: Common,

    /// Remove what is listed, and compact and vacuum Iceberg tables
    #[arg(long)]
    pub delete: bool,

    /// Only what was superseded longer ago than this
    #[arg(long, value_name = "DURATION", default_value = "7 days", value_parser = duration)]
    pub older_than: Duration,

    /// All that is superseded, however lately, and every Iceberg snapshot but the current one
    #[arg(long, conflicts_with = "older_than")]
    pub purge: bool,

    #[command(flatten)]
    pub select: SelectArgs,

    #[command(flatten)]
    pub jobs: Jobs,

    #[command(flatten)]
    pub lock: Lock,
}

/// Try the project's permissions and statements on a few rows, in a scratch database
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  pipec doctor
  pipec doctor shop --format json > report.json")]
pub struct Doctor {
    #[command(flatten)]
    pub common: Common,
}

#[derive(Debug, clap::Args)]
pub struct Common {
    #[command(flatten)]
    pub project: ProjectArgs,

    /// Text for people, or one JSON document
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
}

#[derive(Debug, clap::Args)]
pub struct Jobs {
    /// How many queries to run at once
    #[arg(long = "jobs", short = 'j', value_name = "N", default_value_t = 4)]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=200))]
    pub count: u8,
}

#[derive(Debug, clap::Args)]
pub struct Lock {
    /// How long the lock outlives a runner that has died
    #[arg(long = "lock-ttl", value_name = "DURATION", default_value = "5 minutes")]
    #[arg(value_parser = lock_ttl)]
    pub ttl: Duration,
}

fn http_url(text: &str) -> Result<String, &'static str> {
    match text.strip_prefix("http://").or(text.strip_prefix("https://")) {
        Some(rest) if rest.contains('@') => Err("expected no user and no password"),
        Some(_) => Ok(text.into()),
        None => Err("expected an address like `http://localhost:8080`"),
    }
}

fn duration(text: &str) -> Result<Duration, String> {
    if text == "0" { Ok(Duration::ZERO) } else { text.parse() }
}

fn lock_ttl(text: &str) -> Result<Duration, String> {
    let ttl = duration(text)?;
    let is_sane = (Duration::SECOND.micros..=Duration::DAY.micros).contains(&ttl.longest());
    is_sane.then_some(ttl).ok_or_else(|| "expected from 1 second to 1 day".into())
}
