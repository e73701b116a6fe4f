//! Fills a draft from a spec file's tree, noting each field's line.

use std::collections::BTreeMap;

use super::{API_VERSION, KIND, POOL_KIND, Source};
use crate::draft::{Draft, PoolDraft};
use crate::error::Problem;
use crate::ready_pool::StockDraft;
use crate::text::{nearest, quoted};
use crate::yaml::{Entry, Node, Value};

/// The fields of each section, under the name that the schema gives it.
pub const SECTIONS: [(&str, &[&str]); 10] = [
    ("", &["apiVersion", "kind", "metadata", "spec"]),
    ("metadata", &["name", "labels"]),
    ("spec", &["connection", "release", "ttl", "timeouts", "nodePools", "docker", "gridscale", "aks"]),
    ("readyPool", &["size", "maxSize", "cluster"]),
    ("timeouts", &["create", "update", "delete", "drain"]),
    ("docker", &["image"]),
    ("gridscale", &["clusterCidr"]),
    ("aks", &["location", "resourceGroup"]),
    (
        "pool",
        &[
            "name",
            "count",
            "cores",
            "memory",
            "storage",
            "storageType",
            "machineType",
            "labels",
            "taints",
            "aks",
        ],
    ),
    ("aksPool", &["mode", "minCount", "maxCount"]),
];

/// What other tools call a field.
const SYNONYMS: [(&str, &str); 12] = [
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

/// Fields of the format that this version cannot honour.
const UNSUPPORTED: [(&str, &[&str]); 2] = [("spec", &["addons"]), ("docker", &["ports", "mounts"])];

/// A value, if the file has it, and the path to it.
struct Field<'a> {
    path: String,
    node: Option<&'a Node>,
}

struct Section<'a> {
    path: String,
    entries: &'a [Entry],
}

impl<'a> Section<'a> {
    fn field(&self, key: &str) -> Field<'a> {
        Field {
            path: join(&self.path, key),
            node: self.entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node),
        }
    }
}

fn join(path: &str, key: &str) -> String {
    if path.is_empty() { key.into() } else { format!("{path}.{key}") }
}

#[derive(Default)]
struct Reader {
    problems: Vec<Problem>,
    lines: BTreeMap<String, u32>,
}

