//! Spec files on the command line: reading them, pointing into them, and printing them.

use std::path::Path;

use serde_json::json;
use skerry_core::draft::Draft;
use skerry_core::file::{self, Source};
use skerry_core::{Error, Result};
use skerry_engine::Engine;

use crate::args::Format;
use crate::output::Output;

const WIDEST_EXCERPT: usize = 120;

pub struct SpecText {
    name: String,
    text: String,
}

impl SpecText {
    pub fn read(path: &Path) -> Result<Self> {
        Ok(match path.to_str() {
            Some("-") => {
                Self { name: "<stdin>".into(), text: skerry_engine::read_spec(std::io::stdin(), path)? }
            }
            _ => Self { name: path.display().to_string(), text: skerry_engine::read_spec_file(path)? },
        })
    }

    pub fn parse(&self) -> Result<Source> {
        Source::parse(&self.text).map_err(|error| self.excerpt(error))
    }

    /// Sets the error's log to each problem's place, as compilers and editors write it, and its line.
    pub fn excerpt(&self, mut error: Error) -> Error {
        let lines: Vec<_> = self.text.lines().collect();
        let is_alone = error.problems.len() == 1;
        for problem in &error.problems {
            let place =
                problem.line.map_or_else(|| self.name.clone(), |line| format!("{}:{line}", self.name));
            error.log.push(if is_alone {
                place
            } else {
                format!("{place}: {} {}", problem.message, problem.remedy)
            });
            if let Some((number, line)) =
                problem.line.and_then(|number| Some((number, lines.get((number as usize).checked_sub(1)?)?)))
            {
                error
                    .log
                    .push(format!("{number:>5} | {}", line.chars().take(WIDEST_EXCERPT).collect::<String>()));
            }
        }
        error
    }
}

pub fn print(engine: &Engine, name: &str, is_pool: bool, output: Output) -> Result<()> {
    let (kind, draft, spec, cluster) = if is_pool {
        let pool = engine.ready_pool(name)?;
        let spec = json!({"size": pool.size, "maxSize": pool.max_size, "cluster": pool.member.spec});
        (file::POOL_KIND, pool.draft(), spec, pool.member)
    } else {
        let cluster = engine.spec(name)?;
        (file::KIND, Draft::from(&cluster), json!(cluster.spec), cluster)
    };
    let metadata = json!({"name": cluster.name, "labels": cluster.labels});
    let mut document =
        json!({"apiVersion": file::API_VERSION, "kind": kind, "metadata": metadata, "spec": spec});
    drop_nulls(&mut document);
    output.result(&document, || vec![file::write(&draft).trim_end().into()]);
    Ok(())
}

fn drop_nulls(value: &mut serde_json::Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.values_mut().for_each(drop_nulls);
        fields.retain(|key, field| !field.is_null() && (key == "labels" || *field != json!({})));
    } else if let Some(items) = value.as_array_mut() {
        items.iter_mut().for_each(drop_nulls);
    }
}

pub fn print_schema() {
    Output(Format::Text).result(&(), || vec![file::SCHEMA.trim_end().into()]);
}
