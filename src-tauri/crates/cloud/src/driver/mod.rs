//! Makes a `Provider` of a managed service: finds its clusters, and creates, changes and deletes them.

mod adoption;
mod creation;
mod journal;
mod lookup;
mod provider;
mod reconciler;
mod steps;

pub use lookup::ID_LABEL;

/// The `Provider` for a [`ManagedService`](crate::ManagedService).
pub struct Driver<S> {
    /// The service, with the account through which it is reached.
    pub service: S,
    /// The id that labels this home's resources.
    pub home: String,
}
