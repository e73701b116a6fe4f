//! Limits, faults, lost answers and killed processes, on both simulators.

use serde_json::json;

use crate::simulators::aks::{Aks, flat};
use crate::simulators::gridscale::{Gridscale, OTHER_PROJECTS_TOKEN, TOKEN, USER, invalid};
use crate::simulators::{Fault, Response, Simulator};
use crate::support::{Background, Outcome, assert_mentions, until};

#[test]
fn gridscales_limits_and_faults_are_sat_out() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    service.state().world.quota = (4, 500);
    for (pattern, fault) in [
        ("GET service_templates", Fault::Before(None)),
        ("GET /services", Fault::status(500)),
        ("POST", Fault::Before(Some(Response::new(429, json!({"id": "too_many_requests"}))))),
        ("POST", Fault::status(409)),
        ("GET /requests", Fault::status(503)),
        ("PATCH", Fault::status(424)),
        ("PATCH", Fault::After(None)),
        ("DELETE", Fault::status(502)),
    ] {
        service.inject(pattern, fault);
    }
    home.run("create shop -c gridscale").ok();
    home.run("scale shop worker 2 --yes").ok();
    assert_eq!((service.requests("PATCH").len(), service.state().world.services.len()), (2, 1));
    home.run("delete shop --yes").ok();
    service.assert_faults_spent();
    // A new process cannot know that the last one has spent the quota.
    assert!(service.answered(429).len() <= 3, "{:?}", service.answered(429));
}

#[test]
fn azures_throttling_paging_and_expiring_tokens_are_handled() {
    let service = Simulator::<Aks>::start();
    let home = service.user();
    ["one", "two", "three"].iter().for_each(|name| service.seed("theirs", name));
    service.inject(
        "PUT managedClusters",
        Fault::Before(Some(flat(429, "Throttled", "").with("Retry-After", 2))),
    );
    service.inject("GET /operations/", Fault::Before(None));
    service.state().world.clockwork.is_held = true;
    let started = std::time::Instant::now();
    let create = home.spawn("create shop -c aks");
    until("the create", || !service.cluster("shop").is_null());
    assert!(started.elapsed().as_secs() >= 2, "Retry-After was not honoured");
    service.state().world.tokens.clear();
    service.state().world.clockwork.is_held = false;
    Outcome::from(create.wait_with_output().unwrap()).ok();
    assert_eq!((service.answered(401).len(), home.json("adopt aks").as_array().unwrap().len()), (1, 3));
    service.assert_faults_spent();
}

#[test]
fn a_create_whose_answer_was_lost_is_not_sent_again() {
    let gridscale = Simulator::<Gridscale>::start();
    let aks = Simulator::<Aks>::start();
    for (index, instead) in [None, Some(500), Some(504)].into_iter().enumerate() {
        let fault = Fault::After(instead.map(|status| Response::new(status, json!({}))));
        gridscale.inject("POST", fault.clone());
        aks.inject("PUT managedClusters", fault);
        gridscale.user().run(&format!("create c{index} -c gridscale")).ok();
        aks.user().run(&format!("create c{index} -c aks")).ok();
    }
    assert_eq!([gridscale.requests("POST").len(), aks.requests("PUT managedClusters").len()], [3, 3]);
}

#[test]
fn a_create_that_may_not_have_arrived_waits_for_the_user() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    service.inject("POST", Fault::Before(None));
    home.run("create shop -c gridscale")
        .fails_with(&["It is not known whether the create arrived", "skerry resume shop"]);
    assert_eq!((home.status("shop").as_str(), service.requests("POST").len()), ("failed", 1));
    home.run("resume shop").ok();
    assert_eq!((home.status("shop").as_str(), service.state().world.services.len()), ("ready", 1));
}

#[test]
fn a_refused_failed_or_late_create_says_why_and_leaves_nothing() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    service.inject("POST", Fault::Before(Some(invalid("Parameter mood is required"))));
    home.run("create shop -c gridscale")
        .fails_with(&["gridscale refused that (HTTP 400): Parameter mood is required."]);
    service.inject("POST", Fault::status(402));
    home.run("create shop -c gridscale").fails_with(&["Add a payment method"]);
    service.state().world.fails_next_job = true;
    home.run("create shop -c gridscale").fails_with(&["could not finish", "Nothing was left behind"]);

    service.state().world.clockwork.is_held = true;
    let deletes = service.requests("DELETE").len();
    let create = home.spawn("create shop -c gridscale --timeout 5s");
    until("the clean-up", || service.requests("DELETE").len() > deletes);
    service.state().world.clockwork.is_held = false;
    Outcome::from(create.wait_with_output().unwrap()).fails_with(&["Gave up after 5s"]);
    assert!(service.state().world.services.is_empty());
    home.assert_nothing_left();
}

