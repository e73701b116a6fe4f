# shellcheck shell=bash
# Calls every command with `-o json`, and keeps what each prints in `printed`, under the name of the call.

mkdir printed project
pin() { skerry -o json "$@" >"printed/${CALL:-$*}" || [[ -n ${MAY_FAIL:-} ]]; }
pin_failure() { if pin "$@"; then return 1; fi; }
await() { for _ in {1..1200}; do "$@" >/dev/null && return; sleep 0.1; done; "$@"; }
is_at_work() { skerry history demo --search running -o json | jq -e '.[0].steps | any(.startMs)'; }
has_worker() { docker ps -q --filter label=skerry.dev/cluster=demo --filter label=io.x-k8s.kind.role=worker | grep .; }
has_pending_change() { skerry follow staging -o json | jq -e .pending; }

cat >spec.yaml <<YAML
apiVersion: skerry.dev/v1
kind: Cluster
metadata: {name: demo, labels: {team: qa}}
spec:
  ttl: 2h
  docker: {ports: ["18099:30080"], registry: 15099, registryImage: "$REGISTRY_IMAGE"}
  nodePools: [{name: web, count: 0, cores: 1, memory: 1Gi, labels: {tier: web}, taints: ["only=web:NoSchedule"]}]
  addons:
    - {name: keys, secret: {generate: {admin: password}}}
    - {name: colours, manifests: [./colours.yaml], dependsOn: [keys]}
YAML

pin settings
pin settings proposed-ttl 2h
pin catalogue
pin completions bash
pin releases
MAY_FAIL=1 pin doctor
pin template save big --pool name=web,count=5
pin template list
pin template delete big
echo '{"kind": "Cluster", "apiVersion": "kind.x-k8s.io/v1alpha4", "nodes": [{"role": "control-plane"}, {"role": "worker"}]}' >kind.yaml
pin import kind.yaml
pin import kind.yaml --save imported.yaml
pin_failure show nothing
pin_failure create Not_A_Name

# While this lock is held no keeper starts, whose findings would come and go.
exec 9>"$SKERRY_HOME/keeper.lock"
flock 9

echo '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "colours"}, "data": {"sky": "blue"}}' >colours.yaml
pin plan -f spec.yaml
pin_failure apply -f spec.yaml
pin apply -f spec.yaml --yes
pin list
pin show demo
pin top demo
pin spec demo
pin extend demo 1h
CALL=load-image pin load-image demo "$PROBE_IMAGE"
pin addons demo
pin secret demo
pin secret demo keys admin
pin gitops demo project --yes
pin logs demo --save logs.tar.gz
pin env demo
pin kubeconfig demo
pin kubeconfig demo --path
pin kubeconfig demo --save copy.yaml
pin kubeconfig demo --use
pin kubeconfig demo --to vscode --dir project --no-open
pin exports
pin context
pin context kind-demo
kubectl delete configmap colours >&2
pin drift demo
pin drift demo --restore --yes
pin kubeconfig demo --withdraw
pin keep demo
skerry scale demo web 1 --yes >&2 &
await is_at_work
pin cancel demo
wait
skerry scale demo web 1 --yes >&2 &
# Before the worker has a container, the plan to resume would add a node instead of repairing one.
await has_worker
kill -KILL $!
wait
pin resume demo --yes
pin stop demo
pin history
pin history --id 1
pin delete demo --yes
pin registry list
pin registry delete 15099 --yes

CALL='connection add' pin connection add cloud --provider gridscale "userId=$SERVICE_USER" "url=$SERVICE_URL" <<<"$SERVICE_TOKEN"
pin connection list
pin connection test cloud
pin releases --connection cloud
pin create staging --connection cloud --ttl 2h --pool name=web,count=2
pin show staging
pin scale staging web 3 --yes
pin start staging
pin terraform staging
pin credential staging
pin adopt cloud
pin adopt cloud theirs --yes
pin disown theirs --yes

exec 9>&-
skerry spec staging >staging.yaml
skerry follow staging -f staging.yaml >&2
sed -i 's/count: 3/count: 4/' staging.yaml
await has_pending_change
pin follow staging
pin approve staging --yes
pin unfollow staging
pin delete staging --yes
pin ready-pool save ci --connection cloud --size 1 --yes
pin claim ci
pin ready-pool list
pin spec ci --ready-pool
pin delete ci --ready-pool --yes
skerry delete "$(jq -r .name 'printed/claim ci')" --yes >&2
pin connection remove cloud
