//! The choices that the user makes once for all clusters. The window and the CLI both draw on this one list.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use skerry_core::error::LogError;
use skerry_core::spec::values::Seconds;
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::host::command_line::{describe_link, is_linked, set_linked};
use crate::host::launcher::KeeperLauncher;
use crate::state::home::Home;
use crate::state::store::Store;

/// A setting with its current value.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Setting {
    /// The name by which the setting is stored and changed.
    pub name: &'static str,
    /// What the setting decides, in words.
    pub title: &'static str,
    /// The value that is in force.
    pub value: &'static str,
    /// The values that it can have. The first is the default.
    pub choices: &'static [Choice],
    /// What the value comes to on this computer.
    pub note: Option<String>,
}

/// One of the values that a setting can have.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Choice {
    /// The value as it is typed and stored.
    pub value: &'static str,
    /// What choosing it means, in words.
    pub meaning: &'static str,
}

/// What happens to the user's kubeconfig when a cluster is ready.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MergePolicy {
    /// The kubeconfig is left alone.
    Separate,
    /// The cluster is added to it.
    Merge,
    /// The cluster is added to it, and becomes the current context.
    Switch,
}

impl MergePolicy {
    const ALL: [Self; 3] = [Self::Separate, Self::Merge, Self::Switch];

    const fn as_str(self) -> &'static str {
        match self {
            Self::Separate => "separate",
            Self::Merge => "merge",
            Self::Switch => "use",
        }
    }
}

const ON: &str = "on";
const OFF: &str = "off";

/// The settings that there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SettingKey {
    NewClusters,
    ProposedTtl,
    StartAtLogin,
    LinkCli,
}

impl SettingKey {
    const ALL: [Self; 4] = [Self::NewClusters, Self::ProposedTtl, Self::StartAtLogin, Self::LinkCli];

    fn parse(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|key| key.name() == name).ok_or_else(|| {
            Error::new(Code::Invalid, format!("There is no setting called {}.", quoted(name)))
                .remedy(format!("Choose from: {}.", listed(Self::ALL.map(Self::name))))
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::NewClusters => "new-clusters",
            Self::ProposedTtl => "proposed-ttl",
            Self::StartAtLogin => "start-at-login",
            Self::LinkCli => "link-cli",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::NewClusters => "When a cluster is created",
            Self::ProposedTtl => "Lifetime that the window and the tray propose for a new cluster",
            Self::StartAtLogin => "After a restart, look after lifetimes and ready pools",
            Self::LinkCli => "The skerry command",
        }
    }

    /// Returns the values that the setting can have, the default first.
    fn choices(self) -> &'static [Choice] {
        const NEW_CLUSTERS: &[Choice] = &[
            Choice { value: MergePolicy::Separate.as_str(), meaning: "Leave my kubeconfig alone" },
            Choice { value: MergePolicy::Merge.as_str(), meaning: "Add it to my kubeconfig" },
            Choice {
                value: MergePolicy::Switch.as_str(),
                meaning: "Add it to my kubeconfig, and switch kubectl to it",
            },
        ];
        match self {
            Self::NewClusters => NEW_CLUSTERS,
            Self::ProposedTtl => &[
                Choice { value: "8h", meaning: "8 hours" },
                Choice { value: "2h", meaning: "2 hours" },
                Choice { value: "3d", meaning: "3 days" },
                Choice { value: "none", meaning: "None: keep them" },
            ],
            Self::StartAtLogin => &[
                Choice { value: OFF, meaning: "Once I use Skerry again" },
                Choice { value: ON, meaning: "From login on, in the background" },
            ],
            Self::LinkCli => &[
                Choice { value: OFF, meaning: "Leave it where it is" },
                Choice { value: ON, meaning: "Put a link to it on my PATH" },
            ],
        }
    }

    /// Returns the value that `text` names, whatever its case.
    fn parse_value(self, text: &str) -> Option<&'static str> {
        self.choices().iter().map(|choice| choice.value).find(|known| known.eq_ignore_ascii_case(text.trim()))
    }

    fn stored_value(self, stored: &BTreeMap<String, String>) -> &'static str {
        stored.get(self.name()).and_then(|text| self.parse_value(text)).unwrap_or(self.choices()[0].value)
    }

    fn view(self, stored: &BTreeMap<String, String>) -> Setting {
        let mut setting = Setting {
            name: self.name(),
            title: self.title(),
            value: self.stored_value(stored),
            choices: self.choices(),
            note: None,
        };
        if self == Self::LinkCli {
            // The link itself counts, since the user may remove it.
            setting.value = if is_linked() { ON } else { OFF };
            setting.note = Some(describe_link());
        }
        setting
    }
}

/// Reads and changes the settings.
pub struct SettingsService {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub launcher: Arc<dyn KeeperLauncher>,
}

impl SettingsService {
    pub fn settings(&self) -> Result<Vec<Setting>> {
        let stored = self.store.settings()?;
        Ok(SettingKey::ALL.map(|key| key.view(&stored)).into())
    }

    pub fn setting(&self, name: &str) -> Result<Setting> {
        let stored = self.store.settings()?;
        Ok(SettingKey::parse(name)?.view(&stored))
    }

    /// Stores the value, after changing the login item or the link that it stands for.
    pub fn change_setting(&self, name: &str, value: &str) -> Result<()> {
        let key = SettingKey::parse(name)?;
        let value = key.parse_value(value).ok_or_else(|| {
            let choices = listed(key.choices().iter().map(|choice| choice.value));
            Error::new(Code::Invalid, format!("{name} cannot be {}.", quoted(value)))
                .remedy(format!("Choose from: {choices}."))
        })?;
        match key {
            SettingKey::StartAtLogin => {
                self.launcher.set_start_at_login(&self.home.root, &self.home.id, value == ON)?
            }
            SettingKey::LinkCli => set_linked(value == ON)?,
            SettingKey::NewClusters | SettingKey::ProposedTtl => {}
        }
        tracing::info!(setting = name, value, "changing a setting");
        self.store.save_setting(name, value)
    }

    /// Returns what the user wants done with new clusters. If that cannot be read, their kubeconfig is left alone.
    pub fn merge_policy(&self) -> MergePolicy {
        let stored = self.store.settings().or_log("reading the settings").unwrap_or_default();
        let value = SettingKey::NewClusters.stored_value(&stored);
        MergePolicy::ALL.into_iter().find(|policy| policy.as_str() == value).unwrap_or(MergePolicy::Separate)
    }

    /// Returns the lifetime to propose for a new cluster, or `None` if clusters are to be kept.
    pub fn proposed_ttl(&self) -> Result<Option<Seconds>> {
        Ok(SettingKey::ProposedTtl.stored_value(&self.store.settings()?).parse().ok())
    }
}
