//! The user's kubeconfig, while the real kubectl writes to it too.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use skerry_kubeconfig::{Credentials, Kubeconfigs, Owner};

use crate::support::{Home, OWN_KUBECONFIG, Outcome};

#[test]
fn no_write_of_kubectl_is_lost() {
    let home = Home::new();
    home.write(".kube/config", OWN_KUBECONFIG);
    let list = Kubeconfigs::of(vec![home.path(".kube/config")]);
    let is_done = AtomicBool::new(false);
    let churn = |cluster: &str| {
        let owner = Owner { home: "test", cluster };
        let credentials = Credentials::read(OWN_KUBECONFIG, cluster).unwrap();
        while !is_done.load(SeqCst) {
            let began = Instant::now();
            list.merge(owner, &credentials, false, |_| Ok(())).unwrap();
            list.withdraw(owner, cluster).unwrap();
            // However slow the computer is, the lock is free often enough for kubectl to get its turn.
            std::thread::sleep(Duration::from_millis(60).max(began.elapsed() * 4));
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
