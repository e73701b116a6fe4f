//! What differs between operating systems.

mod signals;

pub use signals::Signals;
pub use system::*;

#[cfg(unix)]
mod system {
    use std::os::unix::fs::FileTypeExt;
    use std::os::unix::process::{CommandExt, ExitStatusExt};
    use std::path::Path;
    use std::process::{Command, ExitStatus};

    use skerry_core::error::LogError;

    /// Lets this process outlive the terminal, and the process group, of whoever started it.
    pub fn leave_session() {
        // This fails in a process that leads its group already.
        rustix::process::setsid().or_debug("starting a new session");
    }

    /// Returns whether `path` is a named pipe, such as one that `<(…)` makes in a shell.
    pub fn is_pipe(path: &Path) -> bool {
        path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo())
    }

    /// Replaces this process with `command`, and so returns only if that cannot be started.
    pub fn exec(command: &mut Command) -> std::io::Result<()> {
        Err(command.exec())
    }

    /// Returns the signal that ended a process, if one did.
    pub fn fatal_signal(status: ExitStatus) -> Option<i32> {
        status.signal()
    }
}

#[cfg(not(unix))]
mod system {
    use std::path::Path;
    use std::process::{Command, ExitStatus};

    pub fn leave_session() {}

    pub fn is_pipe(_: &Path) -> bool {
        false
    }

    /// Runs `command` to its end, since this system cannot replace a process.
    pub fn exec(command: &mut Command) -> std::io::Result<()> {
        command.status()?;
        Ok(())
    }

    pub fn fatal_signal(_: ExitStatus) -> Option<i32> {
        None
    }
}
