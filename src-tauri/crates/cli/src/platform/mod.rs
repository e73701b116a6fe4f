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

    /// To outlive the terminal, and the process group, of whoever started this process.
    pub fn leave_session() {
        rustix::process::setsid().ok();
    }

    pub fn is_pipe(path: &Path) -> bool {
        path.metadata().is_ok_and(|it| it.file_type().is_fifo())
    }

    pub fn give_way_to(command: &mut Command) -> std::io::Result<()> {
        Err(command.exec())
    }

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

    pub fn give_way_to(command: &mut Command) -> std::io::Result<()> {
        command.status().map(drop)
    }

    pub fn fatal_signal(_: ExitStatus) -> Option<i32> {
        None
    }
}
