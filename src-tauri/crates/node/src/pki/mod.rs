//! A cluster's own keys and certificates, and the user's CA certificates that its nodes trust.

mod keys;
pub mod trust;

pub use self::keys::Keys;
pub(crate) use self::keys::{ADMIN_GROUP, Identity, RsaKey};
