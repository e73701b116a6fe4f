//! `settings`.

use skerry_core::Result;
use skerry_core::text::printable;
use skerry_engine::{Engine, Setting};

use crate::output::Output;

pub fn run(engine: &Engine, name: Option<&str>, value: Option<&str>, output: Output) -> Result<()> {
    if let Some((name, value)) = name.zip(value) {
        engine.change_setting(name, value)?;
    }
    let settings = match name {
        Some(name) => vec![engine.setting(name)?],
        None => engine.settings()?,
    };
    let describe = |setting: &Setting| {
        let choices = setting.choices.iter().map(|choice| {
            let mark = if choice.value == setting.value { '*' } else { ' ' };
            format!("  {mark} {:10}{}", choice.value, choice.meaning)
        });
        let note = setting.note.iter().map(|note| format!("    {}", printable(note)));
        [format!("{}: {}", setting.name, setting.title)]
            .into_iter()
            .chain(choices)
            .chain(note)
            .collect::<Vec<_>>()
    };
    output.result(&settings, || settings.iter().flat_map(describe).collect());
    Ok(())
}
