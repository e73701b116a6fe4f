//! Points kubectl at a cluster that has become ready, or tells the user how to.

use skerry_core::error::LogError;
use skerry_core::{Error, Result};
use skerry_engine::{Engine, Shell};

use crate::render::format::printable_lines;

/// What is to happen to the current context of the user's kubeconfig.
#[derive(Clone, Copy, PartialEq)]
pub enum KubectlContext {
    /// The user's kubeconfig is left alone.
    Keep,
    /// The cluster is added to it, and becomes the current context.
    Switch,
}

impl KubectlContext {
    /// Returns the choice that the flag `--use` stands for.
    pub fn from_use_flag(is_given: bool) -> Self {
        if is_given { Self::Switch } else { Self::Keep }
    }
}

/// Switches the context if that is asked for, and returns lines that say where kubectl points now.
pub async fn point_kubectl(engine: &Engine, name: &str, context: KubectlContext) -> Result<Vec<String>> {
    if context == KubectlContext::Switch {
        let although_ready =
            |error: Error| Error { message: format!("{name} is ready, but: {}", error.message), ..error };
        let exported = engine.merge(name, true).await.map_err(although_ready)?;
        return Ok(printable_lines(&exported.notes));
    }
    let access = engine.access()?;
    if access.current_cluster.as_deref() == Some(name) {
        return Ok(printable_lines(&[engine.describe_current_context(access.current_context.as_ref())]));
    }
    let mut lines = vec![engine.describe_current_context(None)];
    let path = engine.kubeconfig_path(name).await?;
    if let Some(export) =
        Shell::of_user().export(&path).or_debug("quoting the kubeconfig's path for the shell")
    {
        lines.push(format!("To use {name} in this shell:"));
        lines.push(format!("  {export}"));
    }
    lines.push("To use it everywhere:".into());
    lines.push(format!("  skerry kubeconfig {name} --use"));
    Ok(printable_lines(&lines))
}
