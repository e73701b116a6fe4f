//! Commits and pushes the files of an export, and nothing else.

use std::collections::BTreeSet;
use std::path::Path;

use skerry_core::error::{LogError, ValueError};
use skerry_core::{Code, Error, Result};

use super::files::HEADER;
use crate::program::{self, RENDER_TIMEOUT};

/// Runs git in the folder, and returns its output. The first argument is the subcommand.
async fn git(folder: &Path, args: &[&str]) -> Result<String> {
    let as_error = |error: ValueError| Error::new(Code::FileRefused, error.message).remedy(error.remedy);
    let mut command = program::command("git").map_err(as_error)?;
    // Within a hook, these would lead it to another repository.
    command.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
    command.env("GIT_TERMINAL_PROMPT", "0");
    command.arg("-C").arg(folder).arg("--literal-pathspecs").args(args);
    program::run(&mut command, RENDER_TIMEOUT, args[0], "Put that right, and hand over again.")
        .await
        .map_err(as_error)
}

/// Returns whether the folder, which need not exist yet, is in the work tree of a repository.
pub async fn is_in_repository(folder: &Path) -> bool {
    let nearest = folder.ancestors().find(|ancestor| ancestor.is_dir()).unwrap_or(folder);
    let output = git(nearest, &["rev-parse", "--is-inside-work-tree"]).await;
    output.or_debug("looking for a git repository").is_some_and(|output| output.trim() == "true")
}

/// Commits the exported files, and the removal of those that are gone. Whatever else is changed or staged stays so.
/// Returns a sentence about the result.
pub async fn commit(folder: &Path, mut files: BTreeSet<String>, message: &str) -> Result<String> {
    // This also finds the files that an earlier export removed without a commit.
    let deleted = git(folder, &["ls-files", "--deleted", "-z"]).await?;
    for file in deleted.split('\0').filter(|file| !file.is_empty() && !file.contains('/')) {
        if git(folder, &["show", &format!(":./{file}")]).await?.starts_with(HEADER) {
            files.insert(file.into());
        }
    }
    let git_on_files = async |args: &[&str]| {
        let all: Vec<_> =
            args.iter().copied().chain(["--"]).chain(files.iter().map(String::as_str)).collect();
        git(folder, &all).await
    };
    if git_on_files(&["status", "--porcelain", "--untracked-files=all", "--ignored"]).await?.is_empty() {
        return Ok("Nothing has changed, so there is no commit.".into());
    }
    git_on_files(&["add", "--all"]).await?;
    git_on_files(&["commit", "--only", &format!("--message={message}")]).await?;
    Ok(format!("Committed {}.", git(folder, &["rev-parse", "--short", "HEAD"]).await?.trim()))
}

/// Pushes the current branch. It is named, since the user's settings could make a bare push take other branches along.
pub async fn push(folder: &Path) -> Result<()> {
    let branch = git(folder, &["symbolic-ref", "HEAD"]).await?;
    let format = "--format=%(upstream:remotename) HEAD:%(upstream:remoteref)";
    let upstream = git(folder, &["for-each-ref", format, branch.trim()]).await?;
    let args = match upstream.trim().split_once(' ') {
        Some((remote, refspec)) => ["push", "--no-follow-tags", "--", remote, refspec],
        None => ["push", "--no-follow-tags", "--set-upstream", "origin", "HEAD"],
    };
    git(folder, &args).await?;
    Ok(())
}
