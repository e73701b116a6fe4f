//! Shows the steps of a running operation: live on a terminal, and as plain lines elsewhere.

use std::io::IsTerminal;
use std::sync::{Mutex, MutexGuard, PoisonError};

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use skerry_core::text::printable;
use skerry_engine::{Operation, Step, StepStatus, wire_name};

use super::format::{note, seconds};
use super::output::print_stderr;

/// How far a download goes between two plain lines.
const PERCENT_PER_LINE: u8 = 20;
const BAR_TEMPLATE: &str = "{spinner:.cyan} {msg:44} {bar:24.cyan} {pos}%";
const SPINNER_TEMPLATE: &str = "{spinner:.cyan} {msg:44} {elapsed:>7.dim}";

/// The bar that is on the terminal now. Log lines come from any thread, and have to find it.
static VISIBLE_BAR: Mutex<Option<ProgressBar>> = Mutex::new(None);

fn visible_bar() -> MutexGuard<'static, Option<ProgressBar>> {
    VISIBLE_BAR.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Writes a line to standard error. A progress bar is taken away first, and drawn again below the line.
pub fn print_above_progress(line: &str) {
    let bar = visible_bar().clone();
    match bar {
        Some(bar) => bar.suspend(|| print_stderr(line)),
        None => print_stderr(line),
    }
}

/// A bar for work that is no operation, such as an export. It shows only on a terminal, and until it is dropped.
pub struct TransferDisplay(ProgressBar);

impl TransferDisplay {
    /// Returns a bar at zero.
    pub fn new(title: &str) -> Self {
        Self(ProgressBar::new(100).with_style(progress_style(BAR_TEMPLATE)).with_message(title.to_owned()))
    }

    /// Moves the bar on.
    pub fn update(&self, percent: u8) {
        self.0.set_position(percent.into());
    }
}

impl Drop for TransferDisplay {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// The progress of one operation on standard error. Dropping it clears the bar.
pub struct ProgressDisplay {
    /// The line of the running step. It is absent unless standard error is a capable terminal.
    bar: Option<ProgressBar>,
    steps_shown: usize,
    notices_shown: usize,
    /// The percentage in the last plain line about the running step.
    percent_shown: Option<u8>,
}

impl ProgressDisplay {
    /// Returns a display that has shown nothing yet.
    pub fn new() -> Self {
        let is_dumb = std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        let is_live = std::io::stderr().is_terminal() && !is_dumb;
        let bar = is_live.then(|| ProgressBar::new(100).with_style(progress_style(SPINNER_TEMPLATE)));
        visible_bar().clone_from(&bar);
        Self { bar, steps_shown: 0, notices_shown: 0, percent_shown: None }
    }

    /// Shows what has happened in `operation` since the last call.
    pub fn update(&mut self, operation: &Operation) {
        for step in operation.steps.iter().skip(self.steps_shown) {
            match step.status {
                StepStatus::Done | StepStatus::Stopped => self.show_ended(step),
                StepStatus::Running => self.show_running(step),
                StepStatus::Pending | StepStatus::Unknown => {}
            }
        }
        for notice in operation.notices.iter().skip(self.notices_shown) {
            print_above_progress(&note(notice));
        }
        self.notices_shown = operation.notices.len();
    }

    fn show_ended(&mut self, step: &Step) {
        if let Some(bar) = &self.bar {
            print_above_progress(&terminal_step_line(step));
            bar.reset();
        } else {
            print_stderr(&plain_step_line(step));
        }
        self.steps_shown += 1;
        self.percent_shown = None;
    }

    fn show_running(&mut self, step: &Step) {
        if let Some(bar) = &self.bar {
            let template = if step.percent.is_some() { BAR_TEMPLATE } else { SPINNER_TEMPLATE };
            bar.set_style(progress_style(template));
            bar.set_position(step.percent.unwrap_or(0).into());
            bar.set_message(title(step));
        } else if let Some(percent) = step.percent
            && self.percent_shown.is_none_or(|shown| percent >= shown + PERCENT_PER_LINE)
        {
            print_stderr(&format!("{}: {percent}%", title(step)));
            self.percent_shown = Some(percent);
        }
    }
}

impl Drop for ProgressDisplay {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
        *visible_bar() = None;
    }
}

fn progress_style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_spinner())
}

fn title(step: &Step) -> String {
    match &step.detail {
        Some(detail) => printable(&format!("{} ({detail})", step.name)),
        None => printable(&step.name),
    }
}

/// Returns a step as a coloured mark, its title and its duration, in columns.
fn terminal_step_line(step: &Step) -> String {
    let mark = match step.status {
        StepStatus::Done => style("✓").green(),
        StepStatus::Stopped => style("✕").red(),
        StepStatus::Running => style("◐").cyan(),
        StepStatus::Pending | StepStatus::Unknown => style("○").dim(),
    };
    let duration = step.duration_ms.map(seconds).unwrap_or_default();
    format!("{} {:44} {:>7}", mark.for_stderr(), title(step), style(duration).for_stderr().dim())
}

/// Returns a step in words, for a CI log or the history.
pub fn plain_step_line(step: &Step) -> String {
    let Some(duration) = step.duration_ms.map(seconds) else {
        return format!("{}: {}", title(step), wire_name(step.status));
    };
    let outcome = match step.status {
        StepStatus::Done => "done in",
        StepStatus::Stopped => "stopped after",
        StepStatus::Running => "running",
        StepStatus::Pending => "pending",
        StepStatus::Unknown => "unknown after",
    };
    format!("{}: {outcome} {duration}", title(step))
}
