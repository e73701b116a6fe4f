//! Decides what is to be done about a ready pool, and what its status says.

use std::sync::Arc;

use jiff::Timestamp;
use skerry_core::lifecycle::backoff::{Backoff, BackoffCause};
use skerry_core::lifecycle::ready_pool::{
    MemberState, PoolAction, PoolGoal, PoolMember, ReadyPoolRecord, backoff_after_build, decide_for,
};
use skerry_core::spec::ReadyPool;
use skerry_core::text::counted;
use skerry_core::{Code, Error};
use skerry_crds::conditions::{READY, Verdict};
use skerry_crds::ready_pool::{ReadyPoolStatus, reason};

use crate::pool_cache::{Health, Key, Member, Pool, Row, Tables, in_pool};

/// How many members of one pool are built at once. After a failure it is one, until a member has succeeded.
const PARALLEL_BUILDS: usize = 5;
/// A condition names this many problems. `status.error` has them all.
const PROBLEMS_IN_MESSAGE: usize = 3;

/// A pool, with all that decisions about it rest on, at one moment.
pub struct Snapshot {
    pub pool: Arc<Row<Pool>>,
    /// The unclaimed members, oldest first.
    members: Vec<Arc<Row<Member>>>,
    claimed: usize,
    /// When the newest of the claimed members was made.
    newest_claimed: Option<Timestamp>,
    waiting: usize,
}

/// What is to be done about a pool.
#[derive(Default)]
pub struct Assessment {
    pub status: ReadyPoolStatus,
    /// The number of members to create.
    pub builds: usize,
    /// The members to delete, each with a sentence that says why.
    pub discards: Vec<(Arc<Row<Member>>, String)>,
    /// When time alone would change any of this.
    pub next_look: Option<i64>,
}

impl Snapshot {
    /// Returns `None` if the pool has gone or is going. Its unclaimed members then go with it, as it owns them.
    pub fn take(tables: &Tables, name: &str) -> Option<Self> {
        let pool = tables.pools.get(name).filter(|pool| !pool.is_deleting)?;
        let claimed = Key::ClaimedFrom(name.into());
        Some(Self {
            members: tables.members.find(&Key::UnclaimedIn(pool.uid.clone())).cloned().collect(),
            claimed: tables.members.count(&claimed),
            newest_claimed: tables.members.find(&claimed).next_back().map(|member| member.made_at),
            waiting: tables.waiting_for(name).count(),
            pool,
        })
    }

    /// `refusal` is why the API server has just refused a new member, if it has.
    pub fn assess(&self, refusal: Option<Error>, now: i64) -> Assessment {
        let status = ReadyPoolStatus {
            observed_generation: self.pool.generation,
            conditions: self.pool.status.conditions.clone(),
            claimed: self.claimed as u32,
            waiting: self.waiting as u32,
            ..ReadyPoolStatus::default()
        };
        let mut assessment = Assessment { status, ..Assessment::default() };
        let verdict = match &self.pool.spec {
            Ok(spec) => {
                self.plan(spec, refusal, now, &mut assessment);
                verdict(spec, &assessment.status)
            }
            // The members stay, since the mistake may only be a typo.
            Err(error) => {
                assessment.status.error = Some(error.clone());
                Verdict::no(reason::INVALID_SPEC, describe(error))
            }
        };
        assessment.status.conditions.set(READY, verdict, self.pool.generation);
        assessment
    }

    fn plan(&self, spec: &ReadyPool, refusal: Option<Error>, now: i64, assessment: &mut Assessment) {
        let current = || self.members.iter().filter(|member| !member.is_deleting && member.fits(spec));
        let backoff = self.backoff(current().map(Arc::as_ref).collect(), refusal, now);
        let blocker = current().find_map(|member| match &member.health {
            Health::Blocked(error) => Some(error.clone()),
            _ => None,
        });
        let parallelism = match (&blocker, &backoff) {
            (Some(_), _) => 0,
            (None, Some(_)) => 1,
            (None, None) => PARALLEL_BUILDS,
        };
        let goal =
            PoolGoal { wanted: spec.size as usize + self.waiting, parallelism, unlisted: self.claimed };
        let members: Vec<_> = self.members.iter().map(|member| for_decision(member, spec, now)).collect();
        let record = ReadyPoolRecord { pool: spec.clone(), backoff };
        for action in decide_for(&record, &members, goal, now) {
            match action {
                PoolAction::Build => assessment.builds += 1,
                PoolAction::Discard(uid) => {
                    let member = self.members.iter().find(|member| member.uid == uid && !member.is_deleting);
                    assessment.discards.extend(member.map(|it| (it.clone(), why_discarded(it, spec))));
                }
            }
        }

        let deadlines = current().filter_map(|member| match member.health {
            Health::Unhealthy { deadline, .. } => Some(deadline),
            _ => None,
        });
        let retry = record.backoff.as_ref().map(|backoff| backoff.retry_at);
        assessment.next_look = deadlines.chain(retry).filter(|time| *time > now).min();
        let count = |state| members.iter().filter(|member| member.state == state).count() as u32;
        let status = &mut assessment.status;
        status.ready = count(MemberState::Ready);
        status.building = count(MemberState::Building);
        status.error = blocker.or_else(|| Some(record.backoff.as_ref()?.error.clone())).map(in_pool);
        status.backoff = record.backoff;
    }

