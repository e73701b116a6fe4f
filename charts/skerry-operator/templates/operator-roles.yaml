apiVersion: v1
kind: ServiceAccount
metadata:
  name: skerry-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "skerry.labels" . | nindent 4 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: skerry-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "skerry.labels" . | nindent 4 }}
rules:
  # A create cannot be limited by name.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [skerry-operator], verbs: [get, update]}
{{- range .Values.namespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: skerry-operator
  namespace: {{ . | quote }}
  labels: {{- include "skerry.labels" $ | nindent 4 }}
rules:
  # Pools make and delete their members, and claims and reviews expire.
  - {apiGroups: [skerry.dev], resources: [clusters], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [skerry.dev], resources: [readypools], verbs: [list, watch]}
  - {apiGroups: [skerry.dev], resources: [clusterclaims], verbs: [get, list, watch, delete]}
  - {apiGroups: [skerry.dev], resources: [clusterreviews], verbs: [list, watch, delete]}
  - {apiGroups: [skerry.dev], resources: [clusters/status], verbs: [get, update]}
  - {apiGroups: [skerry.dev], resources: [readypools/status, clusterclaims/status, clusterreviews/status], verbs: [patch]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
  # Kubeconfigs, keys and accounts, the Services of API servers, and the sources of add-ons.
  - {apiGroups: [""], resources: [secrets, services], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  # Nodes.
  - {apiGroups: [""], resources: [pods], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
  - {apiGroups: [""], resources: [persistentvolumeclaims], verbs: [get, list, create, delete]}
  - {apiGroups: [""], resources: [resourcequotas], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, create, delete]}
{{- end }}
{{- range prepend .Values.namespaces .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: skerry-operator
  namespace: {{ . | quote }}
  labels: {{- include "skerry.labels" $ | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: skerry-operator}
{{ include "skerry.subjects" $ }}
{{- end }}
---
# A plan refuses a range that overlaps the hub's, and a node that none of the hub's could hold.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: skerry-operator
  labels: {{- include "skerry.labels" . | nindent 4 }}
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [list]}
  - {apiGroups: [networking.k8s.io], resources: [servicecidrs], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: skerry-operator
  labels: {{- include "skerry.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: skerry-operator}
{{ include "skerry.subjects" . }}
