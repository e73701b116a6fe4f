//! These tests take turns on one hub, with no other cluster beside it.

mod app;
mod claims;
mod nodes;
mod operator;
mod slow;

use crate::support::hub::Hub;

/// `.config/nextest.toml` runs this before the others.
#[test]
fn the_hub_is_created() {
    let hub = Hub::take();
    assert_eq!(hub.home.status("hub"), "ready");
    assert_eq!(hub.script("kubectl get nodes --no-headers | wc -l"), "2");
}

/// `.config/nextest.toml` runs this after the others.
#[test]
fn the_hub_is_deleted() {
    Hub::delete();
}
