{{- if not .Values.namespaces }}
{{- fail "List the namespaces to serve, as in --set 'namespaces={default}'." }}
{{- end }}
{{- if has .Release.Namespace .Values.namespaces }}
{{- fail (printf "The operator cannot serve its own namespace, %s, whose users could change its settings. Install it with -n skerry-system --create-namespace." .Release.Namespace) }}
{{- end }}
{{- /* The operator reads the copy in its own namespace. The others tell the app that their namespace is served. */}}
{{- range prepend .Values.namespaces .Release.Namespace }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: skerry-hub
  namespace: {{ . | quote }}
  labels: {{- include "skerry.labels" $ | nindent 4 }}
data:
  settings.json: | {{- include "skerry.settings" $ | nindent 4 }}
{{- end }}
