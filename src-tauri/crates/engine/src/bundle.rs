//! Writes one file with all that a bug report about a cluster needs, and no secret.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use flate2::write::GzEncoder;
use regex::bytes::{Captures, Regex};
use serde_json::json;
use skerry_core::error::LogError;
use skerry_core::provider::MASK;
use skerry_core::spec::draft::Draft;
use skerry_core::spec::file;
use skerry_core::{Code, Error, Result};
use skerry_files::write_private;

use crate::connections::Connections;
use crate::inventory::Inventory;
use crate::operations::Operations;
use crate::state::clock::Clock;
use crate::state::home::Home;
use crate::state::store::Store;
use crate::state::store::operations::HistoryQuery;
use crate::support::blocking;

/// How many of the cluster's last operations the bundle holds.
const OPERATIONS: u32 = 20;

/// Matches what looks like a secret wherever it stands. Of a match with groups, only the last group is masked.
static SECRETS: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let named = r#"(?i:password|passwd|secret|token|(?:api|access|private|secret)[_-]?key|authorization|\bauth)\\?["']?[ \t]*[:=][ \t]*"#;
    let patterns = [
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        // This is a PEM block in base64, as in a kubeconfig.
        r"LS0tLS1CRUdJTi[A-Za-z0-9+/=]+",
        r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        // This is kubeadm's bootstrap token.
        r"\b[a-z0-9]{6}\.[a-z0-9]{16}\b",
        r#"://([^/\s@"']+)@"#,
        &format!(
            r#"{named}(?:\[?"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|(?:\\")?((?i:bearer |basic )?[^\s"'\\{{\[][^\s"'\\]*))"#
        ),
    ];
    Regex::new(&format!("(?-u){}", patterns.join("|"))).or_log("compiling the patterns of secrets")
});

fn masked(text: &str) -> Option<Vec<u8>> {
    let mask = |found: &Captures| {
        let whole = found.get_match();
        let secret = found.iter().flatten().last().unwrap_or(found.get_match());
        let before = &text.as_bytes()[whole.start()..secret.start()];
        let after = &text.as_bytes()[secret.end()..whole.end()];
        match secret.as_bytes().strip_suffix(b",").unwrap_or(secret.as_bytes()) {
            b"" | b"true" | b"false" | b"null" => whole.as_bytes().to_vec(),
            _ => [before, MASK.as_bytes(), after].concat(),
        }
    };
    Some(SECRETS.as_ref()?.replace_all(text.as_bytes(), mask).into())
}

/// Returns a gzipped tar of the files, masked, in `folder`. `now` is in seconds since 1970.
fn pack(folder: &str, files: Vec<(String, String)>, now: i64) -> std::io::Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (path, text) in files {
        let content = masked(&text).ok_or_else(|| std::io::Error::other("its secrets cannot be masked"))?;
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(now.unsigned_abs());
        archive.append_data(&mut header, format!("{folder}/{path}"), content.as_slice())?;
    }
    archive.into_inner()?.finish()
}

/// Collects log bundles.
pub struct LogBundler {
    pub home: Arc<Home>,
    pub store: Arc<Store>,
    pub clock: Arc<dyn Clock>,
    pub connections: Arc<Connections>,
    pub inventory: Arc<Inventory>,
    pub operations: Arc<Operations>,
}

