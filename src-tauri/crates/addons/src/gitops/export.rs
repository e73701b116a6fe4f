//! Plans an export by comparing the rendered add-ons with a folder, and then writes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result};
use specta::Type;

use super::files::{self, HEADER};
use super::git;
use crate::digest::digest;
use crate::planning::context::RenderContext;
use crate::planning::diff::unified;

/// What writing a cluster's add-ons into a folder would change there.
#[derive(Clone, Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct GitOpsExport {
    /// The id by which the user approves the export. It changes whenever the changes do.
    pub id: String,
    /// The folder that gets the files.
    pub folder: PathBuf,
    /// The files that would be written or removed.
    pub changes: Vec<FileChange>,
    /// Sentences that the user should read, such as which Secrets are left out.
    pub notes: Vec<String>,
    /// Whether the folder is in a git repository, so that the files can be committed.
    pub is_in_repository: bool,
    /// The new text of every file that is Skerry's, or `None` for one that is to be removed.
    #[serde(skip)]
    files: BTreeMap<String, Option<String>>,
}

/// The change to one file of an export.
#[derive(Clone, Debug, Serialize, Type)]
pub struct FileChange {
    /// The file's name in the folder.
    pub file: String,
    /// The change as a unified diff.
    pub diff: String,
}

/// The user's choices for an export.
#[derive(Clone, Debug, Default, Deserialize, Type)]
pub struct GitOpsExportOptions {
    /// The id of the export that the user saw. Without one, the export is written as it is now.
    pub approved: Option<String>,
    /// Whether the files are committed.
    pub commit: bool,
    /// Whether the files are committed, and the branch is pushed.
    pub push: bool,
    /// The commit's message. Without one, a message names the cluster.
    pub message: Option<String>,
}

/// Returns the text of a file in the folder, if it can be read. git may have checked it out with other line ends.
fn read(folder: &Path, file: &str) -> Option<String> {
    let bytes = skerry_files::read(folder.join(file)).or_debug("reading a file of an export")?;
    Some(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
}

/// Returns the names of the files that earlier exports have left in the folder, which need not exist.
fn exported_files(folder: &Path) -> Vec<String> {
    let entries = folder.read_dir().or_debug("listing the folder of an export").into_iter().flatten();
    entries
        .filter_map(|entry| entry.or_log("listing the folder of an export")?.file_name().into_string().ok())
        .filter(|file| {
            file.ends_with(".yaml") && read(folder, file).is_some_and(|text| text.starts_with(HEADER))
        })
        .collect()
}

impl GitOpsExport {
    /// Renders the add-ons and compares them with the folder. It changes nothing, and fails if the export would
    /// replace a file that Skerry did not write.
    pub async fn plan(context: &RenderContext<'_>, folder: &Path) -> Result<Self> {
        let rendered = files::render(context).await?;
        let mut notes = Vec::new();
        if !rendered.secrets.is_empty() {
            notes.push(format!("Left out: {}.", listed(rendered.secrets)));
        }
        let mut files: BTreeMap<_, _> =
            rendered.files.into_iter().map(|(file, text)| (file, Some(text))).collect();
        for file in exported_files(folder) {
            files.entry(file).or_default();
        }

        let mut changes = Vec::new();
        for (file, text) in &files {
            let before = read(folder, file);
            let path = folder.join(file);
            let is_foreign = before.as_ref().map_or(path.exists(), |before| !before.starts_with(HEADER));
            if path.is_symlink() || is_foreign {
                let message = format!("{} was not written by Skerry, and was left as it is.", path.display());
                return Err(
                    Error::new(Code::FileRefused, message).remedy("Choose a folder for these files alone.")
                );
            }
            if before != *text {
                let diff = unified(&before.unwrap_or_default(), text.as_deref().unwrap_or_default());
                changes.push(FileChange { file: file.clone(), diff });
            }
        }
        let is_in_repository = git::is_in_repository(folder).await;
        let id = digest(json!([folder.to_string_lossy(), changes]).to_string())[..12].to_owned();
        Ok(Self { id, folder: folder.into(), changes, notes, is_in_repository, files })
    }

    /// Writes the files, and commits and pushes them if the options say so. `cluster` is the cluster's name. Returns a
    /// sentence for each thing that was done.
    pub async fn apply(&self, cluster: &str, options: &GitOpsExportOptions) -> Result<Vec<String>> {
        let folder = &self.folder;
        let commits = options.commit || options.push;
        if options.approved.as_ref().is_some_and(|approved| *approved != self.id) {
            return Err(Error::new(
                Code::StalePlan,
                "The add-ons or the folder have changed since that diff was made.",
            )
            .remedy("Nothing was changed. Look at the new diff."));
        }
        if commits && !self.is_in_repository {
            return Err(Error::new(Code::Invalid, format!("{} is in no git repository.", folder.display()))
                .remedy("Run `git init` there, or do without a commit."));
        }

        tracing::info!(cluster, folder = %folder.display(), commits, pushes = options.push, "exporting add-ons");
        let mut notes = vec![self.write_files()?];
        if commits {
            let message =
                options.message.clone().unwrap_or_else(|| format!("Update the add-ons of {cluster}"));
            let written =
                self.files.iter().filter(|(_, text)| text.is_some()).map(|(file, _)| file.clone()).collect();
            notes.push(git::commit(folder, written, &message).await?);
        }
        if options.push {
            git::push(folder).await?;
            notes.push("Pushed the branch.".into());
        }
        Ok(notes)
    }

    /// Writes and removes the files that change, and returns a sentence about that.
    fn write_files(&self) -> Result<String> {
        let folder = &self.folder;
        std::fs::create_dir_all(folder).map_err(|error| Error::file("create", folder, error))?;
        if self.changes.is_empty() {
            return Ok(format!("{} is up to date.", folder.display()));
        }
        for FileChange { file, .. } in &self.changes {
            let path = folder.join(file);
            match &self.files[file] {
                Some(text) => skerry_files::save_as(&path, text)?,
                None => std::fs::remove_file(&path).map_err(|error| Error::file("remove", &path, error))?,
            }
        }
        let changed = listed(self.changes.iter().map(|change| &change.file));
        Ok(format!("Changed {changed} in {}.", folder.display()))
    }
}
