//! Keeps a block at the end of a folder's `.envrc`, for direnv.

use std::path::{Path, PathBuf};

use skerry_core::Result;
use skerry_core::error::{LogError, ValueError};
use skerry_core::spec::file::encoding::Encoding;

use crate::shell::Shell;
use crate::user_file::{self, refusal};

const BEGIN: &str = "# >>> Skerry removes this block with the cluster >>>";
/// This line opens the block instead of [`BEGIN`] if there was no file before.
const BEGIN_FILE: &str = "# >>> Skerry removes this file with the cluster, unless you add to it >>>";
const END: &str = "# <<< Skerry <<<";

/// Returns the path of the folder's `.envrc`.
pub fn path(folder: &Path) -> PathBuf {
    folder.join(".envrc")
}

/// Makes direnv set `KUBECONFIG` to that file, and replaces the block of any other cluster. Approving the file is left
/// to the user.
///
/// `before_write` runs once it is known that the file can be read, so that the caller can record the edit first.
pub fn point(folder: &Path, kubeconfig: &Path, mut before_write: impl FnMut() -> Result<()>) -> Result<()> {
    let path = path(folder);
    let export = Shell::Bash.export(kubeconfig)?;
    user_file::rewrite_project_file(&path, |before| {
        if before.is_some_and(|bytes| Encoding::read(bytes).is_ok_and(|(_, encoding)| !encoding.is_utf8())) {
            let cause = ValueError::new("It is not UTF-8, so direnv cannot read it.", "Save it as UTF-8.");
            return Err(refusal(&path, cause));
        }
        before_write()?;
        if is_last_assignment(before, &export) {
            return Ok(before.map(Vec::from));
        }
        Ok(Some(with_block(before.and_then(without_block), &export)))
    })
}

/// Returns whether Skerry's block names that kubeconfig, and no later line overrides it.
pub fn points_at(folder: &Path, kubeconfig: &Path) -> Result<bool> {
    Ok(is_last_assignment(user_file::read(&path(folder))?.as_deref(), &Shell::Bash.export(kubeconfig)?))
}

/// Returns the `.envrc` that direnv runs in the folder, if that file may set `KUBECONFIG`.
pub fn that_may_set_kubeconfig(folder: &Path) -> Option<PathBuf> {
    let nearest = folder.ancestors().map(path).find(|path| path.exists())?;
    let bytes = user_file::read(&nearest).or_debug("reading an .envrc")??;
    let text = String::from_utf8_lossy(&bytes);
    ["KUBECONFIG", "source", "dotenv"].iter().any(|word| text.contains(word)).then_some(nearest)
}

/// Removes Skerry's block if it names that kubeconfig, and the file too if Skerry made it and nothing else is in it.
pub fn withdraw(folder: &Path, kubeconfig: &Path) -> Result<()> {
    let export = Shell::Bash.export(kubeconfig)?;
    user_file::rewrite_project_file(&path(folder), |before| {
        Ok(if has_block(before, &export) { before.and_then(without_block) } else { before.map(Vec::from) })
    })
}

/// Returns each line, with whether it is one of Skerry's. Lines stay bytes, since bash accepts any encoding.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let mut is_inside = false;
    bytes.split(|byte| *byte == b'\n').map(move |line| {
        let is = |marker: &str| line.trim_ascii() == marker.as_bytes();
        let was_inside = is_inside;
        is_inside = is(BEGIN) || is(BEGIN_FILE);
        (line, is_inside || is(END) || (was_inside && is_plain_export(line)))
    })
}

/// Returns whether the line exports one path and does nothing else. A line that the user has added to is theirs.
fn is_plain_export(line: &[u8]) -> bool {
    let Some(value) = line.trim_ascii().strip_prefix(b"export KUBECONFIG=") else { return false };
    let value = String::from_utf8_lossy(value).replace(r"'\''", "");
    let needs_no_quotes = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    value.split('\'').step_by(2).all(needs_no_quotes)
}

