//! A save leaves its cluster as it is, and a snapshot stays until it is deleted.

use skerry_core::Code;
use skerry_engine::{Ability, Approval, Request, Status};

use super::{restore, save};
use crate::support::{MANAGED, TWO_WORKERS, Work, World, approval_of, create, delete};

#[tokio::test(start_paused = true)]
async fn the_plan_shows_the_size_and_the_mounts_and_holds_while_the_size_changes() {
    let world = World::with_shop("docker: {mounts: ['/code:/src']}").await;
    world.local.forecast.lock().unwrap().size = Some(5 << 20);
    let request = save("shop", "seeded");
    let details = world.details(&request).await;
    assert!(details.contains("about 5 MiB") && details.contains("is not in it: /code"), "{details}");

    let approval = approval_of(&world.engine.plan(&request).await.unwrap());
    world.local.forecast.lock().unwrap().size = Some(9 << 20);
    world.run_approved(&request, &approval).await.unwrap();

    assert!(world.view("shop").await.can.contains(&Ability::SaveSnapshot));
    world.run(&delete("shop")).await.unwrap();
    let listed = world.engine.read_overview().await.unwrap().snapshots.remove(0);
    assert_eq!((&*listed.name, &*listed.cluster, listed.node_count), ("seeded", "shop", 1));
}

#[tokio::test(start_paused = true)]
async fn what_rules_a_save_out_is_found_in_its_plan() {
    let world = World::with_snapshot(TWO_WORKERS).await;
    for name in ["seeded", "../up", ""] {
        assert_eq!(world.problem_fields(&save("shop", name)).await, ["snapshot"], "{name}");
    }
    let request = save("shop", "next");
    world.local.forecast.lock().unwrap().size = Some(1 << 60);
    assert_eq!(world.engine.plan(&request).await.unwrap_err().code, Code::HostUnfit);
    world.local.tamper("shop", |cluster| cluster.lose_worker());
    assert_eq!(world.engine.plan(&request).await.unwrap_err().code, Code::Blocked);
}

#[tokio::test(start_paused = true)]
async fn a_stopped_cluster_is_saved_and_stays_stopped() {
    let world = World::with_shop("").await;
    world.run(&Request::Stop { name: "shop".into() }).await.unwrap();
    let name = world.engine.proposed_snapshot_name("shop").unwrap();
    world.run_approved(&save("shop", &name), &Approval::default()).await.unwrap();
    assert_eq!(world.view("shop").await.status, Status::Stopped);
    assert_eq!(world.engine.proposed_snapshot_name("shop").unwrap(), format!("{name}-2"));
}

#[tokio::test(start_paused = true)]
async fn a_killed_save_leaves_a_ready_cluster_and_can_be_resumed() {
    let world = World::with_shop("").await;
    world.kill_during(&save("shop", "seeded"), Work::Save);
    assert_eq!((world.view("shop").await.status, world.engine.snapshots().unwrap()), (Status::Ready, vec![]));

    world.run(&world.engine.resume_request("shop").unwrap()).await.unwrap();
    assert_eq!(world.engine.snapshot("seeded").unwrap().cluster, "shop");
}

#[tokio::test(start_paused = true)]
async fn a_provider_without_snapshots_refuses_them() {
    let world = World::with_snapshot("").await;
    world.run(&create("far", MANAGED)).await.unwrap();
    for request in [save("far", "next"), restore("far", "seeded")] {
        assert_eq!(world.engine.plan(&request).await.unwrap_err().code, Code::EngineUnsupported);
    }
    let copy = create("copy", &format!("{MANAGED}, docker: {{snapshot: seeded}}"));
    assert_eq!(world.problem_fields(&copy).await, ["spec.docker.snapshot"]);
    assert!(!world.view("far").await.can.contains(&Ability::SaveSnapshot));
}

#[tokio::test]
async fn another_process_sees_a_deletion_at_once() {
    let world = World::with_snapshot("").await;
    let mut feed = world.another_engine().watch();
    feed.wait_for(|shown| matches!(shown, Some(Ok(overview)) if overview.snapshots.len() == 1))
        .await
        .unwrap();

    world.engine.delete_snapshot("seeded").await.unwrap();

    let gone = feed.wait_for(|shown| matches!(shown, Some(Ok(overview)) if overview.snapshots.is_empty()));
    // Without a signal, the next look comes after ten seconds.
    assert!(tokio::time::timeout(std::time::Duration::from_secs(8), gone).await.is_ok());
}
