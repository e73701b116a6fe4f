#!/bin/bash
# Runs before a node's own entrypoint. Fills a new /var from the image's cache, and the cache from the image.
# The node links to the cache's layers instead of copying and unpacking them.
#
#   seed.sh CACHE ENTRYPOINT...
set -euo pipefail

cache=$1
shift
store=lib/containerd
layers=$store/io.containerd.snapshotter.v1.overlayfs/snapshots
blobs=$store/io.containerd.content.v1.content/blobs/sha256
origin=/var/$store/skerry-origin

# One image after another, so that a cache which is made again numbers its layers alike.
# What cannot be unpacked here is left for the node to unpack, as it does without a cache.
unpack() {
  local work=$cache/work digest
  mkdir "$work"
  printf 'version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n' >"$work/config.toml"
  containerd --config "$work/config.toml" --root "$cache/whole/$store" --state "$work/state" --address /run/seed.sock \
    >/dev/null 2>&1 &
  until [[ -S /run/seed.sock ]]; do kill -0 $!; sleep 0.05; done
  for digest in $(ctr -a /run/seed.sock -n k8s.io images list | grep -oP ' \Ksha256:\w{64}' | sort -u); do
    ctr -a /run/seed.sock -n k8s.io snapshots --snapshotter overlayfs unpack "$digest" >/dev/null || true
  done
  kill $!
  wait $! || true
  rm -rf "$work"
}

fill_cache() {
  local part
  echo "skerry: unpacking the image"
  rm -rf "${cache:?}"/{whole,outline,work}
  # The node's volume hides the image's /var, which a bind mount of the root shows again.
  # shellcheck disable=SC2016 # for the inner shell
  unshare --mount sh -ec 'mount --bind / /mnt; cp -a /mnt/var "$0"' "$cache/whole"
  unpack
  mkdir "$cache/outline"
  tar -C "$cache/whole" -c --exclude "./$layers/*/fs" --exclude "./$blobs/*" . | tar -C "$cache/outline" -xp
  for part in "$cache/whole/$layers"/*/fs "$cache/whole/$blobs"/*; do
    [[ ! -e $part ]] || ln -s "$part" "$cache/outline/${part#"$cache/whole/"}"
  done
  sync -f "$cache"
  touch "$cache/complete"
}

if [[ ! -e $cache/complete ]]; then
  { flock 9; [[ -e $cache/complete ]] || fill_cache; } 9<"$cache"
fi
mount -o remount,bind,ro "$cache"

# A volume that was filled by a copy, or has been made whole since, has a store and no origin.
if [[ -e $origin && $(<"$origin") != "$cache" || ! -e /var/$store ]]; then
  rm -rf "/var/${store:?}"
  mkdir -p /var/$store
  echo unfinished >$origin
  tar -C "$cache/outline" -c . | tar -C /var -xp --skip-old-files
  echo "$cache" >$origin
fi
exec "$@"
