//! HTTP, through the client that the AWS SDK brings along.

use aws_sdk_s3::config::SharedAsyncSleep;
use aws_sdk_s3::primitives::{ByteStream, SdkBody};
use aws_smithy_http_client::Connector;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorSettings};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use tokio::runtime::Runtime;

pub fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
}

/// As the SDK's default, which it only offers with a C library for its cryptography.
pub fn connector(
    settings: Option<HttpConnectorSettings>,
    sleep: Option<SharedAsyncSleep>,
) -> Connector {
    let mut connector = Connector::builder()
        .tls_provider(Provider::Rustls(CryptoMode::Ring))
        .proxy_config(ProxyConfig::from_env());
    connector.set_connector_settings(settings);
    connector.set_sleep_impl(sleep);
    connector.build()
}

/// Gives the reply's status and body.
pub async fn send<'a>(
    connector: &Connector,
    (method, url): (&str, &str),
    headers: impl IntoIterator<Item = (&'a str, &'a str)>,
    body: String,
) -> Result<(u16, Vec<u8>), BoxError> {
    let mut request = HttpRequest::new(SdkBody::from(body));
    request.set_method(method)?;
    request.set_uri(url)?;
    for (name, value) in headers {
        request.headers_mut().try_insert(name.to_owned(), value.to_owned())?;
    }
    let response = connector.call(request).await?;
    let status = response.status().as_u16();
    Ok((status, ByteStream::new(response.into_body()).collect().await?.to_vec()))
}
