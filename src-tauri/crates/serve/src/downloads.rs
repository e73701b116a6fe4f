//! Hands a file that a command has saved to the browser, which streams it to its own disk whatever its size.
//!
//! A download cannot carry the page's key. In its place, its address holds a ticket that only the calling tab is told,
//! and that works once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use futures::stream;
use skerry_core::{Error, Result};
use tokio::fs::File;
use tokio::io::AsyncReadExt;

use crate::refusal::Refusal;
use crate::secrets::{Secrets, random_text};
use crate::tab::{Effect, TemporaryFile};

/// How long a file waits for the browser to ask for it.
const TICKET_LIFETIME: Duration = Duration::from_secs(60);
const CHUNK_BYTES: usize = 1 << 20;

/// The files that wait to be fetched, by their tickets. All clones share them.
#[derive(Clone, Default)]
pub(crate) struct Downloads(Arc<Mutex<HashMap<String, Download>>>);

struct Download {
    content: File,
    bytes: u64,
    /// Keeps the file until it has been sent. It comes last, so that the file is closed before it is removed.
    _place: TemporaryFile,
}

impl Downloads {
    /// Keeps the file for a while, and returns what has the tab fetch it.
    pub async fn offer(&self, place: TemporaryFile) -> Result<Effect> {
        let (name, path) = (place.name.clone(), place.path());
        let unreadable = |error| Error::file("read", &path, error);
        let content = File::open(&path).await.map_err(unreadable)?;
        let bytes = content.metadata().await.map_err(unreadable)?.len();
        let ticket = random_text()?;
        let url = format!("/download/{ticket}");
        let download = Download { content, bytes, _place: place };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(ticket.clone(), download);
        let downloads = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(TICKET_LIFETIME).await;
            downloads.take(&ticket);
        });
        Ok(Effect::Download { name, url })
    }

    /// Removes the files that no browser has asked for.
    pub fn clear(&self) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    fn take(&self, ticket: &str) -> Option<Download> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(ticket)
    }
}

pub(crate) fn routes(downloads: Downloads, secrets: Arc<Secrets>) -> Router {
    Router::new().route("/download/{ticket}", get(fetch)).with_state((downloads, secrets))
}

async fn fetch(
    State((downloads, secrets)): State<(Downloads, Arc<Secrets>)>,
    Path(ticket): Path<String>,
    request: HeaderMap,
) -> Response {
    if !secrets.has_cookie(&request) {
        return Refusal::NoToken.page();
    }
    let Some(download) = downloads.take(&ticket) else { return Refusal::NotFound.page() };
    let length = [(CONTENT_LENGTH, download.bytes)];
    // The page's link names the file.
    let kind = [(CONTENT_TYPE, "application/octet-stream"), (CONTENT_DISPOSITION, "attachment")];
    (length, kind, Body::from_stream(stream::try_unfold(download, next_chunk))).into_response()
}

async fn next_chunk(mut download: Download) -> std::io::Result<Option<(Vec<u8>, Download)>> {
    let mut chunk = Vec::with_capacity(CHUNK_BYTES);
    let count = download.content.read_buf(&mut chunk).await?;
    Ok((count > 0).then_some((chunk, download)))
}
