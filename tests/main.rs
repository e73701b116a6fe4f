//! Tests of the real programs against a real engine. `scripts/test` provides what they need.

#![allow(clippy::unwrap_used)]

mod support;

mod cluster;
mod failures;
mod images;
mod refusals;
mod tray;
mod window;
