//! An add-on as it was typed, and the rules by which it is read.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use specta::Type;

use super::reader::{any_text, optional_text, pair_texts};
use crate::error::ValueError;
use crate::spec::addon::{
    Addon, AddonKind, Chart, ConfigMapPath, Content, Ingress, MAX_ADDONS, MAX_INLINE_BYTES, Secret, Values,
    graph, is_local_chart, is_url,
};
use crate::spec::docker::mount::require_absolute;
use crate::spec::docker::port::parse_number;
use crate::spec::fields::addon_field;
use crate::spec::rules::Checker;
use crate::spec::values::names::check_addon_name;
use crate::spec::values::parse_switch;
use crate::spec::yaml;
use crate::text::{listed, nearest, quoted, stated, written};

/// An add-on as it was typed. Only the fields of its `kind` are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AddonDraft {
    /// The name of the add-on.
    pub name: String,
    /// The name of its kind, which the method `kind` returns as an enum.
    pub kind: String,
    /// The names of the add-ons that must be healthy first.
    pub depends_on: Vec<String>,
    /// Whether it is installed only once, as `true` or `false`.
    pub once: String,
    /// How long it may take until it is healthy.
    pub timeout: String,
    /// The namespace of the objects that state none.
    pub namespace: String,
    /// The files, folders and URLs of the manifests.
    pub manifests: Vec<String>,
    /// The manifests themselves, as YAML.
    pub inline: String,
    /// The folder or URL for `kustomize build`.
    pub kustomize: String,
    /// The Helm chart.
    pub chart: String,
    /// The URL of the chart's repository.
    pub repo: String,
    /// The version of the chart.
    pub version: String,
    /// The name of the Helm release.
    pub release: String,
    /// The paths and URLs of files with the chart's values.
    pub values_files: Vec<String>,
    /// The chart's values, as YAML.
    pub values: String,
    /// The name of the Secret.
    pub secret_name: String,
    /// The Secret's generated keys, each as `KEY=GENERATOR`.
    pub generate: Vec<String>,
    /// The Secret's composed keys, each as `KEY=TEMPLATE`.
    pub compose: Vec<String>,
    /// The image of the ingress controller.
    pub image: String,
    /// The port of this computer that leads to the ingress controller.
    pub port: String,
}

impl From<&Addon> for AddonDraft {
    fn from(addon: &Addon) -> Self {
        let common = Self {
            name: addon.name.clone(),
            kind: addon.content.kind().to_string(),
            depends_on: addon.depends_on.clone(),
            once: written(&addon.once.then_some(true)),
            timeout: written(&addon.timeout),
            namespace: written(&addon.namespace),
            ..Self::default()
        };
        match addon.content.clone() {
            Content::Manifests(manifests) => Self { manifests, ..common },
            Content::Inline(inline) => Self { inline, ..common },
            Content::Kustomize(kustomize) => Self { kustomize, ..common },
            Content::Helm(Chart { chart, repo, version, release, values_files, values }) => Self {
                chart,
                repo: written(&repo),
                version: written(&version),
                release: written(&release),
                values_files,
                values: if values.0.is_empty() { String::new() } else { yaml::write(&values.0.into()) },
                ..common
            },
            Content::Secret(Secret { name, generate, compose }) => Self {
                secret_name: written(&name),
                generate: pair_texts(&generate),
                compose: pair_texts(&compose),
                ..common
            },
            Content::Ingress(Ingress { image, port }) => Self { image, port: written(&port), ..common },
        }
    }
}

/// Reads all add-ons. If any has a problem, none is returned, since reading their files would only repeat it.
pub(super) fn read_addons(drafts: &[AddonDraft], checker: &mut Checker) -> Vec<Addon> {
    if drafts.len() > MAX_ADDONS {
        checker.refuse(
            "spec.addons",
            format!("A cluster can have {MAX_ADDONS} add-ons."),
            "Join some of them.",
        );
        return Vec::new();
    }
    let earlier_problems = checker.problems.len();
    let addons: Vec<_> =
        drafts.iter().enumerate().map(|(index, draft)| draft.read(&addon_field(index), checker)).collect();
    check_relations(&addons, checker);
    check_inline_size(&addons, checker);
    if checker.problems.len() > earlier_problems { Vec::new() } else { addons }
}

