//! The operator on the fake runtime: `fake-operator HUB_FOLDER`. `Hub::spawn_operator` starts it.

#[tokio::main]
async fn main() {
    let hub = std::env::args_os().nth(1).expect("the folder of a hub");
    Box::pin(skerry_fake_hub::operator_main(hub.into())).await;
}
