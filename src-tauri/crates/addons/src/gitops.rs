//! Writes a cluster's add-ons into a folder, without their Secrets, and commits them with the user's own git.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skerry_core::addon::graph;
use skerry_core::text::listed;
use skerry_core::{Code, Error, Result, yaml};
use specta::Type;

use crate::comparison::unified;
use crate::object::Key;
use crate::planning::{Planner, RenderContext};
use crate::programs::{self, RENDER_LIMIT};
use crate::{digest, render};

/// Only a file that starts with this is ever replaced or removed.
const HEADER: &str = "# Rendered by Skerry, which replaces this file.";
const INDEX: &str = "kustomization.yaml";

#[derive(Clone, Debug, Serialize, Type)]
#[serde(rename_all = "camelCase")]
pub struct GitOpsExport {
    /// Changes whenever the changes do.
    pub id: String,
    pub folder: PathBuf,
    pub changes: Vec<FileChange>,
    pub notes: Vec<String>,
    pub is_in_repository: bool,
    /// Every file that is Skerry's, or was.
    #[serde(skip)]
    files: BTreeMap<String, Option<String>>,
}

#[derive(Clone, Debug, Serialize, Type)]
pub struct FileChange {
    pub file: String,
    pub diff: String,
}

#[derive(Clone, Debug, Default, Deserialize, Type)]
pub struct GitOpsExportOptions {
    /// The id that the user saw. Absent: whatever it is now.
    pub approved: Option<String>,
    pub commit: bool,
    pub push: bool,
    pub message: Option<String>,
}

fn as_file(objects: &[Value]) -> String {
    format!("{HEADER}\n{}", objects.iter().map(yaml::write).collect::<Vec<_>>().join("---\n"))
}

