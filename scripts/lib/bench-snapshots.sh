# shellcheck shell=bash
# The parts of `scripts/bench snapshots`. They use that script's functions and variables.
# shellcheck disable=SC2154

in_cluster() { scripts/sealed kubectl "$@"; }

# Prints ten Deployments, of which the first has a volume, and a CRD.
stack() {
  local index mounts='volumeMounts: [{name: data, mountPath: /data}]'
  local volumes='volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]'
  echo "---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 8Gi}}}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tides.example.test}, spec: {group: example.test,
  scope: Cluster, names: {kind: Tide, plural: tides}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}"
  for index in {0..9}; do
    echo "---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: app-$index}, spec: {selector: {matchLabels: {app: app-$index}},
  template: {metadata: {labels: {app: app-$index}}, spec: {containers: [{name: main, image: 'skerry.local/toolbox:1',
    command: [sh, -c, 'trap exit TERM; httpd -f -p 8080 & wait'], $mounts}], $volumes}}}}"
    mounts='' volumes=''
  done
}

# `kubectl wait` would take a tenth of a second for each pod.
stack_is_ready() {
  local deadline=$((SECONDS + 300))
  until [[ $(in_cluster get pods --no-headers | grep -c ' 1/1 ') == 10 ]]; do
    ((SECONDS < deadline)) || return
    sleep 0.1
  done
}

# with_memory MEASURE ARGUMENT...: runs Skerry, and notes the most memory that it has held.
with_memory() {
  scripts/sealed /usr/bin/time -f %M -o "$scratch/memory" "$program" "${@:2}" && echo $(($(<"$scratch/memory") >> 10)) | note "$1, Skerry's MiB"
}

copy_until_ready() { with_memory "$1" create copy --snapshot stack && skerry kubeconfig copy >"$KUBECONFIG" && stack_is_ready; }

# Prints the seconds that each request to the API server has taken, for as long as the file `probing` exists.
probe_api() {
  local server
  server=$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}')
  # shellcheck disable=SC2016 # for the inner shell
  scripts/sealed bash -c 'while [[ -e $0 ]]; do curl -sk --noproxy "*" -o /dev/null -w "%{time_total}\n" "$1/livez"; sleep 0.1; done' \
    "$scratch/probing" "$server"
}

# bench_snapshot MEBIBYTES ROUNDS
bench_snapshot() {
  local size="$1 MiB" round
  for ((round = 1; round <= $2; round++)); do
    say "$size, round $round of $2"
    timed "usable, empty" usable_by_skerry 1
    { stack | in_cluster apply -f - && stack_is_ready; } >/dev/null
    in_cluster exec deployment/app-0 -- sh -c "dd if=/dev/urandom of=/data/bulk bs=1M count=$1 2>/dev/null; sync"
    # shellcheck disable=SC2016 # for the node's shell
    timed "$size, cp and sync" docker exec bench-control-plane sh -c 'cp /var/local-path-provisioner/*/bulk /var/plain && sync /var/plain'
    docker exec bench-control-plane rm /var/plain

    touch "$scratch/probing"
    probe_api | sort -n | tail -n 1 | note "$size, save, away" &
    timed "$size, save" with_memory "$size, save" snapshot save bench stack
    rm "$scratch/probing"
    wait $!
    du -sm "$SKERRY_HOME/snapshots/stack" | cut -f 1 | note "$size, snapshot's MiB"
    skerry delete bench --yes >/dev/null 2>&1

    timed "$size, copy until Ready" copy_until_ready "$size, copy"
    timed "$size, restore" skerry snapshot restore copy stack --yes --allow-data-loss
    { skerry delete copy --yes && skerry snapshot delete stack --yes; } >/dev/null 2>&1
  done
}
