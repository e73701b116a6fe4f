#!/bin/bash
# The first process of a node pod, in a new cgroup namespace. Gives the node what Docker would, then runs its entrypoint.
#
#   boot.sh MACHINE_ID ENTRYPOINT...
set -euo pipefail

machine=$1
shift
files=/skerry/files image=/skerry/image root=/skerry/root own=/var/lib/skerry
# shellcheck source=/dev/null
source $files/settings

check_version() {
  [[ $(</kind/version) =~ ^"${version:?}"([-+]|$) ]] && return
  echo "skerry: error: the image holds Kubernetes $(</kind/version), but its tag says $version"
  exit 1
}

# A pod that was deleted by force may still be running on this volume.
lock_volume() {
  chmod 755 /var
  mkdir -p $own
  exec 9>$own/lock
  flock -n 9 || { echo "skerry: waiting for an earlier pod to leave the volume"; flock 9; }
}

# A privileged pod sees the cgroups of the hub's node. Mounted afresh, each hierarchy begins at the pod's own.
remount_cgroups() {
  local target type options
  findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS | while read -r target type options; do
    umount "$target"
    mount -t "$type" -o "$options" "$type" "$target"
  done
}

# A container loses what it writes whenever it restarts, so the root becomes an overlay that writes to the volume.
mount_root() {
  local layer=$own/machines/$machine path
  mkdir -p "$layer"/{upper,work} $image $root
  find $own/machines -mindepth 1 -maxdepth 1 ! -name "$machine" -exec rm -rf {} +
  mount --bind / $image
  mount -t overlay -o "lowerdir=$image,upperdir=$layer/upper,workdir=$layer/work,index=off" overlay $root
  for path in /proc /sys /dev /var /lib/modules /skerry/peers; do
    mkdir -p $root$path
    mount --rbind $path $root$path
  done
  mount -t tmpfs -o mode=755,nosuid,nodev tmpfs $root/run
  mount -t tmpfs -o mode=1777,nosuid,nodev tmpfs $root/tmp
}

# The volume hides the image's /var. All of that is copied but the Kubernetes images, to which the volume only links.
seed_volume() {
  local store=/var/lib/containerd origin=/var/lib/containerd/skerry-origin cache names
  local blobs=$store/io.containerd.content.v1.content/blobs/sha256
  names=("$image$blobs"/*)
  names=("${names[@]##*/}")
  cache=/kind/skerry/cache/$(sha256sum <<<"${names[*]}" | cut -c -16)
  mkdir -p "$root$cache"
  mount --bind -o ro $image$blobs "$root$cache"
  # A volume that has been made whole for an upgrade has a store and no origin.
  [[ -e $origin && $(<$origin) != "$cache" || ! -e $store ]] || return 0
  rm -rf $store
  mkdir -p $store
  echo unfinished >$origin
  tar -C $image -c --exclude "${blobs#/}/*" var | tar -C / -xp --skip-old-files
  ln -s -t $blobs "${names[@]/#/$cache/}"
  echo "$cache" >$origin
}

# Each archive is unpacked once, since the node changes some of these files later.
unpack_files() {
  local archive unpacked=$own/machines/$machine/unpacked digest
  for archive in "$files"/*.tar; do
    digest=$(sha256sum "$archive")
    ! grep -qsxF "$digest" "$unpacked" || continue
    tar -C $root -x --no-same-owner --touch -f "$archive"
    echo "$digest" >>"$unpacked"
  done
  rm -f $root/etc/resolv.conf
  if [[ -e $root/kind/skerry/search ]]; then
    sed /^search/d /etc/resolv.conf | cat - $root/kind/skerry/search >$root/etc/resolv.conf
  else
    cat /etc/resolv.conf >$root/etc/resolv.conf
  fi
}

# A pod's address changes with each pod, so the nodes have fixed ones on a VXLAN link. The port is not the usual one,
# which the hub's pod network or the cluster's may use.
add_link() {
  ip link delete nodes 2>/dev/null || true
  ip link add nodes address "$(printf '02:53:4b:00:00:%02x' "${slot:?}")" \
    type vxlan id "${link_id:?}" dstport 4790 dev eth0 nolearning
  ip address add "${address:?}" dev nodes
  ip link set nodes up
}

check_version
lock_volume
mount --make-rprivate /
remount_cgroups
mount_root
seed_volume
unpack_files
add_link
cp $files/peers.sh $root/kind/skerry/peers.sh

cd $root
pivot_root . mnt
umount --lazy /mnt
# shellcheck disable=SC2086 # a list of names
unset ${!KUBERNETES_*}
# This process keeps the volume's lock for as long as the node runs.
setsid --fork bash /kind/skerry/peers.sh /skerry/peers/list </dev/null &>/dev/null
exec "$@" 9>&-
