//! How the values of a generated Secret are made.

use std::{fmt, str::FromStr};

use crate::error::ValueError;
use crate::text::{quoted, serde_as_text};

/// What is generated for one key of a Secret.
#[derive(Clone, Debug, PartialEq)]
pub enum Generator {
    /// It is a random password.
    Password,
    /// It is an RSA key pair.
    Rsa,
    /// It is an SSH key pair.
    Ssh,
    /// It is a self-signed certificate for these hosts, or else for the names of a Service that is called like the
    /// Secret.
    Tls(Vec<String>),
}

impl Generator {
    /// Returns the ending that is added to the key for each value that the generator makes.
    pub fn endings(&self) -> &'static [&'static str] {
        match self {
            Self::Password => &[""],
            Self::Rsa | Self::Ssh => &["", ".pub"],
            Self::Tls(_) => &[".crt", ".key"],
        }
    }
}

impl FromStr for Generator {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let text = text.to_lowercase();
        let mut words = text.split([' ', ',']).filter(|word| !word.is_empty());
        let kind = words.next();
        let hosts: Vec<_> = words.map(String::from).collect();
        let are_hosts =
            hosts.iter().all(|host| host.chars().all(|c| c.is_ascii_alphanumeric() || ".-*:".contains(c)));
        match kind {
            Some("password") if hosts.is_empty() => Ok(Self::Password),
            Some("rsa") if hosts.is_empty() => Ok(Self::Rsa),
            Some("ssh") if hosts.is_empty() => Ok(Self::Ssh),
            Some("tls") if are_hosts => Ok(Self::Tls(hosts)),
            // It is not quoted, since someone may have written the password itself.
            _ => Err(ValueError::new(
                "Skerry cannot generate that.",
                "Write password, rsa, ssh, or tls followed by any host names.",
            )),
        }
    }
}

impl fmt::Display for Generator {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&match self {
            Self::Password => "password".into(),
            Self::Rsa => "rsa".into(),
            Self::Ssh => "ssh".into(),
            Self::Tls(hosts) => format!("tls {}", hosts.join(" ")).trim_end().to_owned(),
        })
    }
}

serde_as_text!(Generator);

/// A text with `${KEY}` for a generated value of the same add-on, and `${ADDON/KEY}` for another's.
#[derive(Clone, Debug, PartialEq)]
pub struct SecretTemplate(String);

impl SecretTemplate {
    /// Replaces each reference by what `value` returns for it. That is given the add-on, if one is named, and the
    /// key.
    pub fn fill(&self, mut value: impl FnMut(Option<&str>, &str) -> String) -> String {
        let mut parts = self.0.split("${");
        let mut text = parts.next().unwrap_or_default().to_owned();
        for (reference, rest) in parts.filter_map(|part| part.split_once('}')) {
            let (addon, key) =
                reference.split_once('/').map_or((None, reference), |(addon, key)| (Some(addon), key));
            text += &value(addon, key);
            text += rest;
        }
        text
    }
}

impl FromStr for SecretTemplate {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        match text.split("${").skip(1).find(|part| !part.contains('}')) {
            Some(open) => Err(ValueError::new(
                format!("The brace before {} is not closed.", quoted(open)),
                "Write it like ${admin}.",
            )),
            None => Ok(Self(text.into())),
        }
    }
}

impl fmt::Display for SecretTemplate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

serde_as_text!(SecretTemplate);
