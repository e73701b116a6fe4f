//! Results on standard output, everything else on standard error.

use std::io::{ErrorKind, IsTerminal, Write};
use std::sync::OnceLock;

use console::{Alignment, measure_text_width, pad_str, style};
use serde::Serialize;
use skerry_core::text::printable;
use skerry_core::{Code, Error, Result};

use crate::args::Format;

static LOST_RESULT: OnceLock<Error> = OnceLock::new();

#[derive(Clone, Copy)]
pub struct Output(pub Format);

impl Output {
    /// Prints `value` as JSON, or else the lines that `text` makes.
    pub fn result(self, value: &impl Serialize, text: impl FnOnce() -> Vec<String>) {
        let lines = match self.0 {
            Format::Json => vec![serde_json::to_string_pretty(value).unwrap_or_default()],
            Format::Text => text(),
        };
        let mut stdout = std::io::stdout().lock();
        // A reader such as `head` may leave early.
        if let Err(error) = lines.iter().try_for_each(|line| writeln!(stdout, "{line}"))
            && error.kind() != ErrorKind::BrokenPipe
        {
            LOST_RESULT.set(Error::file("write to", "standard output".as_ref(), error)).ok();
        }
    }

    /// Fails if a result could not be written, as to a file on a full disk.
    pub fn confirm_delivery(self) -> Result<()> {
        LOST_RESULT.get().cloned().map_or(Ok(()), Err)
    }

    pub fn failure(self, error: &Error) {
        self.result(&serde_json::json!({"error": error}), Vec::new);
        say(&format!("{} {}", style("error:").for_stderr().red().bold(), printable(&error.message)));
        let remedy = |indent: &str, remedy: &str| {
            say(&format!("{indent}{}", style(printable(remedy)).for_stderr().cyan()))
        };
        for line in &error.log {
            // A spec's excerpt is the point; a node's log is background.
            let line = style(printable(line)).for_stderr();
            say(&format!("  {}", if error.problems.is_empty() { line.dim() } else { line }));
        }
        if error.problems.len() > 1 && error.log.is_empty() {
            for problem in &error.problems {
                say(&format!(
                    "  {}: {}",
                    style(printable(&problem.field)).for_stderr().bold(),
                    printable(&problem.message)
                ));
                remedy("    ", &problem.remedy);
            }
        }
        if let Some(text) = &error.remedy {
            remedy("  ", text);
        }
    }
}

/// Writes a line to standard error, which may be closed when a terminal has gone.
pub fn say(line: &str) {
    // In one piece: stderr has no buffer, and other processes may share it.
    std::io::stderr().write_all(format!("{line}\n").as_bytes()).ok();
}

/// Asks a yes-or-no question. Without a terminal, `flag` has to answer it.
pub fn confirm(question: &str, flag: &str) -> Result<()> {
    if !std::io::stdin().is_terminal() {
        return Err(Error::new(Code::NeedsApproval, format!("There is no terminal to ask on: {question}"))
            .remedy(format!("Add {flag} to go ahead.")));
    }
    write!(std::io::stderr(), "{question} [y/N] ").ok();
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).ok();
    match answer.trim().to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::new(Code::Cancelled, "Nothing was changed.")),
    }
}

/// Aligns rows under a header. Cells may be coloured, so the caller makes users' text printable.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let header = header.map(|title| style(title).dim().to_string());
    let rows: Vec<_> = std::iter::once(header).chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0)
    });
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| pad_str(cell, width, Alignment::Left, None));
        cells.collect::<Vec<_>>().join("   ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

pub fn seconds(milliseconds: u32) -> String {
    format!("{:.1} s", f64::from(milliseconds) / 1000.0)
}

pub fn age(timestamp: &str) -> String {
    let Ok(then) = timestamp.parse::<jiff::Timestamp>() else { return String::new() };
    match jiff::Timestamp::now().duration_since(then).as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..7_200 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3_600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

pub fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".into(), |value| printable(&value.to_string()))
}
