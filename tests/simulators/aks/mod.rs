//! Azure's sign-in, resource groups and AKS, taking the strictest reading wherever the documentation is silent.

mod access;
mod releases;
mod resources;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use self::access::Rights;
pub use self::access::{CLAIMS, SERVER_ID};
pub use self::releases::Calendar;
use self::resources::{accept_pool, changed_cluster, finish, minor, new_cluster, pool_resource, pools};
pub use self::resources::{flat, wrapped};
use super::{Clockwork, Request, Response, Simulator, World, pairs};
use crate::support::Home;

pub const SUBSCRIPTION: &str = "0a1b2c3d-0000-4000-8000-00000000cafe";
pub const TENANT: &str = "tenant.example";
pub const CLIENT: &str = "client-of-the-test";
pub const SECRET: &str = "azure~s3cret+of/the=test";
/// What `az` would print.
pub const CLI_TOKEN: &str = "token-of-the-azure-cli";
const LOCATIONS: [&str; 2] = ["westeurope", "northeurope"];

struct Operation {
    cluster: String,
    begun: Instant,
    status: &'static str,
    /// What the cluster becomes, with null for deleted.
    result: Value,
}

#[derive(Default)]
pub struct Aks {
    /// By `group/name`, in lower case.
    pub clusters: BTreeMap<String, Value>,
    pub groups: BTreeSet<String>,
    operations: Vec<Operation>,
    /// The pools of stopped clusters, as they come back.
    parked: BTreeMap<String, Value>,
    pub calendar: Calendar,
    pub rights: Rights,
    pub clockwork: Clockwork,
    pub fails_next_operation: bool,
    /// Clearing them makes them expire.
    pub tokens: Vec<String>,
    issued: usize,
    /// Where paging and polling links lead, if not here.
    pub links_to: Option<String>,
}

impl Simulator<Aks> {
    /// A user who has a service principal in their environment.
    pub fn user(&self) -> Home {
        let variables = [
            ("SUBSCRIPTION_ID", SUBSCRIPTION),
            ("TENANT_ID", TENANT),
            ("CLIENT_ID", CLIENT),
            ("CLIENT_SECRET", SECRET),
            ("AUTHORITY_HOST", &self.url),
            ("RESOURCE_MANAGER_ENDPOINT", &self.url),
        ];
        variables
            .into_iter()
            .fold(Home::new(), |home, (name, value)| home.with(&format!("AZURE_{name}"), value))
    }

    pub fn cluster(&self, name: &str) -> Value {
        self.state()
            .world
            .clusters
            .values()
            .find(|cluster| cluster["name"] == name)
            .cloned()
            .unwrap_or_default()
    }

    pub fn pools(&self, name: &str) -> Vec<Value> {
        pools(&self.cluster(name)).to_vec()
    }

    /// Does what someone might in Azure's portal.
    pub fn edit(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        edit(self.state().world.clusters.values_mut().find(|cluster| cluster["name"] == name).unwrap());
    }

    /// Adds a cluster that someone else made.
    pub fn seed(&self, group: &str, name: &str) {
        let pool = json!({"name": "system", "mode": "System", "count": 2, "vmSize": "Standard_D4s_v5", "maxPods": 50});
        let properties =
            json!({"dnsPrefix": "theirs", "kubernetesVersion": "1.34", "agentPoolProfiles": [pool]});
        let body = json!({"location": "westeurope", "tags": {"Owner": "Ops team"}, "properties": properties});
        let cluster = new_cluster(group, name, &body, &Calendar::default()).ok().unwrap();
        let world = &mut self.state().world;
        world.groups.insert(group.to_lowercase());
        world.clusters.insert(format!("{group}/{name}").to_lowercase(), cluster);
    }
}

impl Aks {
    fn sign_in(&mut self, request: &Request) -> Result<Response, Response> {
        let form = pairs(&request.text);
        let expected = [
            ("grant_type", "client_credentials"),
            ("client_id", CLIENT),
            ("client_secret", SECRET),
            ("scope", "https://management.azure.com/.default"),
        ];
        if expected.iter().any(|(key, value)| form.get(*key).is_none_or(|sent| sent != value)) {
            let description =
                "AADSTS7000215: Invalid client secret provided.\r\nTrace ID: 1\r\nCorrelation ID: 2";
            return Err(Response::new(
                401,
                json!({"error": "invalid_client", "error_description": description}),
            ));
        }
        self.issued += 1;
        self.tokens.push(format!("access-token-{}", self.issued));
        Ok(Response::new(
            200,
            json!({"access_token": self.tokens.last(), "token_type": "Bearer", "expires_in": 3599}),
        ))
    }

