# shellcheck shell=bash
# For the tests in nodes.rs, whose cluster is called shop.

# apart SPEC_FIELDS: creates the cluster with its control plane on one of the hub's nodes, and its workers on the other.
apart() {
  kubectl cordon hub-work-1 >&2
  resource Cluster shop "$1"
  kubectl wait --for create --timeout 120s pod/shop-control-plane >&2
  kubectl wait --for condition=PodScheduled --timeout 120s pod/shop-control-plane >&2
  kubectl cordon hub-control-plane >&2
  kubectl uncordon hub-work-1 >&2
  persist is_on shop-web-1 hub-work-1
  kubectl uncordon hub-control-plane >&2
  usable cluster/shop
  is_on shop-control-plane hub-control-plane
}

is_on() { [[ $(field "pod/$1" '{.spec.nodeName}') == "$2" ]]; }

# change SPEC_FIELDS: applies the spec, approves its plan, and waits until that has been carried out.
change() {
  resource Cluster shop "approval: manual, $1"
  approve
  settled
}

# Prints and approves the plan for the current spec, if that needs one.
approve() {
  local plan
  # shellcheck disable=SC2016 # jq's variable
  persist status_is '.observedGeneration == $generation and (.plan or synced)'
  field cluster/shop '{.status.plan.actions}'
  plan=$(field cluster/shop '{.status.plan.id}')
  [[ -z $plan ]] || kubectl annotate --overwrite cluster/shop "skerry.dev/approve=$plan" >&2
}

settled() { persist status_is synced || persist status_is synced; }

status_is() {
  kubectl get cluster shop -o json | jq -e "def synced: .operation.status == \"succeeded\"
      and any(.conditions[]; .type == \"Synced\" and .status == \"True\");
    .metadata.generation as \$generation | .status | $1" >/dev/null
}

# reports TEXT: prints the cluster's status, if one of its conditions has the text.
reports() { field cluster/shop '{.status.conditions[*].message}' | grep -qF "$1" && field cluster/shop '{.status}'; }

node_objects() { kubectl get "$1" -l skerry.dev/cluster=shop -o name | sed 's|.*/||' | xargs -r; }

allocatable() { field "node/$1" '{.status.allocatable.cpu} {.status.allocatable.memory}'; }

# Starts a server on the pool web, which counts its starts on a volume.
start_till() {
  kubectl apply -f - >&2 <<YAML
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: till},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: till}, spec: {selector: {matchLabels: {app: till}}, template: {
  metadata: {labels: {app: till}},
  spec: {nodeSelector: {tier: web}, volumes: [{name: data, persistentVolumeClaim: {claimName: till}}],
    containers: [{name: main, image: "$PROBE_IMAGE", volumeMounts: [{name: data, mountPath: /data}], command: [sh, -c,
      'cd /data; echo >>starts; wc -l <starts >index.html; trap exit TERM; httpd -f & wait']}]}}}}
YAML
  kubectl expose deployment till --port 80 >&2
  rolled_out till
}

# till_after_boot NODE: waits for that node's pod and for the cluster, then has the control plane fetch the server's page.
till_after_boot() {
  kubectl wait --for create --timeout 120s "pod/$1" >&2
  ready "$1"
  # shellcheck disable=SC2016 # for the node's shell
  persist kubectl exec shop-control-plane -- sh -ec \
    'curl -fsS --max-time 2 "http://$(kubectl get service till -o jsonpath={.spec.clusterIP})"'
  usable cluster/shop
}

evict() {
  local uid
  uid=$(field "pod/$1" '{.metadata.uid}')
  kubectl create --raw "/api/v1/namespaces/default/pods/$1/eviction" -f - >&2 \
    <<<"{\"apiVersion\": \"policy/v1\", \"kind\": \"Eviction\", \"metadata\": {\"name\": \"$1\"}}"
  persist is_replaced "$1" "$uid"
}

is_replaced() { [[ $(field "pod/$1" '{.metadata.uid}') != "$2" ]]; }

# Ends a node's container, and waits until the hub has started it again.
end_container() {
  kubectl exec "$1" -- bash -c 'kill -RTMIN+14 1' >&2 || true
  kubectl wait --for 'jsonpath={.status.containerStatuses[0].restartCount}=1' --timeout 120s "pod/$1" >&2
}

# traces POD_UID...: prints the cgroups and the mounts of those pods on the hub's nodes.
traces() {
  local node pattern
  pattern=$(tr ' ' '|' <<<"${*//-/[-_]}")
  for node in hub-control-plane hub-work-1; do
    docker exec "$node" sh -c 'find /sys/fs/cgroup -type d 2>/dev/null; cat /proc/1/mountinfo' | grep -E "$pattern" || true
  done
}