impl AddonDraft {
    /// Returns the kind of add-on. A draft that names none, or an unknown one, holds manifests.
    pub fn kind(&self) -> AddonKind {
        AddonKind::from_name(&self.kind).unwrap_or(AddonKind::Manifests)
    }

    fn read(&self, path: &str, checker: &mut Checker) -> Addon {
        let field = |key: &str| format!("{path}.{key}");
        let name = self.name.trim();
        checker.keep(&field("name"), check_addon_name("add-on", name));
        let content = self.read_content(&field(self.kind().as_str()), checker);
        if self.is_empty() {
            checker.refuse(
                path,
                format!("The add-on {} has nothing to install.", quoted(&self.name)),
                "Give it manifests, inline, kustomize, helm with a chart, or secret with what to generate.",
            );
        }
        Addon {
            name: name.into(),
            depends_on: checker.list(&field("dependsOn"), &self.depends_on, any_text),
            once: checker.optional(&field("once"), &self.once, parse_switch).unwrap_or(false),
            timeout: checker.optional(&field("timeout"), &self.timeout, str::parse),
            namespace: checker.optional(&field("namespace"), &self.namespace, name_of("namespace")),
            content,
        }
    }

    fn is_empty(&self) -> bool {
        let are_blank = |texts: &[String]| texts.iter().all(|text| stated(text).is_none());
        match self.kind() {
            AddonKind::Manifests => are_blank(&self.manifests),
            AddonKind::Inline => stated(&self.inline).is_none(),
            AddonKind::Kustomize => stated(&self.kustomize).is_none(),
            AddonKind::Helm => stated(&self.chart).is_none(),
            AddonKind::Secret => are_blank(&self.generate) && are_blank(&self.compose),
            AddonKind::Ingress => false,
        }
    }

    fn read_content(&self, path: &str, checker: &mut Checker) -> Content {
        match self.kind() {
            AddonKind::Manifests => Content::Manifests(checker.list(path, &self.manifests, parse_location)),
            AddonKind::Inline => Content::Inline(as_file(&self.inline)),
            AddonKind::Kustomize => Content::Kustomize(
                checker.optional(path, &self.kustomize, parse_location).unwrap_or_default(),
            ),
            AddonKind::Helm => Content::Helm(self.read_chart(path, checker)),
            AddonKind::Secret => Content::Secret(self.read_secret(path, checker)),
            AddonKind::Ingress => Content::Ingress(self.read_ingress(path, checker)),
        }
    }

    fn read_chart(&self, path: &str, checker: &mut Checker) -> Chart {
        let field = |key: &str| format!("{path}.{key}");
        let parse_chart = |text: &str| parse_chart(text, stated(&self.repo));
        Chart {
            chart: checker.optional(&field("chart"), &self.chart, parse_chart).unwrap_or_default(),
            repo: checker.optional(&field("repo"), &self.repo, parse_repo),
            version: optional_text(&self.version),
            release: checker.optional(&field("release"), &self.release, name_of("release")),
            values_files: checker.list(&field("valuesFiles"), &self.values_files, parse_location),
            values: checker.keep(&field("values"), parse_values(&self.values)).unwrap_or_default(),
        }
    }

    fn read_secret(&self, path: &str, checker: &mut Checker) -> Secret {
        let field = |key: &str| format!("{path}.{key}");
        let secret = Secret {
            name: checker.optional(&field("name"), &self.secret_name, name_of("Secret")),
            generate: checker.map(&field("generate"), &self.generate, parse_key, str::parse),
            compose: checker.map(&field("compose"), &self.compose, parse_key, str::parse),
        };
        let mut seen = HashSet::new();
        for key in secret.generated_keys().chain(secret.compose.keys().cloned()) {
            if !seen.insert(key.clone()) {
                checker.refuse_duplicate(path, "key", &key);
            }
        }
        secret
    }

