//! `kubeconfig`, `env`, `context` and `exports`.

use std::io::IsTerminal;
use std::path::Path;

use console::style;
use serde_json::json;
use skerry_core::text::{printable, quoted};
use skerry_core::{Code, Error, Result};
use skerry_engine::{Engine, ExportView, Exported, Guide, Selection, Shell, Tool, ToolKind, word};

use crate::args::Kubeconfig;
use crate::output::{Output, say, table};

pub async fn kubeconfig(engine: &Engine, arguments: Kubeconfig, output: Output) -> Result<()> {
    let Kubeconfig { name, dir, switch, .. } = &arguments;
    let merging = (arguments.merge || *switch).then_some(Tool::Kubectl);
    let tool = arguments.to.as_deref().map(str::parse).transpose()?.or(merging);
    if arguments.withdraw {
        let notes = engine.withdraw(name, Selection { tool, path: dir.clone() }).await?;
        output.result(&json!({"name": name, "notes": notes}), || match notes.is_empty() {
            true => vec![format!("{name} has no such export.")],
            false => lines(&notes),
        });
        return Ok(());
    }
    if arguments.renew {
        engine.renew(name).await?;
    }
    if arguments.exec || arguments.no_exec {
        lines(&engine.set_self_renewal(name, arguments.exec).await?).iter().for_each(|line| say(line));
    }
    let Some(tool) = tool else { return print(engine, &arguments, output).await };
    let exported = match tool.kind() {
        kind if kind == ToolKind::Folder || dir.is_some() => {
            engine
                .point_folder(name, tool, dir.as_deref().unwrap_or(Path::new(".")), !arguments.no_open)
                .await?
        }
        ToolKind::Launch => return become_tool(engine, name, tool).await,
        ToolKind::Merge => engine.merge(name, *switch).await?,
        ToolKind::File => engine.export_for_container(name).await?,
        _ => {
            let path = engine.kubeconfig_path(name).await?.display().to_string();
            Exported { path, context: engine.cluster(name).await?.context, notes: Vec::new() }
        }
    };
    let Guide { steps } = engine.guide(name, tool).await?;
    let mut result = json!(exported);
    (result["name"], result["steps"]) = (json!(name), json!(steps));
    output.result(&result, || {
        let mut text = lines(&exported.notes);
        for step in &steps {
            text.push(printable(&step.text));
            text.extend(
                step.code.iter().flat_map(|code| code.lines()).map(|line| format!("  {}", printable(line))),
            );
        }
        text
    });
    Ok(())
}

/// Says where kubectl points, now that the cluster is ready. With `switch`, it fails unless that is the cluster.
pub async fn pointing(engine: &Engine, name: &str, switch: bool) -> Result<Vec<String>> {
    if switch {
        let ready =
            |error: Error| Error { message: format!("{name} is ready, but: {}", error.message), ..error };
        return Ok(lines(&engine.merge(name, true).await.map_err(ready)?.notes));
    }
    let access = engine.access()?;
    if access.current_cluster.as_deref() == Some(name) {
        return Ok(lines(&[engine.pointing(access.current_context.as_ref())]));
    }
    let mut notes = vec![engine.pointing(None)];
    if let Ok(line) = Shell::of_user().export(&engine.kubeconfig_path(name).await?) {
        notes.extend([format!("To use {name} in this shell:"), format!("  {line}")]);
    }
    notes.extend(["To use it everywhere:".into(), format!("  skerry kubeconfig {name} --use")]);
    Ok(lines(&notes))
}

fn lines(notes: &[String]) -> Vec<String> {
    notes.iter().map(|note| printable(note)).collect()
}

