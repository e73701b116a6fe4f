//! gridscale's PaaS API, taking the strictest reading wherever its documentation is silent.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Clockwork, Request, Response, Simulator, World, list, made_up_kubeconfig, uuid};
use crate::support::Home;

pub const USER: &str = "5f0c2a1e-0000-4000-8000-00000000beef";
pub const TOKEN: &str = "gridscale-t0ken-of-the-test";
/// It is valid, and sees nothing.
pub const OTHER_PROJECTS_TOKEN: &str = "t0ken-of-another-project";
const STORAGE_TYPES: [&str; 3] = ["storage", "storage_high", "storage_insane"];

struct Build {
    version: &'static str,
    is_active: bool,
    most_cores: u64,
    patches: &'static [usize],
    upgrades: &'static [usize],
}

/// A template's UUID holds its index here. The one after them is a database's.
const BUILDS: [Build; 6] = [
    Build { version: "1.29.8-gs1", is_active: true, most_cores: 32, patches: &[], upgrades: &[] },
    Build { version: "1.30.6-gs0", is_active: false, most_cores: 32, patches: &[2, 3], upgrades: &[] },
    Build { version: "1.30.9-gs0", is_active: true, most_cores: 32, patches: &[3], upgrades: &[] },
    Build { version: "1.30.10-gs0", is_active: true, most_cores: 32, patches: &[], upgrades: &[4] },
    Build { version: "1.31.4-gs0", is_active: true, most_cores: 16, patches: &[], upgrades: &[5] },
    Build { version: "1.32.1-gs0", is_active: true, most_cores: 24, patches: &[], upgrades: &[] },
];
const FIRST_WITH_LABELS: usize = 5;
const MOST_POOLS: usize = 4;

pub fn template(version: &str) -> String {
    uuid(BUILDS.iter().position(|build| build.version.starts_with(version)).unwrap_or(BUILDS.len()))
}

struct Job {
    service: String,
    begun: Instant,
    status: &'static str,
    /// What the service becomes, with null for deleted.
    result: Value,
}

pub struct Gridscale {
    pub services: BTreeMap<String, Value>,
    deleted: BTreeMap<String, Value>,
    jobs: BTreeMap<String, Job>,
    pub clockwork: Clockwork,
    pub fails_next_job: bool,
    /// Handed out instead of a made-up one.
    pub kubeconfig: Option<String>,
    pub lifetime: SignedDuration,
    pub issued: usize,
    /// So many requests in so many milliseconds.
    pub quota: (u32, i64),
    window: (u32, i64),
    serial: usize,
}

impl Default for Gridscale {
    fn default() -> Self {
        Self {
            services: BTreeMap::new(),
            deleted: BTreeMap::new(),
            jobs: BTreeMap::new(),
            clockwork: Clockwork::default(),
            fails_next_job: false,
            kubeconfig: None,
            lifetime: SignedDuration::from_hours(72),
            issued: 0,
            quota: (210, 1000),
            window: (0, 0),
            serial: 100,
        }
    }
}

impl Simulator<Gridscale> {
    /// A user who has the account in their environment.
    pub fn user(&self) -> Home {
        Home::new()
            .with("GRIDSCALE_UUID", USER)
            .with("GRIDSCALE_TOKEN", TOKEN)
            .with("GRIDSCALE_URL", &self.url)
    }

    /// A user who has saved it, so that the keeper can use it too.
    pub fn regular(&self) -> Home {
        let home = Home::new();
        home.script(&format!(
            "echo {TOKEN} | skerry connection add gridscale userId={USER} url={}",
            self.url
        ));
        home
    }

    pub fn names(&self) -> Vec<String> {
        self.state().world.services.values().map(|service| service["name"].as_str().unwrap().into()).collect()
    }

    pub fn service(&self, name: &str) -> Value {
        self.state()
            .world
            .services
            .values()
            .find(|service| service["name"] == name)
            .cloned()
            .unwrap_or_default()
    }

    /// Does what someone might in gridscale's panel.
    pub fn edit(&self, name: &str, edit: impl FnOnce(&mut Value)) {
        edit(self.state().world.services.values_mut().find(|service| service["name"] == name).unwrap());
    }

    /// Adds a service that someone else made.
    pub fn seed(&self, name: &str, version: &str, parameters: Value) {
        let world = &mut self.state().world;
        let body = json!({"name": name, "paas_service_template_uuid": template(version), "labels": ["prod", "team=ops"], "parameters": parameters});
        let service = world.new_service(&body);
        world.services.insert(service["object_uuid"].as_str().unwrap().into(), service);
    }
}

