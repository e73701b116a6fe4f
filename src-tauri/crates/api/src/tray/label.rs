//! Helpers for the labels of menu entries.

use skerry_core::text::printable;

const MAX_CHARACTERS: usize = 60;

/// Makes text that comes from outside Skerry printable, and short enough for a menu.
pub(super) fn shortened(text: &str) -> String {
    printable(text).chars().take(MAX_CHARACTERS).collect()
}

/// Marks the label of the current context. The mark is text, because a check item ticks itself even when the
/// switch fails.
pub(super) fn ticked(label: &str) -> String {
    format!("✓ {label}")
}
