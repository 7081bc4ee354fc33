//! Blocking clients for Athena, Glue and S3, over the AWS SDK and its usual settings.

mod athena;
mod catalog;
mod failure;
mod glue;
mod glue_client;
mod s3;

use std::sync::Arc;
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_sdk_s3::config::SharedHttpClient;
use aws_smithy_http_client::Builder;
use tokio::runtime::Runtime;

use self::athena::Athena;
use self::s3::S3;
use super::retry::retrying;
use super::{Engine, Error, ListedTable, Result, Stop, SystemTimer, http};
use crate::diagnostic::catalog::run as codes;
use crate::model::Settings;

/// For one request. Queries take longer, but are polled.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Aws {
    sdk: Arc<Sdk>,
    athena: Athena,
    s3: S3,
}

/// What the clients share.
struct Sdk {
    runtime: Runtime,
    config: SdkConfig,
    stop: Stop,
}

impl Aws {
    /// `results` is where query results go, if the workgroup has no place for them.
    pub fn connect(settings: &Settings, results: String) -> Result<Aws> {
        let sdk = Arc::new(Sdk::load()?);
        Ok(Aws {
            athena: Athena::new(sdk.clone(), settings, results),
            s3: S3::new(sdk.clone()),
            sdk,
        })
    }

    pub fn engine(&self) -> Engine<'_> {
        let Aws { sdk, athena, s3 } = self;
        Engine { queries: athena, catalog: athena, files: s3, timer: &SystemTimer, stop: &sdk.stop }
    }

    /// Every table and view of a database in the account's own catalog.
    pub fn tables(&self, database: &str) -> Result<Vec<ListedTable>> {
        self.athena.glue.tables(database)
    }

    /// From now on the first signal requests a stop, and the second ends the process.
    pub fn stop_on_signals(&self) {
        let stop = self.sdk.stop.clone();
        self.sdk.runtime.spawn(async move {
            if signal().await.is_ok() {
                stop.request();
                if signal().await.is_ok() {
                    std::process::exit(1);
                }
            }
        });
    }
}

impl Sdk {
    fn load() -> Result<Sdk> {
        let runtime = http::runtime().map_err(|error| {
            Error::new(codes::AWS_SETUP, format!("cannot start the AWS SDK's threads: {error}"))
        })?;
        let timeouts = TimeoutConfig::builder().operation_attempt_timeout(REQUEST_TIMEOUT);
        let loader = aws_config::defaults(BehaviorVersion::latest())
            .http_client(https_client())
            .timeout_config(timeouts.build());
        let config = runtime.block_on(loader.load());
        if config.region().is_none() {
            return Err(Error::new(codes::AWS_SETUP, "no AWS region is set")
                .help("set AWS_REGION, or `region` in your AWS profile"));
        }
        // The clients retry for themselves, since the lock is checked between attempts.
        let config = config.into_builder().retry_config(RetryConfig::disabled()).build();
        Ok(Sdk { runtime, config, stop: Stop::default() })
    }

    /// Sends a request until it succeeds, fails for good, or `stop` is requested.
    fn call<T, F: Future<Output = Result<T>>>(
        &self,
        stop: &Stop,
        request: impl Fn() -> F,
    ) -> Result<T> {
        retrying(&SystemTimer, stop, |_| self.runtime.block_on(request()))
    }
}

fn https_client() -> SharedHttpClient {
    Builder::new().build_with_connector_fn(|settings, components| {
        http::connector(
            settings.cloned(),
            components.and_then(|components| components.sleep_impl()),
        )
    })
}

#[cfg(unix)]
async fn signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        interrupt = tokio::signal::ctrl_c() => interrupt,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
