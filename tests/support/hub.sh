# shellcheck shell=bash
# Available to the scripts that tests run on a hub.

# resource KIND NAME [SPEC_FIELDS]: applies it. Fields are those of a YAML flow map.
resource() {
  kubectl apply -f - >&2 <<YAML
---
{apiVersion: skerry.dev/v1, kind: $1, metadata: {name: $2}, spec: {${3:-}}}
YAML
}

# usable KIND/NAME...
usable() { kubectl wait --for condition=Ready --timeout 300s "$@" >&2; }

# inside NAME COMMAND...: runs it, which may be a function, in that cluster or claim, through the hub's port-forward.
inside() (
  local folder port
  folder=$(mktemp -d)
  kubectl get secret "$1-kubeconfig" -o 'jsonpath={.data.value}' | base64 -d >"$folder/kubeconfig"
  : >"$folder/log"
  kubectl port-forward "service/$1-api" :6443 >"$folder/log" 2>&1 &
  # shellcheck disable=SC2064 # the values are those of now
  trap "kill $! 2>/dev/null || true; rm -rf '$folder'" EXIT
  port=$(persist grep -m 1 -oP '127.0.0.1:\K\d+' "$folder/log") || { cat "$folder/log" >&2; exit 1; }
  sed -i -E "s|https://[^\"', }]+|https://127.0.0.1:$port|" "$folder/kubeconfig"
  KUBECONFIG=$folder/kubeconfig "${@:2}"
)

# load_probe CLUSTER: makes the image $PROBE_IMAGE available to the pods of a cluster of pods.
load_probe() {
  local node
  for node in $(kubectl get pods -l "skerry.dev/cluster=$1" -o name); do
    docker save "$PROBE_IMAGE" | kubectl exec -i "$node" -- ctr -n k8s.io images import - >&2
  done
}

# Kills the operator as a lack of memory would. Its container is then restarted.
kill_operator() {
  # shellcheck disable=SC2016 # for the pod's shell
  kubectl -n skerry-system exec deployment/skerry-operator -- sh -c 'kill -KILL $(pidof skerry)' >&2 || (($? == 137))
}

# Deletes all of Skerry's resources, and waits until what they owned has gone too.
clear_hub() {
  kubectl delete readypools,clusterclaims,clusters --all --wait=false >&2
  persist is_clear
}

is_clear() {
  local left
  left=$(kubectl get skerry -o name && kubectl get pods,pvc,services,secrets,networkpolicies -l skerry.dev/cluster -o name) || return
  [[ -z $left ]] || { echo "the hub still has: $left" >&2; return 1; }
}

describe_hub() {
  set +e
  kubectl get skerry,pods,pvc -o wide
  kubectl get events --sort-by .metadata.creationTimestamp | tail -40
  kubectl -n skerry-system get pods
  kubectl -n skerry-system logs deployment/skerry-operator --tail 20 --previous
  kubectl -n skerry-system logs deployment/skerry-operator --tail 60
}
