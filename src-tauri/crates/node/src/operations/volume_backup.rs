//! Carries data from a node's old machine to its replacement, by way of the `/var` volume that they share.

use std::time::Duration;

use skerry_core::Result;

use crate::context::ClusterContext;
use crate::files::paths::{IMAGE_CACHE_ORIGIN, KUBELET_FLAGS};
use crate::files::{FileSet, credentials};
use crate::runtime::Machine;
use crate::session::Session;
use crate::topology::NodeIdentity;

/// A replacement has this file until it has taken over its volume.
///
/// This path and [`BACKUP`] are fixed, so that any version of Skerry can finish a replacement that was cut short.
const NEEDS_RESTORE: &str = "/kind/skerry/newcomer";
/// The archive of the data that volumes keep outside `/var`.
const BACKUP: &str = "/var/lib/skerry-luggage.tar";
/// How long a backup or a restore may take. There is no telling how much data a volume holds.
pub const TIMEOUT: Duration = Duration::from_secs(1800);

/// Copies the new image's own Kubernetes images into the node's store.
///
/// The volume hides the new image's own store of Kubernetes images. A bind mount of the root shows it
/// again, and a second containerd serves it for as long as the copy takes. The export lists platforms
/// that it does not hold, so the import names the node's own.
const IMPORT_IMAGES: &str = r#"until ctr version >/dev/null 2>&1; do sleep 0.1; done
unshare --mount bash -euo pipefail -c '
  work=$(mktemp -d /run/skerry.XXXXXX)
  mkdir "$work/root"
  mount --bind / "$work/root"
  printf "version = 2\ndisabled_plugins = [\"io.containerd.grpc.v1.cri\"]\n" >"$work/config.toml"
  containerd --config "$work/config.toml" --root "$work/root/var/lib/containerd" --state "$work/state" \
    --address "$work/socket" >/dev/null 2>&1 9<&- &
  trap "kill $!" EXIT
  until [[ -S $work/socket ]]; do kill -0 $!; sleep 0.05; done
  hidden() { ctr --address "$work/socket" -n k8s.io images "$@"; }
  hidden export --local - $(hidden list -q | grep -v ^sha256:) | ctr -n k8s.io images import --local --platform "$0" --no-unpack -' "$platform""#;

/// Returns the extra files of a new machine on a volume that an earlier one filled.
pub fn replacement_files(context: &ClusterContext, node: &NodeIdentity) -> Result<FileSet> {
    let mut files = FileSet::default();
    files.add(NEEDS_RESTORE, "");
    credentials::add_kubelet_client(&mut files, context, node)?;
    Ok(files)
}

/// Packs what volumes keep at `paths`, which would go with the machine. What is mounted from the host stays there.
pub async fn back_up(machine: &Machine, paths: &[String]) -> Result<()> {
    let script = format!(
        r#"[[ ! -e {NEEDS_RESTORE} ]] || exit 0 # what its predecessor packed is not unpacked yet
        for path; do [[ ! -e $path || ! $(stat -c %m -- "$path") =~ ^/(tmp|run)?$ ]] || printf '%s\0' "$path"; done |
          tar --create --one-file-system --absolute-names --numeric-owner --null --files-from - --file {BACKUP}.part
        mv {BACKUP}.part {BACKUP}"#
    );
    machine.run_with("pack its volumes' data", &script, paths).await?;
    Ok(())
}

/// Has a replacement take over its volume, and does nothing in any other machine.
///
/// The lock keeps out a run that a killed process left going. Nothing is unpacked into a mount, which is the user's own
/// folder. The flag that is removed is one that a kubelet from 1.35 refuses.
pub async fn restore(session: &Session<'_>, machine: &Machine) -> Result<()> {
    let context = &session.context;
    let mounts = context.spec.mounts(machine.node.pool());
    let exclusions = mounts.iter().map(|mount| format!("--exclude={}", mount.target));
    let arguments: Vec<_> = std::iter::once(context.host.platform()).chain(exclusions).collect();
    let script = format!(
        "platform=$1
        shift
        exec 9</kind/version
        flock 9
        [[ -e {NEEDS_RESTORE} ]] || exit 0
        if [[ ! -e {IMAGE_CACHE_ORIGIN} ]]; then
        {IMPORT_IMAGES}
        fi
        [[ ! -e {BACKUP} ]] || tar --extract --skip-old-files --absolute-names --numeric-owner --preserve-permissions \
          --anchored --no-wildcards \"$@\" --file {BACKUP}
        [[ ! -e {KUBELET_FLAGS} ]] || sed -i -E 's/--pod-infra-container-image=[^ \"]* ?//' {KUBELET_FLAGS}
        rm -f {BACKUP} {NEEDS_RESTORE}"
    );
    session.progress.within(TIMEOUT, machine.run_with("take over its volume", &script, &arguments)).await?;
    Ok(())
}
