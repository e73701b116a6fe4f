//! Fills a draft from a spec file's tree, noting each field's line.

use serde::de::DeserializeOwned;
use serde_json::json;

use super::reader::{Field, Reader, Section};
use super::{API_VERSION, KIND, POOL_KIND, SpecSource, kind_import};
use crate::error::Problem;
use crate::spec::draft::addon::{AddonDraft, KINDS};
use crate::spec::draft::cluster::{Draft, PoolDraft};
use crate::spec::draft::docker::{NODE_SHAPES, POOL_SHAPES, SHAPES, Shape, Shapes};
use crate::spec::ready_pool::ReadyPoolDraft;
use crate::spec::yaml::{self, Node, Value};
use crate::text::{nearest, quoted};

const SECTIONS: [(&str, &[&str]); 12] = [
    ("", &["apiVersion", "kind", "metadata", "spec"]),
    ("metadata", &["name", "labels"]),
    (
        "spec",
        &["connection", "release", "ttl", "timeouts", "nodePools", "docker", "gridscale", "aks", "addons"],
    ),
    ("readyPool", &["size", "maxSize", "cluster"]),
    ("timeouts", &["create", "update", "delete", "drain"]),
    ("gridscale", &["clusterCidr", "surgeNode"]),
    ("aks", &["location", "resourceGroup"]),
    (
        "pool",
        &[
            "name",
            "count",
            "minCount",
            "maxCount",
            "cores",
            "memory",
            "storage",
            "storageType",
            "machineType",
            "labels",
            "taints",
            "aks",
            "docker",
        ],
    ),
    ("aksPool", &["mode", "minCount", "maxCount"]),
    (
        "addon",
        &["name", "dependsOn", "once", "timeout", "namespace", "manifests", "kustomize", "helm", "secret"],
    ),
    ("helm", &["chart", "repo", "version", "namespace", "release", "values", "valuesFiles"]),
    ("secret", &["name", "namespace", "generate", "compose"]),
];

/// What other tools call a field.
const SYNONYMS: [(&str, &str); 15] = [
    ("repository", "repo"),
    ("releasename", "release"),
    ("needs", "dependsOn"),
    ("vmsize", "machineType"),
    ("region", "location"),
    ("cidr", "clusterCidr"),
    ("version", "release"),
    ("kubernetesversion", "release"),
    ("pools", "nodePools"),
    ("nodes", "nodePools"),
    ("nodes", "count"),
    ("replicas", "count"),
    ("cpu", "cores"),
    ("cpus", "cores"),
    ("ram", "memory"),
];

/// The fields of each section, under the name that the schema gives it.
pub fn sections() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let keys = |shapes: Shapes| shapes.iter().map(|(key, _)| *key).collect::<Vec<_>>();
    let of_docker = [
        ("docker", [vec!["image"], keys(SHAPES)].concat()),
        ("controlPlane", keys(NODE_SHAPES)),
        ("dockerPool", keys(POOL_SHAPES)),
    ];
    SECTIONS.into_iter().map(|(name, fields)| (name, fields.into())).chain(of_docker)
}

/// Fails if the document is not a spec at all, which makes remarks on its fields pointless.
pub fn document(root: &Node) -> Result<SpecSource, Problem> {
    let header = |key: &str| match &*root.value {
        Value::Map(entries) => {
            entries.iter().find(|entry| entry.key == key).and_then(|entry| match &*entry.node.value {
                Value::Text(text) => Some((text.trim(), entry.line)),
                _ => None,
            })
        }
        _ => None,
    };
    if header("apiVersion").is_some_and(|(text, _)| text.starts_with(kind_import::GROUP)) {
        return Ok(kind_import::document(root));
    }
    let mut reader = Reader::default();
    let kind = header("kind").and_then(|(text, _)| nearest(text, [POOL_KIND])).unwrap_or(KIND);
    for (key, expected) in [("apiVersion", API_VERSION), ("kind", kind)] {
        let remedy = format!("A spec starts with `apiVersion: {API_VERSION}` and `kind: {kind}`.");
        match header(key) {
            Some((text, _)) if text == expected => {}
            Some((text, line)) => {
                let problem = Problem::on_line(
                    line,
                    format!("Skerry does not read the {key} {}.", quoted(text)),
                    remedy,
                );
                match nearest(text, [expected]) {
                    Some(_) => reader.problems.push(problem),
                    None => return Err(problem),
                }
            }
            None => {
                reader.problems.push(Problem::on_line(root.line, format!("The file has no {key}."), remedy))
            }
        }
    }
    let draft = reader.cluster(root, kind == POOL_KIND);
    Ok(SpecSource { draft, problems: reader.problems, lines: reader.lines, ..SpecSource::default() })
}

