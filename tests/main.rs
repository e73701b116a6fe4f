//! Tests of the real programs, in tiers by what they need. `scripts/test` provides that, and
//! `.config/nextest.toml` gives it to each test by the name of its module.

#![cfg(target_os = "linux")]
#![allow(clippy::unwrap_used)]

mod simulators;
mod support;

mod browser;
mod chart;
mod cli;
mod cluster;
mod released;
mod serve;
mod slow;
mod window;
mod workspace;
