//! A team on a hub that has a real API server and a real operator, but a fake runtime.

use skerry_fake_hub::{Hub, Operator};

use super::hub::CHART;
use super::{Home, shell};

pub struct Team {
    /// It is dropped before its hub.
    pub operator: Option<Operator>,
    pub hub: Hub,
}

impl Team {
    pub fn start() -> Self {
        Self::on(Hub::start())
    }

    pub fn on(hub: Hub) -> Self {
        shell(&format!(
            "helm template skerry '{CHART}' -n skerry-system --set 'namespaces={{default}}' -s templates/user-roles.yaml |
               kubectl --kubeconfig '{}' --cache-dir '{}' create -f -",
            hub.kubeconfig().display(),
            hub.folder().join("cache").display(),
        ));
        Self { operator: Some(hub.start_operator()), hub }
    }

    /// Returns a user who has the hub in their kubeconfig, but no role there yet.
    pub fn stranger(&self, name: &str) -> Home {
        let home = Home::new();
        home.write(".kube/config", std::fs::read(self.hub.kubeconfig_for(name)).unwrap());
        home
    }

    /// Gives the user the chart's role, and nothing more.
    pub fn admit(&self, name: &str) {
        self.hub
            .kubectl(&format!("create rolebinding {name} --clusterrole skerry-user --user {name}"))
            .unwrap();
        super::until("the role is in force", || {
            self.hub.kubectl(&format!("auth can-i create clusters.skerry.dev --as {name}")).is_ok()
        });
    }

    /// Returns a user who has the hub as the connection `team`.
    pub fn member(&self, name: &str) -> Home {
        self.admit(name);
        let home = self.stranger(name);
        home.run("connection add team --provider hub context=hub").ok();
        home
    }

    /// Returns the names of the hub's resources of these kinds.
    pub fn names(&self, kinds: &str) -> String {
        self.hub.kubectl(&format!("get {kinds} -o jsonpath={{.items[*].metadata.name}}")).unwrap()
    }
}
