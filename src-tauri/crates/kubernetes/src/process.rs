//! Helps to run the user's Kubernetes tools, such as credential plugins and Helm, with nobody at a terminal.

use std::path::Path;
use std::process::Stdio;

use tokio::process::Command;

const LINES_IN_ERROR: usize = 6;

/// Returns a command whose process gets no input and no console, and is killed when it is dropped.
pub fn unattended(program: &Path) -> Command {
    let mut command = Command::from(skerry_files::background_command(program));
    command.stdin(Stdio::null()).kill_on_drop(true);
    command
}

/// Returns the end of what a program has printed, as one line without a full stop, for use in an error message.
pub fn output_tail(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let lines: Vec<_> =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("level=")).collect();
    let tail = lines[lines.len().saturating_sub(LINES_IN_ERROR)..].join(" ");
    tail.trim_start_matches("Error: ").trim_end_matches('.').into()
}
