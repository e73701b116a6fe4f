//! The CA certificates that nodes trust beside the usual ones.

use std::io::Read;

use pem::{EncodeConfig, LineEnding, Pem};
use rsa::pkcs8::der::asn1::AnyRef;
use rsa::pkcs8::der::{Decode, Tag, Tagged};
use skerry_core::error::ValueError;
use skerry_core::text::quoted;

const MAX_BYTES: u64 = 1 << 20;
const BEGIN: &str = "-----BEGIN CERTIFICATE-----";
const LABEL: &str = "CERTIFICATE";

/// Returns the certificates in a PEM or DER file, each as PEM, without whatever else the file holds.
pub fn read(path: &str) -> Result<Vec<String>, ValueError> {
    let refuse = |cause: &dyn std::fmt::Display| {
        ValueError::new(
            format!("The certificate {} cannot be read: {cause}.", quoted(path)),
            "Name a PEM or DER file.",
        )
    };
    if !std::fs::metadata(path).map_err(|error| refuse(&error))?.is_file() {
        return Err(refuse(&"it is not a file"));
    }
    let mut bytes = Vec::new();
    let file = skerry_files::open(path).map_err(|error| refuse(&error))?;
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes).map_err(|error| refuse(&error))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(refuse(&"it is larger than 1 MiB"));
    }
    parse(&bytes).ok_or_else(|| refuse(&"it holds no whole certificate"))
}

/// Returns whether the bytes are one whole X.509 certificate: its content, a signature's algorithm and a signature.
fn is_certificate(der: &[u8]) -> bool {
    Vec::<AnyRef>::from_der(der)
        .is_ok_and(|parts| parts.iter().map(Tagged::tag).eq([Tag::Sequence, Tag::Sequence, Tag::BitString]))
}

/// Returns nothing unless there is at least one certificate, and every one that begins is whole.
fn parse(bytes: &[u8]) -> Option<Vec<String>> {
    if is_certificate(bytes) {
        return Some(vec![encode(bytes)]);
    }
    // The remarks between certificates may be in any encoding.
    let text = skerry_core::spec::file::encoding::decode(bytes)
        .unwrap_or_else(|_| String::from_utf8_lossy(bytes).into());
    // A blank line would make the lines above it count as headers.
    let text = text.lines().filter(|line| !line.trim().is_empty()).collect::<Vec<_>>().join("\n");
    let decode = |(start, _)| {
        let block = pem::parse(&text[start..]).ok()?;
        is_certificate(block.contents()).then(|| encode(block.contents()))
    };
    text.match_indices(BEGIN).map(decode).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}

/// Returns the PEM that nodes are given. It is part of their config hash, so its layout must stay as it is.
fn encode(der: &[u8]) -> String {
    pem::encode_config(&Pem::new(LABEL, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_certificate_reads_alike_however_it_was_saved_and_its_key_stays_behind() {
        let identity = crate::pki::Keys::generate().unwrap().cluster.identity;
        let clean = parse(identity.certificate.as_bytes()).unwrap();
        assert_eq!(clean, [identity.certificate.replace('\r', "")]);
        let der = pem::parse(&clean[0]).unwrap().into_contents();
        let windows =
            format!("\u{feff}Subject: a\n{}{}", identity.key, identity.certificate).replace('\n', "\r\n");
        let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let indented = identity.certificate.replace('\n', "\n\n  ");
        for bytes in [der, windows.into_bytes(), wide, indented.into_bytes()] {
            assert_eq!(parse(&bytes).as_ref(), Some(&clean));
        }
        assert_eq!(parse(identity.key.as_bytes()), None);
        assert_eq!(parse(&identity.certificate.as_bytes()[..200]), None);
        let cut_short = format!("{}{}", identity.certificate, &identity.certificate[..200]);
        assert_eq!(parse(cut_short.as_bytes()), None);
    }

    #[test]
    fn the_pem_that_is_hashed_has_lines_of_64_characters() {
        assert_eq!(
            encode(&[0; 49]),
            format!("{BEGIN}\n{}\nAA==\n-----END CERTIFICATE-----\n", "A".repeat(64))
        );
    }
}
