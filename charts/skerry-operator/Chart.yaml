apiVersion: v2
name: skerry-operator
description: Throw-away Kubernetes clusters, ready pools and claims for a team
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
