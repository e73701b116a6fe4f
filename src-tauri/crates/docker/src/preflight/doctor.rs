//! Checks that the engine's machine, which may be a VM, can hold the nodes.

use skerry_core::provider::{Demand, Diagnosis, Finding, Level, MemoryUse};
use skerry_core::spec::Spec;
use skerry_core::spec::values::{ByteSize, GIB, MIB, Release};
use skerry_core::text::counted;

use crate::client::daemon::Daemon;
use crate::client::info::EngineInfo;
use crate::config::Config;
use crate::containers::inventory::Census;
use crate::containers::{inventory, scratch};
use crate::images::local::Lookup;
use crate::images::{cache, catalog, choice, local, pull};

// What an idle node takes, rounded up from a ten-node cluster.
const MEMORY_FOR_CONTROL_PLANE: u64 = 500 * MIB;
const MEMORY_PER_NODE: u64 = 120 * MIB;
const DISK_PER_NODE: u64 = 600 * MIB;
/// The cache and etcd, and what each node takes beside them.
const DISK_WITH_CACHE: (u64, u64) = (GIB, 50 * MIB);
/// On a control plane and on a worker. Under cgroup v2, containerd takes one more for each container.
const INOTIFY_INSTANCES_ON_V1: (u64, u64) = (15, 15);
const INOTIFY_INSTANCES_ON_V2: (u64, u64) = (43, 22);
const INOTIFY_INSTANCES_FOR_DESKTOP: u64 = 60;
const FEWEST_INOTIFY_WATCHES: u64 = 65_536;

/// Prints the readings, with the disk of the folder in `$1`.
const PROBE: &str = r#"set -e
cat /proc/sys/fs/inotify/max_user_instances /proc/sys/fs/inotify/max_user_watches
grep MemAvailable /proc/meminfo | tr -dc '0-9\n'
df -Pk "${1:-/}" | tail -n 1 | tr -s ' ' | cut -d ' ' -f 4"#;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Readings {
    inotify_instances: u64,
    inotify_watches: u64,
    free_memory: u64,
    free_disk: u64,
}

pub async fn diagnose(daemon: skerry_core::Result<Daemon>, demand: Demand) -> Diagnosis {
    let daemon = match daemon {
        Ok(daemon) => daemon,
        Err(error) => {
            return Diagnosis { findings: vec![Finding::failed("engine", error)], ..Diagnosis::default() };
        }
    };
    let info = &daemon.info;
    let (readings, running) = tokio::join!(read(&daemon), inventory::running_nodes(&daemon));
    let mut findings = vec![engine(info), cgroups(info, demand)];
    findings.extend(firewall(info));
    match readings {
        Some(readings) => findings.extend(resources(
            readings,
            info,
            &daemon.config,
            demand.new_nodes.into(),
            running.unwrap_or_default(),
        )),
        None => findings.push(Finding::problem(
            "resources",
            Level::Warning,
            "Memory, disk and inotify limits inside Docker's VM are not checked yet.",
            "They are read through a node image, which the first cluster downloads.",
        )),
    }
    let short_version = info.version.split('.').take(2).collect::<Vec<_>>().join(".");
    Diagnosis {
        engine: Some(format!("Docker {short_version}")),
        memory: readings.map(|readings| MemoryUse {
            used_bytes: info.memory_bytes.saturating_sub(readings.free_memory),
            total_bytes: info.memory_bytes,
        }),
        findings,
    }
}

async fn read(daemon: &Daemon) -> Option<Readings> {
    if let Some(readings) = read_here(&daemon.info) {
        return Some(readings);
    }
    let (image, _) = local::list(daemon).await.ok()?.into_iter().next()?;
    parse(&scratch::run(daemon, &local::without_redundant_tag(&image), PROBE).await.ok()?)
}

/// Saves starting a container when the engine runs on this computer and its data folder is in sight.
fn read_here(info: &EngineInfo) -> Option<Readings> {
    (!info.is_in_vm).then_some(())?;
    let output =
        std::process::Command::new("sh").args(["-c", PROBE, "probe", &info.data_root]).output().ok()?;
    parse(&String::from_utf8_lossy(&output.stdout))
}

fn parse(output: &str) -> Option<Readings> {
    let numbers: Vec<u64> = output.split_whitespace().map(str::parse).collect::<Result<_, _>>().ok()?;
    let &[inotify_instances, inotify_watches, memory_kib, disk_kib] = numbers.as_slice() else { return None };
    Some(Readings {
        inotify_instances,
        inotify_watches,
        free_memory: memory_kib << 10,
        free_disk: disk_kib << 10,
    })
}

