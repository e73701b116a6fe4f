"""Uses a hub with Kubernetes' official Python client: client.py COMMAND [ARGUMENTS]"""

import base64
import sys

import yaml
from kubernetes import client, config, watch

CLAIMS = {"group": "skerry.dev", "version": "v1", "namespace": "default", "plural": "clusterclaims"}


def claim(name, pool):
    body = {"apiVersion": "skerry.dev/v1", "kind": "ClusterClaim", "metadata": {"name": name}, "spec": {"pool": pool}}
    client.CustomObjectsApi().create_namespaced_custom_object(body=body, **CLAIMS)


def wait(name):
    """Prints the claim's cluster, and the address in its kubeconfig."""
    claims = client.CustomObjectsApi().list_namespaced_custom_object
    for event in watch.Watch().stream(claims, field_selector=f"metadata.name={name}", timeout_seconds=180, **CLAIMS):
        status = event["object"].get("status", {})
        if any(it["type"] == "Ready" and it["status"] == "True" for it in status.get("conditions", [])):
            secret = client.CoreV1Api().read_namespaced_secret(f"{name}-kubeconfig", "default")
            kubeconfig = yaml.safe_load(base64.b64decode(secret.data["value"]))
            print(status["cluster"], kubeconfig["clusters"][0]["cluster"]["server"])
            return
    sys.exit(f"the claim {name} did not become Ready")


def nodes():
    print(*(node.metadata.name for node in client.CoreV1Api().list_node().items))


def release(name):
    client.CustomObjectsApi().delete_namespaced_custom_object(name=name, **CLAIMS)


config.load_kube_config()
{"claim": claim, "wait": wait, "nodes": nodes, "release": release}[sys.argv[1]](*sys.argv[2:])