    /// Returns the pool's back-off, after what has become of its `members`.
    fn backoff(&self, members: Vec<&Row<Member>>, refusal: Option<Error>, now: i64) -> Option<Backoff> {
        // A spec that has changed deserves a try at once.
        let status = &self.pool.status;
        let mut backoff =
            status.backoff.clone().filter(|_| status.observed_generation == self.pool.generation);
        if let Some(retry_at) = backoff.as_ref().map(|backoff| backoff.retry_at) {
            let is_retry = |made_at: Timestamp| made_at.as_second() >= retry_at;
            if self.newest_claimed.is_some_and(is_retry) {
                backoff = None;
            } else if members.iter().any(|it| matches!(it.health, Health::Usable) && is_retry(it.made_at)) {
                backoff = backoff_after_build(backoff, Ok(()), now);
            }
        }
        // Members that were built together, and fail together, count as one failure.
        if backoff.as_ref().is_some_and(|backoff| !backoff.is_due(now)) {
            return backoff;
        }
        let after = |error| Backoff::after(backoff.as_ref(), error, now);
        let failure = members.iter().find_map(|member| match &member.health {
            Health::Failed(error) => Some(after(error.clone())),
            Health::Unhealthy { deadline, why } if *deadline <= now => {
                let error =
                    Error::new(Code::Interrupted, format!("{} was no longer healthy. {why}", member.name));
                Some(Backoff { cause: BackoffCause::UnhealthyMember, ..after(error) })
            }
            _ => None,
        });
        match refusal {
            Some(error) => backoff_after_build(backoff, Err(error), now),
            None => failure.or(backoff),
        }
    }
}

/// A stale member leaves at once, since no claim may have it, and its successor needs its room.
fn for_decision<'a>(member: &'a Row<Member>, spec: &ReadyPool, now: i64) -> PoolMember<'a> {
    let state = match member.health {
        _ if member.is_deleting || !member.fits(spec) => MemberState::Leaving,
        Health::Usable => MemberState::Ready,
        Health::Failed(_) => MemberState::Leaving,
        Health::Unhealthy { deadline, .. } if deadline <= now => MemberState::Leaving,
        Health::Pending | Health::Blocked(_) | Health::Unhealthy { .. } => MemberState::Building,
    };
    let is_stuck = member.is_deleting && matches!(member.health, Health::Failed(_) | Health::Blocked(_));
    PoolMember { id: &member.uid, state, is_stuck }
}

fn why_discarded(member: &Member, spec: &ReadyPool) -> String {
    match &member.health {
        _ if !member.fits(spec) => "Its spec is no longer the pool's.".into(),
        Health::Failed(error) => format!("It has failed. {}", error.explanation()),
        Health::Unhealthy { why, .. } => format!("It is no longer healthy. {why}"),
        _ => "The pool has enough.".into(),
    }
}

fn verdict(spec: &ReadyPool, status: &ReadyPoolStatus) -> Verdict {
    let wanted = spec.size + status.waiting;
    if status.ready >= wanted {
        return Verdict::yes(reason::FILLED, format!("{} can be claimed.", counted(status.ready, "member")));
    }
    match (&status.error, spec.max_size) {
        (Some(error), _) if error.code == Code::Invalid => Verdict::no(reason::INVALID_SPEC, describe(error)),
        (Some(error), _) => Verdict::no(reason::MEMBER_FAILED, describe(error)),
        (None, Some(most)) if wanted + status.claimed > most => Verdict::no(
            reason::AT_MAX_SIZE,
            format!(
                "The pool may have {}, claimed ones included. Delete a claim, or raise maxSize.",
                counted(most, "member")
            ),
        ),
        (None, _) => Verdict::no(reason::FILLING, format!("{} of {wanted} members are ready.", status.ready)),
    }
}

fn describe(error: &Error) -> String {
    if error.problems.is_empty() {
        return error.explanation();
    }
    let problems = error.problems.iter().take(PROBLEMS_IN_MESSAGE);
    problems.map(|it| format!("{}: {} {}", it.field, it.message, it.remedy)).collect::<Vec<_>>().join(" ")
}
