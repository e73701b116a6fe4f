//! A block at the end of a folder's `.envrc`, for direnv.

use std::path::{Path, PathBuf};

use skerry_core::Result;
use skerry_core::encoding::Encoding;
use skerry_core::error::Fault;

use crate::file::{self, Backup, Change, refusal};
use crate::shell::Shell;

const BEGIN: &str = "# >>> Skerry removes this block with the cluster >>>";
/// Says that there was no file before.
const BEGIN_FILE: &str = "# >>> Skerry removes this file with the cluster, unless you add to it >>>";
const END: &str = "# <<< Skerry <<<";

pub fn path(folder: &Path) -> PathBuf {
    folder.join(".envrc")
}

/// Replaces the block of any other cluster. Approving the file is left to the user.
pub fn point(folder: &Path, kubeconfig: &Path, mut intend: impl FnMut() -> Result<()>) -> Result<()> {
    let (path, line) = (path(folder), Shell::Bash.export(kubeconfig)?);
    file::rewrite(std::slice::from_ref(&path), Backup::None, || {
        let before = file::read(&path)?;
        if before.as_deref().is_some_and(|bytes| Encoding::read(bytes).is_ok_and(|(_, it)| !it.is_utf8())) {
            return Err(refusal(
                &path,
                Fault::new("It is not UTF-8, so direnv cannot read it.", "Save it as UTF-8."),
            ));
        }
        intend()?;
        let after = match has_last_word(before.as_deref(), &line) {
            true => before.clone(),
            false => Some(with_block(before.as_deref().and_then(without_block), &line)),
        };
        Ok((vec![Change { path: path.clone(), before, after }], ()))
    })
}

pub fn points_at(folder: &Path, kubeconfig: &Path) -> Result<bool> {
    Ok(has_last_word(file::read(&path(folder))?.as_deref(), &Shell::Bash.export(kubeconfig)?))
}

/// The `.envrc` that direnv runs in the folder, if that may set `KUBECONFIG`.
pub fn with_a_say(folder: &Path) -> Option<PathBuf> {
    let nearest = folder.ancestors().map(path).find(|path| path.exists())?;
    let text = String::from_utf8_lossy(&file::read(&nearest).ok()??).into_owned();
    ["KUBECONFIG", "source", "dotenv"].iter().any(|word| text.contains(word)).then_some(nearest)
}

pub fn withdraw(folder: &Path, kubeconfig: &Path) -> Result<()> {
    let (path, line) = (path(folder), Shell::Bash.export(kubeconfig)?);
    file::rewrite(std::slice::from_ref(&path), Backup::None, || {
        let before = file::read(&path)?;
        let after = match has_block(before.as_deref(), &line) {
            true => before.as_deref().and_then(without_block),
            false => before.clone(),
        };
        Ok((vec![Change { path: path.clone(), before, after }], ()))
    })
}

/// Bytes, since bash minds no encoding. Each line comes with whether it is one of Skerry's.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (&[u8], bool)> {
    let mut is_inside = false;
    bytes.split(|byte| *byte == b'\n').map(move |line| {
        let is = |marker: &str| line.trim_ascii() == marker.as_bytes();
        let was_inside = is_inside;
        is_inside = is(BEGIN) || is(BEGIN_FILE);
        (line, is_inside || is(END) || (was_inside && is_plain_export(line)))
    })
}

/// One path and nothing else. A line that the user has added to is theirs.
fn is_plain_export(line: &[u8]) -> bool {
    let Some(value) = line.trim_ascii().strip_prefix(b"export KUBECONFIG=") else { return false };
    let value = String::from_utf8_lossy(value).replace(r"'\''", "");
    let is_tame = |part: &str| part.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    value.split('\'').step_by(2).all(is_tame)
}

fn has_last_word(bytes: Option<&[u8]>, export: &str) -> bool {
    let sets_it = |line: &[u8]| {
        !line.trim_ascii().starts_with(b"#") && String::from_utf8_lossy(line).contains("KUBECONFIG=")
    };
    let last = lines(bytes.unwrap_or_default()).filter(|(line, _)| sets_it(line)).last();
    last.is_some_and(|(line, is_ours)| is_ours && line.trim_ascii() == export.as_bytes())
}

fn has_block(bytes: Option<&[u8]>, export: &str) -> bool {
    lines(bytes.unwrap_or_default()).any(|(line, is_ours)| is_ours && line.trim_ascii() == export.as_bytes())
}

/// Always with line feeds: bash would take a carriage return for part of the path.
fn with_block(bytes: Option<Vec<u8>>, export: &str) -> Vec<u8> {
    let block = format!("{}\n{export}\n{END}", if bytes.is_some() { BEGIN } else { BEGIN_FILE });
    match bytes.unwrap_or_default() {
        bytes if bytes.is_empty() || bytes.ends_with(b"\n") => [&bytes, block.as_bytes(), b"\n"].concat(),
        bytes => [&bytes, b"\n".as_slice(), block.as_bytes()].concat(),
    }
}

fn without_block(bytes: &[u8]) -> Option<Vec<u8>> {
    let rest =
        lines(bytes).filter(|(_, is_ours)| !is_ours).map(|(line, _)| line).collect::<Vec<_>>().join(&b'\n');
    (!rest.is_empty() || !bytes.starts_with(BEGIN_FILE.as_bytes())).then_some(rest)
}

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
            let (folder, [first, second]) = (folder.path(), ["/first", "/it's $second"].map(Path::new));
            original.iter().for_each(|bytes| std::fs::write(path(folder), bytes).unwrap());
            point(folder, first, || Ok(())).unwrap();
            point(folder, second, || Ok(())).unwrap();
            withdraw(folder, first).unwrap();
            assert_eq!([first, second].map(|it| points_at(folder, it).unwrap()), [false, true]);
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
        let (folder, own) = (folder.path(), Path::new("/a"));
        let overruled =
            [with_block(None, "export KUBECONFIG=/a"), b"export KUBECONFIG=prod\n".into()].concat();
        std::fs::write(path(folder), overruled).unwrap();
        assert!(!points_at(folder, own).unwrap());
        point(folder, own, || Ok(())).unwrap();
        assert!(points_at(folder, own).unwrap());
        withdraw(folder, own).unwrap();
        assert_eq!(with_a_say(&folder.join("inner")), Some(path(folder)));
    }
}
