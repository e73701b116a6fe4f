#![cfg(unix)]

mod reported;
mod round_trip;

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use skerry_core::{Code, Result};

use super::config::{Config, Owner};
use super::credentials::Credentials;
use super::kubeconfigs::CurrentContext::{self, Keep, Switch};
use super::kubeconfigs::{Kubeconfigs, Merged};
use crate::user_file::MAX_BYTES;

const OWN: &str = "\
# Ask before touching production.
apiVersion: v1
kind: Config
current-context: prod # the real one
clusters:
- name: prod
  cluster:
    server: https://prod.example
    proxy-url: socks5://localhost:1080
    certificate-authority: ../ca.crt
users:
- name: me
  user: {token: hunter2}
contexts:
- name: prod
  context: {cluster: prod, user: me}
";

const DEMO: Owner = Owner { home: "home-1", cluster: "demo" };

fn credentials(cluster: &str, port: u16) -> Credentials {
    Credentials {
        name: format!("kind-{cluster}"),
        cluster: serde_json::json!({"server": format!("https://127.0.0.1:{port}")}),
        user: serde_json::json!({"client-key-data": "a2V5"}),
    }
}

struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| std::fs::write(folder.path(name), text).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn list(&self, names: &str) -> Kubeconfigs {
        Kubeconfigs::of(names.split(':').map(|name| self.path(name)).collect())
    }

    fn text(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> String {
        let mut names: Vec<_> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names.join(" ".as_ref()).into_string().unwrap()
    }

    fn merge(&self, names: &str, current_context: CurrentContext) -> Result<Merged> {
        self.list(names).merge(DEMO, &credentials("demo", 1), current_context, |_| Ok(()))
    }

    fn withdraw(&self, names: &str) {
        self.list(names).withdraw(DEMO, "kind-demo").unwrap();
    }

    fn current(&self, names: &str) -> Option<String> {
        self.list(names).view(DEMO.home).current_context
    }
}

#[track_caller]
fn refusal_of(text: &str) -> String {
    let folder = Folder::with(&[("config", text)]);
    let error = folder.merge("config", Switch).unwrap_err();
    assert_eq!((folder.text("config").as_str(), folder.names().as_str()), (text, "config"));
    assert_eq!(error.code, Code::FileRefused);
    assert!(error.remedy.is_some() && !format!("{error:?}").contains("hunter2"));
    error.message
}

fn set_mode(path: &Path, mode: u32) {
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(mode)).unwrap();
}

#[test]
fn entries_are_appended_as_kubectl_would_write_them() {
    let folder = Folder::with(&[("config", OWN)]);
    folder.merge("config", Keep).unwrap();
    let expected = "\
    certificate-authority: ../ca.crt
- name: kind-demo
  cluster:
    server: https://127.0.0.1:1
    extensions:
    - name: skerry.dev
      extension:
        name: kind-demo
        cluster: demo
        home: home-1
users:
";
    assert!(folder.text("config").contains(expected), "{}", folder.text("config"));
    assert_eq!(folder.current("config").unwrap(), "prod");
    assert_eq!(folder.text("config.skerry.bak"), OWN);
    assert_eq!(folder.names(), "config config.skerry.bak");
}

#[test]
fn the_current_context_is_cleared_and_never_replaced() {
    let folder = Folder::with(&[("config", OWN), ("second", "current-context: staging")]);
    folder.merge("config:second", Switch).unwrap();
    assert_eq!(folder.current("config:second").unwrap(), "kind-demo");
    folder.withdraw("config:second");
    assert_eq!(folder.text("config"), OWN.replace("context: prod #", "context: \"\" #"));
    assert_eq!(folder.current("config:second").unwrap(), "staging");
}

#[test]
fn what_is_ambiguous_or_not_ours_is_refused() {
    assert!(refusal_of(&format!("{OWN}{OWN}")).contains("Line 18: “apiVersion” appears twice"));
    assert!(refusal_of(&format!("{OWN}- name: prod\n")).contains("Two of its contexts are called “prod”"));
    assert!(refusal_of(&OWN.replace("name: me", "name: kind-demo")).contains("a user called kind-demo"));
    assert!(refusal_of(&OWN.replace("kind: Config", "kind: Pod")).contains("not a kubeconfig"));
    assert!(refusal_of("users: {name: me}").contains("not a list"));
    assert!(refusal_of("spare: &list [{name: a}]\nusers: *list").contains("alias"));
    assert!(refusal_of(&"#".repeat(MAX_BYTES + 1)).contains("16 MiB"));
    assert!(refusal_of(&format!("a: {}{}", "[".repeat(100), "]".repeat(100))).contains("deeper"));
}

#[test]
fn an_entry_of_that_name_in_a_later_file_or_of_another_home_is_left_alone() {
    let folder = Folder::with(&[("config", OWN), ("second", "")]);
    let other = Owner { home: "home-2", ..DEMO };
    folder.list("second").merge(other, &credentials("demo", 2), Switch, |_| Ok(())).unwrap();
    let theirs = folder.text("second");
    assert!(folder.merge("config:second", Keep).unwrap_err().message.contains("second was left as it is"));
    folder.withdraw("config:second");
    assert_eq!([folder.text("config"), folder.text("second")], [OWN.into(), theirs]);
}

