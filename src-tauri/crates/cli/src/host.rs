//! `doctor` and `releases`: what this computer can run.

use console::style;
use skerry_core::diagnosis::{Demand, Finding, Level};
use skerry_core::draft::Draft;
use skerry_core::text::{listed, printable};
use skerry_core::{Error, Result};
use skerry_engine::Engine;

use crate::args::Doctor;
use crate::output::{Output, table};

/// Returns whether nothing stands in the way.
pub async fn doctor(arguments: Doctor, output: Output) -> Result<bool> {
    let release = arguments.release.as_deref().map(str::parse).transpose();
    let release =
        release.map_err(|fault: skerry_core::error::Fault| Error::invalid(vec![fault.at("--release")]))?;
    let mut diagnosis = skerry_engine::diagnose(Demand { new_nodes: arguments.nodes, release }).await;
    diagnosis.findings.push(match Engine::open() {
        Ok(engine) => Finding::ok("home", format!("State is kept in {}.", engine.home().root.display())),
        Err(error) => Finding::failed("home", error),
    });
    output.result(&diagnosis, || diagnosis.findings.iter().flat_map(lines).collect());
    Ok(diagnosis.blocker().is_none())
}

fn lines(finding: &Finding) -> impl Iterator<Item = String> {
    let level = match finding.level {
        Level::Ok => style("ok").green(),
        Level::Warning => style("warning").yellow(),
        Level::Error => style("error").red(),
    };
    let remedy =
        finding.remedy.as_deref().map(|remedy| format!("{:18}{}", "", style(printable(remedy)).cyan()));
    std::iter::once(format!("{level:8}{:10}{}", finding.check, printable(&finding.message))).chain(remedy)
}

pub async fn releases(engine: &Engine, connection: Option<String>, output: Output) -> Result<()> {
    let capabilities = engine
        .capabilities(&Draft { connection: connection.unwrap_or_default(), ..Draft::default() })
        .await?;
    output.result(&capabilities, || {
        let rows = capabilities.releases.iter().map(|offer| {
            let images = capabilities.images.iter().filter(|image| image.release == offer.release);
            let note = match &offer.obstacle {
                Some(obstacle) => format!("no: {obstacle}"),
                None if capabilities.default_release == Some(offer.release) => "yes, by default".into(),
                None => "yes".into(),
            };
            [offer.release.to_string(), note, listed(images.map(|image| printable(&image.reference)))]
        });
        table(
            ["RELEASE", "RUNS HERE", if capabilities.images.is_empty() { "" } else { "LOCAL IMAGES" }],
            rows,
        )
    });
    Ok(())
}
