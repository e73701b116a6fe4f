//! The commands that the page can call.
//!
//! To add one, write an async function with `#[specta]` that takes the `App` first and returns a `Result`, add it
//! to its module's `all`, and generate the bindings again (see `bindings.rs`). Its doc comment appears in those bindings.
//! A call names a command by its function's name.

pub(crate) mod access;
mod addons;
mod clusters;
mod connections;
pub(crate) mod desktop;
mod disk;
mod drift;
mod editor;
mod history;
mod images;
mod links;
mod ready_pools;
mod snapshot_files;
pub(crate) mod snapshots;
mod templates;
mod workloads;

use crate::dispatch::Command;

/// Returns every command. Both the dispatcher and the TypeScript bindings are made from this list.
pub(crate) fn all() -> Vec<Command> {
    let lists = [
        access::all(),
        addons::all(),
        clusters::all(),
        connections::all(),
        desktop::all(),
        disk::all(),
        drift::all(),
        editor::all(),
        history::all(),
        images::all(),
        links::all(),
        ready_pools::all(),
        snapshot_files::all(),
        snapshots::all(),
        templates::all(),
        workloads::all(),
    ];
    lists.into_iter().flatten().collect()
}
