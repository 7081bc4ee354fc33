//! Problems with keys, their values, and the names that blocks give one another.

codes! {
    /// A block has a key that it does not take.
    ///
    /// The key is misspelt, or belongs in another block. `docs/language.md` lists every block's keys.
    Error UNKNOWN_KEY = "unknown-key";

    /// A block has the same key twice.
    ///
    /// Neither value wins. Remove one.
    Error DUPLICATE_KEY = "duplicate-key";

    /// A block lacks a key that it needs.
    ///
    /// The message names the key. Some are needed only in certain projects: the project's `location`
    /// once a view is stored, and a date partition's `start` when its folders are projected.
    Error MISSING_KEY = "missing-key";

    /// A key makes no sense together with the rest of its block.
    ///
    /// It would do nothing, as `increment_offset` does without an `increment_key`, or it contradicts
    /// another, as two triggers do. Remove it, or add what it depends on.
    Error CONFLICTING_KEYS = "conflicting-keys";

    /// A LookML key would change the results, and pipec does not implement it.
    ///
    /// To ignore it would give other numbers than Looker does. The message says what to use instead.
    Error UNSUPPORTED_KEY = "unsupported-key";

    /// A key has no effect.
    ///
    /// LookML's `indexes`, `sortkeys` and the like tune other warehouses, and a source's `format` goes
    /// only into DDL, which a source with no `location` does not get. They can be removed.
    Warning NO_EFFECT = "no-effect";

    /// A key has a value that it cannot take.
    ///
    /// The message says what is expected. A duration is a string such as `"3 days"`, and a time is in
    /// ISO 8601, such as `"2024-01-01"`.
    Error INVALID_VALUE = "invalid-value";

    /// A name is not safe to use in SQL or as a file name.
    ///
    /// A name has ASCII letters, digits and `_`, and at most 128 of them. Letter case is ignored. That
    /// of a view, a source or a database does not start with `_`, and a database's may have `-`.
    ///
    /// A source's column may have almost any name, in double quotes: `column: "unit price" { … }`. The
    /// message names the character that it cannot have.
    Error INVALID_NAME = "invalid-name";

    /// Two things have the same name.
    ///
    /// Sources, views and aggregate tables share one namespace, whatever files they are in, and no two
    /// may stand for the same table in Athena. Letter case does not tell names apart. To add to a view
    /// from another place, refine it: `view: +name { … }`.
    Error DUPLICATE_NAME = "duplicate-name";

    /// A name refers to something that is not declared.
    ///
    /// Correct the spelling, or declare the constant, datagroup or column. `--set` can only override
    /// a constant that the project declares.
    Error UNKNOWN_NAME = "unknown-name";

    /// A constant is defined in terms of itself.
    ///
    /// The message shows the chain. Give one of its constants a value that does not lead back.
    Error CYCLIC_CONSTANT = "cyclic-constant";

    /// SQL uses Looker's Liquid or dbt's Jinja.
    ///
    /// Looker fills Liquid in for each query and each user, and a stored table has neither. Use a
    /// constant, `@{name}`, which `--set` can override. The one tag that is accepted is
    /// `{% incrementcondition %}`, in the `sql` of a `derived_table` that has an `increment_key`.
    ///
    /// For dbt's `{{ ref('orders') }}`, write `orders`. Leave out `is_incremental()` and its filter,
    /// which pipec derives.
    Error UNSUPPORTED_LIQUID = "unsupported-liquid";

    /// A location is not an S3 folder that Athena can read.
    ///
    /// A location is `s3://bucket/folder/`, with no empty folder name and no wildcard. If it has
    /// `${…}`, it names every partition of the source and nothing else:
    ///
    /// ```text
    /// location: "s3://example-raw/orders/${region}/${dt}/"
    /// ```
    Error INVALID_LOCATION = "invalid-location";

    /// A source's location ends like the name of a file.
    ///
    /// Athena takes every location for a folder. It looks for files below `list.csv/`, finds none, and
    /// reads no rows. Move the file into a folder of its own, and name that. If it is a folder, such as
    /// Spark writes, end the location in `/`.
    Warning LOCATION_IS_A_FILE = "location-is-a-file";

    /// The `input.regex` of a RegexSerDe cannot fill the source's columns.
    ///
    /// The pattern is matched against one line at a time, and each capturing group fills one column, in
    /// order. A column with no group is NULL in every row. So is every column if the pattern needs a
    /// line break, which happens when a long pattern is wrapped.
    Warning BAD_ROW_PATTERN = "bad-row-pattern";

    /// A projected value cannot be put into a location.
    ///
    /// Trino, on which Athena is built, takes `$` and `\` in a partition's value for marks of its own
    /// when it fills in the location. A `\` is dropped, so the folder reads as empty, and a `$` fails
    /// the query. Nor can a value make a location with `//`, `/./` or `/../`. If the folders are named
    /// `name=value`, write `projection: no`.
    Warning UNPROJECTABLE_VALUE = "unprojectable-value";

    /// `MSCK REPAIR TABLE` will not find a source's folders.
    ///
    /// Scripts register the folders of a source with `projection: no` by that statement. On Athena it
    /// silently skips values that hold a `:`, and partitions whose name starts with `_`. Scripts then never read
    /// their rows, while `pipec run` adds the folders with a `:` itself. Project the partitions instead.
    /// If you use only `run`, or the folders are registered in another way, say
    /// `allow: ["unregistered-folders"]` in the source.
    Warning UNREGISTERED_FOLDERS = "unregistered-folders";

    /// A view would write its files where a source's lie.
    ///
    /// Athena reads every file below a table's folder, so the source would gain the view's rows, and
    /// cleaning up the view could delete the source's. Give the project a `location` of its own.
    Error OVERLAPPING_LOCATIONS = "overlapping-locations";

    /// A partition cannot be projected or stored as it is declared.
    ///
    /// Athena gives no error for a folder that it does not find, only fewer rows, so these are refused:
    /// date partitions that do not spell one time from the year down, an `enum` value with a comma,
    /// and on Hive a view's partition value that is not printable ASCII.
    Error INVALID_PARTITION = "invalid-partition";

    /// One period of a view would be written to more than 100 partitions or files.
    ///
    /// That is the most that Athena writes in one statement, and a period is never split. The count is
    /// the product of each `partition`'s number of values and the `file_count`. Lower one of them.
    Error TOO_MANY_PARTITIONS = "too-many-partitions";

    /// A CSV file that the project names cannot be read.
    ///
    /// The path of a `file` starts from the folder of the `.pipe` file that has it, and takes no
    /// constant. The file must be UTF-8: in a spreadsheet, save it as "CSV UTF-8".
    Error UNREADABLE_FILE = "unreadable-file";

    /// CSV text is not a header and rows of the declared columns.
    ///
    /// The first line names the columns, in any order and letter case, and every row has as many cells.
    /// A cell that holds a comma, a quote or a line break stands in double quotes. For another
    /// separator, add `delimiter: ";"`.
    Error INVALID_CSV = "invalid-csv";

    /// A cell of CSV is not a value of its column's type, or could be read in two ways.
    ///
    /// Write a date as `2026-03-01`, a time as `2026-03-01 09:30:00`, a number as `1234.5`, and an array,
    /// a map or a row as JSON. An empty cell is NULL. Nothing is rounded or cut short.
    ///
    /// `03/04/2026` and `1,234` mean different things in different countries. A spreadsheet writes
    /// them, and `1.23E+11` for a long id, unless the column is formatted as text.
    Error INVALID_CELL = "invalid-cell";

    /// A `function` cannot be inlined as it is declared or called.
    ///
    /// Its SQL takes the place of each call. So it cannot call itself or hold a subquery, it must use
    /// every parameter, and a call has one argument for each. An argument such as `random()` would be
    /// evaluated at each use of its parameter: select it in a subquery first.
    Error INVALID_FUNCTION = "invalid-function";

    /// An input is beyond one of the compiler's limits.
    ///
    /// The limits lie well above real projects. The message names the one that was passed.
    Error LIMIT_EXCEEDED = "limit-exceeded";
}
