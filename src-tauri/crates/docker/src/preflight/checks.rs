//! What only this computer and its engine can tell about a spec's Docker options.

use sha2::{Digest, Sha256};
use skerry_core::error::ValueError;
use skerry_core::provider::PreflightResult;
use skerry_core::spec::Spec;
use skerry_core::spec::docker::subnet::overlap;
use skerry_core::text::{listed, printable};
use skerry_core::{Problem, Result};
use skerry_node::files::containerd;
use skerry_node::kubeadm;
use skerry_node::pki::trust;

use crate::client::daemon::Daemon;
use crate::client::errors::DockerResult;
use crate::containers::inventory::Owner;
use crate::containers::scratch;
use crate::images::local::Lookup;
use crate::images::{choice, load, local};
use crate::network::bridge;
use crate::ports::host_ports;
use crate::preflight::mounts;

/// The kubelet knows the gates of every component, and checks them before it looks for its configuration.
const TRY_GATES: &str = r#"for gate; do
  kubelet --feature-gates "$gate" --config /absent 2>&1 | grep -oE '(unrecognized|cannot set) feature gate[^"]*' | head -n 1
done"#;

/// Adds to what is known of the spec's image.
pub async fn add(
    daemon: &Daemon,
    owner: &Owner,
    spec: &Spec,
    is_new: bool,
    vetting: &mut PreflightResult,
) -> Result<()> {
    let options = &spec.docker;
    let review = kubeadm::review(spec);
    vetting.problems.extend(review.problems);
    vetting.problems.extend(host_ports::vet(daemon, owner, spec).await?);
    vetting.problems.extend(unfit_network(daemon, spec).await?);
    if let Some(Err(fault)) = options.registry_image.as_deref().map(local::check_reference) {
        vetting.problems.push(
            ValueError::new(fault.message, "Write it like registry:3.").at("spec.docker.registryImage"),
        );
    }

    let mut basis = Sha256::new();
    for (index, path) in options.certificates.iter().enumerate() {
        match trust::read(path) {
            Ok(certificates) => basis.update(certificates.concat()),
            Err(fault) => vetting.problems.push(fault.at(format!("spec.docker.certificates[{index}]"))),
        }
    }
    for (index, reference) in options.images.iter().enumerate() {
        match load::identify(daemon, reference).await {
            Ok(Some(id)) => basis.update(id),
            Ok(None) => vetting
                .warnings
                .push(format!("Docker has no image {reference}, so it is downloaded if a node lacks it.")),
            Err(error) => {
                let field = format!("spec.docker.images[{index}]");
                vetting.problems.push(Problem::new(field, error.message, error.remedy.unwrap_or_default()));
            }
        }
    }
    vetting.basis = hex::encode(basis.finalize());

    let tried_mounts =
        if vetting.problems.is_empty() { mounts::doubtful(&daemon.info, spec) } else { Vec::new() };
    let tries_gates = !options.feature_gates.is_empty();
    let image = match tries_gates || !tried_mounts.is_empty() || !options.containerd_patches.is_empty() {
        true => local_image(daemon, spec, vetting).await?,
        false => None,
    };
    let original = match image.as_ref().filter(|_| !options.containerd_patches.is_empty()) {
        Some(id) => scratch::read_file(daemon, id, containerd::CONFIG_PATH).await?,
        None => None,
    };
    vetting.problems.extend(containerd::config(original.as_deref(), options).err());
    if let Some(id) = &image {
        vetting.problems.extend(mounts::try_out(daemon, id, tried_mounts).await);
    }
    if let Some(id) = image.filter(|_| tries_gates) {
        let gates: String =
            options.feature_gates.iter().map(|(gate, is_on)| format!(" {gate}={is_on}")).collect();
        // A gate's name is letters and digits by now.
        let refusals = scratch::ask_image(daemon, &id, &format!("set --{gates}; {TRY_GATES}")).await?;
        vetting.problems.extend((!refusals.trim().is_empty()).then(|| {
            let message = format!(
                "This release of Kubernetes would not start: {}.",
                listed(refusals.lines().map(printable))
            );
            Problem::new(
                "spec.docker.featureGates",
                message,
                "Remove those gates, or choose a release that has them.",
            )
        }));
    }
    vetting.warnings.extend(review.warnings);
    if is_new {
        vetting.warnings.extend(cautions(spec));
    }
    Ok(())
}

/// The id of the node image, unless that has yet to be downloaded.
async fn local_image(daemon: &Daemon, spec: &Spec, vetting: &PreflightResult) -> Result<Option<String>> {
    let named =
        choice::named(&daemon.config, spec).filter(|reference| local::check_reference(reference).is_ok());
    let reference = match named {
        Some(reference) => Some(reference),
        None => local::list(daemon)
            .await?
            .into_iter()
            .find(|(_, it)| Some(*it) == vetting.release)
            .map(|(name, _)| name),
    };
    Ok(match reference {
        Some(reference) if let Lookup::Found(image) = local::look_up(daemon, &reference).await? => {
            Some(image.id)
        }
        _ => None,
    })
}

fn cautions(spec: &Spec) -> impl Iterator<Item = String> {
    let shared = spec.docker.network.as_ref().map(|name| {
        format!("Nodes have no fixed addresses on the network {name}. If a restart of Docker moves them, `skerry start` repairs the cluster.")
    });
    let open = spec.docker.api_address.filter(|address| !address.is_loopback());
    shared.into_iter().chain(
        open.map(|address| {
            format!("The API server listens on {address}, where other computers can reach it.")
        }),
    )
}

async fn unfit_network(daemon: &Daemon, spec: &Spec) -> Result<Option<Problem>> {
    let Some(name) = &spec.docker.network else { return Ok(None) };
    let found = daemon.docker.inspect_network(name, None).await.if_present().to("inspect the network")?;
    let Some(found) = found else { return Ok(None) };
    let networking = kubeadm::networking(spec);
    let message = match bridge::subnet_of(&found) {
        // Only a network that someone made resolves the names of containers.
        _ if name == "bridge"
            || found.driver.as_deref() != Some("bridge")
            || found.internal == Some(true) =>
        {
            format!("Nodes cannot work on the network {name}.")
        }
        None => format!("The network {name} has no IPv4 range."),
        Some(subnet)
            if [networking.pods.0, networking.services.0].iter().any(|range| overlap(*range, subnet)) =>
        {
            format!("The range {subnet} of the network {name} overlaps that of the pods or the Services.")
        }
        Some(_) => return Ok(None),
    };
    Ok(Some(Problem::new(
        "spec.docker.network",
        message,
        "Name another bridge network, or one that is yet to be made.",
    )))
}
