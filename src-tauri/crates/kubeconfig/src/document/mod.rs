//! A YAML or JSON text that is changed in place, so that its comments, order and layout stay.

mod block;
mod edit;
mod flow;
mod lines;
mod parse;

pub use block::nested as yaml_lines;
pub use edit::{Document, Original, is_empty_value};
pub use parse::Syntax;
