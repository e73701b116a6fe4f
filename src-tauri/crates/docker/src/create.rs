//! The steps that make a cluster.

use skerry_core::Result;
use skerry_core::progress::Progress;
use skerry_core::provider::Target;

use crate::blueprint::Blueprint;
use crate::boot::CONTROL_PLANE_STEP;
use crate::daemon::Daemon;
use crate::inventory::Owner;
use crate::pki::Keys;
use crate::readiness::{self, API_STEP, DNS_STEP, NODES_STEP, WAIT_LIMIT};
use crate::shell::Shell;
use crate::site::Site;
use crate::{api, boot, cache, container, image_choice, layout, network, proxy, system};

const PREPARE_STEP: &str = "Make keys and network";
const SYSTEM_STEP: &str = "Install system pods";
const PORT_ATTEMPTS: usize = 5;

pub fn steps(target: &Target) -> Vec<String> {
    let workers = layout::seats(&target.cluster).len() - 1;
    let first = [image_choice::STEP, PREPARE_STEP, CONTROL_PLANE_STEP].map(String::from);
    let last = [API_STEP, SYSTEM_STEP, NODES_STEP, DNS_STEP].map(String::from);
    first.into_iter().chain((workers > 0).then(|| boot::workers_step(workers))).chain(last).collect()
}

pub async fn run(daemon: &Daemon, owner: Owner, target: &Target, progress: &dyn Progress) -> Result<()> {
    let spec = target.cluster.spec.clone();
    let image = image_choice::obtain(daemon, &spec, progress).await?;
    let preparing = async {
        let (keys, mtu) = (Keys::generate()?, network::engine_mtu(daemon).await);
        let api_port = network::free_api_port(daemon).await?;
        Ok(Blueprint {
            image,
            keys,
            mtu,
            api_port,
            uses_cache: cache::is_usable(&daemon.facts),
            upgrade: None,
            subnet: network::create(daemon, &owner, mtu).await?,
        })
    };
    let blueprint = progress.firm_step(PREPARE_STEP, preparing).await?;
    let mut site = Site { facts: daemon.facts.clone(), owner, spec, blueprint };
    if let Some(notice) = proxy::for_nodes(&site).notice {
        progress.notice(&notice);
    }

    // The control plane goes first and alone: the workers have all of its start-up to boot in.
    let starting = start_control_plane(daemon, &mut site, target, progress);
    let control_plane = progress.firm_step(CONTROL_PLANE_STEP, starting).await?;
    let seats = layout::seats(&target.cluster);
    progress.log("layout", &site.describe(&seats));
    let mut shells = vec![control_plane.clone()];
    shells.extend(
        boot::workers(&seats[1..], progress, |seat| boot::node(&daemon.docker, &site, seat, progress))
            .await?,
    );

    let client = api::connect(&site.blueprint)?;
    let waiting = async {
        tokio::try_join!(
            system::render(&site, &control_plane),
            control_plane.while_running(api::await_answer(&client))
        )
    };
    let (manifests, ()) = progress.step(API_STEP, WAIT_LIMIT, waiting).await?;
    let installing = async {
        boot::join(&client, &site, &seats, &shells).await?;
        tokio::try_join!(system::bind_admins(&client), manifests.install(&client))
    };
    progress.step(SYSTEM_STEP, WAIT_LIMIT, installing).await?;
    let publishing = progress.within(WAIT_LIMIT * 2, system::publish_config(&control_plane));
    tokio::try_join!(readiness::await_usable(&client, &shells, progress), publishing).map(drop)
}

async fn start_control_plane(
    daemon: &Daemon,
    site: &mut Site,
    target: &Target,
    progress: &dyn Progress,
) -> Result<Shell> {
    let seat = site.control_plane();
    let mut attempts = 1..PORT_ATTEMPTS;
    loop {
        site.blueprint.save(&target.folder)?;
        match boot::node(&daemon.docker, site, &seat, progress).await {
            // The port was free a moment ago.
            Err(error) if container::is_port_clash(&error) && attempts.next().is_some() => {
                container::remove(&daemon.docker, &seat.name).await?;
                site.blueprint.api_port = network::free_api_port(daemon).await?;
            }
            Err(error) => return Err(error),
            Ok(shell) => return boot::start_api(&shell, progress).await.map(|()| shell),
        }
    }
}
