//! Tests of the real programs against a real engine. `scripts/test` provides what they need.

#![allow(clippy::unwrap_used)]

mod support;

mod access_window;
mod cluster;
mod conformance;
mod editor;
mod exports;
mod failures;
mod images;
mod kills;
mod merging;
mod pools;
mod recovery;
mod refusals;
mod spec_files;
mod tray;
mod upgrade;
mod window;
