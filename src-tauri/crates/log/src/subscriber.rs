//! Connects `tracing` and the panic hook to the terminal and the file.

use std::fmt;
use std::io::{self, Write};
use std::panic::PanicHookInfo;
use std::sync::Arc;

use tracing_subscriber::filter::{FilterExt, filter_fn};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::{EnvFilter, Layer, Registry};

use crate::file::LogFile;
use crate::filter::{FILTER_VARIABLE, UserFilter, Verbosity, is_own_target};
use crate::line::sanitize;

type BoxedLayer = Box<dyn Layer<Registry> + Send + Sync>;

/// The places to which a process is going to log.
#[derive(Default)]
pub struct Destinations {
    filter: UserFilter,
    /// Why `SKERRY_LOG` is ignored, if it is.
    filter_error: Option<String>,
    layers: Vec<BoxedLayer>,
    file: Option<LogFile>,
}

impl Destinations {
    /// Reads `SKERRY_LOG`, and tells the user through `print` if it is not a filter.
    pub fn from_environment(print: fn(&str)) -> Self {
        let text = std::env::var_os(FILTER_VARIABLE).unwrap_or_default();
        match UserFilter::parse(&text.to_string_lossy()) {
            Ok(filter) => Self { filter, ..Self::default() },
            Err(message) => {
                print(&message);
                Self { filter_error: Some(message), ..Self::default() }
            }
        }
    }

    /// Adds the terminal, if the user has asked to see anything there.
    pub fn with_terminal(
        mut self,
        verbosity: Verbosity,
        print: impl Fn(&str) + Send + Sync + 'static,
    ) -> Self {
        if let Some(filter) = self.filter.for_terminal(verbosity) {
            self.layers.push(layer(filter, SystemTime, print));
        }
        self
    }

    /// Adds the file.
    pub fn with_file(mut self, file: LogFile) -> Self {
        if let Some(message) = &self.filter_error {
            append_unfiltered(&file, "WARN", message);
        }
        self.file = Some(file.clone());
        self.layers.push(layer(self.filter.for_file(), TimeAndProcess, move |line| file.append(line)));
        self
    }

    /// Makes these the destinations of the whole process. Only the first call has an effect.
    pub fn install(self) {
        if self.layers.is_empty() {
            return;
        }
        if tracing::subscriber::set_global_default(Registry::default().with(self.layers)).is_err() {
            tracing::warn!("the log is already set up");
        } else if let Some(file) = self.file {
            log_panics(file);
        }
    }
}

/// Writes a line to standard error, which a desktop app may not have.
pub fn print_to_stderr(line: &str) {
    writeln!(io::stderr(), "{line}").ok();
}

/// Returns a layer that hands those of Skerry's own events that pass `filter` to `write_line`.
fn layer(
    filter: EnvFilter,
    timer: impl FormatTime + Send + Sync + 'static,
    write_line: impl Fn(&str) + Send + Sync + 'static,
) -> BoxedLayer {
    // Libraries log headers and bodies, so no filter of the user's lets them through.
    let own_events = filter_fn(|metadata| is_own_target(metadata.target()));
    tracing_subscriber::fmt::layer()
        .with_ansi(false)
        .with_timer(timer)
        .with_writer(Arc::new(EventWriter(write_line)))
        .with_filter(own_events.and(filter))
        .boxed()
}

/// Sanitizes each event, which the formatter delivers in a single write, and passes it on as one line.
struct EventWriter<F>(F);

impl<F: Fn(&str)> Write for &EventWriter<F> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let text = String::from_utf8_lossy(event);
        (self.0)(&sanitize(text.trim_end_matches('\n')));
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Begins a line with the time and the process id, since several processes share the file.
struct TimeAndProcess;

impl FormatTime for TimeAndProcess {
    fn format_time(&self, writer: &mut Writer<'_>) -> fmt::Result {
        SystemTime.format_time(writer)?;
        write!(writer, " [{}]", std::process::id())
    }
}

/// Writes each panic to `file`, and then to standard error as usual.
///
/// It bypasses `tracing`, so that no filter hides a panic, and one that happens while logging is recorded too.
fn log_panics(file: LogFile) {
    let previous_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        append_unfiltered(&file, "ERROR", &describe_panic(panic));
        previous_hook(panic);
    }));
}

fn describe_panic(panic: &PanicHookInfo<'_>) -> String {
    let thread = std::thread::current();
    let thread_name = thread.name().unwrap_or("unnamed");
    let place = panic.location().map_or_else(|| "an unknown place".to_owned(), ToString::to_string);
    let message = panic.payload_as_str().unwrap_or("no message");
    format!("thread '{thread_name}' panicked at {place}: {message}")
}