pub fn pool(name: &str, count: u32) -> Value {
    json!({"name": name, "count": count, "cores": 2, "ram": 4, "storage": 30, "storage_type": "storage"})
}

fn refusal(status: u16, description: &str) -> Response {
    Response::new(status, json!({"title": "Request failed", "description": description}))
}

pub fn invalid(reason: &str) -> Response {
    refusal(400, &format!("{{'type': 'HTTPError', 'status_code': 400, 'message': \"(400, '{reason}')\"}}"))
}

fn require(holds: bool, reason: &str) -> Result<(), Response> {
    if holds { Ok(()) } else { Err(invalid(reason)) }
}

fn describe_template(index: usize) -> Value {
    let Some(build) = BUILDS.get(index) else {
        return json!({"object_uuid": uuid(index), "name": "PostgreSQL", "flavour": "postgres", "release": "16", "active": true});
    };
    let number =
        |least: u64, most: u64| json!({"type": "integer", "required": true, "min": least, "max": most});
    let mut pool = json!({
        "name": {"type": "string", "required": true, "regex": "[a-z][a-z0-9-]{0,14}"},
        "count": number(1, 30), "cores": number(1, build.most_cores), "ram": number(2, 192), "storage": number(30, 1024),
        "storage_type": {"type": "string", "required": true, "immutable": true, "allowed": STORAGE_TYPES},
        "rocket_storage": {"type": "integer", "min": 0, "max": 6000},
    });
    if index >= FIRST_WITH_LABELS {
        (pool["labels"], pool["taints"]) = (json!({"type": "list"}), json!({"type": "list"}));
    }
    let mut schema = json!({
        "k8s_cluster_cidr": {"type": "string", "immutable": true, "default": "10.244.0.0/16"},
        "k8s_surge_node_count": {"type": "integer", "min": 0, "max": 1},
        "k8s_audit_log_level": {"type": "string", "allowed": ["Metadata", "RequestALLResponseCRUD"]},
        "k8s_hubble": {"type": "boolean"},
        "k8s_log_delivery_secret_key": {"type": "string"},
    });
    if index > 0 {
        schema["pools"] = json!({"type": "list", "required": true, "maxlength": MOST_POOLS, "schema": {"type": "dict", "schema": pool}});
    }
    let ids = |indexes: &[usize]| indexes.iter().map(|index| uuid(*index)).collect::<Vec<_>>();
    json!({
        "object_uuid": uuid(index), "name": "Kubernetes", "flavour": "kubernetes", "category": "kubernetes", "status": "active",
        "release": &build.version[..4], "version": build.version, "active": build.is_active, "parameters_schema": schema,
        "patch_updates": ids(build.patches), "version_upgrades": ids(build.upgrades),
    })
}

fn build_of(id: &Value) -> Result<usize, Response> {
    (0..BUILDS.len()).find(|index| *id == uuid(*index)).ok_or_else(|| invalid("Unknown template"))
}

/// A value that the service holds already, in `old`, is not checked again.
fn check_parameters(parameters: &Value, old: &Value, build: usize) -> Result<(), Response> {
    let known = describe_template(build)["parameters_schema"].take();
    let has_only = |map: &Value, rules: &Value| {
        map.as_object().is_some_and(|map| map.keys().all(|key| rules.get(key).is_some()))
    };
    require(has_only(parameters, &known), "Unknown parameter")?;
    let pools = list(&parameters["pools"]);
    require((1..=MOST_POOLS).contains(&pools.len()), "Parameter pools is required")?;
    let names: BTreeSet<_> = pools.iter().filter_map(|pool| pool["name"].as_str()).collect();
    let before = |name: &Value| list(&old["pools"]).iter().find(|pool| pool["name"] == *name);
    let is_name = |name: &&str| {
        let is_plain = name.starts_with(|c: char| c.is_ascii_lowercase()) && !name.contains('_');
        (name.len() <= 15 && is_plain) || before(&json!(name)).is_some()
    };
    require(names.len() == pools.len() && names.iter().all(is_name), "Parameter name is invalid")?;
    for pool in pools {
        require(has_only(pool, &known["pools"]["schema"]["schema"]), "Unknown pool parameter")?;
        for (key, least, most) in
            [("count", 1, 30), ("cores", 1, BUILDS[build].most_cores), ("ram", 2, 192), ("storage", 30, 1024)]
        {
            require(
                pool[key].as_u64().is_some_and(|it| (least..=most).contains(&it))
                    || (key != "cores" && before(&pool["name"]).is_some_and(|old| old[key] == pool[key])),
                &format!("Parameter {key} is out of range"),
            )?;
        }
        require(
            STORAGE_TYPES.iter().any(|it| pool["storage_type"] == *it),
            "Parameter storage_type is not allowed",
        )?;
    }
    let surge_nodes = &parameters["k8s_surge_node_count"];
    require(
        surge_nodes.is_null() || *surge_nodes == 0 || *surge_nodes == 1,
        "Parameter k8s_surge_node_count is out of range",
    )?;
    let cidr = parameters["k8s_cluster_cidr"].as_str().unwrap_or(".0.0/16");
    require(cidr.ends_with(".0.0/16"), "Parameter k8s_cluster_cidr must be a /16")
}