#[test]
fn what_a_killed_process_began_is_picked_up() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    let kill_during = |command: &str, pattern: &str| {
        service.state().world.clockwork.is_held = true;
        let before = service.requests(pattern).len();
        let process = Background(home.spawn(command));
        until(pattern, || service.requests(pattern).len() > before);
        drop(process);
        assert_eq!(home.status("shop"), "interrupted");
        service.state().world.clockwork.is_held = false;
    };
    kill_during("create shop -c gridscale", "POST");
    until("the list to notice", || home.status("shop") == "ready");

    home.write_spec("shop", "connection: gridscale, nodePools: [{name: worker, count: 3, cores: 4}]");
    kill_during("apply -f spec.yaml --yes", "PATCH");
    home.run("resume shop").ok();
    assert_eq!(home.planned(), [""; 0]);

    kill_during("delete shop --yes", "DELETE");
    until("the list to notice", || home.json("list") == json!([]));
    assert_eq!(["POST", "PATCH", "DELETE"].map(|method| service.requests(method).len()), [1, 2, 1]);
    home.assert_nothing_left();
}

#[test]
fn a_silent_connection_shows_its_last_state_and_holds_up_no_other() {
    let gridscale = Simulator::<Gridscale>::start();
    let aks = Simulator::<Aks>::start();
    let home = aks.user();
    home.script(&format!(
        "echo {TOKEN} | skerry connection add gridscale userId={USER} url={}",
        gridscale.url
    ));
    home.run("create far -c gridscale").ok();
    home.run("create near -c aks").ok();
    gridscale.state().outage = Some(Fault::Hang);
    let listed = home.json("list");
    assert_eq!(
        json!([listed[0]["status"], listed[0]["lastKnown"]["status"], listed[1]["status"]]),
        json!(["unreachable", "ready", "ready"])
    );
    assert_mentions(&home.run("list").ok(), &["unreachable (ready ", "s ago)"]);

    let asked = gridscale.requests("").len();
    home.run("scale near worker 2 --yes").ok();
    home.run("delete near --yes").ok();
    assert_eq!(gridscale.requests("").len(), asked);
}

#[test]
fn a_billed_cluster_is_never_taken_for_gone_by_mistake() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    home.run("create shop -c gridscale").ok();
    let in_other_project =
        |words| Outcome::of(home.skerry(words).env("GRIDSCALE_TOKEN", OTHER_PROJECTS_TOKEN));
    assert_mentions(&in_other_project("list").ok(), &["unreachable"]);
    in_other_project("delete shop --yes").fails_with(&["another project's"]);

    home.script(r#"rm "$SKERRY_HOME"/skerry.db*"#);
    assert_eq!(home.status("shop"), "unrecorded");
    home.run("adopt gridscale shop --yes").ok();
    service.edit("shop", |shop| shop["labels"] = json!([]));
    assert_eq!(home.status("shop"), "ready");
    service.state().world.services.clear();
    assert_eq!(home.status("shop"), "missing");
    home.run("delete shop --yes").ok();
    home.assert_nothing_left();
}

#[test]
fn no_link_or_redirect_takes_a_token_to_another_host() {
    let gridscale = Simulator::<Gridscale>::start();
    let aks = Simulator::<Aks>::start();
    let elsewhere = Simulator::<Aks>::start();
    let redirect =
        |status| Fault::Before(Some(Response::new(status, json!({})).with("Location", &elsewhere.url)));
    gridscale.inject("GET", redirect(302));
    gridscale.user().run("connection test gridscale").fails_with(&["pointed to another host"]);
    aks.inject("POST /token", redirect(307));
    let home = aks.user();
    home.run("connection test aks").fails_with(&["pointed to another host"]);

    aks.state().world.links_to = Some(elsewhere.url.clone());
    home.run("create shop -c aks").ok();
    aks.seed("theirs", "other");
    home.run("adopt aks").fails_with(&["pointed to another host"]);
    assert_eq!(elsewhere.requests("").len(), 0);
}

#[test]
fn a_sound_cluster_outlives_a_refused_kubeconfig_and_a_refused_delete() {
    let service = Simulator::<Aks>::start();
    let home = service.user();
    service.inject("POST listClusterUserCredential", Fault::status(403));
    home.run("create shop -c aks").fails_with(&["does not allow that"]);
    service.inject("DELETE", Fault::status(403));
    home.run("delete shop --yes").fails_with(&["does not allow that"]);
    assert_eq!(home.status("shop"), "ready");
    assert_mentions(&home.run("kubeconfig shop").ok(), &["aks-shop"]);
}

#[test]
fn a_copy_with_skerrys_labels_is_shown_and_never_deleted() {
    let service = Simulator::<Gridscale>::start();
    let home = service.user();
    home.run("create shop -c gridscale").ok();
    let copy = service.service("shop");
    service.state().world.services.insert("0-copy".into(), copy);
    assert_eq!(home.json("adopt gridscale")[0]["handle"], "0-copy");
    home.run("delete shop --yes").ok();
    assert!(service.state().world.services.keys().eq(["0-copy"]));
}
