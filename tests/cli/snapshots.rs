//! The commands for snapshots, on one that was written without a cluster.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use skerry_core::spec::file::SpecSource;
use skerry_snapshot::{FORMAT, Manifest, SavedImage, SavedNode, Store};

use crate::simulators::docker::EmptyDocker;
use crate::support::{Home, assert_mentions};

fn empty_home() -> Home {
    Home::new().on(EmptyDocker::start())
}

/// Returns a home with the snapshot `seeded`, whose cluster mounted the folder `project` and published a port.
fn with_snapshot() -> Home {
    let home = empty_home();
    home.write("project/file", "");
    let mount = format!("{}:/src", home.path("project").display());
    home.write_spec("shop", &format!("docker: {{mounts: ['{mount}'], ports: ['18099:30080']}}"));
    let draft = Store::new(home.state().join("snapshots")).begin("seeded").unwrap();
    let mut archive = draft.archive(0).unwrap();
    archive.write_all(&[7; 3 << 10]).unwrap();
    let node = SavedNode {
        name: "shop-control-plane".into(),
        pool: None,
        slot: 0,
        archive: archive.finish().unwrap(),
    };
    let manifest = Manifest {
        format: FORMAT,
        created_at: "2026-12-01T09:30:00Z".parse().unwrap(),
        cluster: SpecSource::parse(&home.read("spec.yaml")).unwrap().read().0,
        image: SavedImage {
            reference: "kindest/node:v1.34.3".into(),
            version: "v1.34.3".into(),
            architecture: "amd64".into(),
            digest: "sha256:0123".into(),
        },
        uses_kubeadm: false,
        uses_cache: false,
        loaded_images: Default::default(),
        files: Default::default(),
        nodes: vec![node],
        is_imported: false,
    };
    draft.commit(&manifest).unwrap();
    home
}

#[test]
fn a_snapshot_moves_to_another_home_where_its_mount_waits_for_approval() {
    let (source, home) = (with_snapshot(), empty_home());
    let file = source.path("seeded.snapshot");
    assert_mentions(
        &source.run("snapshot export seeded seeded.snapshot").stderr,
        &["holds the cluster's Secrets"],
    );
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    home.write("file", std::fs::read(file).unwrap());

    let shown = ["node image kindest/node:v1.34.3", "project:/src", "port 18099:30080"];
    assert_mentions(&home.run("snapshot import file --dry-run").ok(), &shown);
    assert_eq!(home.json("snapshot list"), json!([]));
    assert_mentions(&home.run("snapshot import file --as theirs").ok(), &shown);
    home.run("snapshot import file --as theirs").fails_with(&["theirs already exists"]);
    let listed = &home.json("snapshot list")[0];
    assert_eq!(
        [&listed["name"], &listed["bytes"], &listed["isImported"]],
        [&json!("theirs"), &json!(3072), &json!(true)]
    );

    for command in [
        "create copy --snapshot theirs",
        "run --snapshot theirs -- true",
        "ready-pool save ci --size 0 --snapshot theirs",
    ] {
        home.run(command).fails_with(&["+ mount ", "project:/src", "+ port 30080", "+ node image", "--yes"]);
    }
    assert_eq!(home.json("history"), json!([]));
    home.run("ready-pool save ci --size 0 --snapshot theirs --yes").ok();
    assert_mentions(&home.run("spec ci --ready-pool").ok(), &["snapshot: theirs", "project:/src"]);
}

#[test]
fn a_mount_that_this_computer_cannot_have_is_replaced_by_ones_own() {
    let home = with_snapshot();
    std::fs::remove_dir_all(home.path("project")).unwrap();
    std::os::unix::fs::symlink("absent/folder", home.path("project")).unwrap();
    home.run("create copy --snapshot seeded").fails_with(&["project", "The mount comes from the snapshot"]);
    home.write_spec("copy", "docker: {snapshot: seeded, mounts: ['.:/src']}");
    assert_eq!(home.planned(), ["Create copy (in-place)"]);
}

#[test]
fn bad_files_and_names_are_refused_and_nothing_changes() {
    let home = with_snapshot();
    home.run("snapshot export seeded whole").ok();
    let whole = std::fs::read(home.path("whole")).unwrap();
    home.write("short", &whole[..whole.len() - 1]);
    for (command, cause) in [
        ("snapshot import short --as other", "is truncated"),
        ("snapshot import spec.yaml", "is not a snapshot"),
        ("snapshot import absent", "absent"),
        ("snapshot import whole --as ../other", "not a valid snapshot name"),
        ("snapshot export absent file", "There is no snapshot called absent"),
        ("snapshot delete absent --yes", "There is no snapshot called absent"),
        ("snapshot save absent other", "There is no cluster"),
        ("snapshot restore absent seeded --yes", "There is no cluster"),
        ("create copy --snapshot absent", "There is no snapshot called absent"),
        ("create copy --snapshot seeded --release 1.33", "runs release 1.34"),
    ] {
        home.run(command).fails_with(&[cause]);
    }
    assert_eq!((home.json("snapshots").as_array().unwrap().len(), home.path("file").exists()), (1, false));
}

#[test]
fn a_snapshot_is_kept_by_prune_and_its_deletion_names_what_uses_it() {
    let home = with_snapshot();
    assert_mentions(&home.run("snapshot list").ok(), &["seeded", "shop", "v1.34.3", "3 KiB"]);
    let items = home.json("prune --dry-run")["items"].take();
    let item = items.as_array().unwrap().iter().find(|item| item["kind"] == "snapshot").unwrap();
    assert_eq!((&item["bytes"], item["keptBecause"].is_string()), (&json!(3072), true));

    home.run("template save stack --snapshot seeded").ok();
    home.run("snapshot delete seeded").fails_with(&["the template", "stack", "--yes"]);
    std::fs::write(home.state().join("snapshots/seeded/manifest.json"), "{").unwrap();
    assert_mentions(&home.run("snapshot list").stderr, &["The snapshot seeded is damaged"]);
    assert_mentions(&home.json("snapshot delete seeded --yes")["notices"].to_string(), &["stack"]);
    assert_eq!(home.json("snapshot delete seeded --ignore-missing")["deleted"], false);
    home.run("create copy --template stack").fails_with(&["There is no snapshot called seeded"]);
}
