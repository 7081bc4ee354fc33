//! Sends Glue's requests as JSON, signed by the SDK's signer.
//!
//! pipec makes a handful of Glue's calls, and the SDK's crate for all of them would add about 40% to
//! a clean build.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use aws_sdk_athena::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_athena::config::{Credentials, ProvideCredentials};
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_smithy_http_client::Connector;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::http::HttpConnectorSettings;
use aws_types::service_config::ServiceConfigKey;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::failure::Action;
use super::{REQUEST_TIMEOUT, Sdk};
use crate::engine::{Result, http, locked};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

pub struct GlueClient {
    pub sdk: Arc<Sdk>,
    /// Made at the first request, since many commands send none.
    connector: OnceLock<Connector>,
    /// Kept until they are about to expire, since fetching them may take a request of its own.
    credentials: Mutex<Option<Credentials>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    /// `com.amazonaws.glue#EntityNotFoundException`, or only the part after `#`.
    #[serde(rename = "__type")]
    kind: String,
    #[serde(alias = "Message")]
    message: Option<String>,
}

impl GlueClient {
    pub fn new(sdk: Arc<Sdk>) -> Self {
        GlueClient { sdk, connector: OnceLock::new(), credentials: Mutex::default() }
    }

    /// Sends a request once. The `action` names its operation, as in `glue:GetTable`.
    pub async fn send<T: DeserializeOwned>(&self, action: Action<'_>, body: &Value) -> Result<T> {
        let exchange = self.exchange(action.action.trim_start_matches("glue:"), body.to_string());
        let answer = tokio::time::timeout(REQUEST_TIMEOUT, exchange).await;
        let (status, reply) = (answer.unwrap_or_else(|late| Err(late.into())))
            .map_err(|error| action.unanswered(&*error))?;
        if status == 200 {
            return serde_json::from_slice(&reply).map_err(|error| action.unanswered(&error));
        }
        let Refusal { kind, message } = serde_json::from_slice(&reply).unwrap_or_default();
        let code = kind.rsplit('#').next().unwrap_or_default();
        Err(action.refused(status, code, &message.unwrap_or_default()))
    }

    async fn exchange(
        &self,
        operation: &str,
        body: String,
    ) -> std::result::Result<(u16, Vec<u8>), BoxError> {
        let (url, target) = (self.endpoint().await?, format!("AWSGlue.{operation}"));
        let headers = [("content-type", "application/x-amz-json-1.1"), ("x-amz-target", &target)];
        let identity = self.credentials().await?.into();
        let signing = SigningParams::builder()
            .identity(&identity)
            .region(self.region())
            .name("glue")
            .time(SystemTime::now())
            .settings(SigningSettings::default())
            .build()?;
        let content = SignableBody::Bytes(body.as_bytes());
        let signable = SignableRequest::new("POST", &url, headers.into_iter(), content)?;
        let signed = sign(signable, &signing.into())?;

        let headers = headers.into_iter().chain(signed.output().headers());
        http::send(self.connector(), ("POST", &url), headers, body).await
    }

    fn connector(&self) -> &Connector {
        self.connector.get_or_init(|| {
            let settings = HttpConnectorSettings::builder().connect_timeout(CONNECT_TIMEOUT);
            http::connector(Some(settings.build()), self.sdk.config.sleep_impl())
        })
    }

    /// Follows the same settings as the SDK's own clients.
    async fn endpoint(&self) -> std::result::Result<String, BoxError> {
        let config = &self.sdk.config;
        let key = ServiceConfigKey::builder().service_id("Glue");
        let key = key.env("AWS_ENDPOINT_URL").profile("endpoint_url").build()?;
        let own = config.service_config().and_then(|it| it.load_config(key));
        if let Some(url) = own.or(config.endpoint_url().map(String::from)) {
            return Ok(url);
        }
        let params = Params::builder().region(self.region()).set_use_fips(config.use_fips());
        default_endpoint(&params.set_use_dual_stack(config.use_dual_stack()).build()?).await
    }

    async fn credentials(&self) -> std::result::Result<Credentials, BoxError> {
        let soon = SystemTime::now() + 2 * REQUEST_TIMEOUT;
        let kept = locked(&self.credentials).clone();
        if let Some(kept) = kept.filter(|it| it.expiry().is_none_or(|expiry| soon < expiry)) {
            return Ok(kept);
        }
        let provider = self.sdk.config.credentials_provider().ok_or("found no AWS credentials")?;
        let fresh = provider.provide_credentials().await?;
        *locked(&self.credentials) = Some(fresh.clone());
        Ok(fresh)
    }

    fn region(&self) -> &str {
        self.sdk.config.region().map_or("", AsRef::as_ref)
    }
}

/// Athena's, with Glue's name in it. The SDK knows each region's domain.
async fn default_endpoint(params: &Params) -> std::result::Result<String, BoxError> {
    let resolver = DefaultResolver::new();
    Ok(ResolveEndpoint::resolve_endpoint(&resolver, params)
        .await?
        .url()
        .replacen("athena", "glue", 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_region_has_its_own_endpoint() {
        let cases = [
            ("eu-west-1", false, "https://glue.eu-west-1.amazonaws.com"),
            ("us-east-1", true, "https://glue-fips.us-east-1.amazonaws.com"),
            ("cn-north-1", false, "https://glue.cn-north-1.amazonaws.com.cn"),
        ];
        for (region, fips, expected) in cases {
            let params = Params::builder().region(region).use_fips(fips).build().unwrap();
            assert_eq!(default_endpoint(&params).await.unwrap(), expected);
        }
    }
}