/// Returns whether the last line that sets `KUBECONFIG` is `export`, inside Skerry's block.
fn is_last_assignment(bytes: Option<&[u8]>, export: &str) -> bool {
    let sets_it = |line: &[u8]| {
        !line.trim_ascii().starts_with(b"#") && String::from_utf8_lossy(line).contains("KUBECONFIG=")
    };
    let last = lines(bytes.unwrap_or_default()).filter(|(line, _)| sets_it(line)).last();
    last.is_some_and(|(line, is_ours)| is_ours && line.trim_ascii() == export.as_bytes())
}

fn has_block(bytes: Option<&[u8]>, export: &str) -> bool {
    lines(bytes.unwrap_or_default()).any(|(line, is_ours)| is_ours && line.trim_ascii() == export.as_bytes())
}

/// Appends Skerry's block. Its lines always end in line feeds, since bash would take a carriage return for part of the
/// path.
fn with_block(bytes: Option<Vec<u8>>, export: &str) -> Vec<u8> {
    let block = format!("{}\n{export}\n{END}", if bytes.is_some() { BEGIN } else { BEGIN_FILE });
    match bytes.unwrap_or_default() {
        bytes if bytes.is_empty() || bytes.ends_with(b"\n") => [&bytes, block.as_bytes(), b"\n"].concat(),
        bytes => [&bytes, b"\n".as_slice(), block.as_bytes()].concat(),
    }
}

/// Returns the file without Skerry's lines, or `None` if Skerry made the file and nothing else is in it.
fn without_block(bytes: &[u8]) -> Option<Vec<u8>> {
    let rest =
        lines(bytes).filter(|(_, is_ours)| !is_ours).map(|(line, _)| line).collect::<Vec<_>>().join(&b'\n');
    (!rest.is_empty() || !bytes.starts_with(BEGIN_FILE.as_bytes())).then_some(rest)
}

#[doc(hidden)]
pub use self::that_may_set_kubeconfig as with_a_say;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_file_comes_back_as_it_was() {
        let originals: [Option<&[u8]>; 6] = [
            None,
            Some(b""),
            Some(b"\n"),
            Some(b"use nix"),
            Some(b"A=1\r\n"),
            Some(b"# caf\xe9\nexport KUBECONFIG=own\n"),
        ];
        for original in originals {
            let folder = tempfile::tempdir().unwrap();
            let folder = folder.path();
            let [first, second] = ["/first", "/it's $second"].map(Path::new);
            original.iter().for_each(|bytes| std::fs::write(path(folder), bytes).unwrap());
            point(folder, first, || Ok(())).unwrap();
            point(folder, second, || Ok(())).unwrap();
            withdraw(folder, first).unwrap();
            assert_eq!(
                [first, second].map(|kubeconfig| points_at(folder, kubeconfig).unwrap()),
                [false, true]
            );
            withdraw(folder, second).unwrap();
            assert_eq!(std::fs::read(path(folder)).ok().as_deref(), original);
        }
    }

    #[test]
    fn what_the_user_adds_stays_even_inside_the_block() {
        let text = String::from_utf8(with_block(None, "export KUBECONFIG=/a")).unwrap();
        let edited = text.replace(END, &format!("A=1\n{END}")) + "B=2\n";
        assert_eq!(without_block(edited.as_bytes()).unwrap(), b"A=1\nB=2\n");
        let extended = text.replace("=/a", "=/a:$HOME/own");
        assert_eq!(without_block(extended.as_bytes()).unwrap(), b"export KUBECONFIG=/a:$HOME/own\n");
    }

    #[test]
    fn a_later_line_that_sets_the_variable_is_noticed_and_overtaken() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        let own = Path::new("/a");
        let overruled =
            [with_block(None, "export KUBECONFIG=/a"), b"export KUBECONFIG=prod\n".into()].concat();
        std::fs::write(path(folder), overruled).unwrap();
        assert!(!points_at(folder, own).unwrap());
        point(folder, own, || Ok(())).unwrap();
        assert!(points_at(folder, own).unwrap());
        withdraw(folder, own).unwrap();
        assert_eq!(that_may_set_kubeconfig(&folder.join("inner")), Some(path(folder)));
    }
}
