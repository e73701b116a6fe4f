//! What differs between operating systems.

pub use system::*;

#[cfg(unix)]
mod system {
    use std::fs::{DirBuilder, OpenOptions};
    use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};

    /// Returns a builder of folders that only their owner can enter.
    pub fn private_folder_builder() -> DirBuilder {
        let mut builder = DirBuilder::new();
        builder.mode(0o700);
        builder
    }

    /// Returns the options for files that only their owner can read.
    pub fn private_file_options() -> OpenOptions {
        let mut options = OpenOptions::new();
        options.mode(0o600);
        options
    }

    #[cfg(test)]
    mod tests {
        use std::os::unix::fs::PermissionsExt;

        use super::*;

        #[test]
        fn only_the_owner_has_access() {
            let home = tempfile::tempdir().unwrap();
            let folder = home.path().join("folder");
            let file = folder.join("file");
            private_folder_builder().create(&folder).unwrap();
            private_file_options().create(true).append(true).open(&file).unwrap();
            assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        }
    }
}

#[cfg(not(unix))]
mod system {
    use std::fs::{DirBuilder, OpenOptions};

    /// Returns a plain builder, since a folder inherits the permissions of the user's profile.
    pub fn private_folder_builder() -> DirBuilder {
        DirBuilder::new()
    }

    /// Returns plain options, since a file inherits the permissions of its folder.
    pub fn private_file_options() -> OpenOptions {
        OpenOptions::new()
    }
}
