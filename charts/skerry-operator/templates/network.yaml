apiVersion: v1
kind: Service
metadata:
  name: skerry-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "skerry.labels" . | nindent 4 }}
spec:
  selector: {{- include "skerry.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
---
# Only the metrics can be reached. The way out is open unless it is limited, since specs name URLs anywhere.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: skerry-operator
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "skerry.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "skerry.selector" . | nindent 6 }}
  {{- if .Values.egress }}
  policyTypes: [Ingress, Egress]
  egress: {{ toJson .Values.egress }}
  {{- else }}
  policyTypes: [Ingress]
  {{- end }}
  ingress:
    - ports:
        - port: 8080
      {{- if .Values.metricsFrom }}
      from: {{ toJson .Values.metricsFrom }}
      {{- else }}
      from:
        - namespaceSelector: {}
          podSelector:
            matchExpressions:
              - {key: skerry.dev/cluster, operator: DoesNotExist}
      {{- end }}
