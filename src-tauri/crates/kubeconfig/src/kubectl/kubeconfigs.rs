//! Adds a cluster to the files that kubectl reads as one kubeconfig, and takes it out again.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use skerry_core::error::ValueError;
use skerry_core::text::{nearest, quoted};
use skerry_core::{Code, Error, Result};

use super::config::{CONTEXTS, Config, Owner, SECTIONS};
use super::credentials::Credentials;
use super::view::KubeconfigView;
use crate::user_file::{self, Backup, FileEdit, refusal};

/// The files that kubectl reads as one kubeconfig.
#[derive(Clone, Debug, PartialEq)]
pub struct Kubeconfigs {
    /// The files, in order of precedence.
    pub paths: Vec<PathBuf>,
    backups: Option<PathBuf>,
}

/// What a merge does with kubectl's current context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CurrentContext {
    /// The current context stays as it is.
    Keep,
    /// The merged cluster's context becomes the current one.
    Switch,
}

/// The place where a merge puts a cluster's entries.
#[derive(Clone, Debug, PartialEq)]
pub struct Merged {
    /// The file that holds the entries.
    pub path: PathBuf,
    /// The name of the cluster's context, which the user may have changed since an earlier merge.
    pub context: String,
}

/// One file, with the bytes that it had when it was read.
struct LoadedFile {
    path: PathBuf,
    before: Option<Vec<u8>>,
    config: Config,
}

impl LoadedFile {
    fn read(path: &Path) -> Result<Self> {
        let before = user_file::read(path)?;
        let config = Config::read(before.as_deref()).map_err(|error| refusal(path, error))?;
        Ok(Self { path: path.into(), before, config })
    }

    fn edit(&mut self, edit: impl FnOnce(&mut Config) -> Result<(), ValueError>) -> Result<()> {
        edit(&mut self.config).map_err(|error| refusal(&self.path, error))
    }
}

impl Kubeconfigs {
    /// Stands for these files, in order of precedence. They need not exist.
    pub fn of(paths: Vec<PathBuf>) -> Self {
        Self { paths, backups: None }
    }

    /// Names a private folder for the backups that cannot lie beside their file.
    pub fn backed_up_in(self, folder: PathBuf) -> Self {
        Self { backups: Some(folder), ..self }
    }

