//! Problems of `pipec import`, which point into the SQL or the models that it reads.

codes! {
    /// A statement that creates a table could not be read.
    ///
    /// It is in Hive's grammar: names stand bare or in backticks, and strings in either quote. The
    /// output has the statement in a comment, and the other statements are imported.
    Error DDL_SYNTAX = "ddl-syntax";

    /// A table or a dbt model says something that a block cannot, so that its rows would differ.
    ///
    /// The output has the block in a comment, as far as it could be written. Change the statement and
    /// import it again, or finish the block yourself. A source with no `location` reads the table as
    /// it exists, whatever its DDL.
    ///
    /// Such a model stays in dbt, and the project reads its table as a source. Its file says why.
    Error NOT_IMPORTABLE = "not-importable";

    /// A block stands for a table or a dbt model, but differs from it in some way.
    ///
    /// The message names the difference, such as buckets that are left out, a partition's type, or a
    /// range that no longer moves with `NOW`. For a model it may be a hook, a test or a setting that is
    /// left out, or a table that is now rebuilt whole. A comment in the output repeats it.
    Warning IMPORTED_DIFFERENTLY = "imported-differently";

    /// A table's partitions are registered in the catalogue, so its statement does not say where they
    /// lie.
    ///
    /// The source has `projection: no`, and finds `name=value` folders below its location with
    /// `MSCK REPAIR TABLE`. That misses any folder that needed `ALTER TABLE … ADD PARTITION …
    /// LOCATION`. For those, write `${name}` for each partition in `location`, remove
    /// `projection: no`, and say which values each takes. Or leave out `location`, and go on
    /// registering them yourself.
    Warning REGISTERED_PARTITIONS = "registered-partitions";

    /// A location or a value looks like one that an example leaves to be filled in.
    ///
    /// `<REGION>`, `{account_id}`, `$BUCKET` and `amzn-s3-demo-bucket` are imported as they stand.
    /// Athena reads a folder that does not exist as empty, so write your own in their place.
    Warning PLACEHOLDER = "placeholder";

    /// A statement creates no table, or an entry of the catalog is a view, and is not imported.
    ///
    /// The output has it in a comment. That is harmless for a query or `MSCK REPAIR TABLE`. What an
    /// `ALTER TABLE` changes, or the database that a `USE` selects, has to be written into the source.
    ///
    /// `--database` skips views and the tables of pipec's own views, unless `--select` names them.
    Warning SKIPPED_STATEMENT = "skipped-statement";
}
