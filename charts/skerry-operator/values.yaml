# The only namespaces that are served. Each has to exist, and to admit privileged pods.
# Whoever may create a Cluster in one of them is root on the nodes of this cluster.
namespaces: []

# The only images that nodes may run. A spec without an image gets the first that fits its release.
nodeImages: []

# What all node pods get, whatever their spec says.
nodes:
  runtimeClassName: ""
  nodeSelector: {}
  tolerations: []
  # Secrets in each served namespace, as [{name: …}].
  imagePullSecrets: []
  # The class and the size of each node's /var. Empty: the hub's default class, and 20Gi.
  storageClassName: ""
  storage: ""

# The rest is about the operator's own pod. `scripts/package image` builds its image.
image: skerry.local/operator:dev
imagePullPolicy: IfNotPresent
imagePullSecrets: []
# One leads, and any other stands by.
replicas: 1
# A level, or a list such as info,skerry_pods=debug.
log: info
# More variables, such as HTTPS_PROXY and NO_PROXY, as a pod has them.
env: []
# Helm and kustomize run in this pod too.
resources:
  requests: {cpu: 50m, memory: 128Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
tolerations: []

# The peers of a NetworkPolicy that may read the metrics. Empty: any pod that is not a node.
metricsFrom: []
# The egress rules of that policy, which have to allow the hub's API server and DNS, and the node pods' port 6443.
# Empty: anywhere, so whoever writes a spec can have the operator fetch any URL that its pod can reach.
egress: []
