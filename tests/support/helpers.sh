# shellcheck shell=bash
# Available to the scripts that tests run in a cluster.

# pod NAME [SPEC_FIELDS] [CONTAINER_FIELDS]: starts a pod that idles. Fields are those of a YAML flow map.
pod() {
  kubectl apply -f - >&2 <<YAML
---
{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {app: $1}}, spec: {terminationGracePeriodSeconds: 0,
  containers: [{name: main, image: "$PROBE_IMAGE", command: [sleep, "9999"], ${3:-}}], ${2:-}}}
YAML
}

# deployment NAME REPLICAS: starts pods that idle, and waits for them.
deployment() {
  kubectl create deployment "$1" --replicas "$2" --image "$PROBE_IMAGE" -- sh -c 'trap exit TERM; sleep 9999 & wait' >&2
  rolled_out "$1"
}

# local_volume NAME NODE PATH: starts the pod NAME with a claim on that node's PATH at /data.
local_volume() {
  local size='storage: 1Gi' class='storageClassName: manual, accessModes: [ReadWriteOnce]'
  docker exec "$2" mkdir -p "$3"
  kubectl apply -f - >&2 <<YAML
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: $1}, spec: {$class, capacity: {$size}, local: {path: "$3"},
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [$2]}]}]}}}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $1}, spec: {$class, volumeName: $1, resources: {requests: {$size}}}}
YAML
  pod "$1" "volumes: [{name: data, persistentVolumeClaim: {claimName: $1}}]" 'volumeMounts: [{name: data, mountPath: /data}]'
  ready "$1"
}

ready() { kubectl wait --for condition=Ready --timeout 120s pod "$@" >&2; }
rolled_out() { kubectl rollout status --timeout 120s "deployment/$1" >&2; }
field() { kubectl get "$1" -o "jsonpath=$2{'\n'}"; }
nodes_of() { kubectl get pods -l "app=$1" -o 'jsonpath={range .items[*]}{.spec.nodeName}{"\n"}{end}' | sort -u; }

# persist COMMAND...: repeats it until it succeeds.
persist() {
  for _ in {1..240}; do "$@" 2>/dev/null && return; sleep 0.5; done
  "$@"
}

# server NAME [SPEC_FIELDS] [CONTAINER_FIELDS]: starts a pod that answers with its name on port 80.
server() {
  kubectl apply -f - >&2 <<YAML
---
{apiVersion: v1, kind: Pod, metadata: {name: $1, labels: {app: $1}}, spec: {terminationGracePeriodSeconds: 0,
  containers: [{name: main, image: "$PROBE_IMAGE", command: [sh, -c, "echo $1 >/tmp/index.html; exec httpd -f -h /tmp"], ${3:-}}], ${2:-}}}
YAML
}

fetch() { persist curl -fsS --noproxy '*' --max-time 2 "$1"; }
