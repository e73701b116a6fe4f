//! Decides which members of a ready pool are to be built and removed.

use serde::Serialize;
use specta::Type;

use super::backoff::{Backoff, BackoffCause};
use super::state::{Lifecycle, Phase};
use crate::error::{Code, Error};
use crate::spec::ReadyPool;
use crate::spec::values::Labels;

/// How long a pool remembers that a member became unhealthy.
const UNHEALTHY_MEMORY_SECONDS: i64 = 3600;

/// A ready pool as it is stored.
#[derive(Clone, Debug)]
pub struct ReadyPoolRecord {
    /// What the user has asked for.
    pub pool: ReadyPool,
    /// The failures that hold up the filling of the pool.
    pub backoff: Option<Backoff>,
}

/// Where a member of a ready pool stands. Lists show the members in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum MemberState {
    /// It can be claimed.
    Ready,
    /// It is being created.
    Building,
    /// It was made from an earlier spec, so it can never be claimed.
    Stale,
    /// It is being removed, or is about to be.
    Leaving,
    /// Somebody has claimed it.
    Claimed,
}

/// What [`member_state`] has to know about a cluster.
#[derive(Clone, Copy, Debug)]
pub struct MemberFacts<'a> {
    /// The cluster's lifecycle.
    pub lifecycle: &'a Lifecycle,
    /// The cluster's labels.
    pub labels: &'a Labels,
    /// How far the cluster's creation or deletion has come.
    pub phase: Phase,
    /// Whether an operation is running on the cluster.
    pub is_busy: bool,
    /// Whether its last operation succeeded. A cluster counts as provisioned before its add-ons are installed, so
    /// only this shows that they are.
    pub has_succeeded: bool,
}

/// Returns the state of a cluster in `pool`, or `None` if it is not a member.
pub fn member_state(pool: &ReadyPool, cluster: MemberFacts<'_>) -> Option<MemberState> {
    let membership =
        cluster.lifecycle.membership.as_ref().filter(|membership| membership.pool == pool.name())?;
    let is_unusable = match cluster.phase {
        Phase::Creating => !cluster.is_busy,
        Phase::Provisioned => {
            !cluster.is_busy && !membership.spec.addons.is_empty() && !cluster.has_succeeded
        }
        Phase::Deleting => true,
    };
    let is_stale =
        membership.has_stale_files || !pool.makes(&membership.spec) || pool.member.labels != *cluster.labels;
    Some(if membership.is_claimed {
        MemberState::Claimed
    } else if cluster.lifecycle.deletion.is_requested || is_unusable {
        MemberState::Leaving
    } else if is_stale {
        MemberState::Stale
    } else if cluster.is_busy {
        MemberState::Building
    } else {
        MemberState::Ready
    })
}

/// A member of a ready pool, as [`decide`] sees it.
#[derive(Clone, Copy, Debug)]
pub struct PoolMember<'a> {
    /// The id of the cluster.
    pub id: &'a str,
    /// Where the member stands.
    pub state: MemberState,
    /// Whether its deletion has failed. The pool does not wait for such a member.
    pub is_stuck: bool,
}

/// A step that brings a ready pool closer to its size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PoolAction {
    /// Remove the member with this id, cancelling its creation if that is still running.
    Discard(String),
    /// Build one more member.
    Build,
}

