//! The events that the page listens to.

/// A sign that something has changed. An event carries no data: the page fetches that with a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The clusters, the templates, the snapshots or the ready pools have changed.
    OverviewChanged,
    /// The user's kubeconfig, the exports or the settings have changed.
    AccessChanged,
    /// The tray or the system wants the page to show something.
    IntentQueued,
}

impl Event {
    /// Every event that there is.
    pub const ALL: [Self; 3] = [Self::OverviewChanged, Self::AccessChanged, Self::IntentQueued];

    /// Returns the name under which the page listens to this event.
    pub fn name(self) -> &'static str {
        match self {
            Self::OverviewChanged => "overview-changed",
            Self::AccessChanged => "access-changed",
            Self::IntentQueued => "intent-queued",
        }
    }
}
