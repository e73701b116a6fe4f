//! Removes containers, in whatever state they are.

use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error as DockerError;
use bollard::query_parameters::RemoveContainerOptions;
use skerry_core::Result;

use crate::client::errors::{DockerResult, Failure, with_work_timeout};

/// The words for a removal in error messages.
pub const JOB: &str = "remove a container";

/// Kills and removes a container, unless it is gone. Its named volumes stay.
pub async fn force_remove(docker: &Docker, name: &str) -> Result<()> {
    try_remove(docker, name).await?.for_job(JOB)
}

/// Does what [`force_remove`] does, but returns Docker's refusal as it is. The outer error is for a Docker that hangs.
pub async fn try_remove(docker: &Docker, name: &str) -> Result<Result<(), DockerError>> {
    tracing::debug!(container = name, "removing a container");
    let options = RemoveContainerOptions { force: true, v: true, ..RemoveContainerOptions::default() };
    let removing = async {
        loop {
            match docker.remove_container(name, Some(options.clone())).await.if_present() {
                // Another removal is under way, perhaps that of a process which was killed.
                Err(error) if Failure::RemovalInProgress.is(&error) => {
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
                Err(error) => return Ok(Err(error)),
                Ok(_) => return Ok(Ok(())),
            }
        }
    };
    with_work_timeout(JOB, removing).await
}
