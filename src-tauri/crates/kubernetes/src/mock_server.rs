//! A stand-in for an API server, for unit tests. It listens on loopback, and gives prepared replies in order.

use std::sync::{Arc, Mutex};

use kube::{Client, Config};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

/// What the server does with one request.
#[derive(Clone)]
pub enum Reply {
    Response {
        status: u16,
        body: String,
    },
    /// The connection is closed without a response.
    Hangup,
}

impl Reply {
    pub fn text(status: u16, body: &str) -> Self {
        Self::Response { status, body: body.into() }
    }

    pub fn json(body: Value) -> Self {
        Self::text(200, &body.to_string())
    }

    pub fn failure(status: u16, message: &str) -> Self {
        let body = json!({"kind": "Status", "status": "Failure", "code": status, "message": message});
        Self::text(status, &body.to_string())
    }
}

pub struct MockServer {
    url: String,
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockServer {
    pub async fn start(replies: impl IntoIterator<Item = Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::default();
        tokio::spawn(serve(listener, replies.into_iter().collect(), Arc::clone(&requests)));
        Self { url, requests }
    }

    /// Returns the method and the target of each request so far.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    pub fn client(&self) -> Client {
        let mut config = Config::new(self.url.parse().unwrap());
        config.default_retry = false;
        Client::try_from(config).unwrap()
    }

    pub fn kubeconfig(&self) -> String {
        let kubeconfig = json!({
            "current-context": "mock",
            "contexts": [{"name": "mock", "context": {"cluster": "mock", "user": "mock"}}],
            "clusters": [{"name": "mock", "cluster": {"server": self.url}}],
            "users": [{"name": "mock", "user": {}}],
        });
        kubeconfig.to_string()
    }
}

async fn serve(listener: TcpListener, replies: Vec<Reply>, requests: Arc<Mutex<Vec<String>>>) {
    for reply in replies {
        let mut stream = BufReader::new(listener.accept().await.unwrap().0);
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") && stream.read_line(&mut head).await.unwrap() > 0 {}
        let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
        let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
        stream.read_exact(&mut body).await.unwrap();
        requests.lock().unwrap().push(head.split(" HTTP/").next().unwrap().into());
        if let Reply::Response { status, body } = reply {
            let head = format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}", body.len());
            stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes()).await.unwrap();
        }
    }
}