/// Appends a line in the form that events have.
fn append_unfiltered(file: &LogFile, level: &str, message: &str) {
    let mut prefix = String::new();
    // Writing to a string does not fail.
    TimeAndProcess.format_time(&mut Writer::new(&mut prefix)).ok();
    file.append(&sanitize(&format!("{prefix} {level:>5} skerry_log: {message}")));
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    fn with_filter(text: &str) -> Destinations {
        Destinations { filter: UserFilter::parse(text).unwrap(), ..Destinations::default() }
    }

    fn emit_samples() {
        tracing::info!(target: "skerry_engine", "engine-info");
        tracing::debug!(target: "skerry_engine", "engine-debug");
        tracing::debug!(target: "skerry_docker::client", "docker-debug");
        tracing::error!(target: "bollard::read", "foreign");
    }

    fn terminal_lines(filter: &str, verbosity: Verbosity, emit: fn()) -> Vec<String> {
        let lines = Arc::new(Mutex::new(Vec::new()));
        let printed = lines.clone();
        let print = move |line: &str| printed.lock().unwrap().push(line.to_owned());
        let destinations = with_filter(filter).with_terminal(verbosity, print);
        tracing::subscriber::with_default(Registry::default().with(destinations.layers), emit);
        lines.lock().unwrap().clone()
    }

    fn last_words<'a>(lines: impl Iterator<Item = &'a str>) -> String {
        lines.filter_map(|line| line.rsplit(' ').next()).collect::<Vec<_>>().join(" ")
    }

    fn file_text(file: &LogFile) -> String {
        file.existing_paths().iter().map(|path| std::fs::read_to_string(path).unwrap()).collect()
    }

    /// The cases share one test, since `tracing` caches per process whether anyone listens to an event.
    #[test]
    fn only_own_events_of_the_chosen_levels_are_written_and_each_as_one_safe_line() {
        let all = "engine-info engine-debug docker-debug";
        let terminal_cases = [
            ("", Verbosity::Info, "engine-info"),
            ("", Verbosity::Debug, all),
            ("off", Verbosity::Info, "engine-info"),
            ("skerry=debug", Verbosity::Silent, all),
            ("skerry_docker=debug", Verbosity::Silent, "docker-debug"),
            ("skerry_docker=debug", Verbosity::Info, "engine-info docker-debug"),
            ("trace,bollard=trace", Verbosity::Silent, all),
        ];
        for (filter, verbosity, expected) in terminal_cases {
            let lines = terminal_lines(filter, verbosity, emit_samples);
            assert_eq!(last_words(lines.iter().map(String::as_str)), expected, "{filter} {verbosity:?}");
        }

        let file_cases =
            [("", "engine-info"), ("off", ""), ("trace", all), ("skerry_docker", "engine-info docker-debug")];
        for (filter, expected) in file_cases {
            let home = tempfile::tempdir().unwrap();
            let file = LogFile::create(home.path());
            let destinations = with_filter(filter).with_file(file.clone());
            tracing::subscriber::with_default(Registry::default().with(destinations.layers), emit_samples);
            assert_eq!(last_words(file_text(&file).lines()), expected, "{filter}");
        }

        let lines = terminal_lines("trace", Verbosity::Silent, || {
            let _span = tracing::info_span!(target: "kube_client", "request", header = "hunter2").entered();
            tracing::info!(name = %"a\nb\u{1b}[2J", "asked https://me:hunter2@registry.test\nERROR forged");
        });
        assert_eq!(lines.len(), 1);
        assert!(!lines[0].contains(['\n', '\u{1b}']) && !lines[0].contains("hunter2"), "{lines:?}");
    }

    #[test]
    fn a_panic_is_logged_with_its_place() {
        let home = tempfile::tempdir().unwrap();
        let file = LogFile::create(home.path());
        log_panics(file.clone());
        std::thread::spawn(|| panic!("out of order\nBearer hunter2")).join().unwrap_err();
        let text = file_text(&file);
        let line = text.lines().find(|line| line.contains("out of order")).unwrap();
        assert!(line.contains(&format!("[{}] ERROR", std::process::id())), "{line}");
        assert!(line.contains(&format!("panicked at {}:", file!())), "{line}");
        assert!(line.ends_with(r"out of order\nBearer [masked]"), "{line}");
    }
}
