//! The cluster's keys and certificates. They are ECDSA, which is quick to make, but for the two that other programs
//! meet: Java's Kubernetes clients need the user's key to be RSA, and many verifiers of tokens accept only RS256.

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer,
    KeyPair, KeyUsagePurpose, PublicKeyData,
};
use rsa::RsaPrivateKey;
use rsa::pkcs1::{EncodeRsaPrivateKey, LineEnding};
use rsa::pkcs8::EncodePrivateKey;
use rsa::rand_core::OsRng;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use skerry_core::{Code, Error, Result};
use time::{Duration, OffsetDateTime};

/// How long before its making a certificate is valid. The clock of a VM can lag after the laptop has slept.
const BACKDATING: Duration = Duration::days(7);
const LIFETIME: Duration = Duration::days(3650);
const RSA_BITS: usize = 2048;

/// A certificate and its key, as PEM.
#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

/// A certificate authority.
#[derive(Clone, Serialize, Deserialize)]
pub struct Authority {
    /// The common name in its certificate.
    name: String,
    pub identity: Identity,
}

/// The keys that have to outlive a node's machine. Every other certificate is issued anew from these.
#[derive(Clone, Serialize, Deserialize)]
pub struct Keys {
    /// The authority of the API server and of its clients.
    pub(crate) cluster: Authority,
    /// The authority by which extension API servers know the API server.
    pub(crate) front_proxy: Authority,
    /// The authority of etcd and of its clients.
    pub(crate) etcd: Authority,
    /// The key that signs the tokens of service accounts.
    pub(crate) service_account_key: String,
    pub(crate) service_account_public_key: String,
    /// The user's identity, which has full rights through a binding that can be revoked.
    pub(crate) admin: Identity,
    /// Skerry's own identity, which works before any binding exists.
    pub(crate) super_admin: Identity,
}

/// The group that kubeadm binds to `cluster-admin`.
pub const ADMIN_GROUP: &str = "kubeadm:cluster-admins";

const ADMIN_USER: &str = "kubernetes-admin";

/// An RSA key that has no certificate yet.
pub struct RsaKey {
    pair: KeyPair,
    /// The private key in PKCS #1, as kubeadm writes it.
    pem: String,
}

impl RsaKey {
    /// Starts making a key at once, on a thread of its own, since the search for primes can take a second.
    pub fn generate() -> impl Future<Output = Result<Self>> {
        let task = tokio::task::spawn_blocking(|| {
            let key = RsaPrivateKey::new(&mut OsRng, RSA_BITS).map_err(certificate_error)?;
            Ok(Self {
                pair: KeyPair::try_from(key.to_pkcs8_der().map_err(certificate_error)?.as_bytes())
                    .map_err(certificate_error)?,
                pem: key.to_pkcs1_pem(LineEnding::LF).map_err(certificate_error)?.to_string(),
            })
        });
        async { task.await.map_err(certificate_error)? }
    }
}

impl Keys {
    /// Makes all keys as ECDSA. The user's key and the service accounts' are replaced once their RSA keys are ready.
    pub(crate) fn generate() -> Result<Self> {
        let cluster = Authority::generate("kubernetes")?;
        let service_account = KeyPair::generate().map_err(certificate_error)?;
        Ok(Self {
            admin: cluster.client(ADMIN_USER, Some(ADMIN_GROUP))?,
            super_admin: cluster.client("kubernetes-super-admin", Some("system:masters"))?,
            cluster,
            front_proxy: Authority::generate("front-proxy-ca")?,
            etcd: Authority::generate("etcd-ca")?,
            service_account_key: service_account.serialize_pem(),
            service_account_public_key: service_account.public_key_pem(),
        })
    }

    /// Gives the user this key, with a new certificate.
    pub(crate) fn set_admin(&mut self, key: RsaKey) -> Result<()> {
        let parameters = subject(ADMIN_USER, Some(ADMIN_GROUP), Vec::new())?;
        let certificate =
            self.cluster.sign(parameters, vec![ExtendedKeyUsagePurpose::ClientAuth], &key.pair)?;
        self.admin = Identity { certificate, key: key.pem };
        Ok(())
    }

    /// Replaces the key that signs tokens, which is only safe while the cluster has issued none.
    pub(crate) fn set_service_account(&mut self, key: RsaKey) {
        self.service_account_public_key = key.pair.public_key_pem();
        self.service_account_key = key.pem;
    }

