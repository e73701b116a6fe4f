//! Makes a service's own text safe to show and to store.

use skerry_core::text::printable;

use super::message::{Body, Request};

/// A shorter value could be part of an ordinary word, so it is not masked.
const MIN_SECRET_LENGTH: usize = 6;
const MAX_SENTENCE_LENGTH: usize = 600;

/// Masks the request's secrets in the text. A service may quote the request in an error, which goes into history.
pub fn without_secrets(text: String, request: &Request, credentials: &[(&'static str, String)]) -> String {
    let is_secret = |key: &str| key.contains("secret") || key.contains("access_key");
    let mut secrets: Vec<_> =
        credentials.iter().filter_map(|(_, value)| value.split(' ').next_back()).collect();
    let mut unvisited = Vec::new();
    match &request.body {
        Some(Body::Form(pairs)) => {
            secrets.extend(pairs.iter().filter(|(key, _)| is_secret(key)).map(|(_, value)| value.as_str()))
        }
        Some(Body::Json(body)) => unvisited.push(body),
        None => {}
    }
    while let Some(object) = unvisited.pop() {
        for (key, value) in object.as_object().into_iter().flatten() {
            secrets.extend(value.as_str().filter(|_| is_secret(key)));
            unvisited.push(value);
        }
    }
    secrets
        .into_iter()
        .filter(|secret| secret.len() >= MIN_SECRET_LENGTH)
        .fold(text, |text, secret| text.replace(secret, "[secret]"))
}

/// Returns a service's text as one sentence of bounded length.
pub fn one_sentence(text: &str) -> String {
    let line: String =
        text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_SENTENCE_LENGTH).collect();
    let full_stop = if line.is_empty() || line.ends_with(['.', '!', '?']) { "" } else { "." };
    printable(&line) + full_stop
}
