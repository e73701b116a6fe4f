//! What helm and kustomize get to see: all that the user has, or on a hub nothing but the spec's own files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skerry_core::error::ValueError;
use skerry_core::spec::addon::ConfigMapPath;
use skerry_core::{Error, Result};
use tempfile::TempDir;
use tokio::process::Command;

use crate::program;

/// The variables that a program in a sandbox inherits, in upper or lower case. They say how to reach the network.
const INHERITED: [&str; 6] =
    ["PATH", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// A chart can make Helm say anything, and a hub keeps the message in a resource of limited size.
const MAX_MESSAGE_BYTES: usize = 2000;

const CONFIG_MAPS: &str = "configmaps";
const HOME: &str = "home";
const TEMPORARY: &str = "tmp";
/// The working folder stays empty, so that no name of a chart can be taken for a path.
const WORKING: &str = "empty";

/// A temporary folder with the files of a spec that someone else has written, and a home for the programs that read
/// them. Those programs get none of this process's logins, caches or variables. The folder goes when this is dropped.
pub struct Sandbox {
    /// The path without links, which is how kustomize prints it.
    root: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    /// Makes an empty sandbox in the folder `parent`.
    pub fn new(parent: &Path) -> Result<Self> {
        let create = || {
            std::fs::create_dir_all(parent)?;
            let folder = TempDir::with_prefix_in("sources-", parent)?;
            let root = folder.path().canonicalize()?;
            for name in [CONFIG_MAPS, HOME, TEMPORARY, WORKING] {
                std::fs::create_dir(root.join(name))?;
            }
            Ok(Self { root, _folder: folder })
        };
        create().map_err(|error: std::io::Error| Error::file("create a folder in", parent, error))
    }

    /// Returns the folder for the files of the ConfigMap with this name.
    pub fn folder_of(&self, config_map: &str) -> PathBuf {
        self.root.join(CONFIG_MAPS).join(config_map)
    }

    /// Rewords an error as if its paths were those of the spec, so that it is the same in each sandbox.
    pub fn reword(&self, error: ValueError) -> ValueError {
        let any_config_map = ConfigMapPath { name: String::new(), path: String::new() };
        let mut message = error
            .message
            .replace(&*self.folder_of("").to_string_lossy(), &any_config_map.to_string())
            .replace(&*self.root.to_string_lossy(), "…");
        if message.len() > MAX_MESSAGE_BYTES {
            message.replace_range(message.floor_char_boundary(MAX_MESSAGE_BYTES).., "…");
        }
        ValueError { message, ..error }
    }

    fn confine(&self, command: &mut Command) {
        let inherited = std::env::vars_os()
            .filter(|(name, _)| INHERITED.iter().any(|kept| name.eq_ignore_ascii_case(kept)));
        // Without the variables that Kubernetes sets in a pod, no client falls back to the pod's service account.
        command.env_clear().envs(inherited);
        command.env("HOME", self.root.join(HOME)).env("TMPDIR", self.root.join(TEMPORARY));
        // kustomize clones with git, whose other transports read local repositories or run programs.
        command.envs([
            ("GIT_ALLOW_PROTOCOL", "http:https"),
            ("GIT_CONFIG_NOSYSTEM", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        command.current_dir(self.root.join(WORKING));
    }
}

/// Where the programs for one plan run. By default that is the user's own environment.
#[derive(Clone, Default)]
pub struct Environment {
    pub sandbox: Option<Arc<Sandbox>>,
}

impl Environment {
    /// Returns the command for a program on the `PATH`, or an error that says how to install it.
    pub fn command(&self, program: &str) -> Result<Command, ValueError> {
        let mut command = program::command(program)?;
        if let Some(sandbox) = &self.sandbox {
            sandbox.confine(&mut command);
        }
        Ok(command)
    }

    /// Takes the sandbox's paths out of an error.
    pub fn reword(&self, error: ValueError) -> ValueError {
        match &self.sandbox {
            Some(sandbox) => sandbox.reword(error),
            None => error,
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    async fn run(environment: &Environment, program: &str, args: &[&str]) -> Result<String, ValueError> {
        program::run(environment.command(program)?.args(args), program::RENDER_TIMEOUT, "run", "").await
    }

    fn sandboxed(parent: &TempDir) -> Environment {
        Environment { sandbox: Some(Arc::new(Sandbox::new(parent.path()).expect("it is made"))) }
    }

    #[tokio::test]
    async fn a_program_in_a_sandbox_has_none_of_our_variables_and_logins() {
        let parent = tempfile::tempdir().unwrap();
        let environment = sandboxed(&parent);
        assert!(run(&Environment::default(), "env", &[]).await.unwrap().contains("CARGO_PKG_NAME="));
        for line in run(&environment, "env", &[]).await.unwrap().lines() {
            let name = line.split('=').next().unwrap().to_uppercase();
            let is_set_here = ["HOME", "TMPDIR"].contains(&name.as_str()) || name.starts_with("GIT_");
            assert!(is_set_here || INHERITED.contains(&name.as_str()), "{name}");
        }
        let settings = run(&environment, "helm", &["env"]).await.unwrap();
        let home = environment.sandbox.as_ref().unwrap().root.join(HOME).display().to_string();
        for name in
            ["HELM_REGISTRY_CONFIG", "HELM_REPOSITORY_CONFIG", "HELM_REPOSITORY_CACHE", "HELM_PLUGINS"]
        {
            assert!(settings.contains(&format!("{name}=\"{home}/")), "{settings}");
        }
    }

    #[tokio::test]
    async fn git_in_a_sandbox_reads_no_local_repository() {
        let parent = tempfile::tempdir().unwrap();
        let path = parent.path().join("repository").display().to_string();
        run(&Environment::default(), "git", &["init", &path]).await.unwrap();
        for address in [format!("file://{path}"), path] {
            assert!(run(&Environment::default(), "git", &["ls-remote", &address]).await.is_ok());
            let error = run(&sandboxed(&parent), "git", &["ls-remote", &address]).await.unwrap_err();
            assert!(error.message.contains("transport 'file' not allowed"), "{error}");
        }
    }
}
