//! Generated values. Each is made once for a cluster, and kept in its private folder.

use std::collections::BTreeMap;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use rsa::pkcs1::{EncodeRsaPrivateKey, LineEnding};
use rsa::pkcs8::EncodePublicKey;
use rsa::rand_core::{OsRng, RngCore};
use rsa::traits::PublicKeyParts;
use rsa::{RsaPrivateKey, RsaPublicKey};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skerry_core::addon::recipe::Generator;
use skerry_core::addon::{Addon, Content, Secret};
use skerry_core::spec::Spec;
use skerry_core::text::quoted;
use skerry_core::{Code, Error, Result};
use skerry_files::ClusterFiles;
use specta::Type;

use crate::ledger::{load, save};

const FILE: &str = "secrets.json";
const RSA_BITS: usize = 2048;
const PASSWORD_LENGTH: usize = 24;

/// By add-on and key. Not `Debug`.
#[derive(Default, Serialize, Deserialize)]
pub struct Vault(BTreeMap<String, BTreeMap<String, Made>>);

#[derive(Serialize, Deserialize)]
struct Made {
    by: Generator,
    /// In the order of the generator's endings.
    values: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Type)]
pub struct GeneratedKey {
    pub addon: String,
    pub key: String,
}

fn secrets(addons: &[Addon]) -> impl Iterator<Item = (&Addon, &Secret)> {
    addons.iter().filter_map(|addon| {
        if let Content::Secret(secret) = &addon.content { Some((addon, secret)) } else { None }
    })
}

impl Vault {
    pub fn load(folder: &Path) -> Result<Self> {
        load(&folder.join(FILE))
    }

    /// Makes what the add-ons ask for and the vault lacks. It is saved before any of it is used.
    pub fn complete(folder: &Path, addons: &[Addon]) -> Result<Self> {
        let mut vault = Self::load(folder)?;
        for (addon, secret) in secrets(addons) {
            for (key, generator) in &secret.generate {
                let made = vault.0.entry(addon.name.clone()).or_default();
                if made.get(key).is_none_or(|made| made.by != *generator && !addon.once) {
                    let service = [secret.name.as_deref().unwrap_or(&addon.name), addon.namespace(), "svc"];
                    let values = generate(generator, &service).map_err(|error| {
                        Error::new(Code::Provider, format!("{key} could not be generated: {error}."))
                    })?;
                    made.insert(key.clone(), Made { by: generator.clone(), values });
                    save(&folder.join(FILE), &vault)?;
                }
            }
        }
        Ok(vault)
    }

    fn generated(&self, addons: &[Addon], addon: &str, key: &str) -> Option<&str> {
        let (_, secret) = secrets(addons).find(|(it, _)| it.name == addon)?;
        self.0
            .get(addon)?
            .iter()
            .filter(|(stem, made)| secret.generate.get(*stem) == Some(&made.by))
            .find_map(|(stem, made)| {
                let index =
                    made.by.endings().iter().position(|ending| key.strip_prefix(stem) == Some(ending))?;
                made.values.get(index).map(String::as_str)
            })
    }

    /// What has yet to be made stands as a placeholder.
    fn data(&self, addons: &[Addon], addon: &Addon, secret: &Secret) -> BTreeMap<String, String> {
        let value = |other: Option<&str>, key: &str| {
            self.generated(addons, other.unwrap_or(&addon.name), key).unwrap_or("to be generated").to_owned()
        };
        let composed = secret.compose.iter().map(|(key, template)| (key.clone(), template.fill(value)));
        secret.generated_keys().map(|key| (key.clone(), value(None, &key))).chain(composed).collect()
    }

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

/// Those that have been made.
pub fn list_generated_keys(spec: &Spec, files: &ClusterFiles) -> Result<Vec<GeneratedKey>> {
    let vault = Vault::load(files.folder())?;
    let keys = secrets(&spec.addons).flat_map(|(addon, secret)| {
        secret.generated_keys().map(|key| GeneratedKey { addon: addon.name.clone(), key })
    });
    Ok(keys.filter(|it| vault.generated(&spec.addons, &it.addon, &it.key).is_some()).collect())
}

pub fn reveal_secret(spec: &Spec, files: &ClusterFiles, addon: &str, key: &str) -> Result<String> {
    Vault::load(files.folder())?.generated(&spec.addons, addon, key).map(String::from).ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("No key {} has been generated for {}.", quoted(key), quoted(addon)),
        )
        .remedy("`skerry secret NAME` lists those that have.")
    })
}

fn generate(generator: &Generator, service: &[&str]) -> Result<Vec<String>, Box<dyn std::error::Error>> {
    Ok(match generator {
        Generator::Password => {
            let characters = std::iter::repeat_with(|| char::from(OsRng.next_u32() as u8))
                .filter(char::is_ascii_alphanumeric);
            vec![characters.take(PASSWORD_LENGTH).collect()]
        }
        // PKCS #1 is the form that both OpenSSH and older Go programs read.
        Generator::Rsa | Generator::Ssh => {
            let key = RsaPrivateKey::new(&mut OsRng, RSA_BITS)?;
            let public = match generator {
                Generator::Ssh => authorized_key(&key.to_public_key()),
                _ => key.to_public_key().to_public_key_pem(LineEnding::LF)?,
            };
            vec![key.to_pkcs1_pem(LineEnding::LF)?.to_string(), public]
        }
        Generator::Tls(hosts) => {
            let of_service = (1..=service.len()).map(|length| service[..length].join("."));
            let hosts: Vec<_> = if hosts.is_empty() {
                of_service.chain(["localhost".into()]).collect()
            } else {
                hosts.clone()
            };
            let (key, mut parameters) =
                (rcgen::KeyPair::generate()?, rcgen::CertificateParams::new(hosts.clone())?);
            parameters.distinguished_name.push(rcgen::DnType::CommonName, hosts[0].as_str());
            vec![parameters.self_signed(&key)?.pem(), key.serialize_pem()]
        }
    })
}

/// As RFC 4253 has it: three strings, each after its length. A number's first bit is its sign.
fn authorized_key(key: &RsaPublicKey) -> String {
    let signed = |bytes: Vec<u8>| {
        if bytes.first().is_some_and(|first| *first >= 0x80) { [vec![0], bytes].concat() } else { bytes }
    };
    let parts = [b"ssh-rsa".to_vec(), signed(key.e().to_bytes_be()), signed(key.n().to_bytes_be())];
    let blob: Vec<u8> = parts
        .into_iter()
        .flat_map(|part| (part.len() as u32).to_be_bytes().into_iter().chain(part))
        .collect();
    format!("ssh-rsa {}\n", BASE64_STANDARD.encode(blob))
}
