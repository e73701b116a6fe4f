//! Gets a token for Azure's API: with a client secret, or from the Azure CLI.

use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use serde_json::Value;
use skerry_cloud::account::Account;
use skerry_cloud::{Address, ApiAdapter, Body, Client, Method, Request, Response, whole_number};
use skerry_core::error::ValueError;
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};

/// The address at which tokens are issued, unless a connection states another.
pub const DEFAULT_AUTHORITY: &str = "https://login.microsoftonline.com";
const PUBLIC_RESOURCE: &str = "https://management.azure.com";
/// A token this close to its expiry is replaced.
const EXPIRY_MARGIN_SECONDS: i64 = 120;
const CLI_TIMEOUT: Duration = Duration::from_secs(30);

/// Gets the tokens of one account, and keeps the last.
pub struct SignIn {
    pub account: Account,
    authority: Client,
    /// The address of the API that the token is for.
    resource: String,
    /// The last token that was issued.
    token: tokio::sync::Mutex<Option<Token>>,
}

/// A bearer token. It is not `Debug`, so that it is never logged.
struct Token {
    value: String,
    /// The time when it expires, in seconds since 1970.
    expires_at: i64,
}

impl SignIn {
    /// Prepares to get tokens for the API at that address, without touching the network.
    pub fn new(account: Account, api: &Address) -> Result<Self> {
        let stated = account.setting("authority").unwrap_or(DEFAULT_AUTHORITY);
        // Azure's libraries take a bare host here.
        let url = if stated.contains("://") { stated.into() } else { format!("https://{stated}") };
        let authority = Address::parse(&url)?;
        Ok(Self {
            authority: Client::new(
                "Azure's sign-in",
                authority,
                EntraAdapter { remedy: account.credentials_remedy() },
            ),
            resource: if api.is_loopback() { PUBLIC_RESOURCE.into() } else { api.to_string() },
            token: Default::default(),
            account,
        })
    }

    /// Returns a valid token. If the last one was refused, it gets a new one.
    pub async fn token(&self, was_refused: bool) -> Result<String> {
        let mut cache = self.token.lock().await;
        if let Some(token) = cache.as_ref()
            && !was_refused
            && now() + EXPIRY_MARGIN_SECONDS < token.expires_at
        {
            return Ok(token.value.clone());
        }
        let fresh = match &self.account.secret {
            Some(secret) => self.with_secret(secret.reveal().await?).await?,
            None => self.with_cli().await?,
        };
        Ok(cache.insert(fresh).value.clone())
    }

    /// Returns the remedy for a claims challenge, with which Azure asks a person for a second factor.
    pub fn claims_challenge_remedy(&self, challenge: &str) -> Option<String> {
        let claims = challenge.split_once("claims=\"")?.1.split_once('"')?.0;
        // The user pastes the command into a shell.
        let is_shell_safe = |text: &&str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "+/=_.-".contains(c))
        };
        let claims = Some(claims).filter(is_shell_safe).filter(|_| self.account.secret.is_none())?;
        let tenant = self.account.setting("tenant").filter(is_shell_safe);
        Some(format!(
            "Azure wants a stronger sign-in for this, such as with a second factor. \
             Run `az logout`, then `az login{} --claims-challenge {claims}`, and try again.",
            tenant.map(|tenant| format!(" --tenant {tenant}")).unwrap_or_default()
        ))
    }

    async fn with_secret(&self, secret: &str) -> Result<Token> {
        let setting = |key| self.account.setting(key).unwrap_or_default();
        let form = vec![
            ("grant_type", "client_credentials".into()),
            ("client_id", setting("clientId").into()),
            ("client_secret", secret.into()),
            ("scope", format!("{}/.default", self.resource)),
        ];
        let url = self.authority.address.url(&[setting("tenant"), "oauth2", "v2.0", "token"]);
        let request = Request { body: Some(Body::Form(form)), ..Request::new(Method::POST, url) };
        let answer = self.authority.fetch(&request).await.map_err(|error| match error.code {
            Code::Provider => Error { code: Code::Denied, ..error },
            _ => error,
        })?;
        let token =
            answer["access_token"].as_str().ok_or_else(|| self.authority.unexpected_response("no token"))?;
        let lifetime = whole_number(&answer["expires_in"]).unwrap_or(0);
        Ok(Token { value: token.into(), expires_at: now() + i64::from(lifetime) })
    }

    async fn with_cli(&self) -> Result<Token> {
        let denied = |message: String| {
            Error::new(Code::Denied, message)
                .remedy("Run `az login`, or give the connection a client secret.")
        };
        let program = which::which("az").map_err(|_| denied("The Azure CLI is not installed.".into()))?;
        let mut command = tokio::process::Command::from(skerry_files::background_command(program));
        command.args(["account", "get-access-token", "--output", "json", "--resource", &self.resource]);
        // The subscription tells az which of its logins to use. With a tenant, it would take the default one.
        command.args(self.account.setting("subscription").iter().flat_map(|id| ["--subscription", id]));
        let output =
            tokio::time::timeout(CLI_TIMEOUT, command.stdin(Stdio::null()).kill_on_drop(true).output())
                .await
                .map_err(|_| {
                    Error::new(Code::EngineUnavailable, "The Azure CLI does not answer.")
                        .remedy("Check the network.")
                })?
                .map_err(|error| denied(format!("The Azure CLI could not be started: {error}.")))?;
        tracing::debug!(status = %output.status, "asked the Azure CLI for a token");
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let Some(token) = answer["accessToken"].as_str() else {
            let stderr = String::from_utf8_lossy(&output.stderr);
            let line = stderr.lines().find(|line| line.starts_with("ERROR")).or(stderr.lines().next());
            let line: String =
                line.unwrap_or_default().trim_start_matches("ERROR: ").chars().take(400).collect();
            return Err(denied(
                format!("The Azure CLI gave no token. {}", printable(&line)).trim_end().into(),
            ));
        };
        // Older versions of az give only a local time.
        let local = || {
            let time: jiff::civil::DateTime = answer["expiresOn"].as_str()?.parse().ok()?;
            Some(time.to_zoned(jiff::tz::TimeZone::system()).ok()?.timestamp().as_second())
        };
        let expires_at = whole_number(&answer["expires_on"]).map(i64::from).or_else(local).unwrap_or(0);
        Ok(Token { value: token.into(), expires_at })
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

/// The adapter for the sign-in service, Entra ID, whose requests carry their credentials in the body.
struct EntraAdapter {
    remedy: String,
}

#[async_trait]
impl ApiAdapter for EntraAdapter {
    async fn credentials(&self, _: bool) -> Result<Vec<(&'static str, String)>> {
        Ok(Vec::new())
    }

    fn explain(&self, response: &Response) -> ValueError {
        let message = response.body["error_description"]
            .as_str()
            .or(response.body["error"].as_str())
            .unwrap_or_default();
        ValueError::new(message.split("Trace ID").next().unwrap_or_default(), &self.remedy)
    }
}
