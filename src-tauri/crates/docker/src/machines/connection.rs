//! Runs commands in a node's container, once that has given its boot signal.

use std::net::Ipv4Addr;

use async_trait::async_trait;
use bollard::Docker;
use bollard::container::LogOutput;
use bollard::exec::StartExecResults;
use bollard::models::ExecConfig;
use futures::{StreamExt, TryStreamExt};
use skerry_core::{Code, Error, Result};
use skerry_node::runtime::{Exec, ExecOutput, MachineConnection};
use tokio::io::AsyncWriteExt;

use crate::client::errors::DockerResult;
use crate::containers::console;

/// One run of a node's container. It can only be had from [`Self::after_boot`].
pub struct ContainerConnection {
    docker: Docker,
    node: String,
    /// When the run began, by the engine's clock, which is also the node's.
    booted: jiff::Timestamp,
    address: Ipv4Addr,
}

impl ContainerConnection {
    /// Waits for the boot signal of the container's current run.
    pub async fn after_boot(docker: &Docker, node: &str) -> Result<Self> {
        let details = docker.inspect_container(node, None).await.to(&format!("inspect {node}"))?;
        let booted = details.state.and_then(|state| state.started_at?.parse().ok()).unwrap_or_default();
        let network = details.host_config.and_then(|config| config.network_mode).unwrap_or_default();
        let endpoint = details.network_settings.and_then(|settings| settings.networks?.remove(&network));
        let address = endpoint.and_then(|it| it.ip_address?.parse().ok()).unwrap_or(Ipv4Addr::UNSPECIFIED);
        console::await_line(docker, node, booted, is_boot_signal).await?;
        Ok(Self { docker: docker.clone(), node: node.into(), booted, address })
    }
}

#[async_trait]
impl MachineConnection for ContainerConnection {
    fn booted_at(&self) -> jiff::Timestamp {
        self.booted
    }

    fn address(&self) -> Ipv4Addr {
        self.address
    }

    async fn exec(&self, exec: Exec) -> Result<ExecOutput> {
        let Exec { command, stdin: chunks } = exec;
        let request = format!("run a command in {}", self.node);
        let config = ExecConfig {
            cmd: Some(command),
            attach_stdin: Some(chunks.is_some()),
            attach_stdout: Some(true),
            attach_stderr: Some(true),
            privileged: Some(true),
            ..ExecConfig::default()
        };
        let id = self.docker.create_exec(&self.node, config).await.to(&request)?.id;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        if let StartExecResults::Attached { mut output, mut input } =
            self.docker.start_exec(&id, None).await.to(&request)?
        {
            let feeding = async {
                if let Some(mut chunks) = chunks {
                    while let Some(chunk) = chunks.next().await
                        && input.write_all(&chunk).await.is_ok()
                    {}
                    input.shutdown().await.ok();
                }
                std::future::pending().await
            };
            let reading = async {
                while let Some(chunk) = output.try_next().await.to(&request)? {
                    match chunk {
                        LogOutput::StdErr { message } => stderr.extend(message),
                        other => stdout.extend(other.into_bytes()),
                    }
                }
                Ok::<_, Error>(())
            };
            tokio::select! {
                outcome = reading => outcome?,
                () = feeding => {}
            }
        }
        let exit_code = self.docker.inspect_exec(&id).await.to(&request)?.exit_code;
        Ok(ExecOutput { succeeded: exit_code == Some(0), stdout, stderr })
    }

    async fn stopped(&self) -> Error {
        // The engine holds its answer back for as long as the container runs.
        let docker = self.docker.clone().with_timeout(std::time::Duration::from_secs(86_400));
        docker.wait_container(&self.node, None).next().await;
        Error::new(Code::Provider, format!("The node {} has stopped, or Docker has.", self.node))
            .remedy("Run `skerry doctor`, then try again.")
    }
}

fn is_boot_signal(line: &str) -> bool {
    line.contains("detected cgroup v1")
        || line.split_once("Reached target").is_some_and(|(_, rest)| rest.contains("Multi-User System"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_finished_boot_counts_under_cgroup_v2() {
        assert!(is_boot_signal(
            "[\x1b[0;32m  OK  \x1b[0m] Reached target \x1b[0;1;39mmulti-user.target\x1b[0m - Multi-User System.\r"
        ));
        assert!(is_boot_signal("INFO: detected cgroup v1"));
        assert!(!is_boot_signal("INFO: detected cgroup v2"));
        assert!(!is_boot_signal("[  OK  ] Reached target basic.target - Basic System."));
    }
}
