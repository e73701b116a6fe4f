# A Job that claims a cluster with kubectl alone, and owns the claim.
apiVersion: v1
kind: ServiceAccount
metadata: {name: ci}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ci}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: skerry-claimer}
subjects: [{kind: ServiceAccount, name: ci}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: tests}
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: ci
      restartPolicy: Never
      containers:
        - name: tests
          image: IMAGE
          env:
            - name: JOB_UID
              valueFrom: {fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}}
          command:
            - bash
            - -euc
            - |
              kubectl create -f - <<YAML
              apiVersion: skerry.dev/v1
              kind: ClusterClaim
              metadata:
                name: tests
                ownerReferences: [{apiVersion: batch/v1, kind: Job, name: tests, uid: $JOB_UID}]
              spec: {pool: ci, ttl: 30m}
              YAML
              kubectl wait --for condition=Ready --timeout 380s clusterclaim/tests
              kubectl get secret tests-kubeconfig -o 'jsonpath={.data.value}' | base64 -d >/tmp/kubeconfig
              kubectl --kubeconfig /tmp/kubeconfig get nodes
