//! Reads the annotations by which a chart tells Helm how to treat an object.

use serde_json::Value;

/// Returns whether Helm deletes the object when a release no longer has it. A chart may tell Helm to keep it.
pub fn is_deletable(object: &Value) -> bool {
    object["metadata"]["annotations"]["helm.sh/resource-policy"] != "keep"
}

/// If the object is a hook, returns the events at which Helm runs it, such as `pre-install,pre-upgrade`.
pub fn hook_events(object: &Value) -> Option<&str> {
    object["metadata"]["annotations"]["helm.sh/hook"].as_str()
}
