use std::io::Write;
use std::path::Path;

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::ConfigMap;
use sha2::{Digest, Sha256};
use skerry_core::spec::Spec;
use skerry_core::spec::file::SpecSource;
use tar::EntryType;
use tempfile::TempDir;

use super::BUNDLE_KEY;
use super::pack::bundle;
use super::unpack::Unpacker;
use crate::sources::files::{MAX_BYTES, MAX_FILES};

const PROJECT: [(&str, &str); 17] = [
    (".git/config", "a"),
    ("notes.txt", "a"),
    ("crds/a.yaml", "a"),
    ("crds/README.md", "a"),
    (
        "base/kustomization.yaml",
        "{resources: [pod.yaml], secretGenerator: [{name: a, envs: [.env], files: [k=key.pem]}]}",
    ),
    ("base/pod.yaml", "a"),
    ("base/.env", "a"),
    ("base/key.pem", "a"),
    ("base/unused.yaml", "a"),
    (
        "overlays/dev/kustomization.yaml",
        "{resources: [../../base], transformers: [plugin.yaml], namePrefix: ..}",
    ),
    ("overlays/dev/plugin.yaml", "{apiVersion: builtin, kind: PatchTransformer, path: patch.yaml}"),
    ("overlays/dev/patch.yaml", "a"),
    ("chart/Chart.yaml", "a"),
    ("chart/.helmignore", "a"),
    ("chart/.git/config", "a"),
    ("chart/templates/a.yaml", "a"),
    ("values.yaml", "a"),
];
const ADDONS: &str =
    "[{name: crds, manifests: ['https://example.com/a.yaml', ./crds]}, {name: app, kustomize: overlays/dev},
    {name: web, helm: {chart: ./chart, valuesFiles: [values.yaml]}}]";

fn project() -> TempDir {
    let root = tempfile::tempdir().expect("a folder is made");
    for (name, content) in PROJECT {
        let path = root.path().join(name);
        std::fs::create_dir_all(path.parent().expect("it has a folder")).expect("the folder is made");
        std::fs::write(path, content).expect("the file is written");
    }
    root
}

fn spec(folder: &Path, addons: &str) -> Spec {
    let text = format!(
        "{{apiVersion: skerry.dev/v1, kind: Cluster, metadata: {{name: a}}, spec: {{addons: {addons}}}}}"
    );
    let mut source = SpecSource::parse(&text).expect("it is a spec");
    source.draft.anchor(folder, None);
    let (cluster, problems) = source.read();
    assert_eq!(problems, []);
    cluster.spec
}

/// Returns the files that the ConfigMap unpacks to, or the message with which it is refused.
fn unpacked(config_map: &ConfigMap) -> Result<Vec<String>, String> {
    let root = tempfile::tempdir().expect("a folder is made");
    let folder = root.path().join("map");
    let result = Unpacker::default().unpack(config_map, &folder);
    assert_eq!(root.path().read_dir().expect("it is there").count(), 1, "something was written outside");
    result.map_err(|error| error.message)?;
    let entries = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    Ok(files
        .map(|file| file.path().strip_prefix(&folder).expect("it is inside").display().to_string())
        .collect())
}

#[test]
fn a_bundle_holds_what_the_add_ons_read_and_no_more() {
    let root = project();
    let mut spec = spec(root.path(), ADDONS);
    let bundle = bundle("shop", &mut spec).unwrap().unwrap();
    assert_eq!(
        unpacked(&bundle.config_map()).unwrap().join(" "),
        "app/base/.env app/base/key.pem app/base/kustomization.yaml app/base/pod.yaml \
         app/overlays/dev/kustomization.yaml app/overlays/dev/patch.yaml app/overlays/dev/plugin.yaml crds/a.yaml \
         web/chart/.helmignore web/chart/Chart.yaml web/chart/templates/a.yaml web/values.yaml"
    );
    let locations = spec.addons.iter().flat_map(|addon| addon.locations());
    let prefix = format!("configmap://{}/", bundle.name);
    assert_eq!(
        locations.map(|location| location.text.replace(&prefix, "@")).collect::<Vec<_>>(),
        ["https://example.com/a.yaml", "@crds", "@app/overlays/dev", "@web/chart", "@web/values.yaml"]
    );
    assert!(super::pack::bundle("shop", &mut spec).unwrap().is_none());
}

