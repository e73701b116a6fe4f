//! What AKS allows of a pool, and what it gets where its spec is silent.

use skerry_cloud::leave_count_to_autoscaler;
use skerry_core::Problem;
use skerry_core::provider::{ManagedStatus, PreflightResult};
use skerry_core::spec::values::Taint;
use skerry_core::spec::{NodePool, PoolField, PoolMode, Spec, pool_field};
use skerry_core::text::quoted;

use super::machines;
use super::options::stated_or_base;
use crate::resources::pools::{is_user_only, is_virtual_machines_pool};
use crate::resources::{clusters, state};

const MAX_POOL_NAME_LENGTH: usize = 12;
/// The only taint that a system pool may have.
const SYSTEM_TAINT: &str = "CriticalAddonsOnly";

/// Completes the pools, and adds their problems and warnings to `result`.
pub fn complete_and_check(
    pools: &mut [NodePool],
    existing: Option<&ManagedStatus>,
    result: &mut PreflightResult,
) {
    let live = existing.map(|status| &status.spec);
    let must_be_user = |pool: &NodePool| {
        existing.is_some_and(|status| is_user_only(clusters::profile_of(status, &pool.name)))
    };
    for pool in pools.iter_mut().filter(|pool| must_be_user(pool)) {
        pool.aks.mode.get_or_insert(PoolMode::User.to_string());
    }
    assign_modes(pools, live);
    for (index, pool) in pools.iter_mut().enumerate() {
        let old = live.and_then(|live| live.pool(&pool.name));
        let mut checker = PoolChecker { index, result };
        checker.check_size(pool, old);
        checker.check_scaling(pool, old);
        checker.check_names(pool, old);
        checker.check_system_pool(pool, old);
        if pool.is_system() && must_be_user(pool) {
            checker.refuse(
                "aks.mode",
                "A spot or Windows pool, or one of under 30 pods, cannot be a system pool.",
                "Choose another.",
            );
        }
        if let Some((status, old)) = existing.zip(old) {
            checker.check_changeable(pool, old, status);
        }
    }
}

/// Returns the fewest nodes that the pool can come to have.
fn min_nodes(pool: &NodePool) -> u32 {
    pool.min_count.or(pool.aks.min_count).unwrap_or(pool.count)
}

fn can_be_system(pool: &NodePool) -> bool {
    min_nodes(pool) > 0 && pool.taints.iter().all(is_system_taint) && !is_burstable(pool)
}

fn is_system_taint(taint: &Taint) -> bool {
    taint.key == SYSTEM_TAINT
}

/// Returns whether the pool has B-series machines.
fn is_burstable(pool: &NodePool) -> bool {
    pool.machine_type.as_ref().is_some_and(|name| name.to_lowercase().starts_with("standard_b"))
}

/// Gives each pool without a mode one. A system pool stays one while it can. If that leaves none, the first that can be
/// one becomes one.
fn assign_modes(pools: &mut [NodePool], live: Option<&Spec>) {
    let old = |pool: &NodePool| live.and_then(|live| live.pool(&pool.name));
    let is_candidate = |pool: &NodePool| {
        let keeps_burstable = pool.machine_type.is_none() && old(pool).is_some_and(is_burstable);
        pool.aks.mode.is_none() && can_be_system(pool) && !keeps_burstable
    };
    let stays = |pool: &NodePool| is_candidate(pool) && old(pool).is_some_and(NodePool::is_system);
    let has_one = pools.iter().any(|pool| pool.is_system() || stays(pool));
    let promoted = pools.iter().position(is_candidate).filter(|_| !has_one);
    for (index, pool) in pools.iter_mut().enumerate() {
        let mode = if stays(pool) || promoted == Some(index) { PoolMode::System } else { PoolMode::User };
        pool.aks.mode.get_or_insert(mode.to_string());
    }
}

/// Collects the problems of the pool at one index of the spec.
struct PoolChecker<'a> {
    index: usize,
    result: &'a mut PreflightResult,
}

