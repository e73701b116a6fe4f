use jiff::Timestamp;
use serde_json::{Value, json};
use skerry_core::{Code, Error};

use super::assessment::{Assessment, Snapshot};
use crate::pool_cache::Tables;

/// The pool `ci`, with a member for each of these statuses. All were made at the time 0.
fn assess(pool: Value, members: &[Value], refusal: Option<Error>, now: i64) -> Assessment {
    let metadata = |name: &str, version: usize| {
        let created = Timestamp::UNIX_EPOCH;
        json!({"name": name, "uid": name, "resourceVersion": version.to_string(), "creationTimestamp": created})
    };
    let mut tables = Tables::default();
    let pool = json!({"metadata": metadata("ci", 1), "spec": pool["spec"], "status": pool["status"]});
    tables.pools.observe(&serde_json::from_value(pool).unwrap());
    for (index, status) in members.iter().enumerate() {
        let mut metadata = metadata(&format!("ci-{index}"), index + 2);
        metadata["ownerReferences"] = json!([{"apiVersion": "skerry.dev/v1", "kind": "ReadyPool", "name": "ci", "uid": "ci", "controller": true}]);
        let member = json!({"metadata": metadata, "spec": {}, "status": status});
        tables.members.observe(&serde_json::from_value(member).unwrap());
    }
    Snapshot::take(&tables, "ci").unwrap().assess(refusal, now)
}

fn not_ready(reason: &str) -> Value {
    let since = Timestamp::UNIX_EPOCH;
    let ready = json!({"type": "Ready", "status": "False", "reason": reason, "message": "", "lastTransitionTime": since});
    json!({"provisioned": true, "conditions": [ready]})
}

#[test]
fn a_degraded_member_has_a_minute_to_recover_and_an_unreachable_one_is_left_alone() {
    let pool = || json!({"spec": {"size": 2}});
    let members = ["Degraded", "Unreachable"].map(not_ready);
    let early = assess(pool(), &members, None, 59);
    assert_eq!((early.discards.len(), early.builds, early.next_look), (0, 0, Some(60)));
    assert_eq!(early.status.ready, 0);

    let late = assess(pool(), &members, None, 60);
    assert_eq!(Vec::from_iter(late.discards.iter().map(|(member, _)| &member.name)), ["ci-0"]);
    assert_eq!((late.builds, late.next_look), (0, Some(70)));
}

#[test]
fn members_that_fail_together_count_once_and_the_retry_is_one_member() {
    let failed = ["Missing"; 3].map(not_ready);
    let first = assess(json!({"spec": {"size": 3}}), &failed, None, 100);
    let pool = || json!({"spec": {"size": 3}, "status": first.status});
    assert_eq!(first.status.backoff.as_ref().unwrap().count, 1);
    assert_eq!(assess(pool(), &failed[..2], None, 101).status.backoff, first.status.backoff);
    assert_eq!([109, 110].map(|now| assess(pool(), &[], None, now).builds), [0, 1]);
    assert_eq!(assess(pool(), &failed[..1], None, 111).next_look, Some(131));
}

#[test]
fn a_member_that_the_hub_refuses_is_tried_again_soon() {
    let refusal = || Some(Error::new(Code::HostUnfit, "The quota is full."));
    let first = assess(json!({"spec": {}}), &[], refusal(), 0);
    assert_eq!((first.builds, first.next_look, &first.status.error), (0, Some(10), &refusal()));
    assert_eq!(assess(json!({"spec": {}, "status": first.status}), &[], refusal(), 10).next_look, Some(20));
}
