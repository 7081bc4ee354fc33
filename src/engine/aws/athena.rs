//! Athena's API: starting, polling and cancelling queries, and reading results and the catalog.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use aws_sdk_athena::Client;
use aws_sdk_athena::error::ProvideErrorMetadata;
use aws_sdk_athena::operation::get_query_results::GetQueryResultsOutput;
use aws_sdk_athena::types::{
    QueryExecutionContext, QueryExecutionState as State, QueryExecutionStatus, ResultConfiguration,
    WorkGroupConfiguration,
};

use super::Sdk;
use super::catalog::{describe, is_not_found};
use super::failure::{Action, is_denial, is_throttling};
use super::glue::Glue;
use crate::athena::{DEFAULT_CATALOG, DEFAULT_WORKGROUP};
use crate::diagnostic::catalog::run as codes;
use crate::emit::{Purpose, Statement};
use crate::engine::{
    BatchCall, CatalogPartition, CatalogTable, Error, Execution, PartitionRefusal, QueryService,
    Result, Retry, Row, Stop, TableCatalog, TableStorage, Workgroup,
};
use crate::model::{Settings, TableName};
use crate::plan::Question;
use crate::plan::steps::Step;

/// The most rows that GetQueryResults returns at once.
const PAGE_ROWS: i32 = 1_000;
const SHORTEST_POLL: Duration = Duration::from_millis(200);
const LONGEST_POLL: Duration = Duration::from_secs(2);

pub struct Athena {
    sdk: Arc<Sdk>,
    client: Client,
    pub(super) glue: Glue,
    workgroup: String,
    database: String,
    /// Fetched when it is first needed, since `status` may not be allowed to.
    configuration: OnceLock<Result<Option<WorkGroupConfiguration>>>,
    fallback_results: String,
}

impl Athena {
    pub fn new(sdk: Arc<Sdk>, settings: &Settings, fallback_results: String) -> Self {
        let workgroup = settings.workgroup.as_deref().unwrap_or(DEFAULT_WORKGROUP).to_owned();
        let client = Client::new(&sdk.config);
        Athena {
            glue: Glue::new(sdk.clone()),
            sdk,
            client,
            workgroup,
            database: settings.database.clone(),
            configuration: OnceLock::new(),
            fallback_results,
        }
    }

    fn configuration(&self) -> Result<Option<&WorkGroupConfiguration>> {
        let fetched = self.configuration.get_or_init(|| {
            let reply = self.sdk.call(&self.sdk.stop, || async {
                let sent = self.client.get_work_group().work_group(&self.workgroup).send().await;
                sent.map_err(|error| self.action("athena:GetWorkGroup").failed(&error))
            })?;
            Ok(reply.work_group.and_then(|workgroup| workgroup.configuration))
        });
        fetched.as_ref().map(Option::as_ref).map_err(Error::clone)
    }

    /// Absent if the workgroup has a place for results.
    fn results(&self) -> Result<Option<ResultConfiguration>> {
        let has_place = self.configuration()?.is_some_and(|it| {
            has_output_location(it)
                || it.managed_query_results_configuration().is_some_and(|it| it.enabled())
        });
        Ok((!has_place).then(|| {
            ResultConfiguration::builder().output_location(&self.fallback_results).build()
        }))
    }

    fn poll(&self, id: &str, stop: &Stop) -> Result<Option<Execution>> {
        let reply = self.sdk.call(stop, || async {
            let sent = self.client.get_query_execution().query_execution_id(id).send().await;
            sent.map_err(|error| match error.code() {
                // Athena forgets a query after 45 days.
                Some("InvalidRequestException") => {
                    query_error(error.message().unwrap_or_default(), false, None)
                }
                _ => self.action("athena:GetQueryExecution").failed(&error),
            })
        })?;
        let Some(query) = reply.query_execution() else { return Ok(None) };
        let scanned = query.statistics().and_then(|statistics| statistics.data_scanned_in_bytes());
        let scanned_bytes = scanned.unwrap_or(0).unsigned_abs();
        Ok(query
            .status()
            .and_then(ending)
            .map(|ending| Execution { error: ending.err(), scanned_bytes }))
    }

    fn page(&self, id: &str, token: Option<String>) -> Result<GetQueryResultsOutput> {
        self.sdk.call(&self.sdk.stop, || async {
            let get = self.client.get_query_results().query_execution_id(id).max_results(PAGE_ROWS);
            let sent = get.set_next_token(token.clone()).send().await;
            sent.map_err(|error| self.action("athena:GetQueryResults").failed(&error))
        })
    }

    fn action(&self, action: &'static str) -> Action<'_> {
        Action { action, resource: &self.workgroup }
    }
}

impl QueryService for Athena {
    fn workgroup(&self) -> Result<Workgroup> {
        let enforces_location = (self.configuration()?).is_some_and(|it| {
            has_output_location(it) && it.enforce_work_group_configuration() == Some(true)
        });
        let engine =
            self.configuration()?.and_then(|it| it.engine_version()?.effective_engine_version());
        Ok(Workgroup { enforces_location, engine: engine.map(String::from) })
    }

