//! Edits a folder's `.vscode/settings.json`, which VS Code, Cursor and VSCodium all read.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skerry_core::Result;
use skerry_core::error::{LogError, ValueError};
use skerry_core::spec::file::encoding::Encoding;

use crate::document::{Document, Original, Syntax};
use crate::kubectl::kubeconfigs::Kubeconfigs;
use crate::kubectl::search_path;
use crate::shell;
use crate::user_file::{self, refusal};

/// The keys of the setting that the Kubernetes extension reads.
const EXTENSION: [&str; 2] = ["vs-kubernetes", "vs-kubernetes.kubeconfig"];
/// The keys of the setting that gives the editor's terminals their `KUBECONFIG`.
const TERMINAL: [&str; 2] = [TERMINAL_SECTION, "KUBECONFIG"];
const TERMINAL_SECTION: &str = match (cfg!(windows), cfg!(target_os = "macos")) {
    (true, _) => "terminal.integrated.env.windows",
    (_, true) => "terminal.integrated.env.osx",
    _ => "terminal.integrated.env.linux",
};

/// A record of what [`point`] changed, by which [`withdraw`] takes it back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Undo {
    made_folder: bool,
    made_file: bool,
    steps: Vec<SettingEdit>,
}

/// One key that was set, with its value before and after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct SettingEdit {
    path: Vec<String>,
    #[serde(rename = "was")]
    original: Original,
    #[serde(rename = "wrote")]
    written: Value,
}

/// Returns the path of the folder's settings.
pub fn path(folder: &Path) -> PathBuf {
    folder.join(".vscode").join("settings.json")
}

/// Points the Kubernetes extension and the editor's terminals at that kubeconfig.
///
/// `earlier` undoes the settings for another cluster, which are taken back in the same write. `before_write` gets the
/// new [`Undo`], so that the caller can store it first.
pub fn point(
    folder: &Path,
    kubeconfig: &Path,
    earlier: &Undo,
    mut before_write: impl FnMut(&Undo) -> Result<()>,
) -> Result<()> {
    let path = path(folder);
    let value = shell::variable_value(kubeconfig)?;
    if value.contains("${") {
        let message = format!("The editor would take the “${{” in {value} for a variable.");
        return Err(refusal(
            &path,
            ValueError::new(message, "Merge the cluster instead, or move SKERRY_HOME."),
        ));
    }
    let made_folder = earlier.made_folder || !folder.join(".vscode").exists();
    user_file::rewrite_project_file(&path, |before| {
        let (mut document, encoding) = read(&path, before)?;
        let steps = take_back(&mut document, earlier)
            .and_then(|()| set(&mut document, &value.into()))
            .map_err(|cause| refusal(&path, cause))?;
        before_write(&Undo { made_folder, made_file: earlier.made_file || before.is_none(), steps })?;
        Ok(Some(encoding.write(document.text())))
    })
}

/// Returns whether the folder's settings point the extension or the terminals at that kubeconfig.
pub fn points_at(folder: &Path, kubeconfig: &Path) -> Result<bool> {
    let document = load(&path(folder))?;
    Ok([EXTENSION, TERMINAL].iter().any(|key| document.get(key).as_str().map(Path::new) == Some(kubeconfig)))
}

/// Takes back what [`point`] did. A setting that the user has changed since stays as it is.
pub fn withdraw(folder: &Path, undo: &Undo) -> Result<()> {
    let path = path(folder);
    user_file::rewrite_project_file(&path, |before| {
        let (mut document, encoding) = read(&path, before)?;
        take_back(&mut document, undo).map_err(|cause| refusal(&path, cause))?;
        let stays = before.is_some() && !(undo.made_file && document.text().is_empty());
        Ok(stays.then(|| encoding.write(document.text())))
    })?;
    if undo.made_folder {
        // This fails, as it should, if there is anything in the folder.
        std::fs::remove_dir(folder.join(".vscode")).or_debug("removing the .vscode folder");
    }
    Ok(())
}

