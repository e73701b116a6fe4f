//! Turns a file's bytes into text, whichever way an editor or shell saved it.

use crate::error::ValueError;

/// How a file's text is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Encoding {
    units: Units,
    /// Whether the file starts with a byte order mark.
    has_bom: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Units {
    #[default]
    Utf8,
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
}

const BOM: char = '\u{feff}';

/// Reads UTF-8, UTF-16 or UTF-32, with or without a byte order mark. Line ends become `\n`.
pub fn decode(bytes: &[u8]) -> Result<String, ValueError> {
    let (text, _) = Encoding::read(bytes)?;
    Ok(text.trim_start_matches(BOM).replace("\r\n", "\n").replace('\r', "\n"))
}

impl Encoding {
    /// Returns a file's text and its encoding. The line ends are kept, so that `write` gives back the same bytes.
    pub fn read(bytes: &[u8]) -> Result<(String, Self), ValueError> {
        // Without a mark, the zero bytes of a first ASCII character give the encoding away.
        let (units, text) = match bytes {
            [0xFF, 0xFE, 0, 0, ..] | [1..=0x7F, 0, 0, 0, ..] => {
                (Units::Utf32Le, utf32(bytes, u32::from_le_bytes))
            }
            [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, 1..=0x7F, ..] => {
                (Units::Utf32Be, utf32(bytes, u32::from_be_bytes))
            }
            [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => (Units::Utf16Le, utf16(bytes, u16::from_le_bytes)),
            [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => (Units::Utf16Be, utf16(bytes, u16::from_be_bytes)),
            _ => (Units::Utf8, Some(utf8(bytes)?)),
        };
        let text = text
            .ok_or_else(|| ValueError::new("The file is not text, or is cut short.", "Save it as UTF-8."))?;
        Ok(match text.strip_prefix(BOM) {
            Some(rest) => (rest.into(), Self { units, has_bom: true }),
            None => (text, Self { units, has_bom: false }),
        })
    }

    /// Encodes a text in this encoding.
    pub fn write(self, text: &str) -> Vec<u8> {
        let text: String = self.has_bom.then_some(BOM).into_iter().chain(text.chars()).collect();
        match self.units {
            Units::Utf8 => text.into(),
            Units::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Units::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Units::Utf32Le => text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
            Units::Utf32Be => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        }
    }

    /// Returns whether this is UTF-8, with or without a byte order mark.
    pub fn is_utf8(self) -> bool {
        self.units == Units::Utf8
    }
}

fn utf8(bytes: &[u8]) -> Result<String, ValueError> {
    std::str::from_utf8(bytes).map(String::from).map_err(|error| {
        let line = 1 + bytes[..error.valid_up_to()].iter().filter(|&&byte| byte == b'\n').count();
        ValueError::new(
            format!("Line {line} has a character in an unknown encoding."),
            "Save the file as UTF-8.",
        )
    })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Option<String> {
    let (units, []) = bytes.as_chunks() else { return None };
    units.iter().copied().map(unit).map(char::from_u32).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_reads_like_the_clean_file() {
        for text in ["a: é\r\nb: 1\r\n", "\u{feff}a: é\nb: 1\n"] {
            let encodings: [Vec<u8>; 5] = [
                text.into(),
                text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
                text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            ];
            for bytes in encodings {
                assert_eq!(decode(&bytes).unwrap(), "a: é\nb: 1\n");
                let (exact, encoding) = Encoding::read(&bytes).unwrap();
                assert_eq!(encoding.write(&exact), bytes);
            }
        }
    }

    #[test]
    fn a_legacy_encoding_is_named_not_guessed() {
        assert!(decode(b"a: 1\nb: caf\xe9\n").unwrap_err().message.starts_with("Line 2"));
    }
}
