//! What differs between operating systems.

use std::fs::DirBuilder;
use std::process::Command;

/// Windows keeps the name of a removed file blocked while it is open.
pub const CAN_REMOVE_OPEN_FILES: bool = cfg!(unix);

/// Within the local data folder. On Windows, `Skerry` there is where the app is installed.
pub const HOME_FOLDER: &str = if cfg!(windows) { "skerry-data" } else { "skerry" };

/// On Windows, a folder inherits the profile's access rules.
pub fn private_folder_builder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true);
    builder
}

/// On Unix, the keeper leaves its session by itself.
pub fn detached(command: &mut Command) -> &mut Command {
    #[cfg(windows)]
    {
        const DETACHED_PROCESS_IN_NEW_GROUP: u32 = 0x208;
        std::os::windows::process::CommandExt::creation_flags(command, DETACHED_PROCESS_IN_NEW_GROUP);
    }
    command
}

/// On Unix, a terminal is a program like any other.
pub fn in_own_console(command: &mut Command) -> &mut Command {
    #[cfg(windows)]
    {
        const CREATE_NEW_CONSOLE: u32 = 0x10;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_CONSOLE);
    }
    command
}

/// A file in a folder that is usually on the `PATH`, which starts a program elsewhere.
#[cfg(unix)]
pub mod launcher {
    use std::path::{Path, PathBuf};

    pub fn path() -> Option<PathBuf> {
        Some(dirs::home_dir()?.join(".local/bin/skerry"))
    }

    /// macOS names a program by the link through which it was started.
    pub fn resolved(program: PathBuf) -> PathBuf {
        program.canonicalize().unwrap_or(program)
    }

    pub fn target(launcher: &Path) -> Option<PathBuf> {
        launcher.read_link().ok()
    }

    pub fn create(launcher: &Path, program: &Path) -> std::io::Result<()> {
        std::os::unix::fs::symlink(program, launcher)
    }
}

/// A symbolic link would need an administrator.
#[cfg(windows)]
pub mod launcher {
    use std::path::{Path, PathBuf};

    pub fn path() -> Option<PathBuf> {
        Some(dirs::data_local_dir()?.join(r"Microsoft\WindowsApps\skerry.cmd"))
    }

    pub fn resolved(program: PathBuf) -> PathBuf {
        program
    }

    pub fn target(launcher: &Path) -> Option<PathBuf> {
        let script = std::fs::read_to_string(launcher).ok()?;
        let written = script.strip_prefix("@\"")?.strip_suffix("\" %*")?.replace("%%", "%");
        Some(written.replace(OWN_FOLDER, &dirs::data_local_dir()?.to_string_lossy()).into())
    }

    pub fn create(launcher: &Path, program: &Path) -> std::io::Result<()> {
        let escaped = |path: &Path| path.to_string_lossy().replace('%', "%%");
        let written = match dirs::data_local_dir().and_then(|folder| program.strip_prefix(folder).ok()) {
            Some(within) => format!(r"{OWN_FOLDER}\{}", escaped(within)),
            None => escaped(program),
        };
        std::fs::write(launcher, format!("@\"{written}\" %*"))
    }

    /// It holds the user's name, and cmd does not read UTF-8.
    const OWN_FOLDER: &str = "%LOCALAPPDATA%";
}
