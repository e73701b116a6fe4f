//! Generates passwords, key pairs and certificates.

use base64::prelude::{BASE64_STANDARD, Engine};
use rsa::pkcs1::{EncodeRsaPrivateKey, LineEnding};
use rsa::pkcs8::EncodePublicKey;
use rsa::rand_core::{OsRng, RngCore};
use rsa::traits::PublicKeyParts;
use rsa::{RsaPrivateKey, RsaPublicKey};
use skerry_core::spec::addon::recipe::Generator;

const RSA_BITS: usize = 2048;
const PASSWORD_LENGTH: usize = 24;

/// Returns one value for each of the generator's endings, in their order.
///
/// `service` holds the labels of a Service's DNS name. A certificate that lists no hosts is made for that name.
pub fn generate(generator: &Generator, service: &[&str]) -> Result<Vec<String>, Box<dyn std::error::Error>> {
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
            let key = rcgen::KeyPair::generate()?;
            let mut parameters = rcgen::CertificateParams::new(hosts.clone())?;
            parameters.distinguished_name.push(rcgen::DnType::CommonName, hosts[0].as_str());
            vec![parameters.self_signed(&key)?.pem(), key.serialize_pem()]
        }
    })
}

/// Returns the key as a line of `authorized_keys`. RFC 4253 encodes it as three strings, each after its length, and
/// takes a number's first bit for its sign.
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
