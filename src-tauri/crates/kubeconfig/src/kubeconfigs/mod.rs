//! The files that kubectl reads as one kubeconfig.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;
use skerry_core::error::Fault;
use skerry_core::text::{nearest, quoted};
use skerry_core::{Code, Error, Result};
use specta::Type;

use crate::config::{CLUSTERS, CONTEXTS, Config, Owner, SECTIONS, USERS};
use crate::credentials::Credentials;
use crate::file::{self, Backup, Change, refusal};

#[derive(Clone, Debug, PartialEq)]
pub struct Kubeconfigs {
    /// In order of precedence.
    pub paths: Vec<PathBuf>,
    backups: Option<PathBuf>,
}

/// What kubectl sees.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct Outlook {
    pub current_context: Option<String>,
    pub contexts: Vec<Context>,
    /// Why a file could not be read.
    pub trouble: Option<Error>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct Context {
    pub name: String,
    /// The cluster of this Skerry home that it stands for.
    pub cluster: Option<String>,
    /// Why it cannot work.
    pub flaw: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merged {
    pub path: PathBuf,
    /// The user may have renamed it.
    pub context: String,
}

struct Loaded {
    path: PathBuf,
    before: Option<Vec<u8>>,
    config: Config,
}

impl Outlook {
    /// Where kubectl points, to follow “points at”.
    pub fn target(&self) -> String {
        match (&self.trouble, &self.current_context) {
            (Some(trouble), _) => format!("a context that Skerry cannot tell ({})", trouble.message),
            (None, Some(name)) => format!("the context {name}"),
            (None, None) => "no context".into(),
        }
    }
}

impl Loaded {
    fn edit(&mut self, edit: impl FnOnce(&mut Config) -> Result<(), Fault>) -> Result<()> {
        edit(&mut self.config).map_err(|fault| refusal(&self.path, fault))
    }
}

impl Kubeconfigs {
    pub fn of(paths: Vec<PathBuf>) -> Self {
        Self { paths, backups: None }
    }

    /// Names a private folder for the backups that cannot lie beside their file.
    pub fn backed_up_in(self, folder: PathBuf) -> Self {
        Self { backups: Some(folder), ..self }
    }

    fn rewrite<T>(&self, plan: impl FnMut() -> Result<(Vec<Change>, T)>) -> Result<T> {
        file::rewrite(&self.paths, self.backups.as_deref().map_or(Backup::Beside, Backup::BesideOrIn), plan)
    }

    /// The files and what they link to.
    pub fn watched(&self) -> Vec<PathBuf> {
        self.paths.iter().flat_map(|path| [path.clone(), file::resolve(path)]).collect()
    }

    /// Never runs a credential plugin, and takes no lock.
    pub fn outlook(&self, home: &str) -> Outlook {
        let mut trouble = None;
        let files: Vec<_> = self
            .distinct()
            .filter_map(|path| load(path).map_err(|error| trouble.get_or_insert(error)).ok())
            .collect();
        let entries = |section| files.iter().flat_map(move |file| file.config.entries(section));
        let [clusters, users] =
            [CLUSTERS, USERS].map(|section| entries(section).map(|it| it.name).collect::<HashSet<_>>());
        let mut seen = HashSet::new();
        let contexts = entries(CONTEXTS).filter(|entry| seen.insert(entry.name)).map(|entry| {
            let flaw = match ["cluster", "user"].map(|key| entry.body[key].as_str().unwrap_or_default()) {
                ["", _] => Some("It names no cluster.".into()),
                [cluster, _] if !clusters.contains(cluster) => {
                    Some(format!("Its cluster {} is missing.", quoted(cluster)))
                }
                [_, user] if !user.is_empty() && !users.contains(user) => {
                    Some(format!("Its user {} is missing.", quoted(user)))
                }
                _ => None,
            };
            Context { name: entry.name.into(), cluster: entry.cluster_in(home).map(String::from), flaw }
        });
        Outlook {
            contexts: contexts.collect(),
            current_context: files.iter().find_map(|file| file.config.current_context()).map(String::from),
            trouble,
        }
    }

    /// Fails if `merge` would, for an entry called `name`.
    pub fn rehearse(&self, owner: Owner, name: &str) -> Result<()> {
        let _locks = file::lock(&self.paths)?;
        self.foresee(owner, name)
    }

    /// A rehearsal that takes no lock, and so writes nothing at all.
    pub fn foresee(&self, owner: Owner, name: &str) -> Result<()> {
        self.plan_merge(owner, &Credentials::blank(name), true)?.0.iter().try_for_each(Change::check)
    }

    /// `intend` learns where the entries will be before they are written.
    pub fn merge(
        &self,
        owner: Owner,
        credentials: &Credentials,
        switch: bool,
        mut intend: impl FnMut(&Merged) -> Result<()>,
    ) -> Result<Merged> {
        self.rewrite(|| {
            let (changes, merged) = self.plan_merge(owner, credentials, switch)?;
            intend(&merged).map(|()| (changes, merged))
        })
    }

    fn plan_merge(
        &self,
        owner: Owner,
        credentials: &Credentials,
        switch: bool,
    ) -> Result<(Vec<Change>, Merged)> {
        let mut files = self.load()?;
        files.iter().try_for_each(|file| refuse_namesake(file, owner, &credentials.name))?;
        let first = destination(&files)?;
        let holder = files.iter().position(|file| file.config.holds(owner)).unwrap_or(first);
        files[holder].edit(|config| config.put(owner, credentials))?;
        let context = files[holder].config.entries(CONTEXTS).find(|entry| entry.is_of(owner));
        let context = context.map_or(credentials.name.clone(), |entry| entry.name.into());
        if switch {
            files[first].edit(|config| config.set_current_context(&context))?;
        }
        let merged = Merged { path: files[holder].path.clone(), context };
        Ok((changes(files), merged))
    }

    /// Updates the owner's entries, but does not bring back any that the user has removed.
    pub fn refresh(&self, owner: Owner, credentials: &Credentials) -> Result<()> {
        let plan = || {
            let mut files = self.load_for(owner)?;
            let is_whole =
                |config: &Config| SECTIONS.iter().all(|it| config.entries(*it).any(|it| it.is_of(owner)));
            for file in files.iter_mut().filter(|file| is_whole(&file.config)) {
                refuse_namesake(file, owner, &credentials.name)?;
                file.edit(|config| config.put(owner, credentials))?;
            }
            Ok((changes(files), ()))
        };
        self.rewrite_if_needed(plan)
    }

    /// Removes the owner's entries, and a current context that named one. It never chooses another.
    pub fn withdraw(&self, owner: Owner, context: &str) -> Result<()> {
        let plan = || {
            let mut files = self.load_for(owner)?;
            let names = |files: &[Loaded], ours: bool| -> HashSet<String> {
                let contexts = files.iter().flat_map(|file| file.config.entries(CONTEXTS));
                contexts.filter(|entry| entry.is_of(owner) == ours).map(|entry| entry.name.into()).collect()
            };
            let (mut gone, staying) = (names(&files, true), names(&files, false));
            gone.insert(context.into());
            for file in &mut files {
                file.edit(|config| {
                    let (found, held) = (config.found(), config.holds(owner));
                    config.remove(owner)?;
                    if config
                        .current_context()
                        .is_some_and(|name| gone.contains(name) && !staying.contains(name))
                    {
                        config.set_current_context("")?;
                    }
                    if held {
                        config.tidy(&found);
                    }
                    Ok(())
                })?;
            }
            Ok((changes(files), ()))
        };
        self.rewrite_if_needed(plan)
    }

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
            Ok((changes(files), ()))
        })
    }

    /// kubectl fails rather than wait for a lock, so none is taken for nothing. A file that is locked may be
    /// half written, and proves nothing.
    fn rewrite_if_needed(&self, plan: impl Fn() -> Result<(Vec<Change>, ())>) -> Result<()> {
        let is_calm = || self.watched().iter().all(|path| !file::with_suffix(path, ".lock").exists());
        let is_idle = |(changes, ()): (Vec<Change>, ())| changes.iter().all(|it| it.before == it.after);
        if is_calm() && plan().is_ok_and(is_idle) && is_calm() {
            return Ok(());
        }
        self.rewrite(plan)
    }

    fn distinct(&self) -> impl Iterator<Item = &Path> {
        let mut seen = HashSet::new();
        self.paths.iter().map(PathBuf::as_path).filter(move |path| seen.insert(file::resolve(path)))
    }

    fn load(&self) -> Result<Vec<Loaded>> {
        self.distinct().map(load).collect()
    }

    /// A broken file is in the way only if it may hold something of the owner's.
    fn load_for(&self, owner: Owner) -> Result<Vec<Loaded>> {
        let may_hold = |path| match file::read(path) {
            // Without its zero bytes, UTF-16 reads as ASCII.
            Ok(bytes) => {
                String::from_utf8_lossy(&bytes.unwrap_or_default()).replace('\0', "").contains(owner.home)
            }
            Err(_) => true,
        };
        let loaded = self.distinct().map(|path| (path, load(path)));
        loaded.filter(|(path, file)| file.is_ok() || may_hold(path)).map(|(_, file)| file).collect()
    }
}

