//! A client for objects of any kind, which it handles as JSON.

pub mod client;
mod discovery;
pub mod parallel;
#[cfg(test)]
mod tests;
mod transport;
