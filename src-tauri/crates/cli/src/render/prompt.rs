//! Asks the user questions.

use std::io::{IsTerminal, Read, Write};

use skerry_core::error::LogError;
use skerry_core::{Code, Error, Result};

const MAX_SECRET_BYTES: u64 = 8192;

/// Asks a yes-or-no question, and fails unless the answer is yes. Without a terminal, it points the user to `flag`.
pub fn confirm(question: &str, flag: &str) -> Result<()> {
    if !std::io::stdin().is_terminal() {
        return Err(Error::new(Code::NeedsApproval, format!("There is no terminal to ask on: {question}"))
            .remedy(format!("Add {flag} to go ahead.")));
    }
    write!(std::io::stderr(), "{question} [y/N] ").or_debug("asking a question");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).or_log("reading the answer");
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::new(Code::Cancelled, "Nothing was changed.")),
    }
}

/// Asks for a secret without showing it, or reads it from a pipe. `default` says what an empty answer stands for.
pub fn ask_secret(label: &str, default: Option<&str>) -> Result<String> {
    let unreadable = |error| {
        Error::new(Code::Invalid, format!("The secret could not be read: {error}.")).remedy("Pipe it in.")
    };
    if std::io::stdin().is_terminal() {
        let terminal = console::Term::stderr();
        let hint = default.map(|default| format!(" (empty for {default})")).unwrap_or_default();
        terminal.write_str(&format!("{label}{hint}: ")).map_err(unreadable)?;
        return terminal.read_secure_line().map_err(unreadable);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(MAX_SECRET_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    skerry_core::spec::file::encoding::decode(&bytes).map_err(|error| Error::invalid(vec![error.at("")]))
}
