//! Reads a spec file that is named on the command line, and points into it when something is wrong.

use std::path::{Path, PathBuf};

use skerry_core::error::LogError;
use skerry_core::spec::file::SpecSource;
use skerry_core::{Error, Result};

const MAX_EXCERPT_WIDTH: usize = 120;

/// The text of a spec file or kind config.
pub struct SpecFile {
    /// What messages call the file.
    pub name: String,
    /// The file's path, which is absent for standard input.
    path: Option<PathBuf>,
    text: String,
}

impl SpecFile {
    /// Reads the file at `path`, or standard input if that is `-`.
    pub fn read(path: &Path) -> Result<Self> {
        if path.to_str() == Some("-") {
            let text = skerry_engine::read_spec(std::io::stdin(), path)?;
            return Ok(Self { name: "<stdin>".into(), path: None, text });
        }
        let text = skerry_engine::read_spec_file(path)?;
        Ok(Self { name: path.display().to_string(), path: Some(path.into()), text })
    }

    /// Parses the text. An error shows the lines that it is about.
    pub fn parse(&self) -> Result<SpecSource> {
        let current_folder = std::env::current_dir().or_debug("finding the current folder");
        skerry_engine::parse_spec(&self.text, self.path.as_deref(), current_folder.as_deref())
            .map_err(|error| self.add_excerpts(error))
    }

    /// Adds to the error's log each problem's place, as compilers and editors write it, and the text of its line.
    pub fn add_excerpts(&self, mut error: Error) -> Error {
        let lines: Vec<_> = self.text.lines().collect();
        let has_one_problem = error.problems.len() == 1;
        for problem in &error.problems {
            let place = match problem.line {
                Some(number) => format!("{}:{number}", self.name),
                None => self.name.clone(),
            };
            // A single problem is the error's own message, and is not repeated.
            if has_one_problem {
                error.log.push(place);
            } else {
                error.log.push(format!("{place}: {} {}", problem.message, problem.remedy));
            }
            if let Some(number) = problem.line
                && let Some(index) = (number as usize).checked_sub(1)
                && let Some(line) = lines.get(index)
            {
                let excerpt: String = line.chars().take(MAX_EXCERPT_WIDTH).collect();
                error.log.push(format!("{number:>5} | {excerpt}"));
            }
        }
        error
    }
}

/// Adds excerpts to `error` if the spec came from a file, and not from flags alone.
pub fn with_excerpts(error: Error, file: Option<&SpecFile>) -> Error {
    match file {
        Some(file) => file.add_excerpts(error),
        None => error,
    }
}
