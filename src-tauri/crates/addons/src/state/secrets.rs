//! The generated values of secret add-ons. Each is made once for a cluster, and kept in its private files.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skerry_core::spec::Spec;
use skerry_core::spec::addon::recipe::Generator;
use skerry_core::spec::addon::{Addon, Content, Secret};
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use skerry_files::{ClusterFile, ClusterFiles};
use specta::Type;

use super::generators::generate;

/// The values that were generated for a cluster, by add-on and key. It is not `Debug`, so that it cannot be logged.
#[derive(Default, Serialize, Deserialize)]
pub struct GeneratedSecrets(BTreeMap<String, BTreeMap<String, GeneratedValues>>);

/// The result of one generator, such as a private key with its public key.
#[derive(Serialize, Deserialize)]
struct GeneratedValues {
    #[serde(rename = "by")]
    generator: Generator,
    /// The values, in the order of the generator's endings.
    values: Vec<String>,
}

/// Names a generated value, without holding it.
#[derive(Clone, Debug, Serialize, Type)]
pub struct GeneratedKey {
    /// The name of the add-on that asks for the value.
    pub addon: String,
    /// The value's key in the add-on's Secret.
    pub key: String,
}

fn secret_addons(addons: &[Addon]) -> impl Iterator<Item = (&Addon, &Secret)> {
    addons.iter().filter_map(|addon| match &addon.content {
        Content::Secret(secret) => Some((addon, secret)),
        _ => None,
    })
}

impl GeneratedSecrets {
    /// Reads the cluster's values. It has none at first.
    pub fn load(files: &ClusterFiles) -> Result<Self> {
        files.read_json_or_default(ClusterFile::GeneratedSecrets)
    }

    /// Reads the cluster's values, and generates those that are missing. Each is saved before it is used.
    pub fn load_and_generate(files: &ClusterFiles, addons: &[Addon]) -> Result<Self> {
        let mut secrets = Self::load(files)?;
        for (addon, secret) in secret_addons(addons) {
            for (key, generator) in &secret.generate {
                let of_addon = secrets.0.entry(addon.name.clone()).or_default();
                if of_addon.get(key).is_some_and(|stored| stored.generator == *generator || addon.once) {
                    continue;
                }
                tracing::info!(addon = addon.name, key, "generating a value");
                let service = [secret.name.as_deref().unwrap_or(&addon.name), addon.namespace(), "svc"];
                let values = generate(generator, &service).map_err(|error| {
                    Error::new(Code::Provider, format!("{key} could not be generated: {error}."))
                })?;
                of_addon.insert(key.clone(), GeneratedValues { generator: generator.clone(), values });
                files.write_json(ClusterFile::GeneratedSecrets, &secrets)?;
            }
        }
        Ok(secrets)
    }

    /// Returns the value of a key, if it was made by the generator that the add-on names now.
    fn value(&self, addons: &[Addon], addon: &str, key: &str) -> Option<&str> {
        let (_, secret) = secret_addons(addons).find(|(candidate, _)| candidate.name == addon)?;
        let stored = self.0.get(addon)?.iter();
        let mut current =
            stored.filter(|(stem, stored)| secret.generate.get(*stem) == Some(&stored.generator));
        current.find_map(|(stem, stored)| {
            let index = stored
                .generator
                .endings()
                .iter()
                .position(|ending| key.strip_prefix(stem) == Some(ending))?;
            stored.values.get(index).map(String::as_str)
        })
    }

    /// Returns the Secret's keys and values. A placeholder stands for a value that has yet to be generated.
    fn data(&self, addons: &[Addon], addon: &Addon, secret: &Secret) -> BTreeMap<String, String> {
        let value = |other: Option<&str>, key: &str| {
            self.value(addons, other.unwrap_or(&addon.name), key).unwrap_or("to be generated").to_owned()
        };
        let composed = secret.compose.iter().map(|(key, template)| (key.clone(), template.fill(value)));
        secret.generated_keys().map(|key| (key.clone(), value(None, &key))).chain(composed).collect()
    }

    /// Returns the Secret object of a secret add-on. It may use the values of the other `addons`.
    pub fn object(&self, addons: &[Addon], addon: &Addon, secret: &Secret) -> Value {
        let data: BTreeMap<_, _> = self
            .data(addons, addon, secret)
            .into_iter()
            .map(|(key, value)| (key, BASE64_STANDARD.encode(value)))
            .collect();
        let is_for_tls = ["tls.crt", "tls.key"].iter().all(|key| data.contains_key(*key));
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": secret.name.as_ref().unwrap_or(&addon.name), "namespace": addon.namespace()},
            "type": if is_for_tls { "kubernetes.io/tls" } else { "Opaque" },
            "data": data,
        })
    }
}

/// Returns the keys of the spec's secret add-ons whose values have been generated.
pub fn list_generated_keys(spec: &Spec, files: &ClusterFiles) -> Result<Vec<GeneratedKey>> {
    let secrets = GeneratedSecrets::load(files)?;
    let keys = secret_addons(&spec.addons).flat_map(|(addon, secret)| {
        secret.generated_keys().map(|key| GeneratedKey { addon: addon.name.clone(), key })
    });
    Ok(keys.filter(|wanted| secrets.value(&spec.addons, &wanted.addon, &wanted.key).is_some()).collect())
}

/// Returns a generated value, for a user who has asked to see it.
pub fn reveal_secret(spec: &Spec, files: &ClusterFiles, addon: &str, key: &str) -> Result<String> {
    GeneratedSecrets::load(files)?.value(&spec.addons, addon, key).map(String::from).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("No key {} has been generated for {}.", quoted(key), quoted(addon)),
        )
        .remedy("`skerry secret NAME` lists those that have.")
    })
}
