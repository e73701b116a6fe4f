//! A process that ends with its test.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use skerry_core::error::LogError;

pub struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Starts the command, with its output going to the file `log`.
    pub fn start(command: &mut Command, log: &Path) -> Self {
        let file = File::create(log).unwrap();
        let started = command.stdin(Stdio::null()).stdout(file.try_clone().unwrap()).stderr(file).spawn();
        let child = started.unwrap_or_else(|error| {
            panic!("{:?} could not start: {error}. Run the tests with scripts/test.", command.get_program())
        });
        Self { child, log: log.into() }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn output(&self) -> String {
        std::fs::read_to_string(&self.log).unwrap_or_default()
    }

    pub fn assert_running(&mut self) {
        let ended = self.child.try_wait().unwrap();
        assert!(ended.is_none(), "{} ends with {ended:?}:\n{}", self.log.display(), self.output());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).or_log("ending a process");
    }
}
