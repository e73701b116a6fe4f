//! Keys and tokens stay in the files that are meant for them.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::simulators::gridscale::{Gridscale, TOKEN, invalid};
use crate::simulators::{Fault, Simulator};
use crate::support::shared::SHARED;
use crate::support::{Home, assert_mentions};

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
