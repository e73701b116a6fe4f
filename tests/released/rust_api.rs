//! The public Rust items of the release. The test is that this compiles.

#![allow(warnings, clippy::all)]

include!("../fixtures/released/rust_api.rs");