    fn begin(&mut self, key: &str, word: &str, result: Value, status: u16, links: &str) -> Response {
        let cluster = self.clusters.entry(key.into()).or_insert(result.clone());
        cluster["properties"]["provisioningState"] = json!(word);
        let body = if status == 202 { Value::Null } else { cluster.clone() };
        self.operations.push(Operation {
            cluster: key.into(),
            begun: Instant::now(),
            status: "InProgress",
            result,
        });
        let link = |kind| {
            let place = format!(
                "{links}/subscriptions/{SUBSCRIPTION}/providers/Microsoft.ContainerService/locations/westeurope"
            );
            format!(
                "{place}/{kind}/{}?api-version=2017-08-31&s={}",
                self.operations.len() - 1,
                "x".repeat(4000)
            )
        };
        match (status, word) {
            (202, "Stopping") => Response::new(status, body).with("Location", link("operationresults")),
            (202, _) => Response::new(status, body)
                .with("Location", link("operationresults"))
                .with("Azure-AsyncOperation", link("operations")),
            _ => Response::new(status, body).with("Azure-AsyncOperation", link("operations")),
        }
    }

    fn on_cluster(
        &mut self,
        request: &Request,
        group: &str,
        name: &str,
        below: &[&str],
        links: &str,
    ) -> Result<Response, Response> {
        let key = format!("{group}/{name}").to_lowercase();
        let method = request.method.as_str();
        let body = &request.body;
        if !self.groups.contains(&group.to_lowercase()) {
            return Err(wrapped(404, "ResourceGroupNotFound", "The resource group could not be found."));
        }
        let Some(old) = self.clusters.get(&key).cloned() else {
            return match (method, below) {
                ("PUT", []) => {
                    let cluster = new_cluster(group, name, body, &self.calendar)?;
                    Ok(self.begin(&key, "Creating", cluster, 201, links))
                }
                ("DELETE", []) => Ok(Response::new(204, Value::Null)),
                _ => Err(wrapped(404, "ResourceNotFound", "The resource was not found.")),
            };
        };
        let pool = below.get(1).and_then(|name| pools(&old).iter().find(|pool| pool["name"] == *name));
        let others = || pools(&old).iter().filter(|other| Some(*other) != pool).cloned();
        let is_stale = !["", old["eTag"].as_str().unwrap()].contains(&request.header("if-match"));
        let powered = |code| {
            let mut cluster = old.clone();
            cluster["properties"]["powerState"]["code"] = json!(code);
            cluster
        };
        match (method, below) {
            ("GET", []) => Ok(Response::new(200, old)),
            ("GET", ["agentpools", _]) if let Some(pool) = pool => {
                Ok(Response::new(200, pool_resource(&old, pool)))
            }
            ("GET", ["upgradeprofiles", "default"]) => {
                Ok(Response::new(200, self.calendar.upgrade_profile(&old)))
            }
            ("GET", _) => Err(flat(404, "NotFound", "There is no such agent pool.")),
            ("POST", ["listclusterusercredential"]) => {
                let value = BASE64_STANDARD.encode(access::kubeconfig(&old));
                Ok(Response::new(200, json!({"kubeconfigs": [{"name": "clusterUser", "value": value}]})))
            }
            _ if is_stale
                || (request.header("if-none-match") == "*" && (below.is_empty() || pool.is_some())) =>
            {
                Err(wrapped(412, "PreconditionFailed", "The resource exists, or has changed."))
            }
            _ if self.operations.iter().any(|it| it.cluster == key && it.status == "InProgress") => {
                Err(flat(
                    409,
                    "OperationNotAllowed",
                    "Operation is not allowed because there's an in progress operation.",
                ))
            }
            ("DELETE", []) => Ok(self.begin(&key, "Deleting", Value::Null, 202, links)),
            ("POST", ["start"]) => {
                let mut started = powered("Running");
                if let Some(pools) = self.parked.remove(&key) {
                    started["properties"]["agentPoolProfiles"] = pools;
                }
                Ok(self.begin(&key, "Starting", started, 202, links))
            }
            _ if old["properties"]["powerState"]["code"] == "Stopped" => {
                Err(flat(400, "OperationNotAllowed", "The cluster is stopped."))
            }
            ("POST", ["stop"]) => {
                let mut stopped = powered("Stopped");
                self.parked.insert(key.clone(), json!(pools(&old)));
                for pool in stopped["properties"]["agentPoolProfiles"].as_array_mut().unwrap() {
                    (pool["count"], pool["powerState"]) = (json!(0), json!({"code": "Stopped"}));
                }
                Ok(self.begin(&key, "Stopping", stopped, 202, links))
            }
            ("PUT", []) => {
                let changed = changed_cluster(&old, body, &self.calendar)?;
                Ok(self.begin(&key, "Upgrading", changed, 200, links))
            }
            ("PATCH", []) => {
                let mut merged = old.clone();
                body["tags"]
                    .as_object()
                    .into_iter()
                    .flatten()
                    .for_each(|(key, value)| merged["tags"][key] = value.clone());
                Ok(self.begin(&key, "Updating", finish(merged, pools(&old).into())?, 200, links))
            }
            ("PUT", ["agentpools", name]) => {
                let mut sent = body["properties"].clone();
                sent["name"] = json!(name);
                let accepted = accept_pool(sent, pool, minor(&old["properties"]["kubernetesVersion"]))?;
                let resource = pool_resource(&old, &accepted);
                let result = finish(old.clone(), others().chain([accepted]).collect())?;
                Ok(Response {
                    body: resource,
                    ..self.begin(&key, "Updating", result, if pool.is_some() { 200 } else { 201 }, links)
                })
            }
            ("DELETE", ["agentpools", _]) => {
                Ok(self.begin(&key, "Updating", finish(old.clone(), others().collect())?, 202, links))
            }
            _ => Err(wrapped(405, "MethodNotAllowed", "Wrong method.")),
        }
    }

