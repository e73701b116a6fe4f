use std::path::Path;

use serde_json::{Value, json};
use skerry_core::{Code, Error, Result};

use super::{ARCHIVES, Home};
use crate::file::{self, MAX_HEAD_BYTES, PREAMBLE_BYTES};
use crate::{Manifest, SnapshotFile};

impl Home {
    fn export(&self, name: &str) -> Vec<u8> {
        let length = self.store.export(name, &self.at("file"), |_| Ok(())).unwrap();
        let content = std::fs::read(self.at("file")).unwrap();
        assert_eq!(length, content.len() as u64);
        content
    }

    fn import(&self, path: &Path) -> Result<()> {
        let file = SnapshotFile::open(path)?;
        let name = file.name.clone();
        self.store.import(file, &name, |_| Ok(()))
    }

    /// Returns why the file at `file` is refused, which has to leave the store empty.
    fn refusal(&self) -> String {
        let error = self.import(&self.at("file")).unwrap_err();
        assert!(error.remedy.is_some() && self.entries().is_empty(), "{error}");
        error.message
    }

    fn refusal_of(&self, content: &[u8]) -> String {
        std::fs::write(self.at("file"), content).unwrap();
        self.refusal()
    }

    /// Writes a file whose own checksums are right, whatever it holds.
    fn forge(&self, head: &[u8], archives: &[u8]) {
        file::write(&self.at("file"), head, |frame| {
            frame.write_all(archives).unwrap();
            Ok(())
        })
        .unwrap();
    }
}

fn exported() -> Vec<u8> {
    let home = Home::new();
    home.save("seeded", ARCHIVES);
    home.export("seeded")
}

fn head() -> Value {
    json!({"name": "seeded", "manifest": Home::new().save("seeded", ARCHIVES)})
}

#[test]
fn a_snapshot_moves_to_another_home_compressed_and_under_any_name() {
    let (home, other) = (Home::new(), Home::new());
    let large = b"row ".repeat(700_000);
    let manifest = home.save("seeded", [&large, b""]);
    assert!(home.export("seeded").len() < 10_000);

    let file = SnapshotFile::open(&home.at("file")).unwrap();
    assert_eq!(file.name, "seeded");
    let mut percents = Vec::new();
    let note = |percent| {
        percents.push(percent);
        Ok(())
    };
    other.store.import(file, "theirs", note).unwrap();
    assert_eq!(percents, [37, 74, 100]);
    assert!(other.store.manifest("theirs").unwrap() == Manifest { is_imported: true, ..manifest });
    assert!(other.archives("theirs") == [large, Vec::new()]);
    assert!(home.import(&home.at("file")).unwrap_err().message.contains("already exists"));
}

#[test]
fn a_file_of_format_1_is_imported() {
    let fixture =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../tests/fixtures/format-1.skerry-snapshot");
    let home = Home::new();
    home.import(&fixture).unwrap();
    assert_eq!(home.archives("seeded"), ARCHIVES);
    let expected = Manifest { format: 1, is_imported: true, ..home.save("today", ARCHIVES) };
    assert!(home.store.manifest("seeded").unwrap() == expected);
}

#[test]
fn a_cancelled_or_failed_transfer_leaves_nothing() {
    let (home, other) = (Home::new(), Home::new());
    home.save("seeded", ARCHIVES);
    let before = home.export("seeded");
    let cancel = |_| Err(Error::new(Code::Cancelled, "Cancelled."));

    let file = SnapshotFile::open(&home.at("file")).unwrap();
    assert_eq!(other.store.import(file, "seeded", cancel).unwrap_err().code, Code::Cancelled);
    assert!(other.entries().is_empty());

    assert_eq!(home.store.export("seeded", &home.at("file"), cancel).unwrap_err().code, Code::Cancelled);
    let own = home.at("snapshots/seeded/node-0.tar");
    assert_eq!(home.store.export("seeded", &own, |_| Ok(())).unwrap_err().code, Code::FileRefused);
    std::fs::write(own, "spoilt").unwrap();
    let error = home.store.export("seeded", &home.at("file"), |_| Ok(())).unwrap_err();
    assert!(error.message.starts_with("The snapshot seeded is damaged"), "{error}");
    assert_eq!(std::fs::read(home.at("file")).unwrap(), before);
    assert_eq!(home.folder.path().read_dir().unwrap().count(), 2);
}

#[test]
fn foreign_newer_truncated_and_damaged_files_are_told_apart() {
    let (home, whole) = (Home::new(), exported());
    let with = |index: usize, byte| [&whole[..index], &[byte], &whole[index + 1..]].concat();
    for (content, expected) in [
        (Vec::new(), "is not a snapshot"),
        (b"apiVersion: skerry.dev/v1\nkind: Cluster\n".to_vec(), "is not a snapshot"),
        (with(19, 2), "its format is 2, and this version reads up to 1"),
        (whole[..18].to_vec(), "is truncated"),
        (whole[..whole.len() - 1].to_vec(), "is truncated"),
        ([&whole[..], b"\n"].concat(), "is damaged: it is longer than it was written"),
        (with(30, !whole[30]), "is damaged: it does not match its checksum"),
        (with(PREAMBLE_BYTES, 0), "is damaged: it cannot be decompressed"),
    ] {
        let message = home.refusal_of(&content);
        assert!(message.contains(expected), "{message}");
    }
    assert!(home.import(home.folder.path()).unwrap_err().message.contains("is not a snapshot"));
}

