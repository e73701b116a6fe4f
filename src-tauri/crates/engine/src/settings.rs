//! The choices that the user makes once for all clusters. The window and the CLI both draw on this one list.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;
use skerry_core::error::{LogError, ValueError};
use skerry_core::spec::values::Seconds;
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Result};
use skerry_docker::{USUAL_REGISTRIES, Upstream};
use specta::Type;

use crate::connections::docker_settings;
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
    /// What the user has typed, if the setting takes a text besides its choices. Unless that is empty, `value` is
    /// `custom`.
    pub text: Option<String>,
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
const DEFAULT: &str = "default";
const CUSTOM: &str = "custom";

const NODE_IMAGE_NOTE: &str = "It gives way to a spec that names an image or another release, and to SKERRY_NODE_IMAGE. \
    Clusters that exist keep theirs.";
const PULL_THROUGH_NOTE: &str = "New clusters use it at once, and those that exist from their next start. \
    Tags and private images still come from the registry. A clean-up of the disk empties it.";

/// Refuses a text that a setting cannot have.
type TextCheck = fn(&str) -> Result<(), ValueError>;

/// The settings that there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SettingKey {
    NewClusters,
    ProposedTtl,
    StartAtLogin,
    LinkCli,
    NodeImage,
    PullThroughCache,
    PullThroughRegistries,
    PullThroughImage,
    Theme,
    Zoom,
}

impl SettingKey {
    const ALL: [Self; 10] = [
        Self::NewClusters,
        Self::ProposedTtl,
        Self::StartAtLogin,
        Self::LinkCli,
        Self::NodeImage,
        Self::PullThroughCache,
        Self::PullThroughRegistries,
        Self::PullThroughImage,
        Self::Theme,
        Self::Zoom,
    ];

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
            Self::NodeImage => docker_settings::NODE_IMAGE,
            Self::PullThroughCache => docker_settings::PULL_THROUGH_CACHE,
            Self::PullThroughRegistries => docker_settings::PULL_THROUGH_REGISTRIES,
            Self::PullThroughImage => docker_settings::PULL_THROUGH_IMAGE,
            Self::Theme => "theme",
            Self::Zoom => "zoom",
        }
    }

    fn title(self) -> &'static str {
        match self {
            Self::NewClusters => "When a cluster is created",
            Self::ProposedTtl => "Lifetime that the window and the tray propose for a new cluster",
            Self::StartAtLogin => "After a restart, look after lifetimes and ready pools",
            Self::LinkCli => "The skerry command",
            Self::NodeImage => "Node image for new clusters on Docker",
            Self::PullThroughCache => "Pull-through cache for clusters on Docker",
            Self::PullThroughRegistries => "Registries to cache",
            Self::PullThroughImage => "Image that the cache runs",
            Self::Theme => "Theme",
            Self::Zoom => "Zoom",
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
            Self::NodeImage => &[Choice { value: DEFAULT, meaning: "The public image of the release" }],
            Self::PullThroughCache => &[
                Choice { value: OFF, meaning: "Each node pulls from the registries" },
                Choice { value: ON, meaning: "Pull each public image once, for all clusters" },
            ],
            Self::PullThroughRegistries => &[Choice { value: DEFAULT, meaning: "The usual registries" }],
            Self::PullThroughImage => &[Choice { value: DEFAULT, meaning: "The public image registry:3" }],
            Self::Theme => &[
                Choice { value: "system", meaning: "As the system" },
                Choice { value: "light", meaning: "Light" },
                Choice { value: "dark", meaning: "Dark" },
            ],
            Self::Zoom => &[
                Choice { value: "100", meaning: "100%" },
                Choice { value: "80", meaning: "80%" },
                Choice { value: "90", meaning: "90%" },
                Choice { value: "110", meaning: "110%" },
                Choice { value: "125", meaning: "125%" },
                Choice { value: "150", meaning: "150%" },
            ],
        }
    }

    /// Returns the value that `text` names, whatever its case.
    fn parse_value(self, text: &str) -> Option<&'static str> {
        self.choices().iter().map(|choice| choice.value).find(|known| known.eq_ignore_ascii_case(text.trim()))
    }

    /// Returns the check of a text, if the setting takes one besides its choices.
    fn text_check(self) -> Option<TextCheck> {
        match self {
            Self::NodeImage | Self::PullThroughImage => Some(skerry_docker::check_image_name),
            Self::PullThroughRegistries => Some(|text| Upstream::parse_list(text).map(drop)),
            Self::NewClusters
            | Self::ProposedTtl
            | Self::StartAtLogin
            | Self::LinkCli
            | Self::PullThroughCache
            | Self::Theme
            | Self::Zoom => None,
        }
    }

    fn note(self) -> Option<String> {
        match self {
            Self::LinkCli => Some(describe_link()),
            Self::NodeImage => Some(NODE_IMAGE_NOTE.into()),
            Self::PullThroughCache => Some(PULL_THROUGH_NOTE.into()),
            Self::PullThroughRegistries => Some(format!(
                "A list like default,registry.example.com,http://10.0.0.5:5000, where default stands for {}.",
                listed(USUAL_REGISTRIES)
            )),
            Self::NewClusters
            | Self::ProposedTtl
            | Self::StartAtLogin
            | Self::PullThroughImage
            | Self::Theme
            | Self::Zoom => None,
        }
    }

    /// Returns what is stored for the text that the user gave. If the setting takes a text, its default is an empty one.
    fn value_to_store(self, text: &str) -> Result<&str> {
        let choice = self.parse_value(text);
        let Some(check) = self.text_check() else {
            return choice.ok_or_else(|| {
                let choices = listed(self.choices().iter().map(|choice| choice.value));
                Error::new(Code::Invalid, format!("{} cannot be {}.", self.name(), quoted(text)))
                    .remedy(format!("Choose from: {choices}."))
            });
        };
        let text = text.trim();
        if choice.is_some() || text.is_empty() {
            return Ok("");
        }
        check(text).map_err(|error| Error::new(Code::Invalid, error.message).remedy(error.remedy))?;
        Ok(text)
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
            note: self.note(),
            text: None,
        };
        if self == Self::LinkCli {
            // The link itself counts, since the user may remove it.
            setting.value = if is_linked() { ON } else { OFF };
        }
        if self.text_check().is_some() {
            let text = stored.get(self.name()).cloned().unwrap_or_default();
            setting.value = if text.is_empty() { DEFAULT } else { CUSTOM };
            setting.text = Some(text);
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
        let value = key.value_to_store(value)?;
        match key {
            SettingKey::StartAtLogin => {
                self.launcher.set_start_at_login(&self.home.root, &self.home.id, value == ON)?
            }
            SettingKey::LinkCli => set_linked(value == ON)?,
            SettingKey::NewClusters
            | SettingKey::ProposedTtl
            | SettingKey::NodeImage
            | SettingKey::PullThroughCache
            | SettingKey::PullThroughRegistries
            | SettingKey::PullThroughImage
            | SettingKey::Theme
            | SettingKey::Zoom => {}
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
