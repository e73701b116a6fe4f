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
  - {apiGroups: [skerry.dev], resources: [clusters], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [skerry.dev], resources: [readypools, clusterclaims, clusterreviews], verbs: [get, list, watch, update, patch, delete]}
  - apiGroups: [skerry.dev]
    resources: [clusters/status, readypools/status, clusterclaims/status, clusterreviews/status]
    verbs: [get, update, patch]
  - {apiGroups: [skerry.dev], resources: [clusters/finalizers, readypools/finalizers, clusterclaims/finalizers], verbs: [update]}
  - apiGroups: [""]
    resources: [pods, persistentvolumeclaims, services, secrets, configmaps]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - {apiGroups: [""], resources: [pods/resize], verbs: [patch]}
  - {apiGroups: [""], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [""], resources: [pods/log, events, resourcequotas], verbs: [get, list]}
  - {apiGroups: [networking.k8s.io], resources: [networkpolicies], verbs: [get, create, patch, delete]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create]}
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
