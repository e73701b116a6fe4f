//! Writes to a cluster's etcd, past its API server.
//!
//! The API would refuse to move a pod or a volume to another node, and would ask webhooks whose pods do not run yet.
//! An API server reads JSON from etcd as well as protobuf, and stores the object in its own way when it next changes.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures::channel::mpsc;
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use skerry_core::Result;

use crate::files::paths::PKI;
use crate::runtime::Machine;

/// etcd takes up to 128 operations and 1.5 MiB in one transaction.
const MAX_OPERATIONS: usize = 100;
const MAX_BYTES: usize = 1 << 20;

/// One change. Its key is given without the `/registry/` that all begin with.
#[derive(Debug, PartialEq)]
pub enum Write {
    Put(String, Value),
    Delete(String),
    DeletePrefix(&'static str),
}

impl Write {
    /// Returns the change as etcd's JSON gateway takes it.
    fn request(&self) -> String {
        let encoded = |key: &str| BASE64_STANDARD.encode(format!("/registry/{key}"));
        match self {
            Self::Put(key, object) => {
                json!({"request_put": {"key": encoded(key), "value": BASE64_STANDARD.encode(object.to_string())}})
            }
            Self::Delete(key) => json!({"request_delete_range": {"key": encoded(key)}}),
            Self::DeletePrefix(prefix) => {
                let end = format!("{prefix}{}", char::MAX);
                json!({"request_delete_range": {"key": encoded(prefix), "range_end": encoded(&end)}})
            }
        }
        .to_string()
    }
}

/// Returns the changes as transactions, one on each line.
fn transactions(writes: &[Write]) -> Vec<String> {
    let mut requests = writes.iter().map(Write::request).peekable();
    let mut lines = Vec::new();
    while let Some(first) = requests.next() {
        let mut bytes = first.len();
        let mut batch = vec![first];
        while let Some(next) =
            requests.next_if(|next| batch.len() < MAX_OPERATIONS && bytes + next.len() < MAX_BYTES)
        {
            bytes += next.len();
            batch.push(next);
        }
        lines.push(format!("{{\"success\":[{}]}}\n", batch.join(",")));
    }
    lines
}

/// Makes the changes as soon as etcd answers.
pub async fn write(control_plane: &Machine, writes: &[Write]) -> Result<()> {
    let script = format!(
        r#"cd {PKI}/etcd
        curl="curl -sS --fail-with-body --noproxy 127.0.0.1 --cacert ca.crt --cert healthcheck-client.crt --key healthcheck-client.key"
        until (: </dev/tcp/127.0.0.1/2379) 2>/dev/null; do ((SECONDS < 600)); sleep 0.05; done
        split --lines 1 --filter "$curl --data-binary @- https://127.0.0.1:2379/v3/kv/txn >&2""#
    );
    let (sender, stdin) = mpsc::channel(0);
    let sending = stream::iter(transactions(writes)).map(|line| Ok(Bytes::from(line))).forward(sender);
    // A script that has stopped reading reports why.
    tokio::join!(control_plane.run_with_stdin("write to etcd", &script, &[], stdin), sending).0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sizes(writes: &[Write]) -> Vec<usize> {
        let size =
            |line: &String| serde_json::from_str::<Value>(line).unwrap()["success"].as_array().unwrap().len();
        transactions(writes).iter().map(size).collect()
    }

    #[test]
    fn a_transaction_stays_within_both_of_etcds_limits() {
        let small: Vec<_> = (0..250).map(|index| Write::Delete(format!("pods/a/{index}"))).collect();
        assert_eq!(sizes(&small), [100, 100, 50]);
        let put = |bytes| Write::Put("pods/a/b".into(), "x".repeat(bytes).into());
        assert_eq!(sizes(&[put(300_000), put(300_000), put(300_000), put(1_000_000), put(1)]), [2, 1, 1, 1]);
    }
}
