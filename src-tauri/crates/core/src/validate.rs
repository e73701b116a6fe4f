//! Checks a well-formed spec against what its connection can do.

use crate::capabilities::Capabilities;
use crate::draft::pool_field;
use crate::error::Problem;
use crate::spec::Spec;
use crate::text::listed;

pub fn problems(spec: &Spec, capabilities: &Capabilities) -> Vec<Problem> {
    let mut problems: Vec<_> = release_problem(spec, capabilities).into_iter().collect();
    let Capabilities { smallest_node: least, largest_node: most, max_nodes, .. } = capabilities;
    if spec.node_count() > *max_nodes {
        problems.push(Problem::new(
            "spec.nodePools",
            format!(
                "A cluster can have {max_nodes} nodes, the control plane included, not {}.",
                spec.node_count()
            ),
            "Lower the counts.",
        ));
    }
    for (index, pool) in spec.node_pools.iter().enumerate() {
        if let Some(cores) = pool.cores.filter(|cores| !(least.cores..=most.cores).contains(cores)) {
            problems.push(Problem::new(
                pool_field(index, "cores"),
                format!("A node here cannot have {cores} cores."),
                format!("Choose from {} to {}.", least.cores, most.cores),
            ));
        }
        if let Some(memory) = pool.memory.filter(|memory| !(least.memory..=most.memory).contains(memory)) {
            problems.push(Problem::new(
                pool_field(index, "memory"),
                format!("A node here cannot have {} of memory.", memory.rounded()),
                format!("Choose from {} to {}.", least.memory, most.memory),
            ));
        }
    }
    problems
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
    let host = capabilities.largest_node;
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
    use crate::capabilities::{NodeSize, Place, ReleaseOffer};
    use crate::quantity::{Cores, GIB, MIB, Memory};
    use crate::release::Release;
    use crate::spec::NodePool;

    fn laptop() -> Capabilities {
        let offer = |minor, obstacle: Option<&str>| ReleaseOffer {
            release: Release::v1(minor),
            obstacle: obstacle.map(String::from),
        };
        Capabilities {
            place: Place { id: "engine".into(), endpoint: "socket".into() },
            releases: vec![offer(35, Some("it needs cgroup v2")), offer(34, None), offer(33, None)],
            default_release: Some(Release::v1(34)),
            images: vec![],
            max_nodes: 50,
            smallest_node: NodeSize { cores: Cores(250), memory: Memory(256 * MIB) },
            largest_node: NodeSize { cores: Cores(4000), memory: Memory(8 * GIB) },
        }
    }

    fn sized(count: u32, cores: u32, gib: u64) -> Spec {
        let (cores, memory) = (Some(Cores(cores * 1000)), Some(Memory(gib * GIB)));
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
    fn an_impossible_size_is_refused_and_overcommitting_is_a_warning() {
        assert_eq!(problems(&sized(u32::MAX, 5, 9), &laptop()).len(), 3);
        assert_eq!(problems(&sized(3, 2, 4), &laptop()), []);
        assert_eq!(warnings(&sized(3, 2, 4), &laptop()).len(), 2);
        assert!(warnings(&sized(2, 2, 4), &laptop()).is_empty());
    }
}
