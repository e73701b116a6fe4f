//! What a cluster offers and what is remarked on it, so that the window, the tray and the CLI agree.

use serde::Serialize;
use specta::Type;

use crate::{AutoApply, ClusterView, Status, word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "kebab-case")]
pub enum Ability {
    LoadImages,
    CheckDrift,
    SaveLogs,
    SetLifetime,
    Start,
    Stop,
    SaveTerraform,
    Disown,
    Cancel,
    Delete,
}

impl ClusterView {
    pub(crate) fn abilities(&self) -> Vec<Ability> {
        if self.status.is_at_work() {
            return self.operation.iter().filter(|it| it.cancellable).map(|_| Ability::Cancel).collect();
        } else if self.made_by.is_some() {
            return vec![Ability::Delete];
        }
        let (runs, is_made) =
            (self.status.is_sound() || self.status == Status::Degraded, self.kubeconfig.is_some());
        let all = [
            (Ability::LoadImages, runs && !self.is_managed),
            (Ability::CheckDrift, runs),
            (Ability::SaveLogs, self.status != Status::Unrecorded),
            (Ability::SetLifetime, is_made),
            (
                Ability::Start,
                self.status == Status::Stopped || (self.status == Status::Degraded && !self.is_managed),
            ),
            (Ability::Stop, runs && self.can_stop),
            (Ability::SaveTerraform, runs && self.has_terraform),
            (Ability::Disown, self.is_managed && is_made),
            (Ability::Delete, true),
        ];
        all.into_iter().filter_map(|(ability, is_there)| is_there.then_some(ability)).collect()
    }

    /// What follows its status in a line of text, such as `, drifted`.
    pub fn marks(&self) -> String {
        let (auto_apply, is_waiting) =
            self.following.as_ref().map(|it| (it.auto_apply, it.pending.is_some())).unwrap_or_default();
        let marks = [
            (!self.drift.is_empty()).then(|| ", drifted".into()),
            is_waiting.then(|| ", change waiting".into()),
            (auto_apply != AutoApply::Off).then(|| format!(", auto-apply {}", word(auto_apply))),
        ];
        marks.into_iter().flatten().collect()
    }
}
