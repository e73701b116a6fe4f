use skerry_core::Code;

use super::{ARCHIVES, Home, fill};

#[test]
fn a_snapshot_is_saved_listed_read_and_deleted() {
    let home = Home::new();
    assert!(home.store.names().unwrap().is_empty());
    assert!(home.store.free_bytes().unwrap() > 0);
    let manifest = home.save("seeded", ARCHIVES);
    home.save("empty", [b"", b""]);

    assert_eq!(home.store.names().unwrap(), ["empty", "seeded"]);
    assert!(home.store.manifest("seeded").unwrap() == manifest);
    assert_eq!(manifest.bytes(), 26);
    assert_eq!(home.archives("seeded"), ARCHIVES);

    home.store.delete("seeded").unwrap();
    assert_eq!(home.entries(), ["empty"]);
    assert_eq!(home.store.delete("seeded").unwrap_err().code, Code::NotFound);
}

#[test]
fn a_name_is_never_a_path() {
    let home = Home::new();
    home.save("seeded", ARCHIVES);
    for name in ["", ".", "..", "../snapshots/seeded", "seeded/", ".lock"] {
        assert_eq!(home.store.open(name).err().unwrap().code, Code::Invalid, "{name}");
        assert_eq!(home.store.begin(name).err().unwrap().code, Code::Invalid, "{name}");
        assert_eq!(home.store.delete(name).unwrap_err().code, Code::Invalid, "{name}");
    }
}

#[test]
fn of_two_drafts_with_one_name_the_first_to_finish_gets_it() {
    let home = Home::new();
    let slow = home.store.begin("seeded").unwrap();
    let manifest = fill(&slow, [b"late", b"late"]);
    assert!(home.store.names().unwrap().is_empty());
    home.save("seeded", ARCHIVES);

    assert!(slow.commit(&manifest).unwrap_err().message.contains("already exists"));
    assert!(home.store.check_free("seeded").unwrap_err().message.contains("already exists"));
    assert_eq!(home.archives("seeded"), ARCHIVES);
    assert_eq!(home.entries(), ["seeded"]);
}

#[test]
fn what_a_killed_process_left_is_removed_and_a_living_draft_is_not() {
    let home = Home::new();
    home.store.remove_unfinished().unwrap();
    let draft = home.store.begin("seeded").unwrap();
    let manifest = fill(&draft, ARCHIVES);
    std::fs::create_dir_all(home.at("snapshots/.draft-killed/content")).unwrap();
    std::fs::write(home.at("snapshots/.draft-killed/lock"), "").unwrap();

    home.store.remove_unfinished().unwrap();
    draft.commit(&manifest).unwrap();
    assert_eq!(home.entries(), ["seeded"]);
    assert_eq!(home.archives("seeded"), ARCHIVES);
}

#[test]
fn a_snapshot_that_is_being_read_cannot_be_deleted() {
    let home = Home::new();
    home.save("seeded", ARCHIVES);
    let snapshot = home.store.open("seeded").unwrap();
    assert_eq!(home.store.delete("seeded").unwrap_err().code, Code::Busy);
    drop(snapshot);
    home.store.delete("seeded").unwrap();
}

#[test]
fn a_damaged_snapshot_says_so_and_can_be_deleted() {
    let home = Home::new();
    home.save("seeded", ARCHIVES);
    let verify = || home.store.open("seeded").and_then(|snapshot| snapshot.verify());
    verify().unwrap();
    for content in ["a volume's date", "a volume", "a volume's data, and more"] {
        std::fs::write(home.at("snapshots/seeded/node-3.tar"), content).unwrap();
        assert!(verify().unwrap_err().message.contains("does not match its checksum"), "{content}");
    }

    let manifest = home.at("snapshots/seeded/manifest.json");
    std::fs::write(&manifest, r#"{"format": 2}"#).unwrap();
    assert_eq!(verify().unwrap_err().message, "A newer Skerry has saved the snapshot seeded.");
    std::fs::write(&manifest, r#"{"format": 1, "files": "opens-nothing"}"#).unwrap();
    let message = verify().unwrap_err().message;
    assert_eq!(message, "The snapshot seeded is damaged: line 1 of its manifest cannot be read.");

    assert_eq!(home.store.names().unwrap(), ["seeded"]);
    home.store.delete("seeded").unwrap();
    assert!(home.entries().is_empty());
}
