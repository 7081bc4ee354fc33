//! The limits that Athena and Glue set, and names that are fixed in them.

use std::collections::BTreeMap;

/// The longest statement that it reads.
pub const MAX_STATEMENT_BYTES: usize = 256 * 1024;

/// The most partitions × files that one statement writes.
pub const MAX_WRITERS: u64 = 100;

/// Glue allows 255, but GetTableMetadata looks up no longer name than this.
pub const LONGEST_TABLE_NAME: usize = 128;

/// The shortest time for which VACUUM can be told to keep an Iceberg table's snapshots.
pub const LEAST_SNAPSHOT_AGE: std::time::Duration = std::time::Duration::from_secs(1);

/// The most partitions that Glue creates or updates in one call.
pub const MAX_PARTITIONS_IN_A_CALL: usize = 100;

/// How many versions of one table's definition Glue keeps, by default, before it refuses a change.
pub const MAX_VERSIONS_OF_A_TABLE: u64 = 100_000;

/// The same for all the tables of an account.
pub const MAX_VERSIONS_IN_AN_ACCOUNT: u64 = 1_000_000;

/// Athena's name for the account's own Glue catalog.
pub const DEFAULT_CATALOG: &str = "AwsDataCatalog";

/// The one that every account has.
pub const DEFAULT_WORKGROUP: &str = "primary";

/// Starts the name of the database that `pipec doctor` makes, and drops again.
pub const SCRATCH_DATABASE_PREFIX: &str = "pipec_doctor_";

/// The values of a partition that Hive reads back as NULL.
pub const HIVE_NULLS: &[&str] = &["", "\\N", "__HIVE_DEFAULT_PARTITION__"];

/// Whether a table with these properties has partition projection turned on.
pub fn has_projection(properties: &BTreeMap<String, String>) -> bool {
    properties.get("projection.enabled").is_some_and(|it| it.eq_ignore_ascii_case("true"))
}