    /// Returns a kubeconfig whose cluster, user and context are all called `name`.
    pub(crate) fn kubeconfig(&self, name: &str, server: &str, user: &Identity) -> String {
        let [authority, certificate, key] =
            [&self.cluster.identity.certificate, &user.certificate, &user.key]
                .map(|pem| BASE64_STANDARD.encode(pem));
        format!(
            "apiVersion: v1
kind: Config
clusters:
- name: {name}
  cluster:
    server: {server}
    certificate-authority-data: {authority}
users:
- name: {name}
  user:
    client-certificate-data: {certificate}
    client-key-data: {key}
contexts:
- name: {name}
  context:
    cluster: {name}
    user: {name}
current-context: {name}
"
        )
    }
}

impl Authority {
    fn generate(name: &str) -> Result<Self> {
        let key = KeyPair::generate().map_err(certificate_error)?;
        let certificate = Self::parameters(name)?.self_signed(&key).map_err(certificate_error)?;
        Ok(Self {
            name: name.into(),
            identity: Identity { certificate: certificate.pem(), key: key.serialize_pem() },
        })
    }

    fn parameters(name: &str) -> Result<CertificateParams> {
        let mut parameters = subject(name, None, Vec::new())?;
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        parameters.key_usages.push(KeyUsagePurpose::KeyCertSign);
        Ok(parameters)
    }

    /// Returns the digest of the public key, by which `kubeadm join` recognises the cluster.
    pub fn fingerprint(&self) -> Result<String> {
        let key = KeyPair::from_pem(&self.identity.key).map_err(certificate_error)?;
        Ok(format!("sha256:{}", hex::encode(Sha256::digest(key.subject_public_key_info()))))
    }

    /// Issues the identity of a user, who may be a member of one group.
    pub fn client(&self, name: &str, group: Option<&str>) -> Result<Identity> {
        self.issue(subject(name, group, Vec::new())?, vec![ExtendedKeyUsagePurpose::ClientAuth])
    }

    /// Issues the identity of a server that has these names and addresses.
    pub fn server(&self, name: &str, hosts: &[String]) -> Result<Identity> {
        self.issue(subject(name, None, hosts.into())?, vec![ExtendedKeyUsagePurpose::ServerAuth])
    }

    /// Issues an identity that is both server and client, for etcd, which also dials itself.
    pub fn peer(&self, name: &str, hosts: &[String]) -> Result<Identity> {
        let purposes = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        self.issue(subject(name, None, hosts.into())?, purposes)
    }

    fn issue(
        &self,
        parameters: CertificateParams,
        purposes: Vec<ExtendedKeyUsagePurpose>,
    ) -> Result<Identity> {
        let key = KeyPair::generate().map_err(certificate_error)?;
        Ok(Identity { certificate: self.sign(parameters, purposes, &key)?, key: key.serialize_pem() })
    }

    fn sign(
        &self,
        mut parameters: CertificateParams,
        purposes: Vec<ExtendedKeyUsagePurpose>,
        key: &KeyPair,
    ) -> Result<String> {
        parameters.is_ca = IsCa::ExplicitNoCa;
        parameters.extended_key_usages = purposes;
        parameters.use_authority_key_identifier_extension = true;
        let issuer = Issuer::new(
            Self::parameters(&self.name)?,
            KeyPair::from_pem(&self.identity.key).map_err(certificate_error)?,
        );
        Ok(parameters.signed_by(key, &issuer).map_err(certificate_error)?.pem())
    }
}

fn subject(name: &str, group: Option<&str>, hosts: Vec<String>) -> Result<CertificateParams> {
    let mut parameters = CertificateParams::new(hosts).map_err(certificate_error)?;
    parameters.distinguished_name = DistinguishedName::new();
    if let Some(group) = group {
        parameters.distinguished_name.push(DnType::OrganizationName, group);
    }
    parameters.distinguished_name.push(DnType::CommonName, name);
    parameters.not_before = OffsetDateTime::now_utc() - BACKDATING;
    parameters.not_after = OffsetDateTime::now_utc() + LIFETIME;
    parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    Ok(parameters)
}

fn certificate_error(error: impl std::fmt::Display) -> Error {
    Error::new(Code::Provider, format!("A certificate could not be made: {error}."))
}
