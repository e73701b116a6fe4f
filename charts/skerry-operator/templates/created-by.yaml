# The app shows who made a cluster. This keeps anyone from putting another's name there.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: skerry-created-by
  labels: {{- include "skerry.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [skerry.dev]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [clusters, readypools, clusterclaims]
  matchConditions:
    # The operator may pass the name on from a pool or a claim to its clusters.
    - name: not-the-operator
      expression: request.userInfo.username != 'system:serviceaccount:{{ .Release.Namespace }}:skerry-operator'
  variables:
    - name: stated
      expression: object.metadata.?annotations[?'skerry.dev/created-by'].orValue('')
    - name: creator
      expression: >-
        oldObject == null ? request.userInfo.username
        : oldObject.metadata.?annotations[?'skerry.dev/created-by'].orValue('')
  validations:
    - expression: variables.stated == '' || variables.stated == variables.creator
      message: >-
        The annotation skerry.dev/created-by can only name the user who creates the resource, and never changes.
        Leave it out.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: skerry-created-by
  labels: {{- include "skerry.labels" . | nindent 4 }}
spec:
  policyName: skerry-created-by
  validationActions: [Deny]
