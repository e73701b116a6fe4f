//! What the keeper tells the user through the desktop.

/// The content of a desktop notification. It holds no text but Skerry's own and the names of clusters.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    /// What has happened, in one line.
    pub title: String,
    /// What the user can do about it.
    pub body: String,
}