impl Reader {
    fn cluster(&mut self, root: &Node, is_pool: bool) -> Draft {
        self.lines.insert(String::new(), root.line);
        let root = self.own_section(Field::root(root), "");
        let metadata = self.own_section(root.field("metadata"), "metadata");
        let pool = is_pool.then(|| self.own_section(root.field("spec"), "readyPool"));
        let spec = self.own_section(
            pool.as_ref().map_or_else(|| root.field("spec"), |pool| pool.field("cluster")),
            "spec",
        );
        let timeouts = self.own_section(spec.field("timeouts"), "timeouts");
        let docker = self.own_section(spec.field("docker"), "docker");
        let gridscale = self.own_section(spec.field("gridscale"), "gridscale");
        let aks = self.own_section(spec.field("aks"), "aks");
        Draft {
            name: self.text(metadata.field("name")),
            labels: self.pairs(metadata.field("labels")),
            connection: self.text(spec.field("connection")),
            release: self.text(spec.field("release")),
            ttl: self.text(spec.field("ttl")),
            stock: pool.map(|pool| ReadyPoolDraft {
                size: self.text(pool.field("size")),
                max_size: self.text(pool.field("maxSize")),
            }),
            image: self.text(docker.field("image")),
            docker: self.shaped(&docker, SHAPES),
            create_timeout: self.text(timeouts.field("create")),
            update_timeout: self.text(timeouts.field("update")),
            delete_timeout: self.text(timeouts.field("delete")),
            cluster_cidr: self.text(gridscale.field("clusterCidr")),
            surge_node: self.text(gridscale.field("surgeNode")),
            location: self.text(aks.field("location")),
            resource_group: self.text(aks.field("resourceGroup")),
            drain_timeout: self.text(timeouts.field("drain")),
            node_pools: self.list(spec.field("nodePools")).into_iter().map(|pool| self.pool(pool)).collect(),
            addons: self.list(spec.field("addons")).into_iter().map(|addon| self.addon(addon)).collect(),
        }
    }

    fn pool(&mut self, field: Field) -> PoolDraft {
        let pool = self.own_section(field, "pool");
        let aks = self.own_section(pool.field("aks"), "aksPool");
        let docker = self.own_section(pool.field("docker"), "dockerPool");
        PoolDraft {
            name: self.text(pool.field("name")),
            count: self.text(pool.field("count")),
            min_nodes: self.text(pool.field("minCount")),
            max_nodes: self.text(pool.field("maxCount")),
            cores: self.text(pool.field("cores")),
            memory: self.text(pool.field("memory")),
            storage: self.text(pool.field("storage")),
            storage_type: self.text(pool.field("storageType")),
            machine_type: self.text(pool.field("machineType")),
            mode: self.text(aks.field("mode")),
            min_count: self.text(aks.field("minCount")),
            max_count: self.text(aks.field("maxCount")),
            labels: self.pairs(pool.field("labels")),
            taints: self.texts(pool.field("taints")),
            docker: self.shaped(&docker, POOL_SHAPES),
        }
    }

