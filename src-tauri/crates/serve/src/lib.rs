//! Serves the page and its commands to a browser, as another host of `skerry-api`.
//!
//! Whoever reaches the commands can start privileged containers. `docs/serve.md` explains what guards them.
//!
//! | Module | Job |
//! |---|---|
//! | `refusal` | The answer to a request that is not served. |
//! | `secrets` | The token, and the cookie and the key that a browser gets for it. |
//! | `guards` | Checks where a request comes from, and what it proves. |
//! | `page` | The page's files, under its content security policy. |
//! | `tab` | What a command asks of the tab that called it: a file, the clipboard, a link. |
//! | `host` | The API's `Host`, and the stream of its events. |
//! | `downloads` | Hands a saved file to the browser. |
//! | `calls` | Runs a command for a tab. |
//! | `server` | Puts these together on a port. |

#![warn(missing_docs)]

mod calls;
mod downloads;
mod guards;
mod host;
mod page;
mod platform;
mod refusal;
mod secrets;
mod server;
mod tab;

pub use page::PageFiles;
pub use server::Server;
