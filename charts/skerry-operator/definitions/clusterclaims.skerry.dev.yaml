# Generated from the typed spec. Renew it with `UPDATE_GENERATED=1 scripts/test _current`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: clusterclaims.skerry.dev
spec:
  group: skerry.dev
  names:
    categories:
    - skerry
    kind: ClusterClaim
    plural: clusterclaims
    shortNames:
    - skclaim
    singular: clusterclaim
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .spec.pool
      name: Pool
      type: string
    - jsonPath: .status.cluster
      name: Cluster
      type: string
    - jsonPath: .status.expiresAt
      name: Expires
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: One cluster out of a ready pool.
        properties:
          metadata:
            properties:
              name:
                type: string
            type: object
          spec:
            description: A request for one member of a ready pool.
            properties:
              pool:
                description: The name of a ReadyPool in the same namespace. Never changes.
                maxLength: 35
                pattern: ^[a-z]([-a-z0-9]*[a-z0-9])?$
                type: string
                x-kubernetes-validations:
                - message: A claim's pool never changes. Make another claim.
                  rule: self == oldSelf
              ttl:
                description: Deleted this long after it has got its cluster. The pool's spec.cluster.ttl is both the default and the most.
                nullable: true
                pattern: ^([0-9.]+ *[a-zA-Z]+ *)+$
                type: string
            required:
            - pool
            type: object
          status:
            description: What has become of a claim.
            properties:
              claimedAt:
                description: When the claim got its cluster.
                nullable: true
                type: string
              cluster:
                description: The name of the claim's Cluster.
                nullable: true
                type: string
              conditions:
                description: Ready says that the claim's cluster can be used.
                items:
                  properties:
                    lastTransitionTime:
                      format: date-time
                      type: string
                    message:
                      type: string
                    observedGeneration:
                      type: integer
                    reason:
                      type: string
                    status:
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      type: string
                  required:
                  - type
                  - status
                  - reason
                  - message
                  - lastTransitionTime
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              expiresAt:
                description: When the claim and its cluster are deleted.
                nullable: true
                type: string
              observedGeneration:
                description: The generation of the spec that this status is about.
                nullable: true
                type: integer
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - fieldPath: .metadata.name
          message: The name begins a Service's. Use up to 59 lower-case letters, digits and inner hyphens, and start with a letter.
          rule: size(self.metadata.name) <= 59 && self.metadata.name.matches('^[a-z]([-a-z0-9]*[a-z0-9])?$')
    served: true
    storage: true
    subresources:
      status: {}
