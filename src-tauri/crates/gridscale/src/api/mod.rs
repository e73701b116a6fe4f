//! Talks to gridscale's API: its addresses, headers, rate limits and errors.

mod adapter;
mod client;
mod errors;

pub use client::{Api, DEFAULT_URL, TITLE};
pub use errors::reason;
