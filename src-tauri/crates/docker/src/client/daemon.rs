//! A connection to the engine.

use std::sync::Arc;
use std::time::Duration;

use bollard::Docker;
use bollard::errors::Error as DockerError;
use bollard::models::SystemVersion;
use skerry_core::{Code, Error, Result};

use crate::client::api_version::ApiVersion;
use crate::client::endpoint::Endpoint;
use crate::client::info::EngineInfo;
use crate::client::{api_version, endpoint};
use crate::config::Config;

const GREETING_LIMIT: Duration = Duration::from_secs(8);
/// Docker Desktop stops an idle VM, and takes up to ten seconds to start it again.
const WAKING_LIMIT: Duration = Duration::from_secs(20);
/// Private cgroup namespaces, which node images need, came with this version.
const OLDEST_API: ApiVersion = (1, 41);
const START_DOCKER: &str = if cfg!(target_os = "linux") {
    "Start it with `sudo systemctl start docker`, or open Docker Desktop."
} else if cfg!(windows) {
    "Open Docker Desktop."
} else {
    "Open Docker Desktop, or run `colima start`."
};
const GET_PERMISSION: &str = if cfg!(target_os = "linux") {
    "Run `sudo usermod -aG docker $USER`, then log out and in again."
} else {
    "Start Docker from your own account. On Windows, that has to be in the group docker-users."
};

#[derive(Clone)]
pub struct Daemon {
    pub docker: Docker,
    pub info: EngineInfo,
    pub config: Arc<Config>,
}

impl Daemon {
    pub async fn connect(config: &Arc<Config>) -> Result<Self> {
        let candidates = endpoint::candidates(&config.endpoint)?;
        let mut first_failure = None;
        for endpoint in candidates {
            if endpoint.chosen_by.is_none() && endpoint.socket_path().is_some_and(|path| !path.exists()) {
                continue;
            }
            match Self::connect_to(&endpoint, config).await {
                Ok(daemon) => return Ok(daemon),
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
        }
        Err(first_failure.unwrap_or_else(|| nothing_found(config)))
    }

    pub async fn connect_to(endpoint: &Endpoint, config: &Arc<Config>) -> Result<Self> {
        endpoint.require_local()?;
        let greeting = async {
            let unreachable = |error| unreachable(endpoint, &error);
            let docker = Docker::connect_with_host(&endpoint.address).map_err(unreachable)?;
            // For each of them, the engine runs programs to learn their versions. bollard's negotiation would ask
            // a third time.
            let (version, system) = tokio::join!(docker.version(), docker.info());
            let version = version.map_err(unreachable)?;
            require_supported(&version)?;
            let docker = api_version::pin(docker, &version);
            let info = EngineInfo::new(endpoint, version, system.map_err(unreachable)?);
            Ok(Self { docker, info, config: config.clone() })
        };
        let limit = if endpoint.may_be_desktop() { WAKING_LIMIT } else { GREETING_LIMIT };
        tokio::time::timeout(limit, greeting).await.unwrap_or_else(|_| {
            let message = format!("Docker at {endpoint} gave no answer in {} s.", limit.as_secs());
            Err(Error::new(Code::EngineUnavailable, message).remedy("Wait for it to start, or restart it."))
        })
    }
}

fn require_supported(version: &SystemVersion) -> Result<()> {
    let unsupported =
        |message: &str, remedy: &str| Err(Error::new(Code::EngineUnsupported, message).remedy(remedy));
    let api = api_version::parse(version.api_version.as_deref());
    if version.components.iter().flatten().any(|component| component.name.contains("Podman")) {
        unsupported(
            "This engine is Podman, which Skerry does not support.",
            "Install Docker Engine, Docker Desktop or Colima, and point DOCKER_HOST or the Docker context at it.",
        )
    } else if version.os.as_deref() != Some("linux") {
        unsupported("Docker is set to run Windows containers.", "Switch Docker Desktop to Linux containers.")
    } else if api.is_none_or(|api| api < OLDEST_API) {
        unsupported(
            "This Docker engine is too old for Kubernetes nodes.",
            "Upgrade to Docker 20.10 or later.",
        )
    } else {
        Ok(())
    }
}

fn nothing_found(config: &Config) -> Error {
    let program = format!("docker{}", std::env::consts::EXE_SUFFIX);
    if std::env::split_paths(&config.search_path).any(|folder| folder.join(&program).is_file()) {
        Error::new(Code::EngineUnavailable, "Docker is not running.").remedy(START_DOCKER)
    } else {
        Error::new(Code::EngineUnavailable, "Docker is not installed.")
            .remedy("Install Docker Engine, Docker Desktop or Colima: https://docs.docker.com/get-docker/")
    }
}

fn unreachable(endpoint: &Endpoint, error: &DockerError) -> Error {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    let kind =
        causes.filter_map(|cause| cause.downcast_ref::<std::io::Error>()).map(std::io::Error::kind).last();
    let failure = |message| Error::new(Code::EngineUnavailable, message);
    match (kind, error) {
        (Some(std::io::ErrorKind::PermissionDenied), _) => {
            failure(format!("You are not permitted to use Docker at {endpoint}.")).remedy(GET_PERMISSION)
        }
        (Some(_), _) | (_, DockerError::SocketNotFoundError(_)) => {
            failure(format!("Docker is not running at {endpoint}.")).remedy(START_DOCKER)
        }
        _ => failure(format!("What answers at {endpoint} is not a working Docker engine: {error}."))
            .remedy("Check the address. An engine that requires TLS is not supported."),
    }
}