    fn in_location(&self, location: &str, below: &[&str]) -> Result<Response, Response> {
        let operation = below.get(1).and_then(|index| self.operations.get(index.parse::<usize>().ok()?));
        match (below, operation.map(|operation| operation.status)) {
            _ if !LOCATIONS.contains(&location) => {
                Err(wrapped(400, "NoRegisteredProviderFound", "No provider was found for that location."))
            }
            (["kubernetesversions"], _) => Ok(Response::new(200, self.calendar.listing())),
            (["operations", _], Some(status)) => {
                let (code, message) = if status == "Failed" {
                    ("QuotaExceeded", "There are no more cores")
                } else {
                    ("NotLatestOperation", "")
                };
                let error = (status != "InProgress").then(|| json!({"code": code, "message": message}));
                Ok(Response::new(200, json!({"status": status, "error": error})))
            }
            (["operationresults", _], Some(status)) => {
                Ok(Response::new(if status == "InProgress" { 202 } else { 204 }, Value::Null))
            }
            _ => Err(wrapped(404, "NotFound", "Not found.")),
        }
    }
}

impl World for Aks {
    fn advance(&mut self) {
        for (index, operation) in self.operations.iter_mut().enumerate() {
            if operation.status != "InProgress" || !self.clockwork.has_finished(operation.begun) {
                continue;
            }
            operation.status =
                if std::mem::take(&mut self.fails_next_operation) { "Failed" } else { "Succeeded" };
            self.clusters.remove(&operation.cluster);
            if !operation.result.is_null() {
                operation.result["eTag"] = json!(format!("after {index}"));
                operation.result["properties"]["provisioningState"] = json!(operation.status);
                self.clusters.insert(operation.cluster.clone(), operation.result.take());
            }
        }
    }

    fn answer(&mut self, request: &Request, own_url: &str) -> Result<Response, Response> {
        if request.path == format!("/{TENANT}/oauth2/v2.0/token") {
            return self.sign_in(request);
        }
        let token = request.header("authorization").strip_prefix("Bearer ").unwrap_or_default();
        if token != CLI_TOKEN && !self.tokens.iter().any(|valid| valid == token) {
            return Err(wrapped(401, "ExpiredAuthenticationToken", "The access token has expired."));
        } else if !request.query.contains_key("api-version") {
            return Err(wrapped(400, "MissingApiVersionParameter", "The api-version is required."));
        }
        self.rights.check(request, token)?;
        let lowered = request.path.to_lowercase();
        let links = self.links_to.clone().unwrap_or(own_url.into());
        let [path, spelled] =
            [&lowered, &request.path].map(|path| path.split('/').skip(1).collect::<Vec<_>>());
        match path.as_slice() {
            ["subscriptions", other, ..] if *other != SUBSCRIPTION => {
                Err(wrapped(404, "SubscriptionNotFound", "No such subscription."))
            }
            [_, _, "resourcegroups", group] => {
                match (request.method.as_str(), self.groups.contains(*group)) {
                    ("GET", false) => {
                        Err(wrapped(404, "ResourceGroupNotFound", "The resource group could not be found."))
                    }
                    _ => {
                        self.groups.insert((*group).into());
                        Ok(Response::new(200, json!({"name": group})))
                    }
                }
            }
            [
                _,
                _,
                "resourcegroups",
                _,
                "providers",
                "microsoft.containerservice",
                "managedclusters",
                _,
                below @ ..,
            ] => self.on_cluster(request, spelled[3], spelled[7], below, &links),
            [_, _, "resourcegroups", group, "providers", "microsoft.containerservice", "managedclusters"] => {
                let held = self.clusters.iter().filter(|(key, _)| key.starts_with(&format!("{group}/")));
                Ok(Response::new(200, json!({"value": held.map(|(_, cluster)| cluster).collect::<Vec<_>>()})))
            }
            [_, _, "providers", "microsoft.containerservice", "locations", location, below @ ..] => {
                self.in_location(location, below)
            }
            [_, _, "providers", "microsoft.containerservice", "managedclusters"] => {
                let page: usize = request.query.get("page").map_or(0, |page| page.parse().unwrap());
                let next = (page + 1 < self.clusters.len())
                    .then(|| format!("{links}{}?api-version=2025-10-01&page={}", request.path, page + 1));
                Ok(Response::new(
                    200,
                    json!({"value": Vec::from_iter(self.clusters.values().nth(page)), "nextLink": next}),
                ))
            }
            _ => Err(wrapped(404, "NotFound", "Not found.")),
        }
    }
}
