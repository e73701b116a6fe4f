//! The real window and tray, in WebKit. Each test has a display and a session bus of its own.

mod dedicated;
mod shared;
mod simulated;