/// Returns what is to be done about a pool now. `members` are oldest first, and `waiting` claimers are in its queue.
///
/// Members are built one at a time. A stale member is replaced by its successor before the next one is removed.
pub fn decide(
    record: &ReadyPoolRecord,
    members: &[PoolMember<'_>],
    waiting: usize,
    now: i64,
) -> Vec<PoolAction> {
    let wanted = waiting.max(record.pool.size as usize);
    decide_for(record, members, PoolGoal { wanted, parallelism: 1, unlisted: 0 }, now)
}

/// What a pool is working towards, and how quickly.
#[derive(Clone, Copy, Debug)]
pub struct PoolGoal {
    /// The number of unclaimed members that there should be.
    pub wanted: usize,
    /// The number of members that may be built or removed at once.
    pub parallelism: usize,
    /// The number of claimed members that count towards the pool's maximum without being listed.
    pub unlisted: usize,
}

/// Does what [`decide`] does, for any goal.
pub fn decide_for(
    record: &ReadyPoolRecord,
    members: &[PoolMember<'_>],
    goal: PoolGoal,
    now: i64,
) -> Vec<PoolAction> {
    use MemberState::{Building, Leaving, Ready, Stale};
    let in_state = |state| members.iter().filter(move |member| member.state == state);
    let present = [Ready, Stale, Building].into_iter().flat_map(in_state).count();
    let changing = in_state(Leaving).chain(in_state(Building)).filter(|member| !member.is_stuck).count();
    let most = record.pool.max_size.map_or(usize::MAX, |most| most as usize);
    let missing = goal.wanted.saturating_sub(present).min(most.saturating_sub(members.len() + goal.unlisted));
    let free = goal.parallelism.saturating_sub(changing);

    let mut discarded: Vec<_> = in_state(Leaving).collect();
    discarded.extend(in_state(Ready).skip(goal.wanted));
    if missing == 0 {
        discarded.extend(in_state(Stale).take(free));
    }
    let mut actions: Vec<_> = discarded.iter().map(|member| PoolAction::Discard(member.id.into())).collect();
    if record.backoff.as_ref().is_none_or(|backoff| backoff.is_due(now)) {
        actions.extend(vec![PoolAction::Build; missing.min(free)]);
    }
    actions
}

/// Returns a pool's back-off after the building of a member has ended with `outcome`.
pub fn backoff_after_build(
    earlier: Option<Backoff>,
    outcome: Result<(), Error>,
    now: i64,
) -> Option<Backoff> {
    match outcome {
        // The host may have room again at any moment, and checking costs little, so the delay does not grow.
        Err(error) if error.code == Code::HostUnfit => Some(Backoff::after(None, error, now)),
        Err(error) if error.code != Code::Cancelled => Some(Backoff::after(earlier.as_ref(), error, now)),
        // A build that works does not show that members stay healthy. Only a claim does, or time.
        _ => earlier.filter(|backoff| {
            backoff.cause == BackoffCause::UnhealthyMember
                && now - backoff.retry_at < UNHEALTHY_MEMORY_SECONDS
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::MemberState::{Building, Claimed, Leaving, Ready, Stale};
    use super::PoolAction::{Build, Discard};
    use super::*;
    use crate::lifecycle::state::PoolMembership;
    use crate::spec::Cluster;

    fn pool(size: u32, max_size: Option<u32>) -> ReadyPoolRecord {
        let member = Cluster { name: "ci".into(), ..Cluster::default() };
        ReadyPoolRecord { pool: ReadyPool { member, size, max_size, endpoint: String::new() }, backoff: None }
    }

    fn members(states: &[MemberState]) -> Vec<PoolMember<'static>> {
        states
            .iter()
            .zip(["a", "b", "c"])
            .map(|(&state, id)| PoolMember { id, state, is_stuck: false })
            .collect()
    }

    fn error(code: Code) -> Error {
        Error::new(code, "No.")
    }

    #[test]
    fn a_pool_is_filled_one_member_at_a_time() {
        assert_eq!(decide(&pool(2, None), &members(&[Ready, Claimed]), 0, 0), [Build]);
        assert_eq!(decide(&pool(2, None), &members(&[Building]), 0, 0), []);
        assert_eq!(decide(&pool(2, None), &members(&[Ready, Ready]), 0, 0), []);
    }

    #[test]
    fn several_members_are_built_at_once_within_the_size_and_the_maximum() {
        let goal = PoolGoal { wanted: 9, parallelism: 3, unlisted: 4 };
        let builds = |most, goal| decide_for(&pool(1, most), &members(&[Ready, Building]), goal, 0);
        assert_eq!(builds(None, goal), [Build, Build]);
        assert_eq!(builds(Some(7), goal), [Build]);
        assert_eq!(builds(None, PoolGoal { wanted: 2, ..goal }), []);
    }

    #[test]
    fn the_queue_raises_the_size_up_to_the_maximum() {
        assert_eq!(decide(&pool(0, Some(2)), &members(&[Claimed]), 1, 0), [Build]);
        assert_eq!(decide(&pool(0, Some(2)), &members(&[Claimed, Claimed]), 1, 0), []);
    }

    #[test]
    fn the_newest_surplus_goes_and_stale_members_go_one_by_one() {
        assert_eq!(decide(&pool(1, None), &members(&[Ready, Ready]), 0, 0), [Discard("b".into())]);
        assert_eq!(decide(&pool(2, None), &members(&[Stale, Stale]), 0, 0), [Discard("a".into())]);
        assert_eq!(decide(&pool(2, None), &members(&[Stale]), 0, 0), [Build]);
    }

    #[test]
    fn a_member_that_cannot_be_removed_does_not_hold_up_the_pool() {
        let mut members = members(&[Leaving]);
        assert_eq!(decide(&pool(1, None), &members, 0, 0), [Discard("a".into())]);
        members[0].is_stuck = true;
        assert_eq!(decide(&pool(1, None), &members, 0, 0), [Discard("a".into()), Build]);
    }

    #[test]
    fn a_failed_build_is_retried_after_its_backoff() {
        let backoff = backoff_after_build(None, Err(error(Code::Provider)), 0);
        let pool = ReadyPoolRecord { backoff, ..pool(1, None) };
        assert_eq!([9, 10].map(|now| decide(&pool, &[], 0, now)), [vec![], vec![Build]]);
        assert_eq!(
            backoff_after_build(pool.backoff.clone(), Err(error(Code::HostUnfit)), 10).unwrap().count,
            1
        );
        assert_eq!(backoff_after_build(pool.backoff, Ok(()), 10), None);
    }

    #[test]
    fn an_unhealthy_member_is_remembered_past_the_next_build() {
        let failure = Backoff::after(None, error(Code::Interrupted), 0);
        let unhealthy = Some(Backoff { cause: BackoffCause::UnhealthyMember, ..failure.clone() });
        assert_eq!(backoff_after_build(unhealthy.clone(), Ok(()), 60), unhealthy);
        assert_eq!(backoff_after_build(unhealthy, Ok(()), 4000), None);
        assert_eq!(backoff_after_build(Some(failure), Ok(()), 60), None);
    }

    #[test]
    fn a_member_is_ready_only_once_it_is_provisioned_and_idle() {
        let pool = pool(1, None).pool;
        let membership = PoolMembership {
            pool: "ci".into(),
            spec: pool.member.spec.clone(),
            files: String::new(),
            has_stale_files: false,
            is_claimed: false,
        };
        let lifecycle = &Lifecycle { membership: Some(membership), ..Lifecycle::default() };
        let labels = &pool.member.labels;
        for (phase, is_busy, expected) in [
            (Phase::Creating, true, Building),
            (Phase::Creating, false, Leaving),
            (Phase::Provisioned, false, Ready),
        ] {
            let facts = MemberFacts { lifecycle, labels, phase, is_busy, has_succeeded: false };
            assert_eq!(member_state(&pool, facts), Some(expected));
        }
    }
}
