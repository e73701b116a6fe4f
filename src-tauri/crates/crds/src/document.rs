//! Reads a resource by the rules of a spec file, and writes a spec as a resource's fields.

use std::path::Path;

use serde_json::{Map, Value, json};
use skerry_core::error::Problem;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::file::{self, API_VERSION, KIND, POOL_KIND, SpecSource};
use skerry_core::spec::values::Labels;
use skerry_core::{Error, Result};

/// Reads the name, labels and spec of a `Cluster`.
pub fn cluster_source(name: &str, labels: &Labels, fields: &Map<String, Value>) -> Result<SpecSource> {
    let mut spec = Value::from(fields.clone());
    restore_release(&mut spec);
    source(KIND, name, labels, &spec)
}

/// Reads the name, labels and spec of a `ReadyPool`.
pub fn ready_pool_source(name: &str, labels: &Labels, fields: &Map<String, Value>) -> Result<SpecSource> {
    let mut spec = Value::from(fields.clone());
    if let Some(cluster) = spec.get_mut("cluster") {
        restore_release(cluster);
    }
    source(POOL_KIND, name, labels, &spec)
}

/// Returns the `spec` of the resource for a draft of a cluster or a ready pool.
pub fn fields(draft: &Draft) -> Result<Map<String, Value>> {
    let document: Value = serde_saphyr::from_str(&file::write(draft)).map_err(|error| {
        Error::invalid(vec![Problem::new(
            "spec",
            format!("The spec is not valid YAML: {error}."),
            "Correct it.",
        )])
    })?;
    Ok(document["spec"].as_object().cloned().unwrap_or_default())
}

fn source(kind: &str, name: &str, labels: &Labels, spec: &Value) -> Result<SpecSource> {
    // Labels with a prefix are those of the hub's tools, such as Argo CD, and no service would take them.
    let own: Labels = labels.clone().into_iter().filter(|(key, _)| !key.contains('/')).collect();
    let metadata = json!({"name": name, "labels": own});
    let text =
        json!({"apiVersion": API_VERSION, "kind": kind, "metadata": metadata, "spec": spec}).to_string();
    let mut source = SpecSource::parse(&text)?;
    // The lines are those of the JSON above, which the user never sees.
    source.problems.iter_mut().for_each(|problem| problem.line = None);
    // A resource lies in no folder. With its paths made whole, they are refused for being paths, not for being relative.
    source.draft.map_paths(|path| if Path::new(path).has_root() { path.into() } else { format!("/{path}") });
    Ok(source)
}

/// kubectl turns an unquoted `1.30` into the number 1.3. No node image of Kubernetes 1.3 exists, so the zero is put back.
fn restore_release(spec: &mut Value) {
    if let Some(release) = spec.get_mut("release")
        && let Some(number) = release.as_f64().filter(|number| number.to_string().len() == "1.3".len())
    {
        *release = format!("{number:.2}").into();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(spec: Value) -> (skerry_core::spec::Cluster, Vec<Problem>) {
        let labels = [("team", "web"), ("app.kubernetes.io/instance", "argo")];
        let labels = labels.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        cluster_source("shop", &labels, spec.as_object().unwrap()).unwrap().read()
    }

    #[test]
    fn a_release_that_kubectl_made_a_number_keeps_its_meaning() {
        for (written, meant) in [(json!(1.3), "1.30"), (json!(1.34), "1.34"), (json!("1.40"), "1.40")] {
            assert_eq!(read(json!({"release": written})).0.spec.release.unwrap().to_string(), meant);
        }
    }

    #[test]
    fn the_labels_of_the_hubs_tools_are_not_the_clusters() {
        assert_eq!(read(json!({})).0.labels.keys().collect::<Vec<_>>(), ["team"]);
    }

    #[test]
    fn a_spec_comes_back_as_it_was_written() {
        let (cluster, problems) = read(json!({
            "release": "1.30",
            "nodePools": [{"name": "web", "count": 2, "cores": 0.5, "labels": {"on": "no", "v": "1.10"}}],
            "addons": [{"name": "a", "helm": {"chart": "oci://x/y", "version": "1.10", "values": {"y": "on", "n": 1}}}],
        }));
        assert_eq!(problems, []);
        assert_eq!(read(fields(&Draft::from(&cluster)).unwrap().into()).0, cluster);
    }
}
