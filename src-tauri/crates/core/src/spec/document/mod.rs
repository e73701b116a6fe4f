//! The format of spec files, declared once.
//!
//! The structs in `sections` give the JSON Schema, the keys and shapes that a file is read by, and the layout in which
//! it is written. Each of their fields has a shape from `shapes`, such as a list, and a type of value from `scalars`,
//! such as a port. A value keeps its spelling, since a file with mistakes has to be read and written too: the draft
//! that a document converts to is where values are parsed.

mod convert;
mod hints;
mod scalars;
mod section;
mod sections;
mod shapes;
#[cfg(test)]
mod tests;

pub(super) use self::scalars::{API_VERSION, DocumentKind};
pub(super) use self::sections::Document;

use self::section::{Reader, Section};
use crate::spec::yaml::Node;
use crate::spec::yaml::walker::{Cursor, Walker};

impl Document {
    /// Reads all that can be read of a file of this kind. `walker` gets the lines, and each problem of structure.
    pub fn read(root: &Node, kind: DocumentKind, walker: &mut Walker) -> Self {
        walker.lines.insert(String::new(), root.line);
        let mut reader = Reader { walker, root, kind, explain_unknown_key: hints::unknown_key };
        reader.section(Cursor::root(root))
    }

    /// Returns the text of the file.
    pub fn to_yaml(&self) -> String {
        self.lines().join("\n") + "\n"
    }
}
