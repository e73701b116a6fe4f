//! Decides which events are logged.

use skerry_core::text::quoted;
use tracing_subscriber::EnvFilter;
use tracing_subscriber::filter::{Directive, LevelFilter};

/// The environment variable that holds a filter, such as `debug` or `info,skerry_docker=debug`.
pub const FILTER_VARIABLE: &str = "SKERRY_LOG";

/// How much the user wants to see on the terminal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verbosity {
    /// Nothing is shown, unless `SKERRY_LOG` asks for it.
    Silent,
    /// Operations, steps, decisions and failures are shown.
    Info,
    /// Requests and expected failures are shown as well.
    Debug,
}

impl Verbosity {
    /// Returns the verbosity for the number of times that `-v` was given.
    pub fn from_flag_count(count: u8) -> Self {
        match count {
            0 => Self::Silent,
            1 => Self::Info,
            _ => Self::Debug,
        }
    }
}

/// The filter that the user has put in `SKERRY_LOG`.
#[derive(Default)]
pub struct UserFilter(Vec<Directive>);

impl UserFilter {
    /// Parses a filter. The error is a message for the user.
    pub fn parse(text: &str) -> Result<Self, String> {
        let parts = text.split(',').map(str::trim).filter(|part| !part.is_empty());
        parts.map(parse_directive).collect::<Result<_, _>>().map(Self)
    }

    /// Returns the filter for the terminal, or `None` if that stays silent. `-v` overrides the user's general level.
    pub fn for_terminal(&self, verbosity: Verbosity) -> Option<EnvFilter> {
        let mut directives = self.0.clone();
        match verbosity {
            Verbosity::Silent => {}
            Verbosity::Info => directives.push(LevelFilter::INFO.into()),
            Verbosity::Debug => directives.push(LevelFilter::DEBUG.into()),
        }
        if directives.is_empty() {
            return None;
        }
        Some(combine(directives))
    }

    /// Returns the filter for the file, which is at `info` wherever the user has named no level.
    pub fn for_file(&self) -> EnvFilter {
        let mut directives = vec![LevelFilter::INFO.into()];
        directives.extend(self.0.iter().cloned());
        combine(directives)
    }
}

/// Builds a filter in which, of two directives for the same target, the later one holds.
fn combine(directives: Vec<Directive>) -> EnvFilter {
    directives.into_iter().fold(EnvFilter::default(), EnvFilter::add_directive)
}

fn parse_directive(text: &str) -> Result<Directive, String> {
    // The library takes any lone word for a target, so a misspelt level would silently turn the log off.
    let is_meaningful = text.contains('=') || text.parse::<LevelFilter>().is_ok() || is_own_target(text);
    match text.parse() {
        Ok(directive) if is_meaningful => Ok(directive),
        _ => Err(format!(
            "{FILTER_VARIABLE} is ignored, since {} is not a filter. Use off, error, warn, info, debug or trace, \
             or a list such as info,skerry_docker=debug.",
            quoted(text)
        )),
    }
}

/// Returns whether `target` is a module of one of Skerry's crates.
pub fn is_own_target(target: &str) -> bool {
    target == "skerry" || target.starts_with("skerry_") || target.starts_with("skerry::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bad_filter_is_explained() {
        for text in ["debgu", "info,skerry_docker=loud", "bollard", "a=b=c", "\u{1b}[2J"] {
            let message = UserFilter::parse(text).err().expect(text);
            assert!(message.starts_with("SKERRY_LOG is ignored, since “"), "{message}");
            assert!(!message.contains('\u{1b}'));
        }
        for text in ["", "DEBUG", "off", "skerry_docker", "warn, skerry_engine::keeper=trace,", "hyper=off"] {
            assert!(UserFilter::parse(text).is_ok(), "{text}");
        }
    }

    #[test]
    fn the_terminal_is_silent_by_default() {
        assert!(UserFilter::default().for_terminal(Verbosity::from_flag_count(0)).is_none());
    }
}
