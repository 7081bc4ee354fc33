//! The least IAM policy with which a role can operate a project.
//!
//! Athena reaches Glue and S3 with the caller's rights, so it also allows what the statements do.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::athena::{DEFAULT_CATALOG, DEFAULT_WORKGROUP, SCRATCH_DATABASE_PREFIX};
use crate::checked::{Checked, View};
use crate::model::location::{database_folder, outermost};
use crate::model::{DeclaredSource, TableName};
use crate::target;

/// The most that IAM takes in a managed policy, not counting white space.
pub const MAX_POLICY_BYTES: usize = 6_144;

const TABLE_BUCKETS: &str = "s3tablescatalog";

const QUERY: &str =
    "GetWorkGroup StartQueryExecution GetQueryExecution GetQueryResults StopQueryExecution";
const DESCRIBE: &str = "GetDataCatalog GetDatabase GetTableMetadata";
const READ_TABLES: &str =
    "GetDatabase GetDatabases GetTable GetTables GetPartition GetPartitions BatchGetPartition";
const WRITE_TABLES: &str = "CreateDatabase CreateTable UpdateTable DeleteTable";
const WRITE_PARTITIONS: &str = "CreatePartition BatchCreatePartition UpdatePartition \
    BatchUpdatePartition DeletePartition BatchDeletePartition";
const DELETE_VERSIONS: &str = "GetTableVersion GetTableVersions BatchDeleteTableVersion";
const READ_TABLE_BUCKETS: &str =
    "GetTableBucket ListNamespaces GetNamespace ListTables GetTable GetTableData";
const WRITE_FILES: &str =
    "GetObject PutObject DeleteObject AbortMultipartUpload ListMultipartUploadParts";

/// What a policy needs beyond the project.
pub struct PolicyOptions {
    /// `*` for any.
    pub region: String,
    pub account: String,
    /// Further folders to read, each as `s3://…/`.
    pub read: Vec<String>,
    /// The workgroup's own folder for results.
    pub results: Option<String>,
    /// Whether to allow the scratch database of `pipec doctor`.
    pub has_doctor: bool,
    /// Whether to name sources' databases and first folders, and not each table and folder.
    pub is_coarse: bool,
}

/// The project must have a `location`.
pub fn policy(project: &Checked, options: &PolicyOptions) -> Value {
    let policy = Policy { project, options };
    let statements = policy.athena().into_iter().chain(policy.glue()).chain(policy.s3());
    json!({"Version": "2012-10-17", "Statement": statements.flatten().collect_vec()})
}

/// S3 Tables then gives access to its files, and S3's own actions do not.
pub fn is_in_table_bucket(source: &DeclaredSource) -> bool {
    source.table.catalog.as_ref().is_some_and(|it| it.starts_with(TABLE_BUCKETS))
}

struct Policy<'a> {
    project: &'a Checked,
    options: &'a PolicyOptions,
}

