//! Checks a well-formed spec against what its connection can do.

use crate::error::Problem;
use crate::provider::capabilities::Capabilities;
use crate::provider::capabilities::Offer;
use crate::provider::observed::ManagedStatus;
use crate::spec::draft::cluster::{Draft, pool_field};
use crate::spec::draft::docker::{DockerDraft, NodeDraft, POOL_SHAPES, SHAPES, differing};
use crate::spec::fields::{Field, PoolField};
use crate::spec::model::{Cluster, NodePool, Spec};
use crate::spec::values::names::{check_pool_name, is_adoptable_pool_name};
use crate::text::{listed, nearest, quoted};

/// `provider` is its name for people.
pub fn problems(cluster: &Cluster, capabilities: &Capabilities, provider: &str) -> Vec<Problem> {
    let (spec, draft) = (&cluster.spec, Draft::from(cluster));
    let mut problems: Vec<_> = release_problem(spec, capabilities).into_iter().collect();
    problems.extend(total_problem(spec, capabilities));
    let refusal =
        |path, key: &str| Problem::new(path, format!("{provider} cannot honour {key} here."), "Remove it.");
    for field in Field::all().filter(|field| !field.text(&draft).is_empty()) {
        problems.extend(capabilities.offer(field).is_none().then(|| refusal(field.path(), field.key())));
    }
    if !capabilities.has_docker_options {
        let stated = differing(&draft.docker, &DockerDraft::default(), SHAPES);
        problems
            .extend(stated.iter().map(|key| refusal(format!("spec.docker.{key}"), &format!("docker.{key}"))));
        for (index, pool) in draft.node_pools.iter().enumerate() {
            let stated = differing(&pool.docker, &NodeDraft::default(), POOL_SHAPES).into_iter();
            problems.extend(
                stated.map(|key| format!("docker.{key}")).map(|key| refusal(pool_field(index, &key), &key)),
            );
        }
    }
    for (index, pool) in spec.node_pools.iter().enumerate() {
        for field in PoolField::all().filter(|field| !field.text(pool).is_empty()) {
            problems.extend(match capabilities.pool_offer(field) {
                Some(offer) => value_problem(index, pool, offer),
                None => Some(refusal(field.path(index), field.key())),
            });
        }
    }
    problems
}

/// Drops those of `problems` that only say that a managed cluster, which is `running`, is as it is.
/// A service keeps values that it would no longer take, so only a change or a new cluster has to meet its terms.
pub fn excuse_running_values(problems: &mut Vec<Problem>, spec: &Spec, running: &ManagedStatus) {
    let place = |spec: &Spec| (spec.gridscale.cluster_cidr.clone(), spec.aks.clone());
    let is_upgrade = spec.release.is_some_and(|release| running.upgrades.contains(&release));
    if place(spec) != place(&running.spec) || !(is_upgrade || spec.release == running.spec.release) {
        return;
    }
    for (index, pool) in spec.node_pools.iter().enumerate() {
        let Some(old) = running.spec.pool(&pool.name) else { continue };
        let sizes = PoolField::SIZE.into_iter().chain([PoolField::Count]);
        for field in sizes.filter(|field| field.text(old) == field.text(pool)) {
            problems.retain(|problem| problem.field != field.path(index));
        }
    }
}

/// Drops the problems with names that the pools of a managed cluster, which is `running`, have already.
pub fn excuse_running_names(problems: &mut Vec<Problem>, spec: &Spec, running: &ManagedStatus) {
    for (index, NodePool { name, .. }) in spec.node_pools.iter().enumerate() {
        if running.spec.pool(name).is_some()
            && is_adoptable_pool_name(name)
            && let Err(fault) = check_pool_name(name)
        {
            let excused = fault.at(pool_field(index, "name"));
            problems.retain(|problem| *problem != excused);
        }
    }
}

fn total_problem(spec: &Spec, capabilities: &Capabilities) -> Option<Problem> {
    let (nodes, pools) = (spec.node_count(), spec.node_pools.len());
    let (message, remedy) = match (capabilities.host.map(|host| host.max_nodes), capabilities.max_pools) {
        (Some(most), _) if nodes > most => (
            format!("A cluster can have {most} nodes, the control plane included, not {nodes}."),
            "Lower the counts.",
        ),
        (_, Some(most)) if pools > most as usize => {
            (format!("A cluster here can have {most} pools, not {pools}."), "Remove some.")
        }
        _ => return None,
    };
    Some(Problem::new("spec.nodePools", message, remedy))
}

fn value_problem(index: usize, pool: &NodePool, offer: &Offer<PoolField>) -> Option<Problem> {
    let (field, text) = (offer.field, offer.field.text(pool));
    let message = match field {
        PoolField::Count => format!("A pool here cannot have {text} nodes."),
        PoolField::Cores => format!("A node here cannot have {text} cores."),
        PoolField::Memory | PoolField::Storage => {
            format!("A node here cannot have {text} of {}.", field.key())
        }
        _ => format!("{} here cannot be {}.", field.key(), quoted(&text)),
    };
    let remedy = match (&offer.bounds, field.amount(pool)) {
        _ if !offer.choices.is_empty() && !offer.choices.contains(&text) => {
            match nearest(&text, offer.choices.iter().map(String::as_str))
                .filter(|_| field.amount(pool).is_none())
            {
                Some(meant) => format!("Did you mean {meant}?"),
                None => format!("Choose one of {}.", listed(&offer.choices)),
            }
        }
        (Some(bounds), Some(amount)) if !bounds.admit(amount) => match amount.is_multiple_of(bounds.step) {
            true => format!("Choose from {}.", bounds.text),
            false => format!("Choose from {}, in steps of {}.", bounds.text, field.written(bounds.step)),
        },
        _ => return None,
    };
    Some(Problem::new(field.path(index), message, remedy))
}