async fn rendered_files(
    scene: &RenderContext<'_>,
    notes: &mut Vec<String>,
) -> Result<BTreeMap<String, String>> {
    let (addons, planner) = (&scene.spec.addons, Planner::new(scene)?);
    let mut rendered: BTreeMap<_, _> = addons
        .iter()
        .map(|addon| addon.name.as_str())
        .zip(addons.iter().zip(planner.render_all(|_| false).await?))
        .collect();
    let (mut files, mut order, mut seen, mut secrets) =
        (BTreeMap::new(), Vec::new(), BTreeSet::new(), Vec::new());
    let declared: BTreeSet<_> =
        rendered.values().flat_map(|(_, it)| &it.objects).map(|it| Key::of(it).identity()).collect();
    for (addon, rendered) in
        graph::layers(&graph::of(addons)).concat().into_iter().filter_map(|name| rendered.remove(name))
    {
        let mut objects = rendered.objects;
        if let Some(order) = &rendered.order {
            // Any random values would be new each time.
            if rendered.needs_helm && !addon.once {
                let message = format!("The release {} differs from the cluster's spec.", order.release);
                return Err(Error::new(Code::Blocked, message).remedy("Apply the spec first."));
            }
            objects = order.with_crds(objects, scene.release).await;
            render::place(&mut objects, addon.namespace(), scene.api).await?;
        }
        let implied = addon.namespace.iter().filter(|name| *name != "default" && !name.starts_with("kube-"));
        let implied =
            implied.map(|name| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}));
        objects.extend(implied.filter(|it| !declared.contains(&Key::of(it).identity())));
        secrets.extend(
            objects.extract_if(.., |object| Key::of(object).is("Secret")).map(|secret| Key::of(&secret)),
        );
        objects.retain(|object| seen.insert(Key::of(object).identity()));
        objects.sort_by_cached_key(|object| (Key::of(object).phase(), Key::of(object).identity()));
        if !objects.is_empty() {
            let file =
                format!("{}{}.yaml", addon.name, if addon.name == "kustomization" { "-addon" } else { "" });
            files.insert(file.clone(), as_file(&objects));
            order.push(file);
        }
    }
    notes.extend((!secrets.is_empty()).then(|| format!("Left out: {}.", listed(secrets))));
    let index =
        json!({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": order});
    files.insert(INDEX.into(), as_file(&[index]));
    Ok(files)
}

async fn git(folder: &Path, words: &[&str]) -> Result<String> {
    let as_error =
        |fault: skerry_core::error::Fault| Error::new(Code::FileRefused, fault.message).remedy(fault.remedy);
    let mut command = programs::command("git").map_err(as_error)?;
    // Within a hook, these would lead it to another repository.
    command
        .env_remove("GIT_DIR")
        .env_remove("GIT_INDEX_FILE")
        .env_remove("GIT_WORK_TREE")
        .env("GIT_TERMINAL_PROMPT", "0");
    command.arg("-C").arg(folder).arg("--literal-pathspecs").args(words);
    programs::run(&mut command, RENDER_LIMIT, words[0], "Put that right, and hand over again.")
        .await
        .map_err(as_error)
}

impl GitOpsExport {
    /// Changes nothing.
    pub async fn plan(scene: &RenderContext<'_>, folder: &Path) -> Result<Self> {
        let mut notes = Vec::new();
        let mut files: BTreeMap<_, _> = rendered_files(scene, &mut notes)
            .await?
            .into_iter()
            .map(|(file, text)| (file, Some(text)))
            .collect();
        // git may have checked them out with other line ends.
        let read = |file: &str| {
            skerry_files::read(folder.join(file))
                .ok()
                .map(|bytes| String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
        };
        let present = folder
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        for file in present
            .filter(|file| file.ends_with(".yaml") && read(file).is_some_and(|text| text.starts_with(HEADER)))
        {
            files.entry(file).or_default();
        }
        let mut changes = Vec::new();
        for (file, text) in &files {
            let (before, path) = (read(file), folder.join(file));
            let is_foreign = before.as_ref().map_or(path.exists(), |before| !before.starts_with(HEADER));
            if path.is_symlink() || is_foreign {
                return Err(Error::new(
                    Code::FileRefused,
                    format!("{} was not written by Skerry, and was left as it is.", path.display()),
                )
                .remedy("Choose a folder for these files alone."));
            }
            if before != *text {
                let diff = unified(&before.unwrap_or_default(), text.as_deref().unwrap_or_default());
                changes.push(FileChange { file: file.clone(), diff });
            }
        }
        let nearest = folder.ancestors().find(|around| around.is_dir()).unwrap_or(folder);
        let is_in_repository = git(nearest, &["rev-parse", "--is-inside-work-tree"])
            .await
            .is_ok_and(|answer| answer.trim() == "true");
        let id = digest(json!([folder.to_string_lossy(), changes]).to_string())[..12].to_owned();
        Ok(Self { id, folder: folder.into(), changes, notes, is_in_repository, files })
    }

    /// Returns a sentence for each thing that was done.
    pub async fn apply(&self, cluster: &str, options: &GitOpsExportOptions) -> Result<Vec<String>> {
        let (folder, commits) = (&self.folder, options.commit || options.push);
        if options.approved.as_ref().is_some_and(|approved| *approved != self.id) {
            return Err(Error::new(
                Code::StalePlan,
                "The add-ons or the folder have changed since that diff was made.",
            )
            .remedy("Nothing was changed. Look at the new diff."));
        } else if commits && !self.is_in_repository {
            return Err(Error::new(Code::Invalid, format!("{} is in no git repository.", folder.display()))
                .remedy("Run `git init` there, or do without a commit."));
        }
        std::fs::create_dir_all(folder).map_err(|error| Error::file("create", folder, error))?;
        for FileChange { file, .. } in &self.changes {
            let path = folder.join(file);
            match &self.files[file] {
                Some(text) => skerry_files::save_as(&path, text)?,
                None => std::fs::remove_file(&path).map_err(|error| Error::file("remove", &path, error))?,
            }
        }
        let mut notes = vec![match self.changes.is_empty() {
            true => format!("{} is up to date.", folder.display()),
            false => format!(
                "Changed {} in {}.",
                listed(self.changes.iter().map(|change| &change.file)),
                folder.display()
            ),
        }];
        if commits {
            let message =
                options.message.clone().unwrap_or_else(|| format!("Update the add-ons of {cluster}"));
            notes.push(self.commit(&message).await?);
        }
        if options.push {
            self.push().await?;
            notes.push("Pushed the branch.".into());
        }
        Ok(notes)
    }

    /// By name, since the user's settings could make a bare push take other branches along.
    async fn push(&self) -> Result<()> {
        let branch = git(&self.folder, &["symbolic-ref", "HEAD"]).await?;
        let form = "--format=%(upstream:remotename) HEAD:%(upstream:remoteref)";
        let upstream = git(&self.folder, &["for-each-ref", form, branch.trim()]).await?;
        let words = match upstream.trim().split_once(' ') {
            Some((remote, refspec)) => ["push", "--no-follow-tags", "--", remote, refspec],
            None => ["push", "--no-follow-tags", "--set-upstream", "origin", "HEAD"],
        };
        git(&self.folder, &words).await.map(drop)
    }

    /// Only Skerry's files: whatever else is changed or staged stays so.
    async fn commit(&self, message: &str) -> Result<String> {
        let mut own: BTreeSet<_> =
            self.files.iter().filter(|(_, text)| text.is_some()).map(|(file, _)| file.clone()).collect();
        // Also those that an earlier handover removed without a commit.
        for gone in git(&self.folder, &["ls-files", "--deleted", "-z"])
            .await?
            .split('\0')
            .filter(|file| !file.is_empty() && !file.contains('/'))
        {
            if git(&self.folder, &["show", &format!(":./{gone}")]).await?.starts_with(HEADER) {
                own.insert(gone.into());
            }
        }
        let on_own = async |words: &[&str]| {
            let all: Vec<_> =
                words.iter().copied().chain(["--"]).chain(own.iter().map(String::as_str)).collect();
            git(&self.folder, &all).await
        };
        if on_own(&["status", "--porcelain", "--untracked-files=all", "--ignored"]).await?.is_empty() {
            return Ok("Nothing has changed, so there is no commit.".into());
        }
        on_own(&["add", "--all"]).await?;
        on_own(&["commit", "--only", &format!("--message={message}")]).await?;
        Ok(format!("Committed {}.", git(&self.folder, &["rev-parse", "--short", "HEAD"]).await?.trim()))
    }
}
