//! `connection`, `adopt`, `disown` and `terraform`.

use std::io::{IsTerminal, Read};

use clap::{Args, Subcommand};
use serde_json::json;
use skerry_core::observed::Stranger;
use skerry_core::text::{printable, quoted};
use skerry_core::{Code, Error, Result};
use skerry_engine::{Connection, ConnectionDraft, Engine, Request};

use crate::args::Consent;
use crate::output::{Output, or_dash, say, table};

const LONGEST_SECRET: u64 = 8192;

#[derive(Subcommand)]
pub enum ConnectionCommand {
    /// List the connections, and where their credentials are
    #[command(visible_alias = "ls")]
    List,
    /// Test a connection and save it, with its secret in the keyring
    ///
    /// The secret is asked for, or read from standard input.
    Add(Add),
    /// Ask a connection what it offers
    Test { name: String },
    /// Remove a connection and its secret
    #[command(visible_alias = "rm")]
    Remove { name: String },
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// gridscale: userId, url. aks: subscription, tenant, clientId, location, resourceGroup, url, authority
    #[arg(value_name = "KEY=VALUE")]
    settings: Vec<String>,
    /// gridscale or aks [default: that of the connection of this name, or the name itself]
    #[arg(short, long)]
    provider: Option<String>,
    /// Change the connection of this name, keeping what is not stated
    #[arg(long)]
    replace: bool,
    /// Save it although it cannot be tested now
    #[arg(long)]
    no_test: bool,
}

pub async fn run(engine: &Engine, command: Option<ConnectionCommand>, output: Output) -> Result<()> {
    match command.unwrap_or(ConnectionCommand::List) {
        ConnectionCommand::List => {
            let connections = engine.connections()?;
            let row = |it: &Connection| [&it.name, &it.title, &it.source].map(|text| printable(text));
            output.result(&connections, || {
                table(["NAME", "PROVIDER", "CREDENTIALS"], connections.iter().map(row))
            });
            connections
                .iter()
                .filter_map(|it| it.trouble.as_ref())
                .for_each(|it| say(&printable(&it.explanation())));
        }
        ConnectionCommand::Add(arguments) => {
            let added = engine.add_connection(draft(engine, &arguments)?, !arguments.no_test).await?;
            output.result(&added, || {
                vec![printable(&format!("Saved {}. Its credentials are in {}.", added.name, added.source))]
            });
        }
        ConnectionCommand::Test { name } => {
            let message = engine.test_connection(&name).await?;
            output.result(&json!({"name": name, "message": message}), || vec![printable(&message)]);
        }
        ConnectionCommand::Remove { name } => {
            engine.remove_connection(&name).await?.iter().for_each(|warning| say(&printable(warning)));
            output.result(&json!({"name": name}), || vec![format!("Removed {name}.")]);
        }
    }
    Ok(())
}

fn draft(engine: &Engine, arguments: &Add) -> Result<ConnectionDraft> {
    let Add { name, replace, .. } = arguments;
    let existing = engine.connections()?.into_iter().find(|it| it.name == *name);
    let provider = arguments
        .provider
        .clone()
        .or(existing.as_ref().map(|it| it.provider.clone()))
        .unwrap_or(name.clone());
    let offer =
        skerry_engine::providers().into_iter().find(|offer| offer.name.eq_ignore_ascii_case(&provider));
    let secret = offer.and_then(|offer| offer.settings.into_iter().find(|setting| setting.is_secret));
    let refuse = |message: String, remedy| Err(Error::new(Code::Invalid, message).remedy(remedy));
    let mut draft =
        ConnectionDraft { name: name.clone(), provider, settings: Default::default(), replaces: *replace };
    for setting in &arguments.settings {
        // It is not quoted, since it may be a token.
        let Some((key, value)) = setting.split_once('=') else {
            return refuse("A setting has no “=”.".into(), "Write it like userId=UUID.");
        };
        if secret.is_some_and(|secret| secret.key.eq_ignore_ascii_case(&key.replace(['-', '_'], ""))) {
            let message = format!("The {} would stay in your shell's history.", quoted(key));
            return refuse(message, "Leave it out to be asked for it, or pipe it in.");
        }
        draft.settings.insert(key.into(), value.into());
    }
    if let Some(secret) = secret.filter(|_| *replace || existing.is_none() || !draft.settings.is_empty()) {
        let hint = if *replace { Some("what it was") } else { secret.default };
        draft.settings.insert(secret.key.into(), ask_secret(secret.label, hint)?);
    }
    Ok(draft)
}

fn ask_secret(label: &str, default: Option<&str>) -> Result<String> {
    let failed = |error| {
        Error::new(Code::Invalid, format!("The secret could not be read: {error}.")).remedy("Pipe it in.")
    };
    if std::io::stdin().is_terminal() {
        let terminal = console::Term::stderr();
        let hint = default.map(|default| format!(" (empty for {default})")).unwrap_or_default();
        return terminal
            .write_str(&format!("{label}{hint}: "))
            .and_then(|()| terminal.read_secure_line())
            .map_err(failed);
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(LONGEST_SECRET).read_to_end(&mut bytes).map_err(failed)?;
    skerry_core::encoding::decode(&bytes).map_err(|fault| Error::invalid(vec![fault.at("")]))
}

pub async fn strangers(engine: &Engine, connection: &str, output: Output) -> Result<()> {
    let strangers = engine.strangers(connection).await?;
    let row = |it: &Stranger| {
        let note = it
            .obstacle
            .as_deref()
            .or(it.is_claimed.then_some("another Skerry manages it"))
            .unwrap_or_default();
        [
            printable(&it.name),
            printable(&it.handle),
            or_dash(it.spec.release),
            printable(&it.billing),
            printable(note),
        ]
    };
    output.result(&strangers, || match strangers.is_empty() {
        true => vec![format!("{connection} has no other clusters.")],
        false => table(["NAME", "ID", "RELEASE", "BILLED", ""], strangers.iter().map(row)),
    });
    Ok(())
}

/// Adopts or disowns.
pub async fn hand_over(engine: &Engine, request: &Request, yes: bool, output: Output) -> Result<()> {
    crate::changes::carry_out(
        engine,
        request,
        Consent { yes, plan: None, allow_data_loss: false },
        false,
        output,
    )
    .await
}

pub async fn terraform(engine: &Engine, name: &str, output: Output) -> Result<()> {
    let content = engine.terraform(name).await?;
    output.result(&json!({"name": name, "content": content}), || vec![content.trim_end().into()]);
    Ok(())
}
