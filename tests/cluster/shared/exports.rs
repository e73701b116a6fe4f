//! Each export with the program that reads it. Every home's path has a space, both quotes and a `$`.

use serde_json::Value;

use crate::support::{Home, OWN_KUBECONFIG, assert_mentions, node_image};

const PROJECT: &str = r#"my "$hop" it's"#;
const CONTROL_PLANE: &str = "node/trio-control-plane";

#[test]
fn every_shell_runs_its_line() {
    let home = Home::visitor();
    for (shell, line) in [
        ("bash", r#"eval "$(skerry env trio)""#),
        ("zsh", r#"eval "$(skerry env trio)""#),
        ("fish", "skerry env trio | source"),
    ] {
        let nodes =
            home.script(&format!("SHELL=$(which {shell}) {shell} -c '{line}; kubectl get nodes -o name'"));
        assert_mentions(&nodes, &[CONTROL_PLANE]);
    }
    assert_mentions(
        &home.run("env trio --shell pwsh").ok(),
        &["$env:KUBECONFIG = '", r#"skerry''s "$tate""#],
    );
    home.run("env trio --shell csh").fails_with(&["Choose from"]);
    home.run("env absent").fails_with(&["no cluster called"]);
}

#[test]
fn a_terminal_points_at_the_cluster_whatever_the_profile_says() {
    let home = Home::visitor();
    for profile in [".bashrc", ".zshrc", ".config/fish/config.fish"] {
        home.write(profile, "export KUBECONFIG=/production; export PROFILE=read\n");
    }
    for shell in ["bash", "zsh", "fish"] {
        let typed = "echo $PROFILE (kubectl config current-context) >seen; exit";
        home.write(
            "typed",
            format!("{}\n", if shell == "fish" { typed.into() } else { typed.replace('(', "$(") }),
        );
        home.script(&format!(
            "rm -f seen; SHELL=/bin/sh timeout 60 script -qec 'SHELL=$(which {shell}) skerry kubeconfig trio --to terminal' /dev/null <typed"
        ));
        assert_eq!(home.read("seen"), "read kind-trio\n", "{shell}");
    }
}

#[test]
fn direnv_points_a_folder_at_the_cluster_once_the_user_allows_it() {
    // direnv itself expands a `$` in the folder's name.
    const PROJECT: &str = "it's my shop";
    let home = Home::visitor().with("PROJECT", PROJECT);
    home.write(&format!("{PROJECT}/.envrc"), "export KUBECONFIG=/production # mine");
    let notes = home.script(r#"skerry kubeconfig trio --to direnv --dir "$PROJECT""#);
    let get_nodes = r#"direnv exec "$PROJECT" kubectl get nodes -o name"#;
    assert_mentions(&home.script(&format!("{get_nodes} 2>&1 || true")), &["is blocked"]);
    home.script(notes.split('`').nth(1).unwrap());
    assert_mentions(&home.script(get_nodes), &[CONTROL_PLANE]);
    assert_mentions(&home.run("kubeconfig trio --withdraw --to direnv").ok(), &[".envrc sets KUBECONFIG"]);
    assert_eq!(home.read(&format!("{PROJECT}/.envrc")), "export KUBECONFIG=/production # mine");
}

#[test]
fn an_editor_is_opened_on_settings_that_hold_a_path_and_no_key() {
    let home = Home::visitor().with("PROJECT", PROJECT);
    home.install_recorder("codium");
    home.write(".kube/config", OWN_KUBECONFIG);
    home.script(r#"mkdir "$PROJECT"; cd "$PROJECT"; skerry kubeconfig trio --to vscodium"#);
    crate::support::until("the editor", || {
        home.read("codium.arguments").trim() == home.path(PROJECT).to_str().unwrap()
    });

    let settings: Value =
        serde_json::from_str(&home.read(&format!("{PROJECT}/.vscode/settings.json"))).unwrap();
    let path = home.run("kubeconfig trio --path").ok();
    assert_eq!(settings["vs-kubernetes"]["vs-kubernetes.kubeconfig"], path);
    assert_eq!(settings["terminal.integrated.env.linux"]["KUBECONFIG"], path);
    assert_eq!(
        home.script(r#"cd "$PROJECT"; find . -type f; grep -r key . || true"#),
        "./.vscode/settings.json"
    );

    home.run("kubeconfig trio --to vscode --dir absent").fails_with(&["absent is not a folder"]);
    home.run("kubeconfig trio --to emacs").fails_with(&["Choose from"]);
    assert_mentions(
        &home.run("kubeconfig trio --withdraw").ok(),
        &["VSCodium in", "falls back to the context prod"],
    );
    assert_eq!(home.script(r#"ls -A "$PROJECT""#), "");
}

#[test]
fn a_container_reaches_the_cluster_with_the_printed_command() {
    let home = Home::visitor();
    let command = home.json("kubeconfig trio --to container")["steps"][0]["code"].take();
    let image = format!("--rm --entrypoint kubectl {} get nodes -o name", node_image());
    assert_mentions(&home.script(&command.as_str().unwrap().replace("IMAGE", &image)), &[CONTROL_PLANE]);
}
