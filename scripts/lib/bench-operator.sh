# shellcheck shell=bash
# The parts of `scripts/bench operator` that need a real hub. They use that script's functions and variables.
# shellcheck disable=SC2154

on_hub() { KUBECONFIG=$scratch/hub scripts/sealed "$@"; }

# resource KIND NAME SPEC
resource() { on_hub kubectl create -f - <<<"---"$'\n'"{apiVersion: skerry.dev/v1, kind: $1, metadata: {name: $2}, spec: $3}"; }

make_hub() {
  SKERRY_BINARY=$program scripts/package image &&
    skerry create hub --pool name=work,count=1 &&
    skerry kubeconfig hub >"$scratch/hub" &&
    skerry load-image hub skerry.local/operator:dev "$image" &&
    on_hub helm install skerry charts/skerry-operator -n skerry-system --create-namespace --wait \
      --set 'namespaces={default}' --set "nodeImages={$image}"
}

# Returns once the cluster or claim passes the same check as a cluster on Docker, through the hub's port-forward.
usable_on_hub() {
  local name=${1#*/} nodes=$2
  on_hub kubectl wait --for condition=Ready --timeout 600s "$1" &&
    on_hub kubectl get secret "$name-kubeconfig" -o 'jsonpath={.data.value}' | base64 -d |
    sed -E "s|https://[^\"', }]+|https://127.0.0.1:16443|" >"$KUBECONFIG" || return
  # shellcheck disable=SC2016 # for the inner shell
  scripts/sealed bash -c 'kubectl --kubeconfig "$0" port-forward "service/$1-api" 16443:6443 & trap "kill $!" EXIT
    scripts/await-usable "$2"' "$scratch/hub" "$name" "$nodes"
}

cluster_of_pods() { resource Cluster bench '{nodePools: [{name: worker, count: 1}]}' && usable_on_hub cluster/bench 2; }

# The hub idles beside the cluster on Docker too, so that both have the same processors to spare.
compare_with_docker() {
  timed "usable, 2 nodes, on Docker" usable_by_skerry 2
  skerry delete bench --yes >/dev/null 2>&1
  timed "usable, 2 nodes, as pods" cluster_of_pods
  timed "delete, 2 nodes, as pods" on_hub kubectl delete cluster bench
}

claim_on_hub() {
  resource ReadyPool ci '{size: 1, maxSize: 1}' >/dev/null
  on_hub kubectl wait --for condition=Ready --timeout 600s readypool/ci >/dev/null
  sleep 5
  # Timed inside the sealed engine's namespace, since entering it is no part of a claim.
  # shellcheck disable=SC2016 # for the inner shell
  on_hub bash -ec 'start=$EPOCHREALTIME
    kubectl create --validate=false -f - <<<"$0" >/dev/null
    kubectl wait --for condition=Ready clusterclaim/job >/dev/null
    echo $(((${EPOCHREALTIME/./} - ${start/./}) / 1000))' \
    '{"apiVersion": "skerry.dev/v1", "kind": "ClusterClaim", "metadata": {"name": "job"}, "spec": {"pool": "ci"}}' |
    note "claim by two runs of kubectl, ms"
  timed "check of the claimed cluster" usable_on_hub clusterclaim/job 1
  on_hub kubectl delete readypool/ci clusterclaim/job >/dev/null
  on_hub kubectl delete clusters --all >/dev/null
}

# bench_hub ROUNDS
bench_hub() {
  local round
  say "making a hub"
  timed "making the hub" make_hub
  for ((round = 1; round <= $1; round++)); do
    say "round $round of $1"
    compare_with_docker
    claim_on_hub
  done
}