fn load(path: &Path) -> Result<Loaded> {
    let before = file::read(path)?;
    let config = Config::read(before.as_deref()).map_err(|fault| refusal(path, fault))?;
    Ok(Loaded { path: path.into(), before, config })
}

fn changes(files: Vec<Loaded>) -> Vec<Change> {
    files
        .into_iter()
        .map(|Loaded { path, before, config }| Change { path, before, after: config.bytes() })
        .collect()
}

/// The first file that exists, or else the last.
fn destination(files: &[Loaded]) -> Result<usize> {
    files.iter().position(|file| file.before.is_some()).or(files.len().checked_sub(1)).ok_or_else(|| {
        Error::new(Code::NotFound, "This account has no home folder for a kubeconfig.")
            .remedy("Set KUBECONFIG.")
    })
}

fn refuse_namesake(file: &Loaded, owner: Owner, name: &str) -> Result<()> {
    let is_taken =
        |section: &&_| file.config.entries(**section).any(|it| it.name == name && !it.is_of(owner));
    let Some(section) = SECTIONS.iter().rfind(is_taken) else { return Ok(()) };
    let noun = section.noun;
    let fault = Fault::new(
        format!("It has a {noun} called {name} that is not this Skerry's."),
        format!(
            "If that is no longer needed, run `kubectl config delete-{noun} {name}`. `skerry env {}` works without merging.",
            owner.cluster
        ),
    );
    Err(refusal(&file.path, fault))
}
