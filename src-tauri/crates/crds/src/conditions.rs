//! The conditions of all resources, which follow Kubernetes' conventions.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{self as meta, Time};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

/// The condition that says that a cluster or a claim can be used, or that a ready pool is full.
pub const READY: &str = "Ready";
/// The condition that says that a cluster matches its spec.
pub const SYNCED: &str = "Synced";

/// Kubernetes' conventions allow no longer message.
const MAX_MESSAGE_BYTES: usize = 32_768;

/// What a controller has to say about one condition.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// Whether the condition holds.
    pub holds: bool,
    /// Why, as one word in upper camel case.
    pub reason: String,
    /// Why, in sentences.
    pub message: String,
}

impl Verdict {
    /// Says that the condition holds.
    pub fn yes(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { holds: true, reason: reason.into(), message: message.into() }
    }

    /// Says that the condition does not hold.
    pub fn no(reason: impl Into<String>, message: impl Into<String>) -> Self {
        Self { holds: false, ..Self::yes(reason, message) }
    }
}

/// A resource's conditions, with at most one of each type.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions(Vec<meta::Condition>);

impl Conditions {
    /// Returns the condition of this type.
    pub fn get(&self, kind: &str) -> Option<&meta::Condition> {
        self.0.iter().find(|condition| condition.type_ == kind)
    }

    /// Returns whether the condition of this type is there, and holds.
    pub fn holds(&self, kind: &str) -> bool {
        self.get(kind).is_some_and(|condition| condition.status == "True")
    }

    /// Sets a condition. Its time changes only with its status, so the same verdict changes nothing.
    pub fn set(&mut self, kind: &str, verdict: Verdict, generation: Option<i64>) {
        let status = if verdict.holds { "True" } else { "False" };
        let unchanged = self.get(kind).filter(|condition| condition.status == status);
        let condition = meta::Condition {
            type_: kind.into(),
            status: status.into(),
            reason: verdict.reason,
            message: verdict.message[..verdict.message.floor_char_boundary(MAX_MESSAGE_BYTES)].into(),
            observed_generation: generation,
            last_transition_time: unchanged
                .map_or_else(|| Time(now()), |old| old.last_transition_time.clone()),
        };
        match self.0.iter_mut().find(|old| old.type_ == kind) {
            Some(old) => *old = condition,
            None => self.0.push(condition),
        }
    }
}

/// Returns the time in whole seconds, which is all that the API server keeps of it.
pub fn now() -> Timestamp {
    Timestamp::from_second(Timestamp::now().as_second()).unwrap_or_default()
}

impl JsonSchema for Conditions {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Conditions".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "array",
            "x-kubernetes-list-type": "map",
            "x-kubernetes-list-map-keys": ["type"],
            "items": {
                "type": "object",
                "required": ["type", "status", "reason", "message", "lastTransitionTime"],
                "properties": {
                    "type": {"type": "string"},
                    "status": {"type": "string", "enum": ["True", "False", "Unknown"]},
                    "reason": {"type": "string"},
                    "message": {"type": "string"},
                    "observedGeneration": {"type": "integer", "format": "int64"},
                    "lastTransitionTime": {"type": "string", "format": "date-time"},
                },
            },
        })
    }
}
