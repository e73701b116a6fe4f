//! gridscale's addresses, headers, limits and ways of saying no.

use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use serde_json::Value;
use sha2::{Digest, Sha256};
use skerry_cloud::account::Account;
use skerry_cloud::{Address, Call, Client, Dialect, Method, Reply};
use skerry_core::Result;
use skerry_core::error::Fault;

use crate::KIND;
use crate::templates::Templates;

pub const DEFAULT_URL: &str = "https://api.gridscale.io";
/// A form plans again on every key, and templates change rarely.
const TEMPLATES_LAST: Duration = Duration::from_secs(60);
const RATE_WINDOW: Duration = Duration::from_secs(60);

pub struct Api {
    pub client: Client,
    account: Arc<Account>,
    templates: tokio::sync::Mutex<Option<(Instant, Arc<Templates>)>>,
}

impl Api {
    pub fn new(account: Account) -> Result<Self> {
        let (address, account) =
            (Address::parse(account.setting("url").unwrap_or(DEFAULT_URL))?, Arc::new(account));
        let client = Client::new(KIND.title, address, Manners(account.clone()));
        Ok(Self { client, account, templates: Default::default() })
    }

    pub fn user(&self) -> String {
        self.account.setting("userId").unwrap_or_default().to_lowercase()
    }

    pub async fn token_digest(&self) -> Result<String> {
        Ok(Sha256::digest(token(&self.account).await?)
            .iter()
            .take(4)
            .map(|byte| format!("{byte:02x}"))
            .collect())
    }

    /// A GET of the service, or of something below it.
    pub fn service(&self, id: &str, below: &[&str]) -> Call {
        Call::new(
            Method::GET,
            self.client.address.at(&[&["objects", "paas", "services", id], below].concat()),
        )
    }

    /// A list is an object keyed by UUID.
    pub async fn listing(&self, path: &[&str], key: &str) -> Result<Vec<(String, Value)>> {
        fn next(page: &Value) -> Option<&str> {
            let link = &page["_links"]["next"];
            link.as_str().or(link["href"].as_str())
        }
        let mut items = Vec::new();
        for mut page in self.client.pages(self.client.address.at(path), next).await? {
            match page.get_mut(key).map(Value::take) {
                Some(Value::Object(by_id)) => items.extend(by_id),
                Some(_) => {}
                None => return Err(self.client.nonsense(&format!("no {key}"))),
            }
        }
        Ok(items)
    }

    /// Asks again if one of the `needed` ids is new.
    pub async fn templates(&self, needed: &[&str]) -> Result<Arc<Templates>> {
        let mut cache = self.templates.lock().await;
        if let Some((fetched, templates)) = &*cache
            && fetched.elapsed() < TEMPLATES_LAST
            && needed.iter().all(|id| templates.knows(id))
        {
            return Ok(templates.clone());
        }
        let listed =
            self.listing(&["objects", "paas", "service_templates"], "paas_service_templates").await?;
        Ok(cache.insert((Instant::now(), Arc::new(Templates::read(listed)))).1.clone())
    }
}

async fn token(account: &Account) -> Result<&str> {
    match &account.secret {
        Some(secret) => secret.reveal().await,
        None => Ok(""),
    }
}

struct Manners(Arc<Account>);

#[async_trait]
impl Dialect for Manners {
    async fn credentials(&self, _: bool) -> Result<Vec<(&'static str, String)>> {
        let user = self.0.setting("userId").unwrap_or_default();
        Ok(vec![("x-auth-userid", user.into()), ("x-auth-token", token(&self.0).await?.into())])
    }

    fn explain(&self, reply: &Reply) -> Fault {
        let said = ["description", "message", "title"]
            .iter()
            .find_map(|key| reply.body[key].as_str().filter(|it| !it.is_empty()));
        let remedy = match reply.status {
            401 => self.0.how_to_mend(),
            402 => "Add a payment method in gridscale's panel.".into(),
            403 => "Check that the token may write to this project.".into(),
            404 => "Check the connection's address.".into(),
            416 => {
                "The account has reached a limit. Free some resources, or ask gridscale to raise it.".into()
            }
            _ => "Change the spec accordingly, or try again.".into(),
        };
        Fault::new(reason(said.unwrap_or_default()), remedy)
    }

    fn is_busy(&self, reply: &Reply) -> bool {
        reply.status == 424
    }

    /// The reset is a time in milliseconds, by a clock that need not agree with this computer's.
    fn quota_pause(&self, reply: &Reply) -> Option<Duration> {
        if reply.status != 429 && reply.header("ratelimit-remaining") != Some("0") {
            return None;
        }
        let reset: i64 = reply.header("ratelimit-reset")?.trim().parse().ok()?;
        let own_clock = jiff::Timestamp::now();
        let dated = reply.header("date").and_then(|date| jiff::fmt::rfc2822::parse(date).ok());
        let skewed =
            dated.map(|it| it.timestamp()).filter(|it| (it.as_second() - own_clock.as_second()).abs() > 2);
        let left = reset.saturating_sub(skewed.unwrap_or(own_clock).as_millisecond());
        Some(Duration::from_millis(left.try_into().ok()?).min(RATE_WINDOW))
    }
}

/// Validation errors come as a Python literal, such as `{'message': "(400, 'the reason')", …}`.
pub fn reason(text: &str) -> String {
    let after = |text: &str, lead: &str| python_string(text.split_once(lead)?.1.trim_start());
    let message = after(text, "'message':").filter(|_| text.starts_with('{'));
    let tuple = message.as_deref().or_else(|| text.find("(400,").map(|start| &text[start..])).unwrap_or(text);
    after(tuple, ",").filter(|_| tuple.starts_with('(')).unwrap_or_else(|| tuple.into())
}

fn python_string(text: &str) -> Option<String> {
    let mut characters = text.chars();
    let quote = characters.next().filter(|quote| ['\'', '"'].contains(quote))?;
    let mut content = String::new();
    loop {
        content.push(match characters.next()? {
            end if end == quote => return Some(content),
            '\\' => characters.next().map(|escaped| if escaped == 'n' { ' ' } else { escaped })?,
            other => other,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reason_is_taken_out_of_its_python() {
        let cases = [
            (
                r#"{'type': 'HTTPError', 'status_code': 400, 'message': "(400, 'Parameter a is required')"}"#,
                "Parameter a is required",
            ),
            (r#"{'message': '(400, "It\'s immutable")', 'status_code': 400}"#, "It's immutable"),
            ("{'status_code': 400, 'message': (400, 'Scale in/out, or resize')}", "Scale in/out, or resize"),
            ("Plain words, with 'quotes'", "Plain words, with 'quotes'"),
        ];
        for (text, expected) in cases {
            assert_eq!(reason(text), expected);
        }
    }
}
