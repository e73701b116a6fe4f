use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use skerry_core::error::ValueError;

use super::files::{MAX_BYTES, MAX_FILES, io_error, list_files};
use super::load::manifests;
use super::paths::{fingerprint, require_chart, require_kustomization};

const POD: &str = "{apiVersion: v1, kind: Pod, metadata: {name: a}}";

fn write(path: PathBuf, content: &str) {
    std::fs::create_dir_all(path.parent().expect("it has a folder")).expect("the folder is made");
    std::fs::write(path, content).expect("the file is written");
}

async fn count(path: &Path) -> Result<usize, ValueError> {
    manifests(&[path.display().to_string()]).await.map(|objects| objects.len())
}

#[test]
fn only_files_count_towards_the_limit_on_files() {
    let root = tempfile::tempdir().unwrap();
    (0..MAX_FILES).for_each(|index| write(root.path().join(format!("{}/{index}", index % 50)), ""));
    assert_eq!(list_files(root.path()).unwrap().len(), MAX_FILES);
    write(root.path().join("last"), "");
    let error = list_files(root.path()).unwrap_err();
    assert!(error.message.contains("more than 5000 files") && error.remedy.contains("split"), "{error}");
}

#[tokio::test]
async fn a_broken_link_matters_only_if_it_would_be_read() {
    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    write(at("pod.yaml"), POD);
    for (target, link) in [("nowhere", "result"), ("nowhere", ".#pod.yaml"), ("circle", "circle")] {
        symlink(target, at(link)).unwrap();
    }
    assert_eq!(count(root.path()).await, Ok(1));

    for (target, link, cause, remedy) in [
        ("nowhere", "gone.yaml", "a link to nowhere, which does not exist", "Point the link"),
        ("self.yaml", "self.yaml", "cannot be followed", "closes the loop"),
        (".", "again", "a link to a folder that holds it", "closes the loop"),
    ] {
        symlink(target, at(link)).unwrap();
        let error = count(root.path()).await.unwrap_err();
        assert!(error.message.contains(link) && error.message.contains(cause), "{error}");
        assert!(error.remedy.contains(remedy), "{error}");
        std::fs::remove_file(at(link)).unwrap();
    }
}

#[tokio::test]
async fn each_cause_has_its_own_remedy() {
    let root = tempfile::tempdir().unwrap();
    let large = root.path().join("large.yaml");
    std::fs::File::create(&large).unwrap().set_len(MAX_BYTES as u64 + 1).unwrap();
    assert!(count(&large).await.unwrap_err().remedy.starts_with("Split it"));
    assert!(count(&root.path().join("absent")).await.unwrap_err().remedy.starts_with("Correct the path"));
    assert!(io_error(&large, &ErrorKind::PermissionDenied.into()).remedy.contains("the right to read it"));
}

#[test]
fn a_folder_is_no_chart_or_kustomization_without_its_file() {
    let root = tempfile::tempdir().unwrap();
    write(root.path().join("inner/Chart.yaml"), "name: a");
    write(root.path().join("inner/kustomization.yml"), "resources: []");
    assert!(require_chart(root.path()).unwrap_err().message.contains("no Chart.yaml"));
    assert!(require_kustomization(root.path()).unwrap_err().message.contains("kustomization.yaml"));
    let inner = root.path().join("inner");
    assert_eq!((require_chart(&inner), require_kustomization(&inner)), (Ok(()), Ok(())));
}

#[tokio::test]
async fn the_database_is_not_read_under_any_name() {
    let root = tempfile::tempdir().unwrap();
    let at = |name: &str| root.path().join(name);
    write(at("state/own.db"), POD);
    write(at("chart/Chart.yaml"), "name: a");
    write(at("overlay/kustomization.yaml"), "resources: [../soft.yaml]");
    skerry_files::protect_database(&at("state/own.db"));
    symlink("state/own.db", at("soft.yaml")).unwrap();
    std::fs::hard_link(at("state/own.db"), at("chart/hard.yaml")).unwrap();
    for error in [
        count(&at("soft.yaml")).await.unwrap_err(),
        count(&at("chart/hard.yaml")).await.unwrap_err(),
        require_chart(&at("chart")).unwrap_err(),
        require_kustomization(&at("overlay")).unwrap_err(),
    ] {
        assert!(error.message.contains("Skerry's own database"), "{error}");
    }
    let before = fingerprint([root.path().into()]);
    write(at("state/own.db"), "changed");
    assert_eq!(fingerprint([root.path().into()]), before);
}
