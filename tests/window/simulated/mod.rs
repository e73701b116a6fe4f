//! These tests see a real Docker engine, but their clusters are simulated.

mod forms;
mod input;
mod launch;
mod plain_text;
mod screens;
mod settings;
mod tray;