/// Fails if the document is not a spec at all, which makes remarks on its fields pointless.
pub fn document(root: &Node) -> Result<Source, Problem> {
    let header = |key: &str| match &*root.value {
        Value::Map(entries) => {
            entries.iter().find(|entry| entry.key == key).and_then(|entry| match &*entry.node.value {
                Value::Text(text) => Some((text.trim(), entry.line)),
                _ => None,
            })
        }
        _ => None,
    };
    let mut reader = Reader::default();
    let kind = header("kind").and_then(|(text, _)| nearest(text, [POOL_KIND])).unwrap_or(KIND);
    for (key, expected) in [("apiVersion", API_VERSION), ("kind", kind)] {
        let remedy = format!("A spec starts with `apiVersion: {API_VERSION}` and `kind: {kind}`.");
        match header(key) {
            Some((text, _)) if text == expected => {}
            Some((text, line)) if text.starts_with("kind.x-k8s.io/") => {
                return Err(Problem::on_line(line, "This is a config for kind, not a Skerry spec.", remedy));
            }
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
    Ok(Source { draft, problems: reader.problems, lines: reader.lines })
}

impl Reader {
    fn cluster(&mut self, root: &Node, is_pool: bool) -> Draft {
        self.lines.insert(String::new(), root.line);
        let root = self.section(Field { path: String::new(), node: Some(root) }, "");
        let metadata = self.section(root.field("metadata"), "metadata");
        let pool = is_pool.then(|| self.section(root.field("spec"), "readyPool"));
        let spec = self
            .section(pool.as_ref().map_or_else(|| root.field("spec"), |pool| pool.field("cluster")), "spec");
        let timeouts = self.section(spec.field("timeouts"), "timeouts");
        let docker = self.section(spec.field("docker"), "docker");
        let gridscale = self.section(spec.field("gridscale"), "gridscale");
        let aks = self.section(spec.field("aks"), "aks");
        Draft {
            name: self.text(metadata.field("name")),
            labels: self.labels(metadata.field("labels")),
            connection: self.text(spec.field("connection")),
            release: self.text(spec.field("release")),
            ttl: self.text(spec.field("ttl")),
            stock: pool.map(|pool| StockDraft {
                size: self.text(pool.field("size")),
                max_size: self.text(pool.field("maxSize")),
            }),
            image: self.text(docker.field("image")),
            create_timeout: self.text(timeouts.field("create")),
            update_timeout: self.text(timeouts.field("update")),
            delete_timeout: self.text(timeouts.field("delete")),
            cluster_cidr: self.text(gridscale.field("clusterCidr")),
            location: self.text(aks.field("location")),
            resource_group: self.text(aks.field("resourceGroup")),
            drain_timeout: self.text(timeouts.field("drain")),
            node_pools: self.list(spec.field("nodePools")).into_iter().map(|pool| self.pool(pool)).collect(),
        }
    }

    fn pool(&mut self, field: Field) -> PoolDraft {
        let pool = self.section(field, "pool");
        let aks = self.section(pool.field("aks"), "aksPool");
        PoolDraft {
            name: self.text(pool.field("name")),
            count: self.text(pool.field("count")),
            cores: self.text(pool.field("cores")),
            memory: self.text(pool.field("memory")),
            storage: self.text(pool.field("storage")),
            storage_type: self.text(pool.field("storageType")),
            machine_type: self.text(pool.field("machineType")),
            mode: self.text(aks.field("mode")),
            min_count: self.text(aks.field("minCount")),
            max_count: self.text(aks.field("maxCount")),
            labels: self.labels(pool.field("labels")),
            taints: self.list(pool.field("taints")).into_iter().map(|taint| self.text(taint)).collect(),
        }
    }

    /// Reports a value of the wrong shape, unless it is absent or empty.
    fn misshapen<T: Default>(&mut self, field: &Field, shape: &str, remedy: &str) -> T {
        if let Some(node) = field.node.filter(|node| !matches!(*node.value, Value::Null)) {
            let subject = if field.path.is_empty() { "The file" } else { &field.path };
            let problem = Problem::new(&field.path, format!("{subject} must be {shape}."), remedy);
            self.problems.push(Problem { line: Some(node.line), ..problem });
        }
        T::default()
    }

    fn text(&mut self, field: Field) -> String {
        match field.node.map(|node| &*node.value) {
            Some(Value::Text(text)) => text.clone(),
            _ => self.misshapen(
                &field,
                "a single value",
                "Write the value on one line, without brackets or colons before a space.",
            ),
        }
    }

    fn list<'a>(&mut self, field: Field<'a>) -> Vec<Field<'a>> {
        let Some(Value::List(items)) = field.node.map(|node| &*node.value) else {
            return self.misshapen(
                &field,
                "a list",
                "Start each entry with a dash, or write them in [brackets].",
            );
        };
        let item = |(index, node): (usize, &'a Node)| {
            let path = format!("{}[{index}]", field.path);
            self.lines.insert(path.clone(), node.line);
            Field { path, node: Some(node) }
        };
        items.iter().enumerate().map(item).collect()
    }

    fn entries<'a>(&mut self, field: &Field<'a>) -> &'a [Entry] {
        match field.node.map(|node| &*node.value) {
            Some(Value::Map(entries)) => entries,
            _ => self.misshapen(field, "a map", "Write `key: value` lines, with a space after each colon."),
        }
    }

    fn labels(&mut self, field: Field) -> Vec<String> {
        let entries = self.entries(&field);
        let label = |(index, entry): (usize, &Entry)| {
            let path = format!("{}[{index}]", field.path);
            self.lines.insert(path.clone(), entry.line);
            format!("{}={}", entry.key, self.text(Field { path, node: Some(&entry.node) }))
        };
        entries.iter().enumerate().map(label).collect()
    }

    fn section<'a>(&mut self, field: Field<'a>, name: &str) -> Section<'a> {
        let entries = self.entries(&field);
        let known = fields_of(&SECTIONS, name);
        for Entry { key, line, .. } in entries {
            let path = join(&field.path, &key.chars().take(80).collect::<String>());
            if known.contains(&key.as_str()) {
                self.lines.insert(path, *line);
            } else {
                self.problems.push(Problem { field: path, ..unknown_field(name, key, *line) });
            }
        }
        Section { path: field.path, entries }
    }
}

fn fields_of(table: &[(&str, &'static [&'static str])], section: &str) -> &'static [&'static str] {
    table.iter().find(|(name, _)| *name == section).map_or(&[], |(_, fields)| fields)
}

fn unknown_field(section: &str, key: &str, line: u32) -> Problem {
    if fields_of(&UNSUPPORTED, section).contains(&key) {
        return Problem::on_line(line, format!("This version of Skerry cannot honour {key}."), "Remove it.");
    }
    if key.to_lowercase().replace(['_', '-'], "").contains("securityzone") {
        let remedy = "Remove it. Each cluster gets a private network of its own.";
        return Problem::on_line(line, "gridscale has retired security zones for Kubernetes.", remedy);
    }
    let known = fields_of(&SECTIONS, section);
    let synonym =
        SYNONYMS.iter().find(|(other, ours)| key.eq_ignore_ascii_case(other) && known.contains(ours));
    let home = SECTIONS.iter().find(|(_, fields)| fields.contains(&key)).map(|(name, _)| match *name {
        "" => "at the top level".into(),
        "pool" => "in an entry of spec.nodePools".into(),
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
        (Some(meant), _) => format!("Did you mean {meant}?"),
        (None, Some(home)) => format!("It belongs {home}."),
        (None, None) => format!("The fields here are {}.", known.join(", ")),
    };
    Problem::on_line(line, format!("There is no field {} here.", quoted(key)), remedy)
}
