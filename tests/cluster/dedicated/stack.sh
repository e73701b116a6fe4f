# shellcheck shell=bash
# Fills a cluster with what a snapshot has to carry, and prints what it finds of that.

# install_stack WORKER
install_stack() {
  local_volume outside "$1" /mnt/disk
  kubectl apply -f - >&2 <<YAML
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: claimed},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: tides.example.test},
  spec: {group: example.test, scope: Cluster, names: {kind: Tide, plural: tides}, versions: [
    {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
---
{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
  metadata: {name: lasting, annotations: {kubernetes.io/service-account.name: default}}}
YAML
  pod claimed 'restartPolicy: Never, volumes: [{name: data, persistentVolumeClaim: {claimName: claimed}}, {name: scratch, emptyDir: {}}]' \
    'volumeMounts: [{name: data, mountPath: /data}, {name: scratch, mountPath: /scratch}]'
  server web
  kubectl create service nodeport web --tcp 80 --node-port 30080 >&2
  deployment api 1
  ready claimed web
  persist kubectl get tides >&2
  # Nothing answers for this webhook, so it refuses every change to what a copy has to rename.
  kubectl apply -f - >&2 <<YAML
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: gate}, webhooks: [
  {name: gate.example.test, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: default, name: absent}},
   namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}},
   rules: [{apiGroups: [""], apiVersions: [v1], operations: ["*"], resources: [pods, persistentvolumes]}]}]}
YAML
}

# write_marks WORD: puts the word into each volume, and into a custom resource's name.
write_marks() {
  kubectl exec claimed -- sh -c "echo $1 | tee /data/mark >/scratch/mark"
  kubectl exec outside -- sh -c "echo $1 >/data/mark"
  kubectl delete tides --all >&2
  echo "{\"apiVersion\": \"example.test/v1\", \"kind\": \"Tide\", \"metadata\": {\"name\": \"$1\"}}" | kubectl create -f - >&2
}

# Prints each word that write_marks has left, once.
read_marks() {
  { kubectl exec claimed -- cat /data/mark /scratch/mark; kubectl exec outside -- cat /data/mark; field tides '{.items[*].metadata.name}'; } |
    sort | uniq -c | tr -s ' \n' ' '
}

lasting_token() { field secret/lasting '{.data.token}' | base64 -d | grep .; }

# opens_with TOKEN: prints the status with which the API server answers.
opens_with() {
  curl -sk --noproxy '*' -o /dev/null -w '%{http_code}\n' -H "Authorization: Bearer $1" \
    "$(kubectl config view -o 'jsonpath={.clusters[0].cluster.server}')/api"
}
