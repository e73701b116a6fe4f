//! Labels and taints, with Kubernetes' rules for them.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, str::FromStr};

use super::choice::choice;
use super::names::is_dns_label;
use crate::error::ValueError;
use crate::text::{nearest, quoted, serde_as_text};

/// The values of labels, by their keys.
pub type Labels = BTreeMap<String, String>;

/// The label that names a worker's pool.
pub const POOL_LABEL: &str = "skerry.dev/pool";
/// The key of the label and of the taint that Kubernetes gives a control-plane node.
pub const CONTROL_PLANE_ROLE: &str = "node-role.kubernetes.io/control-plane";

const WORD_RULE: &str =
    "up to 63 letters, digits, “-”, “_” and “.”, starting and ending with a letter or digit";

fn is_word(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(is_edge)
        && text.ends_with(is_edge)
        && text.chars().all(|c| is_edge(c) || "-_.".contains(c))
}

/// Checks the key and the value of a label or a taint.
pub(crate) fn check_pair(key: &str, value: &str) -> Result<(), ValueError> {
    let key_is_valid = match key.split_once('/') {
        Some((domain, word)) => domain.len() <= 253 && domain.split('.').all(is_dns_label) && is_word(word),
        None => is_word(key),
    };
    if !key_is_valid {
        let remedy = format!("Use {WORD_RULE}, optionally after a prefix such as example.com/.");
        return Err(ValueError::new(format!("{} is not a valid key.", quoted(key)), remedy));
    }
    if !value.is_empty() && !is_word(value) {
        let message = format!("{} is not a valid value for {key}.", quoted(value));
        return Err(ValueError::new(message, format!("Use {WORD_RULE}.")));
    }
    Ok(())
}

/// Reads a label that is written as `key=value`.
pub fn parse_label(text: &str) -> Result<(String, String), ValueError> {
    let (key, value) = text.split_once('=').ok_or_else(|| {
        ValueError::new(format!("The label {} has no value.", quoted(text)), "Write it like tier=web.")
    })?;
    let key = key.trim();
    let value = value.trim();
    check_pair(key, value)?;
    Ok((key.into(), value.into()))
}

/// Writes each label as `key=value`.
pub fn label_texts(labels: &Labels) -> Vec<String> {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

/// Returns whether Skerry or Kubernetes sets this label or taint on nodes, so that a spec may not.
pub fn is_reserved(key: &str) -> bool {
    const KEYS: [&str; 6] = [
        "kubernetes.io/hostname",
        "kubernetes.io/os",
        "kubernetes.io/arch",
        "beta.kubernetes.io/os",
        "beta.kubernetes.io/arch",
        CONTROL_PLANE_ROLE,
    ];
    key.starts_with("skerry.dev/") || KEYS.contains(&key)
}

choice! {
    /// What a taint does to the pods that do not tolerate it.
    pub enum TaintEffect {
        /// They are not scheduled on the node.
        NoSchedule = "NoSchedule",
        /// They are scheduled on the node only if no other has room.
        PreferNoSchedule = "PreferNoSchedule",
        /// They are not scheduled on the node, and those that run there are evicted.
        NoExecute = "NoExecute",
    }
}

/// A taint, which keeps the pods that do not tolerate it away from a node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taint {
    /// The key, which follows the rules for a label's key.
    pub key: String,
    /// The value, which may be empty.
    pub value: String,
    /// The name of the effect. [`Self::effect`] returns it as an enum.
    pub effect: String,
}

impl Taint {
    /// Makes a taint. Its `value` may be empty.
    pub fn new(key: impl Into<String>, value: impl Into<String>, effect: TaintEffect) -> Self {
        Self { key: key.into(), value: value.into(), effect: effect.to_string() }
    }

    /// Makes a taint from parts that have not been checked yet.
    pub(crate) fn from_parts(key: &str, value: &str, effect: &str) -> Result<Self, ValueError> {
        check_pair(key, value)?;
        let Some(effect) = TaintEffect::from_name_ignoring_case(effect) else {
            let remedy = match nearest(effect, TaintEffect::NAMES.iter().copied()) {
                Some(meant) => format!("Did you mean {meant}?"),
                None => format!("Use one of {}.", TaintEffect::NAMES.join(", ")),
            };
            return Err(ValueError::new(format!("{} is not a taint effect.", quoted(effect)), remedy));
        };
        Ok(Self::new(key, value, effect))
    }

    /// Returns the taint's effect. An effect that Kubernetes does not have counts as `NoSchedule`.
    pub fn effect(&self) -> TaintEffect {
        TaintEffect::from_name(&self.effect).unwrap_or(TaintEffect::NoSchedule)
    }

    /// Returns whether the taint keeps new pods away that do not tolerate it.
    pub fn repels(&self) -> bool {
        self.effect() != TaintEffect::PreferNoSchedule
    }

    /// Returns whether the taint also ends running pods that do not tolerate it.
    pub fn evicts(&self) -> bool {
        self.effect() == TaintEffect::NoExecute
    }

    /// Returns whether a node cannot have both taints. Kubernetes allows one for each key and effect.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.key == other.key && self.effect == other.effect
    }
}

impl FromStr for Taint {
    type Err = ValueError;

    /// Reads `KEY[=VALUE]:EFFECT`, as kubectl does.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (pair, effect) = text.rsplit_once(':').ok_or_else(|| {
            let message = format!("The taint {} has no effect.", quoted(text));
            ValueError::new(message, "Write it like dedicated=web:NoSchedule.")
        })?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        Self::from_parts(key.trim(), value.trim(), effect.trim())
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(formatter, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

serde_as_text!(Taint);

/// The labels and taints of a node that come from the spec.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct NodeMetadata {
    /// The labels, without those that Kubernetes and Skerry set on every node.
    pub labels: Labels,
    /// The taints, without those that Kubernetes sets while a node is unhealthy.
    pub taints: BTreeSet<Taint>,
}

impl NodeMetadata {
    /// Returns what kubeadm gives a control plane that takes no workloads.
    pub fn of_reserved_control_plane() -> Self {
        let taint = Taint::new(CONTROL_PLANE_ROLE, "", TaintEffect::NoSchedule);
        let label = ("node.kubernetes.io/exclude-from-external-load-balancers".into(), String::new());
        Self { labels: [label].into(), taints: [taint].into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_follow_kubernetes_rules() {
        assert_eq!(parse_label("example.com/tier = web"), Ok(("example.com/tier".into(), "web".into())));
        assert_eq!(parse_label("empty="), Ok(("empty".into(), String::new())));
        for text in ["tier", "=web", "a b=c", "a=b c", "Upper.Case/a=b", "a/b/c=d", "a=b,c=d", "-a=b"] {
            assert!(parse_label(text).is_err(), "{text}");
        }
    }

    #[test]
    fn taints_read_back_as_written() {
        for text in ["dedicated=web:NoSchedule", "gpu:NoExecute"] {
            assert_eq!(text.parse::<Taint>().unwrap().to_string(), text);
        }
        assert_eq!("a=b:NoShedule".parse::<Taint>().unwrap_err().remedy, "Did you mean NoSchedule?");
    }
}
