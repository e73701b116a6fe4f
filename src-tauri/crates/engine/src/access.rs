//! Hands out kubeconfigs.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use skerry_core::names::check_cluster_name;
use skerry_core::{Code, Error, Result};

use crate::store::Phase;
use crate::{Engine, home};

impl Engine {
    /// The path of the cluster's own kubeconfig, which is written again if it has gone.
    pub async fn kubeconfig_path(&self, name: &str) -> Result<PathBuf> {
        check_cluster_name(name).map_err(|_| self.no_such_cluster(name))?;
        let path = self.home.kubeconfig(name);
        match self.store.record(name)? {
            Some(record) if record.phase != Phase::Made => {
                Err(Error::new(Code::Busy, format!("{name} has no kubeconfig, because it is not ready."))
                    .remedy("`skerry list` shows how it is."))
            }
            _ if path.exists() => Ok(path),
            Some(record) => {
                let text = self.provider(&record.cluster.spec)?.kubeconfig(&self.target_of(&record)).await?;
                home::write_private(&path, &text).map(|()| path)
            }
            None => Err(self.no_such_cluster(name)),
        }
    }

    pub async fn kubeconfig(&self, name: &str) -> Result<String> {
        let path = self.kubeconfig_path(name).await?;
        std::fs::read_to_string(&path).map_err(|error| Error::file("read", &path, error))
    }

    /// Writes a copy that only its owner can read. A kubeconfig of the user's is never replaced.
    pub async fn save_kubeconfig(&self, name: &str, destination: &Path, may_replace: bool) -> Result<()> {
        let is_destination = |path: &PathBuf| same_file::is_same_file(path, destination).unwrap_or(false);
        if user_kubeconfigs().iter().chain(&default_kubeconfig()).any(is_destination) {
            return Err(Error::new(
                Code::Invalid,
                format!("{} is your own kubeconfig.", destination.display()),
            )
            .remedy("Save the copy under another name."));
        }
        if !may_replace && destination.exists() {
            return Err(Error::new(Code::Invalid, format!("{} exists already.", destination.display()))
                .remedy("Remove it, or save the copy under another name."));
        }
        home::write_private(destination, &self.kubeconfig(name).await?)
    }
}

fn default_kubeconfig() -> Option<PathBuf> {
    dirs::home_dir().map(|home| home.join(".kube").join("config"))
}

fn user_kubeconfigs() -> Vec<PathBuf> {
    match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => std::env::split_paths(&list).collect(),
        None => default_kubeconfig().into_iter().collect(),
    }
}

/// The context that kubectl uses now: the first that a file in the user's list names.
pub fn current_context() -> Option<String> {
    #[derive(Deserialize)]
    struct Head {
        #[serde(rename = "current-context")]
        current_context: String,
    }
    user_kubeconfigs().iter().find_map(|path| {
        let text = skerry_core::encoding::decode(&std::fs::read(path).ok()?).ok()?;
        Some(serde_saphyr::from_str::<Head>(&text).ok()?.current_context)
            .filter(|context| !context.is_empty())
    })
}

/// The shell line that points kubectl at the file: for PowerShell on Windows, else for POSIX shells.
pub fn kubeconfig_command(path: &str) -> String {
    if cfg!(windows) {
        format!("$env:KUBECONFIG = '{}'", path.replace('\'', "''"))
    } else if path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c)) {
        format!("export KUBECONFIG={path}")
    } else {
        format!("export KUBECONFIG='{}'", path.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[cfg(unix)]
    fn a_path_stays_text_in_the_shell() {
        let path = "/it's a $(dir)/`x` \\ \"y\"";
        let script = format!("{}; printf %s \"$KUBECONFIG\"", super::kubeconfig_command(path));
        assert_eq!(
            std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout,
            path.as_bytes()
        );
    }
}