fn check_change(old: &Value, new: &Value) -> Result<(), Response> {
    require(old["k8s_cluster_cidr"] == new["k8s_cluster_cidr"], "Parameter k8s_cluster_cidr is immutable")?;
    for after in list(&new["pools"]) {
        let Some(before) = list(&old["pools"]).iter().find(|pool| pool["name"] == after["name"]) else {
            continue;
        };
        let differs = |key: &&str| before[key] != after[key];
        require(!differs(&"storage_type"), "Parameter storage_type is immutable")?;
        require(after["storage"].as_u64() >= before["storage"].as_u64(), "Storage cannot shrink")?;
        require(
            !(differs(&"count") && ["cores", "ram", "storage"].iter().any(differs)),
            "Scale in/out and up/down cannot be combined",
        )?;
    }
    Ok(())
}

impl Gridscale {
    fn next_id(&mut self) -> String {
        self.serial += 1;
        uuid(self.serial)
    }

    fn credentials(&mut self) -> Value {
        self.issued += 1;
        let kubeconfig = self.kubeconfig.clone().unwrap_or_else(|| made_up_kubeconfig(self.issued));
        json!([{"type": "kubeconfig", "kubeconfig": kubeconfig, "expiration_time": format!("{:.0}", Timestamp::now() + self.lifetime)}])
    }

    fn new_service(&mut self, body: &Value) -> Value {
        json!({
            "object_uuid": self.next_id(), "name": body["name"], "status": "active", "labels": list(&body["labels"]),
            "service_template_uuid": body["paas_service_template_uuid"], "parameters": body["parameters"],
            "credentials": self.credentials(), "create_time": "2025-03-01T10:00:00Z", "usage_in_minutes": 0,
        })
    }

    fn begin(&mut self, service: &str, status: u16, result: Value) -> Response {
        let id = self.next_id();
        self.services.get_mut(service).unwrap()["status"] = json!("in-provisioning");
        self.jobs.insert(
            id.clone(),
            Job { service: service.into(), begun: Instant::now(), status: "pending", result },
        );
        Response::new(status, Value::Null).with("X-Request-Id", id)
    }

    fn create(&mut self, body: &Value) -> Result<Response, Response> {
        require(
            body["name"].as_str().is_some_and(|name| (1..=64).contains(&name.len())),
            "Parameter name is required",
        )?;
        require(body.get("paas_security_zone_uuid").is_none(), "Security zones are retired")?;
        let build = build_of(&body["paas_service_template_uuid"])?;
        require(BUILDS[build].is_active, "The template is not active")?;
        check_parameters(&body["parameters"], &Value::Null, build)?;
        let mut service = self.new_service(body);
        service["parameters"]
            .as_object_mut()
            .unwrap()
            .entry("k8s_cluster_cidr")
            .or_insert(json!("10.244.0.0/16"));
        let id = service["object_uuid"].as_str().unwrap().to_owned();
        let result = service.clone();
        service["credentials"] = json!([]);
        self.services.insert(id.clone(), service);
        let accepted = self.begin(&id, 202, result);
        let body = json!({"request_uuid": accepted.headers[0].1, "object_uuid": id, "paas_service_uuid": id, "credentials": []});
        Ok(Response { body, ..accepted })
    }