#[test]
fn a_manifest_that_skerry_could_not_have_written_is_refused_with_its_head() {
    let (home, valid) = (Home::new(), head());
    let nodes = &valid["manifest"]["nodes"];
    for (pointer, value, expected) in [
        ("/name", json!("../outside"), "it is called “../outside”"),
        ("/manifest/format", json!(2), "A newer Skerry"),
        ("/manifest/createdAt", json!("opens-nothing"), "its manifest cannot be read."),
        ("/manifest/cluster/name", json!("shop "), "its cluster is called “shop ”"),
        ("/manifest/cluster/spec/nodePools/0/name", json!("a/b"), "a pool called “a/b”"),
        ("/manifest/cluster/spec/nodePools/0/count", json!(2), "1 node of the pool web, and its spec has 2"),
        ("/manifest/cluster/spec/docker/network", json!("a b\n"), "a problem at spec.docker.network"),
        ("/manifest/image/reference", json!("node\u{1b}[2J"), "an image as “node\\u{1b}[2J”"),
        ("/manifest/files", json!({"../kubeconfig": ""}), "a file called “../kubeconfig”"),
        ("/manifest/nodes", json!([]), "no control plane in slot 0"),
        ("/manifest/nodes", json!(vec![&nodes[1]; 51]), "51 nodes, and a cluster can have 50"),
        ("/manifest/nodes/0/slot", json!(1), "no control plane in slot 0"),
        ("/manifest/nodes/0/pool", json!("web"), "no control plane in slot 0"),
        ("/manifest/nodes/1/slot", json!(0), "slots are repeated"),
        ("/manifest/nodes/1/slot", json!(100), "slot 100, and the last is 99"),
        ("/manifest/nodes/1/name", json!("shop-../x"), "a node called “shop-../x”"),
        ("/manifest/nodes/1/name", json!("shop-control-plane"), "shop-control-plane twice"),
        ("/manifest/nodes/1/pool", json!("db"), "in none of its spec's pools"),
        ("/manifest/nodes/1/pool", json!(null), "in none of its spec's pools"),
    ] {
        let mut head = valid.clone();
        *head.pointer_mut(pointer).unwrap() = value;
        home.forge(head.to_string().as_bytes(), &ARCHIVES.concat());
        let message = SnapshotFile::open(&home.at("file")).err().expect(pointer).message;
        assert!(message.contains(expected), "{pointer}: {message}");
    }
    home.forge(&vec![b' '; MAX_HEAD_BYTES as usize + 1], b"");
    assert!(home.refusal().contains("its manifest is longer than 16 MiB"));
}

#[test]
fn a_spec_may_name_the_paths_of_another_system() {
    let (home, mut head) = (Home::new(), head());
    head["manifest"]["cluster"]["spec"]["docker"]["certificates"] = json!([r"C:\ca.pem", "/etc/ca.pem"]);
    home.forge(head.to_string().as_bytes(), &ARCHIVES.concat());
    home.import(&home.at("file")).unwrap();
    assert_eq!(home.store.manifest("seeded").unwrap().cluster.spec.docker.certificates[0], r"C:\ca.pem");
}

#[test]
fn archives_have_to_be_what_the_manifest_declares_and_fit_on_the_disk() {
    let (home, mut head) = (Home::new(), head());
    let archives = ARCHIVES.concat();
    for (archives, expected) in [
        ([archives.clone(), vec![0; 8 << 20]].concat(), "it holds more than its manifest declares"),
        (archives[..20].to_vec(), "it holds less than it declares"),
        (archives.to_ascii_uppercase(), "it does not match its checksum"),
    ] {
        home.forge(head.to_string().as_bytes(), &archives);
        assert!(home.refusal().contains(expected), "{}", home.refusal());
    }
    head["manifest"]["nodes"][1]["archive"]["bytes"] = json!(u64::MAX);
    home.forge(head.to_string().as_bytes(), &archives);
    assert!(home.refusal().contains("and the disk has room for"));
}

#[test]
fn no_mutation_of_a_file_is_imported() {
    let (home, whole) = (Home::new(), exported());
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..600 {
        let mut content = whole.clone();
        let index = random.usize(..content.len());
        match random.u8(..8) {
            0 => content.truncate(index),
            1 => content.insert(index, random.u8(..)),
            2 => content.swap(index, random.usize(..whole.len())),
            _ => content[index] ^= 1 << random.u8(..8),
        }
        if content != whole {
            assert!(!home.refusal_of(&content).contains("opens-nothing"));
        }
    }
}