    /// Returns the paths to watch for changes: the files, and what they link to.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.paths.iter().flat_map(|path| [path.clone(), user_file::resolve(path)]).collect()
    }

    /// Returns what kubectl sees. It never runs a credential plugin, and takes no lock. `home` is the id of this
    /// Skerry home.
    pub fn view(&self, home: &str) -> KubeconfigView {
        let mut configs = Vec::new();
        let mut first_error = None;
        for path in self.distinct() {
            match LoadedFile::read(path) {
                Ok(file) => configs.push(file.config),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        KubeconfigView::of(&configs, home, first_error)
    }

    /// Fails if [`merge`](Self::merge) would, for entries called `name`. It changes no file.
    pub fn check_merge(&self, owner: Owner, name: &str) -> Result<()> {
        let _locks = user_file::lock(&self.paths)?;
        self.check_merge_without_locks(owner, name)
    }

    /// Checks as [`check_merge`](Self::check_merge) does, but writes nothing at all, not even a lock file.
    pub fn check_merge_without_locks(&self, owner: Owner, name: &str) -> Result<()> {
        let (edits, _) = self.plan_merge(owner, &Credentials::blank(name), CurrentContext::Switch)?;
        edits.iter().try_for_each(FileEdit::check)
    }

    /// Adds the owner's cluster, user and context, or brings them up to date.
    ///
    /// `before_write` learns where the entries will be, so that the caller can record that first.
    pub fn merge(
        &self,
        owner: Owner,
        credentials: &Credentials,
        current_context: impl Into<CurrentContext>,
        mut before_write: impl FnMut(&Merged) -> Result<()>,
    ) -> Result<Merged> {
        let current_context = current_context.into();
        self.rewrite(|| {
            let (edits, merged) = self.plan_merge(owner, credentials, current_context)?;
            before_write(&merged)?;
            Ok((edits, merged))
        })
    }

    fn plan_merge(
        &self,
        owner: Owner,
        credentials: &Credentials,
        current_context: CurrentContext,
    ) -> Result<(Vec<FileEdit>, Merged)> {
        let mut files = self.load()?;
        files.iter().try_for_each(|file| refuse_name_conflict(file, owner, &credentials.name))?;
        let first = destination(&files)?;
        let holder = files.iter().position(|file| file.config.holds(owner)).unwrap_or(first);
        files[holder].edit(|config| config.put(owner, credentials))?;
        let context = files[holder].config.entries(CONTEXTS).find(|entry| entry.is_of(owner));
        let context = context.map_or(credentials.name.clone(), |entry| entry.name.into());
        if current_context == CurrentContext::Switch {
            files[first].edit(|config| config.set_current_context(&context))?;
        }
        let merged = Merged { path: files[holder].path.clone(), context };
        Ok((edits(files), merged))
    }

    /// Updates the owner's entries, but does not bring back any that the user has removed.
    pub fn refresh(&self, owner: Owner, credentials: &Credentials) -> Result<()> {
        let has_every_entry = |config: &Config| {
            SECTIONS.iter().all(|section| config.entries(*section).any(|entry| entry.is_of(owner)))
        };
        self.rewrite_if_needed(|| {
            let mut files = self.load_for(owner)?;
            for file in files.iter_mut().filter(|file| has_every_entry(&file.config)) {
                refuse_name_conflict(file, owner, &credentials.name)?;
                file.edit(|config| config.put(owner, credentials))?;
            }
            Ok(edits(files))
        })
    }

    /// Removes the owner's entries, and a current context that named one. It never chooses another.
    pub fn withdraw(&self, owner: Owner, context: &str) -> Result<()> {
        self.rewrite_if_needed(|| {
            let mut files = self.load_for(owner)?;
            let mut removed = HashSet::from([context.to_owned()]);
            let mut staying = HashSet::new();
            for entry in files.iter().flat_map(|file| file.config.entries(CONTEXTS)) {
                let names = if entry.is_of(owner) { &mut removed } else { &mut staying };
                names.insert(entry.name.to_owned());
            }
            for file in &mut files {
                file.edit(|config| {
                    let blanks = config.original_blanks();
                    let had_entries = config.holds(owner);
                    config.remove(owner)?;
                    if config
                        .current_context()
                        .is_some_and(|name| removed.contains(name) && !staying.contains(name))
                    {
                        config.set_current_context("")?;
                    }
                    if had_entries {
                        config.restore_blanks(&blanks);
                    }
                    Ok(())
                })?;
            }
            Ok(edits(files))
        })
    }

    /// Makes that context the current one. It fails if no file has such a context.
    pub fn switch(&self, context: &str) -> Result<()> {
        self.rewrite(|| {
            let mut files = self.load()?;
            let names =
                || files.iter().flat_map(|file| file.config.entries(CONTEXTS)).map(|entry| entry.name);
            if names().all(|name| name != context) {
                let remedy = match nearest(context, names()) {
                    Some(meant) => format!("Did you mean {}?", quoted(meant)),
                    None => "`skerry context` lists them.".into(),
                };
                let message = format!("Your kubeconfig has no context called {}.", quoted(context));
                return Err(Error::new(Code::NotFound, message).remedy(remedy));
            }
            let first = destination(&files)?;
            files[first].edit(|config| config.set_current_context(context))?;
            Ok((edits(files), ()))
        })
    }

    fn rewrite<T>(&self, plan: impl FnMut() -> Result<(Vec<FileEdit>, T)>) -> Result<T> {
        let backup = self.backups.as_deref().map_or(Backup::Beside, Backup::BesideOrIn);
        user_file::rewrite(&self.paths, backup, plan)
    }

    /// Rewrites the files unless the plan changes nothing, since kubectl fails rather than wait for a lock that was
    /// taken needlessly. A file that is locked may be half written, so a plan made from it proves nothing.
    fn rewrite_if_needed(&self, plan: impl Fn() -> Result<Vec<FileEdit>>) -> Result<()> {
        let is_unlocked = || self.watched().iter().all(|path| !user_file::is_locked(path));
        let changes_nothing = |edits: Vec<FileEdit>| edits.iter().all(|edit| edit.before == edit.after);
        if is_unlocked() && plan().is_ok_and(changes_nothing) && is_unlocked() {
            return Ok(());
        }
        self.rewrite(|| Ok((plan()?, ())))
    }

    /// Returns the paths, without those that lead to the same file as an earlier one.
    fn distinct(&self) -> impl Iterator<Item = &Path> {
        let mut seen = HashSet::new();
        self.paths.iter().map(PathBuf::as_path).filter(move |path| seen.insert(user_file::resolve(path)))
    }

    fn load(&self) -> Result<Vec<LoadedFile>> {
        self.distinct().map(LoadedFile::read).collect()
    }

    /// Reads the files. A broken one is an error only if it may hold something of the owner's.
    fn load_for(&self, owner: Owner) -> Result<Vec<LoadedFile>> {
        let mut files = Vec::new();
        for path in self.distinct() {
            match LoadedFile::read(path) {
                Ok(file) => files.push(file),
                Err(error) if may_hold(path, owner) => return Err(error),
                Err(_) => {
                    tracing::debug!(path = %path.display(), "skipping a kubeconfig that cannot be parsed")
                }
            }
        }
        Ok(files)
    }
}

/// Returns whether a file that cannot be parsed may hold entries of the owner's home.
fn may_hold(path: &Path, owner: Owner) -> bool {
    let Ok(bytes) = user_file::read(path) else { return true };
    // Without its zero bytes, UTF-16 reads as ASCII.
    String::from_utf8_lossy(&bytes.unwrap_or_default()).replace('\0', "").contains(owner.home)
}

fn edits(files: Vec<LoadedFile>) -> Vec<FileEdit> {
    files
        .into_iter()
        .map(|LoadedFile { path, before, config }| FileEdit { path, before, after: config.bytes() })
        .collect()
}

/// Returns the index of the file to which kubectl writes: the first that exists, or else the last.
fn destination(files: &[LoadedFile]) -> Result<usize> {
    files.iter().position(|file| file.before.is_some()).or(files.len().checked_sub(1)).ok_or_else(|| {
        Error::new(Code::NotFound, "This account has no home folder for a kubeconfig.")
            .remedy("Set KUBECONFIG.")
    })
}

/// Fails if the file has an entry of that name which is not the owner's.
fn refuse_name_conflict(file: &LoadedFile, owner: Owner, name: &str) -> Result<()> {
    let is_taken =
        |section| file.config.entries(section).any(|entry| entry.name == name && !entry.is_of(owner));
    let Some(section) = SECTIONS.into_iter().rfind(|section| is_taken(*section)) else { return Ok(()) };
    let noun = section.noun;
    let error = ValueError::new(
        format!("It has a {noun} called {name} that is not this Skerry's."),
        format!(
            "If that is no longer needed, run `kubectl config delete-{noun} {name}`. `skerry env {}` works without merging.",
            owner.cluster
        ),
    );
    Err(refusal(&file.path, error))
}