    fn update(&mut self, id: &str, body: &Value) -> Result<Response, Response> {
        let old = &self.services[id];
        let mut new = self.services[id].clone();
        for (key, value) in body.as_object().ok_or_else(|| invalid("The body must be an object"))? {
            require(
                ["name", "labels", "parameters", "service_template_uuid"].contains(&key.as_str()),
                "Unknown field",
            )?;
            new[key] = value.clone();
        }
        let from = build_of(&old["service_template_uuid"])?;
        let to = build_of(&new["service_template_uuid"])?;
        let is_offered =
            BUILDS[to].is_active && [BUILDS[from].patches, BUILDS[from].upgrades].concat().contains(&to);
        require(from == to || is_offered, "That template is no update of this one")?;
        check_parameters(&new["parameters"], &old["parameters"], to)?;
        check_change(&old["parameters"], &new["parameters"])?;
        Ok(self.begin(id, 202, new))
    }

    fn route(&mut self, request: &Request) -> Result<Response, Response> {
        let token = request.header("x-auth-token");
        let path = request.path.split('/').skip(1).collect::<Vec<_>>();
        if request.header("x-auth-userid") != USER || ![TOKEN, OTHER_PROJECTS_TOKEN].contains(&token) {
            return Err(refusal(401, &format!("The token {token} is not valid")));
        }
        if request.method.starts_with('P') && !request.header("content-type").starts_with("application/json")
        {
            return Err(refusal(415, "Send JSON"));
        }
        let visible = |all: &BTreeMap<String, Value>| if token == TOKEN { json!(all) } else { json!({}) };
        let ok = |body| Ok(Response::new(200, body));
        match (request.method.as_str(), path.as_slice()) {
            ("GET", ["objects", "paas", "service_templates"]) => ok(
                json!({"paas_service_templates": (0..=BUILDS.len()).map(|it| (uuid(it), describe_template(it))).collect::<Value>()}),
            ),
            ("GET", ["objects", "paas", "services"]) => ok(json!({"paas_services": visible(&self.services)})),
            ("GET", ["objects", "deleted", "paas_services"]) => {
                ok(json!({"deleted_paas_services": visible(&self.deleted)}))
            }
            ("GET", ["requests", id]) if let Some(job) = self.jobs.get(*id) => {
                let message = if job.status == "failed" { "Failure" } else { "" };
                ok(
                    json!({*id: {"status": job.status, "message": message, "create_time": "2025-03-01T10:00:00Z"}}),
                )
            }
            ("POST", ["objects", "paas", "services"]) => self.create(&request.body),
            (method, ["objects", "paas", "services", id, below @ ..])
                if token == TOKEN && self.services.contains_key(*id) =>
            {
                match (method, below) {
                    ("GET", []) => ok(json!({"paas_service": self.services[*id]})),
                    _ if self.services[*id]["status"] != "active" => {
                        Err(refusal(424, "The object is in the wrong status"))
                    }
                    ("PATCH", []) => self.update(id, &request.body),
                    ("PATCH", ["renew_credentials"]) if request.body.is_object() => {
                        let mut renewed = self.services[*id].clone();
                        renewed["credentials"] = self.credentials();
                        Ok(self.begin(id, 202, renewed))
                    }
                    ("DELETE", []) => Ok(self.begin(id, 204, Value::Null)),
                    _ => Err(refusal(405, "Wrong method")),
                }
            }
            _ => Err(refusal(404, "Not found")),
        }
    }
}

impl World for Gridscale {
    fn advance(&mut self) {
        for job in self
            .jobs
            .values_mut()
            .filter(|job| job.status == "pending" && self.clockwork.has_finished(job.begun))
        {
            let Some(mut service) = self.services.remove(&job.service) else { continue };
            job.status = if std::mem::take(&mut self.fails_next_job) { "failed" } else { "done" };
            service["status"] = json!("active");
            match (job.status, job.result.take()) {
                ("failed", _) => self.services.insert(job.service.clone(), service),
                (_, Value::Null) => self.deleted.insert(job.service.clone(), service),
                (_, result) => self.services.insert(job.service.clone(), result),
            };
        }
    }

    fn answer(&mut self, request: &Request, _: &str) -> Result<Response, Response> {
        let now = Timestamp::now().as_millisecond();
        self.window =
            if now >= self.window.1 { (1, now + self.quota.1) } else { (self.window.0 + 1, self.window.1) };
        let response = if self.window.0 > self.quota.0 {
            Response::new(429, json!({"id": "too_many_requests", "message": "Slow down"}))
        } else {
            self.route(request).unwrap_or_else(|refusal| refusal)
        };
        Ok(response
            .with("RateLimit-Limit", self.quota.0)
            .with("RateLimit-Remaining", self.quota.0.saturating_sub(self.window.0))
            .with("RateLimit-Reset", self.window.1))
    }
}
