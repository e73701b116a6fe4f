//! Talks to one service: within its rate limits, and without repeating a request that may have arrived.

mod adapter;
mod address;
mod client;
mod message;
mod redact;
mod transport;

pub use adapter::ApiAdapter;
pub use address::Address;
pub use client::Client;
pub use message::{Body, Method, Request, Response, whole_number};
pub use redact::{one_sentence, without_secrets};
pub use transport::WRITE_TIMEOUT;
