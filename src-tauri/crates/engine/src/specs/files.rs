//! Reads spec files, and resolves the paths in them.

use std::io::Read;
use std::path::{Path, PathBuf};

use skerry_core::spec::docker::mount::resolve;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::file;
use skerry_core::spec::file::SpecSource;
use skerry_core::{Error, Result};

/// Parses the text of `file`, or else of standard input, and makes its paths absolute. `working_folder` is absent
/// where the user has not chosen one, as in the window.
pub fn parse_spec(text: &str, file: Option<&Path>, working_folder: Option<&Path>) -> Result<SpecSource> {
    let mut source = SpecSource::parse(text)?;
    // A pipe, as from `<(…)`, lies in no folder that means anything.
    let file = file
        .filter(|path| path.is_file() && !path.starts_with("/dev"))
        .and_then(|path| std::path::absolute(path).ok());
    let own_folder = file.as_deref().and_then(Path::parent);
    if source.is_imported {
        // kind starts from wherever it is run, which is mostly the root of the project that holds the config.
        let starts: Vec<_> =
            working_folder.into_iter().chain(own_folder.into_iter().flat_map(project_folders)).collect();
        source.draft.map_paths(|path| {
            let found = starts.iter().find(|start| start.join(path).exists()).or(starts.first());
            let Some(start) = found.filter(|_| Path::new(path).is_relative() && !path.starts_with("~/"))
            else {
                return path.into();
            };
            let whole = resolve(start, path);
            source.notes.push(format!("The relative path {path} is taken as {whole}."));
            whole
        });
        source.notes.dedup();
    }
    if let Some(folder) = own_folder.or(working_folder) {
        source.draft.anchor(folder, dirs::home_dir().as_deref());
    }
    Ok(source)
}

/// Returns the folder, and those around it up to the root of its repository if it is in one.
fn project_folders(folder: &Path) -> impl Iterator<Item = &Path> {
    let depth = folder.ancestors().position(|around| around.join(".git").exists()).unwrap_or(0);
    folder.ancestors().take(depth + 1)
}

/// Prepares a draft to be saved as `file`: paths within that file's project become relative, so that it can be shared.
pub fn relative_to(mut draft: Draft, file: &Path) -> Draft {
    let whole =
        std::path::absolute(file).map(|whole| PathBuf::from(resolve(&whole, ".."))).unwrap_or_default();
    draft.map_paths(|path| {
        let mut starts = project_folders(&whole).filter(|start| start.parent().is_some()).enumerate();
        let within =
            starts.find_map(|(depth, start)| Some((depth, Path::new(path).strip_prefix(start).ok()?)));
        match within {
            Some((0, rest)) => format!("./{}", rest.display()),
            Some((depth, rest)) => format!("{}{}", "../".repeat(depth), rest.display()),
            None => path.into(),
        }
    });
    draft
}

/// Reads the text of a spec. It reads no more than a spec may hold, so that an endless input is refused at once.
pub fn read_spec(input: impl Read, path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    input
        .take(file::MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|error| unreadable(path, error))?;
    file::decode(&bytes)
}

/// Reads the text of a spec file, in whichever encoding it has.
pub fn read_spec_file(path: &Path) -> Result<String> {
    read_spec(skerry_files::open(path).map_err(|error| unreadable(path, error))?, path)
}

fn unreadable(path: &Path, error: std::io::Error) -> Error {
    Error::file("read", path, error).remedy("Name a spec file that you can read, or - for standard input.")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    const CONFIG: &str = "kind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\n\
        nodes: [{extraMounts: [{hostPath: ./data, containerPath: /data}]}]";

    #[test]
    fn a_path_in_a_kind_config_is_found_where_kind_would_have_been_run() {
        let root = tempfile::tempdir().unwrap();
        let at = |path: &str| root.path().join(path);
        for folder in ["shop/.git", "shop/hack", "shop/data", "other/data"] {
            std::fs::create_dir_all(at(folder)).unwrap();
        }
        std::fs::write(at("shop/hack/kind.yaml"), CONFIG).unwrap();
        let draft =
            |working| parse_spec(CONFIG, Some(&at("shop/hack/kind.yaml")), Some(&at(working))).unwrap().draft;
        let mounts = |draft: Draft| draft.docker.control_plane.mounts;
        assert_eq!(mounts(draft("other")), [format!("{}:/data", at("other/data").display())]);
        assert_eq!(mounts(draft("")), [format!("{}:/data", at("shop/data").display())]);
        assert_eq!(mounts(relative_to(draft("shop"), &at("shop/hack/a.yaml"))), ["../data:/data"]);
        assert_eq!(mounts(relative_to(draft("shop"), &at("shop/a.yaml"))), ["./data:/data"]);
        assert_eq!(mounts(relative_to(draft("other"), &at("shop/a.yaml"))), mounts(draft("other")));
    }
}
