//! Classifies the `status` of a gridscale cluster. Nothing else looks at that word.

use skerry_core::provider::{Activity, ServiceState};

/// What a cluster's `status` means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClusterState {
    Active,
    Working(Activity),
    Failed,
    /// The cluster is gone, though gridscale still describes it.
    Deleted,
}

/// The stems that give a status its meaning. The first that occurs in it counts.
const STEMS: [(&str, ClusterState); 3] = [
    ("fail", ClusterState::Failed),
    ("error", ClusterState::Failed),
    ("delet", ClusterState::Working(Activity::Deleting)),
];
/// The stems that say what a status of work in progress is about.
const WORK_STEMS: [(&str, Activity); 1] = [("stop", Activity::Stopping)];

impl ClusterState {
    /// gridscale documents only `in-provisioning` and `active`, so any other word is judged by its form.
    pub fn classify(status: &str) -> Self {
        if status == "deleted" {
            return Self::Deleted;
        }
        let word = status.to_lowercase();
        if let Some(state) = by_stem(&word, STEMS) {
            return state;
        }
        let is_in_progress = word.starts_with("in-")
            || word.contains("progress")
            || (word.ends_with("ing") && word != "running");
        if is_in_progress {
            Self::Working(by_stem(&word, WORK_STEMS).unwrap_or_default())
        } else {
            Self::Active
        }
    }

    /// Returns the state in Skerry's terms. `status` is gridscale's own word, which the user gets to see.
    pub fn service_state(self, status: &str) -> ServiceState {
        match self {
            Self::Active => ServiceState::Ready,
            Self::Working(_) => ServiceState::Working(status.into()),
            Self::Failed => ServiceState::Failed(status.into()),
            Self::Deleted => ServiceState::Gone,
        }
    }

    /// Returns the kind of work that gridscale is doing.
    pub fn activity(self) -> Activity {
        match self {
            Self::Working(activity) => activity,
            Self::Active | Self::Failed | Self::Deleted => Activity::Other,
        }
    }
}

fn by_stem<T>(word: &str, stems: impl IntoIterator<Item = (&'static str, T)>) -> Option<T> {
    stems.into_iter().find(|(stem, _)| word.contains(stem)).map(|(_, meaning)| meaning)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_undocumented_status_is_judged_by_its_form() {
        let cases = [
            ("active", ClusterState::Active),
            ("Running", ClusterState::Active),
            ("stopped", ClusterState::Active),
            ("", ClusterState::Active),
            ("in-provisioning", ClusterState::Working(Activity::Other)),
            ("stopping", ClusterState::Working(Activity::Stopping)),
            ("to-be-deleted", ClusterState::Working(Activity::Deleting)),
            ("deletion-failed", ClusterState::Failed),
            ("deleted", ClusterState::Deleted),
        ];
        for (status, expected) in cases {
            assert_eq!(ClusterState::classify(status), expected, "{status}");
        }
    }
}
