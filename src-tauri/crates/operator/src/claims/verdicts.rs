//! What a claim's condition `Ready` says.

use skerry_core::error::ValueError;
use skerry_crds::claim::reason;
use skerry_crds::conditions::{READY, Verdict};
use skerry_crds::names::kubeconfig_secret;
use skerry_crds::ready_pool::reason as pool_reason;

use crate::pool_cache::{Binding, Claim, Member, Pool, Row};

pub fn invalid_ttl(error: &ValueError) -> Verdict {
    Verdict::no(reason::INVALID_SPEC, format!("spec.ttl: {error}"))
}

/// Says why a claim has no cluster yet. It names no place in the queue, or each claim would be written at every turn.
pub fn waiting(claim: &Claim, pool: Option<&Row<Pool>>) -> Verdict {
    let name = &claim.pool;
    let Some(pool) = pool.filter(|pool| !pool.is_deleting) else {
        let message = format!("There is no ReadyPool {name} in this namespace. The claim waits for one.");
        return Verdict::no(reason::POOL_NOT_FOUND, message);
    };
    let waits = format!("No member of {name} is ready.");
    match pool.status.conditions.get(READY).map(|ready| (ready.reason.as_str(), &ready.message)) {
        Some((pool_reason::AT_MAX_SIZE, why)) => {
            Verdict::no(reason::POOL_AT_MAX_SIZE, format!("{waits} {why}"))
        }
        Some((pool_reason::INVALID_SPEC | pool_reason::MEMBER_FAILED, why)) => {
            Verdict::no(reason::POOL_FAILING, format!("{waits} {why}"))
        }
        _ => Verdict::no(reason::WAITING_FOR_MEMBER, format!("{waits} Claims are served oldest first.")),
    }
}

/// Says how a claim's cluster is.
pub fn served(claim: &Row<Claim>, member: &Row<Member>, binding: &Binding) -> Verdict {
    let mut verdict = member.ready.clone();
    let mut sentences = vec![format!("Its cluster is {}.", member.name)];
    if !verdict.holds {
        sentences.push(verdict.message);
    }
    sentences.push(format!("The kubeconfig is in the Secret {}.", kubeconfig_secret(&claim.name)));
    if let (Ok(Some(ttl)), Some(most)) = (&claim.ttl, binding.max_ttl)
        && *ttl > most
    {
        sentences.push(format!("The pool caps its lifetime at {most}."));
    }
    verdict.message = sentences.join(" ");
    verdict
}

pub fn without_kubeconfig(member: &Row<Member>) -> Verdict {
    let message = format!("Its cluster is {}, whose kubeconfig is not there yet.", member.name);
    Verdict::no(reason::WAITING_FOR_KUBECONFIG, message)
}

pub fn gone(cluster: &str) -> Verdict {
    let message = format!("Its cluster {cluster} has been deleted. Make a new claim to get another.");
    Verdict::no(reason::CLUSTER_GONE, message)
}
