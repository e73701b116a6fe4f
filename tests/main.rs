//! Tests of the real programs against a real engine. `scripts/test` provides what they need.

#![allow(clippy::unwrap_used)]

mod simulators;
mod support;

mod access_window;
mod addons;
mod addons_window;
mod aks;
mod clean_plans;
mod cluster;
mod conformance;
mod connections;
mod daily_loop;
mod editor;
mod exports;
mod failures;
mod following;
mod from_kind;
mod gridscale;
mod images;
mod kills;
mod lifetime;
mod loading;
mod merging;
mod pools;
mod ready_pools;
mod recovery;
mod refusals;
mod remote_faults;
mod remote_window;
mod runs;
mod spec_files;
mod tray;
mod upgrade;
mod window;
