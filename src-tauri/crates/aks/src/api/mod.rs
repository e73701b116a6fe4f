//! Talks to Azure's API: its addresses, its sign-in and its errors.

mod adapter;
mod client;
mod errors;
mod sign_in;

pub use client::{Api, DEFAULT_URL, TITLE};
pub use errors::reason;
pub use sign_in::DEFAULT_AUTHORITY;