#[test]
fn a_renamed_context_keeps_its_name_and_namespace_but_a_copy_is_the_users() {
    let folder = Folder::with(&[("config", "")]);
    folder.merge("config", Keep).unwrap();
    let text = folder
        .text("config")
        .replace("- name: kind-demo\n  context:", "- name: mine\n  context:\n    namespace: shop");
    let copy = "- {name: copy, user: {extensions: [{name: skerry.dev, extension: {name: kind-demo, cluster: demo, home: home-1}}]}}";
    std::fs::write(folder.path("config"), text.replace("\nusers:", &format!("\nusers:\n{copy}"))).unwrap();
    assert_eq!(
        folder.list("config").merge(DEMO, &credentials("demo", 2), Switch, |_| Ok(())).unwrap().context,
        "mine"
    );
    assert!(folder.text("config").contains("namespace: shop"));
    folder.withdraw("config");
    assert_eq!(folder.text("config"), format!("apiVersion: v1\nkind: Config\nusers:\n{copy}\n"));
}

#[test]
fn a_refresh_does_not_bring_back_what_was_removed() {
    let folder = Folder::with(&[("config", OWN)]);
    folder.list("config").refresh(DEMO, &credentials("demo", 2)).unwrap();
    assert_eq!((folder.text("config"), folder.names()), (OWN.into(), "config".into()));
}

#[test]
fn modes_and_hard_links_stay_and_new_files_are_private() {
    let folder = Folder::with(&[("config", OWN)]);
    let mode = |name| folder.path(name).metadata().unwrap().mode() & 0o777;
    set_mode(&folder.path("config"), 0o640);
    folder.merge("config", Keep).unwrap();
    folder.merge("new/config", Keep).unwrap();
    assert_eq!(["config", "config.skerry.bak", "new/config"].map(mode), [0o640, 0o600, 0o600]);

    std::fs::hard_link(folder.path("config"), folder.path("twin")).unwrap();
    folder.withdraw("config");
    assert_eq!(folder.text("twin"), OWN);

    set_mode(&folder.path("config"), 0o400);
    assert!(folder.merge("config", Keep).unwrap_err().message.contains("read-only"));
    assert!(folder.merge("~/config", Keep).unwrap_err().message.contains("did not expand"));
    assert!(folder.merge("/dev/null", Keep).unwrap_err().message.contains("not an ordinary file"));
}

#[test]
fn an_editor_that_saves_in_mid_merge_loses_nothing() {
    let folder = Folder::with(&[("config", OWN)]);
    let saved = format!("{OWN}# just saved\n");
    let mut is_first = true;
    let save = |_: &Merged| {
        if std::mem::take(&mut is_first) {
            std::fs::write(folder.path("config"), &saved).unwrap();
        }
        Ok(())
    };
    folder.list("config").merge(DEMO, &credentials("demo", 1), Keep, save).unwrap();
    assert!(folder.text("config").contains("kind-demo"));
    folder.withdraw("config");
    assert_eq!(folder.text("config"), saved);
}

#[test]
fn a_lock_that_a_crash_of_skerry_left_is_cleared() {
    let folder = Folder::with(&[("config", OWN), ("config.lock", "skerry\n"), ("config.skerry~", "half")]);
    folder.merge("config", Keep).unwrap();
    assert_eq!(folder.names(), "config config.skerry.bak");
}

#[test]
fn only_a_kube_folder_gets_a_backup_beside_the_file() {
    let folder = Folder::with(&[("config", OWN)]);
    let backups = Folder::with(&[]);
    std::fs::create_dir(folder.path(".kube")).unwrap();
    std::fs::write(folder.path(".kube/config"), OWN).unwrap();
    for name in ["config", ".kube/config"] {
        let list = folder.list(name).backed_up_in(backups.path(""));
        list.merge(DEMO, &credentials("demo", 1), Keep, |_| Ok(())).unwrap();
    }
    assert_eq!(folder.names(), ".kube config");
    assert_eq!([folder.text(".kube/config.skerry.bak"), backups.text(&backups.names())], [OWN; 2]);
}

#[test]
fn a_token_that_ends_the_file_gains_no_line_break() {
    let text = "users:\n- name: me\n  user:\n    token: |\n      hunter2";
    let folder = Folder::with(&[("config", text)]);
    folder.merge("config", Switch).unwrap();
    assert!(folder.text("config").ends_with("hunter2"));
    folder.withdraw("config");
    assert_eq!(folder.text("config"), text);
}

#[test]
fn a_file_that_cannot_be_read_is_not_taken_for_one_without_a_context() {
    let folder = Folder::with(&[("broken", "a: ["), ("two", "current-context: prod\n---\na: [")]);
    assert!(folder.list("broken").view("").target().contains("cannot tell"));
    assert_eq!(folder.list("two").view("").target(), "the context prod");
}
