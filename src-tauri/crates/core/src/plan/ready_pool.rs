//! The action that stores a ready pool.

use super::action::{Action, Impact};
use super::cluster::lifetime_change;
use super::key::ActionKey;
use crate::provider::change::Change;
use crate::spec::ready_pool::ReadyPool;
use crate::text::counted;

impl ReadyPool {
    /// Returns the actions that lead to this pool from the `old` one, or from none. They never count as disruptive:
    /// members are made and removed in the background, and none has ever held anything of the user's.
    pub fn actions(&self, old: Option<&Self>) -> Vec<Action> {
        let action = |verb: &str, key| {
            Action::new(format!("{verb} the ready pool {}", self.name()), Impact::InPlace, Change::Restock)
                .keyed(key)
        };
        let Some(old) = old else {
            return vec![action("Create", ActionKey::CreateReadyPool).with([sizes(self)])];
        };
        if old == self {
            return Vec::new();
        }
        let mut details = Vec::new();
        if old.size != self.size || old.max_size != self.max_size {
            details.push(format!("~ {} → {}", sizes(old), sizes(self)));
        }
        details.extend(lifetime_change(old.member.spec.ttl, self.member.spec.ttl, "the claim"));
        if !self.makes(&old.member.spec) {
            details.push("Its unclaimed members are replaced, one by one".into());
        }
        vec![action("Update", ActionKey::UpdateReadyPool).with(details)]
    }
}

fn sizes(pool: &ReadyPool) -> String {
    let ready = counted(pool.size, "cluster");
    match pool.max_size {
        Some(max_size) => format!("{ready} ready, {max_size} in all"),
        None => format!("{ready} ready"),
    }
}