fn engine(info: &EngineInfo) -> Finding {
    let mode = if info.rootless { ", rootless" } else { "" };
    let EngineInfo { version, architecture, endpoint, .. } = info;
    Finding::ok("engine", format!("Docker {version} ({architecture}{mode}) answers at {endpoint}."))
}

/// A node's entrypoint redirects Docker's resolver by rewriting its iptables rules, which this backend does not make.
fn firewall(info: &EngineInfo) -> Option<Finding> {
    info.uses_nftables.then(|| {
        Finding::problem(
            "firewall",
            Level::Error,
            "Docker's firewall backend is nftables, which leaves nodes without DNS.",
            r#"Set "firewall-backend": "iptables" in Docker's daemon.json, and restart Docker."#,
        )
    })
}

/// Absent if the engine has the image that a create would use, or one that stands in for it.
pub async fn node_image(daemon: &Daemon, release: Option<Release>) -> Option<Finding> {
    let reference = match choice::named(&daemon.config, &Spec::default()) {
        Some(named) => named,
        None => {
            let local = local::list(daemon).await.ok()?;
            if local.iter().any(|(_, held)| release.is_none_or(|wanted| wanted == *held)) {
                return None;
            }
            release.map_or_else(|| catalog::newest_runnable(&daemon.info), catalog::of_release)?.reference()
        }
    };
    let lookup = match local::check_reference(&reference) {
        Ok(()) => local::look_up(daemon, &reference).await.ok()?,
        Err(fault) => Lookup::Unfit(fault),
    };
    Some(match lookup {
        Lookup::Found(_) => return None,
        Lookup::Unfit(fault) => Finding::problem("image", Level::Error, fault.message, fault.remedy),
        Lookup::Absent => match pull::probe(daemon, &reference).await {
            Ok(()) => Finding::ok("image", "The node image is not here yet, and its registry has it."),
            Err(error) => Finding::failed("image", error),
        },
    })
}

fn cgroups(info: &EngineInfo, demand: Demand) -> Finding {
    const USE_V2: &str = "boot Docker's machine with systemd.unified_cgroup_hierarchy=1";
    if info.rootless && (info.cgroup_v1 || !info.controls_cgroups) {
        return Finding::problem(
            "cgroups",
            Level::Error,
            "Rootless Docker needs cgroup v2, with the cpu, memory and pids controllers delegated.",
            "Set Delegate=yes for user@.service, then log in again: https://kind.sigs.k8s.io/docs/user/rootless/",
        );
    }
    let Some(newest) = catalog::newest_runnable(info).filter(|_| info.cgroup_v1).map(|pinned| pinned.release)
    else {
        return Finding::ok("cgroups", "cgroup v2 runs every release.");
    };
    match demand.release {
        Some(release) if release > newest => Finding::problem(
            "cgroups",
            Level::Error,
            format!("Release {release} needs cgroup v2, and Docker runs on cgroup v1."),
            format!("Choose {newest}, or {USE_V2}."),
        ),
        _ => Finding::ok(
            "cgroups",
            format!("cgroup v1 runs releases up to {newest}. For later ones, {USE_V2}."),
        ),
    }
}

fn resources(
    readings: Readings,
    info: &EngineInfo,
    config: &Config,
    new_nodes: u64,
    running: Census,
) -> [Finding; 3] {
    let (whole, shared) = (new_nodes * DISK_PER_NODE, DISK_WITH_CACHE.0 + new_nodes * DISK_WITH_CACHE.1);
    let nodes = counted(new_nodes, "node");
    let room = |check: &str, free: u64, needed: u64, remedy: &str| {
        let free_text = format!("{} of {check} is free", ByteSize(free).rounded());
        let level = match free {
            free if free < needed => Level::Error,
            free if free < needed + GIB => Level::Warning,
            _ => return Finding::ok(check, format!("{free_text}.")),
        };
        let message =
            format!("Only {free_text}; starting {nodes} takes about {}.", ByteSize(needed).rounded());
        Finding::problem(check, level, message, remedy)
    };
    [
        room(
            "memory",
            readings.free_memory,
            MEMORY_FOR_CONTROL_PLANE + new_nodes * MEMORY_PER_NODE,
            "Delete a cluster, use fewer nodes, or give Docker more memory.",
        ),
        room(
            "disk",
            readings.free_disk,
            if cache::is_usable(info, config) { whole.min(shared) } else { whole },
            "Delete a cluster, or free space with `docker builder prune`.",
        ),
        inotify(readings, info, new_nodes, running),
    ]
}

