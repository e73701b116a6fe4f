//! The content of the Secret `NAME-state`: a cluster's private files, each compressed, since the inventory of a large
//! chart would not fit otherwise.

use std::collections::BTreeMap;
use std::io::{self, Read};

use flate2::Compression;
use flate2::read::{GzDecoder, GzEncoder};
use k8s_openapi::ByteString;

const ENDING: &str = ".gz";
/// The files are not unpacked beyond this size in all, since the namespace's users can write the Secret.
const MAX_BYTES: u64 = 32 << 20;

/// Returns the key and the value under which the Secret holds a file.
pub fn pack(name: &str, content: &[u8]) -> io::Result<(String, ByteString)> {
    let mut packed = Vec::new();
    GzEncoder::new(content, Compression::fast()).read_to_end(&mut packed)?;
    Ok((format!("{name}{ENDING}"), ByteString(packed)))
}

/// Returns the name and the content of each file in the Secret's data.
pub fn unpack(data: &BTreeMap<String, ByteString>) -> io::Result<Vec<(String, Vec<u8>)>> {
    let mut left = MAX_BYTES;
    let mut files = Vec::new();
    for (key, ByteString(packed)) in data {
        let Some(name) = key.strip_suffix(ENDING) else { continue };
        let mut content = Vec::new();
        let length = GzDecoder::new(packed.as_slice()).take(left + 1).read_to_end(&mut content)?;
        left =
            left.checked_sub(length as u64).ok_or_else(|| io::Error::other("it holds more than 32 MiB"))?;
        files.push((name.into(), content));
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_come_back_as_they_were_packed_up_to_the_limit() {
        let data = |content: &[u8]| BTreeMap::from([pack("a.json", content).unwrap()]);
        assert_eq!(unpack(&data(b"{}")).unwrap(), [("a.json".into(), b"{}".into())]);
        assert!(unpack(&data(&vec![0; MAX_BYTES as usize + 1])).is_err());
    }
}