fn release_problem(spec: &Spec, capabilities: &Capabilities) -> Option<Problem> {
    let release = spec.release?;
    let message = match capabilities.releases.iter().find(|offer| offer.release == release) {
        Some(offer) => format!("Release {release} cannot run here: {}.", offer.obstacle.as_ref()?),
        // An image brings its own release, which the provider checks.
        None if spec.docker.image.is_some() => return None,
        None => format!("Release {release} is not available."),
    };
    let runnable = capabilities.releases.iter().filter(|offer| offer.obstacle.is_none());
    let remedy = format!("Choose one of {}.", listed(runnable.map(|offer| offer.release)));
    Some(Problem::new("spec.release", message, remedy))
}

/// What is allowed, but may not go well.
pub fn warnings(spec: &Spec, capabilities: &Capabilities) -> Vec<String> {
    let Some(host) = capabilities.host.map(|host| host.size) else { return Vec::new() };
    let mut warnings = Vec::new();
    if spec.promised_memory() > host.memory {
        warnings.push(format!(
            "The nodes are promised {} of memory, but the host has {}. Pods may be killed under load.",
            spec.promised_memory().rounded(),
            host.memory.rounded(),
        ));
    }
    let promised: u64 = spec
        .node_pools
        .iter()
        .map(|pool| u64::from(pool.cores.unwrap_or_default().0) * u64::from(pool.count))
        .sum();
    if promised > host.cores.0.into() {
        warnings.push(format!(
            "The nodes are promised {} cores, but the host has {}. They will share them.",
            promised as f64 / 1000.0,
            host.cores,
        ));
    }
    warnings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::provider::capabilities::{Host, NodeSize, ReleaseOffer};
    use crate::spec::values::quantity::{ByteSize, Cores, GIB, MIB};
    use crate::spec::values::release::Release;

    fn problems(spec: &Spec, capabilities: &Capabilities) -> Vec<Problem> {
        super::problems(&Cluster { spec: spec.clone(), ..Cluster::default() }, capabilities, "Docker")
    }

    fn laptop() -> Capabilities {
        let offer = |minor, obstacle: Option<&str>| ReleaseOffer {
            release: Release::v1(minor),
            obstacle: obstacle.map(String::from),
        };
        Capabilities {
            releases: vec![offer(35, Some("it needs cgroup v2")), offer(34, None), offer(33, None)],
            default_release: Some(Release::v1(34)),
            pool_fields: vec![
                Offer::new(PoolField::Count, 1),
                Offer::new(PoolField::Cores, "").within(250, 4000, 1),
                Offer::new(PoolField::Memory, "").within(256 * MIB, 8 * GIB, 1),
            ],
            host: Some(Host {
                size: NodeSize { cores: Cores(4000), memory: ByteSize(8 * GIB) },
                max_nodes: 50,
            }),
            ..Capabilities::default()
        }
    }

    fn sized(count: u32, cores: u32, gib: u64) -> Spec {
        let (cores, memory) = (Some(Cores(cores * 1000)), Some(ByteSize(gib * GIB)));
        Spec { node_pools: vec![NodePool { count, cores, memory, ..NodePool::default() }], ..Spec::default() }
    }

    #[test]
    fn a_release_must_be_offered_and_runnable() {
        let with =
            |minor| problems(&Spec { release: Some(Release::v1(minor)), ..Spec::default() }, &laptop());
        assert_eq!(with(34), []);
        assert_eq!(with(35)[0].message, "Release 1.35 cannot run here: it needs cgroup v2.");
        assert_eq!(with(99)[0].remedy, "Choose one of 1.34, 1.33.");
    }

    #[test]
    fn a_field_that_is_not_offered_is_refused_by_name() {
        let mut spec = sized(1, 1, 1);
        (spec.aks.location, spec.node_pools[0].storage) = (Some("westeurope".into()), Some(ByteSize(GIB)));
        let messages: Vec<_> = problems(&spec, &laptop()).into_iter().map(|it| it.message).collect();
        assert_eq!(
            messages,
            ["Docker cannot honour aks.location here.", "Docker cannot honour storage here."]
        );
    }

    #[test]
    fn an_impossible_size_is_refused_and_overcommitting_is_a_warning() {
        assert_eq!(problems(&sized(u32::MAX, 5, 9), &laptop()).len(), 3);
        assert_eq!(problems(&sized(3, 2, 4), &laptop()), []);
        assert_eq!(warnings(&sized(3, 2, 4), &laptop()).len(), 2);
        assert!(warnings(&sized(2, 2, 4), &laptop()).is_empty());
    }
}
