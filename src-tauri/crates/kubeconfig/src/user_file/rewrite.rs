//! Replaces files under their locks, with a backup, and without losing what an editor saves meanwhile.

use std::fs::{Metadata, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use skerry_core::error::ValueError;
use skerry_core::{Code, Error, Result};

use super::lock::lock;
use super::paths::{is_special, remove_leftover, resolve, with_suffix};
use super::platform;
use super::read::{read, refusal};
use super::temporary::TemporaryFile;

/// Lens and its forks skip files with this ending, and would list their clusters twice otherwise.
const BACKUP_SUFFIX: &str = ".skerry.bak";
/// A backup in another folder is named after its file's whole path, of which only this many bytes are kept.
const MAX_BACKUP_NAME_BYTES: usize = 200;
const MAX_ATTEMPTS: usize = 5;

/// A file's content before and after an edit. `None` stands for no file.
pub struct FileEdit {
    pub path: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
}

/// The place where a file's last content is kept.
#[derive(Clone, Copy, PartialEq)]
pub enum Backup<'a> {
    /// The backup lies beside the file.
    Beside,
    /// The backup lies beside a file in a `.kube` folder if it can be written there, and else in this folder. Beside
    /// any other file, it could end up in a commit.
    BesideOrIn(&'a Path),
    /// No backup is made.
    None,
}

impl Backup<'_> {
    /// Returns the names to try for the backup of `path`, in order.
    fn candidates(self, path: &Path) -> Vec<PathBuf> {
        let beside = with_suffix(path, BACKUP_SUFFIX);
        match self {
            Self::Beside => vec![beside],
            Self::BesideOrIn(folder) => {
                let name = beside.to_string_lossy().replace(['/', '\\', ':'], "%");
                let start = name.ceil_char_boundary(name.len().saturating_sub(MAX_BACKUP_NAME_BYTES));
                let apart = folder.join(&name[start..]);
                let is_in_kube = path.parent().is_some_and(|parent| parent.ends_with(".kube"));
                if is_in_kube { vec![beside, apart] } else { vec![apart] }
            }
            Self::None => Vec::new(),
        }
    }
}

#[derive(PartialEq)]
enum WriteOutcome {
    Written,
    /// Another program has changed the file since it was read, so it was left alone.
    Conflict,
}

/// Makes the edits that `plan` returns. It plans again if an editor, which takes no lock, got in between.
pub fn rewrite<T>(
    paths: &[PathBuf],
    backup: Backup,
    mut plan: impl FnMut() -> Result<(Vec<FileEdit>, T)>,
) -> Result<T> {
    'attempt: for _ in 0..MAX_ATTEMPTS {
        let has_folder = |path: &&PathBuf| resolve(path).parent().is_none_or(Path::exists);
        let lockable: Vec<_> = paths.iter().filter(has_folder).cloned().collect();
        let _locks = lock(&lockable)?;
        let (edits, outcome) = plan()?;
        edits.iter().try_for_each(FileEdit::check)?;
        for edit in edits.iter().filter(|edit| edit.before != edit.after) {
            let write_error = |error| Error::file("write", &edit.path, error);
            let target = resolve(&edit.path);
            if let Some(folder) = target.parent().filter(|_| !lockable.contains(&edit.path)) {
                // There was nowhere to put the file's lock, so start again once there is.
                std::fs::create_dir_all(folder).map_err(write_error)?;
                continue 'attempt;
            }
            if edit.write(&target, backup).map_err(write_error)? == WriteOutcome::Conflict {
                tracing::debug!(path = %edit.path.display(), "another program changed the file; planning again");
                continue 'attempt;
            }
            tracing::info!(path = %edit.path.display(), removed = edit.after.is_none(), "edited a user's file");
        }
        return Ok(outcome);
    }
    let names = skerry_core::text::listed(paths.iter().map(|path| path.display()));
    Err(Error::new(Code::Busy, format!("Another program keeps changing {names}.")).remedy("Try again."))
}

