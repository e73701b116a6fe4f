{{/* The names of all objects are fixed, since a hub has one operator. */}}
{{- define "skerry.selector" -}}
app.kubernetes.io/name: skerry-operator
{{- end }}

{{- define "skerry.labels" -}}
{{ include "skerry.selector" . }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* The subjects of a binding that gives the operator a role. */}}
{{- define "skerry.subjects" -}}
subjects:
  - {kind: ServiceAccount, name: skerry-operator, namespace: {{ .Release.Namespace | quote }}}
{{- end }}

{{/* The hub's settings, as the operator and the app read them. */}}
{{- define "skerry.settings" -}}
{{- $nodes := dict }}
{{- range $key, $value := .Values.nodes }}
{{- if $value }}{{ $_ := set $nodes $key $value }}{{ end }}
{{- end }}
{{- dict "version" .Chart.AppVersion "protocol" 1 "operatorNamespace" .Release.Namespace
  "namespaces" .Values.namespaces "nodeImages" (.Values.nodeImages | default list) "nodes" $nodes | toPrettyJson }}
{{- end }}
