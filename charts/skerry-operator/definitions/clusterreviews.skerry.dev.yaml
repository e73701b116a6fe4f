# Generated from the typed spec. Renew it with `UPDATE_GENERATED=1 scripts/test _current`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    helm.sh/resource-policy: keep
  name: clusterreviews.skerry.dev
spec:
  group: skerry.dev
  names:
    kind: ClusterReview
    plural: clusterreviews
    singular: clusterreview
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.cluster
      name: Cluster
      type: string
    - jsonPath: .status.plan.id
      name: Plan
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1
    schema:
      openAPIV3Schema:
        description: A request for a plan, which changes nothing.
        properties:
          spec:
            description: A spec that is to be planned. The operator answers in the status, and deletes the review after a minute.
            properties:
              cluster:
                description: The name of the Cluster, which need not exist.
                type: string
              labels:
                additionalProperties:
                  type: string
                description: The labels that it would have.
                type: object
              spec:
                description: The spec that it would have.
                properties:
                  stopped:
                    description: Whether the cluster is to be stopped, with its data kept.
                    type: boolean
                type: object
                x-kubernetes-preserve-unknown-fields: true
            required:
            - cluster
            type: object
          status:
            description: "The operator's answer to a review: a plan, or the error that prevents one."
            properties:
              error:
                description: Why there is no plan, with each field that is wrong.
                x-kubernetes-preserve-unknown-fields: true
              plan:
                description: The plan. It has the id of the cluster's waiting plan if it is that one, and else its digest as its id.
                nullable: true
                properties:
                  actions:
                    description: What would be done, in order.
                    items:
                      description: One thing that a plan does.
                      properties:
                        change:
                          description: The change, for programs.
                          x-kubernetes-preserve-unknown-fields: true
                        details:
                          description: What exactly changes, and what follows from that.
                          items:
                            type: string
                          type: array
                        impact:
                          description: "What it means for the workloads: in-place, disruptive or destructive."
                          type: string
                        objects:
                          description: The objects that an add-on changes, as far as they fit.
                          items:
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        summary:
                          description: What it does, in a few words.
                          type: string
                      required:
                      - summary
                      - impact
                      - change
                      type: object
                    type: array
                  billing:
                    description: What is paid for once the plan is carried out.
                    nullable: true
                    type: string
                  digest:
                    description: Two plans with the same digest do the same to the same cluster.
                    type: string
                  id:
                    description: The annotation skerry.dev/approve with this value approves the plan. No later plan has the same id.
                    type: string
                  reason:
                    description: Why the plan is not carried out without approval.
                    nullable: true
                    type: string
                  warnings:
                    description: What to know before approving.
                    items:
                      type: string
                    type: array
                type: object
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
