//! The operator on the fake runtime: `fake-operator HUB_FOLDER OWN_FOLDER`. `Hub::spawn_operator` starts it.

use std::path::PathBuf;

#[tokio::main]
async fn main() {
    let folders: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    Box::pin(skerry_fake_hub::operator_main(&folders[0], &folders[1])).await;
}
