//! The log: on standard error when asked for, in a file for the keeper, and never with a secret.

use crate::simulators::Simulator;
use crate::simulators::aks::{Aks, SECRET};
use crate::simulators::gridscale::{Gridscale, TOKEN};
use crate::support::{assert_mentions, until};

#[test]
fn a_command_logs_only_when_asked_and_never_on_standard_output() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    assert!(!home.run("create quiet -c gridscale").stderr.contains("INFO"));

    let verbose = home.run("create shop -c gridscale -v -o json");
    assert_mentions(&verbose.stderr, &["INFO", "shop"]);
    assert!(!verbose.stderr.contains("DEBUG"), "{}", verbose.stderr);
    serde_json::from_str::<serde_json::Value>(&verbose.ok()).unwrap();
    assert_mentions(&home.run("list -vv").stderr, &["DEBUG", "/objects/paas/services"]);
}

#[test]
fn no_level_shows_a_token_or_a_key() {
    let gridscale = Simulator::<Gridscale>::start();
    let aks = Simulator::<Aks>::start();
    for (home, connection, secret) in [(gridscale.user(), "gridscale", TOKEN), (aks.user(), "aks", SECRET)] {
        let home = home.with("SKERRY_LOG", "trace");
        let log = home.run(&format!("create shop -c {connection} --use")).stderr;
        assert_mentions(&log, &["DEBUG"]);
        let key = home.script("kubectl config view --raw -o 'jsonpath={..client-key-data}'");
        for secret in [secret, &key, "Bearer"] {
            assert!(!log.contains(secret), "{secret} is in:\n{log}");
        }
    }
}

#[test]
fn the_keeper_writes_a_private_file_that_the_bundle_includes() {
    let service = Simulator::<Gridscale>::start();
    let home = service.regular().with("SKERRY_LOG", "debug");
    home.run("create kept -c gridscale").ok();
    home.run("create brief -c gridscale --ttl 2s").ok();
    until("the expiry", || service.names() == ["kept"]);

    assert_eq!(home.script(r#"stat -c %a "$SKERRY_HOME/logs/skerry.log""#), "600");
    let bundled = home
        .script("skerry logs kept --save logs.tar.gz >&2; tar -xzOf logs.tar.gz --wildcards '*/skerry.log'");
    assert_mentions(&bundled, &["brief", "DELETE"]);
    assert!(!bundled.contains(TOKEN));
    assert_eq!(home.files_with(TOKEN), ["gridscale.secret"]);
}
