//! Keeps a connection's secret: in the system's keyring, or in a private file where there is none.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use skerry_core::{Code, Error, Result};

use crate::home::{self, Home};

const SERVICE: &str = "Skerry";
const SWITCH: &str = "SKERRY_KEYRING";
/// Long enough to type a password into its prompt.
const KEYRING_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Vault {
    Keyring,
    File,
}

/// All of these block.
impl Vault {
    pub fn keep(home: &Home, connection: &str, secret: &str) -> Result<Self> {
        let owned = secret.to_owned();
        let is_wanted = std::env::var_os(SWITCH).is_none_or(|value| value != "off");
        if is_wanted && in_keyring(home, connection, move |entry| entry.set_password(&owned)).is_ok() {
            return Ok(Self::Keyring);
        }
        let path = home.connection_file(connection, "secret");
        path.parent().map_or(Ok(()), home::make_private_folder)?;
        home::write_private(&path, secret).map(|()| Self::File)
    }

    pub fn read(self, home: &Home, connection: &str) -> Result<String> {
        let path = home.connection_file(connection, "secret");
        match self {
            Self::Keyring => in_keyring(home, connection, |entry| entry.get_password()),
            Self::File => std::fs::read_to_string(&path).map_err(|error| Error::file("read", &path, error)),
        }
    }

    pub fn erase(self, home: &Home, connection: &str) -> Result<()> {
        let path = home.connection_file(connection, "secret");
        match self {
            Self::Keyring => in_keyring(home, connection, |entry| match entry.delete_credential() {
                Err(keyring::Error::NoEntry) => Ok(()),
                outcome => outcome,
            }),
            Self::File if !path.exists() => Ok(()),
            Self::File => std::fs::remove_file(&path).map_err(|error| Error::file("remove", &path, error)),
        }
    }

    pub fn describe(self, home: &Home, connection: &str) -> String {
        match self {
            Self::Keyring => "the keyring".into(),
            Self::File => home.connection_file(connection, "secret").display().to_string(),
        }
    }
}

fn in_keyring<T: Send + 'static>(
    home: &Home,
    connection: &str,
    work: impl FnOnce(keyring::Entry) -> keyring::Result<T> + Send + 'static,
) -> Result<T> {
    let (user, (sender, receiver)) = (format!("{connection}@{}", home.id), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        sender
            .send(keyring::Entry::new(SERVICE, &user).and_then(work).map_err(|error| error.to_string()))
            .ok()
    });
    receiver.recv_timeout(KEYRING_LIMIT).unwrap_or_else(|_| Err("it does not answer".into())).map_err(
        |cause| {
            Error::new(
                Code::Denied,
                format!("The keyring did not give up the secret of {connection}: {cause}."),
            )
            .remedy("Unlock it, or add the connection again.")
        },
    )
}
