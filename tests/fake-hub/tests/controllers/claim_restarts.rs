//! Claims and ready pools, when the operator is killed.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::api::rbac::v1::Role;
use kube::{Resource, ResourceExt};
use serde_json::json;
use skerry_crds::claim::ClusterClaim;
use skerry_crds::cluster::ClusterResource;
use skerry_fake_hub::{Hub, OPERATOR_USER, until};

use crate::pooling::*;

/// Runs `scene` while the operator has no right to these resources, among them the status of claims.
fn while_refusing(hub: &Hub, resources: &[&str], scene: impl FnOnce()) {
    let rules = hub.get::<Role>("skerry-operator").unwrap().rules.unwrap();
    let mut fewer = rules.clone();
    for rule in &mut fewer {
        rule.resources.iter_mut().for_each(|named| named.retain(|it| !resources.contains(&it.as_str())));
    }
    fewer.retain(|rule| rule.resources != Some(Vec::new()));
    let question = format!("auth can-i patch clusterclaims --subresource status --as {OPERATOR_USER}");
    hub.patch::<Role>("skerry-operator", json!({"rules": fewer}));
    until("the right to go", || hub.kubectl(&question).is_err());
    scene();
    hub.patch::<Role>("skerry-operator", json!({"rules": rules}));
    until("the right to be back", || hub.kubectl(&question).is_ok());
}

#[test]
fn an_operator_that_is_killed_between_any_two_writes_gives_the_claim_that_one_cluster() {
    let hub = Hub::start();
    let mut operator = hub.spawn_operator();
    apply_pool(&hub, "size: 3, maxSize: 3");
    pool_with_reason(&hub, "Filled");

    let unwritten =
        [("bound", &["clusterclaims/status", "secrets"][..]), ("copied", &["clusterclaims/status"])];
    for (name, resources) in unwritten {
        let (held, secret) = (format!("skerry.dev/claim={name}"), format!("{name}-kubeconfig"));
        while_refusing(&hub, resources, || {
            apply_claim(&hub, name, "");
            until("a try at its status", || {
                hub.writes().iter().any(|it| it.name == name) && !clusters(&hub, &held).is_empty()
            });
            until("all other writes", || {
                hub.get::<Secret>(&secret).is_some() != resources.contains(&"secrets")
            });
            drop(operator);
        });
        assert_eq!(hub.get::<ClusterClaim>(name).unwrap().status, None);
        let taken = clusters(&hub, &held);

        operator = hub.spawn_operator();
        assert_eq!([served(&hub, name)], *taken);
        assert_eq!(clusters(&hub, &held), taken);
        assert_eq!(hub.secret(&secret, "value"), hub.secret(&format!("{}-kubeconfig", taken[0]), "value"));
    }
    assert_eq!(unclaimed(&hub).len(), 1);
}

#[test]
fn kills_in_a_rush_of_claims_neither_share_nor_waste_a_cluster() {
    let hub = Hub::start();
    apply_pool(&hub, "size: 0");
    let names: Vec<_> = (0..20).map(|index| format!("job-{index}")).collect();
    names.iter().for_each(|name| apply_claim(&hub, name, ""));
    for claimed in [1, 6, 12] {
        let _operator = hub.spawn_operator();
        until("more members to be claimed", || clusters(&hub, "skerry.dev/claim").len() >= claimed);
    }

    let _operator = hub.spawn_operator();
    let given: BTreeSet<_> = names.iter().map(|name| served(&hub, name)).collect();
    assert_eq!(given.len(), 20);
    until("nothing else to be left", || clusters(&hub, "") == Vec::from_iter(given.clone()));
}

/// There is no garbage collector here, which would delete these clusters too.
#[test]
fn what_has_happened_without_the_operator_is_made_up_for() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    apply_pool(&hub, "size: 3, maxSize: 3");
    let [deleted, kept] = ["deleted", "kept"].map(|name| {
        apply_claim(&hub, name, "");
        served(&hub, name)
    });
    pool_where(&hub, |status| status.ready == 1);
    drop(operator);

    hub.delete::<ClusterClaim>("deleted");
    // An update whose answer was lost may have given a claim a second member.
    let second = unclaimed(&hub).remove(0);
    let owner = hub.get::<ClusterClaim>("kept").unwrap().controller_owner_ref(&());
    hub.patch::<ClusterResource>(&second, json!({"metadata": {"ownerReferences": [owner]}}));

    let _operator = hub.start_operator();
    hub.wait_until_gone::<ClusterResource>(&deleted);
    hub.wait_until_gone::<ClusterResource>(&second);
    assert_eq!(served(&hub, "kept"), kept);
    assert_eq!(hub.get::<ClusterResource>(&kept).unwrap().owner_references()[0].name, "kept");
}

#[test]
fn a_new_operator_writes_nothing_where_all_is_as_it_should_be() {
    let hub = Hub::start();
    let operator = hub.start_operator();
    apply_pool(&hub, "size: 1, maxSize: 1, cluster: {ttl: 1h}");
    apply_claim(&hub, "first", "");
    served(&hub, "first");
    apply_claim(&hub, "second", "");
    claim_with_reason(&hub, "second", "PoolAtMaxSize");
    pool_where(&hub, |status| (status.claimed, status.waiting) == (1, 1));
    await_event(&hub, "first", "Claimed: ");
    drop(operator);

    let operator = hub.start_controllers(skerry_operator::run_pools_and_claims);
    let looks = |kind: &str| {
        let counter = format!(r#"skerry_reconciliations_total{{kind="{kind}",result="success"}} "#);
        let metrics = operator.metrics.encode().unwrap();
        metrics.lines().find_map(|line| line.strip_prefix(&counter)?.parse().ok()).unwrap_or(0)
    };
    until("a look at each", || looks("ReadyPool") >= 1 && looks("ClusterClaim") >= 2);
    let requests = hub.requests();
    let start = requests.iter().rposition(|it| it.verb == "list" && it.resource == "readypools").unwrap();
    assert_eq!(requests[start..].iter().find(|request| request.is_write()), None);
}
