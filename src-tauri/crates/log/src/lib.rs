//! Skerry's log.
