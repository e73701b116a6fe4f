//! Finds the `skerry` command, and puts it on the user's `PATH`.

use std::path::{Path, PathBuf};

use skerry_core::{Code, Error, Result};

use crate::host::platform::path_link;

/// Returns the path of the `skerry` command. In the app, that is a second program beside the app's own.
pub fn program() -> Result<String> {
    let name = format!("skerry{}", std::env::consts::EXE_SUFFIX);
    let is_window = |own: &PathBuf| own.file_stem().is_some_and(|stem| stem == "skerry-desktop");
    let own = std::env::current_exe()
        .ok()
        .map(path_link::resolved)
        .map(|own| if is_window(&own) { own.with_file_name(&name) } else { own });
    let found = own.filter(|path| path.is_file()).or_else(|| which::which(&name).ok());
    found.and_then(|path| path.to_str().map(String::from)).ok_or_else(|| {
        Error::new(Code::NotFound, "The skerry command is not installed.").remedy("Put it on your PATH.")
    })
}

/// Returns whether the link on the `PATH` exists, and leads to this Skerry.
pub fn is_linked() -> bool {
    path_link::path()
        .zip(program().ok())
        .is_some_and(|(link, program)| path_link::target(&link) == Some(program.into()))
}

/// Creates or removes the link on the `PATH`. It replaces nothing but a link to a Skerry that has moved.
pub fn set_linked(is_wanted: bool) -> Result<()> {
    let link = path_link::path().ok_or_else(|| {
        Error::new(Code::Storage, "This account has no home folder.")
            .remedy("Add Skerry's folder to your PATH.")
    })?;
    let has_moved =
        |target: PathBuf| !target.exists() && target.file_stem().is_some_and(|stem| stem == "skerry");
    if is_linked() || path_link::target(&link).is_some_and(has_moved) {
        std::fs::remove_file(&link).map_err(|error| Error::file("remove", &link, error))?;
    }
    if !is_wanted {
        return Ok(());
    } else if link.symlink_metadata().is_ok() {
        return Err(Error::new(Code::FileRefused, format!("{} exists already.", link.display()))
            .remedy("Use that one, or move it away first."));
    }
    let program = program()?;
    std::fs::create_dir_all(link.parent().unwrap_or(&link))
        .and_then(|()| path_link::create(&link, Path::new(&program)))
        .map_err(|error| Error::file("create", &link, error))
}

/// Says what typing `skerry` in a terminal does now.
pub fn describe_link() -> String {
    let folder = path_link::path().and_then(|link| Some(link.parent()?.to_owned())).unwrap_or_default();
    match which::which("skerry") {
        Ok(found) => format!("Your terminal finds {}.", found.display()),
        Err(_) if is_linked() => {
            format!(
                "It is in {}, which is not on your PATH yet. Add that in your shell's profile.",
                folder.display()
            )
        }
        Err(_) => format!("Your terminal does not find it. The link would go into {}.", folder.display()),
    }
}
