//! Sets `KUBECONFIG` in the words of each shell, so that a path stays text.

use std::path::Path;

use serde::{Deserialize, Serialize};
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::search_path::SEPARATOR;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
    Powershell,
}

impl Shell {
    /// By the name or path of its program.
    pub fn named(program: &str) -> Option<Self> {
        match Path::new(program).file_stem()?.to_str()?.to_lowercase().as_str() {
            "bash" => Some(Self::Bash),
            "zsh" => Some(Self::Zsh),
            "fish" => Some(Self::Fish),
            "powershell" | "pwsh" => Some(Self::Powershell),
            _ => None,
        }
    }

    /// Any other shell is taken to read what bash does.
    pub fn of_user() -> Self {
        let usual = if cfg!(windows) { Self::Powershell } else { Self::Bash };
        std::env::var("SHELL").ok().and_then(|program| Self::named(&program)).unwrap_or(usual)
    }

    pub fn quote(self, text: &str) -> String {
        let is_tame =
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c));
        let escaped = match self {
            // It takes typographic quotes for plain ones.
            Self::Powershell => {
                text.chars().flat_map(|c| vec![c; 1 + usize::from("'‘’‚‛".contains(c))]).collect()
            }
            _ if is_tame => return text.into(),
            Self::Fish => text.replace('\\', r"\\").replace('\'', r"\'"),
            Self::Bash | Self::Zsh => text.replace('\'', r"'\''"),
        };
        format!("'{escaped}'")
    }

    pub fn export(self, kubeconfig: &Path) -> Result<String> {
        let path = self.quote(variable_value(kubeconfig)?);
        Ok(match self {
            Self::Bash | Self::Zsh => format!("export KUBECONFIG={path}"),
            Self::Fish => format!("set -gx KUBECONFIG {path}"),
            Self::Powershell => format!("$env:KUBECONFIG = {path}"),
        })
    }

    /// What to type so that the shell runs the output of `command`.
    pub fn evaluation(self, command: &str) -> String {
        match self {
            Self::Bash | Self::Zsh => format!("eval \"$({command})\""),
            Self::Fish => format!("{command} | source"),
            Self::Powershell => format!("{command} | Invoke-Expression"),
        }
    }
}

/// The path as `KUBECONFIG` can hold it.
pub fn variable_value(path: &Path) -> Result<&str> {
    let text = path.to_str().filter(|text| !text.contains(|c: char| c == SEPARATOR || c.is_control()));
    text.ok_or_else(|| {
        let message = format!(
            "KUBECONFIG cannot name {}: it has a “{SEPARATOR}”, a control character or one that is not Unicode.",
            quoted(&path.to_string_lossy()),
        );
        Error::new(Code::Invalid, message).remedy("Merge the cluster instead, or give SKERRY_HOME a plainer path.")
    })
}
