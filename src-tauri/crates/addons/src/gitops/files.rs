//! Renders the files of an export: one for each add-on, and a kustomization that lists them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use skerry_core::spec::addon::{Addon, graph};
use skerry_core::spec::yaml;
use skerry_core::{Code, Error, Result};
use skerry_kubernetes::object::ObjectKey;

use crate::cluster::normalize::normalize;
use crate::environment::Environment;
use crate::planning::context::{Planner, RenderContext};

/// The first line of each exported file. Only a file that starts with it is ever replaced or removed.
pub const HEADER: &str = "# Rendered by Skerry, which replaces this file.";
const KUSTOMIZATION_FILE: &str = "kustomization.yaml";

/// The content of an export.
#[derive(Default)]
pub struct RenderedFiles {
    /// The text of each file, by its name.
    pub files: BTreeMap<String, String>,
    /// The Secrets that were left out.
    pub secrets: Vec<ObjectKey>,
}

/// Renders all add-ons, including those that are installed only once.
pub async fn render(context: &RenderContext<'_>) -> Result<RenderedFiles> {
    let addons = &context.spec.addons;
    let rendered = Planner::new(context, Environment::default())?.render_all(|_| false).await?;
    let declared: BTreeSet<_> = rendered
        .iter()
        .flat_map(|addon| &addon.objects)
        .map(|object| ObjectKey::of(object).identity())
        .collect();
    let mut by_name: BTreeMap<_, _> = addons
        .iter()
        .zip(rendered)
        .map(|(addon, rendered)| (addon.name.as_str(), (addon, rendered)))
        .collect();

    let mut export = RenderedFiles::default();
    let mut resources = Vec::new();
    let mut seen = BTreeSet::new();
    for name in graph::layers(&graph::of(addons)).concat() {
        let Some((addon, rendered)) = by_name.remove(name) else { continue };
        let mut objects = rendered.objects;
        if let Some(release) = &rendered.release {
            // The random values of a chart that is not installed as it is would be new in each export.
            if rendered.needs_helm && !addon.once {
                let message = format!("The release {} differs from the cluster's spec.", release.name);
                return Err(Error::new(Code::Blocked, message).remedy("Apply the spec first."));
            }
            objects = release.with_crds(objects, context.release).await;
            normalize(&mut objects, addon.namespace(), context.api).await?;
        }
        if let Some(namespace) = implied_namespace(addon)
            && !declared.contains(&ObjectKey::of(&namespace).identity())
        {
            objects.push(namespace);
        }
        let secrets = objects.extract_if(.., |object| ObjectKey::of(object).is("Secret"));
        export.secrets.extend(secrets.map(|secret| ObjectKey::of(&secret)));
        objects.retain(|object| seen.insert(ObjectKey::of(object).identity()));
        objects
            .sort_by_cached_key(|object| (ObjectKey::of(object).phase(), ObjectKey::of(object).identity()));
        if !objects.is_empty() {
            let suffix = if addon.name == "kustomization" { "-addon" } else { "" };
            let file = format!("{}{suffix}.yaml", addon.name);
            export.files.insert(file.clone(), file_text(&objects));
            resources.push(file);
        }
    }
    let kustomization = json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": resources});
    export.files.insert(KUSTOMIZATION_FILE.into(), file_text(&[kustomization]));
    Ok(export)
}

/// Returns the Namespace that the add-on names, unless it is one that every cluster has.
fn implied_namespace(addon: &Addon) -> Option<Value> {
    let name = addon.namespace.as_deref().filter(|name| *name != "default" && !name.starts_with("kube-"))?;
    Some(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))
}

fn file_text(objects: &[Value]) -> String {
    format!("{HEADER}\n{}", objects.iter().map(yaml::write).collect::<Vec<_>>().join("---\n"))
}
