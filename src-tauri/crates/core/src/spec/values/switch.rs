//! Booleans as people write them.

use crate::error::ValueError;
use crate::text::quoted;

/// Reads a boolean as YAML 1.1 spells it, which is what kind reads.
pub fn parse_switch(text: &str) -> Result<bool, ValueError> {
    match text.to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        _ => Err(ValueError::new(
            format!("{} is neither true nor false.", quoted(text)),
            "Write true or false.",
        )),
    }
}
