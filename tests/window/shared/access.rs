//! Exports from the window and the tray.

use crate::support::bus::Desktop;
use crate::support::window::{Window, clipboard};
use crate::support::{Home, OWN_KUBECONFIG, assert_mentions, until};

#[test]
fn the_access_tab_exports_and_shows_what_others_do_to_the_kubeconfig() {
    let home = Home::visitor().with("TERMINAL", "xterm");
    home.install_recorder("cursor");
    home.write("shop/README", "");
    let window = Window::open(&home);
    window.click("trio");
    window.click("Access");
    window.see(&["It does not hold this cluster", "no current context"]);

    // The folder is new, and the file a link into another.
    home.write("dotfiles/kube", OWN_KUBECONFIG);
    home.script("mkdir .kube; ln -s ../dotfiles/kube .kube/config");
    window.see(&["kubectl points at prod"]);
    window.click("Add without switching");
    window.see(&["It holds this cluster as kind-trio", "kubectl points at prod"]);
    window.click("Switch kubectl to it");
    window.see(&["kubectl points at kind-trio"]);
    assert_eq!(home.script("kubectl get nodes -o name | wc -l"), "3");
    for context in ["prod", "kind-trio"] {
        home.script(&format!(
            "sed 's/^current-context:.*/current-context: {context}/' dotfiles/kube >new; mv new dotfiles/kube"
        ));
        window.see(&[&format!("kubectl points at {context}")]);
    }
    home.script("kubectl config delete-context kind-trio");
    window.see(&["Removed outside Skerry"]);
    window.click("Withdraw from kubectl");
    window.see(&["no current context now"]);
    assert!(!home.read("dotfiles/kube").contains("kind-trio"));
    home.write("dotfiles/kube", "users: [");
    window.see(&["Cannot be read", "not valid YAML"]);

    window.click("Dismiss");
    window.click("fish");
    window.see(&["set -gx KUBECONFIG"]);
    window.click("Copy the command");
    until("the command", || clipboard().starts_with("set -gx"));

    window.click("Cursor: Choose folder…");
    Window::choose_file("Choose a project", &home.path("shop"));
    until("the editor", || home.read("cursor.arguments").ends_with("/shop\n"));
    assert_mentions(&home.read("shop/.vscode/settings.json"), &["clusters/trio/kubeconfig"]);

    window.see(&["multi-root workspace"]);
    window.click("Dismiss");
    window.inspect("access");
    window.click("More for trio");
    window.click("Load images…");
    window.see(&["probe"]);
    window.wheel_to_end();
    window.strike("Escape");
    home.write(
        ".bashrc",
        "export KUBECONFIG=/production; PROMPT_COMMAND='kubectl config current-context >seen; exit'",
    );
    window.click("Terminal: Open");
    until("the terminal", || home.read("seen") == "kind-trio\n");
}

#[test]
fn the_tray_marks_the_current_context_and_switches_it() {
    let home = Home::visitor();
    let desktop = Desktop::start();
    home.write(".kube/config", OWN_KUBECONFIG);
    let _window = Window::open(&home);
    desktop.await_item("Context: prod > ✓ prod");
    desktop.click("trio — ready > Add to kubeconfig");
    desktop.click("Context: prod > kind-trio");
    desktop.await_item("✓ trio — ready");
    assert_eq!(home.script("kubectl config current-context"), "kind-trio");
    desktop.click("Context: kind-trio > prod");
    desktop.click("trio — ready > Switch kubectl to it");
    desktop.click("✓ trio — ready > Withdraw from kubeconfig");
    desktop.await_told("kubectl has no current context now");
    desktop.await_item("Context: none > prod");
    assert_eq!(home.read(".kube/config"), OWN_KUBECONFIG.replace("context: prod", "context: \"\""));
}