async fn print(engine: &Engine, arguments: &Kubeconfig, output: Output) -> Result<()> {
    let name = &arguments.name;
    let path = engine.kubeconfig_path(name).await?.display().to_string();
    if let Some(destination) = &arguments.save {
        engine.save_kubeconfig(name, destination, false).await?;
        let path = destination.display().to_string();
        output.result(&json!({"name": name, "path": path}), || vec![format!("Saved {}.", printable(&path))]);
    } else if arguments.path {
        output.result(&json!({"name": name, "path": path}), || vec![path.clone()]);
    } else {
        let text = engine.kubeconfig(name).await?;
        output.result(&json!({"name": name, "path": path, "content": text}), || vec![text.trim_end().into()]);
    }
    Ok(())
}

/// The CLI is in a terminal already, so the tool takes its place there.
async fn become_tool(engine: &Engine, name: &str, tool: Tool) -> Result<()> {
    let mut command = engine.in_place(name, tool).await?.command();
    crate::platform::give_way_to(&mut command)
        .map_err(|error| Error::file("start", command.get_program().as_ref(), error))
}

pub async fn env(engine: &Engine, name: &str, shell: Option<&str>, output: Output) -> Result<()> {
    let kind = match shell {
        None => Shell::of_user(),
        Some("sh") => Shell::Bash,
        Some(named) => Shell::named(named).ok_or_else(|| {
            Error::new(Code::Invalid, format!("Skerry knows no shell called {}.", quoted(named)))
                .remedy("Choose from: bash, zsh, fish, powershell.")
        })?,
    };
    let path = engine.kubeconfig_path(name).await?;
    let line = kind.export(&path)?;
    output
        .result(&json!({"name": name, "shell": kind, "command": line, "env": {"KUBECONFIG": path}}), || {
            vec![line.clone()]
        });
    if std::io::stdout().is_terminal() {
        let flag = shell.map(|_| format!(" --shell {}", word(kind))).unwrap_or_default();
        say(&format!("To run it: {}", kind.evaluation(&format!("skerry env {name}{flag}"))));
    }
    Ok(())
}

pub async fn context(engine: &Engine, name: Option<String>, output: Output) -> Result<()> {
    if let Some(name) = name {
        let pointing = engine.switch_context(&name).await?;
        output.result(&json!({"currentContext": name}), || vec![printable(&pointing)]);
        return Ok(());
    }
    let access = engine.access()?;
    if let Some(trouble) = access.trouble {
        return Err(trouble);
    }
    let result =
        json!({"currentContext": access.current_context, "contexts": access.contexts, "files": access.files});
    output.result(&result, || {
        let rows = access.contexts.iter().map(|context| {
            let is_current = access.current_context.as_ref() == Some(&context.name);
            let cluster = context.cluster.as_ref().map(|cluster| format!("Skerry's cluster {cluster}"));
            let note = context.flaw.clone().or(cluster).unwrap_or_default();
            [if is_current { "*" } else { "" }.into(), printable(&context.name), printable(&note)]
        });
        match access.contexts.is_empty() {
            true => {
                vec!["Your kubeconfig has no contexts. Add one with `skerry kubeconfig NAME --merge`.".into()]
            }
            false => table(["CURRENT", "CONTEXT", "NOTE"], rows),
        }
    });
    if engine.current_context() != access.current_context {
        say(&format!(
            "{} This shell's KUBECONFIG names a cluster's own file.",
            style("note:").for_stderr().yellow()
        ));
    }
    Ok(())
}

pub fn exports(engine: &Engine, name: Option<&str>, output: Output) -> Result<()> {
    let mut exports = engine.access()?.exports;
    exports.retain(|export| name.is_none_or(|name| export.cluster == name));
    if let (Some(name), []) = (name, exports.as_slice()) {
        engine.spec(name)?;
    }
    let row = |it: &ExportView| [printable(&it.cluster), word(it.tool), word(it.state), printable(&it.path)];
    output.result(&exports, || match exports.is_empty() {
        true => vec!["No exports. `skerry kubeconfig --help` shows how to make one.".into()],
        false => table(["CLUSTER", "TO", "STATE", "PATH"], exports.iter().map(row)),
    });
    exports.iter().flat_map(|export| &export.trouble).for_each(|error| say(&printable(&error.explanation())));
    Ok(())
}
