//! What a spec on a hub may name: nothing of the operator's own, and nothing in another namespace.

use skerry_core::Problem;
use skerry_core::error::ValueError;
use skerry_core::spec::addon::{Addon, Chart, ConfigMapPath, Content, Location, LocationKind, is_url};
use skerry_core::spec::values::names::is_dns_label;
use skerry_core::spec::{Spec, addon_field, pool_field};
use skerry_core::text::quoted;

/// A resource holds its spec twice and a plan beside that, and etcd takes none above 1.5 MiB.
const MAX_SPEC_BYTES: usize = 384 << 10;

/// Returns a problem for each field that names what only a spec on the user's own computer can, and one if the spec is too
/// large for a hub.
pub fn problems(spec: &Spec) -> Vec<Problem> {
    let mut problems = Vec::new();
    if serde_json::json!(spec).to_string().len() > MAX_SPEC_BYTES {
        let message = format!("A spec on a hub can hold {} KiB.", MAX_SPEC_BYTES >> 10);
        problems.push(Problem::new(
            "spec",
            message,
            "Move large values and inline manifests into a ConfigMap.",
        ));
    }
    // The name becomes part of a request's path.
    if !spec.connection().split('.').all(is_dns_label) {
        problems.push(Problem::new(
            "spec.connection",
            format!("{} cannot be the name of a Secret.", quoted(spec.connection())),
            "Name a Secret in the cluster's own namespace, or leave it out for nodes that are pods.",
        ));
    }
    for field in mount_fields(spec) {
        let remedy = "Remove it. Give pods their files in an image, a ConfigMap or a volume claim.";
        problems.push(Problem::new(field, "A cluster on a hub can mount no folder.", remedy));
    }
    if !spec.docker.certificates.is_empty() {
        let remedy = "Remove it, and use a node image that trusts those certificates.";
        problems.push(Problem::new(
            "spec.docker.certificates",
            "A cluster on a hub can name no file.",
            remedy,
        ));
    }
    for (index, addon) in spec.addons.iter().enumerate() {
        let errors = addon_errors(addon).into_iter();
        problems.extend(errors.map(|(field, error)| error.at(format!("{}.{field}", addon_field(index)))));
    }
    problems
}

fn mount_fields(spec: &Spec) -> Vec<String> {
    let of_pools = spec.node_pools.iter().enumerate();
    [
        ("spec.docker.mounts".into(), &spec.docker.mounts),
        ("spec.docker.controlPlane.mounts".into(), &spec.docker.control_plane.mounts),
    ]
    .into_iter()
    .chain(of_pools.map(|(index, pool)| (pool_field(index, "docker.mounts"), &pool.docker.mounts)))
    .filter_map(|(field, mounts)| (!mounts.is_empty()).then_some(field))
    .collect()
}

/// Returns each field within the add-on that is refused, with the reason.
fn addon_errors(addon: &Addon) -> Vec<(String, ValueError)> {
    let mut results = Vec::new();
    for location in addon.locations() {
        let result = check_location(&location);
        results.push((location.field, result));
    }
    if let Content::Helm(chart) = &addon.content {
        results.push(("helm.chart".into(), check_chart_name(chart)));
        results
            .extend(chart.repo.iter().map(|repo| ("helm.repo".into(), check_url(repo, &["https", "http"]))));
    }
    results.into_iter().filter_map(|(field, result)| Some((field, result.err()?))).collect()
}

fn check_location(Location { kind, text, .. }: &Location<String>) -> Result<(), ValueError> {
    if let Some(path) = ConfigMapPath::parse(text) {
        return path.map(drop);
    }
    if is_url(text) {
        return check_url(
            text,
            if *kind == LocationKind::Chart { &["https", "http", "oci"] } else { &["https", "http"] },
        );
    }
    let others = match kind {
        LocationKind::Manifests => "a URL or configmap://NAME[/KEY], or use inline",
        LocationKind::Kustomization => "an https:// repository or configmap://NAME",
        LocationKind::Chart => "oci://…, configmap://NAME/CHART.tgz, or a chart with its repo",
        LocationKind::Values => "a URL or configmap://NAME/KEY, or use values",
    };
    Err(ValueError::new(
        "A hub cannot read the files of your computer.",
        format!("Name {others}. Or apply the spec with Skerry, which takes the files along."),
    ))
}

fn check_url(url: &str, schemes: &[&str]) -> Result<(), ValueError> {
    let (scheme, rest) = url.split_once("://").unwrap_or_default();
    if !schemes.contains(&scheme) {
        let message = format!("A hub reads nothing from {}.", quoted(&format!("{scheme}://")));
        return Err(ValueError::new(message, "Use an https:// URL or a ConfigMap."));
    }
    // What kustomize cannot read as a URL, it takes for a path, which these would lead anywhere.
    if rest.split('/').any(|part| part == "..") {
        return Err(ValueError::new(
            "A URL on a hub cannot have .. in it.",
            "Write the address that it leads to.",
        ));
    }
    Ok(())
}

/// Checks a chart that is named within a repository. Helm would take a path there for a local chart.
fn check_chart_name(chart: &Chart) -> Result<(), ValueError> {
    let name = &chart.chart;
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    if is_url(name) || chart.is_local() || is_plain {
        return Ok(());
    }
    Err(ValueError::new(
        format!(
            "A hub has no Helm repositories of its own, and {} is not the plain name of a chart.",
            quoted(name)
        ),
        "Give the chart's name alone, and the URL of its repository as repo.",
    ))
}