impl Policy<'_> {
    fn athena(&self) -> [Option<Value>; 3] {
        let workgroup = self.project.settings.workgroup.as_deref().unwrap_or(DEFAULT_WORKGROUP);
        let workgroup = self.arn("athena", &format!("workgroup/{workgroup}"));
        let others = self.sources().filter_map(|it| it.table.catalog.as_deref());
        let (buckets, registered): (Vec<_>, Vec<_>) =
            others.partition(|it| it.starts_with(TABLE_BUCKETS));
        let catalogs = registered.into_iter().chain([DEFAULT_CATALOG]);
        let catalogs = catalogs.map(|it| self.arn("athena", &format!("datacatalog/{}", text(it))));
        let buckets = buckets.iter().filter_map(|it| Some(text(it.split_once('/')?.1)));
        let buckets =
            buckets.flat_map(|it| [format!("bucket/{it}"), format!("bucket/{it}/table/*")]);
        [
            allow("Query", "athena", QUERY, [workgroup.clone()]),
            allow("Describe", "athena", DESCRIBE, catalogs.chain([workgroup])),
            allow(
                "ReadTableBuckets",
                "s3tables",
                READ_TABLE_BUCKETS,
                buckets.map(|it| self.arn("s3tables", &it)),
            ),
        ]
    }

    fn glue(&self) -> [Option<Value>; 3] {
        let Checked { views, exports, .. } = self.project;
        let catalog = || "catalog".to_owned();
        let whole =
            |database: &str| [format!("database/{database}"), format!("table/{database}/*")];
        let scratch = self.options.has_doctor.then(|| format!("{SCRATCH_DATABASE_PREFIX}*"));
        let own = scratch.iter().cloned().chain(self.project.databases().map(text));
        // Athena looks at `default`, and makes it if it is missing.
        let own = own
            .flat_map(|it| whole(&it))
            .chain([catalog(), "database/default".into()])
            .collect_vec()
            .into_iter();
        let of_sources = |wanted: fn(&DeclaredSource) -> bool| {
            self.sources().filter(move |it| wanted(it)).flat_map(|it| self.table_and_parents(it))
        };
        let of_production = self.production().into_iter().flat_map(Checked::databases);
        let read = own
            .clone()
            .chain(of_sources(|_| true))
            .chain(of_production.flat_map(|it| whole(&text(it))));
        let read = read.chain(self.production_sources().flat_map(|it| self.table_and_parents(it)));
        let written = own.chain(of_sources(|it| it.files.is_some()));

        let has_partitions = views.iter().any(View::has_hive_partitions)
            || exports.iter().any(|it| !it.folders.is_empty())
            || self.sources().any(|it| it.files.is_some() && !it.partitions.is_empty())
            || self.options.has_doctor;
        let has_versions = views.iter().any(View::gains_versions) || self.options.has_doctor;
        let writes = [
            (true, WRITE_TABLES),
            (has_partitions, WRITE_PARTITIONS),
            (has_versions, DELETE_VERSIONS),
        ];
        let writes = writes.iter().filter(|(is_needed, _)| *is_needed).map(|(_, it)| it).join(" ");
        let dropped = scratch.iter().flat_map(|it| {
            whole(it).into_iter().chain([catalog(), format!("userDefinedFunction/{it}/*")])
        });
        let arn = |resource: String| self.arn("glue", &resource);
        [
            allow("ReadTables", "glue", READ_TABLES, read.map(arn)),
            allow("WriteTables", "glue", &writes, written.map(arn)),
            allow("DropScratchDatabase", "glue", "DeleteDatabase", dropped.map(arn)),
        ]
    }

    /// Glue asks for a right on each of them. Nothing, for a table that is not Glue's.
    fn table_and_parents(&self, source: &DeclaredSource) -> Vec<String> {
        let TableName { catalog, database, name } = &source.table;
        let (mut resources, database) = match catalog.as_deref().map(text) {
            None if self.project.databases().contains(database.as_str()) => return Vec::new(),
            None => (Vec::new(), text(database)),
            Some(bucket) if bucket.starts_with(TABLE_BUCKETS) => (
                vec![format!("catalog/{TABLE_BUCKETS}"), format!("catalog/{bucket}")],
                format!("{bucket}/{}", text(database)),
            ),
            Some(_) => return Vec::new(),
        };
        let name = if self.options.is_coarse { "*".into() } else { text(name) };
        resources.extend([format!("database/{database}"), format!("table/{database}/{name}")]);
        // Its metadata tables, such as `orders$snapshots`.
        let has_metadata = source.is_iceberg && !self.options.is_coarse;
        resources.extend(has_metadata.then(|| format!("table/{database}/{name}${{$}}*")));
        resources
    }

    fn s3(&self) -> [Option<Value>; 4] {
        let own = folders_of(self.project);
        let of_production = self.production().map(folders_of).unwrap_or_default();
        let exports = self.project.exports.iter().map(|it| it.declared.folder.as_str());
        let written =
            exports.chain(own.iter().map(String::as_str)).chain(self.options.results.as_deref());
        let read = self
            .sources()
            .chain(self.production_sources())
            .filter_map(|it| Some(it.files.as_ref()?.location.as_str()));
        let read = read.map(|it| if self.options.is_coarse { first_folder(it) } else { it });
        let read = outermost(
            read.chain(self.options.read.iter().chain(&of_production).map(String::as_str)),
        );
        let (read, written) = (read.iter(), outermost(written));
        let arn = |path: &str| format!("arn:{}:s3:::{}", self.partition(), text(path));
        let files = |folder: &&str| arn(folder.trim_start_matches("s3://")) + "*";
        let bucket = |folder: &&str| arn(folder.split('/').nth(2).unwrap_or_default());
        // With a condition on the prefix, S3 would deny a missing key, and not say that it is missing.
        let listed = read.clone().chain(&written).map(bucket);
        [
            allow("ListFiles", "s3", "GetBucketLocation ListBucket", listed),
            allow("ListUploads", "s3", "ListBucketMultipartUploads", written.iter().map(bucket)),
            allow("ReadFiles", "s3", "GetObject", read.map(files)),
            allow("WriteFiles", "s3", WRITE_FILES, written.iter().map(files)),
        ]
    }

    fn sources(&self) -> impl Iterator<Item = &DeclaredSource> + Clone {
        self.project.sources.iter().map(|source| &source.declared)
    }

    /// Under a target, which reads its record for `--changed`, and its tables to `defer`.
    fn production(&self) -> Option<&Checked> {
        Some(&*self.project.target.as_ref()?.production).filter(|it| it.settings.location.is_some())
    }

    /// A deferred plain view reads them.
    fn production_sources(&self) -> impl Iterator<Item = &DeclaredSource> {
        let production = self.production().filter(|_| target::defers(self.project));
        production.into_iter().flat_map(|it| &it.sources).map(|source| &source.declared)
    }

    fn arn(&self, service: &str, resource: &str) -> String {
        let PolicyOptions { region, account, .. } = self.options;
        format!("arn:{}:{service}:{region}:{account}:{resource}", self.partition())
    }

    fn partition(&self) -> &str {
        match self.options.region.as_str() {
            region if region.starts_with("cn-") => "aws-cn",
            region if region.starts_with("us-gov-") => "aws-us-gov",
            _ => "aws",
        }
    }
}

fn folders_of(project: &Checked) -> Vec<String> {
    project.databases().map(|it| database_folder(&project.settings, it)).collect()
}

/// Absent if there is nothing to allow it on.
fn allow(
    id: &str,
    service: &str,
    actions: &str,
    resources: impl IntoIterator<Item = String>,
) -> Option<Value> {
    let actions = actions.split_whitespace().map(|it| format!("{service}:{it}")).collect_vec();
    let resources = BTreeSet::from_iter(resources);
    (!resources.is_empty())
        .then(|| json!({"Sid": id, "Effect": "Allow", "Action": actions, "Resource": resources}))
}

/// A name as an ARN must have it, so that none of it is taken for a wildcard or a variable.
fn text(name: &str) -> String {
    name.chars().map(|c| if "*?$".contains(c) { format!("${{{c}}}") } else { c.into() }).collect()
}

/// `s3://bucket/first/`.
fn first_folder(url: &str) -> &str {
    url.match_indices('/').nth(3).map_or(url, |(slash, _)| &url[..=slash])
}