/// Returns the kubeconfigs of the extension and of the terminals, in that order, as the folder or else `user_settings`
/// sets them. A setting with a variable that only the editor knows is returned as it is written, as the error.
pub fn configured(folder: &Path, user_settings: Option<PathBuf>) -> [Option<Result<Kubeconfigs, String>>; 2] {
    let documents: Vec<_> = [path(folder)]
        .iter()
        .chain(&user_settings)
        .filter_map(|path| load(path).or_debug("reading the editor's settings"))
        .collect();
    [EXTENSION, TERMINAL].map(|key| {
        let list = documents
            .iter()
            .find_map(|document| document.get(&key).as_str().filter(|list| !list.is_empty()))?;
        let files = |list: String| {
            let paths = search_path::split(&list, search_path::SEPARATOR);
            Kubeconfigs::of(paths.into_iter().map(|path| folder.join(path)).collect())
        };
        Some(expanded(list, folder).map(files).ok_or_else(|| list.into()))
    })
}

/// Replaces the editor's variables in the text, or returns `None` if one of them is not known.
fn expanded(text: &str, folder: &Path) -> Option<String> {
    let mut parts = text.split("${");
    let start = parts.next()?.to_owned();
    parts.try_fold(start, |done, part| {
        let (name, rest) = part.split_once('}')?;
        let value = match name {
            "workspaceFolder" => folder.into(),
            "userHome" => dirs::home_dir()?,
            _ => std::env::var_os(name.strip_prefix("env:")?)?.into(),
        };
        Some(done + value.to_str()? + rest)
    })
}

fn load(path: &Path) -> Result<Document> {
    Ok(read(path, user_file::read(path)?.as_deref())?.0)
}

fn read(path: &Path, bytes: Option<&[u8]>) -> Result<(Document, Encoding)> {
    let parse = |(text, encoding)| Ok((Document::parse(text, Syntax::JsonWithComments)?, encoding));
    Encoding::read(bytes.unwrap_or_default()).and_then(parse).map_err(|cause| refusal(path, cause))
}

fn set(document: &mut Document, value: &Value) -> Result<Vec<SettingEdit>, ValueError> {
    let mut steps = Vec::new();
    let mut note = |path: &[&str], original, written: &Value| {
        steps.push(SettingEdit {
            path: path.iter().map(|key| (*key).into()).collect(),
            original,
            written: written.clone(),
        });
    };
    for key in [EXTENSION, TERMINAL] {
        for section in [&key[..0], &key[..1]] {
            if !matches!(document.get(section), Value::Object(_) | Value::Null) {
                let part = section.first().map_or("It".into(), |name| format!("Its “{name}”"));
                return Err(ValueError::new(
                    format!("{part} is not a set of settings."),
                    "Put them in braces.",
                ));
            }
            if let Some(original) = document.open(section, &json!({}))? {
                note(section, original, &json!({}));
            }
        }
        // A value of Skerry's whose record was lost is nothing to come back to.
        note(
            &key,
            if document.get(&key) == value { Original::Absent } else { document.written(&key) },
            value,
        );
        document.set(&key, value)?;
    }
    Ok(steps)
}

