//! Adding, picking up and removing connections, and where their secrets end up.

use serde_json::json;

use crate::simulators::Simulator;
use crate::simulators::aks::{Aks, CLI_TOKEN, SUBSCRIPTION, TENANT};
use crate::simulators::gridscale::{Gridscale, TOKEN, USER};
use crate::support::{Home, Outcome, assert_mentions};

fn names(home: &Home) -> String {
    let connections = home.json("connection list");
    connections
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["name"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

fn adding(token: &str, url: &str) -> String {
    format!("printf '{token}\\r\\n' | skerry connection add work -p gridscale userId={USER} url={url}")
}

#[test]
fn a_connection_is_tested_saved_used_and_removed() {
    let service = Simulator::<Gridscale>::start();
    let home = Home::new();
    let attempt = |script: &str| Outcome::of(home.command("bash").args(["-c", script]));
    home.run("create -c gridscale").fails_with(&["no connection called “gridscale”", "GRIDSCALE_TOKEN"]);
    home.run("connection add work -p gridscale userId=a token=b").fails_with(&["shell's history"]);
    attempt(&adding(TOKEN, "http://gridscale.invalid")).fails_with(&["loopback only"]);
    let refused =
        attempt(&adding("a-wrong-token", &service.url)).fails_with(&["does not accept the credentials"]);
    assert!(!refused.stderr.contains("a-wrong-token"));
    assert_eq!(names(&home), "docker");

    assert_mentions(&attempt(&adding(TOKEN, &service.url)).ok(), &["work.secret"]);
    attempt(&adding(TOKEN, &service.url)).fails_with(&["already exists"]);
    assert_mentions(&home.run("connection test work").ok(), &["offers 1.32, 1.31, 1.30"]);
    home.run("create shop -c work").ok();
    assert_eq!(home.files_with(TOKEN), ["work.secret"]);
    assert_eq!(home.script(r#"stat -c %a "$SKERRY_HOME/connections/work.secret""#), "600");
    assert!(!home.json("connection list").to_string().contains(TOKEN));

    home.run("connection remove work").fails_with(&["still has clusters", "shop"]);
    home.run("delete shop --yes").ok();
    home.run("connection remove work").ok();
    assert_eq!((names(&home), home.files_with(TOKEN)), ("docker".into(), vec![]));
}

#[test]
fn a_token_goes_to_the_keyring_where_there_is_one() {
    let service = Simulator::<Gridscale>::start();
    let home = Home::new().with("SKERRY_KEYRING", "on");
    let session = format!(
        "printf password | gnome-keyring-daemon --unlock --components=secrets >/dev/null
         {}
         skerry connection test work; secret-tool lookup service Skerry; echo
         skerry connection remove work; secret-tool lookup service Skerry || echo erased",
        adding(TOKEN, &service.url),
    );
    home.write("session", &session);
    let said = home.script("XDG_RUNTIME_DIR=$PWD dbus-run-session -- bash -eu session; rm session");
    assert_mentions(&said, &["are in the keyring", "gridscale answers", TOKEN, "erased"]);
    assert_eq!(home.files_with(TOKEN), [""; 0]);
}

#[test]
fn gsclouds_config_is_picked_up_however_it_was_saved() {
    let service = Simulator::<Gridscale>::start();
    let home = Home::new();
    let project = |name: &str, token: &str| {
        format!("- name: {name}\n  userId: {USER}\n  token: \"{token}\"\n  url: {}\n", service.url)
    };
    let config = format!("projects:\n{}{}", project("default", TOKEN), project("Old Shop", "revoked-token"));
    let windows = format!("\u{feff}{}", config.replace("projects", "accounts").replace('\n', "\r\n"));
    for bytes in [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        config.into_bytes(),
    ] {
        home.write(".config/gridscale/config.yaml", bytes);
        assert_eq!(names(&home), "docker gridscale gridscale-old-shop");
        home.run("connection test gridscale").ok();
    }
    let with = |variables: &[(&str, &str)]| {
        Outcome::of(home.skerry("connection test gridscale").envs(variables.to_vec()))
    };
    with(&[("GRIDSCALE_ACCOUNT", "Old Shop")]).fails_with(&["does not accept"]);
    with(&[("GRIDSCALE_ACCOUNT", "Old Shop"), ("GRIDSCALE_TOKEN", TOKEN)]).ok();
    home.run("connection remove gridscale").fails_with(&["comes from", "config.yaml"]);

    home.write(".config/gridscale/config.yaml", "projects: [");
    home.run("connection test gridscale").fails_with(&["config.yaml cannot be read. Line 1"]);
    assert_eq!(home.json("list"), json!([]));
}

#[test]
fn the_azure_clis_login_is_picked_up_and_asked_only_when_needed() {
    let service = Simulator::<Aks>::start();
    let home = Home::new().with("AZURE_RESOURCE_MANAGER_ENDPOINT", &service.url);
    let subscriptions = json!([{"id": "another", "isDefault": false}, {"id": SUBSCRIPTION, "tenantId": TENANT, "isDefault": true}]);
    home.write(".azure/azureProfile.json", format!("\u{feff}{}", json!({"subscriptions": subscriptions})));
    home.install_recorder("az");
    assert_eq!(
        (names(&home), home.json("list"), home.read("az.arguments")),
        ("docker aks".into(), json!([]), String::new())
    );

    let recorder = home.read("bin/az");
    home.write(
        "bin/az",
        format!("{recorder}echo \"ERROR: Please run 'az login' to setup account.\" >&2; exit 1"),
    );
    home.run("connection test aks").fails_with(&["gave no token. Please run 'az login'"]);
    home.write(
        "bin/az",
        format!(
            "{recorder}echo '{}'",
            json!({"accessToken": CLI_TOKEN, "expiresOn": "2999-01-01 10:00:00.000000"})
        ),
    );
    home.run("create shop -c aks").ok();
    let expected = format!(
        "account get-access-token --output json --resource https://management.azure.com --subscription {SUBSCRIPTION}"
    );
    assert!(home.read("az.arguments").lines().eq(expected.split(' ')));
}

#[test]
fn a_wrong_client_secret_gets_azures_reason() {
    let home = Simulator::<Aks>::start().user().with("AZURE_CLIENT_SECRET", "not-the-secret");
    let refused =
        home.run("connection test aks").fails_with(&["AADSTS7000215: Invalid client secret provided."]);
    assert!(!refused.stderr.contains("Trace ID"));
}
