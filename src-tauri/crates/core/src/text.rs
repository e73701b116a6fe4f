//! Wording that all messages share, and macros for types that are stored as text.

const MAX_QUOTE_LENGTH: usize = 80;

/// Quotes what a user typed. It is shortened, and its control characters are made visible.
pub fn quoted(text: &str) -> String {
    let head: String = text.chars().take(MAX_QUOTE_LENGTH).collect();
    let cut = if head.len() < text.len() { "…" } else { "" };
    format!("“{}{cut}”", printable(&head))
}

/// Escapes the characters with which a text could steer a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        let reverses_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if (character.is_control() && character != '\t') || reverses_text {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Returns a count with its noun, such as `1 node` or `3 nodes`.
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// Joins the items with commas.
pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Returns a value as text, or an empty string if there is none.
pub(crate) fn written(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

/// Returns a text without the blanks around it, or `None` if nothing else is in it.
pub(crate) fn stated(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

/// Returns the candidate that `typed` is probably a misspelling of.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(MAX_QUOTE_LENGTH).collect();
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(&typed, &candidate.to_lowercase()), candidate))
        .filter(|(distance, candidate)| *distance <= (candidate.len() / 3).max(1))
        .min()
        .map(|(_, candidate)| candidate)
}

/// Implements serde for a type through its `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }

        $crate::text::typed_as!($type, String);
    };
}

/// Implements serde for an enum with `#[serde(remote = "Self")]`, so that a word that it lacks is read as its
/// `Unknown`. `#[serde(other)]` would do the same, but widens the TypeScript type to any string.
#[macro_export]
macro_rules! serde_with_unknown {
    ($type:ty) => {
        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $type {
            fn deserialize<D: serde::Deserializer<'de>>(
                deserializer: D,
            ) -> std::result::Result<Self, D::Error> {
                let word = <String as serde::Deserialize>::deserialize(deserializer)?;
                let word = serde::de::value::StringDeserializer::<D::Error>::new(word);
                Ok(Self::deserialize(word).unwrap_or(Self::Unknown))
            }
        }
    };
}

/// Gives a type the TypeScript type of another.
macro_rules! typed_as {
    ($type:ty, $other:ty) => {
        impl specta::Type for $type {
            fn definition(types: &mut specta::Types) -> specta::datatype::DataType {
                <$other as specta::Type>::definition(types)
            }
        }
    };
}

pub(crate) use {serde_as_text, typed_as};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_are_short_and_cannot_steer_a_terminal() {
        assert_eq!(quoted("a\u{1b}[2Jb\n"), "“a\\u{1b}[2Jb\\n”");
        assert_eq!(quoted(&"x".repeat(5000)).chars().count(), MAX_QUOTE_LENGTH + 3);
    }

    #[test]
    fn suggests_only_close_words() {
        assert_eq!(nearest("memroy", ["cores", "memory"]), Some("memory"));
        assert_eq!(nearest("nodepools", ["nodePools"]), Some("nodePools"));
        assert_eq!(nearest("zone", ["cores", "memory"]), None);
    }
}
