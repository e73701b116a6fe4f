//! What AKS allows: the form's fields, a spec's defaults, and whatever it would refuse.

use std::collections::HashSet;

use skerry_cloud::default_pool;
use skerry_core::Problem;
use skerry_core::capabilities::Capabilities;
use skerry_core::draft::pool_field;
use skerry_core::fields::{Field, Offer, PoolField};
use skerry_core::labels::{Labels, Taint};
use skerry_core::observed::Standing;
use skerry_core::provider::Vetting;
use skerry_core::quantity::GIB;
use skerry_core::release::Release;
use skerry_core::spec::{AksOptions, Cluster, NodePool, Spec};
use skerry_core::text::quoted;

use crate::versions::Versions;
use crate::{clusters, machines, pools};

const MOST_NODES: u64 = 1000;
const MOST_POOLS: u32 = 100;
/// Of fifty, Skerry takes two.
const MOST_TAGS: usize = 48;
const LONGEST_POOL_NAME: usize = 12;
const LONGEST_GROUP_NAME: usize = 90;
const LONGEST_NODE_GROUP_NAME: usize = 80;
const SYSTEM_TAINT: &str = "CriticalAddonsOnly";

pub fn capabilities(versions: &Versions, defaults: &AksOptions) -> Capabilities {
    let place = |field, default: &Option<String>| {
        Offer::new(field, default.as_deref().unwrap_or_default()).fixed(true)
    };
    let translated = |field| Offer { is_shown: false, ..Offer::new(field, "") };
    let suggestions = machines::known().map(|machine| machine.name).collect();
    Capabilities {
        releases: versions.offers.clone(),
        default_release: versions.newest(),
        fields: vec![
            place(Field::Location, &defaults.location),
            place(Field::ResourceGroup, &defaults.resource_group),
        ],
        pool_fields: vec![
            Offer::new(PoolField::Count, 1).within(0, MOST_NODES, 1),
            translated(PoolField::Cores),
            translated(PoolField::Memory),
            Offer { suggestions, ..Offer::new(PoolField::MachineType, machines::DEFAULT).fixed(true) },
            Offer::new(PoolField::Storage, "AKS chooses").within(30 * GIB, 2048 * GIB, GIB).fixed(true),
            Offer::new(PoolField::StorageType, "AKS chooses").among(["Managed", "Ephemeral"]).fixed(true),
            Offer::new(PoolField::Mode, "automatic").among(pools::MODES),
            Offer::new(PoolField::MinCount, "off").within(0, MOST_NODES, 1),
            Offer::new(PoolField::MaxCount, "off").within(1, MOST_NODES, 1),
            Offer::new(PoolField::Labels, ""),
            Offer::new(PoolField::Taints, ""),
        ],
        max_pools: Some(MOST_POOLS),
        ..Capabilities::default()
    }
}

/// Azure minds no letter case, so another spelling of what is there already is no change.
fn or_same(stated: &Option<String>, base: &Option<String>) -> Option<String> {
    let differs = |stated: &&String| base.as_ref().is_none_or(|base| !base.eq_ignore_ascii_case(stated));
    stated.as_ref().filter(differs).or(base.as_ref()).cloned()
}

pub fn options(stated: &AksOptions, base: &AksOptions) -> AksOptions {
    AksOptions {
        location: stated.location.as_ref().or(base.location.as_ref()).map(|text| clusters::location(text)),
        resource_group: or_same(&stated.resource_group, &base.resource_group),
    }
}

