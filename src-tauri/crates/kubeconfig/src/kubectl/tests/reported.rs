//! Tests the ways in which other tools have harmed a kubeconfig. Those of `KUBECONFIG`'s syntax are in `search_path`.

use std::time::{Duration, SystemTime};

use super::*;

#[test]
fn an_indentation_error_is_reported_and_nothing_is_changed() {
    assert!(refusal_of(&OWN.replace("  user: {", " user: {")).contains("Line 13"));
}

#[test]
fn another_clusters_fields_survive() {
    let folder = Folder::with(&[("config", OWN)]);
    folder.merge("config", Keep).unwrap();
    let merged = folder.text("config");
    let mut lines = merged.lines();
    assert!(OWN.lines().all(|own| lines.any(|line| line == own)));
}

#[test]
fn a_relative_symlink_stays_one() {
    let folder = Folder::with(&[("real", OWN)]);
    std::fs::create_dir(folder.path("kube")).unwrap();
    std::os::unix::fs::symlink("../real", folder.path("kube/config")).unwrap();
    let locks = ["kube/config.lock", "real.lock"].map(|name| folder.path(name));
    let under_both_locks = |_: &Merged| {
        assert!(locks.iter().all(|lock| lock.exists()));
        Ok(())
    };
    folder.list("kube/config:real").merge(DEMO, &credentials("demo", 1), Keep, under_both_locks).unwrap();
    assert_eq!(folder.path("kube/config").read_link().unwrap(), Path::new("../real"));
    assert!(folder.text("real").contains("kind-demo"));
    assert_eq!(folder.names(), "kube real");
}

#[test]
fn a_list_takes_entries_in_its_first_existing_file_or_else_its_last() {
    let folder = Folder::with(&[("b", OWN), ("c", "")]);
    assert_eq!(folder.merge("a:b:c", Keep).unwrap().path, folder.path("b"));
    assert_eq!(folder.merge("x:y", Keep).unwrap().path, folder.path("y"));
    assert_eq!(folder.merge("c:b", Switch).unwrap().path, folder.path("b"));
    assert_eq!(folder.text("c"), "current-context: kind-demo\n");
}

#[test]
fn a_cluster_made_anew_replaces_its_earlier_entries() {
    let folder = Folder::with(&[("config", OWN)]);
    folder.merge("config", Keep).unwrap();
    let expected = folder.text("config").replace("127.0.0.1:1", "127.0.0.1:2");
    folder.list("config").merge(DEMO, &credentials("demo", 2), Keep, |_| Ok(())).unwrap();
    assert_eq!(folder.text("config"), expected);
}

#[test]
fn twenty_merges_at_once_lose_nothing_and_no_reader_sees_half_a_file() {
    for (start, own_contexts) in [("config", 1), ("new/config", 0)] {
        let folder = Folder::with(&[("config", OWN)]);
        let list = folder.list(start);
        let each = |work: &(dyn Fn(Owner) + Sync)| {
            std::thread::scope(|scope| {
                let run = |index| scope.spawn(move || work(Owner { cluster: &format!("c{index}"), ..DEMO }));
                let writers: Vec<_> = (0..20).map(run).collect();
                while writers.iter().any(|writer| !writer.is_finished()) {
                    let view = list.view(DEMO.home);
                    assert!(view.trouble.is_none() && view.contexts.len() >= own_contexts);
                }
            });
        };
        each(&|owner| {
            list.merge(owner, &credentials(owner.cluster, 1), Keep, |_| Ok(())).unwrap();
        });
        assert_eq!(list.view(DEMO.home).contexts.len(), 20 + own_contexts);
        each(&|owner| list.withdraw(owner, "").unwrap());
        assert_eq!(folder.text("config"), OWN);
        assert!(!folder.path("new/config").exists());
    }
}

#[test]
fn a_stale_lock_is_explained_and_not_removed() {
    let folder = Folder::with(&[("config", OWN)]);
    let lock = std::fs::File::create(folder.path("config.lock")).unwrap();
    lock.set_modified(SystemTime::now() - Duration::from_secs(7200)).unwrap();
    let error = folder.merge("config", Keep).unwrap_err();
    assert!(error.message.contains("config.lock, which is 2h"), "{error}");
    assert_eq!((folder.text("config"), folder.names()), (OWN.into(), "config config.lock".into()));
}

#[test]
fn null_lists_are_empty_ones() {
    let nulls = "apiVersion: v1\nclusters: null\ncontexts: null\ncurrent-context: \"\"\nusers: null\n";
    let folder = Folder::with(&[("config", nulls)]);
    folder.merge("config", Switch).unwrap();
    assert!(folder.text("config").contains("contexts:\n- name: kind-demo\n"));
    folder.withdraw("config");
    assert_eq!(folder.text("config"), nulls);
}

#[test]
fn a_hollow_context_is_flagged_and_kept() {
    let text = format!("{OWN}- name: hollow\n  context: {{cluster: '', user: ''}}\n");
    let folder = Folder::with(&[("config", &text)]);
    folder.merge("config", Keep).unwrap();
    let contexts = folder.list("config").view(DEMO.home).contexts;
    let seen: Vec<_> =
        contexts.iter().map(|context| (context.name.as_str(), context.flaw.is_some())).collect();
    assert_eq!(seen, [("prod", false), ("hollow", true), ("kind-demo", false)]);
}

#[test]
fn utf16_is_read_and_stays_utf16() {
    let folder = Folder::with(&[]);
    let encode = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    std::fs::write(folder.path("config"), encode(&format!("\u{feff}{}", OWN.replace('\n', "\r\n")))).unwrap();
    folder.merge("config", Switch).unwrap();
    let bytes = std::fs::read(folder.path("config")).unwrap();
    let line = encode("\r\n- name: kind-demo\r\n");
    assert!(bytes.starts_with(&[0xff, 0xfe]) && bytes.windows(line.len()).any(|part| part == line));
}
