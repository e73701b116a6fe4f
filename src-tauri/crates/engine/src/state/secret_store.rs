//! Keeps a connection's secret in the system's keyring, or in a private file where there is no keyring.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};

use crate::state::home::{ConnectionFile, Home};

const KEYRING_SERVICE: &str = "Skerry";
/// With this variable set to `off`, secrets are kept in files.
const KEYRING_VARIABLE: &str = "SKERRY_KEYRING";
/// How long the keyring may take. It is long enough to type a password into its prompt.
const KEYRING_TIMEOUT: Duration = Duration::from_secs(60);

/// Where a connection's secret is kept. Saving, reading and erasing it all block.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretStore {
    Keyring,
    File,
}

impl SecretStore {
    /// Saves the secret, and returns where it went.
    pub fn save(home: &Home, connection: &str, secret: &str) -> Result<Self> {
        let owned = secret.to_owned();
        let is_wanted = std::env::var_os(KEYRING_VARIABLE).is_none_or(|value| value != "off");
        if is_wanted {
            let saved = in_keyring(home, connection, move |entry| entry.set_password(&owned));
            if saved.or_debug("saving a secret in the keyring").is_some() {
                return Ok(Self::Keyring);
            }
        }
        home.write_connection_file(connection, ConnectionFile::Secret, secret)?;
        Ok(Self::File)
    }

    pub fn read(self, home: &Home, connection: &str) -> Result<String> {
        let path = home.connection_file(connection, ConnectionFile::Secret);
        match self {
            Self::Keyring => in_keyring(home, connection, |entry| entry.get_password()),
            Self::File => std::fs::read_to_string(&path).map_err(|error| Error::file("read", &path, error)),
        }
    }

    pub fn erase(self, home: &Home, connection: &str) -> Result<()> {
        match self {
            Self::Keyring => in_keyring(home, connection, |entry| match entry.delete_credential() {
                Err(keyring::Error::NoEntry) => Ok(()),
                outcome => outcome,
            }),
            Self::File => home.remove_connection_file(connection, ConnectionFile::Secret),
        }
    }

    /// Says where the secret is, for the user.
    pub fn describe(self, home: &Home, connection: &str) -> String {
        match self {
            Self::Keyring => "the keyring".into(),
            Self::File => home.connection_file(connection, ConnectionFile::Secret).display().to_string(),
        }
    }
}

/// Runs `work` on a thread of its own, since a keyring that is locked may never answer.
fn in_keyring<T: Send + 'static>(
    home: &Home,
    connection: &str,
    work: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T> {
    let user = format!("{connection}@{}", home.id);
    let (sender, receiver) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        sender
            .send(
                keyring::Entry::new(KEYRING_SERVICE, &user).and_then(work).map_err(|error| error.to_string()),
            )
            .or_debug("passing on a late answer of the keyring")
    });
    receiver.recv_timeout(KEYRING_TIMEOUT).unwrap_or_else(|_| Err("it does not answer".into())).map_err(
        |cause| {
            Error::new(
                Code::Denied,
                format!("The keyring did not give up the secret of {connection}: {cause}."),
            )
            .remedy("Unlock it, or add the connection again.")
        },
    )
}
