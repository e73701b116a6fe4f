//! `extend` and `keep`.

use serde_json::json;
use skerry_core::Result;
use skerry_engine::{Engine, Extension, time_left};

use crate::render::output::Output;

/// Changes when a cluster expires, and prints how long it has left.
pub async fn extend(engine: &Engine, name: &str, extension: &Extension, output: Output) -> Result<()> {
    let expires_at = engine.change_lifetime(name, extension).await?;
    let line = match &expires_at {
        Some(expires_at) => format!("{name} has {} left.", time_left(expires_at)),
        None => format!("{name} is kept until you delete it."),
    };
    output.result(&json!({"name": name, "expiresAt": expires_at}), || vec![line]);
    Ok(())
}
