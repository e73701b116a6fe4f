//! Markup and terminal escapes from others stay text, and secrets stay in their files.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::simulators::gridscale::{Gridscale, TOKEN, invalid, pool};
use crate::simulators::{Fault, Simulator};
use crate::support::home::SHARED;
use crate::support::window::Window;
use crate::support::{Home, Outcome, assert_mentions};

const MARKUP: &str = "<img src=x><b>bold</b>";
const ESCAPES: &str = "\u{1b}[2J\u{1b}]0;title\u{7}\u{9b}31m\r\u{202e}";

#[test]
fn names_labels_logs_and_remote_errors_stay_text() {
    let service = Simulator::<Gridscale>::start();
    let (home, nasty) = (service.regular(), format!("{MARKUP}{ESCAPES}"));
    service.seed(&nasty, "1.32", json!({"pools": [pool("web", 1)]}));
    home.run("create shop -c gridscale").ok();
    service.edit("shop", |shop| {
        shop["labels"].as_array_mut().unwrap().push(format!("note={nasty}").into());
        shop["parameters"]["pools"].as_array_mut().unwrap().push(pool(&nasty, 1));
    });
    service.inject("POST", Fault::Before(Some(invalid(&nasty))));
    home.write(
        ".kube/config",
        json!({"current-context": nasty, "contexts": [{"name": nasty, "context": {}}]}).to_string(),
    );
    home.write_spec("shop", &format!("{}: 1, ttl: {0}", json!(nasty)));

    let mut all = String::new();
    let commands = "create refused -c gridscale; list; show shop; adopt gridscale; drift shop; history; history --id 2; \
        history --id 1; context; kubeconfig shop --use; exports; plan -f spec.yaml; show NASTY; create NASTY; template save NASTY; \
        template list; create --label a=NASTY; kubeconfig shop --to NASTY; plan -f NASTY; delete shop --yes";
    for words in commands.split(';') {
        let mut command = home.skerry("");
        let Outcome { stdout, stderr, .. } =
            Outcome::of(command.args(words.split_whitespace().map(|word| word.replace("NASTY", &nasty))));
        let printed = stdout + &stderr;
        assert!(!printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\r', '\u{202e}']), "{words}: {printed:?}");
        all += &printed;
    }
    assert!(all.matches(MARKUP).count() > 8, "{all}");

    let window = Window::open(&home);
    for clicks in
        [&["Clusters"][..], &["History", "Create refused"], &["Connections", "Other clusters"], &["Settings"]]
    {
        clicks.iter().for_each(|label| window.click(label));
        window.see(&[MARKUP]);
        assert_eq!(window.evaluate("return document.querySelectorAll('b, img[src=x]').length"), 0);
    }
}

#[test]
fn keys_and_tokens_are_only_in_the_files_meant_for_them() {
    let user = Home::visitor();
    user.script("skerry kubeconfig trio --merge; skerry logs trio --save logs.tar.gz; tar -xzf logs.tar.gz");
    user.script("for words in list 'show trio' history 'history --id 1' 'spec trio' doctor exports; do skerry $words -o json; done >printed || true");
    let encoded = user.in_cluster("trio", "kubectl config view --raw -o jsonpath={..client-key-data}");
    let keys = user.script(
        "docker exec trio-control-plane sh -c 'cat /etc/kubernetes/pki/*.key /etc/kubernetes/pki/etcd/*.key'",
    ) + &String::from_utf8(BASE64_STANDARD.decode(&encoded).unwrap()).unwrap();
    // A key's first line is much like any other's.
    let needles: Vec<_> = keys
        .split("-----BEGIN")
        .skip(1)
        .map(|key| key.lines().nth(2).unwrap())
        .chain([&encoded[120..184]])
        .collect();
    assert!(needles.len() > 8);
    for needle in needles {
        for file in [SHARED.files_with(needle), user.files_with(needle)].concat() {
            let is_meant_to = ["docker.json", "kubeconfig", "config"].contains(&file.as_str());
            // Other tests merge this cluster into kubeconfigs, whose backups then hold its key too.
            assert!(is_meant_to || file.ends_with(".skerry.bak"), "{file} holds a key");
        }
    }
    assert_eq!(user.files_with("PRIVATE KEY"), [""; 0]);

    let service = Simulator::<Gridscale>::start();
    let home = service.regular();
    service.inject("POST", Fault::Before(Some(invalid(&format!("bad token {TOKEN}")))));
    assert_mentions(&home.run("create shop -c gridscale").stderr, &["bad token [secret]"]);
    home.script("skerry create shop -c gridscale; skerry logs shop --save logs.tar.gz; tar -xzf logs.tar.gz");
    assert_eq!(home.files_with(TOKEN), ["gridscale.secret"]);
}