impl LogBundler {
    /// Writes a gzipped tar for a bug report, and returns what to tell the user.
    pub async fn save_logs(&self, name: &str, destination: &Path, may_replace: bool) -> Result<Vec<String>> {
        if !may_replace && destination.exists() {
            return Err(Error::new(Code::Invalid, format!("{} exists already.", destination.display()))
                .remedy("Remove it, or save the logs under another name."));
        }
        let history = self.inventory.history(&HistoryQuery::latest(name, OPERATIONS))?;
        let record = self.store.record(name)?;
        let spec = match (&record, history.first()) {
            (Some(record), _) => Draft::from(&record.cluster),
            (None, Some(last)) => self.inventory.draft_of_operation(last.id)?,
            (None, None) => return Err(self.inventory.no_such_cluster(name)),
        };
        let system = std::env::consts::OS;
        let processor = std::env::consts::ARCH;
        let mut files = vec![
            ("version.txt".into(), format!("Skerry {} on {system} {processor}\n", env!("CARGO_PKG_VERSION"))),
            ("spec.yaml".into(), file::write(&spec)),
            ("history.json".into(), format!("{:#}\n", json!(history))),
        ];
        for operation in &history {
            let entries = self
                .inventory
                .logs(operation.id)?
                .into_iter()
                .map(|entry| format!("== {}\n{}\n", entry.source, entry.text));
            files.push((format!("operations/{}.log", operation.id), entries.collect()));
        }
        files.extend(self.own_logs());
        let live = async {
            let record = record.ok_or_else(|| Error::new(Code::NotFound, format!("{name} is gone.")))?;
            let view = self.operations.up_to_date_view(name).await?;
            files.push(("status.json".into(), format!("{:#}\n", json!(view))));
            self.connections.provider(&record.cluster.spec)?.report(&record.target(&self.home)).await
        };
        let mut notes = match live.await {
            Ok(report) => {
                files.extend(report);
                Vec::new()
            }
            Err(error) => {
                vec![format!("{} The bundle has only its spec, its history and Skerry's log.", error.message)]
            }
        };
        notes.push(format!(
            "Saved {}. Secrets are masked, but look through it before you share it.",
            destination.display()
        ));
        let folder = format!("{name}-logs");
        let destination = destination.to_owned();
        let now = self.clock.seconds();
        blocking(move || {
            let bytes =
                pack(&folder, files, now).map_err(|error| Error::file("write", &destination, error))?;
            write_private(&destination, bytes)
        })
        .await?;
        Ok(notes)
    }

    /// Returns Skerry's own log files, each with its path in the bundle.
    fn own_logs(&self) -> Vec<(String, String)> {
        let read = |path: PathBuf| {
            let content = std::fs::read(&path).or_log("reading Skerry's log")?;
            Some((path.file_name()?.to_string_lossy().into(), String::from_utf8_lossy(&content).into()))
        };
        skerry_log::files(&self.home.root).into_iter().filter_map(read).collect()
    }
}

#[cfg(test)]
mod tests {
    fn masked(text: &str) -> String {
        String::from_utf8(super::masked(text).unwrap()).unwrap()
    }

    #[test]
    fn secrets_are_masked_in_the_forms_that_logs_and_settings_have_them() {
        for (text, expected) in [
            ("a -----BEGIN EC PRIVATE KEY-----\nMHc\n-----END EC PRIVATE KEY----- b", "a [masked] b"),
            ("client-key-data: LS0tLS1CRUdJTiBFQw==", "client-key-data: [masked]"),
            ("got eyJhbGciOiJSUzI1.eyJhdWQiOlsi.c2ln.", "got [masked]."),
            ("join abcdef.0123456789abcdef", "join [masked]"),
            ("http://me:hunter2@proxy:3128", "http://[masked]@proxy:3128"),
            ("password = \"two words\"", "password = \"[masked]\""),
            ("[\"--db-password=hunter2\"]", "[\"--db-password=[masked]\"]"),
            (r#"{\"API_KEY\": \"hunter2\"}"#, r#"{\"API_KEY\": \"[masked]\"}"#),
            ("Authorization = [\"Basic aGk=\"]", "Authorization = [\"[masked]\"]"),
            ("Authorization: Bearer hunter2", "Authorization: [masked]"),
        ] {
            assert_eq!(masked(text), expected);
        }
    }

    #[test]
    fn what_is_no_secret_stays() {
        for text in
            ["\"automountServiceAccountToken\": true,", "\"secret\": {", "https://example.com/a@b", "é ✓"]
        {
            assert_eq!(masked(text), text);
        }
    }
}
