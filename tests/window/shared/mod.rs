//! These tests take turns on the shared cluster.

mod access;
mod addons;
mod gridscale;