fn take_back(document: &mut Document, undo: &Undo) -> Result<(), ValueError> {
    for SettingEdit { path, original, written } in undo.steps.iter().rev() {
        let path: Vec<_> = path.iter().map(String::as_str).collect();
        // Braces that have gained a comment are the user's now.
        let is_untouched = match written {
            Value::String(_) => document.get(&path) == written,
            _ => document.written(&path) == Original::Written(written.to_string()),
        };
        if is_untouched {
            document.restore(&path, original)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    const KUBECONFIG: &str = r#"/it's a "$dir"\/kubeconfig"#;

    struct Project(tempfile::TempDir, Undo);

    impl Project {
        fn with(settings: Option<&[u8]>) -> Self {
            let project = Self(tempfile::tempdir().unwrap(), Undo::default());
            settings.iter().for_each(|bytes| project.save(bytes));
            project
        }

        fn save(&self, bytes: &[u8]) {
            std::fs::create_dir_all(self.0.path().join(".vscode")).unwrap();
            std::fs::write(path(self.0.path()), bytes).unwrap();
        }

        fn point(&mut self, kubeconfig: &str) -> Result<()> {
            point(self.0.path(), Path::new(kubeconfig), &self.1.clone(), |undo| {
                // It is stored in between.
                self.1 = serde_json::from_value(json!(undo)).unwrap();
                Ok(())
            })
        }

        fn text(&self) -> String {
            std::fs::read_to_string(path(self.0.path())).unwrap()
        }
    }

    #[test]
    fn any_settings_come_back_as_they_were() {
        let texts = [
            "",
            "{}",
            "{ }\n",
            "{\n}\n",
            "// nothing yet",
            "{\n  // nothing yet  \n}",
            "{\"a\":1}",
            "{ \"a\": 1, }",
            "{\n\t\"a\": 1 // one\n}\n",
            "{\r\n  \"a\": [1, 2.50], /* , */\r\n  // \"b\": 2,\r\n}\r\n",
            "{\n  \"a\": 1 /* x */\n  , \"url\": \"http://x\"}",
            "{\"vs-kubernetes\": null, \"terminal.integrated.env.linux\": {\n}}",
            "{\n  \"vs-kubernetes\": {\"a\": 1},\n  \"vs-kubernetes\": {\"b\": true}\n}",
            "{\n  \"vs-kubernetes\": {\n    \"vs-kubernetes.kubeconfig\": \"/pr\\u006fd\" // mine\n  }\n}",
        ];
        let encodings = |text: &str| {
            let marked = format!("\u{feff}{text}");
            [text.into(), marked.encode_utf16().flat_map(u16::to_le_bytes).collect(), marked.into_bytes()]
        };
        for original in texts.into_iter().flat_map(encodings).map(Some).chain([None]) {
            let mut project = Project::with(original.as_deref());
            project.point("/another").unwrap();
            project.point(KUBECONFIG).unwrap();
            let folder = project.0.path();
            assert_eq!(
                configured(folder, None),
                [(); 2].map(|()| Some(Ok(Kubeconfigs::of(vec![KUBECONFIG.into()]))))
            );
            withdraw(folder, &project.1).unwrap();
            assert_eq!(std::fs::read(path(folder)).ok(), original);
            assert_eq!(folder.read_dir().unwrap().count(), usize::from(original.is_some()));
        }
    }

    #[test]
    #[cfg_attr(not(target_os = "linux"), ignore = "the terminal's setting is named after the system")]
    fn new_settings_follow_the_layout_and_later_edits_stay() {
        let mut project = Project::with(Some(b"{\n  \"a\": 1 // one\n}\n"));
        project.point("/k").unwrap();
        let expected = r#"{
  "a": 1, // one
  "vs-kubernetes": {
    "vs-kubernetes.kubeconfig": "/k"
  },
  "terminal.integrated.env.linux": {
    "KUBECONFIG": "/k"
  }
}
"#;
        assert_eq!(project.text(), expected);
        project.save(expected.replace("\"KUBECONFIG\": \"/k\"", "\"KUBECONFIG\": \"/mine\"").as_bytes());
        withdraw(project.0.path(), &project.1).unwrap();
        let kept = "{\n  \"a\": 1, // one\n  \"terminal.integrated.env.linux\": {\n    \"KUBECONFIG\": \"/mine\"\n  }\n}\n";
        assert_eq!(project.text(), kept);
    }

    #[test]
    fn what_cannot_be_patched_is_named_and_left_alone() {
        let cases = [
            ("{\n\"a\": 1\n\"b\": 2}", "/k", "not valid JSON"),
            ("[]", "/k", "not a set of settings"),
            ("{\"vs-kubernetes\": \"x\"}", "/k", "“vs-kubernetes” is not"),
            ("{}", "/${HOME}/k", "for a variable"),
            ("{}", "/a:b;c/k", "KUBECONFIG cannot name"),
        ];
        for (text, kubeconfig, cause) in cases {
            let mut project = Project::with(Some(text.as_bytes()));
            let error = project.point(kubeconfig).unwrap_err();
            assert!(error.message.contains(cause), "{error}");
            assert_eq!(project.text(), text);
        }
    }
}
