//! What it takes to reach one account of a service, and where that is found.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use skerry_core::provider::Provider;
use skerry_core::{Code, Error, Result};
use specta::Type;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// An account's settings, by the keys of their [`AccountSetting`]s.
pub type Settings = BTreeMap<String, String>;

/// A provider to which connections can be added.
pub struct ProviderFactory {
    /// The provider's name in connections, such as `aks`.
    pub name: &'static str,
    /// The provider's name for people, such as `AKS`.
    pub title: &'static str,
    /// Says how a user has an account picked up without adding a connection.
    pub usual_setup: &'static str,
    /// The prefix of the environment variables that the provider reads.
    pub variable_prefix: &'static str,
    /// The settings that an account takes. At most one of them is a secret.
    pub settings: &'static [AccountSetting],
    /// Returns the accounts that the user's environment and tools name already.
    pub detect: fn() -> Vec<Detected>,
    /// Returns the provider for an account. It asks nothing of the network or the keyring yet.
    pub connect: fn(Account) -> Result<Arc<dyn Provider>>,
}

/// One setting of an account, as a form asks for it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AccountSetting {
    /// The name under which the setting is stored, and given on the command line.
    pub key: &'static str,
    /// The setting's name in a form.
    pub label: &'static str,
    /// Says what leaving the setting out means. A required setting has none.
    pub default: Option<&'static str>,
    /// Whether the value is kept in the keyring, and never shown.
    pub is_secret: bool,
}

/// An account that the environment or another tool's files name. It is not `Debug`, since its settings include the
/// secret.
pub struct Detected {
    /// The name that the connection gets.
    pub name: String,
    /// Says where the account was found, such as `the environment`.
    pub origin: String,
    /// Whether another process, with another environment, would find something else.
    pub needs_environment: bool,
    /// The account's settings, or the reason why they could not be read.
    pub settings: Result<Settings>,
}

/// Everything that a provider needs to reach one account.
pub struct Account {
    /// The name of the connection.
    pub connection: String,
    /// The id that labels this home's resources.
    pub home: String,
    /// The settings, without the secret.
    pub settings: Settings,
    /// The secret, if the account has one.
    pub secret: Option<Secret>,
}

impl Account {
    /// Returns the setting with that key, if it is stated.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    /// Returns the remedy for credentials that do not work.
    pub fn credentials_remedy(&self) -> String {
        format!(
            "Check the credentials of the connection {}; `skerry connection list` says where they are.",
            self.connection
        )
    }
}

/// A secret that is fetched when it is first needed, because a keyring may ask the user to unlock it.
pub struct Secret {
    fetch: Arc<dyn Fn() -> Result<String> + Send + Sync>,
    fetched: tokio::sync::OnceCell<String>,
}

impl Secret {
    /// Wraps a function that fetches the secret. It may block, and is not called again once it has succeeded.
    pub fn new(fetch: impl Fn() -> Result<String> + Send + Sync + 'static) -> Self {
        Self { fetch: Arc::new(fetch), fetched: tokio::sync::OnceCell::new() }
    }

    /// Returns the secret, and fetches it if this is the first use.
    pub async fn reveal(&self) -> Result<&str> {
        let fetching = || async {
            let fetch = self.fetch.clone();
            let (sender, receiver) = tokio::sync::oneshot::channel();
            // One of the runtime's own threads would keep the process alive while a keyring asks.
            std::thread::spawn(move || {
                if sender.send(fetch()).is_err() {
                    tracing::debug!("a secret was fetched after its caller had stopped waiting");
                }
            });
            receiver.await.unwrap_or_else(|_| {
                tracing::error!("the thread that fetches a secret panicked");
                Err(Error::new(Code::Storage, "The keyring broke down."))
            })
        };
        self.fetched.get_or_try_init(fetching).await.map(String::as_str)
    }
}

/// Reads settings from the environment. `variables` pairs each setting's key with the name of its variable.
pub fn from_environment(variables: &[(&str, &str)]) -> Settings {
    variables.iter().filter_map(|(key, name)| Some(((*key).into(), variable(name)?))).collect()
}

/// Returns the value of an environment variable, without the space around it, unless it is unset or empty.
pub fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// Returns the text of another tool's config file, in whichever encoding it is.
pub fn read_config(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let length = skerry_files::open(path)
        .and_then(|file| file.take(MAX_CONFIG_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Error::file("read", path, error))?;
    if length as u64 > MAX_CONFIG_BYTES {
        return Err(unreadable_config(path, "It is larger than 1 MiB."));
    }
    skerry_core::spec::file::encoding::decode(&bytes).map_err(|error| unreadable_config(path, &error.message))
}

/// Returns the error for another tool's config file that Skerry cannot make sense of. `cause` is a whole sentence.
pub fn unreadable_config(path: &Path, cause: &str) -> Error {
    Error::new(Code::Invalid, format!("{} cannot be read. {cause}", path.display()))
        .remedy("Mend the file, or add a connection with `skerry connection add`.")
}

#[doc(hidden)]
pub use self::ProviderFactory as Kind;
