//! Asks any Trino, through its own protocol. It needs no catalog, and so answers only unit tests.

use std::fmt::Display;
use std::time::Duration;

use aws_smithy_http_client::Connector;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use tokio::runtime::Runtime;

use super::retry::retrying;
use super::{Error, Result, Retry, Row, Stop, SystemTimer, http};
use crate::diagnostic::catalog::run as codes;

/// For one request. A query takes as many as it needs.
const TIMEOUT: Duration = Duration::from_secs(30);

const HEADERS: [(&str, &str); 4] = [
    ("x-trino-user", "pipec"),
    ("x-trino-source", "pipec"),
    // Athena's sessions are always on UTC.
    ("x-trino-time-zone", "UTC"),
    ("x-trino-client-capabilities", "PARAMETRIC_DATETIME"),
];

pub struct Trino {
    url: String,
    runtime: Runtime,
    connector: Connector,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    /// Required, so that no other server's JSON passes for a query with no rows.
    #[serde(rename = "id")]
    _id: String,
    next_uri: Option<String>,
    data: Option<Vec<Vec<Value>>>,
    error: Option<Failure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Failure {
    error_name: String,
    message: Option<String>,
}

impl Trino {
    /// Fails unless the server answers a query.
    pub fn connect(url: &str) -> Result<Trino> {
        let runtime = http::runtime().map_err(|cause| unreachable(url, cause))?;
        let connector = http::connector(None, None);
        let trino = Trino { url: url.trim_end_matches('/').into(), runtime, connector };
        retrying(&SystemTimer, &Stop::default(), |_| trino.select("SELECT 1", 1))?;
        Ok(trino)
    }

    /// Up to `limit` rows.
    pub fn select(&self, sql: &str, limit: usize) -> Result<Vec<Row>> {
        let mut page = self.page("POST", &format!("{}/v1/statement", self.url), sql)?;
        let mut rows = Vec::new();
        loop {
            if let Some(Failure { error_name, message }) = page.error {
                let retry = if error_name == "SERVER_STARTING_UP" {
                    Retry::Patiently
                } else {
                    Retry::Never
                };
                let message = format!("{error_name}: {}", message.unwrap_or_default());
                return Err(Error::new(codes::QUERY_FAILED, message).retry(retry));
            }
            let more = page.data.into_iter().flatten().take(limit - rows.len());
            rows.extend(more.map(|row| row.into_iter().map(cell).collect()));
            let Some(next) = page.next_uri else { return Ok(rows) };
            page = self.page("GET", &next, "")?;
        }
    }

    fn page(&self, method: &str, url: &str, body: &str) -> Result<Page> {
        retrying(&SystemTimer, &Stop::default(), |_| {
            let reply = http::send(&self.connector, (method, url), HEADERS, body.into());
            let reply = self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, reply).await });
            match reply.unwrap_or_else(|late| Err(late.into())) {
                Ok((200, body)) => serde_json::from_slice(&body)
                    .map_err(|_| unreachable(&self.url, "its reply is not Trino's")),
                Ok((status, _)) => {
                    // The protocol asks a client to try again after these.
                    let retry =
                        if matches!(status, 429 | 502..=504) { Retry::Soon } else { Retry::Never };
                    Err(unreachable(&self.url, format!("HTTP status {status}")).retry(retry))
                }
                Err(error) => {
                    let causes =
                        std::iter::successors(Some(&*error as &dyn std::error::Error), |it| {
                            it.source()
                        });
                    Err(unreachable(&self.url, causes.format(": ").to_string()))
                }
            }
        })
    }
}

fn cell(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

fn unreachable(url: &str, cause: impl Display) -> Error {
    Error::new(codes::TRINO_UNREACHABLE, format!("cannot query Trino at `{url}`: {cause}"))
}
