//! The programs that can be pointed at a cluster, and how to find out whether they are installed.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use skerry_core::text::{listed, quoted};
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::support::wire_name;

/// A program that can be given a cluster's kubeconfig.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    /// kubectl, and everything else that reads the user's kubeconfig.
    Kubectl,
    /// The user's shell in a terminal.
    Terminal,
    /// The editor Visual Studio Code.
    Vscode,
    /// The editor Cursor.
    Cursor,
    /// The editor VSCodium.
    Vscodium,
    /// The terminal dashboard k9s.
    K9s,
    /// direnv, which sets variables for each folder.
    Direnv,
    /// A container on the cluster's network, such as a dev container.
    Container,
    /// Any of JetBrains' IDEs.
    Jetbrains,
    /// The dashboard Lens, or one of its forks.
    Lens,
    /// The dashboard Headlamp.
    Headlamp,
}

/// How a tool gets its kubeconfig.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "lowercase")]
pub enum ToolKind {
    /// The cluster is merged into the user's kubeconfig.
    Merge,
    /// Skerry starts the tool on the cluster.
    Launch,
    /// A file in a project's folder names the kubeconfig.
    Folder,
    /// Skerry writes a kubeconfig just for the tool.
    File,
    /// The user follows instructions.
    Guide,
}

/// A tool as a front end lists it.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct ToolOffer {
    /// Which tool it is.
    pub tool: Tool,
    /// How it gets its kubeconfig.
    pub kind: ToolKind,
    /// Its name for people.
    pub title: &'static str,
    /// One sentence on what choosing it does.
    pub summary: &'static str,
    /// Whether it was found on this computer.
    pub is_installed: bool,
}

/// The places where an installed tool can be found.
#[derive(Default)]
struct Locations {
    /// The names of its programs on the `PATH`.
    programs: &'static [&'static str],
    /// The paths of its programs below `/Applications` on macOS.
    bundles: &'static [&'static str],
    /// The names of its folders among the user's settings.
    settings: &'static [&'static str],
}

impl Tool {
    pub(crate) const ALL: [Self; 11] = [
        Self::Kubectl,
        Self::Terminal,
        Self::Vscode,
        Self::Cursor,
        Self::Vscodium,
        Self::K9s,
        Self::Direnv,
        Self::Container,
        Self::Jetbrains,
        Self::Lens,
        Self::Headlamp,
    ];

    /// Returns how the tool gets its kubeconfig.
    pub fn kind(self) -> ToolKind {
        match self {
            Self::Kubectl => ToolKind::Merge,
            Self::Terminal | Self::K9s => ToolKind::Launch,
            Self::Vscode | Self::Cursor | Self::Vscodium | Self::Direnv => ToolKind::Folder,
            Self::Container => ToolKind::File,
            Self::Jetbrains | Self::Lens | Self::Headlamp => ToolKind::Guide,
        }
    }

    /// Returns whether it is VS Code or one of its forks, which share a project's settings file.
    pub fn is_editor(self) -> bool {
        matches!(self, Self::Vscode | Self::Cursor | Self::Vscodium)
    }

    /// Returns the tool's name for people.
    pub fn title(self) -> &'static str {
        match self {
            Self::Kubectl => "kubectl",
            Self::Terminal => "Terminal",
            Self::Vscode => "VS Code",
            Self::Cursor => "Cursor",
            Self::Vscodium => "VSCodium",
            Self::K9s => "k9s",
            Self::Direnv => "direnv",
            Self::Container => "Container",
            Self::Jetbrains => "JetBrains IDEs",
            Self::Lens => "Lens",
            Self::Headlamp => "Headlamp",
        }
    }

    pub(crate) fn summary(self) -> &'static str {
        match self {
            Self::Kubectl => "Adds the cluster to your kubeconfig.",
            Self::Terminal => "Opens a shell in which kubectl uses this cluster.",
            Self::Vscode | Self::Cursor | Self::Vscodium => {
                "Sets a project’s Kubernetes view and terminals to this cluster."
            }
            Self::K9s => "Opens k9s on this cluster, in a terminal.",
            Self::Direnv => "Sets KUBECONFIG whenever a shell enters a project’s folder.",
            Self::Container => "Writes a kubeconfig for a dev container on the cluster’s network.",
            Self::Jetbrains => "Shows the cluster in the IDE’s Services window.",
            Self::Lens => "Shows the cluster in Lens, Freelens or OpenLens.",
            Self::Headlamp => "Shows the clusters that are in your kubeconfig.",
        }
    }

    fn locations(self) -> Locations {
        let none = Locations::default();
        match self {
            Self::Kubectl => Locations { programs: &["kubectl"], ..none },
            Self::Terminal => none,
            Self::Vscode => Locations {
                programs: &["code", "com.visualstudio.code", "code-insiders", "code-oss"],
                bundles: &["Visual Studio Code.app/Contents/Resources/app/bin/code"],
                settings: &["Code"],
            },
            Self::Cursor => Locations {
                programs: &["cursor"],
                bundles: &["Cursor.app/Contents/Resources/app/bin/cursor"],
                settings: &["Cursor"],
            },
            Self::Vscodium => Locations {
                programs: &["codium", "com.vscodium.codium"],
                bundles: &["VSCodium.app/Contents/Resources/app/bin/codium"],
                settings: &["VSCodium"],
            },
            Self::K9s => Locations { programs: &["k9s"], ..none },
            Self::Direnv => Locations { programs: &["direnv"], ..none },
            Self::Container => Locations { programs: &["docker"], ..none },
            Self::Jetbrains => Locations { settings: &["JetBrains"], ..none },
            Self::Lens => Locations {
                programs: &["lens-desktop", "freelens"],
                settings: &["Lens", "Freelens", "OpenLens"],
                ..none
            },
            Self::Headlamp => Locations { programs: &["headlamp"], settings: &["Headlamp"], ..none },
        }
    }

    pub(crate) fn program(self) -> Option<PathBuf> {
        let Locations { programs, bundles, .. } = self.locations();
        let in_bundle = bundles.iter().map(|program| PathBuf::from("/Applications").join(program));
        programs.iter().flat_map(which::which).chain(in_bundle.filter(|path| path.exists())).next()
    }

    pub(crate) fn settings_folder(self) -> Option<PathBuf> {
        let settings = dirs::config_dir()?;
        self.locations().settings.iter().map(|name| settings.join(name)).find(|folder| folder.exists())
    }
}

impl std::str::FromStr for Tool {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let name = name.trim().to_lowercase();
        let is_named =
            |tool: &Self| wire_name(tool) == name || tool.locations().programs.contains(&name.as_str());
        Self::ALL.into_iter().find(is_named).ok_or_else(|| {
            Error::new(Code::Invalid, format!("Skerry knows no tool called {}.", quoted(&name)))
                .remedy(format!("Choose from: {}.", listed(Self::ALL.map(wire_name))))
        })
    }
}
