//! Clusters that are made in advance, to be claimed.

use serde::{Deserialize, Serialize};
use specta::Type;

use crate::error::Problem;
use crate::plan::{Action, Change, Impact};
use crate::spec::draft::cluster::Draft;
use crate::spec::model::{Cluster, Spec};
use crate::spec::values::names::check_ready_pool_name;
use crate::text::{counted, quoted};

pub const MAX_READY_POOL_SIZE: u32 = 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ReadyPool {
    /// The pool's name, and the labels and spec of each member.
    pub member: Cluster,
    /// How many are kept unclaimed.
    pub size: u32,
    /// Claimed ones count too. Absent: as many as the host holds.
    pub max_size: Option<u32>,
    /// Where its connection led when it was saved.
    pub endpoint: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ReadyPoolDraft {
    pub size: String,
    pub max_size: String,
}

impl ReadyPool {
    /// Adds what is wrong with the name and the sizes to `problems`.
    pub fn read(member: Cluster, stock: &ReadyPoolDraft, problems: &mut Vec<Problem>) -> Self {
        if let Err(fault) = check_ready_pool_name(&member.name) {
            problems.retain(|problem| problem.field != "metadata.name");
            problems.push(fault.at("metadata.name"));
        }
        problems.extend(member.spec.fixed_ports().into_iter().map(|(field, _)| {
            let remedy = "State the node's port alone, and each member gets a free one.";
            Problem::new(
                field,
                "The members of a ready pool cannot all have the same port of this computer.",
                remedy,
            )
        }));
        let mut number = |field: &str, text: &str, least: u32, most: u32| {
            let text = Some(text.trim()).filter(|text| !text.is_empty())?;
            let number = text.parse().ok().filter(|number| (least..=most).contains(number));
            if number.is_none() {
                let message = format!("{field} cannot be {}.", quoted(text));
                problems.push(Problem::new(
                    format!("spec.{field}"),
                    message,
                    format!("Choose from {least} to {most}."),
                ));
            }
            number
        };
        let size = number("size", &stock.size, 0, MAX_READY_POOL_SIZE).unwrap_or(1);
        Self {
            member,
            size,
            max_size: number("maxSize", &stock.max_size, size.max(1), 1000),
            endpoint: String::new(),
        }
    }

    pub fn name(&self) -> &str {
        &self.member.name
    }

    pub fn draft(&self) -> Draft {
        let max_size = self.max_size.map(|most| most.to_string()).unwrap_or_default();
        Draft {
            stock: Some(ReadyPoolDraft { size: self.size.to_string(), max_size }),
            ..Draft::from(&self.member)
        }
    }

    /// Whether a cluster of that spec could be a member. A lifetime runs from the claim, so it makes no difference.
    pub fn makes(&self, spec: &Spec) -> bool {
        let essence =
            |spec: &Spec| Spec { ttl: None, connection: Some(spec.connection().into()), ..spec.clone() };
        essence(&self.member.spec) == essence(spec)
    }

    /// Members are made and removed in the background, and none has ever held anything of the user's.
    pub fn actions(&self, old: Option<&Self>) -> Vec<Action> {
        let sizes = |pool: &Self| match pool.max_size {
            Some(most) => format!("{} ready, {most} in all", counted(pool.size, "cluster")),
            None => format!("{} ready", counted(pool.size, "cluster")),
        };
        let action = |verb| {
            Action::new(format!("{verb} the ready pool {}", self.name()), Impact::InPlace, Change::Restock)
        };
        match old {
            None => vec![action("Create").with([sizes(self)])],
            Some(old) if old == self => Vec::new(),
            Some(old) => vec![
                action("Update")
                    .with((sizes(old) != sizes(self)).then(|| format!("~ {} → {}", sizes(old), sizes(self))))
                    .with(crate::plan::lifetime_change(
                        old.member.spec.ttl,
                        self.member.spec.ttl,
                        "the claim",
                    ))
                    .with(
                        (!self.makes(&old.member.spec))
                            .then_some("Its unclaimed members are replaced, one by one"),
                    ),
            ],
        }
    }
}
