#!/bin/bash
# Packs what a node holds beyond its image, and unpacks that in another node. It runs in a mount namespace of its own.
#
#   archive.sh measure MOUNT...   prints the size of a whole archive
#   archive.sh images MOUNT...    prints a tar of containerd's layers and blobs, which needs no freeze
#   archive.sh rest MOUNT...      prints a tar of all else, and of the layers and blobs that have changed since
#   archive.sh unpack MOUNT...    unpacks both from standard input
#
# Each MOUNT is a path at which the node has a folder or a file of the host.
set -euo pipefail
export LC_ALL=C

job=$1
shift
work=/run/skerry-snapshot
store=./var/lib/containerd
layers=$store/io.containerd.snapshotter.v1.overlayfs/snapshots
blobs=$store/io.containerd.content.v1.content/blobs
origin=$store/skerry-origin
etcd_log=./var/lib/etcd/member/wal
options=(--numeric-owner --xattrs '--xattrs-include=*' --xattrs-exclude=security.selinux --blocking-factor 256)
options+=(--anchored --no-wildcards "${@/#/--exclude=.}")

# A bind mount leaves out what is mounted below it: folders of the host, and the pods' tokens.
# That of the root also shows the image's own /var again, which the node's volume hides.
mkdir -p $work/{node,image,scratch}
mount --bind / $work/image
mount --bind / $work/node
mount --bind /var $work/node/var
mount --bind /tmp $work/node/tmp
cd $work/node

# A container never runs twice, so what it has written to its own layer is of no use.
skip_containers=(-false)
while read -r folder; do
  skip_containers+=(-o -path ".$folder/*")
done < <(grep -oP ' /run/containerd/\S+/rootfs .*upperdir=\K[^,]+' /proc/1/mounts)

# list FOLDER... [TEST...]: prints the paths that pass the tests, but for the files that the image has too.
list() {
  { find "$@" -printf '%Ts %s %p\0' || (($? == 1)); } |
    { grep -zvxFf <(cd $work/image && find ./var -type f -printf '%Ts %s %p\n') || (($? == 1)); } | cut -zd ' ' -f 3-
}

list_images() { list $layers $blobs \( "${skip_containers[@]}" \) -prune -o "$@"; }

# The files that make a node a member of one cluster are left out, since the next node is given its own.
list_rest() {
  list ./var -regextype egrep \( -path $layers -o -path $blobs -o -path $origin -o -path "$etcd_log/*.tmp" -o -type s \
    -o -regex './var/(log|lib/(cni|dbus|systemd|kubelet/pki))' -o -regex './var/lib/kubelet/[^/]*' -type f \) -prune -o
  list . -regextype egrep -regex './(var|etc|kind|run|dev|proc|sys|.dockerenv|usr/local/share/ca-certificates)' -prune \
    -o -cnewer /kind/skerry/set-routes ! -type s
}

# etcd's newest log is 64 MB of mostly zeros. Here, and for tar alone, a copy with holes takes its place.
shrink_etcd_log() {
  local logs=("$etcd_log"/*.wal)
  [[ -e ${logs[-1]} ]] || return 0
  mount -t tmpfs tmpfs $work/scratch
  cp --archive --sparse=always "${logs[-1]}" $work/scratch/log
  mount --bind $work/scratch/log "${logs[-1]}"
}

pack() { tar --create --sparse "${options[@]}" --no-recursion --null --verbatim-files-from --files-from - "$@"; }

case $job in
  measure)
    shrink_etcd_log
    # With this destination, tar reads no file.
    { list_images; list_rest; } | { pack --ignore-failed-read --totals --file /dev/null 2>&1 || true; } |
      grep -oP '^Total bytes written: \K\d+'
    ;;
  images)
    touch $work/began
    # A file that is changed from here on has to have a later time than that one.
    sleep 0.02
    list_images | { pack --ignore-failed-read || (($? == 1)); }
    ;;
  rest)
    shrink_etcd_log
    { list_images -cnewer $work/began; list_rest; } | pack
    ;;
  unpack)
    systemctl stop containerd
    rm -rf $layers ./var/lib/etcd
    # The same image has another id in some engines, and so its cache has another path.
    [[ ! -e $origin ]] || options+=(--transform "s,^/kind/skerry/cache/[0-9a-f]*/,$(<$origin)/,RH")
    tar --extract --preserve-permissions --ignore-zeros --warning=no-timestamp "${options[@]}"
    # Without its old containers, even a pod that never restarts them begins anew.
    systemctl start containerd
    ctr -n k8s.io containers list -q | xargs -r ctr -n k8s.io containers delete
    systemctl restart containerd
    ;;
esac
