#!/bin/bash
# Unpacks the image's Kubernetes images in the order in which the node needs them. Left to the kubelet, each would hold
# up the next step of the boot.
#
#   unpack.sh NAME...
set -uo pipefail

images=$(ctr -n k8s.io images list)
for name; do
  awk -v name="/$name:" 'index($1, name) { print $3 }' <<<"$images" | sort -u | while read -r digest; do
    ctr -n k8s.io snapshots unpack "$digest" >/dev/null
  done
done
