//! Uploads, downloads and typed paths.

use serde_json::{Value, json};

use super::client::Served;
use crate::support::{Home, assert_mentions, until};

/// A user whose temporary files are in their `tmp`.
fn user() -> Home {
    let home = Home::new();
    home.script("mkdir tmp");
    let folder = home.path("tmp");
    home.with("TMPDIR", folder.to_str().unwrap())
}

#[test]
fn uploads_and_downloads_leave_no_file_and_name_none() {
    let home = user();
    let served = Served::start(&home, "");
    let config = "{kind: Cluster, apiVersion: kind.x-k8s.io/v1alpha4,
        nodes: [{extraMounts: [{hostPath: ./data, containerPath: /data}]}]}";
    let opened = served.post("upload/open_spec?name=../../kind.yaml&arguments=null", config).send().json();
    assert_mentions(opened["result"]["text"].as_str().unwrap(), &["./data:/data"]);
    assert!(!home.path("kind.yaml").exists());

    let saved = served.call("save_spec", json!({"name": "../../shop", "text": "a: 1"}));
    let download = &saved["effects"][0];
    assert_eq!([&saved["result"], &download["name"]], ["shop.yaml"; 2]);
    let fetch = || served.request(&format!("GET {}", download["url"].as_str().unwrap()));
    assert_eq!(fetch().send().status, 401);
    assert_eq!(fetch().with("Cookie", &served.cookie).send().body, "a: 1");
    assert_eq!(fetch().with("Cookie", &served.cookie).send().status, 404, "its address works once");
    until("the files to go", || home.script("ls -A tmp").is_empty());
}

#[test]
fn a_path_that_is_kept_has_to_be_typed_and_to_exist() {
    let home = user();
    home.write("shop/ca.pem", "");
    let served = Served::start(&home, "");
    let typed = |path: &str, is_folder: bool| {
        served.call(&format!("choose_path?path={path}"), json!({"isFolder": is_folder}))
    };
    assert_eq!(typed("~/shop/", true)["result"], json!(home.path("shop")));
    assert_eq!(typed("~/shop/ca.pem", false)["result"], json!(home.path("shop/ca.pem")));
    for (path, is_folder, problem) in [
        ("shop", true, "not a whole path"),
        ("~/absent", true, "Could not find"),
        ("~/shop", false, "is not a file"),
        ("~/shop/ca.pem", true, "is not a folder"),
    ] {
        let reply = typed(path, is_folder);
        assert_eq!(reply["result"], Value::Null);
        assert_mentions(reply["effects"][0]["problem"]["message"].as_str().unwrap(), &[problem]);
    }

    let uploaded =
        served.post("upload/choose_path?name=ca.pem&arguments=%7B%22isFolder%22:false%7D", "").send().json();
    assert_eq!([&uploaded["result"], &uploaded["effects"][0]["kind"]], [&Value::Null, &json!("ask")]);
}
