//! What a command asks of the tab that called it: a file, the clipboard, or a link.
//!
//! All of it travels in the call's own reply, so it reaches no other tab, and nothing waits here for a user. A command
//! that needs a file first runs as if its dialog had been cancelled. The tab then asks, and calls it again.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use skerry_api::{DialogKind, FileDialog, FileFilter};
use skerry_core::{Code, Error, Result};
use tempfile::TempDir;

/// An image archive or a snapshot may be this large.
pub(crate) const MAX_UPLOAD_BYTES: u64 = 8 << 30;

tokio::task_local! {
    static CURRENT: Arc<Mutex<Tab>>;
}

/// The tab, as one of its calls sees it.
#[derive(Default)]
pub(crate) struct Tab {
    typed_path: Option<String>,
    upload: Option<TemporaryFile>,
    /// Where the command saves a file, or why there is no such place.
    download: Option<Result<TemporaryFile>>,
    effects: Vec<Effect>,
}

/// Something for the tab to do when it gets the reply.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub(crate) enum Effect {
    Copy { text: String },
    Open { url: String },
    Download { name: String, url: String },
    Ask { title: &'static str, is_folder: bool, upload: Option<UploadOffer>, problem: Option<Error> },
}

/// Which files the user may upload instead of typing a path.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct UploadOffer {
    extensions: &'static [&'static str],
    max_bytes: u64,
}

impl Tab {
    /// Returns a tab that may answer a dialog with a path on this computer.
    pub fn typing(typed_path: Option<String>) -> Self {
        Self { typed_path, ..Self::default() }
    }

    /// Returns a tab that answers a dialog with this upload.
    pub fn uploading(file: TemporaryFile) -> Self {
        Self { upload: Some(file), ..Self::default() }
    }

    /// Runs a command on behalf of this tab, and returns the tab with what the command has asked of it.
    pub async fn run<T>(self, command: impl Future<Output = T>) -> (Self, T) {
        let shared = Arc::new(Mutex::new(self));
        let outcome = CURRENT.scope(shared.clone(), command).await;
        let tab = std::mem::take(&mut *shared.lock().unwrap_or_else(PoisonError::into_inner));
        (tab, outcome)
    }

    /// Uses the tab whose command is running. Background tasks have none.
    pub fn with_current<T>(action: impl FnOnce(&mut Self) -> T) -> Option<T> {
        CURRENT.try_with(|tab| action(&mut tab.lock().unwrap_or_else(PoisonError::into_inner))).ok()
    }

    pub fn push(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    /// Returns the path for a dialog if the call has brought one that fits, and otherwise has the tab ask.
    pub fn choose_path(&mut self, dialog: FileDialog) -> Option<PathBuf> {
        let is_folder = dialog.kind == DialogKind::OpenFolder;
        let upload = match dialog.kind {
            DialogKind::SaveFile { file_name } => return self.prepare_download(&file_name),
            DialogKind::OpenFile { filters, is_read_once: true } => Some(UploadOffer::of(filters)),
            DialogKind::OpenFile { .. } | DialogKind::OpenFolder => None,
        };
        if let Some(file) = self.upload.as_ref().filter(|_| upload.is_some()) {
            return Some(file.path());
        }
        let problem = match self.typed_path.as_deref().map(|typed| existing_path(typed, is_folder)) {
            Some(Ok(path)) => return Some(path),
            Some(Err(problem)) => Some(problem),
            None => None,
        };
        self.push(Effect::Ask { title: dialog.title, is_folder, upload, problem });
        None
    }

    fn prepare_download(&mut self, name: &str) -> Option<PathBuf> {
        self.download.insert(TemporaryFile::named(name)).as_ref().ok().map(TemporaryFile::path)
    }

    /// Returns the file that the command has saved, if it has asked where to save one.
    pub fn take_download(&mut self) -> Result<Option<TemporaryFile>> {
        self.download.take().transpose()
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    /// Takes the temporary folders out of a command's result, since they mean nothing to the user and will be gone.
    pub fn without_temporary_folders(&self, mut json: String) -> String {
        let download = self.download.as_ref().and_then(|download| download.as_ref().ok());
        for (file, replacement) in [(download, ""), (self.upload.as_ref(), "./")] {
            let Some(file) = file else { continue };
            let folder = serde_json::json!(format!("{}{MAIN_SEPARATOR}", file.folder.path().display()));
            json = json.replace(folder.to_string().trim_matches('"'), replacement);
        }
        json
    }

    pub fn into_upload(self) -> Option<TemporaryFile> {
        self.upload
    }
}

impl UploadOffer {
    /// A browser takes one list of extensions, and offers all files beside it by itself.
    fn of(filters: &[FileFilter]) -> Self {
        let extensions = filters.first().map(|filter| filter.extensions).unwrap_or_default();
        Self { extensions, max_bytes: MAX_UPLOAD_BYTES }
    }
}

/// A place for one file, in a private folder that is removed with this value.
pub(crate) struct TemporaryFile {
    folder: TempDir,
    pub name: String,
}

impl TemporaryFile {
    /// Only the last part of the name counts, so that it cannot lead out of the folder.
    pub fn named(name: &str) -> Result<Self> {
        let name = Path::new(name).file_name().map_or("file".into(), |name| name.to_string_lossy().into());
        let folder = crate::platform::private_folder()
            .map_err(|error| Error::file("make a folder in", &std::env::temp_dir(), error))?;
        Ok(Self { folder, name })
    }

    pub fn path(&self) -> PathBuf {
        self.folder.path().join(&self.name)
    }
}

/// Checks a typed path as a system's file dialog would.
fn existing_path(typed: &str, is_folder: bool) -> Result<PathBuf> {
    let typed = Path::new(typed.trim());
    let in_home = typed.strip_prefix("~").ok().and_then(|rest| Some(dirs::home_dir()?.join(rest)));
    let path: PathBuf = in_home.as_deref().unwrap_or(typed).components().collect();
    let shown = path.display();
    if !path.is_absolute() {
        return Err(
            Error::new(Code::Invalid, "That is not a whole path.").remedy("Start it with / or with ~/.")
        );
    }
    let metadata = path.metadata().map_err(|error| {
        Error::file("find", &path, error).remedy("Type a path on the computer where Skerry runs.")
    })?;
    if is_folder && !metadata.is_dir() {
        return Err(Error::new(Code::Invalid, format!("{shown} is not a folder.")));
    }
    if !is_folder && !metadata.is_file() {
        return Err(Error::new(Code::Invalid, format!("{shown} is not a file.")));
    }
    Ok(path)
}
