//! [`Engine`](engine::Engine) and its methods, by subject. Each method only passes the call on to a service, and no
//! service knows of this module.

mod access;
mod addons;
pub mod builder;
mod clusters;
mod connections;
mod disk;
pub mod engine;
mod history;
mod keeper;
mod operations;
mod ready_pools;
mod settings;
mod snapshots;
mod workloads;
