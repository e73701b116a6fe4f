use serde_json::{Value, json};

use super::client::{DynamicClient, WriteMode};
use crate::mock_server::{MockServer, Reply};
use crate::object::ObjectKey;

fn widget() -> Value {
    json!({"apiVersion": "example.dev/v1", "kind": "Widget", "metadata": {"name": "a", "namespace": "shop", "novel": 1}})
}

fn resources() -> Reply {
    let resource = |name| json!({"name": name, "kind": "Widget", "namespaced": true, "verbs": []});
    Reply::json(json!({
        "groupVersion": "example.dev/v1",
        "resources": [resource("widgetry/status"), resource("widgetry")],
    }))
}

async fn connect(replies: impl IntoIterator<Item = Reply>) -> (MockServer, DynamicClient) {
    let server = MockServer::start(replies).await;
    let client = DynamicClient::connect(&server.kubeconfig()).await.unwrap();
    (server, client)
}

#[tokio::test]
async fn a_new_kind_is_seen_at_once_and_then_remembered() {
    let replies = [Reply::failure(404, "no"), resources(), Reply::json(widget()), Reply::failure(404, "no")];
    let (server, client) = connect(replies).await;
    let key = ObjectKey::of(&widget());
    assert_eq!(client.get(&key).await.unwrap(), None);
    assert_eq!(client.get(&key).await.unwrap(), Some(widget()));
    assert_eq!(client.get(&key).await.unwrap(), None);
    let discovery = "GET /apis/example.dev/v1";
    let read = "GET /apis/example.dev/v1/namespaces/shop/widgetry/a";
    assert_eq!(server.requests(), [discovery, discovery, read, read]);
}

#[tokio::test]
async fn a_broken_aggregated_api_has_no_kinds_until_it_recovers() {
    // kube repeats a request whose status is 503, so the second lookup gets the third reply.
    let (_server, client) =
        connect([Reply::text(200, "<html>"), Reply::failure(503, "down"), resources()]).await;
    let key = ObjectKey::of(&widget());
    assert_eq!(client.is_namespaced(&key).await.unwrap(), None);
    assert_eq!(client.is_namespaced(&key).await.unwrap(), Some(true));
}

#[tokio::test]
async fn writes_are_strict_and_a_dry_run_says_so() {
    let stored = Reply::json(widget());
    let (server, client) = connect([resources(), stored.clone(), stored.clone(), stored]).await;
    client.apply(&widget(), "me", WriteMode::DryRun).await.unwrap();
    client.create(&widget(), "me", WriteMode::DryRun).await.unwrap();
    client.merge_patch(&ObjectKey::of(&widget()), &json!({}), "me", WriteMode::Persist).await.unwrap();
    let path = "/apis/example.dev/v1/namespaces/shop/widgetry";
    let requests: Vec<_> = server.requests().iter().map(|request| request.replace("?&", "?")).collect();
    assert_eq!(
        requests[1..],
        [
            format!("PATCH {path}/a?dryRun=All&force=true&fieldManager=me&fieldValidation=Strict"),
            format!("POST {path}?dryRun=All&fieldManager=me&fieldValidation=Strict"),
            format!("PATCH {path}/a?fieldManager=me&fieldValidation=Strict"),
        ]
    );
}

#[tokio::test]
async fn an_impossible_name_or_version_reaches_no_other_path() {
    let (server, client) = connect([resources()]).await;
    let key = ObjectKey::of(&widget());
    assert_eq!(client.get(&ObjectKey { api_version: "../v1?x".into(), ..key.clone() }).await.unwrap(), None);
    assert_eq!(client.get(&ObjectKey { name: "a/status".into(), ..key }).await.unwrap(), None);
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_name_that_rbac_allows_is_escaped_in_the_path() {
    let stored = Reply::json(widget());
    let (server, client) = connect([resources(), stored.clone(), stored.clone(), stored]).await;
    let mut object = widget();
    object["metadata"]["name"] = "team: ü?#".into();
    let key = ObjectKey::of(&object);
    client.get(&key).await.unwrap();
    client.apply(&object, "me", WriteMode::Persist).await.unwrap();
    client.delete(&key).await.unwrap();

    let requests = server.requests();
    let paths: Vec<_> = requests[1..].iter().map(|request| request.split('?').next().unwrap()).collect();
    let path = "/apis/example.dev/v1/namespaces/shop/widgetry/team:%20%C3%BC%3F%23";
    assert_eq!(paths, ["GET", "PATCH", "DELETE"].map(|method| format!("{method} {path}")));
}

#[tokio::test]
async fn a_server_that_hangs_up_is_an_outage() {
    let (_server, client) = connect([Reply::Hangup]).await;
    let error = client.events("shop").await.unwrap_err();
    assert!(error.is_outage() && error.message.starts_with("The cluster's API server does not answer: "));
}
