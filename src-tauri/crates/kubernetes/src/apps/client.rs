//! The client, and the requests that change something.

use std::time::Duration;

use futures::FutureExt;
use k8s_openapi::api::apps::v1::{DaemonSet, Deployment, StatefulSet};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{ApiResource, DeleteParams, DynamicObject, Patch, PatchParams};
use kube::{Api, Client};
use serde_json::json;
use skerry_core::workloads::ObjectRef;
use skerry_core::{Code, Error, Result};

use crate::connect::session::Session;
use crate::error::ApiError;

/// Somebody is waiting for each of these requests.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

/// A signed-in client for the pods, workloads and Services of one cluster.
pub struct AppClient {
    session: Session,
}

impl AppClient {
    /// Signs in with the text of a kubeconfig, which runs its credential plugin if it has one.
    pub async fn connect(kubeconfig: &str) -> Result<Self> {
        Ok(Self { session: Box::pin(Session::open(kubeconfig)).await? })
    }

    /// Returns whether signing in with the kubeconfig runs a program, which may ask the user to log in.
    pub fn runs_plugin(kubeconfig: &str) -> bool {
        let users = kube::config::Kubeconfig::from_yaml(kubeconfig).map(|file| file.auth_infos);
        users.into_iter().flatten().any(|user| user.auth_info.is_some_and(|user| user.exec.is_some()))
    }

    /// Replaces the workload's pods one by one, as `kubectl rollout restart` does.
    pub async fn restart(&self, workload: &ObjectRef) -> Result<()> {
        workload.check()?;
        let resource = match workload.kind.as_str() {
            "Deployment" => ApiResource::erase::<Deployment>(&()),
            "StatefulSet" => ApiResource::erase::<StatefulSet>(&()),
            "DaemonSet" => ApiResource::erase::<DaemonSet>(&()),
            _ => {
                return Err(Error::new(Code::Invalid, format!("The {workload} has no rolling restart."))
                    .remedy("Delete its pods, or apply it again."));
            }
        };
        // kube's own `restart` has another annotation, which tools that compare manifests do not know to ignore.
        let annotations = json!({"kubectl.kubernetes.io/restartedAt": jiff::Timestamp::now().to_string()});
        let patch = Patch::Merge(json!({"spec": {"template": {"metadata": {"annotations": annotations}}}}));
        let options = PatchParams { field_manager: Some("kubectl-rollout".into()), ..PatchParams::default() };
        let api = Api::<DynamicObject>::namespaced_with(self.client().await, &workload.namespace, &resource);
        self.request(&format!("restart the {workload}"), api.patch(&workload.name, &options, &patch)).await?;
        Ok(())
    }

    /// Deletes a pod, with its usual grace period.
    pub async fn delete_pod(&self, pod: &ObjectRef) -> Result<()> {
        let api = self.pods_beside(pod).await?;
        self.request(&format!("delete the {pod}"), api.delete(&pod.name, &DeleteParams::default())).await?;
        Ok(())
    }

    /// Returns the plain client, for requests that this one does not have.
    pub async fn client(&self) -> Client {
        self.session.current().await.client
    }

    pub(super) async fn pods_beside(&self, object: &ObjectRef) -> Result<Api<Pod>> {
        object.check()?;
        Ok(Api::namespaced(self.client().await, &object.namespace))
    }

    /// Gives a request its time limit. `job` completes the sentence "Skerry could not …".
    pub(super) async fn request<T>(
        &self,
        job: &str,
        request: impl Future<Output = kube::Result<T>> + Send,
    ) -> Result<T> {
        let error = match tokio::time::timeout(REQUEST_TIMEOUT, request.boxed()).await {
            Ok(Ok(answer)) => return Ok(answer),
            Ok(Err(error)) => error.into(),
            Err(_) => ApiError::timed_out(REQUEST_TIMEOUT),
        };
        Err(error.while_trying_to(job))
    }
}
