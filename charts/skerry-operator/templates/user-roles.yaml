# Bind these with a RoleBinding in a served namespace. Neither is aggregated into edit or admin, since whoever has a
# cluster of pods is root on the hub's nodes.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skerry-user
  labels: {{- include "skerry.labels" . | nindent 4 }}
rules:
  - apiGroups: [skerry.dev]
    resources: [clusters, readypools, clusterclaims]
    verbs: [get, list, watch, create, update, patch, delete]
  - {apiGroups: [skerry.dev], resources: [clusterreviews], verbs: [get, list, watch, create, delete]}
  # These hold the hub's settings, and the files of add-ons.
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, create, update, patch, delete]}
  # These hold a cluster's kubeconfig and generated values, and lead to its API server.
  - {apiGroups: [""], resources: [secrets, services], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
  - {apiGroups: [""], resources: [events], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skerry-claimer
  labels: {{- include "skerry.labels" . | nindent 4 }}
rules:
  - {apiGroups: [skerry.dev], resources: [clusterclaims], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [skerry.dev], resources: [readypools], verbs: [get, list]}
  # A claim's kubeconfig, and what `kubectl port-forward` needs to reach its Service.
  - {apiGroups: [""], resources: [secrets, services], verbs: [get]}
  - {apiGroups: [""], resources: [pods], verbs: [get, list]}
  - {apiGroups: [""], resources: [pods/portforward], verbs: [get, create]}
