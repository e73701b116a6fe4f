//! The shapes that a field can have in a file. Each says how it is read, how it is written, and what its schema is.

use std::borrow::Cow;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::scalars::ScalarType;
use super::section::{Reader, Section, Shape};
use crate::spec::yaml::json::KubectlTypes;
use crate::spec::yaml::walker::Cursor;
use crate::spec::yaml::{self, Value, emitter};

/// Gives a shape a schema that stands in place wherever the shape is used.
macro_rules! inline_schema {
    ($shape:ident $(<T: $bound:ident>)?, |$generator:pat_param| $schema:expr) => {
        impl<T $(: $bound)?> schemars::JsonSchema for $shape<T> {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

/// Declares a shape that holds the spelling of values of the type `T`.
macro_rules! spelled_shape {
    ($(#[$attribute:meta])* $shape:ident($content:ty)) => {
        $(#[$attribute])*
        pub struct $shape<T>(pub $content, PhantomData<T>);

        impl<T> Default for $shape<T> {
            fn default() -> Self {
                Self(Default::default(), PhantomData)
            }
        }

        impl<T> From<$content> for $shape<T> {
            fn from(content: $content) -> Self {
                Self(content, PhantomData)
            }
        }
    };
}

spelled_shape! {
    /// A single value.
    Scalar(String)
}

impl<T: ScalarType> Shape for Scalar<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        reader.walker.text(cursor).into()
    }

    fn write(&self, key: &str) -> Vec<String> {
        if T::IS_BARE { emitter::bare(key, &self.0) } else { emitter::text(key, &self.0) }
    }
}

inline_schema!(Scalar<T: ScalarType>, |_| T::schema());

spelled_shape! {
    /// A value that says what the file is. It is checked before the document is read, and so not again.
    Header(String)
}

impl<T> Shape for Header<T> {
    fn read(_: &mut Reader, _: Cursor) -> Self {
        Self::default()
    }

    fn write(&self, key: &str) -> Vec<String> {
        emitter::text(key, &self.0)
    }
}

inline_schema!(Header<T: ScalarType>, |_| T::schema());

spelled_shape! {
    /// A list of single values.
    List(Vec<String>)
}

impl<T> Shape for List<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        reader.walker.texts(cursor).into()
    }

    fn write(&self, key: &str) -> Vec<String> {
        emitter::list(key, &self.0)
    }
}

inline_schema!(List<T: ScalarType>, |_| json_schema!({"type": ["array", "null"], "items": T::schema()}));

spelled_shape! {
    /// A list of single values, or one value without a list around it.
    OneOrMore(Vec<String>)
}

impl<T> Shape for OneOrMore<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        reader.walker.one_or_more(cursor).into()
    }

    fn write(&self, key: &str) -> Vec<String> {
        emitter::list(key, &self.0)
    }
}

inline_schema!(OneOrMore<T: ScalarType>, |_| json_schema!({"type": ["array", "string"], "items": T::schema()}));

spelled_shape! {
    /// A map from any keys to single values, kept as `key=value` texts.
    Pairs(Vec<String>)
}

impl<T> Shape for Pairs<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        reader.walker.pairs(cursor).into()
    }

    fn write(&self, key: &str) -> Vec<String> {
        emitter::pairs(key, &self.0)
    }
}

inline_schema!(Pairs<T: ScalarType>, |_| json_schema!({"type": ["object", "null"], "additionalProperties": T::schema()}));

spelled_shape! {
    /// A list of texts of several lines, each of which may also be written in place as YAML.
    Blocks(Vec<String>)
}

impl<T> Shape for Blocks<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        let entries = reader.walker.list(cursor);
        entries.into_iter().map(|entry| reader.walker.document(entry)).collect::<Vec<_>>().into()
    }

    fn write(&self, key: &str) -> Vec<String> {
        emitter::blocks(key, &self.0)
    }
}

inline_schema!(Blocks<T: ScalarType>, |_| json_schema!({"type": ["array", "null"], "items": T::schema()}));

spelled_shape! {
    /// A map with any content, or a text that holds one. It is kept as the text of its YAML.
    FreeForm(String)
}

impl<T> Shape for FreeForm<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        let Some(node) = cursor.node else { return Self::default() };
        match &*node.value {
            Value::Map(entries) if entries.is_empty() => Self::default(),
            Value::Map(_) => yaml::write(&yaml::typed(node)).into(),
            Value::Null | Value::Text(_) | Value::List(_) => reader.walker.document(cursor).into(),
        }
    }

    fn write(&self, key: &str) -> Vec<String> {
        emitter::section(key, self.0.trim_end_matches(' ').lines().map(String::from).collect())
    }
}

inline_schema!(FreeForm, |_| json_schema!({"type": ["object", "string", "null"]}));

/// Manifests, as a text or as a list of objects and texts. They are kept as one text of YAML documents.
#[derive(Default)]
pub struct Manifests(pub String);

impl Shape for Manifests {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        let is_list = cursor.node.is_some_and(|node| matches!(*node.value, Value::List(_)));
        let entries = if is_list { reader.walker.list(cursor) } else { vec![cursor] };
        let types = KubectlTypes::of(reader.root);
        let mut text = String::new();
        for entry in entries {
            if !text.is_empty() {
                text += if text.ends_with('\n') { "---\n" } else { "\n---\n" };
            }
            text += &match entry.node {
                Some(node) if matches!(*node.value, Value::Map(_)) => yaml::write(&types.convert(node)),
                _ => reader.walker.text(entry),
            };
        }
        Self(text)
    }

    fn write(&self, key: &str) -> Vec<String> {
        emitter::verbatim(key, &self.0)
    }
}

impl JsonSchema for Manifests {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Manifests".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "array", "object"], "items": {"type": ["object", "string"]}})
    }
}

/// A section that is an entry of a list, and starts with its name.
pub trait Named: Section {
    /// Returns the value of the section's field `name`.
    fn name(&self) -> &str;
}

/// A list of named sections.
#[derive(Default)]
pub struct NamedList<T>(pub Vec<T>);

impl<T: Named> Shape for NamedList<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        let entries = reader.walker.list(cursor);
        Self(entries.into_iter().map(|entry| reader.section(entry)).collect())
    }

    fn write(&self, key: &str) -> Vec<String> {
        let write_entry = |entry: &T| emitter::named_entry(entry.name(), entry.lines_of(|key| key != "name"));
        emitter::section(key, self.0.iter().flat_map(write_entry).collect())
    }
}

inline_schema!(NamedList<T: JsonSchema>, |generator| {
    json_schema!({"type": ["array", "null"], "items": generator.subschema_for::<T>()})
});

/// A field of which it matters whether the file states it at all, even as something empty.
#[derive(Default)]
pub struct Stated<T>(pub Option<T>);

impl<T: Shape> Shape for Stated<T> {
    fn read(reader: &mut Reader, cursor: Cursor) -> Self {
        Self(cursor.is_stated().then(|| T::read(reader, cursor)))
    }

    fn write(&self, key: &str) -> Vec<String> {
        self.0.as_ref().map(|value| value.write(key)).unwrap_or_default()
    }
}

inline_schema!(Stated<T: JsonSchema>, |generator| generator.subschema_for::<T>());
