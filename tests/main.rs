//! Tests of the real programs against a real engine. `scripts/test` provides what they need.

#![allow(clippy::unwrap_used)]

mod support;

mod cluster;
mod conformance;
mod editor;
mod failures;
mod images;
mod kills;
mod pools;
mod recovery;
mod refusals;
mod spec_files;
mod tray;
mod upgrade;
mod window;
