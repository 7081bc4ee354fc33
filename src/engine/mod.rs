//! All that the commands which work on Athena need of the outside world: queries, the catalog, files
//! and the time.
//!
//! `aws` is Athena, Glue and S3. `memory` models them for tests, and `dry_run` passes on only what
//! reads. `trino` answers the queries of unit tests.

#[cfg(feature = "aws")]
pub mod aws;
mod catalog;
mod dry_run;
mod error;
#[cfg(feature = "aws")]
mod http;
#[cfg(test)]
pub mod memory;
mod retry;
mod stop;
#[cfg(feature = "aws")]
pub mod trino;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;

pub use catalog::{
    BatchCall, CatalogPartition, CatalogTable, ListedColumn, ListedTable, PartitionRefusal,
    TableKind, TableStorage,
};
pub use dry_run::DryRun;
pub use error::{Error, Result, Retry};
pub use stop::Stop;

use crate::emit::Statement;
use crate::model::TableName;
use crate::time::Instant;

#[derive(Clone, Copy)]
pub struct Engine<'a> {
    pub queries: &'a dyn QueryService,
    pub catalog: &'a dyn TableCatalog,
    pub files: &'a dyn ObjectStore,
    pub timer: &'a dyn Timer,
    /// Requested by Ctrl-C, or by a failure that no other view could get past.
    pub stop: &'a Stop,
}

impl Engine<'_> {
    /// Calls `attempt` with 0, 1, 2… until it succeeds or fails for good.
    pub fn retrying<T>(&self, attempt: impl FnMut(u32) -> Result<T>) -> Result<T> {
        retry::retrying(self.timer, self.stop, attempt)
    }

    /// Returns the query's id. Every try has the same token, so the statement runs at most once.
    pub fn submit(&self, statement: &Statement) -> Result<String> {
        let token = uuid::Uuid::new_v4().to_string();
        self.retrying(|_| self.queries.submit(statement, &token))
    }
}

pub trait QueryService: Sync {
    fn workgroup(&self) -> Result<Workgroup>;

    /// Submits a statement once, and returns its query id. It runs at most once for each `token`,
    /// so a submission whose reply was lost can be sent again.
    fn submit(&self, statement: &Statement, token: &str) -> Result<String>;

    /// Waits until the query ends. Returns nothing if `stop` is requested first.
    fn wait(&self, id: &str, stop: &Stop) -> Result<Option<Execution>>;

    fn cancel(&self, id: &str) -> Result<()>;

    /// Up to `limit` rows of the query that ran `statement`, with no header.
    fn rows(&self, id: &str, statement: &Statement, limit: usize) -> Result<Vec<Row>>;

    fn rows_written(&self, id: &str) -> Result<u64>;
}

pub trait TableCatalog: Sync {
    fn table(&self, name: &TableName) -> Result<Option<CatalogTable>>;

    /// Those that are registered for a Hive table.
    fn partitions(&self, table: &TableName) -> Result<Vec<CatalogPartition>>;

    /// False also if it cannot be told.
    fn has_database(&self, name: &str) -> bool;

    fn storage(&self, table: &TableName) -> Result<TableStorage>;

    /// Sends one of Glue's batch calls, once. It is not atomic: each partition that is not refused
    /// has been written.
    fn write_partitions(
        &self,
        storage: &TableStorage,
        call: BatchCall,
        partitions: &[CatalogPartition],
    ) -> Result<Vec<PartitionRefusal>>;

    /// Whether Glue may hold more than `count` versions of the table's definition.
    fn has_more_versions(&self, table: &TableName, count: u64) -> Result<bool>;

    /// Deletes all but the newest `kept` of them. Returns how many that is.
    fn delete_versions(&self, table: &TableName, kept: u64) -> Result<usize>;
}

/// S3. A folder is a URL that ends in `/`.
pub trait ObjectStore: Sync {
    fn get(&self, url: &str) -> Result<Option<Object>>;

    /// Writes the object if it still has the tag `replacing`, or for `None` does not exist.
    /// Returns its new tag, or nothing if someone else has written it.
    fn put_if(&self, url: &str, body: &[u8], replacing: Option<&str>) -> Result<Option<String>>;

    /// Passes on each file whose URL starts with `prefix`, in order. Fails unless that was all of them.
    fn each_file(&self, prefix: &str, take: &mut dyn FnMut(ListedFile)) -> Result<()>;

    /// Every file below `folder`, at any depth.
    fn list(&self, folder: &str) -> Result<Vec<ListedFile>> {
        let mut files = Vec::new();
        self.each_file(folder, &mut |file| files.push(file)).map(|()| files)
    }

    /// The names of the folders directly in `folder`.
    fn folders(&self, folder: &str) -> Result<Vec<String>>;

    /// Deletes files by their paths below `folder`, calling `fence` before each request.
    fn delete(&self, folder: &str, paths: &[&str], fence: &dyn Fn() -> Result<()>) -> Result<()>;
}

pub trait Timer: Sync {
    fn now(&self) -> Instant;

    /// Sleeps for `time`, or until `stop` is requested. Returns whether it was.
    fn sleep(&self, time: Duration, stop: &Stop) -> bool;
}

/// The machine's own clock.
pub struct SystemTimer;

impl Timer for SystemTimer {
    fn now(&self) -> Instant {
        Timestamp::now().into()
    }

    fn sleep(&self, time: Duration, stop: &Stop) -> bool {
        stop.wait(time)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Workgroup {
    /// Whether it refuses `external_location`.
    pub enforces_location: bool,
    /// As in `Athena engine version 3`.
    pub engine: Option<String>,
}

/// A query that has ended.
#[derive(Debug, Clone)]
pub struct Execution {
    /// Absent if it succeeded.
    pub error: Option<Error>,
    pub scanned_bytes: u64,
}

/// NULL is `None`.
pub type Row = Vec<Option<String>>;

pub struct Object {
    pub body: Vec<u8>,
    pub tag: String,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ListedFile {
    /// What follows the prefix that was listed.
    pub path: String,
    pub bytes: u64,
    pub written: Timestamp,
    /// Its ETag.
    pub tag: String,
    /// Whether it is in a storage class that Athena does not read.
    pub is_archived: bool,
}

/// A panic elsewhere ends the process anyway, and must not start a second one here.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
