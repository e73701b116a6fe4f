//! An add-on as typed, and the rules by which it is read.

use std::collections::{BTreeMap, HashSet};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::error::{Problem, ValueError};
use crate::spec::addon::{Addon, AddonKind, Chart, Content, Secret, Values, graph, is_local_chart, is_url};
use crate::spec::docker::mount::require_absolute;
use crate::spec::draft::cluster::{Reader, stated, written};
use crate::spec::draft::docker::{pairs, parse_switch};
use crate::spec::values::names::check_addon_name;
use crate::spec::yaml;
use crate::text::{listed, nearest, quoted};

pub const KINDS: [&str; 4] = ["manifests", "kustomize", "helm", "secret"];
pub const MAX_ADDONS: usize = 100;

/// Only the fields of its `kind` are read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct AddonDraft {
    pub name: String,
    pub kind: String,
    pub depends_on: Vec<String>,
    pub once: String,
    pub timeout: String,
    pub namespace: String,
    pub manifests: Vec<String>,
    pub kustomize: String,
    pub chart: String,
    pub repo: String,
    pub version: String,
    pub release: String,
    pub values_files: Vec<String>,
    /// As YAML.
    pub values: String,
    pub secret_name: String,
    pub generate: Vec<String>,
    pub compose: Vec<String>,
}

impl AddonDraft {
    /// Returns the kind of add-on. A draft that names none, or an unknown one, holds manifests.
    pub fn kind(&self) -> AddonKind {
        AddonKind::from_name(&self.kind).unwrap_or(AddonKind::Manifests)
    }

    pub(crate) fn paths(&mut self) -> impl Iterator<Item = &mut String> {
        let chart = is_local_chart(self.chart.trim(), stated(&self.repo)).then_some(&mut self.chart);
        let all =
            self.manifests.iter_mut().chain(&mut self.values_files).chain([&mut self.kustomize]).chain(chart);
        all.filter(|path| !is_url(path))
    }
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
                generate: pairs(&generate),
                compose: pairs(&compose),
                ..common
            },
        }
    }
}

fn parse_name(what: &'static str) -> impl Fn(&str) -> Result<String, ValueError> {
    move |text| check_addon_name(what, text).map(|()| text.into())
}

