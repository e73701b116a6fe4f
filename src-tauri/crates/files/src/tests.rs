use std::os::unix::fs::symlink;

use skerry_core::Code;

use crate::guard::{is_own_state, open, protect_database, read, read_to_string};
use crate::write::{save_as, write_private};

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
