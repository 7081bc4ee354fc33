//! Problems with one particular run.

codes! {
    /// A rewrite would read source files that may have expired.
    ///
    /// A source's `retention` says how long its files are kept. A period that is rewritten from
    /// older files would lose the rows that are gone, so the rewrite is refused and the stored
    /// periods stay as they are.
    ///
    /// Start a backfill at the period that the message names. If an ordinary run is refused, its
    /// window reaches too far back: lower `increment_offset`, or build the view on a stored view
    /// that keeps the history. If the files have been restored, lengthen `retention`.
    ///
    /// After a long outage or a failed backfill, `pipec run --skip-expired` gives those periods up.
    /// They keep the rows that they have, and `pipec status` lists them.
    Error EXPIRED_FILES = "expired-files";

    /// A first build leaves out the periods whose source files may have expired.
    ///
    /// The view's `start` lies further back than its source's `retention`. The first build begins
    /// at the first period that can be read whole, and does not touch the earlier ones.
    ///
    /// For a new table, move `start` to that period. A table that was built while the files were
    /// there keeps its history, and needs nothing.
    ///
    /// `pipec run` warns likewise of an earlier `start`, and of what `--skip-expired` gives up.
    Warning EXPIRED_HISTORY = "expired-history";

    /// By the cut-off, a table has so many partitions that its queries may time out.
    ///
    /// Athena reads at most 1,000,000 partitions in one scan, and a format that goes down to the minute
    /// projects that many in two years. If there are fewer folders, say so with `interval`, or with
    /// fixed text in the format: `"yyyy-MM-dd-HH-00"`.
    ///
    /// Glue filters registered partitions only by keys of type `string`. With a `date` or an `int`,
    /// Athena fetches them all for each query, which AWS says may time out at "many thousands". pipec
    /// warns beyond 5,000. Use `storage: iceberg` for such a view, and project such a source.
    Warning SLOW_PARTITIONS = "slow-partitions";

    /// A Hive table's folder has a character that `SET LOCATION` probably refuses.
    ///
    /// Hive reads that statement's location as a URI, which cannot hold a space or any of
    /// ``"<>\^`{|}[]``. The first build of a partitioned table does not use it, so the second run would
    /// be the first to fail. Choose other partition values or another location, or use
    /// `storage: iceberg`.
    Warning LOCATION_NOT_A_URI = "location-not-a-uri";

    /// A script has thousands of statements.
    ///
    /// SQL moves one Hive partition with each statement, and a statement writes at most 100 partitions.
    /// A script of 2,000 or more takes hours, and cannot go on from where it failed.
    ///
    /// `pipec run` moves 100 partitions with one call to Glue, and records each batch that it finishes.
    /// To stay with scripts, build a shorter range at a time with `--from` and `--to`, or use
    /// `storage: iceberg`.
    Warning LONG_SCRIPT = "long-script";

    /// The script of a view that reads a keyed table rewrites every period.
    ///
    /// A keyed table may change any of its old rows. `pipec run` records which, and rewrites only their
    /// periods. A script has no record.
    Warning REWRITES_EVERY_PERIOD = "rewrites-every-period";

    /// A backfill changes rows that a view reads, and that view is not selected.
    ///
    /// `pipec run` records what it rewrites, so the reader catches up on its next run. The scripts
    /// of `pipec build` record nothing, so its periods would stay as they were.
    ///
    /// `--select daily+` rewrites `daily` and exactly what that reaches below it.
    Warning UNSELECTED_READER = "unselected-reader";

    /// Under a target with a `history`, a view reads periods that the target does not build.
    ///
    /// A view that reads a few days back gets them: its inputs are built that much further. A total
    /// over all time would need every period, so here it covers only the recent ones, and differs from
    /// production's. With `defer: yes`, leave the input unselected, and it is read whole from production.
    Warning SHORT_HISTORY = "short-history";
}