/// Replaces a file in a project folder with what `edit` makes of its content. `None` stands for no file. No backup is
/// made, since it could end up in a commit.
pub fn rewrite_project_file(
    path: &Path,
    mut edit: impl FnMut(Option<&[u8]>) -> Result<Option<Vec<u8>>>,
) -> Result<()> {
    rewrite(&[path.into()], Backup::None, || {
        let before = read(path)?;
        let after = edit(before.as_deref())?;
        Ok((vec![FileEdit { path: path.into(), before, after }], ()))
    })
}

impl FileEdit {
    /// Fails if the file must not be written.
    pub fn check(&self) -> Result<()> {
        let path = &self.path;
        let is_read_only = || {
            path.metadata().is_ok_and(|metadata| metadata.permissions().readonly())
                || OpenOptions::new().write(true).open(path).is_err()
        };
        let cause = match &self.before {
            before if *before == self.after => return Ok(()),
            None if is_special(path) => {
                ValueError::new("It is not an ordinary file.", "Name a file instead.")
            }
            // Shells leave a quoted `~` alone, and a folder of that name is a trap for `rm`.
            None if path.iter().any(|part| part == "~") => {
                ValueError::new("Its path has a `~` that the shell did not expand.", "Write $HOME instead.")
            }
            Some(_) if is_read_only() => {
                ValueError::new("It is read-only.", "Make it writable, or use `skerry env`.")
            }
            _ => return Ok(()),
        };
        Err(refusal(path, cause))
    }

    /// Makes the edit in `target`, which is the file that the edit's path leads to.
    fn write(&self, target: &Path, backup: Backup) -> io::Result<WriteOutcome> {
        let is_unchanged = || read(target).is_ok_and(|now| now == self.before);
        let metadata = target.metadata().ok();
        let backups = backup.candidates(&self.path);
        let Some(after) = &self.after else {
            if !is_unchanged() {
                return Ok(WriteOutcome::Conflict);
            }
            std::fs::remove_file(target)?;
            backups.iter().for_each(|backup| remove_leftover(backup));
            return Ok(WriteOutcome::Written);
        };
        if let Some(before) = &self.before {
            save_backup(&backups, before, metadata.as_ref())?;
        }
        let temporary = TemporaryFile::write(target, after);
        let can_replace = match (&temporary, &metadata) {
            (Ok(temporary), Some(original)) => {
                !platform::has_access_list(target) && temporary.copy_metadata(original).is_ok()
            }
            (Err(error), Some(_)) if error.kind() == ErrorKind::PermissionDenied => false,
            _ => true,
        };
        if !is_unchanged() {
            return Ok(WriteOutcome::Conflict);
        }
        if can_replace {
            match temporary.and_then(|temporary| temporary.rename_to(target)) {
                // A file that is mounted on its own cannot be renamed over.
                Err(error) if error.kind() == ErrorKind::ResourceBusy => overwrite(target, after)?,
                result => result?,
            }
        } else {
            // Removing the temporary file first frees its room on the disk.
            drop(temporary);
            overwrite(target, after)?;
        }
        Ok(WriteOutcome::Written)
    }
}

/// Saves the bytes under the first of the names that takes them. If none does, it returns the last error.
fn save_backup(candidates: &[PathBuf], bytes: &[u8], original: Option<&Metadata>) -> io::Result<()> {
    let mut result = Ok(());
    for path in candidates {
        result = write_backup(path, bytes, original);
        match &result {
            Ok(()) => break,
            Err(error) => tracing::debug!(path = %path.display(), %error, "could not write a backup"),
        }
    }
    result
}

fn write_backup(path: &Path, bytes: &[u8], original: Option<&Metadata>) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let temporary = TemporaryFile::write(path, bytes)?;
    // Under sudo, the backup should still be the user's.
    if let Some(original) = original
        && let Err(error) = temporary.copy_owner(original)
    {
        tracing::debug!(path = %path.display(), %error, "could not give a backup its file's owner");
    }
    temporary.rename_to(path)
}

/// Writes the file in place. It never truncates first, so a failure cannot leave the file empty.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}