pub fn vet(
    cluster: &Cluster,
    existing: Option<&Standing>,
    aks: AksOptions,
    newest: Option<Release>,
) -> Vetting {
    let found = existing.map(|standing| &standing.spec);
    let is_user_only = |pool: &NodePool| {
        existing
            .and_then(|it| it.native.as_array())
            .is_some_and(|names| names.contains(&pool.name.as_str().into()))
    };
    let mut spec = Spec { aks, ..cluster.spec.clone() };
    spec.release = spec.release.or(found.and_then(|found| found.release)).or(newest);
    if spec.node_pools.is_empty() {
        spec.node_pools = found.map_or_else(|| vec![default_pool()], |found| found.node_pools.clone());
    }
    let mut vetting = Vetting { release: spec.release, ..Vetting::default() };
    for pool in spec.node_pools.iter_mut().filter(|pool| is_user_only(pool)) {
        pool.aks.mode.get_or_insert("user".into());
    }
    assign_modes(&mut spec.node_pools, found);
    for (index, pool) in spec.node_pools.iter_mut().enumerate() {
        let old = found.and_then(|found| found.pool(&pool.name));
        let mut check = PoolCheck { index, vetting: &mut vetting };
        check.size(pool, old);
        check.scaling(pool, old);
        check.names(pool, old);
        check.system(pool, old);
        if pool.is_system() && is_user_only(pool) {
            check.refuse(
                "aks.mode",
                "A spot or Windows pool, or one of under 30 pods, cannot be a system pool.",
                "Choose another.",
            );
        }
    }
    let mut refuse = |field: &str, message: String, remedy: &str| {
        vetting.problems.push(Problem::new(field, message, remedy))
    };
    if !spec.node_pools.iter().any(NodePool::is_system) {
        let remedy = "Add a pool with at least one node and no taints, or set a pool's aks.mode to system.";
        refuse("spec.nodePools", "AKS needs a system pool for its own pods.".into(), remedy);
    }
    if spec.release.is_none() {
        refuse("spec.release", "AKS offers no release in this location.".into(), "Choose another location.");
    }
    vetting.problems.extend(tag_problem(&cluster.labels));
    if found.is_none_or(|found| found.aks != spec.aks) {
        vetting.problems.extend(group_problem(&cluster.name, &spec.aks));
    }
    Vetting { completed: Some(spec), ..vetting }
}

fn can_be_system(pool: &NodePool) -> bool {
    pool.aks.min_count.unwrap_or(pool.count) > 0
        && pool.taints.iter().all(is_system_taint)
        && !is_burstable(pool)
}

fn is_system_taint(taint: &Taint) -> bool {
    taint.key == SYSTEM_TAINT
}

fn is_burstable(pool: &NodePool) -> bool {
    pool.machine_type.as_ref().is_some_and(|name| name.to_lowercase().starts_with("standard_b"))
}

/// A system pool stays one while it can. If that leaves none, the first that can be one becomes one.
fn assign_modes(pools: &mut [NodePool], found: Option<&Spec>) {
    let old = |pool: &NodePool| found.and_then(|found| found.pool(&pool.name));
    let is_candidate = |pool: &NodePool| {
        let keeps_burstable = pool.machine_type.is_none() && old(pool).is_some_and(is_burstable);
        pool.aks.mode.is_none() && can_be_system(pool) && !keeps_burstable
    };
    let stays = |pool: &NodePool| is_candidate(pool) && old(pool).is_some_and(NodePool::is_system);
    let has_one = pools.iter().any(|pool| pool.is_system() || stays(pool));
    let promoted = pools.iter().position(is_candidate).filter(|_| !has_one);
    for (index, pool) in pools.iter_mut().enumerate() {
        let mode = if stays(pool) || promoted == Some(index) { "system" } else { "user" };
        pool.aks.mode.get_or_insert(mode.into());
    }
}

struct PoolCheck<'a> {
    index: usize,
    vetting: &'a mut Vetting,
}