    fn submit(&self, statement: &Statement, token: &str) -> Result<String> {
        let (sql, results) = (statement.text(), self.results()?);
        // With no database, Athena looks for rights on `default`. Ours may not exist before this step.
        let database = Some(self.database.clone())
            .filter(|_| !matches!(statement.purpose, Purpose::Step(Step::CreateDatabase { .. })));
        let context = QueryExecutionContext::builder().set_database(database).build();
        let start =
            self.client.start_query_execution().query_string(sql).query_execution_context(context);
        let start = start.client_request_token(token).work_group(&self.workgroup);
        match self.sdk.runtime.block_on(start.set_result_configuration(results).send()) {
            Ok(reply) => Ok(reply.query_execution_id.unwrap_or_default()),
            Err(error) if error.code() == Some("InvalidRequestException") => {
                Err(query_error(error.message().unwrap_or_default(), false, None))
            }
            Err(error) => Err(self.action("athena:StartQueryExecution").failed(&error)),
        }
    }

    fn wait(&self, id: &str, stop: &Stop) -> Result<Option<Execution>> {
        let started = Instant::now();
        loop {
            // So a query is noticed to have ended at most a fifth of its time late.
            if stop.wait((started.elapsed() / 5).clamp(SHORTEST_POLL, LONGEST_POLL)) {
                return Ok(None);
            }
            match self.poll(id, stop) {
                Ok(None) => {}
                Err(error) if error.is(codes::INTERRUPTED) => return Ok(None),
                ended => return ended,
            }
        }
    }

    fn cancel(&self, id: &str) -> Result<()> {
        self.sdk.call(&Stop::default(), || async {
            let sent = self.client.stop_query_execution().query_execution_id(id).send().await;
            sent.map(drop).map_err(|error| self.action("athena:StopQueryExecution").failed(&error))
        })
    }

    fn rows(&self, id: &str, statement: &Statement, limit: usize) -> Result<Vec<Row>> {
        // The rows of a SELECT start with the names of its columns, and those of a SHOW do not.
        let header =
            usize::from(!matches!(statement.purpose, Purpose::Question(Question::TablesBeside(_))));
        let (mut rows, mut token) = (Vec::new(), None);
        loop {
            let page = self.page(id, token)?;
            let found = page.result_set.and_then(|set| set.rows).unwrap_or_default();
            rows.extend(found.into_iter().map(|row| {
                row.data.into_iter().flatten().map(|cell| cell.var_char_value).collect::<Row>()
            }));
            token = page.next_token;
            if token.is_none() || rows.len() > limit {
                return Ok(rows.into_iter().skip(header).take(limit).collect());
            }
        }
    }

    fn rows_written(&self, id: &str) -> Result<u64> {
        Ok(self.page(id, None)?.update_count.unwrap_or(0).unsigned_abs())
    }
}

impl TableCatalog for Athena {
    fn partitions(&self, table: &TableName) -> Result<Vec<CatalogPartition>> {
        self.glue.partitions(table)
    }

    fn storage(&self, table: &TableName) -> Result<TableStorage> {
        self.glue.storage(table)
    }

    fn write_partitions(
        &self,
        storage: &TableStorage,
        call: BatchCall,
        partitions: &[CatalogPartition],
    ) -> Result<Vec<PartitionRefusal>> {
        self.glue.write_partitions(storage, call, partitions)
    }

    fn has_more_versions(&self, table: &TableName, count: u64) -> Result<bool> {
        self.glue.has_more_versions(table, count)
    }

    fn delete_versions(&self, table: &TableName, kept: u64) -> Result<usize> {
        self.glue.delete_versions(table, kept)
    }

    fn has_database(&self, name: &str) -> bool {
        let found = self.sdk.call(&self.sdk.stop, || async {
            let get = self
                .client
                .get_database()
                .catalog_name(DEFAULT_CATALOG)
                .work_group(&self.workgroup);
            let action = Action { action: "athena:GetDatabase", resource: name };
            get.database_name(name).send().await.map_err(|error| action.failed(&error))
        });
        found.is_ok()
    }

