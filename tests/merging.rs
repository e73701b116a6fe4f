//! The user's own kubeconfig, with the real kubectl beside Skerry.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::json;
use skerry_kubeconfig::{Credentials, Kubeconfigs, Owner};

use crate::support::{Home, OWN_KUBECONFIG, Outcome, assert_mentions, older_node_image};

const NODES: &str = "kubectl get nodes -o name | wc -l";

#[test]
fn kubectl_uses_what_is_merged_however_the_file_was_saved() {
    let home = Home::visitor();
    home.write("own", OWN_KUBECONFIG);
    let windows = format!("\u{feff}{}", OWN_KUBECONFIG.replace('\n', "\r\n"));
    let originals = [
        OWN_KUBECONFIG.into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        home.script("kubectl --kubeconfig own config view --raw -o json").into(),
        home.script("kubectl config view").into(),
        home.script("kubectl config view -o json").into(),
        Vec::new(),
    ];
    for original in originals {
        home.write(".kube/config", &original);
        let current = "kubectl config current-context 2>/dev/null || true";
        let before = home.script(current);
        home.run("kubeconfig trio --merge").ok();
        assert_eq!(home.script("kubectl --context kind-trio get nodes -o name | wc -l"), "3");
        assert_eq!(home.script(current), before);
        home.run("kubeconfig trio --withdraw").ok();
        assert_eq!(std::fs::read(home.path(".kube/config")).unwrap(), original);
    }
}

#[test]
fn a_list_is_read_as_kubectl_reads_it_and_its_edits_are_respected() {
    let home = Home::visitor().with("KUBECONFIG", ":absent:first::second");
    home.write("first", "");
    home.write("second", OWN_KUBECONFIG);
    assert_mentions(&home.run("kubeconfig trio --use").ok(), &["/first.", "now points at kind-trio"]);
    home.script(
        "kubectl config set-context --current --namespace shop; kubectl config rename-context kind-trio mine",
    );
    home.run("context prod").ok();
    home.run("context prdo").fails_with(&["Did you mean “prod”"]);
    assert_eq!(home.json("kubeconfig trio --use")["context"], "mine");
    assert_eq!(home.script("kubectl config view --minify -o jsonpath={..namespace}"), "shop");
    assert_eq!(home.script(NODES), "3");

    // Another shell, with another KUBECONFIG, still finds it.
    let withdrawn = Outcome::of(home.skerry("kubeconfig trio --withdraw").env_remove("KUBECONFIG")).ok();
    assert_mentions(&withdrawn, &["Removed mine", "falls back to the context prod"]);
    assert_eq!(
        home.script("kubectl config get-contexts -o name; kubectl config current-context"),
        "prod\nprod"
    );
    assert_eq!(home.read("second"), OWN_KUBECONFIG);
}

#[test]
fn a_shell_on_one_cluster_never_has_its_file_merged_into() {
    let home = Home::visitor();
    let own = home.run("kubeconfig trio").ok();
    home.script(r#"eval "$(skerry env trio)"; skerry kubeconfig trio --use"#);
    assert_eq!(home.run("kubeconfig trio").ok(), own);
    assert_eq!(home.script(NODES), "3");
    home.run("kubeconfig trio --withdraw").ok();
    assert_eq!(home.script("ls -A .kube | grep -v cache || true"), "");
}

#[test]
fn twenty_processes_merge_at_once() {
    let home = Home::visitor();
    home.write(".kube/config", OWN_KUBECONFIG);
    let merges: Vec<_> = (0..20).map(|_| home.spawn("kubeconfig trio --merge")).collect();
    merges.into_iter().for_each(|merge| drop(Outcome::from(merge.wait_with_output().unwrap()).ok()));
    assert_eq!(home.script("kubectl config get-contexts -o name"), "kind-trio\nprod");
    assert_eq!(home.json("exports").as_array().unwrap().len(), 1);
}

#[test]
fn no_write_of_kubectl_is_lost() {
    let home = Home::new();
    home.write(".kube/config", OWN_KUBECONFIG);
    let (list, is_done) = (Kubeconfigs::of(vec![home.path(".kube/config")]), AtomicBool::new(false));
    let churn = |cluster: &str| {
        let (owner, credentials) =
            (Owner { home: "test", cluster }, Credentials::read(OWN_KUBECONFIG, cluster).unwrap());
        while !is_done.load(SeqCst) {
            list.merge(owner, &credentials, false, |_| Ok(())).unwrap();
            list.withdraw(owner, cluster).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(60));
        }
    };
    let written = std::thread::scope(|scope| {
        drop(["one", "two"].map(|cluster| scope.spawn(move || churn(cluster))));
        // kubectl does not wait for a lock.
        let script = "for n in {1..25}; do for _ in {1..99}; do kubectl config set-context k$n --cluster prod && break; done; done";
        let written = Outcome::of(home.command("bash").args(["-c", script]));
        is_done.store(true, SeqCst);
        written
    });
    assert_eq!(written.ok().matches("created").count(), 25);
    assert_eq!(home.script("kubectl config get-contexts -o name | grep -c '^k[0-9]'"), "25");
}

