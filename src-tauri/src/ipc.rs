//! Passes the page's calls on to the API.

use serde_json::Value;
use skerry_api::Api;
use tauri::Manager;
use tauri::ipc::{Invoke, InvokeBody, InvokeError, InvokeResponseBody};

/// Answers one call, off the window's thread. It always returns true, which tells Tauri that the call is
/// handled, since the API refuses unknown commands itself.
pub fn handle(invoke: Invoke) -> bool {
    let api = invoke.message.webview_ref().state::<Api>().inner().clone();
    let command = invoke.message.command().to_owned();
    let arguments = match invoke.message.payload() {
        InvokeBody::Json(arguments) => arguments.clone(),
        InvokeBody::Raw(_) => Value::Null,
    };
    invoke.resolver.respond_async_serialized(async move {
        api.call(&command, arguments).await.map(InvokeResponseBody::Json).map_err(InvokeError::from)
    });
    true
}