fn parse_url(text: &str) -> Result<String, ValueError> {
    match text.split_once("://").and_then(|(scheme, rest)| Some((scheme, rest.split('/').next()?))) {
        // It is not quoted, since it holds a password.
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

fn parse_place(text: &str) -> Result<String, ValueError> {
    if is_url(text) {
        return parse_url(text);
    }
    let remedy = "Write the whole path, or start it with ~/.".into();
    require_absolute(text).map(|()| text.into()).map_err(|fault| ValueError { remedy, ..fault })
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

impl Reader {
    pub(crate) fn addons(&mut self, drafts: &[AddonDraft]) -> Vec<Addon> {
        if drafts.len() > MAX_ADDONS {
            let message = format!("A cluster can have {MAX_ADDONS} add-ons.");
            self.problems.push(Problem::new("spec.addons", message, "Join some of them."));
            return Vec::new();
        }
        let known = self.problems.len();
        let addons: Vec<_> =
            drafts.iter().enumerate().map(|(index, draft)| self.addon(&addon_field(index), draft)).collect();
        self.check_graph(&addons);
        // Reading their files would only repeat what has been said.
        if self.problems.len() > known { Vec::new() } else { addons }
    }

    fn value<T>(
        &mut self,
        field: String,
        text: &str,
        parse: impl Fn(&str) -> Result<T, ValueError>,
    ) -> Option<T> {
        self.keep(&field, parse(stated(text)?))
    }

    fn addon(&mut self, path: &str, draft: &AddonDraft) -> Addon {
        let at = |key: &str| format!("{path}.{key}");
        self.keep(&at("name"), check_addon_name("add-on", draft.name.trim()));
        let (content, is_empty) = match draft.kind.as_str() {
            "kustomize" => {
                let folder = self.value(at("kustomize"), &draft.kustomize, parse_place);
                (Content::Kustomize(folder.unwrap_or_default()), stated(&draft.kustomize).is_none())
            }
            "helm" => (Content::Helm(self.chart(&at("helm"), draft)), stated(&draft.chart).is_none()),
            "secret" => (
                Content::Secret(self.secret(&at("secret"), draft)),
                [&draft.generate, &draft.compose].iter().all(|it| it.concat().trim().is_empty()),
            ),
            _ => (
                Content::Manifests(self.each(&at("manifests"), &draft.manifests, parse_place)),
                draft.manifests.concat().trim().is_empty(),
            ),
        };
        if is_empty {
            let message = format!("The add-on {} has nothing to install.", quoted(&draft.name));
            self.problems.push(Problem::new(
                path,
                message,
                "Give it manifests, kustomize, helm with a chart, or secret with what to generate.",
            ));
        }
        Addon {
            name: draft.name.trim().into(),
            depends_on: self.each(&at("dependsOn"), &draft.depends_on, |name| Ok(name.to_owned())),
            once: self.value(at("once"), &draft.once, parse_switch).unwrap_or(false),
            timeout: self.optional(&at("timeout"), &draft.timeout),
            namespace: self.value(at("namespace"), &draft.namespace, parse_name("namespace")),
            content,
        }
    }

    fn chart(&mut self, path: &str, draft: &AddonDraft) -> Chart {
        let at = |key: &str| format!("{path}.{key}");
        let parse_chart = |text: &str| match is_url(text) || is_local_chart(text, stated(&draft.repo)) {
            true if !text.contains(['/', '\\', '.']) => parse_place(text).map_err(|fault| ValueError {
                remedy: format!("{} For a chart in a repository, give its repo too.", fault.remedy),
                ..fault
            }),
            true => parse_place(text),
            false => Ok(text.into()),
        };
        Chart {
            chart: self.value(at("chart"), &draft.chart, parse_chart).unwrap_or_default(),
            repo: self.value(at("repo"), &draft.repo, parse_url),
            version: stated(&draft.version).map(String::from),
            release: self.value(at("release"), &draft.release, parse_name("release")),
            values_files: self.each(&at("valuesFiles"), &draft.values_files, parse_place),
            values: self.keep(&at("values"), parse_values(&draft.values)).unwrap_or_default(),
        }
    }

    fn secret(&mut self, path: &str, draft: &AddonDraft) -> Secret {
        let secret = Secret {
            name: self.value(format!("{path}.name"), &draft.secret_name, parse_name("Secret")),
            generate: self.keyed(&format!("{path}.generate"), &draft.generate),
            compose: self.keyed(&format!("{path}.compose"), &draft.compose),
        };
        let mut seen = HashSet::new();
        for key in secret
            .generated_keys()
            .chain(secret.compose.keys().cloned())
            .filter(|key| !seen.insert(key.clone()))
        {
            self.twice(path, "key", &key);
        }
        secret
    }

    fn keyed<T: FromStr<Err = ValueError>>(&mut self, field: &str, texts: &[String]) -> BTreeMap<String, T> {
        self.map_at(field, texts, parse_key, str::parse)
    }

    fn check_graph(&mut self, addons: &[Addon]) {
        let graph = graph::of(addons);
        for (index, addon) in addons.iter().enumerate() {
            let earlier = &addons[..index];
            if earlier.iter().any(|other| other.name == addon.name) {
                self.twice(&format!("{}.name", addon_field(index)), "add-on", &addon.name);
            } else if let Some(release) = addon.release()
                && earlier
                    .iter()
                    .any(|other| (other.release(), other.namespace()) == (Some(release), addon.namespace()))
            {
                self.twice(&format!("{}.helm", addon_field(index)), "release", release);
            }
            for (place, name) in
                addon.depends_on.iter().enumerate().filter(|(_, name)| !graph.contains_key(name.as_str()))
            {
                let remedy = match nearest(name, graph.keys().copied()) {
                    Some(meant) => format!("Did you mean {meant}?"),
                    None => format!("The add-ons are {}.", listed(graph.keys())),
                };
                let message = format!("There is no add-on {} to depend on.", quoted(name));
                self.problems.push(Problem::new(
                    format!("{}.dependsOn[{place}]", addon_field(index)),
                    message,
                    remedy,
                ));
            }
            self.check_references(index, addons);
        }
        if let Some(cycle) = graph::cycle(&graph) {
            let index = addons.iter().position(|addon| addon.name == cycle[0]).unwrap_or(0);
            let message = format!("The add-ons form a cycle: {}.", cycle.join(" → "));
            self.problems.push(Problem::new(
                format!("{}.dependsOn", addon_field(index)),
                message,
                "Remove one of these dependencies.",
            ));
        }
    }

    fn check_references(&mut self, index: usize, addons: &[Addon]) {
        let own = &addons[index];
        let Content::Secret(secret) = &own.content else { return };
        for template in secret.compose.values() {
            template.fill(|other, key| {
                let name = other.unwrap_or(&own.name);
                let holder = addons.iter().find(|addon| addon.name == name && (name == own.name || own.depends_on.contains(&addon.name)));
                if !matches!(holder, Some(Addon { content: Content::Secret(it), .. }) if it.generated_keys().any(|made| made == key)) {
                    let message = format!("{} generates no key {} for this add-on to use.", quoted(name), quoted(key));
                    let remedy = "Name a key under generate, of this add-on or of one in its dependsOn.";
                    self.problems.push(Problem::new(format!("{}.secret.compose", addon_field(index)), message, remedy));
                }
                String::new()
            });
        }
    }
}

pub fn addon_field(index: usize) -> String {
    format!("spec.addons[{index}]")
}