#[test]
fn a_kubeconfig_that_cannot_take_the_cluster_stops_the_create_beforehand() {
    let home = Home::new();
    home.write(".kube/config", "clusters: [\n");
    home.run("create early --use").fails_with(&["config was left as it is", "not valid YAML"]);
    home.write(".kube/config", OWN_KUBECONFIG.replace("prod", "kind-early"));
    home.run("create early --use").fails_with(&["a context called kind-early"]);
    assert_eq!(home.json("history"), json!([]));
}

#[test]
fn exports_follow_their_cluster_through_replacement_and_deletion() {
    let home = Home::new();
    let settings =
        "{\n  // Ours.\n  \"vs-kubernetes\": {\"vs-kubernetes.kubeconfig\": \"${workspaceFolder}/own\"}\n}\n";
    home.write(".kube/config", OWN_KUBECONFIG);
    home.write("shop/own", OWN_KUBECONFIG.replace("prod", "staging"));
    home.write("shop/.vscode/settings.json", settings);
    home.write("blog/.envrc", "export A=1\n");
    home.run("settings new-clusters always").fails_with(&["separate, merge, use"]);
    home.run("settings new-clusters merge").ok();
    assert_mentions(&home.run("create cycle").ok(), &["kubectl still points at prod"]);
    assert_eq!(home.script("kubectl config get-contexts -o name"), "kind-cycle\nprod");
    for tool in
        ["vscode --no-open --dir shop", "cursor --no-open --dir blog", "direnv --dir blog", "container"]
    {
        home.run(&format!("kubeconfig cycle --to {tool}")).ok();
    }
    let inside =
        home.json("exports").as_array().unwrap().iter().find(|it| it["tool"] == "container").unwrap()["path"]
            .clone();
    let inside = || std::fs::read_to_string(inside.as_str().unwrap()).unwrap();
    let first_keys = inside();

    home.write_spec("cycle", &format!("docker: {{image: '{}'}}", older_node_image()));
    home.run("apply -f spec.yaml --yes --allow-data-loss --use").ok();
    assert_eq!(home.script(NODES), "1");
    assert_ne!(inside(), first_keys);
    assert!(home.json("exports").as_array().unwrap().iter().map(|it| &it["state"]).eq(["active"; 5]));
    home.run("context prod").ok();

    let patched = home.read("blog/.vscode/settings.json");
    home.write("blog/.vscode/settings.json", format!("{patched} oops"));
    let notices = home.json("delete cycle --yes")["notices"].to_string();
    assert_mentions(
        &notices,
        &[
            "kubectl still points at the context prod",
            "the context staging, and its terminals to the context prod",
            "left behind",
        ],
    );
    let files = [".kube/config", "shop/.vscode/settings.json", "blog/.envrc"];
    assert_eq!(files.map(|name| home.read(name)), [OWN_KUBECONFIG, settings, "export A=1\n"]);
    assert_eq!(home.json("exports")[0]["state"], "left-behind");
    home.write("blog/.vscode/settings.json", patched);
    home.run("kubeconfig cycle --withdraw").ok();
    assert_eq!((home.script("ls -A blog"), home.json("exports")), (".envrc".into(), json!([])));
    home.assert_nothing_left();
}