impl PoolChecker<'_> {
    fn refuse(&mut self, key: &str, message: impl Into<String>, remedy: impl Into<String>) {
        self.result.problems.push(Problem::new(pool_field(self.index, key), message, remedy));
    }

    /// Completes and checks the pool's machine type and disk.
    fn check_size(&mut self, pool: &mut NodePool, old: Option<&NodePool>) {
        let running = old.and_then(|old| old.machine_type.clone());
        if pool.machine_type.is_none() && old.is_none() && pool.storage_type.as_deref() == Some("Ephemeral") {
            let message = "An ephemeral disk needs a machine with storage of its own.";
            self.refuse("machineType", message, "Name one, such as Standard_D4ds_v5.");
        }
        if pool.cores.is_some() || pool.memory.is_some() {
            self.choose_machine(pool, old);
        }
        pool.machine_type =
            stated_or_base(&pool.machine_type, &running).or(old.is_none().then(|| machines::DEFAULT.into()));
        pool.storage = pool.storage.or(old.and_then(|old| old.storage));
        pool.storage_type = stated_or_base(&pool.storage_type, &old.and_then(|old| old.storage_type.clone()));
        let is_malformed = |name: &&String| {
            !name.to_lowercase().starts_with("standard_") || name.contains(char::is_whitespace)
        };
        if let Some(name) = pool.machine_type.as_ref().filter(|_| old.is_none()).filter(is_malformed) {
            self.refuse(
                "machineType",
                format!("{} is not a machine type.", quoted(name)),
                format!("Write it like {}.", machines::DEFAULT),
            );
        }
    }

    /// Replaces the pool's cores and memory with a machine type that has as much: the one that it runs, if that will do.
    fn choose_machine(&mut self, pool: &mut NodePool, old: Option<&NodePool>) {
        let sized_by = if pool.cores.is_some() { "cores" } else { "memory" };
        let fitting =
            |name: &str| machines::fitting(pool).find(|machine| name.eq_ignore_ascii_case(&machine.name));
        let running = old.and_then(|old| old.machine_type.as_deref());
        let chosen = running.and_then(fitting).or(machines::fitting(pool).next());
        if let Some(stated) = &pool.machine_type {
            if fitting(stated).is_none() {
                self.refuse(
                    sized_by,
                    format!("On AKS, the machineType sets the {sized_by}."),
                    "Remove one of the two.",
                );
            }
        } else if let Some(machine) = chosen {
            let machines::Machine { name, cores, gibibytes } = machine;
            if old.is_none() {
                self.result.warnings.push(format!(
                    "AKS has fixed sizes, so {} gets {name}, with {cores} cores and {gibibytes} GiB.",
                    pool.name
                ));
            }
            pool.machine_type = Some(name);
        } else {
            self.refuse(
                sized_by,
                "Skerry knows no machine of that size on AKS.",
                "Name a machineType instead.",
            );
        }
        pool.cores = None;
        pool.memory = None;
    }

    /// Checks the autoscaler's range. AKS holds that itself, so a range on the pool is moved to where AKS's is read:
    /// under `aks`.
    fn check_scaling(&mut self, pool: &mut NodePool, old: Option<&NodePool>) {
        let mut range = [PoolField::MinCount, PoolField::MaxCount];
        if pool.min_count.or(pool.max_count).is_some() {
            if pool.aks.min_count.or(pool.aks.max_count).is_some() {
                self.refuse("minCount", "The pool states its range twice.", "Remove the one under aks.");
            }
            range = PoolField::RANGE;
        }
        self.result.problems.extend(leave_count_to_autoscaler(self.index, pool, old, range));
        pool.aks.min_count = pool.min_count.take().or(pool.aks.min_count);
        pool.aks.max_count = pool.max_count.take().or(pool.aks.max_count);
    }

    /// Refuses changes to a running pool that Skerry has no way to make.
    fn check_changeable(&mut self, pool: &NodePool, old: &NodePool, status: &ManagedStatus) {
        let name = &pool.name;
        let profile = clusters::profile_of(status, name);
        let is_scaled = pool.count != old.count || pool.count_range() != old.count_range();
        if is_virtual_machines_pool(profile) && pool != old {
            let message = format!("Skerry cannot change {name}, which is of the type VirtualMachines.");
            self.refuse("name", message, "Change it with `az aks nodepool`, or replace it with a new pool.");
        } else if is_scaled && state::is_stopped(profile) && !state::is_off(&status.state) {
            self.refuse(
                "count",
                format!("The pool {name} is stopped."),
                "Run `az aks nodepool start` first.",
            );
        }
    }

    /// Checks the pool's name, and the keys of its new labels and taints.
    fn check_names(&mut self, pool: &NodePool, old: Option<&NodePool>) {
        let plain: String = pool.name.chars().filter(char::is_ascii_alphanumeric).collect();
        let valid: String =
            plain.trim_start_matches(char::is_numeric).chars().take(MAX_POOL_NAME_LENGTH).collect();
        if valid != pool.name {
            let example = if valid.is_empty() { "pool1" } else { &valid };
            let remedy = format!("Use a letter and then up to 11 letters and digits, such as {example}.");
            self.refuse("name", format!("AKS does not allow a pool called {}.", quoted(&pool.name)), remedy);
        }
        let is_reserved = |key: &str| match key.split_once('/') {
            Some((domain, _)) => ["kubernetes.azure.com", "kubernetes.io", "k8s.io"]
                .iter()
                .any(|own| format!(".{domain}").ends_with(&format!(".{own}"))),
            None => ["agentpool", "storageprofile", "storagetier"].contains(&key),
        };
        let is_new = |key: &&String| old.is_none_or(|old| !old.labels.contains_key(*key));
        if let Some(key) = pool.labels.keys().filter(is_new).find(|key| is_reserved(key)) {
            self.refuse("labels", format!("AKS reserves the label {key}."), "Use a key of your own.");
        }
        for taint in pool.taints.iter().filter(|taint| old.is_none_or(|old| !old.taints.contains(taint))) {
            if taint.key.starts_with("kubernetes.azure.com/") {
                self.refuse(
                    "taints",
                    format!("AKS reserves the taint {}.", taint.key),
                    "Use a key of your own.",
                );
            } else if taint.value.is_empty() {
                let remedy = format!("Write {}=true:{}.", taint.key, taint.effect);
                self.refuse("taints", format!("On AKS, the taint {} needs a value.", taint.key), remedy);
            }
        }
    }

    /// Checks what AKS demands of a system pool that is new or changed.
    fn check_system_pool(&mut self, pool: &NodePool, old: Option<&NodePool>) {
        const REMEDY: &str = "Change that, or make another pool the system pool.";
        if !pool.is_system() || old == Some(pool) {
            return;
        }
        if min_nodes(pool) == 0 {
            let key = if pool.is_autoscaled() { "aks.minCount" } else { "count" };
            self.refuse(key, "A system pool needs at least one node.", REMEDY);
        }
        if !pool.taints.iter().all(is_system_taint) {
            self.refuse("taints", format!("A system pool takes no taint but {SYSTEM_TAINT}."), REMEDY);
        }
        if is_burstable(pool) {
            self.refuse("machineType", "A system pool cannot have B-series machines.", REMEDY);
        }
    }
}