    fn table(&self, table: &TableName) -> Result<Option<CatalogTable>> {
        let resource = table.to_string();
        let request = Action { action: "athena:GetTableMetadata", resource: &resource };
        self.sdk.call(&self.sdk.stop, || async {
            let catalog = table.catalog.as_deref().unwrap_or(DEFAULT_CATALOG);
            let get =
                self.client.get_table_metadata().catalog_name(catalog).work_group(&self.workgroup);
            match get.database_name(&table.database).table_name(&table.name).send().await {
                Ok(reply) => Ok(reply.table_metadata().map(|it| describe(&table.database, it))),
                Err(error) if is_not_found(error.code(), error.message()) => Ok(None),
                Err(error) => Err(request.failed(&error)),
            }
        })
    }
}

fn has_output_location(workgroup: &WorkGroupConfiguration) -> bool {
    workgroup.result_configuration().is_some_and(|results| results.output_location().is_some())
}

/// Nothing while the query is queued or running.
fn ending(status: &QueryExecutionStatus) -> Option<Result<()>> {
    let error = status.athena_error();
    let reason = status.state_change_reason().or(error.and_then(|error| error.error_message()));
    match status.state()? {
        State::Succeeded => Some(Ok(())),
        State::Cancelled => {
            let message = reason.map_or("someone cancelled the query".into(), |it| {
                format!("the query was cancelled: {it}")
            });
            Some(Err(Error::new(codes::QUERY_FAILED, message)))
        }
        State::Failed => Some(Err(query_error(
            reason.unwrap_or("Athena gave no reason"),
            error.is_some_and(|error| error.retryable()),
            error.and_then(|error| error.error_type()),
        ))),
        _ => None,
    }
}

const TOO_MANY_TABLE_VERSIONS: i32 = 1402;

fn query_error(reason: &str, retryable: bool, error_type: Option<i32>) -> Error {
    if is_denial(reason) || matches!(error_type, Some(1500 | 1501)) {
        return Error::new(codes::ACCESS_DENIED, reason).help(
            "allow the action that Athena names, to the role that pipec runs as; \
             `pipec policy` prints the least policy",
        );
    }
    if error_type == Some(TOO_MANY_TABLE_VERSIONS) {
        return Error::new(codes::QUERY_FAILED, reason).help(
            "Glue's quota of table versions is used up; delete old ones with \
             `pipec gc --delete` or `aws glue batch-delete-table-version`, or have the quota raised",
        );
    }
    // The types are those of the guide's page `error-reference`.
    let is_too_large = matches!(error_type, Some(0..=8 | 206 | 210));
    let retry = match error_type {
        _ if is_too_large => Retry::Never,
        Some(1400 | 1401 | 1403..=1406) => Retry::Patiently,
        _ if is_throttling(reason) => Retry::Patiently,
        // An internal error of Athena, Glue or Lake Formation.
        Some(100 | 200..=232 | 235..=240 | 300..=303 | 400..=402 | 1010 | 1700 | 1701 | 9999) => {
            Retry::Soon
        }
        _ if retryable || reason.contains("ICEBERG_COMMIT_ERROR") => Retry::Soon,
        _ => Retry::Never,
    };
    Error { is_too_large, ..Error::new(codes::QUERY_FAILED, reason).retry(retry) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_query_is_retried_only_if_that_may_help() {
        let retry = |reason, retryable, kind| query_error(reason, retryable, kind).retry;
        assert_eq!(retry("DIVISION_BY_ZERO", false, Some(1001)), Retry::Never);
        assert_eq!(retry("GENERIC_INTERNAL_ERROR", true, None), Retry::Soon);
        assert_eq!(retry("ICEBERG_COMMIT_ERROR: failed to commit", false, None), Retry::Soon);
        assert_eq!(retry("throttled by S3", false, Some(1404)), Retry::Patiently);
        assert_eq!(retry("too many table versions", false, Some(1402)), Retry::Never);
        assert_eq!(retry("internal error", false, Some(9999)), Retry::Soon);
        assert_eq!(
            retry("HIVE_METASTORE_ERROR: Rate exceeded", false, Some(1003)),
            Retry::Patiently
        );
        assert_eq!(
            retry("HIVE_CANNOT_OPEN_SPLIT: Error Code: SlowDown", false, None),
            Retry::Patiently
        );
        assert_eq!(retry("Query timeout", true, Some(206)), Retry::Never);
        assert!(query_error("Query exhausted resources", false, Some(4)).is_too_large);
    }

    #[test]
    fn a_cancelled_query_keeps_its_reason() {
        let status = QueryExecutionStatus::builder()
            .state(State::Cancelled)
            .state_change_reason("Bytes scanned limit was exceeded");
        let error = ending(&status.build()).unwrap().unwrap_err();
        assert_eq!(
            error.problem.message,
            "the query was cancelled: Bytes scanned limit was exceeded"
        );
    }

    #[test]
    fn glues_quota_of_versions_comes_with_a_remedy() {
        let help = query_error("limit exceeded", false, Some(1402)).problem.help;
        assert!(help.unwrap().contains("batch-delete-table-version"));
    }

    #[test]
    fn a_denial_inside_a_query_is_recognised() {
        let reason = "User: x is not authorized to perform: glue:UpdatePartition on resource: y";
        assert!(query_error(reason, true, None).is(codes::ACCESS_DENIED));
    }
}
