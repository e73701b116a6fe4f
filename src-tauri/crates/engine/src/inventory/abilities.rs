//! What can be done to a cluster and what is noted about it, so that the window, the tray and the CLI agree.

use skerry_core::lifecycle::operation::OperationStatus;
use skerry_core::lifecycle::state::AutoApply;
use skerry_core::lifecycle::status::Status;
use skerry_core::text::counted;

use crate::inventory::views::{Ability, ClusterView};
use crate::support::wire_name;

impl ClusterView {
    pub(crate) fn abilities(&self) -> Vec<Ability> {
        let is_on_hub = self.name_on_hub.is_some();
        let is_ours =
            self.operation.as_ref().is_some_and(|operation| operation.status == OperationStatus::Running);
        if is_on_hub && self.status.is_busy() && self.status != Status::Deleting && !is_ours {
            // Deleting is the only way to end what someone else has begun on a hub.
            return vec![Ability::Delete];
        } else if self.status.is_busy() {
            return self
                .operation
                .iter()
                .filter(|operation| operation.cancellable)
                .map(|_| Ability::Cancel)
                .collect();
        } else if self.made_by.is_some() {
            return vec![Ability::Delete];
        }
        let runs = self.status.is_healthy() || self.status == Status::Degraded;
        let is_provisioned = self.kubeconfig.is_some() || is_on_hub;
        let all = [
            (Ability::LoadImages, runs && !self.is_managed && !is_on_hub),
            (Ability::CheckDrift, runs),
            (Ability::SaveLogs, self.status != Status::Unrecorded),
            (Ability::SetLifetime, is_provisioned),
            (
                Ability::Start,
                self.status == Status::Stopped || (self.status == Status::Degraded && !self.is_managed),
            ),
            (Ability::Stop, runs && self.can_stop),
            (Ability::SaveTerraform, runs && self.has_terraform),
            (Ability::SaveSnapshot, self.has_snapshots && (runs || self.status == Status::Stopped)),
            (
                Ability::RestoreSnapshot,
                self.has_snapshots && is_provisioned && self.status != Status::Unreachable,
            ),
            (Ability::Disown, self.is_managed && is_provisioned && !is_on_hub),
            (Ability::Delete, true),
        ];
        all.into_iter().filter_map(|(ability, is_there)| is_there.then_some(ability)).collect()
    }

    /// Returns whether a plan waits for approval, on its hub or in the file that it follows.
    pub fn has_waiting_change(&self) -> bool {
        self.pending.is_some() || self.following.as_ref().is_some_and(|following| following.pending.is_some())
    }

    /// Returns what follows the cluster's status in a line of text, such as `, drifted`.
    pub fn status_suffix(&self) -> String {
        let mut suffix = String::new();
        if let Some(count @ 1..) = self.failing_pods {
            suffix.push_str(&format!(", {} failing", counted(count, "pod")));
        }
        if !self.drift.is_empty() {
            suffix.push_str(", drifted");
        }
        if self.has_waiting_change() {
            suffix.push_str(", change waiting");
        }
        if let Some(following) = &self.following
            && following.auto_apply != AutoApply::Off
        {
            suffix.push_str(&format!(", auto-apply {}", wire_name(following.auto_apply)));
        }
        suffix
    }
}
