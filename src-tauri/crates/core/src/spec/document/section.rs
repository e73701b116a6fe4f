//! The traits by which the parts of a document are read and written, and the macro that declares a section.

use std::any::TypeId;

use super::scalars::DocumentKind;
use crate::error::Problem;
use crate::spec::yaml::Node;
use crate::spec::yaml::walker::{Cursor, Mapping, Walker};

/// A way in which a field can be written in a file.
pub trait Shape: Default {
    /// Reads the field. If it has another shape, that is noted as a problem, and it is read as empty.
    fn read(reader: &mut Reader, cursor: Cursor) -> Self;

    /// Returns the lines of the field under `key`, or none if it is empty.
    fn write(&self, key: &str) -> Vec<String>;
}

/// A map with fixed keys. [`section!`] implements this.
pub trait Section: Default + 'static {
    /// The names of the struct's fields.
    const FIELDS: &[&str];
    /// The keys in the order in which they are written, if that is not the order of the fields.
    const WRITE_ORDER: &[&str];

    /// Reads each field from a map whose keys have been checked.
    fn read_fields(reader: &mut Reader, mapping: &Mapping) -> Self;

    /// Returns the key and the lines of each field.
    fn write_fields(&self) -> Vec<(String, Vec<String>)>;

    /// Returns the section's identity and keys.
    fn info() -> SectionInfo {
        SectionInfo {
            id: TypeId::of::<Self>(),
            keys: Self::FIELDS.iter().map(|field| key_of(field)).collect(),
        }
    }

    /// Returns the lines of all fields.
    fn lines(&self) -> Vec<String> {
        self.lines_of(|_| true)
    }

    /// Returns the lines of the fields whose keys are wanted.
    fn lines_of(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let mut fields = self.write_fields();
        fields.retain(|(key, _)| is_wanted(key));
        fields.sort_by_key(|(key, _)| {
            Self::WRITE_ORDER.iter().position(|listed| listed == key).unwrap_or(usize::MAX)
        });
        fields.into_iter().flat_map(|(_, lines)| lines).collect()
    }
}

/// What is known of a section without a value of it.
pub struct SectionInfo {
    id: TypeId,
    /// The keys, in the order in which messages list them.
    pub keys: Vec<String>,
}

impl SectionInfo {
    /// Returns whether this describes the section `S`.
    pub fn is<S: Section>(&self) -> bool {
        self.id == TypeId::of::<S>()
    }

    /// Returns whether the section has a field with this key.
    pub fn has(&self, key: &str) -> bool {
        self.keys.iter().any(|known| known == key)
    }
}

/// The state of reading one document.
pub struct Reader<'a> {
    pub walker: &'a mut Walker,
    /// The whole document.
    pub root: &'a Node,
    /// The kind of the document, which decides what its `spec` holds.
    pub kind: DocumentKind,
    /// Words the problem with a key, on its line, that a section does not have.
    pub explain_unknown_key: fn(&SectionInfo, &str, u32) -> Problem,
}

impl Reader<'_> {
    /// Reads a section, and notes each key that it does not have.
    pub fn section<S: Section>(&mut self, cursor: Cursor) -> S {
        let info = S::info();
        let known: Vec<_> = info.keys.iter().map(String::as_str).collect();
        let explain = self.explain_unknown_key;
        let mapping = self.walker.mapping(cursor, &known, |key, line| explain(&info, key, line));
        S::read_fields(self, &mapping)
    }
}

/// Returns the key of a field in a file, which is its name in camel case.
pub fn key_of(field: &str) -> String {
    let mut words = field.split('_');
    let mut key = words.next().unwrap_or_default().to_owned();
    for word in words {
        let (initial, rest) = word.split_at(1);
        key += &initial.to_uppercase();
        key += rest;
    }
    key
}

/// Declares a struct that is a section of the file, with its schema, its keys, and how it is read and written.
macro_rules! section {
    (
        $(#[$($attribute:tt)*])*
        pub struct $name:ident { $($(#[$($field_attribute:tt)*])* pub $field:ident: $shape:ty,)+ }
        $(const WRITE_ORDER = [$($key:literal),+];)?
    ) => {
        #[derive(Default, schemars::JsonSchema)]
        #[schemars(default, deny_unknown_fields, rename_all = "camelCase")]
        $(#[$($attribute)*])*
        pub struct $name {
            $($(#[$($field_attribute)*])* pub $field: $shape,)+
        }

        impl Section for $name {
            const FIELDS: &[&str] = &[$(stringify!($field)),+];
            const WRITE_ORDER: &[&str] = &[$($($key),+)?];

            fn read_fields(reader: &mut Reader, mapping: &Mapping) -> Self {
                Self { $($field: Shape::read(reader, mapping.field(&key_of(stringify!($field)))),)+ }
            }

            fn write_fields(&self) -> Vec<(String, Vec<String>)> {
                let mut fields = Vec::new();
                $(
                    let key = key_of(stringify!($field));
                    let lines = self.$field.write(&key);
                    fields.push((key, lines));
                )+
                fields
            }
        }

        impl Shape for $name {
            fn read(reader: &mut Reader, cursor: Cursor) -> Self {
                reader.section(cursor)
            }

            fn write(&self, key: &str) -> Vec<String> {
                emitter::section(key, self.lines())
            }
        }
    };
}

pub(super) use section;
