//! The labels, annotations and object names by which the operator, the app and the user's tools meet.

/// The label of everything that belongs to a cluster. Its value is the cluster's name.
pub const CLUSTER_LABEL: &str = "skerry.dev/cluster";
/// The label of a ready pool's members. Its value is the pool's name.
pub const POOL_LABEL: &str = "skerry.dev/ready-pool";
/// The label of a member that has been claimed. Its value is the claim's name.
pub const CLAIM_LABEL: &str = "skerry.dev/claim";

/// The annotation that approves the plan with this id.
pub const APPROVE_ANNOTATION: &str = "skerry.dev/approve";
/// The annotation that replaces the end of a cluster's lifetime: a time in RFC 3339, or [`NEVER`].
pub const EXPIRES_ANNOTATION: &str = "skerry.dev/expires";
/// The value of [`EXPIRES_ANNOTATION`] that keeps a cluster.
pub const NEVER: &str = "never";
/// The annotation whose change has the operator plan an unchanged spec again at once.
pub const RECONCILE_ANNOTATION: &str = "skerry.dev/reconcile";
/// The annotation that says when a member was claimed, in RFC 3339.
pub const CLAIMED_AT_ANNOTATION: &str = "skerry.dev/claimed-at";
/// The annotation with the longest lifetime that a member's pool allowed when it was claimed.
pub const MAX_TTL_ANNOTATION: &str = "skerry.dev/max-ttl";
/// The annotation in which the app notes who made a resource.
pub const CREATED_BY_ANNOTATION: &str = "skerry.dev/created-by";

/// The finalizer that keeps a `Cluster` until its nodes are gone.
pub const FINALIZER: &str = "skerry.dev/cleanup";
/// The name under which the operator writes fields and reports Events.
pub const OPERATOR: &str = "skerry-operator";

/// The key of the kubeconfig in its Secret, as Cluster API and Flux have it.
pub const KUBECONFIG_KEY: &str = "value";
/// The port of a cluster's [`api_service`].
pub const API_PORT: u16 = 6443;

/// Returns the name of the Secret with the kubeconfig of a cluster or a claim.
pub fn kubeconfig_secret(name: &str) -> String {
    format!("{name}-kubeconfig")
}

/// Returns the name of the Secret with a cluster's keys, generated values and add-on inventory.
pub fn state_secret(cluster: &str) -> String {
    format!("{cluster}-state")
}

/// Returns the name of the Service that leads to the API server of a cluster or a claim.
pub fn api_service(name: &str) -> String {
    format!("{name}-api")
}
