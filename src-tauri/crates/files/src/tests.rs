use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};

use skerry_core::{Code, Error};

use crate::guard::{is_own_state, open, protect_database, read, read_to_string};
use crate::write::{save_as, save_private_as, write_private};

#[test]
fn the_database_is_refused_under_every_name_and_other_files_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::create_dir(at("home")).unwrap();
    for name in ["home/state.db", "home/state.db-wal", "home/notes", "state.db"] {
        std::fs::write(at(name), "whole").unwrap();
    }
    symlink("home/state.db", at("soft")).unwrap();
    symlink("home", at("folder")).unwrap();
    symlink("home/state.db-journal", at("dangling")).unwrap();
    std::fs::hard_link(at("home/state.db-wal"), at("hard")).unwrap();
    protect_database(&at("home/state.db"));

    for name in ["home/state.db", "soft", "hard", "folder/state.db-wal", "folder/state.db-shm", "dangling"] {
        assert!(is_own_state(&read(at(name)).unwrap_err()), "{name}");
        assert!(save_as(&at(name), "spoilt").unwrap_err().message.contains("own database"), "{name}");
        assert_eq!(write_private(&at(name), "spoilt").unwrap_err().code, Code::FileRefused, "{name}");
        assert_eq!(save_private_as(&at(name), |_| Ok(())).unwrap_err().code, Code::FileRefused, "{name}");
    }
    for name in ["home/state.db", "home/state.db-wal"] {
        assert_eq!(std::fs::read_to_string(at(name)).unwrap(), "whole");
    }
    assert!(!at("home/state.db-shm").exists() && !at("home/state.db-journal").exists());
    for name in ["home/notes", "state.db"] {
        assert_eq!(read_to_string(at(name)).unwrap(), "whole");
    }
    assert!(!is_own_state(&open(at("absent")).unwrap_err()));
}

#[test]
fn a_private_file_replaces_a_public_one_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("file"), folder.path().join("link"));
    std::fs::write(&path, "old").unwrap();
    std::fs::set_permissions(&path, PermissionsExt::from_mode(0o644)).unwrap();
    symlink("file", &link).unwrap();
    let save = |path, outcome| {
        save_private_as(path, |file| {
            file.write_all(b"new").unwrap();
            outcome
        })
    };

    save(&link, Err(Error::new(Code::Cancelled, "Cancelled."))).unwrap_err();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(folder.path().read_dir().unwrap().count(), 2);

    save(&link, Ok(())).unwrap();
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "new");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(save(folder.path(), Ok(())).unwrap_err().message.ends_with("not a regular file."));
}
