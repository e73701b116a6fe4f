//! The short hash that stands for an add-on's input, an object or a file.

use sha2::{Digest, Sha256};

/// Returns the first half of the content's SHA-256, in hex. Digests are stored, so their form must not change.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(content)[..16])
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_digest_keeps_its_form() {
        assert_eq!(super::digest("abc"), "ba7816bf8f01cfea414140de5dae2223");
    }
}
