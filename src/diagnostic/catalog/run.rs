//! Problems that only show on Athena: those of `run`, `status`, `verify` and `gc`.

codes! {
    /// The AWS SDK found no region or no usable credentials.
    ///
    /// pipec takes both from the same places as the AWS command line: `AWS_REGION`, `AWS_PROFILE`,
    /// `AWS_ACCESS_KEY_ID` and their kin, the files in `~/.aws`, and the role of the container or
    /// instance. `aws sts get-caller-identity` shows whether they work. An SSO session that has
    /// ended is renewed by `aws sso login`.
    Error AWS_SETUP = "aws-setup";

    /// AWS refused an action to the role or user that pipec runs as.
    ///
    /// The message names the action, or quotes AWS where a query was refused. Athena reads and
    /// writes Glue and S3 with the caller's own rights, so those need allowing too.
    /// `pipec policy` prints the least policy.
    Error ACCESS_DENIED = "access-denied";

    /// A request to AWS failed, and trying again did not help.
    ///
    /// Throttling, server errors and lost connections have been retried by the time this shows.
    /// Nothing is lost: the next run takes up the work.
    Error AWS_REQUEST_FAILED = "aws-request-failed";

    /// The workgroup enforces its output location, so Athena refuses to write a Hive batch where
    /// pipec needs it.
    ///
    /// Set `staging: insert` in the `project` block, or name a `workgroup` that does not override
    /// client-side settings.
    Error ENFORCED_LOCATION = "enforced-location";

    /// The workgroup runs another engine than Athena's version 3.
    ///
    /// pipec checks and writes SQL for that engine alone, and another may give other rows for the
    /// same query. Name a `workgroup` that runs it.
    Error WRONG_ENGINE = "wrong-engine";

    /// Athena and pipec disagree on a time zone's offset, so nothing was written.
    ///
    /// Athena puts each row in its period by its own rules for the zone, and pipec filters the
    /// inputs by those that it was built with. After a government changes them, one of the two may
    /// be out of date, and each period would lose rows. Until they agree, write the offset that is in
    /// force, as in `AT TIME ZONE '-07:00'`, or a zone that has the same rules in both.
    Error ZONE_RULES_DIFFER = "zone-rules-differ";

    /// A source's table is not what the source declares, so nothing was written from it.
    ///
    /// It reads other files, or has a column whose values the declared type would round. `run` makes
    /// a table of the project's own again, and leaves any other as it is. Two projects that declare
    /// one table must declare it alike: give a development copy a table of its own.
    Error SOURCE_DIFFERS = "source-differs";

    /// Athena gave a batch other column types than pipec expected, so it was not published.
    ///
    /// The view's table could not have read its files. Most often a source's table has another type
    /// than the source declares. Otherwise, cast the column in the query.
    Error BATCH_TYPES_DIFFER = "batch-types-differ";

    /// A source's `late` or `early` is longer than when a view last ran.
    ///
    /// The run goes on, with the new value. Periods that were written before it may lack the rows that
    /// the old value left out. `pipec verify` finds them, and gives the backfill that repairs them.
    Warning PROMISE_LOOSENED = "promise-loosened";

    /// Files that stored periods were built from have been deleted or archived.
    ///
    /// An expiry rule looks just like a deletion, so those periods keep their rows, and follow no
    /// change until the files are back. If the files expire by a rule, give the source a `retention`.
    /// If their rows are meant to go, run the backfill in the help, which has `--accept-gone`.
    Warning FILES_GONE = "files-gone";

    /// The snapshots of an Iceberg source no longer show what has changed since the last look.
    ///
    /// The table was replaced or rolled back, or the snapshot of that look has expired. Every period
    /// that has rows is rewritten. One that has lost all its rows keeps them, with `files-gone`.
    /// `vacuum_max_snapshot_age_seconds` says how long `VACUUM` keeps a snapshot.
    Warning CHANGES_UNKNOWN = "changes-unknown";

    /// A rewrite would drop rows whose files have been deleted or archived, so it was not begun.
    ///
    /// A backfill or a full refresh names such periods, or an input that is read whole has no file
    /// left, as when its `location` is wrong. Or the rows were copied by a `history_from` that has been
    /// removed, or whose table has lost some. Put the files back, or add `--accept-gone`.
    Error WOULD_LOSE_ROWS = "would-lose-rows";

    /// A folder holds rows from further back than `late`, or further ahead than `early`.
    ///
    /// A period reads only the folders that those promises name, so it lacks such rows. Lengthen the
    /// promise as the help says, or set `misplaced_rows: include` on the source. Either way, the next
    /// run rewrites their periods.
    Warning MISPLACED_ROWS = "misplaced-rows";

    /// A source has `misplaced_rows: fail` and holds such rows, so nothing was written from it.
    ///
    /// Move the rows to their own folders, or lengthen `late` or `early` as the help says.
    Error MISPLACED_ROWS_REFUSED = "misplaced-rows-refused";

    /// A source has `misplaced_rows: include` and cannot be watched, so nothing was written from it.
    ///
    /// Only a look at its files tells which folders a period must read. The message says what stands
    /// in the way: most often, the role may not list the bucket.
    Error CANNOT_WATCH = "cannot-watch";

    /// An input with no time has changed, and the view's stored periods show what it held before.
    ///
    /// Say which you want. `follow: [name]` rewrites every period when it changes, so that the table
    /// equals its full rebuild. `lookup: [name]` keeps history as it was written.
    Warning LOOKUP_CHANGED = "lookup-changed";

    /// The run may scan more than `--max-scan` allows, so nothing was written.
    ///
    /// `run --dry-run` shows the estimate for each view. It counts every byte of each file that a
    /// statement may read, so Athena often scans less. No estimate can be made for a source that is
    /// not watched.
    Error SCAN_LIMIT = "scan-limit";

    /// The rows were written, and a step that only tidies up failed.
    ///
    /// A staging table was not dropped, or an Iceberg table was not compacted. No row is affected.
    /// `pipec gc --delete` does both.
    Warning UPKEEP_FAILED = "upkeep-failed";

    /// `pipec gc --purge` cannot tell which of a view's files are superseded, so it left them all.
    ///
    /// The view is in the middle of a full refresh, its table was dropped or replaced, or no run has
    /// built it. Let `pipec run` finish it, and purge again. `--select` leaves out a view that has no files.
    Error NOT_PURGED = "not-purged";

    /// Athena could not carry out a statement.
    ///
    /// The message is Athena's own, and the query id finds the whole statement in its console.
    /// Every partition still holds either all of its old rows or all of its new ones, and the next
    /// run rewrites what is unfinished.
    ///
    /// Two limits are easy to miss. A MERGE, which writes every Iceberg table, can fail beyond 325
    /// columns. And Glue keeps only so many versions of a table (Athena's error type 1402), which
    /// `aws glue batch-delete-table-version` frees.
    Error QUERY_FAILED = "query-failed";

    /// An audit returned rows.
    ///
    /// In a run, the batch was not published. Readers still see the old rows, and the views below
    /// wait. Correct the data or the audit, and the next run writes the batch.
    Error AUDIT_FAILED = "audit-failed";

    /// An audit with `severity: warn` returned rows.
    ///
    /// The batch was published all the same. Correct the data, or remove the `severity` to have such
    /// rows stop the write.
    Warning AUDIT_WARNING = "audit-warning";

    /// A unit test's view gave other rows than the test expects.
    ///
    /// The table shows each row that is missing or unexpected, in the columns of `expect`. The order
    /// of rows does not count, and how often each occurs does.
    Error TEST_FAILED = "test-failed";

    /// On a unit test's rows, a run would write other rows than the view's query gives.
    ///
    /// A run reads only what each period is known to depend on, and one of the test's rows lies
    /// beyond that. Widen the view's `reach`, or the source's `lifetime`, `within`, `late` or `early`.
    /// If real rows never lie there, correct the test's. A `tracks` column must not be left NULL.
    Error PERIOD_DIFFERS = "period-differs";

    /// The server that `--trino` names did not answer as Trino does.
    ///
    /// Give its address with the scheme and the port, as in `http://localhost:8080`. It must accept
    /// the user `pipec` with no password.
    Error TRINO_UNREACHABLE = "trino-unreachable";

    /// Another runner is working on this database.
    ///
    /// Only one `run` or `gc --delete` works at a time. The holder renews its lock while it lives;
    /// if it has died, the lock expires at the time that the message gives. Try again then.
    Error LOCK_HELD = "lock-held";

    /// Another runner took over the lock, so this one stopped before writing again.
    ///
    /// A runner that is paused or cut off for longer than `--lock-ttl` is taken for dead. The new
    /// holder finishes its work.
    Error LOCK_LOST = "lock-lost";

    /// The record of earlier runs is damaged, or was written by a newer pipec.
    ///
    /// pipec leaves it as it is, since guessing could skip periods. Upgrade pipec, or restore the
    /// object from a version in S3. In the last resort, delete it. The view is then built again
    /// in its table, where periods whose source files have expired keep their rows. An Iceberg table
    /// needs `--keep-history` for that. Do not drop one, since that deletes its data.
    Error UNREADABLE_RECORD = "unreadable-record";

    /// A view's definition is not the one that its stored rows were built with.
    ///
    /// Running on would mix periods of two meanings in one table. Choose one:
    ///
    /// - `pipec run --select NAME --full-refresh` builds the view and those below it again.
    ///   Readers keep the old rows until the new ones are whole.
    /// - `pipec run --select NAME --keep-history` leaves old periods as they are, and uses the new
    ///   definition from now on. Columns may only be added.
    ///
    /// To make either choice once for all, write `on_change` in the view's `derived_table`.
    ///
    /// Removing a `lookup`, or widening a `reach`, a `lifetime` or a `within`, is a change. So is a
    /// table that someone has altered. Comments, layout, descriptions, triggers, audits,
    /// `increment_offset` and `start` are none. Nor is a new `follow`: the next run rewrites every
    /// period.
    Error VIEW_CHANGED = "view-changed";

    /// A table or view of this name exists, and pipec did not make it.
    ///
    /// pipec leaves it as it is, even with `--full-refresh`. Give the view another name, or the project
    /// another `database`. Do not drop an Iceberg table to make way: that deletes its data.
    ///
    /// The record names the project that wrote each table. If you have renamed the project and
    /// changed the view too, or the table's record cannot be found, `--take-over` says that it is
    /// this project's own.
    ///
    /// An Iceberg table bears no mark of pipec's, so one whose record is lost looks foreign too. If
    /// it has the view's columns and lies in its folder, `pipec run --select NAME --keep-history`
    /// takes it over.
    Error FOREIGN_TABLE = "foreign-table";

    /// Glue holds so many versions of a table that it may soon refuse to change it.
    ///
    /// Each commit to an Iceberg table may add a version, and so may each rebuild of a Hive table with
    /// no partitions. By default Glue keeps 100,000 of a table and 1,000,000 in an account, and then
    /// every write fails. `run` warns when a table has half of its share.
    ///
    /// `pipec gc --delete` keeps the newest 1,000. It needs `glue:GetTableVersion`,
    /// `glue:GetTableVersions` and `glue:BatchDeleteTableVersion`. Without the first, `run` cannot see
    /// that versions have been deleted.
    Warning MANY_TABLE_VERSIONS = "many-table-versions";

    /// `pipec doctor` found that the account does not behave as pipec takes it to.
    ///
    /// Its line gives the remedy. `pipec doctor --format json` has the same with no names or secrets,
    /// for a bug report.
    Error ASSUMPTION_FAILED = "assumption-failed";

    /// The run was stopped by Ctrl-C or a termination signal.
    ///
    /// Its queries were cancelled and its lock released. The next run finishes what it began.
    Error INTERRUPTED = "interrupted";
}