    fn read_ingress(&self, path: &str, checker: &mut Checker) -> Ingress {
        let image = checker.optional(&format!("{path}.image"), &self.image, parse_image);
        Ingress {
            image: image.unwrap_or_else(|| Ingress::DEFAULT_IMAGE.into()),
            port: checker.optional(&format!("{path}.port"), &self.port, parse_number),
        }
    }
}

/// Returns a parser for the name of `what`, such as a namespace.
fn name_of(what: &'static str) -> impl Fn(&str) -> Result<String, ValueError> {
    move |text| check_addon_name(what, text).map(|()| text.into())
}

/// Refuses what cannot be the name of an image. Whether there is such an image, only the nodes can tell.
fn parse_image(text: &str) -> Result<String, ValueError> {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "._-/:@".contains(c)) {
        return Ok(text.into());
    }
    let remedy = format!("Write it like {}.", Ingress::DEFAULT_IMAGE);
    Err(ValueError::new(format!("{} is not an image name.", quoted(text)), remedy))
}

fn parse_url(text: &str) -> Result<String, ValueError> {
    match text.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.split('/').next()?))) {
        // The URL is not quoted, since it holds a password.
        Some((scheme, host)) if host.contains('@') && scheme != "ssh" => Err(ValueError::new(
            "This URL holds a login, and specs are kept in history.",
            "Log in with the tool itself, or download the file first.",
        )),
        Some(_) => Ok(text.into()),
        None => Err(ValueError::new(
            format!("{} is not a URL.", quoted(text)),
            "Write it like https://charts.example.com.",
        )),
    }
}

fn parse_repo(text: &str) -> Result<String, ValueError> {
    if ConfigMapPath::is_meant(text) {
        return Err(ValueError::new(
            "A ConfigMap is no chart repository.",
            "Name it under chart, and leave repo out.",
        ));
    }
    parse_url(text)
}

/// Gives a text the line ends of a file, so that it means the same from a form, a file and a resource.
fn as_file(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    if text.ends_with('\n') { text } else { text + "\n" }
}

/// Reads a URL, a place in a ConfigMap or an absolute path.
fn parse_location(text: &str) -> Result<String, ValueError> {
    if let Some(path) = ConfigMapPath::parse(text) {
        return Ok(path?.to_string());
    }
    if is_url(text) {
        return parse_url(text);
    }
    match require_absolute(text) {
        Ok(()) => Ok(text.into()),
        Err(error) => Err(ValueError::new(error.message, "Write the whole path, or start it with ~/.")),
    }
}

fn parse_chart(text: &str, repo: Option<&str>) -> Result<String, ValueError> {
    if ConfigMapPath::is_meant(text) && repo.is_some() {
        return Err(ValueError::new("A chart in a ConfigMap comes from no repository.", "Leave repo out."));
    }
    if !is_url(text) && !is_local_chart(text, repo) {
        return Ok(text.into());
    }
    parse_location(text).map_err(|mut error| {
        let is_bare_name = !text.contains(['/', '\\', '.']);
        if is_bare_name {
            error.remedy += " For a chart in a repository, give its repo too.";
        }
        error
    })
}

fn parse_values(text: &str) -> Result<Values, ValueError> {
    match yaml::data(text)? {
        serde_json::Value::Null => Ok(Values::default()),
        serde_json::Value::Object(values) => Ok(Values(values)),
        _ => Err(ValueError::new(
            "values must be a map.",
            "Write `key: value` lines. Files go under valuesFiles.",
        )),
    }
}

fn parse_key(text: &str) -> Result<String, ValueError> {
    let is_valid = (1..=240).contains(&text.len())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let refusal = || {
        ValueError::new(
            format!("{} cannot be a Secret's key.", quoted(text)),
            "Use letters, digits and any of -_.",
        )
    };
    is_valid.then(|| text.into()).ok_or_else(refusal)
}

