//! The real CLI against the simulated services. These tests have no Docker and no display.

mod database;
mod disks;
mod docker_engines;
mod import;
mod kubeconfigs;
mod lifetime;
mod log;
mod providers;
mod ready_pools;
mod runs;
mod terminals;
