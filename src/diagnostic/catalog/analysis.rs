//! Problems with time, reach and what a table can store.

codes! {
    /// Views read one another in a circle.
    ///
    /// No view of the circle can be built first. A view cannot read its own earlier periods either:
    /// write a running value as a window over its input, and pipec derives what each period needs.
    Error CYCLIC_VIEW = "cyclic-view";

    /// A column's `type` is not one of Athena's, or does not suit the column.
    ///
    /// Types may be spelled as Hive does (`array<string>`) or as Trino does (`array(varchar)`). A
    /// computed column needs none; if it has one, it must be the type of its `sql`. Files cannot
    /// hold `json`, `time` or intervals: declare the text, and compute the value from it.
    Error INVALID_COLUMN_TYPE = "invalid-column-type";

    /// Computed columns are defined by one another in a circle.
    ///
    /// Each computed column must come down to columns that are in the files.
    Error CYCLIC_COLUMN = "cyclic-column";

    /// `tracks` or `follows` names a column that is not a date or a timestamp.
    ///
    /// For a time that the files hold as a number or as text, add a computed column and name that.
    /// Queries may still use the raw column: pipec sees that it is the same time.
    ///
    /// ```pipe
    /// source: clicks {
    ///   column: created_ms { type: bigint }
    ///   column: created_at { sql: from_unixtime(created_ms / 1000) ;; }
    ///   tracks: created_at
    /// }
    /// ```
    Error NOT_A_TIME = "not-a-time";

    /// A view's output column has no name.
    ///
    /// It becomes a column of a table, so an expression needs an alias: `count(*) AS orders`.
    Error UNNAMED_COLUMN = "unnamed-column";

    /// Two of a view's columns have the same name.
    ///
    /// Athena ignores letter case. A `*` over a join often brings the join's key twice: list the
    /// columns, or join with USING.
    Error DUPLICATE_COLUMN = "duplicate-column";

    /// A view's output column has a name or a type that Athena cannot store.
    ///
    /// Tables and views hold no time zones, JSON values, times of day or intervals, and Hive tables
    /// hold timestamps only to the millisecond. pipec adds a cast where that loses nothing. Where it
    /// would lose something the choice is the author's, and the message gives the cast to write.
    Error UNSTORABLE_COLUMN = "unstorable-column";

    /// A table cannot be laid out as the view asks.
    ///
    /// A further `partition` is one of the query's columns other than the key, and holds text, an
    /// integer, a boolean or a date. A Hive table needs one column that is not a partition; and to
    /// fix its number of files, one that is neither a timestamp nor a decimal.
    Error INVALID_LAYOUT = "invalid-layout";

    /// The `increment_key` does not cut the table into periods.
    ///
    /// The key is a timeframe of a `dimension_group`, or an output column whose grain pipec can see:
    /// a `date`, or a `date_trunc` to a minute or more. A value that recurs, such as the day of the
    /// week, is no period; nor is a timeframe finer than the column that it is taken from.
    Error INVALID_INCREMENT_KEY = "invalid-increment-key";

    /// `{% incrementcondition %}` names a column that the key does not come from.
    ///
    /// pipec derives every filter itself, so the tag may simply be removed. If it stays, it must
    /// agree with the key, since Looker would filter on it.
    Error INVALID_INCREMENT_CONDITION = "invalid-increment-condition";

    /// A trigger's query, or `sql_loaded_through`, does not give the one value that it should.
    ///
    /// A trigger selects one column. `sql_loaded_through` selects one date or timestamp.
    Error INVALID_PROBE = "invalid-probe";

    /// pipec cannot tell where an incremental table begins.
    ///
    /// By default a table begins with the earliest period that its inputs reach. That is unknown if
    /// the key comes from a source with no `start`, or from no input at all. Give the view one:
    /// `start: "2024-01-01"`.
    Error MISSING_START = "missing-start";

    /// New rows could change periods that are already stored, however old they are.
    ///
    /// Each run rewrites only the periods that new rows reach. That equals a full rebuild when a
    /// period depends on a range of each input's time that has an end. `lead`, a share of the
    /// all-time total, `max(ts)` as the key, a ROLLUP total, LIMIT, and a join with no time bound
    /// have none. There are five ways out:
    ///
    /// - Bound it in SQL: put the key in PARTITION BY or GROUP BY, use a RANGE frame, or join on time.
    /// - If you know a bound that the SQL does not show, say so. For copies and sessions, give the
    ///   id's column a `lifetime: "1 hour"`. For anything else, give the view a
    ///   `reach: events { before: "1 hour"  after: "1 day" }`.
    /// - If an input's changes need not rewrite history: `lookup: [customers]`. If each should
    ///   rewrite every period: `follow: [customers]`.
    /// - If each row depends only on the input rows of one id, write `merge_key: [id]` in place of
    ///   `increment_key`.
    /// - Remove `increment_key`, and the table is rebuilt whole.
    /// - Accept stale periods with `allow: ["stale-history"]`. The input is then read whole.
    Error STALE_HISTORY = "stale-history", allowable;

    /// A period's rows depend on when it was computed.
    ///
    /// With `now()`, `current_date`, `random()`, `uuid()` or TABLESAMPLE, a stored period and a
    /// rebuilt one differ. A filter on the time of day is never needed, since pipec adds the
    /// filters. Move ages and the like to a plain view over the table, and sample by a hash of an id.
    /// `allow: ["not-repeatable"]` accepts the difference, as for a column that says when a row was
    /// written.
    Error NOT_REPEATABLE = "not-repeatable", allowable;

    /// Each run reads all of an input's history.
    ///
    /// A running total, `lag`, or a ROWS frame depends on every earlier row. The result is right,
    /// but the cost grows with the table, and a late row rewrites every later period. A RANGE frame
    /// counts in time, and so has a start:
    ///
    /// ```sql
    /// sum(total) OVER (ORDER BY day RANGE BETWEEN INTERVAL '6' DAY PRECEDING AND CURRENT ROW)
    /// ```
    ///
    /// Or state the bound with `lifetime` or `reach`, or accept the cost with
    /// `allow: ["scans-history"]`. A `reach` speaks of the place nearest to its input. It covers
    /// further places only if it says `everywhere: yes`.
    Warning SCANS_HISTORY = "scans-history";

    /// An input cannot be pruned, so each run or refresh opens all its files.
    ///
    /// The result is right, but Athena prunes only by partition. Declare a `date` partition that
    /// `tracks` the time column, or accept the cost with `allow: ["full-scan"]`. For an Iceberg
    /// table, say `format: iceberg`, and track a stored column.
    ///
    /// QuickSight filters on its `date_column` alone. That prunes if it is the `date` key of a Hive
    /// table, a column of an Iceberg table, or computed from a source's date partitions.
    Warning FULL_SCAN = "full-scan";

    /// Times on two clocks are compared, or converted from the wrong one.
    ///
    /// Athena compares the digits of timestamps, and takes them for UTC when it converts them. So a
    /// Tokyo day is not the UTC day of the same name, and `AT TIME ZONE` moves Tokyo's digits nine
    /// hours further. Say what clock the digits are on, and then convert:
    ///
    /// ```sql
    /// with_timezone(local_at, 'Asia/Tokyo') AT TIME ZONE 'UTC'
    /// ```
    Warning MIXED_CLOCKS = "mixed-clocks";

    /// A view reaches back before the `start` of a view that it reads.
    ///
    /// The source has earlier rows, but the table in between does not, so the first periods are
    /// computed from part of their data. Start the upstream earlier, or this view later.
    Warning START_CUTS_OFF = "start-cuts-off";

    /// A table that is rebuilt whole reads a source whose files expire.
    ///
    /// Each run finds only the files that are left, so a total or a first-seen time changes as old
    /// rows go. Put a view with an `increment_key` in between, which keeps its periods. If only
    /// recent rows are meant, add `allow: ["forgets-expired-rows"]`.
    Warning FORGETS_EXPIRED_ROWS = "forgets-expired-rows";

    /// A view starts before the first folder of every source that it reads.
    ///
    /// Athena projects a source's folders from its `start`, and sees no earlier ones even if they are
    /// there. So the view's first periods are built from no rows. Start the source earlier if it has
    /// such folders, and otherwise start the view later.
    Warning BEFORE_FIRST_FOLDER = "before-first-folder";

    /// Each run reads a whole month or year of a source whose folders are finer.
    ///
    /// Only `date` partitions are filtered by time. If `year` is one, but `month` and `day` are integers,
    /// a run for one day reads every folder of the year. The result is right, but costs far more than it
    /// need. Make them part of the date:
    ///
    /// ```text
    /// partition: month { type: date  format: "MM" }
    /// partition: day { type: date  format: "dd" }
    /// ```
    Warning UNPRUNED_PARTITION = "unpruned-partition";

    /// A view allows for no late rows at all.
    ///
    /// With no `late` on its source and no `increment_offset`, a row that arrives after a run has
    /// closed its period is never picked up by a script, nor by `run` unless it watches the source
    /// and the row lies in the folder of its time. Say how late rows can be with `late: "1 hour"` on the
    /// source; `late: "0 minutes"` says that they never are.
    Warning NO_LATE_ROWS = "no-late-rows";

    /// A view's earlier periods cannot be copied from the source in `history_from`.
    ///
    /// The source needs each of the view's columns, by name, in the same type or one that widens to it.
    /// It must keep its files, since a full refresh copies them again. `before` is the start of a
    /// period, later than the view's `start`.
    Error INVALID_HISTORY = "invalid-history";

    /// A target would write where production does, or where it reads.
    ///
    /// Each of the target's databases must be one that production does not use, for a view or for a
    /// source. Its folders, `<location>/<database>/`, must neither hold nor lie in one of production's.
    /// Give it another `database` or another `location`.
    Error TARGET_OVERLAPS = "target-overlaps";

    /// A unit test's rows do not fit its view.
    ///
    /// Each source that the view reads needs a `given`. So do the sources behind a view that has none,
    /// since that is then computed from its own query. Rows in `sql` may read no table, and each of
    /// their columns must be named for one of the table's.
    Error INVALID_TEST = "invalid-test";
}
