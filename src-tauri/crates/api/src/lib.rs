//! The page's commands and events, for any host.
