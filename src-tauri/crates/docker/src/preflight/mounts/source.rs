//! Where a mount's source is, and what an absent one was meant to be.

use std::io::ErrorKind;
use std::path::Path;

use skerry_core::spec::docker::mount::{self, Mount};

use crate::client::info::EngineInfo;
use crate::platform;

/// Files that are often mounted, and have no extension.
const BARE_FILES: [&str; 8] =
    ["kubeconfig", "credentials", "token", "hosts", "passwd", ".env", ".npmrc", ".netrc"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Presence {
    Here,
    /// It is no path of the user's, but the engine's VM may have it, as it has `/lib/modules`.
    InVm,
    Makeable,
    Unmakeable,
}

pub fn presence(source: &str, info: &EngineInfo) -> Presence {
    if mount::is_engines_path(source) {
        return Presence::InVm;
    }
    let path = Path::new(source);
    // The engine may see what the user may not.
    if !path.metadata().is_err_and(|error| error.kind() != ErrorKind::PermissionDenied) {
        return Presence::Here;
    }
    match nearest_present(path) {
        Some(around) if around.is_dir() && platform::is_writable(around) => Presence::Makeable,
        Some(around) if around.is_dir() && info.is_in_vm => Presence::InVm,
        _ => Presence::Unmakeable,
    }
}

/// A link counts even if it leads nowhere, since it is in the way of a folder.
pub fn nearest_present(path: &Path) -> Option<&Path> {
    path.ancestors().find(|around| around.symlink_metadata().is_ok())
}

pub fn suggests_file(mount: &Mount) -> bool {
    // `certs.d`, `v1.2` and `registry.test:5000` are folders.
    let is_extension = |text: &str| {
        text != "d"
            && text.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && text.chars().all(|letter| letter.is_ascii_alphanumeric())
    };
    [&mount.source, &mount.target].into_iter().map(Path::new).any(|path| {
        path.extension().and_then(|text| text.to_str()).is_some_and(is_extension)
            || path.ends_with(".kube/config")
            || BARE_FILES.iter().any(|name| path.ends_with(name))
    })
}
