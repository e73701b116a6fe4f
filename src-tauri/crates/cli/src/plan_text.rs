//! A plan as lines for a terminal.

use console::{Style, measure_text_width};
use skerry_core::plan::{Action, Change, Effect, Impact, Plan};
use skerry_core::text::{counted, printable};
use skerry_engine::word;

/// A CRD can have thousands.
const LINES_OF_NEW_OBJECT: usize = 60;

pub fn diff(plan: &Plan, plain: &Style) -> Vec<String> {
    let width = plan
        .actions
        .iter()
        .map(|action| measure_text_width(&action.summary))
        .max()
        .unwrap_or(0)
        .clamp(36, 64);
    let signed = |text: &str| {
        let style = match text.split_once(' ') {
            Some(("+", _)) => plain.clone().green(),
            Some(("-", _)) => plain.clone().red(),
            Some(("~", _)) => plain.clone().yellow(),
            _ => plain.clone(),
        };
        style.apply_to(printable(text)).to_string()
    };
    let mut lines =
        vec![format!("Plan {} for {}", plan.id, plain.clone().bold().apply_to(&plan.cluster)), String::new()];
    for action in &plan.actions {
        let impact = match action.impact {
            Impact::InPlace => plain.clone().dim(),
            Impact::Disruptive => plain.clone().yellow(),
            Impact::Destructive => plain.clone().red().bold(),
        };
        let heading = signed(&format!("{} {:width$}", sign(action), action.summary));
        lines.push(format!("  {heading}  {}", impact.apply_to(word(action.impact))));
        lines.extend(action.details.iter().map(|detail| format!("      {}", signed(detail))));
        for object in &action.objects {
            let (sign, most) = match object.effect {
                Effect::Add => ('+', LINES_OF_NEW_OBJECT),
                Effect::Change => ('~', usize::MAX),
                Effect::Remove => ('-', 0),
            };
            let doubt =
                object.unchecked.as_ref().map(|reason| format!(" (unchecked: {reason})")).unwrap_or_default();
            lines.push(format!(
                "      {}{}",
                signed(&format!("{sign} {}", object.title())),
                plain.clone().dim().apply_to(printable(&doubt))
            ));
            lines.extend(unified(&object.diff, most, plain).iter().map(|line| format!("          {line}")));
        }
    }
    lines.push(String::new());
    lines
}

pub fn warnings(plan: &Plan, plain: &Style) -> Vec<String> {
    plan.warnings
        .iter()
        .map(|warning| format!("{} {}", plain.clone().yellow().apply_to("warning:"), printable(warning)))
        .chain(plan.billing.as_deref().filter(|_| !plan.actions.is_empty()).map(printable))
        .collect()
}

fn sign(action: &Action) -> char {
    match action.change {
        Change::Create | Change::Adopt { .. } | Change::AddNodes { .. } => '+',
        Change::Delete
        | Change::Forget
        | Change::Disown
        | Change::RemoveNodes { .. }
        | Change::RemoveAddon { .. } => '-',
        Change::Addon { .. }
            if !action.objects.is_empty() && action.objects.iter().all(|it| it.effect == Effect::Add) =>
        {
            '+'
        }
        _ => '~',
    }
}

/// Colours up to `most` lines of a unified diff.
pub fn unified(diff: &str, most: usize, plain: &Style) -> Vec<String> {
    let all: Vec<_> = diff.lines().skip(1).collect();
    let line = |line: &&str| match line.chars().next() {
        Some('+') => plain.clone().green().apply_to(printable(line)).to_string(),
        Some('-') => plain.clone().red().apply_to(printable(line)).to_string(),
        Some('@') => " …".into(),
        _ => printable(line),
    };
    let rest = (most > 0 && all.len() > most)
        .then(|| format!(" … and {}, which -o json has", counted(all.len() - most, "line")));
    all.iter().take(most).map(line).chain(rest).collect()
}
