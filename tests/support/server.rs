//! A scripted HTTP server on loopback.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub struct Server {
    /// Such as `http://127.0.0.1:4000`.
    pub origin: String,
    received: Arc<Mutex<Vec<Received>>>,
    inner: Arc<tiny_http::Server>,
}

#[derive(Clone, Debug)]
pub struct Received {
    pub method: String,
    pub path: String,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: String,
}

impl Reply {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string() }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Server {
    pub fn start(mut script: impl FnMut(&Received) -> Reply + Send + 'static) -> Self {
        let inner = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let server = Self {
            origin: format!("http://{}", inner.server_addr()),
            received: Arc::default(),
            inner: inner.clone(),
        };
        let log = server.received.clone();
        std::thread::spawn(move || {
            for mut request in inner.incoming_requests() {
                let headers = request
                    .headers()
                    .iter()
                    .map(|header| (header.field.to_string().to_lowercase(), header.value.to_string()));
                let received = Received {
                    method: request.method().to_string(),
                    path: request.url().to_owned(),
                    headers: headers.collect(),
                    body: std::io::read_to_string(request.as_reader()).unwrap_or_default(),
                };
                log.lock().unwrap().push(received.clone());
                let reply = script(&received);
                let mut response =
                    tiny_http::Response::from_string(reply.body).with_status_code(reply.status);
                for (name, value) in reply.headers {
                    response.add_header(tiny_http::Header::from_bytes(name, value).unwrap());
                }
                // The client may hang up on a reply that is too large.
                let _ = request.respond(response);
            }
        });
        server
    }

    pub fn received(&self) -> Vec<Received> {
        self.received.lock().unwrap().clone()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.inner.unblock();
    }
}
