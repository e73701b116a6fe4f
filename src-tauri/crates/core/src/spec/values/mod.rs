//! The single values that a spec is made of, each with the rules by which it is read.

pub(crate) mod choice;
pub(crate) mod labels;
pub mod names;
pub(crate) mod quantity;
pub(crate) mod release;
pub(crate) mod switch;

pub use self::labels::{
    CONTROL_PLANE_ROLE, Labels, NodeMetadata, POOL_LABEL, Taint, TaintEffect, is_reserved, label_texts,
    parse_label,
};
pub use self::quantity::{ByteSize, Cores, GIB, MIB, NodeSize, Seconds, parse_count};
pub use self::release::Release;
pub use self::switch::parse_switch;