impl PoolCheck<'_> {
    fn refuse(&mut self, key: &str, message: impl Into<String>, remedy: impl Into<String>) {
        self.vetting.problems.push(Problem::new(pool_field(self.index, key), message, remedy));
    }

    fn size(&mut self, pool: &mut NodePool, old: Option<&NodePool>) {
        let running = old.and_then(|old| old.machine_type.clone());
        let sized_by = if pool.cores.is_some() { "cores" } else { "memory" };
        if pool.machine_type.is_none() && old.is_none() && pool.storage_type.as_deref() == Some("Ephemeral") {
            let message = "An ephemeral disk needs a machine with storage of its own.";
            self.refuse("machineType", message, "Name one, such as Standard_D4ds_v5.");
        }
        if pool.cores.is_some() || pool.memory.is_some() {
            let find = |name: &Option<String>| {
                machines::fitting(pool)
                    .find(|it| name.as_ref().is_some_and(|name| name.eq_ignore_ascii_case(&it.name)))
            };
            let (fits, chosen) =
                (find(&pool.machine_type).is_some(), find(&running).or(machines::fitting(pool).next()));
            match (&pool.machine_type, chosen) {
                (Some(_), _) if fits => {}
                (Some(_), _) => self.refuse(
                    sized_by,
                    format!("On AKS, the machineType sets the {sized_by}."),
                    "Remove one of the two.",
                ),
                (None, None) => self.refuse(
                    sized_by,
                    "Skerry knows no machine of that size on AKS.",
                    "Name a machineType instead.",
                ),
                (None, Some(machine)) => {
                    self.vetting.warnings.extend(old.is_none().then(|| {
                        let machines::Machine { name, cores, gibibytes } = &machine;
                        format!(
                            "AKS has fixed sizes, so {} gets {name}, with {cores} cores and {gibibytes} GiB.",
                            pool.name
                        )
                    }));
                    pool.machine_type = Some(machine.name);
                }
            }
            (pool.cores, pool.memory) = (None, None);
        }
        pool.machine_type =
            or_same(&pool.machine_type, &running).or(old.is_none().then(|| machines::DEFAULT.into()));
        pool.storage = pool.storage.or(old.and_then(|old| old.storage));
        pool.storage_type = or_same(&pool.storage_type, &old.and_then(|old| old.storage_type.clone()));
        let is_odd = |name: &&String| {
            !name.to_lowercase().starts_with("standard_") || name.contains(char::is_whitespace)
        };
        if let Some(name) = pool.machine_type.as_ref().filter(|_| old.is_none()).filter(is_odd) {
            self.refuse(
                "machineType",
                format!("{} is not a machine type.", quoted(name)),
                format!("Write it like {}.", machines::DEFAULT),
            );
        }
    }

    /// The autoscaler's count is no drift.
    fn scaling(&mut self, pool: &mut NodePool, old: Option<&NodePool>) {
        match (pool.aks.min_count, pool.aks.max_count) {
            (Some(least), Some(most)) if least <= most => {
                pool.count = old.map_or(pool.count, |old| old.count).clamp(least, most)
            }
            (Some(_), Some(_)) => self.refuse("aks.minCount", "minCount is above maxCount.", "Swap them."),
            (None, None) => {}
            (least, _) => {
                let missing = if least.is_none() { "aks.minCount" } else { "aks.maxCount" };
                self.refuse(
                    missing,
                    "The autoscaler needs both minCount and maxCount.",
                    "State both, or neither.",
                );
            }
        }
    }

    fn names(&mut self, pool: &NodePool, old: Option<&NodePool>) {
        let plain: String = pool.name.chars().filter(char::is_ascii_alphanumeric).collect();
        let valid: String =
            plain.trim_start_matches(char::is_numeric).chars().take(LONGEST_POOL_NAME).collect();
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

    fn system(&mut self, pool: &NodePool, old: Option<&NodePool>) {
        const REMEDY: &str = "Change that, or make another pool the system pool.";
        if !pool.is_system() || old == Some(pool) {
            return;
        }
        if pool.aks.min_count.unwrap_or(pool.count) == 0 {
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

fn tag_problem(labels: &Labels) -> Option<Problem> {
    let mut seen = HashSet::new();
    let (message, remedy) = if let Some(key) = labels.keys().find(|key| key.contains('/')) {
        (
            format!("On AKS a label is a tag, and the key of a tag has no slash: {key}."),
            "Leave out its prefix.",
        )
    } else if let Some(key) = labels.keys().find(|key| !seen.insert(key.to_lowercase())) {
        (format!("AKS minds no letter case, so the label {key} appears twice."), "Remove one of them.")
    } else {
        (labels.len() > MOST_TAGS).then(|| (format!("AKS takes {MOST_TAGS} labels."), "Remove some."))?
    };
    Some(Problem::new("metadata.labels", message, remedy))
}

fn group_problem(cluster: &str, options: &AksOptions) -> Option<Problem> {
    let [group, location] =
        [&options.resource_group, &options.location].map(|it| it.as_deref().unwrap_or_default());
    let is_valid = group.chars().count() <= LONGEST_GROUP_NAME
        && !group.ends_with('.')
        && group.chars().all(|c| c.is_alphanumeric() || "-_.()".contains(c));
    let node_group = format!("MC_{group}_{cluster}_{location}");
    let (message, remedy) = match node_group.chars().count().saturating_sub(LONGEST_NODE_GROUP_NAME) {
        _ if !is_valid => (
            format!("{} is not a resource group's name.", quoted(group)),
            "Use up to 90 letters, digits, hyphens, underscores, brackets and inner dots.".into(),
        ),
        0 => return None,
        excess => (
            format!("AKS would put the nodes in the group {}, which is too long.", quoted(&node_group)),
            format!("Shorten the resource group or the cluster's name by {excess}."),
        ),
    };
    Some(Problem::new(Field::ResourceGroup.path(), message, remedy))
}
