//! `ready-pool`, `claim` and `delete --ready-pool`.

use serde_json::json;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::values::{ByteSize, Seconds};
use skerry_core::text::printable;
use skerry_core::{Code, Result};
use skerry_engine::{Claim, Claimed, Engine, MemberState, Origin, Request, RunGuard};

use super::shared::approval::approve_and_execute;
use super::shared::kubectl::{KubectlContext, point_kubectl};
use super::shared::starting_draft;
use crate::args::cluster::DeleteArgs;
use crate::args::ready_pools::{ClaimArgs, ReadyPoolCommand};
use crate::args::shared::parse_timeout;
use crate::platform::Signals;
use crate::render::cluster::expiry_note;
use crate::render::format::{explanation, or_dash, table};
use crate::render::output::{Output, print_stderr};
use crate::render::prompt::confirm;

/// Runs a subcommand of `ready-pool`. Without one, it lists the pools.
pub async fn run(engine: &Engine, command: Option<ReadyPoolCommand>, output: Output) -> Result<()> {
    let Some(ReadyPoolCommand::Save { name, size, max_size, spec, approval }) = command else {
        return list(engine, output).await;
    };
    let base = match engine.ready_pool(&name) {
        Ok(pool) if !spec.has_origin() => pool.draft(),
        _ => Draft { name, ..starting_draft::for_ready_pool(engine, &spec)? },
    };
    let mut draft = spec.apply_to(base)?;
    let sizes = draft.stock.get_or_insert_default();
    if let Some(size) = size {
        sizes.size = size;
    }
    if let Some(max_size) = max_size {
        sizes.max_size = max_size;
    }
    approve_and_execute(engine, &Request::Apply(draft.into()), approval, KubectlContext::Keep, output).await
}

async fn list(engine: &Engine, output: Output) -> Result<()> {
    Box::pin(engine.refresh_hubs(None)).await?;
    let pools = engine.ready_pools()?;
    let mut results = Vec::new();
    let mut rows = Vec::new();
    for pool in &pools {
        let memory_bytes = engine.ready_pool_memory(&pool.name).await?;
        let count = |state| pool.members.iter().filter(|member| member.state == state).count().to_string();
        rows.push([
            pool.name.clone(),
            format!("{}/{}", pool.ready, pool.size),
            count(MemberState::Building),
            count(MemberState::Claimed),
            or_dash(pool.max_size),
            or_dash((memory_bytes > 0).then(|| ByteSize(memory_bytes).rounded())),
        ]);
        let mut result = json!(pool);
        result["memoryBytes"] = json!(memory_bytes);
        results.push(result);
    }
    output.list(&results, "No ready pools. Make one with `skerry ready-pool save NAME`.", || {
        table(["NAME", "READY", "BUILDING", "CLAIMED", "MAX", "MEMORY HELD"], rows)
    });
    for pool in &pools {
        if let Some(error) = &pool.trouble {
            print_stderr(&format!("{}: {}", pool.name, explanation(error)));
        }
    }
    Ok(())
}

/// Claims a cluster, and waits up to `timeout` for one. With a `guard`, the cluster belongs to that run.
pub async fn wait_for_claim(
    engine: &Engine,
    pool: &str,
    timeout: &str,
    guard: Option<&RunGuard>,
) -> Result<Claimed> {
    // Zero is no valid duration elsewhere. Here it means not to wait.
    let timeout = match timeout.trim() {
        "0" | "0s" => Seconds(0),
        text => parse_timeout(text)?,
    };
    let claim = Claim { pool, patience: timeout, default_ttl: None, lease: guard, origin: Origin::Cli };
    let mut signals = Signals::catch();
    let announce_wait = || print_stderr(&format!("Waiting for a cluster of {pool}…"));
    let cancelled = async {
        signals.next().await;
    };
    let claimed = Box::pin(engine.claim_until(claim, announce_wait, cancelled)).await?;
    for notice in &claimed.notices {
        print_stderr(&printable(notice));
    }
    Ok(claimed)
}

/// Takes a cluster from a ready pool for good.
pub async fn claim(engine: &Engine, arguments: ClaimArgs, output: Output) -> Result<()> {
    let claimed = wait_for_claim(engine, &arguments.pool, &arguments.timeout, None).await?;
    let context = KubectlContext::from_use_flag(arguments.switch_context);
    let kubectl_hints = point_kubectl(engine, &claimed.name, context).await?;
    let mut lines = vec![format!("{} is yours.", claimed.name)];
    lines.extend(claimed.expires_at.as_deref().map(expiry_note));
    lines.extend(kubectl_hints);
    output.result(&claimed, || lines);
    Ok(())
}

/// Deletes a ready pool, and waits until its unclaimed members are gone.
pub async fn delete(engine: &Engine, arguments: DeleteArgs, output: Output) -> Result<()> {
    let name = &arguments.name;
    if let Err(error) = engine.ready_pool(name) {
        if error.code == Code::NotFound && arguments.ignore_missing {
            output.result(&json!({"name": name, "deleted": false, "notices": []}), || vec![error.message]);
            return Ok(());
        }
        return Err(error);
    }
    if !arguments.yes {
        confirm(&format!("Delete the ready pool {name}, with its unclaimed members?"), "--yes")?;
    }
    let emptying = engine.remove_ready_pool(name).await?;
    print_stderr(&format!("Removing the unclaimed members of {name}…"));
    emptying.await?;
    output.result(&json!({"name": name, "deleted": true, "notices": []}), || {
        vec![format!("Deleted the ready pool {name}. Claimed clusters stay.")]
    });
    Ok(())
}
