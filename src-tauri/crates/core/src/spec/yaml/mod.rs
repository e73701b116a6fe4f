//! YAML as a tree of texts with their places. Scalars keep their spelling, so `1.30` is not `1.3`.

pub(crate) mod emitter;
pub(crate) mod json;
pub(crate) mod parser;
pub(crate) mod tree;
pub(crate) mod walker;

pub use self::emitter::is_plain_word;
pub use self::json::{data, typed, write};
pub use self::parser::{MAX_DEPTH, Weight, parse};
pub use self::tree::{Entry, Form, Node, Value};
