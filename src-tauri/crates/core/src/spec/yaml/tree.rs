//! The tree that a YAML document is read into.

use std::ops::Range;
use std::rc::Rc;

/// A value, with its place in the text.
#[derive(Clone, Debug)]
pub struct Node {
    /// The line on which the value starts, counted from 1.
    pub line: u32,
    /// The bytes of the text that hold the value. A value that is left out has an empty range.
    pub span: Range<usize>,
    /// How the value is written.
    pub form: Form,
    /// The value, which aliases share with their anchor.
    pub value: Rc<Value>,
}

/// How a value is written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// It is a scalar without quotes.
    Plain,
    /// It is a scalar in quotes, or a block of text.
    Quoted,
    /// It is a list or a map in brackets or braces.
    Flow,
    /// It is a list or a map that is written by indentation.
    Block,
    /// It refers to an anchor.
    Alias,
}

/// The content of a node.
#[derive(Debug)]
pub enum Value {
    /// The value is null, or left out.
    Null,
    /// The value is a scalar, in the spelling of the file.
    Text(String),
    /// The value is a list.
    List(Vec<Node>),
    /// The value is a map, whose entries keep the order of the file.
    Map(Vec<Entry>),
}

/// One key of a map, with its value.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The text of the key.
    pub key: String,
    /// The line of the key, counted from 1.
    pub line: u32,
    /// The bytes of the text that hold the key.
    pub key_span: Range<usize>,
    /// The value of the key.
    pub node: Node,
}

impl Node {
    /// Returns whether the value is null or left out.
    pub(crate) fn is_null(&self) -> bool {
        matches!(*self.value, Value::Null)
    }
}
