//! The user's own kubeconfig, with the real kubectl beside Skerry.

use crate::simulators::Simulator;
use crate::simulators::gridscale::Gridscale;
use crate::support::{Home, OWN_KUBECONFIG, Outcome, assert_mentions, until};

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
fn kubectl_renews_through_the_exec_entry() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    let real = Home::visitor().run("kubeconfig trio").ok();
    let world = |edit: &dyn Fn(&mut Gridscale)| edit(&mut service.state().world);
    world(&|world| {
        (world.kubeconfig, world.lifetime) = (Some(real.clone()), jiff::SignedDuration::from_secs(6))
    });
    home.run("connection add gridscale").ok();
    home.run("create shop -c gridscale").ok();
    home.run("kubeconfig shop --exec --use").ok();
    assert!(!home.read(".kube/config").contains("client-key-data"));

    // As an editor would, with none of the shell's variables.
    let kubectl = || {
        Outcome::of(home.command("bash").args(["-c", "env -i HOME=$HOME $(which kubectl) get nodes -o name"]))
            .ok()
    };
    let issued = service.state().world.issued;
    until("the renewal", || kubectl().lines().count() == 3 && service.state().world.issued > issued);
    home.run("kubeconfig shop --no-exec").ok();
    assert!(home.read(".kube/config").contains("client-key-data"));
}
