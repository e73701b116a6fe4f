//! `settings`.

use skerry_core::Result;
use skerry_core::text::printable;
use skerry_engine::{Engine, Setting};

use crate::render::output::Output;

/// Lists the settings, or only the one called `name`. With a `value`, it changes that one first.
pub async fn run(engine: &Engine, name: Option<&str>, value: Option<&str>, output: Output) -> Result<()> {
    if let Some(name) = name
        && let Some(value) = value
    {
        engine.apply_setting(name, value).await?;
    }
    let settings = match name {
        Some(name) => vec![engine.setting(name)?],
        None => engine.settings()?,
    };
    output.result(&settings, || settings.iter().flat_map(setting_lines).collect());
    Ok(())
}

fn setting_lines(setting: &Setting) -> Vec<String> {
    let mut lines = vec![format!("{}: {}", setting.name, setting.title)];
    for choice in setting.choices.iter() {
        let mark = if choice.value == setting.value { '*' } else { ' ' };
        lines.push(format!("  {mark} {:10}{}", choice.value, choice.meaning));
    }
    match setting.text.as_deref() {
        Some("") => lines.push(format!("    {:10}Any other, by its name", "NAME")),
        Some(text) => lines.push(format!("  * {}", printable(text))),
        None => {}
    }
    if let Some(note) = &setting.note {
        lines.push(format!("    {}", printable(note)));
    }
    lines
}
