//! Runs a command for a tab, and replies with its outcome and with what it asks of that tab.

use axum::body::Body;
use axum::extract::{Path, Query, State};
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use futures::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};
use skerry_api::Api;
use skerry_core::error::LogError;
use skerry_core::{Error, Result};
use tokio::io::AsyncWriteExt;

use crate::downloads::Downloads;
use crate::refusal::Refusal;
use crate::tab::{MAX_UPLOAD_BYTES, Tab, TemporaryFile};

/// This is well above the largest spec, so that the engine gets to say what is wrong with one that is too large.
const MAX_CALL_BYTES: usize = 8 << 20;

#[derive(Clone)]
struct Calls {
    api: Api,
    downloads: Downloads,
}

pub(crate) fn routes(api: Api, downloads: Downloads) -> Router {
    Router::new()
        .route("/api/call/{command}", post(call))
        .route("/api/upload/{command}", post(upload))
        .with_state(Calls { api, downloads })
}

#[derive(Deserialize)]
struct CallQuery {
    /// What the user has typed into the command's file dialog.
    path: Option<String>,
}

/// Runs a command whose arguments are the body.
async fn call(
    State(calls): State<Calls>,
    Path(command): Path<String>,
    Query(query): Query<CallQuery>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    if declared_length(&headers).is_some_and(|length| length > MAX_CALL_BYTES as u64) {
        return Err(Refusal::CallTooLarge);
    }
    let body = axum::body::to_bytes(body, MAX_CALL_BYTES).await.map_err(|_| Refusal::CallTooLarge)?;
    let arguments = serde_json::from_slice(&body).map_err(|_| Refusal::Malformed)?;
    Ok(run(calls, command, arguments, Tab::typing(query.path)).await)
}

#[derive(Deserialize)]
struct UploadQuery {
    /// The file's name.
    name: String,
    /// The command's arguments, as JSON.
    arguments: String,
}

/// Runs a command whose file dialog is answered with the body.
async fn upload(
    State(calls): State<Calls>,
    Path(command): Path<String>,
    Query(query): Query<UploadQuery>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    // A body ends at its declared length, so that is all there is to check.
    if declared_length(&headers).ok_or(Refusal::Malformed)? > MAX_UPLOAD_BYTES {
        return Err(Refusal::UploadTooLarge);
    }
    let arguments = serde_json::from_str(&query.arguments).map_err(|_| Refusal::Malformed)?;
    Ok(match receive(&query.name, body).await {
        Ok(file) => run(calls, command, arguments, Tab::uploading(file)).await,
        Err(error) => Json(json!({"error": error})).into_response(),
    })
}

fn declared_length(headers: &HeaderMap) -> Option<u64> {
    headers.get(CONTENT_LENGTH)?.to_str().ok()?.parse().ok()
}

async fn receive(name: &str, body: Body) -> Result<TemporaryFile> {
    let upload = TemporaryFile::named(name)?;
    let write = async {
        let mut file = tokio::fs::File::create_new(upload.path()).await?;
        let mut chunks = body.into_data_stream();
        while let Some(chunk) = chunks.next().await {
            file.write_all(&chunk.map_err(std::io::Error::other)?).await?;
        }
        file.flush().await
    };
    write.await.map_err(|error| Error::file("store the upload as", &upload.path(), error))?;
    Ok(upload)
}

/// Runs the command as a task of its own, so that a tab which closes never drops it half-way.
async fn run(Calls { api, downloads }: Calls, command: String, arguments: Value, tab: Tab) -> Response {
    let running = tokio::spawn(async move {
        let (mut tab, outcome) = tab.run(api.call(&command, arguments)).await;
        let reply = match reply(&mut tab, outcome, &downloads).await {
            Ok(reply) => reply,
            Err(error) => tab.without_temporary_folders(json!({"error": error}).to_string()),
        };
        if let Some(upload) = tab.into_upload() {
            // An operation that the command has started, or an import, may still have to read the file.
            tokio::spawn(async move {
                api.done_with(&upload.path()).await;
                drop(upload);
            });
        }
        reply
    });
    match running.await.or_log("running a command") {
        Some(reply) => ([(CONTENT_TYPE, "application/json")], reply).into_response(),
        None => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

/// Returns the reply as JSON text. The command's result is JSON text already, and may be large.
async fn reply(tab: &mut Tab, outcome: Result<String>, downloads: &Downloads) -> Result<String> {
    let result = tab.without_temporary_folders(outcome?);
    if let Some(file) = tab.take_download()? {
        tab.push(downloads.offer(file).await?);
    }
    let effects = json!(tab.take_effects());
    Ok(format!(r#"{{"result":{result},"effects":{effects}}}"#))
}
