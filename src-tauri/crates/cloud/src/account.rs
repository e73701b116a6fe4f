//! What it takes to reach one account of a service, and where that is found.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use skerry_core::provider::Provider;
use skerry_core::{Code, Error, Result};
use specta::Type;

const LARGEST_CONFIG: u64 = 1 << 20;

pub type Settings = BTreeMap<String, String>;

/// A provider to which connections can be added.
pub struct ProviderFactory {
    pub name: &'static str,
    pub title: &'static str,
    /// How a user has it picked up without adding anything.
    pub usual_setup: &'static str,
    /// Of the environment variables that it reads.
    pub variable_prefix: &'static str,
    /// At most one of them is a secret.
    pub settings: &'static [AccountSetting],
    /// The accounts that the user's environment and tools name already.
    pub detect: fn() -> Vec<Detected>,
    /// Asks nothing of the network or the keyring yet.
    pub connect: fn(Account) -> Result<Arc<dyn Provider>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AccountSetting {
    pub key: &'static str,
    pub label: &'static str,
    /// What leaving it out means. Absent if it is required.
    pub default: Option<&'static str>,
    pub is_secret: bool,
}

/// Not `Debug`, since its settings include the secret.
pub struct Detected {
    pub name: String,
    /// Such as `the environment`.
    pub origin: String,
    /// Whether another process, with another environment, would find something else.
    pub needs_environment: bool,
    pub settings: Result<Settings>,
}

pub struct Account {
    pub connection: String,
    /// The id that labels this home's resources.
    pub home: String,
    pub settings: Settings,
    pub secret: Option<Secret>,
}

impl Account {
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.get(key).map(String::as_str)
    }

    /// The remedy for credentials that do not work.
    pub fn how_to_mend(&self) -> String {
        format!(
            "Check the credentials of the connection {}; `skerry connection list` says where they are.",
            self.connection
        )
    }
}

/// Fetched when it is first needed, because a keyring may ask the user to unlock it.
pub struct Secret {
    fetch: Arc<dyn Fn() -> Result<String> + Send + Sync>,
    fetched: tokio::sync::OnceCell<String>,
}

impl Secret {
    pub fn new(fetch: impl Fn() -> Result<String> + Send + Sync + 'static) -> Self {
        Self { fetch: Arc::new(fetch), fetched: tokio::sync::OnceCell::new() }
    }

    pub async fn reveal(&self) -> Result<&str> {
        let fetching = || async {
            let (fetch, (sender, receiver)) = (self.fetch.clone(), tokio::sync::oneshot::channel());
            // Not one of the runtime's threads, which would keep the process alive while a keyring asks.
            std::thread::spawn(move || sender.send(fetch()).ok());
            receiver.await.unwrap_or_else(|_| Err(Error::new(Code::Storage, "The keyring broke down.")))
        };
        self.fetched.get_or_try_init(fetching).await.map(String::as_str)
    }
}

/// Those of the variables that are set, each under its key.
pub fn from_environment(variables: &[(&str, &str)]) -> Settings {
    let read =
        |(key, name): &(&str, &str)| Some(((*key).into(), std::env::var(name).ok()?.trim().to_owned()));
    variables.iter().filter_map(read).filter(|(_, value)| !value.is_empty()).collect()
}

/// The text of another tool's config file, in whichever encoding.
pub fn read_config(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    let reading =
        skerry_files::open(path).and_then(|file| file.take(LARGEST_CONFIG + 1).read_to_end(&mut bytes));
    if reading.map_err(|error| Error::file("read", path, error))? as u64 > LARGEST_CONFIG {
        return Err(unreadable_config(path, "It is larger than 1 MiB."));
    }
    skerry_core::encoding::decode(&bytes).map_err(|fault| unreadable_config(path, &fault.message))
}

pub fn unreadable_config(path: &Path, cause: &str) -> Error {
    Error::new(Code::Invalid, format!("{} cannot be read. {cause}", path.display()))
        .remedy("Mend the file, or add a connection with `skerry connection add`.")
}

#[doc(hidden)]
pub use self::ProviderFactory as Kind;
