//! Sends requests to a hub, each with a time limit, and words their failures.

use std::fmt::Debug;
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::NamespaceResourceScope;
use kube::api::{DeleteParams, ListParams, Patch, PatchParams, PostParams, Preconditions};
use kube::{Api, Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use skerry_cloud::account::{Account, Settings};
use skerry_core::provider::ProviderIdentity;
use skerry_core::text::printable;
use skerry_core::{Code, Error, Problem, Result};
use skerry_kubernetes::apps::AppClient;
use tokio::sync::Mutex;

use crate::account::{self, Context};

/// The role with which the chart lets a user work in a namespace.
pub const USER_ROLE: &str = "skerry-user";
const FIELD_MANAGER: &str = "skerry";
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
/// The user's files are read again after this long, well before a plugin's token runs out.
const SESSION_LIFETIME: Duration = Duration::from_secs(300);

/// One namespace of a hub, as one user sees it.
pub struct Hub {
    /// The name of the connection.
    pub(crate) name: String,
    pub(crate) namespace: String,
    settings: Settings,
    session: Mutex<Option<Arc<Session>>>,
}

pub struct Session {
    pub client: AppClient,
    pub place: ProviderIdentity,
    opened: Instant,
}

/// A kind of object that lives in a namespace.
pub trait Kind:
    Resource<Scope = NamespaceResourceScope, DynamicType = ()>
    + Clone
    + Debug
    + Serialize
    + DeserializeOwned
    + Send
    + Sync
    + 'static
{
}

impl<K> Kind for K where
    K: Resource<Scope = NamespaceResourceScope, DynamicType = ()>
        + Clone
        + Debug
        + Serialize
        + DeserializeOwned
        + Send
        + Sync
        + 'static
{
}

/// Whether a write is stored, or only checked.
#[derive(Clone, Copy, PartialEq)]
pub enum Write {
    Real,
    DryRun,
}

impl Hub {
    /// Stands for the hub of a connection. It reads no file and sends no request yet.
    pub fn new(account: &Account) -> Self {
        Self {
            name: account.connection.clone(),
            namespace: account::namespace(&account.settings).into(),
            settings: account.settings.clone(),
            session: Mutex::default(),
        }
    }

    pub(crate) async fn session(&self) -> Result<Arc<Session>> {
        let mut current = self.session.lock().await;
        if let Some(session) = current.as_ref().filter(|session| session.opened.elapsed() < SESSION_LIFETIME)
        {
            return Ok(session.clone());
        }
        // The problems of a setting are not those of the spec that is being planned.
        let context = Context::load(&self.settings).map_err(|error| Error {
            code: Code::EngineUnavailable,
            problems: Vec::new(),
            ..error
        })?;
        let client = AppClient::connect(&context.kubeconfig).await.map_err(|error| match error.code {
            Code::Denied => error,
            _ => Error::new(
                Code::Denied,
                format!("The context of {} has keys that cannot be used.", self.name),
            )
            .remedy("Check that kubectl works with it."),
        })?;
        let id = format!("the namespace {} at {}", self.namespace, context.server);
        let place = ProviderIdentity { id, endpoint: context.server };
        Ok(current.insert(Arc::new(Session { client, place, opened: Instant::now() })).clone())
    }

    pub(crate) async fn client(&self) -> Result<kube::Client> {
        Ok(self.session().await?.client.client().await)
    }

    pub(crate) async fn api<K: Kind>(&self) -> Result<Api<K>> {
        Ok(Api::namespaced(self.client().await?, &self.namespace))
    }

    /// Awaits one request. `verb` and `resource` are the permission that it needs.
    pub(crate) fn ask<T>(
        &self,
        verb: &str,
        resource: impl Into<String>,
        request: impl Future<Output = kube::Result<T>> + Send,
    ) -> impl Future<Output = Result<T>> + Send {
        let action = format!("{verb} {}", resource.into());
        let request = Box::pin(request);
        async move {
            let failure = match tokio::time::timeout(REQUEST_TIMEOUT, request).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(failure)) => Some(failure),
                Err(_) => None,
            };
            let Some(failure) = failure else {
                return Err(self.outage(&format!("no answer within {} s", REQUEST_TIMEOUT.as_secs())));
            };
            if skerry_kubernetes::has_status(&failure, 401) {
                self.session.lock().await.take();
            }
            Err(self.explain(&action, failure))
        }
    }

    pub(crate) async fn get<K: Kind>(&self, name: &str) -> Result<Option<K>> {
        self.ask("get", K::plural(&()), self.api::<K>().await?.get_opt(name)).await
    }

    pub(crate) async fn list<K: Kind>(&self) -> Result<Vec<K>> {
        let api = self.api::<K>().await?;
        Ok(self.ask("list", K::plural(&()), api.list(&ListParams::default())).await?.items)
    }

    /// Replaces the object if it has been read from the hub, and else creates it. A conflict is [`Code::Busy`].
    pub(crate) async fn put<K: Kind>(&self, object: &K, write: Write) -> Result<K> {
        let api = self.api::<K>().await?;
        let options =
            PostParams { dry_run: write == Write::DryRun, field_manager: Some(FIELD_MANAGER.into()) };
        match object.resource_version() {
            Some(_) => {
                self.ask("update", K::plural(&()), api.replace(&object.name_any(), &options, object)).await
            }
            None => self.ask("create", K::plural(&()), api.create(&options, object)).await,
        }
    }

    pub(crate) async fn patch<K: Kind>(&self, name: &str, patch: Patch<Value>) -> Result<K> {
        let options = PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() };
        self.ask("patch", K::plural(&()), self.api::<K>().await?.patch(name, &options, &patch)).await
    }

    /// Deletes the object, unless it is gone or no longer meets the preconditions.
    pub(crate) async fn remove<K: Kind>(&self, name: &str, preconditions: Preconditions) -> Result<()> {
        let options = DeleteParams::background().preconditions(preconditions);
        match self.ask("delete", K::plural(&()), self.api::<K>().await?.delete(name, &options)).await {
            Err(error) if !matches!(error.code, Code::NotFound | Code::Busy) => Err(error),
            _ => Ok(()),
        }
    }

    /// Returns the error for what the user may not do, such as `create clusters`.
    pub(crate) fn forbidden(&self, actions: &str) -> Error {
        let Self { name, namespace, .. } = self;
        Error::new(Code::Denied, format!("On {name}, you may not {actions} in the namespace {namespace}.")).remedy(
            format!(
                "Ask its administrator for the role {USER_ROLE}: `kubectl create rolebinding NAME -n {namespace} \
                 --clusterrole {USER_ROLE} --user YOU`."
            ),
        )
    }

    /// Returns the error for something that the operator has not taken up.
    pub(crate) fn unanswered(&self, patience: Duration) -> Error {
        let message =
            format!("The operator on {} has not answered within {} s.", self.name, patience.as_secs());
        Error::new(Code::Timeout, message).remedy(
            "Ask the hub's administrator whether it runs: `kubectl get pods -n skerry-system` shows that.",
        )
    }

    fn outage(&self, cause: &str) -> Error {
        Error::new(Code::EngineUnavailable, format!("The hub {} cannot be reached: {cause}.", self.name))
            .remedy("Check your network, and that kubectl works with its context.")
    }

    fn explain(&self, action: &str, failure: kube::Error) -> Error {
        let name = &self.name;
        let status = match failure {
            kube::Error::Api(status) => status,
            kube::Error::SerdeError(_) => {
                return Error::new(Code::EngineUnsupported, format!("The answer of {name} cannot be read."))
                    .remedy("Use the version of Skerry that the hub runs.");
            }
            other => {
                // The outer errors only name the layers of the client.
                let causes =
                    std::iter::successors(Some(&other as &dyn std::error::Error), |error| error.source());
                return self.outage(&causes.last().map(ToString::to_string).unwrap_or_default());
            }
        };
        let cause = printable(status.message.trim_end_matches('.'));
        let refusal = |code| Error::new(code, format!("The hub {name} refuses to {action}: {cause}."));
        match status.code {
            401 => Error::new(Code::Denied, format!("The hub {name} does not accept your credentials."))
                .remedy("Sign in again, so that kubectl works with its context."),
            // A quota and an admission policy answer with 403 too, and only the wording tells them from RBAC.
            403 if cause.contains(" cannot ") && cause.contains(" resource ") => self.forbidden(action),
            403 => refusal(Code::Blocked).remedy("Ask its administrator."),
            404 => refusal(Code::NotFound).remedy("`skerry list` shows what exists."),
            409 => refusal(Code::Busy).remedy("Someone else is changing it. Try again."),
            422 if let Some(details) = status.details.filter(|details| !details.causes.is_empty()) => {
                let problems = details.causes.iter().map(|cause| {
                    let message =
                        format!("The hub refuses this: {}.", printable(cause.message.trim_end_matches('.')));
                    Problem::new(&cause.field, message, "Change it.")
                });
                Error::invalid(problems.collect())
            }
            429 | 502..=504 => self.outage(&cause),
            _ => refusal(Code::Provider).remedy("Try again in a moment."),
        }
    }
}

/// Returns the preconditions that spare a newer object of the same name.
pub fn same_object(object: &impl ResourceExt) -> Preconditions {
    Preconditions { uid: object.uid(), resource_version: None }
}
