//! Turns SQLite's errors into messages that say what to do.

use std::path::Path;

use rusqlite::ErrorCode;
use skerry_core::{Code, Error};

use crate::state::home::try_writing_in;

pub fn damaged_error(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::Storage,
        format!("The database {} is damaged: {cause}. It was left untouched.", path.display()),
    )
    .remedy(
        "Quit Skerry. Restore it from a backup, or move it and its -wal file aside to start a new history. \
             Your clusters keep running, and are listed as unrecorded.",
    )
}

/// Classifies an error of SQLite, or of reading stored JSON.
pub fn database_error(path: &Path, error: rusqlite::Error) -> Error {
    match (error.sqlite_error_code(), &error) {
        (_, rusqlite::Error::FromSqlConversionFailure(.., cause))
            if cause.to_string().starts_with("unknown variant") =>
        {
            let message = format!(
                "The database {} holds something that only a newer version of Skerry knows: {cause}.",
                path.display()
            );
            Error::new(Code::Storage, message).remedy("Update Skerry, or set SKERRY_HOME to another folder.")
        }
        (_, rusqlite::Error::ToSqlConversionFailure(cause)) => {
            Error::new(Code::Invalid, format!("Skerry cannot store that: {cause}."))
                .remedy("Use files and folders whose names are valid UTF-8.")
        }
        (Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt), _)
        | (_, rusqlite::Error::FromSqlConversionFailure(..)) => damaged_error(path, error),
        // SQLite says “disk I/O error” where the system can say why.
        (
            Some(
                ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
                | ErrorCode::CannotOpen
                | ErrorCode::ReadOnly,
            ),
            _,
        ) if let Err(cause) = try_writing_in(path.parent().unwrap_or(path)) => {
            Error::file("use the database", path, cause)
        }
        _ => Error::file("use the database", path, error),
    }
}

pub fn replaced_error(database: &Path) -> Error {
    let message = format!(
        "The database {}, or a file of it, was replaced or deleted while Skerry was using it.",
        database.display()
    );
    Error::new(Code::Storage, message)
        .remedy("Nothing more is written to it. Quit Skerry, and start it again.")
}
