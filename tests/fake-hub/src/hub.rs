//! A control plane with Skerry's CRDs, and the ways into it.

use std::path::{Path, PathBuf};
use std::process::Command;

use k8s_openapi::api::core::v1::{ConfigMap, Namespace};
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::api::PostParams;
use kube::config::Kubeconfig;
use kube::core::Request as HttpRequest;
use kube::{Api, Client, Config};
use skerry_crds::settings::{self, HubSettings};
use tokio::runtime::{Builder, Runtime};

use crate::audit::{self, OPERATOR_USER, Request};
use crate::control_plane::ControlPlane;
use crate::runtime::FakeRuntime;
use crate::wait::until;

/// The one namespace that the operator serves.
pub const NAMESPACE: &str = "default";
const OPERATOR_NAMESPACE: &str = "skerry-system";
const ADMINISTRATORS: Option<&str> = Some("system:masters");

/// A real API server with RBAC and Skerry's CRDs, and no node. It ends when it is dropped.
pub struct Hub {
    /// An administrator's client, whose futures need [`Self::block_on`].
    pub client: Client,
    /// What stands in for the node pods.
    pub runtime: FakeRuntime,
    executor: Runtime,
    control_plane: ControlPlane,
}

impl Hub {
    /// Starts a hub on which no operator runs yet, and nothing collects garbage.
    pub fn start() -> Self {
        let hub = Self::without_crds();
        let api = Api::<CustomResourceDefinition>::all(hub.client.clone());
        let definitions = skerry_crds::definitions::all();
        for definition in &definitions {
            hub.block_on(api.create(&PostParams::default(), definition)).unwrap();
        }
        for definition in &definitions {
            let path = format!("/apis/skerry.dev/v1/{}", definition.spec.names.plural);
            until("the CRDs to be served", || hub.answers(&path));
        }
        // The app looks for this, which the chart would install.
        let mut map = ConfigMap::default();
        map.metadata.name = Some(settings::CONFIG_MAP.into());
        map.data = Some([(settings::KEY.into(), serde_json::to_string(&hub_settings()).unwrap())].into());
        let maps = Api::namespaced(hub.client.clone(), NAMESPACE);
        hub.block_on(maps.create(&PostParams::default(), &map)).unwrap();
        hub.grant_operators_rights();
        hub
    }

    /// Applies the chart's roles, so that every test shows that they are enough.
    fn grant_operators_rights(&self) {
        let chart = concat!(env!("CARGO_MANIFEST_DIR"), "/../../charts/skerry-operator");
        let options = format!(
            "--namespace {OPERATOR_NAMESPACE} --set namespaces={{{NAMESPACE}}} --set nodeImages={{node:v1.34.0}}
            --show-only templates/operator-roles.yaml"
        );
        let mut helm = Command::new("helm");
        let output =
            helm.args(["template", "skerry", chart]).args(options.split_whitespace()).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        let roles = self.folder().join("roles.yaml");
        // The Lease is in the served namespace here, where a test finds it beside all else.
        let lease = format!(
            "
{{apiVersion: v1, kind: Namespace, metadata: {{name: {OPERATOR_NAMESPACE}}}}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: lease}},
  rules: [{{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}}]}}
---
{{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {{name: lease}},
  roleRef: {{kind: Role, name: lease}}, subjects: [{{kind: User, name: '{OPERATOR_USER}'}}]}}
"
        );
        std::fs::write(&roles, [b"---", lease.as_bytes(), &output.stdout].concat()).unwrap();
        self.kubectl(&format!("apply --server-side --validate=false --filename {}", roles.display()))
            .unwrap();
    }

    /// Starts an API server that knows nothing of Skerry.
    pub fn without_crds() -> Self {
        let control_plane = ControlPlane::start();
        let kubeconfig = control_plane.write_kubeconfig("admin", ADMINISTRATORS);
        control_plane.write_kubeconfig(OPERATOR_USER, Some("system:serviceaccounts"));
        let executor = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let client = executor.block_on(async { connect(&kubeconfig) });
        let runtime = FakeRuntime::in_folder(control_plane.folder());
        let mut hub = Self { client, runtime, executor, control_plane };
        let namespaces = Api::<Namespace>::all(hub.client.clone());
        until("the API server", || {
            hub.control_plane.assert_running();
            hub.answers("/readyz") && hub.block_on(namespaces.get(NAMESPACE)).is_ok()
        });
        hub
    }

    /// Adds Kubernetes' garbage collector, which deletes the objects whose owner has gone.
    pub fn with_garbage_collector(mut self) -> Self {
        self.control_plane.start_garbage_collector(&self.kubeconfig());
        self
    }

    /// Runs a future of [`Self::client`].
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> T {
        self.executor.block_on(future)
    }

    /// Returns a folder that goes with the hub.
    pub fn folder(&self) -> &Path {
        self.control_plane.folder()
    }

    /// Returns the path of an administrator's kubeconfig, whose context is `hub`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join("admin.kubeconfig")
    }

    /// Returns the path of a kubeconfig for a user who has no right until a binding gives one. Its context is `hub`.
    pub fn kubeconfig_for(&self, user: &str) -> PathBuf {
        self.control_plane.write_kubeconfig(user, None)
    }

    /// Runs kubectl as an administrator, with arguments that spaces divide. Returns its output or its error.
    pub fn kubectl(&self, arguments: &str) -> Result<String, String> {
        let mut command = Command::new("kubectl");
        command.env("KUBECONFIG", self.kubeconfig()).env("KUBECACHEDIR", self.folder().join("cache"));
        let output = command.args(arguments.split_whitespace()).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
    }

    /// Returns all requests that the operator has made, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        audit::read(&self.folder().join("audit.log"))
    }

    /// Returns those of [`Self::requests`] that would change anything but the Lease.
    pub fn writes(&self) -> Vec<Request> {
        self.requests().into_iter().filter(Request::is_write).collect()
    }

    fn answers(&self, path: &str) -> bool {
        let request = HttpRequest::new(path).list(&Default::default()).unwrap();
        self.block_on(self.client.request_text(request)).is_ok()
    }
}

/// Makes a client. It has to be called in the runtime that will drive it.
pub fn connect(kubeconfig: &Path) -> Client {
    let mut config = Config::try_from(Kubeconfig::read_from(kubeconfig).unwrap()).unwrap();
    config.proxy_url = None;
    Client::try_from(config).unwrap()
}

/// Returns what the chart would have set.
pub fn hub_settings() -> HubSettings {
    HubSettings {
        version: env!("CARGO_PKG_VERSION").into(),
        protocol: settings::PROTOCOL,
        operator_namespace: NAMESPACE.into(),
        namespaces: vec![NAMESPACE.into()],
        node_images: ["v1.34.0", "v1.35.0", "v1.33.0"].map(|tag| format!("skerry.local/node:{tag}")).into(),
        ..HubSettings::default()
    }
}