    fn addon(&mut self, field: Field) -> AddonDraft {
        let addon = self.own_section(field.clone(), "addon");
        let kinds: Vec<_> = KINDS.into_iter().filter(|kind| addon.field(kind).is_stated()).collect();
        if kinds.len() > 1 {
            let message = format!("An add-on cannot have both {} and {}.", kinds[0], kinds[1]);
            self.problems.push(Problem::new(field.path, message, "Make each an add-on of its own."));
        }
        let helm = self.own_section(addon.field("helm"), "helm");
        let secret = self.own_section(addon.field("secret"), "secret");
        let mut namespaces = [&helm, &secret, &addon]
            .map(|section| section.field("namespace"))
            .into_iter()
            .filter(Field::is_stated);
        let namespace = namespaces.next().map(|field| self.text(field));
        self.problems.extend(
            namespaces.map(|second| {
                Problem::new(second.path, "The add-on states its namespace twice.", "Keep one.")
            }),
        );
        AddonDraft {
            name: self.text(addon.field("name")),
            kind: kinds.first().copied().unwrap_or(KINDS[0]).into(),
            depends_on: self.one_or_more(addon.field("dependsOn")),
            once: self.text(addon.field("once")),
            timeout: self.text(addon.field("timeout")),
            namespace: namespace.unwrap_or_default(),
            manifests: self.one_or_more(addon.field("manifests")),
            kustomize: self.text(addon.field("kustomize")),
            chart: self.text(helm.field("chart")),
            repo: self.text(helm.field("repo")),
            version: self.text(helm.field("version")),
            release: self.text(helm.field("release")),
            values_files: self.one_or_more(helm.field("valuesFiles")),
            values: match helm.field("values").node.filter(|node| matches!(*node.value, Value::Map(_))) {
                Some(node) => Some(yaml::typed(node))
                    .filter(|it| *it != json!({}))
                    .map(|it| yaml::write(&it))
                    .unwrap_or_default(),
                None => self.document(helm.field("values")),
            },
            secret_name: self.text(secret.field("name")),
            generate: self.pairs(secret.field("generate")),
            compose: self.pairs(secret.field("compose")),
        }
    }

    /// Fills a draft whose fields are those of `shapes`.
    fn shaped<T: DeserializeOwned + Default>(&mut self, section: &Section, shapes: Shapes) -> T {
        let mut fields = json!({"labels": []});
        for (key, shape) in shapes {
            let field = section.field(key);
            fields[key] = match shape {
                Shape::Text | Shape::Bare => self.text(field).into(),
                Shape::List => self.texts(field).into(),
                Shape::Pairs => self.pairs(field).into(),
                Shape::Documents => self.list(field).into_iter().map(|entry| self.document(entry)).collect(),
                Shape::Node => {
                    let node = self.own_section(field, "controlPlane");
                    self.shaped(&node, NODE_SHAPES)
                }
            };
        }
        serde_json::from_value(fields).unwrap_or_default()
    }

    fn own_section<'a>(&mut self, field: Field<'a>, name: &str) -> Section<'a> {
        self.section(field, &fields_of(name), |key, line| unknown_field(name, key, line))
    }
}

fn fields_of(section: &str) -> Vec<&'static str> {
    sections().find(|(name, _)| *name == section).map(|(_, fields)| fields).unwrap_or_default()
}

fn unknown_field(section: &str, key: &str, line: u32) -> Problem {
    if key.to_lowercase().replace(['_', '-'], "").contains("securityzone") {
        let remedy = "Remove it. Each cluster gets a private network of its own.";
        return Problem::on_line(line, "gridscale has retired security zones for Kubernetes.", remedy);
    }
    let known = fields_of(section);
    let synonym =
        SYNONYMS.iter().find(|(other, ours)| key.eq_ignore_ascii_case(other) && known.contains(ours));
    let home = sections().find(|(_, fields)| fields.contains(&key)).map(|(name, _)| match name {
        "" => "at the top level".into(),
        "pool" => "in an entry of spec.nodePools".into(),
        "addon" => "in an entry of spec.addons".into(),
        "readyPool" => "under the spec of a ReadyPool".into(),
        "spec" if section == "readyPool" => "under spec.cluster".into(),
        "aksPool" => "under aks, in an entry of spec.nodePools".into(),
        "timeouts" | "docker" | "gridscale" | "aks" => format!("under spec.{name}"),
        _ => format!("under {name}"),
    });
    let remedy = match (synonym.map(|(_, ours)| *ours).or_else(|| nearest(key, known.iter().copied())), home)
    {
        _ if key.starts_with(char::is_whitespace) => {
            "Indent with plain spaces, not with other blanks.".into()
        }
        _ if section == "pool" && fields_of("dockerPool").contains(&key) => {
            "It belongs under the pool's docker.".into()
        }
        (Some(meant), _) => format!("Did you mean {meant}?"),
        (None, Some(home)) => format!("It belongs {home}."),
        (None, None) => format!("The fields here are {}.", known.join(", ")),
    };
    Problem::on_line(line, format!("There is no field {} here.", quoted(key)), remedy)
}