#[test]
fn a_bundle_depends_on_the_content_alone() {
    let (one, other) = (project(), project());
    let pack = |root: &TempDir| bundle("shop", &mut spec(root.path(), ADDONS)).unwrap().unwrap();
    std::fs::rename(other.path().join("base"), other.path().join("moved")).unwrap();
    std::os::unix::fs::symlink("moved", other.path().join("base")).unwrap();
    assert!(pack(&one) == pack(&other) && pack(&one).name.starts_with("shop-files-"));
    std::fs::write(other.path().join("base/.env"), "b").unwrap();
    assert_ne!(pack(&one).name, pack(&other).name);
}

#[test]
fn files_that_are_missing_or_too_large_are_refused_by_field() {
    let root = project();
    let refused = |addons: &str| {
        let mut changed = spec(root.path(), addons);
        let Err(error) = bundle("shop", &mut changed) else { panic!("{addons} was packed") };
        assert_eq!(changed, spec(root.path(), addons));
        error
            .problems
            .iter()
            .map(|problem| format!("{}: {}", problem.field, problem.message))
            .collect::<Vec<_>>()
    };
    let missing = refused("[{name: a, manifests: [crds, gone.yaml]}, {name: b, kustomize: crds}]");
    assert!(
        missing[0].starts_with("spec.addons[0].manifests[1]: ") && missing[0].contains("does not exist"),
        "{missing:?}"
    );
    assert!(missing[1].starts_with("spec.addons[1].kustomize: "), "{missing:?}");

    let noise: Vec<u8> = (0..33_000_u32).flat_map(|index| Sha256::digest(index.to_be_bytes())).collect();
    std::fs::write(root.path().join("chart/noise"), noise).unwrap();
    let large = &refused(ADDONS)[0];
    assert!(large.starts_with("spec.addons[2].helm.chart: ") && large.contains("takes 1000 KiB"), "{large}");
}

/// Returns a ConfigMap with an archive of headers alone, each with a path, a type and the size that it claims.
fn archive_of(entries: &[(String, EntryType, usize)]) -> ConfigMap {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    for (path, entry_type, size) in entries {
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
        header.set_entry_type(*entry_type);
        header.set_size(*size as u64);
        header.set_cksum();
        encoder.write_all(header.as_bytes()).expect("it is in memory");
    }
    let archive = ByteString(encoder.finish().expect("it is in memory"));
    ConfigMap { binary_data: Some([(BUNDLE_KEY.into(), archive)].into()), ..ConfigMap::default() }
}

#[test]
fn an_archive_holds_only_plain_files_within_its_folder_and_its_limits() {
    let one = |path: &str, entry_type, size| unpacked(&archive_of(&[(path.into(), entry_type, size)]));
    assert_eq!(one("./a/b", EntryType::Regular, 0).unwrap(), ["a/b"]);
    let scratch = tempfile::tempdir().unwrap();
    let absolute = scratch.path().join("a").display().to_string();
    for path in ["../a", "a/../../b", &absolute, &"a/".repeat(33)[..65]] {
        assert!(one(path, EntryType::Regular, 0).unwrap_err().contains("leads outside"), "{path}");
    }
    for entry_type in [EntryType::Symlink, EntryType::Link, EntryType::Fifo] {
        assert!(one("a", entry_type, 0).unwrap_err().contains("is a link"));
    }
    assert!(one("a", EntryType::Regular, 5).unwrap_err().contains("cut short"));
    assert!(one("a", EntryType::Regular, MAX_BYTES + 1).unwrap_err().contains("more than"));
    let many: Vec<_> = (0..=MAX_FILES).map(|index| (index.to_string(), EntryType::Regular, 0)).collect();
    assert!(unpacked(&archive_of(&many)).unwrap_err().contains("more than 5000 files"));

    let damaged = ConfigMap {
        data: Some([(BUNDLE_KEY.into(), "no archive at all".into())].into()),
        ..ConfigMap::default()
    };
    assert!(unpacked(&damaged).unwrap_err().contains("cannot be unpacked"));
}
