//! `kubeconfig`, `env`, `context`, `exports` and `credential`: the ways for other tools to reach a cluster.

use std::io::IsTerminal;
use std::path::Path;

use serde_json::json;
use skerry_core::text::{printable, quoted};
use skerry_core::{Code, Error, Result};
use skerry_engine::{Engine, Exported, Guide, Selection, Shell, Tool, ToolKind, wire_name};

use crate::args::cluster::KubeconfigArgs;
use crate::args::shared::Format;
use crate::platform;
use crate::render::format::{explanation, note, printable_lines, table};
use crate::render::output::{Output, print_stderr, print_stderr_lines};

/// Prints a cluster's kubeconfig, exports it to a tool, or takes exports back.
pub async fn kubeconfig(engine: &Engine, arguments: KubeconfigArgs, output: Output) -> Result<()> {
    let name = &arguments.name;
    let tool = match &arguments.to {
        Some(tool) => Some(tool.parse()?),
        None if arguments.merge || arguments.switch_context => Some(Tool::Kubectl),
        None => None,
    };
    if arguments.withdraw {
        return withdraw(engine, name, Selection { tool, path: arguments.dir.clone() }, output).await;
    }
    if arguments.renew {
        engine.renew(name).await?;
    }
    if arguments.exec || arguments.no_exec {
        let notes = engine.set_self_renewal(name, arguments.exec).await?;
        print_stderr_lines(&printable_lines(&notes));
    }
    match tool {
        Some(tool) => export(engine, &arguments, tool, output).await,
        None => print_or_save(engine, &arguments, output).await,
    }
}

async fn withdraw(engine: &Engine, name: &str, selection: Selection, output: Output) -> Result<()> {
    let notes = engine.withdraw(name, selection).await?;
    output.result(&json!({"name": name, "notes": notes}), || {
        if notes.is_empty() { vec![format!("{name} has no such export.")] } else { printable_lines(&notes) }
    });
    Ok(())
}

async fn export(engine: &Engine, arguments: &KubeconfigArgs, tool: Tool, output: Output) -> Result<()> {
    let name = &arguments.name;
    let exported = match tool.kind() {
        // With `--dir`, the engine refuses a tool that takes no folder.
        kind if kind == ToolKind::Folder || arguments.dir.is_some() => {
            let folder = arguments.dir.as_deref().unwrap_or(Path::new("."));
            let should_open = !arguments.no_open;
            engine.export_to_folder(name, tool, folder, should_open).await?
        }
        ToolKind::Launch => return exec_tool(engine, name, tool).await,
        ToolKind::Merge => engine.merge(name, arguments.switch_context).await?,
        ToolKind::File => engine.export_for_container(name).await?,
        _ => {
            let path = engine.kubeconfig_path(name).await?.display().to_string();
            Exported { path, context: engine.cluster(name).await?.context, notes: Vec::new() }
        }
    };
    let guide = engine.guide(name, tool).await?;
    let mut result = json!(exported);
    result["name"] = json!(name);
    result["steps"] = json!(guide.steps);
    output.result(&result, || [printable_lines(&exported.notes), guide_lines(&guide)].concat());
    Ok(())
}

fn guide_lines(guide: &Guide) -> Vec<String> {
    let mut lines = Vec::new();
    for step in &guide.steps {
        lines.push(printable(&step.text));
        if let Some(code) = &step.code {
            lines.extend(code.lines().map(|line| format!("  {}", printable(line))));
        }
    }
    lines
}

async fn print_or_save(engine: &Engine, arguments: &KubeconfigArgs, output: Output) -> Result<()> {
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

/// Runs a terminal tool in place of this process, which is in a terminal already.
async fn exec_tool(engine: &Engine, name: &str, tool: Tool) -> Result<()> {
    let mut command = engine.terminal_command(name, tool).await?.command();
    platform::exec(&mut command).map_err(|error| Error::file("start", command.get_program().as_ref(), error))
}

/// Prints the line that sets `KUBECONFIG` in a shell.
pub async fn env(engine: &Engine, name: &str, shell_name: Option<&str>, output: Output) -> Result<()> {
    let shell = match shell_name {
        None => Shell::of_user(),
        Some("sh") => Shell::Bash,
        Some(shell_name) => Shell::named(shell_name).ok_or_else(|| {
            Error::new(Code::Invalid, format!("Skerry knows no shell called {}.", quoted(shell_name)))
                .remedy("Choose from: bash, zsh, fish, powershell.")
        })?,
    };
    let path = engine.kubeconfig_path(name).await?;
    let line = shell.export(&path)?;
    let result = json!({"name": name, "shell": shell, "command": line, "env": {"KUBECONFIG": path}});
    output.result(&result, || vec![line]);
    if std::io::stdout().is_terminal() {
        let flag =
            if shell_name.is_some() { format!(" --shell {}", wire_name(shell)) } else { String::new() };
        print_stderr(&format!("To run it: {}", shell.evaluation(&format!("skerry env {name}{flag}"))));
    }
    Ok(())
}

/// Makes `context` the current one in the user's kubeconfig.
pub async fn switch_context(engine: &Engine, context: &str, output: Output) -> Result<()> {
    let message = engine.switch_context(context).await?;
    output.result(&json!({"currentContext": context}), || vec![printable(&message)]);
    Ok(())
}

/// Lists the contexts of the user's kubeconfig.
pub fn list_contexts(engine: &Engine, output: Output) -> Result<()> {
    let access = engine.access()?;
    if let Some(error) = access.trouble {
        return Err(error);
    }
    let rows = access.contexts.iter().map(|context| {
        let mark = if access.current_context.as_ref() == Some(&context.name) { "*" } else { "" };
        let cluster = context.cluster.as_ref().map(|cluster| format!("Skerry's cluster {cluster}"));
        let remark = context.flaw.clone().or(cluster).unwrap_or_default();
        [mark.into(), printable(&context.name), printable(&remark)]
    });
    let result =
        json!({"currentContext": access.current_context, "contexts": access.contexts, "files": access.files});
    output.result(&result, || {
        if access.contexts.is_empty() {
            vec!["Your kubeconfig has no contexts. Add one with `skerry kubeconfig NAME --merge`.".into()]
        } else {
            table(["CURRENT", "CONTEXT", "NOTE"], rows)
        }
    });
    if engine.current_context() != access.current_context {
        print_stderr(&note("This shell's KUBECONFIG names a cluster's own file."));
    }
    Ok(())
}

/// Lists where kubeconfigs have been exported to: all of them, or those of the cluster `name`.
pub fn exports(engine: &Engine, name: Option<&str>, output: Output) -> Result<()> {
    let mut exports = engine.access()?.exports;
    if let Some(name) = name {
        exports.retain(|export| export.cluster == name);
        if exports.is_empty() {
            // This fails if there is no such cluster, which an empty list would hide.
            engine.spec(name)?;
        }
    }
    let rows = exports.iter().map(|export| {
        [printable(&export.cluster), wire_name(export.tool), wire_name(export.state), printable(&export.path)]
    });
    output.list(&exports, "No exports. `skerry kubeconfig --help` shows how to make one.", || {
        table(["CLUSTER", "TO", "STATE", "PATH"], rows)
    });
    for error in exports.iter().flat_map(|export| &export.trouble) {
        print_stderr(&explanation(error));
    }
    Ok(())
}

/// Prints a cluster's keys for kubectl, which always expects JSON of a credential plugin.
pub async fn credential(engine: &Engine, name: &str) -> Result<()> {
    Output::new(Format::Json).result(&engine.exec_credential(name).await?, Vec::new);
    Ok(())
}
