//! Instructions for tools whose own files Skerry leaves alone.

use serde::Serialize;
use serde_json::json;
use skerry_core::Result;
use skerry_kubeconfig::shell::Shell;
use specta::Type;

use crate::access::AccessService;
use crate::host::tools::Tool;

/// The folder in a container at which its kubeconfig is mounted.
const MOUNT: &str = "/skerry";

/// Instructions for pointing a tool at a cluster by hand.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Guide {
    /// What to do, in order.
    pub steps: Vec<Snippet>,
}

/// One step of a guide.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Snippet {
    /// The instruction, as a sentence.
    pub text: String,
    /// The path or command to paste for it.
    pub code: Option<String>,
}

pub fn step(text: &str, code: impl Into<Option<String>>) -> Snippet {
    Snippet { text: text.into(), code: code.into() }
}

impl AccessService {
    /// Returns the instructions for pointing a tool at the cluster by hand.
    pub async fn guide(&self, name: &str, tool: Tool) -> Result<Guide> {
        let path = self.kubeconfig_path(name).await?.display().to_string();
        let record = self.find_exportable(name).await?;
        let merged = |what: &str| step(&format!("Or add {name} to your kubeconfig, which {what}."), None);
        let steps = match tool {
            Tool::Jetbrains => vec![
                step(
                    "In the Services window, add a Kubernetes cluster from a custom kubeconfig, and choose this file:",
                    path,
                ),
                merged("the IDE offers as its default source"),
            ],
            Tool::Lens => vec![
                step("In Preferences, under Kubernetes, add this file to the kubeconfig syncs:", path),
                merged("Lens shows by itself if it is in ~/.kube"),
            ],
            // A copy would stop working when the credentials are next renewed.
            Tool::Headlamp if self.validity(name)?.is_some() => vec![
                step(
                    &format!(
                        "Add {name} to your kubeconfig, which Headlamp follows and Skerry keeps renewed."
                    ),
                    format!("skerry kubeconfig {name} --merge"),
                ),
                step(
                    "Do not load the file with Add cluster: Headlamp would keep a copy, whose credentials expire.",
                    None,
                ),
            ],
            Tool::Headlamp => vec![
                step(
                    "Choose Add cluster, load a kubeconfig, and pick this file. Headlamp keeps a copy, which is yours to remove.",
                    path,
                ),
                merged("Headlamp follows"),
            ],
            Tool::Container => {
                let file = self.container_kubeconfig(name);
                let folder = file.parent().unwrap_or(&file).display().to_string();
                let network = self
                    .internal_endpoint(&record)?
                    .map(|internal_endpoint| format!("--network={}", internal_endpoint.network));
                let shell = Shell::of_user();
                let flags = network
                    .iter()
                    .cloned()
                    .chain([format!("-v {}", shell.quote(&format!("{folder}:{MOUNT}:ro")))]);
                let flags = flags.collect::<Vec<_>>().join(" ");
                let dev_container = format!(
                    "\"runArgs\": {},\n\"mounts\": [{}],\n\"remoteEnv\": {}",
                    json!(Vec::from_iter(network)),
                    json!({"type": "bind", "source": folder, "target": MOUNT}),
                    json!({"KUBECONFIG": format!("{MOUNT}/config")}),
                );
                vec![
                    step(
                        "Start a container like this, as root or under your own user id:",
                        format!("docker run {flags} -e KUBECONFIG={MOUNT}/config IMAGE"),
                    ),
                    step("Or put this in devcontainer.json:", dev_container),
                ]
            }
            _ => Vec::new(),
        };
        Ok(Guide { steps })
    }
}
