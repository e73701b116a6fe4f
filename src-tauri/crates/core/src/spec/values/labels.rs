//! Labels and taints, with Kubernetes' rules for them.

use std::collections::{BTreeMap, BTreeSet};
use std::{fmt, str::FromStr};

use crate::error::ValueError;
use crate::spec::values::choice::choice;
use crate::text::{nearest, quoted, serde_as_text};

pub type Labels = BTreeMap<String, String>;

/// The label that names a worker's pool.
pub const POOL_LABEL: &str = "skerry.dev/pool";
pub const CONTROL_PLANE_ROLE: &str = "node-role.kubernetes.io/control-plane";

const EFFECTS: [&str; 3] = ["NoSchedule", "PreferNoSchedule", "NoExecute"];
const WORD_RULE: &str =
    "up to 63 letters, digits, “-”, “_” and “.”, starting and ending with a letter or digit";

fn is_word(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(is_edge)
        && text.ends_with(is_edge)
        && text.chars().all(|c| is_edge(c) || "-_.".contains(c))
}

fn check_pair(key: &str, value: &str) -> Result<(), ValueError> {
    let key_is_valid = match key.split_once('/') {
        Some((domain, word)) => {
            domain.len() <= 253
                && domain.split('.').all(crate::spec::values::names::is_dns_label)
                && is_word(word)
        }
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

/// Reads `key=value`.
pub fn parse_label(text: &str) -> Result<(String, String), ValueError> {
    let (key, value) = text.split_once('=').ok_or_else(|| {
        ValueError::new(format!("The label {} has no value.", quoted(text)), "Write it like tier=web.")
    })?;
    let (key, value) = (key.trim(), value.trim());
    check_pair(key, value)?;
    Ok((key.into(), value.into()))
}

pub fn label_texts(labels: &Labels) -> Vec<String> {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect()
}

/// Whether Skerry or Kubernetes sets this label or taint on nodes, so that a spec may not.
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

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taint {
    pub key: String,
    pub value: String,
    pub effect: String,
}

impl Taint {
    /// Whether it keeps away pods that do not tolerate it.
    pub fn repels(&self) -> bool {
        self.effect != "PreferNoSchedule"
    }

    pub fn evicts(&self) -> bool {
        self.effect == "NoExecute"
    }

    /// Kubernetes allows one taint per key and effect.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.key == other.key && self.effect == other.effect
    }
}

impl FromStr for Taint {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let (pair, effect) = text.rsplit_once(':').ok_or_else(|| {
            let message = format!("The taint {} has no effect.", quoted(text));
            ValueError::new(message, "Write it like dedicated=web:NoSchedule.")
        })?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let (key, value, effect) = (key.trim(), value.trim(), effect.trim());
        check_pair(key, value)?;
        let Some(effect) = EFFECTS.into_iter().find(|known| known.eq_ignore_ascii_case(effect)) else {
            let remedy = match nearest(effect, EFFECTS) {
                Some(meant) => format!("Did you mean {meant}?"),
                None => format!("Use one of {}.", EFFECTS.join(", ")),
            };
            return Err(ValueError::new(format!("{} is not a taint effect.", quoted(effect)), remedy));
        };
        Ok(Self { key: key.into(), value: value.into(), effect: effect.into() })
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(out, "{}{equals}{}:{}", self.key, self.value, self.effect)
    }
}

serde_as_text!(Taint);

/// The labels and taints of a node that come from the spec.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct NodeMetadata {
    pub labels: Labels,
    pub taints: BTreeSet<Taint>,
}

impl NodeMetadata {
    /// What kubeadm gives a control plane that takes no workloads.
    pub fn of_reserved_control_plane() -> Self {
        let taint =
            Taint { key: CONTROL_PLANE_ROLE.into(), value: String::new(), effect: "NoSchedule".into() };
        let label = ("node.kubernetes.io/exclude-from-external-load-balancers".into(), String::new());
        Self { labels: [label].into(), taints: [taint].into() }
    }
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

impl Taint {
    /// Makes a taint. Its `value` may be empty.
    pub fn new(key: impl Into<String>, value: impl Into<String>, effect: TaintEffect) -> Self {
        Self { key: key.into(), value: value.into(), effect: effect.to_string() }
    }

    /// Returns the taint's effect. An effect that Kubernetes does not have counts as `NoSchedule`.
    pub fn effect(&self) -> TaintEffect {
        TaintEffect::from_name(&self.effect).unwrap_or(TaintEffect::NoSchedule)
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
