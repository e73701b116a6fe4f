//! What an imported snapshot uses of this computer is seen before it is used.

use std::path::PathBuf;

use skerry_core::Code;
use skerry_engine::{Approval, MemberState};

use super::{restore, save};
use crate::support::{World, approval_of, create, ready_pool};

const COPY: &str = "docker: {snapshot: seeded}";

async fn export(source: &World) -> PathBuf {
    let path = source.write_file("seeded.skerry-snapshot", "");
    source.engine.export_snapshot("seeded", &path, |_| Ok(())).await.unwrap();
    path
}

/// Returns a world that has imported `seeded` from another, where it was saved of a cluster with these fields.
async fn with_import(fields: &str) -> World {
    let (source, world) = (World::with_snapshot(fields).await, World::new());
    world.engine.import_snapshot(&export(&source).await, None, None, |_| Ok(())).await.unwrap();
    world
}

#[tokio::test(start_paused = true)]
async fn a_copy_that_takes_a_strangers_image_mount_or_open_port_waits_for_its_plan_to_be_approved() {
    for (option, shown) in [
        ("image: 'example.test/node:1'", "+ node image example.test/node:1"),
        ("mounts: ['/home:/loot']", "+ mount /home:/loot"),
        ("ports: ['0.0.0.0:8080:80']", "+ port 0.0.0.0:0:80"),
    ] {
        let world = with_import(&format!("docker: {{{option}}}")).await;
        let request = create("copy", COPY);
        assert_eq!(world.run(&request).await.unwrap_err().code, Code::NeedsApproval, "{option}");
        assert_eq!(world.local.clusters(), []);
        assert!(world.details(&request).await.contains(shown), "{option}");

        world
            .run_approved(&request, &approval_of(&world.engine.plan(&request).await.unwrap()))
            .await
            .unwrap();
        assert_eq!(world.data("copy"), "saved");
    }
}

#[tokio::test(start_paused = true)]
async fn a_copy_needs_no_approval_for_a_loopback_port_or_for_what_its_own_spec_states() {
    let world = with_import("docker: {ports: ['8080:80'], mounts: ['/theirs:/src']}").await;
    let request = create("copy", "docker: {snapshot: seeded, mounts: ['/mine:/src']}");
    world.run_approved(&request, &Approval::default()).await.unwrap();
    assert_eq!(world.engine.draft("copy").unwrap().docker.mounts, ["/mine:/src"]);
}

#[tokio::test(start_paused = true)]
async fn a_certificate_that_only_the_other_computer_has_is_left_out_with_a_warning() {
    let world = with_import("docker: {certificates: [/absent/ca.pem]}").await;
    world.run_approved(&create("copy", COPY), &Approval::default()).await.unwrap();
    assert!(world.last_operation().notices[0].contains("/absent/ca.pem"));
    assert!(world.engine.draft("copy").unwrap().docker.certificates.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_restore_and_a_ready_pool_wait_for_approval_too() {
    let world = with_import("docker: {mounts: ['/home:/loot']}").await;
    world.run(&create("mine", "")).await.unwrap();
    for request in [restore("mine", "seeded"), ready_pool("ci", &format!("cluster: {{{COPY}}}"))] {
        assert_eq!(world.run(&request).await.unwrap_err().code, Code::NeedsApproval);
        assert!(world.details(&request).await.contains("+ mount /home:/loot"));
        let approval = approval_of(&world.engine.plan(&request).await.unwrap());
        world.run_approved(&request, &Approval { allow_data_loss: true, ..approval }).await.unwrap();
    }
    world.tick().await;
    assert_eq!(world.engine.ready_pools().unwrap()[0].members[0].state, MemberState::Ready);
}

#[tokio::test(start_paused = true)]
async fn an_import_is_held_to_the_file_that_was_reviewed() {
    let world = World::with_snapshot("").await;
    let path = export(&world).await;
    assert_eq!(world.engine.review_import(&path, None).await.unwrap().blocker.unwrap().code, Code::Invalid);
    let review = world.engine.review_import(&path, Some("other")).await.unwrap();
    assert_eq!((review.blocker, review.snapshot.is_imported), (None, true));

    world.engine.delete_snapshot("seeded").await.unwrap();
    world.run(&save("shop", "seeded")).await.unwrap();
    export(&world).await;
    let importing = world.engine.import_snapshot(&path, Some("other"), Some(&review.checksum), |_| Ok(()));
    assert_eq!(importing.await.unwrap_err().code, Code::StalePlan);
    assert_eq!(world.engine.snapshots().unwrap().len(), 1);
}
