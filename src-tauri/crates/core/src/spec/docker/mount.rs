//! A folder or file of the host that a node sees.

use std::path::{Component, Path, PathBuf};
use std::{fmt, str::FromStr};

use crate::error::ValueError;
use crate::spec::values::choice::choice;
use crate::text::{quoted, serde_as_text};

/// Nothing can be mounted at these paths, since a node cannot boot without its own.
const RESERVED_TARGETS: [&str; 10] =
    ["", "/var", "/run", "/tmp", "/etc", "/usr", "/kind", "/sys", "/proc", "/etc/kubernetes"];

/// A file or folder of the host, and where a node sees it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mount {
    /// The absolute path on the host.
    pub source: String,
    /// The absolute path in the node.
    pub target: String,
    /// Whether the node may only read it.
    pub is_read_only: bool,
    /// The name of the propagation, which the method `propagation` returns as an enum.
    pub propagation: Option<&'static str>,
    /// Whether SELinux relabels it for the node.
    pub is_relabelled: bool,
}

choice! {
    /// Which way later mounts below a mount are passed on.
    pub enum Propagation {
        /// The node sees what the host mounts later.
        HostToNode = "rslave",
        /// The node and the host each see what the other mounts later.
        Bidirectional = "rshared",
    }
}

/// Splits a mount into its source, and the rest from the colon on. A source may hold colons, as on Windows.
pub fn split(text: &str) -> Option<(&str, &str)> {
    text.rfind(":/").map(|colon| text.split_at(colon))
}

/// Splits the path in the node from the options after it. No option starts with a digit, so a colon before one is
/// part of the path, as in `certs.d/registry.test:5000`.
pub fn split_options(text: &str) -> (&str, &str) {
    let mut colons = text.match_indices(':').map(|(colon, _)| (&text[..colon], &text[colon + 1..]));
    colons.find(|(_, rest)| !rest.starts_with(|c: char| c.is_ascii_digit())).unwrap_or((text, ""))
}

/// Returns whether the path can only mean one in the container engine's VM, as `/var/run/docker.sock` does on
/// Windows.
pub fn is_engines_path(path: &str) -> bool {
    path.starts_with('/') && Path::new(path).is_relative()
}

/// Refuses a relative path. The paths of a spec file have been made absolute before they get here.
pub fn require_absolute(path: &str) -> Result<(), ValueError> {
    if Path::new(path).is_absolute() {
        return Ok(());
    }
    let message =
        format!("{} is a relative path, and there is no spec file for it to start from.", quoted(path));
    Err(ValueError::new(message, "Write the whole path."))
}

/// Joins a path to a folder, and tidies `.` and `..` away as a shell's `cd` does.
pub fn resolve(folder: &Path, path: &str) -> String {
    let mut resolved = PathBuf::new();
    for component in folder.join(path).components() {
        match component {
            Component::ParentDir => {
                resolved.pop();
            }
            other => resolved.push(other),
        }
    }
    resolved.display().to_string()
}

impl Mount {
    /// Returns how later mounts are passed on, or `None` if they are not.
    pub fn propagation(&self) -> Option<Propagation> {
        self.propagation.and_then(Propagation::from_name)
    }

    /// Returns whether a path in the node is the mount's target or lies below it.
    pub fn covers(&self, path: &str) -> bool {
        path.strip_prefix(&self.target).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}

impl FromStr for Mount {
    type Err = ValueError;

    /// Reads `SOURCE:TARGET[:OPTION,…]`, as Docker does.
    fn from_str(text: &str) -> Result<Self, ValueError> {
        let Some((source, rest)) = split(text).filter(|(source, _)| !source.trim().is_empty()) else {
            let remedy = "Write a path of this computer and a whole path in the node, like ./data:/data or ./data:/data:ro.";
            return Err(ValueError::new(format!("{} is not a mount.", quoted(text)), remedy));
        };
        let (target, options) = split_options(&rest[1..]);
        let parts: Vec<_> = target.trim().split('/').filter(|part| !["", "."].contains(part)).collect();
        let mut mount = Self {
            source: source.trim().into(),
            target: parts.iter().flat_map(|part| ["/", part]).collect(),
            ..Self::default()
        };
        if RESERVED_TARGETS.contains(&mount.target.as_str()) || parts.contains(&"..") {
            let message = format!("Nothing can be mounted at {} in a node.", quoted(target));
            return Err(ValueError::new(message, "Choose a path of its own, such as /data."));
        }
        if !is_engines_path(&mount.source) {
            require_absolute(&mount.source)?;
        }
        for option in options.split([',', ':']).map(str::trim).filter(|option| !option.is_empty()) {
            match option.to_lowercase().as_str() {
                "ro" | "readonly" => mount.is_read_only = true,
                "rw" => {}
                name if let Some(propagation) = Propagation::from_name(name) => {
                    mount.propagation = Some(propagation.as_str())
                }
                _ if option == "Z" => mount.is_relabelled = true,
                _ => {
                    let message = format!("A mount has no option {}.", quoted(option));
                    return Err(ValueError::new(
                        message,
                        "Use ro, rw, rslave, rshared or Z. A path in the node may have a colon only before a digit.",
                    ));
                }
            }
        }
        Ok(mount)
    }
}

impl fmt::Display for Mount {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let options =
            [self.is_read_only.then_some("ro"), self.propagation, self.is_relabelled.then_some("Z")];
        let options = options.into_iter().flatten().collect::<Vec<_>>().join(",");
        let colon = if options.is_empty() { "" } else { ":" };
        write!(formatter, "{}:{}{colon}{options}", self.source, self.target)
    }
}

serde_as_text!(Mount);

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_source_may_hold_colons_and_spaces() {
        let mount: Mount = "/a:b/my files:/data/:RO, rslave".parse().unwrap();
        assert_eq!((mount.source.as_str(), mount.target.as_str()), ("/a:b/my files", "/data"));
        assert_eq!(mount.to_string(), "/a:b/my files:/data:ro,rslave");
    }

    #[test]
    fn a_target_may_hold_a_port() {
        for text in ["/certs/a.test:5000:/certs.d/a.test:5000", "/ca:/certs.d/a.test:5000/ca.crt:ro,rslave"] {
            let mount: Mount = text.parse().unwrap();
            assert!(mount.target.starts_with("/certs.d/a.test:5000"), "{mount:?}");
            assert_eq!(mount.to_string(), text);
        }
    }

    #[test]
    fn what_would_break_a_node_or_is_unclear_is_refused() {
        for text in ["/a", "/a:b", ":/b", "/a:/", "/a://var/", "/a:/x/../var", "a:/b", "/a:/b:readnoly"] {
            assert!(text.parse::<Mount>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_relative_path_starts_at_the_folder() {
        assert_eq!(resolve(Path::new("/a/b"), "./../c/"), "/a/c");
        assert_eq!(resolve(Path::new("/a/b"), "/d"), "/d");
    }
}
