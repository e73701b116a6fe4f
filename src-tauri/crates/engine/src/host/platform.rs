//! What differs between operating systems.

use std::path::Path;
use std::process::Command;

/// The environment variable that names the folder of Skerry's home.
pub const HOME_VARIABLE: &str = "SKERRY_HOME";

/// Whether a file can be removed while it is open. Windows would keep its name blocked until it is closed.
pub const CAN_REMOVE_OPEN_FILES: bool = cfg!(unix);

/// The name of the home within the local data folder. On Windows, the app itself is installed in `Skerry` there.
pub const HOME_FOLDER: &str = if cfg!(windows) { "skerry-data" } else { "skerry" };

/// The flags with which the login item starts the keeper. Windows gives it a console, whose closing would end it.
pub const KEEPER_LOGIN_FLAGS: &[&str] = if cfg!(windows) { &["--detach"] } else { &[] };

/// Starts `skerry keeper` with none of this process's descriptors. The keeper leaves its session by itself.
#[cfg(unix)]
pub fn spawn_keeper(program: &str, home: &Path) -> std::io::Result<()> {
    use std::process::Stdio;

    const FIRST_AFTER_STDERR: i32 = 3;

    close_fds::set_fds_cloexec_threadsafe(FIRST_AFTER_STDERR, &[]);
    let mut command = Command::new(program);
    command.arg("keeper").env(HOME_VARIABLE, home).current_dir(std::env::temp_dir());
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    Ok(())
}

/// Starts `skerry keeper` with no console and none of this process's handles. `Command` would pass on every
/// inheritable one, whatever the child's standard streams are.
#[cfg(windows)]
pub fn spawn_keeper(program: &str, home: &Path) -> std::io::Result<()> {
    use winsafe::co::CREATE;

    let command_line =
        format!("{} keeper --home {}", quote_argument(program), quote_argument(&home.to_string_lossy()));
    let inherits_handles = false;
    let folder = std::env::temp_dir();
    winsafe::CreateProcess(
        Some(program),
        Some(command_line.as_str()),
        None,
        None,
        inherits_handles,
        CREATE::DETACHED_PROCESS | CREATE::NEW_PROCESS_GROUP,
        &[],
        folder.to_str(),
        &mut winsafe::STARTUPINFO::default(),
    )
    .map_err(|error| std::io::Error::from_raw_os_error(error.raw().cast_signed()))?;
    Ok(())
}

/// Gives the command a console window of its own on Windows. On Unix, a terminal is a program like any other.
pub fn in_own_console(command: &mut Command) -> &mut Command {
    #[cfg(windows)]
    {
        const CREATE_NEW_CONSOLE: u32 = 0x10;
        std::os::windows::process::CommandExt::creation_flags(command, CREATE_NEW_CONSOLE);
    }
    command
}

/// Quotes one argument for this system's login items: a desktop entry, a property list or a command line. The
/// library that writes those inserts each argument as it is.
pub fn quote_argument(argument: &str) -> String {
    if cfg!(target_os = "macos") {
        argument.replace('&', "&amp;").replace('<', "&lt;")
    } else if cfg!(windows) {
        // Backslashes before a quote count in pairs.
        format!("\"{argument}{}\"", &argument[argument.trim_end_matches('\\').len()..])
    } else {
        let escape = |character: char| match character {
            '"' | '`' | '$' => format!(r"\\{character}"),
            '\\' => r"\\\\".into(),
            '%' => "%%".into(),
            '\n' => r"\n".into(),
            _ => character.into(),
        };
        format!("\"{}\"", argument.chars().map(escape).collect::<String>())
    }
}

/// The symbolic link to the `skerry` command, in a folder that is usually on the `PATH`.
#[cfg(unix)]
pub mod path_link {
    use std::path::{Path, PathBuf};

    pub fn path() -> Option<PathBuf> {
        Some(dirs::home_dir()?.join(".local/bin/skerry"))
    }

    /// Returns the real path of a program. macOS names a program by the link through which it was started.
    pub fn resolved(program: PathBuf) -> PathBuf {
        program.canonicalize().unwrap_or(program)
    }

    pub fn target(link: &Path) -> Option<PathBuf> {
        link.read_link().ok()
    }

    pub fn create(link: &Path, program: &Path) -> std::io::Result<()> {
        std::os::unix::fs::symlink(program, link)
    }
}

/// The script that starts the `skerry` command, in a folder that is usually on the `PATH`. Making a symbolic link
/// would need an administrator.
#[cfg(windows)]
pub mod path_link {
    use std::path::{Path, PathBuf};

    pub fn path() -> Option<PathBuf> {
        Some(dirs::data_local_dir()?.join(r"Microsoft\WindowsApps\skerry.cmd"))
    }

    pub fn resolved(program: PathBuf) -> PathBuf {
        program
    }

    pub fn target(link: &Path) -> Option<PathBuf> {
        let script = std::fs::read_to_string(link).ok()?;
        let written = script.strip_prefix("@\"")?.strip_suffix("\" %*")?.replace("%%", "%");
        Some(written.replace(OWN_FOLDER, &dirs::data_local_dir()?.to_string_lossy()).into())
    }

    pub fn create(link: &Path, program: &Path) -> std::io::Result<()> {
        let escaped = |path: &Path| path.to_string_lossy().replace('%', "%%");
        let written = match dirs::data_local_dir().and_then(|folder| program.strip_prefix(folder).ok()) {
            Some(within) => format!(r"{OWN_FOLDER}\{}", escaped(within)),
            None => escaped(program),
        };
        std::fs::write(link, format!("@\"{written}\" %*"))
    }

    /// The script names the local data folder by this variable, since the folder's path holds the user's name and cmd
    /// does not read UTF-8.
    const OWN_FOLDER: &str = "%LOCALAPPDATA%";
}
