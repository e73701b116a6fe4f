//! Classifies Azure's failures. Nothing else looks at its error codes or messages.

use serde_json::Value;
use skerry_cloud::Response;
use skerry_core::{Code, Error};

/// The kinds of failure that Skerry treats in a way of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The credentials are not accepted, or are not for this subscription.
    BadCredentials,
    /// The account lacks a role on a resource group.
    NoRoleOnGroup,
    /// The account lacks a role on the subscription.
    NoRoleOnSubscription,
    /// The subscription has not been set up for AKS.
    ProviderNotRegistered,
    QuotaExceeded,
    Other,
}

impl Failure {
    /// Classifies a response whose status is a failure.
    pub fn of(response: &Response) -> Self {
        match (response.status, code(response)) {
            (401, _) | (_, "SubscriptionNotFound") => Self::BadCredentials,
            (403, _) if reason(&response.body).to_lowercase().contains("/resourcegroups/") => {
                Self::NoRoleOnGroup
            }
            (403, _) => Self::NoRoleOnSubscription,
            (_, "MissingSubscriptionRegistration") => Self::ProviderNotRegistered,
            (_, code) if code.contains("Quota") => Self::QuotaExceeded,
            _ => Self::Other,
        }
    }
}

/// Returns whether a 404 is about the resource itself. A subscription that is not found may be another tenant's, with
/// the cluster running in it.
pub fn is_resource_missing(response: &Response) -> bool {
    ["ResourceNotFound", "ResourceGroupNotFound", "NotFound"].contains(&code(response))
}

/// Returns whether other work has to end first. It goes by the message, since the same code also stands for what will
/// never be allowed.
pub fn is_operation_in_progress(response: &Response) -> bool {
    let message = reason(&response.body).to_lowercase().replace([' ', '-'], "");
    response.status == 409 && ["inprogress", "anotheroperation"].iter().any(|words| message.contains(words))
}

/// Returns whether Azure, whose code the error quotes, refused for lack of a role.
pub fn is_missing_role(error: &Error) -> bool {
    error.code == Code::Denied && error.message.contains("AuthorizationFailed")
}

/// Returns whether Azure, whose message the error quotes, refused a location.
pub fn is_about_location(error: &Error) -> bool {
    error.code == Code::Provider && error.message.to_lowercase().contains("location")
}

/// Returns the messages of an error and of its details, followed by its code. It is empty if the body has none.
pub fn reason(body: &Value) -> String {
    let error = error_object(body);
    let details = error["details"].as_array().into_iter().flatten();
    let messages = std::iter::once(error).chain(details).filter_map(|part| part["message"].as_str());
    let code = error["code"].as_str().map(|code| format!("({code})"));
    messages.chain(code.as_deref()).collect::<Vec<_>>().join(" ")
}

fn code(response: &Response) -> &str {
    error_object(&response.body)["code"].as_str().unwrap_or_default()
}

/// Returns the error in a body. Azure wraps its errors, and AKS itself does not.
fn error_object(body: &Value) -> &Value {
    if body["error"].is_object() { &body["error"] } else { body }
}