fn inotify(readings: Readings, info: &EngineInfo, new_nodes: u64, running: Census) -> Finding {
    let Readings { inotify_instances: instances, inotify_watches: watches, .. } = readings;
    let (for_control_plane, for_worker) =
        if info.cgroup_v1 { INOTIFY_INSTANCES_ON_V1 } else { INOTIFY_INSTANCES_ON_V2 };
    let nodes = new_nodes + running.nodes;
    let with = |control_planes: u64| {
        nodes * for_worker + control_planes.min(nodes) * (for_control_plane - for_worker)
    };
    // The new nodes may be workers for a cluster that runs, or bring a control plane of their own.
    let (least, needed) = (with(running.control_planes.max(1)), with(running.control_planes + 1));
    let limits = format!("inotify allows {instances} instances and {watches} watches");
    let level = if instances < least {
        Level::Error
    } else if instances < needed + INOTIFY_INSTANCES_FOR_DESKTOP || watches < FEWEST_INOTIFY_WATCHES {
        Level::Warning
    } else {
        return Finding::ok("inotify", format!("{limits}."));
    };
    let advised = (needed + INOTIFY_INSTANCES_FOR_DESKTOP).next_power_of_two().max(512).max(instances);
    Finding::problem(
        "inotify",
        level,
        format!(
            "{limits}, which is little for {}: pods fail with “too many open files”.",
            counted(nodes, "node")
        ),
        format!(
            "On Docker's machine, run `sudo sysctl fs.inotify.max_user_instances={advised} \
             fs.inotify.max_user_watches={}`.",
            watches.max(524_288),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROOMY: Readings = Readings {
        inotify_instances: 128,
        inotify_watches: 524_288,
        free_memory: 8 * GIB,
        free_disk: 50 * GIB,
    };

    fn levels(readings: Readings, new: u64, running: u64) -> [Level; 3] {
        let info = EngineInfo { cgroup_v1: true, ..EngineInfo::default() };
        resources(readings, &info, &Config::default(), new, Census { nodes: running, control_planes: 0 }).map(
            |finding| {
                assert_eq!(finding.remedy.is_some(), finding.level != Level::Ok);
                finding.level
            },
        )
    }

    #[test]
    fn limits_are_judged_against_the_nodes_asked_for() {
        use Level::*;
        assert_eq!(levels(ROOMY, 3, 0), [Ok, Ok, Ok]);
        assert_eq!(levels(ROOMY, 3, 3), [Ok, Ok, Warning]);
        assert_eq!(levels(ROOMY, 10, 0), [Ok, Ok, Error]);
        assert_eq!(
            levels(Readings { free_memory: GIB, free_disk: GIB, ..ROOMY }, 3, 0),
            [Warning, Error, Ok]
        );
    }

    #[test]
    fn nodes_take_more_inotify_instances_under_cgroup_v2() {
        use Level::*;
        let level = |new, nodes, control_planes| {
            inotify(ROOMY, &EngineInfo::default(), new, Census { nodes, control_planes }).level
        };
        assert_eq!([level(1, 0, 0), level(4, 0, 0), level(5, 0, 0)], [Ok, Warning, Error]);
        assert_eq!([level(1, 3, 1), level(1, 3, 2)], [Warning, Error]);
    }

    #[test]
    fn cgroups_are_judged_against_the_release_and_the_engine() {
        let level = |info: EngineInfo, minor| {
            cgroups(&info, Demand { new_nodes: 1, release: Some(Release::v1(minor)) }).level
        };
        assert_eq!(level(EngineInfo { cgroup_v1: true, ..EngineInfo::default() }, 34), Level::Ok);
        assert_eq!(level(EngineInfo { cgroup_v1: true, ..EngineInfo::default() }, 35), Level::Error);
        assert_eq!(level(EngineInfo { rootless: true, ..EngineInfo::default() }, 35), Level::Error);
        assert_eq!(
            level(EngineInfo { rootless: true, controls_cgroups: true, ..EngineInfo::default() }, 35),
            Level::Ok
        );
    }
}
