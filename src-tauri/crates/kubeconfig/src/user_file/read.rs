//! Reads a file of the user's, within a limit on its size.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use skerry_core::error::ValueError;
use skerry_core::{Code, Error, Result};

/// The size of the largest file that is edited.
pub const MAX_BYTES: usize = 16 << 20;

/// Returns the error for a file that Skerry will not change.
pub fn refusal(path: &Path, cause: ValueError) -> Error {
    Error::new(Code::FileRefused, format!("{} was left as it is. {}", path.display(), cause.message))
        .remedy(cause.remedy)
}

/// Returns the file's bytes, or `None` if there is no file. A device or a pipe, such as `/dev/null`, counts as none.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    skerry_files::guard(path).map_err(|_| {
        refusal(path, ValueError::new("It is part of Skerry's own database.", "Name another file."))
    })?;
    match read_ordinary_file(path) {
        Ok(bytes) if bytes.len() > MAX_BYTES => Err(refusal(
            path,
            ValueError::new("It is larger than 16 MiB.", "Check that this is the right file."),
        )),
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(Error::file("read", path, error)),
    }
}

/// Reads at most one byte more than [`MAX_BYTES`], which is enough to tell that the file is too large.
fn read_ordinary_file(path: &Path) -> io::Result<Vec<u8>> {
    if !path.metadata()?.is_file() {
        return Err(ErrorKind::NotFound.into());
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
