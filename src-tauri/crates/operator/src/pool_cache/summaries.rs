//! What is kept of ready pools and claims.

use kube::ResourceExt;
use serde_json::{Map, Value};
use skerry_core::error::ValueError;
use skerry_core::spec::ReadyPool;
use skerry_core::spec::values::Seconds;
use skerry_core::{Error, Result};
use skerry_crds::claim::{ClaimStatus, ClusterClaim};
use skerry_crds::document::ready_pool_source;
use skerry_crds::ready_pool::{ReadyPoolResource, ReadyPoolStatus};

use super::table::{Key, Summary};
use crate::sources;

/// A `ReadyPool`.
pub struct Pool {
    /// Its spec, or all that is wrong with that.
    pub spec: Result<ReadyPool>,
    /// The spec of each member, as the user wrote it. It has no `ttl`, since a lifetime runs from the claim.
    pub template: Map<String, Value>,
    pub status: ReadyPoolStatus,
}

impl Summary for Pool {
    type Resource = ReadyPoolResource;

    fn of(pool: &ReadyPoolResource) -> Self {
        let cluster = pool.spec.fields.get("cluster").and_then(Value::as_object);
        let mut template = cluster.cloned().unwrap_or_default();
        template.remove("ttl");
        Self { spec: read(pool).map_err(in_pool), template, status: pool.status.clone().unwrap_or_default() }
    }
}

fn read(pool: &ReadyPoolResource) -> Result<ReadyPool> {
    let source = ready_pool_source(&pool.name_any(), pool.labels(), &pool.spec.fields)?;
    let (member, mut problems) = source.read();
    problems.extend(sources::problems(&member.spec));
    let pool = ReadyPool::read(member, &source.draft.stock.unwrap_or_default(), &mut problems);
    if problems.is_empty() { Ok(pool) } else { Err(Error::invalid(problems)) }
}

/// Names each problem of a member by the field that it has in the pool, which is one level further in.
pub fn in_pool(mut error: Error) -> Error {
    for problem in &mut error.problems {
        if let Some(inner) = problem.field.strip_prefix("spec.")
            && !matches!(inner.split('.').next(), Some("size" | "maxSize" | "cluster"))
        {
            problem.field = format!("spec.cluster.{inner}");
        }
    }
    error
}

/// A `ClusterClaim`.
pub struct Claim {
    pub pool: String,
    pub ttl: Result<Option<Seconds>, ValueError>,
    pub status: ClaimStatus,
}

impl Summary for Claim {
    type Resource = ClusterClaim;

    fn of(claim: &ClusterClaim) -> Self {
        Self {
            pool: claim.spec.pool.clone(),
            ttl: claim.spec.ttl.as_deref().map(str::parse).transpose(),
            status: claim.status.clone().unwrap_or_default(),
        }
    }

    fn keys(&self) -> Vec<Key> {
        Vec::from_iter(self.status.cluster.is_none().then(|| Key::Unserved(self.pool.clone())))
    }
}
