//! Sets `KUBECONFIG` in the words of each shell, so that a path stays text.

use std::path::Path;

use serde::{Deserialize, Serialize};
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::kubectl::search_path::SEPARATOR;

/// A command-line shell whose syntax Skerry can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    /// The syntax is that of bash, which most other POSIX shells read too.
    Bash,
    /// The syntax is that of zsh.
    Zsh,
    /// The syntax is that of fish.
    Fish,
    /// The syntax is that of PowerShell, on any system.
    Powershell,
}

impl Shell {
    /// Recognises a shell by the name or the path of its program.
    pub fn named(program: &str) -> Option<Self> {
        match Path::new(program).file_stem()?.to_str()?.to_lowercase().as_str() {
            "bash" => Some(Self::Bash),
            "zsh" => Some(Self::Zsh),
            "fish" => Some(Self::Fish),
            "powershell" | "pwsh" => Some(Self::Powershell),
            _ => None,
        }
    }

    /// Returns the shell that `SHELL` names. Any other is taken for bash, or on Windows for PowerShell.
    pub fn of_user() -> Self {
        let usual = if cfg!(windows) { Self::Powershell } else { Self::Bash };
        std::env::var("SHELL").ok().and_then(|program| Self::named(&program)).unwrap_or(usual)
    }

    /// Returns the text as one word that the shell does not expand.
    pub fn quote(self, text: &str) -> String {
        let needs_no_quotes =
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c));
        let escaped = match self {
            // PowerShell takes typographic quotes for plain ones.
            Self::Powershell => {
                text.chars().flat_map(|c| vec![c; 1 + usize::from("'‘’‚‛".contains(c))]).collect()
            }
            _ if needs_no_quotes => return text.into(),
            Self::Fish => text.replace('\\', r"\\").replace('\'', r"\'"),
            Self::Bash | Self::Zsh => text.replace('\'', r"'\''"),
        };
        format!("'{escaped}'")
    }

    /// Returns the command that sets `KUBECONFIG` to that file.
    pub fn export(self, kubeconfig: &Path) -> Result<String> {
        let path = self.quote(variable_value(kubeconfig)?);
        Ok(match self {
            Self::Bash | Self::Zsh => format!("export KUBECONFIG={path}"),
            Self::Fish => format!("set -gx KUBECONFIG {path}"),
            Self::Powershell => format!("$env:KUBECONFIG = {path}"),
        })
    }

    /// Returns what to type so that the shell runs the output of `command`.
    pub fn evaluation(self, command: &str) -> String {
        match self {
            Self::Bash | Self::Zsh => format!("eval \"$({command})\""),
            Self::Fish => format!("{command} | source"),
            Self::Powershell => format!("{command} | Invoke-Expression"),
        }
    }
}

/// Returns the path as a value of `KUBECONFIG`, or fails if that variable cannot hold it.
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
