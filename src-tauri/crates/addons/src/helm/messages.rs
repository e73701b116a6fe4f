//! Classifies Helm's error messages. All code that looks at their wording is in this file.

use skerry_core::error::ValueError;

/// Returns whether Helm lacks the cached index of one of the user's repositories.
pub fn lacks_repository_index(error: &ValueError) -> bool {
    error.message.contains("no cached repo found")
}

/// Returns whether the chart has an object of a kind that the cluster does not know.
pub fn is_unknown_kind(error: &ValueError) -> bool {
    error.message.contains("no matches for kind")
}

/// Replaces what Helm says after it has named a Secret, since that may quote a value.
pub fn redacted(mut error: ValueError) -> ValueError {
    let ends = ["Kind=Secret", "kind Secret", "ValidationError(Secret"]
        .map(|phrase| Some(error.message.find(phrase)? + phrase.len()));
    if let Some(end) = ends.into_iter().flatten().min() {
        error
            .message
            .replace_range(end.., "…: a key or a value is invalid, or a field has changed that cannot.");
    }
    error
}