/// Refuses the add-on with which the inline manifests pass their limit.
fn check_inline_size(addons: &[Addon], checker: &mut Checker) {
    let mut bytes = 0;
    for (index, addon) in addons.iter().enumerate() {
        let Content::Inline(text) = &addon.content else { continue };
        bytes += text.len();
        if bytes > MAX_INLINE_BYTES {
            return checker.refuse(
                &format!("{}.inline", addon_field(index)),
                format!("A spec can hold {} KiB of inline manifests in all.", MAX_INLINE_BYTES >> 10),
                "Move some into files, a URL or a ConfigMap, and name those under manifests.",
            );
        }
    }
}

/// Checks what concerns several add-ons: their names, releases, dependencies and references.
fn check_relations(addons: &[Addon], checker: &mut Checker) {
    let graph = graph::of(addons);
    for (index, addon) in addons.iter().enumerate() {
        let path = addon_field(index);
        check_uniqueness(&path, addon, &addons[..index], checker);
        check_dependencies(&path, addon, &graph, checker);
        check_references(&path, addon, addons, checker);
    }
    if let Some(cycle) = graph::cycle(&graph) {
        let index = addons.iter().position(|addon| addon.name == cycle[0]).unwrap_or(0);
        let message = format!("The add-ons form a cycle: {}.", cycle.join(" → "));
        checker.refuse(
            &format!("{}.dependsOn", addon_field(index)),
            message,
            "Remove one of these dependencies.",
        );
    }
}

fn check_uniqueness(path: &str, addon: &Addon, earlier: &[Addon], checker: &mut Checker) {
    if earlier.iter().any(|other| other.name == addon.name) {
        checker.refuse_duplicate(&format!("{path}.name"), "add-on", &addon.name);
    } else if let Some(release) = addon.release()
        && earlier
            .iter()
            .any(|other| other.release() == Some(release) && other.namespace() == addon.namespace())
    {
        checker.refuse_duplicate(&format!("{path}.helm"), "release", release);
    } else if let Content::Ingress(_) = addon.content
        && let Some(other) = earlier.iter().find(|other| matches!(other.content, Content::Ingress(_)))
    {
        let message = format!("The add-on {} is the cluster's ingress already.", quoted(&other.name));
        checker.refuse(&format!("{path}.ingress"), message, "Keep one of them.");
    }
}

fn check_dependencies(path: &str, addon: &Addon, graph: &graph::Graph, checker: &mut Checker) {
    for (index, name) in addon.depends_on.iter().enumerate() {
        if graph.contains_key(name.as_str()) {
            continue;
        }
        let remedy = match nearest(name, graph.keys().copied()) {
            Some(meant) => format!("Did you mean {meant}?"),
            None => format!("The add-ons are {}.", listed(graph.keys())),
        };
        let message = format!("There is no add-on {} to depend on.", quoted(name));
        checker.refuse(&format!("{path}.dependsOn[{index}]"), message, remedy);
    }
}

/// Checks that each composed value refers only to keys that this add-on, or one that it depends on, generates.
fn check_references(path: &str, addon: &Addon, addons: &[Addon], checker: &mut Checker) {
    let Content::Secret(secret) = &addon.content else { return };
    for template in secret.compose.values() {
        template.fill(|other, key| {
            let name = other.unwrap_or(&addon.name);
            let is_visible =
                name == addon.name || addon.depends_on.iter().any(|dependency| dependency == name);
            let holder = addons.iter().find(|holder| holder.name == name);
            if !is_visible || !holder.is_some_and(|holder| generates(holder, key)) {
                checker.refuse(
                    &format!("{path}.secret.compose"),
                    format!("{} generates no key {} for this add-on to use.", quoted(name), quoted(key)),
                    "Name a key under generate, of this add-on or of one in its dependsOn.",
                );
            }
            String::new()
        });
    }
}

fn generates(addon: &Addon, key: &str) -> bool {
    let Content::Secret(secret) = &addon.content else { return false };
    secret.generated_keys().any(|generated| generated == key)
}
