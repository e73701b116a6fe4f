//! Descriptions of the file dialogs that a host shows.

use skerry_engine::SNAPSHOT_FILE_EXTENSION;

/// A request to let the user choose a path.
#[derive(Clone, Debug, PartialEq)]
pub struct FileDialog {
    /// The title of the dialog's window.
    pub title: &'static str,
    /// What the user is to choose.
    pub kind: DialogKind,
}

/// What a file dialog lets the user choose.
#[derive(Clone, Debug, PartialEq)]
pub enum DialogKind {
    /// The user chooses a file that exists.
    OpenFile {
        /// The kinds of file on offer, of which the first is selected. Without any, all files are shown.
        filters: &'static [FileFilter],
        /// Whether the file is only read once, so that a copy of it, such as an upload, will do.
        is_read_once: bool,
    },
    /// The user chooses a folder.
    OpenFolder,
    /// The user chooses where to save a file. The dialog asks before it returns a file that exists.
    SaveFile {
        /// The name that the dialog proposes.
        file_name: String,
    },
}

/// A kind of file to which a dialog can be limited.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FileFilter {
    /// The name under which the dialog lists this kind.
    pub name: &'static str,
    /// The extensions without their dot, or `*` for any.
    pub extensions: &'static [&'static str],
}

const SPEC_FILTERS: &[FileFilter] = &[
    FileFilter { name: "Specs", extensions: &["yaml", "yml", "json"] },
    FileFilter { name: "All files", extensions: &["*"] },
];

const SNAPSHOT_FILTERS: &[FileFilter] = &[
    FileFilter { name: "Snapshots", extensions: &[SNAPSHOT_FILE_EXTENSION] },
    FileFilter { name: "All files", extensions: &["*"] },
];

impl FileDialog {
    /// Asks for a file whose path is kept.
    pub(crate) fn open_file(title: &'static str) -> Self {
        Self { title, kind: DialogKind::OpenFile { filters: &[], is_read_once: false } }
    }

    /// Asks for a file of which only the content matters.
    pub fn read_file(title: &'static str) -> Self {
        Self { title, kind: DialogKind::OpenFile { filters: &[], is_read_once: true } }
    }

    pub(crate) fn open_spec() -> Self {
        Self {
            title: "Open a spec",
            kind: DialogKind::OpenFile { filters: SPEC_FILTERS, is_read_once: true },
        }
    }

    pub(crate) fn open_snapshot() -> Self {
        Self {
            title: "Choose a snapshot",
            kind: DialogKind::OpenFile { filters: SNAPSHOT_FILTERS, is_read_once: true },
        }
    }

    pub(crate) fn follow_spec() -> Self {
        Self {
            title: "Follow a spec",
            kind: DialogKind::OpenFile { filters: SPEC_FILTERS, is_read_once: false },
        }
    }

    pub(crate) fn open_folder(title: &'static str) -> Self {
        Self { title, kind: DialogKind::OpenFolder }
    }

    pub(crate) fn save_file(title: &'static str, file_name: String) -> Self {
        Self { title, kind: DialogKind::SaveFile { file_name } }
    }
}
