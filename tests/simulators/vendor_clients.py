"""Drives a simulator with its vendor's own client: vendor_clients.py gridscale|aks URL CREDENTIAL..."""

import base64
import sys


def gridscale(url, user, token):
    from gs_api_client import Configuration, SyncGridscaleApiClient

    configuration = Configuration()
    configuration.host = url
    configuration.api_key.update({"X-Auth-UserId": user, "X-Auth-Token": token})
    client = SyncGridscaleApiClient(configuration=configuration)
    templates = client.get_paas_service_templates()["paas_service_templates"]
    template = next(key for key, it in templates.items() if it["release"] == "1.32")
    pool = {"name": "web", "count": 1, "cores": 2, "ram": 4, "storage": 30, "storage_type": "storage"}
    client.create_paas_service({"name": "vendor", "paas_service_template_uuid": template, "parameters": {"pools": [pool]}})
    (uuid,) = client.get_paas_services()["paas_services"]
    parameters = client.get_paas_service(uuid)["paas_service"]["parameters"]
    parameters["pools"][0]["count"] = 3
    client.update_paas_service(uuid, {"parameters": parameters})
    client.renew_paas_service_credentials(uuid, {})
    service = client.get_paas_service(uuid)["paas_service"]
    print(service["status"], service["parameters"]["pools"][0]["count"], service["credentials"][0]["kubeconfig"].split()[1])
    client.delete_paas_service(uuid)
    print(len(client.get_paas_services()["paas_services"]))


def aks(url, subscription, token):
    from azure.core.pipeline.policies import SansIOHTTPPolicy
    from azure.mgmt.containerservice import ContainerServiceClient

    client = ContainerServiceClient(
        object(),
        subscription,
        base_url=url,
        api_version="2025-10-01",
        authentication_policy=SansIOHTTPPolicy(),
        headers={"Authorization": f"Bearer {token}"},
        polling_interval=0,
    )
    clusters, place = client.managed_clusters, ("theirs", "vendor")
    version = clusters.list_kubernetes_versions("westeurope")["values"][0]["version"]
    pool = {"mode": "System", "count": 1, "vmSize": "Standard_D4s_v5"}
    properties = {"dnsPrefix": "vendor", "kubernetesVersion": version, "agentPoolProfiles": [{"name": "system", **pool}]}
    clusters.begin_create_or_update(*place, {"location": "westeurope", "properties": properties}).result()
    client.agent_pools.begin_create_or_update(*place, "web", {"properties": {**pool, "mode": "User"}}).result()
    clusters.begin_stop(*place).result()
    stopped = clusters.get(*place).properties
    clusters.begin_start(*place).result()
    kubeconfig = base64.b64decode(clusters.list_cluster_user_credentials(*place).as_dict()["kubeconfigs"][0]["value"])
    print(stopped.as_dict()["powerState"]["code"], len(stopped.agent_pool_profiles), kubeconfig.decode().split()[1], len(list(clusters.list())))
    client.agent_pools.begin_delete(*place, "web").result()
    clusters.begin_delete(*place).result()
    print(len(list(clusters.list())))


{"gridscale": gridscale, "aks": aks}[sys.argv[1]](*sys.argv[2:])
