//! A full disk and a read-only home: a clear message, nothing lost, and recovery.

use crate::simulators::Simulator;
use crate::simulators::gridscale::Gridscale;
use crate::support::{Home, OWN_KUBECONFIG, Outcome, as_root, assert_mentions, until};

/// A small file system over a user's home folder.
struct Disk<'a>(&'a Home);

impl<'a> Disk<'a> {
    fn under(home: &'a Home) -> Self {
        as_root(&format!("mount -t tmpfs -o size=4m,uid=$EUID tmpfs '{}'", home.path("").display()));
        Self(home)
    }

    fn remount(&self, mode: &str) {
        as_root(&format!("mount -o remount,{mode} '{}'", self.0.path("").display()));
    }

    fn fill(&self) {
        self.0.script("cat /dev/zero >>filler || true");
    }

    fn free(&self) {
        self.0.script("rm filler");
    }
}

impl Drop for Disk<'_> {
    fn drop(&mut self) {
        as_root(&format!("umount --lazy '{}'", self.0.path("").display()));
    }
}

#[test]
fn a_full_or_read_only_disk_is_named_and_loses_nothing() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    let disk = Disk::under(&home);
    home.write(".kube/config", OWN_KUBECONFIG);
    home.run("create shop -c gridscale").ok();
    home.run("create spare -c gridscale").ok();
    disk.fill();
    home.run("delete spare --yes").ok();
    assert_mentions(
        &home.script("skerry schema 2>&1 >/dev/full || echo failed"),
        &["No space left", "failed"],
    );
    let stored = || ["history", "spec shop", "kubeconfig shop", "exports"].map(|words| home.run(words).ok());
    let before = stored();
    let changes = [
        "create other -c gridscale",
        "scale shop worker 2 --yes",
        "kubeconfig shop --use",
        "delete shop --yes",
    ];

    disk.fill();
    changes.iter().for_each(|words| drop(home.run(words).fails_with(&["No space left", "Free some space"])));
    disk.free();
    disk.remount("ro");
    changes
        .iter()
        .for_each(|words| drop(home.run(words).fails_with(&["Read-only file system", "for writing"])));
    disk.remount("rw");
    assert_eq!((stored(), service.names()), (before, vec!["shop".into()]));
    assert_eq!(home.read(".kube/config"), OWN_KUBECONFIG);

    service.state().world.clockwork.is_held = true;
    let create = home.spawn("create late -c gridscale");
    until("the create to arrive", || service.names().len() == 2);
    disk.fill();
    service.state().world.clockwork.is_held = false;
    Outcome::from(create.wait_with_output().unwrap()).fails_with(&["No space left"]);
    disk.free();
    home.run("resume late --yes").ok();
    assert_eq!((home.status("late").as_str(), service.names().len()), ("ready", 2));
    home.assert_database_is_sound();
}

#[test]
fn a_kubeconfig_on_a_full_disk_stays_whole() {
    let service = Simulator::<Gridscale>::start();
    let elsewhere = Home::new();
    let disk = Disk::under(&elsewhere);
    elsewhere.write("config", OWN_KUBECONFIG);
    let home = service.user().with("KUBECONFIG", elsewhere.path("config").to_str().unwrap());
    home.run("create shop -c gridscale").ok();
    disk.fill();
    home.run("kubeconfig shop --use").fails_with(&["No space left"]);
    let saving = skerry_engine::save_as(&elsewhere.path("config"), "a spec".repeat(9999));
    assert_mentions(&saving.unwrap_err().message, &["No space left"]);
    disk.free();
    assert_eq!(
        (elsewhere.read("config").as_str(), elsewhere.script("ls -A").as_str()),
        (OWN_KUBECONFIG, "config")
    );
    home.run("kubeconfig shop --use").ok();
}
