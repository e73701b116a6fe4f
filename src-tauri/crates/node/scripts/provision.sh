#!/bin/bash
# Backs the default StorageClass on an image that has no provisioner: a folder on the node for each claim.
#
#   provision.sh SERVER NODE
set -uo pipefail

server=$1 node=$2 identity=/kind/skerry/provisioner
# shellcheck source=src-tauri/crates/node/scripts/api.sh
source /kind/skerry/api.sh
# Where the public image keeps them.
folder=/var/local-path-provisioner
provisioner=skerry.dev/local-path

# shellcheck disable=SC2016 # jq's variables
new_volumes='.items[] | select(.status.phase == "Pending" and .spec.volumeName == null and .spec.volumeMode != "Block"
    and .metadata.annotations["volume.kubernetes.io/storage-provisioner"] == $provisioner
    and .metadata.annotations["volume.kubernetes.io/selected-node"] == $node)
  | "pvc-\(.metadata.uid)" as $name
  | {apiVersion: "v1", kind: "PersistentVolume",
     metadata: {name: $name, labels: {"skerry.dev/node": $node}, annotations: {"pv.kubernetes.io/provisioned-by": $provisioner}},
     spec: {accessModes: .spec.accessModes, capacity: .spec.resources.requests, storageClassName: .spec.storageClassName,
       claimRef: (.metadata | {namespace, name, uid}), persistentVolumeReclaimPolicy: "Delete",
       hostPath: {path: "\($folder)/\($name)", type: "Directory"},
       nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [
         {key: "kubernetes.io/hostname", operator: "In", values: [$node]}]}]}}}}
  | "\($name) \(tojson)"'
released_volumes='.items[] | select(.status.phase == "Released" and .spec.persistentVolumeReclaimPolicy == "Delete")
  | .metadata.name | select(test("^pvc-[0-9a-f-]+$"))'

reconcile() {
  local claims volumes name volume status=0
  claims=$(api /api/v1/persistentvolumeclaims) && volumes=$(api "/api/v1/persistentvolumes?labelSelector=skerry.dev/node=$node") ||
    return 1
  while read -r name volume; do
    [[ $volumes != *"\"$name\""* ]] || continue
    install -d -m 777 "$folder/$name" &&
      api /api/v1/persistentvolumes -H 'Content-Type: application/json' --data-binary "$volume" >/dev/null || status=1
  done < <(jq -r --arg node "$node" --arg folder $folder --arg provisioner $provisioner "$new_volumes" <<<"$claims")
  while read -r name; do
    rm -rf "${folder:?}/$name" && api "/api/v1/persistentvolumes/$name" -X DELETE >/dev/null || status=1
  done < <(jq -r "$released_volumes" <<<"$volumes")
  return $status
}

follow reconcile /api/v1/persistentvolumeclaims /api/v1/persistentvolumes
